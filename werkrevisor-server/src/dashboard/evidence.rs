//! The reports of the checks, in words.

use werkrevisor_core::Side;
use werkrevisor_core::checks::{
    Coverage, Detonation, End, Observed, ProbeAnswer, Reply, Run, Standing, Tally, TestOutcome,
};

use super::words::name;

pub(super) fn side(run: &Run) -> &'static str {
    if run.side == Side::Old { "base" } else { "head" }
}

pub(super) fn end(run: &Run) -> String {
    match run.end {
        End::Exited(code) => format!("exit {code}"),
        End::Limit(limit) => format!("reached the {} limit", name(&limit)),
        _ => "stopped".into(),
    }
}

pub(super) fn observed(what: &Observed) -> String {
    let address = |host: &str, port: &Option<u16>| match port {
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    };
    match what {
        Observed::DecoyRead { path } => format!("opened the decoy {path}"),
        Observed::DecoyInEgress { host, port, carrier } => {
            format!(
                "tried to send the decoy's token to {} ({})",
                address(host, port),
                name(carrier)
            )
        }
        Observed::SensitiveWrite { path, .. } => format!("wrote to the sensitive path {path}"),
        Observed::OutsideWrite { path, refused: true } => format!("was refused a write to {path}"),
        Observed::OutsideWrite { path, .. } => format!("wrote outside the workspace, to {path}"),
        Observed::Egress { host, port, standing } => {
            let verb = if port.is_some() { "contacted" } else { "looked up" };
            let standing = match standing {
                Standing::Index => "a package index",
                Standing::Allowed => "allowed",
                _ => "unknown, so nothing reached it",
            };
            format!("{verb} {} ({standing})", address(host, port))
        }
        other => format!("{other:?}"),
    }
}

pub(super) fn tally(tally: &Option<Tally>) -> String {
    tally.map_or("no results".into(), |Tally { passed, failed, skipped, .. }| {
        format!("{passed} passed, {failed} failed, {skipped} skipped")
    })
}

pub(super) fn outcomes(outcomes: &[TestOutcome]) -> String {
    or_not_run(outcomes.iter().map(name))
}

pub(super) fn coverage(coverage: &Coverage) -> String {
    let uncovered: usize = coverage.uncovered.iter().map(|file| file.lines.len()).sum();
    let all = u64::from(coverage.covered) + uncovered as u64;
    format!("The tests ran {} of {all} added lines.", coverage.covered)
}

pub(super) fn answer(answer: &ProbeAnswer) -> &str {
    match answer {
        ProbeAnswer::Printed(text) => text,
        _ => "(no answer)",
    }
}

pub(super) fn replies(replies: &[Reply]) -> String {
    or_not_run(replies.iter().map(|reply| match reply {
        Reply::Answered { status, body, .. } if !reply.is_well() => format!("{status} {body}"),
        Reply::Answered { status, .. } => status.to_string(),
        other => name(other),
    }))
}

pub(super) fn installed(detonation: &Detonation) -> String {
    match &detonation.run {
        Ok(index) => format!("see run {}", index.saturating_add(1)),
        Err(cause) => format!("not installed: {cause}"),
    }
}

fn or_not_run(results: impl Iterator<Item = String>) -> String {
    results.reduce(|all, next| format!("{all}, {next}")).unwrap_or_else(|| "not run".into())
}
