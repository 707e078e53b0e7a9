//! The two statuses on a head.

use werkrevisor_core::internal::render::outline;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_core::{ModelReview, Review, Verdict};

use crate::facts::Facts;
use crate::forge::{Status, StatusState};
use crate::next_step::GateBlocker;
use crate::state::{Decision, Statuses};

/// The strictest forge takes 140 characters, and a pull request's number may follow.
const MAX_STATUS_CHARS: usize = 110;

pub(crate) fn statuses(
    review: Option<&Review>,
    gate_blocker: Option<&GateBlocker>,
    approved_by: Option<&Decision>,
    facts: &Facts,
) -> Statuses {
    use StatusState::{Error, Failure, Pending, Success, Warning};
    let error = if facts.forge.has_error_status { Error } else { Failure };
    // Never a warning: a forge that has one merges on it.
    let gate = match gate_blocker {
        None => Success,
        Some(GateBlocker::Red) => Failure,
        Some(GateBlocker::Colour(Verdict::Error) | GateBlocker::Abandoned) => error,
        Some(_) => Pending,
    };
    let assessment = review.map(|review| Status {
        description: assessment_text(review, approved_by),
        state: match review.verdict {
            Verdict::Red => Failure,
            // Else a failed assessment would outvote the gate.
            Verdict::Error if approved_by.is_some() && facts.forge.requires_every_status => Success,
            Verdict::Error => error,
            Verdict::Green => Success,
            _ if approved_by.is_some() => Success,
            Verdict::Orange if facts.forge.has_warning_status => Warning,
            Verdict::Yellow | Verdict::Orange => Pending,
        },
    });
    Statuses {
        head: facts.pull_request.head.clone(),
        base_branch: facts.pull_request.base_branch.clone(),
        gate: Status { state: gate, description: gate_text(review, gate_blocker, approved_by) },
        assessment,
    }
}

/// The worst statuses of all pull requests with this head, and the number of the one with the worst gate.
///
/// Each of them comes to the same texts, so that their runs do not overwrite each other for ever.
pub(crate) fn share(own: &Statuses, facts: &Facts) -> (Statuses, u64) {
    let number = facts.pull_request.number;
    if facts.siblings.is_empty() {
        return (own.clone(), number);
    }
    let unreviewed = Status {
        state: StatusState::Pending,
        description: gate_text(None, Some(&GateBlocker::Unreviewed), None),
    };
    let all = facts
        .siblings
        .iter()
        .map(|(number, statuses)| (*number, statuses.as_ref()))
        .chain([(number, Some(own))]);
    let worst = |candidates: Vec<(u64, &Status)>| {
        let (number, status) =
            candidates.into_iter().max_by_key(|(number, status)| (status.state, *number))?;
        Some((
            number,
            Status {
                state: status.state,
                description: format!("{} (pull request {number})", status.description),
            },
        ))
    };
    let gates =
        all.clone().map(|(number, statuses)| (number, statuses.map_or(&unreviewed, |it| &it.gate)));
    let (worst_number, gate) = worst(gates.collect()).unwrap_or_else(|| (number, own.gate.clone()));
    let assessment = worst(
        all.filter_map(|(number, statuses)| Some((number, statuses?.assessment.as_ref()?)))
            .collect(),
    );
    (
        Statuses { gate, assessment: assessment.map(|(_, status)| status), ..own.clone() },
        worst_number,
    )
}

fn gate_text(
    review: Option<&Review>,
    gate_blocker: Option<&GateBlocker>,
    approved_by: Option<&Decision>,
) -> String {
    let open = approved_by.map_or_else(|| "the gate is open".into(), approval);
    with_colour(review, gate_blocker.map_or(&open, |it| it.status()))
}

fn assessment_text(review: &Review, approved_by: Option<&Decision>) -> String {
    let is_rules_only_green =
        review.verdict == Verdict::Green && review.model_review != ModelReview::Complete;
    let meaning =
        if is_rules_only_green { "the rules found nothing" } else { outline::meaning(review) };
    match approved_by {
        Some(decision) if review.verdict != Verdict::Red => {
            with_colour(Some(review), &format!("{meaning}; {}", approval(decision)))
        }
        _ => with_colour(Some(review), meaning),
    }
}

fn approval(decision: &Decision) -> String {
    format!("{} by {}", decision.what.as_approval(), decision.by)
}

fn with_colour(review: Option<&Review>, text: &str) -> String {
    let colour = review.map(|review| match review.model_review {
        ModelReview::Complete | ModelReview::Incomplete => format!("{}: ", review.verdict),
        _ => format!("{} (no model reviewed): ", review.verdict),
    });
    shorten(&printable(&(colour.unwrap_or_default() + text)), MAX_STATUS_CHARS).into_owned()
}
