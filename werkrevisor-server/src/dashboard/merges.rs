//! The log of merges, and the sample of them that a human audits.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use serde::Deserialize;

use super::bound;
use super::inert::web_link;
use super::page::{Answer, Frame, html};
use super::words::{self, Badge, Moment};
use crate::app::App;
use crate::store::{Audit, LoggedMerge};

const PAGE_LENGTH: u32 = 50;
const MAX_MARKED: u32 = 20;

#[derive(Deserialize)]
pub(super) struct Paging {
    before: Option<String>,
}

#[derive(Template)]
#[template(path = "merges.html")]
struct LogPage {
    frame: Frame,
    merges: Vec<LoggedMerge>,
    /// The id that the next page begins after.
    older: Option<String>,
}

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditPage {
    frame: Frame,
    is_on: bool,
    open: Vec<LoggedMerge>,
    open_in_all: u64,
    marked: Vec<LoggedMerge>,
    by_setup: Vec<(String, u64, u64)>,
}

pub(super) async fn log(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
    Query(Paging { before }): Query<Paging>,
) -> Answer {
    let mut merges = app.store.merges(before.as_deref(), PAGE_LENGTH + 1).await?;
    let has_more = merges.len() > PAGE_LENGTH as usize;
    merges.truncate(PAGE_LENGTH as usize);
    let older = merges.last().filter(|_| has_more).map(|last| last.id.clone());
    Ok(html(&LogPage { frame, merges, older }))
}

pub(super) async fn audit(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
) -> Answer {
    let store = &app.store;
    let (open, open_in_all, marked, by_setup) = tokio::try_join!(
        store.audits(true, PAGE_LENGTH),
        store.count_open_audits(),
        store.audits(false, MAX_MARKED),
        store.audits_by_setup(),
    )?;
    let is_on = app.host.scopes().any(|(_, config)| config.gate.audit_percent > 0.0);
    Ok(html(&AuditPage { frame, is_on, open, open_in_all, marked, by_setup }))
}
