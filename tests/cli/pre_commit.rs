//! The hook of `.pre-commit-hooks.yaml`, in real commits.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::secrets::token;
use crate::support::{Project, Run, answer, binary, model_answering};

const HOOKS: &str = include_str!("../../.pre-commit-hooks.yaml");

/// Has git run the hook's entry with its arguments, as pre-commit does.
fn with_hook(project: Project) -> Project {
    with_hook_in(".", project)
}

fn with_hook_in(folder: &str, project: Project) -> Project {
    let value = |key| HOOKS.lines().find_map(|line| line.trim().strip_prefix(key)).unwrap();
    let entry = value("entry: werkrevisor ");
    let args = value("args: ").replace(['[', ',', ']'], "");
    let script =
        format!("#!/bin/sh\ncd {folder}\nexec {:?} {entry} {args}\n", binary("werkrevisor"));
    project.write("../hooks/pre-commit", script);
    let hooks = project.home().join("hooks");
    fs::set_permissions(hooks.join("pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
    project.git(&["config", "--global", "core.hooksPath", hooks.to_str().unwrap()]);
    project.git(&["config", "--global", "user.name", "Test"]);
    project.git(&["config", "--global", "user.email", "test@example.test"]);
    project
}

fn stage(project: &Project, path: &str, content: &str) {
    project.write(path, content);
    project.git(&["add", path]);
}

#[track_caller]
fn assert_commit(project: &Project, args: &[&str], verdict: &str) {
    let run = Run::of(project.isolated("git").args(["commit", "--message", "Try"]).args(args));
    assert!(run.stderr.contains(verdict), "{run:?}");
    assert_eq!(run.exit, i32::from(verdict == "RED"), "{run:?}");
}

fn secret() -> String {
    format!("login('{}')\n", token(1))
}

#[test]
fn a_secret_or_a_conflict_marker_blocks_and_a_yellow_change_does_not() {
    let project = with_hook(Project::new(&[]));
    project.git(&["switch", "--quiet", "main"]);
    let conflict =
        format!("{} ours\na\n{}\nb\n{} theirs\n", "<".repeat(7), "=".repeat(7), ">".repeat(7));
    for content in [secret(), conflict] {
        stage(&project, "app.py", &content);
        assert_commit(&project, &[], "RED");
    }
    stage(&project, "app.py", "login()\n");
    stage(&project, "Dockerfile", "FROM scratch\n");
    assert_commit(&project, &[], "YELLOW");
}

#[test]
fn the_very_first_commit_is_judged() {
    let project = with_hook(Project::new(&[]));
    fs::remove_dir_all(project.repo().join(".git")).unwrap();
    project.git(&["init", "--quiet", "--initial-branch=unusual"]);
    stage(&project, "app.py", &secret());
    assert_commit(&project, &[], "RED");
    stage(&project, "app.py", "login()\n");
    assert_commit(&project, &[], "GREEN");
}

#[test]
fn only_the_index_counts_and_neither_the_disk_nor_earlier_commits() {
    let project = Project::new(&[]);
    project.commit(&[("earlier.py", &secret())]);
    let project = with_hook(project);
    stage(&project, "app.py", &secret());
    project.write("app.py", "login()\n");
    assert_commit(&project, &[], "RED");

    project.git(&["add", "app.py"]);
    for path in ["app.py", "untracked.py", "announced.py"] {
        project.write(path, secret());
    }
    project.git(&["add", "--intent-to-add", "announced.py"]);
    let run = project.run(&["review", "--staged", "--format", "json"]);
    assert_eq!(run.each("files", "path"), ["app.py"]);
    assert_commit(&project, &[], "GREEN");
}

#[test]
fn the_index_that_git_makes_for_one_commit_is_the_one_that_counts() {
    let project = with_hook(Project::new(&[("app.py", "a\n"), ("other.py", "a\n")]));
    project.write("app.py", secret());
    assert_commit(&project, &["--all"], "RED");
    assert_commit(&project, &["app.py"], "RED");
    project.git(&["add", "app.py"]);
    project.write("other.py", "b\n");
    assert_commit(&project, &["other.py"], "GREEN");
}

#[test]
fn a_linked_worktree_is_judged_by_its_own_index() {
    let project = with_hook(Project::new(&[("app.py", "a\n")]));
    project.git(&["worktree", "add", "--quiet", "../linked", "main"]);
    project.write("../linked/app.py", secret());
    let run = Run::of(project.isolated("git").args(["-C", "../linked", "commit", "-am", "Try"]));
    assert!(run.exit == 1 && run.stderr.contains("RED"), "{run:?}");
}

#[test]
fn a_hook_that_changes_its_folder_still_sees_what_is_staged() {
    let project = with_hook_in("web", Project::new(&[("web/app.py", "a\n")]));
    stage(&project, "web/app.py", &secret());
    assert_commit(&project, &[], "RED");
    assert_commit(&project, &["--all"], "RED");
    stage(&project, "web/app.py", "login()\n");
    assert_commit(&project, &[], "GREEN");
}

#[test]
fn a_repository_that_lies_apart_from_its_files_is_found() {
    let project = with_hook(Project::new(&[("app.py", "a\n")]));
    fs::rename(project.repo().join(".git"), project.home().join("apart.git")).unwrap();
    for (content, verdict, exit) in [(secret(), "RED", 1), ("login()\n".into(), "GREEN", 0)] {
        project.write("app.py", content);
        let commit = ["--git-dir=../apart.git", "--work-tree=.", "commit", "-am", "Try"];
        let run = Run::of(project.isolated("git").args(commit));
        assert!(run.exit == exit && run.stderr.contains(verdict), "{run:?}");
    }
}

#[test]
fn an_unresolved_merge_has_nothing_to_judge_yet() {
    let project = with_hook(Project::new(&[("app.py", "a\n")]));
    project.commit(&[("app.py", "theirs\n")]);
    project.git(&["switch", "--quiet", "main"]);
    project.commit(&[("app.py", "ours\n")]);
    assert_eq!(Run::of(project.isolated("git").args(["merge", "-"])).exit, 1);
    project.run(&["review", "--staged"]).assert_refused(&["conflicts", "git add"]);
    project.git(&["add", "app.py"]);
    assert_commit(&project, &[], "RED");
}

#[test]
fn only_what_is_committed_needs_a_new_commit() {
    let project = Project::new(&[]);
    let advice = |args: &[&str]| project.run(args).stdout.lines().nth(1).unwrap().to_owned();
    stage(&project, "app.py", &secret());
    assert!(advice(&["review", "--staged"]).ends_with("RED below before you commit."));
    project.commit(&[("app.py", &secret())]);
    assert!(advice(&["review"]).ends_with("RED below in a new commit."));
    project.write("other.py", "a\n");
    assert!(advice(&["review"]).ends_with("RED below."));
}

#[test]
fn it_calls_no_model_runs_no_check_and_records_nothing() {
    let project = with_hook(Project::new(&[(".werkrevisor.toml", "checks.test = 'false'")]));
    let model = model_answering(&answer([]));
    project.use_model(&model, "[usage]\nfile = 'usage.jsonl'\n[sandbox]\nenabled = true");
    stage(&project, "app.py", "login()\n");
    assert_commit(&project, &[], "GREEN");
    assert!(model.requests().is_empty());
    assert!(!project.home().join(".config/werkrevisor/usage.jsonl").exists());
}

#[test]
fn a_pull_request_is_never_gated_by_less_than_the_config_asks() {
    let project = Project::new(&[]);
    for option in ["--pr", "--publish", "--gate-only"] {
        project.run(&["review", "--rules-only", option]).assert_refused(&["cannot be used with"]);
    }
}
