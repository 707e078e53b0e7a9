//! What a client need not ask its forge again.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use werkrevisor_gate::forge::{
    Comment, CommitStatus, ForgeError, InlineComment, Parts, PullRequest, Push, Vote,
};

const MAX_FACTS: usize = 500;

/// The lists of a pull request that no write has changed.
#[derive(Default)]
pub(crate) struct Lists {
    head: String,
    pub(crate) reviews: Option<(Vec<Vote>, Vec<InlineComment>)>,
    pub(crate) comments: Option<Vec<Comment>>,
    pub(crate) checks: Option<(Vec<CommitStatus>, Vec<Push>)>,
}

impl Lists {
    pub(crate) fn of(known: &PullRequest, outdated: Parts) -> Self {
        let PullRequest { head, votes, inline_comments, comments, checks, pushes, .. } =
            known.clone();
        Self {
            head: head.to_string(),
            reviews: (!outdated.reviews).then_some((votes, inline_comments)),
            comments: (!outdated.comments).then_some(comments),
            checks: (!outdated.checks).then_some((checks, pushes)),
        }
    }

    /// A push may have changed them all.
    pub(crate) fn at(self, head: &str) -> Self {
        if self.head == head { self } else { Self::default() }
    }
}

pub(crate) async fn or_read<T>(
    known: Option<T>,
    read: impl Future<Output = Result<T, ForgeError>>,
) -> Result<T, ForgeError> {
    match known {
        Some(value) => Ok(value),
        None => read.await,
    }
}

/// Facts that cannot change any more.
pub(crate) struct Settled<K, V>(Mutex<HashMap<K, V>>);

impl<K: Eq + Hash, V: Clone> Settled<K, V> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(crate) fn get(&self, key: &K) -> Option<V> {
        self.facts().get(key).cloned()
    }

    pub(crate) fn keep(&self, key: K, value: V) -> V {
        let mut facts = self.facts();
        if facts.len() >= MAX_FACTS {
            facts.clear();
        }
        facts.insert(key, value.clone());
        value
    }

    fn facts(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
