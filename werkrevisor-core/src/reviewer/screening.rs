use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use super::coverage;
use crate::checks::Progress;
use crate::config::Allow;
use crate::model::Masked;
use crate::source::{Files, redact_in_place};
use crate::text::shorten;
use crate::verdict::Lifts;
use crate::{
    DependencyChange, Earlier, Execution, File, Ledger, Meter, ModelReport, ModelReview, Outcome,
    Reason, Redactor, RepoPath, Review, ReviewRequest, ReviewedFile, Subject, Usage, Verdict,
};

const MAX_ROWS: usize = 100;
const MAX_CELL_CHARS: usize = 200;

/// A change after the rules and before the checks and the model.
pub struct Screening {
    subject: Arc<Subject>,
    files: Files,
    outcome: Outcome,
    meter: Meter,
    lifts: Lifts,
    earlier: Vec<Earlier>,
    /// Only a review by a model needs it.
    masked: OnceLock<Masked>,
    pub(super) progress: Progress,
}

impl Screening {
    pub(super) fn new(
        subject: Subject,
        files: Files,
        outcome: Outcome,
        progress: Progress,
    ) -> Self {
        let meter = Meter::new(subject.config().budget);
        Self {
            subject: Arc::new(subject),
            files,
            outcome,
            meter,
            lifts: Lifts::default(),
            earlier: Vec::new(),
            masked: OnceLock::new(),
            progress,
        }
    }

    /// Counts what `ledger` knows against the budgets for the pull request and the day.
    #[must_use]
    pub fn with_ledger(mut self, ledger: Arc<dyn Ledger>) -> Self {
        self.meter.use_ledger(ledger);
        self
    }

    /// Has the model say whether these findings of earlier reviews are fixed.
    #[must_use]
    pub fn with_earlier(self, earlier: Vec<Earlier>) -> Self {
        Self { earlier, ..self }
    }

    /// Turns the RED reasons with these [keys](Reason::key) into YELLOW ones, so that the review
    /// can go on. That goes for those that the checks will give, too.
    #[doc(hidden)]
    pub fn lift(&mut self, keys: &BTreeSet<String>, by: &str) {
        keys.iter().for_each(|key| self.lifts.add(key, by));
        let mut reasons = std::mem::take(&mut self.outcome.reasons);
        for reason in &mut reasons {
            self.apply_lifts(reason);
        }
        self.outcome.reasons = reasons;
    }

    /// Who is told what the checks of this review are doing.
    #[doc(hidden)]
    pub fn progress_mut(&mut self) -> &mut Progress {
        &mut self.progress
    }

    /// What the rules have found, for a gate that knows more than they do.
    #[doc(hidden)]
    pub fn reasons_mut(&mut self) -> &mut Vec<Reason> {
        &mut self.outcome.reasons
    }

    pub(super) fn parts_mut(&mut self) -> (&Subject, &mut Outcome) {
        (&self.subject, &mut self.outcome)
    }

    /// The files that only lack these words in `[dependencies] allow`.
    #[doc(hidden)]
    pub fn lacking_allowances(&self) -> &BTreeMap<RepoPath, BTreeSet<Allow>> {
        &self.outcome.dependencies.lacking
    }

    /// One row for each release, however many files name it. A range makes way for its release.
    fn dependency_rows(&self) -> Vec<DependencyChange> {
        let mut updates = Vec::from_iter(&self.outcome.dependencies.updates);
        let looked_up: HashSet<_> =
            updates.iter().filter(|it| it.query.is_some()).map(|it| &it.row.package).collect();
        updates.retain(|it| {
            it.query.is_some() || it.row.obstacle.is_some() || !looked_up.contains(&it.row.package)
        });
        updates.sort_by_key(|it| (it.row.obstacle.is_none(), it.query.is_none()));
        let mut known = HashSet::new();
        let rows = updates
            .into_iter()
            .map(|it| &it.row)
            .filter(|row| known.insert((&row.package, &row.to)));
        let safe = |text: &mut String| {
            *text = shorten(&self.files.redactor.redact(text), MAX_CELL_CHARS).into_owned()
        };
        let rows = rows.take(MAX_ROWS).cloned().map(|mut row| {
            [&mut row.from, &mut row.to, &mut row.obstacle]
                .into_iter()
                .flatten()
                .chain([&mut row.package])
                .for_each(safe);
            redact_path(&mut row.path, &*self.files.redactor);
            row
        });
        rows.collect()
    }

    /// A key is that of the reason as it was shown, without secrets.
    pub(super) fn apply_lifts(&self, reason: &mut Reason) -> bool {
        if reason.verdict == Verdict::Red {
            redact_reason(reason, &*self.files.redactor);
        }
        self.lifts.apply(reason)
    }

    /// Whether the change is worth running: it is not empty, and the rules do not stop it.
    pub(super) fn is_worth_running(&self) -> bool {
        self.why_no_model() != Some(ModelReview::Skipped) && self.subject.files().len() > 0
    }

    pub(super) fn has_only_skipped_kinds(&self) -> bool {
        let skipped = &self.subject.config().checks.skip_kinds;
        self.subject.files().flat_map(File::kinds).all(|kind| skipped.contains(&kind))
    }

    /// The review by the rules alone.
    pub fn into_review(self) -> Review {
        self.conclude(self.draft(ModelReview::RulesOnly))
    }

    /// Why a model would not be asked about this change.
    pub fn why_no_model(&self) -> Option<ModelReview> {
        if Verdict::of(&self.outcome.reasons) >= Verdict::Error {
            Some(ModelReview::Skipped)
        } else if self.subject.files().any(File::needs_model) {
            None
        } else {
            Some(ModelReview::NothingToShow)
        }
    }

    /// What a model client gets.
    pub fn request(&self) -> ReviewRequest<'_> {
        ReviewRequest {
            subject: &self.subject,
            source: &self.files.source,
            files: &self.files,
            notes: &self.outcome.notes,
            earlier: &self.earlier,
            is_second_look: false,
            holds_secret: self.outcome.holds_secret,
            redactor: &*self.files.redactor,
            meter: &self.meter,
            masked: &self.masked,
        }
    }

    /// The review so far: the files and the rules' reasons, with no verdict yet.
    pub(super) fn draft(&self, model_review: ModelReview) -> Review {
        let change = self.subject.change();
        let files = self.subject.files().map(|file| ReviewedFile {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            status: file.status,
            kind: file.kind(),
            added: file.added(),
            removed: file.removed(),
            seen: None,
        });
        let mut draft = Review {
            schema: Review::SCHEMA,
            verdict: Verdict::Error,
            base: change.base.clone(),
            head: change.head.clone(),
            uncommitted: change.uncommitted,
            kind: self.subject.kind(),
            model_review,
            execution: Execution::Off,
            recommendation: None,
            files: files.collect(),
            reasons: self.outcome.reasons.clone(),
            findings: Vec::new(),
            dependencies: self.dependency_rows(),
            lookups: self.outcome.dependencies.lookups.clone(),
            earlier: Vec::new(),
            looked_up: Vec::new(),
            checks: Vec::new(),
            max_findings: self.subject.config().review.max_findings,
            excerpt_discarded: false,
            usage: Usage::default(),
        };
        if model_review == ModelReview::NothingToShow {
            coverage::account(&mut draft, &self.request(), &ModelReport::default());
        }
        draft
    }

    pub(super) fn conclude(&self, mut review: Review) -> Review {
        review.reasons.iter_mut().for_each(|reason| redact_reason(reason, &*self.files.redactor));
        let files =
            review.files.iter_mut().flat_map(|file| [Some(&mut file.path), file.old_path.as_mut()]);
        let findings = review.findings.iter_mut().map(|finding| finding.path.as_mut());
        files.chain(findings).flatten().for_each(|path| redact_path(path, &*self.files.redactor));
        review.reasons.sort_by_key(|reason| Reverse(reason.verdict));
        review.verdict = Verdict::of(&review.reasons);
        review.usage = self.meter.usage();
        review.looked_up.extend(self.meter.tool_uses());
        review
    }
}

fn redact_reason(reason: &mut Reason, redactor: &dyn Redactor) {
    redact_in_place(&mut reason.message, redactor);
    reason.path.iter_mut().for_each(|path| redact_path(path, redactor));
}

fn redact_path(path: &mut RepoPath, redactor: &dyn Redactor) {
    if let Cow::Owned(redacted) = redactor.redact(path.as_str()) {
        *path = redacted.as_str().into();
    }
}
