//! Earlier findings on a pull request, and what the model says of them now.

use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// What an earlier review of the pull request has raised. All text in it is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Earlier {
    /// The id that a [`Recheck`] names.
    pub id: String,
    /// What was wrong, in a few words.
    pub title: String,
    /// Why.
    pub detail: String,
    /// The file, unless it is about the whole change.
    pub path: Option<RepoPath>,
    /// Why an approver dismissed it. Then it is not to be raised again, and needs no answer.
    pub dismissal: Option<String>,
}

/// One answer to whether an earlier finding is fixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recheck {
    /// The id of the [`Earlier`] finding.
    pub id: String,
    /// The answer.
    pub state: RecheckState,
    /// The reason for it.
    pub why: String,
    /// The file of the fix.
    pub path: Option<RepoPath>,
    /// The fix's first line at the head.
    pub start_line: Option<u32>,
    /// Its last line.
    pub end_line: Option<u32>,
}

/// Whether an earlier finding is fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecheckState {
    /// The defect is gone.
    Fixed,
    /// It is not.
    #[default]
    StillThere,
    /// The model cannot tell.
    Unsure,
}
