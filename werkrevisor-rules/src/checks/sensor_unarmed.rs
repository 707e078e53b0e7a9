use std::collections::BTreeSet;

use werkrevisor_core::checks::{CheckRule, Evidence, Found, Sensor, Weight};
use werkrevisor_core::internal::text::count;
use werkrevisor_core::{ReasonCode, Verdict};

use super::fold::Hit;

const CODE: ReasonCode =
    ReasonCode::new("sensor_unarmed", Verdict::Yellow, "A sensor was not armed while a check ran.")
        .explained(
            "The proxy or a watcher failed its self-test or stopped, so what it watches may have \
             gone unobserved.\n\
             That says that the evidence is thin, and nothing about the code.\n\
             `werkrevisor doctor` tells what a host lacks.",
        );

const NEXT: &str = "run `werkrevisor doctor` on the host, and review again";

pub(super) struct SensorUnarmed;

impl CheckRule for SensorUnarmed {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let findings = evidence.reports.iter().filter_map(|report| {
            let sensors: BTreeSet<_> = report.runs.iter().flat_map(|run| &run.unarmed).collect();
            let lines = sensors.into_iter().map(|sensor| {
                let runs = report.runs.iter().filter(|run| run.unarmed.contains(sensor)).count();
                format!("{}: in {runs} of {}", name(*sensor), count(report.runs.len(), "command"))
            });
            let title = format!("a sensor was not armed while the {} check ran", report.check);
            Some(Hit::of_any(report.check, title, lines)?.weighed(&CODE, Weight::warn(NEXT)))
        });
        findings.collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

fn name(sensor: Sensor) -> &'static str {
    match sensor {
        Sensor::Decoy => "the watcher of the decoy files",
        Sensor::Writes => "the watcher of writes",
        Sensor::Proxy => "the proxy",
        Sensor::Connections => "the watcher of direct connections",
        _ => "another sensor",
    }
}
