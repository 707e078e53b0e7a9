//! The deterministic rules of the werkrevisor review gate.
//!
//! They are synchronous and know no network, file system, clock or environment.
//! This crate is the only dependency that a tool needs to go from a diff to a verdict:
//!
//! ```
//! use werkrevisor_rules::{HostConfig, Verdict, render, reviewer};
//!
//! let diff = "--- a/Dockerfile\n+++ b/Dockerfile\n@@ -1 +1 @@\n-USER app\n+USER root\n";
//! let review = reviewer(HostConfig::default()).review_diff(diff)?;
//! print!("{}", render::markdown(&review));
//!
//! assert_eq!(review.verdict, Verdict::Yellow);
//! assert_eq!(review.reasons[0].code, "dangerous_path");
//! # Ok::<(), werkrevisor_rules::DiffError>(())
//! ```
//!
//! # A rule of your own
//!
//! Its reasons count like the built-in ones, appear in every report and pass redaction.
//!
//! ```
//! use werkrevisor_rules::{Outcome, ReasonCode, Rule, Subject, Verdict, reviewer};
//!
//! const DEBUG: ReasonCode = ReasonCode::new("debug_print", Verdict::Yellow, "A dbg! was left in.");
//!
//! struct NoDebugPrints;
//!
//! impl Rule for NoDebugPrints {
//!     fn check(&self, subject: &Subject, outcome: &mut Outcome) {
//!         for file in subject.files() {
//!             for (number, _) in file.added_lines().filter(|(_, text)| text.contains("dbg!(")) {
//!                 outcome.report(DEBUG.reason("remove the dbg!").at(&file.path).on_line(number));
//!             }
//!         }
//!     }
//!
//!     fn codes(&self) -> &'static [ReasonCode] {
//!         &[DEBUG]
//!     }
//! }
//!
//! let reviewer = reviewer("[size]\nmax_files = 10".parse()?).with_rule(NoDebugPrints);
//! let review = reviewer.review_diff("--- a/a.rs\n+++ b/a.rs\n@@ -7 +7 @@\n-f(x);\n+dbg!(x);\n")?;
//! assert!(review.reasons[0].is(&DEBUG));
//! assert_eq!(review.reasons[0].line, Some(7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Whole files
//!
//! With a [`Source`], the rules also read whole files and the repository's own config.
//!
//! ```
//! use std::sync::Arc;
//!
//! use werkrevisor_rules::{
//!     Change, File, HostConfig, Outcome, ReadError, ReasonCode, RepoPath, Rule, Side, Snapshot,
//!     Source, Subject, Verdict, reviewer,
//! };
//!
//! const UNLICENSED: ReasonCode =
//!     ReasonCode::new("unlicensed", Verdict::Yellow, "A file has no licence header.");
//!
//! struct Headers;
//!
//! impl Rule for Headers {
//!     fn needs(&self, file: File<'_>, side: Side) -> bool {
//!         side == Side::New && file.path.extension() == "py"
//!     }
//!
//!     fn check(&self, subject: &Subject, outcome: &mut Outcome) {
//!         for file in subject.files().filter(|file| self.needs(*file, Side::New)) {
//!             if file.text(Side::New).is_some_and(|text| !text.starts_with("# SPDX")) {
//!                 outcome.report(UNLICENSED.reason("add the SPDX line").at(&file.path));
//!             }
//!         }
//!     }
//!
//!     fn codes(&self) -> &'static [ReasonCode] {
//!         &[UNLICENSED]
//!     }
//! }
//!
//! /// Each file with its text at the base and at the head.
//! struct Files(Vec<(&'static str, &'static str, &'static str)>);
//!
//! impl Source for Files {
//!     fn list(&self, _: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
//!         Ok(self.0.iter().map(|file| file.0.into()).collect())
//!     }
//!
//!     fn read(&self, at: Snapshot, paths: &[&RepoPath], max_bytes: usize) -> Vec<Result<String, ReadError>> {
//!         let read = |path: &&RepoPath| {
//!             let file = self.0.iter().find(|file| file.0 == path.as_str());
//!             let &(_, base, head) = file.ok_or(ReadError::NotFound)?;
//!             let text = if at == Snapshot::Head { head } else { base };
//!             if text.len() > max_bytes { Err(ReadError::TooLarge { max_bytes }) } else { Ok(text.into()) }
//!         };
//!         paths.iter().map(read).collect()
//!     }
//! }
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let change = Change::from_diff("--- a/a.py\n+++ b/a.py\n@@ -2 +2 @@\n-x = 1\n+x = 2\n")?;
//!     let files = Files(vec![("a.py", "import os\nx = 1\n", "import os\nx = 2\n")]);
//!     let reviewer = reviewer(HostConfig::default()).with_rule(Headers);
//!     let review = reviewer.screen(change, Arc::new(files)).into_review();
//!     assert!(review.reasons[0].is(&UNLICENSED));
//!     Ok(())
//! }
//! ```
//!
//! The ports of a model, a judge and a runner of checks, and the reports of the checks, are in
//! [`werkrevisor_core`], which this crate re-exports.
//!
//! What this documentation shows keeps working in later releases. What it hides is no API.

mod change_kind;
mod checks;
mod conflict_marker;
mod custom_rule;
mod dangerous_path;
mod db_schema;
mod dependencies;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod hidden_unicode;
mod markdown;
mod pr_documents;
mod repository_config;
mod secret;
mod secret_scan;
mod size_files;
mod size_lines;
#[cfg(test)]
mod test_support;
mod test_weakened;
#[cfg(feature = "testing")]
pub mod testing;
mod unreviewable_change;
mod writing;

use std::sync::Arc;

pub use secret_scan::SecretRedactor;
pub use werkrevisor_core::config::{ConfigError, HostConfig};
use werkrevisor_core::internal::text;
pub use werkrevisor_core::{
    self, BinaryFormat, Call, Change, Claim, CommitChange, CommitId, Content, DependencyChange,
    DiffError, DiffOnly, Execution, File, FileChange, FileMode, FileStatus, Finding, FindingSource,
    History, HistoryGap, Hunk, InputLimit, Judgment, Kind, Line, LineEnding, LineKind,
    MAX_FILE_BYTES, ModelReview, Outcome, PathList, Purpose, ReadError, Reason, ReasonCode,
    Recommendation, Redactor, RepoPath, Review, ReviewedFile, Reviewer, Rule, Screening, Seen,
    Severity, Side, Snapshot, Source, Subject, TreeFile, Usage, Usd, Verdict, config, render,
};

/// Runs the Rust blocks of the manual's page. The file is a link, which packaging resolves.
#[cfg(doctest)]
#[doc = include_str!("../embedding.md")]
struct Manual;

/// A reviewer with all built-in rules and neither a model nor a runner of checks.
pub fn reviewer(host: HostConfig) -> Reviewer {
    Reviewer::new(host, all(), Arc::new(SecretRedactor)).with_check_rules(checks::all())
}

/// The codes of all built-in reasons, the pipeline's too, from the worst colour to the hints.
pub fn reason_codes() -> Vec<ReasonCode> {
    reviewer(HostConfig::default()).codes()
}

/// A message without secrets, and with no control character but the line break. It is no API.
#[doc(hidden)]
pub fn fit_for_terminal(message: &str) -> String {
    SecretRedactor.redact(message).lines().map(text::printable).collect::<Vec<_>>().join("\n")
}

fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::new(repository_config::RepositoryConfigRule),
        Box::new(conflict_marker::ConflictMarker),
        Box::new(pr_documents::PrDocuments),
        Box::new(hidden_unicode::HiddenUnicode),
        Box::new(secret::Secrets),
        // The next one and that of the kinds go by what it allows.
        Box::new(dependencies::Dependencies),
        Box::new(dangerous_path::DangerousPath),
        Box::new(db_schema::DbSchema),
        Box::new(unreviewable_change::UnreviewableChange),
        Box::new(test_weakened::TestWeakened),
        Box::new(custom_rule::CustomRules),
        Box::new(change_kind::ChangeKind),
        Box::new(size_lines::SizeLines),
        Box::new(size_files::SizeFiles),
        Box::new(writing::WritingRule),
    ]
}
