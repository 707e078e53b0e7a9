//! Doing what the gate planned.

use std::slice;

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use werkrevisor_gate::forge::{Action, ForgeError, InlineDraft, PullRequest};

use super::Gitea;
use super::wire::{self, ReviewState};
use crate::http::Response;

impl Gitea {
    pub(super) async fn act(&self, pull: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        let number = pull.number;
        match action {
            Action::SetStatus { commit, context, status } => {
                let body = json!({
                    "context": context.as_str(),
                    "state": wire::name_of(status.state),
                    "description": status.description,
                    "target_url": pull.url,
                });
                self.write(Method::POST, &format!("/statuses/{commit}"), body).await
            }
            Action::PostComment(text) | Action::Reply(text) => {
                let path = format!("/issues/{number}/comments");
                self.write(Method::POST, &path, json!({"body": text})).await
            }
            Action::EditComment(id, text) => self.edit(*id, text).await,
            Action::DeleteComment(id) => self.delete(&format!("/issues/comments/{id}")).await,
            Action::PostInline(drafts) => self.post_inline(pull, drafts).await,
            Action::ResolveInline(comment, text) => self.resolve(comment.id, text).await,
            Action::RequestReview(user) => {
                let path = format!("/pulls/{number}/requested_reviewers");
                self.write(Method::POST, &path, json!({"reviewers": [user]})).await
            }
            Action::Approve => self.approve(pull).await,
            Action::WithdrawApproval(id) => self.delete_review(pull, *id).await,
            Action::Merge(method) => self.merge(pull, *method).await,
            Action::Update => self.update(pull).await,
            Action::Retarget(number, branch) => {
                self.write(Method::PATCH, &format!("/pulls/{number}"), json!({"base": branch}))
                    .await
            }
            Action::LeaveQueue => Err(ForgeError::Refused("Gitea has no merge queue".into())),
        }
    }

    async fn write(&self, method: Method, path: &str, body: Value) -> Result<(), ForgeError> {
        self.send(method, path, Some(&body)).await?.ok().map(drop)
    }

    async fn edit(&self, id: u64, text: &str) -> Result<(), ForgeError> {
        self.write(Method::PATCH, &format!("/issues/comments/{id}"), json!({"body": text})).await
    }

    /// What is gone already counts as deleted, since an earlier try may have lost only its answer.
    async fn delete(&self, path: &str) -> Result<(), ForgeError> {
        let response = self.send(Method::DELETE, path, None).await?;
        if response.status == StatusCode::NOT_FOUND { Ok(()) } else { response.ok().map(drop) }
    }

    /// Dismissing needs an admin, even for one's own review. Deleting does not.
    async fn delete_review(&self, pull: &PullRequest, id: u64) -> Result<(), ForgeError> {
        self.delete(&format!("/pulls/{}/reviews/{id}", pull.number)).await
    }

    async fn resolve(&self, id: u64, text: &str) -> Result<(), ForgeError> {
        self.edit(id, text).await?;
        let path = format!("/pulls/comments/{id}/resolve");
        let response = self.send(Method::POST, &path, None).await?;
        match response.status {
            // Forgejo has no such route, nor has Gitea before 1.26.
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => Ok(()),
            _ => response.ok().map(drop),
        }
    }

    /// Deletes the unfinished review that a failed call left, which the next review would publish.
    /// Tells whether there was one.
    async fn discard_pending(&self, pull: &PullRequest) -> Result<bool, ForgeError> {
        let mut pending = self.reviews(pull.number).await?;
        pending.retain(|it| it.state == ReviewState::Pending && it.user.login == pull.bot);
        for review in &pending {
            self.delete_review(pull, review.id).await?;
        }
        Ok(!pending.is_empty())
    }

    async fn review(
        &self,
        pull: &PullRequest,
        event: &str,
        drafts: &[InlineDraft],
    ) -> Result<Response, ForgeError> {
        let comments = drafts.iter().map(|draft| {
            // With both numbers Gitea would take the old one.
            let old_line = if draft.new_line.is_none() { draft.old_line } else { None };
            json!({
                "path": draft.path.as_str(),
                "body": draft.body,
                "new_position": draft.new_line.unwrap_or(0),
                "old_position": old_line.unwrap_or(0),
            })
        });
        let comments: Vec<_> = comments.collect();
        let body = json!({"event": event, "commit_id": pull.head.as_str(), "comments": comments});
        self.send(Method::POST, &format!("/pulls/{}/reviews", pull.number), Some(&body)).await
    }

    async fn post_inline(
        &self,
        pull: &PullRequest,
        drafts: &[InlineDraft],
    ) -> Result<(), ForgeError> {
        if drafts.is_empty() {
            return Ok(());
        }
        self.discard_pending(pull).await?;
        if !self.accepts(pull, drafts).await? && drafts.len() > 1 {
            for draft in drafts {
                self.accepts(pull, slice::from_ref(draft)).await?;
            }
        }
        Ok(())
    }

    /// Posts `drafts` as one review. False if Gitea cannot place one of them; then none is posted.
    async fn accepts(
        &self,
        pull: &PullRequest,
        drafts: &[InlineDraft],
    ) -> Result<bool, ForgeError> {
        let response = self.review(pull, "COMMENT", drafts).await?;
        // A path that git stumbles over gives 500. Unlike an outage, it leaves the review pending.
        if response.status == StatusCode::INTERNAL_SERVER_ERROR
            && self.discard_pending(pull).await?
        {
            return Ok(false);
        }
        response.ok().map(|_| true)
    }

    /// Gitea takes an approval of any commit, so the head is compared before and after it.
    async fn approve(&self, pull: &PullRequest) -> Result<(), ForgeError> {
        self.unmoved(pull).await?;
        let mut review: wire::Review = self.review(pull, "APPROVED", &[]).await?.json()?;
        // It has published an unfinished review. That is too rare to ask for beforehand.
        if review.comments_count > 0 {
            self.delete_review(pull, review.id).await?;
            review = self.review(pull, "APPROVED", &[]).await?.json()?;
        }
        let outcome = match review.state {
            ReviewState::Approved => self.unmoved(pull).await.map(drop),
            _ => {
                Err(ForgeError::Refused("the forge did not take the review as an approval".into()))
            }
        };
        if outcome.is_err() {
            self.delete_review(pull, review.id).await?;
        }
        outcome
    }

    /// The pull request now, if it still has the head that was read.
    pub(super) async fn unmoved(&self, pull: &PullRequest) -> Result<wire::Pull, ForgeError> {
        let now = self.pull(pull.number).await?;
        if now.head.sha == pull.head.as_str() { Ok(now) } else { Err(ForgeError::HeadMoved) }
    }
}
