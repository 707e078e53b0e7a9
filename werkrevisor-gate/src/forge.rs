//! The port of a forge: what the gate reads of a pull request, and what it does to one.

mod action;
mod pull_request;

use std::sync::Arc;

pub use action::{Action, Context, InlineDraft, Status};
use async_trait::async_trait;
use jiff::Timestamp;
pub use pull_request::{
    Comment, CommentId, CommitStatus, InlineComment, Lifecycle, OpenPullRequest, PullRequest,
    StatusState, Vote, VoteId, VoteKind,
};
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::{Change, Source};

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
}

/// One repository on a forge, seen through the bot's account.
#[async_trait]
pub trait Forge: Send + Sync {
    /// What the forge can do, where forges differ.
    fn capabilities(&self) -> Capabilities;

    /// The pull request as it is now, with every page of every list.
    async fn pull_request(&self, number: u64) -> Result<PullRequest, ForgeError>;

    /// The open pull requests.
    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError>;

    /// Whether `user` may write to the repository; `None` if the bot may not ask.
    async fn has_write_access(&self, user: &Login) -> Result<Option<bool>, ForgeError>;

    /// How many pull requests the bot has merged since `time`.
    async fn merges_since(&self, time: Timestamp) -> Result<u32, ForgeError>;

    /// Does one thing to the pull request. No retry may do it twice.
    async fn apply(&self, pull_request: &PullRequest, action: &Action) -> Result<(), ForgeError>;
}

/// Delivers a pull request's change from git, since forges cut or refuse large diffs.
#[async_trait]
pub trait Mirror: Send + Sync {
    /// The change from the merge base to exactly `pull_request.head`, and the files around it.
    ///
    /// The base is the tip of the base branch now, or `recorded_base` once the pull request has ended.
    async fn change(
        &self,
        pull_request: &PullRequest,
    ) -> Result<(Change, Arc<dyn Source>), ForgeError>;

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
    /// The head is no longer the one that the call named.
    #[error("the pull request's head moved")]
    HeadMoved,
    /// The forge understood the call and said no. Asking again would not help.
    #[error("{0}")]
    Refused(String),
    /// The forge could not be reached, failed or limits the rate. A later run may succeed.
    #[error("{0}")]
    Unavailable(String),
}
