//! Pipelines, and the statuses that are their jobs.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{FORK, PROJECT, not_found, refusal, user};
use crate::Reply;
use crate::gate::stage::User;
use crate::gate::world::{CommitStatus, Pull, World};

#[derive(Default)]
pub struct Pipelines {
    /// Oldest first. The index is the id.
    all: Vec<Pipeline>,
    /// The pipeline of each status, by their ids.
    places: HashMap<u64, usize>,
    /// The jobs with `allow_failure`.
    pub may_fail: Vec<&'static str>,
    /// The head that each merged result was made of.
    merged_results: HashMap<String, String>,
}

struct Pipeline {
    project: u64,
    commit: String,
    git_ref: String,
    /// Whether a status from outside has made it.
    is_external: bool,
}

impl Pipelines {
    pub fn start(&mut self, project: u64, commit: &str, git_ref: &str) -> usize {
        self.all.push(Pipeline {
            project,
            commit: commit.into(),
            git_ref: git_ref.into(),
            is_external: false,
        });
        self.all.len() - 1
    }

    fn start_for_a_status(&mut self, commit: &str, git_ref: &str) -> usize {
        let id = self.start(PROJECT, commit, git_ref);
        self.all[id].is_external = true;
        id
    }

    /// Starts a pipeline for the result of merging the head.
    pub fn start_for_merged_result(&mut self, world: &World, number: u64) -> usize {
        let head = world.pull(number).head();
        let merged = world.git.commit(Some(head), &[]);
        self.merged_results.insert(merged.clone(), head.into());
        self.start(PROJECT, &merged, &merge_ref(number))
    }

    pub fn add_job(&mut self, world: &mut World, id: usize, by: User, job: [&str; 3]) {
        let status = world.set_status(by, &self.all[id].commit, job);
        self.places.insert(status.stamp.id, id);
    }

    /// Runs the CI of forks, and gives the statuses that users have set a pipeline.
    ///
    /// A forgery of the gate joins the branch's. The others are from a CI outside of GitLab that
    /// names a ref of its own, so it is left to the gate to respect them.
    pub fn catch_up(&mut self, world: &mut World) {
        for pull in world.pulls.clone().iter().filter(|pull| pull.is_from_fork) {
            if self.newest(FORK, pull.head(), |_, _| true).is_none() {
                let id = self.start(FORK, pull.head(), &pull.branch);
                self.add_job(world, id, pull.author, ["fork-build", "success", ""]);
            }
        }
        for status in &world.statuses {
            if self.places.contains_key(&status.stamp.id) {
                continue;
            }
            let has_it = |pull: &&Pull| pull.pushes.iter().any(|it| it.commit == status.commit);
            let branch = world.pulls.iter().find(has_it).map_or("main", |pull| &pull.branch);
            let git_ref = if status.context.starts_with("ai-review/") { branch } else { "outside" };
            let found = self.newest(PROJECT, &status.commit, |_, its_ref| its_ref == git_ref);
            let id = found.unwrap_or_else(|| self.start_for_a_status(&status.commit, git_ref));
            self.places.insert(status.stamp.id, id);
        }
    }

    fn newest(
        &self,
        project: u64,
        commit: &str,
        fits: impl Fn(usize, &str) -> bool,
    ) -> Option<usize> {
        (0..self.all.len()).rfind(|id| {
            let it = &self.all[*id];
            it.project == project && it.commit == commit && fits(*id, &it.git_ref)
        })
    }

    /// It stays that of an earlier head until the new one has a pipeline.
    fn head_pipeline(&self, pull: &Pull) -> Option<usize> {
        let source = if pull.is_from_fork { FORK } else { PROJECT };
        let ids = (0..self.all.len()).filter(|id| {
            let it = &self.all[*id];
            (it.project == source && it.git_ref == pull.branch)
                || it.git_ref == merge_ref(pull.number)
        });
        ids.max_by_key(|id| (self.runs_for(*id, pull.head()), *id))
    }

    fn runs_for(&self, id: usize, head: &str) -> bool {
        let commit = &self.all[id].commit;
        self.merged_results.get(commit).unwrap_or(commit) == head
    }

    /// The jobs that no later one of their name has replaced.
    pub fn latest<'a>(&self, world: &'a World, id: usize) -> Vec<&'a CommitStatus> {
        let mut jobs: Vec<&CommitStatus> = Vec::new();
        for job in world.statuses.iter().filter(|it| self.places.get(&it.stamp.id) == Some(&id)) {
            jobs.retain(|earlier| earlier.context != job.context);
            jobs.push(job);
        }
        jobs
    }

    fn state(&self, world: &World, id: usize) -> &'static str {
        let mut jobs = self.latest(world, id);
        jobs.retain(|job| !self.may_fail.contains(&job.context.as_str()));
        let any = |states: &[&str]| jobs.iter().any(|job| states.contains(&job.state.as_str()));
        match (any(&["pending", "running", "manual"]), any(&["failure", "canceled"])) {
            (true, _) => "running",
            (_, true) => "failed",
            _ => "success",
        }
    }

    /// What "Pipelines must succeed" has against a merge.
    pub fn obstacle(&self, world: &World, pull: &Pull) -> Option<&'static str> {
        let current = self.head_pipeline(pull).filter(|id| self.runs_for(*id, pull.head()));
        match current.map(|id| self.state(world, id)) {
            Some("success") => None,
            Some("running") => Some("ci_still_running"),
            _ => Some("ci_must_pass"),
        }
    }

    pub fn head_pipeline_json(&self, world: &World, pull: &Pull) -> Option<Value> {
        let id = self.head_pipeline(pull)?;
        let Pipeline { project, commit, git_ref, is_external } = &self.all[id];
        let source = if *is_external { "external" } else { "push" };
        let status = self.state(world, id);
        Some(
            json!({ "id": id, "project_id": project, "sha": commit, "ref": git_ref, "status": status, "source": source }),
        )
    }

    pub fn merged_result(&self, commit: &str) -> Reply {
        let parents = |head| Reply::new(200, json!({ "parent_ids": ["0".repeat(40), head] }));
        self.merged_results.get(commit).cloned().map_or_else(not_found, parents)
    }

    /// The jobs of all pipelines of a commit, in no order that a client could rely on.
    pub fn jobs(&self, world: &World, project: u64, commit: &str) -> Vec<Value> {
        let pipelines = self.all.iter().enumerate().rev();
        let pipelines = pipelines.filter(|(_, it)| it.project == project && it.commit == commit);
        let jobs = pipelines.flat_map(|(id, pipeline)| {
            self.latest(world, id).into_iter().map(move |job| {
                json!({
                    "id": job.stamp.id,
                    "name": job.context,
                    "status": job.state.replace("failure", "failed"),
                    "description": Some(&job.description).filter(|text| !text.is_empty()),
                    "allow_failure": self.may_fail.contains(&job.context.as_str()),
                    "author": user(job.by),
                    "pipeline_id": id,
                    "finished_at": job.stamp.at,
                    "ref": pipeline.git_ref,
                })
            })
        });
        jobs.collect()
    }

    pub fn post(&mut self, world: &mut World, commit: &str, body: &Value) -> Reply {
        let [name, state, description, url] = ["name", "state", "description", "target_url"]
            .map(|key| body[key].as_str().unwrap_or(""));
        if !["pending", "running", "success", "failed", "canceled"].contains(&state) {
            return Reply::new(400, json!({ "error": "state does not have a valid value" }));
        }
        if description.chars().count() > 255 || url.len() > 255 {
            return refusal(400, "is too long (maximum is 255 characters)");
        }
        let (wanted, git_ref) = (body["pipeline_id"].as_u64(), body["ref"].as_str());
        let found = self.newest(PROJECT, commit, |id, its_ref| {
            wanted.is_none_or(|it| it == id as u64) && git_ref.is_none_or(|it| it == its_ref)
        });
        let branch = world.pulls.iter().find(|it| !it.is_from_fork && it.head() == commit);
        let id = match (found, git_ref.or(branch.map(|pull| pull.branch.as_str()))) {
            (Some(id), _) => id,
            (None, Some(git_ref)) if wanted.is_none() && world.git.has(commit) => {
                self.start_for_a_status(commit, git_ref)
            }
            _ => return refusal(404, "404 References for commit Not Found"),
        };
        let own =
            self.latest(world, id).into_iter().find(|it| it.context == name && it.by == User::Bot);
        if let (Some(from @ ("pending" | "running")), "pending")
        | (Some(from @ "running"), "running") = (own.map(|job| job.state.as_str()), state)
        {
            return refusal(400, &format!("Cannot transition status via :enqueue from :{from}"));
        }
        self.add_job(
            world,
            id,
            User::Bot,
            [name, &state.replace("failed", "failure"), description],
        );
        Reply::new(201, json!({ "name": name, "status": state }))
    }
}

fn merge_ref(number: u64) -> String {
    format!("refs/merge-requests/{number}/merge")
}
