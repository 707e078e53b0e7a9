//! Merging and updating, each with the head as guard. A merge goes through the queue, if there is one.

use std::time::Duration;

use futures_util::future::try_join3;
use reqwest::{Method, StatusCode};
use serde_json::json;
use werkrevisor_core::internal::config::MergeMethod;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_gate::forge::{ForgeError, PullRequest};

use super::GitHub;
use super::wire::{self, AsyncMerge};
use crate::http::encoded;

/// The waits double, and add up to four seconds. A merge that takes longer is left to a later run.
const FIRST_POLL: Duration = Duration::from_millis(250);
const MAX_POLLS: u32 = 4;

impl GitHub {
    pub(super) async fn merge(
        &self,
        pull: &PullRequest,
        method: Option<MergeMethod>,
    ) -> Result<(), ForgeError> {
        let base = &pull.base_branch;
        let (now, rules, tip) =
            try_join3(self.pull(pull.number), self.rules(base), self.tip_of(base)).await?;
        // The call can name only the head.
        let has_new_tip = tip.zip(pull.base_tip.as_ref()).is_some_and(|(now, known)| now != *known);
        if now.head.sha != pull.head.as_str() || now.base.branch != *base || has_new_tip {
            return Err(ForgeError::HeadMoved);
        }
        if now.stack.as_ref().is_some_and(|it| it.base.as_ref().is_none_or(|it| it.branch != *base))
        {
            return Err(ForgeError::Refused(
                "GitHub would also merge the pull requests below this one in its stack; merge those first".into(),
            ));
        }
        let method = match method {
            Some(MergeMethod::Merge) => "merge",
            Some(MergeMethod::Squash) => "squash",
            Some(MergeMethod::Rebase) => "rebase",
            None => first_allowed_method(&self.get("").await?, &rules),
        };
        let result = if rules.iter().any(|rule| rule.kind == "merge_queue") {
            self.merge_in_background(pull, None).await
        } else if now.stack.is_some() {
            self.merge_in_background(pull, Some(method)).await
        } else {
            self.merge_directly(pull, method).await
        };
        let Err(error) = result else { return Ok(()) };
        // The failure may be that of a retry after a lost answer, or hide a push.
        match self.pull(pull.number).await {
            Ok(now) if now.head.sha != pull.head.as_str() => Err(ForgeError::HeadMoved),
            Ok(wire::Pull { merged_by: Some(user), .. }) if user.login == pull.bot => Ok(()),
            Ok(now) if is_passing(&error.to_string(), &now) => Err(ForgeError::Busy),
            _ => Err(error),
        }
    }

    async fn merge_directly(&self, pull: &PullRequest, method: &str) -> Result<(), ForgeError> {
        let body = json!({ "sha": pull.head.as_str(), "merge_method": method });
        let path = format!("/pulls/{}/merge", pull.number);
        let response = self.send(Method::PUT, &path, Some(&body)).await?;
        match response.status {
            StatusCode::CONFLICT => Err(ForgeError::HeadMoved),
            // The queue of a classic protection shows nowhere else in the REST API.
            StatusCode::METHOD_NOT_ALLOWED
                if response.message().to_lowercase().contains("merge queue") =>
            {
                self.merge_in_background(pull, None).await
            }
            _ => response.ok().map(drop),
        }
    }

    /// Waits until it has merged or is in the queue. A queue has its own method.
    async fn merge_in_background(
        &self,
        pull: &PullRequest,
        method: Option<&str>,
    ) -> Result<(), ForgeError> {
        let head = pull.head.as_str();
        let body = match method {
            Some(method) => json!({ "sha": head, "merge_method": method }),
            None => json!({ "sha": head, "merge_action": "merge_queue" }),
        };
        let path = format!("/pulls/{}/merge-async", pull.number);
        let mut response = self.send(Method::PUT, &path, Some(&body)).await?;
        // These two carry a result too: why it cannot merge, or the request that is under way.
        if matches!(response.status, StatusCode::BAD_REQUEST | StatusCode::CONFLICT) {
            let error = response.error();
            response.status = StatusCode::OK;
            response.json::<AsyncMerge>().map_err(|_| error)?;
        }
        let mut result = response.json()?;
        for poll in 0..MAX_POLLS {
            let AsyncMerge::Pending { uuid } = &result else { break };
            tokio::time::sleep(FIRST_POLL * 2_u32.pow(poll)).await;
            result = self.get(&format!("{path}/{}", encoded(uuid))).await?;
        }
        match result {
            AsyncMerge::Merged {} | AsyncMerge::Enqueued {} => Ok(()),
            AsyncMerge::Failed { message } => {
                Err(ForgeError::Refused(shorten(&printable(&message), 300).into_owned()))
            }
            AsyncMerge::Pending { .. } => Err(ForgeError::Busy),
        }
    }

    /// GitHub makes the merge commit a moment later.
    pub(super) async fn update(&self, pull: &PullRequest) -> Result<(), ForgeError> {
        let body = json!({ "expected_head_sha": pull.head.as_str() });
        let path = format!("/pulls/{}/update-branch", pull.number);
        let response = self.send(Method::PUT, &path, Some(&body)).await?;
        if !response.status.is_success()
            && self.pull(pull.number).await?.head.sha != pull.head.as_str()
        {
            return Err(ForgeError::HeadMoved);
        }
        response.ok().map(drop)
    }
}

/// Whether a refusal only says that GitHub has not caught up with the base branch.
fn is_passing(refusal: &str, now: &wire::Pull) -> bool {
    refusal.contains("try the merge again")
        || (refusal.contains("not mergeable") && now.mergeable.is_none())
}

/// GitHub has no default method, only allowed ones. They are tried in the order of its button.
fn first_allowed_method(repository: &wire::Repository, rules: &[wire::Rule]) -> &'static str {
    let allows = |rule: &wire::Rule, method: &str| {
        let listed = rule.parameters.allowed_merge_methods.as_ref();
        listed.is_none_or(|methods| methods.iter().any(|it| it == method))
            && !(rule.kind == "required_linear_history" && method == "merge")
    };
    [
        ("merge", repository.allow_merge_commit),
        ("squash", repository.allow_squash_merge),
        ("rebase", repository.allow_rebase_merge),
    ]
    .into_iter()
    .find(|(method, is_on)| *is_on != Some(false) && rules.iter().all(|it| allows(it, method)))
    .map_or("merge", |(method, _)| method)
}
