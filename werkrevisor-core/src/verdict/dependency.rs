//! The packages that a change touches.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// A package or an action that a change adds, removes or moves. All text in it is untrusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DependencyChange {
    /// Its name.
    pub package: String,
    /// The file that says so.
    pub path: RepoPath,
    /// Its version or range before, unless it is new.
    pub from: Option<String>,
    /// The same after, unless it is removed.
    pub to: Option<String>,
    /// The age of that release, if it was looked up.
    pub age_days: Option<u32>,
    /// What keeps it from passing.
    pub obstacle: Option<String>,
}

impl DependencyChange {
    /// One of which nothing more is known.
    #[doc(hidden)]
    pub fn new(package: String, path: RepoPath, [from, to]: [Option<String>; 2]) -> Self {
        Self { package, path, from, to, age_days: None, obstacle: None }
    }
}

/// What a gate needs to know of a review's look-ups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookups {
    /// When the oldest of them was made.
    pub at: Timestamp,
    /// The digest of the reasons that they gave.
    pub outcome: String,
    /// When the first release that is too young will be old enough.
    pub too_young_until: Option<Timestamp>,
    /// Whether one failed that is needed.
    pub has_failed: bool,
    /// Whether the change holds nothing but allowed edits, with updates that are all verified.
    pub covers_the_change: bool,
    /// When the releases without a reliable date were first seen.
    pub first_seen: BTreeMap<String, Timestamp>,
}
