//! How werkrevisor calls an address that the host config names: a model, a forge or its own server.
//!
//! Each call carries a token, so where it may go is decided in this one place.
//! It is a crate because several others need it, and the core must not know an HTTP client.
//! The crate serves the other werkrevisor crates only, and its API follows reqwest's.

use std::error::Error;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Response, Url};
use secrecy::SecretString;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A client that sends `headers` to `url`, or why there is none.
pub fn client(url: &Url, headers: HeaderMap) -> Result<Client, String> {
    // A redirect turns a write into a read, and may lead to a host that nobody configured.
    let mut builder = Client::builder()
        .default_headers(headers)
        .user_agent(concat!("werkrevisor/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(reqwest::redirect::Policy::none());
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| {
        format!("cannot set up TLS: {}; install the system's CA certificates", cause(error))
    })
}

/// The whole body of `response`, or `None` as soon as it exceeds `max_bytes`.
pub async fn body(response: &mut Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// The innermost error, which is the one that says what happened. It names no address.
pub fn cause(error: reqwest::Error) -> String {
    let error: &dyn Error = &error.without_url();
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// Why the value of a variable cannot be sent as a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoToken {
    /// It is unset or empty.
    Missing,
    /// It holds a space, or a character that no header takes.
    Malformed,
}

/// The token in the `value` of a variable, without the white space around it.
pub fn token(value: Option<String>) -> Result<SecretString, NoToken> {
    match value.unwrap_or_default().trim() {
        "" => Err(NoToken::Missing),
        token if token.chars().all(|c| c.is_ascii_graphic()) => Ok(token.into()),
        _ => Err(NoToken::Malformed),
    }
}
