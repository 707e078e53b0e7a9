//! The shapes in which Gitea answers as GitHub does. Others only look alike: their gaps differ.

use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::OpenPullRequest;

#[derive(Default, Deserialize)]
pub(crate) struct User {
    pub(crate) login: Login,
}

/// What the bot may do in a repository.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Permissions {
    pub(crate) admin: bool,
    pub(crate) push: bool,
}

/// What another user may do there.
#[derive(Deserialize)]
pub(crate) struct Role {
    permission: String,
}

impl Role {
    pub(crate) fn can_write(&self) -> bool {
        matches!(self.permission.as_str(), "owner" | "admin" | "write")
    }
}

#[derive(Deserialize)]
pub(crate) struct Label {
    pub(crate) name: String,
}

#[derive(Deserialize)]
pub(crate) struct ListedPull {
    pub(crate) number: u64,
    title: String,
    #[serde(default)]
    draft: bool,
    head: ListedHead,
    base: ListedBase,
    pub(crate) updated_at: Timestamp,
    pub(crate) merged_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ListedHead {
    sha: String,
}

#[derive(Deserialize)]
struct ListedBase {
    #[serde(rename = "ref")]
    branch: String,
}

impl From<ListedPull> for OpenPullRequest {
    fn from(pull: ListedPull) -> Self {
        Self {
            number: pull.number,
            head: CommitId::new(pull.head.sha),
            base_branch: pull.base.branch,
            draft: pull.draft,
            title: pull.title,
            updated: Some(pull.updated_at),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct ListedCommit {
    pub(crate) sha: CommitId,
}

#[derive(Deserialize)]
pub(crate) struct Ref {
    pub(crate) object: Object,
}

#[derive(Deserialize)]
pub(crate) struct Object {
    pub(crate) sha: String,
}

/// Of a branch. GitLab says it the same way.
#[derive(Deserialize)]
pub(crate) struct Protected {
    pub(crate) protected: bool,
}
