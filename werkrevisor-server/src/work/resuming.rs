//! Coming back to the pull requests that wait for time or money. It works without polling.

use std::time::Duration;

use jiff::Timestamp;

use super::Work;
use crate::store::{Allowance, DatabaseError};

const EVERY: Duration = Duration::from_secs(30);
/// How long a pull request rests that waits for the hourly limit, a check or the forge.
const REST: Duration = Duration::from_secs(300);

pub(super) async fn run(work: &Work) {
    loop {
        for result in [take_up_starved(work).await, work.app.store.revisit(REST).await] {
            if let Err(error) = result {
                tracing::warn!(%error, "waiting pull requests are not taken up");
            }
        }
        tokio::time::sleep(EVERY).await;
    }
}

async fn take_up_starved(work: &Work) -> Result<(), DatabaseError> {
    let (store, now) = (&work.app.store, Timestamp::now());
    for (id, earlier) in store.starved().await? {
        let host = work.app.host.for_repository(&id.scope());
        let allowance = Allowance::new(&host.config().budget, now);
        if allowance.exceeds(&earlier) && allowance.outlasts(store.spent(&id, now).await?) {
            store.take_up(&id, &allowance).await?;
        }
    }
    Ok(())
}
