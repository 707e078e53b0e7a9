//! The files of one snapshot, as the repository has them and no command has touched them.

use std::collections::HashMap;

use werkrevisor_core::{ReadError, RepoPath, Snapshot, Source};

use crate::mounts::TREE;

const MAX_MANIFEST_BYTES: usize = 1 << 20;

pub(super) struct Tree<'a> {
    source: &'a dyn Source,
    snapshot: Snapshot,
    by_name: HashMap<String, Vec<RepoPath>>,
}

impl<'a> Tree<'a> {
    pub(super) fn of(source: &'a dyn Source, snapshot: Snapshot) -> Result<Self, ReadError> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for path in source.list(snapshot)? {
            by_name.entry(path.file_name().to_owned()).or_default().push(path);
        }
        Ok(Self { source, snapshot, by_name })
    }

    /// All files below `folder`, in no order.
    pub(super) fn files_in(&self, folder: &str) -> impl Iterator<Item = &RepoPath> {
        self.by_name.values().flatten().filter(move |path| below(folder, path.as_str()).is_some())
    }

    /// The files of this name, in any folder.
    pub(super) fn named(&self, name: &str) -> &[RepoPath] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn file(&self, folder: &str, name: &str) -> Option<&RepoPath> {
        let path = join(folder, name);
        self.named(path.rsplit('/').next()?).iter().find(|file| file.as_str() == path)
    }

    pub(super) fn text(&self, folder: &str, name: &str) -> Option<String> {
        self.source.read_one(self.snapshot, self.file(folder, name)?, MAX_MANIFEST_BYTES).ok()
    }

    /// The files of at most `max_bytes` that begin with `start`, in order.
    pub(super) fn beginning_with(&self, start: &str, max_bytes: usize) -> Vec<RepoPath> {
        let mut paths = Vec::from_iter(self.files_in(""));
        paths.sort();
        let texts = self.source.read(self.snapshot, &paths, max_bytes);
        let fitting = paths
            .into_iter()
            .zip(texts)
            .filter(|(_, text)| text.as_ref().is_ok_and(|it| it.starts_with(start)));
        fitting.map(|(path, _)| path.clone()).collect()
    }

    /// The file that a tool in `folder` means by `name`, unless that is in doubt.
    pub(super) fn locate(&self, folder: &str, name: &str) -> Option<&RepoPath> {
        let name = name.trim_start_matches("file://");
        if name.starts_with('/') {
            return self.file("", below(TREE, name)?);
        }
        if let Some(file) = self.file(folder, name) {
            return Some(file);
        }
        // Go puts the path of the module in front, which begins with a host.
        if name.split_once('/').is_some_and(|(host, _)| host.trim_matches('.').contains('.')) {
            let mut tails = name.match_indices('/').map(|(slash, _)| &name[slash + 1..]);
            return tails.find_map(|tail| self.file(folder, tail));
        }
        // Others leave out a source root, such as `src/main/java`.
        let tail = format!("/{}", join("", name));
        let namesakes = self.named(name.rsplit('/').next()?).iter();
        let mut fitting = namesakes
            .filter(|file| below(folder, file.as_str()).is_some_and(|it| it.ends_with(&tail)));
        let first = fitting.next();
        if fitting.next().is_none() { first } else { None }
    }
}

/// `name` in `folder`, without `.` and `..`. The top of the tree is the empty folder.
pub(super) fn join(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// `folder` and those that hold it, up to the top.
pub(super) fn and_above(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| {
        (!it.is_empty()).then(|| it.rsplit_once('/').map_or("", |it| it.0))
    })
}

/// The rest of `path`, if it lies in `folder`.
pub(super) fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;

    #[test]
    fn a_name_is_located_only_beyond_doubt() {
        let files = ["index.js", "svc/sub/a_test.go", "src/java/app/Sum.java", "a/u.py", "b/u.py"];
        let change = files.iter().fold(ChangeBuilder::new(), |it, path| it.unchanged(path, ""));
        let (_, source) = change.build();
        let tree = Tree::of(&*source, Snapshot::Head).unwrap();
        for (folder, name, expected) in [
            ("", "file:///ws/index.js", Some("index.js")),
            ("a", "./u.py", Some("a/u.py")),
            ("a", "../index.js", Some("index.js")),
            ("svc", "example.test/m/sub/a_test.go", Some("svc/sub/a_test.go")),
            ("", "app/Sum.java", Some("src/java/app/Sum.java")),
            ("", "u.py", None),
            ("", "node_modules/x/index.js", None),
            ("", "/usr/lib/index.js", None),
            ("", "../index.js", None),
        ] {
            assert_eq!(tree.locate(folder, name).map(RepoPath::as_str), expected, "{name}");
        }
    }
}
