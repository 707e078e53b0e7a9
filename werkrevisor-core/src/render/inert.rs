//! Untrusted text inside Markdown: no markup, link, image, mention, reference or command.

use crate::text::{printable, shorten};

/// Forges look for mentions, references and addresses in the rendered text, where a backslash is
/// gone. An invisible character inside of them is still there.
const BREAK: char = '\u{200b}';

const MAX_BLOCK_LINES: usize = 12;
const MAX_BLOCK_WIDTH: usize = 200;

/// `text` on one line, as Markdown that shows just that text. Only `code` stays code.
pub fn inert_markdown(text: &str) -> String {
    let text = printable(text);
    let mut rest = text.trim();
    let mut markdown = String::with_capacity(rest.len());
    // At the start of a line, these begin a list, a heading, a rule or a command of GitLab's.
    let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    if rest[digits..].starts_with(['-', '+', '=', '/', '.', ')']) {
        markdown.extend([&rest[..digits], "\\"]);
        rest = &rest[digits..];
    }
    while let Some((before, code, after)) = next_code_span(rest) {
        push_escaped(&mut markdown, before);
        markdown.push_str(&code_span(code));
        rest = after;
    }
    push_escaped(&mut markdown, rest);
    markdown
}

/// `text` as a cell of a table. It has no code, since a bar ends the cell there too.
pub(super) fn inert_cell(text: &str) -> String {
    let mut markdown = String::new();
    push_escaped(&mut markdown, &printable(text));
    markdown
}

/// `text` on one line, as inline code.
pub fn code_span(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// What a reader sees of a line whose only markup is that of the two functions above.
pub fn plain_text(markdown: &str) -> String {
    let (mut text, mut rest) = (String::new(), markdown);
    while let Some(start) = rest.find(['\\', '`']) {
        text.push_str(&rest[..start]);
        rest = &rest[start..];
        let (shown, after) = match rest.strip_prefix('\\') {
            Some(escaped) => escaped.split_at(escaped.chars().next().map_or(0, char::len_utf8)),
            None => {
                let (fence, code) = rest.split_at(rest.len() - rest.trim_start_matches('`').len());
                let (code, after) = code.split_once(fence).unwrap_or((code, ""));
                (code.trim(), after)
            }
        };
        text.push_str(shown);
        rest = after;
    }
    (text + rest).replace(BREAK, "")
}

/// The first lines of `text` as a block of code.
pub(super) fn code_block(text: &str) -> String {
    let lines = text.lines().take(MAX_BLOCK_LINES);
    let lines: Vec<_> =
        lines.map(|line| shorten(&printable(line), MAX_BLOCK_WIDTH).into_owned()).collect();
    whole_code_block("", &lines.join("\n"))
}

/// All of `text` as a block of code of this kind, with its tabs.
pub(super) fn whole_code_block(kind: &str, text: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(printable)).join("\t");
    let code = Vec::from_iter(text.lines().map(line)).join("\n");
    let fence = "`".repeat(longest_backtick_run(&code).max(2) + 1);
    format!("{fence}{kind}\n{code}\n{fence}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The text before, within and after the first pair of backticks, if both are single ones.
fn next_code_span(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('`')?;
    let (code, after) = rest.split_once('`')?;
    (!code.is_empty() && !after.starts_with('`')).then_some((before, code, after))
}

fn push_escaped(markdown: &mut String, text: &str) {
    let mut chars = text.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let escape = match c {
            '\\' | '`' | '*' | '<' | '>' | '&' | '~' | '|' | '#' | '$' | '{' | '}' => true,
            '_' => !(previous.is_alphanumeric() && next.is_alphanumeric()),
            // Brackets alone are no link, so `[critical] Bug` can stay as it is.
            '(' | ':' => previous == ']',
            '[' => matches!(previous, ']' | '[' | '!') || matches!(next, '^' | '-' | '+'),
            _ => false,
        };
        if escape {
            markdown.push('\\');
        }
        markdown.push(c);
        let begins_a_reference = match c {
            '@' => true,
            '#' | '!' | '&' | '%' | '~' | '$' => next.is_alphanumeric(),
            ':' => next == '/' || next.is_alphabetic(),
            '.' => markdown
                .get(markdown.len().saturating_sub(4)..)
                .is_some_and(|end| end.eq_ignore_ascii_case("www.")),
            _ => false,
        };
        if begins_a_reference {
            markdown.push(BREAK);
        }
        previous = c;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn mentions_references_addresses_and_commands_are_broken() {
        for text in ["@all", "#12", "!7", "https://x.test", "WWW.x.test", "me@x.test"] {
            assert!(inert_markdown(text).contains(BREAK), "{text}");
        }
        assert_eq!(inert_markdown("\n/merge\n/close"), r"\/merge /close");
    }

    #[test]
    fn ordinary_words_and_code_stay_readable() {
        let text = "[critical] max_files is read by `a[0](*p)`, twice.";
        assert_eq!(inert_markdown(text), text);
    }

    #[test]
    fn plain_text_undoes_the_markup() {
        let (name, cause) = ("a`b\\", "- <b> @all \\ *x* https://x.test");
        let markdown = format!("{} says {}", code_span(name), inert_markdown(cause));
        assert_eq!(plain_text(&markdown), format!("{name} says {cause}"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_text_renders_as_nothing_but_text(text in r"[\[\]()!<>`*_~#|:\\/&;$^=+.1a \n-]{0,14}") {
            let markdown = format!("{}\n\n{}\n\n{}", inert_markdown(&text), code_span(&text), code_block(&text));
            let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH
                | Options::ENABLE_FOOTNOTES | Options::ENABLE_WIKILINKS | Options::ENABLE_TASKLISTS;
            let parser = Parser::new_ext(&markdown, options);
            prop_assert_eq!(parser.reference_definitions().iter().count(), 0);
            for event in parser {
                let is_text = matches!(
                    event,
                    Event::Text(_) | Event::Code(_) | Event::Start(Tag::Paragraph | Tag::CodeBlock(_))
                        | Event::End(TagEnd::Paragraph | TagEnd::CodeBlock)
                );
                prop_assert!(is_text, "{:?} in {}", event, markdown);
            }
        }
    }
}
