//! pip's requirements files.

use werkrevisor_core::checks::Ecosystem;

use super::{Contents, Read, Requirement, lines_by_key};
use crate::entry::Origin;
use crate::formats::{Malformed, requirements as notation};

/// What `text` asks of an index or an address, if it is understood.
pub(super) fn requirement<'a>(text: &str, place: &str) -> Option<Requirement<'a>> {
    let entry = notation::requirement(text, None).ok()??;
    let place = format!("{place} {:?} {:?}", entry.features, entry.marker);
    Some(Requirement {
        place,
        name: entry.name,
        range: entry.version,
        origin: entry.origin,
        ..Requirement::default()
    })
}

pub(super) fn file(text: &str) -> Read<'_> {
    let (mut contents, mut rest, mut indexes) = (Contents::default(), Vec::new(), Vec::new());
    // pip goes on with the comment, and uv with a requirement.
    if text.lines().any(|line| line.ends_with('\\') && line.contains('#')) {
        return Err(Malformed::Ambiguous("a comment that ends with a backslash".into()));
    }
    // pip decodes the file as such a comment says.
    rest.extend(
        text.lines()
            .take(2)
            .filter(|line| line.contains("coding"))
            .filter(|line| line.starts_with('#'))
            .map(|line| ("encoding", line.into())),
    );
    for (_, words) in notation::statements(text) {
        let (hashes, others): (Vec<_>, Vec<_>) =
            words.split_whitespace().partition(|word| word.starts_with("--hash="));
        let has_option = others.iter().any(|word| word.starts_with('-') || word.contains('$'));
        match requirement(&others.join(" "), "").filter(|_| !has_option) {
            Some(it) => contents.requirements.push(Requirement {
                checksums: hashes.iter().map(|it| it.replacen("--hash=", "", 1)).collect(),
                ..it
            }),
            None if words.is_empty() => {}
            None => {
                let addresses = words
                    .split([' ', '='])
                    .filter(|word| word.contains("://") || word.contains('$'));
                let names_index = ["-i", "--i", "--ex", "-f", "--f", "--p"]
                    .iter()
                    .any(|start| words.starts_with(start));
                indexes.extend(
                    addresses
                        .filter(|_| names_index)
                        .map(|it| Origin::registry(Ecosystem::Pip, it)),
                );
                rest.push(("options", words.into()));
            }
        }
    }
    if let Some(index) = indexes.into_iter().rfind(|it| *it != Origin::Index) {
        contents
            .requirements
            .iter_mut()
            .filter(|it| it.origin == Origin::Index)
            .for_each(|it| it.origin = index.clone());
    }
    Ok(Contents { rest: lines_by_key(rest), ..contents })
}
