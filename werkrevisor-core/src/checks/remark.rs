//! What a rule or a model makes of the reports.

use super::CheckKind;
use crate::{RepoPath, Severity, Side};

/// A finding as a rule or the model states it after reading the reports. It cannot name a hard rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The check whose report it rests on.
    pub check: CheckKind,
    /// What was seen, as a clause.
    pub title: String,
    /// The observation, from the reports.
    pub evidence: String,
    /// How much it matters.
    pub weight: Weight,
    /// The file.
    pub path: Option<RepoPath>,
    /// The side that the line belongs to.
    pub side: Side,
    /// The line.
    pub line: Option<u32>,
}

impl Remark {
    /// A remark about no place in the code.
    pub fn new(check: CheckKind, title: String, evidence: String, weight: Weight) -> Self {
        Self { check, title, evidence, weight, path: None, side: Side::New, line: None }
    }
}

/// The severity of a finding from the checks, with what that severity must and may carry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// What ran and what it showed. It asks for nothing.
    Info,
    /// Worth a glance.
    Warn {
        /// One paragraph of judgment.
        detail: Option<String>,
        /// What to do, as an imperative clause.
        next: Option<String>,
    },
    /// The change is broken or harmful.
    Critical {
        /// One paragraph of judgment.
        detail: String,
        /// What to do, as an imperative clause.
        next: String,
    },
}

impl Weight {
    /// A warning with the action that it asks for.
    pub fn warn(next: impl Into<String>) -> Self {
        Self::Warn { detail: None, next: Some(next.into()) }
    }

    /// A critical finding with its judgment and the action that it asks for.
    pub fn critical(detail: impl Into<String>, next: impl Into<String>) -> Self {
        Self::Critical { detail: detail.into(), next: next.into() }
    }

    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::Info => Severity::Info,
            Self::Warn { .. } => Severity::Warn,
            Self::Critical { .. } => Severity::Critical,
        }
    }
}
