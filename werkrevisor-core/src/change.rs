//! What a pull request changes: files, hunks and lines.

mod diff;
mod file;
mod hunk;
mod kind;
mod path;

use std::fmt;

pub use diff::DiffError;
pub use file::{BinaryFormat, Content, FileChange, FileMode, FileStatus};
pub use hunk::{Hunk, Line, LineEnding, LineKind};
pub use kind::Kind;
pub use path::RepoPath;
use serde::{Deserialize, Serialize};

/// The change under review: everything between the merge base and the head.
///
/// ```
/// use werkrevisor_core::Change;
///
/// let change = Change::from_diff("--- a/x.py\n+++ b/x.py\n@@ -4,2 +4,2 @@\n same\n-old\n+new\n")?;
/// assert_eq!(Vec::from_iter(change.files[0].added_lines()), [(5, "new")]);
/// # Ok::<(), werkrevisor_core::DiffError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The merge base. `None` for a bare diff and for a root commit.
    pub base: Option<CommitId>,
    /// The reviewed commit. `None` for a bare diff.
    pub head: Option<CommitId>,
    /// Whether the change holds work on top of `head` that is not committed.
    pub uncommitted: bool,
    /// The author's title. Untrusted.
    pub title: String,
    /// The author's description. Untrusted.
    pub description: String,
    /// One entry per changed path.
    pub files: Vec<FileChange>,
    /// Set when the change was too large to load. `files` is empty then.
    pub exceeded: Option<InputLimit>,
    /// The steps that led to the reviewed state. Empty for a single commit or diff.
    pub history: History,
}

/// The commits of a change before its last step, which may hold lines that are gone by now.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Those that the base does not have, oldest first.
    ///
    /// The head is among them only if work that is not committed follows it.
    pub commits: Vec<CommitChange>,
    /// Why `commits` lacks some of them, if it does.
    pub gap: Option<HistoryGap>,
}

/// What one commit changes on its own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CommitChange {
    /// The commit.
    pub id: CommitId,
    /// Its files against its parent. A merge only adds the lines that none of its parents has.
    pub files: Vec<FileChange>,
}

impl CommitChange {
    /// The commit `id`, which changes `files`.
    pub fn new(id: CommitId, files: Vec<FileChange>) -> Self {
        Self { id, files }
    }
}

/// Why a [`History`] is not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HistoryGap {
    /// It has too many commits, or they touch too many bytes.
    TooLarge,
    /// An object is missing or damaged.
    Unreadable,
}

impl Change {
    /// A change of these files, or [`Change::too_large`] if there are too many.
    pub fn new(files: Vec<FileChange>) -> Self {
        if files.len() > InputLimit::MAX_FILES {
            return Self::too_large(InputLimit::Files);
        }
        Self { files, ..Self::default() }
    }

    /// The changed file that has this path, or else the one that had it.
    pub fn file_named(&self, path: &RepoPath) -> Option<&FileChange> {
        let had_it = || self.files.iter().find(|file| file.old_path.as_ref() == Some(path));
        self.files.iter().find(|file| file.path == *path).or_else(had_it)
    }

    /// A change that was not loaded because it exceeds `limit`. Its review is an ERROR.
    pub fn too_large(limit: InputLimit) -> Self {
        Self { exceeded: Some(limit), ..Self::default() }
    }
}

/// A bound on the input that keeps a review's time and memory in check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputLimit {
    /// More than [`InputLimit::MAX_BYTES`] of diff.
    Bytes,
    /// More than [`InputLimit::MAX_FILES`] files.
    Files,
    /// A text file of more than [`InputLimit::MAX_TEXT_BYTES`], however little of it changed.
    Text,
}

impl InputLimit {
    /// The largest diff that is reviewed.
    pub const MAX_BYTES: usize = 64 << 20;
    /// The largest text file that is compared.
    pub const MAX_TEXT_BYTES: usize = 256 << 20;
    /// The most files that are reviewed.
    pub const MAX_FILES: usize = 20_000;
}

impl fmt::Display for InputLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes => write!(f, "{} MiB of diff", Self::MAX_BYTES >> 20),
            Self::Text => write!(f, "{} MiB of text in one file", Self::MAX_TEXT_BYTES >> 20),
            Self::Files => write!(f, "{} files", Self::MAX_FILES),
        }
    }
}

/// The full hexadecimal id of a commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitId(String);

impl CommitId {
    /// Wraps an id as git prints it.
    pub fn new(hex: impl Into<String>) -> Self {
        Self(hex.into())
    }

    /// The full id.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first eight digits.
    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One side of a diff.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The merge base.
    Old,
    /// The head.
    #[default]
    New,
}
