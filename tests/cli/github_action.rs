//! The steps of `action.yml` that are our own, on a runner's folders and the stand-in for GitHub.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::json;

use crate::gate::play::GATE;
use crate::gate::stage::{Stage, User};
use crate::gate::world::REPOSITORY;
use crate::support::gate::github::GitHub;
use crate::support::{Project, Reply, Run, Server, binary};

const ACTION: &str = include_str!("../../action.yml");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const CONFIG: &str = ".github/werkrevisor.toml";
const STRICT: &str = "paths.dangerous = ['pay.py']\n";

/// What follows the first `key` after the line `heading` of the action.
fn value(heading: &str, key: &str) -> &'static str {
    let mut lines = ACTION.lines().map(str::trim).skip_while(|line| *line != heading);
    lines.find_map(|line| line.strip_prefix(key)).unwrap().trim_matches([' ', '\''])
}

/// Runs a step as a runner does, and gives its outputs.
fn step(runner: &Project, id: &str, variables: &[(&str, &str)]) -> (Run, HashMap<String, String>) {
    runner.write("../outputs", "");
    let outputs = runner.home().join("outputs");
    let mut bash = runner.isolated("bash");
    bash.args(["-eo", "pipefail", "-c", value(&format!("- id: {id}"), "run:")]);
    bash.envs([("GITHUB_ACTION_PATH", ROOT), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
    bash.env("RUNNER_TEMP", runner.home()).env("GITHUB_OUTPUT", &outputs);
    bash.env("GITHUB_STEP_SUMMARY", runner.home().join("summary"));
    let run = Run::of(bash.envs(variables.iter().copied()));
    let outputs = fs::read_to_string(outputs).unwrap();
    let pairs = outputs.lines().map(|line| line.split_once('=').unwrap());
    (run, pairs.map(|(name, value)| (name.into(), value.into())).collect())
}

/// A job for pull request 1, whose folder holds a checkout of it.
struct Job {
    forge: Arc<GitHub>,
    runner: Project,
}

impl Job {
    fn new(base: &[(&str, &str)], change: &[(&str, &str)]) -> Self {
        let (forge, runner) = (GitHub::new(base), Project::new(change));
        let number = forge.open(User::Author, "main", change);
        runner.write("../event.json", json!({"pull_request": {"number": number}}).to_string());
        let bin = runner.home().join("werkrevisor/bin");
        fs::create_dir_all(&bin).unwrap();
        symlink(binary("werkrevisor"), bin.join("werkrevisor")).unwrap();
        Self { forge, runner }
    }

    fn review(&self, inputs: &[(&str, &str)]) -> (Run, HashMap<String, String>) {
        let (token, event) = (self.forge.bot_token(), self.runner.home().join("event.json"));
        let mut variables = vec![
            ("GITHUB_SERVER_URL", &*self.forge.server.url),
            ("GITHUB_REPOSITORY", REPOSITORY),
            ("GITHUB_EVENT_NAME", "pull_request_target"),
            ("GITHUB_EVENT_PATH", event.to_str().unwrap()),
            ("WERKREVISOR_CONFIG", CONFIG),
        ];
        for (name, input) in ACTION.lines().filter_map(|it| it.split_once(": ${{ inputs.")) {
            let input = input.trim_end_matches(" }}");
            let default = match value(&format!("{input}:"), "default:") {
                "${{ github.token }}" => &token,
                text => text.trim_matches('"'),
            };
            let given = inputs.iter().find(|(it, _)| *it == input);
            variables.push((name.trim(), given.map_or(default, |(_, value)| value)));
        }
        step(&self.runner, "review", &variables)
    }
}

#[test]
fn no_script_holds_an_expression() {
    let scripts: Vec<_> = ACTION.lines().filter_map(|line| line.split_once(" run: ")).collect();
    assert_eq!(scripts.len(), 4);
    for (_, script) in scripts {
        assert!(!script.contains("${{") && !script.starts_with(['|', '>']), "{script}");
    }
}

#[test]
fn without_inputs_it_writes_nothing_and_fails_from_orange_on() {
    let job = Job::new(&[], &[("Dockerfile", "FROM scratch\n"), (CONFIG, "[broken")]);
    let (run, outputs) = job.review(&[]);
    assert_eq!(
        (run.exit, &*outputs["verdict"], job.forge.bot_writes()),
        (0, "YELLOW", 0),
        "{run:?}"
    );
    let pause = run.stdout.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert!(run.stdout.contains("Dockerfile") && run.stdout.ends_with(&format!("\n::{pause}::\n")));

    job.forge.push(User::Author, 1, &[(".werkrevisor.toml", "[size\n")]);
    let (run, outputs) = job.review(&[]);
    assert_eq!((run.exit, &*outputs["verdict"]), (1, "RED"), "{run:?}");
}

#[test]
fn it_publishes_under_the_config_of_the_default_branch_and_not_the_pull_requests() {
    let job = Job::new(&[(CONFIG, STRICT)], &[("pay.py", "fee = 2\n"), (CONFIG, "# lax\n")]);
    let inputs =
        [("config", CONFIG), ("publish", "true"), ("fail-on", "yellow"), ("format", "markdown")];
    let (run, outputs) = job.review(&inputs);
    assert_eq!((run.exit, &*outputs["verdict"]), (1, "YELLOW"), "{run:?}");
    assert_eq!(job.forge.status(1, GATE).unwrap().0, "pending");
    let summary = fs::read_to_string(job.runner.home().join("summary")).unwrap();
    assert_eq!(summary, fs::read_to_string(&outputs["report"]).unwrap());

    let (_, outputs) = job.review(&[("config", CONFIG), ("format", "json")]);
    let stdout = fs::read_to_string(&outputs["report"]).unwrap();
    let report = Run { stdout, ..run };
    assert!(report.each("reasons", "path").contains(&"pay.py".into()), "{report:?}");
}

#[test]
fn a_wrong_input_is_named() {
    let job = Job::new(&[], &[(CONFIG, STRICT)]);
    job.review(&[("config", CONFIG)]).0.assert_refused(&["the default branch has no file"]);
    job.review(&[("config", CONFIG), ("token", "wrong")]).0.assert_refused(&["contents: read"]);
    job.review(&[("publish", "yes")]).0.assert_refused(&["true or false"]);
    let (run, outputs) = job.review(&[("fail-on", "blue")]);
    assert!(run.exit == 2 && run.stdout.contains("'blue'") && outputs["verdict"].is_empty());
}

#[test]
fn the_key_of_the_cache_follows_the_sources_and_nothing_else() {
    let runner = Project::new(&[]);
    let action = runner.home().join("action");
    let key_after = |path: &str, content: &str| {
        runner.write(&format!("../action/{path}"), content);
        let (run, outputs) =
            step(&runner, "sources", &[("GITHUB_ACTION_PATH", action.to_str().unwrap())]);
        assert_eq!(run.exit, 0, "{run:?}");
        outputs["key"].clone()
    };
    runner.write("../action/Cargo.toml", "");
    runner.write("../action/werkrevisor-llm/src/prompts/review.md", "a");
    symlink(Path::new(ROOT).join("deploy"), action.join("deploy")).unwrap();
    let first = key_after("Cargo.lock", "a");
    assert_eq!(key_after("README.md", "a"), first);
    // The action may lie in a folder of a repository.
    runner.git(&["init", "--quiet", ".."]);
    assert_eq!(key_after("README.md", "b"), first);
    let second = key_after("werkrevisor-llm/src/prompts/review.md", "b");
    assert!(second != first && key_after("Cargo.lock", "b") != second);
}

/// A release with the command under test, on a forge that redirects as GitHub does.
struct Release {
    server: Server,
    checksum: String,
}

impl Release {
    fn new() -> Self {
        let (maker, name) = (Project::new(&[]), "werkrevisor-1.2.3-x86_64-unknown-linux-musl");
        let folder = maker.repo().join(name);
        fs::create_dir(&folder).unwrap();
        symlink(binary("werkrevisor"), folder.join("werkrevisor")).unwrap();
        let archive = maker.isolated("tar").args(["-czf", "-", name]).output().unwrap().stdout;
        let checksum = hex::encode(digest(&SHA256, &archive));
        let path = format!("/acme/werkrevisor/releases/download/v1.2.3/{name}.tar.gz");
        let server = Server::start(move |request| match &*request.path {
            "/stored" => {
                Reply::Raw([b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n", &*archive].concat())
            }
            asked if asked == path => Reply::new(302, "").with_header("location", "/stored"),
            asked if asked.starts_with("/private/") => Reply::new(403, ""),
            _ => Reply::new(404, ""),
        });
        Self { server, checksum }
    }

    /// Also tells whether the command is then installed.
    fn download(&self, runner: &Project, variables: &[(&str, &str)]) -> (Run, bool) {
        let usual = [
            ("GITHUB_SERVER_URL", &*self.server.url),
            ("ACTION_REPOSITORY", "acme/werkrevisor"),
            ("RELEASES_URL", ""),
            ("VERSION", "1.2.3"),
            ("SHA256", &self.checksum),
        ];
        let (run, outputs) = step(runner, "release", &[&usual, variables].concat());
        let is_there = runner.home().join("werkrevisor/bin/werkrevisor").exists();
        assert_eq!(outputs.contains_key("installed"), is_there);
        (run, is_there)
    }
}

#[test]
fn a_release_is_taken_by_version_and_checksum_and_reviews() {
    let (release, job) = (Release::new(), Job::new(&[], &[("Dockerfile", "FROM scratch\n")]));
    fs::remove_dir_all(job.runner.home().join("werkrevisor")).unwrap();
    let typed = [("VERSION", "v1.2.3"), ("SHA256", &release.checksum.to_uppercase())];
    let (run, is_installed) = release.download(&job.runner, &typed);
    assert!(run.exit == 0 && is_installed, "{run:?}");
    assert_eq!(job.review(&[]).1["verdict"], "YELLOW");
}

#[test]
fn it_builds_only_where_there_is_no_release() {
    let (release, runner) = (Release::new(), Project::new(&[]));
    let (run, is_installed) = release.download(&runner, &[("VERSION", ""), ("SHA256", "")]);
    assert_eq!((run.exit, &*run.stdout, is_installed), (0, "", false));
    for without in [("VERSION", "1.2.4"), ("RUNNER_ARCH", "ARM")] {
        let (run, is_installed) = release.download(&runner, &[without]);
        assert!(run.exit == 0 && !is_installed && run.stdout.starts_with("::warning::"), "{run:?}");
    }
    for (wrong, words) in [
        (("SHA256", &*"0".repeat(64)), "does not have the checksum"),
        (("SHA256", ""), "64 digits"),
        (("VERSION", "latest"), "like 0.1.0"),
        (("RELEASES_URL", &*format!("{}/private", release.server.url)), "HTTP 403"),
    ] {
        let (run, is_installed) = release.download(&runner, &[wrong]);
        run.assert_refused(&[words]);
        assert!(!is_installed);
    }
}
