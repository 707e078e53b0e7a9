//! The client for Gitea and Forgejo.

mod act;
mod pushers;
mod read;
mod safeguards;
mod wire;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, Login};
use werkrevisor_gate::forge::{
    Action, Capabilities, Forge, ForgeError, OpenPullRequest, PullRequest,
};

use crate::http::{Api, Credential, Response, encoded};
use crate::remote::{GitAccess, Remote, Safeguards, token};

/// The most that Gitea puts on a page unless its admin allows more.
const PAGE_SIZE: u32 = 50;

/// One repository on Gitea or Forgejo.
pub(crate) struct Gitea {
    api: Api,
    credential: Credential,
    /// `/repos/owner/name`
    repository: String,
    git_url: String,
    bot: OnceCell<Login>,
}

fn sign_in(access: &ForgeAccess, env: Environment<'_>) -> Result<(Api, Credential), ForgeError> {
    Ok((
        Api::new(access, &format!("{}/api/v1", access.url), &[("accept", "application/json")])?,
        Credential { scheme: "token", token: token(access, "GITEA_TOKEN", env)? },
    ))
}

pub(crate) async fn writable_repositories(
    access: &ForgeAccess,
    env: Environment<'_>,
) -> Result<Vec<String>, ForgeError> {
    let (api, credential) = sign_in(access, env)?;
    let path = format!("/user/repos?limit={PAGE_SIZE}");
    let all =
        api.list(&credential, &path, Option::<Vec<wire::Repository>>::unwrap_or_default).await?;
    let writable = all.into_iter().filter(|it| {
        !it.archived
            && it.has_pull_requests != Some(false)
            && it.permissions.is_some_and(|may| may.push)
    });
    Ok(writable.map(|it| it.full_name).collect())
}

impl Gitea {
    pub(crate) fn new(
        access: &ForgeAccess,
        repository: &str,
        env: Environment<'_>,
    ) -> Result<Self, ForgeError> {
        let (owner, name) = repository.split_once('/').ok_or_else(|| {
            ForgeError::Refused(format!("{repository} is no repository; write it as owner/name"))
        })?;
        let repository = format!("{}/{}", encoded(owner), encoded(name));
        let (api, credential) = sign_in(access, env)?;
        Ok(Self {
            api,
            credential,
            git_url: format!("{}/{repository}.git", access.url),
            repository: format!("/repos/{repository}"),
            bot: OnceCell::new_with(access.bot_login.clone()),
        })
    }

    async fn bot(&self) -> Result<&Login, ForgeError> {
        let ask = || async {
            let user: wire::User = self.api.get(&self.credential, "/user").await?;
            Ok(user.login)
        };
        self.bot.get_or_try_init(ask).await
    }

    /// One call. Here and below, `path` begins behind the repository.
    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, ForgeError> {
        self.api.send(&self.credential, method, &format!("{}{path}", self.repository), body).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ForgeError> {
        self.send(Method::GET, path, None).await?.json()
    }

    /// Every page of a list. Gitea writes some empty ones as `null`.
    async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: &str,
    ) -> Result<Vec<T>, ForgeError> {
        let path = format!("{}{path}?limit={PAGE_SIZE}{filter}", self.repository);
        self.api.list(&self.credential, &path, Option::<Vec<T>>::unwrap_or_default).await
    }
}

#[async_trait]
impl Forge for Gitea {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_error_status: true,
            has_warning_status: true,
            requires_every_status: false,
            can_approve_twice: true,
        }
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest, ForgeError> {
        self.read(number).await
    }

    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        let pulls: Vec<wire::ListedPull> = self.list("/pulls", "&state=open&sort=oldest").await?;
        Ok(pulls.into_iter().map(OpenPullRequest::from).collect())
    }

    async fn has_write_access(&self, user: &Login) -> Result<Option<bool>, ForgeError> {
        let path = format!("/collaborators/{}/permission", encoded(user.as_str()));
        let response = self.send(Method::GET, &path, None).await?;
        Ok(match response.status {
            StatusCode::FORBIDDEN => None,
            StatusCode::NOT_FOUND => Some(false),
            _ => Some(response.json::<wire::Role>()?.can_write()),
        })
    }

    async fn merges_since(&self, time: Timestamp) -> Result<u32, ForgeError> {
        self.count_merges(time).await
    }

    async fn apply(&self, pull_request: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        self.act(pull_request, action).await
    }
}

#[async_trait]
impl Remote for Gitea {
    async fn git_access(&self) -> Result<GitAccess, ForgeError> {
        // Gitea ignores the user's name when the password is a token.
        let password = self.credential.token.clone();
        Ok(GitAccess { url: self.git_url.clone(), user: "werkrevisor", password })
    }

    async fn safeguards(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        self.inspect(branch).await
    }
}
