//! `pnpm-lock.yaml` from version 5 on, and the members in `pnpm-workspace.yaml`.

use super::npm::{is_foreign, name_and_rest, resolved};
use super::outline::{self, Node, is_plain_key, unquoted};
use super::{Document, Entries, Entry, Malformed};

pub(crate) fn lock(document: &Document<'_>) -> Entries {
    let lines = outline::lines(document);
    if !lines.is_empty() && !outline::nodes(&lines).any(|node| node.key == "lockfileVersion") {
        return Err(Malformed::at(None, "expected lockfileVersion"));
    }
    if let Some(node) = outline::nodes(&lines).find(|node| !is_plain_key(node.key)) {
        return Err(Malformed::at(document.line_of(node.key), "expected a plain key"));
    }
    let mut entries = Vec::new();
    for packages in outline::nodes(&lines).filter(|node| node.key == "packages") {
        for node in packages.expect_block(document)?.children() {
            node.expect_block(document)?.expect_fields(document)?;
            node.child("resolution").map(|it| it.expect_fields(document)).transpose()?;
            entries.extend(package(node, document.line_of(node.key)));
        }
    }
    Ok(entries)
}

fn package(node: Node<'_>, line: Option<u32>) -> Option<Entry> {
    let (name, version) = identity(node.key);
    let or_else = |field, from_key| {
        Some(node.field(field)).filter(|text| !text.is_empty()).unwrap_or(from_key)
    };
    let resolution = |key| node.child("resolution").map_or("", |node| node.field(key));
    let url = match resolution("type") {
        "directory" => return None,
        "git" => format!("git+{}#{}", resolution("repo"), resolution("commit")),
        _ => resolution("tarball").into(),
    };
    let entry = resolved(or_else("name", name), or_else("version", version), &url, line)?;
    Some(Entry {
        is_foreign: is_foreign(&list(node.field("os")), &list(node.field("cpu"))),
        ..entry
    })
}

/// The name and the version in `a@1.0.0`, `/a@1.0.0(peer@2)` or `/a/1.0.0_peer@2`.
pub(crate) fn identity(key: &str) -> (&str, &str) {
    let key = key.split('(').next().unwrap_or(key).trim_start_matches('/');
    let (name, version) = name_and_rest(key);
    match name.match_indices('/').nth(usize::from(name.starts_with('@'))) {
        Some((at, _)) => (&name[..at], name[at + 1..].split('_').next().unwrap_or_default()),
        None => (name, version),
    }
}

fn list(brackets: &str) -> Vec<&str> {
    let items = brackets.trim_matches(['[', ']']).split(',');
    items.map(unquoted).filter(|item| !item.is_empty()).collect()
}

/// The patterns for the folders of a workspace's members.
pub fn workspace_patterns(text: &str) -> Vec<String> {
    let lines = outline::lines(&Document::new(text));
    let mut nodes = outline::nodes(&lines).skip_while(|node| node.key != "packages");
    let Some(packages) = nodes.next() else { return Vec::new() };
    let items = packages.children().chain(nodes).take_while(|item| item.key == "-");
    items.map(|item| item.value).chain(list(packages.value)).map(str::to_owned).collect()
}
