//! From what the model said to colours and reasons. Nothing here makes anything RED.

use crate::config::{Classifier, ReviewPolicy};
use crate::{
    CallFailure, DocumentRating, Finding, ModelAnswer, Reason, Recommendation, Severity, Side,
    Verdict, codes,
};

/// Colours the findings by the model's own severities.
pub(crate) fn colour_by_severity(findings: &mut [Finding], policy: &ReviewPolicy) {
    let mediums = findings.iter().filter(|finding| finding.severity == Severity::Medium).count();
    let many_mediums = (1..=mediums).contains(&(policy.orange_min_medium as usize));
    for finding in findings {
        finding.verdict = match finding.severity {
            Severity::Info | Severity::Low => Verdict::Green,
            Severity::Warn => Verdict::Yellow,
            Severity::Medium if !many_mediums => Verdict::Yellow,
            Severity::Medium | Severity::High | Severity::Critical => Verdict::Orange,
        };
    }
}

/// Colours the findings by the judge's two values.
pub(crate) fn colour_by_judgment(findings: &mut [Finding], policy: &ReviewPolicy) {
    for finding in findings {
        finding.verdict = match finding.judgment {
            _ if finding.severity == Severity::Low => Verdict::Green,
            Some(judgment) => judgment.colour(policy.finding_real_min, policy.finding_severity_min),
            None => Verdict::Yellow,
        };
    }
}

pub(crate) fn not_judged_reasons(finding: &Finding, failure: &CallFailure) -> Vec<Reason> {
    let message = format!("\"{}\" was not judged: {failure}", finding.title);
    let mut reasons = vec![at_finding(codes::FINDING_NOT_JUDGED.reason(message), finding)];
    if let CallFailure::OverBudget(cause) = failure {
        reasons.push(codes::BUDGET_EXHAUSTED.reason(cause));
    }
    reasons
}

pub(crate) fn document_flaws(rating: DocumentRating, thresholds: &Classifier) -> Vec<String> {
    let flaws = [
        (rating.problem_unstated, thresholds.pr_doc_problem_min, "does not state the problem"),
        (rating.scenarios_unclear, thresholds.pr_doc_scenarios_min, "has unclear scenarios"),
        (rating.mismatch, thresholds.pr_doc_mismatch_min, "does not match the change"),
    ];
    let likely = flaws.into_iter().filter(|(probability, min, _)| probability >= min);
    likely
        .map(|(probability, _, flaw)| format!("probably {flaw} (judge: {probability:.2})"))
        .collect()
}

/// The reason that stands for a coloured finding.
pub(crate) fn finding_reason(finding: &Finding) -> Reason {
    let message = format!("[{}] {}", finding.severity, finding.title);
    at_finding(codes::MODEL_FINDING.reason(message).coloured(finding.verdict), finding)
}

/// The reason that stands for a finding from the checks, in its colour. An info has none.
pub(crate) fn check_reason(finding: &Finding) -> Option<Reason> {
    let reason = Reason {
        code: finding.code.clone()?,
        verdict: finding.verdict,
        message: finding.title.clone(),
        path: None,
        line: None,
        finding: Some(finding.id.clone()),
    };
    let reason = at_finding(reason, finding);
    // A path that does not fit the code may be a temporary file, and would change the reason's key.
    Some(if finding.unplaced { Reason { path: None, ..reason } } else { reason })
}

fn at_finding(reason: Reason, finding: &Finding) -> Reason {
    let line =
        if finding.side == Side::New && !finding.unplaced { finding.start_line } else { None };
    Reason { path: finding.path.clone(), line, ..reason }
}

/// The reasons in what the answers say about the change as a whole.
pub(crate) fn opinion_reasons(answers: &[ModelAnswer]) -> Vec<Reason> {
    let mut reasons = Vec::new();
    if answers.iter().any(|answer| answer.high_risk) {
        reasons
            .push(codes::MODEL_RISK_HIGH.reason("the model rates the risk of this change as high"));
    }
    for concern in answers.iter().filter_map(|answer| answer.security_concern.as_ref()) {
        reasons.push(codes::MODEL_SECURITY_CONCERN.reason(format!("security concern: {concern}")));
    }
    let advice = match answers.iter().map(|answer| answer.recommendation).max() {
        Some(Recommendation::MergeWithCaution) => Some("the model recommends merging with caution"),
        Some(Recommendation::ChangesRequired) => {
            Some("the model recommends changes before a merge")
        }
        Some(Recommendation::SafeToMerge) | None => None,
    };
    reasons.extend(advice.map(|message| codes::MODEL_RECOMMENDATION.reason(message)));
    reasons
}
