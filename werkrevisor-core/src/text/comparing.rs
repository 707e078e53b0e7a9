//! Telling whether texts are the same, or alike.

use sha2::{Digest, Sha256};

use super::shorten;

/// The SHA-256 of `parts` as 64 hexadecimal digits. Where one part ends and the next begins counts.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// `text` without any white space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The candidate whose name is the most like `name`; among equals the first.
pub fn nearest<'a, T>(name: &str, candidates: impl Iterator<Item = (&'a str, T)>) -> Option<T> {
    let name = shorten(name, 60).to_lowercase();
    let distance = |known: &str| 1.0 - strsim::jaro_winkler(&name, known);
    let scored = candidates.map(|(known, candidate)| (distance(known), candidate));
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
