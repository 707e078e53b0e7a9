use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::is_unprintable;
use crate::verdict::check_report::CheckKind;
use crate::{RepoPath, Side, Verdict};

/// A defect that was reported or something that a check showed, with its place and the colour that it earns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Stays the same across pushes while the title and the code at its place do.
    pub id: String,
    /// Who reported it.
    pub source: FindingSource,
    /// The check whose report it rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckKind>,
    /// The code of the rule behind a warning or a critical finding from the checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// What a hard rule claims. No other finding has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
    /// Whether a model brought this finding from the checks about, by a probe or by its reading.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_model: bool,
    /// How much harm follows, by the reporter's word.
    pub severity: Severity,
    /// Whether the model named no known severity, so that the finding counts as medium.
    pub severity_unknown: bool,
    /// Its colour.
    pub verdict: Verdict,
    /// What is wrong, in a few words.
    pub title: String,
    /// The code that the model quotes, or what a check observed.
    pub evidence: Option<String>,
    /// Why it is wrong.
    pub detail: String,
    /// What to do about it.
    pub next: Option<String>,
    /// The text that replaces its lines, by the model's word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// The file, as reported.
    pub path: Option<RepoPath>,
    /// The side that the line numbers belong to.
    pub side: Side,
    /// The first line, as reported.
    pub start_line: Option<u32>,
    /// The last line, as reported.
    pub end_line: Option<u32>,
    /// Whether its path, lines or quote do not fit the code.
    pub unplaced: bool,
    /// The judge's rating, if it gave one.
    pub judgment: Option<Judgment>,
}

impl Finding {
    /// Whether it names lines that fit the code.
    #[doc(hidden)]
    pub fn is_on_lines(&self) -> bool {
        self.path.is_some() && self.start_line.is_some() && !self.unplaced
    }

    /// Its suggestion, if a tool may put that in place of its lines as it is.
    #[doc(hidden)]
    pub fn applicable_suggestion(&self) -> Option<&str> {
        let is_hidden = |c: char| is_unprintable(c) && !matches!(c, '\n' | '\t');
        let text = self.suggestion.as_deref()?;
        let is_plain = !text.contains("[REDACTED") && !text.contains(is_hidden);
        (is_plain && self.is_on_lines() && self.side == Side::New).then_some(text)
    }
}

/// What kind of thing a hard rule says about a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Claim {
    /// It breaks what worked.
    Correctness,
    /// Its code did what harmful code does. That is a measurement, and says nothing of intent.
    Malice,
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Correctness => "correctness",
            Self::Malice => "malice",
        })
    }
}

/// Who reported a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FindingSource {
    /// The review model.
    Model,
    /// A rule or the model, from the report of a check.
    Check,
}

/// How much harm a defect does. A later variant is worse.
///
/// The review model has low, medium and high, and the checks have the other three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// What ran and what it showed.
    Info,
    /// Cosmetics, wording, log noise or style.
    Low,
    /// Something in a report that is worth a glance.
    Warn,
    /// A defect with limited impact, or a missing test for changed behaviour.
    Medium,
    /// Wrong behaviour, data loss, a security problem or a broken contract in a realistic scenario.
    High,
    /// A check shows that the change is broken or harmful.
    Critical,
}

impl Severity {
    /// Whether the review model may give it.
    pub(crate) fn is_of_review(self) -> bool {
        matches!(self, Self::Low | Self::Medium | Self::High)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Critical => "critical",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

/// The judge's two answers about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgment {
    /// The probability that the defect is real, from 0 to 1.
    pub real: f64,
    /// The harm if it is, from 0 to 3.
    pub severity: f64,
}

impl Judgment {
    /// The judgment, unless a value is out of range.
    pub fn new(real: f64, severity: f64) -> Option<Self> {
        ((0.0..=1.0).contains(&real) && (0.0..=3.0).contains(&severity))
            .then_some(Self { real, severity })
    }

    /// The colour of a medium or high finding with this judgment, under these two thresholds.
    #[doc(hidden)]
    pub fn colour(self, real_min: f64, severity_min: f64) -> Verdict {
        if self.severity < severity_min {
            Verdict::Green
        } else if self.real >= real_min {
            Verdict::Orange
        } else {
            Verdict::Yellow
        }
    }
}
