use std::ops::ControlFlow;

use werkrevisor_core::{FileMode, ReadError, RepoPath, TreeFile};

use super::*;
use crate::mounts::{CACHE, TREE};

struct Tree<'a>(&'a [(&'a str, FileMode, &'a str)]);

impl Source for Tree<'_> {
    fn list(&self, _: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        Err(ReadError::NoRepository)
    }

    fn read(&self, _: Snapshot, _: &[&RepoPath], _: usize) -> Vec<Result<String, ReadError>> {
        Vec::new()
    }

    fn walk(
        &self,
        _: Snapshot,
        _: usize,
        visit: &mut dyn FnMut(TreeFile<'_>) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        let _ = self.0.iter().try_for_each(|&(path, mode, text)| {
            visit(TreeFile::new(&path.into(), mode, text.as_bytes()))
        });
        Ok(())
    }
}

fn jail_in(dir: &tempfile::TempDir, more: &str) -> Jail {
    jail(&format!("sandbox.dir = {:?}\n{more}", dir.path()))
}

fn entries(dir: &tempfile::TempDir) -> usize {
    dir.path().read_dir().unwrap().count()
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_export_keeps_modes_and_links_and_can_be_changed() {
    let jail = jail("");
    let tree = Tree(&[
        ("a/b/data", FileMode::Regular, "text\n"),
        ("link", FileMode::Symlink, "a/b/data"),
        ("run", FileMode::Executable, "#!/bin/sh\ncat link; stat -c %a run a/b/data; ls module"),
        ("module", FileMode::Submodule, ""),
    ]);
    let workspace = jail.export(&tree, Snapshot::Head).unwrap();
    let ran = jail.run(&workspace, &job("./run && echo more >> link && touch a/new")).unwrap();
    assert_eq!((ran.run.end, &*ran.output), (End::Exited(0), "text\n755\n644\n"));
    assert_eq!(workspace.read("/ws/a/b/data", 10).unwrap(), b"text\nmore\n");
    assert_eq!(workspace.list("a").unwrap().unwrap(), ["b", "new"]);
    assert_eq!(workspace.list("run").unwrap(), None);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_tree_cannot_write_beyond_itself() {
    let (dir, target) = (open_folder(), open_folder());
    rustix::fs::chmod(target.path(), 0o777.into()).unwrap();
    let jail = jail_in(&dir, "sandbox.max_disk_mib = 1");
    let file = |path| (path, FileMode::Regular, "");
    let beyond = format!("{}/file", target.path().display());
    let link = |to| ("link", FileMode::Symlink, to);
    for tree in [
        &[file("../cache/file")][..],
        &[file(&beyond)],
        &[file("a/.GIT/config")],
        &[file("a"), file("a")],
        &[file("a"), file("a/b")],
        &[file("a\0b")],
        &[link(target.path().to_str().unwrap()), file("link/file")],
        &[link(&beyond), file("link")],
    ] {
        let error = jail.export(&Tree(tree), Snapshot::Head).err();
        assert!(matches!(error, Some(BoxError::BadEntry { .. })), "{tree:?}: {error:?}");
    }
    let half = "x".repeat(600 << 10);
    let large = [("a", FileMode::Regular, &*half), ("b", FileMode::Regular, &*half)];
    assert!(matches!(jail.export(&Tree(&large), Snapshot::Head), Err(BoxError::TreeTooLarge(1))));
    assert_eq!((entries(&dir), entries(&target)), (0, 0));
}

#[test]
#[ignore = "needs bubblewrap"]
fn each_folder_of_a_tree_counts_once_against_the_disk_limit() {
    let jail = jail("sandbox.max_disk_mib = 1");
    let export = |paths: [String; 6]| {
        let files = paths.each_ref().map(|path| (path.as_str(), FileMode::Regular, ""));
        jail.export(&Tree(&files), Snapshot::Head).map(drop)
    };
    let (names, deep) = (["a", "b", "c", "d", "e", "f"], "deep/".repeat(50));
    export(names.map(|name| format!("{deep}{name}"))).unwrap();
    let apart = export(names.map(|name| format!("{name}/{deep}file")));
    assert!(matches!(apart, Err(BoxError::TreeTooLarge(1))), "{apart:?}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_a_small_regular_file_is_read_as_a_report() {
    let jail = jail("");
    let workspace = jail.workspace().unwrap();
    let plant = "echo ok > /cache/ok; ln -s ../cache/ok link; ln -s ../cache folder
        mkfifo pipe; truncate -s 1G huge";
    assert_eq!(seen(&jail.run(&workspace, &job(plant)).unwrap().run), []);
    assert_eq!(workspace.read("/cache/ok", 3).unwrap(), b"ok\n");
    for path in ["link", "folder/ok", "pipe", ".", "../cache/ok", "/etc/passwd"] {
        assert!(matches!(workspace.read(path, 9), Err(FileFault::Irregular)), "{path}");
    }
    assert!(matches!(workspace.list("pipe"), Err(FileFault::Irregular)));
    assert!(matches!(workspace.read("huge", 9), Err(FileFault::TooLarge(9))));
    assert!(matches!(workspace.read("none", 9), Err(FileFault::Missing)));

    assert!(workspace.remove("folder/ok").is_err() && workspace.remove("..").is_err());
    ["folder", "link", "none/none"].iter().for_each(|path| workspace.remove(path).unwrap());
    assert_eq!(workspace.list(TREE).unwrap().unwrap(), ["huge", "pipe"]);
    assert_eq!(workspace.list(CACHE).unwrap().unwrap(), ["ok"]);
    workspace.remove(CACHE).unwrap();
    assert_eq!(workspace.list(CACHE).unwrap(), Some(Vec::new()));
}

#[test]
#[ignore = "needs bubblewrap"]
fn closed_and_deep_folders_are_removed() {
    let (dir, kept) = (open_folder(), open_folder());
    std::fs::write(kept.path().join("file"), "").unwrap();
    let jail = jail_in(&dir, "");
    let workspace = jail.workspace().unwrap();
    let mess = format!(
        "set -e; ln -s {} link; deep=$(yes d/ | head -n 1000 | tr -d '\\n'); mkdir top
        for _ in 1 2 3 4 5; do mkdir -p $deep; mv top $deep; mv d top; done
        mkdir -p a/b; touch a/b/c; chmod 000 a/b a top/d/d /cache /ws",
        kept.path().display()
    );
    assert_eq!(seen(&jail.run(&workspace, &job(&mess)).unwrap().run), []);
    assert_eq!(jail.run(&workspace, &job("ls; chmod 000 .")).unwrap().output, "a\nlink\ntop\n");
    drop(workspace);
    assert_eq!((entries(&dir), entries(&kept)), (0, 1));
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_an_abandoned_workspace_is_swept() {
    let dir = open_folder();
    let living = jail_in(&dir, "").workspace().unwrap();
    for left in ["werkrevisor-box-killed/tree/a", "another"] {
        std::fs::create_dir_all(dir.path().join(left)).unwrap();
    }
    jail_in(&dir, "");
    assert!(living.list(TREE).is_ok() && dir.path().join("another").exists());
    assert_eq!(entries(&dir), 2);
}
