//! The file that `jest --json` writes.

use serde::Deserialize;
use werkrevisor_core::checks::TestOutcome;

use super::{Failure, Test, bounded_id};
use crate::checks::tree::below;
use crate::mounts::TREE;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<Assertion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assertion {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

pub(in crate::checks) fn parse(text: &str) -> Result<Vec<Test>, String> {
    let report: Report = serde_json::from_str(text)
        .map_err(|error| format!("its JSON is malformed in line {}", error.line()))?;
    let mut tests = Vec::new();
    for file in report.test_results {
        let name = bounded_id(below(TREE, &file.name).unwrap_or(&file.name));
        let first = tests.len();
        for Assertion { full_name, status, failure_messages } in file.assertion_results {
            let mut test = Test::new(&format!("{name}::{full_name}"), outcome(&status));
            if let Some(said) = failure_messages.iter().flatten().next() {
                test.failure = Failure::new(said, said);
            }
            tests.push(test);
        }
        if !tests[first..].iter().any(Test::has_failed) {
            let failure = Failure::new(&file.message, &file.message);
            tests.push(Test { failure, ..Test::group(&name, outcome(&file.status)) });
        }
    }
    Ok(tests)
}

fn outcome(status: &str) -> TestOutcome {
    match status {
        "passed" | "focused" => TestOutcome::Passed,
        "failed" => TestOutcome::Failed,
        _ => TestOutcome::Skipped,
    }
}
