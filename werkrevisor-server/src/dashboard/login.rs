//! Trading the access token for a session.

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Form;
use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{Query, State};
use axum::http::header::{REFERER, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use serde::Deserialize;

use super::guard::{Guard, is_same_origin};
use super::inert::local_path;
use super::page::{Answer, Frame, Problem, html};
use super::session::{self, SESSION_COOKIE, SESSION_SECONDS, cookies, same, set_cookie};
use super::words::encoded;

/// Holds the token of the login form. A signed one would let strangers test guesses offline.
const FORM_COOKIE: &str = "werkrevisor_login";
const FAILURE_DELAY: Duration = Duration::from_millis(400);

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage<'a> {
    frame: Frame,
    next: &'a str,
    complaint: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    token: String,
    form_token: String,
    next: String,
}

pub(super) async fn show(
    State(guard): State<Arc<Guard>>,
    headers: HeaderMap,
    query: Result<Query<Fields>, QueryRejection>,
) -> Response {
    let next = query.map(|query| query.0.next).unwrap_or_default();
    if matches!(guard.pass(&headers).await, Ok(Some(_))) {
        return Redirect::to(local_path(&next)).into_response();
    }
    form(&headers, &next, None)
}

pub(super) async fn enter(
    State(guard): State<Arc<Guard>>,
    headers: HeaderMap,
    fields: Result<Form<Fields>, FormRejection>,
) -> Response {
    let fields = fields.map(|form| form.0).unwrap_or_default();
    let is_ours = form_cookie(&headers).is_some_and(|token| same(&fields.form_token, token));
    if !is_ours || !is_same_origin(&headers) {
        let again = format!("/login?next={}", encoded(local_path(&fields.next)));
        return Problem::foreign_form().way_out(again, "Log in again").page(&Frame::default());
    }
    if !guard.tokens.include(&fields.token) {
        return refuse(&headers, &fields.next).await;
    }
    let session = guard.signer.session(Timestamp::now());
    let cookie = set_cookie(&headers, SESSION_COOKIE, &session, SESSION_SECONDS);
    ([(SET_COOKIE, cookie)], Redirect::to(local_path(&fields.next))).into_response()
}

pub(super) async fn leave(State(guard): State<Arc<Guard>>, headers: HeaderMap) -> Answer {
    for session in guard.sessions(&headers) {
        guard
            .app
            .store
            .log_out(session, Duration::from_secs(SESSION_SECONDS.unsigned_abs()))
            .await?;
    }
    let login = Redirect::to(&format!("/login?next={}", encoded(&page_before(&headers))));
    Ok(([(SET_COOKIE, set_cookie(&headers, SESSION_COOKIE, "", 0))], login).into_response())
}

/// The path of the page that a form was sent from.
fn page_before(headers: &HeaderMap) -> String {
    let page = session::header(headers, &REFERER).parse::<Uri>().ok();
    let path = page.as_ref().and_then(Uri::path_and_query).filter(|_| is_same_origin(headers));
    local_path(path.map_or("/", |path| path.as_str())).to_owned()
}

/// The answer to a wrong token.
pub(super) async fn refuse(headers: &HeaderMap, next: &str) -> Response {
    tracing::warn!("a wrong token was given for the dashboard");
    tokio::time::sleep(FAILURE_DELAY).await;
    unauthorized(headers, next, "That is not this server's access token.")
}

/// The answer to a form that was sent without a session.
pub(super) fn ask_again(headers: &HeaderMap) -> Response {
    unauthorized(
        headers,
        &page_before(headers),
        "You are not logged in, so nothing was changed. Log in and try again.",
    )
}

fn unauthorized(headers: &HeaderMap, next: &str, complaint: &str) -> Response {
    let page = form(headers, next, Some(complaint));
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], page).into_response()
}

fn form(headers: &HeaderMap, next: &str, complaint: Option<&str>) -> Response {
    let form_token = form_cookie(headers).map_or_else(session::random, str::to_owned);
    let cookie = set_cookie(headers, FORM_COOKIE, &form_token, SESSION_SECONDS);
    let frame = Frame { form_token, ..Frame::default() };
    let page = LoginPage { frame, next: local_path(next), complaint };
    ([(SET_COOKIE, cookie)], html(&page)).into_response()
}

fn form_cookie(headers: &HeaderMap) -> Option<&str> {
    cookies(headers, FORM_COOKIE)
        .find(|token| token.len() == 64 && token.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
