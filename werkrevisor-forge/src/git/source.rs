//! Whole files of the three snapshots of a comparison.

use std::collections::{BTreeMap, HashMap, hash_map};
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use gix::ObjectId;
use gix::objs::tree::EntryMode;
use werkrevisor_core::internal::text;
use werkrevisor_core::{FileMode, ReadError, RepoPath, Snapshot, Source, TreeFile};

use super::error::{GitError, Stop};
use super::objects::{Objects, SharedObjects};
use super::tree::{self, Delta, Entry};

/// The root tree of each snapshot. `None` is the empty tree.
#[derive(Clone, Copy)]
pub(super) struct Trees {
    pub(super) base_tip: Option<ObjectId>,
    pub(super) merge_base: Option<ObjectId>,
    pub(super) head: Option<ObjectId>,
}

/// Uncommitted work: what is at a path now, if anything.
type Overlay = BTreeMap<Vec<u8>, Option<Entry>>;
/// The trees that were read so far, each with its entries by name.
type Folders = HashMap<ObjectId, HashMap<Vec<u8>, (EntryMode, ObjectId)>>;

pub(super) struct Snapshots {
    objects: SharedObjects,
    trees: Trees,
    work: Overlay,
    folders: Mutex<Folders>,
}

impl Snapshots {
    pub(super) fn new(objects: SharedObjects, trees: Trees, work: &[Delta]) -> Self {
        let work = work.iter().map(|delta| (delta.path.clone(), delta.new)).collect();
        Self { objects, trees, work, folders: Mutex::default() }
    }

    fn state(&self, snapshot: Snapshot) -> (Option<ObjectId>, &Overlay) {
        static NO_WORK: Overlay = Overlay::new();
        match snapshot {
            Snapshot::BaseTip => (self.trees.base_tip, &NO_WORK),
            Snapshot::MergeBase => (self.trees.merge_base, &NO_WORK),
            Snapshot::Head => (self.trees.head, &self.work),
        }
    }

    fn entries(&self, snapshot: Snapshot) -> Result<BTreeMap<Vec<u8>, Entry>, ReadError> {
        let (root, work) = self.state(snapshot);
        let mut entries = tree::list(&self.objects.lock(), root).map_err(|stop| match stop {
            Stop::TooLarge(_) => ReadError::Failed("there are too many files to list".into()),
            Stop::Failed(error) => read_error(error),
        })?;
        for (path, entry) in work {
            match entry {
                Some(entry) => entries.insert(path.clone(), *entry),
                None => entries.remove(path),
            };
        }
        Ok(entries)
    }
}

impl Source for Snapshots {
    fn list(&self, snapshot: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        let entries = self.entries(snapshot)?;
        let files = entries.iter().filter(|(_, entry)| entry.is_file());
        Ok(files.map(|(path, _)| RepoPath::from_bytes(path)).collect())
    }

    fn read_bytes(
        &self,
        snapshot: Snapshot,
        path: &RepoPath,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ReadError> {
        let ((root, work), path) = (self.state(snapshot), path.as_bytes());
        let objects = self.objects.lock();
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = match work.get(path) {
            _ if has_work_below(work, path) => Err(ReadError::NotText),
            Some(entry) => entry.ok_or(ReadError::NotFound),
            None => find(&objects, &mut folders, root, path),
        }?;
        if entry.is_file() {
            read_blob(&objects, entry, max_bytes)
        } else {
            Err(ReadError::NotText)
        }
    }

    fn read(
        &self,
        snapshot: Snapshot,
        paths: &[&RepoPath],
        max_bytes: usize,
    ) -> Vec<Result<String, ReadError>> {
        let text = |path: &&RepoPath| match self.read_bytes(snapshot, path, max_bytes)? {
            bytes if text::is_binary(&bytes) => Err(ReadError::NotText),
            bytes => Ok(String::from_utf8(bytes)
                .unwrap_or_else(|it| text::decode(it.as_bytes()).into_owned())),
        };
        paths.iter().map(text).collect()
    }

    fn walk(
        &self,
        snapshot: Snapshot,
        max_bytes: usize,
        visit: &mut dyn FnMut(TreeFile<'_>) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        for (path, entry) in self.entries(snapshot)? {
            let bytes = match entry.mode {
                FileMode::Submodule => Vec::new(),
                _ => read_blob(&self.objects.lock(), entry, max_bytes)?,
            };
            let path = RepoPath::from_bytes(&path);
            if visit(TreeFile::new(&path, entry.mode, &bytes)).is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Whether uncommitted files make `path` a folder.
fn has_work_below(work: &Overlay, path: &[u8]) -> bool {
    let (first, end) = ([path, b"/"].concat(), [path, &[b'/' + 1]].concat());
    work.range(first..end).any(|(_, entry)| entry.is_some())
}

fn find(
    objects: &Objects,
    folders: &mut Folders,
    root: Option<ObjectId>,
    path: &[u8],
) -> Result<Entry, ReadError> {
    let (mut folder, mut found) = (root, None);
    for name in path.split(|&byte| byte == b'/') {
        let entries = match folders.entry(folder.ok_or(ReadError::NotFound)?) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(slot) => {
                let mut buffer = Vec::new();
                let entries = objects.tree(folder, &mut buffer).map_err(read_error)?.entries;
                let named =
                    entries.iter().map(|it| (it.filename.to_vec(), (it.mode, it.oid.into())));
                slot.insert(named.collect())
            }
        };
        let &(mode, id) = entries.get(name).ok_or(ReadError::NotFound)?;
        (folder, found) = (mode.is_tree().then_some(id), Entry::new(mode, id));
    }
    found.ok_or(ReadError::NotText)
}

fn read_blob(objects: &Objects, entry: Entry, max_bytes: usize) -> Result<Vec<u8>, ReadError> {
    if objects.size(entry.id).map_err(read_error)? > max_bytes as u64 {
        return Err(ReadError::TooLarge { max_bytes });
    }
    Ok(objects.blob(entry.id).map_err(read_error)?.into_owned())
}

fn read_error(error: GitError) -> ReadError {
    ReadError::Failed(error.to_string())
}
