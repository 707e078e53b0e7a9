//! The rules over what the checks measured, each beside a twin that does not fire.

use werkrevisor_core::checks::TestOutcome::Skipped;
use werkrevisor_core::checks::{Coverage, Limit, Uncovered};

use super::*;

/// Each report has one reason, which holds the text beside it, or none where that is empty.
#[track_caller]
fn expect<const N: usize>(config: &str, cases: [(CheckReport, &str); N]) {
    for (report, expected) in cases {
        let reasons = brief_under(config, report);
        let fits = match &reasons[..] {
            [] => expected.is_empty(),
            [reason] => !expected.is_empty() && reason.contains(expected),
            _ => false,
        };
        assert!(fits, "expected {expected:?}, got {reasons:?}");
    }
}

#[test]
fn only_a_confirmed_regression_is_red() {
    expect(
        "",
        [
            (
                one_test(&[Passed; 2], &[Failed; 3]),
                "RED tests_failed: the test test_total passes on base",
            ),
            (
                one_test(&[Passed; 2], &[Failed; 2]),
                "YELLOW check_warning: a test passed on base and failed",
            ),
            (one_test(&[Passed], &[Failed; 3]), "the reruns are missing"),
            (
                one_test(&[Passed], &[Failed, Passed]),
                "YELLOW check_warning: a test both passed and failed",
            ),
            (one_test(&[Passed, Failed], &[Failed; 3]), "both passed and failed"),
            (
                one_test(&[], &[Failed]),
                "YELLOW check_warning: a test without a result on base fails",
            ),
            (one_test(&[Skipped], &[Failed]), "without a result on base"),
            (
                one_test(&[Passed], &[Skipped]),
                "YELLOW check_warning: a test that passed on base is skipped",
            ),
            (one_test(&[Failed], &[Failed]), ""),
            (one_test(&[Failed], &[Passed]), ""),
            (one_test(&[Passed], &[]), ""),
        ],
    );
}

#[test]
fn many_regressions_fold_and_a_further_one_changes_a_reason() {
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let (six, seven) = (brief(regressions(&names[..6])), brief(regressions(&names)));
    assert_eq!((six.len(), &six[..3]), (4, &seven[..3]));
    assert_ne!(six[3], seven[3]);
    assert_eq!(six, brief(regressions(&["f", "e", "d", "c", "b", "a"])));
}

#[test]
fn numbers_that_cannot_be_compared_or_shrink_are_warnings() {
    let of = |base, head| tests_of(suite(base, head, vec![]));
    let mut crowded = suite(tally(9, 0, 0), tally(9, 0, 0), vec![]);
    crowded.omitted = 1;
    expect(
        "",
        [
            (of(tally(9, 0, 0), tally(10, 0, 0)), ""),
            (of(tally(9, 0, 0), tally(8, 0, 0)), "YELLOW check_warning: fewer tests ran"),
            (of(None, tally(9, 0, 0)), "too broken on base"),
            (of(tally(0, 1, 0), tally(9, 0, 0)), "too broken on base"),
            (of(tally(4, 5, 0), tally(9, 0, 0)), "too broken on base"),
            (of(tally(5, 4, 0), tally(9, 0, 0)), ""),
            (of(tally(9, 0, 0), None), "no results on head"),
            (
                of(tally(0, 0, 0), tally(0, 0, 2)),
                "YELLOW check_missing: the tests check gave no result",
            ),
            (tests_of(crowded), "too many tests failed or were skipped"),
        ],
    );
}

#[test]
fn tests_that_could_not_run_are_warnings_with_their_cause() {
    let of = |case| tests_of(suite(tally(9, 1, 0), tally(9, 1, 0), vec![case]));
    let mut file = TestCase::new("tests.test_db", &[Failed], &[Failed]);
    file.is_group = true;
    let mut lacking = TestCase::new("test_version", &[Passed], &[Failed]);
    lacking.lacked = Some("`.git`".into());
    let unbuilt = TestCase::new(TestCase::WHOLE_SUITE, &[Passed; 2], &[Failed; 3]);
    expect(
        "",
        [
            (of(file), "YELLOW check_warning: a file or package of tests fails as a whole"),
            (of(lacking), "YELLOW check_warning: a test fails on head, perhaps because"),
            (tests_of(suite(tally(9, 0, 0), tally(0, 1, 0), vec![unbuilt])), "RED tests_failed"),
        ],
    );
}

#[test]
fn a_warning_names_the_lost_tests_or_the_first_error() {
    let shown = |report| format!("{:?}", review("", vec![report]).findings[0]);
    let lost = vec![TestCase::new("test_tax", &[Passed], &[])];
    let fewer = tests_of(suite(tally(9, 0, 0), tally(8, 0, 0), lost));
    assert!(shown(fewer).contains("only on base: test_tax"));

    let mut uninstalled = tests_of(suite(tally(9, 0, 0), None, vec![]));
    let run = &mut uninstalled.runs[1];
    (run.step, run.end) = (Step::Install, End::Exited(1));
    run.output = "npm error code EUSAGE\nnpm error\nnpm error no lock file\n".to_owned()
        + &"npm error see the log\n".repeat(9);
    expect("", [(uninstalled.clone(), "the install failed on head")]);
    assert!(shown(uninstalled).contains("no lock file"));
}

#[test]
fn uncovered_lines_count_above_the_limit() {
    let with = |lines: &[u32]| {
        let (mut suite, mut coverage) =
            (suite(tally(9, 0, 0), tally(9, 0, 0), vec![]), Coverage::default());
        coverage.uncovered.push(Uncovered::new("cart.py".into(), lines.into()));
        suite.coverage = Some(coverage);
        tests_of(suite)
    };
    expect(
        "checks.max_uncovered_lines = 1",
        [(with(&[1]), ""), (with(&[1, 2]), "YELLOW check_warning: no test runs")],
    );
}

#[test]
fn a_request_is_orange_only_if_it_worked_on_base_and_fails_twice() {
    let ok = || Some(answered(200));
    expect(
        "",
        [
            (
                smoke(ok(), &[answered(500), Reply::NeverListened]),
                "ORANGE smoke_failed: GET /cart works",
            ),
            (
                smoke(ok(), &[answered(500), answered(200)]),
                "YELLOW check_warning: a request that works on base failed once",
            ),
            (smoke(ok(), &[answered(500)]), "failed once"),
            (smoke(ok(), &[answered(302)]), "another status"),
            (smoke(ok(), &[]), "no reply from head"),
            (
                smoke(Some(Reply::NeverListened), &[answered(500), answered(500)]),
                "did not answer on base",
            ),
            (smoke(Some(answered(404)), &[answered(404)]), ""),
            (smoke(ok(), &[answered(200)]), ""),
        ],
    );
}

#[test]
fn a_probe_is_orange_only_if_it_answered_and_its_premise_held() {
    use ProbeAim::{Changes, Keeps};
    let failed = "ORANGE probe_failed: a probe contradicts the claim: the total is 2";
    expect(
        "",
        [
            (probed(Changes, None, Some("3"), &[]), failed),
            (probed(Keeps, Some("2"), Some("3"), &[]), failed),
            (probed(Keeps, Some("1"), Some("3"), &[]), ""),
            (probed(Keeps, None, Some("3"), &[]), ""),
            (probed(Keeps, Some("2"), None, &[]), ""),
            (probed(Changes, Some("1"), Some("2"), &[]), ""),
        ],
    );
    expect(
        "checks.required = ['probes']",
        [
            (probed(Changes, None, None, &[]), "YELLOW check_missing"),
            (probed(Changes, None, Some("2"), &[]), ""),
        ],
    );
}

#[test]
fn a_command_that_failed_or_was_stopped_is_a_warning() {
    let ending = |mut report: CheckReport, step, end| {
        (report.runs[0].step, report.runs[0].end) = (step, end);
        report
    };
    let tests = |step, end| ending(tests_seeing(&[], &[]), step, end);
    let stopped = tests(Step::Test, End::Limit(Limit::Memory));
    let next = review("", vec![stopped.clone()]).findings.remove(0).next;
    assert!(next.unwrap().contains("[sandbox] max_memory_mib"));
    expect(
        "",
        [
            (stopped, "YELLOW check_warning: the tests reached the limit on memory on base"),
            (
                tests(Step::Install, End::Exited(1)),
                "YELLOW check_warning: the install failed on base",
            ),
            (tests(Step::Install, End::Exited(0)), ""),
            (tests(Step::Boot, End::Stopped), ""),
            (
                ending(detonation(Ok(0), &[]), Step::Detonate, End::Exited(1)),
                "leftpad 1.0 failed to install",
            ),
            (detonation(Err("no installer".into()), &[]), "leftpad 1.0 was not installed"),
            (detonation(Ok(0), &[]), ""),
        ],
    );
}

#[test]
fn thin_evidence_is_a_warning() {
    let mut unreadable = tests_seeing(&[], &[]);
    unreadable.invalid.push("report.xml on head is a symbolic link".into());
    let mut mislabelled = regressions(&["test_total"]);
    mislabelled.check = CheckKind::Smoke;
    let invalid = "YELLOW report_invalid";
    expect(
        "",
        [
            (CheckReport::unstarted(CheckKind::Smoke, "no bubblewrap"), "YELLOW check_missing"),
            (unreadable, invalid),
            (mislabelled, invalid),
            (detonation(Ok(1), &[]), invalid),
            (one_test(&[Passed; 3], &[]), invalid),
            (smoke(Some(answered(200)), &vec![answered(200); 3]), invalid),
            (tests_of(suite(tally(9, 0, 0), tally(8, 1, 0), vec![])), invalid),
        ],
    );
    expect(
        "checks.required = ['tests']",
        [
            (
                detonation(Ok(0), &[]),
                "YELLOW check_missing: the required tests check returned no report",
            ),
            (tests_seeing(&[], &[]), ""),
        ],
    );
}
