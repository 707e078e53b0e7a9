//! `package.json` and npm's lock files.

use std::collections::HashSet;

use super::{Contents, Locked, Need, Read, Requirement};
use crate::formats::Malformed;
use crate::formats::npm::{name_and_rest, resolved, specified};
use crate::tree::{self, Entries, Node, Text};

pub(super) const LOCKS: [&str; 4] =
    ["npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock"];
pub(super) const SCRIPTS: &str =
    "scripts config workspaces jest mocha ava tap nyc c8 vitest babel eslintConfig eslintIgnore
    husky simple-git-hooks lint-staged wireit pnpm.onlyBuiltDependencies pnpm.patchedDependencies";
pub(super) const TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
const METADATA: &str =
    "description author contributors maintainers keywords homepage repository bugs funding";
/// What describes an entry, or follows from the others.
const OF_NO_EFFECT: &str =
    "dev optional devOptional peer license engines funding deprecated peerDependenciesMeta";

pub(super) fn manifest(text: &str) -> Read<'_> {
    let (mut root, mut contents) = (tree::json(text)?, Contents::default());
    (contents.name, contents.version) = (root.get("name").word().into(), root.take_text("version"));
    contents.take_metadata(&mut root, METADATA);
    for table in TABLES {
        for (key, value) in root.take_table(table) {
            let place = format!("{table} {key}");
            contents.requirements.push(
                match value.text().and_then(|it| specified(&key, it, None)) {
                    Some(it) => Requirement {
                        place,
                        name: it.name,
                        range: it.version,
                        origin: it.origin,
                        ..Requirement::default()
                    },
                    None => Requirement {
                        place,
                        name: key.into(),
                        is_own: true,
                        rest: value,
                        ..Requirement::default()
                    },
                },
            );
        }
    }
    Ok(Contents { rest: root, ..contents })
}

pub(super) fn lock(text: &str) -> Read<'_> {
    let (mut root, mut locked) = (tree::json(text)?, Vec::new());
    let packages = root.take_table("packages");
    let folders: HashSet<&str> = packages.iter().map(|(folder, _)| &**folder).collect();
    // A package in any other folder would hide the right one from the code beside it.
    let is_stray = |folder: &&&str| {
        folder.rsplit_once("/node_modules/").is_some_and(|(parent, _)| !folders.contains(parent))
    };
    if let Some(folder) = folders.iter().filter(is_stray).min() {
        return Err(Malformed::Ambiguous(format!("the folder {folder} below no package")));
    }
    for (folder, mut rest) in packages {
        let name = folder
            .rsplit_once("node_modules/")
            .filter(|(parent, _)| parent.is_empty() || parent.ends_with('/'));
        let name = name.map(|(_, name)| name.to_owned());
        let needs = take_needs(&mut rest, &TABLES);
        locked.push(match name {
            Some(name) if !rest.get("link").is_there() => package(folder, name, rest, needs),
            name => {
                rest.drop_keys(OF_NO_EFFECT);
                let name = name.unwrap_or_else(|| rest.get("name").word().into()).into();
                let version = rest.take_text("version").unwrap_or_default();
                Locked { name, variant: folder, version, needs, rest, ..Locked::default() }
            }
        });
    }
    // Version 2 has both forms, and each npm reads its own.
    take_nested(root.take_table("dependencies"), "", &mut locked);
    let (name, version) =
        (root.take_text("name").unwrap_or_default(), root.take_text("version").unwrap_or_default());
    locked.push(Locked { name, variant: "/".into(), version, ..Locked::default() });
    Ok(Contents { locked, rest: root, ..Contents::default() })
}

fn take_nested<'a>(entries: Entries<'a>, parent: &str, locked: &mut Vec<Locked<'a>>) {
    for (name, mut rest) in entries {
        let place = format!("{parent}>{name}");
        take_nested(rest.take_table("dependencies"), &place, locked);
        let needs = take_needs(&mut rest, &["requires"]);
        let mut entry = package(place.into(), name.into(), rest, needs);
        entry.variant.to_mut().push('>');
        locked.push(entry);
    }
}

/// A peer that may be missing brings nothing in.
pub(super) fn take_needs<'a>(entry: &mut Node<'a>, tables: &[&'static str]) -> Vec<Need<'a>> {
    let (mut needs, peers) = (Vec::new(), entry.take("peerDependenciesMeta"));
    let optional: HashSet<_> = peers
        .entries()
        .iter()
        .filter(|(_, it)| it.get("optional").word() == "true")
        .map(|(name, _)| name)
        .collect();
    for &table in tables {
        let entries = entry.take_table(table).into_iter();
        let entries =
            entries.filter(|(name, _)| table != "peerDependencies" || !optional.contains(name));
        needs.extend(entries.map(|it| Need::of_entry(it, table)));
    }
    needs
}

fn package<'a>(
    place: Text<'a>,
    installed_as: String,
    mut rest: Node<'a>,
    needs: Vec<Need<'a>>,
) -> Locked<'a> {
    rest.drop_keys(OF_NO_EFFECT);
    let (stated, version) = (rest.take_text("name"), rest.take_text("version").unwrap_or_default());
    let (name, version) = match version.strip_prefix("npm:") {
        Some(alias) => name_and_rest(alias),
        None => (stated.as_deref().unwrap_or(&installed_as), &*version),
    };
    let (url, integrity) =
        (rest.take_text("resolved").unwrap_or_default(), rest.take_text("integrity"));
    let entry = at_address(name, version, &url, integrity.as_deref());
    Locked { place, variant: installed_as.into(), needs, rest, ..entry }
}

/// An entry of any of the three lock files. The address counts, whatever name stands beside it.
pub(super) fn at_address<'a>(
    name: &str,
    version: &str,
    url: &str,
    integrity: Option<&str>,
) -> Locked<'a> {
    let origin = match resolved(name, version, url, None) {
        Some(entry) if entry.name == name => entry.origin,
        _ => crate::entry::Origin::Url(format!("{version} {url}")),
    };
    let checksums =
        integrity.unwrap_or_default().split_whitespace().map(|it| it.replacen('-', ":", 1));
    Locked {
        name: name.to_owned().into(),
        version: version.to_owned().into(),
        origin: Some(origin),
        checksums: checksums.collect(),
        ..Locked::default()
    }
}
