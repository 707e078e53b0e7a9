//! The bot's own update of a head with the tip of its base.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::GatePolicy;

use super::later;
use super::refusals::REMEMBERED_FOR;

/// It is saved before the call, whose answer may get lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Update {
    /// The reviewed head that it was asked for.
    pub(crate) from: CommitId,
    /// Since when the pull request has been first in line without passing its checks.
    pub(crate) since: Timestamp,
    /// Whether the forge has said yes.
    pub(crate) is_accepted: bool,
    /// The head that came of it, once git has shown that.
    pub(crate) to: Option<CommitId>,
    /// The checks that failed on that head as they did on the base. A new run there does not undo that.
    #[serde(default)]
    pub(crate) inherited: Vec<String>,
}

impl Update {
    pub(crate) fn deadline(&self, policy: &GatePolicy) -> Timestamp {
        later(self.since, SignedDuration::from_mins(policy.update_timeout_minutes.into()))
    }

    /// When to ask again for one that was accepted and never made.
    pub(crate) fn retry_at(&self, policy: &GatePolicy) -> Timestamp {
        later(self.deadline(policy), REMEMBERED_FOR)
    }

    pub(crate) fn is_in_time(&self, now: Timestamp, policy: &GatePolicy) -> bool {
        now < self.deadline(policy)
    }
}
