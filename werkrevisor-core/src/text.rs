//! Reading bytes as text, and making untrusted text safe to show.

use std::borrow::Cow;
use std::fmt::Write;

use sha2::{Digest, Sha256};

/// Whether git would call this content binary: it has a NUL among its first 8,000 bytes.
pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some()
}

/// Reads UTF-8, and every byte that is none as Latin-1, so that no source file is refused.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len() + 8);
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text.into()
}

/// Drops a byte order mark, and turns the UTF-16 that it announces into UTF-8.
///
/// Windows tools write such files, a PowerShell redirect among them.
pub fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (rest, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => return rest.into(),
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        _ => return bytes.into(),
    };
    let units = rest.as_chunks::<2>().0.iter().map(|pair| unit(*pair));
    let chars = char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER));
    chars.collect::<String>().into_bytes().into()
}

/// Whether `c` reorders the text around it or hides text from a reader.
pub fn is_hidden(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Whether `c` steers a terminal, begins a line, or [is hidden](is_hidden).
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || is_hidden(c) || matches!(c, '\u{2028}' | '\u{2029}')
}

/// The same JSON value, with the unprintable characters escaped that JSON allows in a string.
pub fn inert_json(json: String) -> String {
    let needs_escape = |c: char| c >= '\x7f' && is_unprintable(c);
    if !json.contains(needs_escape) {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut safe, c| {
        if needs_escape(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(c);
        }
        safe
    })
}

/// `text` on one line, with unprintable characters spelled out, so that it can neither steer a
/// terminal nor pose as a line of ours.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            '\r' => {}
            c if is_unprintable(c) => {
                let _ = write!(safe, "{}", c.escape_unicode());
            }
            c => safe.push(c),
        }
    }
    safe.into()
}

/// At most `max_chars` characters of `text`, with an ellipsis where it was cut.
pub fn shorten(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()).into(),
        None => text.into(),
    }
}

/// The candidate whose name is the most like `name`; among equals the first.
pub fn nearest<'a, T>(name: &str, candidates: impl Iterator<Item = (&'a str, T)>) -> Option<T> {
    let name = shorten(name, 60).to_lowercase();
    let distance = |known: &str| 1.0 - strsim::jaro_winkler(&name, known);
    let scored = candidates.map(|(known, candidate)| (distance(known), candidate));
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// The SHA-256 of `parts` as 64 hexadecimal digits. Where one part ends and the next begins counts.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hex(&hasher.finalize())
}

/// `bytes` as two hexadecimal digits each.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// `bytes` for an address: all but letters, digits, `-._~` and `also_kept` become `%XX`.
pub fn percent_encoded(bytes: &[u8], also_kept: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, &byte| {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || also_kept.contains(&byte) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
        text
    })
}

/// `text` without any white space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latin1_bytes_beside_utf8_are_both_read() {
        assert_eq!(decode(b"\xc3\xa4 caf\xe9"), "ä café");
    }

    #[test]
    fn utf16_becomes_utf8() {
        assert_eq!(&*without_byte_order_mark(b"\xff\xfea\0\xe4\0"), "aä".as_bytes());
        assert_eq!(&*without_byte_order_mark(b"\xfe\xff\0a"), b"a");
        assert_eq!(&*without_byte_order_mark(b"\xef\xbb\xbfa"), b"a");
    }

    #[test]
    fn escapes_and_line_breaks_do_not_survive() {
        assert_eq!(printable("a\x1b[2J\r\nb\u{202e}\u{9b}"), r"a\u{1b}[2J b\u{202e}\u{9b}");
    }

    #[test]
    fn json_keeps_its_value_without_raw_controls() {
        let value = "a\u{9b}\u{e0041}ä";
        let json = inert_json(serde_json::to_string(value).unwrap());
        assert!(!json.contains(is_unprintable));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), value);
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("ääää", 2), "ää…");
        assert_eq!(shorten("ää", 2), "ää");
    }
}
