//! The deliveries of GitHub, and those of Gitea and Forgejo, which have the same shape.

use serde::Deserialize;
use serde::de::IgnoredAny;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::Trigger;
use werkrevisor_gate::forge::Context;

use super::{About, Event};
use crate::ci::number_in_queue;

#[derive(Deserialize)]
pub(super) struct Payload {
    action: Option<String>,
    repository: Option<Repository>,
    sender: Option<User>,
    pull_request: Option<Pull>,
    changes: Option<Changes>,
    issue: Option<Issue>,
    comment: Option<IgnoredAny>,
    review: Option<IgnoredAny>,
    merge_group: Option<MergeGroup>,
    #[serde(alias = "check_suite")]
    check_run: Option<Run>,
    workflow_run: Option<Run>,
    /// Of a status, with `sha`.
    context: Option<String>,
    sha: Option<CommitId>,
    state: Option<String>,
    /// Of Forgejo's Actions. It names the repository only here.
    run: Option<ActionRun>,
}

#[derive(Deserialize)]
struct ActionRun {
    commit_sha: CommitId,
    repository: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

#[derive(Deserialize)]
struct User {
    login: Option<Login>,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    head: Option<Head>,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

#[derive(Deserialize)]
struct Changes {
    title: Option<IgnoredAny>,
    #[serde(alias = "ref")]
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_ref: String,
    head_sha: CommitId,
}

#[derive(Deserialize)]
struct Run {
    head_sha: CommitId,
}

impl Payload {
    pub(super) fn event(self) -> Option<Event> {
        let (about, trigger) = self.concern()?;
        let is_writing = self.is_a_gate_status()
            || self.comment.is_some()
            || self.review.is_some()
            || self.action.as_deref() == Some("review_requested");
        let written_by = if is_writing { self.sender.and_then(|it| it.login) } else { None };
        let repository = self.repository.or(self.run.and_then(|run| run.repository));
        let repository = repository.map(|it| it.full_name).unwrap_or_default();
        Some(Event { written_by, ..Event::new(repository, about, trigger) })
    }

    fn is_a_gate_status(&self) -> bool {
        [Context::Gate, Context::Assessment]
            .iter()
            .any(|it| Some(it.as_str()) == self.context.as_deref())
    }

    fn concern(&self) -> Option<(About, Trigger)> {
        let action = self.action.as_deref().unwrap_or_default();
        let about = if let Some(pull) = &self.pull_request {
            if self.comment.is_none() && self.review.is_none() {
                return self.of_the_pull_request(pull, action);
            }
            About::number(pull.number)
        } else if let Some(issue) = &self.issue {
            issue.pull_request.and(self.comment).map(|_| About::number(issue.number))?
        } else if let Some(group) = &self.merge_group {
            if action != "checks_requested" {
                return None;
            }
            let number = number_in_queue(&group.head_ref)?;
            About::PullRequest { number, pushed: None, merge_group: Some(group.head_sha.clone()) }
        } else if let Some(run) = self.check_run.as_ref().or(self.workflow_run.as_ref()) {
            (action == "completed").then(|| About::Head(run.head_sha.clone()))?
        } else if let Some(run) = &self.run {
            About::Head(run.commit_sha.clone())
        } else if self.state.as_deref() == Some("pending") && !self.is_a_gate_status() {
            // A check that begins decides nothing.
            return None;
        } else {
            About::Head(self.context.as_ref().and(self.sha.clone())?)
        };
        Some((about, Trigger::Event))
    }

    fn of_the_pull_request(&self, pull: &Pull, action: &str) -> Option<(About, Trigger)> {
        let trigger = match action {
            "opened" | "synchronize" | "synchronized" => {
                let head = pull.head.as_ref().filter(|head| !head.sha.is_empty());
                let pushed = head.map(|head| CommitId::new(&head.sha));
                let about = About::PullRequest { number: pull.number, pushed, merge_group: None };
                return Some((about, Trigger::Change));
            }
            "reopened" | "ready_for_review" => Trigger::Change,
            "edited" => self
                .changes
                .as_ref()
                .and_then(|it| it.title.or(it.base))
                .map(|_| Trigger::Change)?,
            "assigned" | "unassigned" | "milestoned" | "demilestoned" | "locked" | "unlocked" => {
                return None;
            }
            _ => Trigger::Event,
        };
        Some((About::number(pull.number), trigger))
    }
}
