//! The page of one review.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Path, State};
use werkrevisor_core::checks::Measured;
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::internal::render::outline;
use werkrevisor_core::{Finding, Recommendation, Review, Severity, Verdict};
use werkrevisor_gate::{Decided, Decision, Stage};
use werkrevisor_host::UsageRecord;

use super::evidence;
use super::inert::web_link;
use super::page::{Answer, Frame, Problem, html};
use super::words::{self, Badge, Moment, encoded};
use crate::app::App;
use crate::store::{Mark, Stored, Tracked};

/// A longer list of files starts folded.
const MAX_OPEN_FILES: usize = 20;

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage<'a> {
    frame: Frame,
    path: String,
    title: String,
    record: &'a UsageRecord,
    review: &'a Review,
    badge: Badge,
    findings: Vec<Marked<'a>>,
    decisions: &'a [Decision],
    /// Its pull request as it stands now.
    tracked: Option<&'a Tracked>,
    /// Whether this is the review that holds for that pull request.
    holds: bool,
    approval: Option<Approval<'a>>,
}

/// A finding with what humans made of it.
struct Marked<'a> {
    /// Its place among all findings, from 1. Unlike its id, that is safe in any address.
    number: usize,
    finding: &'a Finding,
    mark: Option<Mark>,
    dismissed_by: Option<&'a Login>,
}

/// An approval that the dashboard may give.
pub(super) struct Approval<'a> {
    pub(super) result: &'a str,
    pub(super) by: Login,
}

pub(super) async fn show(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
    Path(id): Path<String>,
) -> Answer {
    let stored = read(&app, &id).await?;
    let tracked = pull_request(&app, &stored).await?;
    let marks = app.store.marks(&id).await?;
    let Stored { record, origin, decisions, .. } = &stored;
    let review = &record.review;
    let findings = (1..).zip(&review.findings).filter(|(_, it)| it.severity != Severity::Info);
    let findings = findings.map(|(number, finding)| Marked {
        number,
        finding,
        mark: marks.iter().find(|(id, _)| *id == finding.id).map(|(_, mark)| *mark),
        dismissed_by: decisions.iter().find(|it| dismisses(it, finding)).map(|it| &it.by),
    });
    let tracked = tracked.as_ref();
    let approval = tracked.filter(|it| !it.has_new_approval).and_then(|tracked| {
        Some(Approval { result: open_result(tracked, &id)?, by: approver(&app, &frame, tracked)? })
    });
    let title = origin.as_ref().map(|origin| origin.title.as_str());
    Ok(html(&ReviewPage {
        frame,
        path: words::review_path(&id),
        title: words::title(title, record.pull_request),
        record,
        review,
        badge: Badge::new(review.verdict, words::is_by_a_model(review)),
        findings: findings.collect(),
        decisions,
        tracked,
        holds: tracked.is_some_and(|tracked| holds(tracked, &id)),
        approval,
    }))
}

pub(super) async fn read(app: &App, id: &str) -> Result<Stored, Problem> {
    app.store.review(id).await?.ok_or_else(Problem::no_such_review)
}

/// A delivered record has none, whatever it names.
pub(super) async fn pull_request(app: &App, stored: &Stored) -> Result<Option<Tracked>, Problem> {
    match &stored.origin {
        Some(origin) => Ok(app.store.tracked(&origin.pull_request).await?),
        None => Ok(None),
    }
}

/// In whose name the dashboard approves there. Without a login it never does.
pub(super) fn approver(app: &App, frame: &Frame, tracked: &Tracked) -> Option<Login> {
    let host = app.host.for_repository(&tracked.id.scope());
    if frame.has_token { host.config().gate.dashboard_approver.clone() } else { None }
}

/// The result that awaits an approval, if it is that of the review `id`.
pub(super) fn open_result<'a>(tracked: &'a Tracked, id: &str) -> Option<&'a str> {
    let is_open = holds(tracked, id) && tracked.summary.stage == Stage::AwaitsApproval;
    if is_open { tracked.summary.result.as_deref() } else { None }
}

fn holds(tracked: &Tracked, id: &str) -> bool {
    tracked.review.as_deref() == Some(id) && tracked.summary.verdict.is_some()
}

fn dismisses(decision: &Decision, finding: &Finding) -> bool {
    matches!(&decision.what, Decided::Dismissed { finding: id, .. } if *id == finding.id)
}

impl ReviewPage<'_> {
    fn forge_link(&self) -> Option<String> {
        web_link(&self.tracked?.summary.url)
    }

    /// The list of the reviews of the same pull request.
    fn siblings(&self) -> Option<String> {
        let (repository, number) = (self.record.repository.as_ref()?, self.record.pull_request?);
        Some(format!("/reviews?repository={}&pull_request={number}", encoded(repository)))
    }

    /// Whether the advice of its colour still applies.
    fn awaits_action(&self) -> bool {
        self.tracked.is_none_or(|it| {
            let waits = matches!(it.summary.stage, Stage::AwaitsApproval | Stage::AwaitsAuthor);
            self.holds && waits && !it.has_new_approval
        })
    }

    /// Whether the model's own advice is milder than the colour.
    fn advice_differs(&self) -> bool {
        self.review.recommendation == Some(Recommendation::SafeToMerge)
            && self.review.verdict != Verdict::Green
    }
}

impl Marked<'_> {
    fn mark_name(&self) -> Option<&'static str> {
        self.mark.map(|mark| if mark == Mark::Real { "real" } else { "false" })
    }
}
