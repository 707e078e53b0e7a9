//! The port of the answer cache.

use async_trait::async_trait;
use std::path::Path;

/// Keeps complete answers, so that the same question is paid for once and always gets the same answer.
///
/// A cache that fails only costs money, so its faults are not reported.
#[async_trait]
pub trait Cache: Send + Sync {
    /// The entry for `key`.
    async fn get(&self, key: &CacheKey) -> Option<String>;

    /// Keeps `entry` for `key`.
    async fn put(&self, key: &CacheKey, entry: &str);

    /// A folder that is as safe as the entries, for what is too large to be one.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

/// The hash of an endpoint and the exact request to it, which names the model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CacheKey(String);

impl CacheKey {
    /// The key of this request.
    pub fn new(endpoint: &str, request: &str) -> Self {
        Self(werkrevisor_core::internal::text::digest(&[endpoint, request]))
    }

    /// The key as 64 hexadecimal digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
