//! Getting results per test out of a test script, without a change to the project.

use super::node::{Manager, Package};
use super::{Reports, Runner, report_file};
use crate::checks::tree::Tree;

/// The test script, unless it is the placeholder of `npm init`.
pub(super) fn test_script(folder: &str, tree: &Tree) -> Option<String> {
    let script = Package::in_folder(folder, tree)?.scripts.get("test")?.as_str()?.to_owned();
    Some(script).filter(|it| !it.trim().is_empty() && !it.contains("no test specified"))
}

/// Each side's own script decides, since one runner's options would fail another.
pub(super) fn with_reporter(
    manager: Manager,
    folder: &str,
    tree: &Tree,
) -> (String, Reports, Runner) {
    let (plain, separator) = (manager.test(), manager.separator());
    let script = test_script(folder, tree).unwrap_or_default();
    // npm appends the options to the last command.
    let last = script.rsplit(['&', '|', ';']).next().unwrap_or_default();
    let words: Vec<_> = last.split_whitespace().collect();
    let is_wrapper =
        |word: &str| word.contains('=') || ["npx", "cross-env", "c8", "nyc"].contains(&word);
    let program = words.iter().find(|word| !is_wrapper(word)).copied();
    // A reporter is no obstacle: Mocha takes the last one, and the others take several.
    let steers_output =
        |word: &&str| matches!(*word, "--" | "--json") || word.starts_with("--outputFile");
    let program = if words.iter().any(steers_output) { None } else { program };
    match program {
        Some("jest") => {
            let file = report_file("json");
            (
                format!("{plain}{separator} --json --outputFile={file}"),
                Reports::Jest(file),
                Runner::OfFiles,
            )
        }
        Some("vitest") => {
            let file = report_file("xml");
            let options = format!("--reporter=default --reporter=junit --outputFile={file}");
            (format!("{plain}{separator} {options}"), Reports::Junit(vec![file]), Runner::OfFiles)
        }
        Some("mocha" | "_mocha") => {
            (format!("{plain}{separator} --reporter tap"), Reports::Printed, Runner::Mocha)
        }
        // From Node 23 on, TAP is no longer what a pipe gets.
        Some("node") if words.contains(&"--test") && !script.contains("reporter") => (
            format!("NODE_OPTIONS=\"$NODE_OPTIONS --test-reporter=tap\" {plain}"),
            Reports::Printed,
            Runner::Whole,
        ),
        _ => (plain.into(), Reports::Printed, Runner::Whole),
    }
}
