//! The one reader of a review: each file is read once, and redacted once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::redact::Redactor;
use super::{MAX_FILE_BYTES, ReadError, Snapshot, Source, unanswered};
use crate::{FileChange, RepoPath, Side};

/// So much of what searches read stays in memory for the next one.
const MAX_SKIMMED_BYTES: usize = 48 << 20;

type Known = HashMap<(Snapshot, RepoPath), Result<Arc<Text>, ReadError>>;

/// The files that the rules, the model's context and the judge have asked for.
pub(crate) struct Files {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) redactor: Arc<dyn Redactor>,
    known: Mutex<Known>,
    skimmed_bytes: AtomicUsize,
}

/// The whole text of one file.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) real: String,
    /// Holds none if there is nothing to redact.
    redacted: OnceLock<Option<String>>,
}

impl Text {
    pub(crate) fn new(real: String) -> Arc<Self> {
        Arc::new(Self { real, redacted: OnceLock::new() })
    }

    /// The text without its secrets, if it has any.
    pub(crate) fn changed_by(&self, redactor: &dyn Redactor) -> Option<&str> {
        let redact = || match redactor.redact(&self.real) {
            Cow::Owned(redacted) => Some(redacted),
            Cow::Borrowed(_) => None,
        };
        self.redacted.get_or_init(redact).as_deref()
    }
}

impl Files {
    pub(crate) fn new(source: Arc<dyn Source>, redactor: Arc<dyn Redactor>) -> Self {
        Self { source, redactor, known: Mutex::default(), skimmed_bytes: AtomicUsize::new(0) }
    }

    /// Reads those of `paths` that are not known yet, in one batch.
    pub(crate) fn load(&self, snapshot: Snapshot, mut paths: Vec<&RepoPath>) {
        let mut known = self.known();
        paths.retain(|&path| !known.contains_key(&(snapshot, path.clone())));
        if paths.is_empty() {
            return;
        }
        let mut texts = self.source.read(snapshot, &paths, MAX_FILE_BYTES);
        if texts.len() != paths.len() {
            // Nothing tells which text belongs to which path.
            texts = vec![unanswered(); paths.len()];
        }
        let keys = paths.into_iter().map(|path| (snapshot, path.clone()));
        known.extend(keys.zip(texts.into_iter().map(|text| text.map(Text::new))));
    }

    pub(crate) fn text(&self, snapshot: Snapshot, path: &RepoPath) -> Result<Arc<Text>, ReadError> {
        self.load(snapshot, vec![path]);
        self.known().get(&(snapshot, path.clone())).cloned().unwrap_or(Err(ReadError::NotFound))
    }

    /// A file of the head for a search, which may go through more than fits into memory.
    pub(crate) fn skim(&self, path: &RepoPath, max_bytes: usize) -> Result<Arc<Text>, ReadError> {
        let key = (Snapshot::Head, path.clone());
        match self.known().get(&key) {
            Some(Ok(text)) if text.real.len() > max_bytes => {
                return Err(ReadError::TooLarge { max_bytes });
            }
            Some(known) => return known.clone(),
            None => {}
        }
        let text = self.source.read_one(Snapshot::Head, path, max_bytes).map(Text::new);
        let bytes = match &text {
            Ok(text) => text.real.len(),
            Err(ReadError::NotText) => 0,
            Err(_) => return text,
        };
        if self.skimmed_bytes.fetch_add(bytes, Ordering::Relaxed) < MAX_SKIMMED_BYTES {
            self.known().insert(key, text.clone());
        }
        text
    }

    /// One side of `file`, if its diff shows all of that.
    pub(crate) fn in_diff(&self, file: &FileChange, side: Side) -> Option<Arc<Text>> {
        let (whole, key) = (file.whole_text(side)?, (side.into(), file.path_on(side)?.clone()));
        let mut known = self.known();
        // A series of patches can add the same path twice.
        if let Some(Ok(text)) = known.get(&key)
            && text.real == whole
        {
            return Some(text.clone());
        }
        let text = Text::new(whole);
        known.insert(key, Ok(text.clone()));
        Some(text)
    }

    pub(crate) fn redacted(&self, text: &Text) -> String {
        text.changed_by(&*self.redactor).unwrap_or(&text.real).to_owned()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
