//! Getting usage records to a server: through the spool, so that none is lost while it is away.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use werkrevisor_core::Spent;
use werkrevisor_core::internal::config::{BaseUrl, EnvName, Recording};
use werkrevisor_core::internal::{Diagnosis, Health, text};

use super::Scope;
use super::server::{Fault, Server};
use super::spool::{Spool, unless_gone};
use crate::host::Warn;

/// One run sends so many of the records that earlier ones left, and begins none after this time.
const MAX_BACKLOG: usize = 100;
const MAX_TIME: Duration = Duration::from_secs(5);

pub(crate) struct Delivery {
    url: BaseUrl,
    token_env: Option<EnvName>,
    spool: Option<Spool>,
    /// Made when it is first needed.
    server: OnceLock<Result<Server, String>>,
    own: OnceLock<Own>,
    warn: Warn,
}

/// The record of this run.
enum Own {
    Spooled(PathBuf),
    /// It has this one chance.
    InMemory {
        json: Vec<u8>,
        why: String,
    },
}

impl Delivery {
    /// None without `[usage] url`.
    pub(crate) fn new(config: &Recording, warn: &Warn) -> Option<Self> {
        let (url, token_env) = (config.url.clone()?, config.token_env.clone());
        let spool = Spool::of(&url);
        Some(Self {
            url,
            token_env,
            spool,
            server: OnceLock::new(),
            own: OnceLock::new(),
            warn: warn.clone(),
        })
    }

    /// Takes the record of this run, and sends nothing yet.
    pub(super) fn post(&self, id: &str, json: Vec<u8>) {
        let own = match self.in_spool(|spool| spool.add(id, &json)) {
            Ok(path) => Own::Spooled(path),
            Err(why) => Own::InMemory { json, why },
        };
        let _ = self.own.set(own);
    }

    pub(super) async fn run(&self) {
        if let Err(warning) = self.send_all().await {
            (self.warn)(&warning);
        }
    }

    /// What the server knows of, and what it has not got from here.
    pub(super) async fn spent(&self, scope: &Scope) -> Result<Spent, String> {
        // The spool is read first, so that a record on its way counts twice rather than not at all.
        let mut spent = Spent::default();
        if self.spool.is_some() {
            self.in_spool(|spool| {
                for path in [spool.list()?, spool.refused().list()?].concat() {
                    scope.count(&unless_gone(fs::read(path))?.unwrap_or_default(), &mut spent);
                }
                Ok(())
            })?;
        }
        let known = async { self.server()?.spent(Some(scope)).await }.await;
        let known = known.map_err(|fault| format!("cannot ask [usage] url: {fault}"))?;
        spent.today = spent.today + known.today;
        spent.on_pull_request = spent.on_pull_request + known.on_pull_request;
        Ok(spent)
    }

    /// Tries the address and the token, and counts the spool. It sends no record.
    pub(crate) async fn doctor(&self) -> [Diagnosis; 2] {
        let url = &self.url;
        let (status, message) = match async { self.server()?.spent(None).await }.await {
            Ok(spent) => (Health::Ok, format!("{url} lets us in; today has cost {}", spent.today)),
            Err(fault) => (Health::Failed, format!("{url}: {fault}")),
        };
        let counted = self.in_spool(|spool| {
            spool.create()?;
            let (waiting, refused) = (spool.list()?.len(), spool.refused().list()?.len());
            let folder = spool.folder().display();
            Ok((waiting + refused > 0).then(|| format!(
                "{folder} holds {} for the next reviews to send, and {refused} in `refused` to delete or move back",
                text::count(waiting, "record")
            )))
        });
        let (health, count) = match counted {
            Ok(None) => (Health::Ok, "no record is waiting".into()),
            Ok(Some(count)) => (Health::Warning, count),
            Err(why) => {
                (Health::Warning, format!("{why}; a record that misses the server is lost"))
            }
        };
        [
            Diagnosis::new(status, "usage server", message),
            Diagnosis::new(health, "usage spool", count),
        ]
    }

    async fn send_all(&self) -> Result<(), String> {
        let (started, url) = (Instant::now(), &self.url);
        let own = match self.own.get() {
            Some(Own::InMemory { json, why }) => {
                return async { self.server()?.send(json.clone()).await }.await.map_err(|fault| {
                    format!(
                        "the usage record did not reach {url}: {fault}\nIt is lost there: {why}"
                    )
                });
            }
            Some(Own::Spooled(path)) => Some(path),
            None => None,
        };
        let Some(spool) = &self.spool else { return Ok(()) };
        let mut backlog = self.in_spool(Spool::list)?;
        backlog.retain(|path| Some(path) != own);
        // So one record that always fails holds up no other, and concurrent runs share the work.
        fastrand::shuffle(&mut backlog);
        let backlog = backlog.iter().take(MAX_BACKLOG).take_while(|_| started.elapsed() < MAX_TIME);
        for path in own.into_iter().chain(backlog) {
            self.send_file(spool, path).await?;
        }
        Ok(())
    }

    async fn send_file(&self, spool: &Spool, path: &Path) -> Result<(), String> {
        let Some(json) = self.in_spool(|_| unless_gone(fs::read(path)))? else { return Ok(()) };
        let url = &self.url;
        match async { self.server()?.send(json).await }.await {
            Ok(()) => self.in_spool(|_| unless_gone(fs::remove_file(path)).map(drop)),
            Err(Fault::Refused(cause)) => {
                let aside = spool.refused();
                self.in_spool(|_| aside.take(path))?;
                (self.warn)(&format!(
                    "{url} refused a usage record: {cause}\nIt is set aside in {}.",
                    aside.folder().display()
                ));
                Ok(())
            }
            Err(Fault::Passing(cause)) => Err(format!(
                "a usage record did not reach {url}: {cause}\nIt is kept, and a later review sends it."
            )),
        }
    }

    fn server(&self) -> Result<&Server, Fault> {
        let server = self.server.get_or_init(|| Server::new(&self.url, self.token_env.as_ref()));
        server.as_ref().map_err(|cause| Fault::Passing(cause.clone()))
    }

    fn in_spool<T>(&self, work: impl FnOnce(&Spool) -> std::io::Result<T>) -> Result<T, String> {
        let spool = self.spool.as_ref().ok_or("there is no home folder to keep records in")?;
        work(spool).map_err(|error| format!("cannot use {}: {error}", spool.folder().display()))
    }
}
