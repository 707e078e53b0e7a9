//! What the server does by itself: turns on pull requests, polling, watching, notices and tidying.

mod delivering;
mod gate_store;
mod kept;
mod merge_log;
mod polling;
mod ports;
mod repositories;
mod resuming;
mod tidying;
mod turn;
mod watching;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use repositories::Repositories;
pub(crate) use repositories::{check, is_in_charge};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::app::App;
use crate::store::PullRequestId;

/// How soon a worker finds what another server has queued or left behind.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// What the parts of the work share.
struct Work {
    app: Arc<App>,
    repositories: Repositories,
}

/// Works until the server is stopping, and then hands unfinished pull requests back to the queue.
pub(crate) async fn run(app: Arc<App>) {
    let work = Arc::new(Work { repositories: Repositories::new(app.clone()), app });
    let chores = async {
        let polls = work.app.host.forges().iter().map(|forge| polling::run(&work, forge));
        tokio::join!(
            join_all(polls),
            resuming::run(&work),
            tidying::run(&work),
            watching::run(&work),
            delivering::run(&work.app)
        );
    };
    let until_stopped = async {
        tokio::select! {
            () = chores => {}
            () = work.stopping() => {}
        }
    };
    tokio::join!(tokio::spawn(dispatch(work.clone())), until_stopped).0.unwrap_or_else(|error| {
        tracing::error!(%error, "the workers have failed");
    });
}

impl Work {
    async fn stopping(&self) {
        // Without a sender nobody is left to serve for.
        let _ = self.app.stopping.clone().wait_for(|stopping| *stopping).await;
    }
}

/// Gives each free worker a job.
async fn dispatch(work: Arc<Work>) {
    let workers = work.app.host.config().server.workers.get() as usize;
    let (mut turns, mut busy) = (JoinSet::new(), Vec::<(tokio::task::Id, PullRequestId)>::new());
    let mut is_down = false;
    while !*work.app.stopping.borrow() {
        if busy.len() < workers {
            let claimed_at = tokio::time::Instant::now();
            let busy_with = Vec::from_iter(busy.iter().map(|(_, id)| id.clone()));
            let passed_over = passed_over(&busy_with, workers, work.repositories.are_several());
            let claim = work.app.store.claim(worker::PACE.lease, passed_over).await;
            if let (Err(error), false) = (&claim, is_down) {
                tracing::warn!(%error, "no job can be claimed");
            }
            is_down = claim.is_err();
            if let Ok(Some(job)) = claim {
                let id = job.id.clone();
                busy.push((turns.spawn(worker::work_on(work.clone(), job, claimed_at)).id(), id));
                continue;
            }
        }
        // A database that is down has been logged above.
        let _ = work.app.store.wake_the_due().await;
        tokio::select! {
            Some(ended) = turns.join_next_with_id() => {
                let task = ended.map_or_else(|error| error.id(), |(task, ())| task);
                busy.retain(|(other, _)| *other != task);
            }
            () = work.app.store.queued() => {}
            () = sleep(LOOK_EVERY) => {}
            () = work.stopping() => break,
        }
    }
    while turns.join_next().await.is_some() {}
}

/// One repository does not get the last free worker if it has all others, or its slow reviews
/// would make all other repositories wait.
fn passed_over(busy: &[PullRequestId], workers: usize, are_several: bool) -> &[PullRequestId] {
    let is_alone = busy.windows(2).all(|pair| pair[0].is_beside(&pair[1]));
    if are_several && is_alone && busy.len() + 1 == workers { busy } else { &[] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_worker_is_kept_for_another_repository() {
        let [one, two] = [1, 2].map(|number| PullRequestId::new("forge", "team/busy", number));
        let other = PullRequestId::new("forge", "team/calm", 1);
        let busy = [one.clone(), two];
        assert_eq!(passed_over(&busy, 3, true), busy);
        assert!(passed_over(&busy, 4, true).is_empty() && passed_over(&busy, 3, false).is_empty());
        assert!(passed_over(&[one, other], 3, true).is_empty());
        assert!(passed_over(&[], 1, true).is_empty());
    }
}
