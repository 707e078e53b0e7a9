//! Diffs with a commit's message around them.

use crate::repository::Repository;
use crate::{HUNK, assert_refused, edit, parse, summary};

const TITLE: &str =
    "[db] Prüfe a subject that is so long that a mail has to fold it over several lines";
const DESCRIPTION: &str = "Why:\n\n- one\n+ two\n\nSubmodule lib 1234567..89abcde:\n  > Add";

/// A mail whose body starts at line 5.
fn mail(body: &str, diff: &str) -> String {
    format!(
        "From 1234567 Mon Sep 17 00:00:00 2001\nFrom: Test <test@example.com>\n\
         Subject: [PATCH 1/2] Edit\n\n{body}---\n\n{diff}-- \n2.47.0\n\n"
    )
}

#[test]
fn a_mail_or_a_shown_commit_gives_its_diff_and_its_message() {
    let repository = Repository::with_every_kind_of_change(&format!("{TITLE}\n\n{DESCRIPTION}"));
    repository.git(&["notes", "add", "-m", "A note"]);
    let files = parse(repository.diff(&[])).files;
    for command in [
        &["format-patch", "--stdout", "-1"][..],
        &["format-patch", "--stdout", "-1", "--base=HEAD~", "--notes", "--no-binary"],
        &["show"],
        &["show", "--color=always", "--decorate", "--stat", "-p"],
        &["log", "-p", "-1", "--format=fuller"],
        &["show", "--format=raw"],
    ] {
        let change = parse(repository.git(command));
        assert_eq!(change.files, files, "{command:?}");
        assert_eq!((&*change.title, &*change.description), (TITLE, DESCRIPTION), "{command:?}");
    }
    let change = parse(repository.git(&["show", "--oneline"]));
    assert_eq!((change.files, &*change.title), (files, TITLE));
}

#[test]
fn a_series_is_one_change_while_its_commits_touch_different_paths() {
    let series = mail("First\n", &edit("x")) + &mail("Second\n", &edit("y"));
    assert_eq!(summary(&series), ["modified x +1 -1", "modified y +1 -1"]);
    assert_eq!(parse(&series).description, "First\n\nEdit\n\nSecond");
}

#[test]
fn a_path_that_changes_twice_is_refused() {
    let rename = "diff --git a/x b/y\nrename from x\nrename to y\n";
    assert_refused(&edit("x").repeat(2), 8, "git diff BASE...HEAD");
    assert_refused(&mail("", &edit("x")).repeat(2), 23, "git diff BASE...HEAD");
    assert_eq!(summary(mail("", &edit("x")) + &mail("", rename)), ["renamed x -> y +1 -1"]);
    assert_eq!(summary(mail("", rename) + &mail("", &edit("y"))), ["renamed x -> y +1 -1"]);
}

#[test]
fn a_diff_in_a_message_or_after_the_signature_is_not_skipped() {
    let hidden = format!("--- a/ci\n+++ b/ci\n{HUNK}");
    assert_eq!(summary(mail("", &edit("x")) + &hidden), ["modified x +1 -1", "modified ci +1 -1"]);
    assert_refused(&mail(&hidden, &edit("x")), 10, "beyond what the hunk's header counts");
    let indented: String = hidden.lines().map(|line| format!("    {line}\n")).collect();
    assert_refused(&mail(&indented, &edit("x")), 7, "`patch` would apply");
    let shown = format!("commit 1234567\nAuthor: Test\n\n{indented}\n{}", edit("x"));
    assert_refused(&shown, 6, "`patch` would apply");
    assert_refused(&mail("Index: ci\n1c1\n< old\n", &edit("x")), 6, "`patch` would apply");
    assert_refused(&mail("*** a/ci\n--- b/ci\n***************\n", &edit("x")), 7, "`patch`");
}

#[test]
fn a_signature_does_not_cover_for_surplus_lines() {
    assert_refused(&mail("", &(edit("x") + "-- \n+more\n")), 15, "beyond");
    assert_refused(&(edit("x") + "-- \n"), 8, "beyond");
}

#[test]
fn an_encoded_mail_is_refused() {
    let header = "Content-Transfer-Encoding: quoted-printable\nSubject:";
    assert_refused(&mail("", &edit("x")).replace("Subject:", header), 3, "encoded");
}

#[test]
fn a_commit_without_a_diff_is_no_empty_change() {
    assert_refused("commit 1234567\nMerge: 1234 5678\n\n    Merge\n", 4, "without a diff");
    assert_refused(" x | 2 +-\n 1 file changed, 1 insertion(+)\n", 2, "without a diff");
}
