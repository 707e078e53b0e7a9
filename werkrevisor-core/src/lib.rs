//! Types, ports and decisions of the werkrevisor review gate.
//!
//! A [`Reviewer`] takes a [`Change`] through its [`Rule`]s and a [`ModelClient`] to a [`Review`].
//! This crate knows no network, file system, clock, environment or async runtime. The same inputs
//! give the same verdict.
//!
//! To embed the rules, start with the crate `werkrevisor-rules`. Its `reviewer` has the built-in
//! rules and the redactor, and stands behind the `reviewer` of the examples here.
//!
//! ```
//! use werkrevisor_core::{Verdict, render};
//!
#![doc = example_reviewer!()]
//! let review = reviewer.review_diff("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new\n")?;
//! assert_eq!(review.verdict, Verdict::Green);
//! assert!(render::markdown(&review).contains("no model reviewed"));
//! # Ok::<(), werkrevisor_core::DiffError>(())
//! ```
//!
//! | Implement | To |
//! |---|---|
//! | [`Rule`] | give reasons of your own |
//! | [`Source`] | let the rules read whole files and the repository's config |
//! | [`ModelClient`], [`Judge`] | have a model review, and its findings rated |
//! | [`checks::CheckRunner`], [`checks::CheckRule`] | run the change, and read the reports |
//! | [`Redactor`], [`Ledger`] | take secrets out, and tell what other reviews have spent |
//!
//! What this documentation shows keeps working in later releases. What it hides, such as the module
//! `internal`, serves werkrevisor's own crates and is no API.

/// The hidden lines that give an example its `reviewer`, since the built-in rules are not here.
macro_rules! example_reviewer {
    () => {
        "# struct KeepAll;
# impl werkrevisor_core::Redactor for KeepAll {
#     fn redact<'a>(&self, text: &'a str) -> std::borrow::Cow<'a, str> { text.into() }
# }
# let redactor = std::sync::Arc::new(KeepAll);
# let reviewer = werkrevisor_core::Reviewer::new(Default::default(), Vec::new(), redactor);"
    };
}
use example_reviewer;

mod change;
pub mod checks;
pub mod config;
#[doc(hidden)]
pub mod internal;
mod model;
pub mod render;
mod reviewer;
mod rules;
mod source;
#[cfg(any(test, feature = "testing"))]
#[doc(hidden)]
pub mod testing;
mod text;
mod usage;
mod verdict;

pub use async_trait::async_trait;
pub use change::{
    BinaryFormat, Change, CommitChange, CommitId, Content, DiffError, FileChange, FileMode,
    FileStatus, History, HistoryGap, Hunk, InputLimit, Kind, Line, LineEnding, LineKind, RepoPath,
    Side,
};
pub use config::paths::PathList;
pub use model::{
    Admission, CallFailure, DocumentCase, DocumentRating, FindingCase, Judge, Ledger, LedgerError,
    Meter, ModelAnswer, ModelClient, ModelFinding, ModelReport, Reduction, ReviewRequest, Spent,
};
pub use reviewer::{Reviewer, Screening};
pub use rules::{File, Note, Outcome, Rule, Subject};
pub use source::{
    DiffOnly, MAX_FILE_BYTES, ReadError, Redacted, Redactor, Snapshot, Source, TreeFile,
};
pub use usage::{Call, InvalidAmount, Purpose, ToolUse, Usage, Usd};
use verdict::codes;
pub use verdict::{
    Claim, DependencyChange, Earlier, Execution, Finding, FindingSource, Judgment, ModelReview,
    Reason, ReasonCode, Recheck, RecheckState, Recommendation, Review, ReviewedFile, Seen,
    Severity, Verdict,
};
