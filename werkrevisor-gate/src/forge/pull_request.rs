use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::{Change, CommitId};

/// What a forge says about a pull request at one moment. All text in it is untrusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PullRequest {
    /// Its number in the repository.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Open, merged or closed.
    pub lifecycle: Lifecycle,
    /// Who merged it, if the forge tells.
    pub merged_by: Option<Login>,
    /// Whether the forge calls it a draft.
    pub draft: bool,
    /// Its title.
    pub title: String,
    /// Its description.
    pub description: String,
    /// Who opened it.
    pub author: Login,
    /// Who pushed to it.
    pub pushers: Vec<Login>,
    /// The account that werkrevisor acts as.
    pub bot: Login,
    /// Its latest commit.
    pub head: CommitId,
    /// The branch that it would merge into.
    pub base_branch: String,
    /// The tip of that branch, from a forge that looks it up for each answer.
    pub base_tip: Option<CommitId>,
    /// A commit of the base branch from before the merge. It is used once the pull request has ended.
    pub recorded_base: Option<CommitId>,
    /// The repository's default branch.
    pub default_branch: String,
    /// The names of its labels.
    pub labels: Vec<String>,
    /// The approvals and requests for changes that are neither dismissed nor withdrawn, oldest first.
    pub votes: Vec<Vote>,
    /// The comments of its conversation, oldest first, without the forge's own notes.
    pub comments: Vec<Comment>,
    /// The bot's comments that begin a thread on a line.
    pub inline_comments: Vec<InlineComment>,
    /// The latest status or check run of each name on the head, the gate's own too.
    pub checks: Vec<CommitStatus>,
}

impl PullRequest {
    /// `change` with this title and description, in place of its commits' messages.
    pub fn describing(&self, mut change: Change) -> Change {
        (change.title, change.description) = (self.title.clone(), self.description.clone());
        change
    }
}

/// An entry of the list of open pull requests. All text in it is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OpenPullRequest {
    /// Its number in the repository.
    pub number: u64,
    /// Its latest commit.
    pub head: CommitId,
    /// The branch that it would merge into.
    pub base_branch: String,
    /// Whether the forge calls it a draft.
    pub draft: bool,
    /// Its title.
    pub title: String,
    /// When it last changed, if the forge tells. A check on its head does not count.
    pub updated: Option<Timestamp>,
}

/// Whether a pull request is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lifecycle {
    /// It waits for its merge.
    #[default]
    Open,
    /// It was merged.
    Merged,
    /// It was closed without a merge.
    Closed,
}

/// Names one vote. Voting again gives a new id.
pub type VoteId = u64;

/// An approval or a request for changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vote {
    /// Its id.
    pub id: VoteId,
    /// Who gave it.
    pub by: Login,
    /// For or against.
    pub kind: VoteKind,
    /// The head that it was given for, if the forge tells.
    pub commit: Option<CommitId>,
}

/// What a vote says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VoteKind {
    /// Merge it.
    Approval,
    /// Not as it is.
    ChangesRequested,
}

/// Names one comment. A later comment has a higher id.
pub type CommentId = u64;

/// A comment in the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// Its id.
    pub id: CommentId,
    /// Who created it. Any writer may have edited it since.
    pub by: Login,
    /// Its Markdown.
    pub body: String,
    /// Whether it may have been changed since it was created.
    pub edited: bool,
}

/// A comment of the bot on a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineComment {
    /// Its id.
    pub id: CommentId,
    /// The id of its thread, where the forge has one for resolving it.
    pub thread: Option<String>,
    /// Its Markdown.
    pub body: String,
}

/// A commit status or a check run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitStatus {
    /// Its context or name.
    pub name: String,
    /// How it stands.
    pub state: StatusState,
    /// Its line of text.
    pub description: String,
    /// Who set it, if the forge tells.
    pub by: Option<Login>,
}

/// How a status stands. A later variant is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StatusState {
    /// It passed.
    Success,
    /// It neither passed nor failed: it was skipped or is neutral.
    Neutral,
    /// It warns. A forge that has this merges on it.
    Warning,
    /// It has not ended.
    Pending,
    /// It could not run.
    Error,
    /// It failed, was cancelled or timed out.
    Failure,
}
