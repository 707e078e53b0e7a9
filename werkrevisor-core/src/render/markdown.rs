//! The report as the Markdown of a pull request's comment.

use super::inert::{code_block, code_span, inert_cell, inert_markdown, whole_code_block};
use super::outline::{self, Group};
use crate::text::count;
use crate::{Finding, RepoPath, Review, Severity, Side, Verdict};

/// GitHub takes 65,536 characters in a comment.
const MAX_DETAILS_CHARS: usize = 60_000;

/// Gives the address of a file's first and last line, safe for a Markdown link.
pub type Linker<'a> = &'a dyn Fn(&RepoPath, Side, Option<[u32; 2]>) -> Option<String>;

/// For a report that has no forge to link to.
pub const NO_LINKS: Linker<'static> = &|_, _, _| None;

/// The colour and what it means, what to look at, the hints folded away, coverage and cost.
pub fn markdown(review: &Review) -> String {
    let details = markdown_details(review, MAX_DETAILS_CHARS, NO_LINKS);
    format!("{}\n\n{}\n\n{details}", markdown_headline(review), outline::advice(review))
}

/// The first line of a report: the colour, and what it means.
pub fn markdown_headline(review: &Review) -> String {
    format!("## {} {}: {}", symbol(review.verdict), review.verdict, outline::meaning(review))
}

/// All below the headline and the advice. Blocks beyond `max_chars` are left out, with a note.
pub fn markdown_details(review: &Review, max_chars: usize, link: Linker<'_>) -> String {
    let mut blocks = Vec::new();
    let (findings, more) = outline::listed_findings(review);
    let has_findings = !findings.is_empty() || more.is_some();
    if has_findings {
        blocks.push("### Findings".into());
        let mut room = max_chars / 2;
        blocks.extend((1..).zip(&findings).map(|(number, finding)| {
            let item = finding_item(number, finding, link);
            let left = room.checked_sub(item.chars().count());
            room = left.unwrap_or(room);
            // A lift covers each of them, so the evidence of some must not crowd out the others.
            if left.is_none() && finding.severity == Severity::Critical {
                item.lines().take(1).collect()
            } else {
                item
            }
        }));
        blocks.extend(more);
    }
    let reasons = outline::groups(review, false);
    if !reasons.is_empty() {
        let heading = if has_findings { "Also look at" } else { "Where to look" };
        blocks.extend([format!("### {heading}"), reason_list(&reasons, link)]);
    }
    let packages = outline::packages(review);
    if !packages.is_empty() {
        let rows = packages
            .into_iter()
            .map(|cells| format!("| {} |\n", cells.map(|it| inert_cell(&it)).join(" | ")));
        let head = outline::PACKAGE_COLUMNS.join(" | ");
        blocks.push(format!(
            "| {head} |\n|---|---|---|--:|---|\n{}",
            String::from_iter(rows).trim_end()
        ));
    }
    let ran = outline::what_ran(review);
    if !ran.is_empty() {
        let items: Vec<_> = ran.iter().map(|line| format!("- {}", inert_markdown(line))).collect();
        blocks.push(format!("### What ran\n\n{}", items.join("\n")));
    }
    let hints = outline::groups(review, true);
    if !hints.is_empty() {
        let number = count(hints.iter().map(|group| group.shown.len() + group.more).sum(), "hint");
        let summary = format!("<details><summary>{number}</summary>");
        blocks.push([summary, reason_list(&hints, link), "</details>".into()].join("\n\n"));
    }
    let looked_up = outline::looked_up(review);
    if !looked_up.is_empty() {
        let items = Vec::from_iter(looked_up.iter().map(|line| format!("- {}", code_span(line))));
        let summary = "<details><summary>What the model looked up</summary>";
        blocks.push([summary, &items.join("\n"), "</details>"].join("\n\n"));
    }
    let (all, mut room) = (blocks.len(), max_chars);
    blocks.retain(|block| {
        room.checked_sub(block.chars().count() + 2).map(|left| room = left).is_some()
    });
    if blocks.len() < all {
        blocks.push("*Cut to fit a comment; the JSON report has all.*".into());
    }
    let spending = outline::spending(review).into_iter();
    let spending =
        spending.map(|s| format!("{} by {}: {}", s.purpose, code_span(s.model), s.figures));
    let footer =
        outline::scope(review).into_iter().chain([outline::coverage(review)]).chain(spending);
    blocks.push(format!("<sub>{}</sub>", footer.collect::<Vec<_>>().join("<br>")));
    blocks.join("\n\n") + "\n"
}

fn symbol(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Green => "🟢",
        Verdict::Yellow => "🟡",
        Verdict::Orange => "🟠",
        Verdict::Error => "⚠️",
        Verdict::Red => "🔴",
    }
}

/// The colour by symbol and by name, for readers who cannot tell the symbols apart.
fn label(verdict: Verdict) -> String {
    match verdict {
        Verdict::Green => outline::reason_colour(verdict).into(),
        _ => format!("{} {verdict}", symbol(verdict)),
    }
}

fn linked(place: &str, address: Option<String>) -> String {
    let place = code_span(place);
    address.map_or(place.clone(), |address| format!("[{place}]({address})"))
}

fn reason_list(groups: &[Group<'_>], link: Linker<'_>) -> String {
    let mut items = Vec::new();
    for group in groups {
        let (label, code) = (label(group.verdict), code_span(group.code));
        for reason in &group.shown {
            let lines = reason.line.map(|line| [line; 2]);
            let address = reason.path.as_ref().and_then(|path| link(path, Side::New, lines));
            let place =
                outline::reason_place(reason).map(|it| format!(" {}", linked(&it, address)));
            let message = inert_markdown(&reason.message);
            items.push(format!("- {label}{}: {message} ({code})", place.unwrap_or_default()));
        }
        if group.more > 0 {
            items.push(format!("- {label}: and {} more ({code})", group.more));
        }
    }
    items.join("\n")
}

fn finding_item(number: u32, finding: &Finding, link: Linker<'_>) -> String {
    let marker = format!("{number}. ");
    let indent = " ".repeat(marker.len());
    let text = markdown_finding(finding, "", link);
    let lines = text
        .lines()
        .map(|line| if line.is_empty() { String::new() } else { format!("{indent}{line}") });
    marker + lines.collect::<Vec<_>>().join("\n").trim_start()
}

/// One finding, as a comment on its line shows it. `block` is the kind of its suggestion's block.
pub fn markdown_finding(finding: &Finding, block: &str, link: Linker<'_>) -> String {
    let title = format!("[{}] {}", finding.severity, inert_markdown(&finding.title));
    let lines = finding.start_line.zip(finding.end_line).filter(|_| !finding.unplaced);
    let address =
        finding.path.as_ref().and_then(|path| link(path, finding.side, lines.map(Into::into)));
    let place = outline::finding_place(finding).map(|it| format!(" at {}", linked(&it, address)));
    let head = format!(
        "**{}**{} · {}",
        title.trim_end(),
        place.unwrap_or_default(),
        label(finding.verdict)
    );
    let lead = outline::next_lead(finding);
    let blocks = [
        Some(head),
        Some(inert_markdown(&finding.detail)).filter(|detail| !detail.is_empty()),
        finding.evidence.as_deref().map(code_block),
        finding.next.as_deref().map(|next| format!("{lead}: {}", inert_markdown(next))),
        finding
            .suggestion
            .as_deref()
            .map(|text| format!("In place of these lines:\n\n{}", whole_code_block(block, text))),
        Some(format!("<sub>{}</sub>", outline::finding_remarks(finding).join("; "))),
    ];
    blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
