//! The reference of reason codes.

use crate::config::rule_as_toml;
use std::fmt::Write;
use werkrevisor_core::internal::config::{CustomRule, Origin};

use werkrevisor_core::ReasonCode;
use werkrevisor_core::internal::render::outline;

use crate::page::Cell::{Code, Text};
use crate::page::{Cell, Medium, Page};

/// One line for each of `codes`. As Markdown, the page of each follows.
pub(crate) fn reason_reference(codes: &[ReasonCode], medium: Medium) -> String {
    let mut page = Page::new(medium);
    if medium == Medium::Markdown {
        page.paragraph("# Reasons");
        page.paragraph(
            "The verdict is the colour of the worst reason. A hint leaves a change GREEN.\n\
             This page is the output of `werkrevisor explain --format markdown`.",
        );
    }
    let rows = codes.iter().map(|code| {
        vec![Code(code.name.into()), Cell::of_reason(code.verdict), Text(code.summary.into())]
    });
    page.table(&["Code", "Colour", "Meaning"], rows);
    let mut text = page.finish();
    if medium == Medium::Markdown {
        for code in codes {
            let _ = write!(text, "\n{}", explanation(code, medium));
        }
    }
    text
}

/// The page of one code.
pub(crate) fn explanation(code: &ReasonCode, medium: Medium) -> String {
    let colour = outline::reason_colour(code.verdict);
    let ReasonCode { name, summary, explanation, .. } = code;
    match medium {
        Medium::Markdown => format!("## `{name}`\n\n{colour}: {summary}\n\n{explanation}\n"),
        Medium::Terminal(palette) => {
            let (name, colour) = (palette.bold(name), palette.verdict(code.verdict, colour));
            format!("{name} ({colour}): {summary}\n\n{explanation}\n")
        }
    }
}

/// A team's own rules, as their config has them.
pub(crate) fn custom_rules(rules: &[(CustomRule, Origin)], medium: Medium) -> String {
    let text: String = rules.iter().map(|(rule, origin)| rule_as_toml(rule, *origin)).collect();
    // No line of a rule can begin with a fence.
    if medium == Medium::Markdown && !text.is_empty() {
        format!("\n```toml{text}```\n")
    } else {
        text
    }
}
