//! What a tree held after its install, to undo what later commands leave in it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::jail::Workspace;
use crate::mounts::TREE;

/// Installed packages and build products. They are large, and their tools keep them right.
const KEPT: &[&str] = &["node_modules", "target", ".venv", "venv", ".gradle", "__pycache__"];
const MAX_ENTRIES: usize = 200_000;
const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_TOTAL_BYTES: usize = 1 << 30;

/// Each path with what it held. None for a tree that is too large to look through.
pub(super) struct Inventory(Option<HashMap<String, Entry>>);

#[derive(PartialEq, Eq)]
enum Entry {
    Folder,
    /// The hash of its content.
    File(u64),
    /// A link, or a very large file.
    Other,
}

impl Inventory {
    pub(super) fn of(workspace: &Workspace) -> Self {
        Self(walk(workspace, |_| true))
    }

    /// Removes what is new, and tells whether the tree is then as it was.
    pub(super) fn restore(&self, workspace: &Workspace) -> bool {
        let Some(before) = &self.0 else { return false };
        let stays = |path: &str| before.contains_key(path) || workspace.remove(path).is_err();
        walk(workspace, stays).is_some_and(|now| now == *before)
    }
}

fn walk(workspace: &Workspace, counts: impl Fn(&str) -> bool) -> Option<HashMap<String, Entry>> {
    let mut entries = HashMap::new();
    let mut bytes_left = MAX_TOTAL_BYTES;
    let mut pending = vec![TREE.to_owned()];
    while let Some(path) = pending.pop() {
        let entry = if let Ok(Some(names)) = workspace.list(&path) {
            let names = names.iter().filter(|name| !KEPT.contains(&name.as_str()));
            pending.extend(names.map(|name| format!("{path}/{name}")).filter(|it| counts(it)));
            Entry::Folder
        } else if let Ok(bytes) = workspace.read(&path, MAX_FILE_BYTES) {
            bytes_left = bytes_left.checked_sub(bytes.len())?;
            let mut hasher = DefaultHasher::new();
            bytes.hash(&mut hasher);
            Entry::File(hasher.finish())
        } else {
            Entry::Other
        };
        entries.insert(path, entry);
        if entries.len() + pending.len() > MAX_ENTRIES {
            return None;
        }
    }
    Some(entries)
}
