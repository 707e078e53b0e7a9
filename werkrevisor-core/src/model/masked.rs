//! The diff as a model or a report may show it.
//!
//! A hunk can show the middle of a secret whose beginning lies outside of it. So its lines are taken
//! from the redacted text of the whole file.

use std::cell::LazyCell;
use std::collections::HashMap;

use crate::source::{Files, Text};
use crate::{Change, Content, FileChange, Hunk, Line, LineKind, Reason, RepoPath, Side, Subject};

/// The redacted lines of one side that differ from the real ones, by their numbers.
type Replacements = HashMap<u32, String>;

/// The files for a model, without their secrets.
#[derive(Debug, Default)]
pub(crate) struct Masked {
    /// The changes in which something had to be redacted.
    changes: HashMap<RepoPath, FileChange>,
}

impl Masked {
    pub(crate) fn new(subject: &Subject, files: &Files) -> Self {
        let mut changes = HashMap::new();
        for file in subject.files().filter(|file| file.needs_model() && !file.hunks().is_empty()) {
            let [old, new] = [Side::Old, Side::New].map(|side| replacements(&file, side, files));
            if !old.is_empty() || !new.is_empty() {
                changes.insert(file.path.clone(), mask(&file, &old, &new));
            }
        }
        Self { changes }
    }

    pub(crate) fn get<'a>(&'a self, file: &'a FileChange) -> &'a FileChange {
        self.changes.get(&file.path).unwrap_or(file)
    }

    /// The first added line of `file` of which a model does not get all.
    pub(crate) fn first_hidden_line(&self, file: &FileChange) -> Option<u32> {
        let mut pairs = file.added_lines().zip(self.changes.get(&file.path)?.added_lines());
        pairs.find(|(real, shown)| real != shown).map(|((number, _), _)| number)
    }
}

/// Where a reason quotes the added line that it points at, has it quote the redacted line.
///
/// In a message alone, a line from the middle of a private key looks like no secret.
pub(crate) fn mask_quoted_lines(reasons: &mut [Reason], change: &Change, files: &Files) {
    let mut messages = HashMap::<_, HashMap<_, Vec<_>>>::new();
    for Reason { path, line, message, .. } in reasons {
        if let (Some(path), Some(line)) = (&*path, *line) {
            messages.entry(path).or_default().entry(line).or_default().push(message);
        }
    }
    for file in &change.files {
        let Some(mut by_line) = messages.remove(&file.path) else { continue };
        let redacted = LazyCell::new(|| replacements(file, Side::New, files));
        for (number, real) in file.added_lines() {
            let on_line = by_line.remove(&number).unwrap_or_default();
            for message in on_line.into_iter().filter(|it| it.contains(real.trim())) {
                if let Some(shown) = redacted.get(&number) {
                    *message = message.replace(real.trim(), shown.trim());
                }
            }
        }
    }
}

fn replacements(file: &FileChange, side: Side, files: &Files) -> Replacements {
    let mut lines = Replacements::new();
    // The old side only matters for removed lines; the new one has all the others.
    let matters = side == Side::New || file.removed() > 0;
    let (true, Some(path)) = (matters, file.path_on(side)) else { return lines };
    let mut compare = |first: u32, text: &Text| {
        let redacted = text.changed_by(&*files.redactor).unwrap_or_default();
        let pairs = (first..u32::MAX).zip(text.real.lines().zip(redacted.lines()));
        let differing = pairs.filter(|(_, (real, shown))| real != shown);
        lines.extend(differing.map(|(number, (_, shown))| (number, shown.to_owned())));
    };
    match files.in_diff(file, side).or_else(|| files.text(side.into(), path).ok()) {
        Some(whole) => compare(1, &whole),
        None => {
            for hunk in file.hunks() {
                compare(hunk.range(side).start, &Text::new(hunk.text(side)));
            }
        }
    }
    lines
}

fn mask(file: &FileChange, old: &Replacements, new: &Replacements) -> FileChange {
    let hunks = file.hunks().iter().map(|hunk| {
        let mut masked = Hunk::new(hunk.range(Side::Old).start, hunk.range(Side::New).start);
        for line in hunk.lines() {
            let (replacements, number) =
                if line.kind == LineKind::Removed { (old, line.old) } else { (new, line.new) };
            let text = number
                .and_then(|number| replacements.get(&number))
                .map_or(line.text, String::as_str);
            masked.push_line(Line { text, ..line });
        }
        masked
    });
    FileChange { content: Content::Text(hunks.collect()), ..file.clone() }
}
