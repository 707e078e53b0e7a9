//! `go.mod` and `go.sum`.

use std::collections::{BTreeMap, HashSet};

use super::{Contents, Locked, Read, Requirement, lines_by_key};
use crate::entry::Origin;
use crate::formats::Malformed;

pub(super) fn module(text: &str) -> Read<'_> {
    let (mut contents, mut rest, mut block, mut replaced) =
        (Contents::default(), Vec::new(), None, HashSet::new());
    for (number, line) in (1..).zip(text.lines()) {
        // Within quotes, two slashes begin no comment.
        let code = if line.contains(['"', '`']) {
            line
        } else {
            line.split("//").next().unwrap_or_default()
        };
        if line.trim_start().starts_with("//") {
            continue;
        }
        let words = Vec::from_iter(block.into_iter().chain(code.split_whitespace()));
        match words[..] {
            [] => {}
            [_] if block.is_some() => {}
            [verb, "("] if block.is_none() => block = Some(verb),
            [_, ")"] if block.is_some() => block = None,
            _ if words.iter().any(|word| word.contains(['(', ')'])) && words[0] != "retract" => {
                return Err(Malformed::at(Some(number), "expected a bracket on a line of its own"));
            }
            ["require", name, version] if !code.contains(['"', '`']) => {
                contents.requirements.push(Requirement {
                    name: name.into(),
                    range: version.into(),
                    ..Requirement::default()
                });
            }
            [verb, ..] => {
                replaced.extend(words.get(1).copied().filter(|_| verb == "replace"));
                rest.push((verb, words.join(" ").into()));
            }
        }
    }
    for it in contents.requirements.iter_mut().filter(|it| replaced.contains(&*it.name)) {
        it.origin = Origin::Url(String::new());
    }
    Ok(Contents { rest: lines_by_key(rest), ..contents })
}

pub(super) fn sums(text: &str) -> Read<'_> {
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let [name, version, hash] = Vec::from_iter(line.split_whitespace())[..] else {
            return Err(Malformed::at(Some(number), "expected a module, a version and a hash"));
        };
        // Of some modules only the go.mod is read, so each of the two has an entry.
        let (version, part) =
            version.split_at(version.strip_suffix("/go.mod").unwrap_or(version).len());
        modules
            .entry((name, version, part))
            .or_default()
            .push(format!("{}{hash}", part.replace("/go.mod", "mod-")));
    }
    let locked = modules.into_iter().map(|((name, version, part), checksums)| Locked {
        name: name.into(),
        variant: part.into(),
        version: version.into(),
        origin: Some(Origin::Index),
        checksums,
        brings_no_code: !part.is_empty(),
        ..Locked::default()
    });
    Ok(Contents { locked: locked.collect(), ..Contents::default() })
}
