//! Delivering the notices that wait in the store, to each receiver in their order.

use std::time::Duration;

use futures_util::future::join_all;
use werkrevisor_gate::Notifier;
use werkrevisor_host::Receiver;

use crate::app::App;
use crate::store::DatabaseError;

const EVERY: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(1800);
/// These take about a day.
const MAX_ATTEMPTS: u64 = 57;

pub(super) async fn run(app: &App) {
    let receivers = Receiver::all(&app.host, None);
    let serve = async |receiver: &Receiver| {
        loop {
            // A database that is down is logged by the workers.
            let _ = deliver_next(app, receiver.name()).await;
            // Slack takes one message a second.
            tokio::time::sleep(EVERY).await;
        }
    };
    join_all(receivers.iter().map(serve)).await;
}

async fn deliver_next(app: &App, name: &str) -> Result<(), DatabaseError> {
    let Some(outgoing) = app.store.claim_notice(name).await? else { return Ok(()) };
    let receivers = Receiver::all(&app.host, outgoing.repository.as_deref());
    let mut pause = None;
    if let Some(receiver) = receivers.iter().find(|it| it.name() == name)
        && let Err(cause) = receiver.send(&outgoing.notice).await
    {
        let doubled = FIRST_PAUSE * (1 << outgoing.attempts.min(10));
        pause = (outgoing.attempts < MAX_ATTEMPTS).then_some(doubled.min(LONGEST_PAUSE));
        tracing::warn!(next_try_in_seconds = pause.map(|it| it.as_secs()), "{cause}");
    }
    app.store.release_notice(&outgoing, pause).await
}
