//! The reports of an evaluation.

use werkrevisor_core::ModelReview;
use werkrevisor_core::internal::text::{count, shorten};

use super::scoring::{Case, Evaluation, PromptTotal, PromptTrial, ReviewTotal, ReviewTrial, Trial};
use crate::page::Cell::{Code, Figure, Text};
use crate::page::{Cell, Medium, Page};

/// A row for each commit and a column for each config: found, other findings, cost and time.
pub(crate) fn evaluation(it: &Evaluation<ReviewTrial>, medium: Medium) -> String {
    let mut page = Page::new(medium);
    let rows = it.commits.iter().map(|case| {
        let head = [Code(name(case)), Figure(case.defects.len().to_string())];
        head.into_iter().chain(case.trials.iter().map(|trial| Text(outcome(trial)))).collect()
    });
    page.table(&headings(&["Commit", "known defects"], it), rows);

    let total = |name, figure: fn(&ReviewTotal) -> String| total_row(it, name, figure);
    let totals = [
        total("defects that end GREEN", |total| share(total.defects_green, total.defects)),
        total("clean commits that do not", |total| share(total.clean_not_green, total.clean)),
        total("found in complete reviews", |total| share(total.found, total.known)),
        total("other findings", |total| total.other_findings.to_string()),
        total("commits not reviewed", |total| total.not_reviewed.to_string()),
        total("cached reviews", |total| total.cached.to_string()),
        total("cost", |total| total.cost_usd.to_string()),
        total("time", |total| seconds(total.milliseconds)),
    ];
    if !it.commits.is_empty() {
        page.table(&headings(&["Total"], it), totals);
    }
    if it.totals.iter().any(|total| total.cached > 0) {
        page.paragraph(
            "An answer from the cache costs no money and no time. To measure both, set `[cache] enabled = false`.",
        );
    }
    let causes = it.commits.iter().flat_map(|case| {
        case.trials.iter().zip(&it.configs).filter_map(move |(trial, config)| {
            Some(vec![Code(name(case)), Code(config.clone()), Text(trial.cause.clone()?)])
        })
    });
    page.table(&["Not reviewed", "config", "because"], causes);
    with_skipped(page, it)
}

/// A row for each defect and a column for each config: is its context shown, in how large a prompt?
pub(crate) fn prompt_evaluation(it: &Evaluation<PromptTrial>, medium: Medium) -> String {
    let mut page = Page::new(medium);
    page.paragraph("Whether the prompts show the context of each defect. Nothing was called.");
    let rows = it.commits.iter().flat_map(|case| {
        case.defects.iter().enumerate().map(move |(index, defect)| {
            let trials = case.trials.iter().map(|trial| {
                let shown = match trial.context_shown.get(index) {
                    Some(Some(true)) => "shown, ",
                    Some(Some(false)) => "missing, ",
                    _ => "",
                };
                let stopped = if trial.stopped { "stopped by the rules, " } else { "" };
                Figure(format!("{stopped}{shown}{}", count(trial.bytes, "byte")))
            });
            let place = format!("{}:{}", defect.place.path.file_name(), defect.place.first_line);
            [Code(name(case)), Code(place)].into_iter().chain(trials).collect()
        })
    });
    page.table(&headings(&["Commit", "defect"], it), rows);
    let total = |name, figure: fn(&PromptTotal) -> String| total_row(it, name, figure);
    let totals = [
        total("context shown", |it| format!("{} of {}", it.context_shown, it.context_named)),
        total("bytes where a context is named", |it| it.bytes_where_named.to_string()),
        total("bytes of all prompts", |it| it.bytes.to_string()),
    ];
    if !it.commits.is_empty() {
        page.table(&headings(&["Total"], it), totals);
    }
    with_skipped(page, it)
}

fn share(part: usize, all: usize) -> String {
    if all == 0 { "n/a".into() } else { format!("{part} of {all}") }
}

fn outcome(trial: &ReviewTrial) -> String {
    let result = match (&trial.score, trial.model_review) {
        (Some(score), _) => {
            format!(
                "{}, {} found, {} other",
                trial.verdict,
                score.found_count(),
                score.other_findings
            )
        }
        (None, ModelReview::Skipped) => return "stopped by the rules".into(),
        (None, ModelReview::RulesOnly) => return "no model in this mode".into(),
        (None, ModelReview::NothingToShow) => return "nothing to show a model".into(),
        (None, _) => "did not complete".into(),
    };
    let cached = if trial.cached { ", cached" } else { "" };
    format!("{result}, {}, {}{cached}", trial.cost_usd, seconds(trial.milliseconds))
}

fn name<T>(case: &Case<T>) -> String {
    format!("{} {}", case.repository, case.commit.short())
}

fn seconds(milliseconds: u64) -> String {
    format!("{:.1} s", milliseconds as f64 / 1000.0)
}

fn headings<'a, T: Trial>(first: &[&'a str], it: &'a Evaluation<T>) -> Vec<&'a str> {
    first.iter().copied().chain(it.configs.iter().map(String::as_str)).collect()
}

fn total_row<T: Trial>(
    it: &Evaluation<T>,
    name: &str,
    figure: fn(&T::Total) -> String,
) -> Vec<Cell> {
    [Text(name.into())].into_iter().chain(it.totals.iter().map(figure).map(Figure)).collect()
}

fn with_skipped<T: Trial>(mut page: Page, it: &Evaluation<T>) -> String {
    let skipped = it.skipped.iter().map(|case| {
        let name = format!("{} {}", case.repository, shorten(&case.commit, 13));
        vec![Code(name), Text(case.cause.clone())]
    });
    page.table(&["Skipped", "because"], skipped);
    page.finish()
}
