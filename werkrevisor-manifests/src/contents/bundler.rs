//! `Gemfile`, a gemspec and `Gemfile.lock`. The first two are Ruby, so only a version's literal is read.

use std::collections::HashMap;

use super::{Contents, Locked, Need, Read, Requirement, lines_by_key};
use crate::entry::Origin;
use crate::formats::Malformed;
use crate::ranges::is_range;
use crate::tree::Node;

const PUBLIC: &str = "https://rubygems.org";

/// The text in the quotes that `code` begins with, and what follows them.
fn literal(code: &str) -> Option<(&str, &str)> {
    let code = code.trim_start();
    let quote = code.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    code[1..].split_once(quote).filter(|(text, _)| !text.contains(['#', '\\', '"', '\'']))
}

fn origin(address: &str) -> Origin {
    match address.trim_end_matches('/') {
        PUBLIC => Origin::Index,
        other => Origin::Registry(other.into()),
    }
}

pub(super) fn manifest(text: &str) -> Read<'_> {
    let (mut contents, mut rest, mut index) = (Contents::default(), Vec::new(), Origin::Index);
    let mut code_lines = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (call, arguments) = line.split_at(line.find([' ', '(']).unwrap_or(0));
        let method = call
            .rsplit('.')
            .next()
            .filter(|_| call.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c)));
        let assigned = arguments
            .trim_start()
            .strip_prefix('=')
            .and_then(literal)
            .filter(|(_, after)| after.is_empty());
        match (method.unwrap_or_default(), literal(arguments.trim_start_matches('(')), assigned) {
            (
                "gem" | "add_dependency" | "add_runtime_dependency" | "add_development_dependency",
                Some((name, mut after)),
                _,
            ) => {
                let mut bounds = Vec::new();
                while let Some((bound, more)) = after
                    .trim_start()
                    .strip_prefix(',')
                    .and_then(literal)
                    .filter(|it| is_range(it.0))
                {
                    bounds.push(bound);
                    after = more;
                }
                if after.contains(['(', ';', '`', '{', '%']) {
                    rest.push(("code", after.into()));
                }
                let is_elsewhere =
                    ["git", "path", "source"].iter().any(|option| after.contains(option));
                contents.requirements.push(Requirement {
                    // So that it cannot move into another group.
                    place: format!("{call} {code_lines}"),
                    name: name.into(),
                    range: bounds.join(", "),
                    origin: if is_elsewhere { Origin::Url(String::new()) } else { index.clone() },
                    rest: Node::Text(after.into()),
                    ..Requirement::default()
                });
            }
            ("version", _, Some((version, _)))
                if contents.version.is_none() && is_range(version) && call.contains('.') =>
            {
                contents.version = Some(version.into());
                rest.push(("code", call.into()));
            }
            (method, argument, assigned) => {
                match (method, argument, assigned) {
                    ("source", Some((address, _)), _) if index == Origin::Index => {
                        index = origin(address)
                    }
                    ("name", _, Some((name, _))) => contents.name = name.into(),
                    _ => {}
                }
                let is_comment = line.starts_with('#') && !line.contains("#{");
                code_lines += usize::from(!is_comment);
                rest.push((if is_comment { "comments" } else { "code" }, line.into()));
            }
        }
    }
    Ok(Contents { rest: lines_by_key(rest), ..contents })
}

pub(super) fn lock(text: &str) -> Read<'_> {
    let (mut locked, mut rest, mut checksums) =
        (Vec::<Locked<'_>>::new(), Vec::new(), HashMap::new());
    let (mut section, mut remote, mut asked) = ("", "", Vec::new());
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty()) {
        let entry = line.trim_start_matches(' ');
        let (name, inside, after) =
            match entry.split_once(" (").and_then(|(name, it)| Some((name, it.split_once(')')?))) {
                Some((name, (inside, after))) => (name, inside, after),
                None => (entry, "", ""),
            };
        match (section, line.len() - entry.len()) {
            ("GEM" | "GIT" | "PATH", 4) if after.is_empty() => {
                let (version, platform) = inside.split_once('-').unwrap_or((inside, ""));
                let origin = match section {
                    "GEM" => Some(origin(remote)),
                    "GIT" => Some(Origin::Url(remote.into())),
                    _ => None,
                };
                locked.push(Locked {
                    name: name.into(),
                    variant: platform.into(),
                    version: version.into(),
                    origin,
                    ..Locked::default()
                });
            }
            ("GEM" | "GIT" | "PATH", 6) if after.is_empty() => {
                let owner = locked
                    .last_mut()
                    .ok_or_else(|| Malformed::at(Some(number), "expected a gem above"))?;
                owner.needs.push(Need::new(name, "", inside));
            }
            ("DEPENDENCIES", 2) => asked.push(Need::new(name, after, inside)),
            ("CHECKSUMS", 2) => {
                let digests = after
                    .split([' ', ','])
                    .filter(|it| !it.is_empty())
                    .map(|it| it.replacen('=', ":", 1));
                checksums
                    .entry(format!("{name} {inside}"))
                    .or_insert_with(Vec::new)
                    .extend(digests);
            }
            (_, indent) => {
                section = if indent == 0 { line } else { section };
                remote = entry.strip_prefix("remote: ").unwrap_or(remote);
                rest.push((section, line.into()));
            }
        }
    }
    for it in &mut locked {
        let key = format!("{} {}-{}", it.name, it.version, it.variant);
        it.checksums = checksums.remove(key.trim_end_matches('-')).unwrap_or_default();
    }
    // Such as that of Bundler itself.
    let mut others = Vec::from_iter(checksums);
    others.sort();
    rest.extend(others.iter().map(|it| ("CHECKSUMS", format!("{it:?}").into())));
    locked.push(Locked { needs: asked, ..Locked::default() });
    Ok(Contents { locked, rest: lines_by_key(rest), ..Contents::default() })
}
