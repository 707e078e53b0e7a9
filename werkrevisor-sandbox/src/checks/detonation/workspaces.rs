//! The members of npm workspaces. A manifest names them like any package from an index.

use std::collections::BTreeSet;

use werkrevisor_core::checks::Ecosystem;
use werkrevisor_core::internal::Glob;
use werkrevisor_core::{MAX_FILE_BYTES, RepoPath, Snapshot, Source};

use werkrevisor_manifests::versions::fits;
use werkrevisor_manifests::{Entry, Origin};
use werkrevisor_manifests::{Workspaces, workspace_patterns};

/// Each member at the head, with the folder of its workspace.
pub(super) struct Members(Vec<(String, Workspaces)>);

/// `name` in `folder`.
pub(super) fn path_in(folder: &str, name: &str) -> RepoPath {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}").as_str().into() }
}

/// The folders that `path` lies in, from the nearest to the top.
pub(super) fn folders_above(path: &RepoPath) -> impl Iterator<Item = &str> {
    let path = path.as_str();
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

impl Members {
    /// The members of each workspace that one of `manifests` lies in.
    pub(super) fn around<'a>(
        manifests: impl Iterator<Item = &'a RepoPath>,
        source: &dyn Source,
    ) -> Self {
        let read = |path: &RepoPath| source.read_one(Snapshot::Head, path, MAX_FILE_BYTES).ok();
        let package = |path: &RepoPath| serde_json::from_str::<Workspaces>(&read(path)?).ok();
        let (mut members, mut files) = (Vec::new(), None);
        for root in manifests.flat_map(folders_above).collect::<BTreeSet<_>>() {
            let npm = package(&path_in(root, "package.json")).map(|root| root.patterns());
            let pnpm = read(&path_in(root, "pnpm-workspace.yaml"));
            let patterns = npm.into_iter().chain(pnpm.as_deref().map(workspace_patterns)).flatten();
            let globs = patterns.filter_map(|pattern| {
                let folders = path_in(root, pattern.trim_start_matches("./").trim_end_matches('/'));
                Glob::try_from(format!("/{folders}/package.json")).ok()
            });
            let globs: Vec<Glob> = globs.collect();
            if globs.is_empty() {
                continue;
            }
            let files =
                files.get_or_insert_with(|| source.list(Snapshot::Head).unwrap_or_default());
            let found = files.iter().filter(|path| {
                path.file_name() == "package.json" && globs.iter().any(|glob| glob.matches(path))
            });
            members.extend(found.filter_map(package).map(|member| (root.to_owned(), member)));
        }
        Self(members)
    }

    /// Whether `entry` in the manifest at `path` stands for a member.
    pub(super) fn provide(&self, entry: &Entry, path: &RepoPath) -> bool {
        entry.origin == Origin::Index
            && self.0.iter().any(|(root, member)| {
                member.name == entry.name
                    && fits(Ecosystem::Npm, &entry.version, &member.version)
                    && folders_above(path).any(|folder| folder == root)
            })
    }
}
