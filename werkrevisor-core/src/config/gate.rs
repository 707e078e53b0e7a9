//! The sections about forges and what the gate may do there. Both are host-only.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{BaseUrl, EnvName, Login, between};
use crate::PathList;

/// `[gate]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GatePolicy {
    /// Whether the bot approves: a GREEN on its own, anything else after a human.
    pub approve: bool,
    /// Whether the bot merges what it or a human approved.
    pub merge: bool,
    /// Whose approvals and commands count. Unset: the forge is asked who has write access.
    pub approvers: Option<Vec<Login>>,
    /// Whose pull requests get a model review unasked, and may be approved and merged by the bot.
    pub authors: Option<Vec<Login>>,
    /// The checks that must pass before the bot merges. An empty list states that there is no CI.
    pub required_checks: Option<Vec<String>>,
    /// The branches that the bot approves and merges into. Unset: the default branch.
    pub branches: Option<Vec<String>>,
    /// How the bot merges. Unset: the repository's default.
    pub merge_method: Option<MergeMethod>,
    /// The most merges by the bot in one repository within an hour.
    pub max_merges_per_hour: u32,
    /// Whether the bot merges only a head that contains the base's tip, and updates the first in line.
    pub up_to_date: bool,
    /// How long the first in line may take from its update to its passed checks.
    pub update_timeout_minutes: u32,
    /// The checks whose failure on the base branch stops merging. Unset: the `required_checks`.
    pub base_checks: Option<Vec<String>>,
    /// The share of automatic merges that the dashboard picks for a human to check later.
    #[serde(deserialize_with = "between::<_, 0, 1000>")]
    pub audit_percent: f64,
    /// With one of these labels, the bot does not merge.
    pub hold_labels: Vec<String>,
    /// Who is asked to review which paths.
    pub reviewers: Vec<PathReviewers>,
    /// The name of the variable with the key that signs the state in the comment, for CI jobs.
    pub state_key_env: Option<EnvName>,
    /// In whose name the server's dashboard can approve, even what that account opened or pushed.
    pub dashboard_approver: Option<Login>,
}

impl Default for GatePolicy {
    fn default() -> Self {
        Self {
            approve: false,
            merge: false,
            approvers: None,
            authors: None,
            required_checks: None,
            branches: None,
            merge_method: None,
            max_merges_per_hour: 20,
            up_to_date: false,
            update_timeout_minutes: 60,
            base_checks: None,
            audit_percent: 0.0,
            hold_labels: vec!["do-not-merge".into()],
            reviewers: Vec::new(),
            state_key_env: None,
            dashboard_approver: None,
        }
    }
}

impl GatePolicy {
    /// The checks whose failure on the base branch stops merging.
    pub fn checks_of_the_base(&self) -> &[String] {
        self.base_checks.as_deref().or(self.required_checks.as_deref()).unwrap_or_default()
    }

    /// Every account that it names, each with its key.
    pub fn logins(&self) -> impl Iterator<Item = (&'static str, &Login)> {
        let approvers = self.approvers.iter().flatten().map(|it| ("approvers", it));
        let authors = self.authors.iter().flatten().map(|it| ("authors", it));
        let reviewers = self.reviewers.iter().flat_map(|it| &it.users).map(|it| ("reviewers", it));
        let on_dashboard = self.dashboard_approver.iter().map(|it| ("dashboard_approver", it));
        approvers.chain(authors).chain(reviewers).chain(on_dashboard)
    }

    /// The first key that is switched on without what it needs, with what that is.
    pub(super) fn conflict(&self) -> Option<(&'static str, String)> {
        let key = [("gate.merge", self.merge), ("gate.approve", self.approve)]
            .into_iter()
            .find(|(_, on)| *on)?
            .0;
        let missing = [
            ("approvers", self.approvers.as_ref().is_none_or(Vec::is_empty)),
            ("authors", self.authors.as_ref().is_none_or(Vec::is_empty)),
            (
                "required_checks ([] if there is no CI)",
                self.merge && self.required_checks.is_none(),
            ),
        ];
        let missing: Vec<_> = missing
            .into_iter()
            .filter(|(_, is_missing)| *is_missing)
            .map(|(name, _)| name)
            .collect();
        (!missing.is_empty())
            .then(|| (key, format!("to switch this on, set [gate] {}", missing.join(" and "))))
    }
}

/// How a pull request is merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MergeMethod {
    /// With a merge commit.
    Merge,
    /// As one commit.
    Squash,
    /// As its own commits on top of the base.
    Rebase,
}

/// One entry of `[gate] reviewers`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PathReviewers {
    /// The paths.
    pub paths: PathList,
    /// Who is asked when one of them changes.
    pub users: Vec<Login>,
    /// Whether the gate waits for the approval of one of them.
    #[serde(default)]
    pub required: bool,
}

/// One entry of `[[forges]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ForgeAccess {
    /// What messages call it.
    pub name: String,
    /// Its software.
    pub kind: ForgeKind,
    /// The address of its web pages.
    pub url: BaseUrl,
    /// The address of its API. Unset: the usual place for `url`.
    pub api_url: Option<BaseUrl>,
    /// The name of the variable with the bot's token. Unset: `GITEA_TOKEN`, `GITHUB_TOKEN` or `GITLAB_TOKEN`.
    pub token_env: Option<EnvName>,
    /// The id of a GitHub App to act as, in place of a token.
    pub app_id: Option<u64>,
    /// The name of the variable with that App's private key.
    pub app_key_env: Option<EnvName>,
    /// The bot's login, for `status`, `protect` and a token that cannot ask for it.
    pub bot_login: Option<Login>,
    /// The name of the variable with the secret of its webhooks. Unset: the server only polls it.
    pub webhook_secret_env: Option<EnvName>,
    /// The repositories that may be reviewed, as `owner/name` with `*`. Unset: all.
    pub repositories: Option<PathList>,
}

impl ForgeAccess {
    /// The access to a forge that the config does not name, with the usual token.
    pub fn usual(kind: ForgeKind, url: BaseUrl) -> Self {
        Self {
            name: url.to_string(),
            kind,
            url,
            api_url: None,
            token_env: None,
            app_id: None,
            app_key_env: None,
            bot_login: None,
            webhook_secret_env: None,
            repositories: None,
        }
    }

    /// Whether the repository `owner/name` may be reviewed.
    pub fn serves(&self, repository: &str) -> bool {
        self.repositories.as_ref().is_none_or(|list| list.contains(&repository.into()))
    }
}

/// A forge's software.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    /// Gitea or Forgejo.
    #[serde(alias = "forgejo")]
    Gitea,
    /// GitHub, also GitHub Enterprise.
    GitHub,
    /// GitLab.
    GitLab,
}
