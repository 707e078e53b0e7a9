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
}
