//! The gate's decision.

use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{GatePolicy, Login};

use crate::evaluation::Evaluation;
use crate::facts::Facts;
use crate::forge::{Action, Context, Lifecycle, Status, StatusState, VoteKind};
use crate::merging::awaited_check;
use crate::next_step::{GateBlocker, MergeBlocker, NextStep};
use crate::state::{GateState, Update, Write, is_unheld};
use crate::{approvals, comment, markers, standing};

/// The strictest forge takes 65,536 characters.
const MAX_COMMENT_CHARS: usize = 65_000;

/// What to remember, and then what to do.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The state after the actions.
    pub(crate) state: GateState,
    /// In this order: what closes the gate, what informs, what opens it, the merge. So a run that
    /// breaks off has never opened more than it has explained.
    pub(crate) actions: Vec<Action>,
    pub(crate) next_step: NextStep,
}

/// The actions that bring the pull request in line with `state`. Once they are applied, there are none.
///
/// `attachment` is that of the [store](crate::GateStore::attachment).
pub(crate) fn plan(
    state: &GateState,
    facts: &Facts,
    policy: &GatePolicy,
    attachment: &dyn Fn(&GateState) -> String,
) -> Plan {
    let evaluation = Evaluation::of(state, facts, policy);
    let pull_request = &facts.pull_request;
    let mut next = state.clone();
    if pull_request.lifecycle != Lifecycle::Open {
        let is_ours = pull_request.lifecycle == Lifecycle::Merged && evaluation.result.is_some();
        let mut actions = if is_ours {
            comment_actions(&mut next, &[], facts, policy, attachment)
        } else {
            Vec::new()
        };
        actions.retain(|action| matches!(action, Action::EditComment(..)));
        return Plan { state: next, actions, next_step: evaluation.next_step(facts, policy) };
    }

    next.statuses = evaluation.review.map(|_| evaluation.own.clone());
    next.approvals.clone_from(&evaluation.approvals);
    next.note_lookups(facts);
    let last = last_action(&mut next, &evaluation, facts, policy);
    let (early, requests) = review_requests(&mut next, &evaluation, facts, policy);
    let approves = policy.approve && evaluation.earns_approval;
    let own_approvals = pull_request
        .votes
        .iter()
        .filter(|vote| vote.by == pull_request.bot && vote.kind == VoteKind::Approval);
    let (kept, stale): (Vec<_>, Vec<_>) = own_approvals.partition(|vote| {
        approves && vote.commit.as_ref().is_none_or(|commit| *commit == pull_request.head)
    });
    let gate = status_actions(facts, Context::Gate, &evaluation.shared.gate);
    let (opening, closing) =
        if evaluation.gate_blocker.is_none() { (gate, Vec::new()) } else { (Vec::new(), gate) };

    let may_stay = evaluation.is_to_be_merged
        && matches!(
            evaluation.merge_blocker,
            Some(MergeBlocker::Queued | MergeBlocker::CheckAwaited(_) | MergeBlocker::Unknown(_))
        );
    let leaves = facts.lookups.queue.is_some_and(|queue| queue.is_in) && !may_stay;

    let mut actions = Vec::from_iter(leaves.then_some(Action::LeaveQueue));
    actions.extend(closing);
    actions.extend(stale.iter().map(|vote| Action::WithdrawApproval(vote.id)));
    actions.extend(comment_actions(&mut next, &early, facts, policy, attachment));
    actions.extend(
        state
            .log
            .iter()
            .filter_map(|handled| comment::missing_reply(handled, pull_request))
            .map(Action::Reply),
    );
    actions.extend(evaluation.result.map(|_| inline_actions(state, facts)).unwrap_or_default());
    actions.extend(requests);
    actions.extend(
        evaluation
            .shared
            .assessment
            .iter()
            .flat_map(|it| status_actions(facts, Context::Assessment, it)),
    );
    actions.extend(
        (approves && kept.is_empty() && !facts.is_stopped(policy)).then_some(Action::Approve),
    );
    actions.extend(opening);
    actions.extend(last);
    actions.retain(|action| Write::of(action).and_then(|write| state.refusal(write)).is_none());
    Plan { state: next, actions, next_step: evaluation.next_step(facts, policy) }
}

/// The merge, or the update that it takes.
fn last_action(
    next: &mut GateState,
    evaluation: &Evaluation<'_>,
    facts: &Facts,
    policy: &GatePolicy,
) -> Option<Action> {
    if !evaluation.is_to_be_merged || facts.merge_group.is_some() {
        return None;
    }
    match evaluation.merge_blocker {
        None => Some(Action::Merge(policy.merge_method)),
        Some(MergeBlocker::Behind) => {
            // A base that keeps moving must not keep a head first whose checks never end.
            let from = &facts.pull_request.head;
            let goes_on = |it: &&Update| {
                it.is_in_time(facts.now, policy)
                    && (it.from == *from || awaited_check(facts, policy).is_some())
            };
            let since = next.update.as_ref().filter(goes_on).map_or(facts.now, |it| it.since);
            next.update = Some(Update {
                from: from.clone(),
                since,
                is_accepted: false,
                to: None,
                inherited: Vec::new(),
            });
            Some(Action::Update)
        }
        Some(_) => None,
    }
}

/// Sets the status unless the bot's own, with this text, is the latest. Any writer can overwrite it.
fn status_actions(facts: &Facts, context: Context, status: &Status) -> Vec<Action> {
    let pull_request = &facts.pull_request;
    let is_set = pull_request.checks.iter().any(|check| {
        check.name.eq_ignore_ascii_case(context.as_str())
            && (check.state, &check.description) == (status.state, &status.description)
            && check.by.as_ref().is_none_or(|by| *by == pull_request.bot)
    });
    let set_on = |commit: &CommitId| Action::SetStatus {
        commit: commit.clone(),
        context,
        status: status.clone(),
    };
    let head = (!is_set).then_some(&pull_request.head);
    // A queue would wait for ever on a pending status, since nothing comes back to its commit.
    let in_queue = facts.merge_group.as_ref().map(|commit| match status.state {
        StatusState::Pending if context == Context::Gate => {
            let status = Status { state: StatusState::Failure, ..status.clone() };
            Action::SetStatus { commit: commit.clone(), context, status }
        }
        _ => set_on(commit),
    });
    head.map(set_on).into_iter().chain(in_queue).collect()
}

/// The approvers whose approval came too early, and the requests that have not been made yet.
fn review_requests<'a>(
    next: &mut GateState,
    evaluation: &Evaluation<'_>,
    facts: &'a Facts,
    policy: &GatePolicy,
) -> (Vec<&'a Login>, Vec<Action>) {
    let is_ready = !matches!(evaluation.gate_blocker, Some(GateBlocker::Draft | GateBlocker::Red))
        && !evaluation.merges();
    let (true, Some(result)) = (is_ready, evaluation.result) else { return Default::default() };
    let is_awaited = |user: &Login| match &evaluation.gate_blocker {
        Some(GateBlocker::Colour(_) | GateBlocker::Restricted | GateBlocker::Held) => {
            facts.is_approver(user, policy)
        }
        Some(GateBlocker::RequiredReviewers(users)) if users.is_empty() => {
            facts.is_approver(user, policy)
        }
        Some(GateBlocker::RequiredReviewers(users)) => users.contains(user),
        _ => false,
    };
    let mut early = approvals::too_early(next, facts);
    early.retain(|vote| is_awaited(&vote.by));
    let mut users: Vec<_> =
        early.iter().filter(|vote| next.asked_again.insert(vote.id)).map(|vote| &vote.by).collect();
    for user in result.reviewers.iter().flat_map(|entry| &entry.users) {
        let has_voted = facts.pull_request.votes.iter().any(|vote| vote.by == *user);
        if !has_voted && !facts.is_involved(user) && !next.asked.contains(user) {
            next.asked.push(user.clone());
            users.push(user);
        }
    }
    (
        early.iter().map(|vote| &vote.by).collect(),
        users.into_iter().cloned().map(Action::RequestReview).collect(),
    )
}

fn comment_actions(
    next: &mut GateState,
    early: &[&Login],
    facts: &Facts,
    policy: &GatePolicy,
    attachment: &dyn Fn(&GateState) -> String,
) -> Vec<Action> {
    let render = |state: &GateState| {
        let evaluation = Evaluation::of(state, facts, policy);
        let visible = comment::body(state, &evaluation, early, facts, policy);
        let for_agents = standing::marker(state, &evaluation, facts, policy);
        format!("{visible}\n\n{for_agents}\n\n{}", attachment(state)).trim_end().to_owned()
    };
    let mut body = render(next);
    if let Some(result) = &mut next.result
        && body.chars().count() > MAX_COMMENT_CHARS
    {
        result.slim();
        next.holds.iter_mut().for_each(|hold| hold.detail.clear());
        body = render(next);
    }
    let mut own = markers::own(&facts.pull_request);
    let first = match own.next() {
        // A comment that only says "wait" would cost everybody a notification.
        None => (*next != GateState::default()).then_some(Action::PostComment(body)),
        Some(comment) => (comment.body.replace('\r', "").trim_end() != body)
            .then_some(Action::EditComment(comment.id, body)),
    };
    first.into_iter().chain(own.map(|surplus| Action::DeleteComment(surplus.id))).collect()
}

fn inline_actions(state: &GateState, facts: &Facts) -> Vec<Action> {
    let posted =
        facts.pull_request.inline_comments.iter().filter(|it| !markers::is_resolved(&it.body));
    let posted = posted.filter_map(|it| Some((it, markers::finding_of(&it.body)?)));
    let finding = state.result.iter().flat_map(|result| &result.inline);
    let is_posted =
        |id: &str, place: &str| posted.clone().any(|(_, known)| known.0 == id || known.1 == place);
    let dismissal = |id: &str| state.holds.iter().find(|hold| hold.dismissed && hold.id == id);
    let new = finding.filter(|it| !is_posted(&it.id, &it.place) && dismissal(&it.id).is_none());
    let new = Vec::from_iter(new.map(markers::inline));
    // Without the holds, a finding that is missing need not be gone.
    let is_gone = |id: &str, place: &str| {
        !state.lost
            && !state.result.as_ref().is_some_and(|result| result.may_have(id, place))
            && !state
                .holds
                .iter()
                .any(|hold| !hold.dormant && (hold.id == id || hold.place() == place))
    };
    let resolved = posted.clone().filter_map(|(it, (id, place))| {
        let note = match dismissal(id) {
            Some(hold) => comment::dismissal(hold, state),
            None if !is_gone(id, place) => return None,
            None if is_unheld(place) => {
                "✅ **Resolved:** the latest checks did not give this finding.".into()
            }
            None => "✅ **Resolved:** the code has changed, and the model confirms the fix.".into(),
        };
        Some(Action::ResolveInline(it.clone(), markers::resolved(&it.body, &note)?))
    });
    resolved.chain((!new.is_empty()).then_some(Action::PostInline(new))).collect()
}
