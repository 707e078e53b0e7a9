//! Merging: at once or by a merge train, always with the head as guard, never by `auto_merge`.
//! And rebasing, which is how GitLab updates a head.

use std::time::Duration;

use futures_util::future::try_join3;
use reqwest::{Method, StatusCode};
use serde_json::json;
use werkrevisor_core::internal::config::MergeMethod;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_gate::forge::{ForgeError, PullRequest};

use super::GitLab;
use super::wire::{History, MergeRequest, Project, RequestState, Squashing};

/// GitLab takes in a new status and rebases in the background. These are the waits for that.
const SETTLING_WAITS: [Duration; 4] = [
    Duration::from_millis(250),
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(2),
];
/// The values of `detailed_merge_status` while GitLab has not decided.
const UNDECIDED: [&str; 6] =
    ["unchecked", "checking", "preparing", "approvals_syncing", CI_RUNS, "mergeable"];
const CI_RUNS: &str = "ci_still_running";

impl GitLab {
    pub(super) async fn merge(
        &self,
        pull_request: &PullRequest,
        method: Option<MergeMethod>,
    ) -> Result<(), ForgeError> {
        let number = pull_request.number;
        let tip = self.tip_of(&pull_request.base_branch);
        let (project, request, tip) =
            try_join3(self.project(), self.merge_request(number), tip).await?;
        if is_merged(&request, pull_request)? {
            return Ok(());
        }
        if tip.zip(pull_request.base_tip.as_ref()).is_some_and(|(now, known)| now != *known) {
            return Err(ForgeError::HeadMoved);
        }
        if request.detailed_merge_status.as_deref() == Some(CI_RUNS) {
            return Err(ForgeError::Busy);
        }
        let mut body = json!({ "sha": pull_request.head });
        if let Some(method) = method {
            let squash = squashes(method, &project)?;
            body["squash"] = squash.into();
            // The call to merge can only switch squashing on.
            if !squash && request.squash == Some(true) {
                self.write(Method::PUT, number, "", &json!({ "squash": false })).await?;
            }
        }
        let (verb, path) = if project.merge_trains_enabled == Some(true) {
            if self.is_on_board(number).await? {
                return Ok(());
            }
            (Method::POST, self.train_path(number))
        } else {
            (Method::PUT, self.request_path(number, "/merge"))
        };

        let mut waits = SETTLING_WAITS.into_iter();
        loop {
            let response = self.send(verb.clone(), &path, Some(&body)).await?;
            if response.status == StatusCode::CONFLICT {
                return Err(ForgeError::HeadMoved);
            }
            if !matches!(response.status.as_u16(), 400 | 401 | 405 | 406 | 422) {
                return response.ok().map(drop);
            }
            // The answer names no reason. It is also what a repeated call gets after a lost answer.
            let request = self.merge_request(number).await?;
            if is_merged(&request, pull_request)? {
                return Ok(());
            }
            if response.status == StatusCode::UNAUTHORIZED {
                return Err(ForgeError::Refused(format!(
                    "GitLab does not let {} merge; add the bot to \"Allowed to merge\" of the branch",
                    pull_request.bot
                )));
            }
            let reason = request.detailed_merge_status.unwrap_or_default();
            if UNDECIDED.contains(&reason.as_str()) || request.state == RequestState::Locked {
                return Err(ForgeError::Busy);
            }
            match waits.next() {
                // The gate's own status may have been a failure a moment ago.
                Some(wait) if reason == "ci_must_pass" => tokio::time::sleep(wait).await,
                _ => {
                    let reason = shorten(&printable(&reason), 60).into_owned();
                    return Err(ForgeError::Refused(format!("{} ({reason})", response.message())));
                }
            }
            // The guard knows only the head, and the base may have changed during the wait.
            if is_merged(&self.merge_request(number).await?, pull_request)? {
                return Ok(());
            }
        }
    }

    pub(super) async fn rebase(&self, pull_request: &PullRequest) -> Result<(), ForgeError> {
        let number = pull_request.number;
        // The call cannot name the head.
        is_merged(&self.merge_request(number).await?, pull_request)?;
        let response = self.send(Method::PUT, &self.request_path(number, "/rebase"), None).await?;
        // A conflict here means that a rebase is under way.
        if response.status != StatusCode::CONFLICT {
            response.ok()?;
        }
        for wait in SETTLING_WAITS {
            let now: MergeRequest =
                self.get(&self.request_path(number, "?include_rebase_in_progress=true")).await?;
            match now.merge_error {
                _ if now.rebase_in_progress == Some(true) => tokio::time::sleep(wait).await,
                Some(error) if now.sha.as_ref() == Some(&pull_request.head) => {
                    return Err(ForgeError::Refused(shorten(&printable(&error), 300).into_owned()));
                }
                _ => break,
            }
        }
        Ok(())
    }
}

/// Whether the merge is done. It is an error if `request` is no longer what the gate decided on.
fn is_merged(request: &MergeRequest, decided: &PullRequest) -> Result<bool, ForgeError> {
    if request.sha.as_ref() != Some(&decided.head) || request.target_branch != decided.base_branch {
        return Err(ForgeError::HeadMoved);
    }
    Ok(request.state == RequestState::Merged)
}

/// Whether `method` means squashing. GitLab would silently use the project's method in place of
/// one that it does not allow, so that is an error.
fn squashes(method: MergeMethod, project: &Project) -> Result<bool, ForgeError> {
    let obstacle = match (method, project.merge_method, project.squash_option) {
        (MergeMethod::Squash, _, Some(Squashing::Never)) => "does not allow squashing",
        (MergeMethod::Squash, ..) => return Ok(true),
        (_, _, Some(Squashing::Always)) => "requires squashing",
        (MergeMethod::Merge, Some(History::FastForward), _) => "allows only fast-forward merges",
        (MergeMethod::Rebase, Some(History::MergeCommit | History::SemiLinear), _) => {
            "always makes a merge commit"
        }
        _ => return Ok(false),
    };
    Err(ForgeError::Refused(format!("the project {obstacle}; change or unset [gate] merge_method")))
}
