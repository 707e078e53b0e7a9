//! What test runners say of each test. The code under test wrote it, so it may be anything.

#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod go;
pub(super) mod jest;
pub(super) mod junit;
mod libtest;
#[cfg(any(test, fuzzing))]
mod samples;
mod tap;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use werkrevisor_core::checks::TestOutcome;

use crate::excerpt;

const MAX_ID_CHARS: usize = 300;
const MAX_MESSAGE_CHARS: usize = 300;
const MAX_MESSAGE_LINES: usize = 5;
const MAX_PLACES: usize = 16;

/// One test of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Test {
    pub(super) id: String,
    pub(super) outcome: TestOutcome,
    /// Whether it holds tests, as a package or a file does. A runner's group is only failed here
    /// if none of its tests is, so that a new failing test does not make its group regress.
    pub(super) is_group: bool,
    pub(super) failure: Failure,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) message: Option<String>,
    /// The files and lines that it names, in the runner's spelling, the likeliest first.
    pub(super) places: Vec<(String, Option<u32>)>,
}

impl Test {
    pub(super) fn new(id: &str, outcome: TestOutcome) -> Self {
        Self { id: bounded_id(id), outcome, is_group: false, failure: Failure::default() }
    }

    fn group(id: &str, outcome: TestOutcome) -> Self {
        Self { is_group: true, ..Self::new(id, outcome) }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.outcome == TestOutcome::Failed
    }

    /// Whether it is named like a file of JavaScript, as Node names one that ran no test.
    pub(super) fn is_script(&self) -> bool {
        let ending = if self.id.contains(' ') { None } else { self.id.rsplit_once('.') };
        ending.is_some_and(|it| ["js", "cjs", "mjs", "ts", "cts", "mts"].contains(&it.1))
    }

    /// A group that did not fail is only there to be compared with.
    pub(super) fn counts(&self) -> bool {
        !self.is_group || self.has_failed()
    }
}

fn bounded_id(id: &str) -> String {
    excerpt::start(id.trim(), MAX_ID_CHARS)
}

impl Failure {
    /// The first lines of `message`, and the places in `trace`.
    pub(super) fn new(message: &str, trace: &str) -> Self {
        let message = without_colours(message);
        let lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_trace = |line: &str| line.starts_with("at ") || line == "stack backtrace:";
        let lines = lines.take_while(|it| !is_trace(it) && !it.starts_with("note: run with"));
        let message = lines.take(MAX_MESSAGE_LINES).collect::<Vec<_>>().join(" ");
        let message = excerpt::start(&message, MAX_MESSAGE_CHARS);
        // Python writes a place as `File "a.py", line 12`.
        let trace = without_colours(trace).replace("\", line ", ":");
        let words = trace.split(|c: char| c.is_whitespace() || "()[]'\",".contains(c));
        let places = words.filter_map(place).take(MAX_PLACES).collect();
        Self { message: Some(message).filter(|it| !it.is_empty()), places }
    }
}

/// `src/a.rs:12`, with or without a column.
fn place(word: &str) -> Option<(String, Option<u32>)> {
    let mut parts = word.trim_start_matches("file://").split(':');
    let file = parts.next().filter(|file| file.contains('.') && file.len() <= MAX_ID_CHARS)?;
    Some((file.into(), Some(parts.next()?.parse().ok().filter(|line| *line > 0)?)))
}

/// The tests in what a command printed. One command may drive several runners.
pub(super) fn printed(output: &str) -> Vec<Test> {
    let output = without_colours(output);
    [libtest::parse, go::parse, tap::parse].iter().flat_map(|parse| parse(&output)).collect()
}

pub(super) fn without_colours(text: &str) -> Cow<'_, str> {
    let Some((plain, rest)) = text.split_once('\x1b') else { return text.into() };
    let pieces = rest.split('\x1b').map(|piece| match piece.strip_prefix('[') {
        Some(code) => code.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |it| it.1),
        None => piece.strip_prefix("(B").unwrap_or(piece),
    });
    [plain].into_iter().chain(pieces).collect::<String>().into()
}

/// Adds to what a test said, as far as a [`Failure`] will read.
fn append(said: &mut String, more: &str) {
    if said.len() < 16 << 10 {
        said.push_str(more);
    }
}
