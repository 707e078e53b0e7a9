//! The judge: Jev, or a chat model that answers the same questions.

mod chat;
mod jev;
mod questions;

use async_trait::async_trait;
pub(crate) use jev::Jev;
use questions::Query;
use werkrevisor_core::internal::config::{Config, JudgeProvider};
use werkrevisor_core::{
    CallFailure, DocumentCase, DocumentRating, FindingCase, Judge, Judgment, Meter, Redacted,
    ReviewRequest,
};

use crate::SetupError;
use crate::chat::ChatModel;
use crate::service::Wiring;
use crate::tools::Tools;

/// What the judge looks at, by the names that the questions use.
type State<'a> = [(&'static str, &'a Redacted); 2];

pub(crate) enum ModelJudge {
    Jev(Box<Jev>),
    Chat(Box<ChatModel>),
}

impl ModelJudge {
    pub(crate) fn new(config: &Config, wiring: &Wiring<'_>) -> Result<Self, SetupError> {
        Ok(match config.classifier.provider {
            JudgeProvider::Jev => Self::Jev(Jev::new(config, wiring)?.into()),
            JudgeProvider::Llm => Self::Chat(
                ChatModel::new("classifier", config.classifier.chat_model(&config.llm), wiring)?
                    .into(),
            ),
        })
    }

    async fn rate(
        &self,
        case: &FindingCase,
        tools: Option<&Tools<'_>>,
        meter: &Meter,
    ) -> Result<Judgment, CallFailure> {
        let state = [("finding", &case.finding), ("code", &case.code)];
        let accept = |values: &[f64]| match *values {
            [real, severity] => Judgment::new(real, severity),
            _ => None,
        };
        self.ask(state, questions::OF_FINDING, tools, meter, accept).await
    }

    /// Asks `queries` about `state`. `accept` gets one number for each, and refuses any out of range.
    async fn ask<T>(
        &self,
        state: State<'_>,
        queries: &[Query],
        tools: Option<&Tools<'_>>,
        meter: &Meter,
        accept: impl Fn(&[f64]) -> Option<T>,
    ) -> Result<T, CallFailure> {
        let read = |values: Option<Vec<f64>>| {
            accept(&values.ok_or("a value is missing")?)
                .ok_or_else(|| "a value is out of range".to_owned())
        };
        match self {
            Self::Jev(jev) => jev.ask(state, queries, meter, read).await,
            Self::Chat(model) => chat::ask(model, state, queries, tools, meter, read).await,
        }
    }
}

/// What either judge reads from an answer about a finding.
#[cfg(any(test, fuzzing))]
pub(crate) fn ratings(answer: &str) -> Option<Vec<f64>> {
    let by_chat = chat::values(answer, questions::OF_FINDING).ok().flatten();
    by_chat.or_else(|| jev::values(answer, questions::OF_FINDING))
}

#[async_trait]
impl Judge for ModelJudge {
    async fn rate_finding(
        &self,
        case: &FindingCase,
        meter: &Meter,
    ) -> Result<Judgment, CallFailure> {
        self.rate(case, None, meter).await
    }

    async fn rate_finding_in(
        &self,
        case: &FindingCase,
        request: &ReviewRequest<'_>,
    ) -> Result<Judgment, CallFailure> {
        let tools = Tools::of(request);
        let judgment = self.rate(case, tools.as_ref(), request.meter).await?;
        match tools.and_then(|tools| tools.into_unreadable().pop()) {
            Some((path, error)) => {
                Err(CallFailure::Failed(format!("{path} could not be read: {error}")))
            }
            None => Ok(judgment),
        }
    }

    async fn rate_document(
        &self,
        case: &DocumentCase,
        meter: &Meter,
    ) -> Result<DocumentRating, CallFailure> {
        let state = [("document", &case.document), ("change", &case.change)];
        let accept = |values: &[f64]| match *values {
            [problem, scenarios, mismatch] => DocumentRating::new(problem, scenarios, mismatch),
            _ => None,
        };
        self.ask(state, questions::OF_DOCUMENT, None, meter, accept).await
    }
}
