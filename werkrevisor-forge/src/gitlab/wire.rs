//! The parts of GitLab's answers that the client reads.

use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;

/// The access level of the lowest role that may push.
pub(super) const DEVELOPER: u32 = 30;
/// The access level of the lowest role that may change a branch's protection.
pub(super) const MAINTAINER: u32 = 40;

#[derive(Deserialize)]
pub(super) struct User {
    pub(super) id: u64,
    pub(super) username: Login,
}

#[derive(Deserialize)]
pub(super) struct Member {
    pub(super) access_level: u32,
    pub(super) state: String,
}

#[derive(Deserialize)]
pub(super) struct Token {
    pub(super) scopes: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Project {
    pub(super) default_branch: Option<String>,
    pub(super) merge_method: Option<History>,
    pub(super) squash_option: Option<Squashing>,
    pub(super) merge_trains_enabled: Option<bool>,
    pub(super) only_allow_merge_if_pipeline_succeeds: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct ListedProject {
    pub(super) path_with_namespace: String,
}

/// What a merge does to the target branch. The project decides it, not the call.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum History {
    #[serde(rename = "ff")]
    FastForward,
    #[serde(rename = "rebase_merge")]
    SemiLinear,
    #[serde(other)]
    MergeCommit,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Squashing {
    Never,
    Always,
    #[serde(other)]
    Optional,
}

#[derive(Deserialize)]
pub(super) struct MergeRequest {
    pub(super) iid: u64,
    pub(super) web_url: String,
    pub(super) state: RequestState,
    pub(super) draft: bool,
    pub(super) title: String,
    pub(super) description: Option<String>,
    pub(super) author: User,
    /// Missing while GitLab prepares a new merge request.
    pub(super) sha: Option<CommitId>,
    pub(super) source_branch: String,
    pub(super) target_branch: String,
    /// Missing once a fork is deleted.
    pub(super) source_project_id: Option<u64>,
    pub(super) target_project_id: u64,
    pub(super) labels: Vec<String>,
    pub(super) reviewers: Option<Vec<User>>,
    pub(super) squash: Option<bool>,
    pub(super) diff_refs: Option<DiffRefs>,
    /// It may still be the pipeline of an earlier head.
    pub(super) head_pipeline: Option<Pipeline>,
    pub(super) detailed_merge_status: Option<String>,
    pub(super) merge_user: Option<User>,
    pub(super) created_at: Option<Timestamp>,
    pub(super) merged_at: Option<Timestamp>,
    pub(super) updated_at: Option<Timestamp>,
    pub(super) merge_commit_sha: Option<CommitId>,
    pub(super) squash_commit_sha: Option<CommitId>,
    /// Only if it is asked for.
    pub(super) rebase_in_progress: Option<bool>,
    /// Why a rebase has failed, too.
    pub(super) merge_error: Option<String>,
}

impl MergeRequest {
    /// The branch of its head, unless that is in a fork.
    pub(super) fn own_branch(&self) -> Option<&str> {
        (self.source_project_id == Some(self.target_project_id)).then_some(&self.source_branch)
    }
}

#[derive(Deserialize)]
pub(super) struct Branch {
    pub(super) commit: ListedCommit,
}

#[derive(Deserialize)]
pub(super) struct ListedCommit {
    pub(super) id: CommitId,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum RequestState {
    Opened,
    /// It is being merged, and is open again if that fails.
    Locked,
    Merged,
    #[serde(other)]
    Closed,
}

#[derive(Deserialize)]
pub(super) struct DiffRefs {
    pub(super) base_sha: Option<CommitId>,
    pub(super) start_sha: Option<CommitId>,
    pub(super) head_sha: Option<CommitId>,
}

/// The diff as it was from one push or retarget to the next.
#[derive(Deserialize)]
pub(super) struct Version {
    pub(super) head_commit_sha: Option<CommitId>,
    pub(super) created_at: Timestamp,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub(super) parent_ids: Vec<CommitId>,
}

#[derive(Deserialize)]
pub(super) struct Pipeline {
    pub(super) id: u64,
    pub(super) project_id: u64,
    pub(super) sha: CommitId,
    #[serde(rename = "ref")]
    pub(super) git_ref: String,
    /// `external` for one that only holds statuses.
    pub(super) source: Option<String>,
    pub(super) status: JobState,
}

/// A job of GitLab CI, or a status that was set from outside.
#[derive(Deserialize)]
pub(super) struct Job {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) status: JobState,
    pub(super) description: Option<String>,
    pub(super) allow_failure: Option<bool>,
    pub(super) author: Option<User>,
    pub(super) pipeline_id: Option<u64>,
    pub(super) finished_at: Option<Timestamp>,
    #[serde(rename = "ref")]
    pub(super) git_ref: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum JobState {
    Success,
    Failed,
    Canceled,
    Canceling,
    Skipped,
    Manual,
    #[serde(other)]
    Unfinished,
}

#[derive(Deserialize)]
pub(super) struct Discussion {
    pub(super) id: String,
    pub(super) notes: Vec<Note>,
}

#[derive(Deserialize)]
pub(super) struct Note {
    pub(super) id: u64,
    #[serde(rename = "type")]
    pub(super) kind: Option<NoteKind>,
    pub(super) body: String,
    pub(super) author: User,
    /// GitLab wrote it, about something that `author` did. Nobody can create or edit such a note.
    pub(super) system: bool,
    pub(super) created_at: Timestamp,
    pub(super) updated_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum NoteKind {
    #[serde(rename = "DiffNote", alias = "LegacyDiffNote")]
    OnLine,
    #[serde(other)]
    InConversation,
}

#[derive(Deserialize)]
pub(super) struct Approvals {
    pub(super) approved_by: Vec<Approval>,
}

#[derive(Deserialize)]
pub(super) struct Approval {
    pub(super) user: User,
    /// Only newer versions tell.
    pub(super) approved_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct Reviewer {
    pub(super) user: User,
    pub(super) state: ReviewState,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ReviewState {
    RequestedChanges,
    #[serde(other)]
    Other,
}

/// A merge request's place on a merge train.
#[derive(Deserialize)]
pub(super) struct TrainCar {
    pub(super) status: String,
}

#[derive(Deserialize)]
pub(super) struct ProtectedBranch {
    /// A name, or a pattern with `*`.
    pub(super) name: String,
    #[serde(default)]
    pub(super) push_access_levels: Vec<Grant>,
    #[serde(default)]
    pub(super) merge_access_levels: Vec<Grant>,
}

/// A right on a protected branch, for a role, a user, a group or a deploy key.
#[derive(Deserialize)]
pub(super) struct Grant {
    pub(super) id: Option<u64>,
    pub(super) access_level: Option<u32>,
    pub(super) user_id: Option<u64>,
    pub(super) group_id: Option<u64>,
    pub(super) deploy_key_id: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct ApprovalRule {
    pub(super) approvals_required: u32,
    pub(super) eligible_approvers: Vec<User>,
    pub(super) contains_hidden_groups: Option<bool>,
    /// Empty: the rule is for all branches.
    pub(super) protected_branches: Vec<ProtectedBranch>,
}

#[derive(Deserialize)]
pub(super) struct ApprovalSettings {
    pub(super) reset_approvals_on_push: Option<bool>,
    pub(super) disable_overriding_approvers_per_merge_request: Option<bool>,
}
