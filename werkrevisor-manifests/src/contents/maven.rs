//! `pom.xml`.

use std::collections::HashMap;

use super::{Contents, Read, Requirement};
use crate::entry::Origin;
use crate::formats::Malformed;
use crate::tree::{self, Node};

pub(super) const SCRIPTS: &str = "build profiles modules subprojects properties reporting";
const METADATA: [&str; 5] = ["name", "description", "url", "developers", "contributors"];

pub(super) fn pom(text: &str) -> Read<'_> {
    let mut document = tree::xml(text)?;
    let (mut root, mut contents) = (document.take("project"), Contents::default());
    Node::table(root.entries().iter().map(|(key, _)| (key.clone(), Node::Nothing)).collect())?;
    if !root.is_there() || document.entries().iter().any(|(key, _)| key != "?") {
        return Err(Malformed::at(None, "expected one project"));
    }
    // A value that a plugin or a dependency can be given is more than a description.
    let mut uses = HashMap::<_, usize>::new();
    text.split("${")
        .skip(1)
        .filter_map(|it| it.split_once('}'))
        .for_each(|(name, _)| *uses.entry(name).or_default() += 1);
    let is_used = |key: &str| {
        ["project.", "pom.", ""].iter().any(|start| uses.contains_key(&*format!("{start}{key}")))
    };
    METADATA
        .iter()
        .filter(|key| !is_used(key))
        .for_each(|key| contents.take_metadata(&mut root, key));

    // A release writes these two beside the version.
    for (table, key) in [("scm", "tag"), ("properties", "project.build.outputTimestamp")] {
        if let Some(table) =
            root.at(&[table]).filter(|_| !is_used(key) && !is_used(&format!("{table}.{key}")))
        {
            contents.take_metadata(table, key);
        }
    }

    let group =
        root.get("groupId").text().unwrap_or(root.get("parent").get("groupId").word()).to_owned();
    contents.name = format!("{group}:{}", root.get("artifactId").word());
    let moves_others = moves_with_the_project(&root, &group);
    if !moves_others {
        contents.version = root.take_text("version");
    }
    if let Some(parent) =
        root.at(&["parent"]).filter(|it| !moves_others && it.get("groupId").word() == group)
    {
        let (name, range) =
            (name_of(parent), parent.take_text("version").unwrap_or_default().into());
        // It passes only as a part of the project that rises with it.
        contents.requirements.push(Requirement {
            place: "parent".into(),
            name,
            range,
            origin: Origin::Url(String::new()),
            ..Requirement::default()
        });
    }

    let origin = if root.get("repositories").is_there() {
        Origin::Registry("that of pom.xml".into())
    } else {
        Origin::Index
    };
    let mut by_property = HashMap::<String, Vec<Requirement<'_>>>::new();
    for path in [&["dependencies"][..], &["dependencyManagement", "dependencies"]] {
        for (_, dependency) in root.at(path).into_iter().flat_map(Node::entries_mut) {
            // A bill of materials sets the versions of many others.
            if dependency.get("type").word() == "pom" {
                continue;
            }
            let it = Requirement {
                place: path[0].into(),
                name: name_of(dependency),
                origin: origin.clone(),
                ..Requirement::default()
            };
            let version = dependency.get("version").word().to_owned();
            match version.strip_prefix("${").and_then(|it| it.strip_suffix('}')) {
                Some(property) => by_property.entry(property.into()).or_default().push(it),
                None => contents.requirements.push(Requirement {
                    range: dependency.take_text("version").unwrap_or_default().into(),
                    ..it
                }),
            }
        }
    }
    // A module could give the property to a plugin.
    let has_modules = root.get("packaging").word() == "pom";
    if let (Some(Node::Table(properties)), false) = (root.at(&["properties"]), has_modules) {
        properties.retain(|(name, value)| {
            let users = by_property
                .remove(&**name)
                .filter(|it| value.text().is_some() && uses.get(&**name) == Some(&it.len()));
            let add = |users: Vec<_>| {
                contents.requirements.extend(
                    users.into_iter().map(|it| Requirement { range: value.word().into(), ..it }),
                )
            };
            users.map(add).is_none()
        });
    }
    Ok(Contents { rest: root, ..contents })
}

fn name_of(artifact: &Node<'_>) -> String {
    format!("{}:{}", artifact.get("groupId").word(), artifact.get("artifactId").word())
}

/// Whether an artifact of another group takes the project's version, directly or by a property.
fn moves_with_the_project(node: &Node<'_>, group: &str) -> bool {
    let is_ours = |it: &Node<'_>| {
        ["project.version}", "parent.version}", "pom.version}", "${version}"]
            .iter()
            .any(|name| it.word().contains(name))
    };
    let is_foreign = node.get("artifactId").is_there()
        && ![group, "${project.groupId}"].contains(&node.get("groupId").word());
    (is_foreign && is_ours(node.get("version")))
        || node.get("properties").entries().iter().any(|(_, value)| is_ours(value))
        || node.entries().iter().any(|(_, child)| moves_with_the_project(child, group))
}
