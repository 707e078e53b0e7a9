use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;

use crate::checks::{CheckReport, CheckRequest, CheckRunner, Probe, Remark};
use crate::{
    CallFailure, Finding, ModelAnswer, ModelClient, ModelFinding, ModelReport, Redactor, RepoPath,
    ReviewRequest, Seen, Severity,
};

/// A redactor that knows no secret.
#[derive(Clone, Copy, Debug, Default)]
pub struct KeepAll;

impl Redactor for KeepAll {
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        text.into()
    }
}

/// A finding on one line of the new side.
pub fn finding(severity: Severity, title: &str, path: &str, line: u32) -> ModelFinding {
    ModelFinding {
        severity: Some(severity),
        title: title.to_owned(),
        path: Some(path.into()),
        start_line: Some(line),
        end_line: Some(line),
        ..ModelFinding::default()
    }
}

/// A review model that sees every diff and always says the same.
#[derive(Debug)]
pub struct ScriptedModel {
    answer: Result<ModelAnswer, CallFailure>,
    overlooked: Vec<RepoPath>,
    probes: Result<Vec<Probe>, CallFailure>,
    remarks: Result<Vec<Remark>, CallFailure>,
    calls: AtomicUsize,
}

impl ScriptedModel {
    /// A model that gives `answer`, or fails so.
    pub fn new(answer: Result<ModelAnswer, CallFailure>) -> Self {
        Self {
            answer,
            overlooked: Vec::new(),
            probes: Ok(Vec::new()),
            remarks: Ok(Vec::new()),
            calls: AtomicUsize::new(0),
        }
    }

    /// A model that reports these findings and nothing else.
    pub fn reporting(findings: Vec<ModelFinding>) -> Self {
        Self::new(Ok(ModelAnswer { findings, ..ModelAnswer::default() }))
    }

    /// The same model, but it is not shown the file at `path`.
    #[must_use]
    pub fn overlooking(mut self, path: &str) -> Self {
        self.overlooked.push(path.into());
        self
    }

    /// The same model, but it proposes these probes, or fails so.
    #[must_use]
    pub fn proposing(self, probes: Result<Vec<Probe>, CallFailure>) -> Self {
        Self { probes, ..self }
    }

    /// The same model, but it says this about any reports, or fails so.
    #[must_use]
    pub fn remarking(self, remarks: Result<Vec<Remark>, CallFailure>) -> Self {
        Self { remarks, ..self }
    }

    /// How often it was asked, for anything.
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

#[async_trait]
impl ModelClient for ScriptedModel {
    async fn review(&self, request: &ReviewRequest<'_>) -> ModelReport {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let mut report = ModelReport::default();
        match self.answer.clone() {
            Ok(answer) => {
                let paths = request.subject.files().map(|file| file.path.clone());
                let shown = paths.filter(|path| !self.overlooked.contains(path));
                report.seen.extend(shown.map(|path| (path, Seen::Diff)));
                report.answers.push(answer);
            }
            Err(failure) => report.failures.push(failure),
        }
        report
    }

    async fn propose_probes(&self, _: &ReviewRequest<'_>) -> Result<Vec<Probe>, CallFailure> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.probes.clone()
    }

    async fn read_reports(
        &self,
        _: &ReviewRequest<'_>,
        _: &[CheckReport],
        _: &[Finding],
    ) -> Result<Vec<Remark>, CallFailure> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.remarks.clone()
    }
}

type Reporter = dyn Fn(&CheckRequest) -> Vec<CheckReport> + Send + Sync;

/// A runner that runs nothing.
pub struct ScriptedChecks {
    reporter: Box<Reporter>,
    requests: Mutex<Vec<CheckRequest>>,
}

impl ScriptedChecks {
    /// A runner that always returns `reports`.
    pub fn new(reports: Vec<CheckReport>) -> Self {
        Self::answering(move |_| reports.clone())
    }

    /// A runner that returns what `reporter` makes of the request.
    pub fn answering(
        reporter: impl Fn(&CheckRequest) -> Vec<CheckReport> + Send + Sync + 'static,
    ) -> Self {
        Self { reporter: Box::new(reporter), requests: Mutex::default() }
    }

    /// What it was asked.
    pub fn requests(&self) -> Vec<CheckRequest> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[async_trait]
impl CheckRunner for ScriptedChecks {
    async fn run(&self, request: CheckRequest) -> Vec<CheckReport> {
        let reports = (self.reporter)(&request);
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).push(request);
        reports
    }
}
