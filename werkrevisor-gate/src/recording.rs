//! How the state takes in what happens: commands, votes and new reviews.

use werkrevisor_core::internal::config::GatePolicy;
use werkrevisor_core::{Recommendation, Source, Verdict};

use crate::facts::Facts;
use crate::forge::{Lifecycle, PullRequest};
use crate::state::{GateState, Hold, ReviewResult, Reviewed, Revision, holding_findings};
use crate::{approvals, commands, markers};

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
        commands::handle_new(self, facts, policy);
        if let Some(result) = &mut self.result
            && result.earlier_votes.is_none()
            && result.revision.base_branch == pull_request.base_branch
            && markers::shows(pull_request, result)
        {
            result.earlier_votes = Some(pull_request.votes.iter().map(|vote| vote.id).collect());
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
        if on_dashboard.is_some() {
            for hold in self.holds.iter_mut().filter(|hold| !hold.dormant) {
                hold.approved_with.clone_from(&on_dashboard);
            }
            self.lost = false;
        }
        if let Some(vote) = votes.iter().find(|vote| facts.is_approver(&vote.by, policy)) {
            for hold in self.holds.iter_mut().filter(|hold| !hold.dormant) {
                hold.approved_by = Some(vote.by.clone());
            }
            self.lost = false;
        }

        let Reviewed { revision, review, change, .. } = &reviewed;
        self.spent = self.spent + review.usage.cost_usd;
        self.lifts.retain(|lift| lift.revision.has_patch_of(revision));
        self.changes_required
            .take_if(|held| held.head != revision.head && !held.makes_the_edits_of(revision));
        if review.recommendation == Some(Recommendation::ChangesRequired) {
            self.changes_required = Some(revision.clone());
        }
        let found: Vec<_> =
            holding_findings(review).map(|finding| Hold::new(finding, change, source)).collect();
        for hold in &mut self.holds {
            hold.dormant = !hold.applies_to(change, source);
        }
        for hold in &found {
            match self.holds.iter_mut().find(|known| known.id == hold.id) {
                Some(known) if known.dormant => *known = hold.clone(),
                Some(_) => {}
                None => self.holds.push(hold.clone()),
            }
        }
        if self.holds.len() > MAX_HOLDS {
            self.holds.retain(|hold| !hold.dormant);
        }
        self.lost |= self.holds.len() > MAX_HOLDS;
        self.holds.truncate(MAX_HOLDS);

        let new = ReviewResult::new(reviewed, self.result.as_ref(), &found, policy);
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
    }
}
