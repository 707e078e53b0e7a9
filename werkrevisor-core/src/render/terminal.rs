//! The report for a terminal.

use super::outline::{self, Group};
use crate::text::{printable, shorten};
use crate::{Finding, Review, Verdict};

/// Prose is wrapped to this width. Reasons are not, so that each stays one line for `grep`.
const WIDTH: usize = 100;
const INDENT: &str = "          ";
const MAX_QUOTED_LINES: usize = 6;
const MAX_OBSERVED_LINES: usize = 20;

/// Whether text gets a terminal's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Palette {
    /// No escape codes at all.
    Plain,
    /// ANSI colours.
    Ansi,
}

impl Palette {
    /// `text` in the colour of `verdict`.
    #[doc(hidden)]
    pub fn verdict(self, verdict: Verdict, text: &str) -> String {
        let style = match verdict {
            Verdict::Green => "1;32",
            Verdict::Yellow => "1;33",
            Verdict::Orange => "1;38;5;208",
            Verdict::Error => "1;35",
            Verdict::Red => "1;31",
        };
        self.paint(style, text)
    }

    /// `text` in bold.
    #[doc(hidden)]
    pub fn bold(self, text: &str) -> String {
        self.paint("1", text)
    }

    /// `text` dimmed.
    pub(super) fn dim(self, text: &str) -> String {
        self.paint("2", text)
    }

    fn paint(self, style: &str, text: &str) -> String {
        match self {
            Self::Plain => text.to_owned(),
            Self::Ansi => format!("\x1b[{style}m{text}\x1b[0m"),
        }
    }

    /// The colour's name in the left margin.
    fn label(self, verdict: Verdict) -> String {
        let name = outline::reason_colour(verdict);
        format!("  {}{:pad$}", self.verdict(verdict, name), "", pad = INDENT.len() - 2 - name.len())
    }
}

/// The verdict, what to do, the findings and reasons with their places, and what was covered.
pub fn terminal(review: &Review, palette: Palette) -> String {
    let verdict = palette.verdict(review.verdict, review.verdict.as_str());
    let mut lines = vec![
        format!("{verdict}: {}", palette.bold(outline::meaning(review))),
        outline::advice(review).to_owned(),
    ];
    let mut section = |title: &str, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), palette.bold(title)]);
            lines.extend(body);
        }
    };
    let reasons = |hints| {
        let groups = outline::groups(review, hints);
        groups.iter().flat_map(|group| group_lines(group, palette)).collect()
    };
    let (findings, more) = outline::listed_findings(review);
    let findings = findings.iter().flat_map(|finding| finding_lines(finding, palette));
    section("Findings", findings.chain(more.map(|note| format!("  {note}"))).collect());
    section("Reasons", reasons(false));
    let packages =
        outline::packages(review).into_iter().map(|[package, from, to, age, obstacle]| {
            let arrow = if from.is_empty() && to.is_empty() { "" } else { "->" };
            let age = if age.is_empty() { age } else { format!("({age})") };
            let cells = [&*package, &from, arrow, &to, &age, &obstacle]
                .into_iter()
                .filter(|it| !it.is_empty());
            format!("  - {}", printable(&Vec::from_iter(cells).join(" ")))
        });
    section("Packages", packages.collect());
    let ran = outline::what_ran(review).into_iter().flat_map(|info| {
        let lines = wrap(&info).into_iter().enumerate();
        lines.map(|(index, line)| format!("{}{line}", if index == 0 { "  - " } else { "    " }))
    });
    section("What ran", ran.collect());
    section("Hints", reasons(true));
    let looked_up = outline::looked_up(review).into_iter();
    section(
        "What the model looked up",
        looked_up.map(|it| format!("  - {}", printable(&it))).collect(),
    );

    if !review.is_empty() {
        let spending = outline::spending(review).into_iter();
        let spending =
            spending.map(|s| format!("{} by {}: {}", s.purpose, printable(s.model), s.figures));
        let footer = outline::scope(review).into_iter().chain([outline::coverage(review)]);
        lines.push(String::new());
        lines.extend(footer.chain(spending).map(|line| palette.dim(&line)));
    }
    lines.join("\n") + "\n"
}

fn group_lines(group: &Group<'_>, palette: Palette) -> Vec<String> {
    let code = palette.dim(&format!("[{}]", printable(group.code)));
    let shown = group.shown.iter().map(|reason| {
        let place =
            outline::reason_place(reason).map(|place| palette.bold(&printable(&place)) + ": ");
        let (label, message) = (palette.label(group.verdict), printable(&reason.message));
        format!("{label}{}{message} {code}", place.unwrap_or_default())
    });
    shown
        .chain((group.more > 0).then(|| format!("{INDENT}and {} more {code}", group.more)))
        .collect()
}

fn finding_lines(finding: &Finding, palette: Palette) -> Vec<String> {
    let title = palette.bold(&format!("[{}] {}", finding.severity, printable(&finding.title)));
    let place = outline::finding_place(finding).map(|place| format!(" at {}", printable(&place)));
    let quote = finding.evidence.iter().flat_map(|quote| quote.lines());
    // Quoted code can be looked up in its file, but an observation cannot.
    let quote: Vec<_> = match finding.check {
        Some(_) => quote.flat_map(wrap).take(MAX_OBSERVED_LINES).collect(),
        None => {
            quote.take(MAX_QUOTED_LINES).map(|it| shorten(&printable(it), WIDTH).into()).collect()
        }
    };
    let mut body: Vec<_> = quote.iter().map(|line| palette.dim(&format!("| {line}"))).collect();
    body.extend(wrap(&finding.detail));
    body.extend(finding.next.iter().flat_map(|next| wrap(&format!("Next: {next}"))));
    let suggested = finding.suggestion.iter().flat_map(|text| text.lines());
    body.extend(suggested.map(|line| format!("+ {}", printable(&line.replace('\t', "    ")))));
    body.push(palette.dim(&outline::finding_remarks(finding).join("; ")));
    let head = format!("{}{title}{}", palette.label(finding.verdict), place.unwrap_or_default());
    [head].into_iter().chain(body.iter().map(|line| format!("{INDENT}{line}"))).collect()
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH - INDENT.len() => {
                line.extend([" ", word]);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
