//! From the names in headers, with their quotes and prefixes, to paths in the repository.

use std::borrow::Cow;

use super::cursor::{number, split_once};
use super::error::Fault;
use crate::{Content, FileChange, FileStatus, RepoPath};

/// A name without its quotes, but still with its prefix.
pub(super) type Name<'a> = Cow<'a, [u8]>;

/// Stands for the side on which a file does not exist.
pub(super) const NO_FILE: &[u8] = b"/dev/null";

/// The name that `text` starts with, and what follows it. Without quotes, a tab ends it.
fn leading(text: &[u8]) -> Result<(Name<'_>, &[u8]), Fault> {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        let (name, rest) = text.split_at(memchr::memchr(b'\t', text).unwrap_or(text.len()));
        return Ok((name.into(), rest));
    };
    let mut name = Vec::new();
    loop {
        let (byte, length) = match rest {
            [b'"', rest @ ..] => return Ok((name.into(), rest)),
            [b'\\', escape @ ..] => unescape(escape).ok_or(Fault::Name)?,
            [byte, ..] => (*byte, 1),
            [] => return Err(Fault::Name),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// The name after `---` or `+++`, and what follows it.
pub(super) fn label(text: &[u8]) -> Result<(Name<'_>, &[u8]), Fault> {
    match leading(text)? {
        // A tool puts a tab after a name that really ends so, and `patch` drops the spaces.
        (Name::Borrowed([.., b' ']), []) => Err(Fault::Padded),
        label => Ok(label),
    }
}

/// The byte that the text after a backslash stands for, and the length of the whole escape.
fn unescape(escape: &[u8]) -> Option<(u8, usize)> {
    let byte = match *escape.first()? {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        byte @ (b'"' | b'\\') => byte,
        _ => return Some((u8::try_from(number(escape.get(..3)?, 8)?).ok()?, 4)),
    };
    Some((byte, 2))
}

/// The name that is all of `text`.
pub(super) fn whole(text: &[u8]) -> Result<Name<'_>, Fault> {
    match leading(text)? {
        (name, []) => Ok(name),
        _ => Err(Fault::Name),
    }
}

/// The two names in `text`, either of which may contain the `separator` that joins them.
///
/// `old_length` is the length of the first name, where another header tells it.
pub(super) fn pair<'a>(
    text: &'a [u8],
    separator: &str,
    old_length: Option<usize>,
) -> Result<(Name<'a>, Name<'a>), Fault> {
    let gap = separator.as_bytes();
    let end = if text.starts_with(b"\"") {
        Some(text.len() - leading(text)?.1.len())
    } else if text.ends_with(b"\"") {
        memchr::memchr(b'"', text).and_then(|quote| quote.checked_sub(gap.len()))
    } else {
        old_length.or_else(|| end_of_repeated_path(text, gap)).or_else(|| {
            let (old, new) = split_once(text, separator)?;
            split_once(new, separator).is_none().then_some(old.len())
        })
    };
    let (old, rest) = end.and_then(|end| text.split_at_checked(end)).ok_or(Fault::Name)?;
    Ok((whole(old)?, whole(rest.strip_prefix(gap).ok_or(Fault::Name)?)?))
}

/// Where the first name ends, if both are one path with or without a prefix.
fn end_of_repeated_path(text: &[u8], gap: &[u8]) -> Option<usize> {
    let half = text.len().checked_sub(gap.len())? / 2;
    if text[half..].strip_prefix(gap) == Some(&text[..half]) {
        return Some(half);
    }
    // Each slash may end the second prefix, but the lengths fit for at most one: linear time.
    let mut slashes = memchr::memchr_iter(b'/', text);
    let mut previous = slashes.next()?;
    let start = previous + 1;
    for slash in slashes {
        let path = &text[slash + 1..];
        let end = start + path.len();
        if previous < end && end < slash {
            return (text[end..].starts_with(gap) && &text[start..end] == path).then_some(end);
        }
        previous = slash;
    }
    None
}

/// The first folder of a relative name, and the rest.
pub(super) fn split_prefix(name: &[u8]) -> Option<(&[u8], &[u8])> {
    split_once(name, "/").filter(|(prefix, _)| !prefix.is_empty())
}

/// Both names without their first folder if that differs, as `a/` and `b/` do. A first folder that
/// both share is a part of the path.
pub(super) fn without_prefixes<'a>(old: &'a [u8], new: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    match (split_prefix(old), split_prefix(new)) {
        (Some((first, old)), Some((second, new))) if first != second => (old, new),
        _ => (old, new),
    }
}

/// The path in the one spelling that path rules know.
pub(super) fn path(name: &[u8]) -> Result<RepoPath, Fault> {
    if name.starts_with(b"/") {
        return Err(Fault::OutsidePath);
    }
    let mut path = Vec::with_capacity(name.len());
    for component in name.split(|&byte| byte == b'/') {
        match component {
            b"" | b"." => {}
            b".." => return Err(Fault::OutsidePath),
            _ => {
                path.extend_from_slice(component);
                path.push(b'/');
            }
        }
    }
    // A tool written in C would end the name at a NUL, and so write another file.
    if path.pop().is_none() || path.contains(&0) {
        return Err(Fault::Name);
    }
    Ok(RepoPath::from_bytes(&path))
}

/// The change from `old` to `new`. A modified file with two names counts as renamed, so that path
/// rules see both.
pub(super) fn file_change(
    (old, new): (&[u8], &[u8]),
    status: FileStatus,
    content: Content,
) -> Result<FileChange, Fault> {
    let (old, new) = (path(old)?, path(new)?);
    let (status, old_path) = match (status, old == new) {
        (FileStatus::Added | FileStatus::Deleted | FileStatus::Modified, true) => (status, None),
        (FileStatus::Modified | FileStatus::Renamed, false) => (FileStatus::Renamed, Some(old)),
        (FileStatus::Copied, false) => (status, Some(old)),
        _ => return Err(Fault::Name),
    };
    Ok(FileChange { old_path, ..FileChange::new(new, status, content) })
}
