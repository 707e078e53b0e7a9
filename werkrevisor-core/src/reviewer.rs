//! The pipeline: rules, then the checks beside the model and its judge, then the verdict.

mod asking;
mod assess;
mod checking;
mod coverage;
mod judging;
mod keeping;
mod looking_up;
mod place;
mod screening;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use checking::Checked;
use futures_util::future::join;
pub use screening::Screening;

use crate::checks::{CheckRule, CheckRunner, Phase, Progress};
use crate::config::HostConfig;
use crate::model::mask_quoted_lines;
use crate::rules::releases::PackageIndex;
use crate::source::{Files, WithOwnSecrets};
use crate::{
    Change, DiffError, DiffOnly, Execution, File, Judge, ModelClient, ModelReview, Outcome,
    ReasonCode, Redactor, Review, Rule, Side, Source, Subject, codes,
};

/// Reviews the changes of one repository.
///
/// [`screen`](Self::screen) runs the rules. From there, [`Screening::into_review`] concludes at
/// once, and [`complete`](Self::complete) awaits the checks, the model and the judge.
///
/// ```
/// use std::sync::Arc;
/// use werkrevisor_core::{Change, DiffOnly, ModelReview};
///
#[doc = example_reviewer!()]
/// let change = Change::from_diff("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new\n")?;
/// let review = reviewer.screen(change, Arc::new(DiffOnly)).into_review();
/// assert_eq!(review.model_review, ModelReview::RulesOnly);
/// # Ok::<(), werkrevisor_core::DiffError>(())
/// ```
pub struct Reviewer {
    host: HostConfig,
    rules: Vec<Box<dyn Rule>>,
    redactor: Arc<dyn Redactor>,
    model: Option<Arc<dyn ModelClient>>,
    judge: Option<Arc<dyn Judge>>,
    checks: Option<Arc<dyn CheckRunner>>,
    check_rules: Vec<Box<dyn CheckRule>>,
    progress: Progress,
    index: Option<Arc<dyn PackageIndex>>,
}

impl Reviewer {
    /// A reviewer with these rules and no model.
    pub fn new(host: HostConfig, rules: Vec<Box<dyn Rule>>, redactor: Arc<dyn Redactor>) -> Self {
        Self {
            host,
            rules,
            redactor,
            model: None,
            judge: None,
            checks: None,
            check_rules: Vec::new(),
            progress: Progress::default(),
            index: None,
        }
    }

    /// Adds a rule.
    #[must_use]
    pub fn with_rule(mut self, rule: impl Rule + 'static) -> Self {
        self.rules.push(Box::new(rule));
        self
    }

    /// Has `model` review what the rules do not block.
    #[must_use]
    pub fn with_model(mut self, model: Arc<dyn ModelClient>) -> Self {
        self.model = Some(model);
        self
    }

    /// Has `judge` rate the model's findings and the change's PR documents.
    #[must_use]
    pub fn with_judge(mut self, judge: Arc<dyn Judge>) -> Self {
        self.judge = Some(judge);
        self
    }

    /// Has `checks` run what the rules over the diff do not block.
    #[must_use]
    pub fn with_checks(mut self, checks: Arc<dyn CheckRunner>) -> Self {
        self.checks = Some(checks);
        self
    }

    /// Tells `listener` what the checks of each review are doing. It must not block.
    #[must_use]
    pub fn with_progress(mut self, listener: impl Fn(Phase) + Send + Sync + 'static) -> Self {
        self.progress.listen(listener);
        self
    }

    /// Has `index` tell the rules about the releases that a change brings in.
    #[doc(hidden)]
    #[must_use]
    pub fn with_index(mut self, index: Arc<dyn PackageIndex>) -> Self {
        self.index = Some(index);
        self
    }

    /// Adds rules over the reports of the checks.
    #[must_use]
    pub fn with_check_rules(mut self, rules: impl IntoIterator<Item = Box<dyn CheckRule>>) -> Self {
        self.check_rules.extend(rules);
        self
    }

    /// Also redacts the values of the variables that hold our own keys and tokens. `env` looks one up.
    #[must_use]
    pub fn hiding_own_secrets(mut self, env: &dyn Fn(&str) -> Option<String>) -> Self {
        // A local server's dummy key is an ordinary word, and line breaks must stay.
        let is_secret = |value: &String| value.len() >= 16 && !value.contains('\n');
        let values =
            self.host.secret_variables().filter_map(env).map(|value| value.trim().to_owned());
        let secrets: Vec<_> = values.filter(is_secret).collect();
        if !secrets.is_empty() {
            self.redactor = Arc::new(WithOwnSecrets { inner: self.redactor, secrets });
        }
        self
    }

    /// The host's config for this repository.
    pub fn host(&self) -> &HostConfig {
        &self.host
    }

    /// `text` without the secrets that this reviewer knows.
    pub fn redact(&self, text: &str) -> String {
        self.redactor.redact(text).into_owned()
    }

    /// The codes of all reasons that it can give, from the worst colour to the hints.
    pub fn codes(&self) -> Vec<ReasonCode> {
        let of_rules = self.rules.iter().flat_map(|rule| rule.codes());
        let of_checks = self.check_rules.iter().flat_map(|rule| rule.codes());
        let all = codes::ALL.iter().chain(of_checks).chain(of_rules);
        // SARIF allows each name only once. The first stays, so an added rule redefines none.
        let mut names = HashSet::new();
        let mut codes: Vec<_> = all.filter(|code| names.insert(code.name)).copied().collect();
        codes.sort_by_key(|code| (Reverse(code.verdict), code.name));
        codes
    }

    /// The review of a diff text by the rules alone, even where there is a model.
    ///
    /// # Errors
    ///
    /// [`Change::from_diff`] cannot read the text.
    pub fn review_diff(&self, diff: impl AsRef<[u8]>) -> Result<Review, DiffError> {
        Ok(self.screen(Change::from_diff(diff)?, Arc::new(DiffOnly)).into_review())
    }

    /// Runs the rules. This is the synchronous first half of a review.
    pub fn screen(&self, change: Change, source: Arc<dyn Source>) -> Screening {
        let mut subject = Subject::new(change, &self.host, &source);
        let files = Files::new(source, self.redactor.clone());
        for side in [Side::Old, Side::New] {
            let needed = |file: File<'_>| self.rules.iter().any(|rule| rule.needs(file, side));
            subject.load_texts(side, &files, needed);
        }
        let mut outcome = Outcome::default();
        if let Some(limit) = subject.change().exceeded {
            let message = format!("the change has more than {limit}; check the base, or split it");
            outcome.report(codes::INPUT_TOO_LARGE.reason(message));
        }
        outcome.extend(subject.files().filter_map(coverage::unreadable_for_rules));
        for rule in &self.rules {
            rule.check(&subject, &mut outcome);
        }
        if outcome.holds_secret {
            mask_quoted_lines(&mut outcome.reasons, subject.change(), &files);
        }
        Screening::new(subject, files, outcome, self.progress.clone())
    }

    /// Has the checks run and the model review a screened change, as far as there are any and the
    /// rules do not block the change.
    pub async fn complete(&self, mut screening: Screening) -> Review {
        self.look_up(&mut screening, None).await;
        let checking = self.check(&screening, self.model.as_deref());
        let (draft, checked) = join(self.review_by_model(&screening), checking).await;
        self.conclude(&screening, draft, checked)
    }

    /// Has the checks run, and takes all that costs money from `earlier`, a review of the same edits.
    #[doc(hidden)]
    pub async fn complete_from(&self, mut screening: Screening, earlier: &Review) -> Review {
        self.look_up(&mut screening, earlier.lookups.as_ref()).await;
        let checked = self.check(&screening, None).await;
        self.conclude(&screening, keeping::draft(&screening, earlier), checked)
    }

    async fn check(
        &self,
        screening: &Screening,
        model: Option<&dyn ModelClient>,
    ) -> Option<Checked> {
        if !screening.is_worth_running() || screening.has_only_skipped_kinds() {
            return None;
        }
        let runner = self.checks.as_deref()?;
        Some(checking::run(runner, &self.check_rules, model, screening).await)
    }

    fn conclude(
        &self,
        screening: &Screening,
        mut draft: Review,
        checked: Option<Checked>,
    ) -> Review {
        match checked {
            Some(checked) => checked.add_to(&mut draft, screening),
            None if self.checks.is_some() && !screening.is_worth_running() => {
                draft.execution = Execution::Skipped;
            }
            None if self.checks.is_some() => draft.execution = Execution::Spared,
            None => {}
        }
        screening.conclude(draft)
    }

    /// The draft of the review, with what the model and the judge say.
    async fn review_by_model(&self, screening: &Screening) -> Review {
        match (&self.model, screening.why_no_model()) {
            (None, _) => screening.draft(ModelReview::RulesOnly),
            (Some(_), Some(why_not)) => screening.draft(why_not),
            (Some(model), None) => asking::draft(screening, &**model, self.judge.as_deref()).await,
        }
    }
}

#[cfg(test)]
mod tests;
