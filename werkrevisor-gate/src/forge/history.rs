//! What a forge and its git tell of the base branch.

use std::sync::Arc;

use jiff::Timestamp;
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::{Change, CommitId, Source};

/// A pull request in git.
pub struct Compared {
    /// Everything between the merge base and the head.
    pub change: Change,
    /// The files around it.
    pub source: Arc<dyn Source>,
    /// The commit of the base branch that it was compared with.
    pub tip: CommitId,
}

/// A run of a check that passed or failed. One that was skipped or cancelled has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckResult {
    /// The check's name.
    pub name: String,
    /// Whether it passed.
    pub has_passed: bool,
    /// When it ended, if the forge tells.
    pub at: Option<Timestamp>,
}

/// How a pull request was merged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Merge {
    /// Whether the bot's account did it, or a merge queue.
    pub is_by_the_bot: bool,
    /// The newest commit that it brought to the base branch.
    pub commit: Option<CommitId>,
    /// When, if the forge tells.
    pub at: Option<Timestamp>,
}

/// A merged pull request, on whose branch others may be stacked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parent {
    /// Who opened it.
    pub author: Login,
    /// Its last head.
    pub head: CommitId,
    /// The branch that it went into.
    pub base_branch: String,
    /// When it was merged.
    pub merged_at: Timestamp,
}

/// The commits of a branch that a change takes back.
#[derive(Clone, Debug)]
pub struct Reverted {
    /// Newest first, and never empty.
    pub commits: Vec<CommitId>,
    /// When the oldest was made.
    pub since: Timestamp,
    /// What they did together.
    pub change: Change,
}
