//! The report of a dry run.

use werkrevisor_core::Verdict;
use werkrevisor_core::internal::render::outline::reason_place;
use werkrevisor_core::internal::text::{count, shorten};

use super::summary::{Counts, DryRun, Titled};
use crate::page::Cell::{Code, Colour, Figure, Text};
use crate::page::{Cell, Medium, Page};

const MAX_RANKED: usize = 10;
const MAX_TITLE_CHARS: usize = 60;

/// The count per colour, what causes them, and the commits that are worth a look.
pub(crate) fn dry_run(run: &DryRun, medium: Medium) -> String {
    let mut page = Page::new(medium);
    let total = run.reviews.len();
    page.paragraph(format!(
        "Dry run of {} by the rules alone; no model reviewed.",
        count(total, "commit")
    ));

    let figures = |counts: &Counts, verdict| {
        let commits = counts.get(&verdict).copied().unwrap_or(0);
        [commits.to_string(), format!("{}%", (commits * 100 + total / 2) / total.max(1))]
            .map(Figure)
    };
    let colours = Verdict::ALL.map(|verdict| {
        let compared = run.compare.iter().flat_map(|other| figures(&other.counts, verdict));
        [Colour(verdict)].into_iter().chain(figures(&run.counts, verdict)).chain(compared).collect()
    });
    page.table(&["Verdict", "commits", "share", "compared", "share"], colours);

    if let Some(compared) = &run.compare {
        let changes = compared.changes.iter().map(|change| {
            commit_row(
                &change.commit,
                [Colour(change.from), Colour(change.to), Text(change.codes.join(", "))],
            )
        });
        page.table(&["Changes colour", "from", "to", "by", "title"], changes);
        if compared.changes.is_empty() {
            page.paragraph("No commit changes its colour.");
        }
    }

    let reasons =
        run.frequent_reasons().into_iter().take(MAX_RANKED).map(|((code, verdict), commits)| {
            let colour = Cell::of_reason(verdict);
            vec![Code(code.to_owned()), colour, Figure(commits.to_string())]
        });
    page.table(&["Most frequent reasons", "colour", "commits"], reasons);
    let paths = run.yellow_paths().into_iter().take(MAX_RANKED);
    let paths =
        paths.map(|(path, commits)| vec![Code(path.to_string()), Figure(commits.to_string())]);
    page.table(&["Paths that cause the most YELLOW", "commits"], paths);

    let gains = run.would_pass.iter().map(|gain| {
        let words = Vec::from_iter(gain.allow.iter().map(|it| it.as_str())).join(", ");
        let setting =
            if words.is_empty() { "lookups = true".into() } else { format!("allow {words}") };
        vec![Code(setting), Figure(gain.commits.to_string())]
    });
    page.table(&["More would pass with [dependencies], if their look-ups do", "commits"], gains);

    let blocked = run.blocked.iter().map(|(commit, reason)| {
        let place = Text(reason_place(reason).unwrap_or_default());
        commit_row(commit, [Colour(reason.verdict), Code(reason.code.clone()), place])
    });
    page.table(&["Blocked", "colour", "reason", "at", "title"], blocked);

    let green = count(run.counts.get(&Verdict::Green).copied().unwrap_or(0), "GREEN commit");
    page.paragraph(format!("Later reverted: {} of {green}.", run.reverted.len()));
    let reverted =
        run.reverted.iter().map(|it| commit_row(&it.commit, [Code(it.by.short().to_owned())]));
    page.table(&["Reverted", "by", "title"], reverted);

    let skipped = run
        .skipped
        .iter()
        .map(|it| vec![Code(it.commit.id.short().to_owned()), Text(it.cause.clone())]);
    page.table(&["Skipped", "because"], skipped);
    page.finish()
}

fn commit_row<const N: usize>(commit: &Titled, cells: [Cell; N]) -> Vec<Cell> {
    let title = Text(shorten(&commit.title, MAX_TITLE_CHARS).into_owned());
    [Code(commit.id.short().to_owned())].into_iter().chain(cells).chain([title]).collect()
}
