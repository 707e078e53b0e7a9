//! The results of the repository's tests.

use serde::{Deserialize, Serialize};

use crate::{RepoPath, Side};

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
    /// What installed each project of head, such as `uv from uv.lock`.
    #[serde(default)]
    pub installed_by: Vec<String>,
    /// Whether a runner named no tests on head, so that its exit code counts as one.
    #[serde(default)]
    pub lacks_names: bool,
    /// Whether the first run on base is that of an earlier review.
    #[serde(default)]
    pub is_base_cached: bool,
    /// Whether an entry of the cache was damaged. It was not used, and is gone.
    #[serde(default)]
    pub was_cache_damaged: bool,
    /// The runs that broke off.
    #[serde(default)]
    pub crashes: Vec<Crash>,
    /// How many tests that pass on head fail over the base's code. None unless main code changed,
    /// and new or changed tests ran there.
    #[serde(default)]
    pub failing_over_base: Option<u32>,
    /// The first of the new tests that were skipped.
    #[serde(default)]
    pub new_and_skipped: Vec<String>,
}

/// A run that broke off, so that its results would be only a part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crash {
    /// Whose tests ran.
    pub side: Side,
    /// What the runner or the shell said.
    pub cause: String,
}

impl Crash {
    /// A crash on `side`.
    pub fn new(side: Side, cause: String) -> Self {
        Self { side, cause }
    }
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
    /// Whether base ran all of its tests, and this is none of them.
    #[serde(default)]
    pub is_new: bool,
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

    /// Whether it is new and has only failed so far.
    pub fn is_new_and_failing(&self) -> bool {
        self.is_new
            && !self.head.is_empty()
            && self.head.iter().all(|it| *it == TestOutcome::Failed)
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
