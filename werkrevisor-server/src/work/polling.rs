//! Asking a forge for what its webhooks missed.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{MissedTickBehavior, interval, sleep};
use werkrevisor_core::internal::config::ForgeAccess;
use werkrevisor_forge::Hosted;
use werkrevisor_host::environment;

use super::{Work, is_in_charge};

type Failure = Box<dyn Error + Send + Sync>;

pub(super) async fn run(work: &Arc<Work>, forge: &ForgeAccess) {
    let every = Duration::from_secs(work.app.host.config().server.poll_seconds.into());
    if every.is_zero() {
        return;
    }
    let (store, duty) = (&work.app.store, format!("polling {}", forge.name));
    // A little less than the interval, so that the duty is free again at this server's next tick.
    let pause = every.mul_f32(0.8);
    let mut ticks = interval(every);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // At the start the duty may still be that of this server's last life.
    let mut has_started = false;
    loop {
        ticks.tick().await;
        match store.take_duty(&duty, pause).await {
            Ok(false) if has_started => continue,
            Ok(_) => has_started = true,
            Err(error) => {
                tracing::warn!(forge = forge.name, %error, "polling is left out");
                continue;
            }
        }
        let keeping = async {
            loop {
                sleep(pause / 2).await;
                // At worst another server polls too.
                let _ = store.keep_duty(&duty, pause).await;
            }
        };
        tokio::select! {
            () = poll_forge(work, forge) => {}
            () = keeping => {}
        }
    }
}

async fn poll_forge(work: &Arc<Work>, forge: &ForgeAccess) {
    let repositories = match werkrevisor_forge::repositories(forge, &environment).await {
        Ok(repositories) => repositories,
        Err(error) => {
            return tracing::warn!(forge = forge.name, %error, "its repositories are not listed");
        }
    };
    for Hosted { repository, .. } in repositories {
        if is_in_charge(&work.app.host, forge, &repository)
            && let Err(error) = poll(work, forge, &repository).await
        {
            tracing::warn!(forge = forge.name, repository, %error, "polling has failed");
        }
    }
}

async fn poll(work: &Arc<Work>, forge: &ForgeAccess, repository: &str) -> Result<(), Failure> {
    let (shared, access, name) = (work.clone(), forge.clone(), repository.to_lowercase());
    let connecting = move || shared.repositories.connection(&access, &name);
    let open = tokio::task::spawn_blocking(connecting).await??.forge.open_pull_requests().await?;
    Ok(work.app.store.reconcile(&forge.name, repository, &open).await?)
}
