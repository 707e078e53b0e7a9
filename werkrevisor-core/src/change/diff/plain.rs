//! An entry of a unified diff without git's headers: from `diff -u`, Subversion or Mercurial.

use super::cursor::{Cursor, split_once, starts_with_any};
use super::error::{DiffError, Fault};
use super::hunks;
use super::names::{self, NO_FILE, Name};
use crate::{BinaryFormat, Content, FileChange, FileStatus, Side};

/// What editors and people append to the name of a second copy.
const COPY_SUFFIXES: [&[u8]; 5] = [b".orig", b".old", b".bak", b".new", b"~"];

/// The lines that announce an entry.
pub(super) struct Preamble<'a> {
    /// The name after `Index:`.
    index: Option<&'a [u8]>,
    is_present: bool,
}

impl<'a> Preamble<'a> {
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Self {
        let index = cursor.take("Index: ");
        if index.is_some() {
            cursor.take("====");
        }
        let is_git =
            ["diff --git ", "diff --cc ", "diff --combined "].iter().any(|it| cursor.at(it));
        let has_command = !is_git && cursor.take("diff -").is_some();
        Self { index, is_present: index.is_some() || has_command }
    }
}

/// Reads the entry, if one starts here.
pub(super) fn read(
    cursor: &mut Cursor<'_>,
    preamble: &Preamble<'_>,
) -> Result<Option<FileChange>, DiffError> {
    let start = *cursor;
    let at_start = |fault| start.error(fault);
    if let Some(file) = read_binary(cursor, preamble).map_err(at_start)? {
        return Ok(Some(file));
    }
    let Some(old) = cursor.take("--- ") else {
        return if preamble.is_present { Err(at_start(Fault::ShortEntry)) } else { Ok(None) };
    };
    let Some(new) = cursor.take("+++ ") else {
        let is_cut_off = preamble.is_present || cursor.peek().is_none();
        return if is_cut_off { Err(cursor.error(Fault::ShortEntry)) } else { Ok(None) };
    };
    let old = Label::parse(old).map_err(at_start)?;
    let new = Label::parse(new).map_err(|fault| start.following().error(fault))?;
    let hunks = hunks::read(cursor)?;
    let is_absent = |label: &Label<'_>, side| match hunks::have_lines(&hunks, side) {
        true if label.name == NO_FILE => Err(at_start(Fault::FileHeader)),
        true => Ok(false),
        false => Ok(label.name == NO_FILE || label.says_absent()),
    };
    let status = status(is_absent(&old, Side::Old)?, is_absent(&new, Side::New)?);
    let file = file_change(&old.name, &new.name, preamble, status, Content::Text(hunks));
    file.map(Some).map_err(at_start)
}

/// Reads the notice that stands for a binary file's content, if one is here.
fn read_binary(
    cursor: &mut Cursor<'_>,
    preamble: &Preamble<'_>,
) -> Result<Option<FileChange>, Fault> {
    let between = |start: &str, end: &str| {
        cursor.peek()?.strip_prefix(start.as_bytes())?.strip_suffix(end.as_bytes())
    };
    let by_subversion = if cursor.at("Cannot display: ") { preamble.index } else { None };
    let (old, new) = if let Some(both) = between("Binary files ", " differ") {
        names::pair(both, " and ", None)?
    } else if let Some(name) = between("Binary file ", " has changed").or(by_subversion) {
        (name.into(), name.into())
    } else {
        return Ok(None);
    };
    cursor.advance();
    cursor.take("svn:mime-type = ");
    let status = status(old == NO_FILE, new == NO_FILE);
    file_change(&old, &new, preamble, status, Content::Binary(BinaryFormat::Unknown)).map(Some)
}

fn status(old_is_absent: bool, new_is_absent: bool) -> FileStatus {
    match (old_is_absent, new_is_absent) {
        (true, _) => FileStatus::Added,
        (_, true) => FileStatus::Deleted,
        _ => FileStatus::Modified,
    }
}

fn file_change(
    old: &[u8],
    new: &[u8],
    preamble: &Preamble<'_>,
    status: FileStatus,
    content: Content,
) -> Result<FileChange, Fault> {
    // With one name there is nothing to compare, so only the usual prefixes count as such.
    let alone = |name| match names::split_prefix(name) {
        Some((b"a" | b"b", path)) if preamble.index != Some(name) => (path, path),
        _ => (name, name),
    };
    let paths = match (old, new) {
        (NO_FILE, name) | (name, NO_FILE) => alone(name),
        ([b'.', b'/', old @ ..], [b'.', b'/', new @ ..]) | (old, new) => {
            match names::without_prefixes(old, new) {
                (copy, name) | (name, copy) if is_copy_of(copy, name) => (name, name),
                paths => paths,
            }
        }
    };
    if preamble.index.is_some_and(|index| ![old, new, paths.1].contains(&index)) {
        return Err(Fault::Name);
    }
    names::file_change(paths, status, content)
}

fn is_copy_of(copy: &[u8], original: &[u8]) -> bool {
    copy.strip_prefix(original).is_some_and(|suffix| COPY_SUFFIXES.contains(&suffix))
}

/// What follows `---` or `+++`.
struct Label<'a> {
    name: Name<'a>,
    /// A date or a revision.
    stamp: &'a [u8],
}

impl<'a> Label<'a> {
    fn parse(text: &'a [u8]) -> Result<Self, Fault> {
        let (name, stamp) = names::label(text)?;
        // Copying from a terminal turns the tab before the date into spaces.
        if stamp.is_empty()
            && matches!(name, Name::Borrowed(_))
            && let Some(at) = text.windows(DATE.len()).rposition(is_date)
        {
            return Ok(Self { name: text[..at].trim_ascii_end().into(), stamp: &text[at + 1..] });
        }
        Ok(Self { name, stamp: stamp.trim_ascii() })
    }

    /// `diff -N` dates an absent file to the epoch, in local time.
    fn says_absent(&self) -> bool {
        let stamps = ["1970-01-01 ", "1969-12-31 ", "(nonexistent)", "(revision 0)"];
        starts_with_any(self.stamp, &stamps)
            || (starts_with_any(self.stamp, &["Thu Jan  1 ", "Thu Jan 01 ", "Wed Dec 31 "])
                && [" 1970", " 1969"].iter().any(|year| split_once(self.stamp, year).is_some()))
    }
}

/// The shape of a date after a name, with `0` for any digit.
const DATE: &[u8] = b" 0000-00-00 00:00:00";

fn is_date(text: &[u8]) -> bool {
    let shape = text.iter().map(|byte| if byte.is_ascii_digit() { &b'0' } else { byte });
    shape.eq(DATE)
}

/// Whether `line` is a command like `3,4c3`, from `diff` without `-u`.
pub(super) fn is_edit_command(line: &[u8]) -> bool {
    let mut others = line.iter().filter(|byte| !matches!(byte, b'0'..=b'9' | b','));
    line.first().is_some_and(u8::is_ascii_digit)
        && matches!((others.next(), others.next()), (Some(b'a' | b'c' | b'd' | b'i'), None))
}
