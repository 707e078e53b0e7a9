//! Joining the patches of a series into one change.

use std::collections::{HashMap, HashSet};

use super::cursor::Cursor;
use super::error::{DiffError, Fault};
use crate::{
    BinaryFormat, Change, CommitChange, Content, FileChange, FileStatus, Hunk, Line, LineKind,
    RepoPath, Side,
};

/// One mail of `git format-patch`.
pub(super) struct Patch<'a> {
    /// Where its first file begins.
    pub(super) start: Cursor<'a>,
    pub(super) commit: CommitChange,
}

/// What one patch does to a file.
type Step<'p, 'a> = (&'p FileChange, Cursor<'a>);

/// The change from before the first patch to after the last, with the steps as its history.
pub(super) fn join(mut patches: Vec<Patch<'_>>) -> Result<Change, DiffError> {
    if patches.len() == 1 {
        return Ok(Change::new(patches.remove(0).commit.files));
    }
    let (mut files, mut paths) = (Vec::new(), HashSet::new());
    for steps in steps_by_file(&patches) {
        let Some(file) = join_steps(&steps)? else { continue };
        if steps.len() > 1 && is_unchanged(&file) {
            continue;
        }
        if !paths.insert(file.path.clone()) {
            return Err(steps[0].1.error(Fault::ChangedTwice));
        }
        files.push(file);
    }
    patches.pop();
    let mut change = Change::new(files);
    change.history.commits = patches.into_iter().map(|patch| patch.commit).collect();
    Ok(change)
}

/// Follows each file through its renames.
fn steps_by_file<'p, 'a>(patches: &'p [Patch<'a>]) -> Vec<Vec<Step<'p, 'a>>> {
    let (mut all, mut by_path) = (Vec::<Vec<Step>>::new(), HashMap::<&RepoPath, usize>::new());
    for Patch { start, commit } in patches {
        // All names are given up before any is taken, since a patch may swap two.
        let earlier = commit.files.iter().map(|file| match file.status {
            FileStatus::Copied => None,
            _ => by_path.remove(file.old_path.as_ref().unwrap_or(&file.path)),
        });
        for (file, earlier) in commit.files.iter().zip(Vec::from_iter(earlier)) {
            let index = earlier.unwrap_or(all.len());
            all.resize_with(all.len().max(index + 1), Vec::new);
            all[index].push((file, *start));
            by_path.insert(&file.path, index);
        }
    }
    all
}

/// Halving keeps a long series from reading the first patch once for each later one.
fn join_steps(steps: &[Step<'_, '_>]) -> Result<Option<FileChange>, DiffError> {
    if steps.len() < 2 {
        return Ok(steps.first().map(|(file, _)| (*file).clone()));
    }
    let (early, late) = steps.split_at(steps.len() / 2);
    match (join_steps(early)?, join_steps(late)?) {
        (Some(first), Some(second)) => {
            join_files(first, second).map_err(|fault| late[0].1.error(fault))
        }
        (first, second) => Ok(first.or(second)),
    }
}

fn is_unchanged(file: &FileChange) -> bool {
    file.status == FileStatus::Modified
        && file.old_mode == file.new_mode
        && file.content == Content::Text(Vec::new())
}

/// Nothing, if the file comes and goes.
fn join_files(first: FileChange, second: FileChange) -> Result<Option<FileChange>, Fault> {
    use FileStatus::{Added, Copied, Deleted, Modified, Renamed};
    if (first.status == Deleted) != (second.status == Added) {
        return Err(Fault::OutOfOrder);
    }
    let origin = first.path_on(Side::Old).unwrap_or(&first.path).clone();
    let (status, path, old_path) = match (first.status, second.status) {
        (Added | Copied, Deleted) => return Ok(None),
        (Added | Copied, _) => (first.status, second.path, first.old_path),
        (_, Deleted) => (Deleted, origin, None),
        _ if origin == second.path => (Modified, origin, None),
        _ => (Renamed, second.path, Some(origin)),
    };
    let content = match (first.content, second.content) {
        (Content::Text(first), Content::Text(second)) => {
            Content::Text(join_hunks(&first, &second)?)
        }
        (Content::Text(none), only) | (only, Content::Text(none)) if none.is_empty() => only,
        // Text may have come in by a binary patch, so it does not pass as an image.
        _ => Content::Binary(BinaryFormat::Other),
    };
    let mut file = FileChange::new(path, status, content);
    file.old_path = old_path;
    file.binary_id = second.binary_id.or(first.binary_id);
    // A plain rename names no mode.
    file.old_mode = if status == Added { None } else { first.old_mode.or(second.old_mode) };
    file.new_mode = if status == Deleted { None } else { second.new_mode.or(first.new_mode) };
    Ok(Some(file))
}

/// Each line with its place in the version on `side`: that line's number, and whether it is that
/// line or stands before it.
fn placed(hunks: &[Hunk], side: Side) -> impl Iterator<Item = ((u32, bool), Line<'_>)> {
    hunks.iter().flat_map(move |hunk| {
        hunk.lines().scan(hunk.range(side).start, move |next, line| {
            let place = (*next, line.number(side).is_some());
            *next = next.saturating_add(u32::from(place.1));
            Some((place, line))
        })
    })
}

/// Walks both diffs along the version between them.
fn join_hunks(first: &[Hunk], second: &[Hunk]) -> Result<Vec<Hunk>, Fault> {
    let (mut first, mut second) =
        (placed(first, Side::New).peekable(), placed(second, Side::Old).peekable());
    let (mut hunks, mut hunk, mut next) = (Vec::new(), Hunk::new(1, 1), 1);
    while let Some(place) = first.peek().into_iter().chain(second.peek()).map(|it| it.0).min() {
        let (number, is_between) = place;
        if number > next {
            let [old, new] = [Side::Old, Side::New]
                .map(|side| hunk.range(side).end.saturating_add(number - next));
            hunks.push(std::mem::replace(&mut hunk, Hunk::new(old, new)));
        }
        next = number.saturating_add(u32::from(is_between));
        let early = first.next_if(|it| it.0 == place);
        let late = second.next_if(|it| it.0 == place && (is_between || early.is_none()));
        let line = match (early.map(|it| it.1), late.map(|it| it.1)) {
            (Some(early), Some(late)) if early.text != late.text => return Err(Fault::OutOfOrder),
            (Some(early), Some(late)) => match (early.kind, late.kind) {
                (LineKind::Added, LineKind::Removed) => None,
                (LineKind::Added, _) => Some(early),
                _ => Some(late),
            },
            (early, late) => early.or(late),
        };
        line.into_iter().for_each(|line| hunk.push_line(line));
    }
    hunks.push(hunk);
    hunks.retain(|hunk| hunk.added() > 0 || hunk.removed() > 0);
    Ok(hunks)
}
