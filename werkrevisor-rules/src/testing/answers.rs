//! The model and the judge of a scenario, and whether the review asked for what they were told.

use toml::Spanned;
use werkrevisor_core::internal::config::Mode;
use werkrevisor_core::testing::{ScriptedJudge, ScriptedModel};
use werkrevisor_core::{
    CallFailure, DocumentRating, Judgment, ModelAnswer, ModelFinding, ModelReview, Review,
    Reviewer, Severity,
};

use super::document::Document;
use super::format::{Finding, Flaws, Level, Model, Script};
use super::{Mistake, ScenarioError};

/// Refuses answers that exclude each other, or that nobody would ask for in this mode.
pub(super) fn validate(
    document: &Document,
    script: &Script,
    mode: Mode,
) -> Result<(), ScenarioError> {
    if let Some(model) = &script.model {
        if mode == Mode::Rules {
            let message = "no model reviews under this host config; \
                           set [engine] mode = \"llm\" there, or drop [model]";
            return Err(document.error_at(model, Mistake::NotConfigured, message));
        }
        if let Some(failure) = model.get_ref().failure.as_ref()
            && answers(model.get_ref())
        {
            let message = "a model that fails answers nothing; drop this or the rest of [model]";
            return Err(document.malformed(failure, message));
        }
    }
    let values = findings(script).iter().filter_map(|it| Some(it.get_ref().judge.as_ref()?.span()));
    let mut of_judge = values
        .chain(script.judge.documents.as_ref().map(Spanned::span))
        .chain(script.judge.failure.as_ref().map(Spanned::span));
    if let Some(span) = of_judge.next()
        && mode != Mode::Combined
    {
        let message = "no judge rates under this host config; \
                       set [engine] mode = \"combined\" there, or drop this answer";
        return Err(document.error_at(&Spanned::new(span, ()), Mistake::NotConfigured, message));
    }
    let all = findings(script);
    let is_repeated = |(index, it): &(usize, &Spanned<Finding>)| {
        all[..*index].iter().any(|earlier| earlier.get_ref().title == it.get_ref().title)
    };
    match all.iter().enumerate().find(is_repeated) {
        Some((_, it)) => Err(document.malformed(it, "another finding has this title; change one")),
        None => Ok(()),
    }
}

fn answers(model: &Model) -> bool {
    !model.findings.is_empty()
        || model.recommendation.is_some()
        || model.risk_level.is_some()
        || model.security_concern.is_some()
}

fn findings(script: &Script) -> &[Spanned<Finding>] {
    script.model.as_ref().map_or(&[], |model| &model.get_ref().findings)
}

pub(super) fn model(script: &Script) -> ScriptedModel {
    let mut answer = ModelAnswer::default();
    if let Some(model) = script.model.as_ref().map(Spanned::get_ref) {
        if let Some(failure) = &model.failure {
            return ScriptedModel::new(Err(CallFailure::Failed(failure.get_ref().clone())));
        }
        answer.findings = model.findings.iter().map(|it| stated(it.get_ref())).collect();
        answer.recommendation = model.recommendation.unwrap_or_default();
        answer.high_risk = model.risk_level == Some(Level::High);
        answer.security_concern = model.security_concern.clone();
    }
    ScriptedModel::new(Ok(answer))
}

fn stated(finding: &Finding) -> ModelFinding {
    let mut stated = ModelFinding::default();
    stated.severity = finding.severity.map(|level| match level {
        Level::Low => Severity::Low,
        Level::Medium => Severity::Medium,
        Level::High => Severity::High,
    });
    stated.title = finding.title.clone();
    stated.path = finding.path.as_deref().map(Into::into);
    stated.start_line = finding.line;
    stated
}

/// The judge gets titles as `reviewer` redacts them.
pub(super) fn judge(
    document: &Document,
    script: &Script,
    reviewer: &Reviewer,
) -> Result<ScriptedJudge, ScenarioError> {
    let failure = script.judge.failure.as_ref().map(|it| it.get_ref().clone());
    let mut judge = ScriptedJudge::failing(CallFailure::Failed(failure.unwrap_or_default()));
    for finding in findings(script).iter().map(Spanned::get_ref) {
        let Some(values) = &finding.judge else { continue };
        let judgment = Judgment::new(values.get_ref().real, values.get_ref().severity);
        let message = "real goes from 0 to 1, and severity from 0 to 3";
        let judgment = judgment.ok_or_else(|| document.malformed(values, message))?;
        judge = judge.rating(&reviewer.redact(&finding.title), judgment);
    }
    let rate =
        |it: &Flaws| DocumentRating::new(it.problem_unstated, it.scenarios_unclear, it.mismatch);
    let rating = match &script.judge.documents {
        Some(flaws) => Some(
            rate(flaws.get_ref())
                .ok_or_else(|| document.malformed(flaws, "a probability goes from 0 to 1"))?,
        ),
        None if script.judge.failure.is_some() => None,
        None => rate(&Flaws::default()),
    };
    Ok(rating.into_iter().fold(judge, ScriptedJudge::rating_documents))
}

/// An answer that nobody asked for would make the scenario seem to prove what it does not.
pub(super) fn verify_asked(
    document: &Document,
    script: &Script,
    reviewer: &Reviewer,
    judge: &ScriptedJudge,
    review: &Review,
) -> Result<(), ScenarioError> {
    if let Some(model) = script.model.as_ref()
        && !asked_model(review)
    {
        let cause = match review.model_review {
            ModelReview::NothingToShow => "no changed file is for a model to see".to_owned(),
            _ => stopped_by(review),
        };
        let message = format!("the model is never asked, since {cause}; drop [model]");
        return Err(document.error_at(model, Mistake::NeverAsked, message));
    }
    let mut has_failed = script.judge.documents.is_none() && judge.document_calls() > 0;
    for finding in findings(script) {
        let is_asked = judge.was_asked_about(&reviewer.redact(&finding.get_ref().title));
        match &finding.get_ref().judge {
            Some(values) if !is_asked => {
                let message = "the judge is never asked about a low finding; drop its values";
                return Err(document.error_at(values, Mistake::NeverAsked, message));
            }
            None if is_asked && script.judge.failure.is_none() => {
                let message = "the judge is asked about this finding; \
                               add judge = { real = 0.9, severity = 2.8 }, or set [judge] failure";
                return Err(document.error_at(finding, Mistake::Unanswered, message));
            }
            None => has_failed |= is_asked,
            Some(_) => {}
        }
    }
    if let Some(flaws) = script.judge.documents.as_ref()
        && judge.document_calls() == 0
    {
        let message = "the judge is never asked about a document; \
                       change a file in [pr_docs] paths that the model reviews, or drop this";
        return Err(document.error_at(flaws, Mistake::NeverAsked, message));
    }
    if let Some(failure) = script.judge.failure.as_ref()
        && !has_failed
    {
        let message = "the judge is asked for nothing that lacks values; \
                       add a medium or high finding without `judge`, or drop this";
        return Err(document.error_at(failure, Mistake::NeverAsked, message));
    }
    Ok(())
}

pub(super) fn asked_model(review: &Review) -> bool {
    matches!(review.model_review, ModelReview::Complete | ModelReview::Incomplete)
}

/// Why nothing ran after the rules.
pub(super) fn stopped_by(review: &Review) -> String {
    let code = review.reasons.first().map(|reason| reason.code.as_str());
    format!("the rules stop the change with {}", code.unwrap_or_default())
}
