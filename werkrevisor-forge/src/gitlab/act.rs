//! Comments, reviewers and approvals.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{Action, ForgeError, InlineComment, InlineDraft, PullRequest};

use super::{GitLab, quick_actions};
use crate::http::{Response, encoded};

impl GitLab {
    pub(super) async fn act(
        &self,
        pull_request: &PullRequest,
        action: &Action,
    ) -> Result<(), ForgeError> {
        let number = pull_request.number;
        match action {
            Action::SetStatus { commit, context, status } => {
                self.set_status(number, commit, *context, status).await
            }
            Action::PostComment(body) | Action::Reply(body) => {
                self.write(Method::POST, number, "/notes", &note(body)).await
            }
            Action::EditComment(id, body) => {
                self.write(Method::PUT, number, &format!("/notes/{id}"), &note(body)).await
            }
            Action::DeleteComment(id) => {
                let path = self.request_path(number, &format!("/notes/{id}"));
                gone(&self.send(Method::DELETE, &path, None).await?)
            }
            Action::PostInline(drafts) => self.post_inline(pull_request, drafts).await,
            Action::ResolveInline(comment, body) => self.resolve(number, comment, body).await,
            Action::RequestReview(login) => self.request_review(number, login).await,
            Action::Approve => self.approve(pull_request).await,
            Action::WithdrawApproval(_) => self.unapprove(number).await,
            Action::Merge(method) => self.merge(pull_request, *method).await,
            Action::LeaveQueue => self.leave_train(number).await,
            Action::Update => self.rebase(pull_request).await,
            Action::Retarget(number, branch) => {
                self.write(Method::PUT, *number, "", &json!({ "target_branch": branch })).await
            }
        }
    }

    /// One call about a merge request, whose answer matters only if it is an error.
    pub(super) async fn write(
        &self,
        method: Method,
        number: u64,
        rest: &str,
        body: &Value,
    ) -> Result<(), ForgeError> {
        self.send(method, &self.request_path(number, rest), Some(body)).await?.ok().map(drop)
    }

    async fn post_inline(
        &self,
        pull_request: &PullRequest,
        drafts: &[InlineDraft],
    ) -> Result<(), ForgeError> {
        let request = self.merge_request(pull_request.number).await?;
        let refs = request
            .diff_refs
            .filter(|refs| refs.head_sha.as_ref() == Some(&pull_request.head))
            .ok_or(ForgeError::HeadMoved)?;
        let path = self.request_path(pull_request.number, "/discussions");
        let mut outcome = Ok(());
        for draft in drafts {
            let mut body = note(&draft.body);
            body["position"] = json!({
                "position_type": "text",
                "base_sha": refs.base_sha,
                "start_sha": refs.start_sha,
                "head_sha": refs.head_sha,
                "old_path": draft.old_path,
                "new_path": draft.path,
            });
            for (side, line) in [("old_line", draft.old_line), ("new_line", draft.new_line)] {
                if let Some(line) = line {
                    body["position"][side] = line.into();
                }
            }
            let response = self.send(Method::POST, &path, Some(&body)).await?;
            match response.status {
                // GitLab's diff lacks the line. The gate's comment still has the finding.
                StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {}
                // Some versions answer a bad position this way, so the others are still tried.
                StatusCode::INTERNAL_SERVER_ERROR => outcome = outcome.and(Err(response.error())),
                _ => response.ok().map(drop)?,
            }
        }
        outcome
    }

    /// The new text marks the work as done, so it is written last.
    async fn resolve(
        &self,
        number: u64,
        comment: &InlineComment,
        body: &str,
    ) -> Result<(), ForgeError> {
        if let Some(thread) = &comment.thread {
            let path = self.request_path(number, &format!("/discussions/{}", encoded(thread)));
            gone(&self.send(Method::PUT, &path, Some(&json!({ "resolved": true }))).await?)?;
        }
        let path = self.request_path(number, &format!("/notes/{}", comment.id));
        gone(&self.send(Method::PUT, &path, Some(&note(body))).await?)
    }

    async fn request_review(&self, number: u64, login: &Login) -> Result<(), ForgeError> {
        let user = self.user(login).await?.ok_or_else(|| {
            ForgeError::Refused(format!("GitLab has no user {login}; correct the name in [gate]"))
        })?;
        let reviewers = self.merge_request(number).await?.reviewers.unwrap_or_default();
        let mut ids: Vec<_> = reviewers.iter().map(|reviewer| reviewer.id).collect();
        // Each list replaces the old one. GitLab's own way to ask again would delete their approval.
        if ids.contains(&user.id) {
            ids.retain(|id| *id != user.id);
            self.write(Method::PUT, number, "", &json!({ "reviewer_ids": ids })).await?;
        }
        ids.push(user.id);
        self.write(Method::PUT, number, "", &json!({ "reviewer_ids": ids })).await
    }

    async fn approve(&self, pull_request: &PullRequest) -> Result<(), ForgeError> {
        let number = pull_request.number;
        let path = self.request_path(number, "/approve");
        let body = json!({ "sha": pull_request.head });
        let mut response = self.send(Method::POST, &path, Some(&body)).await?;
        // Nobody can approve twice, so an approval of an earlier head has to go first.
        if response.status == StatusCode::UNAUTHORIZED {
            let bot = self.bot().await?;
            if self.approvals(number).await?.iter().any(|approval| approval.user.id == bot.id) {
                self.unapprove(number).await?;
                response = self.send(Method::POST, &path, Some(&body)).await?;
            }
        }
        match response.status {
            StatusCode::CONFLICT => Err(ForgeError::HeadMoved),
            // The token has just read the approvals, so it is not at fault.
            StatusCode::UNAUTHORIZED => Err(ForgeError::Refused(format!(
                "GitLab does not let {} approve; make the bot an eligible approver, and switch off \
                 re-authentication for approvals",
                pull_request.bot
            ))),
            _ => response.ok().map(drop),
        }
    }

    async fn unapprove(&self, number: u64) -> Result<(), ForgeError> {
        gone(&self.send(Method::POST, &self.request_path(number, "/unapprove"), None).await?)
    }
}

fn note(body: &str) -> Value {
    json!({ "body": quick_actions::disarmed(body) })
}

/// The outcome of a call that has nothing left to do if its object is gone.
fn gone(response: &Response) -> Result<(), ForgeError> {
    if response.status == StatusCode::NOT_FOUND { Ok(()) } else { response.ok().map(drop) }
}
