//! The client for Gitea and Forgejo.

mod act;
mod merging;
mod protecting;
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
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, Login};
use werkrevisor_gate::LOOK_BACK;
use werkrevisor_gate::forge::{
    Action, Capabilities, CheckResult, FilePages, Forge, ForgeError, Merge, OpenPullRequest,
    Parent, Parts, PullRequest, Push, Suggestions,
};

use crate::checks;
use crate::http::{Api, Credential, Response, encoded};
use crate::known::{Lists, Settled};
use crate::remote::{Call, GitAccess, Protection, Remote, Safeguards, Wanted, token};
use crate::wire::Protected;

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
    /// By number and head.
    pushes: Settled<(u64, String), Vec<Push>>,
    merges: Settled<u64, Merge>,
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
            pushes: Settled::new(),
            merges: Settled::new(),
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
            suggestions: Suggestions::None,
            file_pages: FilePages { route: "src/commit", as_source: "display=source", up_to: "-L" },
        }
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest, ForgeError> {
        self.read(number, Lists::default()).await
    }

    async fn read_again(
        &self,
        known: &PullRequest,
        parts: Parts,
    ) -> Result<PullRequest, ForgeError> {
        self.read(known.number, Lists::of(known, parts)).await
    }

    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        let pulls: Vec<wire::ListedPull> = self.list("/pulls", "&state=open&sort=oldest").await?;
        Ok(pulls.into_iter().map(OpenPullRequest::from).collect())
    }

    async fn default_branch(&self) -> Result<String, ForgeError> {
        Ok(self.get::<wire::Repository>("").await?.default_branch)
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

    async fn merged_since(&self, time: Timestamp) -> Result<Vec<(u64, Timestamp)>, ForgeError> {
        // Gitea keeps whole seconds. Its list of pull requests would ask git about each.
        let filter = format!("&type=pulls&state=closed&since={time:.0}");
        let closed = self.list::<wire::Issue>("/issues", &filter).await?.into_iter();
        let merged = closed.filter_map(|it| Some((it.number, it.pull_request?.merged_at?)));
        Ok(merged.filter(|(_, at)| at.as_second() >= time.as_second()).collect())
    }

    async fn merge_of(&self, number: u64) -> Result<Merge, ForgeError> {
        if let Some(merge) = self.merges.get(&number) {
            return Ok(merge);
        }
        let pull = self.pull(number).await?;
        let is_by_the_bot = pull.is_merged_by(self.bot().await?);
        Ok(self.merges.keep(
            number,
            Merge { is_by_the_bot, commit: pull.merge_commit_sha, at: pull.merged_at },
        ))
    }

    async fn merged_from(&self, branch: &str) -> Result<Option<Parent>, ForgeError> {
        let path = format!("/pulls?state=closed&sort=recentupdate&limit={PAGE_SIZE}");
        let mut closed = self.get::<Option<Vec<wire::Pull>>>(&path).await?.into_iter().flatten();
        Ok(closed.find(|it| it.merged && it.own_branch() == Some(branch)).and_then(|it| {
            Some(Parent {
                author: it.user.login,
                head: CommitId::new(it.head.sha),
                base_branch: it.base.branch,
                merged_at: it.merged_at?,
            })
        }))
    }

    async fn is_protected(&self, branch: &str) -> Result<bool, ForgeError> {
        Ok(self.get::<Protected>(&format!("/branches/{}", encoded(branch))).await?.protected)
    }

    async fn results_on(&self, commit: &CommitId) -> Result<Vec<CheckResult>, ForgeError> {
        self.runs_on(commit.as_str()).await.map(checks::results)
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

    async fn recent_commits(&self, branch: &str) -> Result<Vec<CommitId>, ForgeError> {
        let path =
            format!("/commits?sha={}&limit={LOOK_BACK}&stat=false&files=false", encoded(branch));
        Ok(self.get::<Vec<wire::ListedCommit>>(&path).await?.into_iter().map(|it| it.sha).collect())
    }

    async fn safeguards(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        self.inspect(branch).await
    }

    async fn account(&self) -> Result<Login, ForgeError> {
        self.bot().await.cloned()
    }

    async fn has_account(&self, login: &Login) -> Result<bool, ForgeError> {
        let name = encoded(login.as_str());
        let path = format!("/users/{name}");
        let profile = self.api.send(&self.credential, Method::GET, &path, None).await?;
        // A private profile is hidden, and its account may be a collaborator all the same.
        Ok(profile.status != StatusCode::NOT_FOUND
            || self
                .send(Method::GET, &format!("/collaborators/{name}"), None)
                .await?
                .status
                .is_success())
    }

    async fn protection_for(&self, wanted: &Wanted<'_>) -> Result<Protection, ForgeError> {
        self.plan_protection(wanted).await
    }

    async fn change_setting(&self, call: &Call) -> Result<(), ForgeError> {
        self.send(call.method.clone(), &call.path, Some(&call.body)).await?.ok().map(drop)
    }
}
