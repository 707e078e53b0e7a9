//! What humans asked for and decided.

use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::Login;

use crate::forge::CommentId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    Review,
    Dismiss { finding: String, reason: String },
    Lift { reason: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refusal {
    NoApprover,
    Edited,
    Malformed,
    Involved,
    NoSuchFinding,
    NothingToLift,
}

/// A command and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Handled {
    pub(crate) comment: CommentId,
    pub(crate) by: Login,
    pub(crate) outcome: Result<Command, Refusal>,
}

/// What a human decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// Who.
    pub by: Login,
    /// What.
    #[serde(flatten)]
    pub what: Decided,
}

/// What a human can decide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "decided", rename_all = "snake_case")]
pub enum Decided {
    /// To approve the review that holds, on the forge.
    Approved,
    /// The same on the dashboard.
    ApprovedOnDashboard,
    /// To lift its RED reasons.
    Lifted {
        /// Why.
        reason: String,
    },
    /// To dismiss a finding.
    Dismissed {
        /// The finding's id.
        finding: String,
        /// Why.
        reason: String,
    },
}

impl Decided {
    pub(crate) fn as_approval(&self) -> &'static str {
        match self {
            Self::ApprovedOnDashboard => "approved on the dashboard",
            _ => "approved",
        }
    }
}
