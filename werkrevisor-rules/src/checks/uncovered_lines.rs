use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found};
use werkrevisor_core::internal::text::count;

use super::fold::Hit;
use super::reports;

pub(super) struct UncoveredLines;

impl CheckRule for UncoveredLines {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let limit = evidence.config.max_uncovered_lines as usize;
        let findings = reports::suites(evidence).filter_map(|suite| {
            let coverage = suite.coverage.as_ref()?;
            let uncovered: usize = coverage.uncovered.iter().map(|file| file.lines.len()).sum();
            let most = coverage.uncovered.iter().max_by_key(|file| file.lines.len());
            if uncovered <= limit {
                return None;
            }
            let most = most?;
            let all = uncovered + coverage.covered as usize;
            let total =
                format!("no test ran {uncovered} of {all} added lines; the limit is {limit}");
            let files = coverage.uncovered.iter().filter_map(|file| {
                let (first, lines) = (file.lines.first()?, count(file.lines.len(), "line"));
                Some(format!("{}: {lines}, from line {first}", file.path))
            });
            let lines = [total].into_iter().chain(files);
            let hit = Hit::new(CheckKind::Tests, "no test runs a part of the added code", lines);
            let hit = hit.at(Some(&most.path), most.lines.first().copied());
            Some(hit.warning("add tests that run these lines"))
        });
        findings.collect()
    }
}
