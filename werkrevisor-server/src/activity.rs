//! The repositories in which something has just happened, so that their base is looked at soon.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

/// By the name of the forge, and that of the repository in lower case.
#[derive(Default)]
pub(crate) struct Activity(Mutex<HashSet<(String, String)>>);

impl Activity {
    pub(crate) fn note(&self, forge: &str, repository: &str) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.insert((forge.to_owned(), repository.to_lowercase()));
    }

    pub(crate) fn take(&self) -> HashSet<(String, String)> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
