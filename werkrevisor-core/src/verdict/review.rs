//! The result of a review. Every report is a rendering of this one value.

use serde::{Deserialize, Serialize};

use super::{DependencyChange, Lookups};
use crate::verdict::check_report::CheckReport;
use crate::{
    CommitId, FileStatus, Finding, Kind, Reason, Recheck, RepoPath, ToolUse, Usage, Verdict,
};

/// The verdict on one change, with all that led to it. Serialized, it is the JSON report.
///
/// ```
/// use werkrevisor_core::{Kind, Review, render};
///
#[doc = example_reviewer!()]
/// let review = reviewer.review_diff("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new\n")?;
/// assert_eq!((review.kind, review.files[0].added), (Some(Kind::Main), 1));
/// assert_eq!(serde_json::from_str::<Review>(&render::json(&review))?, review);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Review {
    /// The version of the JSON format: [`Review::SCHEMA`].
    pub schema: u32,
    /// The colour of the worst reason.
    pub verdict: Verdict,
    /// The merge base.
    pub base: Option<CommitId>,
    /// The reviewed commit.
    pub head: Option<CommitId>,
    /// Whether uncommitted work on top of `head` was reviewed with it.
    pub uncommitted: bool,
    /// The kind of the change; none if it is empty.
    pub kind: Option<Kind>,
    /// Whether a model reviewed, or why not.
    pub model_review: ModelReview,
    /// Whether the checks ran, or why not.
    #[serde(default)]
    pub execution: Execution,
    /// The most cautious advice of the model.
    pub recommendation: Option<Recommendation>,
    /// Every changed file.
    pub files: Vec<ReviewedFile>,
    /// All reasons and hints, the worst first.
    pub reasons: Vec<Reason>,
    /// All findings, from high to low severity.
    pub findings: Vec<Finding>,
    /// The first 100 changed packages, those with an obstacle first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<DependencyChange>,
    /// What came of looking them up.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lookups: Option<Lookups>,
    /// What the model says of earlier findings: one answer from each call that was asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Recheck>,
    /// The first 200 things that the model and the judge looked up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub looked_up: Vec<ToolUse>,
    /// The reports of the checks, without secrets.
    #[serde(default)]
    pub checks: Vec<CheckReport>,
    /// How many of the findings a report for humans lists, beside the critical ones and the infos.
    pub max_findings: u32,
    /// Whether a prompt that was too large cost the review its selected excerpts.
    pub excerpt_discarded: bool,
    /// What the review spent.
    pub usage: Usage,
}

impl Review {
    /// The version of the JSON format. Fields are only ever added within one version.
    pub const SCHEMA: u32 = 1;

    /// The ERROR of a commit that could not be reviewed at all.
    #[doc(hidden)]
    pub fn failed(head: CommitId, reason: Reason) -> Self {
        Self {
            schema: Self::SCHEMA,
            verdict: Verdict::Error,
            base: None,
            head: Some(head),
            uncommitted: false,
            kind: None,
            model_review: ModelReview::Incomplete,
            execution: Execution::Off,
            recommendation: None,
            files: Vec::new(),
            reasons: vec![reason],
            findings: Vec::new(),
            dependencies: Vec::new(),
            lookups: None,
            earlier: Vec::new(),
            looked_up: Vec::new(),
            checks: Vec::new(),
            max_findings: 0,
            excerpt_discarded: false,
            usage: Usage::default(),
        }
    }

    /// Whether a part of the review failed, even if the verdict is the worse RED.
    pub fn has_error(&self) -> bool {
        self.reasons.iter().any(|reason| reason.verdict == Verdict::Error)
    }

    /// Whether there was nothing to review.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.has_error()
    }
}

/// Whether a model reviewed a change, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelReview {
    /// No model was to be asked: the rules alone decide, over the diff and any checks.
    RulesOnly,
    /// The rules already block the change, so no call was paid for.
    Skipped,
    /// The change is empty, or has nothing that a model needs to see or can read.
    NothingToShow,
    /// A call gave no review.
    Incomplete,
    /// Every call gave a complete, valid answer.
    Complete,
}

/// Whether the checks ran on a change, or why not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Execution {
    /// No check was to run.
    #[default]
    Off,
    /// The rules over the diff already stop the change, or it is empty.
    Skipped,
    /// They were asked for. Their reports tell what came of it.
    Ran,
    /// The change has only files of `[checks] skip_kinds`.
    Spared,
}

/// A changed file, and what the model got of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReviewedFile {
    /// The path at the head; for a deleted file, the path that it had.
    pub path: RepoPath,
    /// The path at the base, for a renamed or copied file.
    pub old_path: Option<RepoPath>,
    /// Added, deleted and so on.
    pub status: FileStatus,
    /// What the file is for.
    pub kind: Kind,
    /// The number of added lines.
    pub added: u32,
    /// The number of removed lines.
    pub removed: u32,
    /// What the model got of it; none without a model review.
    pub seen: Option<Seen>,
}

/// What the model got of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Seen {
    /// The diff and the whole file.
    Full,
    /// The diff and more of the file.
    Excerpt,
    /// The diff.
    Diff,
    /// Nothing, and the file needs no review.
    Exempt,
    /// Not all of its diff.
    Unseen,
}

/// The model's advice on merging. A later variant is more cautious.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recommendation {
    /// Nothing stands against it.
    #[default]
    SafeToMerge,
    /// A human might look first.
    MergeWithCaution,
    /// Not as it is.
    ChangesRequired,
}
