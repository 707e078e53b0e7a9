//! pip's requirements files, and the notation of one requirement (PEP 508).

use werkrevisor_core::RepoPath;
use werkrevisor_core::checks::Ecosystem;

use super::outline::unquoted;
use super::{Document, Entries, Entry, Malformed};
use crate::entry::Origin;

/// The options whose value can be an address that decides what is installed.
const SOURCE_OPTIONS: [&str; 10] = [
    "-i",
    "--index-url",
    "--pypi-url",
    "--extra-index-url",
    "-f",
    "--find-links",
    "-r",
    "--requirement",
    "-c",
    "--constraint",
];

pub(crate) fn is_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    matches!(path.extension().as_str(), "txt" | "in")
        && (name.contains("requirements")
            || name.starts_with("constraints")
            || path.folder().rsplit('/').next() == Some("requirements"))
}

pub(crate) fn file(document: &Document<'_>) -> Entries {
    let mut entries = Vec::new();
    for (first, words) in statements(document.text) {
        entries
            .extend(statement(&Vec::from_iter(words.split_whitespace()), document.line_of(first))?);
    }
    Ok(entries)
}

/// Each first line, and the words of it and of those that it continues on, without the comment.
pub(crate) fn statements(text: &str) -> impl Iterator<Item = (&str, String)> {
    // pip ends a line wherever Python does.
    let ends = ['\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
    let mut lines = text.lines().flat_map(move |line| line.split(ends));
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    std::iter::from_fn(move || {
        let first = lines.next()?;
        let mut whole = first.to_owned();
        while whole.ends_with('\\') && !is_comment(first) {
            whole.pop();
            let next = lines.next().unwrap_or_default();
            whole.push_str(if is_comment(next) { " " } else { next });
        }
        let words = whole.split_whitespace().take_while(|word| !word.starts_with('#'));
        Some((first, Vec::from_iter(words).join(" ")))
    })
}

fn statement(words: &[&str], line: Option<u32>) -> Entries {
    let (subject, options) =
        words.split_at(words.iter().take_while(|word| !word.starts_with('-')).count());
    if !subject.is_empty() {
        let text = subject.join(" ");
        let entry = if is_local_archive(&text) { None } else { requirement(&text, line)? };
        return Ok(entry.into_iter().collect());
    }
    let (mut entries, mut options) = (Vec::new(), options.iter());
    while let Some(word) = options.next() {
        let (option, attached) = match word.starts_with("--") {
            true => word.split_once('=').unwrap_or((word, "")),
            false => word.split_at_checked(2).unwrap_or((word, "")),
        };
        let mut value = || match attached {
            "" => options.next().copied().unwrap_or_default(),
            attached => attached,
        };
        // pip takes the start of a long option for the whole.
        let is = |name: &&str| *name == option || option.len() > 2 && name.starts_with(option);
        if ["-e", "--editable"].iter().any(is) {
            let rest = [value()].into_iter().chain(options.clone().copied());
            let words: Vec<_> = rest.take_while(|word| !word.starts_with('-')).collect();
            let project = words.join(" ");
            if project.contains("://") {
                entries.extend(requirement(unquoted(&project), line)?);
            }
        } else if SOURCE_OPTIONS.iter().any(is) {
            entries.extend(index(option, unquoted(value()), line));
        }
    }
    Ok(entries)
}

/// Whether `text` names a file such as `a-1.0+cpu.whl[extra]`. `a.zip==1.0` is a package.
fn is_local_archive(text: &str) -> bool {
    let text = text.split(';').next().unwrap_or(text).trim_end();
    let file =
        text.strip_suffix(']').and_then(|text| text.rsplit_once('[')).map_or(text, |it| it.0);
    !file.contains("://") && [".whl", ".tar.gz", ".zip"].iter().any(|end| file.ends_with(end))
}

/// Another index can change what every name stands for, so it counts as a dependency itself.
pub(crate) fn index(name: &str, address: &str, line: Option<u32>) -> Option<Entry> {
    let origin = Origin::registry(Ecosystem::Pip, address);
    let is_other = origin != Origin::Index && address.contains("://");
    is_other.then(|| Entry { is_index: true, ..Entry::new(name, "", line).at(origin) })
}

/// What `text` asks for, unless that lies in the repository.
pub(crate) fn requirement(text: &str, line: Option<u32>) -> Result<Option<Entry>, Malformed> {
    // An address can hold a semicolon.
    let halves = match text.contains("://") {
        true => text.split_once(" ;").or_else(|| text.split_once("; ")),
        false => text.split_once(';'),
    };
    let (text, marker) = match halves {
        Some((text, marker)) => (text.trim(), Some(marker.trim().to_owned())),
        None => (text.trim(), None),
    };
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let (name, rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let (extras, rest) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((extras, rest)) => (extras, rest.trim_start()),
        None => ("", rest),
    };
    let entry = if let Some(url) = rest.strip_prefix('@') {
        located(name, url.trim(), line)
    } else if text.contains("://") || text.starts_with("file:") {
        let egg = text.split_once("egg=").and_then(|(_, egg)| egg.split(['&', '[']).next());
        located(egg.unwrap_or_default(), text, line)
    } else if text.starts_with('.') || rest.contains('/') {
        None
    } else if !name.is_empty()
        && (rest.is_empty() || rest.starts_with(['<', '>', '=', '!', '~', '(']))
    {
        Some(Entry::new(&normalized(name), &rest.replace([' ', '(', ')'], ""), line))
    } else {
        return Err(Malformed::at(line, "expected a requirement, like name>=1.0"));
    };
    let features = extras.split(',').map(|extra| normalized(extra.trim()));
    let features = features.filter(|extra| !extra.is_empty()).collect();
    Ok(entry.map(|entry| Entry { features, marker, ..entry }))
}

fn located(name: &str, url: &str, line: Option<u32>) -> Option<Entry> {
    let is_remote = url.contains("://") && !url.trim_start_matches("git+").starts_with("file:");
    is_remote.then(|| Entry::new(&normalized(name), "", line).at(Origin::Url(url.into())))
}

/// The one spelling that an index knows a name by (PEP 503).
pub(crate) fn normalized(name: &str) -> String {
    let words: Vec<&str> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

/// pip's notation for a commit and a folder in a repository.
pub(crate) fn repository(url: &str, rev: Option<&str>, folder: Option<&str>) -> Origin {
    let rev = rev.map(|rev| format!("@{rev}")).unwrap_or_default();
    let folder = folder.map(|folder| format!("#subdirectory={folder}")).unwrap_or_default();
    Origin::Url(format!("git+{}{rev}{folder}", url.trim_start_matches("git+")))
}
