//! `yarn.lock`, of Yarn 1 and of its successors.

use werkrevisor_core::internal::text;

use super::npm::{TABLES, at_address, take_needs};
use super::{Contents, Locked, Need, Read};
use crate::formats::npm::name_and_rest;
use crate::formats::{MAX_ENTRY_BYTES, Malformed};
use crate::ranges::is_range;
use crate::tree::{self, Entries, Node};

pub(super) fn lock(text: &str) -> Read<'_> {
    let is_yaml = text.lines().any(|line| line == "__metadata:");
    // Yarn tells the formats apart by this comment too.
    let is_first = text.lines().take(3).any(|line| line.contains("yarn lockfile v1"));
    let mut root = match is_yaml {
        true => match tree::yaml(text)?.items_mut() {
            [document] => std::mem::take(document),
            _ => return Err(Malformed::Ambiguous("several documents".into())),
        },
        false => first_format(text)?,
    };
    let rest = Node::Table(vec![
        ("__metadata".into(), root.take("__metadata")),
        ("header".into(), Node::Word(is_first.to_string().into())),
    ]);
    let (mut locked, mut copied) = (Vec::new(), 0);
    for (patterns, entry) in root.entries_mut() {
        let mut needs = take_needs(entry, &TABLES);
        for Need { range, .. } in &mut needs {
            *range = plain(range).to_owned().into();
        }
        let version = entry.take("version").word().to_owned();
        let [url, resolution, integrity, checksum] =
            ["resolved", "resolution", "integrity", "checksum"]
                .map(|key| entry.take(key).word().to_owned());
        let rest = Node::Word(text::digest(&[&format!("{entry:?}")]).into());
        let bytes = needs.iter().map(|it| 100 + it.name.len() + it.range.len()).sum::<usize>()
            + 2 * (url.len() + resolution.len() + integrity.len() + checksum.len() + version.len());
        copied += patterns.split(',').count() * bytes;
        if copied > MAX_ENTRY_BYTES {
            return Err(Malformed::TooLarge);
        }
        // Each pattern leads here by itself, so each could lead to the wrong package.
        for pattern in patterns.split(',').map(|it| it.trim().trim_matches('"')) {
            let (asked, range) = name_and_rest(pattern);
            let (name, reference) = match (name_and_rest(&resolution), range.strip_prefix("npm:")) {
                ((name, reference), _) if is_yaml => {
                    (name, reference.strip_prefix("npm:").unwrap_or(reference))
                }
                (_, Some(alias)) => (name_and_rest(alias).0, &*version),
                (_, None) => (asked, &*version),
            };
            let mut package = at_address(
                name,
                &version,
                if reference == version { &url } else { reference },
                Some(&integrity),
            );
            package.origin.take_if(|_| reference.starts_with("workspace:"));
            let of_address = url.split_once('#').map(|(_, digest)| format!("sha1-hex:{digest}"));
            package.checksums.extend(
                of_address
                    .into_iter()
                    .chain((is_yaml && !checksum.is_empty()).then(|| format!("yarn:{checksum}"))),
            );
            let variant = match reference.strip_prefix("workspace:") {
                Some(folder) => folder,
                None => {
                    if is_range(plain(range)) {
                        asked
                    } else {
                        pattern
                    }
                }
            };
            let (variant, place) = (variant.to_owned().into(), pattern.to_owned().into());
            locked.push(Locked {
                variant,
                place,
                needs: needs.clone(),
                rest: rest.clone(),
                ..package
            });
        }
    }
    Ok(Contents { locked, rest, ..Contents::default() })
}

fn plain(range: &str) -> &str {
    range.strip_prefix("npm:").filter(|it| is_range(it)).unwrap_or(range)
}

/// Only as Yarn writes it: one key on a line, and two spaces for each level.
fn first_format(text: &str) -> Result<Node<'_>, Malformed> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    level(&mut lines.peekable(), 0)
}

fn level<'a>(
    lines: &mut std::iter::Peekable<impl Iterator<Item = (u32, &'a str)>>,
    indent: usize,
) -> Result<Node<'a>, Malformed> {
    let mut entries: Entries<'a> = Vec::new();
    while let Some((number, line)) =
        lines.next_if(|(_, line)| line.len() - line.trim_start().len() >= indent)
    {
        let (line, fault) = (line.get(indent..).unwrap_or_default(), || {
            Malformed::at(Some(number), "expected a line as Yarn writes it")
        });
        entries.push(match line.strip_suffix(':') {
            Some(keys) if indent < 4 && keys.split(", ").all(|key| token(key).is_some()) => {
                (keys.into(), level(lines, indent + 2)?)
            }
            _ => {
                let (key, value) = line
                    .split_once(' ')
                    .and_then(|(key, value)| token(key).zip(token(value)))
                    .filter(|_| indent > 0)
                    .ok_or_else(fault)?;
                (key.into(), Node::Text(value.into()))
            }
        });
    }
    Node::table(entries)
}

fn token(text: &str) -> Option<&str> {
    match text.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(quoted) => (!quoted.contains(['"', '\\'])).then_some(quoted),
        None => {
            (!text.is_empty() && !text.contains([' ', '\t', '"', ',', ':', '#'])).then_some(text)
        }
    }
}
