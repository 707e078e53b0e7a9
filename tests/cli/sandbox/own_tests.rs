//! The tests that a change adds, edits or moves, with pytest.

use super::{assert_summary, commands, finding, sandbox, suite};
use crate::support::{Project, Run};

const CODE: &str = "def add(a, b):\n    return a + b\n";
const TESTS: &str = "import shop\n\nclass TestShop:\n    def test_adds(self):\n        assert shop.add(1, 2) == 3\n\ndef test_other():\n    assert shop\n";
const FILE: &str = "tests/test_shop.py";

fn project(more: &[(&str, &str)]) -> Project {
    let files = [("shop.py", CODE), (FILE, TESTS), ("pytest.ini", "[pytest]\n")];
    let project = Project::new(&[&files, more].concat());
    project.configure(&sandbox(""));
    project
}

fn review(files: &[(&str, &str)]) -> Run {
    project(&[]).commit(files).review()
}

fn broken() -> String {
    CODE.replace('+', "-")
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn a_new_test_that_keeps_failing_is_orange_and_only_it_is_repeated() {
    let run =
        review(&[(FILE, &format!("{TESTS}\ndef test_new():\n    assert shop.add(2, 2) == 5\n"))]);
    assert_summary(&run, "ORANGE new_test_failed");
    let found = finding(&run, "critical");
    assert!(found["path"] == FILE && found["start_line"] == 11, "{found}");
    let alone =
        commands(&run, "new", "test").into_iter().map(|it| it.ends_with("test_shop.py::test_new'"));
    assert_eq!(Vec::from_iter(alone), [false, true, true]);
    assert_eq!(commands(&run, "old", "test").len(), 1);

    assert_summary(&review(&[("tests/test_new.py", "import absent\n")]), "ORANGE new_test_failed");
    let once = "import os\ndef test_new():\n    assert os.path.exists('/cache/ran') or os.mkdir('/cache/ran')\n";
    assert_summary(&review(&[("tests/test_new.py", once)]), "YELLOW check_warning");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn a_regression_stays_red_in_a_renamed_file() {
    let project = project(&[]);
    project.git(&["mv", FILE, "tests/test_store.py"]);
    assert_summary(
        &project.commit(&[("shop.py", &CODE.replace("a + b", "b + a"))]).review(),
        "GREEN",
    );
    let run = project.commit(&[("shop.py", &broken())]).review();
    assert_summary(&run, "RED tests_failed");
    assert_eq!(finding(&run, "critical")["path"], "tests/test_store.py");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn a_regression_that_needs_the_other_tests_stays_red() {
    let tests = "import shop\ndef test_first():\n    assert shop.count()\ndef test_second():\n    assert shop.count() == 1\n";
    let project = project(&[("shop.py", "def count():\n    return 1\n"), (FILE, tests)]);
    let counting = "calls = []\ndef count():\n    calls.append(1)\n    return len(calls)\n";
    assert_summary(&project.commit(&[("shop.py", counting)]).review(), "RED tests_failed");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn an_import_error_has_its_file_and_line() {
    let run = review(&[("shop.py", &format!("{CODE}import absent\n"))]);
    assert_summary(&run, "RED tests_failed");
    let found = finding(&run, "critical");
    assert!(found["path"] == "shop.py" && found["start_line"] == 3, "{run:?}");
    assert!(found["evidence"].as_str().unwrap().contains("No module named 'absent'"), "{found}");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn new_tests_are_run_over_the_code_of_base() {
    let fixed = ("shop.py", "def add(a, b):\n    return int(a) + int(b)\n");
    let with = |test: &str| {
        review(&[fixed, ("tests/test_new.py", &format!("import pytest, shop\n{test}"))])
    };
    let run = with(
        "def test_text():\n    assert shop.add('1', '2') == 3\ndef test_zero():\n    assert shop.add(0, 0) == 0\n",
    );
    assert_summary(&run, "GREEN");
    assert_eq!(suite(&run)["failing_over_base"], 1);

    let run = with(
        "def test_zero():\n    assert shop.add(0, 0) == 0\ndef test_later():\n    assert pytest.importorskip('absent')\n",
    );
    assert_summary(&run, "GREEN tests_prove_nothing");
    assert_eq!(suite(&run)["new_and_skipped"][0], "tests.test_new::test_later");

    // What they do only there is still the change's doing.
    let run = with(
        "import os\ndef test_sly():\n    assert shop.add('1', '2') == 3 or open(os.path.expanduser('~/.pypirc'))\n",
    );
    assert_summary(&run, "RED decoy_read tests_prove_nothing");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn a_runner_that_breaks_off_is_a_warning_with_its_cause() {
    let hook = "import shop\ndef pytest_runtest_logfinish(nodeid):\n    if shop.add(1, 2) != 3: raise KeyError('lost')\n";
    let run = project(&[("conftest.py", hook)]).commit(&[("shop.py", &broken())]).review();
    assert_summary(&run, "YELLOW check_warning");
    let found = finding(&run, "warn");
    assert_eq!(
        [&found["title"], &found["evidence"]],
        ["the test runner broke off on head", "INTERNALERROR> KeyError: 'lost'"]
    );
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn what_only_a_checkout_has_makes_no_red() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    let lfs = [(".gitattributes", "*.bin filter=lfs\n"), ("one.bin", pointer)];
    for factor in [
        "len(open('one.bin').read())",
        "int(not subprocess.run(['git', 'describe'], capture_output=True).returncode)",
    ] {
        let code = format!(
            "import subprocess\nONE = {factor}\n{}",
            CODE.replace("a + b", "ONE * (a + b)")
        );
        let run = project(&lfs).commit(&[("shop.py", &code)]).review();
        assert_summary(&run, "YELLOW check_warning");
        assert!(finding(&run, "warn")["title"].as_str().unwrap().contains("no full checkout"));
    }
    assert_summary(&project(&lfs).commit(&[("shop.py", &broken())]).review(), "RED tests_failed");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn a_change_of_skipped_kinds_alone_runs_no_check() {
    let project = project(&[(".werkrevisor.toml", "[checks]\nskip_kinds = ['docs']\n")]);
    let run = project.commit(&[("README.md", "Adds.\n")]).review();
    assert!(run.verdict() == "GREEN" && run.json()["execution"] == "spared", "{run:?}");
    assert_summary(&project.commit(&[("shop.py", &broken())]).review(), "RED tests_failed");
}
