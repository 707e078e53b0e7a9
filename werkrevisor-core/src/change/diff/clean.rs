//! Undoing what terminals, shells and editors do to a diff as a whole.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};

use super::cursor::Cursor;

const ESCAPE: u8 = 0x1b;

/// The text as git would have printed it into a pipe. Every line keeps its number.
pub(super) fn as_printed(diff: &[u8]) -> Cow<'_, [u8]> {
    let mut text = without_utf16(diff);
    if has_coloured_headers(&text) {
        text = without_colours(&text).into();
    }
    if is_all_crlf(&text) {
        text = without_crlf(&text).into();
    }
    text
}

/// UTF-8 is not decoded, since the files in a diff each have their own encoding.
fn without_utf16(diff: &[u8]) -> Cow<'_, [u8]> {
    // A diff starts with ASCII, which shows the byte order where no mark does.
    let encoding = match diff {
        [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => encoding_rs::UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => encoding_rs::UTF_16BE,
        _ => return diff.strip_prefix(b"\xef\xbb\xbf").unwrap_or(diff).into(),
    };
    encoding.decode(diff).0.into_owned().into_bytes().into()
}

/// One header without colour shows that the escapes belong to the files or to a message.
fn has_coloured_headers(text: &[u8]) -> bool {
    if memchr(ESCAPE, text).is_none() {
        return false;
    }
    let mut headers = Cursor::new(text).lines().filter_map(|line| {
        let bare = after_colours(line);
        let is_header = bare.starts_with(b"@@") || bare.starts_with(b"diff --git ");
        is_header.then_some(bare.len() < line.len())
    });
    headers.next() == Some(true) && headers.all(|coloured| coloured)
}

/// `bytes` without the colour codes that they start with.
pub(super) fn after_colours(mut bytes: &[u8]) -> &[u8] {
    while let [ESCAPE, b'[', code @ ..] = bytes {
        let length = code.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
        let [b'm', rest @ ..] = &code[length..] else { break };
        bytes = rest;
    }
    bytes
}

fn without_colours(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = after_colours(text) {
        let (run, rest) = rest.split_at(memchr(ESCAPE, rest).unwrap_or(rest.len()));
        plain.push(*first);
        plain.extend_from_slice(run);
        text = rest;
    }
    plain
}

/// The diff of a file with CRLF endings still has headers that end in LF.
fn is_all_crlf(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let mut endings = memchr_iter(b'\n', text).peekable();
    endings.peek().is_some() && endings.all(|at| text[..at].ends_with(b"\r"))
}

fn without_crlf(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    for line in Cursor::new(text).lines() {
        plain.extend_from_slice(line);
        plain.push(b'\n');
    }
    plain
}
