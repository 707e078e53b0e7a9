//! Where a pull request stands: the one thing between it and its merge.

use super::ruling::{Reviewers, Ruling};
use super::statuses::{Statuses, share, statuses};
use super::{Decided, Decision, Facts, GateState, approvals};
use crate::config::GatePolicy;
use crate::forge::{CommitStatus, Context, Lifecycle, Login, StatusState, VoteKind};
use crate::{ModelReview, Review, Verdict};

/// What keeps the gate closed.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Closed {
    Draft,
    /// There is no ruling on this revision, or a new one is being made.
    Unreviewed,
    /// The review of this head was given up.
    Abandoned,
    Red,
    /// The colour asks for a human.
    Colour,
    Restricted,
    Held,
    /// One of these must approve. If all of an entry are involved there are none, and an approver stands in.
    RequiredReviewers(Vec<Login>),
    /// Another pull request with this head has a worse result.
    Sibling(u64),
}

/// Why the bot does not merge through an open gate.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Unmerged {
    NoModelReviewed,
    OwnPullRequest,
    OtherAuthor,
    OtherPusher(Login),
    OtherBranch,
    /// The head had lain for a day when the host first saw it.
    Lain,
    ChangesRequested(Login),
    HoldLabel(String),
    CheckFailed(String),
    CheckAwaited(String),
    /// By the host's switch.
    Stopped,
    HourlyLimit,
    Refused(String),
}

pub(super) struct Standing<'a> {
    /// The ruling that holds now.
    pub(super) ruling: Option<&'a Ruling>,
    /// Its review, or the ERROR of one that was given up.
    pub(super) review: Option<&'a Review>,
    /// The approval that counts as an approver's.
    pub(super) approved_by: Option<Decision>,
    /// All approvals that have an effect, for the record.
    pub(super) approvals: Vec<Decision>,
    /// Whether the gate is open, and an approval would lead the bot to merge what it does not on its own.
    pub(super) wants_approval: bool,
    /// Who would clear the next step by approving on the dashboard.
    pub(super) dashboard_approver: Option<Login>,
    pub(super) closed: Option<Closed>,
    /// Whether the bot would approve, were that switched on.
    pub(super) earns_approval: bool,
    /// Why it would not merge, were that switched on.
    pub(super) unmerged: Option<Unmerged>,
    pub(super) own: Statuses,
    /// The worst of all pull requests with this head.
    pub(super) shared: Statuses,
}

impl<'a> Standing<'a> {
    pub(super) fn of(state: &'a GateState, facts: &'a Facts, policy: &GatePolicy) -> Self {
        let ruling = state.current(facts).filter(|_| !facts.ruling_is_outdated);
        let votes = ruling.map(|_| approvals::after_the_result(state, facts)).unwrap_or_default();
        let review = ruling.map(|it| &it.review).or(state.given_up(&facts.pull_request));
        let required = || ruling.iter().flat_map(|it| &it.reviewers).filter(|entry| entry.required);
        let on_forge =
            votes.iter().map(|vote| Decision { by: vote.by.clone(), what: Decided::Approved });
        let (mut given, by_others): (Vec<_>, Vec<_>) =
            on_forge.partition(|it| facts.is_approver(&it.by, policy));
        let on_dashboard = ruling.and_then(|_| approvals::on_the_dashboard(state, facts));
        given.extend(
            on_dashboard
                .map(|it| Decision { by: it.by.clone(), what: Decided::ApprovedOnDashboard }),
        );
        let approved_by = given.first().cloned();
        given.extend(
            by_others.into_iter().filter(|it| required().any(|entry| entry.users.contains(&it.by))),
        );

        let closed = match ruling {
            _ if facts.is_draft() => Some(Closed::Draft),
            None if review.is_some() => Some(Closed::Abandoned),
            None => Some(Closed::Unreviewed),
            Some(ruling) => match ruling.review.verdict {
                Verdict::Red => Some(Closed::Red),
                _ if approved_by.is_some() => None,
                Verdict::Yellow | Verdict::Orange | Verdict::Error => Some(Closed::Colour),
                Verdict::Green if ruling.restricted => Some(Closed::Restricted),
                Verdict::Green => state.is_held(facts).then_some(Closed::Held),
            },
        };
        let takes_an_approver = |entry: &Reviewers| facts.uninvolved(&entry.users).is_empty();
        let awaited = required().find(|entry| {
            let has_approved = given.iter().any(|it| entry.users.contains(&it.by));
            !(has_approved || (takes_an_approver(entry) && approved_by.is_some()))
        });
        let closed = closed
            .or(awaited.map(|entry| Closed::RequiredReviewers(facts.uninvolved(&entry.users))));

        let own = statuses(review, closed.as_ref(), approved_by.as_ref(), facts);
        let (shared, worst) = share(&own, facts);
        let closed = closed
            .or((shared.gate.state != StatusState::Success).then_some(Closed::Sibling(worst)));

        let not_on_its_own = ruling.and_then(|ruling| not_on_its_own(ruling, facts, policy));
        let not_on_its_own = not_on_its_own.filter(|_| approved_by.is_none());
        let is_own = facts.pull_request.author == facts.pull_request.bot;
        let earns_approval = closed.is_none() && not_on_its_own.is_none() && !is_own;
        let wants_approval = policy.merge
            && closed.is_none()
            && not_on_its_own.is_some()
            && out_of_scope(facts, policy).is_none();
        let dashboard_approver = policy.dashboard_approver.clone().filter(|user| match closed {
            Some(Closed::Colour | Closed::Restricted | Closed::Held) => true,
            Some(Closed::RequiredReviewers(_)) => {
                awaited.is_some_and(|entry| entry.users.contains(user) || takes_an_approver(entry))
            }
            _ => wants_approval,
        });
        let unmerged = not_on_its_own
            .or_else(|| out_of_scope(facts, policy))
            .or_else(|| in_the_way(facts, policy));
        let approvals = on_the_record(given, ruling, state, facts);
        Self {
            ruling,
            review,
            approved_by,
            approvals,
            wants_approval,
            dashboard_approver,
            closed,
            earns_approval,
            unmerged,
            own,
            shared,
        }
    }

    /// Whether the bot merges now.
    pub(super) fn merges(&self, policy: &GatePolicy) -> bool {
        let is_approved = self.approved_by.is_some() || (policy.approve && self.earns_approval);
        policy.merge && is_approved && self.closed.is_none() && self.unmerged.is_none()
    }
}

/// What is approved or withdrawn after the bot's merge does not change how that came about.
fn on_the_record(
    given: Vec<Decision>,
    ruling: Option<&Ruling>,
    state: &GateState,
    facts: &Facts,
) -> Vec<Decision> {
    let has_ended = facts.pull_request.lifecycle != Lifecycle::Open;
    if ruling.is_none_or(|ruling| ruling.review.verdict == Verdict::Red) {
        Vec::new()
    } else if state.bot_has_merged(&facts.pull_request) || (has_ended && given.is_empty()) {
        state.approvals.clone()
    } else {
        given
    }
}

fn out_of_scope(facts: &Facts, policy: &GatePolicy) -> Option<Unmerged> {
    let pull_request = &facts.pull_request;
    let branches =
        policy.branches.as_deref().unwrap_or(std::slice::from_ref(&pull_request.default_branch));
    // Without `authors` nothing can be switched on, and the comment tells what would happen.
    if policy.authors.as_ref().is_some_and(|authors| !authors.contains(&pull_request.author)) {
        Some(Unmerged::OtherAuthor)
    } else {
        (!branches.contains(&pull_request.base_branch)).then_some(Unmerged::OtherBranch)
    }
}

fn not_on_its_own(ruling: &Ruling, facts: &Facts, policy: &GatePolicy) -> Option<Unmerged> {
    let pull_request = &facts.pull_request;
    let is_trusted = |user: &&Login| {
        policy.authors.as_ref().is_none_or(|it| it.contains(user))
            || facts.is_approver(user, policy)
    };
    if pull_request.author == pull_request.bot {
        Some(Unmerged::OwnPullRequest)
    } else if ruling.review.model_review != ModelReview::Complete {
        Some(Unmerged::NoModelReviewed)
    } else {
        let has_lain = facts.word.lain_head.as_ref() == Some(&pull_request.head);
        let stranger = || pull_request.pushers.iter().find(|user| !is_trusted(user));
        out_of_scope(facts, policy)
            .or_else(|| stranger().cloned().map(Unmerged::OtherPusher))
            .or(has_lain.then_some(Unmerged::Lain))
    }
}

fn in_the_way(facts: &Facts, policy: &GatePolicy) -> Option<Unmerged> {
    let pull_request = &facts.pull_request;
    // A job must wait neither for itself nor for an earlier run of itself.
    let is_own = |name: &str| {
        let is_job = |job: &String| {
            name.strip_prefix(job.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
        };
        [Context::Gate, Context::Assessment].iter().any(|it| it.as_str().eq_ignore_ascii_case(name))
            || facts.own_checks.iter().any(is_job)
    };
    let has_passed = |name: &str| {
        let mut named = pull_request
            .checks
            .iter()
            .filter(|check| check.name.eq_ignore_ascii_case(name))
            .peekable();
        named.peek().is_some() && named.all(|check| check.state == StatusState::Success)
    };
    let has_failed =
        |check: &&CommitStatus| check.state >= StatusState::Error && !is_own(&check.name);
    let is_hold =
        |label: &&String| policy.hold_labels.iter().any(|hold| hold.eq_ignore_ascii_case(label));
    let mut required = policy.required_checks.iter().flatten();
    [
        approvals::standing(facts, VoteKind::ChangesRequested)
            .next()
            .map(|vote| Unmerged::ChangesRequested(vote.by.clone())),
        pull_request.labels.iter().find(is_hold).cloned().map(Unmerged::HoldLabel),
        pull_request
            .checks
            .iter()
            .find(has_failed)
            .map(|check| Unmerged::CheckFailed(check.name.clone())),
        required
            .find(|name| !is_own(name) && !has_passed(name))
            .cloned()
            .map(Unmerged::CheckAwaited),
        facts.is_stopped(policy).then_some(Unmerged::Stopped),
        (facts.merges_in_the_last_hour >= policy.max_merges_per_hour)
            .then_some(Unmerged::HourlyLimit),
        facts.merge_refusal.clone().map(Unmerged::Refused),
    ]
    .into_iter()
    .flatten()
    .next()
}
