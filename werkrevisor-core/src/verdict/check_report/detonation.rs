//! The install of one new dependency, alone.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// A dependency that the change adds, or moves to another version or source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dependency {
    /// Its package manager.
    pub ecosystem: Ecosystem,
    /// Its name.
    pub name: String,
    /// Its version, range or source, as the file has it. It may be empty.
    pub version: String,
    /// The manifest or lock file that names it.
    pub path: RepoPath,
    /// The line in that file, at the head.
    pub line: Option<u32>,
}

impl Dependency {
    /// A dependency on no known line of `path`.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str, path: RepoPath) -> Self {
        Self { ecosystem, name: name.into(), version: version.into(), path, line: None }
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.name, self.version).trim_end())
    }
}

/// A package manager.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ecosystem {
    /// npm
    Npm,
    /// pip
    Pip,
    /// Cargo
    Cargo,
    /// Go modules
    Go,
    /// Maven and Gradle
    Maven,
}

/// What became of one dependency.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detonation {
    /// The dependency.
    pub dependency: Dependency,
    /// The index of its run in the report, or why it was not installed.
    pub run: Result<usize, String>,
}

impl Detonation {
    /// A dependency with its run, or with the reason that it has none.
    pub fn new(dependency: Dependency, run: Result<usize, String>) -> Self {
        Self { dependency, run }
    }
}
