//! Holding the records and the mirrors to their limits. Each server has mirrors of its own.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Work;

type Failure = Box<dyn Error + Send + Sync>;

const EVERY: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

pub(super) async fn run(work: &Arc<Work>) {
    let mut forgotten_until = ago(DAY);
    loop {
        let began = Timestamp::now();
        let forgetting = forget_ended(work, forgotten_until).await;
        forgotten_until = if forgetting.is_ok() { began } else { forgotten_until };
        for result in [forgetting, prune_mirrors(work).await, prune_store(work).await] {
            if let Err(error) = result {
                tracing::warn!(%error, "tidying has failed");
            }
        }
        tokio::time::sleep(EVERY).await;
    }
}

async fn prune_store(work: &Work) -> Result<(), Failure> {
    let (store, limits) = (&work.app.store, &work.app.host.config().server);
    store.describe_labels().await?;
    let before = ago(DAY * limits.keep_days.get());
    store.prune_reviews(before, limits.max_reviews.get()).await?;
    Ok(store.prune(before).await?)
}

async fn prune_mirrors(work: &Work) -> Result<(), Failure> {
    let max_bytes = u64::from(work.app.host.config().server.max_mirrors_mib.get()) << 20;
    let mirrors = work.app.mirrors.clone();
    let pruning = move || werkrevisor_forge::prune_mirrors(&mirrors, max_bytes);
    tokio::task::spawn_blocking(pruning).await??;
    Ok(())
}

/// Lets git drop the commits of the pull requests that have ended.
async fn forget_ended(work: &Arc<Work>, since: Timestamp) -> Result<(), Failure> {
    for id in work.app.store.ended_since(since).await? {
        let (work, runtime) = (work.clone(), tokio::runtime::Handle::current());
        let forgetting = move || {
            let Some(access) = work.repositories.access(&id) else { return };
            let connection = work.repositories.connection(access, &id.repository);
            if let Err(error) =
                connection.and_then(|it| runtime.block_on(it.mirror.forget(id.number)))
            {
                tracing::warn!(pull_request = %id, %error, "its commits stay in the mirror");
            }
        };
        tokio::task::spawn_blocking(forgetting).await?;
    }
    Ok(())
}

fn ago(time: Duration) -> Timestamp {
    Timestamp::now().checked_sub(time).unwrap_or(Timestamp::MIN)
}
