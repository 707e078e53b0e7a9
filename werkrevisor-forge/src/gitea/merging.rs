//! Merging with the head as guard, and updating a head with its base.

use reqwest::{Method, StatusCode};
use serde_json::json;
use werkrevisor_core::internal::config::MergeMethod;
use werkrevisor_gate::forge::{Forge, ForgeError, PullRequest};

use super::Gitea;

impl Gitea {
    /// Never with `merge_when_checks_succeed`, which ignores the head and outlives a push.
    pub(super) async fn merge(
        &self,
        pull: &PullRequest,
        method: Option<MergeMethod>,
    ) -> Result<(), ForgeError> {
        // The call can name only the head.
        let now = self.unmoved(pull).await?;
        if now.is_merged_by(&pull.bot) {
            return Ok(());
        }
        let has_new_tip = pull.base_tip.as_ref().is_some_and(|tip| tip.as_str() != now.base.sha);
        if now.base.branch != pull.base_branch || has_new_tip {
            return Err(ForgeError::HeadMoved);
        }
        // The mirror has found no conflict, so Gitea is still checking.
        if now.mergeable == Some(false) {
            return Err(ForgeError::Busy);
        }
        let repository = &now.base.repo;
        let style = match method {
            Some(MergeMethod::Merge) => "merge",
            Some(MergeMethod::Squash) => "squash",
            Some(MergeMethod::Rebase) => "rebase",
            None => repository.default_merge_style.as_deref().unwrap_or("merge"),
        };
        let mut body = json!({"Do": style, "head_commit_id": pull.head.as_str()});
        // With the branch gone, Gitea would move what is stacked on it to the default branch.
        if repository.default_delete_branch_after_merge
            && pull.base_branch != pull.default_branch
            && self
                .open_pull_requests()
                .await?
                .iter()
                .any(|it| Some(&*it.base_branch) == now.own_branch())
        {
            body["delete_branch_after_merge"] = false.into();
        }
        let answer =
            self.send(Method::POST, &format!("/pulls/{}/merge", pull.number), Some(&body)).await;
        if answer.as_ref().is_ok_and(|response| response.status.is_success()) {
            return Ok(());
        }
        // Gitea checks the protection before the head, and an answer can get lost.
        if self.unmoved(pull).await?.is_merged_by(&pull.bot) {
            return Ok(());
        }
        let response = answer?;
        let is_blocked =
            matches!(response.status, StatusCode::METHOD_NOT_ALLOWED | StatusCode::CONFLICT);
        Err(match response.message() {
            // It has just answered, so this is about the pull request, such as an open dependency.
            _ if response.status == StatusCode::INTERNAL_SERVER_ERROR => ForgeError::Busy,
            message if !is_blocked || message.is_empty() => response.error(),
            message if message.contains("out of date") => ForgeError::HeadMoved,
            message if message.contains("try again") => ForgeError::Busy,
            message => ForgeError::Refused(message),
        })
    }

    pub(super) async fn update(&self, pull: &PullRequest) -> Result<(), ForgeError> {
        self.unmoved(pull).await?;
        let path = format!("/pulls/{}/update?style=merge", pull.number);
        let response = self.send(Method::POST, &path, None).await?;
        if response.status.is_success() {
            return Ok(());
        }
        self.unmoved(pull).await?;
        Err(match response.status {
            // That is its answer for a pull request without a branch, and no retry would change it.
            StatusCode::INTERNAL_SERVER_ERROR => {
                ForgeError::Refused("it failed with HTTP 500".into())
            }
            _ => response.error(),
        })
    }
}
