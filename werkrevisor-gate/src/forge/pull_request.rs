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
    /// When it was opened, if the forge tells.
    pub opened_at: Option<Timestamp>,
    /// The pushes to it.
    pub pushes: Vec<Push>,
    /// The account that werkrevisor acts as.
    pub bot: Login,
    /// Its latest commit.
    pub head: CommitId,
    /// The branch of its head, unless that is in a fork.
    pub head_branch: Option<String>,
    /// The branch that it would merge into.
    pub base_branch: String,
    /// The tip of that branch, if the forge tells.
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
    /// The latest run of each check on the head, and the gate's statuses. Two checks may have one name.
    pub checks: Vec<CommitStatus>,
    /// Whether the head has a pipeline without a job, which the gate's statuses alone would let pass.
    pub has_empty_pipeline: bool,
}

/// One push to a pull request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Push {
    /// Who pushed.
    pub by: Login,
    /// The head after it, if the forge tells.
    pub commit: Option<CommitId>,
}

/// Lists of a pull request. Its head, base, labels and texts are read in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parts {
    /// The votes, and the comments on lines.
    pub reviews: bool,
    /// The conversation.
    pub comments: bool,
    /// The checks and the pushes.
    pub checks: bool,
}

impl Parts {
    /// Every list.
    pub const ALL: Self = Self { reviews: true, comments: true, checks: true };

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            reviews: self.reviews || other.reviews,
            comments: self.comments || other.comments,
            checks: self.checks || other.checks,
        }
    }
}

/// How a pull request stands with a merge queue or train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Queue {
    /// Whether it is in it.
    pub is_in: bool,
    /// How often someone but the bot took it out, as far as the forge tells.
    pub removals: u32,
}

impl PullRequest {
    /// Whether the forge or its title calls it a draft.
    pub(crate) fn is_draft(&self) -> bool {
        let title = self.title.trim_start().to_lowercase();
        self.draft
            || ["wip:", "[wip]", "draft:", "[draft]"].iter().any(|mark| title.starts_with(mark))
    }

    /// What stands before `pulls/7` in the address of its page, if that is on the web.
    pub(crate) fn repository_url(&self) -> Option<&str> {
        self.url.rsplitn(3, '/').nth(2).filter(|url| url.starts_with("http"))
    }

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
    /// When it was given, if the forge tells.
    pub at: Option<Timestamp>,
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

/// A comment in the conversation, or a reply on a line.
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
    /// What others wrote below it, oldest first. Their ids are not those of the conversation.
    pub replies: Vec<Comment>,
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
