//! Reading bytes as text.

use std::borrow::Cow;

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

/// Reads a file that people edit: as UTF-8, or by its byte order mark. What does not decode
/// becomes U+FFFD.
pub fn decode_file(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether [`decode_file`] could not decode a part of `text`.
pub fn is_undecoded(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// What to say of such a text.
pub const UNDECODED: &str = "has bytes that are no UTF-8; save the file as UTF-8";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latin1_bytes_beside_utf8_are_both_read() {
        assert_eq!(decode(b"\xc3\xa4 caf\xe9"), "ä café");
    }

    #[test]
    fn a_file_is_utf8_or_what_its_byte_order_mark_says() {
        assert_eq!(decode_file(b"\xff\xfea\0\xe4\0"), "aä");
        assert_eq!(decode_file(b"\xfe\xff\0a"), "a");
        assert_eq!(decode_file(b"\xef\xbb\xbfa"), "a");
        assert!(is_undecoded(&decode_file(b"caf\xe9")));
    }
}
