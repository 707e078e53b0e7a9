//! Loads what changed in each file, within the limits of a review.

use std::borrow::Cow;
use std::cmp::Reverse;

use werkrevisor_core::internal::text;
use werkrevisor_core::{
    BinaryFormat, Content, FileChange, FileMode, FileStatus, InputLimit, RepoPath,
};

use super::error::{GitError, Stop};
use super::hunks;
use super::objects::Objects;
use super::tree::{Delta, Entry};

const MAX_DIFF_BYTES: u64 = InputLimit::MAX_BYTES as u64;
/// A larger text is not loaded, however little of it may have changed.
const MAX_TEXT_BYTES: u64 = InputLimit::MAX_TEXT_BYTES as u64;
const TOO_MANY_BYTES: Stop = Stop::TooLarge(InputLimit::Bytes);

pub(super) fn load(objects: &Objects, deltas: Vec<Delta>) -> Result<Vec<FileChange>, Stop> {
    if deltas.len() > InputLimit::MAX_FILES {
        return Err(Stop::TooLarge(InputLimit::Files));
    }
    let edits = deltas.iter().map(|delta| Edit::new(objects, delta));
    let edits = edits.collect::<Result<Vec<_>, _>>()?;
    check_growth(objects, &edits)?;

    let mut files = Vec::with_capacity(deltas.len());
    let mut diff_bytes = 0;
    for (delta, edit) in deltas.into_iter().zip(edits) {
        let file = file_change(delta, edit.content(objects)?);
        diff_bytes += file.hunks().iter().map(|hunk| hunk.body().len()).sum::<usize>();
        if diff_bytes > InputLimit::MAX_BYTES {
            return Err(TOO_MANY_BYTES);
        }
        files.push(file);
    }
    Ok(files)
}

/// Refuses a change by its sizes alone: a diff holds at least the bytes that a text gained or lost.
fn check_growth(objects: &Objects, edits: &[Edit]) -> Result<(), Stop> {
    let mut possible: u128 = edits.iter().map(|edit| u128::from(edit.growth())).sum();
    let mut largest_first: Vec<_> = edits.iter().collect();
    largest_first.sort_by_key(|edit| Reverse(edit.growth()));
    let mut certain = 0_u64;
    for edit in largest_first {
        if possible <= MAX_DIFF_BYTES.into() {
            break;
        }
        if edit.old.is_binary(objects)? || edit.new.is_binary(objects)? {
            possible -= u128::from(edit.growth());
        } else {
            certain = certain.saturating_add(edit.growth());
        }
        if certain > MAX_DIFF_BYTES {
            return Err(TOO_MANY_BYTES);
        }
    }
    Ok(())
}

fn file_change(delta: Delta, content: Content) -> FileChange {
    let status = match (delta.old, delta.new, &delta.old_path) {
        (None, _, _) => FileStatus::Added,
        (_, None, _) => FileStatus::Deleted,
        (_, _, Some(_)) => FileStatus::Renamed,
        (_, _, None) => FileStatus::Modified,
    };
    let mut file = FileChange::new(RepoPath::from_bytes(&delta.path), status, content);
    file.old_path = delta.old_path.as_deref().map(RepoPath::from_bytes);
    if matches!(file.content, Content::Binary(_)) {
        file.binary_id = delta.new.or(delta.old).map(|entry| entry.id.to_string());
    }
    file.old_mode = delta.old.map(|entry| entry.mode);
    file.new_mode = delta.new.map(|entry| entry.mode);
    file
}

/// Whether unchanged binary content gets another extension or mode. That counts as a change, or
/// bytes that came in as an image could become a script without anybody having seen them.
fn is_repurposed_binary(objects: &Objects, delta: &Delta) -> Result<bool, GitError> {
    let extension = |path: &[u8]| RepoPath::from_bytes(path).extension();
    let is_repurposed =
        delta.old_path.as_deref().is_some_and(|old| extension(old) != extension(&delta.path))
            || delta.old.map(|entry| entry.mode) != delta.new.map(|entry| entry.mode);
    Ok(is_repurposed && Version::new(objects, delta.new)?.is_binary(objects)?)
}

/// The two versions of a file's content. Both are absent if it did not change.
#[derive(Default)]
struct Edit {
    old: Version,
    new: Version,
}

impl Edit {
    fn new(objects: &Objects, delta: &Delta) -> Result<Self, GitError> {
        let content = |entry: Entry| (entry.id, entry.mode == FileMode::Submodule);
        if delta.old.map(content) == delta.new.map(content)
            && !is_repurposed_binary(objects, delta)?
        {
            return Ok(Self::default());
        }
        Ok(Self { old: Version::new(objects, delta.old)?, new: Version::new(objects, delta.new)? })
    }

    fn growth(&self) -> u64 {
        self.old.size().abs_diff(self.new.size())
    }

    fn content(&self, objects: &Objects) -> Result<Content, Stop> {
        let (old, new) = (self.old.start(objects)?, self.new.start(objects)?);
        if text::is_binary(&old) || text::is_binary(&new) {
            let latest = if matches!(self.new, Version::Absent) { &old } else { &new };
            return Ok(Content::Binary(BinaryFormat::of(latest)));
        }
        let (old, new) = (self.old.complete(objects, old)?, self.new.complete(objects, new)?);
        Ok(Content::Text(hunks::between(&old, &new)))
    }
}

/// The content of a path on one side.
#[derive(Clone, Copy, Default)]
enum Version {
    #[default]
    Absent,
    Submodule(gix::ObjectId),
    Blob {
        id: gix::ObjectId,
        size: u64,
    },
}

impl Version {
    fn new(objects: &Objects, entry: Option<Entry>) -> Result<Self, GitError> {
        Ok(match entry {
            None => Self::Absent,
            Some(Entry { mode: FileMode::Submodule, id }) => Self::Submodule(id),
            Some(Entry { id, .. }) => Self::Blob { id, size: objects.size(id)? },
        })
    }

    fn size(self) -> u64 {
        match self {
            Self::Blob { size, .. } => size,
            Self::Absent | Self::Submodule(_) => 0,
        }
    }

    fn is_binary(self, objects: &Objects) -> Result<bool, GitError> {
        Ok(text::is_binary(&self.start(objects)?))
    }

    /// Enough of the content to tell its format.
    fn start(self, objects: &Objects) -> Result<Cow<'_, [u8]>, GitError> {
        match self {
            Self::Absent => Ok(Cow::default()),
            Self::Submodule(id) => Ok(format!("Subproject commit {id}\n").into_bytes().into()),
            Self::Blob { id, size } => objects.blob_start(id, size),
        }
    }

    /// All of the content, which `start` often is already.
    fn complete<'a>(
        self,
        objects: &'a Objects,
        start: Cow<'a, [u8]>,
    ) -> Result<Cow<'a, [u8]>, Stop> {
        match self {
            Self::Blob { size, .. } if size > MAX_TEXT_BYTES => {
                Err(Stop::TooLarge(InputLimit::Text))
            }
            Self::Blob { id, size } if size > start.len() as u64 => Ok(objects.blob(id)?),
            _ => Ok(start),
        }
    }
}
