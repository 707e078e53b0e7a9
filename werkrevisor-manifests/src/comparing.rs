//! The edits between the two sides of one file.

mod locks;

use std::collections::{BTreeMap, BTreeSet};

use werkrevisor_core::internal::releases::Registry;

use crate::contents::{Contents, Layout, Requirement};
use crate::edit::{Edit, Obstacle, PackageEdit};
use crate::ranges::{goes_up, rise};
use crate::tree::Node;
use crate::versions::numbers;

/// So many parts of a key are named.
const KEY_DEPTH: usize = 3;

pub(crate) fn compare(layout: Layout, old: &Contents<'_>, new: &Contents<'_>) -> Vec<Edit> {
    let mut edits = Vec::from_iter((old.metadata != new.metadata).then_some(Edit::Metadata));
    if old.version != new.version {
        let [from, to] = [old, new].map(|it| it.version.as_deref().unwrap_or_default());
        edits.push(own_version(&new.name, from, to));
    }
    let mut paired = BTreeMap::<_, [Vec<&Requirement<'_>>; 2]>::new();
    for (side, contents) in [old, new].into_iter().enumerate() {
        contents
            .requirements
            .iter()
            .for_each(|it| paired.entry((&it.name, &it.place)).or_default()[side].push(it));
    }
    for [old, new] in paired.into_values() {
        let pairs = (0..old.len().max(new.len()))
            .map(|index| (old.get(index).copied(), new.get(index).copied()));
        edits.extend(pairs.filter_map(|(old, new)| of_requirement(layout.registry, old, new)));
    }
    edits.extend(locks::compare(&old.locked, &new.locked));
    let mut keys = Vec::new();
    differing_keys("", 0, &old.rest, &new.rest, &mut keys);
    edits.extend(
        keys.into_iter().map(|name| Edit::Key { is_script: layout.is_script(&name), name }),
    );
    edits.dedup();
    edits
}

fn own_version(name: &str, from: &str, to: &str) -> Edit {
    let obstacle = (!goes_up(from, to)).then_some(Obstacle::Downgrade);
    Edit::OwnVersion { name: name.into(), to: to.into(), obstacle }
}

fn of_requirement(
    registry: Registry,
    old: Option<&Requirement<'_>>,
    new: Option<&Requirement<'_>>,
) -> Option<Edit> {
    let obstacle = match (old, new) {
        (None, _) => Err(Obstacle::New),
        (_, None) => Err(Obstacle::Removed),
        (Some(old), Some(new)) if old.origin != new.origin => Err(Obstacle::Source),
        (Some(old), Some(new)) if old.rest != new.rest => Err(Obstacle::Settings),
        (Some(old), Some(new))
            if old.range == new.range && is_same_set(&old.checksums, &new.checksums) =>
        {
            return None;
        }
        (Some(old), Some(new)) if new.is_own => {
            return Some(own_version(&new.name, &old.range, &new.range));
        }
        (Some(old), Some(new)) if registry == Registry::Actions => of_action(old, new),
        (Some(old), Some(new))
            if old.range == new.range || new.checksums.is_empty() && !old.checksums.is_empty() =>
        {
            Err(Obstacle::Checksum)
        }
        (Some(old), Some(new)) => rise(&old.range, &new.range),
    };
    let latest = new.or(old)?;
    Some(Edit::Package(PackageEdit {
        name: latest.name.clone(),
        from: old.map(|it| it.range.clone()),
        to: new.map(|it| it.range.clone()),
        origin: latest.origin.clone(),
        checksums: new.map(|it| it.checksums.clone()).unwrap_or_default(),
        installs: false,
        is_locked: false,
        obstacle: obstacle.err(),
    }))
}

fn of_action(old: &Requirement<'_>, new: &Requirement<'_>) -> Result<(), Obstacle> {
    let [was_pinned, is_pinned] = [old, new].map(|it| !it.checksums.is_empty());
    let [from, to] = [old, new].map(|it| numbers(&it.range));
    match rise(&old.range, &new.range) {
        _ if was_pinned && !is_pinned => Err(Obstacle::Checksum),
        // The look-up shows whether the comment is true.
        _ if is_pinned && old.checksums == new.checksums && !to.is_empty() => Ok(()),
        _ if from.is_empty() || to.is_empty() => {
            Err(if is_pinned { Obstacle::NoVersion } else { Obstacle::Tag })
        }
        // Only a tag such as v4 is meant to move.
        _ if was_pinned && from == to && to.len() >= 3 => Err(Obstacle::Checksum),
        // The tag v4 stands for the newest v4.x.
        Err(Obstacle::Downgrade) if !is_pinned && from.starts_with(&to) => Err(Obstacle::Tag),
        Ok(()) if !is_pinned => Err(Obstacle::Tag),
        Err(Obstacle::Major) if !is_pinned => Err(Obstacle::MajorTag),
        other => other,
    }
}

fn is_same_set(one: &[String], other: &[String]) -> bool {
    one == other || BTreeSet::from_iter(one) == BTreeSet::from_iter(other)
}

/// The order of keys counts below the first level, as it does in `exports`.
fn differing_keys(
    name: &str,
    depth: usize,
    old: &Node<'_>,
    new: &Node<'_>,
    keys: &mut Vec<String>,
) {
    if old == new {
        return;
    }
    let (before, is_table) =
        (keys.len(), |node: &Node<'_>| matches!(node, Node::Table(_) | Node::Nothing));
    if depth < KEY_DEPTH && is_table(old) && is_table(new) {
        let mut paired = BTreeMap::<_, [Vec<&Node<'_>>; 2]>::new();
        for (side, table) in [old, new].into_iter().enumerate() {
            table
                .entries()
                .iter()
                .for_each(|(key, node)| paired.entry(&**key).or_default()[side].push(node));
        }
        for (key, [old, new]) in paired.into_iter().filter(|(_, [old, new])| old != new) {
            let name = if depth == 0 { key.to_owned() } else { format!("{name}.{key}") };
            match (&old[..], &new[..]) {
                ([] | [_], [] | [_]) => {
                    let [old, new] =
                        [old.first(), new.first()].map(|it| it.copied().unwrap_or(&Node::Nothing));
                    differing_keys(&name, depth + 1, old, new, keys);
                }
                _ => keys.push(name),
            }
        }
        if depth == 0 {
            return;
        }
    }
    if keys.len() == before {
        keys.push(if name.is_empty() { "the document".into() } else { name.into() });
    }
}
