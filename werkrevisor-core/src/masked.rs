//! The diff as a model or a report may show it.
//!
//! A hunk can show the middle of a secret whose beginning lies outside of it. So its lines are taken
//! from the redacted text of the whole file.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use crate::{
    Change, Content, FileChange, FileStatus, Hunk, LineKind, MAX_FILE_BYTES, Reason, Redactor,
    RepoPath, Side, Source, Subject,
};

/// The redacted lines of one side that differ from the real ones, by their numbers.
type Replacements = HashMap<u32, String>;

/// The files for a model, without their secrets.
#[derive(Debug, Default)]
pub(crate) struct Masked {
    /// The changes in which something had to be redacted.
    changes: HashMap<RepoPath, FileChange>,
    /// The redacted texts at the head that were read for this, until the model's client takes them.
    heads: Mutex<HashMap<RepoPath, String>>,
}

impl Masked {
    pub(crate) fn new(subject: &Subject, source: &dyn Source, redactor: &dyn Redactor) -> Self {
        let (mut changes, mut heads) = (HashMap::new(), HashMap::new());
        for file in subject.files().filter(|file| file.needs_model() && !file.hunks().is_empty()) {
            let [old, new] =
                [Side::Old, Side::New].map(|side| RedactedSide::of(&file, side, source, redactor));
            if !old.lines.is_empty() || !new.lines.is_empty() {
                changes.insert(file.path.clone(), mask(&file, &old.lines, &new.lines));
            }
            let head = new.whole.filter(|_| file.status != FileStatus::Added);
            heads.extend(head.map(|text| (file.path.clone(), text)));
        }
        Self { changes, heads: heads.into() }
    }

    pub(crate) fn get<'a>(&'a self, file: &'a FileChange) -> &'a FileChange {
        self.changes.get(&file.path).unwrap_or(file)
    }

    /// The redacted text of `path` at the head, if it was read here and nobody has taken it yet.
    pub(crate) fn take_head(&self, path: &RepoPath) -> Option<String> {
        self.heads.lock().unwrap_or_else(PoisonError::into_inner).remove(path)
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
pub(crate) fn mask_quoted_lines(
    reasons: &mut [Reason],
    change: &Change,
    source: &dyn Source,
    redactor: &dyn Redactor,
) {
    let mut messages = HashMap::<_, HashMap<_, Vec<_>>>::new();
    for Reason { path, line, message, .. } in reasons {
        if let (Some(path), Some(line)) = (&*path, *line) {
            messages.entry(path).or_default().entry(line).or_default().push(message);
        }
    }
    for file in &change.files {
        let Some(mut by_line) = messages.remove(&file.path) else { continue };
        let redacted = LazyCell::new(|| RedactedSide::of(file, Side::New, source, redactor).lines);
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

/// One side of a file, redacted.
#[derive(Default)]
struct RedactedSide {
    lines: Replacements,
    /// All of it, unless only the hunks were at hand.
    whole: Option<String>,
}

impl RedactedSide {
    fn of(file: &FileChange, side: Side, source: &dyn Source, redactor: &dyn Redactor) -> Self {
        // The old side only matters for removed lines; the new one has all the others.
        let Some(path) = file.path_on(side).filter(|_| side == Side::New || file.removed() > 0)
        else {
            return Self::default();
        };
        let mut lines = Replacements::new();
        let mut redact = |first: u32, text: String| {
            let Cow::Owned(redacted) = redactor.redact(&text) else { return text };
            let pairs = (first..u32::MAX).zip(text.lines().zip(redacted.lines()));
            let differing = pairs.filter(|(_, (real, shown))| real != shown);
            lines.extend(differing.map(|(number, (_, shown))| (number, shown.to_owned())));
            redacted
        };
        let read = || source.read_one(side.into(), path, MAX_FILE_BYTES).ok();
        let whole = file.whole_text(side).or_else(read).map(|text| redact(1, text));
        if whole.is_none() {
            for hunk in file.hunks() {
                redact(hunk.range(side).start, hunk.text(side));
            }
        }
        Self { lines, whole }
    }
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
            masked.push(line.kind, [text, line.ending.as_str()].concat().as_bytes());
        }
        masked
    });
    FileChange { content: Content::Text(hunks.collect()), ..file.clone() }
}
