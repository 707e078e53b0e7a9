use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;

use crate::{CallFailure, DocumentCase, DocumentRating, FindingCase, Judge, Judgment, Meter};

/// A judge that knows findings by their titles, and fails for all that it was not told.
#[derive(Debug)]
pub struct ScriptedJudge {
    findings: Vec<(String, Judgment)>,
    documents: Option<DocumentRating>,
    otherwise: CallFailure,
    cases: Mutex<Vec<FindingCase>>,
    document_calls: AtomicUsize,
}

impl ScriptedJudge {
    /// A judge that fails so, whatever it is asked.
    pub fn failing(failure: CallFailure) -> Self {
        Self {
            findings: Vec::new(),
            documents: None,
            otherwise: failure,
            cases: Mutex::default(),
            document_calls: AtomicUsize::new(0),
        }
    }

    /// The same judge, but it gives the finding with `title` this judgment.
    #[must_use]
    pub fn rating(mut self, title: &str, judgment: Judgment) -> Self {
        self.findings.push((title.to_owned(), judgment));
        self
    }

    /// The same judge, but it gives each PR document this rating.
    #[must_use]
    pub fn rating_documents(self, rating: DocumentRating) -> Self {
        Self { documents: Some(rating), ..self }
    }

    /// Whether it was asked about the finding with `title`.
    pub fn was_asked_about(&self, title: &str) -> bool {
        let cases = self.cases.lock().unwrap_or_else(PoisonError::into_inner);
        cases.iter().any(|case| has_title(case, title))
    }

    /// How often it was asked about a PR document.
    pub fn document_calls(&self) -> usize {
        self.document_calls.load(Ordering::Relaxed)
    }
}

fn has_title(case: &FindingCase, title: &str) -> bool {
    case.finding.as_str().strip_prefix(title).is_some_and(|rest| rest.starts_with('\n'))
}

#[async_trait]
impl Judge for ScriptedJudge {
    async fn rate_finding(&self, case: &FindingCase, _: &Meter) -> Result<Judgment, CallFailure> {
        self.cases.lock().unwrap_or_else(PoisonError::into_inner).push(case.clone());
        let known = self.findings.iter().find(|(title, _)| has_title(case, title));
        known.map(|(_, judgment)| *judgment).ok_or_else(|| self.otherwise.clone())
    }

    async fn rate_document(
        &self,
        _: &DocumentCase,
        _: &Meter,
    ) -> Result<DocumentRating, CallFailure> {
        self.document_calls.fetch_add(1, Ordering::Relaxed);
        self.documents.ok_or_else(|| self.otherwise.clone())
    }
}
