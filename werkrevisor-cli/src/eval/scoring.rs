//! How many known defects a config finds, at what cost, and whether its prompts show their context.

use serde::Serialize;
use werkrevisor_core::internal::codes;
use werkrevisor_core::{
    Change, CommitId, Finding, FindingSource, ModelReview, RepoPath, Review, Seen, Severity, Side,
    Usd, Verdict,
};

use super::defects::{Defect, Span};

/// A finding may miss the lines of a defect by this many.
pub(crate) const SLACK_LINES: u32 = 3;

/// The result of an evaluation. Serialized, it is the JSON report.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Evaluation<T: Trial> {
    /// The version of the JSON format.
    pub(crate) schema: u32,
    /// The names of the configs. Trials and totals are in this order.
    pub(crate) configs: Vec<String>,
    /// The commits, in the order of the list.
    pub(crate) commits: Vec<Case<T>>,
    pub(crate) totals: Vec<T::Total>,
    /// The commits that could not be replayed.
    pub(crate) skipped: Vec<SkippedCase>,
}

impl<T: Trial> Evaluation<T> {
    /// Sums up `commits`, each of which has one trial for each of `configs`.
    pub(crate) fn new(
        configs: Vec<String>,
        commits: Vec<Case<T>>,
        skipped: Vec<SkippedCase>,
    ) -> Self {
        let mut totals: Vec<_> = configs.iter().map(|_| T::Total::default()).collect();
        for case in &commits {
            case.trials.iter().zip(&mut totals).for_each(|(trial, total)| trial.add_to(total));
        }
        Self { schema: Review::SCHEMA, configs, commits, totals, skipped }
    }
}

/// What came of one commit under one config.
pub(crate) trait Trial {
    /// The sum over the commits.
    type Total: Clone + Default + Serialize + std::fmt::Debug;

    /// Counts this trial in.
    fn add_to(&self, total: &mut Self::Total);
}

/// A commit with its known defects.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Case<T> {
    /// `owner/name`
    pub(crate) repository: String,
    pub(crate) commit: CommitId,
    pub(crate) defects: Vec<Defect>,
    pub(crate) trials: Vec<T>,
}

/// A commit of the list that could not be replayed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct SkippedCase {
    /// `owner/name`
    pub(crate) repository: String,
    /// The commit, as the list names it.
    pub(crate) commit: String,
    pub(crate) cause: String,
}

/// The review of one commit under one config.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ReviewTrial {
    /// Whether the model reviewed. It is incomplete too if it did not get the file of a defect.
    pub(crate) model_review: ModelReview,
    pub(crate) verdict: Verdict,
    /// How many defects the commit is known to have.
    #[serde(skip)]
    known: usize,
    /// What kept the review from completing.
    pub(crate) cause: Option<String>,
    /// What a complete review found. Any other has no score, rather than one of zero.
    pub(crate) score: Option<Score>,
    pub(crate) cost_usd: Usd,
    pub(crate) milliseconds: u64,
    /// Whether any answer came from the cache, so that cost and time are too low.
    pub(crate) cached: bool,
}

/// The findings of a review, held against the known defects.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Score {
    /// For each defect, the colour of the finding that names it; none if it was missed.
    pub(crate) found: Vec<Option<Verdict>>,
    /// The findings of any severity that found no known defect.
    pub(crate) other_findings: usize,
}

/// The sum of one config's reviews.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ReviewTotal {
    /// The known defects whose commit ends GREEN, out of all but those whose review failed.
    pub(crate) defects_green: usize,
    pub(crate) defects: usize,
    /// The clean commits that do not end GREEN, out of all but those whose review failed.
    pub(crate) clean_not_green: usize,
    pub(crate) clean: usize,
    /// The known defects that were found.
    pub(crate) found: usize,
    /// The known defects of the complete reviews.
    pub(crate) known: usize,
    pub(crate) other_findings: usize,
    /// The commits without a complete review.
    pub(crate) not_reviewed: usize,
    /// The reviews with an answer from the cache.
    pub(crate) cached: usize,
    pub(crate) cost_usd: Usd,
    pub(crate) milliseconds: u64,
}

impl ReviewTrial {
    /// Holds the `review` of `change` against its `defects`.
    pub(crate) fn new(
        review: &Review,
        change: &Change,
        defects: &[Defect],
        milliseconds: u64,
    ) -> Self {
        let is_unseen = |path: &&RepoPath| {
            review.files.iter().any(|file| file.path == **path && file.seen == Some(Seen::Unseen))
        };
        let unseen = defects.iter().map(|defect| &defect.place.path).find(is_unseen);
        let stop = review
            .reasons
            .iter()
            .find(|reason| reason.verdict >= Verdict::Error || reason.is(&codes::BUDGET_EXHAUSTED));
        let stop = stop.map(|reason| format!("{}: {}", reason.code, reason.message));
        let (model_review, cause) = match (review.model_review, unseen) {
            (ModelReview::Complete, Some(path)) => {
                (ModelReview::Incomplete, Some(format!("the model did not see all of {path}")))
            }
            (state @ (ModelReview::Incomplete | ModelReview::Skipped), _) => (state, stop),
            (state, _) => (state, None),
        };
        Self {
            model_review,
            verdict: review.verdict,
            known: defects.len(),
            cause,
            score: (model_review == ModelReview::Complete)
                .then(|| Score::new(&review.findings, change, defects)),
            cost_usd: review.usage.cost_usd,
            milliseconds,
            cached: review.usage.calls.iter().any(|call| call.cached),
        }
    }
}

impl Score {
    fn new(findings: &[Finding], change: &Change, defects: &[Defect]) -> Self {
        // What the checks find says nothing about the model.
        let findings = findings.iter().filter(|it| it.source == FindingSource::Model);
        let names = |finding: &Finding, defect: &Defect| {
            finding.severity > Severity::Low
                && place_at_head(finding, change)
                    .is_some_and(|place| is_near(&place, &defect.place))
        };
        let colour =
            |defect| findings.clone().filter(|it| names(it, defect)).map(|it| it.verdict).max();
        let others = findings.clone().filter(|it| !defects.iter().any(|defect| names(it, defect)));
        Self { found: defects.iter().map(colour).collect(), other_findings: others.count() }
    }

    /// How many defects were found.
    pub(crate) fn found_count(&self) -> usize {
        self.found.iter().flatten().count()
    }
}

fn place_at_head(finding: &Finding, change: &Change) -> Option<Span> {
    let (mut path, start) = (finding.path.as_ref()?, finding.start_line?);
    let mut lines = [start, finding.end_line.unwrap_or(start)];
    if finding.side == Side::Old {
        let file = change.file_named(path)?;
        (path, lines) = (&file.path, lines.map(|line| file.line_at_head(line).unwrap_or(line)));
    }
    lines.sort_unstable();
    Some(Span { path: path.clone(), first_line: lines[0], last_line: lines[1] })
}

fn is_near(a: &Span, b: &Span) -> bool {
    let reaches = |a: &Span, b: &Span| a.last_line.saturating_add(SLACK_LINES) >= b.first_line;
    a.path == b.path && reaches(a, b) && reaches(b, a)
}

impl Trial for ReviewTrial {
    type Total = ReviewTotal;

    fn add_to(&self, total: &mut ReviewTotal) {
        match &self.score {
            Some(score) => {
                total.found += score.found_count();
                total.known += score.found.len();
                total.other_findings += score.other_findings;
            }
            None => total.not_reviewed += 1,
        }
        // An outage would else look like a config that lets nothing through.
        if self.model_review != ModelReview::Incomplete {
            let (is_green, is_clean) = (self.verdict == Verdict::Green, self.known == 0);
            total.defects += self.known;
            total.defects_green += if is_green { self.known } else { 0 };
            total.clean += usize::from(is_clean);
            total.clean_not_green += usize::from(is_clean && !is_green);
        }
        total.cached += usize::from(self.cached);
        total.cost_usd = total.cost_usd + self.cost_usd;
        total.milliseconds += self.milliseconds;
    }
}

/// The prompts for one commit under one config.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct PromptTrial {
    /// Whether the rules stop the commit, so that a review would not send these prompts.
    pub(crate) stopped: bool,
    /// The size of all its prompts.
    pub(crate) bytes: usize,
    /// For each defect, whether they show all of its context; none if it names no context.
    pub(crate) context_shown: Vec<Option<bool>>,
}

/// The sum of one config's prompts.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct PromptTotal {
    /// The defects whose context is shown.
    pub(crate) context_shown: usize,
    /// The defects that name a context.
    pub(crate) context_named: usize,
    /// The size of the prompts of their commits.
    pub(crate) bytes_where_named: usize,
    pub(crate) bytes: usize,
}

impl PromptTrial {
    /// `shows` tells whether a line of a file is in the prompts.
    pub(crate) fn new(
        defects: &[Defect],
        stopped: bool,
        bytes: usize,
        shows: impl Fn(&RepoPath, u32) -> bool,
    ) -> Self {
        let is_shown = |it: &Span| (it.first_line..=it.last_line).all(|line| shows(&it.path, line));
        let shown = |it: &Defect| (!it.context.is_empty()).then(|| it.context.iter().all(is_shown));
        Self { stopped, bytes, context_shown: defects.iter().map(shown).collect() }
    }
}

impl Trial for PromptTrial {
    type Total = PromptTotal;

    fn add_to(&self, total: &mut PromptTotal) {
        let named = self.context_shown.iter().flatten();
        total.context_shown += named.clone().filter(|&&shown| shown).count();
        total.context_named += named.clone().count();
        total.bytes_where_named += if named.count() > 0 { self.bytes } else { 0 };
        total.bytes += self.bytes;
    }
}
