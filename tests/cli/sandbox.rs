//! The checks, in real bubblewrap boxes. Every host is a made-up `.test` name.

mod bad_input;
mod cache;
mod detonation;
mod evidence;
mod hard_rules;
mod index;
mod lift;
mod lock_files;
mod model;
mod ordinary;
mod own_tests;
mod progress;

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::support::{Project, Run};

/// The `[sandbox]` section. `more` goes on in it, and may open sections.
pub(crate) fn sandbox(more: &str) -> String {
    let is_root = std::fs::metadata("/proc/self").unwrap().uid() == 0;
    let run_as = if is_root { "run_as = 'nobody'" } else { "" };
    let indexes =
        ["npm", "pip", "cargo", "go", "maven"].map(|it| format!("{it} = 'http://{it}.test'"));
    format!("[sandbox]\nenabled = true\n{run_as}\nindexes = {{ {} }}\n{more}\n", indexes.join(", "))
}

/// The `toolchains` key for a Rust that the box's account can read.
fn rust_toolchain() -> String {
    let folder = std::env::var("RUST_TOOLCHAIN").unwrap();
    format!("toolchains = ['{folder}']")
}

/// One passing test, as TAP.
pub(crate) const PASSES: &str = "echo '1..1'; echo 'ok 1 - adds'\n";

/// A project whose test command runs `app.sh`, which the change turns from `base` into `head`.
/// `checks` goes on in the repository's `[checks]`.
fn scripted(base: &str, head: &str, checks: &str) -> Project {
    let config = format!("[checks]\ntest = 'bash app.sh'\n{checks}");
    let project = Project::new(&[(".werkrevisor.toml", &config), ("app.sh", base)]);
    project.commit(&[("app.sh", &format!("{head}\n# changed\n"))]).configure(&sandbox(""));
    project
}

/// The report of the tests check.
fn suite(run: &Run) -> Value {
    run.json()["checks"][0]["measured"]["tests"].clone()
}

/// The commands that the tests check ran on `side` for `step`.
fn commands(run: &Run, side: &str, step: &str) -> Vec<String> {
    let report = run.json();
    let runs = report["checks"][0]["runs"].as_array().unwrap().iter();
    let runs = runs.filter(|it| it["side"] == side && it["step"] == step);
    runs.map(|it| it["command"].as_str().unwrap().to_owned()).collect()
}

/// The first finding with this severity.
#[track_caller]
fn finding(run: &Run, severity: &str) -> Value {
    let report = run.json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    findings.find(|it| it["severity"] == severity).unwrap_or_else(|| panic!("{run:?}")).clone()
}

/// Asserts the verdict and the set of reason codes.
#[track_caller]
fn assert_summary(run: &Run, expected: &str) {
    let mut codes = run.each("reasons", "code");
    codes.sort();
    codes.dedup();
    assert_eq!([vec![run.verdict()], codes].concat().join(" "), expected, "{}", run.stdout);
}
