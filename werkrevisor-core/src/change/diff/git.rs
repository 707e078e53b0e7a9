//! An entry that starts with `diff --git`.

use super::cursor::{Cursor, is_object_id, number, split_once};
use super::error::{DiffError, Fault};
use super::hunks;
use super::names::{self, NO_FILE, Name};
use crate::{BinaryFormat, Content, FileChange, FileMode, FileStatus, Side};

/// The id of the empty file, by SHA-1 and by SHA-256.
const EMPTY_BLOBS: [&[u8]; 2] = [
    b"e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    b"473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

/// Reads the entry, if one starts here.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, DiffError> {
    let start = *cursor;
    let Some(both_names) = cursor.take("diff --git ") else { return Ok(None) };
    let mut header = Header::default();
    while let Some(line) = cursor.peek()
        && header.read_line(line).map_err(|fault| cursor.error(fault))?
    {
        cursor.advance();
    }
    let content = if cursor.at("--- ") {
        header.read_labels(cursor)?;
        Content::Text(hunks::read(cursor)?)
    } else if cursor.at("Binary files ") && cursor.peek().is_some_and(|it| it.ends_with(b" differ"))
    {
        cursor.advance();
        Content::Binary(BinaryFormat::Unknown)
    } else if cursor.take("GIT binary patch").is_some() {
        skip_binary_patch(cursor)?;
        Content::Binary(BinaryFormat::Unknown)
    } else if header.needs_no_content(cursor.peek().is_none()) {
        Content::Text(Vec::new())
    } else {
        return Err(cursor.error(Fault::ShortEntry));
    };
    header.into_file(both_names, content).map(Some).map_err(|fault| start.error(fault))
}

/// What the lines between `diff --git` and the content say.
#[derive(Default)]
struct Header<'a> {
    status: Option<FileStatus>,
    old_mode: Option<FileMode>,
    new_mode: Option<FileMode>,
    /// The mode of both sides.
    index_mode: Option<FileMode>,
    blobs: Option<[&'a [u8]; 2]>,
    similarity: Option<&'a [u8]>,
    /// The paths of a rename or a copy, which have no prefix.
    from: Option<Name<'a>>,
    to: Option<Name<'a>>,
    /// The names after `---` and `+++`, for the sides that exist.
    old_label: Option<Name<'a>>,
    new_label: Option<Name<'a>>,
}

impl<'a> Header<'a> {
    /// Takes in `line` and returns whether it is a header line.
    fn read_line(&mut self, line: &'a [u8]) -> Result<bool, Fault> {
        let after = |prefix: &str| line.strip_prefix(prefix.as_bytes());
        if let Some(octal) = after("old mode ") {
            set(&mut self.old_mode, mode(octal)?)?;
        } else if let Some(octal) = after("new mode ") {
            set(&mut self.new_mode, mode(octal)?)?;
        } else if let Some(octal) = after("deleted file mode ") {
            set(&mut self.status, FileStatus::Deleted)?;
            set(&mut self.old_mode, mode(octal)?)?;
        } else if let Some(octal) = after("new file mode ") {
            set(&mut self.status, FileStatus::Added)?;
            set(&mut self.new_mode, mode(octal)?)?;
        } else if let Some(name) = after("rename from ").or(after("rename old ")) {
            set(&mut self.status, FileStatus::Renamed)?;
            set(&mut self.from, names::whole(name)?)?;
        } else if let Some(name) = after("rename to ").or(after("rename new ")) {
            set(&mut self.status, FileStatus::Renamed)?;
            set(&mut self.to, names::whole(name)?)?;
        } else if let Some(name) = after("copy from ") {
            set(&mut self.status, FileStatus::Copied)?;
            set(&mut self.from, names::whole(name)?)?;
        } else if let Some(name) = after("copy to ") {
            set(&mut self.status, FileStatus::Copied)?;
            set(&mut self.to, names::whole(name)?)?;
        } else if let Some(percent) = after("similarity index ").or(after("dissimilarity index ")) {
            set(&mut self.similarity, percent)?;
        } else if let Some(index) = after("index ") {
            let (blobs, octal) = split_once(index, " ").unwrap_or((index, b""));
            set(&mut self.blobs, split_once(blobs, "..").ok_or(Fault::FileHeader)?.into())?;
            if !octal.is_empty() {
                set(&mut self.index_mode, mode(octal)?)?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn read_labels(&mut self, cursor: &mut Cursor<'a>) -> Result<(), DiffError> {
        for (marker, label, status_without_file) in [
            ("--- ", &mut self.old_label, FileStatus::Added),
            ("+++ ", &mut self.new_label, FileStatus::Deleted),
        ] {
            let line = *cursor;
            let text = cursor.take(marker).ok_or(line.error(Fault::ShortEntry))?;
            let (name, _) = names::label(text).map_err(|fault| line.error(fault))?;
            if name == NO_FILE {
                set(&mut self.status, status_without_file).map_err(|fault| line.error(fault))?;
            } else {
                *label = Some(name);
            }
        }
        Ok(())
    }

    /// Whether the header is a whole entry: an empty file, a pure rename or copy, or a mode change.
    fn needs_no_content(&self, text_ends: bool) -> bool {
        let is_empty = |id| is_object_id(id) && EMPTY_BLOBS.iter().any(|blob| blob.starts_with(id));
        match (self.status, self.blobs) {
            (Some(FileStatus::Added), Some([_, id]))
            | (Some(FileStatus::Deleted), Some([id, _])) => is_empty(id),
            (_, Some(_)) => false,
            // Mercurial prints no `index` line.
            (Some(FileStatus::Added | FileStatus::Deleted), None) => !text_ends,
            (Some(_), None) => {
                self.to.is_some() && self.similarity.is_none_or(|percent| percent == b"100%")
            }
            (None, None) => {
                self.old_mode.is_some() && self.new_mode.is_some() && self.similarity.is_none()
            }
        }
    }

    fn into_file(self, both_names: &[u8], content: Content) -> Result<FileChange, Fault> {
        let (old, new) = names::pair(both_names, " ", self.old_name_length(both_names))?;
        // Tools differ in which header they believe, so all must agree.
        let agrees = |label: &Option<Name<'_>>, name| label.as_deref().is_none_or(|it| it == name);
        let is_path = |name: &[u8], path: &[u8]| {
            name == path || names::split_prefix(name).is_some_and(|(_, rest)| rest == path)
        };
        if !agrees(&self.old_label, &*old) || !agrees(&self.new_label, &*new) {
            return Err(Fault::Name);
        }
        let paths = match (self.from.as_deref(), self.to.as_deref()) {
            (None, None) => names::without_prefixes(&old, &new),
            (Some(from), Some(to)) if is_path(&old, from) && is_path(&new, to) => (from, to),
            _ => return Err(Fault::Name),
        };
        let mut file =
            names::file_change(paths, self.status.unwrap_or(FileStatus::Modified), content)?;
        for (side, mode) in [(Side::Old, self.old_mode), (Side::New, self.new_mode)] {
            let is_shown = mode.is_some() || hunks::have_lines(file.hunks(), side);
            if is_shown && file.path_on(side).is_none() {
                return Err(Fault::FileHeader);
            }
        }
        file.old_mode = file.path_on(Side::Old).and(self.old_mode.or(self.index_mode));
        file.new_mode = file.path_on(Side::New).and(self.new_mode.or(self.index_mode));
        Ok(file)
    }

    /// The length of the first of `both_names`, if another line tells it.
    fn old_name_length(&self, both_names: &[u8]) -> Option<usize> {
        if let Some(label) = &self.old_label {
            return Some(label.len());
        }
        let (from, to) = (self.from.as_ref()?, self.to.as_ref()?);
        if both_names.len() == from.len() + 1 + to.len() {
            return Some(from.len());
        }
        Some(names::split_prefix(both_names)?.0.len() + 1 + from.len())
    }
}

/// Fills `slot`, unless an earlier line said something else.
fn set<T: PartialEq>(slot: &mut Option<T>, value: T) -> Result<(), Fault> {
    if slot.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(Fault::FileHeader);
    }
    *slot = Some(value);
    Ok(())
}

fn mode(octal: &[u8]) -> Result<FileMode, Fault> {
    match number(octal.trim_ascii_end(), 8) {
        Some(bits @ 0o100_000..=0o107_777) if bits & 0o100 == 0 => Ok(FileMode::Regular),
        Some(0o100_000..=0o107_777) => Ok(FileMode::Executable),
        Some(0o120_000..=0o127_777) => Ok(FileMode::Symlink),
        Some(0o160_000) => Ok(FileMode::Submodule),
        _ => Err(Fault::FileHeader),
    }
}

/// Skips the block that makes the new content and the one that makes the old.
fn skip_binary_patch(cursor: &mut Cursor<'_>) -> Result<(), DiffError> {
    for is_first in [true, false] {
        if cursor.take("literal ").or_else(|| cursor.take("delta ")).is_none() {
            return if is_first { Err(cursor.error(Fault::BinaryPatch)) } else { Ok(()) };
        }
        let has_data = cursor.peek().is_some_and(is_base85_line);
        while cursor.peek().is_some_and(is_base85_line) {
            cursor.advance();
        }
        // A blank line ends a block; at the end of the text a shell may have trimmed it.
        if !has_data || !cursor.peek().map_or(!is_first, <[u8]>::is_empty) {
            return Err(cursor.error(Fault::BinaryPatch));
        }
        cursor.advance();
    }
    Ok(())
}

/// A letter counts the bytes of the line, and five digits stand for four bytes.
fn is_base85_line(line: &[u8]) -> bool {
    let bytes = match line.first() {
        Some(letter @ b'A'..=b'Z') => letter - b'A' + 1,
        Some(letter @ b'a'..=b'z') => letter - b'a' + 27,
        _ => return false,
    };
    line.len() == 1 + usize::from(bytes).div_ceil(4) * 5 && line.iter().all(u8::is_ascii_graphic)
}
