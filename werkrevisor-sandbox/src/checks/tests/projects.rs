//! An ordinary project of each kind, whose commands are detected. None has a dependency.

use super::*;

/// Head breaks one of two tests, and that is all that the report holds.
fn assert_regression(
    change: ChangeBuilder,
    sandbox: &str,
    id: &str,
    said: &str,
    place: (&str, u32),
) {
    let reports = reports(request(change, "", sandbox));
    let [report] = &reports[..] else { panic!("{reports:#?}") };
    let [case] = &suite_of(report).cases[..] else { panic!("{report:#?}") };
    assert!(case.is_regression() && case.failure.as_ref().unwrap().contains(said), "{case:?}");
    assert_eq!((&*case.id, &case.path, case.line), (id, &Some(place.0.into()), Some(place.1)));
    assert_eq!(suite_of(report).base.unwrap().passed, 2);
    assert_eq!(counts(report, Step::Install), [1, 1]);
    assert!(report.runs.iter().all(|run| run.observations.is_empty()), "{report:#?}");
}

fn python(folder: &str, head: &str) -> ChangeBuilder {
    let tests = "from calc import two\ndef test_two():\n    assert two() == 2\n";
    ChangeBuilder::new()
        .unchanged(&format!("{folder}pyproject.toml"), "[project]\nname = 'calc'\nversion = '1'\n")
        .unchanged(&format!("{folder}tests/test_calc.py"), tests)
        .unchanged(&format!("{folder}tests/test_other.py"), "def test_other(): pass\n")
        .modified(&format!("{folder}src/calc.py"), "def two(): return 2\n", head)
}

fn node(change: ChangeBuilder, folder: &str, head: &str) -> ChangeBuilder {
    let tests = "const test = require('node:test');\ntest('other', () => {});\n\
                 test('two', () => require('assert').strictEqual(require('../calc'), 2));\n";
    change
        .unchanged(&format!("{folder}package.json"), r#"{"scripts": {"test": "node --test"}}"#)
        .unchanged(&format!("{folder}test/calc.test.js"), tests)
        .modified(&format!("{folder}calc.js"), "module.exports = 2\n", head)
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn pytest() {
    let change = python("", "def two(): return 3\n");
    assert_regression(change, "", "tests.test_calc::test_two", "3 == 2", ("tests/test_calc.py", 3));
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn npm() {
    let change = node(ChangeBuilder::new(), "", "module.exports = 3\n");
    assert_regression(change, "", "two", "3 !== 2", ("test/calc.test.js", 3));
}

#[test]
#[ignore = "needs bubblewrap and RUST_TOOLCHAIN"]
fn cargo() {
    let toolchain = std::env::var("RUST_TOOLCHAIN").expect("RUST_TOOLCHAIN names no folder");
    let code =
        |n| format!("#[test]\nfn two() {{ assert_eq!({n}, 2) }}\n#[test]\nfn other() {{}}\n");
    let change = ChangeBuilder::new()
        .unchanged("Cargo.toml", "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'\n")
        .modified("src/lib.rs", &code(2), &code(3));
    let sandbox = format!("toolchains = ['{toolchain}']");
    assert_regression(change, &sandbox, "calc src/lib.rs: two", "left: 3", ("src/lib.rs", 2));
}

#[test]
#[ignore = "needs bubblewrap and Go"]
fn go() {
    let tests = "package calc\nimport \"testing\"\nfunc TestOther(t *testing.T) {}\n\
                 func TestTwo(t *testing.T) { if Two != 2 { t.Error(\"got\", Two) } }\n";
    let change = ChangeBuilder::new()
        .unchanged("go.mod", "module calc.test/m\n\ngo 1.19\n")
        .unchanged("calc/calc_test.go", tests)
        .modified("calc/calc.go", "package calc\nvar Two = 2\n", "package calc\nvar Two = 3\n");
    assert_regression(change, "", "calc.test/m/calc::TestTwo", "got 3", ("calc/calc_test.go", 4));
}

#[test]
#[ignore = "needs bubblewrap, pytest and npm"]
fn in_a_monorepo_only_the_project_with_a_broken_import_is_repeated() {
    let change = node(python("api/", "def two(:\n"), "apps/web/", "module.exports = 1 + 1\n");
    let report = reports(request(change, "", "")).remove(0);
    let ids: Vec<_> = regressions(&report).iter().map(|case| &*case.id).collect();
    assert_eq!(ids, ["[pytest api] suite"], "{report:#?}");
    assert_eq!(suite_of(&report).base.unwrap().passed, 4);
    assert_eq!(counts(&report, Step::Test), [3, 4]);
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn pytest_goes_on_after_a_file_that_loads_on_neither_side() {
    let change = python("", "def two(): return 3\n")
        .unchanged("pytest.ini", "[pytest]\naddopts = -x\n")
        .unchanged("tests/test_a.py", "import absent\n");
    let report = reports(request(change, "", "")).remove(0);
    let cases = suite_of(&report).cases.iter().map(|it| (&*it.id, it.is_regression(), it.is_group));
    let expected = [("tests.test_calc::test_two", true, false), ("tests.test_a", false, true)];
    assert_eq!(cases.collect::<Vec<_>>(), expected);
}
