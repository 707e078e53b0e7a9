use std::collections::BTreeSet;

use werkrevisor_core::checks::{CheckReport, CheckRule, Evidence, Found, Measured, Weight};
use werkrevisor_core::internal::text::count;
use werkrevisor_core::{ReasonCode, Verdict};

use super::fold::Hit;
use super::{probe_failed, reports};

const CODE: ReasonCode =
    ReasonCode::new("check_missing", Verdict::Yellow, "A check gave no result.").explained(
        "One of `[checks] required` returned no report, or a check had something to do and \
         measured nothing: the sandbox did not start, no command is known, or no test ran.\n\
         That says that the evidence is thin, and nothing about the code.\n\
         The finding names the cause. `werkrevisor doctor` tells what a host lacks.",
    );

pub(super) struct CheckMissing;

impl CheckRule for CheckMissing {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let required: BTreeSet<_> = evidence.config.required.iter().copied().collect();
        let absent = required.iter().filter(|it| !evidence.reports.iter().any(|r| r.check == **it));
        let absent = absent.map(|&check| {
            let title = format!("the required {check} check returned no report");
            let lines = [format!("{} came back", count(evidence.reports.len(), "other report"))];
            let next = "set the check up, or take it out of `[checks] required`";
            Hit::new(check, title, lines).weighed(&CODE, Weight::warn(next))
        });
        let empty = evidence.reports.iter().filter_map(|report| {
            let cause = why_empty(report, required.contains(&report.check))?;
            let title = format!("the {} check gave no result", report.check);
            let hit = Hit::new(report.check, title, []);
            // As detail it is not cut to a line: it names the way out at its end.
            Some(hit.weighed(&CODE, Weight::Warn { detail: Some(cause), next: None }))
        });
        absent.chain(empty).collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

fn why_empty(report: &CheckReport, is_required: bool) -> Option<String> {
    match reports::measured(report)? {
        Measured::Nothing(cause) => Some(cause.clone()),
        Measured::Tests(suite) if suite.head.is_some_and(|it| reports::executed(it) == 0) => {
            let tally = reports::tally_text(suite.head);
            Some(format!("no test ran on head ({tally}); check `[checks] test`"))
        }
        Measured::Smoke(smoke) if smoke.exchanges.is_empty() => {
            Some("no request was sent; name some in `[checks] smoke.requests`".into())
        }
        Measured::Probes(all)
            if is_required && all.iter().all(|it| probe_failed::holds(it).is_none()) =>
        {
            Some(format!("of {}, none proved anything", count(all.len(), "probe")))
        }
        _ => None,
    }
}
