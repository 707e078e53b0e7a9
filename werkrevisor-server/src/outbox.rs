//! The server's notices go through the store, so that a slow receiver holds up no worker.

use async_trait::async_trait;
use werkrevisor_gate::{Notice, Notifier};
use werkrevisor_host::Receiver;

use crate::app::App;
use crate::store::{DatabaseError, Store};

/// What waits for one receiver, about one repository of a forge or about all.
#[derive(Clone)]
pub(crate) struct Outbox {
    store: Store,
    about: Option<(String, String)>,
    receiver: String,
}

impl Outbox {
    /// One for each receiver that hears of that.
    pub(crate) fn all(app: &App, about: Option<(&str, &str)>) -> Vec<Self> {
        let outbox = |receiver: &Receiver| Self {
            store: app.store.clone(),
            about: about.map(|(forge, repository)| (forge.into(), repository.into())),
            receiver: receiver.name().into(),
        };
        Receiver::all(&app.host, about.map(|it| it.1)).iter().map(outbox).collect()
    }

    async fn add(&self, notice: &Notice) -> Result<(), DatabaseError> {
        let about = self.about.as_ref().map(|(forge, repository)| (&**forge, &**repository));
        self.store.add_notice(about, &self.receiver, notice).await
    }
}

/// Queues `notice` for each receiver that hears of the forge's repository, or for all.
pub(crate) async fn post(
    app: &App,
    about: Option<(&str, &str)>,
    notice: &Notice,
) -> Result<(), DatabaseError> {
    for outbox in Outbox::all(app, about) {
        outbox.add(notice).await?;
    }
    Ok(())
}

/// Sets the switch for all merging, and says so when that stops it.
pub(crate) async fn stop_merging(app: &App, stopped: bool) -> Result<(), DatabaseError> {
    app.store.stop_merging(stopped).await?;
    tracing::warn!(stopped, "the switch that stops all merging was set");
    let dashboard = app.host.config().server.public_url.as_ref().map(|url| format!("{url}/"));
    match app.store.merging_stopped().await? {
        Some(since) => post(app, None, &Notice::of_the_switch(since, dashboard)).await,
        None => Ok(()),
    }
}

#[async_trait]
impl Notifier for Outbox {
    fn name(&self) -> &str {
        &self.receiver
    }

    fn drops_repeats(&self) -> bool {
        true
    }

    async fn send(&self, notice: &Notice) -> Result<(), String> {
        // A turn's thread may be stopped at any moment, and must leave no transaction open.
        let (outbox, notice) = (self.clone(), notice.clone());
        let added = tokio::spawn(async move { outbox.add(&notice).await }).await;
        added.map_err(|it| it.to_string())?.map_err(|it| it.to_string())
    }
}
