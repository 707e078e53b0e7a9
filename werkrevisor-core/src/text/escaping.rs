//! Making untrusted text safe to show.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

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

/// What is percent-encoded in a part of an address: all but letters, digits and `-._~`.
pub const URL_PART: AsciiSet = NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `bytes` as one segment of a path, or as a value in a query.
pub fn percent_encoded(bytes: impl AsRef<[u8]>) -> String {
    percent_encode(bytes.as_ref(), &URL_PART).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
