//! GitHub and GitHub Enterprise, through the REST API.

mod account;
mod acting;
mod app;
mod checks;
mod listing;
mod merged;
mod merging;
mod protecting;
mod pushers;
mod queue;
mod reading;
mod safeguards;
mod wire;

use account::Account;
use async_trait::async_trait;
use jiff::Timestamp;
pub(crate) use listing::writable_repositories;
use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, Login};
use werkrevisor_gate::LOOK_BACK;
use werkrevisor_gate::forge::{
    Action, Capabilities, CheckResult, FilePages, Forge, ForgeError, Merge, OpenPullRequest,
    Parent, Parts, PullRequest, Queue, Suggestions,
};

use crate::http::{Api, MAX_PAGES, Response, encoded, too_long};
use crate::known::{Lists, Settled};
use crate::remote::{Call, GitAccess, Protection, Remote, Safeguards, Wanted};
use crate::wire::Protected;

const HEADERS: [(&str, &str); 2] =
    [("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];

/// One repository on GitHub.
pub(crate) struct GitHub {
    api: Api,
    account: Account,
    bot: OnceCell<Login>,
    /// `/repos/owner/name`
    repo: String,
    git_url: String,
    takes_webhooks: bool,
    merges: Settled<u64, Merge>,
}

impl GitHub {
    pub(crate) fn new(
        access: &ForgeAccess,
        repository: &str,
        env: Environment<'_>,
    ) -> Result<Self, ForgeError> {
        Ok(Self {
            api: api(access)?,
            account: Account::new(access, repository, env)?,
            bot: OnceCell::new_with(access.bot_login.clone()),
            repo: repo_path(repository),
            merges: Settled::new(),
            takes_webhooks: access.webhook_secret_env.is_some(),
            git_url: format!("{}/{}.git", access.url, segments(repository)),
        })
    }

    /// One call, to a path below the repository's.
    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, ForgeError> {
        let path = format!("{}{path}", self.repo);
        self.api.send(&self.credential().await?, method, &path, body).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ForgeError> {
        self.send(Method::GET, path, None).await?.json()
    }

    /// `None` if it is not there, or not for the bot to see.
    async fn get_if_visible<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<Option<T>, ForgeError> {
        let response = self.send(Method::GET, path, None).await?;
        if is_hidden(&response) { Ok(None) } else { response.json().map(Some) }
    }

    /// All items of a list below the repository.
    async fn list<T: DeserializeOwned + Send>(&self, path: &str) -> Result<Vec<T>, ForgeError> {
        let mut all = Vec::new();
        self.each_page(&format!("{}{path}", self.repo), "", |page| {
            all.extend(page.json::<Vec<T>>()?);
            Ok(true)
        })
        .await?;
        Ok(all)
    }

    /// Hands the pages to `read` for as long as that asks for more.
    ///
    /// Some lists go by number and some by cursor, so the `Link` header leads. Only its query is
    /// used, which keeps the token from going to any other address.
    async fn each_page(
        &self,
        path: &str,
        filter: &str,
        mut read: impl FnMut(&Response) -> Result<bool, ForgeError> + Send,
    ) -> Result<(), ForgeError> {
        let mut query = format!("per_page=100{filter}");
        for _ in 0..MAX_PAGES {
            let (credential, path) = (self.credential().await?, format!("{path}?{query}"));
            let page = self.api.send(&credential, Method::GET, &path, None).await?;
            let wants_more = read(&page)?;
            match next_query(&page) {
                Some(next) if wants_more => query = next.to_owned(),
                _ => return Ok(()),
            }
        }
        Err(too_long(path))
    }

    async fn tip_of(&self, branch: &str) -> Result<Option<CommitId>, ForgeError> {
        let found: Option<wire::Ref> =
            self.get_if_visible(&format!("/git/ref/heads/{}", segments(branch))).await?;
        Ok(found.map(|it| CommitId::new(it.object.sha)))
    }

    async fn pull(&self, number: u64) -> Result<wire::Pull, ForgeError> {
        self.get(&format!("/pulls/{number}")).await
    }
}

#[async_trait]
impl Forge for GitHub {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_error_status: true,
            has_warning_status: false,
            requires_every_status: false,
            can_approve_twice: true,
            suggestions: Suggestions::OnRange,
            file_pages: FilePages { route: "blob", as_source: "plain=1", up_to: "-L" },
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
        let pulls = self.list::<wire::ListedPull>("/pulls").await?;
        Ok(pulls.into_iter().map(OpenPullRequest::from).collect())
    }

    async fn default_branch(&self) -> Result<String, ForgeError> {
        Ok(self.get::<wire::Repository>("").await?.default_branch)
    }

    async fn has_write_access(&self, user: &Login) -> Result<Option<bool>, ForgeError> {
        let path = format!("/collaborators/{}/permission", encoded(user.as_str()));
        let response = self.send(Method::GET, &path, None).await?;
        if is_hidden(&response) {
            return Ok((response.status == StatusCode::NOT_FOUND).then_some(false));
        }
        Ok(Some(response.json::<wire::Role>()?.can_write()))
    }

    async fn merged_since(&self, time: Timestamp) -> Result<Vec<(u64, Timestamp)>, ForgeError> {
        self.recent_merges(time).await
    }

    async fn merge_of(&self, number: u64) -> Result<Merge, ForgeError> {
        self.how_it_was_merged(number).await
    }

    async fn merged_from(&self, branch: &str) -> Result<Option<Parent>, ForgeError> {
        self.latest_merge_of(branch).await
    }

    async fn is_protected(&self, branch: &str) -> Result<bool, ForgeError> {
        let path = format!("/branches/{}", encoded(branch));
        Ok(self.get::<Protected>(&path).await?.protected)
    }

    async fn results_on(&self, commit: &CommitId) -> Result<Vec<CheckResult>, ForgeError> {
        // A second attempt that is under way must not hide the result of the first.
        self.runs_on(commit.as_str(), "&filter=all").await.map(crate::checks::results)
    }

    async fn queue(&self, pull_request: &PullRequest) -> Result<Queue, ForgeError> {
        self.read_queue(pull_request).await
    }

    async fn apply(&self, pull_request: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        self.act(pull_request, action).await
    }
}

#[async_trait]
impl Remote for GitHub {
    async fn git_access(&self) -> Result<GitAccess, ForgeError> {
        let password = self.credential().await?.token;
        Ok(GitAccess { url: self.git_url.clone(), user: "x-access-token", password })
    }

    async fn recent_commits(&self, branch: &str) -> Result<Vec<CommitId>, ForgeError> {
        let path = format!("/commits?sha={}&per_page={LOOK_BACK}", encoded(branch));
        Ok(self.get::<Vec<wire::ListedCommit>>(&path).await?.into_iter().map(|it| it.sha).collect())
    }

    async fn safeguards(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        self.inspect(branch).await
    }

    async fn account(&self) -> Result<Login, ForgeError> {
        self.bot().await
    }

    async fn has_account(&self, login: &Login) -> Result<bool, ForgeError> {
        let path = format!("/users/{}", encoded(login.as_str()));
        let profile = self.api.send(&self.credential().await?, Method::GET, &path, None).await?;
        // An enterprise may hide the profile of a writer.
        Ok(profile.status != StatusCode::NOT_FOUND
            || self.has_write_access(login).await? == Some(true))
    }

    async fn protection_for(&self, wanted: &Wanted<'_>) -> Result<Protection, ForgeError> {
        self.plan_protection(wanted).await
    }

    async fn change_setting(&self, call: &Call) -> Result<(), ForgeError> {
        self.send(call.method.clone(), &call.path, Some(&call.body)).await?.ok().map(drop)
    }
}

fn api(access: &ForgeAccess) -> Result<Api, ForgeError> {
    Api::new(access, &api_of(access.url.as_str()), &HEADERS)
}

/// Where the API of the forge at `url` usually is.
pub fn api_of(url: &str) -> String {
    match url.strip_prefix("https://").map(str::to_ascii_lowercase) {
        Some(host) if host == "github.com" || host.ends_with(".ghe.com") => {
            format!("https://api.{host}")
        }
        _ => format!("{url}/api/v3"),
    }
}

fn repo_path(repository: &str) -> String {
    format!("/repos/{}", segments(repository))
}

fn segments(path: &str) -> String {
    path.split('/').map(encoded).collect::<Vec<_>>().join("/")
}

/// Whether the answer says "not there" or "not for you".
fn is_hidden(response: &Response) -> bool {
    matches!(response.status, StatusCode::FORBIDDEN | StatusCode::NOT_FOUND)
}

fn next_query(page: &Response) -> Option<&str> {
    let links = page.headers.get("link")?.to_str().ok()?;
    let next = links.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(next.split_once('>')?.0.split_once('?')?.1)
}

#[cfg(test)]
mod tests {
    use super::api_of;

    #[test]
    fn the_api_has_its_own_host_only_in_the_cloud() {
        assert_eq!(api_of("https://GitHub.com"), "https://api.github.com");
        assert_eq!(api_of("https://acme.ghe.com"), "https://api.acme.ghe.com");
        assert_eq!(api_of("https://github.example.test"), "https://github.example.test/api/v3");
    }
}
