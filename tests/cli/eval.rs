//! `eval` reviews commits with known defects under several configs.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Project, Reply, Run, Server, answer, finding, model_answering, numbered_lines,
};

const HEADER: &str = "context\trepo\tintroducing_commit\tpath\tfirst_line\tlast_line\n";

fn head(project: &Project) -> String {
    project.git(&["rev-parse", "HEAD"]).trim().to_owned()
}

fn row(commit: &str, line: u32, context: &str) -> String {
    format!("{context}\tteam/shop\t{commit}\tapp.py\t{line}\t{line}\n")
}

fn eval(project: &Project, rows: &[String], more: &[&str]) -> Run {
    project.write("../defects.tsv", HEADER.to_owned() + &rows.concat());
    project.run(&[&["eval", "../defects.tsv"], more].concat())
}

fn report(project: &Project, rows: &[String], more: &[&str]) -> Value {
    eval(project, rows, &[more, &["--format", "json"]].concat()).json()
}

/// Keeps the host config as it is now under `name`.
fn save_config(project: &Project, name: &str) {
    fs::copy(project.home().join(".config/werkrevisor/config.toml"), project.repo().join(name))
        .unwrap();
}

#[test]
fn each_commit_is_reviewed_once_under_each_config() {
    let project = Project::with_change(&[]);
    let mut elsewhere = finding("high", "Other");
    elsewhere["path"] = json!("other.py");
    let sharp = model_answering(&answer([finding("medium", "Bug"), elsewhere]));
    let timid = model_answering(&answer([finding("low", "Bug")]));
    save_config(project.use_model(&sharp, ""), "sharp.toml");
    save_config(project.use_model(&timid, ""), "timid.toml");
    let commit = head(&project);
    let rows = [row(&commit, 44, ""), row(&commit[..10], 45, ""), row(&commit, 36, "")];
    let configs = ["--config", "sharp.toml", "--config", "timid.toml"];

    let report = report(&project, &rows, &configs);
    assert_eq!((sharp.requests().len(), timid.requests().len()), (1, 1));
    let scores = [0, 1].map(|config| report["commits"][0]["trials"][config]["score"].clone());
    assert_eq!(scores[0], json!({"found": ["YELLOW", null, null], "other_findings": 1}));
    assert_eq!(scores[1], json!({"found": [null, null, null], "other_findings": 1}));
    let run = eval(&project, &rows, &[&configs[..], &["--format", "markdown"]].concat());
    assert_eq!(run.exit, 0);
    for part in
        ["| sharp.toml | timid.toml |", "| 3 | ORANGE, 1 found, 1 other, 0", "| 1 of 3 | 0 of 3 |"]
    {
        assert!(run.stdout.contains(part), "{}", run.stdout);
    }
}

#[test]
fn a_finding_on_the_old_side_counts_where_its_lines_are_now() {
    let project = Project::new(&[("app.py", &numbered_lines(100))]);
    project.commit(&[("app.py", &("new\n".repeat(20) + &numbered_lines(100)))]);
    let mut old = finding("high", "Bug");
    old["side"] = json!("old");
    project.use_model(&model_answering(&answer([old])), "");
    let report = report(&project, &[40, 60].map(|line| row(&head(&project), line, "")), &[]);
    assert_eq!(report["commits"][0]["trials"][0]["score"]["found"], json!([null, "ORANGE"]));
}

#[test]
fn a_review_that_failed_or_was_stopped_is_never_none_found() {
    let project = Project::with_change(&[]);
    let failed = row(&head(&project), 40, "");
    let conflict = format!("{} a\nx\n{}\ny\n{} b\n", "<".repeat(7), "=".repeat(7), ">".repeat(7));
    let rows = [failed, row(&head(project.commit(&[("app.py", &conflict)])), 1, "")];
    project.use_model(&Server::start(|_| Reply::new(400, "{}")), "");
    let run = eval(&project, &rows, &[]);
    assert_eq!(run.exit, 3);
    for part in ["did not complete", "HTTP 400", "stopped by the rules", "conflict_marker"] {
        assert!(run.stdout.contains(part) && !run.stdout.contains("0 found"), "{}", run.stdout);
    }
    let total = &report(&project, &rows, &[])["totals"][0];
    assert_eq!([&total["known"], &total["not_reviewed"]], [0, 2]);
    assert!(eval(project.configure(""), &rows, &[]).stdout.contains("no model in this mode"));
}

const PRICES: &str = "input_usd_per_mtok = 0\noutput_usd_per_mtok = 1000\n";

#[test]
fn calls_are_recorded_and_a_rerun_is_marked_as_cached() {
    let (project, model) = (Project::with_change(&[]), model_answering(&answer([])));
    project.use_model(&model, &format!("{PRICES}[usage]\nfile = 'usage.jsonl'"));
    project.reconfigure("cache.enabled = false", "");
    let rows = [row(&head(&project), 40, "")];
    let first = eval(&project, &rows, &[]).stdout;
    assert!(first.contains("0 found, 0 other, 0.05 USD") && !first.contains(", cached"), "{first}");
    let record = &project.records()[0];
    assert!(record["repository"] == "team/shop" && record["usage"]["cost_usd"] == 0.05);
    assert!(eval(&project, &rows, &[]).stdout.contains(" s, cached"));
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn the_daily_budget_ends_the_calls_with_or_without_a_usage_file() {
    for usage in ["", "[usage]\nfile = 'usage.jsonl'"] {
        let (project, model) = (Project::with_change(&[]), model_answering(&answer([])));
        let first = row(&head(&project), 40, "");
        let rows = [first, row(&head(project.commit(&[("app.py", "x\n")])), 1, "")];
        project.use_model(&model, &format!("{PRICES}[budget]\nper_day_usd = 0.05\n{usage}"));
        let run = eval(&project, &rows, &[]);
        assert!(run.exit == 3 && run.stdout.contains("budget_exhausted"), "{run:?}");
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn a_missing_key_of_any_config_shows_before_the_first_call() {
    let (project, model) = (Project::with_change(&[]), model_answering(&answer([])));
    save_config(project.use_model(&model, ""), "a.toml");
    save_config(project.use_model(&model, "api_key_env = 'UNSET_KEY'"), "b.toml");
    eval(&project, &[row(&head(&project), 40, "")], &["--config", "a.toml", "--config", "b.toml"])
        .assert_refused(&["UNSET_KEY"]);
    assert!(model.requests().is_empty());
}

#[test]
fn prompts_only_tells_whether_all_lines_of_a_context_are_shown_and_calls_nothing() {
    let (project, model) =
        (Project::with_change(&[("lib.py", "x\n")]), model_answering(&answer([])));
    save_config(project.use_model(&model, "api_key_env = 'UNSET_KEY'"), "full.toml");
    project.write("window.toml", "[review]\nmax_full_file_chars = 10\nexcerpt_context_lines = 10");
    let contexts = ["app.py:30-50", "app.py:30-51", "app.py:40;app.py:99-100", "lib.py:1-1", ""];
    let rows = contexts.map(|context| row(&head(&project), 40, context));
    let options = ["--prompts-only", "--config", "full.toml", "--config", "window.toml"];
    let report = report(&project, &rows, &options);
    let [full, window] = [0, 1].map(|config| &report["commits"][0]["trials"][config]);
    assert_eq!(full["context_shown"], json!([true, true, true, false, null]));
    assert_eq!(window["context_shown"], json!([true, false, false, false, null]));
    assert!(window["bytes"].as_u64() < full["bytes"].as_u64());
    assert_eq!(report["totals"][0]["bytes_where_named"], full["bytes"]);
    let text = eval(&project, &rows, &options).stdout;
    assert!(text.contains("3 of 4") && text.contains("1 of 4"), "{text}");
    assert!(model.requests().is_empty());
}

#[test]
fn repositories_are_looked_up_by_name_and_what_is_missing_is_named() {
    let project = Project::with_change(&[]);
    let commit = head(&project);
    let stray = row(&commit, 40, "").replace("shop", "blog");
    let rows = [row(&commit, 40, ""), row("abcdef12", 1, ""), stray];
    for (number, folder) in ["team/shop", "team+shop/repo", "shop.git"].iter().enumerate() {
        let dir = format!("clones{number}");
        project.git(&["clone", "--quiet", "--bare", ".", &format!("{dir}/{folder}")]);
        project.write(&format!("{dir}/blog/no-repository"), "");
        let run = eval(&project, &rows, &["--repos", &dir, "--prompts-only", "--format", "json"]);
        assert_eq!((run.exit, run.each("commits", "commit")), (0, vec![commit.clone()]));
        let causes = run.each("skipped", "cause");
        assert!(
            causes[0].contains("lacks this commit") && causes[1].contains("team/blog"),
            "{causes:?}"
        );
    }
    let run = eval(&project, &rows, &["--repos", "nowhere"]);
    assert!(run.exit == 2 && run.stdout.contains("repository is missing"), "{run:?}");
}

#[test]
fn a_wrong_list_is_refused_with_its_line() {
    let project = Project::with_change(&[]);
    let good = row(&head(&project), 40, "");
    for (bad, part) in [
        (row("HEAD~1", 1, ""), "introducing_commit"),
        (row("abcdef12", 0, ""), "first_line"),
        (row("abcdef12", 1, "app.py:9-3"), "path:first-last"),
        (good.replace("team", ".."), "owner/name"),
        (good.replace('\n', "\tmore\n"), "more cells"),
    ] {
        eval(&project, &[good.clone(), bad], &[]).assert_refused(&["defects.tsv:3:", part]);
    }
    let mistyped = eval(&project, &[good.replace("app.py", "ap.py")], &["--prompts-only"]);
    assert!(mistyped.stderr.contains("does not change ap.py"), "{mistyped:?}");
    project.write("short.csv", "repo,path\n");
    project.run(&["eval", "short.csv"]).assert_refused(&["introducing_commit is missing"]);
}

#[test]
fn the_totals_have_the_defects_that_end_green_and_the_clean_commits_that_do_not() {
    let project = Project::with_change(&[]);
    let faulty = head(&project);
    let clean = format!("\tteam/shop\t{}\n", head(project.commit(&[("b.py", "b = 1\n")])));
    for (findings, expected) in
        [(vec![], [1, 1, 0, 1]), (vec![finding("high", "Bug")], [0, 1, 1, 1])]
    {
        project.use_model(&model_answering(&answer(findings)), "");
        let total = &report(&project, &[row(&faulty, 40, ""), clean.clone()], &[])["totals"][0];
        let figures =
            ["defects_green", "defects", "clean_not_green", "clean"].map(|key| &total[key]);
        assert_eq!(figures, expected.map(Value::from).each_ref());
    }
}
