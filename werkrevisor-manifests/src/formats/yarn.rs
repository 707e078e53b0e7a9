//! `yarn.lock`, of Yarn 1 and of its successors.

use super::npm::{is_foreign, name_and_rest, resolved, specified};
use super::outline::{self, Node, unquoted};
use super::{Document, Entries, Entry};

pub(crate) fn lock(document: &Document<'_>) -> Entries {
    let lines = outline::lines(document);
    let mut entries = Vec::new();
    for node in outline::nodes(&lines).filter(|node| node.key != "__metadata") {
        node.expect_block(document)?.expect_fields(document)?;
        entries.extend(package(node, document.line_of(node.key)));
    }
    Ok(entries)
}

fn package(node: Node<'_>, line: Option<u32>) -> Option<Entry> {
    let (name, resolution) = name_and_rest(node.field("resolution"));
    let url = node.field("resolved");
    // Yarn 1 goes by this address, whatever stands beside it.
    if name.is_empty() || !url.is_empty() {
        let mut patterns = node.key.split(',').map(|pattern| name_and_rest(unquoted(pattern)));
        let name = match patterns.clone().find_map(|(name, range)| specified(name, range, line)) {
            Some(asked) => asked.name,
            None if url.contains("://") => patterns.next()?.0.into(),
            None => return None,
        };
        return resolved(&name, node.field("version"), url, line);
    }
    let entry = match resolution.split_once("::__archiveUrl=") {
        Some((_, url)) => {
            let url = url.replace("%3A", ":").replace("%2F", "/").replace("%40", "@");
            resolved(name, node.field("version"), &url, line)?
        }
        None => specified(name, resolution, line)?,
    };
    let conditions = node.field("conditions").split([' ', '(', ')']);
    let [os, cpu]: [Vec<&str>; 2] = ["os=", "cpu="]
        .map(|key| conditions.clone().filter_map(|word| word.strip_prefix(key)).collect());
    Some(Entry { is_foreign: is_foreign(&os, &cpu), ..entry })
}
