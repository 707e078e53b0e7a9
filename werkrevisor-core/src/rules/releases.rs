//! The port of package indexes, and what passes between the dependency rule and them.
//!
//! The rule says what it needs to know, the facts are gathered, and the rule decides on them.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::Allow;
pub use crate::config::internal::Registry;
pub use crate::verdict::Lookups;
use crate::{DependencyChange, RepoPath};

/// Tells facts about releases.
#[async_trait]
pub trait PackageIndex: Send + Sync {
    /// The time now, and the facts for each of `queries`, in their order.
    async fn look_up(&self, queries: &[Query]) -> (Timestamp, Vec<Facts>);
}

/// One release, with the one that it replaces. Names and versions are fit for the path of an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Query {
    /// Where it is published.
    pub registry: Registry,
    /// The package.
    pub name: String,
    /// The version before, if there is one.
    pub from: Option<String>,
    /// The version.
    pub to: String,
    /// Whether what it depends on is needed, which can take further calls.
    pub wants_dependencies: bool,
}

/// What is known of a [`Query`]. Each error names its cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    /// The old release, or an empty one, and the new release.
    pub releases: Result<[Release; 2], String>,
    /// Those against the old and the new release.
    pub advisories: Result<[Vec<Advisory>; 2], String>,
    /// When this was asked.
    pub at: Timestamp,
    /// When these bytes were first seen under this version.
    pub first_seen: Timestamp,
}

/// What an index says of one release.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Release {
    /// None where the publisher could set the date.
    pub published: Option<Timestamp>,
    /// How it was taken back, such as `yanked`.
    pub withdrawn: Option<String>,
    /// Of all its files, each as `algorithm:digest`.
    pub checksums: Vec<String>,
    /// What runs when it is installed.
    pub install_scripts: Vec<String>,
    /// Whether the index vouches for where it was built.
    pub has_provenance: bool,
    /// The names of what it depends on.
    pub dependencies: Vec<String>,
}

/// A report against a release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Advisory {
    /// Its id.
    pub id: String,
    /// Whether it calls the release malicious.
    pub is_malware: bool,
}

/// What the dependency rule has found, beside its reasons.
#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    /// The changed packages.
    pub updates: Vec<Update>,
    /// The files whose every edit is allowed.
    pub allowed: BTreeSet<RepoPath>,
    /// Those that only lack these words in `[dependencies] allow`.
    pub lacking: BTreeMap<RepoPath, BTreeSet<Allow>>,
    /// What came of the look-ups, once they are made.
    pub lookups: Option<Lookups>,
}

/// One changed package in one file.
#[derive(Clone, Debug)]
pub struct Update {
    /// What a report says of it.
    pub row: DependencyChange,
    /// What to look up, if the edit installs a release of an index.
    pub query: Option<Query>,
    /// What the file says of its bytes.
    pub checksums: Vec<String>,
    /// Whether it passes only once it is verified. Any other is looked up for malware and the table.
    pub needs_proof: bool,
}
