//! Statuses. On GitLab each is a job in a pipeline, and only the head pipeline can stop a merge.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use werkrevisor_core::CommitId;
use werkrevisor_gate::forge::{
    CheckResult, CommitStatus, Context, ForgeError, Status, StatusState,
};

use super::GitLab;
use super::wire::{Commit, Job, JobState, MergeRequest, Pipeline};
use crate::checks::{self, Run};
use crate::http::Response;
use crate::remote::Remote;

/// How long to wait each time while another call holds the lock on a commit's statuses.
const LOCK_WAITS: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];

/// Where the gate's statuses for a commit belong. It is always in the target project.
enum Home<'a> {
    /// In the head pipeline.
    Pipeline(&'a Pipeline),
    /// In the newest pipeline of this ref, which GitLab creates if there is none.
    Ref(String),
}

impl Home<'_> {
    fn holds(&self, job: &Job) -> bool {
        match self {
            Self::Pipeline(pipeline) => job.pipeline_id.is_none_or(|id| id == pipeline.id),
            Self::Ref(name) => job.git_ref.as_ref() == Some(name),
        }
    }
}

impl GitLab {
    /// The jobs and statuses of the head and of a head pipeline that runs elsewhere, and whether
    /// that pipeline is empty, as after `[skip ci]`.
    ///
    /// A status of the gate outside its home reads as missing, so that it is set where it counts.
    pub(super) async fn checks(
        &self,
        request: &MergeRequest,
        head: &CommitId,
    ) -> Result<(Vec<CommitStatus>, bool), ForgeError> {
        let pipeline = self.pipeline_of(request, head).await?;
        let home = self.home(request, pipeline);
        let mut jobs: Vec<Job> = self.list(&self.project_path(&statuses_of(head))).await?;
        match pipeline {
            Some(pipeline) if pipeline.project_id != request.target_project_id => {
                let fork = pipeline.project_id;
                let path = format!("/projects/{fork}{}", statuses_of(&pipeline.sha));
                let in_fork = self.list_if_visible(&path).await?;
                let in_fork = in_fork.unwrap_or_else(|| vec![as_one_job(pipeline)]);
                jobs.extend(in_fork.into_iter().filter(|job| !is_the_gates(job)));
            }
            Some(pipeline) if pipeline.sha != *head => {
                jobs.extend(self.list(&self.project_path(&statuses_of(&pipeline.sha))).await?);
            }
            _ => {}
        }
        jobs.retain(|job| !is_the_gates(job) || home.holds(job));
        let is_empty = matches!(home, Home::Pipeline(it) if it.source.as_deref() != Some("external"))
            && jobs.iter().all(|job| is_the_gates(job) || !home.holds(job));
        Ok((checks::current(jobs.into_iter().map(run_of).collect()), is_empty))
    }

    pub(super) async fn results(&self, commit: &CommitId) -> Result<Vec<CheckResult>, ForgeError> {
        // A retry that is under way must not hide the result before it.
        let path = self.project_path(&format!("{}?all=true", statuses_of(commit)));
        Ok(checks::results(self.list(&path).await?.into_iter().map(run_of).collect()))
    }

    pub(super) async fn set_status(
        &self,
        number: u64,
        commit: &CommitId,
        context: Context,
        status: &Status,
    ) -> Result<(), ForgeError> {
        let request = self.merge_request(number).await?;
        let mut body = json!({
            "name": context.as_str(),
            "description": status.description,
            "target_url": request.web_url,
        });
        let commit = match self.home(&request, self.pipeline_of(&request, commit).await?) {
            Home::Pipeline(pipeline) => {
                body["pipeline_id"] = pipeline.id.into();
                &pipeline.sha
            }
            Home::Ref(name) => {
                body["ref"] = name.into();
                commit
            }
        };
        let path = self.project_path(&format!("/statuses/{commit}"));
        let state = match status.state {
            StatusState::Success => "success",
            StatusState::Neutral => "skipped",
            StatusState::Warning | StatusState::Pending => "pending",
            StatusState::Error | StatusState::Failure => "failed",
        };
        let mut response = self.post_status(&path, &body, state).await?;
        if response.status == StatusCode::BAD_REQUEST
            && response.message().contains("Cannot transition")
        {
            // A pending status takes no new text. Cancelling ends it and keeps the merge blocked.
            self.post_status(&path, &body, "canceled").await?.ok()?;
            response = self.post_status(&path, &body, state).await?;
        }
        response.ok().map(drop)
    }

    async fn post_status(
        &self,
        path: &str,
        body: &Value,
        state: &str,
    ) -> Result<Response, ForgeError> {
        let mut body = body.clone();
        body["state"] = state.into();
        let mut waits = LOCK_WAITS.into_iter();
        loop {
            let response = self.send(Method::POST, path, Some(&body)).await?;
            match response.status {
                StatusCode::CONFLICT => {}
                StatusCode::FORBIDDEN => {
                    return Err(ForgeError::StatusRefused(
                        "GitLab answers 403. If the source branch is protected, the bot must be allowed to merge into it".into(),
                    ));
                }
                _ => return Ok(response),
            }
            let busy = || ForgeError::Unavailable(format!("{}; run again later", response.error()));
            tokio::time::sleep(waits.next().ok_or_else(busy)?).await;
        }
    }

    /// The head pipeline, if it runs for `commit` or for the result of merging it.
    async fn pipeline_of<'a>(
        &self,
        request: &'a MergeRequest,
        commit: &CommitId,
    ) -> Result<Option<&'a Pipeline>, ForgeError> {
        let Some(pipeline) = &request.head_pipeline else { return Ok(None) };
        if pipeline.sha == *commit {
            return Ok(Some(pipeline));
        }
        if pipeline.git_ref != format!("refs/merge-requests/{}/merge", request.iid) {
            return Ok(None);
        }
        let path = self.project_path(&format!("/repository/commits/{}", pipeline.sha));
        let merged: Option<Commit> = self.get_if_visible(&path).await?;
        Ok(merged.is_some_and(|it| it.parent_ids.last() == Some(commit)).then_some(pipeline))
    }

    fn home<'a>(&self, request: &MergeRequest, pipeline: Option<&'a Pipeline>) -> Home<'a> {
        match pipeline.filter(|pipeline| pipeline.project_id == request.target_project_id) {
            Some(pipeline) => Home::Pipeline(pipeline),
            None if request.own_branch().is_some() => Home::Ref(request.source_branch.clone()),
            // A fork's branch may have the name of one of ours, whose pipelines it must not join.
            None => Home::Ref(self.head_ref(request.iid)),
        }
    }
}

fn statuses_of(commit: &CommitId) -> String {
    format!("/repository/commits/{commit}/statuses")
}

fn is_the_gates(job: &Job) -> bool {
    [Context::Gate, Context::Assessment].iter().any(|context| context.as_str() == job.name)
}

/// All that the bot can tell about the pipeline of a fork that it may not read.
fn as_one_job(pipeline: &Pipeline) -> Job {
    Job {
        id: 0,
        name: "pipeline".into(),
        status: pipeline.status,
        description: None,
        allow_failure: None,
        author: None,
        pipeline_id: Some(pipeline.id),
        git_ref: None,
        finished_at: None,
    }
}

fn run_of(job: Job) -> Run {
    let may_fail = job.allow_failure == Some(true);
    let state = match job.status {
        JobState::Success => StatusState::Success,
        JobState::Skipped => StatusState::Neutral,
        JobState::Failed | JobState::Canceled | JobState::Canceling | JobState::Manual
            if may_fail =>
        {
            StatusState::Neutral
        }
        JobState::Failed | JobState::Canceled | JobState::Canceling => StatusState::Failure,
        JobState::Manual | JobState::Unfinished => StatusState::Pending,
    };
    let (description, by) = (job.description.unwrap_or_default(), job.author.map(|it| it.username));
    Run {
        // The pipelines of a branch and of its merge request may each have a job of this name.
        key: format!("{}\0{}", job.name, job.git_ref.unwrap_or_default()),
        id: job.id,
        check: CommitStatus { name: job.name, state, description, by },
        was_cancelled: matches!(job.status, JobState::Canceled | JobState::Canceling),
        ended_at: job.finished_at,
    }
}
