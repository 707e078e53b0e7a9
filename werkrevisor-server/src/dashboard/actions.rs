//! What the forms change: marks, audits, approvals and the switch. The guard has checked where they came from.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::{Extension, Form};
use serde::Deserialize;

use super::inert::local_path;
use super::page::{Frame, Problem};
use super::review;
use super::words::review_path;
use crate::app::App;
use crate::store::{Audit, Mark};

#[derive(Deserialize)]
#[serde(tag = "mark", rename_all = "lowercase")]
pub(super) enum Marking {
    Real,
    False,
    None,
}

pub(super) async fn mark(
    State(app): State<Arc<App>>,
    Path((id, number)): Path<(String, usize)>,
    Form(marking): Form<Marking>,
) -> Result<Redirect, Problem> {
    let mark = match marking {
        Marking::Real => Some(Mark::Real),
        Marking::False => Some(Mark::False),
        Marking::None => None,
    };
    let findings = review::read(&app, &id).await?.record.review.findings;
    match number.checked_sub(1).and_then(|index| findings.get(index)) {
        Some(finding) if app.store.mark(&id, &finding.id, mark).await? => {
            Ok(Redirect::to(&format!("{}#finding-{number}", review_path(&id))))
        }
        _ => Err(Problem::new(
            StatusCode::NOT_FOUND,
            "There is no such finding",
            "Nothing was marked.",
        )
        .way_out(review_path(&id), "Back to the review")),
    }
}

#[derive(Deserialize)]
pub(super) struct Auditing {
    audit: Audit,
}

pub(super) async fn audit(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Form(Auditing { audit }): Form<Auditing>,
) -> Result<Redirect, Problem> {
    if app.store.set_audit(&id, audit).await? {
        return Ok(Redirect::to("/audit"));
    }
    let advice = "Nothing was marked. Only a merge that was drawn at random can be audited.";
    Err(Problem::new(StatusCode::NOT_FOUND, "There is no such audit", advice)
        .way_out("/audit", "Back to the audits"))
}

#[derive(Deserialize)]
pub(super) struct Approving {
    #[serde(rename = "ruling")]
    result: String,
}

pub(super) async fn approve(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
    Path(id): Path<String>,
    Form(Approving { result }): Form<Approving>,
) -> Result<Redirect, Problem> {
    let tracked = review::pull_request(&app, &review::read(&app, &id).await?).await?;
    let approver = tracked.as_ref().and_then(|tracked| review::approver(&app, &frame, tracked));
    let Some((tracked, by)) = tracked.zip(approver) else {
        let advice = "Approve on the forge. The dashboard approves only the server's own reviews, \
                      where [gate] dashboard_approver and [server] access_token_env are set.";
        return Err(Problem::new(StatusCode::FORBIDDEN, "Nothing was approved", advice)
            .way_out(review_path(&id), "Back to the review"));
    };
    let is_open = review::open_result(&tracked, &id) == Some(&result);
    if !is_open || !app.store.approve(&tracked.id, &result, &by).await? {
        let advice = "The review that you saw no longer awaits an approval: the pull request has \
                      changed or moved on since the page was loaded.";
        let latest = review_path(tracked.review.as_ref().unwrap_or(&id));
        return Err(Problem::new(StatusCode::CONFLICT, "Nothing was approved", advice)
            .way_out(latest, "Read its latest review"));
    }
    let (repository, number) = (&tracked.id.repository, tracked.id.number);
    tracing::info!(repository, number, result, %by, "approved on the dashboard");
    Ok(Redirect::to(&format!("{}#state", review_path(&id))))
}

#[derive(Deserialize)]
pub(super) struct Switching {
    stopped: bool,
    #[serde(default)]
    next: String,
}

pub(super) async fn switch(
    State(app): State<Arc<App>>,
    Form(Switching { stopped, next }): Form<Switching>,
) -> Result<Redirect, Problem> {
    crate::outbox::stop_merging(&app, stopped).await?;
    Ok(Redirect::to(local_path(&next)))
}
