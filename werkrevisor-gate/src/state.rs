//! What the gate remembers of one pull request.

mod abandoned;
mod decisions;
mod fix;
mod hold;
mod inline;
mod lines;
mod refusals;
mod result;
mod revision;
mod update;

use std::collections::BTreeSet;

pub(crate) use abandoned::Abandoned;
pub(crate) use decisions::{Command, Handled, Refusal};
pub use decisions::{Decided, Decision};
pub(crate) use fix::Fix;
pub(crate) use hold::Hold;
pub(crate) use inline::InlineFinding;
use jiff::{SignedDuration, Timestamp};
pub(crate) use refusals::{PutOff, Refusals, Write};
pub(crate) use result::{
    ReviewResult, Reviewed, Reviewers, config_digest, holding_findings, is_unheld,
};
pub(crate) use revision::Revision;
use serde::{Deserialize, Serialize};
pub(crate) use update::Update;
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::{CommitId, Review, Usd};

use crate::forge::{CommentId, Lifecycle, PullRequest, Push, Queue, Status, VoteId};

const MAX_FORMER_BASES: usize = 20;

/// What the gate remembers of one pull request. A store keeps it as JSON, to which fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateState {
    /// The latest review.
    #[serde(rename = "ruling")]
    pub(crate) result: Option<ReviewResult>,
    /// The approvals of earlier results that count for this one too.
    pub(crate) carried: BTreeSet<VoteId>,
    /// The name of an earlier result whose approval on the dashboard counts for this one too.
    pub(crate) carried_on_dashboard: Option<String>,
    /// The approvals that counted when the pull request was last seen open.
    pub(crate) approvals: Vec<Decision>,
    /// The head that the bot asked the forge to merge, unless that was refused.
    /// It is saved before the call, whose answer may get lost.
    pub(crate) merging: Option<CommitId>,
    pub(crate) abandoned: Option<Abandoned>,
    pub(crate) holds: Vec<Hold>,
    /// The patch that the model wants changed, in a state from before that became a hold.
    pub(crate) changes_required: Option<Revision>,
    /// Whether holds may be missing, because an earlier state is gone. That is a hold itself.
    pub(crate) lost: bool,
    pub(crate) lifts: Vec<Lift>,
    /// Whether a command asks for a review that has not been made yet.
    pub(crate) review_requested: bool,
    /// The head that it asks for.
    pub(crate) requested_head: Option<CommitId>,
    /// The latest commands.
    pub(crate) log: Vec<Handled>,
    /// The latest comment with a command that was handled.
    pub(crate) handled_up_to: CommentId,
    /// The commands on lines that were handled. A draft's id is older than its publication.
    pub(crate) handled_replies: BTreeSet<CommentId>,
    /// What stands for the oldest of those, once they are too many.
    pub(crate) replies_handled_up_to: CommentId,
    /// Who was asked to review by path, and the early approvals whose authors were asked again.
    pub(crate) asked: Vec<Login>,
    pub(crate) asked_again: BTreeSet<VoteId>,
    /// What the statuses would be if no other pull request had this head.
    pub(crate) statuses: Option<Statuses>,
    pub(crate) spent: Usd,
    pub(crate) refusals: Option<Refusals>,
    /// The latest update, until another head than its own is reviewed.
    pub(crate) update: Option<Update>,
    /// The heads that the bot's updates have made.
    pub(crate) own_heads: Vec<CommitId>,
    pub(crate) queued: Option<Queued>,
    pub(crate) put_off: Option<PutOff>,
    /// The base branches that it was moved away from.
    pub(crate) former_bases: BTreeSet<String>,
    /// When the base went red, and the votes that were there when the gate first saw that.
    pub(crate) votes_before_red: Option<(Option<Timestamp>, BTreeSet<VoteId>)>,
    /// The head with which it began to need a human, while it does and there is someone to tell.
    pub(crate) needs_human_since: Option<CommitId>,
    /// How many such waits have ended.
    pub(crate) ended_waits: u32,
    /// The latest notices that were delivered, each as a digest together with its receiver.
    pub(crate) notified: Vec<String>,
}

/// A head's stay in the forge's merge queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Queued {
    pub(crate) head: CommitId,
    /// False once the bot has taken it out, or a command lets it in again.
    pub(crate) has_joined: bool,
    /// How many removals belong to earlier stays.
    pub(crate) removals: u32,
}

/// `time` and `span`, or the end of time.
pub(crate) fn later(time: Timestamp, span: SignedDuration) -> Timestamp {
    time.saturating_add(span).unwrap_or(Timestamp::MAX)
}

/// RED reasons that an approver took on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lift {
    pub(crate) by: Login,
    pub(crate) revision: Revision,
    pub(crate) reasons: BTreeSet<String>,
}

/// The two statuses of one pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statuses {
    pub(crate) head: CommitId,
    pub(crate) base_branch: String,
    pub(crate) gate: Status,
    pub(crate) assessment: Option<Status>,
}

impl GateState {
    /// The latest review with its lists cut, and a name that no other of this pull request has.
    ///
    /// From it a frontend can make up for a usage record that a crash has kept from being written.
    pub fn latest_review(&self) -> Option<(String, &Review)> {
        let serial = self.result.as_ref().map_or("", |result| &result.first_serial);
        match &self.abandoned {
            Some(it) => Some((format!("{serial} {}", it.review.head.as_ref()?), &it.review)),
            None => Some((serial.to_owned(), &self.result.as_ref()?.review)),
        }
    }

    /// The result that holds as far as can be told without git.
    pub(crate) fn presumed(&self, pull_request: &PullRequest) -> Option<&ReviewResult> {
        self.result.as_ref().filter(|result| {
            let was_taken_back = result.earlier_votes.is_some() && self.statuses.is_none();
            result.revision.fits(pull_request)
                && !was_taken_back
                && self.given_up(pull_request).is_none()
        })
    }

    /// The ERROR that stands in for a review, if that of this head was given up.
    pub(crate) fn given_up(&self, pull_request: &PullRequest) -> Option<&Review> {
        self.abandoned.as_ref().filter(|it| it.fits(pull_request)).map(|it| &it.review)
    }

    /// The account alone does not tell, since a solo maintainer shares it with the bot.
    pub(crate) fn bot_has_merged(&self, pull_request: &PullRequest) -> bool {
        pull_request.lifecycle == Lifecycle::Merged
            && self.merging.as_ref() == Some(&pull_request.head)
            && pull_request.merged_by.as_ref().is_none_or(|by| *by == pull_request.bot)
    }

    pub(crate) fn request_review(&mut self, head: &CommitId) {
        (self.review_requested, self.requested_head) = (true, Some(head.clone()));
    }

    pub(crate) fn refusal(&self, write: Write) -> Option<String> {
        self.refusals.as_ref()?.causes.get(&write).cloned()
    }

    /// Whether an update was asked for, and no new head has been reviewed since.
    pub(crate) fn awaits_update(&self) -> bool {
        self.update.as_ref().is_some_and(|it| it.to.is_none())
    }

    pub(crate) fn update_from(&self, head: &CommitId) -> Option<&Update> {
        self.update.as_ref().filter(|it| it.from == *head)
    }

    pub(crate) fn update_to(&self, head: &CommitId) -> Option<&Update> {
        self.update.as_ref().filter(|it| it.to.as_ref() == Some(head))
    }

    /// The pushes but the bot's recorded updates. Where a forge names no commits, they are counted.
    pub(crate) fn foreign_pushes<'a>(&self, pull_request: &'a PullRequest) -> Vec<&'a Push> {
        let is_own = |push: &&Push| {
            push.by == pull_request.bot
                && push.commit.as_ref().is_some_and(|it| self.own_heads.contains(it))
        };
        let is_unnamed = |push: &Push| push.by == pull_request.bot && push.commit.is_none();
        let mut pushes = Vec::from_iter(pull_request.pushes.iter().filter(|push| !is_own(push)));
        if pushes.iter().filter(|push| is_unnamed(push)).count() <= self.own_heads.len() {
            pushes.retain(|push| !is_unnamed(push));
        }
        pushes
    }

    /// Whether someone else took `head` out of the `queue`, and no command has come since.
    pub(crate) fn was_dequeued(&self, head: &CommitId, queue: Queue) -> bool {
        !queue.is_in
            && match &self.queued {
                Some(stay) if stay.has_joined && stay.head == *head => true,
                // The push has ended the stay of an earlier head.
                Some(stay) => queue.removals > stay.removals + u32::from(stay.has_joined),
                None => queue.removals > 0,
            }
    }

    /// Under another base branch an approver sees another diff, so no vote up to the way back counts.
    pub(crate) fn notice_retarget(&mut self, pull_request: &PullRequest) {
        if let Some(result) =
            self.result.as_mut().filter(|it| it.revision.base_branch != pull_request.base_branch)
        {
            if result.earlier_votes.take().is_some() {
                result.serial = result.name();
            }
            self.carried.clear();
            self.carried_on_dashboard = None;
            let former = result.revision.base_branch.clone();
            self.note_former_base(former);
        }
    }

    pub(crate) fn note_former_base(&mut self, branch: String) {
        self.former_bases.extend((self.former_bases.len() < MAX_FORMER_BASES).then_some(branch));
    }
}
