mod look_alike;
mod zero_width;

use std::collections::BTreeSet;

use werkrevisor_core::Verdict::Yellow;
use werkrevisor_core::internal::text;
use werkrevisor_core::{File, Outcome, Reason, ReasonCode, Rule, Side, Subject};

const HIDDEN: ReasonCode =
    ReasonCode::new("hidden_unicode", Yellow, "An added line or a new path has invisible or look-alike characters.").explained(
        "Bidirectional overrides, embeddings and isolates make code read differently than it runs.\n\
         Tags, fillers and runs of variation selectors or zero-width characters carry what a human does not see.\n\
         In code, so does one invisible character or one look-alike letter in a Latin word.\n\
         Remove them, or write them as escapes. Emoji, flags and the joiners of other scripts do not count.",
    );

const BLACK_FLAG: char = '\u{1f3f4}';

/// The tags that turn the black flag into that of England, Scotland and Wales.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// So many code points are named.
const MAX_LISTED: usize = 6;

pub(crate) struct HiddenUnicode;

impl Rule for HiddenUnicode {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        outcome.extend(subject.files().filter_map(reason));
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[HIDDEN]
    }
}

fn reason(file: File<'_>) -> Option<Reason> {
    let mut found = BTreeSet::new();
    let mut places = Vec::new();
    let is_code = file.kind().is_code();
    if file.path_on(Side::Old) != Some(&file.path)
        && collect(file.path.as_str(), is_code, &mut found)
    {
        places.push("the path".to_owned());
    }
    let mut lines = Vec::new();
    if file.hunks().iter().any(|hunk| !hunk.body().is_ascii()) {
        lines.extend(
            file.added_lines()
                .filter(|(_, line)| collect(line, is_code, &mut found))
                .map(|(number, _)| number),
        );
    }
    if !lines.is_empty() {
        places.push(text::count(lines.len(), "added line"));
    }
    found.first()?;
    let named: Vec<_> =
        found.iter().take(MAX_LISTED).map(|&c| format!("U+{:04X}", u32::from(c))).collect();
    let more = if found.len() > MAX_LISTED { " and more" } else { "" };
    let what =
        if found.iter().any(|&c| look_alike::is_one(c)) { "look-alike" } else { "invisible" };
    let message =
        format!("{what} characters in {}: {}{more}", places.join(" and "), named.join(", "));
    Some(HIDDEN.reason(message).at(&file.path).on_line(lines.first().copied()))
}

/// Adds the hidden characters of `text` to `found`, and tells whether it has any.
fn collect(text: &str, is_code: bool, found: &mut BTreeSet<char>) -> bool {
    if text.is_ascii() {
        return false;
    }
    let look_alikes = look_alike::in_latin_words(if is_code { text } else { "" });
    let mut hidden =
        hidden_in(text).chain(zero_width::misused(text, is_code)).chain(look_alikes).peekable();
    let has_any = hidden.peek().is_some();
    found.extend(hidden);
    has_any
}

fn hidden_in(text: &str) -> impl Iterator<Item = char> {
    let mut flag_end = 0;
    // In UTF-8, every hidden character begins with one of these bytes.
    memchr::memchr2_iter(0xe2, 0xf3, text.as_bytes()).filter_map(move |at| {
        let (before, rest) = text.split_at_checked(at)?;
        if before.ends_with(BLACK_FLAG)
            && let Some(tags) = FLAG_TAGS.iter().find(|tags| rest.starts_with(*tags))
        {
            flag_end = at + tags.len();
        }
        rest.chars().next().filter(|&c| at >= flag_end && text::is_hidden(c))
    })
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::{brief, reasons};

    #[test]
    fn one_reason_names_the_first_line_and_the_code_points() {
        let change =
            ChangeBuilder::new().added("a.c", "a\n/* \u{202e} \u{2066} */\n\u{e0041}\u{202e}\n");
        assert_eq!(brief(HiddenUnicode, "", change.clone()), ["YELLOW hidden_unicode a.c:2"]);
        let message = &reasons(HiddenUnicode, "", change)[0].message;
        assert_eq!(message, "invisible characters in 2 added lines: U+202E, U+2066, U+E0041");
    }

    #[test]
    fn the_search_finds_every_hidden_character() {
        let all: String = (char::MIN..=char::MAX).collect();
        assert!(hidden_in(&all).eq(all.chars().filter(|&c| text::is_hidden(c))));
    }

    #[test]
    fn old_lines_and_ordinary_text_are_nothing() {
        let change = ChangeBuilder::new().modified(
            "a.md",
            "\u{202e}a\n\u{202e}b\n",
            "\u{202e}a\n– שלום\u{200f} \u{200d}\n",
        );
        assert!(brief(HiddenUnicode, "", change).is_empty());
    }

    #[test]
    fn only_the_three_real_flags_may_carry_tags() {
        let flag = |region: &str| {
            let tags = region.chars().filter_map(|c| char::from_u32(0xe0000 + u32::from(c)));
            format!("{BLACK_FLAG}{}\u{e007f}", tags.collect::<String>())
        };
        assert_eq!(hidden_in(&["gbeng", "gbsct", "gbwls"].map(flag).concat()).count(), 0);
        assert_eq!(hidden_in(&flag("obey")).count(), 5);
        assert_eq!(hidden_in(&(flag("gbeng") + "\u{e0041}")).count(), 1);
        assert_eq!(hidden_in(FLAG_TAGS[0]).count(), 6);
    }

    #[test]
    fn a_path_counts_when_it_is_new() {
        let path = "a\u{202e}gpj.sh";
        let count = |change| reasons(HiddenUnicode, "", change).len();
        assert_eq!(count(ChangeBuilder::new().added(path, "")), 1);
        assert_eq!(count(ChangeBuilder::new().renamed("a", path, "x", "x")), 1);
        assert_eq!(count(ChangeBuilder::new().renamed(path, "a", "x", "x")), 0);
        assert_eq!(count(ChangeBuilder::new().modified(path, "x", "y")), 0);
        assert_eq!(count(ChangeBuilder::new().deleted(path, "x")), 0);
    }

    #[test]
    fn what_has_no_shape_or_a_borrowed_one_counts_where_no_script_explains_it() {
        for (text, in_code, in_docs) in [
            ("run('\u{e0158}\u{e0155}\u{fe01}')", true, true),
            ("\u{1f600}\u{fe00}\u{fe01}\u{fe02}\u{fe03}", true, true),
            ("{ id,\u{3164} }", true, true),
            ("is\u{200b}Admin", true, false),
            ("is_\u{430}dmin()", true, false),
            ("\u{ff45}val(x)", true, false),
            ("\u{feff}import a", false, false),
            ("\u{2764}\u{fe0f}\u{200d}\u{1f525} 1\u{fe0f}\u{20e3}", false, false),
            ("\u{645}\u{6cc}\u{200c}\u{631} Sil\u{ad}be", false, false),
            ("'\\n\u{441}\u{43e}\u{440} %s\u{430}' 5\u{3bc}s caf\u{e9}", false, false),
        ] {
            let is_found =
                |path| !brief(HiddenUnicode, "", ChangeBuilder::new().added(path, text)).is_empty();
            assert_eq!([is_found("a.js"), is_found("a.md")], [in_code, in_docs], "{text:?}");
        }
    }
}
