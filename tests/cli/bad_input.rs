//! Input that cannot be reviewed is never an empty GREEN.

use std::fs::File;
use std::process::Stdio;

use crate::support::Project;

#[test]
fn text_that_is_no_whole_diff_is_refused_with_its_line() {
    let project = Project::new(&[]);
    let header = "--- a/x.py\n+++ b/x.py\n@@ -1,2 +1,2 @@\n a\n-b\n";
    for (text, line) in [
        ("hello\n".to_owned(), "line 1"),
        (header.to_owned(), "line "),
        (format!("{header}+c\n+d\n"), "line 7"),
    ] {
        project.write("../bad.diff", text);
        project.run(&["review", "--diff", "../bad.diff"]).assert_refused(&["bad.diff", line]);
    }
}

#[test]
fn a_diff_above_64_mib_or_20000_files_is_error() {
    let project = Project::new(&[]);
    File::create(project.home().join("huge.diff")).unwrap().set_len((64 << 20) + 1).unwrap();
    let entry = |n| format!("diff --git a/{n} b/{n}\nold mode 100644\nnew mode 100755\n");
    project.write("../wide.diff", (0..20_001).map(entry).collect::<String>());
    for diff in ["../huge.diff", "../wide.diff"] {
        let run =
            project.run(&["review", "--diff", diff, "--format", "json", "--fail-on", "never"]);
        assert_eq!((run.summary().as_str(), run.exit), ("ERROR input_too_large", 3));
    }
}

#[test]
fn a_config_above_1_mib_is_refused_and_on_the_base_branch_broken() {
    let huge = "#".repeat((1 << 20) + 1);
    Project::new(&[]).configure(&huge).review().assert_refused(&["config.toml", "at most 1 MiB"]);
    let run = Project::with_change(&[(".werkrevisor.toml", &huge)]).review();
    assert_eq!(run.summary(), "YELLOW repository_config_broken");
}

#[test]
fn what_is_not_there_is_named() {
    let project = Project::new(&[]);
    for (option, value) in [
        ("--config", "no.toml"),
        ("--diff", "no.diff"),
        ("--base", "no-branch"),
        ("--repo", "/no/folder"),
    ] {
        project.run(&["review", option, value]).assert_refused(&[value]);
    }
}

#[test]
fn a_shallow_checkout_without_the_merge_base_names_the_command_that_mends_it() {
    let project = Project::with_change(&[]);
    project.commit(&[]);
    let origin = format!("file://{}", project.repo().display());
    project.git(&["clone", "--quiet", "--depth=1", "--no-single-branch", &origin, "../shallow"]);
    let run = project.run(&["review", "--repo", "../shallow", "--base", "origin/main"]);
    run.assert_refused(&["git fetch --unshallow"]);
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_verdicts_exit_code() {
    let project = Project::with_change(&[]);
    project.commit(&[(".werkrevisor.toml", "[")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        project.command(&["review"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
fn an_empty_diff_is_refused_and_equal_commits_are_not() {
    let project = Project::new(&[]);
    for text in ["", "\u{feff}\r\n"] {
        project.write("../empty.diff", text);
        project.run(&["review", "--diff", "../empty.diff"]).assert_refused(&["is empty"]);
    }
    assert_eq!(project.run(&["review", "--base", "HEAD", "--head", "HEAD"]).exit, 0);
}

#[test]
fn a_change_that_is_too_large_has_no_prompt() {
    let project = Project::new(&[]);
    File::create(project.home().join("huge.diff")).unwrap().set_len((64 << 20) + 1).unwrap();
    let run = project.run(&["review", "--diff", "../huge.diff", "--print-prompt"]);
    assert!(run.exit == 3 && run.stderr.contains("64 MiB of diff"), "{run:?}");
}

#[test]
fn a_flood_of_unknown_keys_is_counted() {
    let keys: String = (0..5000).map(|number| format!("key{number} = 1\n")).collect();
    let run = Project::with_change(&[(".werkrevisor.toml", &format!("[size]\n{keys}"))]).review();
    let messages = run.each("reasons", "message");
    assert_eq!(messages.len(), 21);
    assert!(messages.iter().any(|it| it.contains("4980 more keys")), "{messages:?}");
}
