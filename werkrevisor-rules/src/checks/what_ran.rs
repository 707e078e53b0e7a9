//! An info for each check that ran.

use werkrevisor_core::Side;
use werkrevisor_core::checks::{
    CheckReport, CheckRule, End, Evidence, Found, Measured, Observed, Sensor, Standing,
};
use werkrevisor_core::internal::text::count;

use super::fold::Hit;
use super::probe_failed;
use super::reports::{self, tally_text};

pub(super) struct WhatRan;

impl CheckRule for WhatRan {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let ran = evidence.reports.iter().filter(|report| !report.runs.is_empty());
        let infos = ran.map(|report| {
            let time = report.runs.iter().map(|run| run.milliseconds).fold(0, u64::saturating_add);
            let commands = count(report.runs.len(), "command");
            let effort = format!("{commands} in {:.1} s", time as f64 / 1000.0);
            let lines = results(report).into_iter().chain([effort]).chain(not_observed(report));
            Hit::new(report.check, format!("the {} check ran", report.check), lines).info()
        });
        infos.collect()
    }
}

fn results(report: &CheckReport) -> Vec<String> {
    match reports::measured(report) {
        Some(Measured::Tests(suite)) => {
            let coverage = suite.coverage.as_ref().map(|coverage| {
                let uncovered: usize = coverage.uncovered.iter().map(|it| it.lines.len()).sum();
                let all = count(uncovered + coverage.covered as usize, "added line");
                format!("{} of {all} covered", coverage.covered)
            });
            let sides = [("head", suite.head), ("base", suite.base)];
            let sides = sides.map(|(side, tally)| format!("{} on {side}", tally_text(tally)));
            let notes = [
                (suite.lacks_names, "no results per test, so the exit code counts as one test"),
                (suite.is_base_cached, "the counts of base are from an earlier review"),
            ];
            let notes = notes.into_iter().filter(|it| it.0).map(|it| it.1.to_owned());
            let installs = suite.installed_by.iter().map(|it| format!("installed by {it}"));
            sides.into_iter().chain(notes).chain(installs).chain(coverage).collect()
        }
        Some(Measured::Probes(all)) => {
            let [held, failed, void] = [Some(true), Some(false), None]
                .map(|outcome| all.iter().filter(|it| probe_failed::holds(it) == outcome).count());
            let all = count(all.len(), "probe");
            vec![format!("of {all}, {held} held, {failed} failed and {void} proved nothing")]
        }
        Some(Measured::Smoke(smoke)) => {
            let [mut base, mut head] = [0, 0];
            for exchange in &smoke.exchanges {
                base += usize::from(exchange.base.as_ref().is_some_and(|reply| reply.is_well()));
                head += usize::from(exchange.head.last().is_some_and(|reply| reply.is_well()));
            }
            let all = count(smoke.exchanges.len(), "request");
            vec![format!("of {all}, {head} got a status below 400 on head and {base} on base")]
        }
        Some(Measured::Detonation(all)) => {
            let runs = all.iter().filter_map(|it| report.runs.get(*it.run.as_ref().ok()?));
            let installed = runs.filter(|run| run.end == End::Exited(0)).count();
            vec![format!("{installed} of {} installed alone", count(all.len(), "new package"))]
        }
        _ => Vec::new(),
    }
}

/// What sensors that were armed all the time did not see on head.
fn not_observed(report: &CheckReport) -> Option<String> {
    type Watch = (&'static str, &'static [Sensor], fn(&Observed) -> bool);
    const WATCHES: [Watch; 4] = [
        ("a decoy read", &[Sensor::Decoy], |it| matches!(it, Observed::DecoyRead { .. })),
        ("a decoy sent", &[Sensor::Proxy], |it| matches!(it, Observed::DecoyInEgress { .. })),
        ("a write outside the workspace", &[Sensor::Writes], |it| {
            matches!(it, Observed::SensitiveWrite { .. } | Observed::OutsideWrite { .. })
        }),
        ("an unfamiliar host", &[Sensor::Proxy, Sensor::Connections], |it| {
            matches!(it, Observed::Egress { standing: Standing::Unknown, .. })
        }),
    ];
    let runs = || report.runs.iter().filter(|run| run.side == Side::New);
    let quiet = WATCHES.iter().filter(|(_, sensors, is_one)| {
        runs().all(|run| {
            !run.unarmed.iter().any(|sensor| sensors.contains(sensor))
                && !run.observations.iter().any(|observation| is_one(&observation.what))
        })
    });
    let quiet: Vec<_> = quiet.map(|(name, ..)| *name).collect();
    (runs().next().is_some() && !quiet.is_empty())
        .then(|| format!("not observed on head: {}", quiet.join(", ")))
}
