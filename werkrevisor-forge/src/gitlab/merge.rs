//! Merging: at once or by a merge train, always with the head as guard, never by `auto_merge`.

use std::time::Duration;

use futures_util::future::try_join;
use reqwest::{Method, StatusCode};
use serde_json::json;
use werkrevisor_core::internal::config::MergeMethod;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_gate::forge::{ForgeError, PullRequest};

use super::GitLab;
use super::wire::{History, MergeRequest, Project, RequestState, Squashing, TrainCar};

/// GitLab takes in a new status or approval in the background. These are the waits for that.
const SETTLING_WAITS: [Duration; 4] = [
    Duration::from_millis(250),
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(2),
];
/// The values of `detailed_merge_status` while GitLab has not decided.
const UNDECIDED: [&str; 4] = ["unchecked", "checking", "preparing", "approvals_syncing"];
/// Those that may have been overtaken by what the gate did a moment ago.
const LAGGING: [&str; 3] = ["ci_still_running", "ci_must_pass", "mergeable"];
/// The states of a merge request that is on a train.
const ON_BOARD: [&str; 4] = ["idle", "stale", "fresh", "merging"];

impl GitLab {
    pub(super) async fn merge(
        &self,
        pull_request: &PullRequest,
        method: Option<MergeMethod>,
    ) -> Result<(), ForgeError> {
        let number = pull_request.number;
        let (project, request) = try_join(self.project(), self.merge_request(number)).await?;
        if is_merged(&request, pull_request)? {
            return Ok(());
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
            let path = self.project_path(&format!("/merge_trains/merge_requests/{number}"));
            let car: Option<TrainCar> = self.get_if_visible(&path).await?;
            if car.is_some_and(|car| ON_BOARD.contains(&car.status.as_str())) {
                return Ok(());
            }
            (Method::POST, path)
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
            let undecided =
                UNDECIDED.contains(&reason.as_str()) || request.state == RequestState::Locked;
            match waits.next() {
                Some(wait) if undecided || LAGGING.contains(&reason.as_str()) => {
                    tokio::time::sleep(wait).await
                }
                _ => {
                    let reason = printable(&reason);
                    let text = format!("{} ({})", response.message(), shorten(&reason, 60));
                    return Err(if undecided {
                        ForgeError::Unavailable(format!("{text}; run again later"))
                    } else {
                        ForgeError::Refused(text)
                    });
                }
            }
            // The guard knows only the head, and the base may have changed during the wait.
            if is_merged(&self.merge_request(number).await?, pull_request)? {
                return Ok(());
            }
        }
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
        (MergeMethod::Rebase, Some(History::MergeCommit), _) => "always makes a merge commit",
        _ => return Ok(false),
    };
    Err(ForgeError::Refused(format!("the project {obstacle}; change or unset [gate] merge_method")))
}
