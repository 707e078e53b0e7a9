//! Which paths differ between two trees.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use gix::ObjectId;
use gix::objs::tree::{EntryKind, EntryMode, EntryRef, name_order};
use werkrevisor_core::{FileMode, InputLimit};

use super::error::Stop;
use super::objects::Objects;

/// What is stored at a path that is no folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) mode: FileMode,
    pub(super) id: ObjectId,
}

impl Entry {
    /// `None` for a folder.
    pub(super) fn new(mode: EntryMode, id: ObjectId) -> Option<Self> {
        let mode = match mode.kind() {
            EntryKind::Tree => return None,
            EntryKind::Blob => FileMode::Regular,
            EntryKind::BlobExecutable => FileMode::Executable,
            EntryKind::Link => FileMode::Symlink,
            EntryKind::Commit => FileMode::Submodule,
        };
        Some(Self { mode, id })
    }

    /// Whether it is a regular or an executable file.
    pub(super) fn is_file(self) -> bool {
        matches!(self.mode, FileMode::Regular | FileMode::Executable)
    }
}

/// A path that differs between two states.
#[derive(Clone, Debug)]
pub(super) struct Delta {
    pub(super) path: Vec<u8>,
    /// Where `old` was, once the delta is known to be a rename.
    pub(super) old_path: Option<Vec<u8>>,
    pub(super) old: Option<Entry>,
    pub(super) new: Option<Entry>,
}

impl Delta {
    pub(super) fn new(path: Vec<u8>, old: Option<Entry>, new: Option<Entry>) -> Self {
        Self { path, old_path: None, old, new }
    }
}

/// Until renames are paired up, each counts twice.
pub(super) const MAX_DELTAS: usize = 2 * InputLimit::MAX_FILES;

/// Bounds a walk. A few trees that name each other many times over can stand for billions of paths.
struct Budget {
    deltas: usize,
    path_bytes: usize,
}

/// What opening a folder counts for in [`Budget::path_bytes`], beside its path.
const FOLDER_COST: usize = 256;

/// The paths that differ, in no particular order. `None` is the empty tree.
pub(super) fn diff(
    objects: &Objects,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
) -> Result<Vec<Delta>, Stop> {
    walk(objects, old, new, Budget { deltas: MAX_DELTAS, path_bytes: InputLimit::MAX_BYTES })
}

/// All paths of a tree.
pub(super) fn list(
    objects: &Objects,
    tree: Option<ObjectId>,
) -> Result<BTreeMap<Vec<u8>, Entry>, Stop> {
    let all = walk(objects, None, tree, Budget { deltas: 4_000_000, path_bytes: 512 << 20 })?;
    Ok(all.into_iter().filter_map(|delta| Some((delta.path, delta.new?))).collect())
}

/// The effect of `first` and then `second`, sorted by path.
pub(super) fn compose(mut first: Vec<Delta>, second: Vec<Delta>) -> Vec<Delta> {
    if second.is_empty() {
        first.sort_by(|a, b| a.path.cmp(&b.path));
        return first;
    }
    let mut sides = BTreeMap::new();
    for delta in first.into_iter().chain(second) {
        sides.entry(delta.path).or_insert((delta.old, None)).1 = delta.new;
    }
    let changed = sides.into_iter().filter(|(_, (old, new))| old != new);
    changed.map(|(path, (old, new))| Delta::new(path, old, new)).collect()
}

fn walk(
    objects: &Objects,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
    mut budget: Budget,
) -> Result<Vec<Delta>, Stop> {
    let mut deltas = Vec::new();
    let (mut old_buffer, mut new_buffer) = (Vec::new(), Vec::new());
    let mut folders = vec![(Vec::new(), old, new)];
    while let Some((folder, old, new)) = folders.pop() {
        let old = objects.tree(old, &mut old_buffer)?;
        let new = objects.tree(new, &mut new_buffer)?;
        for (old, new) in by_name(&old.entries, &new.entries) {
            let stored = |entry: &EntryRef| (entry.mode.kind(), entry.oid.to_owned());
            if old.map(stored) == new.map(stored) {
                continue;
            }
            let Some(either) = old.or(new) else { continue };
            let mut path = [folder.as_slice(), either.filename].concat();
            let cost = path.len() + if either.mode.is_tree() { FOLDER_COST } else { 0 };
            if either.mode.is_tree() {
                path.push(b'/');
                let id = |entry: &EntryRef| entry.oid.to_owned();
                folders.push((path, old.map(id), new.map(id)));
            } else {
                let entry = |entry: &EntryRef| Entry::new(entry.mode, entry.oid.to_owned());
                deltas.push(Delta::new(path, old.and_then(entry), new.and_then(entry)));
            }
            if deltas.len() > budget.deltas || cost > budget.path_bytes {
                return Err(Stop::TooLarge(InputLimit::Files));
            }
            budget.path_bytes -= cost;
        }
    }
    Ok(deltas)
}

/// Pairs up the entries of two trees. A folder never pairs with a file of its name.
fn by_name<'a>(
    old: &'a [EntryRef<'a>],
    new: &'a [EntryRef<'a>],
) -> impl Iterator<Item = (Option<&'a EntryRef<'a>>, Option<&'a EntryRef<'a>>)> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (None, None) => return None,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(a), Some(b)) => {
                // Only a forged name with a slash in it can tie with a folder.
                name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree())
                    .then(a.mode.is_tree().cmp(&b.mode.is_tree()))
            }
        };
        Some((old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())))
    })
}
