//! What the forge has refused. Asking again on the same facts would only make a loop.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::text;

use super::later;
use crate::forge::Action;

/// A forge's settings can change with no sign of it on the pull request.
pub(super) const REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(1);
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
const MAX_CAUSE_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Refusals {
    pub(crate) head: CommitId,
    /// The digest of the facts that they were given on.
    pub(crate) facts: String,
    pub(crate) at: Timestamp,
    pub(crate) causes: BTreeMap<Write, String>,
}

/// A merge that the forge keeps putting off or failing at. In the end that is a refusal, or it
/// would hold up the line for good.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PutOff {
    pub(crate) head: CommitId,
    pub(crate) tip: Option<CommitId>,
    pub(crate) since: Timestamp,
}

impl PutOff {
    pub(crate) const CAUSE: &str =
        "it has failed or put it off for 5 minutes, as it may for an open dependency";

    pub(crate) fn is_overdue(&self, now: Timestamp) -> bool {
        now >= later(self.since, PATIENCE)
    }
}

/// The kinds of action whose refusal is remembered. What takes something back is always tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Write {
    Status,
    Reply,
    Deletion,
    Inline,
    Resolution,
    Approval,
    Update,
    Merge,
}

impl Write {
    pub(crate) fn of(action: &Action) -> Option<Self> {
        Some(match action {
            Action::SetStatus { .. } => Self::Status,
            Action::Reply(_) => Self::Reply,
            Action::DeleteComment(_) => Self::Deletion,
            Action::PostInline(_) => Self::Inline,
            Action::ResolveInline(..) => Self::Resolution,
            Action::Approve => Self::Approval,
            Action::Update => Self::Update,
            Action::Merge(_) => Self::Merge,
            _ => return None,
        })
    }
}

impl Refusals {
    pub(crate) fn end(&self) -> Timestamp {
        later(self.at, REMEMBERED_FOR)
    }

    pub(crate) fn add(&mut self, write: Write, cause: &str) {
        self.causes.insert(write, text::shorten(cause, MAX_CAUSE_CHARS).into_owned());
    }
}
