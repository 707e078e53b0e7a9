//! The private members of a JSON Web Key.

use super::provider::Alphabet::UrlSafe;
use super::randomness::is_random;
use super::{Certainty, Found, run_end};

/// The member that every such key has.
pub(super) const KEYWORD: &str = "kty";

const PRIVATE: [&[u8]; 7] = [b"d", b"k", b"p", b"q", b"dp", b"dq", b"qi"];
/// An RSA key of 4096 bits is shorter.
const MAX_KEY_BYTES: usize = 4096;
/// 128 bits in Base64.
const MIN_VALUE: usize = 22;

#[derive(Default)]
pub(super) struct Matcher {
    read_to: usize,
}

impl Matcher {
    /// Adds the private members around the keyword `at`.
    pub(super) fn find(&mut self, text: &[u8], at: usize, found: &mut Vec<Found>) {
        if !text[at..].starts_with(KEYWORD.as_bytes()) {
            return;
        }
        let end = text.len().min(at + MAX_KEY_BYTES);
        let mut next = self.read_to.max(at.saturating_sub(MAX_KEY_BYTES));
        while next < end {
            let name_end = run_end(text, next, |byte| UrlSafe.has(byte));
            let is_private = PRIVATE.contains(&&text[next..name_end]);
            next = name_end + 1;
            if is_private {
                let start = run_end(text, name_end, |byte| b"\"'\\:=> ".contains(&byte));
                let value = start..run_end(text, start, |byte| UrlSafe.has(byte));
                if value.len() >= MIN_VALUE && is_random(&text[value.clone()]) {
                    found.push(Found::new(value, "a private JSON Web Key", Certainty::Likely));
                }
            }
        }
        self.read_to = next;
    }
}
