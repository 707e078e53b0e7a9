//! What a provider's error means: repeat the call, shorten the prompt, or give up.

use serde_json::Value;
use werkrevisor_core::internal::text::{printable, shorten};

use crate::endpoint::{Fault, Response};

const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "exceed_context_size",
    "exceeds the available context size",
    "exceeds the context length",
    "prompt is too long",
    "max_tokens_exceeded",
];

const OUT_OF_MONEY: &[&str] =
    &["insufficient_quota", "spend_limit", "credit balance", "usage limits"];

/// The fault in a response whose status is no success.
pub(crate) fn of_response(response: &Response, section: &str) -> Fault {
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    // Gemini sends a list of one.
    let body = body.get(0).unwrap_or(&body);
    let error = ["error", "detail"].iter().find_map(|key| body.get(key)).unwrap_or(body);
    classify(response.status.as_u16(), error, response.retry_after.is_some(), section)
}

/// The fault in an `error` object that came with HTTP 200.
pub(crate) fn of_embedded_error(error: &Value, section: &str) -> Fault {
    let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    classify(status.filter(|status| *status >= 400).unwrap_or(200), error, false, section)
}

/// Providers disagree on the shape of an error, so it is searched as text.
fn classify(status: u16, error: &Value, has_retry_after: bool, section: &str) -> Fault {
    let whole = error.to_string().to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| whole.contains(phrase));
    let said = error.as_str().or_else(|| error["message"].as_str()).unwrap_or_default();
    let said = match printable(said).trim() {
        "" => String::new(),
        said => format!(": {}", shorten(said, 300)),
    };
    let heard = match status {
        200 => format!("the provider reports an error{said}"),
        _ => format!("HTTP {status}{said}"),
    };
    match status {
        // A moderation error quotes the prompt, and a rejected key may be quoted in part.
        401 => Fault::Final(format!("HTTP 401: the key was refused; check [{section}] api_key_env")),
        403 if !error["metadata"]["limit_source"].is_null() => Fault::Final(
            "the provider's account is out of money or at its limit (HTTP 403); raise the key's budget".into(),
        ),
        403 => Fault::Final(
            "HTTP 403: the provider refused the request, by its moderation, a firewall or the key's rights".into(),
        ),
        402 if has_retry_after => Fault::Passing(heard),
        _ if status == 402 || mentions(OUT_OF_MONEY) => {
            Fault::Final(format!("the provider's account is out of money or at its limit ({heard})"))
        }
        _ if status == 413 || mentions(TOO_LONG) => {
            Fault::TooLong(format!("the prompt is too long for the model ({heard})"))
        }
        408 | 409 | 429 | 500.. => Fault::Passing(heard),
        301..=308 | 404 | 405 => Fault::Final(format!("{heard}; check [{section}] base_url and model")),
        400 | 422 => Fault::Rejected(heard),
        _ => Fault::Final(heard),
    }
}

/// The fault in an answer that ended for `reason` and not because the model was done.
pub(crate) fn unfinished(reason: Option<&str>, section: &str) -> Fault {
    match reason {
        Some("length" | "max_tokens" | "max_output_tokens") => Fault::Final(format!(
            "the answer was cut off; raise [{section}] max_output_tokens or the server's context size"
        )),
        Some("model_context_window_exceeded") => {
            Fault::TooLong("prompt and answer do not fit the model's context".into())
        }
        Some("refusal" | "content_filter") => Fault::Final("the model refused to answer".into()),
        Some(reason) => Fault::Final(format!(
            "the answer is incomplete: it ended with `{}`",
            shorten(reason, 40)
        )),
        None => Fault::Final("the answer is incomplete: it does not say that it ended".into()),
    }
}

/// The fault in a successful response that has not the API's shape.
pub(crate) fn wrong_shape(section: &str) -> Fault {
    Fault::Lost(format!(
        "the server does not answer like this API; check [{section}] provider and base_url"
    ))
}
