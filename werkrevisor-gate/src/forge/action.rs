use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::{Login, MergeMethod};
use werkrevisor_core::{CommitId, RepoPath};

use super::{CommentId, InlineComment, StatusState, VoteId};

/// One thing that the gate does to a pull request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Sets a commit status, with the pull request's page as its link.
    SetStatus {
        /// The commit.
        commit: CommitId,
        /// Which of the two.
        context: Context,
        /// Its state and text.
        status: Status,
    },
    /// Posts the gate's one comment.
    PostComment(String),
    /// Rewrites the gate's comment.
    EditComment(CommentId, String),
    /// Deletes a second comment that a concurrent run left.
    DeleteComment(CommentId),
    /// Posts the answer to a command: the help, or why it was refused.
    Reply(String),
    /// Posts comments on lines of the head. One that the forge refuses must not cost the others.
    PostInline(Vec<InlineDraft>),
    /// Rewrites a comment whose finding is gone, and resolves its thread where the forge can.
    ResolveInline(InlineComment, String),
    /// Asks this user for a review, again if they gave one.
    RequestReview(Login),
    /// Approves exactly the head.
    Approve,
    /// Takes this approval of the bot back.
    WithdrawApproval(VoteId),
    /// Merges at once, with the head and the tip as guards, by this method or else the repository's default.
    /// Where the branch has a merge queue, it joins that with the same guard.
    Merge(Option<MergeMethod>),
    /// Takes it out of the merge queue or off the train.
    LeaveQueue,
    /// Brings the base's tip into the head, by a merge or a rebase. The forge may do so later.
    Update,
    /// Gives this pull request of the repository this base branch.
    Retarget(u64, String),
}

/// The gate's two commit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// May it merge? This is the one for a branch protection to require.
    Gate,
    /// What did the review find?
    Assessment,
}

impl Context {
    /// Whether the check `name` is one of the two.
    pub(crate) fn is_one(name: &str) -> bool {
        [Self::Gate, Self::Assessment].iter().any(|it| it.as_str().eq_ignore_ascii_case(name))
    }

    /// Its name on the forge.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gate => "ai-review/gate",
            Self::Assessment => "ai-review/assessment",
        }
    }
}

/// The state and the text of a commit status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// Its state, always one that the forge has.
    pub state: StatusState,
    /// One line of at most 140 characters.
    pub description: String,
}

/// A comment on a line that the diff has. It has a number on at least one side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlineDraft {
    /// The file at the head, or the path that a deleted one had.
    pub path: RepoPath,
    /// The file at the base; the same unless it was renamed.
    pub old_path: RepoPath,
    /// The line's number at the base, unless it was added.
    pub old_line: Option<u32>,
    /// The line's number at the head, unless it was removed.
    pub new_line: Option<u32>,
    /// For a comment on several lines at the head, the first of them.
    #[serde(default)]
    pub first_line: Option<u32>,
    /// The Markdown.
    pub body: String,
}
