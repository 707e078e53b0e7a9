//! The gate's actions as calls.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use werkrevisor_core::CommitId;
use werkrevisor_gate::forge::{
    Action, Context, ForgeError, InlineDraft, PullRequest, Status, StatusState, VoteId,
};

use super::GitHub;
use super::wire::{self, ReviewState};
use crate::http::{Response, encoded};

/// GitHub wants a text for a review that only comments, and for a dismissal.
const INLINE_INTRO: &str =
    "werkrevisor's findings on these lines. Its comment has the whole result.";
const WITHDRAWAL: &str = "This approval no longer holds for the pull request as it is now.";

impl GitHub {
    pub(super) async fn act(&self, pull: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        let number = pull.number;
        match action {
            Action::SetStatus { commit, context, status } => {
                self.set_status(pull, commit, *context, status).await
            }
            Action::PostComment(body) | Action::Reply(body) => {
                let path = format!("/issues/{number}/comments");
                self.post(&path, &json!({ "body": body })).await?.ok().map(drop)
            }
            Action::EditComment(id, body) => {
                self.edit(&format!("/issues/comments/{id}"), body).await?.ok().map(drop)
            }
            Action::DeleteComment(id) => {
                let path = format!("/issues/comments/{id}");
                ok_or(StatusCode::NOT_FOUND, &self.send(Method::DELETE, &path, None).await?)
            }
            Action::PostInline(drafts) => self.post_inline(pull, drafts).await,
            Action::ResolveInline(comment, body) => {
                let path = format!("/pulls/comments/{}", comment.id);
                ok_or(StatusCode::NOT_FOUND, &self.edit(&path, body).await?)
            }
            Action::RequestReview(user) => {
                let path = format!("/pulls/{number}/requested_reviewers");
                self.post(&path, &json!({ "reviewers": [user] })).await?.ok().map(drop)
            }
            Action::Approve => self.approve(pull).await,
            Action::WithdrawApproval(id) => self.dismiss(number, *id).await,
            Action::Merge(method) => self.merge(pull, *method).await,
            Action::LeaveQueue => self.leave_queue(number).await,
            Action::Update => self.update(pull).await,
            Action::Retarget(number, branch) => {
                let body = json!({ "base": branch });
                self.send(Method::PATCH, &format!("/pulls/{number}"), Some(&body))
                    .await?
                    .ok()
                    .map(drop)
            }
        }
    }

    async fn post(&self, path: &str, body: &Value) -> Result<Response, ForgeError> {
        self.send(Method::POST, path, Some(body)).await
    }

    async fn edit(&self, path: &str, body: &str) -> Result<Response, ForgeError> {
        self.send(Method::PATCH, path, Some(&json!({ "body": body }))).await
    }

    async fn set_status(
        &self,
        pull: &PullRequest,
        commit: &CommitId,
        context: Context,
        status: &Status,
    ) -> Result<(), ForgeError> {
        let state = match status.state {
            StatusState::Success => "success",
            StatusState::Neutral | StatusState::Warning | StatusState::Pending => "pending",
            StatusState::Error => "error",
            StatusState::Failure => "failure",
        };
        let body = json!({
            "context": context.as_str(),
            "state": state,
            "description": status.description,
            "target_url": pull.url,
        });
        let path = format!("/statuses/{}", encoded(commit.as_str()));
        // Some tokens cannot ask for their login. Under a wrong one, the gate would never find its
        // own comment again.
        match self.post(&path, &body).await?.json::<wire::Status>()?.creator {
            Some(wire::User { login }) if login != pull.bot => Err(ForgeError::Refused(format!(
                "the token acts as {login}, not as {}; set bot_login = \"{login}\" in [[forges]]",
                pull.bot
            ))),
            _ => Ok(()),
        }
    }

    /// One review notifies once. But one bad anchor fails all of it, and then each goes alone.
    async fn post_inline(
        &self,
        pull: &PullRequest,
        drafts: &[InlineDraft],
    ) -> Result<(), ForgeError> {
        let (number, head) = (pull.number, pull.head.as_str());
        let comments: Vec<_> = drafts.iter().map(anchored).collect();
        let review = json!({
            "event": "COMMENT", "commit_id": head, "body": INLINE_INTRO, "comments": comments,
        });
        let response = self.post(&format!("/pulls/{number}/reviews"), &review).await?;
        if response.status != StatusCode::UNPROCESSABLE_ENTITY {
            return response.ok().map(drop);
        }
        for mut comment in comments {
            comment["commit_id"] = head.into();
            let response = self.post(&format!("/pulls/{number}/comments"), &comment).await?;
            ok_or(StatusCode::UNPROCESSABLE_ENTITY, &response)?;
        }
        Ok(())
    }

    /// GitHub accepts an approval of an earlier commit and may count it, so the head is checked on
    /// both sides of the call.
    async fn approve(&self, pull: &PullRequest) -> Result<(), ForgeError> {
        let (number, head) = (pull.number, pull.head.as_str());
        if self.pull(number).await?.head.sha != head {
            return Err(ForgeError::HeadMoved);
        }
        let approval = json!({ "event": "APPROVE", "commit_id": head });
        let given = self.post(&format!("/pulls/{number}/reviews"), &approval).await?;
        let given = given.json::<wire::Review>();
        if self.pull(number).await?.head.sha == head {
            return given.map(drop);
        }
        if let Ok(review) = given {
            self.dismiss(number, review.id).await?;
        }
        Err(ForgeError::HeadMoved)
    }

    async fn dismiss(&self, number: u64, id: VoteId) -> Result<(), ForgeError> {
        let review = format!("/pulls/{number}/reviews/{id}");
        let body = json!({ "message": WITHDRAWAL });
        let response = self.send(Method::PUT, &format!("{review}/dismissals"), Some(&body)).await?;
        // A push, or an attempt whose answer was lost, may have done it already.
        if response.status == StatusCode::UNPROCESSABLE_ENTITY
            && self.get::<wire::Review>(&review).await?.state == ReviewState::Dismissed
        {
            return Ok(());
        }
        response.ok().map(drop)
    }
}

fn anchored(draft: &InlineDraft) -> Value {
    let (side, line) = match draft.new_line {
        Some(line) => ("RIGHT", Some(line)),
        None => ("LEFT", draft.old_line),
    };
    let mut comment = json!({ "path": draft.path, "side": side, "line": line, "body": draft.body });
    if let Some(first) = draft.first_line {
        (comment["start_line"], comment["start_side"]) = (first.into(), side.into());
    }
    comment
}

fn ok_or(harmless: StatusCode, response: &Response) -> Result<(), ForgeError> {
    if response.status == harmless { Ok(()) } else { response.ok().map(drop) }
}
