mod heading;
mod questions;

use werkrevisor_core::Verdict::{Green, Red, Yellow};
use werkrevisor_core::internal::text;
use werkrevisor_core::{File, Outcome, Reason, ReasonCode, Redactor, Rule, Side, Subject};

use crate::markdown::Passage;
use crate::secret_scan::SecretRedactor;

const OPEN: ReasonCode = ReasonCode::new(
    "pr_doc_open_questions",
    Red,
    "A PR document has an open question.",
)
.explained(
    "An unchecked item stands under a heading such as \"Open Questions\" or \"Offene Fragen\".\n\
         With `[pr_docs] require_checkboxes`, a bullet or paragraph without a box counts too.\n\
         Answer it and check it with `[x]`, or defer it by starting it with `TODO.<topic>:`.\n\
         With only a diff, the heading must be in the item's hunk, and the reason is YELLOW unless \
         that hunk starts at line 1, since a code block or comment may open above it.\n\
         It is YELLOW too below a bold line, which may begin another section.",
);

const DEFERRED: ReasonCode =
    ReasonCode::new("pr_doc_deferred_todos", Green, "A PR document defers work.").explained(
        "An open item starts with `TODO.<topic>:`, which leaves it to a later pull request.",
    );

/// So many reasons of one code are listed for a document.
const MAX_LISTED: usize = 10;
const MAX_QUOTED_CHARS: usize = 100;

pub(crate) struct PrDocuments;

impl Rule for PrDocuments {
    fn needs(&self, file: File<'_>, side: Side) -> bool {
        side == Side::New && is_edited_document(file)
    }

    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let require_checkboxes = subject.config().pr_docs.require_checkboxes;
        for file in subject.files().filter(|file| is_edited_document(*file)) {
            let (mut open, mut deferred) = (Vec::new(), Vec::new());
            for passage in Passage::all_of(file) {
                for question in questions::open_in(&passage, require_checkboxes) {
                    let is_certain = passage.starts_the_file() && !question.is_under_bold_title;
                    let colour = if is_certain { Red } else { Yellow };
                    let quote = opening_words(&question.text);
                    let (list, reason) = if question.is_deferred() {
                        (&mut deferred, DEFERRED.reason(format!("deferred: {quote}")))
                    } else {
                        (&mut open, OPEN.reason(format!("open question: {quote}")).coloured(colour))
                    };
                    list.push(reason.on_line(passage.line_at(question.offset).0));
                }
            }
            let reasons = [open, deferred].into_iter().flat_map(folded);
            outcome.extend(reasons.map(|reason| reason.at(&file.path)));
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[OPEN, DEFERRED]
    }
}

fn is_edited_document(file: File<'_>) -> bool {
    !file.hunks().is_empty() && file.is_pr_document()
}

/// Cuts between words, since half a secret would escape the redaction.
fn opening_words(question: &str) -> String {
    let question = SecretRedactor.redact(question);
    let Some((end, _)) = question.char_indices().nth(MAX_QUOTED_CHARS) else {
        return question.into_owned();
    };
    let start = &question[..end];
    // An address has no spaces, nor has Chinese.
    let is_token = |c: char| c.is_ascii_alphanumeric() || "_-+=.".contains(c);
    match start.rsplit_once(' ').map_or(start.trim_end_matches(is_token), |cut| cut.0) {
        "" => format!("a word of over {MAX_QUOTED_CHARS} characters"),
        words => format!("{words}…"),
    }
}

fn folded(mut reasons: Vec<Reason>) -> Vec<Reason> {
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.verdict));
    let more = reasons.len().saturating_sub(MAX_LISTED);
    reasons.truncate(MAX_LISTED);
    if let Some(last) = reasons.last_mut()
        && more > 0
    {
        last.message += &format!(" (and {})", text::count(more, "more item"));
    }
    reasons
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::{brief, reasons};

    const PATH: &str = "doc/PR/2026-01-05-PR#7-cart.md";
    const ASKING: &str = "## Open Questions\n\n- [ ] who?\n";
    const STRICT: &str = "pr_docs.require_checkboxes = true";

    fn found(config: &str, change: ChangeBuilder) -> String {
        let found = brief(PrDocuments, config, change).join(", ");
        let found =
            found.replace(" pr_doc_open_questions", "").replace(" pr_doc_deferred_todos", "");
        found.replace(&format!(" {PATH}"), "")
    }

    fn in_document(config: &str, text: &str) -> String {
        found(config, ChangeBuilder::new().added(PATH, text))
    }

    #[test]
    fn an_unchecked_item_is_open_and_a_todo_with_a_topic_deferred() {
        for (items, lenient, strict) in [
            ("- [ ] who?\n- [x] what?\n* [ ] when?", "RED:2, RED:4", "RED:2, RED:4"),
            ("1. [ ] who?\n\n2. [X] what?", "RED:2", "RED:2"),
            ("- [ ] TODO: later", "RED:2", "RED:2"),
            ("- [ ] is TODO.tool: meant?", "RED:2", "RED:2"),
            ("- [ ] TODO.tool: later\n  - [ ] a part", "GREEN:2", "GREEN:2"),
            (
                "- [ ] **TODO.test**: a\n- [ ] `TODO.spec:` b",
                "GREEN:2, GREEN:3",
                "GREEN:2, GREEN:3",
            ),
            ("- [x] who?\n  Ada.\n\n  More.\n  - [ ] Bob\n  - Eve", "", ""),
            ("- Storage\n  - [ ] where?", "RED:3", "RED:2"),
            ("- who?\n- TODO.impl: later\n\nAnd when?", "", "RED:2, RED:5, GREEN:3"),
            ("```\n- [ ] who?\n```\n\n    - [ ] who?\n\n<!--\n- [ ] who?\n-->", "", ""),
            ("<a id=\"open\"></a>\n\nNone.\n\n*Keine.*\n\n- [ ] none\n- n/a", "", ""),
            ("- [ ] ~~who?~~\n- [ ] ~~Bob~~ or ~~Eve~~", "RED:3", "RED:3"),
            (
                "None.\n\n**Checklist**\n\n- [ ] a\n### More\n- [ ] b",
                "RED:8, YELLOW:6",
                "RED:8, YELLOW:6",
            ),
            ("None of us knows who.", "", "RED:2"),
        ] {
            let text = format!("## Open Questions\n{items}\n");
            assert_eq!(in_document("", &text), lenient, "{items}");
            assert_eq!(in_document(STRICT, &text), strict, "{items}");
        }
    }

    #[test]
    fn a_heading_counts_in_any_markup() {
        for heading in [
            "\n###### Open Questions ##",
            "Offene Fragen\n---",
            "\n## 4.2 **Open Questions:** {#open}",
            "\n## <a name=\"q\"></a>[Open Issues](#q)",
            "\n**Open questions**:",
            "\n<h2 id=\"q\">Open Questions</h2>",
        ] {
            assert_eq!(
                in_document("", &format!("{heading}\n\n- [ ] who?\n")),
                "RED:4",
                "{heading}"
            );
        }
        for text in
            ["> ## Open Questions", "**Open questions** are rare.", "```\n## Open Questions\n```"]
        {
            assert_eq!(in_document("", &format!("{text}\n\n- [ ] test it\n")), "", "{text}");
        }
    }

    #[test]
    fn the_section_ends_at_a_heading_of_the_same_or_a_higher_level() {
        for (next, expected) in [
            ("### Open Points", "RED:4"),
            ("**Storage**", "YELLOW:4"),
            ("## Tasks", ""),
            ("# Tasks", ""),
        ] {
            let text = format!("- [ ] a\n## Open Questions\n{next}\n- [ ] b\n## End\n- [ ] c\n");
            assert_eq!(in_document(STRICT, &text), expected, "{next}");
        }
    }

    #[test]
    fn a_byte_order_mark_front_matter_and_crlf_keep_the_line() {
        assert_eq!(in_document("", &format!("\u{feff}{ASKING}")), "RED:3");
        let text = format!("\u{feff}---\ntitle: a\n# Open Questions\n- [ ] b\n---\n{ASKING}");
        assert_eq!(in_document("", &text.replace('\n', "\r\n")), "RED:8");
        assert_eq!(in_document("", &format!("# A\n\n---\n{ASKING}\n---\n")), "RED:6");
    }

    #[test]
    fn only_added_and_edited_documents_count() {
        let others = "doc/PR/README.md doc/PR/README-de.md doc/PR/TEMPLATE-de.md docs/prs/ideas.md \
                      doc/PR/a.txt doc/a.md plans/TEMPLATE.md doc/prs/a.md";
        let change =
            others.split(' ').fold(ChangeBuilder::new(), |change, path| change.added(path, ASKING));
        let change =
            change.deleted("doc/PR/old.md", ASKING).renamed("doc/PR/a.md", PATH, ASKING, ASKING);
        let config = "pr_docs.paths = ['plans/', '!doc/prs/']";
        assert_eq!(found(config, change.added("plans/a.md", ASKING)), "RED plans/a.md:3");
    }

    #[test]
    fn with_only_a_diff_the_hunk_must_show_the_heading() {
        let filler = "Text.\n\n".repeat(5);
        let edit = |above: &str, below: &str| {
            let [old, new] =
                ["", "- [ ] who?\n"].map(|item| format!("{filler}{above}{item}{below}"));
            ChangeBuilder::new().modified(PATH, &old, &new)
        };
        assert_eq!(found("", edit("## Open Questions\n", "").diff_only()), "YELLOW:12");
        let at_the_top = ChangeBuilder::new().modified(PATH, "## Open Questions\n", ASKING);
        assert_eq!(found("", at_the_top.diff_only()), "RED:3");
        let far = format!("## Open Questions\n{filler}");
        assert_eq!(found("", edit(&far, "")), "RED:22");
        assert_eq!(found("", edit(&far, "").diff_only()), "");
        let example = edit(&format!("```\n{filler}## Open Questions\n"), "```\n");
        assert_eq!(found("", example.clone()), "");
        assert_eq!(found("", example.diff_only()), "YELLOW:23");
    }

    #[test]
    fn a_question_without_spaces_is_cut_too() {
        assert_eq!(opening_words(&"谁".repeat(120)), format!("{}…", "谁".repeat(100)));
        let address = format!("https://host.org/{}", "a".repeat(120));
        assert_eq!(opening_words(&address), "https://host.org/…");
        assert_eq!(opening_words(&"a".repeat(120)), "a word of over 100 characters");
    }

    #[test]
    fn a_long_list_is_cut() {
        let text = format!("## Open Questions\n{}", "- [ ] who\n  decides?\n".repeat(12));
        let found = reasons(PrDocuments, "", ChangeBuilder::new().added(PATH, &text));
        assert_eq!(found.len(), 10);
        assert_eq!(found[9].message, "open question: who decides? (and 2 more items)");
    }
}
