//! `pyproject.toml`: the standard tables, and those of Poetry and uv.

use super::requirements::requirement;
use super::{Contents, Read, Requirement};
use crate::entry::Origin;
use crate::formats::requirements::normalized;
use crate::tree::{self, Node};

pub(super) const SCRIPTS: &str = "build-system !build-system.requires project.scripts project.gui-scripts project.entry-points
    tool !tool.poetry !tool.uv tool.poetry.scripts tool.poetry.plugins tool.poetry.build tool.uv.workspace tool.uv.default-groups";
const METADATA: &str = "description authors maintainers keywords urls";

pub(super) fn manifest(text: &str) -> Read<'_> {
    let (mut root, mut contents) = (tree::toml(text)?, Contents::default());
    for (path, more) in
        [(&["project"][..], ""), (&["tool", "poetry"], "homepage repository documentation")]
    {
        let Some(table) = root.at(path) else { continue };
        contents.take_metadata(table, &format!("{METADATA} {more}"));
        // These two kinds are no description.
        let binds =
            |it: &Node<'_>| it.word().starts_with("License") || it.word().starts_with("Private");
        let (binding, others): (Vec<_>, _) =
            table.take_list("classifiers").into_iter().partition(binds);
        table.put(
            "classifiers",
            if binding.is_empty() { Node::Nothing } else { Node::List(binding) },
        );
        contents.metadata.push(Node::List(others));
        if contents.name.is_empty() {
            (contents.name, contents.version) =
                (normalized(table.get("name").word()), table.take_text("version"));
        }
    }
    for path in [&["project", "dependencies"][..], &["tool", "uv", "dev-dependencies"]] {
        take_list(root.at(path), &path.join("."), &mut contents);
    }
    for path in [&["project", "optional-dependencies"][..], &["dependency-groups"]] {
        for (group, list) in root.at(path).into_iter().flat_map(Node::entries_mut) {
            take_list(Some(list), &format!("{} {group}", path[0]), &mut contents);
        }
    }
    if let Some(poetry) = root.at(&["tool", "poetry"]) {
        take_of_poetry(poetry, "", &mut contents);
        for (group, tables) in poetry.at(&["group"]).into_iter().flat_map(Node::entries_mut) {
            take_of_poetry(tables, group, &mut contents);
        }
    }
    let (uv, poetry) = (root.get("tool").get("uv"), root.get("tool").get("poetry"));
    let has_index = poetry.get("source").is_there()
        || ["index", "index-url", "extra-index-url", "find-links"]
            .iter()
            .any(|key| uv.get(key).is_there());
    let with_source: std::collections::HashSet<_> =
        uv.get("sources").entries().iter().map(|(name, _)| normalized(name)).collect();
    for it in contents.requirements.iter_mut().filter(|it| it.origin == Origin::Index) {
        if has_index || with_source.contains(&it.name) {
            it.origin = Origin::Registry("that of pyproject.toml".into());
        }
    }
    Ok(Contents { rest: root, ..contents })
}

fn take_list<'a>(list: Option<&mut Node<'a>>, place: &str, contents: &mut Contents<'a>) {
    let Some(Node::List(items)) = list else { return };
    items.retain(|item| {
        let known = item.text().and_then(|text| requirement(text, place));
        known.map(|it| contents.requirements.push(it)).is_none()
    });
}

fn take_of_poetry<'a>(tables: &mut Node<'a>, group: &str, contents: &mut Contents<'a>) {
    let python = tables.at(&["dependencies"]).map(|it| it.take("python"));
    tables.put("python", python.unwrap_or_default());
    for table in ["dependencies", "dev-dependencies"] {
        for (name, mut rest) in tables.take_table(table) {
            if rest.text().is_some() {
                rest = Node::Table(vec![("version".into(), rest)]);
            }
            let is_elsewhere =
                ["git", "url", "path", "source"].iter().any(|key| rest.get(key).is_there());
            contents.requirements.push(Requirement {
                place: format!("poetry {group} {table}"),
                name: normalized(&name),
                range: rest.take_text("version").unwrap_or_default().into(),
                origin: if is_elsewhere { Origin::Url(String::new()) } else { Origin::Index },
                rest,
                ..Requirement::default()
            });
        }
    }
}
