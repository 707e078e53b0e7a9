//! Passwords in URLs.

use super::randomness::{is_placeholder, is_random, is_reference};
use super::{Certainty, Found, run_end};

pub(super) const KEYWORD: &str = "://";

/// Passwords that only show where the real one goes.
const STAND_INS: [&str; 6] = ["password", "passwd", "pass", "pwd", "pw", "secret"];

/// The password of the URL whose scheme ends `at`.
pub(super) fn find(text: &[u8], at: usize) -> Option<Found> {
    if !text[at..].starts_with(KEYWORD.as_bytes()) {
        return None;
    }
    // A slash ends the authority, so the next URL does too.
    let start = at + KEYWORD.len();
    let end = run_end(text, start, |byte| byte.is_ascii_graphic() && !b"/\"'`\\".contains(&byte));
    let authority = &text[start..end];
    let user_end = memchr::memrchr(b'@', authority)?;
    let colon = memchr::memchr(b':', &authority[..user_end])?;
    let (password, host) = (&authority[colon + 1..user_end], &authority[user_end + 1..]);
    let number = password.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let stem = &password[..password.len() - number];
    if password.is_empty()
        || is_reference(password)
        || is_placeholder(password)
        || STAND_INS.iter().any(|word| stem.eq_ignore_ascii_case(word.as_bytes()))
    {
        return None;
    }
    // People choose passwords that read like words, so with a real host a digit is enough.
    let is_chosen = password.len() >= 8
        && password.iter().any(u8::is_ascii_digit)
        && password.iter().any(u8::is_ascii_alphabetic)
        && !password.contains(&b'%');
    let is_likely = is_random(password) || is_chosen && is_real_host(host);
    let certainty = if is_likely { Certainty::Likely } else { Certainty::Unsure };
    Some(Found::new(start + colon + 1..start + user_end, "a password in a URL", certainty))
}

fn is_real_host(host: &[u8]) -> bool {
    let host =
        &host[..run_end(host, 0, |byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))];
    let reserved: [&[u8]; 6] = [b"example", b"localhost", b"test", b"invalid", b"local", b"127"];
    host.contains(&b'.') && !host.split(|&byte| byte == b'.').any(|label| reserved.contains(&label))
}
