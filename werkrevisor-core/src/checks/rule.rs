//! The port of deterministic rules over the reports of the checks.

use super::{CheckKind, CheckReport, Remark, Weight};
use crate::config::Checks;
use crate::{Claim, ReasonCode, RepoPath, Verdict, codes};

/// A deterministic reading of the reports. No model can lower or drop what it finds.
pub trait CheckRule: Send + Sync {
    /// What follows from `evidence`. Nothing critical may follow from what is missing in it.
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found>;

    /// The codes of its own that it can give.
    fn codes(&self) -> &'static [ReasonCode] {
        &[]
    }
}

/// What a [`CheckRule`] works from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Evidence<'a> {
    /// The `[checks]` that govern this review.
    pub config: &'a Checks,
    /// The reports, without secrets.
    pub reports: &'a [CheckReport],
}

/// A rule whose findings are critical and RED.
#[derive(Clone, Copy, Debug)]
pub struct HardRule {
    code: ReasonCode,
    claim: Claim,
}

impl HardRule {
    /// A hard rule with the name and the texts of its reason code.
    pub const fn new(
        name: &'static str,
        claim: Claim,
        summary: &'static str,
        explanation: &'static str,
    ) -> Self {
        Self { code: ReasonCode::new(name, Verdict::Red, summary).explained(explanation), claim }
    }

    /// The code of its reasons.
    pub const fn code(&self) -> ReasonCode {
        self.code
    }

    /// The finding that it was tripped. There is no other way to a claim, or to RED.
    pub fn tripped(
        &self,
        check: CheckKind,
        title: String,
        evidence: String,
        detail: impl Into<String>,
        next: impl Into<String>,
    ) -> Found {
        let remark = Remark::new(check, title, evidence, Weight::critical(detail, next));
        Found { claim: Some(self.claim), ..Found::coded(&self.code, remark) }
    }
}

/// What was found in the reports, before it is placed. Its weight gives its colour.
///
/// The title becomes the message of its reason, by which lifts and approvals know it again. So what
/// differs from run to run, such as a time or a random name, belongs in the evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub(crate) remark: Remark,
    /// None for an info that is no hint, and so has no reason.
    pub(crate) code: Option<&'static str>,
    pub(crate) claim: Option<Claim>,
    pub(crate) by_model: bool,
}

impl Found {
    /// A finding whose reason has `code`.
    pub fn coded(code: &ReasonCode, remark: Remark) -> Self {
        let code = (remark.weight != Weight::Info).then_some(code.name);
        Self { remark, code, claim: None, by_model: false }
    }

    /// An info that is also a hint with `code`.
    pub fn hint(code: &ReasonCode, check: CheckKind, title: String) -> Self {
        let remark = Remark::new(check, title, String::new(), Weight::Info);
        Self { code: Some(code.name), ..Self::coded(code, remark) }
    }

    /// The same finding, about a file at the head.
    #[must_use]
    pub fn at(mut self, path: Option<&RepoPath>, line: Option<u32>) -> Self {
        (self.remark.path, self.remark.line) = (path.cloned(), line);
        self
    }

    /// The same finding, marked as one that a model brought about and another run may miss.
    #[must_use]
    pub fn by_model(self) -> Self {
        Self { by_model: true, ..self }
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match self.remark.weight {
            Weight::Info => Verdict::Green,
            Weight::Warn { .. } => Verdict::Yellow,
            Weight::Critical { .. } if self.claim.is_some() => Verdict::Red,
            Weight::Critical { .. } => Verdict::Orange,
        }
    }
}

/// A finding with the general code of its weight.
impl From<Remark> for Found {
    fn from(remark: Remark) -> Self {
        match remark.weight {
            Weight::Critical { .. } => Self::coded(&codes::CHECK_CRITICAL, remark),
            Weight::Warn { .. } | Weight::Info => Self::coded(&codes::CHECK_WARNING, remark),
        }
    }
}
