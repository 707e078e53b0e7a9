//! Posting JSON to a provider: one total deadline, bounded retries and a capped answer.

use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::{Instant, sleep, timeout_at};
use werkrevisor_core::CallFailure;
use werkrevisor_core::internal::config::{EnvName, Environment};
use werkrevisor_http::{self as http, NoToken};

use crate::SetupError;

/// No answer of ours comes near this; a larger one is a fault of the server.
const MAX_RESPONSE_BYTES: usize = 4 << 20;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(8);

/// Where and how patiently a provider is called.
pub(crate) struct Connection<'a> {
    /// The section of the config that it comes from, for messages.
    pub(crate) section: &'static str,
    pub(crate) url: String,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) api_key_env: Option<&'a EnvName>,
    /// The variable to take if the config names none.
    pub(crate) usual_variable: Option<&'static str>,
    pub(crate) timeout_seconds: NonZeroU32,
    pub(crate) max_retries: u8,
}

pub(crate) struct Endpoint {
    section: &'static str,
    url: Url,
    headers: Vec<(&'static str, String)>,
    key_variable: Option<String>,
    key: Option<SecretString>,
    timeout: Duration,
    max_retries: u8,
    /// Built at the first call: reading the system's certificates takes longer than the rules do.
    client: OnceLock<Result<Client, String>>,
}

/// A whole HTTP answer.
pub(crate) struct Response {
    pub(crate) status: StatusCode,
    pub(crate) retry_after: Option<Duration>,
    pub(crate) body: Vec<u8>,
}

/// Why one attempt gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// It may pass, so the call is worth repeating.
    Passing(String),
    /// Repeating the call would not help.
    Final(String),
    /// The server finds fault with the request itself.
    Rejected(String),
    /// It was not sent, because a budget does not admit it.
    OverBudget(String),
    /// The prompt does not fit the model.
    TooLong(String),
    /// The answer came too late, broke off or is unreadable. It may be billed, so it is not asked for again.
    Lost(String),
}

impl From<Fault> for CallFailure {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::TooLong(cause) => Self::TooLong(cause),
            Fault::OverBudget(cause) => Self::OverBudget(cause),
            Fault::Passing(cause)
            | Fault::Final(cause)
            | Fault::Rejected(cause)
            | Fault::Lost(cause) => Self::Failed(cause),
        }
    }
}

impl Fault {
    fn map_message(self, change: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Passing(text) => Self::Passing(change(text)),
            Self::Final(text) => Self::Final(change(text)),
            Self::Rejected(text) => Self::Rejected(change(text)),
            Self::OverBudget(text) => Self::OverBudget(change(text)),
            Self::TooLong(text) => Self::TooLong(change(text)),
            Self::Lost(text) => Self::Lost(change(text)),
        }
    }
}

impl Endpoint {
    pub(crate) fn new(
        connection: Connection<'_>,
        env: Environment<'_>,
    ) -> Result<Self, SetupError> {
        let Connection { section, url, headers, max_retries, .. } = connection;
        let key_variable =
            connection.api_key_env.map(EnvName::as_str).or(connection.usual_variable);
        let url = Url::parse(&url).map_err(|_| SetupError::Setting { section, key: "base_url" })?;
        let read_key = |name: &str| {
            let variable = name.to_owned();
            http::token(env(name)).map_err(|why| match why {
                NoToken::Missing => SetupError::MissingKey { section, variable },
                NoToken::Malformed => SetupError::MalformedKey { variable },
            })
        };
        let key = key_variable.map(read_key).transpose()?;
        let key_variable = key_variable.map(str::to_owned);
        Ok(Self {
            section,
            url,
            headers,
            key_variable,
            key,
            timeout: Duration::from_secs(connection.timeout_seconds.get().into()),
            max_retries,
            client: OnceLock::new(),
        })
    }

    pub(crate) fn url(&self) -> &Url {
        &self.url
    }

    pub(crate) fn key_variable(&self) -> Option<&str> {
        self.key_variable.as_deref()
    }

    /// Posts `body` until `read` accepts the answer, a fault is final, or retries or time run out.
    pub(crate) async fn post<T>(
        &self,
        body: &str,
        read: impl Fn(&Response) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let deadline = Instant::now() + self.timeout;
        let mut backoff = FIRST_BACKOFF;
        let mut attempts = 0_u16;
        loop {
            attempts += 1;
            let response = timeout_at(deadline, self.send(body)).await;
            let response = response.unwrap_or_else(|_| Err(self.timed_out()));
            let asked_wait = response.as_ref().ok().and_then(|response| response.retry_after);
            let cause = match response.and_then(|response| read(&response)) {
                Ok(answer) => return Ok(answer),
                Err(Fault::Passing(cause)) => cause,
                Err(fault) => return Err(fault.map_message(|text| self.without_key(text))),
            };
            let wait = asked_wait.unwrap_or(backoff.mul_f64(0.75 + fastrand::f64() / 2.0));
            if attempts > self.max_retries.into() || wait >= deadline - Instant::now() {
                let tries = werkrevisor_core::internal::text::count(attempts.into(), "attempt");
                return Err(Fault::Final(self.without_key(format!("{cause} (after {tries})"))));
            }
            sleep(wait).await;
            backoff = (backoff * 2).min(MAX_BACKOFF);
        }
    }

    /// A server may repeat the key in what it answers.
    pub(crate) fn without_key(&self, text: String) -> String {
        // A local server's dummy key, like `x`, would garble the text.
        match self.key.as_ref().map(ExposeSecret::expose_secret) {
            Some(key) if key.len() >= 8 && text.contains(key) => text.replace(key, "[REDACTED]"),
            _ => text,
        }
    }

    async fn send(&self, body: &str) -> Result<Response, Fault> {
        let client =
            self.client.get_or_init(|| self.build_client()).clone().map_err(Fault::Final)?;
        let unreachable = |error: reqwest::Error| {
            let host = self.url.authority();
            Fault::Passing(format!("no answer from {host}: {}", http::cause(error)))
        };
        let request = client.post(self.url.clone()).body(body.to_owned());
        let mut response = request.send().await.map_err(unreachable)?;
        let is_billed = response.status().is_success();
        let broke_off = |error| match unreachable(error) {
            Fault::Passing(cause) if is_billed => Fault::Lost(cause),
            fault => fault,
        };
        let body = http::body(&mut response, MAX_RESPONSE_BYTES).await.map_err(broke_off)?;
        let body = body.ok_or_else(|| {
            let limit = MAX_RESPONSE_BYTES >> 20;
            Fault::Lost(format!("the server's answer is larger than {limit} MiB"))
        })?;
        Ok(Response {
            status: response.status(),
            retry_after: retry_after(response.headers()),
            body,
        })
    }

    fn build_client(&self) -> Result<Client, String> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in &self.headers {
            headers.insert(
                *name,
                value
                    .parse()
                    .map_err(|_| format!("{name} cannot be sent; check [{}]", self.section))?,
            );
        }
        if let Some(key) = &self.key {
            let mut value = HeaderValue::try_from(format!("Bearer {}", key.expose_secret()))
                .map_err(|error| error.to_string())?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        http::client(&self.url, headers)
    }

    fn timed_out(&self) -> Fault {
        let (seconds, section) = (self.timeout.as_secs(), self.section);
        Fault::Lost(format!(
            "no complete answer within {seconds} s; try again, or raise [{section}] timeout_seconds"
        ))
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
    let seconds =
        number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after"))?;
    Duration::try_from_secs_f64(seconds).ok()
}
