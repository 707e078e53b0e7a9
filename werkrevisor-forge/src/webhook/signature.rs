//! Whether a delivery comes from the forge. Each comparison takes constant time.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;
use werkrevisor_core::internal::config::ForgeKind;

/// How far the signed time of a delivery may be from ours.
const TOLERANCE_SECONDS: u64 = 300;

type Header<'a> = &'a dyn Fn(&str) -> Option<String>;

/// For an authentic delivery its signed id, which is empty where there is none.
pub(super) fn verify(
    kind: ForgeKind,
    secret: &str,
    header: Header<'_>,
    body: &[u8],
    now: Timestamp,
) -> Option<String> {
    let key = secret.as_bytes();
    let (signed, signature) = match kind {
        ForgeKind::Gitea => {
            let hex = header("x-gitea-signature").or_else(|| header("x-forgejo-signature"))?;
            (mac(key, &[body])?, hex::decode(hex).ok()?)
        }
        ForgeKind::GitHub => {
            let hex = header("x-hub-signature-256")?;
            (mac(key, &[body])?, hex::decode(hex.strip_prefix("sha256=")?).ok()?)
        }
        ForgeKind::GitLab => {
            if let Some(id) = signed_by_gitlab(secret, header, body, now) {
                return Some(id);
            }
            // Comparing MACs of the two hides the length of the secret too.
            let token = mac(key, &[header("x-gitlab-token")?.as_bytes()])?;
            (mac(key, &[key])?, token.finalize().into_bytes().to_vec())
        }
    };
    signed.verify_slice(&signature).ok().map(|()| String::new())
}

/// GitLab follows Standard Webhooks.
fn signed_by_gitlab(
    secret: &str,
    header: Header<'_>,
    body: &[u8],
    now: Timestamp,
) -> Option<String> {
    let (id, time) = (header("webhook-id")?, header("webhook-timestamp")?);
    let key = match secret.strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok()?,
        None => secret.into(),
    };
    let signed = mac(&key, &[id.as_bytes(), b".", time.as_bytes(), b".", body])?;
    let is_signed = header("webhook-signature")?
        .split(' ')
        .filter_map(|signature| BASE64_STANDARD.decode(signature.strip_prefix("v1,")?).ok())
        .any(|signature| signed.clone().verify_slice(&signature).is_ok());
    let is_recent = now.as_second().abs_diff(time.parse().ok()?) <= TOLERANCE_SECONDS;
    (is_signed && is_recent).then_some(id)
}

/// None for a blank key, which everybody knows.
fn mac(key: &[u8], parts: &[&[u8]]) -> Option<Hmac<Sha256>> {
    if key.trim_ascii().is_empty() {
        return None;
    }
    let mut mac = Hmac::new_from_slice(key).ok()?;
    parts.iter().for_each(|part| Mac::update(&mut mac, part));
    Some(mac)
}
