//! The calls to the server of `[usage] url`.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use werkrevisor_core::internal::config::{BaseUrl, EnvName};
use werkrevisor_core::internal::text;
use werkrevisor_core::{Spent, Usd};
use werkrevisor_http::{self as http, NoToken};

use super::Scope;
use crate::environment;

/// For one call, from connecting to the end of the answer.
const DEADLINE: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: usize = 64 << 10;
const WRONG_ADDRESS: &str = "check that [usage] url names a werkrevisor server";

pub(super) struct Server {
    url: Url,
    token: Option<SecretString>,
    client: Client,
}

/// Why the server does not have a record, or gave no answer.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    /// It would say the same next time.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Passing(String),
}

#[derive(Deserialize)]
struct Problem {
    error: String,
}

#[derive(Deserialize)]
struct Sums {
    today_usd: Usd,
    pull_request_usd: Usd,
}

impl Server {
    pub(super) fn new(url: &BaseUrl, token_env: Option<&EnvName>) -> Result<Self, String> {
        let url = Url::parse(&format!("{url}/api/"))
            .map_err(|error| format!("[usage] url is no address: {error}"))?;
        let token = token_env.map(EnvName::as_str).map(|name| {
            http::token(environment(name)).map_err(|why| match why {
                NoToken::Missing => format!("{name} is not set; put the server's token there"),
                NoToken::Malformed => format!("{name} holds a character that no token has"),
            })
        });
        Ok(Self { token: token.transpose()?, client: http::client(&url, HeaderMap::new())?, url })
    }

    pub(super) async fn send(&self, record: Vec<u8>) -> Result<(), Fault> {
        let request =
            self.client.post(self.route("usage")).header(CONTENT_TYPE, "application/json");
        self.call(request.body(record)).await.map(drop)
    }

    pub(super) async fn spent(&self, scope: Option<&Scope>) -> Result<Spent, Fault> {
        let mut url = self.route("spent");
        if let Some(Scope { repository, pull_request: Some(number), .. }) = scope {
            url.query_pairs_mut()
                .append_pair("repository", repository.as_deref().unwrap_or_default())
                .append_pair("pull_request", &number.to_string());
        }
        let sums: Sums = serde_json::from_slice(&self.call(self.client.get(url)).await?)
            .map_err(|_| Fault::Passing(format!("the answer holds no sums; {WRONG_ADDRESS}")))?;
        let mut spent = Spent::default();
        (spent.today, spent.on_pull_request) = (sums.today_usd, sums.pull_request_usd);
        Ok(spent)
    }

    fn route(&self, name: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}{name}", self.url.path()));
        url
    }

    async fn call(&self, mut request: RequestBuilder) -> Result<Vec<u8>, Fault> {
        let silent = |error: reqwest::Error| {
            let cause = http::cause(error);
            Fault::Passing(format!("no answer: {cause}; check that the server runs"))
        };
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.expose_secret());
        }
        let mut response = request.timeout(DEADLINE).send().await.map_err(silent)?;
        // So long an answer is not our server's, and only its status tells anything.
        let body = http::body(&mut response, MAX_ANSWER_BYTES).await.map_err(silent)?;
        let body = body.unwrap_or_default();
        let status = response.status();
        // A proxy's login page is a success too, and has not kept the record.
        let kind = response.headers().get(CONTENT_TYPE);
        let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
        let said = |cause: &str| format!("HTTP {}: {cause}", status.as_u16());
        match status {
            _ if status.is_success() && !is_page => Ok(body),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Fault::Passing(said(
                "the token is missing or wrong; name the server's in [usage] token_env",
            ))),
            StatusCode::BAD_REQUEST
            | StatusCode::PAYLOAD_TOO_LARGE
            | StatusCode::UNPROCESSABLE_ENTITY => Err(Fault::Refused(said(&self.cause(&body)))),
            _ => Err(Fault::Passing(said(&self.cause(&body)))),
        }
    }

    fn cause(&self, body: &[u8]) -> String {
        let Ok(Problem { mut error }) = serde_json::from_slice(body) else {
            return WRONG_ADDRESS.into();
        };
        if let Some(token) = &self.token {
            error = error.replace(token.expose_secret(), "[REDACTED]");
        }
        text::printable(&text::shorten(&error, 400)).into_owned()
    }
}
