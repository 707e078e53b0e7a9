//! The deliveries of GitLab.

use serde::Deserialize;
use serde::de::IgnoredAny;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::Trigger;

use super::{About, Event};

#[derive(Deserialize)]
pub(super) struct Payload {
    object_kind: Option<String>,
    project: Option<Project>,
    user: Option<User>,
    object_attributes: Option<Attributes>,
    changes: Option<Changes>,
    /// What a note or a pipeline belongs to.
    merge_request: Option<MergeRequest>,
    /// Of a job.
    sha: Option<CommitId>,
}

#[derive(Deserialize)]
struct Project {
    id: Option<u64>,
    path_with_namespace: String,
}

#[derive(Deserialize)]
struct User {
    username: Option<Login>,
}

#[derive(Deserialize)]
struct Attributes {
    iid: Option<u64>,
    action: Option<String>,
    /// Only a push has it.
    oldrev: Option<IgnoredAny>,
    last_commit: Option<Commit>,
    /// Of a pipeline.
    sha: Option<CommitId>,
}

#[derive(Deserialize)]
struct Commit {
    id: CommitId,
}

#[derive(Deserialize)]
struct Changes {
    title: Option<IgnoredAny>,
    target_branch: Option<IgnoredAny>,
    draft: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    target_project_id: Option<u64>,
}

impl Payload {
    pub(super) fn event(self) -> Option<Event> {
        // A fork's pipeline names a merge request of another project.
        let project = self.project.as_ref().and_then(|project| project.id);
        let own = self
            .merge_request
            .filter(|it| it.target_project_id.is_none_or(|id| Some(id) == project));
        let own = own.map(|request| About::number(request.iid));
        let action = self.object_attributes.as_ref().and_then(|it| it.action.as_deref());
        let is_writing = self.object_kind.as_deref() == Some("note")
            || matches!(action, Some("approval" | "approved" | "unapproval" | "unapproved"));
        let written_by = if is_writing { self.user.and_then(|it| it.username) } else { None };
        let (about, trigger) = match self.object_kind.as_deref()? {
            "merge_request" => of_the_request(self.object_attributes?, self.changes)?,
            "note" => (own?, Trigger::Event),
            "pipeline" => (own.or(self.object_attributes?.sha.map(About::Head))?, Trigger::Event),
            "build" => (About::Head(self.sha?), Trigger::Event),
            _ => return None,
        };
        let repository = self.project.map(|it| it.path_with_namespace).unwrap_or_default();
        Some(Event { written_by, ..Event::new(repository, about, trigger) })
    }
}

fn of_the_request(request: Attributes, changes: Option<Changes>) -> Option<(About, Trigger)> {
    let is_edited = changes.and_then(|it| it.title.or(it.target_branch).or(it.draft)).is_some();
    let trigger = match request.action.as_deref() {
        Some("open" | "reopen") => Trigger::Change,
        Some("update") if is_edited || request.oldrev.is_some() => Trigger::Change,
        _ => Trigger::Event,
    };
    let is_fresh = request.oldrev.is_some() || request.action.as_deref() == Some("open");
    let pushed = if is_fresh { request.last_commit.map(|commit| commit.id) } else { None };
    Some((About::PullRequest { number: request.iid?, pushed, merge_group: None }, trigger))
}
