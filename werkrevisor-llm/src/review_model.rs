//! The review by a chat model, with the ladder for a prompt that is too large: full files, then
//! excerpts with the fixed window, then the diff only, then the diff in several calls.

use async_trait::async_trait;
use futures_util::future::join_all;
use werkrevisor_core::checks::{CheckReport, Probe, Remark};
use werkrevisor_core::internal::config::{Config, Select};
use werkrevisor_core::{
    CallFailure, Finding, ModelAnswer, ModelClient, ModelReport, Purpose, Reduction, ReviewRequest,
    Seen,
};

use crate::chat::{ChatModel, Question};
use crate::context::{Context, LADDER};
use crate::conversation::{self, Outcome};
use crate::listing::{Listing, bytes};
use crate::prompt::{Frame, Prompt};
use crate::service::Wiring;
use crate::split::split;
use crate::tools::Tools;
use crate::{SetupError, answer, probes, reading, selector, symbols};

/// How often calls are halved that a server refuses as too long, although they fit the config.
const MAX_HALVINGS: usize = 5;

pub(crate) struct ReviewModel {
    reviewer: ChatModel,
    selector: Option<ChatModel>,
}

impl ReviewModel {
    pub(crate) fn new(config: &Config, wiring: &Wiring<'_>) -> Result<Self, SetupError> {
        let reviewer = ChatModel::new("llm", config.llm.clone(), wiring)?;
        let selector = || ChatModel::new("excerpt", config.excerpt.chat_model(&config.llm), wiring);
        Ok(Self {
            reviewer,
            selector: (config.excerpt.select == Select::Model).then(selector).transpose()?,
        })
    }
}

/// One review under way.
struct Pass<'a> {
    model: &'a ChatModel,
    request: &'a ReviewRequest<'a>,
    frame: Frame<'a>,
    tools: Option<Tools<'a>>,
}

impl Pass<'_> {
    async fn ask(&self, listings: &[Listing]) -> Result<Outcome<ModelAnswer>, CallFailure> {
        let (prompt, asked) = (self.frame.prompt(listings), self.frame.asked(listings));
        let question =
            Question { purpose: Purpose::Review, prompt: &prompt, schema: answer::schema(&asked) };
        let read = |text: &str| answer::parse(text, &asked);
        conversation::ask(self.model, question, self.tools.as_ref(), self.request.meter, read).await
    }

    /// Steps down the ladder until the prompt is taken, and tells how far.
    async fn review(&self, context: &Context<'_>, report: &mut ModelReport) -> Option<Reduction> {
        let (mut refused, mut room) = (None, self.frame.room());
        for reduction in LADDER {
            let listings = context.listings(reduction);
            if bytes(&listings) > room {
                continue;
            }
            match self.ask(&listings).await {
                Err(failure @ CallFailure::TooLong(_)) => {
                    (refused, room) = (Some(failure), bytes(&listings).saturating_sub(1));
                }
                answer => {
                    note(report, listings, answer);
                    return reduction;
                }
            }
        }
        self.review_in_parts(context.listings(Some(Reduction::DiffOnly)), refused, report).await;
        Some(Reduction::Split)
    }

    /// Reviews the diff in several calls at once. `refused` is why the server took it not as one.
    async fn review_in_parts(
        &self,
        diff: Vec<Listing>,
        refused: Option<CallFailure>,
        report: &mut ModelReport,
    ) {
        let Self { frame, request, .. } = self;
        let mut calls_left = request.subject.config().llm.max_calls.get() as usize;
        let overhead = frame.overhead();
        let mut pending = vec![(diff, refused)];
        for round in 0..=MAX_HALVINGS {
            let mut batches = Vec::new();
            for (listings, refused) in std::mem::take(&mut pending) {
                let room = if refused.is_some() {
                    (bytes(&listings) * 3 / 5).min(frame.room())
                } else {
                    frame.room()
                };
                // Once the instructions are most of the prompt, a smaller part no longer helps.
                if let Some(failure) = refused
                    && (round == MAX_HALVINGS || room < overhead / 4)
                {
                    note(report, listings, Err(failure));
                    continue;
                }
                let split = split(listings, room);
                report.seen.extend(split.incomplete.into_iter().map(|path| (path, Seen::Unseen)));
                batches.extend(split.batches);
            }
            let surplus = batches.split_off(calls_left.min(batches.len()));
            report
                .seen
                .extend(surplus.into_iter().flatten().map(|listing| (listing.path, Seen::Unseen)));
            let calls: Vec<_> = batches.iter().map(|batch| self.ask(batch)).collect();
            let answers = join_all(calls).await;
            for (batch, answer) in batches.into_iter().zip(answers) {
                match answer {
                    Err(failure @ CallFailure::TooLong(_)) => pending.push((batch, Some(failure))),
                    answer => {
                        calls_left -= 1;
                        note(report, batch, answer);
                    }
                }
            }
        }
    }
}

#[async_trait]
impl ModelClient for ReviewModel {
    async fn review(&self, request: &ReviewRequest<'_>) -> ModelReport {
        let frame = Frame::of_review(request);
        let mut context = symbols::context(request);
        let mut report = ModelReport::default();
        report.unreadable = std::mem::take(&mut context.unreadable);
        // No selection is paid for if not even the diff leaves room for one.
        if let Some(selector) = &self.selector
            && bytes(&context.listings(Some(Reduction::DiffOnly))) <= frame.room()
        {
            report.failed_selections = selector::select(selector, request, &mut context).await;
        }

        let pass = Pass { model: &self.reviewer, request, frame, tools: Tools::of(request) };
        let reduction = pass.review(&context, &mut report).await;
        report.unreadable.extend(pass.tools.into_iter().flat_map(Tools::into_unreadable));
        report.excerpt_discarded = reduction.is_some() && context.has_selection();
        report.reduction = if report.answers.is_empty() { None } else { reduction };
        report
    }

    async fn propose_probes(&self, request: &ReviewRequest<'_>) -> Result<Vec<Probe>, CallFailure> {
        probes::propose(&self.reviewer, request).await
    }

    async fn read_reports(
        &self,
        request: &ReviewRequest<'_>,
        reports: &[CheckReport],
        found: &[Finding],
    ) -> Result<Vec<Remark>, CallFailure> {
        reading::read_reports(&self.reviewer, request, reports, found).await
    }
}

/// The prompts that the review model would get first, one for each call. Nothing is called, so the
/// fixed window stands in for a model's selection.
pub fn prompts(request: &ReviewRequest<'_>) -> Vec<Prompt> {
    let frame = Frame::of_review(request);
    let calls = symbols::context(request).calls_within(frame.room());
    let calls = calls.iter().take(request.subject.config().llm.max_calls.get() as usize);
    calls.map(|batch| frame.prompt(batch)).collect()
}

/// Adds one call to the report. A file that is spread over calls counts as its least seen part.
fn note(
    report: &mut ModelReport,
    listings: Vec<Listing>,
    answer: Result<Outcome<ModelAnswer>, CallFailure>,
) {
    for Listing { path, seen, .. } in listings {
        if let Some(seen) = seen.map(|seen| if answer.is_ok() { seen } else { Seen::Unseen }) {
            report.seen.entry(path).and_modify(|least| *least = seen.max(*least)).or_insert(seen);
        }
    }
    match answer {
        Ok(Outcome { mut answer, bound }) => {
            report.bounds_hit.extend(bound);
            answer.findings.retain(|finding| {
                !report.answers.iter().any(|other| other.findings.contains(finding))
            });
            report.answers.push(answer);
        }
        Err(failure) => report.failures.push(failure),
    }
}
