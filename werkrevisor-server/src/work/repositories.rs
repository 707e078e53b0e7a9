//! The clients and the reviewer of each repository. They are costly to build, and so are kept.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use werkrevisor_core::Reviewer;
use werkrevisor_core::internal::config::{ForgeAccess, HostConfig};
use werkrevisor_forge::{Connection, Hosted};
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_host::{Host, Receiver, SetupError, environment};

use super::kept::Kept;
use super::ports::SharedCache;
use crate::app::App;
use crate::store::PullRequestId;

/// Polling needs the connection of each repository, and only turns need a reviewer.
const MAX_CONNECTIONS: usize = 512;
const MAX_REVIEWERS: usize = 32;

/// Why the server cannot work with the config in this environment.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unequipped {
    #[error("two entries of [[forges]] are named {0:?}; give each a name of its own")]
    Namesakes(String),
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Model(#[from] SetupError),
    #[error("{0}")]
    Receiver(String),
}

/// Whether each forge has its name and token, and each model its key. Nothing is sent.
pub(crate) fn check(host: &HostConfig) -> Result<(), Unequipped> {
    // The name is all that tells the pull requests of two forges apart.
    let mut names = HashSet::new();
    if let Some(second) = host.forges().iter().find(|it| !names.insert(&it.name)) {
        return Err(Unequipped::Namesakes(second.name.clone()));
    }
    for access in host.forges() {
        let mut unlimited = access.clone();
        unlimited.repositories = None;
        connect(&unlimited, "any/repository", Path::new(""))?;
    }
    for receiver in Receiver::all(host, None) {
        receiver.url().map_err(Unequipped::Receiver)?;
    }
    // A server without forges only keeps statistics, and needs no model.
    if host.forges().is_empty() {
        return Ok(());
    }
    for (repository, _) in host.scopes() {
        Host::from(host.for_repository(repository.unwrap_or_default())).reviewer(None)?;
    }
    Ok(())
}

/// Whether `access` is the first entry for its address that serves the repository, as for the
/// command. Under two entries a pull request would have two workers, two states and two bills.
pub(crate) fn is_in_charge(host: &HostConfig, access: &ForgeAccess, repository: &str) -> bool {
    let is_there = |it: &&ForgeAccess| it.url.as_str().eq_ignore_ascii_case(access.url.as_str());
    let first = host.forges().iter().filter(is_there).find(|it| it.serves(repository));
    first.is_some_and(|it| it.name == access.name)
}

fn connect(
    access: &ForgeAccess,
    repository: &str,
    mirrors: &Path,
) -> Result<Connection, ForgeError> {
    let unserved = || ForgeError::Refused(format!("{} does not serve {repository}", access.name));
    Hosted::named(access, repository).ok_or_else(unserved)?.connect(&environment, mirrors)
}

pub(super) struct Repositories {
    app: Arc<App>,
    connections: Kept<Connection>,
    reviewers: Kept<Reviewer>,
}

impl Repositories {
    pub(super) fn new(app: Arc<App>) -> Self {
        Self { app, connections: Kept::new(MAX_CONNECTIONS), reviewers: Kept::new(MAX_REVIEWERS) }
    }

    /// Whether the config can name more than one.
    pub(super) fn are_several(&self) -> bool {
        let [only] = self.app.host.forges() else { return true };
        only.repositories.as_ref().is_none_or(|list| {
            let names = Vec::from_iter(list.globs().map(|glob| glob.as_str()));
            !matches!(&names[..], [name] if Hosted::named(only, name).is_some())
        })
    }

    /// The forge of the pull request, if the config still names its repository.
    pub(super) fn access(&self, id: &PullRequestId) -> Option<&ForgeAccess> {
        let named = self.app.host.forges().iter().find(|it| it.name == id.forge);
        named.filter(|access| is_in_charge(&self.app.host, access, &id.repository))
    }

    /// Whether the forge answers, and no longer lets the bot write to a repository of that name.
    pub(super) async fn is_gone(&self, id: &PullRequestId) -> bool {
        let Some(access) = self.access(id) else { return true };
        let listed = werkrevisor_forge::repositories(access, &environment).await;
        listed.is_ok_and(|all| !all.iter().any(|it| it.repository.to_lowercase() == id.repository))
    }

    /// It blocks if there is none yet.
    pub(super) fn connection(
        &self,
        access: &ForgeAccess,
        repository: &str,
    ) -> Result<Arc<Connection>, ForgeError> {
        self.connections.get(format!("{} {}", access.name, repository.to_lowercase()), || {
            connect(access, repository, &self.app.mirrors)
        })
    }

    /// It blocks if there is none yet.
    pub(super) fn reviewer(&self, repository: &str) -> Result<Arc<Reviewer>, SetupError> {
        self.reviewers.get(repository.to_owned(), || {
            let host = self.app.host.for_repository(repository);
            let cache = host.config().cache.enabled.then(|| self.app.store.clone());
            let folder = self.app.mirrors.with_file_name("cache");
            Host::from(host).reviewer(cache.map(|store| Arc::new(SharedCache(store, folder)) as _))
        })
    }
}
