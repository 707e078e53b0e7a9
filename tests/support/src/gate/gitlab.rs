//! A stand-in for GitLab. Its project lies in a nested group.
//!
//! After a push it still lists the earlier approvals, as GitLab does until it has reset them.

mod notes;
mod pipelines;
mod requests;

pub use pipelines::Pipelines;
use serde_json::{Value, json};

use super::stage::User;
use super::world::{BOT_TOKEN, Face, StandIn, USERS, World};
use crate::{Reply, Request, percent_decoded};

pub type GitLabStage = StandIn<GitLab>;

pub const PROJECT: u64 = 7;
const FORK: u64 = 8;

pub struct GitLab {
    /// The project's settings, by the names of the API.
    pub settings: Value,
    pub max_page_size: usize,
    pub pipelines: Pipelines,
    pub is_fork_readable: bool,
    pub bot_may_approve: bool,
    /// How many more calls to merge find GitLab still checking.
    pub checking: usize,
    /// Why a rebase fails.
    pub merge_error: Option<&'static str>,
    /// Whether the box for squashing is ticked.
    pub squash: bool,
    /// Who was taken off the reviewers of which merge request.
    pub unlisted: Vec<(u64, User)>,
    /// The merge requests on the merge train.
    pub train: Vec<u64>,
    /// The quick actions that were run.
    pub commands: Vec<String>,
}

impl Default for GitLab {
    fn default() -> Self {
        Self {
            settings: json!({
                "id": PROJECT,
                "default_branch": "main",
                "merge_method": "merge",
                "squash_option": "default_off",
                "only_allow_merge_if_pipeline_succeeds": true,
            }),
            max_page_size: 100,
            pipelines: Pipelines::default(),
            is_fork_readable: false,
            bot_may_approve: true,
            checking: 0,
            merge_error: None,
            squash: false,
            unlisted: Vec::new(),
            train: Vec::new(),
            commands: Vec::new(),
        }
    }
}

impl Face for GitLab {
    const KIND: &str = "gitlab";
    const PAGE: &str = "-/merge_requests";
    const REPOSITORY: &str = "acme/web/shop";

    fn head_ref(number: u64) -> String {
        format!("refs/merge-requests/{number}/head")
    }

    fn is_merge(request: &Request) -> bool {
        request.method == "PUT" && request.route().ends_with("/merge")
    }

    fn answer(&mut self, world: &mut World, request: &Request) -> Reply {
        if request.headers.get("authorization") != Some(&format!("Bearer {BOT_TOKEN}")) {
            return refusal(401, "401 Unauthorized");
        }
        self.pipelines.catch_up(world);
        let route = request.route().strip_prefix("/api/v4/").unwrap_or_default();
        let route: Vec<_> = route.split('/').map(percent_decoded).collect();
        let route: Vec<_> = route.iter().map(String::as_str).collect();
        match (request.method.as_str(), route.as_slice()) {
            ("GET", ["user"]) => Reply::new(200, user(User::Bot)),
            ("GET", ["users"]) => {
                let name = request.query()["username"].to_lowercase();
                self.page(request, USERS.map(user).into_iter().filter(|it| it["username"] == name))
            }
            ("GET", ["personal_access_tokens", "self"]) => {
                Reply::new(200, json!({ "scopes": ["api"] }))
            }
            ("GET", ["projects"]) => {
                let query = request.query();
                let has = |name: &str, value: &str| query.get(name).is_some_and(|it| *it == value);
                let projects = [
                    ("acme/old", has("archived", "false")),
                    ("other/tool", has("min_access_level", "30")),
                    ("acme/blog", false),
                    (Self::REPOSITORY, false),
                ];
                let left = projects.into_iter().filter(|(_, is_filtered)| !is_filtered);
                self.page(request, left.map(|(name, _)| json!({ "path_with_namespace": name })))
            }
            (_, ["projects", Self::REPOSITORY, rest @ ..]) => self.in_project(world, request, rest),
            ("GET", ["projects", id, "repository", "commits", commit, "statuses"])
                if *id == FORK.to_string() && self.is_fork_readable =>
            {
                self.page(request, self.pipelines.jobs(world, FORK, commit))
            }
            _ => not_found(),
        }
    }

    /// Nobody can vote twice: the earlier vote is revoked first.
    fn before_vote(&mut self, world: &mut World, by: User, number: u64) {
        world.withdraw(number, |vote| vote.by == by);
    }
}

impl GitLab {
    fn in_project(&mut self, world: &mut World, request: &Request, route: &[&str]) -> Reply {
        match (request.method.as_str(), route) {
            ("GET", []) => Reply::new(200, &self.settings),
            ("GET", ["members", "all", id]) => match user_with(id.parse().unwrap()) {
                Some(member) => {
                    let level = if member == User::Reader { 20 } else { 30 };
                    Reply::new(200, json!({ "access_level": level, "state": "active" }))
                }
                None => not_found(),
            },
            ("GET", ["repository", "branches", branch]) => Reply::new(
                200,
                json!({ "commit": { "id": world.git.tip(branch) }, "protected": matches!(*branch, "main" | "release") }),
            ),
            ("GET", ["repository", "commits"]) => {
                let commits = world.git.history(&request.query()["ref_name"]).into_iter();
                self.page(request, commits.map(|commit| json!({ "id": commit })))
            }
            ("GET", ["repository", "commits", commit]) => self.pipelines.merged_result(commit),
            ("GET", ["repository", "commits", commit, "statuses"]) => {
                self.page(request, self.pipelines.jobs(world, PROJECT, commit))
            }
            ("POST", ["statuses", commit]) => self.pipelines.post(world, commit, &request.json),
            ("GET", ["merge_requests"]) => self.list_requests(world, request),
            (_, ["merge_requests", number, rest @ ..]) => match number.parse() {
                Ok(number) if (1..=world.pulls.len() as u64).contains(&number) => {
                    self.in_request(world, request, number, rest)
                }
                _ => not_found(),
            },
            (_, ["merge_trains", "merge_requests", number]) => {
                self.board_train(world, request, number.parse().unwrap())
            }
            ("GET", ["protected_branches"]) => {
                let branches = ["main", "release"].into_iter().filter(|_| world.is_protected);
                self.page(
                    request,
                    branches.map(|name| {
                        json!({
                            "name": name,
                            "push_access_levels": [{ "access_level": 0 }],
                            "merge_access_levels": [{ "access_level": 30 }],
                        })
                    }),
                )
            }
            ("GET", ["approval_rules"]) => {
                let rule = json!({
                    "approvals_required": 1,
                    "eligible_approvers": [user(User::Bot)],
                    "protected_branches": [],
                });
                self.page(request, world.is_protected.then_some(rule))
            }
            ("GET", ["approvals"]) => Reply::new(
                200,
                json!({
                    "reset_approvals_on_push": true,
                    "disable_overriding_approvers_per_merge_request": true,
                }),
            ),
            _ => not_found(),
        }
    }

    /// One page of `items`. As on long lists, there is no total.
    fn page(&self, request: &Request, items: impl IntoIterator<Item = Value>) -> Reply {
        let number = |name, unset| request.query().get(name).map_or(unset, |n| n.parse().unwrap());
        let (page, size) = (number("page", 1), number("per_page", 20).min(self.max_page_size));
        let mut items = items.into_iter().skip((page - 1) * size);
        let body: Value = items.by_ref().take(size).collect();
        let next = items.next().map(|_| (page + 1).to_string()).unwrap_or_default();
        Reply::new(200, body).with_header("x-next-page", &next)
    }
}

fn user(user: User) -> Value {
    json!({ "id": 50 + user as u64, "username": format!("{user:?}").to_lowercase() })
}

fn user_with(id: u64) -> Option<User> {
    USERS.into_iter().find(|it| user(*it)["id"] == id)
}

pub fn refusal(status: u16, message: &str) -> Reply {
    Reply::new(status, json!({ "message": message }))
}

fn not_found() -> Reply {
    refusal(404, "404 Not found")
}

fn diff_refs(world: &World, pull: &super::world::Pull) -> Value {
    let start = pull.merge.as_ref().map_or_else(|| world.git.tip(&pull.base), |it| it.onto.clone());
    let base = world.git.merge_base(&start, pull.head());
    json!({ "base_sha": base, "start_sha": start, "head_sha": pull.head() })
}
