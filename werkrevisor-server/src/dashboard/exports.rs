//! What can be downloaded: the two files for `calibrate`, and the record of one review.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use super::page::Answer;
use super::review;
use crate::app::App;

pub(super) async fn labels(State(app): State<Arc<App>>) -> Answer {
    Ok(download("text/csv; charset=utf-8", app.store.labels().await?))
}

pub(super) async fn records(State(app): State<Arc<App>>) -> Answer {
    Ok(download("application/jsonl", app.store.labelled_records().await?))
}

pub(super) async fn record(State(app): State<Arc<App>>, Path(id): Path<String>) -> Answer {
    Ok(download("application/json", review::read(&app, &id).await?.json))
}

/// Browsers name the file after the end of its address.
fn download(kind: &'static str, body: String) -> Response {
    ([(CONTENT_TYPE, kind), (CONTENT_DISPOSITION, "attachment")], body).into_response()
}
