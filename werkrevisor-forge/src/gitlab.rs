//! GitLab, through version 4 of its REST API.

mod act;
mod checks;
mod merge;
mod protecting;
mod protection;
mod quick_actions;
mod read;
mod train;
mod votes;
mod wire;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::{Method, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::sync::OnceCell;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, Login};
use werkrevisor_gate::LOOK_BACK;
use werkrevisor_gate::forge::{
    Action, Capabilities, CheckResult, FilePages, Forge, ForgeError, Merge, OpenPullRequest,
    Parent, PullRequest, Queue, Suggestions,
};

use crate::http::{Api, Credential, Response, encoded};
use crate::known::Settled;
use crate::remote::{self, Call, GitAccess, Protection, Remote, Safeguards, Wanted};
use crate::wire::Protected;

/// One project on a GitLab.
pub(crate) struct GitLab {
    api: Api,
    credential: Credential,
    /// The project's full path, with all its groups.
    repository: String,
    git_url: String,
    bot: OnceCell<wire::User>,
    merges: Settled<u64, Merge>,
}

fn sign_in(access: &ForgeAccess, env: Environment<'_>) -> Result<(Api, Credential), ForgeError> {
    let token = remote::token(access, "GITLAB_TOKEN", env)?;
    Ok((
        Api::new(access, &format!("{}/api/v4", access.url), &[("accept", "application/json")])?,
        Credential { scheme: "Bearer", token },
    ))
}

pub(crate) async fn writable_projects(
    access: &ForgeAccess,
    env: Environment<'_>,
) -> Result<Vec<String>, ForgeError> {
    let (api, credential) = sign_in(access, env)?;
    let filter = format!(
        "min_access_level={}&archived=false&with_merge_requests_enabled=true",
        wire::DEVELOPER
    );
    let path = format!("/projects?{filter}&simple=true&order_by=id&sort=asc&per_page=100");
    let projects = api.list(&credential, &path, |page: Vec<wire::ListedProject>| page).await?;
    Ok(projects.into_iter().map(|project| project.path_with_namespace).collect())
}

impl GitLab {
    pub(crate) fn new(
        access: &ForgeAccess,
        repository: &str,
        env: Environment<'_>,
    ) -> Result<Self, ForgeError> {
        let (api, credential) = sign_in(access, env)?;
        Ok(Self {
            api,
            credential,
            repository: repository.to_owned(),
            git_url: format!("{}/{repository}.git", access.url),
            bot: OnceCell::new(),
            merges: Settled::new(),
        })
    }

    fn project_path(&self, rest: &str) -> String {
        format!("/projects/{}{rest}", encoded(&self.repository))
    }

    fn request_path(&self, number: u64, rest: &str) -> String {
        self.project_path(&format!("/merge_requests/{number}{rest}"))
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, ForgeError> {
        self.api.send(&self.credential, method, path, body).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ForgeError> {
        self.api.get(&self.credential, path).await
    }

    /// `None` for what the bot may not see, or this edition of GitLab does not have.
    async fn get_if_visible<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<Option<T>, ForgeError> {
        let response = self.send(Method::GET, path, None).await?;
        match response.status {
            StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => Ok(None),
            _ => response.json().map(Some),
        }
    }

    async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, ForgeError> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let path = format!("{path}{separator}per_page=100");
        self.api.list(&self.credential, &path, |page: Vec<T>| page).await
    }

    async fn list_if_visible<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<Option<Vec<T>>, ForgeError> {
        match self.get_if_visible::<IgnoredAny>(&format!("{path}?per_page=1")).await? {
            Some(_) => self.list(path).await.map(Some),
            None => Ok(None),
        }
    }

    async fn bot(&self) -> Result<&wire::User, ForgeError> {
        self.bot.get_or_try_init(|| self.get("/user")).await
    }

    async fn project(&self) -> Result<wire::Project, ForgeError> {
        self.get(&self.project_path("")).await
    }

    async fn merge_request(&self, number: u64) -> Result<wire::MergeRequest, ForgeError> {
        self.get(&self.request_path(number, "")).await
    }
}

#[async_trait]
impl Forge for GitLab {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_error_status: false,
            has_warning_status: false,
            requires_every_status: true,
            can_approve_twice: false,
            suggestions: Suggestions::WithOffsets,
            file_pages: FilePages { route: "blob", as_source: "plain=1", up_to: "-" },
        }
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest, ForgeError> {
        self.read(number).await
    }

    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        self.open_requests().await
    }

    async fn default_branch(&self) -> Result<String, ForgeError> {
        Ok(self.project().await?.default_branch.unwrap_or_default())
    }

    async fn has_write_access(&self, user: &Login) -> Result<Option<bool>, ForgeError> {
        let Some(user) = self.user(user).await? else { return Ok(Some(false)) };
        Ok(self.access_level(&user).await?.map(|level| level >= wire::DEVELOPER))
    }

    async fn merged_since(&self, time: Timestamp) -> Result<Vec<(u64, Timestamp)>, ForgeError> {
        let after = encoded(time.to_string());
        let path =
            self.project_path(&format!("/merge_requests?state=merged&updated_after={after}"));
        let mut merged = Vec::new();
        for request in self.list::<wire::MergeRequest>(&path).await? {
            merged.push((request.iid, request.merged_at.or(request.updated_at).unwrap_or(time)));
            self.note_merge(request).await?;
        }
        merged.retain(|(_, at)| *at >= time);
        Ok(merged)
    }

    async fn merge_of(&self, number: u64) -> Result<Merge, ForgeError> {
        match self.merges.get(&number) {
            Some(merge) => Ok(merge),
            None => self.note_merge(self.merge_request(number).await?).await,
        }
    }

    async fn merged_from(&self, branch: &str) -> Result<Option<Parent>, ForgeError> {
        let filter = format!("state=merged&order_by=updated_at&source_branch={}", encoded(branch));
        let merged: Vec<wire::MergeRequest> =
            self.get(&self.project_path(&format!("/merge_requests?{filter}"))).await?;
        let latest = merged.into_iter().find(|it| it.own_branch() == Some(branch));
        Ok(latest.and_then(|it| {
            Some(Parent {
                author: it.author.username,
                head: it.sha?,
                base_branch: it.target_branch,
                merged_at: it.merged_at?,
            })
        }))
    }

    async fn is_protected(&self, branch: &str) -> Result<bool, ForgeError> {
        let path = self.project_path(&format!("/repository/branches/{}", encoded(branch)));
        Ok(self.get::<Protected>(&path).await?.protected)
    }

    async fn results_on(&self, commit: &CommitId) -> Result<Vec<CheckResult>, ForgeError> {
        self.results(commit).await
    }

    async fn queue(&self, pull_request: &PullRequest) -> Result<Queue, ForgeError> {
        self.read_train(pull_request).await
    }

    async fn apply(&self, pull_request: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        self.act(pull_request, action).await
    }
}

#[async_trait]
impl Remote for GitLab {
    async fn git_access(&self) -> Result<GitAccess, ForgeError> {
        let password = self.credential.token.clone();
        Ok(GitAccess { url: self.git_url.clone(), user: "oauth2", password })
    }

    fn head_ref(&self, number: u64) -> String {
        format!("refs/merge-requests/{number}/head")
    }

    async fn recent_commits(&self, branch: &str) -> Result<Vec<CommitId>, ForgeError> {
        let filter = format!("ref_name={}&first_parent=true&per_page={LOOK_BACK}", encoded(branch));
        let commits: Vec<wire::ListedCommit> =
            self.get(&self.project_path(&format!("/repository/commits?{filter}"))).await?;
        Ok(commits.into_iter().map(|commit| commit.id).collect())
    }

    async fn safeguards(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        self.protection(branch).await
    }

    async fn account(&self) -> Result<Login, ForgeError> {
        Ok(self.bot().await?.username.clone())
    }

    async fn has_account(&self, login: &Login) -> Result<bool, ForgeError> {
        Ok(self.user(login).await?.is_some())
    }

    async fn protection_for(&self, wanted: &Wanted<'_>) -> Result<Protection, ForgeError> {
        self.plan_protection(wanted).await
    }

    async fn change_setting(&self, call: &Call) -> Result<(), ForgeError> {
        self.send(call.method.clone(), &self.project_path(&call.path), Some(&call.body))
            .await?
            .ok()
            .map(drop)
    }
}
