//! One run of one test command.

use std::collections::BTreeMap;
use std::slice;

use serde::{Deserialize, Serialize};
use werkrevisor_core::checks::{Crash, End, TestCase, TestOutcome};
use werkrevisor_core::internal::text::gist;

use super::crash;
use super::lacks::Lacks;
use super::reports::{self, Fault};
use crate::checks::Halt;
use crate::checks::plan::{Reports, TestCommand};
use crate::checks::results::{self, Failure, Test, jest};
use crate::checks::stage::Ready;
use crate::jail::Workspace;

/// What pytest, Jest, Vitest, Mocha, Go and npm say when they fail for want of tests.
const NO_TESTS: [&str; 6] = [
    "no tests ran in ",
    "No tests found, exiting with code 1",
    "No test files found, exiting with code 1",
    "Error: No test files found",
    "no packages to test",
    "Missing script: \"test\"",
];

/// Why runs gave no outcomes.
#[derive(Default)]
pub(super) struct Faults {
    pub(super) invalid: Vec<String>,
    pub(super) crashes: Vec<Crash>,
}

/// Tests by an id that only one of them has.
pub(super) type Tests = BTreeMap<String, Test>;

/// The default is that of a project which its side does not have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub(super) tests: Tests,
    /// The exit code, as a test.
    pub(super) whole: Option<Test>,
    /// Whether its runner names each test, so that a success without one ran none.
    pub(super) is_itemised: bool,
    /// What it asked for in vain, because a box is no checkout.
    pub(super) lacked: Vec<String>,
    /// Whether only some tests were asked for.
    pub(super) is_partial: bool,
}

impl Attempt {
    /// None if the run gives no outcomes. A report or a crash that is to blame goes into `faults`.
    pub(super) fn run(
        ready: &mut Ready,
        command: &TestCommand,
        lacks: &Lacks,
        faults: &mut Faults,
    ) -> Result<Option<Self>, Halt> {
        if !ready.is_installed(command.project) {
            return Ok(None);
        }
        let paths = match &command.reports {
            Reports::Printed => &[],
            Reports::Configured(path) | Reports::Jest(path) => slice::from_ref(path),
            Reports::Junit(paths) => paths,
        };
        paths.iter().for_each(|path| reports::clear(ready.workspace(), path));
        let (End::Exited(code), output) = ready.run(&command.job)? else { return Ok(None) };
        let tests = read(ready.workspace(), &command.reports, &output);
        if let Some(cause) =
            crash::cause(code, &output, tests.iter().flatten().any(Test::has_failed))
        {
            faults.crashes.push(Crash::new(command.job.side, command.prefix.clone() + &cause));
            return Ok(None);
        }
        let attempt = tests.and_then(|tests| {
            let name = if paths.is_empty() { "the output".into() } else { paths.join(", ") };
            let mut attempt =
                Self::new(tests, code, &output).map_err(|why| Fault::new(&name, why))?;
            attempt.is_itemised |= !paths.is_empty();
            attempt.lacked = lacks.named_in(&output);
            Ok(attempt)
        });
        let blame = |fault: Fault| {
            faults.invalid.push(command.prefix.clone() + &fault.on(command.job.side))
        };
        Ok(attempt.map_err(blame).ok())
    }

    /// Fails where the tests and the exit code contradict each other.
    pub(super) fn new(tests: Vec<Test>, code: i32, output: &str) -> Result<Self, String> {
        let outcome = if code == 0 { TestOutcome::Passed } else { TestOutcome::Failed };
        let mut whole = Test::new(TestCase::WHOLE_SUITE, outcome);
        if whole.has_failed() {
            whole.failure = first_error(output);
        }
        match (tests.iter().any(Test::has_failed), code) {
            (true, 0) => Err("it has a failed test, but the command exited with 0".into()),
            (false, 1..) if tests.iter().any(Test::counts) => {
                Err(format!("it has no failed test, but the command exited with {code}"))
            }
            (false, 1..) if NO_TESTS.iter().any(|it| output.contains(it)) => Ok(Self::default()),
            _ => Ok(Self {
                is_itemised: !tests.is_empty() || output.lines().any(|line| line == "1..0"),
                tests: by_unique_id(tests),
                whole: Some(whole),
                ..Self::default()
            }),
        }
    }

    /// What it says of the tests in `earlier`, if that is what was said before.
    pub(super) fn confirming(mut self, earlier: &Tests) -> Option<Self> {
        self.tests.retain(|id, test| earlier.get(id).is_some_and(|it| it.outcome == test.outcome));
        (self.tests.len() == earlier.len()).then(|| Self {
            tests: self.tests,
            is_partial: true,
            ..Self::default()
        })
    }

    pub(super) fn has_failed(&self) -> bool {
        self.whole.as_ref().is_some_and(Test::has_failed)
    }

    pub(super) fn names_no_test(&self) -> bool {
        self.whole.is_some() && !self.tests.values().any(Test::counts)
    }

    /// Whether it names tests, and no exit code stands for any.
    pub(super) fn names_each_test(&self) -> bool {
        self.tests.values().any(Test::counts) && !self.tests.values().any(Test::is_script)
    }

    /// Those that a tally counts. Where `needs_names`, an exit with 0 is no passed test.
    pub(super) fn outcomes(&self, needs_names: bool) -> impl Iterator<Item = TestOutcome> {
        let counts = self.has_failed() || !(needs_names || self.is_itemised);
        let whole = self.whole.iter().filter(move |_| counts && self.names_no_test());
        let named = self.tests.values().filter(move |test| {
            test.has_failed() || test.counts() && !(needs_names && test.is_script())
        });
        named.chain(whole).map(|test| test.outcome)
    }
}

fn read(workspace: &Workspace, reports: &Reports, output: &str) -> Result<Vec<Test>, Fault> {
    let written = match reports {
        Reports::Printed => return Ok(results::printed(output)),
        Reports::Configured(path) => return reports::junit(workspace, slice::from_ref(path)),
        Reports::Junit(paths) => reports::junit(workspace, paths),
        Reports::Jest(path) => reports::read(workspace, path, jest::parse),
    };
    written.or_else(|fault| if fault.is_missing { Ok(Vec::new()) } else { Err(fault) })
}

/// Tests of one name cannot be told apart, so they are numbered by outcome and with their count.
/// One of them then only regresses if there are as many as before, and more of them fail.
fn by_unique_id(mut tests: Vec<Test>) -> Tests {
    let rank = |test: &Test| (test.has_failed(), test.outcome == TestOutcome::Skipped);
    tests.sort_by(|a, b| (&a.id, rank(a)).cmp(&(&b.id, rank(b))));
    let namesakes = tests.chunk_by(|a, b| a.id == b.id);
    let numbered = namesakes.flat_map(|all| {
        (1..).zip(all).map(|(number, test)| match all.len() {
            1 if test.id != TestCase::WHOLE_SUITE => (test.id.clone(), test.clone()),
            count => (format!("{} ({number} of {count})", test.id), test.clone()),
        })
    });
    numbered.collect()
}

/// The first line that speaks of an error, or else the last line.
fn first_error(output: &str) -> Failure {
    let output = results::without_colours(output);
    let last = || output.lines().rfind(|line| !line.trim().is_empty() && !line.starts_with('>'));
    let from_error = gist(&output);
    let message = from_error.first().copied().or_else(last).unwrap_or_default();
    Failure::new(message, &format!("{}\n{message}", from_error.join("\n")))
}
