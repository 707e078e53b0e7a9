//! The parts of Gitea's answers that the client reads.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::StatusState;

pub(super) use crate::wire::{Label, ListedCommit, ListedPull, Permissions, Ref, Role, User};

/// Go writes an empty list and a missing object as `null`.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Deserialize)]
pub(super) struct Repository {
    pub(super) full_name: String,
    pub(super) default_branch: String,
    #[serde(default)]
    pub(super) archived: bool,
    pub(super) has_pull_requests: Option<bool>,
    pub(super) default_merge_style: Option<String>,
    #[serde(default)]
    pub(super) default_delete_branch_after_merge: bool,
    pub(super) permissions: Option<Permissions>,
}

#[derive(Deserialize)]
pub(super) struct Pull {
    pub(super) number: u64,
    pub(super) html_url: String,
    pub(super) state: PullState,
    #[serde(default)]
    pub(super) draft: bool,
    pub(super) title: String,
    #[serde(deserialize_with = "or_default")]
    pub(super) body: String,
    #[serde(deserialize_with = "or_default")]
    pub(super) user: User,
    #[serde(deserialize_with = "or_default")]
    pub(super) labels: Vec<Label>,
    pub(super) head: Head,
    pub(super) base: Base,
    pub(super) merge_base: String,
    pub(super) merged: bool,
    /// False for a conflict, but also while Gitea checks for one.
    pub(super) mergeable: Option<bool>,
    pub(super) merged_by: Option<User>,
    pub(super) merged_at: Option<Timestamp>,
    pub(super) merge_commit_sha: Option<CommitId>,
    pub(super) created_at: Timestamp,
}

#[derive(Deserialize)]
pub(super) struct Issue {
    pub(super) number: u64,
    pub(super) pull_request: Option<PullOfIssue>,
}

#[derive(Deserialize)]
pub(super) struct PullOfIssue {
    pub(super) merged_at: Option<Timestamp>,
}

impl Pull {
    /// The branch of its head, unless that is in a fork.
    pub(super) fn own_branch(&self) -> Option<&str> {
        let is_own = self.head.repo.as_ref()?.full_name == self.base.repo.full_name;
        is_own.then_some(&self.head.label)
    }

    pub(super) fn is_merged_by(&self, user: &Login) -> bool {
        self.merged_by.as_ref().is_some_and(|merger| merger.login == *user)
    }
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum PullState {
    Open,
    Closed,
}

#[derive(Deserialize)]
pub(super) struct Head {
    /// The branch, without its owner.
    pub(super) label: String,
    pub(super) sha: String,
    /// Missing once a fork is deleted.
    pub(super) repo: Option<Repository>,
}

#[derive(Deserialize)]
pub(super) struct Base {
    #[serde(rename = "ref")]
    pub(super) branch: String,
    /// The tip of the branch now.
    #[serde(default)]
    pub(super) sha: String,
    pub(super) repo: Repository,
}

#[derive(Deserialize)]
pub(super) struct Review {
    pub(super) id: u64,
    /// Missing where a team is asked for a review.
    #[serde(deserialize_with = "or_default")]
    pub(super) user: User,
    pub(super) state: ReviewState,
    pub(super) commit_id: String,
    pub(super) dismissed: bool,
    pub(super) comments_count: u64,
    pub(super) submitted_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum ReviewState {
    Approved,
    RequestChanges,
    Pending,
    #[serde(other)]
    Other,
}

/// In the conversation, or on a line.
#[derive(Deserialize)]
pub(super) struct Comment {
    pub(super) id: u64,
    #[serde(deserialize_with = "or_default")]
    pub(super) user: User,
    pub(super) body: String,
    pub(super) created_at: Timestamp,
    pub(super) updated_at: Option<Timestamp>,
    path: Option<String>,
    position: Option<u64>,
    original_position: Option<u64>,
}

impl Comment {
    /// Its file, and its line on the new or the old side.
    pub(super) fn line(&self) -> (Option<&str>, Option<u64>, Option<u64>) {
        (self.path.as_deref(), self.position, self.original_position)
    }
}

/// An entry of a pull request's timeline.
#[derive(Deserialize)]
pub(super) struct Event {
    pub(super) id: u64,
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) user: Option<User>,
    pub(super) body: String,
}

/// The JSON in the body of a `pull_push` event.
#[derive(Deserialize)]
pub(super) struct Push {
    pub(super) is_force_push: bool,
    /// The new head is the last.
    #[serde(default, deserialize_with = "or_default")]
    pub(super) commit_ids: Vec<CommitId>,
}

/// An entry of a repository's activity feed.
#[derive(Deserialize)]
pub(super) struct Activity {
    pub(super) op_type: String,
    pub(super) act_user: Option<User>,
    pub(super) ref_name: String,
    pub(super) created: Timestamp,
}

#[derive(Deserialize)]
pub(super) struct Status {
    /// Counts up within a commit.
    pub(super) id: u64,
    pub(super) context: String,
    pub(super) status: String,
    pub(super) description: String,
    pub(super) creator: Option<User>,
    pub(super) created_at: Option<Timestamp>,
}

impl Status {
    /// Gitea stores any word, and treats one that it does not know as pending.
    pub(super) fn state(&self) -> StatusState {
        match STATES.iter().find(|(name, _)| *name == self.status) {
            // So says Forgejo up to version 15.
            Some((_, StatusState::Success)) if self.description == "Has been skipped" => {
                StatusState::Neutral
            }
            Some((_, state)) => *state,
            None => StatusState::Pending,
        }
    }

    /// Actions report that as a failure.
    pub(super) fn was_cancelled(&self) -> bool {
        self.description == "Has been cancelled"
    }
}

const STATES: [(&str, StatusState); 6] = [
    ("success", StatusState::Success),
    ("skipped", StatusState::Neutral),
    ("warning", StatusState::Warning),
    ("pending", StatusState::Pending),
    ("error", StatusState::Error),
    ("failure", StatusState::Failure),
];

pub(super) fn name_of(state: StatusState) -> &'static str {
    STATES.iter().find(|(_, known)| *known == state).map_or("pending", |(name, _)| name)
}

/// What any reader learns of a branch's protection.
#[derive(Deserialize)]
pub(super) struct Branch {
    pub(super) required_approvals: u32,
    pub(super) enable_status_check: bool,
    #[serde(deserialize_with = "or_default")]
    pub(super) status_check_contexts: Vec<String>,
    /// Empty for all but admins.
    pub(super) effective_branch_protection_name: String,
}

/// What an admin learns of it.
#[derive(Deserialize)]
pub(super) struct Protection {
    pub(super) enable_push: bool,
    pub(super) enable_push_whitelist: bool,
    pub(super) enable_merge_whitelist: bool,
    pub(super) enable_approvals_whitelist: bool,
    #[serde(deserialize_with = "or_default")]
    pub(super) approvals_whitelist_username: Vec<Login>,
    #[serde(deserialize_with = "or_default")]
    pub(super) approvals_whitelist_teams: Vec<String>,
    #[serde(default)]
    pub(super) ignore_stale_approvals: bool,
    #[serde(default)]
    pub(super) block_on_outdated_branch: bool,
}
