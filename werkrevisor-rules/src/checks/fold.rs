//! Many hits of one kind become few findings.

use std::collections::BTreeMap;

use werkrevisor_core::checks::{CheckKind, Found, HardRule, Remark, Weight};
use werkrevisor_core::internal::codes;
use werkrevisor_core::internal::text::{gist, printable, shorten};
use werkrevisor_core::{ReasonCode, RepoPath};

use super::steady;

const MAX_FINDINGS: usize = 4;
const MAX_LINES: usize = 6;
const MAX_LINE_CHARS: usize = 200;

/// A finding without its weight.
pub(super) struct Hit {
    check: CheckKind,
    title: String,
    /// The evidence.
    lines: Vec<String>,
    path: Option<RepoPath>,
    line: Option<u32>,
    /// Whether base did the same.
    pub(super) on_base: bool,
}

impl Hit {
    pub(super) fn new(
        check: CheckKind,
        title: impl Into<String>,
        lines: impl IntoIterator<Item = String>,
    ) -> Self {
        let (title, lines) = (title.into(), lines.into_iter().collect());
        Self { check, title, lines, path: None, line: None, on_base: false }
    }

    /// The hit with these lines of evidence, if there are any.
    pub(super) fn of_any(
        check: CheckKind,
        title: impl Into<String>,
        lines: impl IntoIterator<Item = String>,
    ) -> Option<Self> {
        Some(Self::new(check, title, lines)).filter(|hit| !hit.lines.is_empty())
    }

    pub(super) fn at(self, path: Option<&RepoPath>, line: Option<u32>) -> Self {
        Self { path: path.cloned(), line, ..self }
    }

    pub(super) fn info(self) -> Found {
        self.weighed(&codes::CHECK_WARNING, Weight::Info)
    }

    pub(super) fn warning(self, next: impl Into<String>) -> Found {
        self.weighed(&codes::CHECK_WARNING, Weight::warn(next))
    }

    pub(super) fn weighed(self, code: &ReasonCode, weight: Weight) -> Found {
        let evidence = self.evidence();
        let remark = Remark::new(self.check, self.title, evidence, weight);
        Found::coded(code, remark).at(self.path.as_ref(), self.line)
    }

    pub(super) fn tripping(self, rule: &HardRule, detail: &str, next: &str) -> Found {
        let evidence = self.evidence();
        let found = rule.tripped(self.check, self.title, evidence, detail, next);
        found.at(self.path.as_ref(), self.line)
    }

    fn evidence(&self) -> String {
        let shown = self.lines.iter().take(MAX_LINES);
        let shown = shown.map(|line| shorten(&printable(line), MAX_LINE_CHARS).into_owned());
        let more = self.lines.len().saturating_sub(MAX_LINES);
        let more = (more > 0).then(|| format!("and {more} more"));
        let base = self.on_base.then(|| "base did the same".to_owned());
        shown.chain(more).chain(base).collect::<Vec<_>>().join("\n")
    }
}

/// One hit for each title, and beyond a few titles one for all the others.
///
/// Its title is `others` with a fingerprint of theirs, so that a lift of it covers no further one.
pub(super) fn fold(hits: impl IntoIterator<Item = Hit>, others: &str) -> Vec<Hit> {
    let mut by_title = BTreeMap::<String, Hit>::new();
    for hit in hits {
        match by_title.get_mut(&hit.title) {
            Some(known) => {
                known.on_base &= hit.on_base;
                known.lines.extend(hit.lines);
            }
            None => drop(by_title.insert(hit.title.clone(), hit)),
        }
    }
    let mut hits: Vec<_> = by_title.into_values().collect();
    if hits.len() > MAX_FINDINGS {
        let rest = hits.split_off(MAX_FINDINGS - 1);
        let titles: Vec<_> = rest.iter().map(|hit| hit.title.as_str()).collect();
        let title = format!("{others} (set {})", steady::fingerprint(&titles));
        let lines = rest
            .iter()
            .map(|hit| format!("{}: {}", hit.title, hit.lines.first().map_or("", String::as_str)));
        let on_base = rest.iter().all(|hit| hit.on_base);
        hits.extend(rest.first().map(|it| Hit { on_base, ..Hit::new(it.check, title, lines) }));
    }
    hits
}

/// The first error that a command printed, or else its last lines.
pub(super) fn cause(output: &str) -> impl Iterator<Item = String> {
    let mut lines = gist(output);
    if lines.is_empty() {
        lines.extend(output.lines().rev().filter(|line| !line.trim().is_empty()).take(3));
        lines.reverse();
    }
    lines.into_iter().map(str::to_owned)
}
