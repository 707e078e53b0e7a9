//! What `git format-patch`, `git show` and `git log -p` print around a commit's diff.

use super::cursor::{Cursor, is_object_id, number, split_once, starts_with_any};
use super::error::{DiffError, Fault};
use super::{plain, submodule};
use crate::{CommitId, text};

/// The messages of all commits, one after the other.
#[derive(Default)]
pub(super) struct Message {
    text: Vec<u8>,
    in_mail: bool,
    /// The commit of a mail that has just begun.
    pub(super) new_mail: Option<CommitId>,
}

impl Message {
    /// Reads the text before or after a commit's diff, and returns whether any starts here.
    pub(super) fn read(&mut self, cursor: &mut Cursor<'_>) -> Result<bool, DiffError> {
        let mut prose = Prose { cursor, names_a_file: false };
        if starts_mail(*prose.cursor) || (self.text.is_empty() && prose.cursor.at("From: ")) {
            self.in_mail = true;
            let id = prose.cursor.peek().and_then(|line| line.split(|&byte| byte == b' ').nth(1));
            self.new_mail = Some(CommitId::new(text::decode(
                id.filter(|id| is_object_id(id)).unwrap_or_default(),
            )));
            self.read_mail(&mut prose)?;
        } else if starts_log_entry(*prose.cursor) {
            self.in_mail = false;
            self.read_log_entry(&mut prose)?;
        } else if let Some(subject) = prose.cursor.peek().and_then(one_line_subject) {
            self.push_line(subject);
            prose.skip_line()?;
            prose.skip_while(|cursor| cursor.peek().is_some_and(is_diffstat))?;
        } else if self.in_mail && starts_signature(*prose.cursor) {
            prose.skip_line()?;
            let is_surplus = |cursor: Cursor<'_>| cursor.at("+") || cursor.at("-");
            prose.skip_while(|at| !ends_prose(at) && (starts_signature(at) || !is_surplus(at)))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The first subject, and everything after it.
    pub(super) fn into_title_and_description(self) -> (String, String) {
        let text = text::decode(&self.text);
        let (title, description) = text.split_once('\n').unwrap_or_default();
        (title.trim().to_owned(), description.trim_start_matches('\n').trim_end().to_owned())
    }

    fn push_line(&mut self, line: &[u8]) {
        self.text.extend_from_slice(line);
        self.text.push(b'\n');
    }

    fn end_paragraph(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with(b"\n\n") {
            self.text.push(b'\n');
        }
    }

    fn read_mail(&mut self, prose: &mut Prose<'_, '_>) -> Result<(), DiffError> {
        let mut subject = Vec::new();
        while let Some(line) = prose.cursor.peek()
            && !line.is_empty()
            && !starts_entry(*prose.cursor)
        {
            let start = *prose.cursor;
            let mut header = line.to_vec();
            prose.skip_line()?;
            while let Some(folded @ [b' ' | b'\t', ..]) = prose.cursor.peek() {
                header.extend_from_slice(folded);
                prose.skip_line()?;
            }
            let (name, value) = split_once(&header, ":").unwrap_or_default();
            if name.eq_ignore_ascii_case(b"subject") {
                subject = decode_words(value.trim_ascii());
            } else if hides_body(name, value) {
                return Err(start.error(Fault::EncodedMail));
            }
        }
        self.end_paragraph();
        self.push_line(without_patch_tag(&subject));
        // Up to the `---` before the diffstat, even a submodule's summary is the author's text.
        let is_divider = |cursor: Cursor<'_>| cursor.peek().is_none_or(|line| line == b"---");
        let mut ahead = *prose.cursor;
        while !is_divider(ahead) && !starts_entry(ahead) && !starts_mail(ahead) {
            ahead.advance();
        }
        let has_divider = ahead.peek() == Some(b"---");
        while let Some(line) = prose.cursor.peek()
            && !is_divider(*prose.cursor)
            && (has_divider || !ends_prose(*prose.cursor))
        {
            self.push_line(line);
            prose.skip_line()?;
        }
        prose.skip_while(|cursor| !ends_prose(cursor))
    }

    /// The message is indented, unlike the headers before it and the notes' heading after it.
    fn read_log_entry(&mut self, prose: &mut Prose<'_, '_>) -> Result<(), DiffError> {
        prose.skip_line()?;
        prose.skip_while(|cursor| cursor.peek() != Some(b"") && !ends_prose(cursor))?;
        prose.skip_while(|cursor| cursor.peek() == Some(b""))?;
        self.end_paragraph();
        while let Some(line) = prose.cursor.peek()
            && let Some(line) = line.strip_prefix(b"    ").or(line.is_empty().then_some(line))
        {
            self.push_line(line);
            prose.skip_line()?;
        }
        prose.skip_while(|cursor| !ends_prose(cursor))
    }
}

/// Free text. `patch` finds a diff anywhere in it, even an indented one, so none may hide there.
struct Prose<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    names_a_file: bool,
}

impl Prose<'_, '_> {
    fn skip_line(&mut self) -> Result<(), DiffError> {
        let line = unindented(self.cursor.peek().unwrap_or_default());
        let starts_edit = line.starts_with(b"********") || plain::is_edit_command(line);
        if starts_patch(line) || (self.names_a_file && starts_edit) {
            return Err(self.cursor.error(Fault::DiffInMessage));
        }
        self.names_a_file |= starts_with_any(line, &["--- ", "+++ ", "*** ", "Index:"]);
        self.cursor.advance();
        Ok(())
    }

    fn skip_while(&mut self, is_prose: impl Fn(Cursor<'_>) -> bool) -> Result<(), DiffError> {
        while self.cursor.peek().is_some() && is_prose(*self.cursor) {
            self.skip_line()?;
        }
        Ok(())
    }
}

/// `line` without what `patch` takes for indentation.
fn unindented(line: &[u8]) -> &[u8] {
    &line[line.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'X')).count()..]
}

fn starts_patch(line: &[u8]) -> bool {
    starts_with_any(line, &["@@ -", "diff --git "])
}

fn ends_prose(cursor: Cursor<'_>) -> bool {
    let line = cursor.peek().unwrap_or_default();
    starts_entry(cursor)
        || starts_mail(cursor)
        || starts_log_entry(cursor)
        || submodule::Summary::parse(line).is_some()
        || (cursor.at("Binary files ") && line.ends_with(b" differ"))
        || (cursor.at("Only in ") && split_once(line, ": ").is_some())
}

fn starts_entry(cursor: Cursor<'_>) -> bool {
    let pairs = [("--- ", "+++ "), ("diff -", "--- "), ("Index: ", "====")];
    ["diff --git ", "diff --cc ", "diff --combined "].iter().any(|start| cursor.at(start))
        || pairs.iter().any(|(first, second)| cursor.at(first) && cursor.following().at(second))
}

fn starts_mail(cursor: Cursor<'_>) -> bool {
    let is_header = |line| {
        split_once(line, ": ").is_some_and(|(name, _)| name.iter().all(u8::is_ascii_graphic))
    };
    // The line ends with a time and a year, which a sentence does not.
    let is_separator =
        |line: &[u8]| line.contains(&b':') && line.last().is_some_and(u8::is_ascii_digit);
    cursor.at("From ")
        && cursor.peek().is_some_and(is_separator)
        && cursor.following().peek().is_some_and(is_header)
}

fn starts_log_entry(mut cursor: Cursor<'_>) -> bool {
    cursor.at("commit ")
        && cursor
            .take("commit ")
            .is_some_and(|rest| is_object_id(split_once(rest, " ").map_or(rest, |(id, _)| id)))
        && ["Author:", "Merge:", "tree ", "gpg:"].iter().any(|header| cursor.at(header))
}

fn starts_signature(cursor: Cursor<'_>) -> bool {
    matches!(cursor.peek(), Some(b"-- " | b"--")) || cursor.at("base-commit: ")
}

/// The subject in a line of `--oneline`.
fn one_line_subject(line: &[u8]) -> Option<&[u8]> {
    let id = line.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    if id >= 7 { line[id..].strip_prefix(b" ") } else { None }
}

/// Whether `line` is from `--stat` or `--summary`.
pub(super) fn is_diffstat(line: &[u8]) -> bool {
    let summaries = [" create mode ", " delete mode ", " mode change ", " rename ", " copy "];
    let marks = [" | ", " file changed", " files changed"];
    starts_with_any(line, &summaries)
        || (line.starts_with(b" ")
            && !starts_patch(unindented(line))
            && marks.iter().any(|mark| split_once(line, mark).is_some()))
}

/// Whether a mail header announces a body that `git am` would decode into other text.
fn hides_body(name: &[u8], value: &[u8]) -> bool {
    let value = value.trim_ascii().to_ascii_lowercase();
    match name.to_ascii_lowercase().as_slice() {
        b"content-transfer-encoding" => !matches!(&*value, b"7bit" | b"8bit" | b"binary"),
        b"content-type" => !value.starts_with(b"text/"),
        _ => false,
    }
}

fn without_patch_tag(subject: &[u8]) -> &[u8] {
    match split_once(subject, "]") {
        Some((tag @ [b'[', ..], rest)) if split_once(tag, "PATCH").is_some() => rest.trim_ascii(),
        _ => subject,
    }
}

/// Decodes the words of RFC 2047 in the form that git writes: `=?UTF-8?q?caf=C3=A9?=`.
fn decode_words(header: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::new();
    let mut follows_encoded = false;
    for word in header.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        let encoded = encoded_text(word);
        if !(decoded.is_empty() || (follows_encoded && encoded.is_some())) {
            decoded.push(b' ');
        }
        follows_encoded = encoded.is_some();
        let Some(mut rest) = encoded else {
            decoded.extend_from_slice(word);
            continue;
        };
        while let [first, after @ ..] = rest {
            let escaped = after.get(..2).and_then(|hex| u8::try_from(number(hex, 16)?).ok());
            let (byte, length) = match (first, escaped) {
                (b'=', Some(byte)) => (byte, 3),
                (b'_', _) => (b' ', 1),
                _ => (*first, 1),
            };
            decoded.push(byte);
            rest = &rest[length..];
        }
    }
    decoded
}

fn encoded_text(word: &[u8]) -> Option<&[u8]> {
    let (_charset, rest) = split_once(word.strip_prefix(b"=?")?.strip_suffix(b"?=")?, "?")?;
    rest.strip_prefix(b"q?").or(rest.strip_prefix(b"Q?"))
}
