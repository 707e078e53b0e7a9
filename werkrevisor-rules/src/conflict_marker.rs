mod literals;

use std::sync::LazyLock;

use literals::Literals;
use memchr::memmem::Finder;
use werkrevisor_core::Verdict::{self, Green, Red, Yellow};
use werkrevisor_core::internal::text;
use werkrevisor_core::{File, Kind, Outcome, PathList, Reason, ReasonCode, Rule, Side, Subject};

const CONFLICT: ReasonCode =
    ReasonCode::new("conflict_marker", Red, "The change adds an unresolved merge conflict.").explained(
        "A file has the opening, separating and closing marker of a conflict, and the change adds \
         at least one of them. Resolve the conflict.\n\
         In a code block of the docs, in fixtures, snapshots, patches and the strings of a test it may be an example, and is a hint.\n\
         It is YELLOW in prose, in a string or comment of other code, and in a test of which only a diff is at hand.\n\
         A marker that is left over without the others is YELLOW too.",
    );

/// Git's markers have this length, unless an attribute or a nested merge makes them longer.
const MARKER_LENGTH: usize = 7;

static SAMPLES: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "*.patch *.diff *.rej *.snap *.golden fixtures/ fixture/ __fixtures__/ testdata/ test-data/
         test_data/ snapshots/ __snapshots__/ **/test/resources/ **/test/data/ **/tests/data/",
    )
});

pub(crate) struct ConflictMarker;

impl Rule for ConflictMarker {
    fn needs(&self, file: File<'_>, side: Side) -> bool {
        side == Side::New && adds_a_marker(file)
    }

    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        // A file that adds a marker was asked for, so the others need no second search.
        let was_needed = |file: &File<'_>| {
            file.text(Side::New).is_some() || file.read_error(Side::New).is_some()
        };
        outcome.extend(
            subject
                .files()
                .filter(was_needed)
                .filter(|file| adds_a_marker(*file))
                .filter_map(reason),
        );
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CONFLICT]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Opening,
    Base,
    Separator,
    Closing,
}

/// The marker that `line` is, with its length.
fn marker(line: &str) -> Option<(Marker, usize)> {
    let line = line.trim_start_matches('\u{feff}').trim_end();
    let sign = line.chars().next()?;
    let marker = match sign {
        '<' => Marker::Opening,
        '|' => Marker::Base,
        // Jujutsu has the last two.
        '=' | '%' | '+' => Marker::Separator,
        '>' => Marker::Closing,
        _ => return None,
    };
    let label = line.trim_start_matches(sign);
    let length = line.len() - label.len();
    let fits = match (marker, label) {
        (Marker::Separator, _) if sign == '=' => label.is_empty(),
        (Marker::Separator, "") => false,
        // A longer run without a label, or with the sign on both ends, is a banner.
        (_, "") => length == MARKER_LENGTH,
        // Prompts teach models an edit format that borrows the markers.
        (_, " SEARCH" | " REPLACE" | " UPDATED") => false,
        _ => label.starts_with(' ') && !label.ends_with(sign),
    };
    (fits && length >= MARKER_LENGTH).then_some((marker, length))
}

fn adds_a_marker(file: File<'_>) -> bool {
    static RUNS: LazyLock<[Finder<'static>; 4]> =
        LazyLock::new(|| ["<<<<<<<", "+|||||||", "+=======", "+>>>>>>>"].map(Finder::new));
    let has_a_run = |body: &str| RUNS.iter().any(|run| run.find(body.as_bytes()).is_some());
    file.hunks().iter().any(|hunk| has_a_run(hunk.body()))
        && file.added_lines().any(|(_, line)| marker(line).is_some())
}

/// A conflict, from its opening marker on.
struct Block {
    line: u32,
    marker_length: usize,
    is_separated: bool,
    /// It has all three markers.
    is_whole: bool,
    has_added_marker: bool,
    is_in_literal: bool,
}

/// The blocks among `lines` with a marker on one of the `added` lines, whole or not.
fn blocks<'a>(
    lines: impl Iterator<Item = (u32, &'a str)>,
    added: &[u32],
    mut literals: Option<Literals>,
) -> Vec<Block> {
    let (mut found, mut open) = (Vec::new(), None::<Block>);
    for (line, text) in lines {
        let Some((marker, marker_length)) = marker(text) else {
            // Only one side is read, since both may open the same string.
            if let Some(literals) = &mut literals
                && !open.as_ref().is_some_and(|block| block.is_separated && !block.is_in_literal)
            {
                literals.read(text);
            }
            continue;
        };
        let has_added_marker = added.binary_search(&line).is_ok();
        let is_in_literal = literals.as_ref().is_some_and(Literals::is_inside);
        let alone = Block {
            line,
            marker_length,
            is_separated: false,
            is_whole: false,
            has_added_marker,
            is_in_literal,
        };
        match (&mut open, marker) {
            // A longer marker belongs to a conflict within the open one.
            (Some(block), _) if marker_length > block.marker_length => {}
            (_, Marker::Opening) => found.extend(open.replace(alone)),
            (Some(block), _) if marker_length == block.marker_length => {
                block.has_added_marker |= has_added_marker;
                block.is_separated |= marker == Marker::Separator;
                if marker == Marker::Closing {
                    block.is_whole = block.is_separated;
                    found.extend(open.take());
                }
            }
            // Outside of code, a separator alone underlines a title.
            (_, Marker::Separator)
                if !literals.as_ref().is_some_and(Literals::is_code) || !text.starts_with('=') => {}
            _ => found.push(alone),
        }
    }
    found.extend(open);
    // People draw banners and arrows of other lengths.
    let is_left_over = |block: &Block| block.marker_length == MARKER_LENGTH && !block.is_in_literal;
    found.retain(|block| block.has_added_marker && (block.is_whole || is_left_over(block)));
    found
}

fn reason(file: File<'_>) -> Option<Reason> {
    let added: Vec<u32> = file.added_lines().map(|(number, _)| number).collect();
    let (is_test, is_prose) = (file.kind() == Kind::Tests, file.kind() == Kind::Docs);
    let literals = if is_prose {
        Some(Literals::of_prose(&file.path.extension()))
    } else {
        Literals::of_language(&file.path.extension())
    };
    let is_sample = is_test && literals.is_none() || SAMPLES.contains(&file.path);
    let mut blocks = match file.text(Side::New) {
        Some(text) => blocks((1..).zip(text.lines()), &added, literals),
        None => {
            blocks(file.lines().filter_map(|line| Some((line.new?, line.text))), &added, literals)
        }
    };
    blocks.retain(|block| block.is_whole || !is_sample);
    let assess = |block: &Block| -> (Verdict, &str) {
        if is_sample || (is_test || is_prose) && block.is_in_literal {
            (Green, ", perhaps as an example")
        } else if !block.is_whole {
            (Yellow, ", in part")
        } else if is_prose {
            (Yellow, ", outside of a code block")
        } else if block.is_in_literal {
            (Yellow, ", inside a string or comment")
        } else if is_test && file.text(Side::New).is_none() {
            (Yellow, ", perhaps inside a string that the diff does not show")
        } else {
            (Red, "")
        }
    };
    let worst = blocks.iter().min_by_key(|block| std::cmp::Reverse(assess(block).0))?;
    let (verdict, doubt) = assess(worst);
    let message =
        format!("has the markers of {}{doubt}", text::count(blocks.len(), "merge conflict"));
    Some(CONFLICT.reason(message).coloured(verdict).at(&file.path).on_line(worst.line))
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::brief;

    const BLOCK: &str = "@< HEAD\na\n@=\nb\n@> topic\n";

    /// Spells out `@<` and the like as markers.
    fn marked(text: &str) -> String {
        let signs = ["<", "|", "=", ">"].into_iter();
        signs.fold(text.replace("BLOCK", BLOCK), |text, sign| {
            text.replace(&format!("@{sign}"), &sign.repeat(7))
        })
    }

    fn found(change: ChangeBuilder) -> String {
        let found = brief(ConflictMarker, "", change).join(", ");
        found
            .split_once(' ')
            .zip(found.rsplit_once(':'))
            .map(|((colour, _), (_, line))| format!("{colour}:{line}"))
            .unwrap_or(found.clone())
    }

    fn in_new(path: &str, text: &str) -> String {
        found(ChangeBuilder::new().added(path, &marked(text)))
    }

    #[test]
    fn only_a_whole_block_is_red() {
        for (text, expected) in [
            ("x\nBLOCK", "RED:2"),
            ("\u{feff}@< HEAD\r\n@| base\r\n@=\r\n@> topic", "RED:1"),
            ("@<< HEAD:a\n@==\n@>> topic:b\n", "RED:1"),
            ("@< HEAD\n@<< a\n@==\n@>> b\n@=\n@> topic\n", "RED:1"),
            ("'''Title\n@=\n'''\n", ""),
            ("a\n@=\n", "YELLOW:2"),
            ("a\n@> main\n", "YELLOW:2"),
            ("@< Conflict 1 of 1\n%%%%%%% Changes\n-a\n@> Conflict 1 of 1 ends\n", "RED:1"),
            ("@< HEAD\n@> topic\n@=\n", "YELLOW:1"),
            ("@< HEAD\n@==\n@> topic\n", "YELLOW:1"),
            (" @< HEAD\n @=\n @> topic\n", ""),
            ("@<@<\n@=@=\n@>@>\n", ""),
            ("a = '''\n@< SEARCH\na\n@=\nb\n@> REPLACE\n'''", ""),
        ] {
            assert_eq!(in_new("app.py", text), expected, "{text}");
        }
    }

    #[test]
    fn the_change_must_add_one_of_the_markers() {
        let edit =
            |old: &str, new: &str| ChangeBuilder::new().modified("a.c", &marked(old), &marked(new));
        assert_eq!(found(edit(BLOCK, "@< HEAD\nc\n@=\nb\n@> topic\n/* Title\n@=\n*/")), "");
        assert_eq!(found(edit(BLOCK, "a\n")), "");
        let lines: String = (0..20).map(|number| format!("{number}\n")).collect();
        let start = format!("@< HEAD\n@=\n{lines}");
        let completed = edit(&start, &format!("{start}@> topic\n"));
        assert_eq!(
            (found(completed.clone()), found(completed.diff_only())),
            ("RED:1".into(), "YELLOW:23".into())
        );
        assert_eq!(found(edit(&lines, &format!("{start}@> topic\n")).diff_only()), "RED:1");
    }

    #[test]
    fn in_docs_and_samples_it_is_a_hint() {
        for path in
            "tests/merge.txt a/testdata/a.go fixtures/package.json a.snap a.patch".split(' ')
        {
            assert_eq!(in_new(path, BLOCK), "GREEN:1", "{path}");
        }
        assert_eq!(in_new("README.md", "Title\n@=\n```\nBLOCK```\n"), "GREEN:4");
        assert_eq!(in_new("README.md", "~~~\nBLOCK~~~\n"), "GREEN:2");
        assert_eq!(in_new("a.rst", "Usage\n~~~~~\n\nBLOCK"), "YELLOW:4");
        assert_eq!(in_new("a.rst", "Usage\n`````\n\nBLOCK"), "YELLOW:4");
        assert_eq!(in_new("README.md", "```a``` is code\n\nBLOCK"), "YELLOW:3");
        assert_eq!(in_new("CHANGES.rst", "Title\n@=\nBLOCK"), "YELLOW:3");
        for path in ["tests/test_a.py", "Cargo.lock", "config.yml"] {
            assert_eq!(in_new(path, BLOCK), "RED:1", "{path}");
        }
    }

    #[test]
    fn inside_a_string_it_is_not_red_but_after_one_it_is() {
        for (extension, opening, closing) in [
            ("py", "a = '''\\", "''' # it's"),
            ("java", "var a = \"\"\"", "\"\"\"; // \"\"\""),
            ("ts", "const a = `\\`", "`;"),
            ("go", "a := `", "\\`"),
            ("rs", "fn a<'a>() { ('\"', r#\"a\"b", "\"#) }"),
            ("rs", "let a = \"\\", "\";"),
            ("rb", "a = <<~'TEXT'", "  TEXT"),
            ("sh", "cat >a <<-\\EOF", "EOF"),
            ("cs", "var a = @\"", "\\\";"),
            ("cpp", "auto a = R\"x(", ")x\";"),
            ("c", "/*", "*/ a << B;"),
        ] {
            let (test, main) = (format!("tests/a.{extension}"), format!("src/a.{extension}"));
            let inside = format!("{opening}\nBLOCK{closing}\n");
            assert_eq!(
                [in_new(&test, &inside), in_new(&main, &inside)],
                ["GREEN:2", "YELLOW:2"],
                "{opening}"
            );
            assert_eq!(in_new(&test, &format!("{inside}BLOCK")), "RED:8", "{opening}");
        }
    }

    #[test]
    fn with_only_a_diff_a_test_is_yellow() {
        let old = "x\n".repeat(9);
        let change =
            ChangeBuilder::new().modified("tests/a.py", &old, &format!("{old}{}", marked(BLOCK)));
        assert_eq!([found(change.clone()), found(change.diff_only())], ["RED:10", "YELLOW:10"]);
    }
}
