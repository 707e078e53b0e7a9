//! The port of the judge.

use async_trait::async_trait;

use crate::{CallFailure, Judgment, Meter, Redacted, ReviewRequest};

/// Answers fixed questions with probabilities and scores, never with text.
#[async_trait]
pub trait Judge: Send + Sync {
    /// Is the finding real, and how much harm follows?
    async fn rate_finding(
        &self,
        case: &FindingCase,
        meter: &Meter,
    ) -> Result<Judgment, CallFailure>;

    /// The same, for a judge that looks things up in the repository.
    #[doc(hidden)]
    async fn rate_finding_in(
        &self,
        case: &FindingCase,
        request: &ReviewRequest<'_>,
    ) -> Result<Judgment, CallFailure> {
        self.rate_finding(case, request.meter).await
    }

    /// Does the document state the problem, are its scenarios clear, does it match the change?
    async fn rate_document(
        &self,
        case: &DocumentCase,
        meter: &Meter,
    ) -> Result<DocumentRating, CallFailure>;
}

/// What the judge gets of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FindingCase {
    /// Its title, place and detail, without the severity that the model gave it.
    pub finding: Redacted,
    /// The numbered lines around it at the head.
    pub code: Redacted,
}

/// What the judge gets of a PR document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DocumentCase {
    /// Its text.
    pub document: Redacted,
    /// The other changed files, with as many of their changed lines as fit.
    pub change: Redacted,
}

/// The probability of each flaw of a PR document, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DocumentRating {
    /// It does not state the problem.
    pub problem_unstated: f64,
    /// Its scenarios are unclear.
    pub scenarios_unclear: f64,
    /// It does not match the change.
    pub mismatch: f64,
}

impl DocumentRating {
    /// The rating, unless a value is out of range.
    pub fn new(problem_unstated: f64, scenarios_unclear: f64, mismatch: f64) -> Option<Self> {
        let in_range =
            [problem_unstated, scenarios_unclear, mismatch].iter().all(|p| (0.0..=1.0).contains(p));
        in_range.then_some(Self { problem_unstated, scenarios_unclear, mismatch })
    }
}
