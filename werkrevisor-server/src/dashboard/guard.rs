//! Who may see the pages, and the headers that protect them.

use std::sync::Arc;

use axum::http::header::{self as name, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::response::Response;
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};

use super::session::{self, SESSION_COOKIE, Signer, cookies, header};
use crate::app::App;
use crate::guards::Tokens;
use crate::store::DatabaseError;

const FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; \
                      base-uri 'none'; frame-ancestors 'none'";

pub(super) struct Guard {
    pub(super) app: Arc<App>,
    pub(super) has_token: bool,
    pub(super) tokens: Tokens,
    pub(super) signer: Signer,
}

/// Why a request may pass.
pub(super) enum Pass<'a> {
    NoLogin,
    Session(&'a str),
    Bearer,
}

impl Guard {
    pub(super) fn new(app: &Arc<App>, token: Option<&SecretString>) -> Self {
        let signer = match token {
            Some(token) => Signer::new(token.expose_secret()),
            None => Signer::new(&session::random()),
        };
        Self { app: app.clone(), has_token: token.is_some(), tokens: Tokens::new(token), signer }
    }

    pub(super) async fn pass<'a>(
        &self,
        headers: &'a HeaderMap,
    ) -> Result<Option<Pass<'a>>, DatabaseError> {
        if !self.has_token {
            return Ok(Some(Pass::NoLogin));
        }
        if self.tokens.admit(headers) {
            return Ok(Some(Pass::Bearer));
        }
        for session in self.sessions(headers) {
            if !self.app.store.has_logged_out(session).await? {
                return Ok(Some(Pass::Session(session)));
            }
        }
        Ok(None)
    }

    /// The cookies that we have signed, and that have not expired.
    pub(super) fn sessions<'a>(&self, headers: &'a HeaderMap) -> Vec<&'a str> {
        let now = Timestamp::now();
        cookies(headers, SESSION_COOKIE).filter(|it| self.signer.accepts(it, now)).collect()
    }
}

/// False if the browser says that another site, or another port of this host, made the request.
pub(super) fn is_same_origin(headers: &HeaderMap) -> bool {
    if headers.contains_key(FETCH_SITE) {
        return matches!(header(headers, &FETCH_SITE), "same-origin" | "none");
    }
    let hosts = [HOST, HeaderName::from_static("x-forwarded-host")];
    !headers.contains_key(ORIGIN)
        || header(headers, &ORIGIN).split_once("://").is_some_and(|(_, origin)| {
            hosts.iter().any(|host| header(headers, host).eq_ignore_ascii_case(origin))
        })
}

pub(super) async fn harden(mut response: Response) -> Response {
    let headers = [
        (name::CONTENT_SECURITY_POLICY, POLICY),
        (name::X_FRAME_OPTIONS, "DENY"),
        (name::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (name::CACHE_CONTROL, "no-store"),
        // With `no-referrer`, browsers would send our own forms with the origin `null`.
        (name::REFERRER_POLICY, "same-origin"),
    ];
    for (name, value) in headers {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
