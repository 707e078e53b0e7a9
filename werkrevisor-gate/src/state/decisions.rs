//! What humans asked for and decided.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::Login;

use crate::forge::CommentId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    Help,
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
    OnALine,
    WhichFinding,
}

/// A command and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Handled {
    pub(crate) comment: CommentId,
    pub(crate) by: Login,
    pub(crate) outcome: Result<Command, Refusal>,
    /// When the gate took it in.
    #[serde(default)]
    pub(crate) at: Option<Timestamp>,
}

impl Handled {
    /// Whether it has changed something. Any other only gets an answer.
    pub(crate) fn has_effect(&self) -> bool {
        !matches!(self.outcome, Ok(Command::Help) | Err(_))
    }
}

/// What a human decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// Who.
    pub by: Login,
    /// What.
    #[serde(flatten)]
    pub what: Decided,
    /// When, unless it is from before that was kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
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
