//! Merging with the head as guard, directly or through a merge queue.

use std::time::Duration;

use futures_util::future::{try_join, try_join_all};
use jiff::Timestamp;
use reqwest::{Method, StatusCode};
use serde_json::json;
use werkrevisor_core::internal::config::{Login, MergeMethod};
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_gate::forge::{ForgeError, PullRequest};

use super::GitHub;
use super::wire::{self, AsyncMerge};
use crate::http::encoded;

/// The waits double, and add up to about a minute.
const FIRST_POLL: Duration = Duration::from_millis(250);
const MAX_POLLS: u32 = 8;
/// GitHub may name this account for a merge that the bot put into the queue.
const QUEUE_BOT: &str = "github-merge-queue[bot]";
const CALLS_AT_ONCE: usize = 8;

impl GitHub {
    pub(super) async fn merge(
        &self,
        pull: &PullRequest,
        method: Option<MergeMethod>,
    ) -> Result<(), ForgeError> {
        let (now, rules) = try_join(self.pull(pull.number), self.rules(&pull.base_branch)).await?;
        if now.head.sha != pull.head.as_str() {
            return Err(ForgeError::HeadMoved);
        }
        if let Some(obstacle) = obstacle(pull, &now) {
            return Err(ForgeError::Refused(obstacle.into()));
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
            AsyncMerge::Pending { .. } => Err(ForgeError::Unavailable(
                "GitHub is still working on the merge; run again later".into(),
            )),
        }
    }

    pub(super) async fn count_merges(&self, since: Timestamp) -> Result<u32, ForgeError> {
        let mut merged = Vec::new();
        let filter = "&state=closed&sort=updated&direction=desc";
        self.each_page(&format!("{}/pulls", self.repo), filter, |page| {
            let pulls: Vec<wire::ListedPull> = page.json()?;
            let recent = pulls.iter().filter(|it| it.merged_at.is_some_and(|at| at >= since));
            merged.extend(recent.map(|pull| pull.number));
            Ok(pulls.last().is_some_and(|pull| pull.updated_at >= since))
        })
        .await?;
        // Only a pull request's own answer tells who merged it.
        let (bots, mut count) = ([self.bot().await?, Login::from(QUEUE_BOT)], 0);
        for numbers in merged.chunks(CALLS_AT_ONCE) {
            for pull in try_join_all(numbers.iter().map(|number| self.pull(*number))).await? {
                count += u32::from(bots.contains(&wire::login(pull.merged_by)));
            }
        }
        Ok(count)
    }
}

/// What the guard on the head does not cover.
fn obstacle(decided: &PullRequest, now: &wire::Pull) -> Option<&'static str> {
    if now.base.branch != decided.base_branch {
        return Some("the base branch has changed since the review; run again");
    }
    now.stack.as_ref().is_some_and(|stack| stack.position != Some(1)).then_some(
        "GitHub would also merge the pull requests below this one in its stack; merge those first",
    )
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
