//! What the behaviour suite needs of a forge, real or stand-in.

use std::sync::Arc;

/// The accounts on every stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    /// werkrevisor's own, with write access and the least rights that the manual names.
    Bot,
    /// The coding agent, with write access.
    Author,
    /// An approver, with write access.
    Human,
    /// Has write access, but no role in the config.
    Stranger,
    /// Has read access only.
    Reader,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Posted {
    pub id: u64,
    pub body: String,
}

/// A private repository whose default branch is `main`. It also has the branch `release`, at the
/// same commit. Both are protected as the manual says: a merge needs `ai-review/gate` and an
/// approval of the head that only the bot can give.
///
/// Every method returns once its effect shows in the API.
pub trait Stage: Send + Sync + 'static {
    /// A fresh repository whose first commit has these files.
    fn new(files: &[(&str, &str)]) -> Arc<Self>;

    /// The `[[forges]]` entry, whose `token_env` is `FORGE_TOKEN`.
    fn forge_config(&self) -> String;
    fn bot_token(&self) -> String;
    /// A token of the author that can only read. A stand-in knows only the bot's.
    fn author_token(&self) -> String {
        self.bot_token()
    }
    fn login(&self, user: User) -> String;
    /// The page of a pull request.
    fn url(&self, number: u64) -> String;

    /// Opens a pull request into `base` from a new branch with one commit of `files`.
    fn open(&self, by: User, base: &str, files: &[(&str, &str)]) -> u64;
    /// The same into `main`, from a fork.
    fn open_from_fork(&self, by: User, files: &[(&str, &str)]) -> u64;
    /// Opens a second pull request with the head of `number`.
    fn open_same_head(&self, by: User, number: u64, base: &str) -> u64;
    /// Pushes a commit of `files`. Without any, it is an empty commit.
    fn push(&self, by: User, number: u64, files: &[(&str, &str)]);
    /// The same to a branch that is not protected, as [`User::Author`].
    fn push_to(&self, branch: &str, files: &[(&str, &str)]);
    fn retarget(&self, number: u64, base: &str);
    fn set_title(&self, number: u64, title: &str);
    fn add_label(&self, number: u64, label: &str);
    /// Approves the head, again if the user has before. The forge may refuse the author or a reader.
    fn approve(&self, by: User, number: u64);
    fn request_changes(&self, by: User, number: u64);
    fn comment(&self, by: User, number: u64, body: &str) -> u64;
    /// Replies to the bot's comment on a line that has this id.
    fn reply(&self, by: User, number: u64, to: u64, body: &str);
    /// Edits anybody's comment as [`User::Author`], so that it shows as edited.
    fn edit_comment(&self, number: u64, id: u64, body: &str);
    /// Sets a status on the head: `pending`, `success` or `failure`.
    fn set_status(&self, by: User, number: u64, context: &str, state: &str);
    /// The same on any commit.
    fn mark(&self, by: User, commit: &str, context: &str, state: &str);
    /// Has [`User::Author`] press the merge button, and tells whether that merged.
    fn try_merge(&self, number: u64) -> bool;
    /// Runs `hook` once, just before the forge gets the bot's next call to merge.
    fn before_merge(&self, hook: Box<dyn FnOnce() + Send>);
    /// Lets the bot's next `writes` writing calls pass, and answers all later ones with HTTP 500
    /// without doing them. `None` ends that.
    fn fail_after(&self, writes: Option<usize>);

    fn head(&self, number: u64) -> String;
    fn tip(&self, branch: &str) -> String;
    /// The branch of its head, and its base branch.
    fn branches(&self, number: u64) -> [String; 2];
    fn is_merged(&self, number: u64) -> bool;
    /// The state and the text of a status on the head. GitLab's `failed` reads as `failure`.
    fn status(&self, number: u64, context: &str) -> Option<(String, String)>;
    /// The bot's comments in the conversation.
    fn bot_comments(&self, number: u64) -> Vec<Posted>;
    /// The bot's comments on lines, each with its path and line.
    fn inline_comments(&self, number: u64) -> Vec<(String, u32, Posted)>;
    /// Whether any approval of the bot stands.
    fn bot_approves(&self, number: u64) -> bool;
    fn is_asked_to_review(&self, user: User, number: u64) -> bool;
    /// How many writing calls the bot has made.
    fn bot_writes(&self) -> usize;
}
