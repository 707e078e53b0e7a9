//! Which votes count, and which holds they release.

use werkrevisor_core::internal::config::GatePolicy;

use crate::brake::RedBase;
use crate::facts::Facts;
use crate::forge::{Vote, VoteKind};
use crate::state::{GateState, Hold};
use crate::store::DashboardApproval;

/// The latest vote of each person, if it is of `kind`.
pub(crate) fn latest_votes(facts: &Facts, kind: VoteKind) -> impl Iterator<Item = &Vote> {
    let votes = &facts.pull_request.votes;
    let is_latest =
        |index: usize, vote: &Vote| votes[index + 1..].iter().all(|later| later.by != vote.by);
    let latest = votes.iter().enumerate().filter(move |(index, vote)| is_latest(*index, vote));
    latest
        .map(|(_, vote)| vote)
        .filter(move |vote| vote.kind == kind && vote.by != facts.pull_request.bot)
}

/// The approvals of the state's result by people who are not involved, whether approvers or not.
pub(crate) fn after_the_result<'a>(state: &GateState, facts: &'a Facts) -> Vec<&'a Vote> {
    let Some(result) = &state.result else { return Vec::new() };
    let is_for_the_result = |vote: &Vote| {
        let came_after =
            result.earlier_votes.as_ref().is_some_and(|earlier| !earlier.contains(&vote.id));
        let commit = vote.commit.as_ref().unwrap_or(&facts.pull_request.head);
        state.carried.contains(&vote.id) || (came_after && *commit == result.revision.head)
    };
    latest_votes(facts, VoteKind::Approval)
        .filter(|vote| !facts.is_involved(&vote.by) && is_for_the_result(vote))
        .collect()
}

/// The approval on the dashboard of the state's result, or one that has carried over to it.
pub(crate) fn on_the_dashboard<'a>(
    state: &GateState,
    facts: &'a Facts,
) -> Option<&'a DashboardApproval> {
    let name = state.result.as_ref()?.name();
    let counts = |it: &&DashboardApproval| {
        it.result == name || Some(&it.result) == state.carried_on_dashboard.as_ref()
    };
    facts.host.approvals.iter().rfind(counts)
}

/// Whether an approver approved the state's result after the base went red.
///
/// Forges keep whole seconds. Within one, what counts is whether the gate saw the vote or the red first.
pub(crate) fn is_approved_since(
    red: &RedBase,
    state: &GateState,
    facts: &Facts,
    policy: &GatePolicy,
) -> bool {
    let is_later = |vote: &&Vote| match (vote.at.zip(red.since), &state.votes_before_red) {
        (Some((given, failed)), _) if given != failed => given > failed,
        (_, Some((since, earlier))) => *since == red.since && !earlier.contains(&vote.id),
        (_, None) => false,
    };
    after_the_result(state, facts)
        .into_iter()
        .filter(is_later)
        .any(|it| facts.is_approver(&it.by, policy))
        || on_the_dashboard(state, facts).zip(red.since).is_some_and(|(it, since)| it.at > since)
}

/// The approvals that would count if they had been given for the state's result.
pub(crate) fn too_early<'a>(state: &GateState, facts: &'a Facts) -> Vec<&'a Vote> {
    let counted = after_the_result(state, facts);
    latest_votes(facts, VoteKind::Approval)
        .filter(|vote| !facts.is_involved(&vote.by) && !counted.contains(vote))
        .collect()
}

impl Hold {
    /// Whether its lines are still there, and no human has released it.
    pub(crate) fn is_in_force(&self, facts: &Facts) -> bool {
        let is_approved = latest_votes(facts, VoteKind::Approval)
            .any(|vote| Some(&vote.by) == self.approved_by.as_ref())
            || facts
                .host
                .approvals
                .iter()
                .any(|it| Some(&it.result) == self.approved_with.as_ref());
        let is_back = self.was_approved_in_absence && !self.is_absent;
        !(self.dormant || self.dismissed || (is_approved && !is_back))
    }
}

impl GateState {
    /// Whether something other than the colour makes the pull request wait for a human.
    pub(crate) fn is_held(&self, facts: &Facts) -> bool {
        self.lost
            || self.changes_required.is_some()
            || self.holds.iter().any(|hold| hold.is_in_force(facts))
    }
}
