//! What every request for a page goes through: the login, and the check of forms.

use std::sync::Arc;

use axum::Form;
use axum::body::to_bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::guard::{Guard, Pass, is_same_origin};
use super::login;
use super::page::{Frame, Problem};
use super::session::{header, same};
use super::words::encoded;

const MAX_FORM_BYTES: usize = 16 * 1024;

/// Lets those in who may, gives the handler its [`Frame`], and makes a page of every failure.
pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    mut request: Request,
    next: Next,
) -> Response {
    if ["/api/", "/webhooks/"].iter().any(|start| request.uri().path().starts_with(start)) {
        // A program has mistyped its route. A login page would look like success to it.
        return StatusCode::NOT_FOUND.into_response();
    }
    let is_form = !request.method().is_safe();
    let path = if is_form { None } else { request.uri().path_and_query() };
    let path = path.map_or("/", |path| path.as_str()).to_owned();
    let headers = request.headers();
    let pass = match guard.pass(headers).await {
        Ok(pass) => pass,
        Err(error) => return Problem::from(error).page(&Frame::default()),
    };
    let Some(pass) = pass else {
        // Any other scheme is meant for a proxy in front of us.
        return if header(headers, &AUTHORIZATION).to_lowercase().starts_with("bearer") {
            login::refuse(headers, &path).await
        } else if is_form {
            login::ask_again(headers)
        } else {
            Redirect::to(&format!("/login?next={}", encoded(&path))).into_response()
        };
    };
    let session = if let Pass::Session(session) = pass { Some(session) } else { None };
    let mut frame = Frame {
        is_admitted: true,
        has_token: guard.has_token,
        has_session: session.is_some(),
        form_token: guard.signer.form_token(session.unwrap_or_default()),
        stopped: None,
        path,
    };
    match guard.app.store.merging_stopped().await {
        Ok(since) => frame.stopped = since.map(Into::into),
        Err(error) => return Problem::from(error).page(&frame),
    }
    // Also with the bearer header, which a proxy may have added to what a browser sent.
    if is_form {
        request = match checked(request, &frame.form_token).await {
            Ok(request) => request,
            Err(problem) => return problem.page(&frame),
        };
    }
    request.extensions_mut().insert(frame.clone());
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Problem>() {
        Some(problem) => problem.page(&frame),
        None if response.status().is_client_error() => {
            Problem::malformed(response.status()).page(&frame)
        }
        None => response,
    }
}

/// The same request, if its form comes from one of our pages.
async fn checked(request: Request, form_token: &str) -> Result<Request, Problem> {
    #[derive(Deserialize)]
    struct Proof {
        form_token: String,
    }

    let (parts, body) = request.into_parts();
    let body = to_bytes(body, MAX_FORM_BYTES).await;
    let body = body.map_err(|_| Problem::malformed(StatusCode::PAYLOAD_TOO_LARGE))?;
    let copy = Request::from_parts(parts.clone(), body.clone().into());
    let proof = Form::<Proof>::from_request(copy, &()).await;
    if is_same_origin(&parts.headers) && proof.is_ok_and(|it| same(&it.form_token, form_token)) {
        Ok(Request::from_parts(parts, body.into()))
    } else {
        Err(Problem::foreign_form())
    }
}
