//! `init`, `config`, `explain` and `completions`.

use std::fs;

use serde_json::json;

use crate::support::{Project, violations};

#[test]
fn init_names_the_ecosystems_writes_a_valid_file_and_never_overwrites() {
    let files =
        [("go.mod", ""), ("web/package.json", ""), ("api/v1.pb.go", ""), ("pkg/auth/login.go", "")];
    let project = Project::new(&files);
    assert_eq!(project.run(&["init", "--repo", "web"]).exit, 0);
    let read = || fs::read_to_string(project.repo().join(".werkrevisor.toml")).unwrap();
    for part in [
        "Found: JavaScript/TypeScript, Go.",
        "\ndangerous = [\"auth/\"]",
        "# generated = [\"*.pb.go\"]",
    ] {
        assert!(read().contains(part), "{}", read());
    }
    assert_eq!(project.run(&["config", "check"]).stdout, ".werkrevisor.toml is valid.\n");

    project.write(".werkrevisor.toml", "# mine");
    project.run(&["init"]).assert_refused(&["exists"]);
    assert_eq!(read(), "# mine");
}

#[test]
fn init_works_before_the_first_commit() {
    let project = Project::new(&[]);
    project.git(&["init", "--quiet", "../fresh"]);
    project.write("../fresh/Cargo.toml", "");
    assert_eq!(project.run(&["init", "--repo", "../fresh"]).exit, 0);
    assert!(
        fs::read_to_string(project.home().join("fresh/.werkrevisor.toml"))
            .unwrap()
            .contains("Rust")
    );
}

#[test]
fn check_reports_patterns_that_match_nothing_and_refuses_stray_keys() {
    let project = Project::with_change(&[]);
    project.configure("[size]\nexclude = ['*.csv']\nuncounted_kinds = ['docs']");
    project.write(".werkrevisor.toml", "[paths]\ndangerous = ['app.py', 'auht/']");
    let run = project.run(&["config", "check"]);
    let warnings: Vec<_> = run.stdout.lines().filter(|line| line.starts_with("warning")).collect();
    assert_eq!((run.exit, warnings.len()), (0, 2), "{run:?}");
    assert_eq!(
        warnings[0],
        "warning: .werkrevisor.toml:2: [paths] dangerous: `auht/` matches none of 2 files"
    );
    assert!(warnings[1].contains("config.toml:2: [size] exclude: `*.csv`"));

    project.write(".werkrevisor.toml", "[llm]\nmodel = 'x'");
    project.run(&["config", "check"]).assert_refused(&[".werkrevisor.toml:2", "host-only"]);
}

#[test]
fn show_names_the_layer_of_each_value_and_is_itself_a_config() {
    let own = "size = { max_files = 5, max_changed_lines = 900 }\npaths.dangerous = ['a']";
    let project = Project::new(&[(".werkrevisor.toml", own)]);
    project.git(&["remote", "add", "origin", "https://forge.test/team/shop.git"]);
    project.configure(
        "size = { max_files = 9, max_changed_lines = 700 }\npaths.dangerous = ['b']\n\
         repositories.'team/shop'.review.max_findings = 2",
    );
    let shown = project.run(&["config", "show"]).stdout;
    let lines: Vec<_> =
        shown.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    for line in [
        "max_files = 5 # repository",
        "max_changed_lines = 700 # host",
        "dangerous = [\"b\", \"a\"] # repository and host",
        "max_findings = 2 # host, for this repository",
        "orange_min_medium = 2 # default",
        "# model is unset",
    ] {
        assert!(lines.iter().any(|it| it == line), "{line}: {shown}");
    }
    assert_eq!(project.configure(&shown).run(&["config", "check"]).exit, 0);
}

#[test]
fn the_schema_takes_a_right_config_and_no_wrong_one() {
    let schema = Project::new(&[]).run(&["config", "schema"]).json();
    let is_valid = |config| violations(schema.clone(), &config).is_none();
    assert!(is_valid(
        json!({"size": {"exclude": ["a"]}, "repositories": {"a/b": {"engine": {"mode": "llm"}}}})
    ));
    assert!(!is_valid(json!({"size": {"max_file": 3}})));
    assert!(!is_valid(json!({"repositories": {"a/b": {"engine": {"mode": "ai"}}}})));
}

#[test]
fn explain_shows_one_code_or_the_nearest_name() {
    let project = Project::new(&[]);
    assert!(project.run(&["explain", "size_lines"]).stdout.contains("max_changed_lines"));
    project.run(&["explain", "db_shema"]).assert_refused(&["`db_schema`"]);
}

#[test]
fn the_version_is_that_of_the_package() {
    let version = format!("werkrevisor {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(Project::new(&[]).run(&["--version"]).stdout, version);
}

#[test]
fn completions_know_the_commands() {
    assert!(Project::new(&[]).run(&["completions", "bash"]).stdout.contains("dry-run"));
}
