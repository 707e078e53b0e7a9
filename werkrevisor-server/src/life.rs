//! From opening the database to the last signal.

use std::sync::Arc;
use std::time::Duration;

use secrecy::ExposeSecret;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tracing::Level;
use werkrevisor_host::Host;

use crate::app::App;
use crate::failure::Failure;
use crate::secrets::Secrets;
use crate::signals::{self, StopSignals};
use crate::store::Store;
use crate::{connections, data_dir, logs, routes, work};

/// How long the workers may take to hand their pull requests back.
const PATIENCE: Duration = Duration::from_secs(45);

pub(crate) async fn live(host: Host, secrets: Secrets, level: Level) -> Result<(), Failure> {
    signals::survive_large_files().map_err(Failure::Runtime)?;
    let path = host.data_dir()?;
    let data_dir = data_dir::make(&path).map_err(|error| Failure::DataDir { path, error })?;
    let database_url = secrets.database_url.as_ref().map(ExposeSecret::expose_secret);
    let store = Store::open(database_url, &data_dir).await?;

    let mut signals = StopSignals::new().map_err(Failure::Runtime)?;
    let address = host.config().server.listen;
    let cannot_listen = |error| Failure::Listen { address, error };
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let url = format!("http://{}", listener.local_addr().map_err(cannot_listen)?);
    logs::start(level, secrets.all());
    tracing::info!(
        target: logs::START,
        url,
        version = env!("CARGO_PKG_VERSION"),
        database = if database_url.is_some() { "PostgreSQL" } else { "SQLite" },
        data_dir = %data_dir.display(),
        "listening"
    );
    host.layers().warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    for advice in werkrevisor_host::advice(host.layers(), true) {
        tracing::warn!(repository = advice.repository, "{}", advice.message);
    }

    let (stop, stopping) = watch::channel(false);
    let (close, closing) = watch::channel(false);
    let mirrors = data_dir.join("mirrors");
    let (metrics, bots, activity) = Default::default();
    let app = Arc::new(App {
        host: host.layers().clone(),
        store,
        metrics,
        bots,
        activity,
        mirrors,
        stopping,
    });
    let serving = tokio::spawn(connections::serve(listener, routes::all(&app, secrets), closing));
    let mut working = tokio::spawn(work::run(app));
    tokio::select! {
        () = signals.next() => {}
        _ = &mut working => return Err(Failure::WorkersEnded),
    }

    stop.send_replace(true);
    tracing::info!("stopping; a second signal ends at once");
    // Webhooks are still stored while the workers finish.
    let in_good_order = async {
        let has_handed_back = matches!(tokio::time::timeout(PATIENCE, working).await, Ok(Ok(())));
        close.send_replace(true);
        serving.await.is_ok() && has_handed_back
    };
    tokio::select! {
        is_complete = in_good_order => is_complete.then(|| tracing::info!("stopped")),
        () = signals.next() => None,
    }
    .ok_or(Failure::CutShort)
}
