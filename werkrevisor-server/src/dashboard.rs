//! The pages, with their own login.

mod actions;
mod admission;
mod bound;
mod calibration;
mod charts;
mod evidence;
mod exports;
mod guard;
mod inert;
mod list;
mod login;
mod merges;
mod overview;
mod page;
mod review;
mod session;
mod statistics;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{get, post};
use guard::Guard;
use inert::Inert;
use page::Problem;
use secrecy::SecretString;

use crate::app::App;

const STYLE: &str = include_str!("../assets/style.css");
const ICON: &str = include_str!("../assets/icon.svg");

/// Without a `token` there is no login. The caller checks the Host header then.
pub(crate) fn routes(app: &Arc<App>, token: Option<SecretString>) -> Router<Arc<App>> {
    let guard = Arc::new(Guard::new(app, token.as_ref()));
    let asset = |kind, text| get(move || async move { ([(CONTENT_TYPE, kind)], text) });
    Router::new()
        .route("/", get(overview::show))
        .route("/reviews", get(list::show))
        .route("/reviews/{id}", get(review::show))
        .route("/reviews/{id}/record.json", get(exports::record))
        .route("/reviews/{id}/findings/{number}", post(actions::mark))
        .route("/reviews/{id}/approval", post(actions::approve))
        .route("/merging", post(actions::switch))
        .route("/calibration", get(calibration::show))
        .route("/merges", get(merges::log))
        .route("/audit", get(merges::audit))
        .route("/audit/{id}", post(actions::audit))
        .route("/calibration/labels.csv", get(exports::labels))
        .route("/calibration/records.jsonl", get(exports::records))
        .route("/logout", post(login::leave).with_state(guard.clone()))
        .fallback(async || Problem::no_such_page())
        .layer(from_fn_with_state(guard.clone(), admission::admit))
        .route("/login", get(login::show).post(login::enter).with_state(guard))
        .route("/assets/style.css", asset("text/css; charset=utf-8", STYLE))
        .route("/assets/icon.svg", asset("image/svg+xml", ICON))
        .layer(map_response(guard::harden))
}
