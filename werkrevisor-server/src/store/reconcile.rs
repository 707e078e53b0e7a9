//! Comparing a forge's list of open pull requests with what the server knows.

use std::collections::HashMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::text;
use werkrevisor_gate::forge::{OpenPullRequest, PullRequest};
use werkrevisor_gate::{Stage, Trigger};

use super::{
    DatabaseError, JobRequest, MAX_GROUP, PullRequestId, Store, in_time, millis, ranked,
    stage_name, storable,
};

/// Not all that matters updates a pull request, so each gets a turn this often.
const SWEEP: Duration = Duration::from_secs(3600);
/// That many in one poll of a repository, so that a sweep does not crowd out the news.
const MAX_SWEPT: usize = 10;
/// A check may never come, and a turn with each poll would use up a forge's rate limit. So the pause
/// between two looks is this part of the time for which nothing has happened.
const LOOKS_PER_WAIT: i64 = 4;
const IDLE_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// The digest of all that makes a pull request's change a new one.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Outline(pub(super) String);

impl Outline {
    fn new(head: &CommitId, base_branch: &str, draft: bool, title: &str) -> Self {
        Self(text::digest(&[head.as_str(), base_branch, &draft.to_string(), title]))
    }
}

impl From<&PullRequest> for Outline {
    fn from(it: &PullRequest) -> Self {
        Self::new(&it.head, &it.base_branch, it.draft, &it.title)
    }
}

impl From<&OpenPullRequest> for Outline {
    fn from(it: &OpenPullRequest) -> Self {
        Self::new(&it.head, &it.base_branch, it.draft, &it.title)
    }
}

/// What the server knows of a pull request that it takes for open.
struct Known {
    head: Option<String>,
    outline: Option<Outline>,
    updated: Option<i64>,
    owed: Option<Trigger>,
    /// For how long it has waited for a check, on its head or on the base.
    awaits_check_for: Option<i64>,
    unvisited_for: i64,
}

impl Known {
    fn request(&self, listed: &OpenPullRequest) -> Option<JobRequest> {
        if self.outline != Some(listed.into()) {
            let has_moved = self.head.as_ref().is_some_and(|head| head != listed.head.as_str());
            let pushed = has_moved.then(|| listed.head.clone());
            return Some(JobRequest { pushed, ..Trigger::Change.into() });
        }
        let unchanged_for = listed
            .updated
            .map_or(i64::MAX, |it| Timestamp::now().as_millisecond() - it.as_millisecond());
        let is_worth_a_look =
            |waiting: i64| self.unvisited_for >= waiting.min(unchanged_for) / LOOKS_PER_WAIT;
        let is_due = self.awaits_check_for.is_some_and(is_worth_a_look)
            || self.updated != listed.updated.map(Timestamp::as_millisecond);
        self.owed.or(is_due.then_some(Trigger::Event)).map(JobRequest::from)
    }
}

impl Store {
    /// Queues what `open`, the whole list of a repository, shows to be due.
    pub(crate) async fn reconcile(
        &self,
        forge: &str,
        repository: &str,
        open: &[OpenPullRequest],
    ) -> Result<(), DatabaseError> {
        let id = |number| PullRequestId::new(forge, repository, number);
        let mut known = self.known(&id(0)).await?;
        let (mut due, mut quiet) = (Vec::new(), Vec::new());
        for listed in open {
            let known = known.remove(&listed.number);
            match known.as_ref().map_or(Some(Trigger::Change.into()), |it| it.request(listed)) {
                Some(request) => due.push((id(listed.number), listed, request)),
                None if known.is_some_and(|it| it.unvisited_for > millis(SWEEP)) => {
                    quiet.push(id(listed.number));
                }
                None => {}
            }
        }
        for group in due.chunks(MAX_GROUP / 4) {
            in_time(self.queue_listed(group)).await?;
        }
        // What is left is no longer open, and gets a last turn.
        quiet.truncate(MAX_SWEPT);
        quiet.extend(known.into_keys().map(id));
        self.enqueue_all(&quiet, Trigger::Event).await?;

        // Its reader asks for a day, so an hour's precision saves most of these writes.
        let polled = self.query(
            "INSERT INTO lanes (forge, repository, polled_at) VALUES ($1, $2, {now})
             ON CONFLICT (forge, repository) DO UPDATE SET polled_at = excluded.polled_at
             WHERE lanes.polled_at < excluded.polled_at - 3600000",
        );
        self.write(polled.bind(forge).bind(id(0).repository)).await.map(drop)
    }

    async fn known(&self, any: &PullRequestId) -> Result<HashMap<u64, Known>, DatabaseError> {
        type Row = (i64, Option<String>, Option<String>, Option<i64>, i64, Option<i64>, i64);
        let known = self.query(
            "SELECT number, head, outline, updated, owed,
                CASE WHEN waits_for = 'base' OR (stage = $3 AND COALESCE(waits_for, 'time') = 'time')
                    THEN {now} - since END,
                {now} - looked_at
             FROM pull_requests WHERE forge = $1 AND repository = $2 AND ended_at IS NULL",
        );
        let known = known.bind(&any.forge).bind(&any.repository);
        let rows = self.rows::<Row>(known.bind(stage_name(Stage::AwaitsMachine))).await?;
        let known =
            |(number, head, outline, updated, owed, awaits_check_for, unvisited_for): Row| {
                let (outline, owed) = (outline.map(Outline), ranked(owed));
                let known = Known { head, outline, updated, owed, awaits_check_for, unvisited_for };
                (number.cast_unsigned(), known)
            };
        Ok(rows.into_iter().map(known).collect())
    }

    async fn queue_listed(
        &self,
        due: &[(PullRequestId, &OpenPullRequest, JobRequest)],
    ) -> Result<(), DatabaseError> {
        let mut queuing = self.begin_queuing().await?;
        for (id, listed, request) in due {
            queuing.add(id, request).await?;
            let head = storable(listed.head.as_str());
            let is_idle =
                listed.updated.is_none_or(|it| Timestamp::now().duration_since(it) > IDLE_AFTER);
            let noting = self.query_on(
                id,
                "INSERT INTO pull_requests
                     (forge, repository, number, head, lain_head, outline, updated, looked_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, {now})
                 ON CONFLICT (forge, repository, number) DO UPDATE SET head = $4, outline = $6,
                     updated = $7, lain_head = CASE WHEN pull_requests.head IS NULL THEN $5
                         ELSE pull_requests.lain_head END",
            );
            let noting = noting.bind(head.clone()).bind(is_idle.then_some(head));
            let noting = noting
                .bind(Outline::from(*listed).0)
                .bind(listed.updated.map(Timestamp::as_millisecond));
            noting.execute(&mut *queuing.tx).await?;
        }
        queuing.commit().await
    }

    /// Queues what no event would bring back: the pull requests that await a machine or are owed
    /// a turn, and have had none for `pause`.
    pub(crate) async fn revisit(&self, pause: Duration) -> Result<(), DatabaseError> {
        for trigger in [Trigger::Change, Trigger::Event] {
            let waiting = self.query(
                "SELECT forge, repository, number FROM pull_requests
                 WHERE ended_at IS NULL AND looked_at <= {now} - $1
                     AND (owed = $2 OR ($2 = 1 AND stage = $3))",
            );
            let waiting = waiting.bind(millis(pause)).bind(super::rank(trigger));
            let waiting = self.ids(waiting.bind(stage_name(Stage::AwaitsMachine))).await?;
            self.enqueue_all(&waiting, trigger).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
