//! What the gate knows of a pull request and its surroundings.

use jiff::Timestamp;
use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::{CommitId, RepoPath};

use crate::brake::RedBase;
use crate::forge::{
    Capabilities, CheckResult, CommitStatus, Context, PullRequest, Queue, Reverted,
};
use crate::state::{ReviewResult, Revision, Statuses};
use crate::store::HostDecisions;

/// All that the gate knows at one moment, apart from its own state.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub(crate) now: Timestamp,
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
    pub(crate) lookups: Lookups,
    /// The names of the CI job that the gate runs in.
    pub(crate) own_checks: Vec<String>,
    /// The commit of a merge queue that stands in for the head.
    pub(crate) merge_group: Option<CommitId>,
}

/// What only a merge needs, and costs calls or processes. Each is `None` until it is looked up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lookups {
    pub(crate) base: Option<Base>,
    pub(crate) queue: Option<Queue>,
    /// Whether no lower number is in the line.
    pub(crate) is_first: Option<bool>,
    /// Until when the hourly limit is reached, if it is.
    pub(crate) limit: Option<Option<Timestamp>>,
    /// Whether this run has the sole right to merge.
    pub(crate) has_lock: Option<bool>,
    /// Whether the forge has just put the merge off.
    pub(crate) is_busy: bool,
}

/// One tip of the base branch, and how the head stands to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Base {
    pub(crate) tip: CommitId,
    pub(crate) is_in_the_head: bool,
    pub(crate) conflicts: Option<Vec<RepoPath>>,
    pub(crate) red: Option<Option<RedBase>>,
    pub(crate) reverted: Option<Option<Reverted>>,
    /// The results on the commit that the bot's own update brought in.
    pub(crate) updated_with: Option<Vec<CheckResult>>,
}

/// The change in git, and the config that governs it.
#[derive(Clone, Debug)]
pub(crate) struct Fetched {
    pub(crate) revision: Revision,
    /// Its digest.
    pub(crate) config: String,
    /// Whether it takes back a merge of the bot from a base that is red.
    pub(crate) is_rescue: bool,
}

impl From<&ReviewResult> for Fetched {
    fn from(result: &ReviewResult) -> Self {
        Self {
            revision: result.revision.clone(),
            config: result.config.clone(),
            is_rescue: result.is_rescue,
        }
    }
}

impl Facts {
    pub(crate) fn is_approver(&self, user: &Login, policy: &GatePolicy) -> bool {
        *user != self.pull_request.bot
            && policy.approvers.as_ref().unwrap_or(&self.writers).contains(user)
    }

    /// Whether `user` opened or pushed to the pull request, and so cannot vouch for it.
    pub(crate) fn is_involved(&self, user: &Login) -> bool {
        *user == self.pull_request.author
            || self.pull_request.pushes.iter().any(|it| it.by == *user)
    }

    pub(crate) fn uninvolved(&self, users: &[Login]) -> Vec<Login> {
        users.iter().filter(|user| !self.is_involved(user)).cloned().collect()
    }

    /// Whether the host's switch keeps the bot from something that it would do.
    pub(crate) fn is_stopped(&self, policy: &GatePolicy) -> bool {
        self.host.merging_is_stopped && (policy.merge || policy.approve)
    }

    /// The checks of others. A job must wait neither for itself nor for an earlier run of itself.
    pub(crate) fn foreign_checks(&self) -> impl Iterator<Item = &CommitStatus> + Clone {
        self.pull_request.checks.iter().filter(|check| !self.is_own_check(&check.name))
    }

    pub(crate) fn is_own_check(&self, name: &str) -> bool {
        let is_job = |job: &String| {
            name.strip_prefix(job.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
        };
        Context::is_one(name) || self.own_checks.iter().any(is_job)
    }

    /// Whether the bot may approve and merge into `branch`.
    pub(crate) fn is_guarded(&self, branch: &str, policy: &GatePolicy) -> bool {
        let default = std::slice::from_ref(&self.pull_request.default_branch);
        policy.branches.as_deref().unwrap_or(default).iter().any(|it| it == branch)
    }
}
