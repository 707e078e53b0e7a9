//! The ports of the review model and the judge, and what their calls cost.

mod judge;
mod masked;
mod meter;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
pub use judge::{DocumentCase, DocumentRating, FindingCase, Judge};
pub(crate) use masked::{Masked, mask_quoted_lines};
pub use meter::{Admission, Ledger, LedgerError, Meter, Spent};

use crate::checks::{CheckReport, Probe, Remark};
use crate::source::Files;
use crate::{
    DiffOnly, Earlier, FileChange, Finding, Note, ReadError, Recheck, Recommendation, Redactor,
    RepoPath, Seen, Severity, Side, Snapshot, Source, Subject,
};

/// Has a model review a change.
///
/// A client sends only redacted text, and reports what it showed: an unseen file is never GREEN.
///
/// ```
/// use std::sync::Arc;
/// use werkrevisor_core::{
///     Change, DiffOnly, ModelAnswer, ModelClient, ModelReport, ReviewRequest, Seen, Verdict,
///     async_trait,
/// };
///
/// /// Stands in for a model that takes every `eval` for a risk.
/// struct Wary;
///
/// #[async_trait]
/// impl ModelClient for Wary {
///     async fn review(&self, request: &ReviewRequest<'_>) -> ModelReport {
///         let (mut report, mut answer) = (ModelReport::default(), ModelAnswer::default());
///         for file in request.subject.files().filter(|file| file.needs_model()) {
///             let mut added = request.redacted(file.change()).added_lines();
///             answer.high_risk |= added.any(|(_, text)| text.contains("eval("));
///             report.seen.insert(file.path.clone(), Seen::Diff);
///         }
///         report.answers.push(answer);
///         report
///     }
/// }
///
#[doc = example_reviewer!()]
/// # futures_util::FutureExt::now_or_never(async {
/// let reviewer = reviewer.with_model(Arc::new(Wary));
/// let change = Change::from_diff("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-int(x)\n+eval(x)\n")?;
/// let review = reviewer.complete(reviewer.screen(change, Arc::new(DiffOnly))).await;
/// assert_eq!((review.verdict, &*review.reasons[0].code), (Verdict::Yellow, "model_risk_high"));
/// # Ok::<(), werkrevisor_core::DiffError>(())
/// # }).unwrap().unwrap();
/// ```
#[async_trait]
pub trait ModelClient: Send + Sync {
    /// Reviews the change. A failure is a part of the report, beside what did succeed.
    async fn review(&self, request: &ReviewRequest<'_>) -> ModelReport;

    /// Writes at most `[sandbox] max_probes` scripts that test what the change claims.
    async fn propose_probes(
        &self,
        _request: &ReviewRequest<'_>,
    ) -> Result<Vec<Probe>, CallFailure> {
        Ok(Vec::new())
    }

    /// Reads the reports of the checks beside what the rules found in them, and may add to that.
    async fn read_reports(
        &self,
        _request: &ReviewRequest<'_>,
        _reports: &[CheckReport],
        _found: &[Finding],
    ) -> Result<Vec<Remark>, CallFailure> {
        Ok(Vec::new())
    }
}

/// What a [`ModelClient`] works from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ReviewRequest<'a> {
    /// The change and its config.
    pub subject: &'a Arc<Subject>,
    /// The repository.
    pub source: &'a Arc<dyn Source>,
    /// What the rules ask the model to check.
    pub notes: &'a [Note],
    /// What earlier reviews of the pull request have raised.
    pub earlier: &'a [Earlier],
    /// Whether this is the second look. If so, the model must get neither title nor description.
    pub is_second_look: bool,
    /// Whether the diff holds a secret. If so, nothing but the diff may be collected.
    pub holds_secret: bool,
    /// All text passes it before it is sent.
    pub redactor: &'a dyn Redactor,
    /// Every call is recorded here.
    pub meter: &'a Meter,
    pub(crate) files: &'a Files,
    pub(crate) masked: &'a OnceLock<Masked>,
}

impl<'a> ReviewRequest<'a> {
    /// The change of `file` with its lines redacted in view of the whole file.
    pub fn redacted(&self, file: &'a FileChange) -> &'a FileChange {
        self.masked().get(file)
    }

    /// The whole text of `path` at the head, without secrets.
    ///
    /// # Errors
    ///
    /// The [readable source](Self::readable_source) does not have it.
    pub fn redacted_head(&self, path: &RepoPath) -> Result<String, ReadError> {
        self.redacted_text(Snapshot::Head, path)
    }

    /// The same for any snapshot.
    #[doc(hidden)]
    pub fn redacted_text(&self, snapshot: Snapshot, path: &RepoPath) -> Result<String, ReadError> {
        if self.holds_secret {
            return Err(ReadError::NoRepository);
        }
        self.files.text(snapshot, path).map(|text| self.files.redacted(&text))
    }

    /// The same for a search through the head: none for a file whose real text is not `worth_it`.
    #[doc(hidden)]
    pub fn redacted_if(
        &self,
        path: &RepoPath,
        max_bytes: usize,
        worth_it: impl FnOnce(&str) -> bool,
    ) -> Result<Option<String>, ReadError> {
        if self.holds_secret {
            return Err(ReadError::NoRepository);
        }
        let text = self.files.skim(path, max_bytes)?;
        Ok(worth_it(&text.real).then(|| self.files.redacted(&text)))
    }

    pub(crate) fn masked(&self) -> &'a Masked {
        self.masked.get_or_init(|| Masked::new(self.subject, self.files))
    }

    /// The source of whole files for a model or judge. With a secret in the diff it has none.
    pub fn readable_source(&self) -> &'a dyn Source {
        if self.holds_secret { &DiffOnly } else { &**self.source }
    }
}

/// What came of a model review.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelReport {
    /// The complete, valid answers: one for each call that reviewed a part of the change.
    pub answers: Vec<ModelAnswer>,
    /// What those calls were shown of each file. A file that is missing here was not seen.
    pub seen: BTreeMap<RepoPath, Seen>,
    /// The calls that gave no review.
    pub failures: Vec<CallFailure>,
    /// For each answer that was forced, the bound that did it.
    pub bounds_hit: Vec<CallFailure>,
    /// The files whose context the repository could not deliver.
    pub unreadable: Vec<(RepoPath, ReadError)>,
    /// The files that got the fixed window because their selection failed.
    pub failed_selections: Vec<(RepoPath, CallFailure)>,
    /// How far the context had to shrink.
    pub reduction: Option<Reduction>,
    /// Whether the reduction dropped a selection.
    pub excerpt_discarded: bool,
}

/// What the model gets when the prompt with full files is too large. A later variant is less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reduction {
    /// Excerpts with the fixed window.
    FixedWindow,
    /// The diff only.
    DiffOnly,
    /// The diff only, in several calls.
    Split,
}

/// Why a call gave no usable answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallFailure {
    /// The provider or the model failed. The text names the cause and the way out.
    #[error("{0}")]
    Failed(String),
    /// The input does not fit the model.
    #[error("{0}")]
    TooLong(String),
    /// The budget does not admit the call.
    #[error("{0}")]
    OverBudget(String),
}

/// One complete answer of the review model.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelAnswer {
    /// The defects that it reports.
    pub findings: Vec<ModelFinding>,
    /// Whether it rates the risk of the change as high.
    pub high_risk: bool,
    /// Its concern about security.
    pub security_concern: Option<String>,
    /// Its advice.
    pub recommendation: Recommendation,
    /// One entry for each earlier finding that it was asked about.
    pub earlier: Vec<Recheck>,
}

/// A defect as the model states it. Nothing in it has been checked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelFinding {
    /// Low, medium or high. `None` and any other count as unknown.
    pub severity: Option<Severity>,
    /// What is wrong, in a few words.
    pub title: String,
    /// Why it is wrong.
    pub detail: String,
    /// What to do about it.
    pub next: Option<String>,
    /// The text that replaces its lines.
    pub suggestion: Option<String>,
    /// The file.
    pub path: Option<RepoPath>,
    /// The side that the line numbers belong to.
    pub side: Side,
    /// The first line.
    pub start_line: Option<u32>,
    /// The last line.
    pub end_line: Option<u32>,
    /// The code at fault.
    pub quote: Option<String>,
}
