//! What all calls of one account share in a process: its rate limit, and the answers that it has.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::IgnoredAny;
use werkrevisor_gate::forge::ForgeError;

use super::Response;

/// A rate limit that lasts longer is left to a later run.
const MAX_WAIT: Duration = Duration::from_secs(90);
/// The size of each of the two generations of answers.
const GENERATION_BYTES: usize = 4 << 20;
/// What the headers of an answer count for.
const HEADER_BYTES: usize = 2048;
/// The page size that the clients ask for where a forge has ETags.
const FULL_PAGE: usize = 100;

/// By the address of the API and the name in `[[forges]]`.
static ACCOUNTS: LazyLock<Mutex<HashMap<[String; 2], Account>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Default)]
pub(super) struct Account(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    paused_until: Timestamp,
    /// By path. What is not asked for again before `recent` fills up is dropped with `older`.
    recent: HashMap<String, Response>,
    recent_bytes: usize,
    older: HashMap<String, Response>,
}

impl Account {
    pub(super) fn at(api: &str, name: &str) -> Self {
        let mut all = ACCOUNTS.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry([api, name].map(str::to_owned)).or_default().clone()
    }

    /// Holds all calls back, since calling on while limited risks a ban. It tells until when.
    pub(super) fn pause(&self, wait: Duration) -> Timestamp {
        let until = Timestamp::now().saturating_add(wait).unwrap_or(Timestamp::MAX);
        let mut shared = self.shared();
        shared.paused_until = shared.paused_until.max(until);
        shared.paused_until
    }

    /// Waits for the end of a short pause.
    pub(super) async fn resume(&self) -> Result<(), ForgeError> {
        loop {
            let until = self.shared().paused_until;
            match Duration::try_from(Timestamp::now().duration_until(until)) {
                Ok(wait) if wait > MAX_WAIT => return Err(ForgeError::RateLimited(until)),
                Ok(wait) => tokio::time::sleep(wait).await,
                Err(_) => return Ok(()),
            }
        }
    }

    /// The last answer to `GET path`. Only the forge can say that it still holds.
    pub(super) fn answer_to(&self, path: &str) -> Option<Response> {
        let shared = self.shared();
        shared.recent.get(path).or_else(|| shared.older.get(path)).cloned()
    }

    pub(super) fn keep(&self, path: &str, response: &Response) {
        let size = |it: &Response| it.body.len() + HEADER_BYTES;
        // An ETag covers only the body, so it would hide that a full page has got a next one.
        let is_full = || {
            serde_json::from_str::<Vec<IgnoredAny>>(&response.body)
                .is_ok_and(|items| items.len() >= FULL_PAGE)
        };
        if response.header("etag").is_none()
            || !response.status.is_success()
            || size(response) > GENERATION_BYTES
            || (response.has_next_page() != Some(true) && is_full())
        {
            return;
        }
        let shared = &mut *self.shared();
        if shared.recent_bytes + size(response) > GENERATION_BYTES {
            (shared.older, shared.recent_bytes) = (std::mem::take(&mut shared.recent), 0);
        }
        let replaced = shared.recent.insert(path.to_owned(), response.clone());
        shared.recent_bytes =
            shared.recent_bytes + size(response) - replaced.as_ref().map_or(0, size);
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
