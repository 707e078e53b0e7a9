//! The packages that a manifest or a lock file installs, and the notations for them.

pub(crate) mod cargo;
pub(crate) mod npm;
mod outline;
pub(crate) mod pnpm;
mod pyproject;
pub(crate) mod python_locks;
pub(crate) mod requirements;
mod yarn;

use serde::de::DeserializeOwned;
use werkrevisor_core::RepoPath;
use werkrevisor_core::checks::Ecosystem::{self, Cargo, Npm, Pip};

pub use self::npm::Workspaces;
pub use self::pnpm::workspace_patterns;
use super::entry::{Document, Entry};

pub(crate) const MAX_ENTRY_BYTES: usize = 64 << 20;

/// Why a file says nothing.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    /// As JSON.
    #[error("it is malformed: {0}")]
    Json(#[from] serde_json::Error),
    /// In another syntax.
    #[error("it is malformed at line {line}: {what}")]
    Line {
        /// Where.
        line: u32,
        /// What is wrong.
        what: String,
    },
    /// It parses, but could be read in more than one way.
    #[error("it has {0}")]
    Ambiguous(String),
    /// It would fill the memory.
    #[error("what it says about its packages takes more than {} MiB", MAX_ENTRY_BYTES >> 20)]
    TooLarge,
}

impl Malformed {
    pub(crate) fn at(line: Option<u32>, what: &str) -> Self {
        Self::Line { line: line.unwrap_or(1), what: what.into() }
    }
}

type Entries = Result<Vec<Entry>, Malformed>;

/// A kind of file.
#[derive(Clone, Copy)]
pub struct Format {
    /// Whose packages it names.
    pub ecosystem: Ecosystem,
    /// What it is for.
    pub role: Role,
    reader: fn(&Document<'_>) -> Entries,
}

/// What a file is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It names the direct dependencies.
    Manifest,
    /// It has the exact versions for the manifest of this name.
    LockOf(&'static str),
}

impl Format {
    /// The format of the file at `path`, if it has one.
    pub fn of(path: &RepoPath) -> Option<Self> {
        use Role::{LockOf, Manifest};
        let format = |ecosystem, role, reader| Some(Self { ecosystem, role, reader });
        match path.file_name() {
            "package.json" => format(Npm, Manifest, npm::manifest),
            "package-lock.json" | "npm-shrinkwrap.json" => {
                format(Npm, LockOf("package.json"), npm::lock)
            }
            "yarn.lock" => format(Npm, LockOf("package.json"), yarn::lock),
            "pnpm-lock.yaml" => format(Npm, LockOf("package.json"), pnpm::lock),
            "pyproject.toml" => format(Pip, Manifest, pyproject::manifest),
            "uv.lock" => format(Pip, LockOf("pyproject.toml"), python_locks::uv),
            "poetry.lock" => format(Pip, LockOf("pyproject.toml"), python_locks::poetry),
            "Pipfile.lock" => format(Pip, LockOf("Pipfile"), python_locks::pipenv),
            "Cargo.toml" => format(Cargo, Manifest, cargo::manifest),
            "Cargo.lock" => format(Cargo, LockOf("Cargo.toml"), cargo::lock),
            _ if requirements::is_file(path) => format(Pip, Manifest, requirements::file),
            _ => None,
        }
    }

    /// The packages in `text` that come from outside the repository, in the order of their lines.
    pub fn read(self, text: &str) -> Entries {
        let mut entries = (self.reader)(&Document::new(text))?;
        entries.sort_by_key(|entry| entry.line);
        Ok(entries)
    }
}

/// For formats in which many entries copy one long value, so that a small file could fill the memory.
fn bounded(entries: impl Iterator<Item = Entry>) -> Entries {
    let mut bytes = 0;
    let counted = entries.map(|entry| {
        bytes += entry.bytes();
        if bytes > MAX_ENTRY_BYTES { Err(Malformed::TooLarge) } else { Ok(entry) }
    });
    counted.collect()
}

fn from_toml<T: DeserializeOwned>(document: &Document<'_>) -> Result<T, Malformed> {
    toml::from_str(document.text).map_err(|error| {
        let line = error.span().and_then(|span| document.line_at(span.start));
        Malformed::at(line, error.message())
    })
}

/// A key of a JSON object. It borrows from the text where it can, and so tells its line.
#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

type Object<'a, T> = std::collections::BTreeMap<Key<'a>, T>;

/// A table of TOML whose keys tell their lines.
type Table<T> = std::collections::BTreeMap<toml::Spanned<String>, T>;
