//! The rules on real repositories, and what an author cannot change about them.

use std::fs::File;

use crate::support::{Project, Run, answer, model_answering};

#[test]
fn without_options_the_branch_and_its_uncommitted_work_are_reviewed() {
    let project = Project::with_change(&[]);
    project.write("Dockerfile", "FROM scratch\n");
    let run = project.review();
    assert_eq!(run.each("files", "path"), ["Dockerfile", "app.py"]);
    assert_eq!(run.json()["base"], project.git(&["rev-parse", "main"]).trim());
    assert_eq!(run.summary(), "YELLOW dangerous_path");
    assert_eq!(project.run(&["review", "--head", "HEAD", "--format", "json"]).summary(), "GREEN");
}

#[test]
fn an_image_that_becomes_a_script_is_unreviewable() {
    let project =
        Project::new(&[("a.png", "GIF8\necho a\0"), ("b.png", "GIF8 b\0"), ("c.png", "GIF8 c\0")]);
    project.git(&["mv", "a.png", "a.sh"]);
    project.git(&["mv", "b.png", "moved.png"]);
    project.git(&["update-index", "--chmod=+x", "c.png"]);
    project.git(&["commit", "--message", "Repurpose"]);
    let run = project.run(&["review", "--head", "HEAD", "--format", "json"]);
    assert_eq!(run.each("reasons", "path"), ["a.sh", "c.png"]);
}

#[test]
fn the_config_comes_from_the_tip_of_the_base_and_never_from_the_change() {
    let project = Project::with_change(&[]);
    project.commit(&[(".werkrevisor.toml", "paths.dangerous = ['!*']\nsize.max_files = 99\n")]);
    project.git(&["switch", "--quiet", "main"]);
    project.commit(&[(".werkrevisor.toml", "paths.dangerous = ['app.py']\nsize.max_files = 1\n")]);
    project.git(&["switch", "--quiet", "topic"]);
    assert_eq!(
        project.review().summary(),
        "YELLOW repository_config_changed dangerous_path size_files"
    );
}

#[test]
fn a_repository_config_cannot_name_a_model_endpoint() {
    let (own, other) = (model_answering(&answer([])), model_answering(&answer([])));
    let config = format!("[llm]\nbase_url = '{}'\n", other.url);
    let run = Project::with_change(&[(".werkrevisor.toml", &config)]).use_model(&own, "").review();
    assert_eq!(run.summary(), "GREEN repository_config_ignored");
    assert_eq!((own.requests().len(), other.requests().len()), (1, 0));
}

#[test]
fn the_hosts_table_for_the_repository_applies() {
    let project = Project::with_change(&[]);
    project.configure("[repositories.\"team/shop\".size]\nmax_changed_lines = 1");
    assert_eq!(project.review().summary(), "GREEN");
    project.git(&["remote", "add", "origin", "git@forge.test:team/shop.git"]);
    assert_eq!(project.review().summary(), "YELLOW size_lines");
}

#[test]
fn the_option_goes_before_the_environment_and_that_before_the_users_folder() {
    let project = Project::with_change(&[]);
    project.configure("size.max_files = 0");
    project.write("../env.toml", "size.max_changed_lines = 0");
    project.write("../option.toml", "");
    let summary = |args: &[&str]| {
        let mut command = project.command(&["review", "--format", "json"]);
        Run::of(command.args(args).env("WERKREVISOR_CONFIG", "../env.toml")).summary()
    };
    assert_eq!(project.review().summary(), "YELLOW size_files");
    assert_eq!(summary(&[]), "YELLOW size_lines");
    assert_eq!(summary(&["--config", "../option.toml"]), "GREEN");
}

#[test]
fn a_diff_gives_the_same_files_and_reasons_as_its_repository() {
    let project = Project::with_change(&[(".github/workflows/ci.yml", "on: push\n")]);
    project.git(&["mv", ".github/workflows/ci.yml", "foo b.txt"]);
    project.write("latin.py", b"caf\xe9\n");
    project.write("nul.py", b"a\0b\n");
    project.commit(&[(".gitattributes", "*.xyz -diff\n")]);
    project.git(&["diff", "-M", "main...", "--output=../change.diff"]);

    let diff = File::open(project.home().join("change.diff")).unwrap();
    let from_diff =
        Run::of(project.command(&["review", "--diff", "-", "--format", "json"]).stdin(diff));
    assert_eq!(from_diff.summary(), "YELLOW dangerous_path dangerous_path unreviewable_change");
    for part in ["files", "reasons", "kind"] {
        assert_eq!(from_diff.json()[part], project.review().json()[part]);
    }
}

#[test]
fn a_diff_takes_the_repositorys_config_only_when_one_is_named() {
    let project = Project::with_change(&[(".werkrevisor.toml", "size.max_files = 0")]);
    project.git(&["diff", "main...", "--output=../change.diff"]);
    let args = ["review", "--diff", "../change.diff", "--format", "json", "--base", "main"];
    assert_eq!(project.run(&args[..5]).summary(), "GREEN");
    assert_eq!(project.run(&args).summary(), "YELLOW size_files");
}
