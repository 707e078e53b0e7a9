//! The port through which the gate remembers, and learns what the host has decided.

use async_trait::async_trait;
use jiff::Timestamp;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;

use crate::GateState;
use crate::forge::PullRequest;

/// Keeps what the gate remembers of one repository's pull requests, out of their authors' reach.
#[async_trait]
pub trait GateStore: Send + Sync {
    /// The state, unless there is none or it is not ours.
    async fn load(&self, pull_request: &PullRequest) -> Result<Option<GateState>, StoreError>;

    /// Keeps the state. It is called before the actions that follow from it.
    async fn save(&self, pull_request: &PullRequest, state: &GateState) -> Result<(), StoreError>;

    /// What the host has decided. It is asked before each plan, so also right before a merge.
    async fn host_decisions(
        &self,
        _pull_request: &PullRequest,
    ) -> Result<HostDecisions, StoreError> {
        Ok(HostDecisions::default())
    }

    /// Tries for the sole right to merge in the repository, and keeps it for the rest of the run.
    /// Without it, runs that count the hour's merges at the same time would all find room.
    async fn reserve_merging(&self) -> Result<bool, StoreError> {
        Ok(true)
    }

    /// Whether a lower number is in the line of the pull request's base branch, from a store that
    /// is told of every [place](crate::GateRun::line). Without an answer the gate looks at them.
    async fn is_anyone_ahead(
        &self,
        _pull_request: &PullRequest,
    ) -> Result<Option<bool>, StoreError> {
        Ok(None)
    }

    /// What to append to the gate's comment: the state itself, or a link to where it shows.
    /// The same state gives the same text.
    fn attachment(&self, _pull_request: &PullRequest, _state: &GateState) -> String {
        String::new()
    }
}

/// A store that cannot be read or written. The text names the cause and the way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

/// What the host has decided about one pull request, apart from the forge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostDecisions {
    /// Whether the switch is set that stops all merging.
    pub merging_is_stopped: bool,
    /// The head that had been idle for a day when it was first seen. The bot does not merge it on its own.
    pub idle_head: Option<CommitId>,
    /// The approvals that were given on the dashboard, oldest first.
    pub approvals: Vec<DashboardApproval>,
}

/// An approval on the dashboard. It counts where `[gate] dashboard_approver` is set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DashboardApproval {
    /// The [review](crate::Summary::result) that the page showed.
    pub result: String,
    /// The `[gate] dashboard_approver` of that time.
    pub by: Login,
    /// When it was given.
    pub at: Timestamp,
}
