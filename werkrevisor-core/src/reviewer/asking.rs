//! The model's review, its second look, and the judge's word on both.

use std::cmp::Reverse;

use futures_util::future::join;

use super::place::Placer;
use super::{Screening, assess, coverage, judging};
use crate::{
    Finding, Judge, ModelClient, ModelReport, ModelReview, RecheckState, Review, ReviewRequest,
    Verdict,
};

pub(super) async fn draft(
    screening: &Screening,
    model: &dyn ModelClient,
    judge: Option<&dyn Judge>,
) -> Review {
    let request = screening.request();
    let first = model.review(&request).await;
    let is_complete = first.failures.is_empty() && !first.answers.is_empty();
    let mut draft =
        screening.draft(if is_complete { ModelReview::Complete } else { ModelReview::Incomplete });
    coverage::account(&mut draft, &request, &first);

    let (mut placer, judge) = (Placer::new(&request), judge.filter(|_| !first.answers.is_empty()));
    let of_documents = async {
        match judge {
            Some(judge) => judging::documents(judge, &request).await,
            None => Vec::new(),
        }
    };
    let ((), hints) =
        join(take_in(&first, &mut draft, judge, &request, &mut placer), of_documents).await;
    coverage::add_once(&mut draft.reasons, hints);

    let mut answers = first.answers.clone();
    let would_be_green = Verdict::of(&draft.reasons) == Verdict::Green
        && Verdict::of(&assess::opinion_reasons(&answers)) == Verdict::Green;
    // The author's words must not end a hold either.
    let frees = answers.iter().flat_map(|it| &it.earlier).any(|it| it.state == RecheckState::Fixed);
    if (would_be_green || frees) && request.subject.config().llm.second_look {
        let second = model.review(&ReviewRequest { is_second_look: true, ..request }).await;
        coverage::add_once(&mut draft.reasons, coverage::of_second_look(&first, &second));
        take_in(&second, &mut draft, judge, &request, &mut placer).await;
        answers.extend(second.answers);
    }
    coverage::add_once(&mut draft.reasons, assess::opinion_reasons(&answers));
    draft.recommendation = answers.iter().map(|answer| answer.recommendation).max();
    let rechecks = answers.into_iter().flat_map(|answer| answer.earlier);
    draft.earlier = rechecks.map(|recheck| placer.place_recheck(recheck)).collect();
    draft
}

/// Places and colours the findings of `report`, and adds those that `draft` lacks.
async fn take_in(
    report: &ModelReport,
    draft: &mut Review,
    judge: Option<&dyn Judge>,
    request: &ReviewRequest<'_>,
    placer: &mut Placer<'_>,
) {
    let stated = report.answers.iter().flat_map(|answer| answer.findings.iter().cloned());
    let mut findings = Vec::from_iter(stated.map(|finding| placer.place(finding)));
    findings.retain(|new| !draft.findings.iter().any(|known| repeats(new, known)));
    findings.sort_by_key(|finding| Reverse(finding.severity));
    match judge {
        Some(judge) => {
            let reasons = judging::findings(judge, request, placer, &mut findings).await;
            coverage::add_once(&mut draft.reasons, reasons);
        }
        None => assess::colour_by_severity(&mut findings, &request.subject.config().review),
    }
    draft.reasons.splice(0..0, findings.iter().map(assess::finding_reason));
    draft.findings.extend(findings);
    draft.findings.sort_by_key(|finding| Reverse(finding.severity));
}

fn repeats(new: &Finding, known: &Finding) -> bool {
    (&new.path, new.side, new.start_line) == (&known.path, known.side, known.start_line)
        && new.title.eq_ignore_ascii_case(&known.title)
        && new.severity <= known.severity
}
