//! `Cargo.toml` and `Cargo.lock`.

use std::collections::HashMap;

use super::{Contents, Locked, Need, Read, Requirement};
use crate::entry::Origin;
use crate::formats::cargo::source;
use crate::tree::{self, Node};

pub(super) const SCRIPTS: &str = "package.build package.links package.autotests package.autobenches package.autolib
    lib bin test bench lints profile workspace.members workspace.default-members workspace.exclude workspace.lints";
const METADATA: &str = "description authors keywords categories homepage repository documentation";
const TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

pub(super) fn manifest(text: &str) -> Read<'_> {
    let (mut root, mut contents) = (tree::toml(text)?, Contents::default());
    contents.name = root.get("package").get("name").word().into();
    contents.take_metadata(&mut root, "badges");
    for path in [&["workspace", "package"][..], &["package"]] {
        if let Some(package) = root.at(path) {
            contents.take_metadata(package, METADATA);
            if contents.version.is_none() {
                contents.version = package.take_text("version");
            }
        }
    }
    take_requirements(&mut root, "", &mut contents);
    if let Some(workspace) = root.at(&["workspace"]) {
        take_requirements(workspace, "workspace", &mut contents);
    }
    for (target, tables) in root.at(&["target"]).into_iter().flat_map(Node::entries_mut) {
        take_requirements(tables, target, &mut contents);
    }
    Ok(Contents { rest: root, ..contents })
}

fn take_requirements<'a>(tables: &mut Node<'a>, scope: &str, contents: &mut Contents<'a>) {
    for table in TABLES {
        for (key, mut rest) in tables.take_table(table) {
            if rest.text().is_some() {
                rest = Node::Table(vec![("version".into(), rest)]);
            }
            let origin = match (rest.get("git").text(), rest.get("registry").text()) {
                (Some(url), _) => Origin::Url(url.into()),
                (None, Some(registry)) => source(registry),
                (None, None) => Origin::Index,
            };
            contents.requirements.push(Requirement {
                place: format!("{scope} {table} {key}"),
                name: rest.get("package").text().unwrap_or(&key).into(),
                range: rest.take_text("version").unwrap_or_default().into(),
                is_own: rest.get("path").is_there(),
                origin,
                checksums: Vec::new(),
                rest,
            });
        }
    }
}

pub(super) fn lock(text: &str) -> Read<'_> {
    let mut root = tree::toml(text)?;
    let entries = root.take_list("package").into_iter().map(|mut rest| {
        let needs = rest.take_list("dependencies").into_iter().map(|need| {
            let (name, version) = need.word().split_once(' ').unwrap_or((need.word(), ""));
            Need::new(name.to_owned(), "", version.to_owned())
        });
        Locked {
            needs: needs.collect(),
            name: rest.take_text("name").unwrap_or_default(),
            version: rest.take_text("version").unwrap_or_default(),
            origin: rest.take_text("source").map(|it| source(&it)),
            checksums: Vec::from_iter(rest.take_text("checksum").map(|it| format!("sha256:{it}"))),
            rest,
            ..Locked::default()
        }
    });
    let mut locked = Vec::from_iter(entries);
    // A name stands alone where the file has only one version of it.
    let versions: HashMap<_, _> =
        locked.iter().map(|it| (it.name.clone(), it.version.clone())).collect();
    for need in locked.iter_mut().flat_map(|it| &mut it.needs).filter(|need| need.range.is_empty())
    {
        need.range = versions.get(&need.name).cloned().unwrap_or_default();
    }
    Ok(Contents { locked, rest: root, ..Contents::default() })
}
