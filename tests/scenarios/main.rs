//! The scenarios in this folder. They are a test binary of their own, because `cargo insta` looks
//! for snapshots only in the folders of crates and of their targets.

#[test]
fn each_scenario_gives_its_snapshot() {
    werkrevisor_rules::assert_scenarios!("../tests/scenarios");
}
