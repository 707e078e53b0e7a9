//! The entry that `git diff --submodule=log` prints for a submodule.

use super::clean::after_colours;
use super::cursor::{Cursor, is_object_id, split_once, starts_with_any};
use super::error::DiffError;
use super::names;
use crate::{Content, FileChange, FileMode, FileStatus, Hunk, LineKind};

/// A line that starts with `Submodule`.
pub(super) struct Summary<'a> {
    name: &'a [u8],
    /// `None` on a side without the submodule, and on both if only its work tree changed.
    old: Option<&'a [u8]>,
    new: Option<&'a [u8]>,
}

impl<'a> Summary<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let line = line.strip_prefix(b"Submodule ")?;
        let dirty = line.strip_suffix(b" contains modified content");
        if let Some(name) = dirty.or(line.strip_suffix(b" contains untracked content")) {
            return Some(Self { name, old: None, new: None });
        }
        let mut line = line.strip_suffix(b":").unwrap_or(line);
        if line.ends_with(b")") {
            line = &line[..memchr::memmem::rfind(line, b" (")?];
        }
        let space = memchr::memrchr(b' ', line)?;
        let range = &line[space + 1..];
        let (old, new) = split_once(range, "...").or(split_once(range, ".."))?;
        let commit = |id: &'a [u8]| id.iter().any(|&digit| digit != b'0').then_some(id);
        let summary = Self { name: &line[..space], old: commit(old), new: commit(new) };
        (is_object_id(old) && is_object_id(new)).then_some(summary)
    }
}

/// Reads the entry, if one starts here, as the hunk that git prints without the option.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, DiffError> {
    let Some(mut summary) = cursor.peek().and_then(Summary::parse) else { return Ok(None) };
    let path = names::path(summary.name).map_err(|fault| cursor.error(fault))?;
    cursor.advance();
    while summary.old.or(summary.new).is_none()
        && let Some(next) = cursor.peek().and_then(Summary::parse)
        && next.name == summary.name
    {
        summary = next;
        cursor.advance();
    }
    while cursor.peek().is_some_and(|line| starts_with_any(after_colours(line), &["  >", "  <"])) {
        cursor.advance();
    }
    let mut hunk = Hunk::new(1, 1);
    for (kind, id) in [(LineKind::Removed, summary.old), (LineKind::Added, summary.new)] {
        if let Some(id) = id {
            hunk.push(kind, &[b"Subproject commit ", id, b"\n"].concat());
        }
    }
    let (status, hunks) = match (summary.old, summary.new) {
        (None, None) => (FileStatus::Modified, Vec::new()),
        (None, Some(_)) => (FileStatus::Added, vec![hunk]),
        (Some(_), None) => (FileStatus::Deleted, vec![hunk]),
        (Some(_), Some(_)) => (FileStatus::Modified, vec![hunk]),
    };
    Ok(Some(FileChange {
        old_mode: (status != FileStatus::Added).then_some(FileMode::Submodule),
        new_mode: (status != FileStatus::Deleted).then_some(FileMode::Submodule),
        ..FileChange::new(path, status, Content::Text(hunks))
    }))
}
