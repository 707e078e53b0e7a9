//! The checks as a review calls them.

mod application;
mod projects;
mod suite;

use std::collections::BTreeMap;
use std::fs;

use werkrevisor_core::checks::{CheckRunner, Run, Step, Suite, TestCase};
use werkrevisor_core::config::HostConfig;
use werkrevisor_core::testing::{ChangeBuilder, KeepAll};
use werkrevisor_core::{Reviewer, Side};

use super::*;
use crate::{Sandbox, test_support};

/// A request under a config with these lines in `[checks]` and `[sandbox]`.
pub(super) fn request(change: ChangeBuilder, checks: &str, sandbox: &str) -> CheckRequest {
    let sandbox = test_support::config(&format!("[sandbox]\n{sandbox}")).sandbox;
    let sandbox = toml::to_string(&BTreeMap::from([("sandbox", sandbox)])).unwrap();
    let text = format!("[checks]\n{checks}\n{sandbox}");
    let host = HostConfig::parse("host.toml", &text).unwrap();
    let screening = change.screen(&Reviewer::new(host, Vec::new(), Arc::new(KeepAll)));
    let request = screening.request();
    CheckRequest::new(request.subject.clone(), request.source.clone())
}

fn reports(request: CheckRequest) -> Vec<CheckReport> {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(Sandbox::default().run(request))
}

fn suite_of(report: &CheckReport) -> &Suite {
    match &report.measured {
        Measured::Tests(suite) => suite,
        _ => panic!("{report:#?}"),
    }
}

fn regressions(report: &CheckReport) -> Vec<&TestCase> {
    suite_of(report).cases.iter().filter(|case| case.is_regression()).collect()
}

/// How often `step` ran on base and on head.
fn counts(report: &CheckReport, step: Step) -> [usize; 2] {
    let is = |run: &Run, side| run.side == side && run.step == step;
    [Side::Old, Side::New].map(|side| report.runs.iter().filter(|run| is(run, side)).count())
}

fn causes(request: CheckRequest) -> Vec<(CheckKind, String)> {
    let cause = |report: CheckReport| match report.measured {
        Measured::Nothing(cause) => (report.check, cause),
        measured => (report.check, format!("{measured:?}")),
    };
    reports(request).into_iter().map(cause).collect()
}

fn notes() -> ChangeBuilder {
    ChangeBuilder::new().added("notes.txt", "a\n")
}

/// A folder for workspaces that cannot be made, so that any box fails to start.
const NO_DIR: &str = "dir = '/dev/null/boxes'";

#[test]
fn a_check_that_does_not_apply_has_a_report_only_if_it_is_required() {
    assert_eq!(reports(request(notes(), "required = []", NO_DIR)), []);

    let all = "required = ['tests', 'smoke', 'probes', 'detonation']";
    let causes = causes(request(notes(), all, NO_DIR));
    assert_eq!(causes.len(), 4);
    assert!(causes[0].1.ends_with("set [checks] test"));
    assert!(causes[1].1.ends_with("set [checks] smoke"));
    assert!(causes[2].1.contains("max_probes"));
    assert_eq!(causes[3].1, "Detonation([])");
}

#[test]
fn a_bare_diff_is_not_run() {
    let causes = causes(request(notes().diff_only(), "test = 'true'", NO_DIR));
    assert_eq!(causes, [(CheckKind::Tests, DIFF_ONLY.into())]);
}

#[test]
fn without_a_box_each_applying_check_has_the_cause() {
    let checks = "required = []\ntest = 'true'\nsmoke = { start = 'true', port = 8000 }";
    let causes = causes(request(notes(), checks, NO_DIR));
    let cause = &causes[0].1;
    assert_ne!(cause, CRASHED);
    assert_eq!(causes, [(CheckKind::Tests, cause.clone()), (CheckKind::Smoke, cause.clone())]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn dropping_the_future_ends_the_boxes_and_removes_their_folders() {
    use std::os::unix::fs::PermissionsExt;
    use std::task::{Context, Poll, Waker};
    use std::time::Duration;

    let dir = tempfile::tempdir().unwrap();
    fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
    let folders = || fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path());
    let wait_until = |is_done: &mut dyn FnMut() -> bool| {
        let pause = |_: &_| std::thread::sleep(Duration::from_millis(20));
        assert!((0..6000).inspect(pause).any(|_| is_done()));
    };
    let sandbox = format!("dir = '{}'", dir.path().display());
    let request = request(notes(), "test = 'touch started; sleep 800'", &sandbox);
    let runner = Sandbox::default();
    let mut future = runner.run(request);
    wait_until(&mut || {
        assert_eq!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())), Poll::Pending);
        folders().any(|folder| folder.join("tree/started").exists())
    });
    drop(future);
    wait_until(&mut || folders().next().is_none());
}
