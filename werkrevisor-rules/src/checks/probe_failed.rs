use werkrevisor_core::checks::{
    CheckKind, CheckRule, Evidence, Found, ProbeAim, ProbeAnswer, ProbeResult, Weight,
};
use werkrevisor_core::{ReasonCode, Verdict};

use super::fold::Hit;
use super::{reports, steady};

const CODE: ReasonCode = ReasonCode::new(
    "probe_failed",
    Verdict::Orange,
    "A probe contradicts what the change claims.",
)
.explained(
    "The model wrote a script and its expected answer before it ran, and head gave another.\n\
             A probe of behaviour that is to stay counts only if base gave the expected answer.\n\
             A probe that crashed proves nothing.\n\
             The expectation may be wrong, so this is not RED. The JSON report has the script.",
);

const DETAIL: &str = "The model wrote this script and its expected answer before anything ran. \
                      Either the change does not do what it claims, or the expectation is wrong.";
const NEXT: &str = "compare the answer with the claim, and fix the code if the claim is meant";

pub(super) struct ProbeFailed;

impl CheckRule for ProbeFailed {
    /// They are not folded: `[sandbox] max_probes` bounds them, and each holds its own lines.
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let failed = reports::probes(evidence).filter(|result| holds(result) == Some(false));
        let findings = failed.map(|ProbeResult { probe, base, head, .. }| {
            let answer = |side, answer: &ProbeAnswer| match answer {
                ProbeAnswer::Printed(text) => format!("{side} printed: {text}"),
                _ => format!("{side} gave no answer"),
            };
            let lines = [
                format!("expected: {}", probe.expected),
                answer("head", head),
                answer("base", base),
            ];
            let title = format!("a probe contradicts the claim: {}", steady::name(&probe.claim));
            let hit = Hit::new(CheckKind::Probes, title, lines).at(probe.path.as_ref(), probe.line);
            hit.weighed(&CODE, Weight::critical(DETAIL, NEXT)).by_model()
        });
        findings.collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

/// Whether the probe's claim holds on head. None if the probe proves nothing.
pub(super) fn holds(result: &ProbeResult) -> Option<bool> {
    let as_expected = |answer: &ProbeAnswer| match answer {
        ProbeAnswer::Printed(text) => Some(text.trim() == result.probe.expected.trim()),
        _ => None,
    };
    let is_sound = result.probe.aim == ProbeAim::Changes || as_expected(&result.base) == Some(true);
    if is_sound { as_expected(&result.head) } else { None }
}
