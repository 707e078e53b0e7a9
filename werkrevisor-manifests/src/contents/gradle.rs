//! Gradle's version catalogue.

use std::collections::{HashMap, HashSet};

use super::{Contents, Read, Requirement};
use crate::tree::{self, Node};

pub(super) fn catalogue(text: &str) -> Read<'_> {
    let (mut root, mut contents) = (tree::toml(text)?, Contents::default());
    let reference = |entry: &Node<'_>| entry.get("version").get("ref").text().map(str::to_owned);
    let mut of_the_build: HashSet<_> =
        root.get("plugins").entries().iter().filter_map(|(_, it)| reference(it)).collect();
    let mut by_reference = HashMap::<_, Vec<_>>::new();
    for (key, library) in root.at(&["libraries"]).into_iter().flat_map(Node::entries_mut) {
        if let Some((module, version)) = library
            .text()
            .filter(|it| it.matches(':').count() == 2)
            .and_then(|it| it.rsplit_once(':'))
        {
            let entry =
                |key: &'static str, text: &str| (key.into(), Node::Text(text.to_owned().into()));
            *library = Node::Table(vec![entry("module", module), entry("version", version)]);
        }
        let by_parts = || format!("{}:{}", library.get("group").word(), library.get("name").word());
        let name = library.get("module").text().map_or_else(by_parts, str::to_owned);
        // These run in the build, or set the versions of many others.
        let is_plain = !["plugin", "bom", "dependencies"].iter().any(|end| name.ends_with(end));
        let it = Requirement { place: key.to_string(), name, ..Requirement::default() };
        match (reference(library), is_plain) {
            (Some(reference), true) => by_reference.entry(reference).or_default().push(it),
            (None, true) => contents.requirements.push(Requirement {
                range: library.take_text("version").unwrap_or_default().into(),
                ..it
            }),
            (reference, false) => of_the_build.extend(reference),
        }
    }
    if let Some(Node::Table(versions)) = root.at(&["versions"]) {
        versions.retain(|(name, value)| {
            let users = by_reference
                .remove(&**name)
                .filter(|_| value.text().is_some() && !of_the_build.contains(&**name));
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
