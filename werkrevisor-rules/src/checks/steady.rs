//! Names for titles, which must be the same from run to run and must tell two things apart.

use werkrevisor_core::internal::text::{digest, printable, shorten};

const MAX_NAME_CHARS: usize = 120;

/// `text` on one line. A long one keeps both ends, since names that begin alike differ at their
/// end, and a digest stands for the rest.
pub(super) fn name(text: &str) -> String {
    let whole = printable(text);
    if whole.chars().count() <= MAX_NAME_CHARS {
        return whole.into();
    }
    let end = whole.char_indices().nth_back(MAX_NAME_CHARS * 2 / 3).map_or(0, |(at, _)| at);
    format!("{}{} ({})", shorten(&whole, MAX_NAME_CHARS / 3), &whole[end..], fingerprint(&[text]))
}

/// Stands for exactly these names.
pub(super) fn fingerprint(names: &[&str]) -> String {
    format!("{:.16}", digest(names))
}

/// `host` with a `*` for each random word below its domain.
pub(super) fn host(host: &str) -> String {
    let (below, domain) = host.split_at(host.len() - domain(host).len());
    name(&(masked(below, looks_random) + domain))
}

/// The last two labels of `host`.
pub(super) fn domain(host: &str) -> &str {
    host.rmatch_indices('.').nth(1).map_or(host, |(dot, _)| &host[dot + 1..])
}

/// `path` with a `*` for each word that a counter, a clock or a temporary file may have put there.
pub(super) fn path(path: &str) -> String {
    masked(path, |word| {
        looks_random(word)
            || word.bytes().all(|byte| byte.is_ascii_digit())
            || (word.len() >= 8 && word.starts_with("tmp"))
    })
}

fn looks_random(word: &str) -> bool {
    word.len() >= 20 || (word.len() >= 6 && word.bytes().any(|byte| byte.is_ascii_digit()))
}

fn masked(text: &str, varies: impl Fn(&str) -> bool) -> String {
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    let pieces = text.split_inclusive(is_break).flat_map(|piece| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(is_break).len());
        [if !word.is_empty() && varies(word) { "*" } else { word }, rest]
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_words_go_but_domains_and_addresses_stay() {
        assert_eq!(host("f3a9c07e.cdn.example1.test"), "*.cdn.example1.test");
        assert_eq!(host("192.0.2.10"), "192.0.2.10");
        assert_eq!(path("~/.töol/run-4711/tmpabcdefgh.log"), "~/.töol/run-*/*.log");
    }

    #[test]
    fn long_names_that_begin_alike_stay_apart() {
        let [a, b] = ["a", "b"].map(|end| name(&("x".repeat(500) + end)));
        assert!(a.contains("xa (") && b.contains("xb (") && a.len() < 150);
    }
}
