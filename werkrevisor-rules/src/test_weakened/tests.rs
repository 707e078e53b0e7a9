//! The rule across files, and its reasons. Each framework has its own cases in `frameworks`.

mod disabled;
mod frameworks;

use werkrevisor_core::testing::ChangeBuilder;

use super::*;
use crate::test_support::{reasons, screen};

const ADDS: &str = "def test_adds():\n    cart = Cart()\n    cart.add(pear)\n    assert cart.size == 1\n    assert cart.total == 30\n";
const PAYS: &str = "def test_pays():\n    receipt = till.charge(card)\n    assert receipt.paid\n";
const LOGS: &str =
    "def test_logs():\n    log.warn('x')\n    assert log.lines\n    assert not log.errors\n";
const TOTAL: &str = "    assert cart.total == 30\n";

/// Each reason as `path:line message`.
fn found(change: ChangeBuilder) -> Vec<String> {
    let describe = |reason: Reason| {
        let line = reason.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line} {}", reason.path.unwrap(), reason.message)
    };
    reasons(TestWeakened, "", change).into_iter().map(describe).collect()
}

fn edit(path: &str, old: &str, new: &str) -> ChangeBuilder {
    ChangeBuilder::new().modified(path, old, new)
}

#[track_caller]
fn assert_spared(change: ChangeBuilder) {
    assert_eq!(found(change.clone()), [""; 0]);
    assert_eq!(found(change.diff_only()), [""; 0]);
}

#[test]
fn each_kind_of_loss_is_one_reason_with_names_and_a_line() {
    let new = format!("{}@pytest.mark.xfail\n{LOGS}", ADDS.replace(TOTAL, ""));
    let mut reasons = found(edit("test_a.py", &format!("{ADDS}{LOGS}{PAYS}"), &new));
    reasons.sort();
    assert_eq!(
        reasons,
        [
            "test_a.py:5 adds 1 skip marker: `xfail` on `test_logs`",
            "test_a.py:5 loses 1 assertion in `test_adds`",
            "test_a.py:9 loses 1 test: `test_pays`",
        ]
    );
}

#[test]
fn a_deleted_file_counts_only_if_it_had_tests() {
    assert_eq!(
        found(ChangeBuilder::new().deleted("test_a.py", &format!("{ADDS}{PAYS}"))),
        ["test_a.py deletes the file, and with it 2 tests: `test_adds`, `test_pays`"]
    );
    assert_spared(
        ChangeBuilder::new()
            .deleted("tests/util.py", "def check(x):\n    assert x\n")
            .deleted("tests/fixtures/sample.py", ADDS)
            .deleted("tests/data.json", "{}\n"),
    );
}

#[test]
fn a_move_is_no_loss_unless_something_is_dropped_on_the_way() {
    let split =
        |moved: &str| edit("test_a.py", &format!("{PAYS}{ADDS}"), PAYS).added("test_b.py", moved);
    assert_spared(split(ADDS));
    assert_spared(split(&ADDS.replace("test_adds", "test_grows")));
    assert_eq!(
        found(split(&ADDS.replace(TOTAL, ""))),
        ["test_a.py:3 loses 1 assertion in `test_adds`"]
    );
    let helper = format!("def check(cart):\n{TOTAL}");
    let extracted = edit("test_a.py", ADDS, &ADDS.replace(TOTAL, "    check(cart)\n"));
    assert_spared(extracted.added("tests/util.py", &helper));
}

#[test]
fn unrelated_additions_make_up_for_nothing() {
    let deleted = ChangeBuilder::new().deleted("test_a.py", PAYS).added("test_b.py", LOGS);
    assert_eq!(found(deleted).len(), 1);
    let thinned = edit("test_a.py", ADDS, &ADDS.replace(TOTAL, "")).added("test_b.py", LOGS);
    assert_eq!(found(thinned), ["test_a.py:4 loses 1 assertion in `test_adds`"]);
    let swapped = edit("test_a.py", &format!("{PAYS}{ADDS}{ADDS}"), &format!("{ADDS}{ADDS}{LOGS}"));
    assert_eq!(found(swapped), ["test_a.py:1 loses 1 test: `test_pays`"]);
}

#[test]
fn a_marker_may_move_with_its_test_but_not_to_another() {
    let skip = "@pytest.mark.skip\n";
    let old = format!("{skip}{ADDS}{PAYS}");
    assert_spared(edit("test_a.py", &old, PAYS).added("test_b.py", &format!("{skip}{ADDS}")));
    assert_spared(edit("test_a.py", &old, &old.replace("skip", "skipif(WINDOWS)")));
    assert_eq!(
        found(edit("test_a.py", &old, &format!("{ADDS}{skip}{PAYS}"))),
        ["test_a.py:6 adds 1 skip marker: `skip` on `test_pays`"]
    );
}

#[test]
fn a_file_that_no_runner_finds_any_more_is_lost() {
    let renamed = |to| ChangeBuilder::new().renamed("tests/test_a.py", to, PAYS, PAYS);
    assert_spared(renamed("tests/unit/test_b.py"));
    for to in ["attic/a.py", "tests/a.py", "tests/test_a.py.off"] {
        let moves = format!("{to} moves tests/test_a.py out of the tests");
        assert_eq!(found(renamed(to)), [format!("{moves}, and with it 1 test: `test_pays`")]);
        assert_eq!(found(renamed(to).diff_only()), [moves]);
    }
}

#[test]
fn a_block_comment_around_unchanged_lines_is_a_loss() {
    let body = format!("{}  expect(a).toBe(1)\n{0}", "  step()\n".repeat(9));
    let test = |body: &str| format!("it('a', () => {{\n{body}}})\n");
    let change = edit("a.test.js", &test(&body), &test(&format!("/*\n{body}*/\n")));
    assert_eq!(found(change), ["a.test.js:12 loses 1 assertion in `a`"]);
}

#[test]
fn a_marker_can_be_an_argument_on_a_line_of_its_own() {
    let old = "test(\"a\").config(\n  timeout = 1,\n) {\n  x shouldBe 1\n}\n";
    let change = edit("tests/A.kt", old, &old.replace("1,\n", "1,\n  enabled = false,\n"));
    assert_eq!(found(change), ["tests/A.kt:3 adds 1 skip marker: `enabled = false` on `a`"]);
}

#[test]
fn rust_asserts_count_only_in_test_code() {
    let main = "fn f(x: &'static str) {\n    assert!(x.len() > 1);\n}\n";
    let tests = "#[cfg(test)]\nmod tests {\n    fn check() {\n        assert!(g());\n    }\n}\n";
    let old = format!("{main}{tests}{main}");
    assert_spared(edit("src/a.rs", &old, &old.replace("assert!(x.len() > 1);", "x.skip(1);")));
    let change = edit("src/a.rs", &old, &old.replace("assert!(g());", "g();"));
    assert_eq!(found(change), ["src/a.rs:7 loses 1 assertion"]);
    assert_spared(edit("app.py", ADDS, ""));
}

#[test]
fn the_model_is_asked_about_rewritten_test_lines_only() {
    let inline = "#[test]\nfn a() {\n    assert!(f(1));\n}\n";
    let change = edit("test_a.py", ADDS, &ADDS.replace("30", "40"))
        .modified("test_b.py", PAYS, &format!("{PAYS}{LOGS}"))
        .modified("tests/expected.json", "1\n", "2\n")
        .modified("src/a.rs", inline, &inline.replace('1', "2"))
        .modified("src/b.rs", "fn a() {}\n", "fn b() {}\n");
    let screening = screen(TestWeakened, "", change);
    let paths = Vec::from_iter(screening.request().notes.iter().map(|note| note.path.as_str()));
    assert_eq!(paths.len(), 3);
    assert!(["test_a.py", "tests/expected.json", "src/a.rs"].iter().all(|p| paths.contains(p)));
}

#[test]
fn plain_additions_need_no_whole_text() {
    let is_loaded = |new: &str| {
        let screening = screen(TestWeakened, "", edit("test_a.py", ADDS, new));
        screening.request().subject.files().any(|file| file.text(Side::Old).is_some())
    };
    assert!(!is_loaded(&format!("{ADDS}{TOTAL}")));
    // In Python, a new test may take the name of an old one.
    assert!(is_loaded(&format!("{ADDS}{PAYS}")));
    assert!(!is_loaded(&ADDS.replace("pear", "plum")));
    assert!(is_loaded(&ADDS.replace(TOTAL, "")));
}

#[test]
fn broken_and_repetitive_text_is_read_to_its_end() {
    let pieces = [
        "\"",
        "'",
        "`",
        "/*",
        "*/",
        "\\",
        "ä",
        "r#\"",
        "<<~A",
        "%w(",
        "(",
        ")",
        "{",
        "\n",
        "@",
        ".",
        "#[cfg(test)]",
        "it('a',",
        "assertThat(a).",
        "assert ",
        "[Fact]",
        "=/",
        "\"\"\"",
        "a.",
    ];
    let mut seed = 7_usize;
    let mut piece = || {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        pieces[(seed >> 16) % pieces.len()]
    };
    for extension in ["cc", "cs", "go", "java", "js", "kt", "py", "rb", "rs"] {
        let path = format!("tests/a.{extension}");
        let mixed: Vec<String> = (0..40).map(|_| (0..30).map(|_| piece()).collect()).collect();
        for text in mixed.into_iter().chain(pieces.map(|piece| piece.repeat(300))) {
            // Whatever the text is, the same text in another file is a move.
            let moved =
                ChangeBuilder::new().deleted(&path, &text).added(&format!("b/{path}"), &text);
            assert_eq!(found(moved), [""; 0], "{path}: {text}");
        }
    }
}

#[test]
fn a_go_file_that_is_no_longer_built_counts() {
    let test = "package a\nfunc TestA(t *testing.T) { t.Fatal(1) }\n";
    let ignored = edit("a_test.go", test, &format!("//go:build ignore\n\n{test}"));
    for change in [ignored.clone(), ignored.diff_only()] {
        assert_eq!(found(change), ["a_test.go:1 adds 1 skip marker: `//go:build ignore`"]);
    }
    let hidden = found(ChangeBuilder::new().renamed("a_test.go", "_a_test.go", test, test));
    assert!(hidden.concat().contains("moves a_test.go out of the tests"), "{hidden:?}");
    assert_spared(edit("a_test.go", test, &format!("//go:build !ignore\n\n{test}")));
    assert_spared(ChangeBuilder::new().added("tests/gen.go", "//go:build ignore\npackage main\n"));
}

#[test]
fn a_rust_test_file_that_is_no_longer_declared_counts() {
    let (code, test) = ("fn f() {}\n", "#[test]\nfn a() {\n    assert!(f());\n}\n");
    let old = format!("{code}#[cfg(test)]\nmod tests;\n");
    let dropped = edit("src/lib.rs", &old, code);
    for change in [dropped.clone(), dropped.diff_only()] {
        assert!(found(change).concat().ends_with("drops the test module `tests`"));
    }
    let inline = format!("{code}#[cfg(test)]\nmod tests {{\n{test}}}\n");
    assert_spared(edit("src/lib.rs", &old, &inline).deleted("src/tests.rs", test));
    assert_spared(edit("src/lib.rs", &old, code).renamed("src/tests.rs", "tests/a.rs", test, test));
}

#[test]
fn a_path_that_pytest_no_longer_collects_counts() {
    let list = |paths: &str| format!("collect_ignore = [\n{paths}]\n");
    for (old, new) in [
        ("import a\n".to_owned(), "collect_ignore_glob = ['test_*.py']\n".to_owned()),
        (list(""), list("") + "collect_ignore.append(path)\n"),
        (list("    'a.py',\n"), list("    'a.py',\n    'b.py',\n")),
    ] {
        let found = found(edit("conftest.py", &old, &new)).concat();
        assert!(found.contains("adds 1 skip marker: `collect_ignore"), "{new}");
    }
    assert_spared(edit("conftest.py", &list("    'a.py',\n"), &list("")));
}
