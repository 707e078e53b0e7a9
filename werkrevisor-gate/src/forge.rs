//! The port of a forge: what the gate reads of a pull request, and what it does to one.

mod action;
mod history;
mod pull_request;

use std::sync::Arc;

pub use action::{Action, Context, InlineDraft, Status};
use async_trait::async_trait;
pub use history::{CheckResult, Compared, Merge, Parent, Reverted};
use jiff::Timestamp;
pub use pull_request::{
    Comment, CommentId, CommitStatus, InlineComment, Lifecycle, OpenPullRequest, Parts,
    PullRequest, Push, Queue, StatusState, Vote, VoteId, VoteKind,
};
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::{CommitId, RepoPath, Source};

/// What a forge can do, as its client states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Whether a status can be [`StatusState::Error`].
    pub has_error_status: bool,
    /// Whether a status can be [`StatusState::Warning`].
    pub has_warning_status: bool,
    /// Whether a protection requires all statuses together, and cannot name the gate's alone.
    pub requires_every_status: bool,
    /// Whether someone can approve again without revoking their approval first.
    pub can_approve_twice: bool,
    /// How a comment offers lines that a click commits.
    pub suggestions: Suggestions,
    /// How it addresses a file's lines.
    pub file_pages: FilePages,
}

/// The words in `REPOSITORY/{route}/COMMIT/PATH?{as_source}#L1{up_to}2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilePages {
    /// What stands where the address of a pull request has `pulls`.
    pub route: &'static str,
    /// The query that shows the lines of a document, and not its rendering.
    pub as_source: &'static str,
    /// What stands before the last line of a range.
    pub up_to: &'static str,
}

/// The kinds of suggestion blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suggestions {
    /// There are none.
    None,
    /// A block replaces the lines that its comment spans, which lie in one hunk.
    OnRange,
    /// A block says how many lines it replaces above and below that of its comment.
    WithOffsets,
}

/// One repository on a forge, seen through the bot's account.
#[async_trait]
pub trait Forge: Send + Sync {
    /// What the forge can do, where forges differ.
    fn capabilities(&self) -> Capabilities;

    /// The pull request as it is now, with every page of every list.
    async fn pull_request(&self, number: u64) -> Result<PullRequest, ForgeError>;

    /// The same, where only `parts` of the lists need to be newer than in `known`.
    async fn read_again(
        &self,
        known: &PullRequest,
        _parts: Parts,
    ) -> Result<PullRequest, ForgeError> {
        self.pull_request(known.number).await
    }

    /// The open pull requests.
    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError>;

    /// The repository's default branch.
    async fn default_branch(&self) -> Result<String, ForgeError>;

    /// Whether `user` may write to the repository; `None` if the bot may not ask.
    async fn has_write_access(&self, user: &Login) -> Result<Option<bool>, ForgeError>;

    /// The pull requests that anyone has merged since `time`, each with the time of its merge.
    async fn merged_since(&self, time: Timestamp) -> Result<Vec<(u64, Timestamp)>, ForgeError>;

    /// How one of them was merged.
    async fn merge_of(&self, number: u64) -> Result<Merge, ForgeError>;

    /// The latest merged pull request from `branch` of this repository, if that was recent.
    async fn merged_from(&self, branch: &str) -> Result<Option<Parent>, ForgeError>;

    /// Whether a protection or a rule applies to `branch`.
    async fn is_protected(&self, branch: &str) -> Result<bool, ForgeError>;

    /// The newest finished result of each check on `commit`.
    async fn results_on(&self, commit: &CommitId) -> Result<Vec<CheckResult>, ForgeError>;

    /// How the pull request stands with the forge's merge queue or train.
    async fn queue(&self, _pull_request: &PullRequest) -> Result<Queue, ForgeError> {
        Ok(Queue::default())
    }

    /// Does one thing to the pull request. No retry may do it twice.
    async fn apply(&self, pull_request: &PullRequest, action: &Action) -> Result<(), ForgeError>;
}

/// Delivers a pull request's change from git, since forges cut or refuse large diffs.
#[async_trait]
pub trait Mirror: Send + Sync {
    /// The change from the merge base to exactly `pull_request.head`, and the files around it.
    ///
    /// The base is the tip of the base branch now, or `recorded_base` once the pull request has ended.
    async fn change(&self, pull_request: &PullRequest) -> Result<Compared, ForgeError>;

    /// Fetches `branch`, and tells its tip.
    async fn tip(&self, branch: &str) -> Result<CommitId, ForgeError>;

    /// The paths in which two fetched commits conflict. A git that cannot tell finds none.
    async fn conflicts(&self, tip: &CommitId, head: &CommitId)
    -> Result<Vec<RepoPath>, ForgeError>;

    /// The two parents of `commit`, if it holds just what git makes of merging them.
    async fn clean_merge(&self, commit: &CommitId) -> Result<Option<[CommitId; 2]>, ForgeError>;

    /// The files of an earlier head, as that of a source.
    async fn files_at(&self, commit: &CommitId) -> Result<Arc<dyn Source>, ForgeError>;

    /// The `last` commits along the first parents of `tip`, newest first.
    async fn history(&self, tip: &CommitId, last: usize) -> Result<Vec<CommitId>, ForgeError>;

    /// The run of commits among those that `head` takes back exactly, and does nothing else.
    async fn reverted_by(
        &self,
        head: &CommitId,
        tip: &CommitId,
        last: usize,
    ) -> Result<Option<Reverted>, ForgeError>;

    /// Names the pull requests whose changes are due next, so that one fetch can serve them all.
    fn expect(&self, _numbers: &[u64]) {}

    /// Drops what is kept for a pull request that has ended.
    async fn forget(&self, _number: u64) -> Result<(), ForgeError> {
        Ok(())
    }
}

/// Why a forge did not do what was asked. No text holds a token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    /// The head or the base is no longer what the call was decided on.
    #[error("the pull request's head or base moved")]
    HeadMoved,
    /// The forge understood the call and said no. Asking again would not help.
    #[error("{0}")]
    Refused(String),
    /// The bot may not set a status on this head, though it may do all else.
    #[error("{0}")]
    StatusRefused(String),
    /// The forge has not decided yet whether it can merge. That is no refusal.
    #[error("the forge is still checking the pull request")]
    Busy,
    /// The account has used up its calls.
    #[error("the forge limits the bot's calls until {0:.0}; run again then")]
    RateLimited(Timestamp),
    /// The forge could not be reached or failed. A later run may succeed.
    #[error("{0}")]
    Unavailable(String),
}
