//! JSON over HTTP, with the retries and the paging that all forges share.

mod account;

use std::time::{Duration, SystemTime};

use account::Account;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH};
use reqwest::{Client, Method, StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::sleep;
use werkrevisor_core::internal::config::{BaseUrl, ForgeAccess};
pub(crate) use werkrevisor_core::internal::text::percent_encoded as encoded;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_http as http;

const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_RESPONSE_BYTES: usize = 64 << 20;
pub(crate) const MAX_PAGES: u32 = 400;

/// One forge's API.
pub(crate) struct Api {
    client: Client,
    /// Without a slash at the end.
    base: String,
    account: Account,
}

/// An `Authorization` header, and the token in it, which no message may repeat.
#[derive(Clone)]
pub(crate) struct Credential {
    pub(crate) scheme: &'static str,
    pub(crate) token: SecretString,
}

/// A whole answer, of any status.
#[derive(Clone)]
pub(crate) struct Response {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    /// With our token taken out.
    body: String,
    /// The method and the path, for messages.
    call: String,
}

/// A copy that can be kept. A clone would hold on to the connection's whole read buffer.
fn detached(headers: &HeaderMap) -> HeaderMap {
    let copy = |value: &HeaderValue| HeaderValue::from_bytes(value.as_bytes()).ok();
    headers.iter().filter_map(|(name, value)| Some((name.clone(), copy(value)?))).collect()
}

impl Api {
    /// The API that `access` names, or else the one at the `usual` address.
    pub(crate) fn new(
        access: &ForgeAccess,
        usual: &str,
        headers: &[(&'static str, &'static str)],
    ) -> Result<Self, ForgeError> {
        let base = access.api_url.as_ref().map_or(usual, BaseUrl::as_str);
        let url = Url::parse(base)
            .map_err(|error| ForgeError::Refused(format!("{base} is no address: {error}")))?;
        let headers = headers
            .iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)));
        let client = http::client(&url, headers.collect()).map_err(ForgeError::Refused)?;
        let base = base.trim_end_matches('/').to_owned();
        Ok(Self { client, account: Account::at(&base, &access.name), base })
    }

    /// The body of a successful `GET`.
    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        credential: &Credential,
        path: &str,
    ) -> Result<T, ForgeError> {
        self.send(credential, Method::GET, path, None).await?.json()
    }

    /// All items of a list. `path` has a query with the page size, and `&page=N` is appended.
    ///
    /// Forges cap the page size silently, and some lists ignore paging, so the end is where the
    /// headers say so, or where a page is empty or repeats the one before.
    pub(crate) async fn list<P: DeserializeOwned, T>(
        &self,
        credential: &Credential,
        path: &str,
        items_of: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>, ForgeError> {
        let (mut all, mut previous) = (Vec::new(), String::new());
        for page in 1..=MAX_PAGES {
            let response =
                self.send(credential, Method::GET, &format!("{path}&page={page}"), None).await?;
            let items = items_of(response.json()?);
            if items.is_empty() || response.body == previous {
                return Ok(all);
            }
            all.extend(items);
            let has_all = response.number("x-total-count").is_some_and(|it| all.len() as u64 >= it);
            let is_last = response.has_next_page().map_or(has_all, |has_next| !has_next);
            if is_last {
                return Ok(all);
            }
            previous = response.body;
        }
        Err(too_long(path))
    }

    /// One call, repeated after a passing fault. A `POST` is repeated only if it cannot have arrived
    /// or was turned away by a rate limit, so that nothing is posted twice.
    pub(crate) async fn send(
        &self,
        credential: &Credential,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, ForgeError> {
        let call = format!("{method} {}", path.split('?').next().unwrap_or(path));
        let mut attempt = 1;
        loop {
            let backoff = FIRST_BACKOFF * 2_u32.pow(attempt - 1);
            let is_last = attempt == MAX_ATTEMPTS;
            let may_repeat =
                |may_have_arrived: bool| !(is_last || (may_have_arrived && method == Method::POST));
            self.account.resume().await?;
            match self.attempt(credential, &method, path, body, &call).await {
                Ok(response) => {
                    match response.rate_limit_wait(backoff).map(|it| self.account.pause(it)) {
                        Some(until) if is_last => return Err(ForgeError::RateLimited(until)),
                        Some(_) => {}
                        None if response.status.is_server_error() && may_repeat(true) => {
                            sleep(backoff).await
                        }
                        None => return Ok(response),
                    }
                }
                Err((may_have_arrived, _)) if may_repeat(may_have_arrived) => sleep(backoff).await,
                Err((_, cause)) => return Err(ForgeError::Unavailable(format!("{call}: {cause}"))),
            }
            attempt += 1;
        }
    }

    /// The answer, or whether the request may have arrived and why there is none.
    async fn attempt(
        &self,
        credential: &Credential,
        method: &Method,
        path: &str,
        body: Option<&Value>,
        call: &str,
    ) -> Result<Response, (bool, String)> {
        let failed = |error: reqwest::Error| (!error.is_connect(), http::cause(error));
        let token = credential.token.expose_secret();
        let mut authorization = HeaderValue::try_from(format!("{} {token}", credential.scheme))
            .map_err(|_| (true, "the token holds a character that no token has".to_owned()))?;
        authorization.set_sensitive(true);
        let mut request =
            self.client.request(method.clone(), format!("{}{path}", self.base)).timeout(TIMEOUT);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
        }
        let is_read = method == Method::GET;
        let known = is_read.then(|| self.account.answer_to(path)).flatten();
        if let Some(tag) = known.as_ref().and_then(|it| it.headers.get(ETAG)) {
            request = request.header(IF_NONE_MATCH, tag);
        }
        let mut response =
            request.header(AUTHORIZATION, authorization).send().await.map_err(failed)?;
        let too_large =
            || (true, format!("the answer is larger than {} MiB", MAX_RESPONSE_BYTES >> 20));
        let bytes = http::body(&mut response, MAX_RESPONSE_BYTES).await.map_err(failed)?;
        let bytes = bytes.ok_or_else(too_large)?;
        let mut body = String::from_utf8_lossy(&bytes).into_owned();
        if token.len() >= 16 && body.contains(token) {
            body = body.replace(token, "[REDACTED]");
        }
        let (status, headers) = (response.status(), detached(response.headers()));
        let response = match known {
            Some(mut known) if status == StatusCode::NOT_MODIFIED => {
                known.headers.extend(headers);
                known
            }
            _ => Response { status, headers, body, call: call.to_owned() },
        };
        if is_read {
            self.account.keep(path, &response);
        }
        Ok(response)
    }
}

impl Response {
    /// The response if it is a success, else its error.
    pub(crate) fn ok(&self) -> Result<&Self, ForgeError> {
        if self.status.is_success() { Ok(self) } else { Err(self.error()) }
    }

    /// The body of a success.
    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, ForgeError> {
        serde_json::from_str(&self.ok()?.body).map_err(|error| {
            let cause = shorten(&error.to_string(), 200).into_owned();
            ForgeError::Refused(format!(
                "{}: the answer is not this forge's ({cause}); check [[forges]] kind and url",
                self.call
            ))
        })
    }

    /// What the forge says went wrong.
    pub(crate) fn message(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let parts = ["message", "error", "errors"]
            .into_iter()
            .map(|key| &body[key])
            .filter(|part| !part.is_null());
        let parts: Vec<_> = parts
            .map(|part| part.as_str().map_or_else(|| part.to_string(), str::to_owned))
            .collect();
        shorten(&printable(&parts.join(" ")), 300).into_owned()
    }

    /// The response as an error, with the way out.
    pub(crate) fn error(&self) -> ForgeError {
        let said = Some(self.message()).filter(|message| !message.is_empty());
        let text = format!(
            "{}: HTTP {}{}",
            self.call,
            self.status.as_u16(),
            said.map(|it| format!(": {it}")).unwrap_or_default()
        );
        if self.status.is_server_error() {
            return ForgeError::Unavailable(format!("{text}; run again later"));
        }
        ForgeError::Refused(match self.status.as_u16() {
            301..=308 => format!("{text}; the repository may have moved, so use its new address"),
            401 => format!("{text}; check the token"),
            403 => format!("{text}; check the token's rights with `werkrevisor doctor`"),
            404 => format!("{text}; check the address, and that the token may see the repository"),
            _ => text,
        })
    }

    fn has_next_page(&self) -> Option<bool> {
        let by_link = self.header("link").map(|links| links.contains("rel=\"next\""));
        by_link.or(self.header("x-next-page").map(|next| !next.is_empty()))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.trim().parse().ok()
    }

    /// How long a rate limit asks to wait. GitHub signals one with 403 too.
    fn rate_limit_wait(&self, backoff: Duration) -> Option<Duration> {
        if !matches!(self.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::FORBIDDEN) {
            return None;
        }
        let until_reset = || {
            let reset = self.number("x-ratelimit-reset")?;
            if self.number("x-ratelimit-remaining") != Some(0) {
                return None;
            }
            let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            Some(Duration::from_secs(reset).saturating_sub(now) + backoff)
        };
        let unannounced = || match self.status {
            _ if self.body.contains("secondary rate limit") => {
                Some(Duration::from_secs(60) + backoff)
            }
            StatusCode::TOO_MANY_REQUESTS => Some(backoff * 4),
            _ => None,
        };
        self.number("retry-after")
            .map(Duration::from_secs)
            .or_else(until_reset)
            .or_else(unannounced)
    }
}

/// The error for a list at `path` that has not ended after [`MAX_PAGES`].
pub(crate) fn too_long(path: &str) -> ForgeError {
    ForgeError::Refused(format!("the list {path} has more than {MAX_PAGES} pages"))
}
