use werkrevisor_core::checks::{CheckRule, End, Evidence, Found, Limit, Step};

use super::fold::{Hit, cause, fold};
use super::reports;

/// Each limit with its noun and its key in `[sandbox]`.
const LIMITS: [(Limit, &str, &str); 5] = [
    (Limit::Time, "time", "timeout_seconds"),
    (Limit::Processes, "processes", "max_processes"),
    (Limit::Memory, "memory", "max_memory_mib"),
    (Limit::Disk, "disk space", "max_disk_mib"),
    (Limit::Output, "output", "max_output_mib"),
];

/// Warns of an install that failed, and of any command that reached a limit.
pub(super) struct RunFailed;

impl CheckRule for RunFailed {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let installs = reports::runs(evidence).filter(|ran| ran.run.step == Step::Install);
        let failed = installs.filter_map(|ran| {
            let code = ran.run.end.failure_code()?;
            let lines = [format!("exit code {code} from `{}`", ran.run.command)];
            let title = format!("the install failed on {}", ran.side());
            Some(Hit::new(ran.check, title, lines.into_iter().chain(cause(&ran.run.output))))
        });
        let next = "fix the install, or set `[checks] install` and `allow_hosts` to what it needs";
        let failed = fold(failed, "further installs failed").into_iter().map(|it| it.warning(next));
        failed.chain(LIMITS.into_iter().flat_map(|limit| reaching(evidence, limit))).collect()
    }
}

fn reaching(evidence: Evidence<'_>, (limit, noun, key): (Limit, &str, &str)) -> Vec<Found> {
    let stopped = reports::runs(evidence).filter(|ran| ran.run.end == End::Limit(limit));
    let hits = stopped.map(|ran| {
        let title = format!("{} reached the limit on {noun} on {}", ran.actor(), ran.side());
        let line = format!("stopped {} ms into `{}`", ran.run.milliseconds, ran.run.command);
        Hit::new(ran.check, title, [line])
    });
    let next = format!("find out why it needs so much, or raise `[sandbox] {key}`");
    let hits = fold(hits, &format!("further commands reached the limit on {noun}"));
    hits.into_iter().map(|hit| hit.warning(&next)).collect()
}
