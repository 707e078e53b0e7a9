//! Diff text, through the parser, the rules, the redactor and the renderers.

use std::sync::{Arc, LazyLock};

use werkrevisor_core::config::HostConfig;
use werkrevisor_core::internal::text;
use werkrevisor_core::render::{self, Palette};
use werkrevisor_core::testing::ChangeBuilder;
use werkrevisor_core::{Change, DiffOnly, Redactor, Review, Reviewer, Side};

use crate::SecretRedactor;

static REVIEWER: LazyLock<Reviewer> = LazyLock::new(|| crate::reviewer(HostConfig::default()));

/// Few mutations leave a hunk's counts right. So an input can also be a path, an old and a new
/// text with this between them, which takes any text to the lexers.
const SEPARATOR: char = '\x0c';

/// Panics if `input` breaks an invariant.
pub fn check(input: &[u8]) {
    let decoded = text::decode(input);
    if let [path, old, new] = decoded.split(SEPARATOR).collect::<Vec<_>>()[..] {
        let change = match old {
            "" => ChangeBuilder::new().added(path, new),
            old => ChangeBuilder::new().modified(path, old, new),
        };
        stays_text(&change.clone().screen(&REVIEWER).into_review());
        stays_text(&change.diff_only().screen(&REVIEWER).into_review());
        return is_redacted(new);
    }
    match Change::from_diff(input) {
        Ok(change) => {
            accounts_for_its_lines(input, &change);
            let files = change.files.len();
            let review = REVIEWER.screen(change, Arc::new(DiffOnly)).into_review();
            assert_eq!(review.files.len(), files);
            stays_text(&review);
        }
        Err(error) => assert!(!error.to_string().contains(text::is_unprintable)),
    }
}

fn accounts_for_its_lines(input: &[u8], change: &Change) {
    assert!(change.files.iter().all(|file| !file.path.as_str().is_empty()));
    let hunks = || change.files.iter().flat_map(|file| file.hunks());
    for (hunk, side) in hunks().flat_map(|hunk| [(hunk, Side::Old), (hunk, Side::New)]) {
        assert!(hunk.lines().filter_map(|line| line.number(side)).eq(hunk.range(side)));
    }
    // A commit's message can hold any line, and colours and UTF-16 hide a line's start.
    let lines = || input.split(|byte| *byte == b'\n');
    let starting = |start: &str| lines().filter(|line| line.starts_with(start.as_bytes())).count();
    let is_disguised = input.iter().any(|byte| matches!(byte, 0 | 0x1b | 0xfe));
    if is_disguised || ["commit ", "From", "Submodule "].iter().any(|start| starting(start) > 0) {
        return;
    }
    assert_eq!(hunks().count(), starting("@@"));
    let added = hunks().map(|hunk| hunk.added() as usize).sum::<usize>();
    assert!((starting("+") - starting("+++ ")..=starting("+")).contains(&added));
}

fn stays_text(review: &Review) {
    for report in [render::terminal(review, Palette::Plain), render::markdown(review)] {
        assert!(!report.contains(|c| c != '\n' && text::is_unprintable(c)), "{report:?}");
    }
    render::sarif(review, &[]);
}

/// Wherever a token is put between the words of `text`, it goes, and the lines stay.
fn is_redacted(text: &str) {
    let body = ["Zq7xW2mK9vB4", "nR8tY3cL6pD1", "sF5hJ0gA2eU7"].concat();
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let planted = format!("{before} ghp_{body} {after}");
    let redacted = SecretRedactor.redact(&planted);
    assert!(!redacted.contains(&body), "{redacted:?}");
    assert_eq!(redacted.matches('\n').count(), text.matches('\n').count());
}

const DIFFS: [&str; 6] = [
    "diff --git a/a.py b/b.py\nold mode 100644\nnew mode 100755\nsimilarity index 50%\n\
     rename from a.py\nrename to b.py\nindex 1234567..89abcde\n--- a/a.py\n+++ b/b.py\n\
     @@ -1,2 +1,2 @@\n a\n-b\n+c\n@@ -9 +9 @@\n-d\n+e\n\\ No newline at end of file\n",
    "diff --git \"a/\\303\\244\" \"b/\\303\\244\"\nnew file mode 100644\nindex 0000000..1234567\n\
     GIT binary patch\nliteral 1\nIcmZPo000310RR91\n\nliteral 0\nHcmV?d00001\n\n",
    "Index: x\n====\n--- x\t1970-01-01 00:00:00\n+++ x\n@@ -0,0 +1 @@\n+a\n\
     Binary files a/y and b/y differ\nSubmodule lib 1234567..89abcde:\n  > Fix it\n",
    "From 1234567890123456789012345678901234567890 Mon Sep 17 00:00:00 2001\nFrom: A <a@a.test>\n\
     Subject: [PATCH] =?UTF-8?q?Pr=C3=BCfe?=\n\nWhy\n---\n x | 1 -\n 1 file changed, 1 deletion(-)\n\n\
     diff --git a/x b/x\ndeleted file mode 100644\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n-- \n2.40.0\n",
    "commit 1234567890123456789012345678901234567890\nAuthor: A <a@a.test>\n\n    Title\n\n\
     diff --git a/l b/l\nindex 1234567..89abcde 160000\n--- a/l\n+++ b/l\n@@ -1 +1 @@\n\
     -Subproject commit 1234567\n+Subproject commit 89abcde\n",
    "\x1b[1m--- a/x\x1b[m\r\n\x1b[1m+++ b/x\x1b[m\r\n\x1b[36m@@ -1 +1 @@\x1b[m\r\n-a\r\n+b\r\n",
];

/// Paths and texts, with `§` around what the change removes.
const FILES: [(&str, &str); 13] = [
    ("tests/test_a.py", "@pytest.mark.slow\ndef test_a():\n    '''b'''\n§    assert f\"{a}\"\n§"),
    (
        "a.test.ts",
        "describe('a', () => {\n  it(`${b}`, () => {\n§    expect(/a/).toBe(1);§\n  });\n});\n",
    ),
    ("a_test.go", "func TestA(t *testing.T) {\n§\tt.Fatal(`a`)\n§}\n"),
    (
        "src/a.rs",
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { §assert!(r#\"a\"# == 'a');§ }\n}\n",
    ),
    (
        "src/test/A.java",
        "class A {\n§  @Test\n§  void a() { assertThat(\"\"\"\n\"\"\").isNull(); }\n}\n",
    ),
    ("src/test/A.kt", "class A {\n  @Test fun `a b`() { §assertTrue(\"${a}\")§ }\n}\n"),
    ("tests/ATests.cs", "#if A\n[Fact]\nvoid A() { §Assert.Equal(@\"a\", $\"{b}\");§ }\n#endif\n"),
    ("tests/a_test.cc", "TEST(A, B) { /* c */ §EXPECT_EQ(R\"x(a)x\", 1'0);§ }\n"),
    ("spec/a_spec.rb", "it 'a' do\n§  expect(<<~A).to eq(%w[a])\n  A\n§end\n"),
    (
        "doc/PR/a.md",
        "---\na: b\n---\n# Ä\n\n§Why.§\n\n<h2>Open Questions</h2>\n\n- [ ] who?\n- [ ] TODO.a: `b`\n",
    ),
    ("a.py", "§a§\n\x3c<<<<<< HEAD\n'''\n=======\n\u{202e}'''\n>>>>>>> b\n"),
    (".env", "§a§\npassword = \"a\"\nurl: postgres://a:b@c/d\n-----BEGIN A KEY-----\nMIIE\n"),
    (".werkrevisor.toml", "§# a\n§[size]\nmax_files = 3\n[paths]\ndangerous = ['!a/**/[b-c]?']\n"),
];

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let edits = FILES.map(|(path, text)| {
        let (old, new) = (text.replace('§', ""), String::from_iter(text.split('§').step_by(2)));
        format!("{path}{SEPARATOR}{old}{SEPARATOR}{new}")
    });
    let additions =
        FILES.map(|(path, text)| format!("{path}{SEPARATOR}{SEPARATOR}{}", text.replace('§', "")));
    DIFFS.map(String::from).into_iter().chain(edits).chain(additions).map(Vec::from).collect()
}

#[test]
fn the_seeds_pass() {
    DIFFS.iter().for_each(|diff| drop(Change::from_diff(diff).unwrap()));
    seeds().iter().for_each(|seed| check(seed));
}
