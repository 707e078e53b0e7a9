//! The edits of a whole change: manifests and their lock files must tell the same story.

use std::collections::{BTreeMap, HashMap, HashSet};

use werkrevisor_core::RepoPath;
use werkrevisor_core::internal::releases::Registry;

use crate::comparing::compare;
use crate::contents::{Contents, Layout, Locked};
use crate::edit::{Edit, Obstacle, PackageEdit};
use crate::entry::Origin;
use crate::formats::Malformed;
use crate::ranges::{admits, goes_up, is_range, pinned};

/// The two sides of a changed file. One that is added or deleted has only one.
pub struct Compared<'a> {
    /// Where it is.
    pub path: &'a RepoPath,
    /// What it is.
    pub layout: Layout,
    /// Its text at the merge base and at the head.
    pub texts: [Option<&'a str>; 2],
}

/// The edits of each of `files`. `read` gives any file at the head: none if it is missing, and an
/// empty error if it cannot be read.
pub fn edits(
    files: &[Compared<'_>],
    read: &dyn Fn(&RepoPath) -> Option<Result<String, ()>>,
) -> Vec<Result<Vec<Edit>, Malformed>> {
    let mut heads = HashMap::new();
    let compared = files.iter().map(|file| {
        let [old, new] = file.texts.map(|text| {
            text.map_or_else(|| Ok(Contents::default()), |text| file.layout.read(text))
        });
        let edits = old
            .and_then(|old| Ok((old, new?)))
            .map(|(old, new)| (compare(file.layout, &old, &new), new));
        let (edits, new) =
            edits.map_or_else(|error| (Err(error), None), |(edits, new)| (Ok(edits), Some(new)));
        heads.extend(file.texts[1].map(|_| (file.path.clone(), new)));
        edits
    });
    let mut all = Vec::from_iter(compared);

    let has_versions = |edits: &Vec<Edit>| {
        edits.iter().any(|it| matches!(it, Edit::Package(_) | Edit::OwnVersion { .. }))
    };
    let mut texts = BTreeMap::new();
    for (file, _) in
        files.iter().zip(&all).filter(|(_, edits)| edits.as_ref().is_ok_and(has_versions))
    {
        for path in counterparts(file).filter(|path| !heads.contains_key(path)) {
            texts.entry(path).or_insert_with_key(read);
        }
    }
    for (path, text) in &texts {
        let (Some(text), Some(layout)) = (text, Layout::of(path)) else { continue };
        heads.insert(path.clone(), text.as_ref().ok().and_then(|text| layout.read(text).ok()));
    }
    let mut whole = Whole {
        heads: heads.iter().map(|(path, it)| (path, it.as_ref().map(Head::new))).collect(),
        own: HashMap::new(),
        asked: HashSet::new(),
    };
    for (file, edits) in files.iter().zip(&all).filter(|(file, _)| !file.layout.is_lock) {
        for edit in edits.iter().flatten() {
            match edit {
                Edit::OwnVersion { name, to, .. } => whole
                    .own
                    .entry((file.layout.registry, name.clone()))
                    .or_default()
                    .push(to.clone()),
                Edit::Package(it) => {
                    whole.asked.insert((file.layout.registry, it.name.clone()));
                }
                _ => {}
            }
        }
    }
    for (file, edits) in files.iter().zip(&all) {
        whole.inherit(file, edits.as_deref().unwrap_or_default());
    }
    for (file, edits) in files.iter().zip(&mut all) {
        let Ok(edits) = edits else { continue };
        let others = whole.counterparts_of(file);
        edits.iter_mut().for_each(|edit| whole.settle(file, &others, edit));
        // Those only repeat a manifest or another entry.
        edits.retain(|edit| !matches!(edit, Edit::Package(it) if file.layout.is_lock && !it.installs && it.obstacle.is_none()));
    }
    all
}

/// Where its manifest or its lock file may be, the nearest first.
fn counterparts<'a>(file: &'a Compared<'_>) -> impl Iterator<Item = RepoPath> + 'a {
    let path = file.path.as_str();
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]).chain([""]);
    let folders = folders.take(if file.layout.is_lock { 1 } else { usize::MAX });
    folders.flat_map(|folder| {
        file.layout.counterparts.iter().map(move |name| format!("{folder}{name}").as_str().into())
    })
}

/// A file at the head, with its entries by name.
struct Head<'a> {
    contents: &'a Contents<'a>,
    locked: HashMap<&'a str, Vec<&'a Locked<'a>>>,
    /// What a manifest or the entries of a lock file ask of each package.
    ranges: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Head<'a> {
    fn new(contents: &'a Contents<'a>) -> Self {
        let mut head = Self { contents, locked: HashMap::new(), ranges: HashMap::new() };
        contents.locked.iter().for_each(|it| head.locked.entry(&it.name).or_default().push(it));
        let foreign =
            contents.requirements.iter().filter(|it| !it.is_own && !it.place.starts_with("peer"));
        let needs = contents
            .locked
            .iter()
            .flat_map(|it| &it.needs)
            .filter(|it| !it.when.starts_with("peer"));
        for (name, range) in
            foreign.map(|it| (&*it.name, &*it.range)).chain(needs.map(|it| (&*it.name, &*it.range)))
        {
            head.ranges.entry(name).or_default().insert(range);
        }
        head
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &'a Locked<'a>> + Clone {
        self.locked.get(name).into_iter().flatten().copied()
    }

    /// A range in an unknown notation proves no disagreement.
    fn has_within(&self, registry: Registry, name: &str, range: &str) -> bool {
        self.named(name).any(|it| {
            match it.place.strip_prefix(name).and_then(|it| it.strip_prefix('@')) {
                // Yarn goes by the very range.
                Some(pattern) if is_range(range) => pattern.trim_start_matches("npm:") == range,
                _ => !it.brings_no_code && admits(registry, range, &it.version) != Some(false),
            }
        })
    }

    /// Whether `lock` has all that this file asks of `name`. Else an install would take the newest.
    fn is_served_by(&self, lock: &Self, registry: Registry, name: &str) -> bool {
        self.ranges
            .get(name)
            .into_iter()
            .flatten()
            .all(|range| lock.has_within(registry, name, range))
    }
}

struct Whole<'a> {
    /// None for one that cannot be read.
    heads: HashMap<&'a RepoPath, Option<Head<'a>>>,
    /// The new versions of the project's own packages.
    own: HashMap<(Registry, String), Vec<String>>,
    /// The packages whose requirement changes.
    asked: HashSet<(Registry, String)>,
}

impl Whole<'_> {
    /// A module of Maven without a version has that of its parent.
    fn inherit(&mut self, file: &Compared<'_>, edits: &[Edit]) {
        let Some(Some(Head { contents, .. })) = self.heads.get(file.path) else { return };
        let parent = contents
            .requirements
            .iter()
            .find(|it| it.place == "parent" && contents.version.is_none());
        let rises = |edit: &Edit| match edit {
            Edit::Package(it) if Some(&it.name) == parent.map(|it| &it.name) => {
                self.as_own(Registry::Maven, it, &[])
            }
            _ => None,
        };
        if let Some(version) = edits.iter().find_map(rises) {
            self.own.entry((Registry::Maven, contents.name.clone())).or_default().push(version);
        }
    }

    /// The manifest of a lock file, or the lock files that hold for a manifest.
    fn counterparts_of(&self, file: &Compared<'_>) -> Vec<Option<&Head<'_>>> {
        let own = self.heads.get(file.path).and_then(Option::as_ref).map(|it| it.contents);
        let holds = |path: &RepoPath, lock: &Head<'_>| {
            let folder = file
                .path
                .folder()
                .strip_prefix(path.folder())
                .unwrap_or_default()
                .trim_start_matches('/');
            let is_member = |it: &Locked<'_>| {
                it.origin.is_none()
                    && (it.variant == folder
                        || own.is_some_and(|own| !own.name.is_empty() && own.name == it.name))
            };
            // Yarn 1 lists no members, but what each of them asks for.
            let mut asked = own.iter().flat_map(|it| &it.requirements);
            folder.is_empty()
                || lock.contents.locked.iter().any(is_member)
                || asked.any(|it| {
                    lock.named(&it.name)
                        .any(|locked| locked.place == format!("{}@{}", it.name, it.range))
                })
        };
        let found =
            counterparts(file).filter_map(|path| Some((self.heads.get(&path)?.as_ref(), path)));
        found
            .filter(|(head, path)| head.is_none_or(|head| holds(path, head)))
            .map(|(head, _)| head)
            .collect()
    }

    fn settle(&self, file: &Compared<'_>, others: &[Option<&Head<'_>>], edit: &mut Edit) {
        let (registry, is_lock) = (file.layout.registry, file.layout.is_lock);
        let all =
            |agrees: &dyn Fn(&Head<'_>) -> bool| others.iter().all(|it| it.is_some_and(agrees));
        if let Edit::Package(it) = edit
            && !is_lock
            && let Some(to) = self.as_own(registry, it, others)
        {
            *edit = Edit::OwnVersion { name: it.name.clone(), to, obstacle: None };
            return;
        }
        let (obstacle, agrees) = match edit {
            Edit::OwnVersion { name, to, obstacle } if is_lock => {
                // The members of a workspace may inherit the version that its root states.
                let stated = [name.clone(), String::new()]
                    .into_iter()
                    .filter_map(|name| self.own.get(&(registry, name)))
                    .flatten();
                let of_roots =
                    others.iter().flatten().filter_map(|it| it.contents.version.as_deref());
                (obstacle, stated.map(String::as_str).chain(of_roots).any(|it| it == to))
            }
            Edit::OwnVersion { name, to, obstacle } => {
                let is_stale = |it: &Locked<'_>| {
                    // Yarn gives every member this version.
                    it.origin.is_none()
                        && !matches!(&*it.version, "" | "0.0.0-use.local")
                        && !name.is_empty()
                        && admits(registry, to, &it.version) == Some(false)
                };
                // A member of npm's workspace that another no longer admits is taken from the index.
                let folder = file.path.folder();
                let is_member = |lock: &Head<'_>| {
                    lock.contents.locked.iter().any(|it| {
                        it.origin.is_none()
                            && folder.ends_with(&*it.variant)
                            && !it.variant.is_empty()
                    })
                };
                let has_own_lock = || {
                    counterparts(file)
                        .any(|it| it.folder() == folder && self.heads.contains_key(&it))
                };
                if registry == Registry::Npm
                    && !folder.is_empty()
                    && !has_own_lock()
                    && !others.iter().flatten().any(|it| is_member(it))
                {
                    *obstacle = obstacle.or(Some(Obstacle::Unlisted));
                }
                let is_admitted = |lock: &Head<'_>| {
                    registry != Registry::Npm
                        || lock.named(name).any(|it| it.origin.is_some())
                        || lock
                            .ranges
                            .get(&**name)
                            .into_iter()
                            .flatten()
                            .all(|range| admits(registry, range, to) != Some(false))
                };
                (obstacle, all(&|lock| !lock.named(name).any(is_stale) && is_admitted(lock)))
            }
            Edit::Package(PackageEdit { name, installs, obstacle, to: Some(to), .. })
                if is_lock =>
            {
                let Some(Some(lock)) = self.heads.get(file.path) else { return };
                let is_repeated = *installs
                    || self.asked.contains(&(registry, name.clone()))
                    || lock.named(name).any(|it| it.version == *to);
                (
                    obstacle,
                    is_repeated && all(&|manifest| manifest.is_served_by(lock, registry, name)),
                )
            }
            Edit::Package(PackageEdit { name, obstacle, .. }) if is_lock => {
                let Some(Some(lock)) = self.heads.get(file.path) else { return };
                // Within Cargo's lock file a bare version is exact, as it is for Go.
                let notation = if registry == Registry::Cargo { Registry::Go } else { registry };
                let is_whole = lock.is_served_by(lock, notation, name);
                (obstacle, is_whole && all(&|manifest| manifest.is_served_by(lock, registry, name)))
            }
            Edit::Package(PackageEdit {
                name,
                to: Some(to),
                obstacle,
                installs,
                is_locked,
                ..
            }) if !others.is_empty() => {
                // Go's lock file only holds hashes, so there the manifest decides.
                (*installs, *is_locked) = (registry == Registry::Go, true);
                (obstacle, all(&|lock| lock.has_within(registry, name, to)))
            }
            Edit::Package(it) => return without_a_lock(registry, it),
            Edit::Metadata | Edit::Key { .. } => return,
        };
        *obstacle = obstacle.or((!agrees).then_some(Obstacle::Disagreement));
    }

    /// The new range, if `edit` follows a package of this repository to its new version.
    fn as_own(
        &self,
        registry: Registry,
        edit: &PackageEdit,
        locks: &[Option<&Head<'_>>],
    ) -> Option<String> {
        let (from, to) = (edit.from.as_deref()?, edit.to.as_deref()?);
        let follows = self.own.get(&(registry, edit.name.clone()))?.iter().any(|version| {
            version == to
                || registry != Registry::Maven && admits(registry, to, version) == Some(true)
        });
        // A folder can take any name, so the lock file must show that the index is not asked.
        let is_local = |lock: &Option<&Head<'_>>| {
            lock.is_some_and(|it| it.named(&edit.name).all(|it| it.origin.is_none()))
        };
        let is_member =
            registry == Registry::Maven || (!locks.is_empty() && locks.iter().all(is_local));
        let is_plain = !matches!(edit.obstacle, Some(Obstacle::Source | Obstacle::Settings));
        (follows && is_member && is_plain && goes_up(from, to)).then(|| to.to_owned())
    }
}

fn without_a_lock(registry: Registry, edit: &mut PackageEdit) {
    let version = |range: &Option<String>| Some(pinned(registry, range.as_deref()?)?.to_owned());
    match version(&edit.to).filter(|_| !matches!(edit.origin, Origin::Url(_))) {
        _ if registry == Registry::Actions => {
            (edit.installs, edit.is_locked) =
                (edit.to.as_ref().is_some_and(|it| !it.is_empty()), true)
        }
        Some(to) => {
            (edit.from, edit.to) = (version(&edit.from).or(edit.from.take()), Some(to));
            // With hashes, pip installs nothing that the file does not list.
            (edit.installs, edit.is_locked) = (true, !edit.checksums.is_empty());
        }
        None => {
            edit.obstacle = edit.obstacle.or(Some(if edit.origin == Origin::Index {
                Obstacle::Unlocked
            } else {
                Obstacle::Source
            }))
        }
    }
}
