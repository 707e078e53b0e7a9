//! Writes a snapshot into a workspace.

use std::ffi::OsStr;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::io::Errno;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_core::{FileMode, ReadError, RepoPath, Snapshot, Source, TreeFile};

use super::Workspace;
use super::account::Account;
use super::disk::BLOCK;
use super::folder::Folder;
use crate::BoxError;
use crate::mounts::TREE;

pub(super) fn export(
    source: &dyn Source,
    snapshot: Snapshot,
    is_wanted: &dyn Fn(&RepoPath) -> bool,
    workspace: &Workspace,
    account: Account,
    max_bytes: u64,
    cancelled: &AtomicBool,
) -> Result<(), BoxError> {
    let (tree, _) = workspace.locate(TREE).map_err(BoxError::doing("open a workspace"))?;
    let max_mib = max_bytes >> 20;
    let mut bytes = 0;
    let mut written = Ok(());
    let mut previous = Vec::new();
    let walked = source.walk(snapshot, max_bytes.try_into().unwrap_or(usize::MAX), &mut |file| {
        bytes += (file.bytes.len() as u64).max(1).next_multiple_of(BLOCK);
        bytes += new_folders(&previous, file.path.as_bytes()) * BLOCK;
        file.path.as_bytes().clone_into(&mut previous);
        written = if cancelled.load(Ordering::Relaxed) {
            Err(BoxError::Cancelled)
        } else if bytes > max_bytes {
            Err(BoxError::TreeTooLarge(max_mib))
        } else if !is_wanted(file.path) {
            Ok(())
        } else {
            // Only for the write: the account may not be able to read the repository.
            let _acting = account.act();
            write(&tree, file)
        };
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    written?;
    walked.map_err(|error| match error {
        ReadError::TooLarge { .. } => BoxError::TreeTooLarge(max_mib),
        error => error.into(),
    })?;
    workspace.usage.lock().unwrap_or_else(PoisonError::into_inner).settle(&tree, bytes);
    Ok(())
}

/// How many folders lead to `path` and not to the one before it. A small tree can name very many.
fn new_folders(previous: &[u8], path: &[u8]) -> u64 {
    let shared = previous.iter().zip(path).take_while(|(a, b)| a == b).count();
    path[shared..].iter().filter(|byte| **byte == b'/').count() as u64
}

fn write(tree: &Folder, file: TreeFile) -> Result<(), BoxError> {
    let bad = |fault| BoxError::BadEntry {
        path: shorten(&printable(file.path.as_str()), 200).into_owned(),
        fault,
    };
    let is_plain =
        |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git");
    if !file.path.as_bytes().split(|byte| *byte == b'/').all(is_plain) {
        return Err(bad("leads out of the tree or into `.git`"));
    }
    let path = Path::new(OsStr::from_bytes(file.path.as_bytes()));
    let written = match file.mode {
        FileMode::Regular => tree.make_file(path, 0o644, file.bytes),
        FileMode::Executable => tree.make_file(path, 0o755, file.bytes),
        FileMode::Symlink => tree.make_link(path, file.bytes),
        FileMode::Submodule => tree.make_folder(path).map(drop),
    };
    written.map_err(|error: io::Error| match Errno::from_io_error(&error) {
        Some(Errno::EXIST) => bad("is there twice"),
        Some(Errno::LOOP | Errno::NOTDIR) => bad("lies below a file or a symbolic link"),
        Some(Errno::NAMETOOLONG | Errno::INVAL | Errno::NOENT) => {
            bad("has a name or a target that no file can have")
        }
        _ => BoxError::doing("write the tree")(error),
    })
}
