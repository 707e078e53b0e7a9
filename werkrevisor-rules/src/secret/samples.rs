//! Secrets that are made at run time, so that no file holds one.

use crate::secret_scan::provider::{Alphabet, Shape};

pub(super) fn random(alphabet: Alphabet, length: usize, seed: u64) -> String {
    let chars: Vec<_> =
        (0..128).filter(|&byte| byte != b'.' && byte != b'=' && alphabet.has(byte)).collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| char::from(chars[rng.usize(..chars.len())])).collect()
}

pub(super) fn alphanumeric(length: usize) -> String {
    random(Alphabet::Alphanumeric, length, 1)
}

/// The shortest token of this shape.
pub(super) fn token(shape: &Shape, seed: u64) -> String {
    let mut body = random(shape.alphabet, shape.min, seed);
    for dot in 1..=shape.dots {
        body.replace_range(dot * 20..=dot * 20, ".");
    }
    format!("{}{body}", shape.prefix)
}

pub(super) fn github_token() -> String {
    format!("ghp_{}", alphanumeric(36))
}

/// The lines of a key's body, the last of them short.
pub(super) fn key_lines(seed: u64) -> Vec<String> {
    let line = |number| random(Alphabet::Base64, 64, 100 * seed + number);
    (0..12).map(line).chain([random(Alphabet::Base64, 22, seed) + "=="]).collect()
}

pub(super) fn armored(label: &str, lines: &[String], line_break: &str) -> String {
    let body = lines.join(line_break);
    format!("-----BEGIN {label}-----{line_break}{body}{line_break}-----END {label}-----\n")
}
