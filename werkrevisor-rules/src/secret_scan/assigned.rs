//! Values that are assigned to a name such as `password` or `api_key`.

use super::fallback;
use memchr::memmem;

use super::randomness::{has_password_signs, is_placeholder, is_random, is_reference};
use super::wrapped::{self, without_name};
use super::{Certainty, Found, ends_with_word, run_end, starts_with_word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Password,
    Secret,
    Token,
    /// A secret only after one of [`KEY_KINDS`].
    Key,
    /// Followed by its value with no operator.
    Bearer,
    /// The same, after `Authorization`.
    Basic,
    /// A variable such as `STRIPE_KEY`, which only its value tells from the key of a map.
    OtherKey,
    /// A secret, unless it is the UUID that makes a request idempotent.
    ClientToken,
}

/// How the name of a secret ends. `token_url` and `password_hash` name none.
pub(super) const KEYWORDS: &[(&str, Name)] = &[
    ("password", Name::Password),
    ("passwd", Name::Password),
    ("passphrase", Name::Password),
    ("pass", Name::Password),
    ("pwd", Name::Password),
    ("secret_key_base", Name::Secret),
    ("secret", Name::Secret),
    ("token", Name::Token),
    ("key", Name::Key),
    ("bearer", Name::Bearer),
    ("basic", Name::Basic),
];

const KEY_KINDS: &[&str] = &[
    "api",
    "secret",
    "access",
    "private",
    "signing",
    "encryption",
    "master",
    "auth",
    "app",
    "account",
    "license",
    "shared",
];

/// Tokens that grant nothing.
const HARMLESS_TOKENS: &[&str] =
    &["page", "next", "continuation", "sync", "csrf", "xsrf", "publickey", "idempotency"];

/// Keys that are public, or that only look something up.
const HARMLESS_KEYS: &[&str] = &[
    "public",
    "pub",
    "publishable",
    "site",
    "anon",
    "search",
    "gpg",
    "pgp",
    "host",
    "cache",
    "partition",
    "idempotency",
    "object",
    "project",
    "test",
];

/// How paths, digests and keys that are meant for the public begin.
const HARMLESS_STARTS: &[&str] = &[
    "./", "../", "~/", "http", "arn:", "sha1", "sha256", "sha384", "sha512", "pbkdf2", "pk_", "pk.",
];

const MIN_PASSWORD: usize = 10;
const MIN_TOKEN: usize = 16;
const MIN_UNNAMED: usize = 20;
/// The most that stands between a name and its value.
const MAX_GAP: usize = 80;

#[derive(Default)]
pub(super) struct Matcher {
    read_to: usize,
}

impl Matcher {
    /// Adds the values for the name whose last word starts `at`.
    pub(super) fn find(&mut self, text: &[u8], at: usize, found: &mut Vec<Found>) {
        let keyword = KEYWORDS.iter().find(|(word, _)| starts_with_word(&text[at..], word));
        if at < self.read_to {
            return;
        }
        let Some(&(word, name)) = keyword else { return };
        let Some(name) = secret_name(name, text, at) else { return };
        let (before, after) = (&text[..at], at + word.len());
        let below = wrapped::value_starts(text, at..after);
        let gap = &text[after..text.len().min(after + MAX_GAP)];
        let entry = fallback::entry_value(gap);
        let beside = match name {
            _ if !below.is_empty() && entry.is_none() => None,
            Name::Bearer | Name::Basic => gap.starts_with(b" ").then_some((1, false)),
            _ => entry.map(|start| (start, true)).or_else(|| value_start(gap, before)),
        };
        let beside = beside.map(|(skipped, is_quoted)| (after + skipped, is_quoted));
        let default = fallback::default_value(gap).map(|skipped| (after + skipped, true));
        let default = default.filter(|&default| beside != Some(default));
        for (start, is_quoted) in beside.into_iter().chain(below).chain(default) {
            let inner = fallback::shell_default(&text[start..]);
            let start = start + inner.unwrap_or(0);
            let ends = |byte| match byte {
                b'"' | b'\'' | b'`' | b'\\' => true,
                b'}' => inner.is_some(),
                b']' => entry.is_some(),
                b'<' => entry.is_some() || !is_quoted,
                _ => !is_quoted && b",;&)".contains(&byte),
            };
            let end = run_end(text, start, |byte| byte.is_ascii_graphic() && !ends(byte));
            if beside.is_some() || default.is_some() {
                self.read_to = end;
            }
            let is_variable = text[after - 1].is_ascii_uppercase()
                && (beside.is_none() || text[start - 1] == b'=' || follows_env(before));
            let Some(certainty) = judge(name, &text[start..end], is_quoted, is_variable) else {
                continue;
            };
            let is_public = name == Name::Token && ends_in_badge_query(before);
            let certainty = if is_public { Certainty::Unsure } else { certainty };
            let name = if name == Name::Password { "a password" } else { "a secret key or token" };
            found.push(Found::new(start..end, name, certainty));
        }
    }
}

/// What the keyword `at` names, given the words before it.
fn secret_name(name: Name, text: &[u8], at: usize) -> Option<Name> {
    let before = match &text[..at] {
        [rest @ .., b'_' | b'-' | b'.'] => rest,
        before => before,
    };
    let follows = |words: &[&str]| words.iter().any(|word| ends_with_word(before, word));
    match name {
        Name::Key if follows(KEY_KINDS) => Some(name),
        Name::Key => (text[before.len()..].starts_with(b"_KEY") && !follows(HARMLESS_KEYS))
            .then_some(Name::OtherKey),
        Name::Token if follows(&["client"]) => Some(Name::ClientToken),
        Name::Token => (!follows(HARMLESS_TOKENS)).then_some(name),
        Name::Basic => {
            let signs = before.iter().rev().take(8).take_while(|it| !it.is_ascii_alphabetic());
            ends_with_word(&before[..before.len() - signs.count()], "authorization").then_some(name)
        }
        _ => Some(name),
    }
}

/// Whether `before` ends in a Dockerfile's `ENV` and the first words of a name.
fn follows_env(before: &[u8]) -> bool {
    without_name(before).ends_with(b"ENV ")
}

/// Whether `before` ends in the start of a long option, as `--api-` is of `--api-key`.
fn is_option(before: &[u8]) -> bool {
    let word =
        before.iter().rev().take(24).take_while(|it| it.is_ascii_lowercase() || **it == b'-');
    matches!(
        before[before.len().saturating_sub(word.count() + 1)..],
        [b' ' | b'\t', b'-', b'-' | b'a'..=b'z', ..]
    )
}

/// Whether `before` ends in the query of a status badge in Markdown, whose token shows an image.
fn ends_in_badge_query(before: &[u8]) -> bool {
    const MAX_ADDRESS: usize = 200;
    let near = &before[before.len().saturating_sub(MAX_ADDRESS)..];
    let address = near.rsplit(|byte| b" \t\n)".contains(byte)).next().unwrap_or_default();
    matches!(before.last(), Some(b'?' | b'&'))
        && memmem::rfind(address, b"](https://")
            .is_some_and(|start| memmem::find(&address[start..], b"badge").is_some())
}

/// Where the value begins in what follows a name, and whether it is in quotes.
fn value_start(gap: &[u8], before: &[u8]) -> Option<(usize, bool)> {
    let is_quote = |byte: u8| b"\"'`".contains(&byte);
    let blanks = |from| run_end(gap, from, |byte| byte == b' ' || byte == b'\t');
    let name_end = run_end(gap, 0, |byte| is_quote(byte) || byte == b']' || byte == b'\\');
    let operator = blanks(name_end);
    let mut needs_quotes = false;
    let mut next = match gap.get(operator..)? {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => operator + 2,
        [b':', ..] => {
            // A type may come first, as in `token: &str = "…"`.
            let is_type = |byte: u8| byte.is_ascii_alphabetic() || b" &'?".contains(&byte);
            let end = run_end(gap, operator + 1, is_type);
            if gap[end..].starts_with(b"= ") { end + 1 } else { operator + 1 }
        }
        [b'=', ..] => operator + 1,
        [b'>', ..] if operator == 0 => 1,
        // A setter, or a pair of arguments whose first is a name and no phrase.
        [b'(', ..] if name_end == 0 => {
            needs_quotes = true;
            operator + 1
        }
        [b',', ..] if name_end > 0 && !before.ends_with(b" ") => {
            needs_quotes = true;
            operator + 1
        }
        _ if name_end == 0 && operator > 0 && (follows_env(before) || is_option(before)) => {
            operator
        }
        _ => return None,
    };
    next = blanks(next);
    match gap.get(next..)? {
        [quote, ..] if is_quote(*quote) => Some((next + 1, true)),
        [b'b' | b'r' | b'u' | b'@' | b'\\', quote, ..] if is_quote(*quote) => {
            Some((next + 2, true))
        }
        _ => (!needs_quotes).then_some((next, false)),
    }
}

/// A name that `is_variable` is one of the environment, whose values need no quotes.
fn judge(name: Name, value: &[u8], is_quoted: bool, is_variable: bool) -> Option<Certainty> {
    let min = if name == Name::Password { 6 } else { MIN_TOKEN };
    let count = |sign: u8| memchr::memchr_iter(sign, value).count();
    let is_long_and_random = || value.len() >= MIN_UNNAMED && is_random(value);
    let is_code = !is_quoted
        && name != Name::Bearer
        && (value.iter().any(|byte| b"([{:>".contains(byte))
            || value.contains(&b'.') && !(is_variable && count(b'.') == 1 && is_long_and_random()));
    let is_no_secret = match name {
        // Fingerprints and ids are in capitals.
        Name::OtherKey => !is_long_and_random() || !value.iter().any(u8::is_ascii_lowercase),
        Name::ClientToken => value.len() == 36 && count(b'-') == 4,
        _ => false,
    };
    // A stored password has its method, its salt and its digest between dollar signs.
    let is_hash = value.len() > 40 && count(b'$') >= 2 && !has_password_signs(value);
    let is_address = value.len() == 42 && value.starts_with(b"0x");
    if value.len() < min
        || is_code
        || is_no_secret
        || is_address
        || is_hash
        || is_reference(value)
        || HARMLESS_STARTS.iter().any(|start| value.starts_with(start.as_bytes()))
    {
        return None;
    }
    if value.len() >= MIN_PASSWORD && is_random(value) {
        return Some(Certainty::Likely);
    }
    // People choose passwords that read like words. Without quotes, it may well be a variable.
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_literal =
        is_quoted || !value.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (has_digit && is_literal && !is_placeholder(value)).then_some(Certainty::Unsure)
}
