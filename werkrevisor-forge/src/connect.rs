//! Building the client for a repository.

use std::path::Path;
use std::sync::Arc;

use werkrevisor_core::internal::config::{Environment, ForgeAccess, ForgeKind};
use werkrevisor_gate::forge::{Forge, ForgeError, Mirror};

use crate::address::Hosted;
use crate::gitea::{self, Gitea};
use crate::github::{self, GitHub};
use crate::gitlab::{self, GitLab};
use crate::mirror::GitMirror;
use crate::remote::Remote;

/// The two ports to one repository.
#[non_exhaustive]
pub struct Connection {
    /// Its API.
    pub forge: Arc<dyn Forge>,
    /// Its git.
    pub mirror: Arc<dyn Mirror>,
}

/// The repositories that `access` serves and that the bot can write to, without archived ones.
pub async fn repositories(
    access: &ForgeAccess,
    env: Environment<'_>,
) -> Result<Vec<Hosted>, ForgeError> {
    let mut names = match access.kind {
        ForgeKind::Gitea => gitea::writable_repositories(access, env).await?,
        ForgeKind::GitHub => github::writable_repositories(access, env).await?,
        ForgeKind::GitLab => gitlab::writable_projects(access, env).await?,
    };
    names.sort();
    names.dedup();
    Ok(names.iter().filter_map(|name| Hosted::named(access, name)).collect())
}

impl Hosted {
    /// The ports to this repository, with the token from `env` and its mirror inside of `mirrors`.
    ///
    /// Nothing is sent yet. Keep them for many runs: they hold connections, and who the bot is.
    pub fn connect(&self, env: Environment<'_>, mirrors: &Path) -> Result<Connection, ForgeError> {
        let remote = self.remote(env)?;
        Ok(Connection {
            forge: remote.clone(),
            mirror: Arc::new(GitMirror::new(remote, mirrors.join(self.key()))),
        })
    }

    pub(crate) fn remote(&self, env: Environment<'_>) -> Result<Arc<dyn Remote>, ForgeError> {
        let Self { access, repository } = self;
        match access.kind {
            ForgeKind::Gitea => Ok(Arc::new(Gitea::new(access, repository, env)?)),
            ForgeKind::GitHub => Ok(Arc::new(GitHub::new(access, repository, env)?)),
            ForgeKind::GitLab => Ok(Arc::new(GitLab::new(access, repository, env)?)),
        }
    }
}
