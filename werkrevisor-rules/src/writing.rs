mod prose;
mod sentences;

use prose::ProseLine;
use werkrevisor_core::Verdict::Green;
use werkrevisor_core::config::Writing;
use werkrevisor_core::{File, Outcome, Reason, ReasonCode, Rule, Side, Subject};

use crate::markdown::Passage;

const WRITING: ReasonCode =
    ReasonCode::new("writing", Green, "Changed lines of a document break a writing rule.").explained(
        "A line holds several sentences or is too long, or a paragraph has too many sentences.\n\
         Short lines with one sentence each keep diffs and review comments precise.\n\
         Code, tables, headings, HTML and links do not count. `[writing]` sets the files and limits.",
    );

/// So many lines are named for each kind of fault.
const MAX_LISTED: usize = 3;

pub(crate) struct WritingRule;

impl Rule for WritingRule {
    fn needs(&self, file: File<'_>, side: Side) -> bool {
        side == Side::New && is_checked(file)
    }

    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let limits = &subject.config().writing;
        for file in subject.files().filter(|file| is_checked(*file)) {
            let changed: Vec<u32> = file.added_lines().map(|(number, _)| number).collect();
            let mut faults = Faults::default();
            for passage in
                Passage::all_of(file).iter().filter(|passage| !passage.may_begin_in_code())
            {
                for paragraph in prose::paragraphs(passage) {
                    faults.check(&paragraph, &changed, limits);
                }
            }
            outcome.extend(faults.reason(limits).map(|reason| reason.at(&file.path)));
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[WRITING]
    }
}

fn is_checked(file: File<'_>) -> bool {
    let paths = &file.config().writing.paths;
    file.added() > 0
        && file.is_markdown()
        && paths.decide(&file.path).unwrap_or_else(|| file.is_pr_document())
}

/// The numbers of the changed lines that break each rule.
#[derive(Default)]
struct Faults {
    several_sentences: Vec<u32>,
    long_lines: Vec<u32>,
    long_paragraphs: Vec<u32>,
}

impl Faults {
    fn check(&mut self, paragraph: &[ProseLine], changed: &[u32], limits: &Writing) {
        let is_changed = |line: &ProseLine| changed.binary_search(&line.number).is_ok();
        let Some(first_changed) = paragraph.iter().find(|line| is_changed(line)) else { return };
        let exceeds = |count: usize, limit: u32| limit > 0 && count > limit as usize;
        let mut sentences = 0;
        for (index, line) in paragraph.iter().enumerate() {
            let inner_ends = sentences::inner_ends(&line.text);
            let is_last = index + 1 == paragraph.len();
            sentences += inner_ends + usize::from(is_last || sentences::ends_with_one(&line.text));
            if is_changed(line) {
                self.several_sentences.extend((inner_ends > 0).then_some(line.number));
                self.long_lines
                    .extend(exceeds(line.width, limits.max_line_length).then_some(line.number));
            }
        }
        if exceeds(sentences, limits.max_paragraph_sentences) {
            self.long_paragraphs.push(first_changed.number);
        }
    }

    fn reason(self, limits: &Writing) -> Option<Reason> {
        let kinds = [
            ("more than one sentence".to_owned(), self.several_sentences),
            (format!("more than {} characters", limits.max_line_length), self.long_lines),
            (
                format!("a paragraph of more than {} sentences", limits.max_paragraph_sentences),
                self.long_paragraphs,
            ),
        ];
        let first = kinds.iter().filter_map(|(_, lines)| lines.first().copied()).min()?;
        let broken = kinds.iter().filter(|(_, lines)| !lines.is_empty());
        let parts: Vec<_> =
            broken.map(|(kind, lines)| format!("{kind} in {}", listed(lines))).collect();
        Some(WRITING.reason(parts.join("; ")).on_line(first))
    }
}

fn listed(lines: &[u32]) -> String {
    let named: Vec<_> = lines.iter().take(MAX_LISTED).map(u32::to_string).collect();
    let named = named.join(", ");
    match lines.len() {
        1 => format!("line {named}"),
        ..=MAX_LISTED => format!("lines {named}"),
        count => format!("lines {named} and {} more", count - MAX_LISTED),
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::{brief, reasons};

    const PATH: &str = "docs/prs/cart.md";
    const TWO: &str = "It works. It is fast.\n";

    fn hint(config: &str, text: &str) -> String {
        let found = reasons(WritingRule, config, ChangeBuilder::new().added(PATH, text));
        found.into_iter().map(|reason| reason.message).collect()
    }

    #[test]
    fn two_sentences_on_a_line_are_a_hint() {
        for text in [
            TWO,
            "- Geht es? Ja!",
            "> Call `a()`. `b` follows.",
            "It is *new*. [This](a.md) too.",
            "Done (mostly). Ähnlich hier.",
        ] {
            assert_eq!(hint("", text), "more than one sentence in line 1", "{text}");
        }
    }

    #[test]
    fn what_only_looks_like_two_sentences_is_none() {
        for text in [
            "```\nOne. Two.\n```\n\n    One. Two.\n\nCall `One. Two` now.",
            "| One. Two. |\n|---|\n| One. Two. |\n\n# One. Two.\n\n<!-- One. Two. -->\n<p>One. Two.</p>",
            "See [One. Two](a.md), ![One. Two](a.png) and https://example.test/a? Or not",
            "Use e.g. Java, i.e. Maven (cf. Gradle) vs. Ant, says Dr. Lee.",
            "Nimm z.B. Java, z. B. Maven bzw. Gradle, ggf. Ant inkl. Ivy usw. Das",
            "Am 3. Mai kam Version 1.2. Beta von J. R. Tolkien, Teil IV. Ende",
            "Wait... Then &hellip; Now … Go",
            "It says \"Not found. Try again.\" Or „Nein. Nie.“ Then",
            "- **Storage.** It is cheap.",
            "---\ntitle: One. Two.\n---\nText.",
        ] {
            assert_eq!(hint("", text), "", "{text}");
        }
    }

    #[test]
    fn a_line_is_long_by_its_characters_outside_links_and_code() {
        let long = "x".repeat(130);
        assert_eq!(hint("", &format!("\u{feff}{}\r\n", "ä".repeat(128))), "");
        assert_eq!(
            hint("", &format!("- {}", "ä".repeat(127))),
            "more than 128 characters in line 1"
        );
        assert_eq!(
            hint("", &format!("See [a]({long})\nor `{long}`\nor https://{long}\n\n[b]: {long}")),
            ""
        );
        assert_eq!(hint("", &format!("[a](b) {long}")), "more than 128 characters in line 1");
        assert_eq!(hint("writing.max_line_length = 0", &long), "");
    }

    #[test]
    fn a_paragraph_is_long_by_its_sentences() {
        assert_eq!(hint("", &"It wraps,\nand ends.\n".repeat(5)), "");
        assert_eq!(hint("", &"- It ends.\n".repeat(9)), "");
        assert_eq!(
            hint("", &"It ends.\n".repeat(6)),
            "a paragraph of more than 5 sentences in line 1"
        );
        assert_eq!(hint("writing.max_paragraph_sentences = 6", &"It ends.\n".repeat(6)), "");
    }

    #[test]
    fn many_hits_fold_into_one_entry() {
        assert_eq!(
            hint("", &TWO.repeat(5)),
            "more than one sentence in lines 1, 2, 3 and 2 more; a paragraph of more than 5 sentences in line 1"
        );
    }

    #[test]
    fn only_changed_lines_of_the_listed_files_count() {
        let old = format!("{TWO}\n").repeat(9);
        let change = ChangeBuilder::new().modified(PATH, &old, &format!("{old}Fine.\n{TWO}"));
        let change = change.added("README.md", TWO).added("a.py", TWO);
        assert_eq!(brief(WritingRule, "", change.clone()), ["GREEN writing docs/prs/cart.md:20"]);
        assert_eq!(
            brief(WritingRule, "", change.clone().diff_only()),
            ["GREEN writing docs/prs/cart.md:20"]
        );
        assert_eq!(
            brief(WritingRule, "writing.paths = ['*', '!docs/']", change),
            ["GREEN writing README.md:1"]
        );
    }
}
