//! The parts of the reports that the rules read. A measurement in another check's report is none.

use werkrevisor_core::Side;
use werkrevisor_core::checks::{
    CheckKind, CheckReport, Dependency, Detonation, Evidence, Exchange, Measured, ProbeResult,
    Reply, Run, Step, Suite, Tally,
};

use super::steady;

/// What `report` measured, unless that belongs to another check.
pub(super) fn measured(report: &CheckReport) -> Option<&Measured> {
    let fits = matches!(
        (report.check, &report.measured),
        (_, Measured::Nothing(_))
            | (CheckKind::Tests, Measured::Tests(_))
            | (CheckKind::Probes, Measured::Probes(_))
            | (CheckKind::Smoke, Measured::Smoke(_))
            | (CheckKind::Detonation, Measured::Detonation(_))
    );
    fits.then_some(&report.measured)
}

pub(super) fn suites(evidence: Evidence<'_>) -> impl Iterator<Item = &Suite> {
    evidence.reports.iter().filter_map(|report| match measured(report)? {
        Measured::Tests(suite) => Some(suite),
        _ => None,
    })
}

pub(super) fn exchanges(evidence: Evidence<'_>) -> impl Iterator<Item = &Exchange> {
    evidence.reports.iter().flat_map(|report| match measured(report) {
        Some(Measured::Smoke(smoke)) => &smoke.exchanges[..],
        _ => &[],
    })
}

pub(super) fn probes(evidence: Evidence<'_>) -> impl Iterator<Item = &ProbeResult> {
    evidence.reports.iter().flat_map(|report| match measured(report) {
        Some(Measured::Probes(results)) => &results[..],
        _ => &[],
    })
}

pub(super) fn detonations(report: &CheckReport) -> &[Detonation] {
    match measured(report) {
        Some(Measured::Detonation(detonations)) => detonations,
        _ => &[],
    }
}

/// A run with what it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Ran<'a> {
    pub(super) check: CheckKind,
    pub(super) run: &'a Run,
    pub(super) dependency: Option<&'a Dependency>,
}

pub(super) fn runs(evidence: Evidence<'_>) -> impl Iterator<Item = Ran<'_>> {
    evidence.reports.iter().flat_map(|report| {
        report.runs.iter().enumerate().map(|(index, run)| {
            let detonation = detonations(report).iter().find(|it| it.run == Ok(index));
            Ran { check: report.check, run, dependency: detonation.map(|it| &it.dependency) }
        })
    })
}

impl Ran<'_> {
    /// What ran, as the subject of a clause.
    pub(super) fn actor(&self) -> String {
        match (self.dependency, self.run.step) {
            (Some(dependency), _) => {
                format!("the install of {}", steady::name(&dependency.to_string()))
            }
            (None, Step::Install) => "the install".into(),
            (None, Step::Test | Step::Proof) => "the tests".into(),
            (None, Step::Boot) => "the application".into(),
            (None, Step::Probe) => "a probe".into(),
            (None, Step::Detonate) => "the install of a new dependency".into(),
            (None, _) => "a command".into(),
        }
    }

    pub(super) fn side(&self) -> &'static str {
        if self.run.side == Side::Old { "base" } else { "head" }
    }
}

/// The tests that passed or failed.
pub(super) fn executed(tally: Tally) -> u64 {
    u64::from(tally.passed) + u64::from(tally.failed)
}

pub(super) fn tally_text(tally: Option<Tally>) -> String {
    tally.map_or_else(
        || "no results".into(),
        |it| format!("{} passed, {} failed, {} skipped", it.passed, it.failed, it.skipped),
    )
}

/// A request with the replies of both sides.
pub(super) fn exchange_text(exchange: &Exchange) -> String {
    let text = |replies: &[Reply]| {
        let each = replies.iter().map(|reply| match reply {
            Reply::Answered { status, .. } => status.to_string(),
            Reply::NeverListened => "never listened".into(),
            _ => "no answer".into(),
        });
        let text = each.collect::<Vec<_>>().join(", then ");
        if text.is_empty() { "no reply recorded".into() } else { text }
    };
    let (base, head) = (text(exchange.base.as_slice()), text(&exchange.head));
    format!("{} on base: {base}; on head: {head}", steady::name(&exchange.request))
}
