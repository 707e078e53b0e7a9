//! Running the change: probes, the checks, the rules over their reports, the model's reading.

use std::cmp::Reverse;

use serde_json::Value;

use super::place::Placer;
use super::{Screening, assess, coverage};
use crate::checks::{
    CheckReport, CheckRequest, CheckRule, CheckRunner, Evidence, Found, Measured, Remark,
};
use crate::config::REPOSITORY_FILE;
use crate::source::redact_in_place;
use crate::{
    Execution, File, Finding, ModelClient, ReadError, Reason, Redactor, Review, ReviewRequest,
    Snapshot, Verdict,
};

/// Of more remarks by the model, the weightiest are kept.
const MAX_REMARKS: usize = 10;

/// What came of the checks.
pub(super) struct Checked {
    reports: Vec<CheckReport>,
    findings: Vec<Finding>,
    /// One for each call to the model that gave no answer.
    failures: Vec<Reason>,
}

pub(super) async fn run(
    runner: &dyn CheckRunner,
    rules: &[Box<dyn CheckRule>],
    model: Option<&dyn ModelClient>,
    screening: &Screening,
) -> Checked {
    let request = &screening.request();
    let config = request.subject.config();
    let mut failures = Vec::new();
    let mut to_run = CheckRequest::new(request.subject.clone(), request.source.clone());
    to_run.progress = screening.progress.clone();
    if let Some(model) = model
        && can_be_probed(request)
    {
        match model.propose_probes(request).await {
            Ok(probes) => to_run.probes = probes,
            Err(failure) => failures.push(coverage::failure_reason(&failure)),
        }
        to_run.probes.truncate(config.sandbox.max_probes as usize);
    }
    let reports = runner.run(to_run).await;
    let reports: Vec<_> = reports.iter().map(|it| redacted(it, request.redactor)).collect();

    let mut placer = Placer::new(request);
    let evidence = Evidence { config: &config.checks, reports: &reports };
    let found = rules.iter().flat_map(|rule| rule.check(evidence));
    let mut findings: Vec<_> = found.map(|found| placer.place_found(found)).collect();
    if let Some(model) = model
        && reports.iter().any(|report| !report.runs.is_empty())
    {
        match model.read_reports(request, &reports, &findings).await {
            Ok(remarks) => findings.extend(weightiest(remarks).map(|it| placer.place_found(it))),
            Err(failure) => failures.push(coverage::failure_reason(&failure)),
        }
    }
    Checked { reports, findings, failures }
}

impl Checked {
    pub(super) fn add_to(self, review: &mut Review, screening: &Screening) {
        for mut finding in self.findings {
            if let Some(mut reason) = assess::check_reason(&finding) {
                if screening.apply_lifts(&mut reason) {
                    finding.verdict = Verdict::Yellow;
                }
                review.reasons.push(reason);
            }
            review.findings.push(finding);
        }
        review.findings.sort_by_key(|it| Reverse((it.severity, it.verdict == Verdict::Red)));
        coverage::add_once(&mut review.reasons, self.failures);
        (review.execution, review.checks) = (Execution::Ran, self.reports);
    }
}

fn can_be_probed(request: &ReviewRequest<'_>) -> bool {
    // Any read tells whether there is a repository, and this one takes no bytes.
    let read = || request.source.read_one(Snapshot::BaseTip, &REPOSITORY_FILE.into(), 0);
    request.subject.config().sandbox.max_probes > 0
        && request.subject.files().any(File::has_code_for_model)
        && read() != Err(ReadError::NoRepository)
}

fn weightiest(mut remarks: Vec<Remark>) -> impl Iterator<Item = Found> {
    remarks.sort_by_key(|remark| Reverse(remark.weight.severity()));
    remarks.into_iter().take(MAX_REMARKS).map(|remark| Found::from(remark).by_model())
}

/// It goes by way of JSON, so that no field of today or tomorrow can be forgotten.
fn redacted(report: &CheckReport, redactor: &dyn Redactor) -> CheckReport {
    let redacted = serde_json::to_value(report).and_then(|mut value| {
        redact_strings(&mut value, redactor);
        serde_json::from_value(value)
    });
    redacted.unwrap_or_else(|_| {
        let cause = "its report did not survive redaction; check what the redactor replaces";
        CheckReport::new(report.check, Measured::Nothing(cause.into()))
    })
}

fn redact_strings(value: &mut Value, redactor: &dyn Redactor) {
    match value {
        Value::String(text) => redact_in_place(text, redactor),
        Value::Array(items) => items.iter_mut().for_each(|it| redact_strings(it, redactor)),
        Value::Object(fields) => fields.values_mut().for_each(|it| redact_strings(it, redactor)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
