//! One address that is asked, with limits on time, size and calls at once.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, LAST_MODIFIED};
use reqwest::{Client, Method, StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use werkrevisor_http as http;

const TIMEOUT: Duration = Duration::from_secs(20);
/// npm's list of a large package has tens of megabytes.
const MAX_BYTES: usize = 64 << 20;
const AT_A_TIME: usize = 8;

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0} does not have it")]
    NotFound(String),
    #[error("the index gives no {0} for it")]
    Lacks(&'static str),
    #[error("the index does not have the version {0}")]
    NoVersion(String),
    #[error("{0} {1}")]
    Call(String, String),
}

pub(super) struct Site {
    pub(super) address: String,
    /// Whether it is the public one, which the host has not named.
    pub(super) is_public: bool,
    token: Option<SecretString>,
    client: OnceLock<Result<Client, String>>,
    slots: Semaphore,
    /// When it last ran out of time. The calls that were waiting then do not try too.
    timed_out: Mutex<Option<Instant>>,
}

pub(super) struct Answer {
    host: String,
    pub(super) body: Vec<u8>,
    pub(super) last_modified: Option<String>,
}

impl Site {
    pub(super) fn public(address: &str) -> Self {
        Self { is_public: true, ..Self::own(address, None) }
    }

    pub(super) fn own(address: &str, token: Option<String>) -> Self {
        let (token, slots) = (http::token(token).ok(), Semaphore::new(AT_A_TIME));
        Self {
            address: address.into(),
            is_public: false,
            token,
            client: OnceLock::new(),
            slots,
            timed_out: Mutex::default(),
        }
    }

    pub(super) async fn get(&self, path: &str) -> Result<Answer, Failure> {
        self.send(path, "*/*", None).await
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.send(path, "application/json", None).await?.json()
    }

    /// A POST if there is a `body`.
    pub(super) async fn send(
        &self,
        path: &str,
        accept: &str,
        body: Option<String>,
    ) -> Result<Answer, Failure> {
        let url = Url::parse(&format!("{}{path}", self.address))
            .map_err(|it| Failure::Call(self.address.clone(), it.to_string()))?;
        let host = url.authority().to_owned();
        let failed = |cause: String| Failure::Call(host.clone(), cause);
        let too_slow = || failed(format!("gave no answer within {} s", TIMEOUT.as_secs()));
        let (queued, _slot) = (Instant::now(), self.slots.acquire().await);
        let timed_out = || self.timed_out.lock().unwrap_or_else(PoisonError::into_inner);
        if timed_out().is_some_and(|at| at >= queued) {
            return Err(too_slow());
        }
        let client = self.client.get_or_init(|| self.client(&url)).clone().map_err(failed)?;
        let mut request = client
            .request(if body.is_some() { Method::POST } else { Method::GET }, url)
            .header(ACCEPT, accept);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let broken = |error: reqwest::Error| match error.is_timeout() {
            true => {
                *timed_out() = Some(Instant::now());
                too_slow()
            }
            false => failed(format!("did not answer: {}", http::cause(error))),
        };
        let mut response = request.timeout(TIMEOUT).send().await.map_err(broken)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND | StatusCode::GONE => return Err(Failure::NotFound(host)),
            status => return Err(failed(format!("answered HTTP {}", status.as_u16()))),
        }
        let last_modified = response
            .headers()
            .get(LAST_MODIFIED)
            .and_then(|it| it.to_str().ok())
            .map(str::to_owned);
        let body = http::body(&mut response, MAX_BYTES).await.map_err(broken)?;
        let body =
            body.ok_or_else(|| failed(format!("answered with more than {} MiB", MAX_BYTES >> 20)))?;
        Ok(Answer { host, body, last_modified })
    }

    fn client(&self, url: &Url) -> Result<Client, String> {
        let mut headers = HeaderMap::new();
        if let Some(token) = &self.token {
            let mut value = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))
                .map_err(|it| it.to_string())?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        http::client(url, headers)
    }
}

impl Answer {
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body).map_err(|_| self.unreadable())
    }

    pub(super) fn text(&self) -> Result<&str, Failure> {
        str::from_utf8(&self.body).map_err(|_| self.unreadable())
    }

    pub(super) fn unreadable(&self) -> Failure {
        Failure::Call(self.host.clone(), "answered with something that cannot be read".into())
    }
}

/// None for what is not there.
pub(super) fn optional<T>(answer: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match answer {
        Err(Failure::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}
