//! Letting the turns of one repository merge one after the other, on all servers.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{
    Action, Capabilities, Forge, ForgeError, OpenPullRequest, PullRequest,
};

use super::ports::detached;
use crate::app::App;
use crate::store::{DatabaseError, Job};

const ASK_EVERY: Duration = Duration::from_millis(50);

/// Without it, turns that count the hour's merges at the same time would all find room.
pub(super) struct InOrder<'a> {
    forge: &'a dyn Forge,
    app: &'a App,
    job: &'a Job,
    /// The gate's latest question about merges, and its answer.
    counted: Mutex<Option<(Timestamp, u32)>>,
}

impl<'a> InOrder<'a> {
    pub(super) fn new(forge: &'a dyn Forge, app: &'a App, job: &'a Job) -> Self {
        Self { forge, app, job, counted: Mutex::default() }
    }

    /// Waits for the right to merge, and tells whether the facts behind the merge are still fresh.
    async fn reserve(&self) -> Result<bool, ForgeError> {
        let unavailable = |error: DatabaseError| ForgeError::Unavailable(error.to_string());
        let mut has_waited = false;
        loop {
            let (store, job) = (self.app.store.clone(), self.job.clone());
            let is_reserved = detached(async move { store.reserve_merging(&job).await }).await;
            if is_reserved.map_err(unavailable)? {
                break;
            }
            has_waited = true;
            tokio::time::sleep(ASK_EVERY).await;
        }
        let counted = *self.counted.lock().unwrap_or_else(PoisonError::into_inner);
        let is_counted = match counted {
            Some((since, merges)) if !has_waited => self.forge.merges_since(since).await? <= merges,
            _ => !has_waited,
        };
        // A forge can take long to count, and the gate asked for the switch before that.
        let stopped = self.app.store.merging_stopped().await.map_err(unavailable)?;
        Ok(is_counted && stopped.is_none())
    }
}

#[async_trait]
impl Forge for InOrder<'_> {
    fn capabilities(&self) -> Capabilities {
        self.forge.capabilities()
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest, ForgeError> {
        let pull_request = self.forge.pull_request(number).await?;
        self.app.bots.note(&self.job.id.forge, &pull_request.bot);
        Ok(pull_request)
    }

    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        self.forge.open_pull_requests().await
    }

    async fn has_write_access(&self, user: &Login) -> Result<Option<bool>, ForgeError> {
        self.forge.has_write_access(user).await
    }

    async fn merges_since(&self, time: Timestamp) -> Result<u32, ForgeError> {
        let merges = self.forge.merges_since(time).await?;
        *self.counted.lock().unwrap_or_else(PoisonError::into_inner) = Some((time, merges));
        Ok(merges)
    }

    async fn apply(&self, pull_request: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        if matches!(action, Action::Merge(_)) && !self.reserve().await? {
            // That has the gate plan again on fresh facts, now with the right to merge.
            return Err(ForgeError::HeadMoved);
        }
        self.forge.apply(pull_request, action).await
    }
}
