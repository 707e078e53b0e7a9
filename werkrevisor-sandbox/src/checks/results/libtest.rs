//! The text that `cargo test` prints.

use std::collections::HashMap;

use werkrevisor_core::checks::TestOutcome;

use super::{Failure, Test, append, bounded_id};

pub(super) fn parse(output: &str) -> Vec<Test> {
    let mut tests = Vec::new();
    let mut target = None;
    let mut binary: Option<Binary> = None;
    for line in output.lines() {
        let is_in_report = binary.as_ref().is_some_and(|it| it.reporting.is_some());
        if let Some(next) = target_of(line)
            && !is_in_report
        {
            tests.extend(binary.take().into_iter().flat_map(|it| it.finish(false)));
            target = Some(bounded_id(&next));
        } else if let Some(open) = &mut binary {
            let result = if is_in_report { None } else { line.strip_prefix("test result: ") };
            match result {
                Some(result) => {
                    tests.extend(
                        binary
                            .take()
                            .into_iter()
                            .flat_map(|it| it.finish(result.starts_with("ok"))),
                    );
                }
                None => open.read(line),
            }
        } else if is_start(line) {
            binary = Some(Binary { target: target.take(), ..Binary::default() });
        }
    }
    tests.extend(binary.into_iter().flat_map(|it| it.finish(false)));
    tests
}

fn is_start(line: &str) -> bool {
    let rest = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    rest.is_some_and(|(count, noun)| {
        count.parse::<u32>().is_ok() && matches!(noun, "test" | "tests")
    })
}

/// The target that cargo announces, without the hash that differs between builds.
fn target_of(line: &str) -> Option<String> {
    if let Some(name) = line.strip_prefix("   Doc-tests ") {
        return Some(format!("{name} doc"));
    }
    let (source, binary) = line.strip_prefix("     Running ")?.rsplit_once(" (")?;
    let (name, _hash) = binary.rsplit('/').next()?.rsplit_once('-')?;
    Some(source.strip_prefix("unittests ").map_or(source.into(), |it| format!("{name} {it}")))
}

/// The run of one test binary.
#[derive(Default)]
struct Binary<'a> {
    target: Option<String>,
    outcomes: Vec<(&'a str, TestOutcome)>,
    /// The test whose own output came between its name and its outcome.
    unfinished: Option<&'a str>,
    /// The failed test whose output is being shown.
    reporting: Option<&'a str>,
    said: HashMap<&'a str, String>,
}

impl<'a> Binary<'a> {
    fn read(&mut self, line: &'a str) {
        if let Some(name) =
            line.strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----"))
        {
            self.reporting = Some(name);
        } else if matches!(line, "failures:" | "successes:") {
            self.reporting = None;
        } else if let Some(name) = self.reporting {
            let said = self.said.entry(name).or_default();
            if line.starts_with("thread '") && line.contains(" panicked at ") {
                said.clear();
            }
            append(said, &format!("{line}\n"));
        } else {
            let named = line.strip_prefix("test ").and_then(|it| it.split_once(" ... "));
            let (name, word) = named.map_or((self.unfinished, line), |it| (Some(it.0), it.1));
            self.unfinished = name;
            if let (Some(name), Some(outcome)) = (name, outcome(word)) {
                let modes = [" - should panic", " - compile fail", " - compile"];
                let name = modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name);
                self.outcomes.push((name, outcome));
                self.unfinished = None;
            }
        }
    }

    fn finish(self, has_passed: bool) -> Vec<Test> {
        let prefix = self.target.as_ref().map(|target| format!("{target}: ")).unwrap_or_default();
        let mut said = self.said;
        let tests = self.outcomes.iter().map(|&(name, outcome)| {
            // The line of a doc test moves with each edit above it.
            let doc = name.strip_suffix(')').and_then(|it| it.rsplit_once("(line "));
            let stable = doc.map_or(name, |(item, _)| item.trim_end_matches([' ', '-']));
            let mut test = Test::new(&format!("{prefix}{stable}"), outcome);
            if let Some(said) = said.remove(name)
                && test.has_failed()
            {
                let panic = said.strip_prefix("thread '").and_then(|it| it.split_once('\n'));
                test.failure = Failure::new(panic.map_or(&said, |it| it.1), &said);
                if let Some((item, line)) = doc {
                    let file = item.split(" - ").next().unwrap_or(item);
                    test.failure.places = vec![(bounded_id(file), line.parse().ok())];
                }
            }
            test
        });
        let mut tests: Vec<_> = tests.collect();
        if let Some(target) = self.target
            && !tests.iter().any(Test::has_failed)
        {
            let outcome = if has_passed { TestOutcome::Passed } else { TestOutcome::Failed };
            tests.push(Test::group(&target, outcome));
        }
        tests
    }
}

fn outcome(word: &str) -> Option<TestOutcome> {
    match word.split([',', '<', '(']).next()?.trim_end() {
        "ok" => Some(TestOutcome::Passed),
        "FAILED" => Some(TestOutcome::Failed),
        "ignored" => Some(TestOutcome::Skipped),
        _ => None,
    }
}
