//! How the state takes in what happens: commands, votes and new reviews.

use werkrevisor_core::internal::config::GatePolicy;
use werkrevisor_core::internal::text;
use werkrevisor_core::{Change, Earlier, Source, Verdict};

use crate::facts::Facts;
use crate::forge::{Lifecycle, PullRequest};
use crate::state::{
    GateState, Hold, Queued, Refusals, ReviewResult, Reviewed, Revision, Write, holding_findings,
};
use crate::{approvals, brake, commands, links, markers};

const MAX_HOLDS: usize = 100;

impl GateState {
    /// The state of a pull request of which the store has none.
    pub(crate) fn anew(pull_request: &PullRequest) -> Self {
        Self { lost: markers::gate_was_here(pull_request), ..Self::default() }
    }

    /// Takes in new commands, and notes when the comment first shows the result.
    pub(crate) fn observe(&mut self, facts: &Facts, policy: &GatePolicy) {
        let pull_request = &facts.pull_request;
        if pull_request.lifecycle != Lifecycle::Open {
            return;
        }
        self.notice_retarget(pull_request);
        if self.review_requested
            && *self.requested_head.get_or_insert_with(|| pull_request.head.clone())
                != pull_request.head
        {
            self.review_requested = false;
        }
        commands::handle_new(self, facts, policy);
        self.forget_refusals(facts, policy);
        if let Some(result) = &mut self.result
            && result.earlier_votes.is_none()
            && result.revision.base_branch == pull_request.base_branch
            && markers::shows(pull_request, result)
        {
            result.earlier_votes = Some(pull_request.votes.iter().map(|vote| vote.id).collect());
        }
    }

    /// Remembers that the forge refused. `cause` has passed the redactor.
    pub(crate) fn refuse(&mut self, write: Write, cause: &str, facts: &Facts, policy: &GatePolicy) {
        let anew = || Refusals {
            head: facts.pull_request.head.clone(),
            facts: refusal_digest(facts, policy),
            at: facts.now,
            causes: Default::default(),
        };
        self.refusals.get_or_insert_with(anew).add(write, cause);
    }

    pub(crate) fn forget_refusals(&mut self, facts: &Facts, policy: &GatePolicy) {
        self.refusals.take_if(|it| {
            let are_known = facts.lookups.base.is_some();
            it.head != facts.pull_request.head
                || facts.now >= it.end()
                || (are_known && it.facts != refusal_digest(facts, policy))
        });
    }

    /// Notes what was looked up, as far as a later run needs it.
    pub(crate) fn note_lookups(&mut self, facts: &Facts) {
        let PullRequest { head, votes, .. } = &facts.pull_request;
        if let Some(queue) = facts.lookups.queue
            && (queue.is_in || self.was_dequeued(head, queue))
        {
            let removals = queue.removals.saturating_sub(u32::from(!queue.is_in));
            self.queued = Some(Queued { head: head.clone(), has_joined: true, removals });
        }
        if let Some(results) = facts.lookups.base.as_ref().and_then(|it| it.updated_with.as_ref())
            && let Some(update) = self.update.as_mut().filter(|it| it.to.as_ref() == Some(head))
        {
            for check in facts.foreign_checks().filter(|it| brake::has_failed(results, &it.name)) {
                update
                    .inherited
                    .extend((!update.inherited.contains(&check.name)).then(|| check.name.clone()));
            }
        }
        if let Some(Some(red)) = facts.lookups.base.as_ref().and_then(|base| base.red.as_ref())
            && self.votes_before_red.as_ref().is_none_or(|(since, _)| *since != red.since)
        {
            self.votes_before_red = Some((red.since, votes.iter().map(|vote| vote.id).collect()));
        }
    }

    /// Whether the rules alone are to review, because nobody vouches for the author or the patch.
    pub(crate) fn is_restricted(
        &self,
        facts: &Facts,
        revision: &Revision,
        policy: &GatePolicy,
    ) -> bool {
        let had_full_review = self
            .result
            .as_ref()
            .is_some_and(|it| !it.restricted && it.revision.has_patch_of(revision));
        let is_stranger =
            policy.authors.as_ref().is_some_and(|it| !it.contains(&facts.pull_request.author));
        is_stranger && !self.review_requested && !had_full_review
    }

    /// Replaces the result, and decides what outlives the old one.
    pub(crate) fn record(
        &mut self,
        reviewed: Reviewed<'_>,
        source: &dyn Source,
        facts: &Facts,
        policy: &GatePolicy,
    ) {
        // An approval of RED has no effect, and its comment does not show the holds.
        let was_approvable =
            self.result.as_ref().is_some_and(|old| old.review.verdict != Verdict::Red);
        let (votes, on_dashboard) = if was_approvable {
            (approvals::after_the_result(self, facts), approvals::on_the_dashboard(self, facts))
        } else {
            Default::default()
        };
        let on_dashboard = on_dashboard.map(|approval| approval.result.clone());
        let approver = votes.iter().find(|vote| facts.is_approver(&vote.by, policy));
        if on_dashboard.is_some() || approver.is_some() {
            for hold in self.holds.iter_mut().filter(|hold| !hold.dormant) {
                hold.was_approved_in_absence = hold.is_absent;
                hold.approved_with = on_dashboard.clone().or(hold.approved_with.take());
                hold.approved_by = approver.map(|it| it.by.clone()).or(hold.approved_by.take());
            }
            self.lost = false;
        }

        let Reviewed { revision, review, change, is_kept, .. } = &reviewed;
        self.spent = self.spent + review.usage.cost_usd;
        // A state from before fixes were checked does not say when a hold was raised.
        for hold in self.holds.iter_mut().filter(|hold| hold.since.is_none()) {
            hold.since = self.result.as_ref().map(|old| old.revision.head.clone());
        }
        let is_updated = self.update_to(&revision.head).is_some();
        // An update may change the context of the edits, and is the same patch all the same.
        if let Some(old) =
            self.result.as_mut().filter(|old| is_updated && old.revision.head != revision.head)
        {
            let of_lifts = self.lifts.iter_mut().map(|lift| &mut lift.revision);
            for earlier in of_lifts.chain(&mut self.changes_required) {
                earlier.clone_from(revision);
            }
            old.revision = revision.clone();
            self.holds.iter_mut().for_each(|hold| hold.follow(change));
        }
        self.update.take_if(|it| !is_updated && it.from != revision.head);
        self.lifts.retain(|lift| lift.revision.has_patch_of(revision));
        self.changes_required
            .take_if(|held| held.head != revision.head && !held.makes_the_edits_of(revision));
        // The line numbers of kept findings are those of the head before.
        let found = if *is_kept {
            self.holds.clone()
        } else {
            let is_same_patch =
                self.result.as_ref().is_some_and(|old| old.revision.has_patch_of(revision));
            self.renew_holds(&reviewed, source, is_same_patch)
        };

        let change = reviewed.change;
        let new = ReviewResult::new(
            reviewed,
            self.result.as_ref(),
            &found,
            policy,
            facts.forge.suggestions,
            &|path, side, lines| links::to_lines(facts, change, path, side, lines),
        );
        let carries_over = self.result.as_ref().is_some_and(|old| {
            old.revision.has_patch_of(&new.revision) && new.concerns.is_subset(&old.concerns)
        });
        (self.carried, self.carried_on_dashboard) = if carries_over {
            (votes.iter().map(|vote| vote.id).collect(), on_dashboard)
        } else {
            Default::default()
        };
        self.approvals.clear();
        self.result = Some(new);
        self.review_requested = false;
    }

    /// What the model is to check in a review of `revision`, and not to raise again.
    pub(crate) fn earlier(
        &self,
        revision: &Revision,
        change: &Change,
        source: &dyn Source,
    ) -> Vec<Earlier> {
        // Nothing can have fixed what was raised on this very patch. So a rebase keeps its prompt.
        let same_patch =
            self.result.as_ref().map(|it| &it.revision).filter(|it| it.has_patch_of(revision));
        let is_of_this_patch =
            |hold: &Hold| same_patch.is_some_and(|it| hold.since.as_ref() == Some(&it.head));
        let mut holds = Vec::from_iter(self.holds.iter().filter(|hold| {
            hold.dismissed || !(is_of_this_patch(hold) || hold.stays_fixed(change, source))
        }));
        holds.sort_by_key(|hold| hold.dismissed);
        holds.into_iter().map(|hold| hold.as_earlier(change)).collect()
    }

    /// Adds the holds of the review and returns them. Those that are fixed go to sleep.
    fn renew_holds(
        &mut self,
        reviewed: &Reviewed<'_>,
        source: &dyn Source,
        is_same_patch: bool,
    ) -> Vec<Hold> {
        let Reviewed { review, change, fixed, .. } = reviewed;
        let mut found =
            Vec::from_iter(holding_findings(review).map(|it| Hold::new(it, change, source)));
        found.extend(Hold::of_opinions(review, change));
        for hold in &mut self.holds {
            hold.dormant = hold.stays_fixed(change, source);
            hold.look_for_its_code(change, source);
            if let Some(fix) = fixed.get(&hold.id) {
                hold.confirm(fix.clone(), change, source);
            }
        }
        for hold in &found {
            match self.holds.iter_mut().find(|known| known.id == hold.id) {
                // What a human released on another patch says nothing of the same words about this one.
                Some(known) if known.dormant || (known.path.is_none() && !is_same_patch) => {
                    *known = hold.clone()
                }
                Some(known) => known.since.clone_from(&hold.since),
                None => self.holds.push(hold.clone()),
            }
        }
        if self.holds.len() > MAX_HOLDS {
            self.holds.retain(|hold| !hold.dormant);
        }
        self.lost |= self.holds.len() > MAX_HOLDS;
        self.holds.truncate(MAX_HOLDS);
        found
    }
}

/// The digest of all that may change a forge's mind, apart from the head and the bot's own writes.
fn refusal_digest(facts: &Facts, policy: &GatePolicy) -> String {
    let PullRequest { base_branch, votes, bot, .. } = &facts.pull_request;
    let tip = facts.lookups.base.as_ref().map(|base| &base.tip);
    let votes = Vec::from_iter(votes.iter().filter(|vote| vote.by != *bot).map(|vote| vote.id));
    let checks = Vec::from_iter(facts.foreign_checks().map(|check| (&check.name, check.state)));
    let config = facts.fetched.as_ref().map(|it| &it.config);
    let all = serde_json::to_string(&(base_branch, tip, votes, checks, config, policy));
    format!("{:.16}", text::digest(&[&all.unwrap_or_default()]))
}
