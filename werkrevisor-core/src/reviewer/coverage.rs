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
    add_once(&mut review.reasons, failures.chain(gaps(report)).chain(selections).chain(reduction));
    review.excerpt_discarded = report.excerpt_discarded;
}

/// Why the answers of `report` may lack what the model wanted to see.
fn gaps(report: &ModelReport) -> impl Iterator<Item = Reason> {
    let unread = report.unreadable.iter().map(|(path, error)| unreadable(path, error));
    unread.chain(report.bounds_hit.iter().map(|bound| match bound {
        CallFailure::OverBudget(cause) => codes::BUDGET_EXHAUSTED.reason(cause),
        other => codes::CONTEXT_INCOMPLETE.reason(other.to_string()),
    }))
}

/// The reasons for all in which the `second` look falls short of the `first`.
pub(super) fn of_second_look(first: &ModelReport, second: &ModelReport) -> Vec<Reason> {
    let failed =
        |cause: &str| codes::SECOND_LOOK_FAILED.reason(format!("the second look failed: {cause}"));
    let failures = second.failures.iter().map(|failure| match failure {
        CallFailure::OverBudget(cause) => codes::BUDGET_EXHAUSTED.reason(cause),
        other => failed(&other.to_string()),
    });
    let has_seen = |path| second.seen.get(path).is_some_and(|seen| *seen != Seen::Unseen);
    let is_partial = second.answers.is_empty() || !first.seen.keys().all(has_seen);
    let partial =
        (is_partial && second.failures.is_empty()).then(|| failed("it did not see the whole diff"));
    failures.chain(partial).chain(gaps(second)).collect()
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
