//! The parts of GitHub's answers that are read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;

pub(super) use crate::wire::{Label, ListedCommit, ListedPull, Permissions, Ref, Role, User};

/// A deleted account is `null` in some answers and `ghost` in others.
pub(super) fn login(user: Option<User>) -> Login {
    user.map_or_else(|| "ghost".into(), |user| user.login)
}

pub(super) fn app_login(slug: &str) -> Login {
    format!("{slug}[bot]").into()
}

#[derive(Deserialize)]
pub(super) struct Installation {
    pub(super) id: u64,
    pub(super) app_slug: String,
    /// `read`, `write` or `admin`, by the name of the permission.
    pub(super) permissions: BTreeMap<String, String>,
    pub(super) suspended_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct InstalledOn {
    pub(super) repositories: Vec<Repository>,
}

#[derive(Deserialize)]
pub(super) struct AccessToken {
    pub(super) token: String,
    pub(super) expires_at: Timestamp,
}

#[derive(Deserialize)]
pub(super) struct Repository {
    pub(super) full_name: String,
    pub(super) default_branch: String,
    #[serde(default)]
    pub(super) archived: bool,
    pub(super) permissions: Option<Permissions>,
    pub(super) allow_merge_commit: Option<bool>,
    pub(super) allow_squash_merge: Option<bool>,
    pub(super) allow_rebase_merge: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Pull {
    pub(super) node_id: Option<String>,
    pub(super) html_url: String,
    pub(super) state: String,
    pub(super) merged: bool,
    pub(super) merged_by: Option<User>,
    pub(super) merge_commit_sha: Option<CommitId>,
    pub(super) merged_at: Option<Timestamp>,
    /// `None` while GitHub checks.
    pub(super) mergeable: Option<bool>,
    #[serde(default)]
    pub(super) draft: bool,
    pub(super) title: String,
    pub(super) body: Option<String>,
    pub(super) user: Option<User>,
    pub(super) created_at: Timestamp,
    pub(super) labels: Vec<Label>,
    pub(super) head: Head,
    pub(super) base: Base,
    pub(super) stack: Option<Stack>,
}

#[derive(Deserialize)]
pub(super) struct Head {
    #[serde(rename = "ref")]
    pub(super) branch: String,
    pub(super) sha: String,
    /// `None` once a fork is deleted.
    pub(super) repo: Option<Repository>,
}

#[derive(Deserialize)]
pub(super) struct Base {
    #[serde(rename = "ref")]
    pub(super) branch: String,
    pub(super) sha: String,
    pub(super) repo: Repository,
}

#[derive(Deserialize)]
pub(super) struct Stack {
    /// What the whole stack goes into.
    pub(super) base: Option<StackBase>,
}

#[derive(Deserialize)]
pub(super) struct StackBase {
    #[serde(rename = "ref")]
    pub(super) branch: String,
}

#[derive(Deserialize)]
pub(super) struct ClosedPull {
    pub(super) user: Option<User>,
    pub(super) head: Head,
    pub(super) base: Base,
    pub(super) merged_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct Review {
    pub(super) id: u64,
    pub(super) user: Option<User>,
    pub(super) state: ReviewState,
    pub(super) commit_id: Option<String>,
    pub(super) submitted_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum ReviewState {
    Approved,
    ChangesRequested,
    Dismissed,
    #[serde(other)]
    NoVote,
}

/// In the conversation or on a line.
#[derive(Deserialize)]
pub(super) struct Comment {
    pub(super) id: u64,
    pub(super) user: Option<User>,
    pub(super) body: Option<String>,
    pub(super) created_at: Timestamp,
    pub(super) updated_at: Timestamp,
    pub(super) in_reply_to_id: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Status {
    pub(super) id: u64,
    pub(super) context: String,
    pub(super) state: String,
    pub(super) description: Option<String>,
    pub(super) creator: Option<User>,
    pub(super) created_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct CheckRuns {
    pub(super) check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
pub(super) struct CheckRun {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) status: String,
    pub(super) conclusion: Option<String>,
    pub(super) output: CheckOutput,
    pub(super) completed_at: Option<Timestamp>,
    app: Option<CheckApp>,
    check_suite: Option<CheckSuite>,
}

impl CheckRun {
    pub(super) fn app(&self) -> Option<&str> {
        self.app.as_ref()?.slug.as_deref()
    }

    pub(super) fn suite(&self) -> Option<u64> {
        self.check_suite.as_ref().map(|suite| suite.id)
    }
}

#[derive(Deserialize)]
struct CheckSuite {
    id: u64,
}

#[derive(Deserialize)]
pub(super) struct WorkflowRuns {
    pub(super) workflow_runs: Vec<WorkflowRun>,
}

#[derive(Deserialize)]
pub(super) struct WorkflowRun {
    pub(super) workflow_id: u64,
    pub(super) event: String,
    pub(super) check_suite_id: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct CheckOutput {
    pub(super) title: Option<String>,
}

#[derive(Deserialize)]
struct CheckApp {
    slug: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Activity {
    pub(super) activity_type: String,
    pub(super) after: String,
    pub(super) timestamp: Timestamp,
    pub(super) actor: Option<User>,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub(super) sha: String,
    pub(super) author: Option<Signer>,
    pub(super) committer: Option<Signer>,
}

/// It is empty if no account has the commit's address.
#[derive(Deserialize)]
pub(super) struct Signer {
    pub(super) login: Option<Login>,
}

#[derive(Deserialize)]
pub(super) struct Event {
    pub(super) event: String,
    pub(super) actor: Option<User>,
}

#[derive(Deserialize)]
#[serde(tag = "status", content = "details", rename_all = "lowercase")]
pub(super) enum AsyncMerge {
    Pending { uuid: String },
    Merged {},
    Enqueued {},
    Failed { message: String },
}

/// A rule of a ruleset.
#[derive(Deserialize)]
pub(super) struct Rule {
    #[serde(rename = "type")]
    pub(super) kind: String,
    #[serde(default)]
    pub(super) parameters: RuleParameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RuleParameters {
    pub(super) required_status_checks: Vec<RequiredCheck>,
    pub(super) strict_required_status_checks_policy: bool,
    pub(super) require_code_owner_review: bool,
    pub(super) dismiss_stale_reviews_on_push: bool,
    pub(super) allowed_merge_methods: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct RequiredCheck {
    pub(super) context: String,
    /// The one App whose status counts.
    #[serde(alias = "integration_id")]
    pub(super) app_id: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct Branch {
    #[serde(default)]
    pub(super) protection: Protection,
}

/// A classic protection. Only an admin is shown its part about reviews.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Protection {
    pub(super) enabled: bool,
    pub(super) required_status_checks: Option<RequiredChecks>,
    pub(super) required_pull_request_reviews: Option<RequiredReviews>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RequiredChecks {
    pub(super) enforcement_level: String,
    pub(super) checks: Vec<RequiredCheck>,
}

#[derive(Deserialize)]
pub(super) struct RequiredReviews {
    pub(super) dismiss_stale_reviews: bool,
    pub(super) require_code_owner_reviews: bool,
}

#[derive(Deserialize)]
pub(super) struct File {
    /// In Base64, with line breaks.
    pub(super) content: String,
}
