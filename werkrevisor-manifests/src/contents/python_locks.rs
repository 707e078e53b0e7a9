//! `uv.lock` and `poetry.lock`.

use werkrevisor_core::checks::Ecosystem;

use super::{Contents, Locked, Need, Read};
use crate::entry::Origin;
use crate::formats::python_locks::uv_origin;
use crate::formats::requirements::normalized;
use crate::tree::{self, Entries, Node};

pub(super) fn uv(text: &str) -> Read<'_> {
    let mut root = tree::toml(text)?;
    root.drop_keys("revision");
    let locked = root.take_list("package").into_iter().map(|mut rest| {
        let [name, version] =
            ["name", "version"].map(|key| rest.take_text(key).unwrap_or_default());
        let wheels = rest.take_list("wheels");
        let has_wheels = !wheels.is_empty();
        let files = Vec::from_iter(
            wheels.into_iter().chain(Some(rest.take("sdist")).filter(Node::is_there)),
        );
        let source = rest.get("source");
        let origin = match source.get("registry").text() {
            Some(registry) => Some(uv_origin(
                &name,
                &version,
                registry,
                files.iter().map(|it| it.get("url").word()),
            )),
            None if ["editable", "virtual", "directory"]
                .iter()
                .any(|key| source.get(key).is_there()) =>
            {
                None
            }
            None => Some(Origin::Url(format!("{files:?}"))),
        };
        let mut metadata = rest.take("metadata");
        let mut groups = vec![
            ("".into(), rest.take("dependencies")),
            ("asked".into(), metadata.take("requires-dist")),
        ];
        groups.extend(
            ["optional-dependencies", "dev-dependencies"]
                .into_iter()
                .flat_map(|key| rest.take_table(key)),
        );
        groups.extend(
            metadata
                .take_table("requires-dev")
                .into_iter()
                .map(|(group, list)| (format!("asked {group}").into(), list)),
        );
        rest.put("metadata", metadata);
        rest.put("wheels", Node::Word(has_wheels.to_string().into()));
        let checksums = files.iter().map(|file| checksum(file.get("hash"))).collect();
        let addresses = files.iter().map(|file| file.get("url").word()).collect();
        Locked {
            addresses,
            name: normalized(&name).into(),
            version,
            origin,
            checksums,
            needs: needs_of_uv(groups),
            rest,
            ..Locked::default()
        }
    });
    Ok(Contents { locked: locked.collect(), rest: root, ..Contents::default() })
}

fn needs_of_uv(mut groups: Entries<'_>) -> Vec<Need<'_>> {
    let mut needs = Vec::new();
    for (group, list) in &mut groups {
        for need in list.items_mut() {
            let [name, version, range] =
                ["name", "version", "specifier"].map(|key| need.take_text(key));
            // It only tells entries of one name apart.
            need.drop_keys("source");
            let when = if need.entries().is_empty() {
                group.clone()
            } else {
                format!("{group} {need:?}").into()
            };
            needs.push(Need::new(
                name.unwrap_or_default(),
                when,
                version.or(range).unwrap_or_default(),
            ));
        }
    }
    needs
}

/// A file without a hash must not pass for one with it.
fn checksum(hash: &Node<'_>) -> String {
    hash.text().unwrap_or("none:").to_owned()
}

pub(super) fn poetry(text: &str) -> Read<'_> {
    let mut root = tree::toml(text)?;
    root.at(&["metadata"]).into_iter().for_each(|it| it.drop_keys("content-hash"));
    let locked = root.take_list("package").into_iter().map(|mut rest| {
        let [name, version] =
            ["name", "version"].map(|key| rest.take_text(key).unwrap_or_default());
        let (files, source) = (rest.take_list("files"), rest.get("source"));
        let start = normalized(&format!("{name}-{version}"));
        let is_own = |file: &Node<'_>| normalized(file.get("file").word()).starts_with(&start);
        let origin = match source.get("type").word() {
            "" | "legacy" if !files.iter().all(is_own) => Some(Origin::Url(format!("{files:?}"))),
            "" => Some(Origin::Index),
            "legacy" => Some(Origin::registry(Ecosystem::Pip, source.get("url").word())),
            "directory" => None,
            _ => Some(Origin::Url(source.get("url").word().into())),
        };
        // Poetry takes every package from this file, so only the names count.
        let needs = rest
            .take_table("dependencies")
            .into_iter()
            .map(|(name, _)| Need::new(normalized(&name), "", ""));
        let needs = needs.collect();
        rest.drop_keys("description optional python-versions extras category");
        let has_wheels = files.iter().any(|file| file.get("file").word().ends_with(".whl"));
        rest.put("wheels", Node::Word(has_wheels.to_string().into()));
        let checksums = files.iter().map(|file| checksum(file.get("hash"))).collect();
        Locked {
            name: normalized(&name).into(),
            version,
            origin,
            checksums,
            needs,
            rest,
            ..Locked::default()
        }
    });
    Ok(Contents { locked: locked.collect(), rest: root, ..Contents::default() })
}
