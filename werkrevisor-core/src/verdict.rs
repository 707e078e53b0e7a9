//! The result of a review: its colour, and the reasons, findings and reports behind it.

pub(crate) mod check_report;
pub(crate) mod codes;
mod dependency;
mod finding;
mod lift;
mod reason;
mod recheck;
mod review;

use std::fmt;

pub use dependency::{DependencyChange, Lookups};
pub use finding::{Claim, Finding, FindingSource, Judgment, Severity};
pub(crate) use lift::Lifts;
pub use reason::{Reason, ReasonCode};
pub use recheck::{Earlier, Recheck, RecheckState};
pub use review::{Execution, ModelReview, Recommendation, Review, ReviewedFile, Seen};
use serde::{Deserialize, Serialize};

/// How certain it is that a change has a problem. A later variant is worse. There will be no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    /// No finding and nothing dangerous. A reason of this colour is a hint.
    Green,
    /// A dangerous change, but no finding.
    Yellow,
    /// A finding that is probably real.
    Orange,
    /// The review did not complete.
    Error,
    /// A certain finding: a deterministic rule is violated.
    Red,
}

impl Verdict {
    /// All verdicts, from best to worst.
    pub const ALL: [Self; 5] = [Self::Green, Self::Yellow, Self::Orange, Self::Error, Self::Red];

    /// The colour of the worst reason; GREEN without any.
    pub fn of<'a>(reasons: impl IntoIterator<Item = &'a Reason>) -> Self {
        reasons.into_iter().map(|reason| reason.verdict).max().unwrap_or(Self::Green)
    }

    /// The name, in capitals.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Green => "GREEN",
            Self::Yellow => "YELLOW",
            Self::Orange => "ORANGE",
            Self::Error => "ERROR",
            Self::Red => "RED",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
