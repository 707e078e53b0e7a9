//! Where a pull request stands: what keeps its gate closed, and what keeps the bot from merging.

use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::{ModelReview, Review, Verdict};

use crate::facts::Facts;
use crate::forge::{Lifecycle, StatusState};
use crate::merging::{Conditions, awaited_check};
use crate::next_step::{Audience, GateBlocker, Manual, MergeBlocker, NextStep, Why};
use crate::state::{Decided, Decision, GateState, Hold, ReviewResult, Reviewers, Statuses, Write};
use crate::statuses::{share, statuses};
use crate::{approvals, freshness};

pub(crate) struct Evaluation<'a> {
    /// The result that holds now.
    pub(crate) result: Option<&'a ReviewResult>,
    /// Its review, or the ERROR of one that was given up.
    pub(crate) review: Option<&'a Review>,
    /// The approval that counts as an approver's.
    pub(crate) approved_by: Option<Decision>,
    /// All approvals that have an effect, for the record.
    pub(crate) approvals: Vec<Decision>,
    /// Whether the gate is open, and an approval would lead the bot to merge what it does not on its own.
    pub(crate) wants_approval: bool,
    /// Who would clear the next step by approving on the dashboard.
    pub(crate) dashboard_approver: Option<Login>,
    pub(crate) gate_blocker: Option<GateBlocker>,
    /// Whether the bot would approve, were that switched on.
    pub(crate) earns_approval: bool,
    /// Whether the bot merges it, once nothing is in the way.
    pub(crate) is_to_be_merged: bool,
    /// Why it would not merge, were that switched on.
    pub(crate) merge_blocker: Option<MergeBlocker>,
    pub(crate) own: Statuses,
    /// The worst of all pull requests with this head.
    pub(crate) shared: Statuses,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn of(state: &'a GateState, facts: &'a Facts, policy: &GatePolicy) -> Self {
        let result = freshness::check(state, facts).ok();
        let votes = result.map(|_| approvals::after_the_result(state, facts)).unwrap_or_default();
        let review = result.map(|it| &it.review).or(state.given_up(&facts.pull_request));
        let required = || result.iter().flat_map(|it| &it.reviewers).filter(|entry| entry.required);
        let on_forge = votes.iter().map(|vote| Decision {
            by: vote.by.clone(),
            what: Decided::Approved,
            at: vote.at,
        });
        let (mut given, by_others): (Vec<_>, Vec<_>) =
            on_forge.partition(|it| facts.is_approver(&it.by, policy));
        let on_dashboard = result.and_then(|_| approvals::on_the_dashboard(state, facts));
        given.extend(on_dashboard.map(|it| Decision {
            by: it.by.clone(),
            what: Decided::ApprovedOnDashboard,
            at: Some(it.at),
        }));
        let approved_by = given.first().cloned();
        given.extend(
            by_others.into_iter().filter(|it| required().any(|entry| entry.users.contains(&it.by))),
        );

        let gate_blocker = match result {
            _ if facts.pull_request.is_draft() => Some(GateBlocker::Draft),
            None if review.is_some() => Some(GateBlocker::Abandoned),
            None => Some(GateBlocker::Unreviewed),
            Some(result) => match result.review.verdict {
                Verdict::Red => Some(GateBlocker::Red),
                _ if approved_by.is_some() => None,
                colour @ (Verdict::Yellow | Verdict::Orange | Verdict::Error) => {
                    Some(GateBlocker::Colour(colour))
                }
                Verdict::Green if result.restricted => Some(GateBlocker::Restricted),
                Verdict::Green => state.is_held(facts).then_some(GateBlocker::Held),
            },
        };
        let takes_an_approver = |entry: &Reviewers| facts.uninvolved(&entry.users).is_empty();
        let awaited = required().find(|entry| {
            let has_approved = given.iter().any(|it| entry.users.contains(&it.by));
            !(has_approved || (takes_an_approver(entry) && approved_by.is_some()))
        });
        let gate_blocker =
            gate_blocker
                .or(awaited
                    .map(|entry| GateBlocker::RequiredReviewers(facts.uninvolved(&entry.users))));

        let gate_blocker = gate_blocker
            .or_else(|| empty_pipeline(facts, policy))
            .or_else(|| state.refusal(Write::Status).map(GateBlocker::StatusRefused));

        let own = statuses(review, gate_blocker.as_ref(), approved_by.as_ref(), facts);
        let (shared, worst) = share(&own, facts);
        let gate_blocker = gate_blocker
            .or((shared.gate.state != StatusState::Success).then_some(GateBlocker::Sibling(worst)));

        let not_on_its_own = match (result, &approved_by) {
            (Some(result), None) => not_on_its_own(result, state, facts, policy),
            _ => None,
        };
        let is_own = facts.pull_request.author == facts.pull_request.bot;
        let earns_approval = gate_blocker.is_none() && not_on_its_own.is_none() && !is_own;
        let wants_approval = policy.merge
            && gate_blocker.is_none()
            && not_on_its_own.is_some()
            && out_of_scope(facts, policy).is_none();
        let dashboard_approver =
            policy.dashboard_approver.clone().filter(|user| match gate_blocker {
                Some(GateBlocker::Colour(_) | GateBlocker::Restricted | GateBlocker::Held) => true,
                Some(GateBlocker::RequiredReviewers(_)) => awaited
                    .is_some_and(|entry| entry.users.contains(user) || takes_an_approver(entry)),
                _ => wants_approval,
            });
        let is_approved = approved_by.is_some() || (policy.approve && earns_approval);
        let is_to_be_merged = policy.merge
            && is_approved
            && gate_blocker.is_none()
            && out_of_scope(facts, policy).is_none();
        let conditions = Conditions { state, facts, policy, is_for_real: is_to_be_merged };
        let merge_blocker = not_on_its_own
            .or_else(|| out_of_scope(facts, policy))
            .map(MergeBlocker::Manual)
            .or_else(|| conditions.first_unmet().err());
        let approvals = on_the_record(given, result, state, facts);
        Self {
            result,
            review,
            approved_by,
            approvals,
            wants_approval,
            dashboard_approver,
            gate_blocker,
            earns_approval,
            is_to_be_merged,
            merge_blocker,
            own,
            shared,
        }
    }

    pub(crate) fn next_step(&self, facts: &Facts, policy: &GatePolicy) -> NextStep {
        let why = match (facts.pull_request.lifecycle, &self.gate_blocker, &self.merge_blocker) {
            (Lifecycle::Merged, ..) => Why::Merged,
            (Lifecycle::Closed, ..) => Why::Closed,
            (_, Some(blocker), _) => Why::GateClosed(blocker.clone()),
            (_, _, Some(blocker)) => Why::NotMerging(blocker.clone()),
            _ if self.merges() => Why::Merging,
            _ if policy.merge => Why::ApprovingIsOff,
            _ => Why::MergingIsOff,
        };
        let audience = Audience {
            approvers: policy.approvers.as_ref().map(|users| facts.uninvolved(users)),
            dashboard_approver: self.dashboard_approver.clone(),
            is_approved: self.approved_by.is_some(),
            approval_leads_to_merge: self.wants_approval,
            bot_approves: policy.approve,
            bot_merges: policy.merge,
            bot_retries: self.gate_blocker == Some(GateBlocker::Colour(Verdict::Error))
                && self.result.is_some_and(|it| it.retry_at().is_some()),
        };
        NextStep::new(why, &audience)
    }

    /// What holds it, and is no finding of the review.
    pub(crate) fn earlier_holds<'b>(
        &'b self,
        state: &'b GateState,
        facts: &'b Facts,
    ) -> impl Iterator<Item = &'b Hold> {
        let result = self.result.filter(|_| self.approved_by.is_none());
        state.holds.iter().filter(move |hold| {
            hold.is_in_force(facts)
                && result.is_some_and(|it| it.review.findings.iter().all(|it| it.id != hold.id))
        })
    }

    /// Whether the bot merges now.
    pub(crate) fn merges(&self) -> bool {
        self.is_to_be_merged && self.merge_blocker.is_none()
    }
}

/// What is approved or withdrawn after the bot's merge does not change how that came about.
fn on_the_record(
    given: Vec<Decision>,
    result: Option<&ReviewResult>,
    state: &GateState,
    facts: &Facts,
) -> Vec<Decision> {
    let has_ended = facts.pull_request.lifecycle != Lifecycle::Open;
    if result.is_none_or(|result| result.review.verdict == Verdict::Red) {
        Vec::new()
    } else if state.bot_has_merged(&facts.pull_request) || (has_ended && given.is_empty()) {
        state.approvals.clone()
    } else {
        given
    }
}

fn out_of_scope(facts: &Facts, policy: &GatePolicy) -> Option<Manual> {
    let pull_request = &facts.pull_request;
    // Without `authors` nothing can be switched on, and the comment tells what would happen.
    if policy.authors.as_ref().is_some_and(|authors| !authors.contains(&pull_request.author)) {
        Some(Manual::OtherAuthor)
    } else {
        (!facts.is_guarded(&pull_request.base_branch, policy)).then_some(Manual::OtherBranch)
    }
}

fn empty_pipeline(facts: &Facts, policy: &GatePolicy) -> Option<GateBlocker> {
    let awaited = awaited_check(facts, policy).cloned();
    let has_none = policy.required_checks.is_none() && facts.foreign_checks().next().is_none();
    (facts.pull_request.has_empty_pipeline && (awaited.is_some() || has_none))
        .then_some(GateBlocker::EmptyPipeline(awaited))
}

fn not_on_its_own(
    result: &ReviewResult,
    state: &GateState,
    facts: &Facts,
    policy: &GatePolicy,
) -> Option<Manual> {
    let pull_request = &facts.pull_request;
    let is_trusted = |user: &&Login| {
        policy.authors.as_ref().is_none_or(|it| it.contains(user))
            || facts.is_approver(user, policy)
    };
    if pull_request.author == pull_request.bot {
        Some(Manual::OwnPullRequest)
    } else if result.review.model_review != ModelReview::Complete
        && !result.review.lookups.as_ref().is_some_and(|it| it.covers_the_change)
    {
        Some(Manual::NoModelReviewed)
    } else {
        let was_idle = facts.host.idle_head.as_ref() == Some(&pull_request.head);
        let stranger = || {
            state
                .foreign_pushes(pull_request)
                .into_iter()
                .map(|it| &it.by)
                .find(|user| !is_trusted(user))
        };
        out_of_scope(facts, policy)
            .or_else(|| stranger().cloned().map(Manual::OtherPusher))
            .or(was_idle.then_some(Manual::IdleHead))
    }
}
