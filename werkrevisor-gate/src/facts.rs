//! What the gate knows of a pull request and its surroundings.

use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{GatePolicy, Login};

use crate::forge::{Capabilities, PullRequest};
use crate::state::{ReviewResult, Revision, Statuses};
use crate::store::HostDecisions;

/// All that the gate knows at one moment, apart from its own state.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub(crate) forge: Capabilities,
    pub(crate) pull_request: PullRequest,
    /// With only the approvals of today's `dashboard_approver`.
    pub(crate) host: HostDecisions,
    /// What git showed at the start of the run.
    pub(crate) fetched: Option<Fetched>,
    /// Whether a review is about to begin.
    pub(crate) is_reviewing: bool,
    /// Those of the voters and commanders who have write access, where no `approvers` are named.
    pub(crate) writers: Vec<Login>,
    /// The other open pull requests with this head, each with its statuses if it has a result.
    pub(crate) siblings: Vec<(u64, Option<Statuses>)>,
    pub(crate) merges_in_the_last_hour: u32,
    /// Why the forge has just refused the merge.
    pub(crate) merge_refusal: Option<String>,
    /// The names of the CI job that the gate runs in.
    pub(crate) own_checks: Vec<String>,
    /// The commit of a merge queue that stands in for the head.
    pub(crate) merge_group: Option<CommitId>,
}

/// The change in git, and the config that governs it.
#[derive(Clone, Debug)]
pub(crate) struct Fetched {
    pub(crate) revision: Revision,
    /// Its digest.
    pub(crate) config: String,
}

impl From<&ReviewResult> for Fetched {
    fn from(result: &ReviewResult) -> Self {
        Self { revision: result.revision.clone(), config: result.config.clone() }
    }
}

impl Facts {
    pub(crate) fn is_approver(&self, user: &Login, policy: &GatePolicy) -> bool {
        *user != self.pull_request.bot
            && policy.approvers.as_ref().unwrap_or(&self.writers).contains(user)
    }

    /// Whether `user` opened or pushed to the pull request, and so cannot vouch for it.
    pub(crate) fn is_involved(&self, user: &Login) -> bool {
        *user == self.pull_request.author || self.pull_request.pushers.contains(user)
    }

    pub(crate) fn uninvolved(&self, users: &[Login]) -> Vec<Login> {
        users.iter().filter(|user| !self.is_involved(user)).cloned().collect()
    }

    /// Whether the host's switch keeps the bot from something that it would do.
    pub(crate) fn is_stopped(&self, policy: &GatePolicy) -> bool {
        self.host.merging_is_stopped && (policy.merge || policy.approve)
    }

    pub(crate) fn is_draft(&self) -> bool {
        let title = self.pull_request.title.trim_start().to_lowercase();
        self.pull_request.draft
            || ["wip:", "[wip]", "draft:", "[draft]"].iter().any(|mark| title.starts_with(mark))
    }
}
