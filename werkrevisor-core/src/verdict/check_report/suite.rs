//! The results of the repository's tests.

use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// The tests of base and head, side by side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suite {
    /// The first run on base. None if that gave no results.
    pub base: Option<Tally>,
    /// The first run on head. None if that gave no results.
    pub head: Option<Tally>,
    /// The tests that failed somewhere, or ran on base and not on head. Regressions come first.
    pub cases: Vec<TestCase>,
    /// How many more of those there are, without those that are only gone: the tallies count them.
    pub omitted: u32,
    /// What the tests on head covered of the change.
    pub coverage: Option<Coverage>,
}

/// How many tests of one run had each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Those that passed.
    pub passed: u32,
    /// Those that failed or crashed.
    pub failed: u32,
    /// Those that did not run.
    pub skipped: u32,
}

impl Tally {
    /// A run with these counts.
    pub fn new(passed: u32, failed: u32, skipped: u32) -> Self {
        Self { passed, failed, skipped }
    }
}

/// One test over all runs. A run that did not name it adds no outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestCase {
    /// Its name, or [`TestCase::WHOLE_SUITE`].
    pub id: String,
    /// Its outcomes on base, of at most [`TestCase::BASE_RUNS`] runs.
    pub base: Vec<TestOutcome>,
    /// Its outcomes on head, of at most [`TestCase::HEAD_RUNS`] runs.
    pub head: Vec<TestOutcome>,
    /// What its first failure on head says.
    pub failure: Option<String>,
    /// The file of that failure, where the runner names it.
    pub path: Option<RepoPath>,
    /// The line in that file.
    pub line: Option<u32>,
    /// Whether it stands for a file, a package or a suite, which failed as a whole on head.
    #[serde(default)]
    pub is_group: bool,
    /// What a checkout has and a box lacks, if the failing run on head asked for it and base did not.
    pub lacked: Option<String>,
}

impl TestCase {
    /// The test that the exit code stands for, where a run names no tests.
    pub const WHOLE_SUITE: &str = "suite";
    /// How often a test must pass on base to have regressed.
    pub const BASE_RUNS: usize = 2;
    /// How often it must fail on head.
    pub const HEAD_RUNS: usize = 3;

    /// A test with these outcomes.
    pub fn new(id: impl Into<String>, base: &[TestOutcome], head: &[TestOutcome]) -> Self {
        Self { id: id.into(), base: base.into(), head: head.into(), ..Self::default() }
    }

    /// Whether it has only passed on base and only failed on head so far.
    pub fn is_suspect(&self) -> bool {
        let only = |all: &[_], outcome| !all.is_empty() && all.iter().all(|it| *it == outcome);
        only(&self.base, TestOutcome::Passed) && only(&self.head, TestOutcome::Failed)
    }

    /// Whether every run confirmed the suspicion. A missing outcome confirms nothing.
    pub fn is_regression(&self) -> bool {
        self.is_suspect()
            && self.base.len() >= Self::BASE_RUNS
            && self.head.len() >= Self::HEAD_RUNS
    }
}

/// What a runner said of one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestOutcome {
    /// It passed.
    Passed,
    /// It failed or crashed.
    Failed,
    /// It did not run.
    Skipped,
}

/// The added lines of main code that a coverage file measures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// How many of them a test ran.
    pub covered: u32,
    /// The others, by file.
    pub uncovered: Vec<Uncovered>,
}

/// The added lines of one file that no test ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Uncovered {
    /// The file.
    pub path: RepoPath,
    /// The lines at the head, in order.
    pub lines: Vec<u32>,
}

impl Uncovered {
    /// These `lines` of the file at `path`.
    pub fn new(path: RepoPath, lines: Vec<u32>) -> Self {
        Self { path, lines }
    }
}
