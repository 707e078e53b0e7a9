//! From all runs of the checks on a commit to those that count.

use std::collections::BTreeMap;

use jiff::Timestamp;
use werkrevisor_gate::forge::{CheckResult, CommitStatus, StatusState};

/// A status, or a job of the forge's CI.
pub(crate) struct Run {
    /// A run replaces earlier ones with its key. The name is not enough: two workflows may share one.
    pub(crate) key: String,
    /// A later run has a higher one.
    pub(crate) id: u64,
    pub(crate) check: CommitStatus,
    pub(crate) was_cancelled: bool,
    pub(crate) ended_at: Option<Timestamp>,
}

fn latest(mut runs: Vec<Run>) -> impl Iterator<Item = Run> {
    runs.sort_by_key(|run| run.id);
    BTreeMap::from_iter(runs.into_iter().map(|run| (run.key.clone(), run))).into_values()
}

/// How each check stands.
pub(crate) fn current(runs: Vec<Run>) -> Vec<CommitStatus> {
    latest(runs).map(|run| run.check).collect()
}

/// The newest finished result of each check, and among checks of one name the worst.
pub(crate) fn results(mut runs: Vec<Run>) -> Vec<CheckResult> {
    use StatusState::{Error, Failure, Success};
    runs.retain(|run| !run.was_cancelled && matches!(run.check.state, Success | Error | Failure));
    let mut runs = Vec::from_iter(latest(runs));
    runs.sort_by_key(|run| (run.check.state, run.ended_at));
    let results = runs.into_iter().map(|Run { check, ended_at: at, .. }| {
        let has_passed = check.state == Success;
        (check.name.to_lowercase(), CheckResult { name: check.name, has_passed, at })
    });
    BTreeMap::from_iter(results).into_values().collect()
}
