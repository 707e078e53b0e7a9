//! The two statuses on a head.

use serde::{Deserialize, Serialize};

use super::standing::Closed;
use super::{Decision, Facts, wording};
use crate::config::ForgeKind;
use crate::forge::{Status, StatusState};
use crate::{CommitId, Review, Verdict};

/// The two statuses of one pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Statuses {
    pub(super) head: CommitId,
    pub(super) base_branch: String,
    pub(super) gate: Status,
    pub(super) assessment: Option<Status>,
}

pub(super) fn statuses(
    review: Option<&Review>,
    closed: Option<&Closed>,
    approved_by: Option<&Decision>,
    facts: &Facts,
) -> Statuses {
    use StatusState::{Error, Failure, Pending, Success, Warning};
    let error = if facts.kind == ForgeKind::GitLab { Failure } else { Error };
    let verdict = review.map(|review| review.verdict);
    // Never a warning: Gitea merges on that.
    let gate = match (closed, verdict) {
        (None, _) => Success,
        (Some(Closed::Red), _) => Failure,
        (Some(Closed::Colour | Closed::Abandoned), Some(Verdict::Error)) => error,
        (Some(_), _) => Pending,
    };
    let assessment = review.map(|review| Status {
        description: wording::assessment_status(review, approved_by),
        state: match review.verdict {
            Verdict::Red => Failure,
            // GitLab requires the whole pipeline, so a failed assessment would outvote the gate.
            Verdict::Error if approved_by.is_some() && facts.kind == ForgeKind::GitLab => Success,
            Verdict::Error => error,
            Verdict::Green => Success,
            _ if approved_by.is_some() => Success,
            Verdict::Orange if facts.kind == ForgeKind::Gitea => Warning,
            Verdict::Yellow | Verdict::Orange => Pending,
        },
    });
    Statuses {
        head: facts.pull_request.head.clone(),
        base_branch: facts.pull_request.base_branch.clone(),
        gate: Status {
            state: gate,
            description: wording::gate_status(review, closed, approved_by),
        },
        assessment,
    }
}

/// The worst statuses of all pull requests with this head, and the number of the one with the worst gate.
///
/// Each of them comes to the same texts, so that their runs do not overwrite each other for ever.
pub(super) fn share(own: &Statuses, facts: &Facts) -> (Statuses, u64) {
    let number = facts.pull_request.number;
    if facts.siblings.is_empty() {
        return (own.clone(), number);
    }
    let unreviewed = Status {
        state: StatusState::Pending,
        description: wording::gate_status(None, Some(&Closed::Unreviewed), None),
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
                description: wording::of_pull_request(&status.description, number),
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
