//! Taking over what the model and the judge said in an earlier review of the same edits.

use super::{Screening, coverage};
use crate::{Finding, FindingSource, Reason, ReasonCode, Review, codes};

/// The reasons that come from a paid call, beside those of its findings.
const PAID_FOR: [ReasonCode; 11] = [
    codes::SECOND_LOOK_FAILED,
    codes::MODEL_FAILED,
    codes::MODEL_RISK_HIGH,
    codes::MODEL_SECURITY_CONCERN,
    codes::MODEL_RECOMMENDATION,
    codes::CONTEXT_INCOMPLETE,
    codes::CONTEXT_REDUCED,
    codes::EXCERPT_SELECTION_FAILED,
    codes::FINDING_NOT_JUDGED,
    codes::PR_DOC_QUALITY,
    codes::BUDGET_EXHAUSTED,
];

/// The draft of a review with today's rules and the answers of `earlier`.
pub(super) fn draft(screening: &Screening, earlier: &Review) -> Review {
    let mut draft = screening.draft(earlier.model_review);
    let is_paid_for = |it: &&Finding| it.source != FindingSource::Check || it.by_model;
    draft.findings = earlier.findings.iter().filter(is_paid_for).cloned().collect();
    let is_kept = |reason: &&Reason| {
        PAID_FOR.iter().any(|code| reason.is(code))
            || draft.findings.iter().any(|it| reason.finding.as_ref() == Some(&it.id))
    };
    let kept = Vec::from_iter(earlier.reasons.iter().filter(is_kept).cloned());
    coverage::add_once(&mut draft.reasons, kept);
    for file in &mut draft.files {
        file.seen = earlier.files.iter().find(|it| it.path == file.path).and_then(|it| it.seen);
    }
    (draft.recommendation, draft.excerpt_discarded) =
        (earlier.recommendation, earlier.excerpt_discarded);
    (draft.earlier, draft.looked_up) = (earlier.earlier.clone(), earlier.looked_up.clone());
    draft
}
