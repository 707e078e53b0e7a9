//! Types, ports and decisions of the werkrevisor review gate.
//!
//! A [`Reviewer`] takes a [`Change`] through its [`Rule`]s and a [`ModelClient`] to a [`Review`].
//! This crate knows no network, file system, clock, environment or async runtime. The same inputs
//! give the same verdict.

mod assess;
mod cache;
pub mod calibration;
mod change;
pub mod checks;
mod checkup;
pub mod codes;
pub mod config;
mod diff;
pub mod dry_run;
pub mod evaluation;
mod finding;
pub mod forge;
pub mod gate;
mod judge;
mod judging;
mod kind;
mod masked;
mod meter;
mod model;
mod money;
mod paths;
mod place;
mod reason;
mod record;
mod redact;
pub mod render;
mod review;
mod reviewer;
mod rule;
mod sheet;
mod source;
mod subject;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod text;
mod usage;
mod verdict;

pub use cache::{Cache, CacheKey};
pub use change::{
    BinaryFormat, Change, CommitChange, CommitId, Content, FileChange, FileMode, FileStatus,
    History, HistoryGap, Hunk, InputLimit, Line, LineEnding, LineKind, RepoPath, Side,
};
pub use checkup::{Checkup, Diagnosis, Health};
pub use diff::DiffError;
pub use finding::{Claim, Finding, FindingSource, Judgment, Severity};
pub use judge::{DocumentCase, DocumentRating, FindingCase, Judge};
pub use kind::Kind;
pub use meter::{Admission, Ledger, LedgerError, Meter, Spent};
pub use model::{
    CallFailure, ModelAnswer, ModelClient, ModelFinding, ModelReport, Recommendation, Reduction,
    ReviewRequest, Seen,
};
pub use money::{InvalidAmount, Usd};
pub use paths::{Glob, PathList};
pub use reason::{Reason, ReasonCode};
pub use record::UsageRecord;
pub use redact::{Redacted, Redactor};
pub use review::{Execution, ModelReview, Review, ReviewedFile};
pub use reviewer::{Reviewer, Screening};
pub use rule::{Note, Outcome, Rule};
pub use sheet::ListError;
pub use source::{DiffOnly, MAX_FILE_BYTES, ReadError, Snapshot, Source, TreeFile};
pub use subject::{File, Subject};
pub use usage::{Call, Purpose, Usage};
pub use verdict::Verdict;
