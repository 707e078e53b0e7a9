//! The port through which a review reads whole files.

mod files;
mod redact;

use std::ops::ControlFlow;

pub(crate) use files::{Files, Text};
pub use redact::{Redacted, Redactor};
pub(crate) use redact::{WithOwnSecrets, redact_in_place};

use crate::{FileMode, RepoPath, Side};

/// A review reads no larger file as a whole, and works from its hunks instead.
pub const MAX_FILE_BYTES: usize = 8 << 20;

/// The three states of a repository that a review looks at. A [`Source`] must know each, so there
/// will be no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Snapshot {
    /// The tip of the base branch. Config and instructions come from here, out of the author's reach.
    BaseTip,
    /// The merge base: the old side of the diff.
    MergeBase,
    /// The head: the new side of the diff.
    Head,
}

impl From<Side> for Snapshot {
    fn from(side: Side) -> Self {
        match side {
            Side::Old => Self::MergeBase,
            Side::New => Self::Head,
        }
    }
}

/// Why a file's text is not to be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// Nothing is stored at the path.
    #[error("there is no such file")]
    NotFound,
    /// The path holds a binary file, a symbolic link, a submodule or a folder.
    #[error("it is not a UTF-8 text file")]
    NotText,
    /// The file is larger than the caller takes.
    #[error("it is larger than {max_bytes} bytes")]
    TooLarge {
        /// The limit that the caller named.
        max_bytes: usize,
    },
    /// There is only a diff, no repository.
    #[error("only the diff is at hand")]
    NoRepository,
    /// The repository could not deliver the file.
    #[error("{0}")]
    Failed(String),
}

/// What stands for a path that [`Source::read`] returned nothing for.
fn unanswered() -> Result<String, ReadError> {
    Err(ReadError::Failed("the source must return one result for each path".into()))
}

/// Lists and reads the files of the repository that a change belongs to.
///
/// The repository is local, so the calls are synchronous and rules need no async runtime.
///
/// ```
/// use std::sync::Arc;
/// use werkrevisor_core::{Change, ReadError, RepoPath, Snapshot, Source};
///
/// /// A repository with one file, which no change touches.
/// struct OneFile(RepoPath, &'static str);
///
/// impl Source for OneFile {
///     fn list(&self, _: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
///         Ok(vec![self.0.clone()])
///     }
///
///     fn read(&self, _: Snapshot, paths: &[&RepoPath], max_bytes: usize) -> Vec<Result<String, ReadError>> {
///         let read = |path: &&RepoPath| match self.1 {
///             _ if **path != self.0 => Err(ReadError::NotFound),
///             text if text.len() > max_bytes => Err(ReadError::TooLarge { max_bytes }),
///             text => Ok(text.to_owned()),
///         };
///         paths.iter().map(read).collect()
///     }
/// }
///
#[doc = example_reviewer!()]
/// let source = OneFile(".werkrevisor.toml".into(), "review.max_findings = 9");
/// let review = reviewer.screen(Change::default(), Arc::new(source)).into_review();
/// assert_eq!(review.max_findings, 9);
/// ```
pub trait Source: Send + Sync {
    /// The paths of all regular and executable files in `snapshot`.
    fn list(&self, snapshot: Snapshot) -> Result<Vec<RepoPath>, ReadError>;

    /// The text of each of `paths`, in their order. Read bytes that are no UTF-8 as Latin-1.
    fn read(
        &self,
        snapshot: Snapshot,
        paths: &[&RepoPath],
        max_bytes: usize,
    ) -> Vec<Result<String, ReadError>>;

    /// The text of one file.
    fn read_one(
        &self,
        snapshot: Snapshot,
        path: &RepoPath,
        max_bytes: usize,
    ) -> Result<String, ReadError> {
        self.read(snapshot, &[path], max_bytes).pop().unwrap_or_else(unanswered)
    }

    /// The bytes of one regular file, for a reader that decodes them itself.
    #[doc(hidden)]
    fn read_bytes(
        &self,
        snapshot: Snapshot,
        path: &RepoPath,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ReadError> {
        self.read_one(snapshot, path, max_bytes).map(String::into_bytes)
    }

    /// Shows `visit` each entry of `snapshot` with its exact bytes, until it breaks.
    ///
    /// A file above `max_bytes` is an error. A source without this cannot have its change run.
    fn walk(
        &self,
        _snapshot: Snapshot,
        _max_bytes: usize,
        _visit: &mut dyn FnMut(TreeFile<'_>) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        Err(ReadError::NoRepository)
    }
}

/// One entry of a snapshot.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TreeFile<'a> {
    /// Its path. Whoever made the tree chose it, so it may hold `..`.
    pub path: &'a RepoPath,
    /// What it is.
    pub mode: FileMode,
    /// Its content, the target of a symbolic link, or nothing for a submodule.
    pub bytes: &'a [u8],
}

impl<'a> TreeFile<'a> {
    /// The entry at `path`.
    pub fn new(path: &'a RepoPath, mode: FileMode, bytes: &'a [u8]) -> Self {
        Self { path, mode, bytes }
    }
}

/// The source of a bare diff: it has no files.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiffOnly;

impl Source for DiffOnly {
    fn list(&self, _: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        Err(ReadError::NoRepository)
    }

    fn read(&self, _: Snapshot, paths: &[&RepoPath], _: usize) -> Vec<Result<String, ReadError>> {
        vec![Err(ReadError::NoRepository); paths.len()]
    }
}
