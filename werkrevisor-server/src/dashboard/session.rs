//! Signed sessions and form tokens. Only a logout is stored, so every server with the token accepts them.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac;
use axum::http::header::{COOKIE, FORWARDED, ORIGIN};
use axum::http::{HeaderMap, HeaderName};
use jiff::Timestamp;
use werkrevisor_core::internal::text::digest;

pub(super) const SESSION_COOKIE: &str = "werkrevisor_session";
pub(super) const SESSION_SECONDS: i64 = 7 * 24 * 3600;

/// Signs with the access token, or without one with a secret of this process.
pub(super) struct Signer(hmac::Key);

impl Signer {
    pub(super) fn new(secret: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
    }

    /// A session that begins `now`: its end, a word that tells it from others, and their signature.
    pub(super) fn session(&self, now: Timestamp) -> String {
        let claim = format!("{}-{:.16}", now.as_second() + SESSION_SECONDS, random());
        format!("{claim}.{}", self.sign("session", &claim))
    }

    pub(super) fn accepts(&self, session: &str, now: Timestamp) -> bool {
        session.split_once('.').is_some_and(|(claim, signature)| {
            let end = claim.split('-').next().unwrap_or(claim);
            same(signature, &self.sign("session", claim))
                && end.parse().is_ok_and(|end: i64| now.as_second() < end)
        })
    }

    /// What the forms of one session carry, and another site cannot know.
    pub(super) fn form_token(&self, session: &str) -> String {
        self.sign("form", session)
    }

    fn sign(&self, purpose: &str, text: &str) -> String {
        hex::encode(hmac::sign(&self.0, format!("werkrevisor {purpose} {text}").as_bytes()))
    }
}

/// Compares in a time that tells nothing of the content or the length of a secret.
pub(super) fn same(given: &str, secret: &str) -> bool {
    verify_slices_are_equal(digest(&[given]).as_bytes(), digest(&[secret]).as_bytes()).is_ok()
}

/// 256 bits that nobody can guess.
pub(super) fn random() -> String {
    let mut bytes = [0; 32];
    // AWS-LC ends the process rather than return without randomness.
    let _ = aws_lc_rs::rand::fill(&mut bytes);
    hex::encode(bytes)
}

/// The text of a header, or an empty one.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Every value of the cookie `name`. Those of other programs on this host may hold any bytes.
pub(super) fn cookies<'a>(headers: &'a HeaderMap, name: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = headers.get_all(COOKIE).into_iter();
    let pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    pairs.filter_map(move |pair| {
        str::from_utf8(pair).ok()?.trim().strip_prefix(name)?.strip_prefix('=')
    })
}

/// The `Set-Cookie` for the answer to a request with these headers.
pub(super) fn set_cookie(request: &HeaderMap, name: &str, value: &str, seconds: i64) -> String {
    let is_https = header(request, &ORIGIN).starts_with("https://")
        || header(request, &HeaderName::from_static("x-forwarded-proto")).starts_with("https")
        || header(request, &FORWARDED).contains("proto=https");
    let secure = if is_https { "; Secure" } else { "" };
    // Lax, so that a link from the forge opens its page without another login.
    format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn a_session_holds_with_the_same_token_until_its_end() {
        let session = Signer::new("one").session(at(1000));
        assert!(Signer::new("one").accepts(&session, at(999 + SESSION_SECONDS)));
        assert!(!Signer::new("one").accepts(&session, at(1000 + SESSION_SECONDS)));
        assert!(!Signer::new("two").accepts(&session, at(1000)));
    }

    #[test]
    fn a_session_cannot_be_prolonged_or_made_from_a_form_token() {
        let signer = Signer::new("one");
        assert!(!signer.accepts(&format!("9{}", signer.session(at(1000))), at(1000)));
        assert!(!signer.accepts(&format!("5000.{}", signer.form_token("5000")), at(1000)));
    }
}
