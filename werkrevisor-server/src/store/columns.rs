//! The values of a record as columns hold them, and back.

use serde::de::DeserializeOwned;
use werkrevisor_core::Usd;
use werkrevisor_core::internal::text;

use crate::store::DatabaseError;

/// Few enough for an entry of a PostgreSQL index.
const MAX_NAME_CHARS: usize = 300;

/// `text` as both databases can compare and index it.
pub(crate) fn name(text: &str) -> String {
    text::shorten(text, MAX_NAME_CHARS).replace('\0', "\u{fffd}")
}

/// Forges take a name in any case.
pub(crate) fn repository(known: Option<&str>) -> String {
    name(&known.unwrap_or_default().to_lowercase())
}

pub(crate) fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub(crate) fn unsigned(number: i64) -> u64 {
    number.try_into().unwrap_or(0)
}

pub(crate) fn usd(nanos: i64) -> Usd {
    Usd::from_nanos(unsigned(nanos))
}

/// The variant that JSON calls `word`.
pub(crate) fn from_word<T: DeserializeOwned>(word: String) -> Result<T, DatabaseError> {
    Ok(serde_json::from_value(word.into())?)
}
