//! The port of deterministic rules.

pub(crate) mod releases;
mod subject;

use std::collections::BTreeMap;

use jiff::Timestamp;
use releases::{Dependencies, Facts, Query};
pub use subject::{File, Subject};

use crate::{Reason, ReasonCode, RepoPath, Side, codes};

/// A deterministic check of a change. Only a rule can give RED.
///
/// ```
/// use werkrevisor_core::{FileStatus, Outcome, ReasonCode, Rule, Subject, Verdict};
///
/// const GONE: ReasonCode = ReasonCode::new("file_deleted", Verdict::Yellow, "A file is gone.");
///
/// struct Deletions;
///
/// impl Rule for Deletions {
///     fn check(&self, subject: &Subject, outcome: &mut Outcome) {
///         let deleted = subject.files().filter(|file| file.status == FileStatus::Deleted);
///         outcome.extend(deleted.map(|file| GONE.reason("is deleted").at(&file.path)));
///     }
///
///     fn codes(&self) -> &'static [ReasonCode] {
///         &[GONE]
///     }
/// }
///
#[doc = example_reviewer!()]
/// let diff = "--- a/x.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n";
/// let review = reviewer.with_rule(Deletions).review_diff(diff)?;
/// assert!(review.reasons[0].is(&GONE));
/// # Ok::<(), werkrevisor_core::DiffError>(())
/// ```
pub trait Rule: Send + Sync {
    /// Looks at `subject` and adds what it finds to `outcome`.
    ///
    /// With only a diff, [`File::text`] has just the added and deleted files. The rule then works
    /// from the hunks, and gives no RED that it cannot be sure of.
    fn check(&self, subject: &Subject, outcome: &mut Outcome);

    /// Whether the rule reads the whole text of `file` on `side`. It is loaded before any check.
    fn needs(&self, _file: File<'_>, _side: Side) -> bool {
        false
    }

    /// Decides again on the `facts` that it has asked for in `outcome`.
    #[doc(hidden)]
    fn check_releases(
        &self,
        _subject: &Subject,
        _facts: &BTreeMap<Query, Facts>,
        _now: Timestamp,
        _outcome: &mut Outcome,
    ) {
    }

    /// The codes of the reasons that it can give. SARIF describes a reason only by one of these.
    fn codes(&self) -> &'static [ReasonCode] {
        &[]
    }
}

/// What the rules found. A rule can add to it, but neither see nor take back what is there.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub(crate) reasons: Vec<Reason>,
    pub(crate) notes: Vec<Note>,
    pub(crate) holds_secret: bool,
    #[doc(hidden)]
    pub dependencies: Dependencies,
}

impl Outcome {
    /// Adds a reason. The code `model_finding` is the model's, and becomes `own_model_finding`.
    pub fn report(&mut self, mut reason: Reason) {
        // Reports leave out a reason that stands for a finding, and a rule has no finding to show.
        reason.finding = None;
        if reason.is(&codes::MODEL_FINDING) {
            reason.code.insert_str(0, "own_");
        }
        self.reasons.push(reason);
    }

    /// Takes back the reasons that only stood in for a look-up.
    #[doc(hidden)]
    pub fn withdraw(&mut self, code: &ReasonCode) {
        self.reasons.retain(|reason| !reason.is(code));
    }

    /// Tells the review model what to check in the file at `path`.
    ///
    /// The instruction is fixed text, so that nothing an author wrote can become one.
    pub fn instruct_model(&mut self, path: &RepoPath, instruction: &'static str) {
        self.notes.push(Note { path: path.clone(), instruction });
    }

    /// Notes that the diff holds a secret, so that no whole files are collected for a model.
    pub fn mark_secret(&mut self) {
        self.holds_secret = true;
    }
}

impl Extend<Reason> for Outcome {
    fn extend<I: IntoIterator<Item = Reason>>(&mut self, reasons: I) {
        reasons.into_iter().for_each(|reason| self.report(reason));
    }
}

/// A rule's instruction to the review model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The file that it is about.
    pub path: RepoPath,
    /// What to check there.
    pub instruction: &'static str,
}
