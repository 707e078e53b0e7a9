//! What a change does to one file.

use crate::entry::Origin;

/// One difference between the two sides of a file. Comments and layout are none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// A description, an author, an address of the project or the like.
    Metadata,
    /// The version of one of the project's own packages, or what another asks of it.
    OwnVersion {
        /// The package.
        name: String,
        /// The new version or range.
        to: String,
        /// What is wrong with it.
        obstacle: Option<Obstacle>,
    },
    /// A foreign package or an action.
    Package(PackageEdit),
    /// Anything else.
    Key {
        /// The key, with dots between its parts.
        name: String,
        /// Whether it is known to run code, or to say which tests run and how.
        is_script: bool,
    },
}

/// A change of a foreign package or an action.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackageEdit {
    /// Its name at the index.
    pub name: String,
    /// Its version or range before, unless it is new.
    pub from: Option<String>,
    /// The same after, unless it is removed.
    pub to: Option<String>,
    /// Where it comes from.
    pub origin: Origin,
    /// What the file says that its bytes are, each as `algorithm:digest`.
    pub checksums: Vec<String>,
    /// Whether this edit makes exactly the version `to` be installed.
    pub installs: bool,
    /// Whether a lock file shows what that brings with it.
    pub is_locked: bool,
    /// Why it is more than a compatible rise.
    pub obstacle: Option<Obstacle>,
}

/// Why an edit is more than a compatible rise. It displays as what is said of the package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Obstacle {
    #[error("is new")]
    New,
    #[error("is removed")]
    Removed,
    #[error("rises to another major version")]
    Major,
    #[error("goes back")]
    Downgrade,
    #[error("is no plain release")]
    PreRelease,
    #[error("changes its range by more than the lower bound")]
    Range,
    #[error("comes from another place than the index")]
    Source,
    #[error("has other bytes under the same version, or has lost its checksum")]
    Checksum,
    #[error("changes in more than its version")]
    Settings,
    #[error("changes what it depends on")]
    Dependencies,
    #[error("is a range without a lock file, so nothing says what is installed")]
    Unlocked,
    #[error("differs between the manifest and the lock file")]
    Disagreement,
    #[error("rises in a folder that no lock file lists, so a namesake could take its place")]
    Unlisted,
    #[error("is pinned to no full commit")]
    Tag,
    #[error("rises to a tag of another major version")]
    MajorTag,
    #[error("has no comment with the version of its commit")]
    NoVersion,
}
