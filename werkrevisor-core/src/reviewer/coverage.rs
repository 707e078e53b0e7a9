//! Accounting for every file, so that what nobody reviewed is never GREEN.

use std::collections::HashSet;

use crate::{
    CallFailure, Content, File, ModelReport, ReadError, Reason, Reduction, RepoPath, Review,
    ReviewRequest, Seen, Side, codes,
};

pub(super) fn unreadable_for_rules(file: File<'_>) -> Option<Reason> {
    let mut errors = [Side::New, Side::Old].into_iter().filter_map(|side| file.read_error(side));
    Some(unreadable(&file.path, errors.find(|error| matches!(error, ReadError::Failed(_)))?))
}

fn unreadable(path: &RepoPath, error: &ReadError) -> Reason {
    codes::CONTEXT_INCOMPLETE.reason(format!("could not be read: {error}")).at(path)
}

/// Gives each file its `seen`, and a reason for all that the model did not get.
///
/// Exemptions are decided here, not by the client, so that no client can make an unseen file GREEN.
pub(super) fn account(review: &mut Review, request: &ReviewRequest<'_>, report: &ModelReport) {
    let flagged = review.reasons.iter().filter(|reason| !reason.is_hint());
    let flagged: HashSet<_> = flagged.filter_map(|reason| reason.path.clone()).collect();
    for (reviewed, file) in review.files.iter_mut().zip(request.subject.files()) {
        let seen = match report.seen.get(&file.path) {
            _ if file.is_exempt() => Seen::Exempt,
            Some(seen @ (Seen::Full | Seen::Excerpt | Seen::Diff))
                if !report.answers.is_empty() =>
            {
                *seen
            }
            _ => Seen::Unseen,
        };
        reviewed.seen = Some(seen);
        // What looks like a secret may be code, and the model has not seen it.
        if let Some(line) = request.masked().first_hidden_line(&file)
            && !flagged.contains(&file.path)
        {
            let message = "looks like a secret, so it was hidden from the model; check what it is";
            review
                .reasons
                .push(codes::CONTEXT_INCOMPLETE.reason(message).at(&file.path).on_line(line));
        }
        let message = match file.content {
            _ if seen != Seen::Unseen || !report.failures.is_empty() => continue,
            Content::Binary(_) if flagged.contains(&file.path) => continue,
            Content::Binary(_) => "is binary, so the model did not see it",
            Content::Text(_) => {
                "the model did not see all of its diff; raise [llm] max_input_tokens or max_calls"
            }
        };
        review.reasons.push(codes::CONTEXT_INCOMPLETE.reason(message).at(&file.path));
    }

    let failures = report.failures.iter().map(failure_reason);
    let unread = report.unreadable.iter().map(|(path, error)| unreadable(path, error));
    let selections = report.failed_selections.iter().map(|(path, cause)| {
        codes::EXCERPT_SELECTION_FAILED
            .reason(format!("the fixed window stands in: {cause}"))
            .at(path)
    });
    let reduction = report.reduction.map(|reduction| {
        codes::CONTEXT_REDUCED.reason(match reduction {
            Reduction::FixedWindow => {
                "the prompt was too large, so the model got excerpts with the fixed window"
            }
            Reduction::DiffOnly => "the prompt was too large, so the model got the diff only",
            Reduction::Split => {
                "the prompt was too large, so the model got the diff only, in several calls"
            }
        })
    });
    add_once(&mut review.reasons, failures.chain(unread).chain(selections).chain(reduction));
    review.excerpt_discarded = report.excerpt_discarded;
}

pub(super) fn failure_reason(failure: &CallFailure) -> Reason {
    match failure {
        CallFailure::OverBudget(cause) => codes::BUDGET_EXHAUSTED.reason(cause),
        CallFailure::Failed(cause) | CallFailure::TooLong(cause) => {
            codes::MODEL_FAILED.reason(cause)
        }
    }
}

/// Several calls may fail for the same cause or give the same advice.
pub(super) fn add_once(reasons: &mut Vec<Reason>, more: impl IntoIterator<Item = Reason>) {
    for reason in more {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
}
