use super::HostWord;
use super::revision::Revision;
use super::statuses::Statuses;
use crate::CommitId;
use crate::config::{ForgeKind, GatePolicy};
use crate::forge::{Login, PullRequest};

/// All that the gate knows at one moment, apart from its own state.
#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub(super) kind: ForgeKind,
    pub(super) pull_request: PullRequest,
    /// With only the approvals of today's `dashboard_approver`.
    pub(super) word: HostWord,
    /// What git showed at the start of the run.
    pub(super) fetched: Option<Revision>,
    /// Whether a review is about to begin, or a new config objects to what the ruling accepted.
    pub(super) ruling_is_outdated: bool,
    /// Those of the voters and commanders who have write access, where no `approvers` are named.
    pub(super) writers: Vec<Login>,
    /// The other open pull requests with this head, each with its statuses if it has a result.
    pub(super) siblings: Vec<(u64, Option<Statuses>)>,
    pub(super) merges_in_the_last_hour: u32,
    /// Why the forge has just refused the merge.
    pub(super) merge_refusal: Option<String>,
    /// The names of the CI job that the gate runs in.
    pub(super) own_checks: Vec<String>,
    /// The commit of a merge queue that stands in for the head.
    pub(super) merge_group: Option<CommitId>,
}

impl Facts {
    /// The revision, unless the pull request has moved on since it was fetched.
    pub(super) fn revision(&self) -> Option<&Revision> {
        self.fetched.as_ref().filter(|revision| revision.fits(&self.pull_request))
    }

    pub(super) fn is_approver(&self, user: &Login, policy: &GatePolicy) -> bool {
        *user != self.pull_request.bot
            && policy.approvers.as_ref().unwrap_or(&self.writers).contains(user)
    }

    /// Whether `user` opened or pushed to the pull request, and so cannot vouch for it.
    pub(super) fn is_involved(&self, user: &Login) -> bool {
        *user == self.pull_request.author || self.pull_request.pushers.contains(user)
    }

    pub(super) fn uninvolved(&self, users: &[Login]) -> Vec<Login> {
        users.iter().filter(|user| !self.is_involved(user)).cloned().collect()
    }

    /// Whether the host's switch keeps the bot from something that it would do.
    pub(super) fn is_stopped(&self, policy: &GatePolicy) -> bool {
        self.word.merging_is_stopped && (policy.merge || policy.approve)
    }

    pub(super) fn is_draft(&self) -> bool {
        let title = self.pull_request.title.trim_start().to_lowercase();
        self.pull_request.draft
            || ["wip:", "[wip]", "draft:", "[draft]"].iter().any(|mark| title.starts_with(mark))
    }
}
