//! The gate's store during one turn, and the usage record of what it keeps.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use jiff::Timestamp;
use werkrevisor_core::internal::text;
use werkrevisor_core::{CommitId, Review, Reviewer};
use werkrevisor_gate::forge::PullRequest;
use werkrevisor_gate::{GateState, GateStore, HostDecisions, StoreError};
use werkrevisor_host::UsageRecord;

use super::ports::detached;
use crate::app::App;
use crate::store::{DatabaseError, Job, Origin, PullRequestId};

/// What the gate has seen of a turn's pull request so far.
#[derive(Clone, Default)]
pub(super) struct Progress(Arc<Mutex<Seen>>);

#[derive(Default)]
struct Seen {
    head: Option<CommitId>,
    title: String,
    /// The id of the record of the review in the state.
    review: Option<String>,
}

impl Progress {
    /// The head that the turn works on, once the forge has shown it.
    pub(super) fn head(&self) -> Option<CommitId> {
        self.seen().head.clone()
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct LeasedStore<'a> {
    pub(super) app: &'a App,
    pub(super) job: &'a Job,
    pub(super) reviewer: &'a Reviewer,
    pub(super) progress: &'a Progress,
    pub(super) began: Timestamp,
}

impl From<DatabaseError> for StoreError {
    fn from(error: DatabaseError) -> Self {
        Self(error.to_string())
    }
}

impl LeasedStore<'_> {
    /// Records `review` as the one in the state, unless that is done.
    pub(super) async fn record(&self, review: &Review) -> Result<(), DatabaseError> {
        let Some(id) = self.recorded_as() else { return Ok(()) };
        let title = self.progress.seen().title.clone();
        let (store, job) = (self.app.store.clone(), self.job.clone());
        // The table of reviews cannot tell, since old ones are pruned.
        if store.latest_review(&job.id).await?.as_ref() == Some(&id) {
            return Ok(());
        }
        let mut record = UsageRecord::new(id, self.began, review.clone());
        (record.repository, record.pull_request) =
            (Some(job.id.repository.clone()), Some(job.id.number));
        let origin = Origin { pull_request: job.id.clone(), title: self.reviewer.redact(&title) };
        let adding = async move {
            let is_new = store.add_review(&record, Some(&origin)).await?;
            store.note_review(&job, &record.id).await.map(|()| is_new)
        };
        if detached(adding).await? {
            self.app.metrics.reviewed(review);
        }
        Ok(())
    }

    pub(super) fn recorded_as(&self) -> Option<String> {
        self.progress.seen().review.clone()
    }

    fn see(&self, pull_request: &PullRequest, state: Option<&GateState>) {
        *self.progress.seen() = Seen {
            head: Some(pull_request.head.clone()),
            title: pull_request.title.clone(),
            review: state.and_then(|state| self.record_of(state)),
        };
    }

    /// The id that the record of the latest review in `state` has, or will have.
    fn record_of(&self, state: &GateState) -> Option<String> {
        let (name, _) = state.latest_review()?;
        Some(format!("{:.32}", text::digest(&[&self.job.id.to_string(), &name])))
    }

    fn id_of(&self, pull_request: &PullRequest) -> PullRequestId {
        PullRequestId { number: pull_request.number, ..self.job.id.clone() }
    }
}

#[async_trait]
impl GateStore for LeasedStore<'_> {
    async fn load(&self, pull_request: &PullRequest) -> Result<Option<GateState>, StoreError> {
        let state = self.app.store.gate_state(&self.id_of(pull_request)).await?;
        if pull_request.number != self.job.id.number {
            return Ok(state);
        }
        self.app.bots.note(&self.job.id.forge, &pull_request.bot);
        let (store, job, shown) = (self.app.store.clone(), self.job.clone(), pull_request.clone());
        detached(async move { store.note_shown(&job, &shown).await }).await?;
        self.see(pull_request, state.as_ref());
        // The turn that made it may have been killed or superseded before it was recorded.
        if let Some((_, review)) = state.as_ref().and_then(GateState::latest_review) {
            self.record(review).await?;
        }
        Ok(state)
    }

    async fn save(&self, pull_request: &PullRequest, state: &GateState) -> Result<(), StoreError> {
        let (store, job, saved) = (self.app.store.clone(), self.job.clone(), state.clone());
        detached(async move { store.save_gate_state(&job, &saved).await }).await?;
        self.see(pull_request, Some(state));
        Ok(())
    }

    async fn host_decisions(
        &self,
        pull_request: &PullRequest,
    ) -> Result<HostDecisions, StoreError> {
        Ok(self.app.store.host_decisions(&self.id_of(pull_request)).await?)
    }

    fn attachment(&self, _: &PullRequest, state: &GateState) -> String {
        let link = self.app.host.config().server.public_url.as_ref().zip(self.record_of(state));
        let link = link
            .map(|(url, id)| format!("[Open the review on the dashboard](<{url}/reviews/{id}>)"));
        link.unwrap_or_default()
    }

    async fn reserve_merging(&self) -> Result<bool, StoreError> {
        let (store, job) = (self.app.store.clone(), self.job.clone());
        Ok(detached(async move { store.reserve_merging(&job).await }).await?)
    }

    async fn is_anyone_ahead(
        &self,
        pull_request: &PullRequest,
    ) -> Result<Option<bool>, StoreError> {
        Ok(Some(
            self.app
                .store
                .is_anyone_ahead(&self.id_of(pull_request), &pull_request.base_branch)
                .await?,
        ))
    }
}
