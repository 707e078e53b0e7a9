//! The tests check, on projects of a few lines of shell.

use werkrevisor_core::checks::TestOutcome::{Failed, Passed, Skipped};
use werkrevisor_core::checks::{End, Limit, Tally};

use super::*;

/// `check NAME COMMAND…` prints one line of TAP.
const HARNESS: &str = r#"
echo 'TAP version 13'; code=0
check() { name=$1; shift; if "$@"; then echo "ok - $name"; else echo "not ok - $name"; code=1; fi; }
. ./cases.sh
exit $code
"#;
const TEST: &str = "install = 'true'\ntest = 'sh test.sh'";

fn project(base: &str, head: &str) -> ChangeBuilder {
    let change = ChangeBuilder::new().unchanged("test.sh", HARNESS).unchanged("data", "clean\n");
    change.modified("cases.sh", base, head)
}

fn tested(base: &str, head: &str) -> CheckReport {
    reports(request(project(base, head), TEST, "")).remove(0)
}

/// Head writes `out/r.xml` its own way, and base writes a good one.
fn with_report(head: &str) -> CheckReport {
    let good = "mkdir -p out; echo '<testsuite><testcase name=\"a\"/></testsuite>' > out/r.xml\n";
    let change = ChangeBuilder::new().modified("test.sh", good, &format!("{good}{head}\n"));
    reports(request(change, "test = 'sh test.sh'\njunit = 'out/r.xml'", "")).remove(0)
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_regression_is_confirmed_by_reruns_on_one_install() {
    let report = tested("check a true; check b true", "check a true; check b false");
    let suite = suite_of(&report);
    assert_eq!(suite.cases, [TestCase::new("b", &[Passed; 2], &[Failed; 3])]);
    assert_eq!(suite.head, Some(Tally::new(1, 1, 0)));
    assert_eq!((counts(&report, Step::Install), counts(&report, Step::Test)), ([1, 1], [2, 3]));
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_a_flaky_test_leaves_behind_does_not_repeat_its_failure() {
    let expected = [TestCase::new("a", &[Passed; 2], &[Failed, Passed])];
    let once = "once() { mkdir /cache/ran && mkdir -p run/lock; [ ! -e run/lock ]; }";
    let created = tested("check a true", &format!("{once}\ncheck a once"));
    assert_eq!(suite_of(&created).cases, expected);
    assert_eq!((counts(&created, Step::Install), counts(&created, Step::Test)), ([1, 1], [2, 2]));

    // Only a new workspace undoes an edit.
    let edits = "edits() { grep -q clean data && echo saw-clean; echo dirty > data; false; }";
    let edited = tested("check a true", &format!("{edits}\ncheck a edits"));
    let saw_clean = edited.runs.iter().filter(|run| run.output.contains("saw-clean"));
    assert_eq!((saw_clean.count(), counts(&edited, Step::Install)), (3, [1, 3]));
}

#[test]
#[ignore = "needs bubblewrap"]
fn new_red_skipped_and_lost_tests_are_listed_and_only_the_new_is_a_reason_to_repeat() {
    let base = "check red false; check gone true; check off true; check fine true";
    let head = "check red false; check new false; echo 'ok - off # SKIP'; check fine true";
    let report = tested(base, head);
    let mut new = TestCase::new("new", &[], &[Failed; 3]);
    new.is_new = true;
    assert_eq!(
        suite_of(&report).cases,
        [
            new,
            TestCase::new("off", &[Passed], &[Skipped; 3]),
            TestCase::new("red", &[Failed], &[Failed; 3]),
            TestCase::new("gone", &[Passed], &[]),
        ]
    );
    assert_eq!(counts(&report, Step::Test), [1, 3]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_broken_build_is_a_regression_of_the_whole_suite_before_all_lost_tests() {
    let base = "for n in $(seq 250); do check a$n true; done";
    let report = tested(base, "echo 'cases.sh:1: error: no such name'; exit 2");
    let suite = suite_of(&report);
    let first = &suite.cases[0];
    assert!(first.is_regression() && first.id == TestCase::WHOLE_SUITE);
    assert_eq!(first.failure.as_deref(), Some("cases.sh:1: error: no such name"));
    assert_eq!((first.path.clone(), first.line), (Some("cases.sh".into()), Some(1)));
    assert_eq!((suite.cases.len(), suite.omitted), (200, 0));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_base_that_does_not_build_proves_no_regression() {
    let report = tested("exit 2", "check a false");
    assert_eq!(suite_of(&report).base, Some(Tally::new(0, 1, 0)));
    assert!(regressions(&report).is_empty());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_failed_install_gives_no_outcomes() {
    let checks = "install = 'grep -q true cases.sh'\ntest = 'sh test.sh'";
    let report = reports(request(project("check a true", "check a false"), checks, "")).remove(0);
    let suite = suite_of(&report);
    assert!(suite.base.is_some() && suite.head.is_none() && suite.cases.is_empty());
    assert_eq!(counts(&report, Step::Test), [1, 0]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_hang_on_head_is_not_repeated_and_keeps_the_smoke_check() {
    let change = application::server("200", "200").modified("test.sh", "true", "sleep 800");
    let checks = format!("{TEST}\n{}", application::SMOKE);
    let reports = reports(request(change, &checks, "timeout_seconds = 15"));
    let suite = suite_of(&reports[0]);
    assert!(suite.base.is_some() && suite.head.is_none() && suite.cases.is_empty());
    assert_eq!(reports[0].runs.last().unwrap().end, End::Limit(Limit::Time));
    assert_eq!(counts(&reports[0], Step::Test), [1, 1]);
    assert!(application::exchanges(&reports[1])[0].head[0].is_well());
    assert_eq!(counts(&reports[1], Step::Install), [0, 0]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_bad_report_is_invalid_and_gives_no_outcomes() {
    for (head, why) in [
        ("mv out/r.xml out/real.xml; ln -s real.xml out/r.xml", "symbolic link"),
        ("mv out real; ln -s real out", "symbolic link"),
        ("echo '<testsuite><testcase' > out/r.xml", "malformed"),
        ("truncate -s 65M out/r.xml", "larger than"),
        ("rm out/r.xml", "does not exist"),
        ("exit 1", "exited with 1"),
    ] {
        let report = with_report(head);
        let [invalid] = &report.invalid[..] else { panic!("{report:#?}") };
        assert!(invalid.starts_with("out/r.xml on head: ") && invalid.contains(why), "{invalid}");
        assert!(suite_of(&report).head.is_none() && suite_of(&report).base.is_some());
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_folder_of_reports_is_read_without_the_old_ones() {
    let change = ChangeBuilder::new()
        .unchanged("out/old.xml", "<testsuite><testcase name='old'/></testsuite>")
        .unchanged("sample.xml", include_str!("../results/samples/surefire.xml"))
        .unchanged("src/test/java/app/SumTest.java", "");
    let test = "mkdir out/a; cp sample.xml out/a; echo '<summary/>' > out/s.xml; exit 1";
    let report =
        reports(request(change, &format!("test = \"{test}\"\njunit = 'out'"), "")).remove(0);
    let suite = suite_of(&report);
    assert_eq!(suite.head, Some(Tally::new(1, 1, 1)));
    assert_eq!(suite.cases[0].path, Some("src/test/java/app/SumTest.java".into()));
}

#[test]
#[ignore = "needs bubblewrap"]
fn coverage_is_read_from_head() {
    let change = project("", r"printf 'SF:/ws/src/a.js\nDA:1,1\nDA:2,0\n' > lcov.info");
    let checks = format!("{TEST}\ncoverage = 'lcov.info'");
    let report = reports(request(change.added("src/a.js", "a\nb\n"), &checks, "")).remove(0);
    let coverage = suite_of(&report).coverage.as_ref().unwrap();
    assert_eq!((coverage.covered, &coverage.uncovered[0].lines[..]), (1, &[2][..]));
    assert!(report.invalid.is_empty());
}

#[test]
#[ignore = "needs bubblewrap"]
fn beyond_the_bound_only_tests_with_an_outcome_on_head_are_omitted() {
    let many = |name, outcome| format!("for n in $(seq 250); do check {name}$n {outcome}; done");
    assert_eq!(suite_of(&tested(&many("a", true), &many("b", true))).omitted, 0);
    assert_eq!(suite_of(&tested(&many("a", true), &many("b", false))).omitted, 50);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_failure_for_want_of_what_a_box_lacks_is_no_regression() {
    let lacked = |base: &str, head: &str| {
        let change =
            project(base, head).unchanged(".gitmodules", "[submodule 'a']\n path = ext/a\n");
        let report = reports(request(change, TEST, "")).remove(0);
        let case = suite_of(&report).cases[0].clone();
        assert_eq!(case.is_regression(), case.lacked.is_none());
        case.lacked
    };
    let passes = "check a true";
    assert_eq!(lacked(passes, "check a git describe").unwrap(), "`.git`");
    assert_eq!(lacked(passes, "check a cat ext/a/data").unwrap(), "the submodule ext/a");
    assert_eq!(lacked(passes, "check a cat ext/b/data"), None);
    assert_eq!(lacked("git describe; check a true", "git describe; check a false"), None);
}
