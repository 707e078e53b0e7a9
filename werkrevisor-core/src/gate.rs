//! The gate: from a review and the state of a pull request to what is done there.
//!
//! `plan` decides and is pure. [`Gate::run`] gathers the facts, has the change reviewed where
//! that is due, and applies plans until one is empty.

mod abandoned;
mod approvals;
mod commands;
mod comment;
mod driver;
mod facts;
mod holds;
mod locating;
mod plan;
mod position;
mod revision;
mod ruling;
mod run;
mod standing;
mod state;
mod statuses;
mod wording;

use async_trait::async_trait;

use facts::Facts;
use plan::{Plan, plan};
pub use position::{Decided, Decision, HostApproval, HostWord, Position, Stage};
pub(crate) use ruling::reason_key;
pub use run::{Gate, GateError, GateRun, Trigger};
pub use state::GateState;

use crate::ReasonCode;
use crate::Verdict::Yellow;
use crate::forge::PullRequest;

/// An approver lifted a RED reason.
pub(crate) const LIFTED: ReasonCode = ReasonCode::new("lifted", Yellow, "An approver lifted a RED reason.").explained(
    "With the comment `/werkrevisor lift <reason>`, an approver takes responsibility for what a rule found.\n\
     The review is then completed, with the checks run anew, and decided again, and the change still needs an approval.\n\
     A lift carries over to a new head with the same patch and base branch, and covers no new RED.",
);

/// Keeps what the gate remembers of one repository's pull requests, out of their authors' reach.
#[async_trait]
pub trait GateStore: Send + Sync {
    /// The state, unless there is none or it is not ours.
    async fn load(&self, pull_request: &PullRequest) -> Result<Option<GateState>, StoreError>;

    /// Keeps the state. It is called before the actions that follow from it.
    async fn save(&self, pull_request: &PullRequest, state: &GateState) -> Result<(), StoreError>;

    /// What the host has decided. It is asked before each plan, so also right before a merge.
    async fn host_word(&self, _pull_request: &PullRequest) -> Result<HostWord, StoreError> {
        Ok(HostWord::default())
    }

    /// What to append to the gate's comment, for a store that keeps the state there.
    /// The same state gives the same text.
    fn attachment(&self, _pull_request: &PullRequest, _state: &GateState) -> String {
        String::new()
    }
}

/// A store that cannot be read or written. The text names the cause and the way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

#[cfg(test)]
mod tests;
