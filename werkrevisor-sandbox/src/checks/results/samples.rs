//! What real runners wrote.

pub(super) const CARGO: &str = include_str!("samples/cargo.txt");
pub(super) const GO: &str = include_str!("samples/go.txt");
pub(super) const JEST: &str = include_str!("samples/jest.json");
pub(super) const MOCHA: &str = include_str!("samples/mocha.tap");
pub(super) const NODE: &str = include_str!("samples/node.tap");
pub(super) const PYTEST: &str = include_str!("samples/pytest.xml");
pub(super) const SUREFIRE: &str = include_str!("samples/surefire.xml");
pub(super) const VITEST: &str = include_str!("samples/vitest.xml");
pub(super) const COVERAGE: &str =
    "SF:a.py\nDA:1,0\n<coverage><class filename='a'><line number='1' hits='1'/>";
