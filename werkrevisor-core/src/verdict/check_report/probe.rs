//! Scripts that test what a change claims.

use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// A script that a model wrote, with the answer that it expects at the head.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Probe {
    /// What the change claims, as a clause.
    pub claim: String,
    /// Whether the claim is about new or about kept behaviour.
    pub aim: ProbeAim,
    /// What the script prints after [`Probe::MARK`] if the claim holds.
    pub expected: String,
    /// What runs the script.
    pub language: ProbeLanguage,
    /// The script. It runs at the top of the repository.
    pub script: String,
    /// The changed file that the claim is about.
    pub path: Option<RepoPath>,
    /// A line in it, at the head.
    pub line: Option<u32>,
}

impl Probe {
    /// A script answers with a line that begins with this.
    pub const MARK: &str = "RESULT:";
}

/// What a probe's claim is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProbeAim {
    /// The change brings the expected answer about.
    #[default]
    Changes,
    /// The change leaves it as it was, so base must give it too.
    Keeps,
}

/// What runs a probe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProbeLanguage {
    /// `sh`
    #[default]
    Shell,
    /// `python3`
    Python,
    /// `node`, as CommonJS.
    Node,
}

/// A probe and its answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbeResult {
    /// The probe.
    pub probe: Probe,
    /// Its answer on base.
    pub base: ProbeAnswer,
    /// Its answer on head.
    pub head: ProbeAnswer,
}

impl ProbeResult {
    /// A probe with these answers.
    pub fn new(probe: Probe, base: ProbeAnswer, head: ProbeAnswer) -> Self {
        Self { probe, base, head }
    }
}

/// What a probe gave on one side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProbeAnswer {
    /// It exited with 0, and printed this after its last mark, less the white space around it.
    Printed(String),
    /// It failed, reached a limit or printed no mark. That proves nothing.
    Crashed,
}
