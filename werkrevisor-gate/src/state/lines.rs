//! Knowing lines of code again in a later head.

use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::text;

/// The start of a longer range stands for all of it, which bounds the search.
const MAX_LINES: usize = 60;
/// How many such runs of a longer fix are looked at.
const MAX_RUNS: usize = 20;

/// A run of lines, wherever it stands and however it is spaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lines {
    count: usize,
    pub(super) digest: String,
}

impl Lines {
    pub(super) fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        significant(lines).chunks(MAX_LINES).next().map(Self::of_run)
    }

    /// The first run of `lines` that stands more often in the text `now` than `before`.
    pub(super) fn first_new(lines: &[&str], now: &str, before: &str) -> Option<Self> {
        let (lines, [now, before]) =
            (significant(lines.iter().copied()), [now, before].map(|it| significant(it.lines())));
        let count = |text: &[String], run: &[String]| {
            text.windows(run.len()).filter(|it| *it == run).count()
        };
        let mut runs = lines.chunks(MAX_LINES).take(MAX_RUNS);
        runs.find(|run| count(&now, run) > count(&before, run)).map(Self::of_run)
    }

    fn of_run(run: &[String]) -> Self {
        Self { count: run.len(), digest: digest(run) }
    }

    pub(super) fn count_in<'a>(&self, lines: impl Iterator<Item = &'a str>) -> usize {
        significant(lines)
            .windows(self.count.max(1))
            .filter(|run| digest(run) == self.digest)
            .count()
    }

    pub(super) fn occur_in<'a>(&self, lines: impl Iterator<Item = &'a str>) -> bool {
        self.count_in(lines) > 0
    }
}

fn significant<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    lines.map(text::squeeze).filter(|line| !line.is_empty()).collect()
}

fn digest(lines: &[String]) -> String {
    format!("{:.16}", text::digest(&[&lines.join("\n")]))
}
