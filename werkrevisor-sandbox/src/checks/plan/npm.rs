//! Getting results per test out of `npm test`, without a change to the project.

use serde::Deserialize;

use super::{Reports, report_file};
use crate::checks::tree::Tree;

#[derive(Deserialize)]
struct Package {
    scripts: Scripts,
}

#[derive(Deserialize)]
struct Scripts {
    test: String,
}

/// The test script, unless it is the placeholder of `npm init`.
pub(super) fn test_script(folder: &str, tree: &Tree) -> Option<String> {
    let text = tree.text(folder, "package.json")?;
    let package: Package = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    Some(package.scripts.test)
        .filter(|it| !it.trim().is_empty() && !it.contains("no test specified"))
}

/// Each side's own script decides, since one runner's options would fail another.
pub(super) fn with_reporter(plain: &str, folder: &str, tree: &Tree) -> (String, Reports) {
    let script = test_script(folder, tree).unwrap_or_default();
    // npm appends the options to the last command.
    let last = script.rsplit(['&', '|', ';']).next().unwrap_or_default();
    let words: Vec<_> = last.split_whitespace().collect();
    let is_wrapper =
        |word: &str| word.contains('=') || ["npx", "cross-env", "c8", "nyc"].contains(&word);
    let program = words.iter().find(|word| !is_wrapper(word)).copied();
    let steers_output = |word: &&str| {
        matches!(*word, "--" | "-R" | "--json")
            || word.starts_with("--outputFile")
            || word.starts_with("--") && word.contains("reporter")
    };
    let program = if words.iter().any(steers_output) { None } else { program };
    match program {
        Some("jest") => {
            let file = report_file("json");
            (format!("{plain} -- --json --outputFile={file}"), Reports::Jest(file))
        }
        Some("vitest") => {
            let file = report_file("xml");
            let options = format!("--reporter=default --reporter=junit --outputFile={file}");
            (format!("{plain} -- {options}"), Reports::Junit(vec![file]))
        }
        Some("mocha") => (format!("{plain} -- --reporter tap"), Reports::Printed),
        // From Node 23 on, TAP is no longer what a pipe gets.
        Some("node") if words.contains(&"--test") && !script.contains("reporter") => (
            format!("NODE_OPTIONS=\"$NODE_OPTIONS --test-reporter=tap\" {plain}"),
            Reports::Printed,
        ),
        _ => (plain.into(), Reports::Printed),
    }
}
