//! An App, which signs in with a key that is made for the test run.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Answer, answer, refusal};
use crate::gate::world::REPOSITORY;

pub const ID: u64 = 4711;
pub const SLUG: &str = "review-gate";

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

/// The private key in PKCS #1, as GitHub hands it out, and in PKCS #8.
pub fn pem_files() -> [String; 2] {
    let pkcs8 = KEY.as_der().unwrap();
    // PKCS #8 puts a header of this length before a key of this size.
    [("RSA PRIVATE KEY", &pkcs8.as_ref()[26..]), ("PRIVATE KEY", pkcs8.as_ref())].map(
        |(label, der)| {
            let lines: Vec<_> = der.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
            format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
        },
    )
}

pub struct App {
    pub permissions: Value,
    /// How long each token lasts, by its turn. Later ones last an hour.
    pub lives: Vec<SignedDuration>,
    /// Each with its end.
    pub tokens: Vec<(String, Timestamp)>,
}

impl App {
    pub fn new() -> Self {
        let permissions = json!({
            "checks": "read", "contents": "write", "metadata": "read",
            "pull_requests": "write", "statuses": "write",
        });
        Self { permissions, lives: Vec::new(), tokens: Vec::new() }
    }

    pub fn accepts(&self, token: &str) -> bool {
        self.tokens.iter().any(|(given, end)| given == token && *end > Timestamp::now())
    }

    /// The answer, if `route` is one that takes a JWT.
    pub(super) fn answer(&mut self, route: &str, jwt: &str, body: &Value) -> Option<Answer> {
        let wants_token = route == "/app/installations/77/access_tokens";
        let wants_all = route == "/app/installations";
        if !wants_token && !wants_all && route != format!("/repos/{REPOSITORY}/installation") {
            return None;
        }
        if is_valid(jwt) != Some(true) {
            return Some(refusal(401, "A JSON web token could not be decoded"));
        }
        if !wants_token {
            let installation =
                json!({ "id": 77, "app_slug": SLUG, "permissions": self.permissions });
            return Some(answer(200, if wants_all { json!([installation]) } else { installation }));
        }
        let only_lists = *body == json!({ "permissions": { "metadata": "read" } });
        if !only_lists && body["repositories"] != json!(["shop"]) {
            return Some(refusal(422, "The installation has no such repository"));
        }
        let life = self.lives.get(self.tokens.len()).copied();
        let end = Timestamp::now() + life.unwrap_or(SignedDuration::from_hours(1));
        let token = format!("installation-token-number-{}", self.tokens.len());
        self.tokens.push((token.clone(), end));
        Some(answer(201, json!({ "token": token, "expires_at": end })))
    }
}

fn is_valid(jwt: &str) -> Option<bool> {
    let decoded = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
    let json = |part: &str| serde_json::from_slice::<Value>(&decoded(part)?).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key().as_ref());
    key.verify(signed.as_bytes(), &decoded(signature)?).ok()?;
    let (header, claims) = signed.split_once('.')?;
    let (header, claims, now) = (json(header)?, json(claims)?, Timestamp::now().as_second());
    Some(
        header["alg"] == "RS256"
            && claims["iss"] == ID
            && claims["iat"].as_i64()? <= now
            && (now..=now + 600).contains(&claims["exp"].as_i64()?),
    )
}
