//! Events, pull requests and turns for tests of the queue.

use std::time::Duration;

use werkrevisor_core::CommitId;
use werkrevisor_forge::{About, Event};
use werkrevisor_gate::forge::PullRequest;
use werkrevisor_gate::{Stage, Summary, Trigger};

use super::{Job, Outcome, PullRequestId, Release, Store};

pub(crate) const FORGE: &str = "own";
pub(crate) const REPOSITORY: &str = "team/shop";
/// Longer than any test.
pub(crate) const LONG: Duration = Duration::from_secs(3600);

pub(crate) fn id(number: u64) -> PullRequestId {
    PullRequestId::new(FORGE, REPOSITORY, number)
}

pub(crate) fn commit(hex: &str) -> CommitId {
    CommitId::new(hex)
}

pub(crate) fn comment(number: u64) -> Event {
    let about = About::PullRequest { number, pushed: None, merge_group: None };
    Event::new(REPOSITORY, about, Trigger::Event)
}

pub(crate) fn push(number: u64, head: &str) -> Event {
    let about = About::PullRequest { number, pushed: Some(commit(head)), merge_group: None };
    Event::new(REPOSITORY, about, Trigger::Change)
}

pub(crate) fn shown(number: u64, head: &str) -> PullRequest {
    let mut pull_request = PullRequest::default();
    (pull_request.number, pull_request.head) = (number, commit(head));
    pull_request
}

/// With the result `first`.
pub(crate) fn at_stage(stage: Stage) -> Outcome {
    let mut summary = Summary::default();
    (summary.stage, summary.result) = (stage, Some("first".into()));
    Outcome { summary: Some(summary), ..Outcome::default() }
}

pub(crate) async fn enqueue(store: &Store, events: impl IntoIterator<Item = Event>) {
    for event in events {
        assert!(store.enqueue(FORGE, event).await.unwrap());
    }
}

pub(crate) async fn claim(store: &Store) -> Option<Job> {
    store.claim(LONG, &[]).await.unwrap()
}

/// A whole turn for `event`, on a pull request with the head `aa`.
pub(crate) async fn turn(store: &Store, event: Event, outcome: Outcome) {
    enqueue(store, [event]).await;
    let job = claim(store).await.unwrap();
    store.note_shown(&job, &shown(job.id.number, "aa")).await.unwrap();
    store.save_gate_state(&job, &Default::default()).await.unwrap();
    store.note_outcome(&job, &outcome).await.unwrap();
    store.release(&job, Release::Done).await.unwrap();
}

/// Finishes all due jobs, and tells them by number.
pub(crate) async fn drain(store: &Store) -> Vec<(u64, Trigger)> {
    let mut done = Vec::new();
    while let Some(job) = claim(store).await {
        store.release(&job, Release::Done).await.unwrap();
        done.push((job.id.number, job.request.trigger));
    }
    done.sort_by_key(|(number, _)| *number);
    done
}

/// Ends all leases and back-offs.
pub(crate) async fn make_due(store: &Store) {
    execute(store, "UPDATE jobs SET due_at = 0").await;
}

pub(crate) async fn execute(store: &Store, statement: &'static str) {
    store.write(store.query(statement)).await.unwrap();
}
