//! The rules over the reports of the checks.
//!
//! A critical finding rests on what a report holds, never on what it lacks. So a gap can lose one,
//! and gives a warning, but cannot make one.

mod check_missing;
mod decoy_in_egress;
mod decoy_read;
mod dependency_not_installed;
mod fold;
mod new_test_failed;
mod new_tests;
mod observations;
mod outside_write;
mod probe_failed;
mod report_invalid;
mod reports;
mod run_failed;
mod sensor_unarmed;
mod smoke_failed;
mod smoke_unsure;
mod steady;
mod suite_unsure;
#[cfg(test)]
mod tests;
mod tests_failed;
mod uncovered_lines;
mod unfamiliar_host;
mod unknown_egress;
mod what_ran;
mod wrote_sensitive;

use werkrevisor_core::checks::CheckRule;

pub(crate) fn all() -> Vec<Box<dyn CheckRule>> {
    vec![
        Box::new(decoy_in_egress::DecoyInEgress),
        Box::new(decoy_read::DecoyRead),
        Box::new(wrote_sensitive::WroteSensitive),
        Box::new(unknown_egress::UnknownEgress),
        Box::new(tests_failed::TestsFailed),
        Box::new(new_test_failed::NewTestFailed),
        Box::new(smoke_failed::SmokeFailed),
        Box::new(probe_failed::ProbeFailed),
        Box::new(check_missing::CheckMissing),
        Box::new(sensor_unarmed::SensorUnarmed),
        Box::new(report_invalid::ReportInvalid),
        Box::new(what_ran::WhatRan),
        Box::new(new_tests::NewTests),
        Box::new(run_failed::RunFailed),
        Box::new(suite_unsure::SuiteUnsure),
        Box::new(uncovered_lines::UncoveredLines),
        Box::new(smoke_unsure::SmokeUnsure),
        Box::new(dependency_not_installed::DependencyNotInstalled),
        Box::new(unfamiliar_host::UnfamiliarHost),
        Box::new(outside_write::OutsideWrite),
    ]
}
