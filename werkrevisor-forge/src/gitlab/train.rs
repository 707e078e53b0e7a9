//! Reading the merge train, and leaving it.

use reqwest::Method;
use werkrevisor_gate::forge::{ForgeError, PullRequest, Queue};

use super::GitLab;
use super::wire::{Discussion, Note, TrainCar};

/// The states of a merge request that is on a train.
const ON_BOARD: [&str; 4] = ["idle", "stale", "fresh", "merging"];
const REMOVED: &str = "removed this merge request from the merge train";

impl GitLab {
    pub(super) fn train_path(&self, number: u64) -> String {
        self.project_path(&format!("/merge_trains/merge_requests/{number}"))
    }

    pub(super) async fn is_on_board(&self, number: u64) -> Result<bool, ForgeError> {
        let car: Option<TrainCar> = self.get_if_visible(&self.train_path(number)).await?;
        Ok(car.is_some_and(|car| ON_BOARD.contains(&car.status.as_str())))
    }

    pub(super) async fn read_train(&self, request: &PullRequest) -> Result<Queue, ForgeError> {
        if self.project().await?.merge_trains_enabled != Some(true) {
            return Ok(Queue::default());
        }
        let is_in = self.is_on_board(request.number).await?;
        let threads: Vec<Discussion> =
            self.list(&self.request_path(request.number, "/discussions")).await?;
        // What GitLab drops, it notes with a reason and in the name of who had added it.
        let is_removal = |note: &&Note| {
            let reason = note.body.trim().strip_prefix(REMOVED);
            note.system
                && reason.is_some_and(|it| !it.is_empty() || note.author.username != request.bot)
        };
        let removals = threads.iter().flat_map(|thread| &thread.notes).filter(is_removal).count();
        Ok(Queue { is_in, removals: removals.try_into().unwrap_or(u32::MAX) })
    }

    pub(super) async fn leave_train(&self, number: u64) -> Result<(), ForgeError> {
        let path = self.request_path(number, "/cancel_merge_when_pipeline_succeeds");
        let response = self.send(Method::POST, &path, None).await?;
        if self.is_on_board(number).await? {
            return Err(ForgeError::Refused(format!(
                "GitLab keeps the merge request on its train, so take it off by hand: {}",
                response.message()
            )));
        }
        Ok(())
    }
}
