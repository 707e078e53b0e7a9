//! Compares the manifests and lock files of a change, as whole files.

use std::collections::{HashMap, HashSet};

use werkrevisor_core::checks::{Dependency, Ecosystem};
use werkrevisor_core::internal::text;
use werkrevisor_core::{Kind, ReadError, RepoPath, Side, Source, Subject};

use super::workspaces::{Members, folders_above, path_in};
use werkrevisor_manifests::versions::{fits, numbers};
use werkrevisor_manifests::{Entry, Origin};
use werkrevisor_manifests::{Format, Role};

/// Lock files outgrow what a review reads of other files.
const MAX_BYTES: usize = 32 << 20;

/// Manifests below these are data for tests, or belong to packages that are installed already.
const UNREAD_FOLDERS: [&str; 6] =
    ["fixtures", "__fixtures__", "testdata", "test-data", "test_data", "node_modules"];

/// What a change does to the dependencies.
pub(crate) struct ChangedDependencies {
    pub(super) dependencies: Vec<Changed>,
    /// Each file at the head that could not be read, with the cause.
    pub(super) faults: Vec<String>,
}

impl ChangedDependencies {
    /// Whether all manifests were read, and none adds anything.
    pub(crate) fn is_empty(&self) -> bool {
        self.dependencies.is_empty() && self.faults.is_empty()
    }
}

/// A dependency that the head has and the merge base has not.
pub(super) struct Changed {
    pub(super) ecosystem: Ecosystem,
    pub(super) entry: Entry,
    /// Whether its version comes from a lock file, and so is no range.
    pub(super) is_locked: bool,
    is_direct: bool,
    path: RepoPath,
}

impl Changed {
    pub(super) fn new(path: &RepoPath, format: Format, entry: Entry, is_direct: bool) -> Self {
        let (ecosystem, is_locked) = (format.ecosystem, format.role != Role::Manifest);
        Self { ecosystem, entry, is_locked, is_direct, path: path.clone() }
    }

    pub(super) fn dependency(&self) -> Dependency {
        let Entry { name, version, origin, line, .. } = &self.entry;
        let version = match origin {
            Origin::Url(address) => without_credentials(address),
            Origin::Registry(address) if self.entry.is_index => without_credentials(address),
            _ => version.clone(),
        };
        // A requirement of pip can be an address alone.
        let (name, version) = if name.is_empty() { (&*version, "") } else { (&**name, &*version) };
        let mut dependency =
            Dependency::new(self.ecosystem, &shown(name), &shown(version), self.path.clone());
        dependency.line = *line;
        dependency
    }
}

/// `words` of the change, fit for one line of a report.
pub(super) fn shown(words: &str) -> String {
    crate::excerpt::start(&text::printable(words), 200)
}

pub(super) fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

/// One file on one side.
struct Listing<'a> {
    path: &'a RepoPath,
    format: Format,
    entries: Vec<Entry>,
}

/// What makes two entries the same dependency. An extra of pip brings other packages with it.
fn identity(ecosystem: Ecosystem, entry: &Entry) -> impl Eq + std::hash::Hash + use<> {
    let extras = if ecosystem == Ecosystem::Pip { entry.features.clone() } else { Vec::new() };
    (ecosystem, entry.name.clone(), entry.version.clone(), entry.origin.clone(), extras)
}

/// The dependencies that the change adds or moves to another version, the direct ones first.
/// Of a bare diff there are none.
pub(crate) fn changed_dependencies(subject: &Subject, source: &dyn Source) -> ChangedDependencies {
    // What an unreadable file had at the merge base counts as new.
    let (old, _) = listings(subject, source, Side::Old);
    let (new, faults) = listings(subject, source, Side::New);
    let mut known = HashSet::new();
    for listing in &old {
        known.extend(listing.entries.iter().map(|entry| identity(listing.format.ecosystem, entry)));
    }
    let (manifests, locks): (Vec<_>, Vec<_>) =
        new.iter().partition(|listing| listing.format.role == Role::Manifest);
    let of_npm = manifests.iter().filter(|manifest| manifest.format.ecosystem == Ecosystem::Npm);
    let members = Members::around(of_npm.map(|manifest| manifest.path), source);
    let mut locked: HashMap<_, Vec<_>> = HashMap::new();
    for lock in &locks {
        for entry in &lock.entries {
            let key = (lock.format.ecosystem, lock.path.folder(), entry.name.as_str());
            locked.entry(key).or_default().push(entry);
        }
    }

    let (mut dependencies, mut listed) = (Vec::new(), HashSet::new());
    for manifest in manifests {
        let ecosystem = manifest.format.ecosystem;
        for entry in &manifest.entries {
            let is_member = ecosystem == Ecosystem::Npm && members.provide(entry, manifest.path);
            if is_member || known.contains(&identity(ecosystem, entry)) {
                continue;
            }
            let mut changed = Changed::new(manifest.path, manifest.format, entry.clone(), true);
            let candidates = folders_above(manifest.path)
                .find_map(|folder| locked.get(&(ecosystem, folder, entry.name.as_str())));
            let pin = candidates.and_then(|candidates| resolution(ecosystem, entry, candidates));
            if let Some(pin) = pin {
                changed.entry.version.clone_from(&pin.version);
                changed.entry.origin = pin.origin.clone();
                changed.is_locked = true;
            }
            if listed.insert(identity(ecosystem, &changed.entry)) {
                dependencies.push(changed);
            }
            listed.extend(pin.map(|pin| identity(ecosystem, pin)));
        }
    }
    for lock in locks {
        let direct = direct_names(lock, source);
        for entry in &lock.entries {
            let identity = identity(lock.format.ecosystem, entry);
            if !known.contains(&identity) && listed.insert(identity) {
                let is_direct = direct.contains(&entry.name);
                dependencies.push(Changed::new(lock.path, lock.format, entry.clone(), is_direct));
            }
        }
    }
    dependencies.sort_by_key(|changed| (!changed.is_direct, changed.entry.is_foreign));
    ChangedDependencies { dependencies, faults }
}

/// The changed manifests and lock files on `side`, and the faults of those that say nothing.
fn listings<'a>(
    subject: &'a Subject,
    source: &dyn Source,
    side: Side,
) -> (Vec<Listing<'a>>, Vec<String>) {
    let (mut listings, mut faults) = (Vec::new(), Vec::new());
    for path in subject.files().filter_map(|file| file.change().path_on(side)) {
        let Some(format) = Format::of(path) else { continue };
        if Kind::of_path(path, &subject.config().change_kinds) == Kind::Tests
            || path.folder().split('/').any(|folder| UNREAD_FOLDERS.contains(&folder))
        {
            continue;
        }
        let entries = match source.read_one(side.into(), path, MAX_BYTES) {
            Ok(text) => format.read(&text).map_err(|error| error.to_string()),
            Err(ReadError::NoRepository) => break,
            Err(error) => Err(error.to_string()),
        };
        match entries {
            Ok(entries) => listings.push(Listing { path, format, entries }),
            Err(why) => {
                faults.push(format!("{} at the head: {}", shown(path.as_str()), shown(&why)))
            }
        }
    }
    (listings, faults)
}

/// The one among the locked packages of its name that `entry` was resolved to.
fn resolution<'a>(ecosystem: Ecosystem, entry: &Entry, locked: &[&'a Entry]) -> Option<&'a Entry> {
    let fitting = locked.iter().filter(|pin| match (&entry.origin, &pin.origin) {
        (Origin::Url(asked), Origin::Url(pinned)) => is_same_place(asked, pinned),
        (Origin::Url(_), _) => false,
        _ => !entry.is_index && fits(ecosystem, &entry.version, &pin.version),
    });
    fitting.max_by_key(|pin| numbers(&pin.version)).copied()
}

/// Whether two addresses name one repository or archive, at any commit.
fn is_same_place(asked: &str, pinned: &str) -> bool {
    let place = |address: &str| {
        let address = without_credentials(address).to_lowercase();
        let place = address.split_once("://").map_or(&*address, |(_, place)| place);
        let place = place.split(['#', '?']).next().unwrap_or(place);
        // pip's commit follows an `@`, and npm's scope begins with one.
        let bare = place.rsplit_once('@').map(|it| it.0).filter(|bare| !bare.ends_with('/'));
        bare.unwrap_or(place).trim_end_matches('/').trim_end_matches(".git").to_owned()
    };
    // npm's short forms, such as `github:owner/name`, have no whole host.
    let (asked_place, pinned_place) = (place(asked), place(pinned));
    match asked.contains("://") {
        true => asked_place == pinned_place,
        false => pinned_place.contains(asked_place.rsplit(':').next().unwrap_or_default()),
    }
}

/// The names in the manifest beside `lock`, which the change may have left alone.
fn direct_names(lock: &Listing<'_>, source: &dyn Source) -> HashSet<String> {
    let entries = || {
        let Role::LockOf(manifest) = lock.format.role else { return None };
        let path = path_in(lock.path.folder(), manifest);
        let format = Format::of(&path)?;
        format.read(&source.read_one(Side::New.into(), &path, MAX_BYTES).ok()?).ok()
    };
    entries().into_iter().flatten().map(|entry| entry.name).collect()
}
