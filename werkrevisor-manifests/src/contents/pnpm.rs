//! `pnpm-lock.yaml`, from version 6 on.

use std::collections::HashMap;

use super::npm::{TABLES, at_address, take_needs};
use super::{Contents, Locked, Need, Read};
use crate::formats::pnpm::identity;
use crate::tree::{self, Node, Text};

const OF_NO_EFFECT: &str = "dev optional engines deprecated peerDependencies peerDependenciesMeta transitivePeerDependencies";
const INSTALLED: [&str; 2] = ["dependencies", "optionalDependencies"];

pub(super) fn lock(text: &str) -> Read<'_> {
    // An earlier document locks pnpm itself.
    let mut documents = tree::yaml(text)?;
    let mut root = documents.items_mut().last_mut().map(std::mem::take).unwrap_or_default();
    root.put("earlier documents", documents);
    let mut locked = Vec::new();
    let alone = Node::Table(
        TABLES
            .map(|table| (table.into(), root.take(table)))
            .into_iter()
            .filter(|it| it.1.is_there())
            .collect(),
    );
    for (folder, mut rest) in root.take_table("importers").into_iter().chain([("/".into(), alone)])
    {
        let mut needs = Vec::new();
        for table in TABLES {
            for (name, mut it) in rest.take_table(table) {
                let [range, version] =
                    ["specifier", "version"].map(|key| (name.clone(), it.take(key)));
                let version = Need::of_entry(version, table);
                needs.extend([
                    Need::of_entry(range, table),
                    Need { when: format!("{table} locked").into(), ..without_peers(version) },
                ]);
                needs.extend(
                    (!it.entries().is_empty() || !it.word().is_empty())
                        .then(|| Need::new(name, "other", format!("{it:?}"))),
                );
            }
        }
        locked.push(Locked {
            variant: if folder == "." { "".into() } else { folder },
            needs,
            rest,
            ..Locked::default()
        });
    }

    // From version 9 on, what a package depends on stands apart, once for each set of peers.
    let (mut needs_of, mut unknown) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (key, mut rest) in root.take_table("snapshots") {
        let (name, version) = identity(&key);
        needs_of
            .entry(format!("{name}@{version}"))
            .or_default()
            .extend(take_needs(&mut rest, &INSTALLED));
        rest.drop_keys(OF_NO_EFFECT);
        unknown.extend(
            (!rest.entries().is_empty() || key.contains("patch_hash")).then_some((key, rest)),
        );
    }
    for (key, mut rest) in root.take_table("packages") {
        let ((name, version), mut resolution) = (identity(&key), rest.take("resolution"));
        let [integrity, url] = ["integrity", "tarball"].map(|key| resolution.take_text(key));
        let mut needs = take_needs(&mut rest, &INSTALLED);
        needs.extend(needs_of.remove(&format!("{name}@{version}")).into_iter().flatten());
        rest.drop_keys(OF_NO_EFFECT);
        rest.put("resolution", resolution);
        let entry = at_address(name, version, &url.unwrap_or_default(), integrity.as_deref());
        locked.push(Locked {
            needs: needs.into_iter().map(without_peers).collect(),
            rest,
            ..entry
        });
    }
    let mut stray = Vec::from_iter(needs_of.into_keys());
    stray.sort();
    unknown.extend(stray.into_iter().map(|key| (Text::from(key), Node::Word("".into()))));
    root.put("snapshots", Node::Table(unknown));
    Ok(Contents { locked, rest: root, ..Contents::default() })
}

/// `1.0.0(react@19.0.0)` is 1.0.0, and the peer has an entry of its own.
fn without_peers(need: Need<'_>) -> Need<'_> {
    match need.range.split_once('(') {
        Some((version, peers)) if !peers.starts_with("patch_hash") => {
            Need { range: version.to_owned().into(), ..need }
        }
        _ => need,
    }
}
