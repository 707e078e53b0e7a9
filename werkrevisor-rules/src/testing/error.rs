use std::fmt;
use std::path::{Path, PathBuf};

/// A scenario that cannot be run as it is written.
///
/// ```
/// use werkrevisor_rules::testing::{Mistake, Scenario};
///
/// let error = Scenario::parse("typo.toml", "\ntitel = 'Faster'").unwrap_err();
/// assert_eq!((error.mistake, error.line), (Mistake::Malformed, Some(2)));
/// assert!(error.to_string().starts_with("typo.toml:2: unknown key `titel`, expected one of"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ScenarioError {
    /// The file at fault: the scenario, a file that it names, or the folder.
    pub file: PathBuf,
    /// The line in it.
    pub line: Option<u32>,
    /// What kind of mistake it is.
    pub mistake: Mistake,
    /// The cause and the way out.
    pub message: String,
}

/// What is wrong with a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mistake {
    /// A file or folder cannot be read.
    Unreadable,
    /// The folder holds no scenario.
    NoScenarios,
    /// The file is no TOML, or has an unknown key, a wrong value or keys that exclude each other.
    Malformed,
    /// The host config is one that werkrevisor would refuse.
    HostConfig,
    /// An answer is scripted for a model, judge or check that the config leaves off, or a
    /// repository is named that it has no table for.
    NotConfigured,
    /// An answer is scripted that the review never asked for.
    NeverAsked,
    /// The review asked for an answer that is not scripted and has no default.
    Unanswered,
}

impl ScenarioError {
    pub(super) fn new(file: &Path, mistake: Mistake, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: None, mistake, message: message.into() }
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.message)
    }
}
