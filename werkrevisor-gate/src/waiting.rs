//! When a pull request needs another run that no event of its own will bring.

use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::internal::config::GatePolicy;

use crate::evaluation::Evaluation;
use crate::facts::Facts;
use crate::forge::Lifecycle;
use crate::next_step::{GateBlocker, MergeBlocker};
use crate::state::{GateState, later};

/// What the next run is to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// The forge, which needs a moment to check or to update.
    Forge,
    /// The right to merge, which another run has.
    Lock,
    /// The lower numbers in the line.
    Line,
    /// A new result on the base branch.
    Base,
    /// This time.
    At(Timestamp),
    /// This time, for a run that may review.
    Review(Timestamp),
    /// More money, such as the day's budget that begins at this time.
    Budget(Timestamp),
}

pub(crate) fn wake(
    evaluation: &Evaluation<'_>,
    state: &GateState,
    facts: &Facts,
    policy: &GatePolicy,
) -> Option<Wake> {
    let pull_request = &facts.pull_request;
    if pull_request.lifecycle != Lifecycle::Open {
        return None;
    }
    let refusal_ends = || state.refusals.as_ref().map(|it| Wake::At(it.end()));
    match &evaluation.gate_blocker {
        Some(GateBlocker::Unreviewed) => {
            let is_update_unseen = state.awaits_update()
                && !facts.fetched.as_ref().is_some_and(|it| it.revision.fits(pull_request));
            return Some(if is_update_unseen { Wake::Forge } else { Wake::Review(facts.now) });
        }
        Some(GateBlocker::Draft) => return None,
        Some(_) if evaluation.approved_by.is_none() => {
            return evaluation
                .result
                .and_then(|it| it.retry_at())
                .map(Wake::Review)
                .or_else(|| evaluation.result?.next_lookup().map(Wake::At))
                .or_else(refusal_ends)
                .or_else(|| evaluation.result?.next_budget().map(Wake::Budget));
        }
        Some(_) => return refusal_ends(),
        None => {}
    }
    match &evaluation.merge_blocker {
        _ if !evaluation.is_to_be_merged => refusal_ends(),
        // The run ended before it came to that.
        None | Some(MergeBlocker::Unknown(_) | MergeBlocker::Behind) => Some(Wake::Forge),
        Some(MergeBlocker::Busy | MergeBlocker::Updating) => Some(Wake::Forge),
        Some(MergeBlocker::Locked) => Some(Wake::Lock),
        Some(MergeBlocker::InLine) => Some(Wake::Line),
        Some(MergeBlocker::RedBase { .. }) => Some(Wake::Base),
        Some(MergeBlocker::HourlyLimit(until)) => {
            Some(Wake::At(later(*until, SignedDuration::from_secs(1))))
        }
        Some(MergeBlocker::CheckAwaited(_)) if is_in_line(evaluation, state, facts, policy) => {
            state.update.as_ref().map(|update| Wake::At(update.deadline(policy)))
        }
        Some(MergeBlocker::NotUpdated(_)) => {
            refusal_ends().or(state.update.as_ref().map(|it| Wake::At(it.retry_at(policy))))
        }
        Some(_) => refusal_ends(),
    }
}

/// Whether it lacks nothing but its update, the checks of that, or the merge itself.
pub(crate) fn is_in_line(
    evaluation: &Evaluation<'_>,
    state: &GateState,
    facts: &Facts,
    policy: &GatePolicy,
) -> bool {
    use MergeBlocker as Blocker;
    let is_in_time = state.update.as_ref().is_some_and(|it| it.is_in_time(facts.now, policy));
    let is_ready = match &evaluation.merge_blocker {
        // The bot has yet to see what its update made of it.
        _ if evaluation.gate_blocker == Some(GateBlocker::Unreviewed) => {
            state.awaits_update() && is_in_time
        }
        _ if !evaluation.is_to_be_merged => false,
        Some(Blocker::CheckAwaited(_)) => {
            state.update_to(&facts.pull_request.head).is_some() && is_in_time
        }
        None | Some(Blocker::InLine | Blocker::Behind | Blocker::Updating) => true,
        Some(Blocker::Stopped | Blocker::Locked | Blocker::HourlyLimit(_)) => true,
        // A forge that never decides must not hold up the others for good.
        Some(Blocker::Busy) => is_in_time,
        Some(_) => false,
    };
    policy.up_to_date && facts.pull_request.lifecycle == Lifecycle::Open && is_ready
}
