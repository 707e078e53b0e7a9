//! Values that are costly to build, kept up to a number.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Keeps at most `max` values.
pub(super) struct Kept<T> {
    max: usize,
    values: Mutex<HashMap<String, Arc<T>>>,
}

impl<T> Kept<T> {
    pub(super) fn new(max: usize) -> Self {
        Self { max, values: Mutex::default() }
    }

    pub(super) fn get<E>(
        &self,
        key: String,
        build: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let values = || self.values.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = values().get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(build()?);
        let mut values = values();
        // Polls go round in a circle, so the one used longest ago would be the next one needed.
        if values.len() >= self.max
            && let Some(any) = values.keys().nth(fastrand::usize(..self.max)).cloned()
        {
            values.remove(&any);
        }
        Ok(values.entry(key).or_insert(value).clone())
    }
}
