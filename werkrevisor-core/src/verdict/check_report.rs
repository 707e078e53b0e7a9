//! What the checks ran and saw, as a review holds it.

mod detonation;
mod probe;
mod run;
mod smoke;
mod suite;

use std::fmt;

pub use detonation::{Dependency, Detonation, Ecosystem};
pub use probe::{Probe, ProbeAim, ProbeAnswer, ProbeLanguage, ProbeResult};
pub use run::{Carrier, End, Limit, Observation, Observed, Run, Sensor, Standing, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use smoke::{Exchange, Reply, Smoke};
pub use suite::{Coverage, Crash, Suite, Tally, TestCase, TestOutcome, Uncovered};

const UNSTARTED: &str = "the sandbox could not start: ";

/// One of the four checks.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CheckKind {
    /// The repository's tests, on base and head.
    Tests,
    /// Scripts that a model wrote for what the change claims.
    Probes,
    /// Requests to the running application, on base and head.
    Smoke,
    /// The install of each new dependency, alone.
    Detonation,
}

impl fmt::Display for CheckKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tests => "tests",
            Self::Probes => "probes",
            Self::Smoke => "smoke",
            Self::Detonation => "detonation",
        })
    }
}

/// What one check ran and saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The check.
    pub check: CheckKind,
    /// Each command that ran, with what the sensors saw.
    pub runs: Vec<Run>,
    /// What the check measured.
    pub measured: Measured,
    /// Each result file that could not be read: its name, its side and what is wrong with it.
    pub invalid: Vec<String>,
}

impl CheckReport {
    /// A report without runs.
    pub fn new(check: CheckKind, measured: Measured) -> Self {
        Self { check, runs: Vec::new(), measured, invalid: Vec::new() }
    }

    /// The report of a check that the host kept from starting. Another try may succeed.
    pub fn unstarted(check: CheckKind, cause: impl fmt::Display) -> Self {
        Self::new(check, Measured::Nothing(format!("{UNSTARTED}{cause}")))
    }

    /// Whether it is [`CheckReport::unstarted`].
    #[doc(hidden)]
    pub fn is_unstarted(&self) -> bool {
        matches!(&self.measured, Measured::Nothing(cause) if cause.starts_with(UNSTARTED))
    }
}

/// What a check measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measured {
    /// Nothing, although there was something to check. The text names the cause and the way out.
    Nothing(String),
    /// The results of the tests.
    Tests(Suite),
    /// The answers to the probes.
    Probes(Vec<ProbeResult>),
    /// The answers of the application.
    Smoke(Smoke),
    /// The installs. With none, the change adds no dependency.
    Detonation(Vec<Detonation>),
}
