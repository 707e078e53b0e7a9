use werkrevisor_core::checks::{CheckRule, End, Evidence, Found, Limit, Step};
use werkrevisor_core::internal::text::missing_program;

use super::fold::{Hit, cause, fold};
use super::{reports, steady};

/// The exit code of a shell that does not find a command.
const NOT_FOUND: i32 = 127;

/// What npm, pnpm, Yarn, uv and Poetry say of a lock file that does not fit its manifest.
const OUT_OF_STEP: [&str; 5] = [
    "are in sync",
    "OUTDATED_LOCKFILE",
    "lockfile would have been modified",
    "needs to be updated",
    "changed significantly",
];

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
        let mut installs = reports::runs(evidence).filter(|ran| ran.run.step == Step::Install);
        let next = installs.find_map(|ran| match ran.run.end.failure_code()? {
            NOT_FOUND => missing_tool(&ran.run.output),
            _ => OUT_OF_STEP
                .iter()
                .any(|it| ran.run.output.contains(it))
                .then(|| "update the lock file, so that it fits its manifest".into()),
        });
        let next = next.as_deref().unwrap_or(
            "fix the install, or set `[checks] install` and `allow_hosts` to what it needs",
        );
        let failed = fold(failed, "further installs failed").into_iter().map(|it| it.warning(next));
        failed.chain(LIMITS.into_iter().flat_map(|limit| reaching(evidence, limit))).collect()
    }
}

/// What to do, if the shell says in `output` that it does not find a command.
pub(super) fn missing_tool(output: &str) -> Option<String> {
    let tool = steady::name(output.lines().rev().find_map(missing_program)?);
    Some(format!(
        "install `{tool}` on the host, in /usr or a folder of `[sandbox] toolchains`, unless the project should bring it"
    ))
}

fn reaching(evidence: Evidence<'_>, (limit, noun, key): (Limit, &str, &str)) -> Vec<Found> {
    // The test of a fix for a hang is meant to hang over the base's code.
    let stopped = reports::runs(evidence)
        .filter(|ran| ran.run.end == End::Limit(limit) && ran.run.step != Step::Proof);
    let hits = stopped.map(|ran| {
        let title = format!("{} reached the limit on {noun} on {}", ran.actor(), ran.side());
        let line = format!("stopped {} ms into `{}`", ran.run.milliseconds, ran.run.command);
        Hit::new(ran.check, title, [line])
    });
    let next = format!("find out why it needs so much, or raise `[sandbox] {key}`");
    let hits = fold(hits, &format!("further commands reached the limit on {noun}"));
    hits.into_iter().map(|hit| hit.warning(&next)).collect()
}
