//! JUnit XML, in the dialects of pytest, Surefire, Gradle, nextest, Node and Vitest.

use werkrevisor_core::checks::TestOutcome;

use super::{Failure, Test, append, bounded_id};
use crate::checks::xml::{self, Element, Node};

/// The tests of a report, or none for XML of another kind.
pub(in crate::checks) fn parse(text: &str) -> Result<Option<Vec<Test>>, String> {
    let mut tests = Vec::new();
    let mut suites = Vec::new();
    let mut case: Option<Case> = None;
    let root = xml::walk(text, |node| match (node, &mut case) {
        (Node::Open(element), None) => match element.name() {
            "testsuite" => suites.push(bounded_id(&element.attribute("name").unwrap_or_default())),
            "testcase" => case = Some(Case::new(&element, suites.last())),
            _ => {}
        },
        (Node::Close("testsuite"), None) => drop(suites.pop()),
        (Node::Open(element), Some(case)) => case.open(&element),
        (Node::Text(text), Some(case)) if case.is_in_failure => append(&mut case.trace, text),
        (Node::Close("testcase"), Some(_)) => tests.extend(case.take().map(Case::finish)),
        (Node::Close(_), Some(case)) => case.is_in_failure = false,
        _ => {}
    })?;
    Ok(matches!(root.as_str(), "testsuites" | "testsuite").then_some(tests))
}

struct Case {
    test: Test,
    file: Option<String>,
    message: Option<String>,
    trace: String,
    is_in_failure: bool,
}

impl Case {
    fn new(element: &Element, suite: Option<&String>) -> Self {
        let name = element.attribute("name").unwrap_or_default();
        let class = element.attribute("classname");
        // Node calls every class `test`.
        let class = class.filter(|class| class != "test").or_else(|| suite.cloned());
        let id = match &class {
            Some(class) if !class.is_empty() && *class != name => format!("{class}::{name}"),
            _ => name.clone(),
        };
        let is_skipped =
            matches!(element.attribute("status").as_deref(), Some("notrun" | "skipped"));
        let mut test =
            Test::new(&id, if is_skipped { TestOutcome::Skipped } else { TestOutcome::Passed });
        // So Vitest names a file that it could not load.
        test.is_group = class == Some(name) && id.contains('.') && !id.contains(' ');
        let file = element.attribute("file").map(|file| bounded_id(&file));
        Self { test, file, message: None, trace: String::new(), is_in_failure: false }
    }

    /// Surefire's `flakyFailure` and `rerunFailure` tell of attempts, and leave the outcome alone.
    fn open(&mut self, element: &Element) {
        match element.name() {
            "skipped" => self.test.outcome = TestOutcome::Skipped,
            "failure" | "error" if self.test.outcome == TestOutcome::Passed => {
                self.test.outcome = TestOutcome::Failed;
                self.message = element.attribute("message").filter(|it| !it.trim().is_empty());
                self.is_in_failure = true;
            }
            _ => {}
        }
    }

    fn finish(self) -> Test {
        let Self { mut test, file, mut message, trace, .. } = self;
        if !test.has_failed() {
            return Test { is_group: false, ..test };
        }
        // So pytest names a module that it could not import.
        let is_unimportable = message.as_deref() == Some("collection failure");
        if is_unimportable {
            test.is_group = true;
            message = trace.lines().rev().find_map(|it| it.strip_prefix("E ")).map(Into::into);
        }
        test.failure = Failure::new(message.as_ref().unwrap_or(&trace), &trace);
        if is_unimportable {
            // The chain of imports ends at the fault.
            test.failure.places.reverse();
        }
        test.failure.places.extend(file.map(|file| (file, None)));
        test
    }
}
