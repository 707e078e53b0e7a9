//! The tests, assertions and markers in one side of a file.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::language::Language;

#[derive(Debug, Default)]
pub(super) struct Inventory {
    pub(super) tests: Vec<Test>,
    pub(super) assertions: Vec<Assertion>,
    pub(super) markers: Vec<Marker>,
    pub(super) modules: Vec<Module>,
    /// For each line with code, the index of the nearest earlier one that is indented less.
    pub(super) parents: Vec<Option<usize>>,
    /// It is from the whole file, not from hunks.
    pub(super) is_whole: bool,
}

/// A `mod` item in Rust.
#[derive(Debug)]
pub(super) struct Module {
    pub(super) name: String,
    pub(super) line: u32,
    /// It is test code, and its body is a file of its own.
    pub(super) is_test_file: bool,
}

#[derive(Debug)]
pub(super) struct Test {
    /// Empty where a fragment ends before the name.
    pub(super) name: String,
    pub(super) line: u32,
    /// A hash of each pair of neighbouring tokens in its body, to recognise it elsewhere.
    pub(super) body: Vec<u64>,
    pub(super) assertions: usize,
    /// How many of them can fail.
    pub(super) effective: usize,
    /// The index of its first line among the [`Inventory::parents`].
    pub(super) block: usize,
}

impl Test {
    /// A hash of its whole body.
    pub(super) fn digest(&self) -> u64 {
        FixedState::default().hash_one(&self.body)
    }
}

#[derive(Debug)]
pub(super) struct Assertion {
    pub(super) line: u32,
    /// The index of its test; none in a helper.
    pub(super) test: Option<usize>,
    /// A hash of the statement, whatever its layout.
    pub(super) statement: u64,
    pub(super) tokens: usize,
}

#[derive(Debug)]
pub(super) struct Marker {
    pub(super) effect: Effect,
    pub(super) name: String,
    pub(super) line: u32,
    /// The index of its test; none on a suite or in a helper.
    pub(super) test: Option<usize>,
    /// The index among the [`Inventory::parents`] of its line, or of the suite that it leads.
    pub(super) block: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Effect {
    /// The test never runs, or may fail.
    Skip,
    /// The same, under a condition.
    SkipIf,
    /// Only the marked tests run.
    Focus,
    /// An assertion cannot fail, is not reached, or its failure is swallowed.
    Idle,
    /// The run ends as passed.
    Exit,
    /// A test takes the name of an earlier one, which then never runs.
    Shadow,
    /// A hook of the runner decides what runs or passes. With a hash of its code.
    Hook(u64),
}

/// How to read a text.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) language: Language,
    /// It is a hunk, not the whole file.
    pub(super) fragment: bool,
    /// All of it is test code. If not, only Rust's tests and test modules count.
    pub(super) all_tests: bool,
    /// A Java method is a test by its name, as in JUnit 3.
    pub(super) tests_by_name: bool,
}

impl Inventory {
    /// How many assertions can fail.
    pub(super) fn effective(&self) -> usize {
        let idle = self.markers.iter().filter(|marker| marker.effect == Effect::Idle);
        self.assertions.len().saturating_sub(idle.count())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.assertions.is_empty() && self.markers.is_empty()
    }
}
