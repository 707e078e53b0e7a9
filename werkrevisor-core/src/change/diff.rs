//! Reading diff text.
//!
//! A line that the parser skipped would be a change that nobody reviews. So every line belongs to a
//! file's entry or to a commit's message, or it is an error.

mod clean;
mod commit;
mod cursor;
mod error;
mod files;
mod git;
mod hunks;
mod names;
mod plain;
mod series;
mod submodule;

use commit::Message;
use cursor::Cursor;
pub use error::DiffError;
use error::Fault;
use files::Files;
use series::Patch;

use crate::{Change, CommitChange, CommitId, FileChange, InputLimit};

impl Change {
    /// Reads a git diff, a plain unified diff, or the output of `git show`, `git log -p` or
    /// `git format-patch`, whose message becomes the title and the description.
    /// The patches of a series are joined, and all but the last are its history.
    ///
    /// Blank text is an empty change, and text beyond an [`InputLimit`] is [`Change::too_large`].
    ///
    /// ```
    /// use werkrevisor_core::Change;
    ///
    /// let change = Change::from_diff("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new\n")?;
    /// assert_eq!(change.files[0].path.as_str(), "x.py");
    /// # Ok::<(), werkrevisor_core::DiffError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The text is no such diff, is damaged, or leaves out a part of the change.
    pub fn from_diff(diff: impl AsRef<[u8]>) -> Result<Self, DiffError> {
        parse(diff.as_ref())
    }
}

fn parse(diff: &[u8]) -> Result<Change, DiffError> {
    if diff.len() > InputLimit::MAX_BYTES {
        return Ok(Change::too_large(InputLimit::Bytes));
    }
    let text = clean::as_printed(diff);
    if text.trim_ascii().is_empty() {
        return Ok(Change::default());
    }
    let mut cursor = Cursor::new(&text);
    if cursor.following().peek().is_none() && text.trim_ascii().contains(&b'\r') {
        return Err(cursor.error(Fault::CarriageReturns));
    }
    let mut files = Files::default();
    let mut message = Message::default();
    let (mut patches, mut earlier_files) = (Vec::new(), 0);
    let (mut patch_start, mut id) = (cursor, CommitId::default());
    while let Some(line) = cursor.peek() {
        if line.trim_ascii().is_empty() || (files.is_empty() && commit::is_diffstat(line)) {
            cursor.advance();
        } else if message.read(&mut cursor)? {
            files.start_commit();
        } else {
            let start = cursor;
            let stray = if files.is_empty() { Fault::NoDiff } else { Fault::stray(line) };
            let file = read_entry(&mut cursor)?.ok_or_else(|| start.error(stray))?;
            if let Some(next_id) = message.new_mail.take() {
                if !files.is_empty() {
                    earlier_files += files.len();
                    let commit = CommitChange::new(id, std::mem::take(&mut files).into_vec());
                    patches.push(Patch { start: patch_start, commit });
                }
                (patch_start, id) = (start, next_id);
            }
            files.add(file).map_err(|fault| start.error(fault))?;
            if earlier_files + files.len() > InputLimit::MAX_FILES {
                return Ok(Change::too_large(InputLimit::Files));
            }
        }
    }
    if files.is_empty() {
        return Err(cursor.error(Fault::NoFiles));
    }
    let (title, description) = message.into_title_and_description();
    patches.push(Patch { start: patch_start, commit: CommitChange::new(id, files.into_vec()) });
    Ok(Change { title, description, ..series::join(patches)? })
}

/// Reads what the diff says about one file, if that starts here.
fn read_entry(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, DiffError> {
    if let Some(file) = submodule::read(cursor)? {
        return Ok(Some(file));
    }
    let preamble = plain::Preamble::read(cursor);
    if let Some(fault) = cursor.peek().and_then(other_format) {
        return Err(cursor.error(fault));
    }
    match git::read(cursor)? {
        Some(file) => Ok(Some(file)),
        None => plain::read(cursor, &preamble),
    }
}

/// Why `line` cannot be reviewed, if it is from a form of diff that does not show a whole change.
fn other_format(line: &[u8]) -> Option<Fault> {
    let starts = |prefixes: &[&str]| cursor::starts_with_any(line, prefixes);
    if starts(&["diff --cc ", "diff --combined ", "@@@ "]) {
        Some(Fault::Combined)
    } else if starts(&["*** ", "********"]) || plain::is_edit_command(line) {
        Some(Fault::NotUnified)
    } else if starts(&["Only in ", "Common subdirectories: "]) {
        Some(Fault::OnlyIn)
    } else {
        None
    }
}
