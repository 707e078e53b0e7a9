//! The reference of reason codes.

use werkrevisor_core::internal::config::{CustomRule, Origin};
use werkrevisor_core::internal::render::outline;
use werkrevisor_core::{ReasonCode, Verdict};

use crate::config::rule_as_toml;
use crate::page::Cell::{Code, Text};
use crate::page::{Cell, Medium, Page};

/// One line for each of `codes`, or as Markdown the page of each.
pub(crate) fn reason_reference(codes: &[ReasonCode], medium: Medium) -> String {
    let mut page = Page::new(medium);
    if medium == Medium::Markdown {
        page.paragraph("# Reasons");
        page.paragraph(
            "The verdict is the colour of the worst reason. A hint leaves a change GREEN.\n\
             This page is the output of `werkrevisor explain --format markdown`.",
        );
        let pages = codes.iter().map(|code| explanation(code, medium));
        return Vec::from_iter([page.finish()].into_iter().chain(pages)).join("\n");
    }
    let rows = codes.iter().map(|code| {
        vec![Code(code.name.into()), Cell::of_reason(code.verdict), Text(code.summary.into())]
    });
    page.table(&["Code", "Colour", "Meaning"], rows);
    page.finish()
}

/// What a colour says, and what follows from it.
pub(crate) fn meaning(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Green => {
            "Nothing needs a human. Hints may remain.\n\
            The bot merges it where the config allows, if a model reviewed it and no earlier finding is still open."
        }
        Verdict::Yellow => {
            "No probable defect was found, but the change is risky or was not fully checked.\n\
            An approver looks at the named places and approves. Often the author has nothing to fix."
        }
        Verdict::Orange => {
            "A finding is probably a real defect.\n\
            The author fixes it, or an approver checks it and approves."
        }
        Verdict::Error => {
            "The review did not complete, so it says nothing about the change.\n\
            Fix the cause and review again. An approver may also review it alone and approve."
        }
        Verdict::Red => {
            "A fixed rule is violated, such as by a committed secret or a broken test. No model can give RED.\n\
            The author fixes it in a new commit, or an approver comments `/werkrevisor lift <reason>`."
        }
    }
}

/// The page of one colour, with the `codes` that give it.
pub(crate) fn colour(verdict: Verdict, codes: &[ReasonCode], medium: Medium) -> String {
    let mut page = Page::new(medium);
    page.paragraph(format!("{verdict}: {}", meaning(verdict)));
    let title = if verdict == Verdict::Green { "Hints" } else { "Reasons" };
    let rows = codes.iter().map(|code| vec![Code(code.name.into()), Text(code.summary.into())]);
    page.table(&[title, "Meaning"], rows);
    page.finish()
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
