use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::samples::*;
use super::*;
use crate::checks::coverage::Hits;

/// One line for each test that counts, with its message and first place.
fn lines(tests: &[Test]) -> Vec<String> {
    let line = |test: &Test| {
        let group = if test.is_group { " group" } else { "" };
        let said = test.failure.message.iter().map(|message| format!(" | {message}"));
        let places = test.failure.places.iter().take(1);
        let place = places.map(|(file, line)| format!(" | {file}:{}", line.unwrap_or(0)));
        format!("{:?}{group} {}{}", test.outcome, test.id, said.chain(place).collect::<String>())
    };
    tests.iter().filter(|test| test.counts()).map(line).collect()
}

fn report(xml: &str) -> Vec<String> {
    lines(&junit::parse(xml).unwrap().unwrap())
}

#[test]
fn cargo_names_carry_their_target_and_no_line() {
    let mut found = lines(&printed(CARGO));
    found.sort();
    assert_eq!(
        found,
        [
            "Failed m doc: src/lib.rs - two | assertion `left == right` failed left: 2 right: 3 | src/lib.rs:1",
            "Failed m src/lib.rs: bad | assertion `left == right` failed left: 2 right: 3 | src/lib.rs:8",
            "Passed m doc: src/lib.rs - two",
            "Passed m src/lib.rs: panics",
            "Passed tests/api.rs: bad",
            "Skipped m src/lib.rs: later",
        ]
    );
}

#[test]
fn a_test_binary_that_dies_fails_as_a_whole() {
    let output = "\x1b[1m\x1b[32m     Running\x1b[0m tests/a.rs (target/debug/deps/a-0f)\n\
                  running 2 tests\ntest loud ... from a child\nok\ntest deep ... \nstack overflow\n";
    assert_eq!(lines(&printed(output)), ["Passed tests/a.rs: loud", "Failed group tests/a.rs"]);
}

#[test]
fn a_go_subtest_fails_without_its_parents() {
    assert_eq!(
        lines(&printed(GO)),
        [
            "Passed example.test/m/sub::TestOk",
            "Failed example.test/m/sub::TestBad/x | a_test.go:4: got 2, want 3 | example.test/m/sub/a_test.go:4",
            "Failed group example.test/m/broken",
        ]
    );
}

#[test]
fn node_has_subtests_directives_and_files_that_do_not_load() {
    assert_eq!(
        lines(&printed(NODE)),
        [
            "Passed ok # one",
            "Failed sum > adds | Expected values to be strictly equal: 2 !== 3 | /ws/test/a.test.js:3",
            "Skipped sum > later",
            "Skipped sum > some day",
            "Failed group test/b.test.js | test failed | /ws/test/b.test.js:1",
        ]
    );
}

#[test]
fn mocha_explains_without_yaml() {
    let found = lines(&printed(MOCHA));
    assert!(
        found[0].starts_with("Failed sum adds | Expected values to be strictly equal: 2 !== 3")
    );
    assert!(found[0].ends_with(" | m/sum.test.js:1"));
    assert_eq!(found[1..], ["Skipped sum later", "Passed sum keeps"]);
}

#[test]
fn prose_names_no_test() {
    assert!(
        printed("ok then\nnot ok at all\nok  \texample.test/m\t0.1s\ntest a ... ok\n").is_empty()
    );
}

#[test]
fn pytest_tells_a_module_that_does_not_import() {
    assert_eq!(
        report(PYTEST),
        [
            "Failed group tests.test_b | ModuleNotFoundError: No module named 'nope' | tests/test_b.py:1",
            "Passed tests.test_a::test_ok",
            "Failed tests.test_a::test_bad | assert (1 + 1) == 3 | tests/test_a.py:4",
            "Skipped tests.test_a::test_skip",
        ]
    );
}

#[test]
fn a_test_that_passed_in_a_rerun_of_surefire_has_passed() {
    assert_eq!(
        report(SUREFIRE),
        [
            "Passed app.SumTest::settles",
            "Failed app.SumTest::adds | expected: <3> but was: <2> | SumTest.java:9",
            "Skipped app.SumTest::later",
        ]
    );
}

#[test]
fn vitest_and_jest_tell_a_file_that_does_not_load() {
    let vitest = report(VITEST);
    assert!(vitest[0].starts_with("Failed group v/b.test.js | Failed to load"));
    assert_eq!(
        vitest[1..],
        [
            "Failed v/sum.test.js::sum > adds | expected 2 to be 3 // Object.is equality | v/sum.test.js:1",
            "Skipped v/sum.test.js::sum > later",
            "Passed v/sum.test.js::sum > keeps",
        ]
    );
    let jest = lines(&jest::parse(JEST).unwrap());
    assert!(
        jest[0].starts_with("Failed group j/b.test.js | ● Test suite failed to run Cannot find")
    );
    assert!(jest[1].ends_with("Expected: 3 Received: 2 | /ws/j/sum.test.js:1"));
    assert_eq!(jest[2..], ["Skipped j/sum.test.js::sum later", "Passed j/sum.test.js::sum keeps"]);
}

#[test]
fn entities_of_a_report_stay_as_they_are() {
    let xml = r#"<!DOCTYPE t [<!ENTITY a "long">]>
        <testsuite><testcase name="&a;"><error>&a; &amp; R & D</error></testcase></testsuite>"#;
    assert_eq!(report(xml), ["Failed &a; | &a; & R & D"]);
}

#[test]
fn a_broken_report_is_refused_and_other_xml_is_none() {
    for xml in ["", "words", "<testsuite><testcase name='a'/>", "<testsuite></other>"] {
        assert!(junit::parse(xml).is_err(), "{xml}");
    }
    assert_eq!(junit::parse("<testng-results/>"), Ok(None));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_input_panics_a_parser_or_outgrows_its_bounds(
        sample in select(&[CARGO, GO, JEST, MOCHA, NODE, PYTEST, SUREFIRE, VITEST, COVERAGE][..]),
        edits in prop::collection::vec(
            (any::<Index>(), 0..30_usize, "[ \n#<>&\"/:.0-9ä\u{1b}\\[-]{0,4}|\\PC{0,3}|ä{400}"),
            0..12,
        ),
    ) {
        let mut chars: Vec<char> = sample.chars().collect();
        for (at, length, new) in edits {
            let start = at.index(chars.len() + 1);
            chars.splice(start..chars.len().min(start + length), new.chars());
        }
        let text = String::from_iter(chars);
        let _ = Hits::parse(&text);
        let written = [junit::parse(&text).ok().flatten(), jest::parse(&text).ok()];
        for test in written.into_iter().flatten().flatten().chain(printed(&text)) {
            prop_assert!(test.id.chars().count() <= MAX_ID_CHARS + 1);
            let message = test.failure.message.unwrap_or_default();
            prop_assert!(message.chars().count() <= MAX_MESSAGE_CHARS + 1);
        }
    }
}
