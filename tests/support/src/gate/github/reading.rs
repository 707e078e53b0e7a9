//! The answers to `GET`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Account, Answer, Api, answer, not_found, refusal};
use crate::Request;
use crate::gate::stage::User;
use crate::gate::world::{Comment, CommitStatus, Face, Pull, REPOSITORY, USERS, Vote, World};

impl Api {
    pub(super) fn read(&mut self, world: &mut World, path: &[&str], request: &Request) -> Answer {
        if let ["pulls", number, "merge-async", _] = path {
            return self.finish_background_merge(world, number.parse().unwrap());
        }
        if path == ["pulls"] {
            return self.pulls(world, request);
        }
        if let Some(items) = self.list(world, path, request) {
            return self.page(items, request);
        }
        let pull = |number: &str| world.pull(number.parse().unwrap());
        let found = match path {
            [] => Some(self.repository()),
            ["pulls", number] => Some(self.pull(world, pull(number))),
            ["pulls", number, "reviews", id] => {
                let vote = pull(number).votes.iter().find(|it| it.stamp.id.to_string() == *id);
                vote.map(|vote| self.review(vote))
            }
            ["collaborators", login, "permission"] => {
                let user = USERS.into_iter().find(|it| self.login(*it).eq_ignore_ascii_case(login));
                user.map(
                    |it| json!({ "permission": if it == User::Reader { "read" } else { "write" } }),
                )
            }
            ["branches", "main" | "release"] => {
                let mut protection = self.protection.clone();
                protection.as_object_mut().unwrap().remove("required_pull_request_reviews");
                Some(
                    json!({ "protected": world.is_protected, "protection": if world.is_protected { protection } else { json!({}) } }),
                )
            }
            ["git", "ref", "heads", branch @ ..] => {
                Some(json!({ "object": { "sha": world.git.tip(&branch.join("/")) } }))
            }
            ["actions", "runs"] => match &self.workflow_runs {
                Some(runs) => Some(json!({ "workflow_runs": runs })),
                None => return refusal(403, "Resource not accessible by integration"),
            },
            ["branches", _] => Some(json!({ "protected": false })),
            ["branches", _, "protection"] => return refusal(403, "Must have admin rights"),
            ["contents", ".github", "CODEOWNERS"] => {
                Some(json!({ "content": BASE64_STANDARD.encode(&self.code_owners) + "\n" }))
            }
            _ => None,
        };
        found.map_or_else(not_found, |body| answer(200, body))
    }

    fn pulls(&self, world: &World, request: &Request) -> Answer {
        let query = request.query();
        let wants_closed = query.get("state").is_some_and(|state| state == "closed");
        let pulls = world.pulls.iter().filter(|pull| pull.merge.is_some() == wants_closed);
        let mut pulls: Vec<_> = pulls.collect();
        if query.get("sort").is_some_and(|key| key == "updated") {
            pulls.sort_by_cached_key(|pull| self.listed_pull(pull)["updated_at"].to_string());
        }
        pulls.reverse();
        self.page_of(&pulls, |pull| self.listed_pull(pull), request)
    }

    fn list(&self, world: &World, path: &[&str], request: &Request) -> Option<Vec<Value>> {
        let pull = |number: &str| world.pull(number.parse().unwrap());
        let query = request.query();
        Some(match path {
            ["pulls", number, "reviews"] => {
                let pull = pull(number);
                let comments = self.comment_reviews.iter().filter(|it| it.0 == pull.number);
                let comments = comments.map(
                    |(_, id)| json!({ "id": id, "user": self.user(User::Bot), "state": "COMMENTED" }),
                );
                let votes = pull.votes.iter().map(|vote| self.review(vote));
                let mut reviews: Vec<_> = votes.chain(comments).collect();
                reviews.sort_by_key(|review| review["id"].as_u64());
                reviews
            }
            [kind @ ("pulls" | "issues"), number, "comments"] => {
                let comments = pull(number).comments.iter();
                let comments = comments.filter(|it| it.anchor.is_some() == (*kind == "pulls"));
                comments.map(|comment| self.comment(comment)).collect()
            }
            // Only in a fork do the commits name the account that pushed them.
            ["pulls", number, "commits"] => {
                let pull = pull(number);
                let signer = |by| if pull.is_from_fork { self.user(by) } else { json!({}) };
                let pushes = pull.pushes.iter();
                pushes
                    .map(|it| json!({ "sha": it.commit, "author": signer(it.by), "committer": null }))
                    .collect()
            }
            ["issues", number, "events"] => {
                let labels = pull(number).labels.iter();
                let of_queue = self.queue_events.iter().filter(|it| it.0 == pull(number).number);
                let of_queue = of_queue.map(|(_, remover)| match remover {
                    Some(user) => ("removed_from_merge_queue", *user),
                    None => ("added_to_merge_queue", User::Bot),
                });
                let events = labels.map(|_| ("labeled", User::Human)).chain(of_queue);
                events
                    .map(|(event, by)| json!({ "event": event, "actor": self.user(by) }))
                    .collect()
            }
            ["commits"] => {
                let commits = world.git.history(&query["sha"]).into_iter();
                commits.map(|commit| json!({ "sha": commit })).collect()
            }
            ["activity"] => {
                let is_asked = |pull: &&Pull| query["ref"] == format!("refs/heads/{}", pull.branch);
                let pushes = world.pulls.iter().filter(is_asked).flat_map(|pull| &pull.pushes);
                let pushes = pushes.rev().map(|push| {
                    json!({
                        "activity_type": "push", "after": push.commit,
                        "timestamp": push.stamp.at, "actor": self.user(push.by),
                    })
                });
                pushes.chain(self.earlier_activity.clone()).collect()
            }
            ["commits", commit, "statuses"] => {
                let statuses = world.statuses.iter().rev().filter(|it| it.commit == *commit);
                statuses.map(|status| self.status(status)).collect()
            }
            ["commits", _, "check-runs"] => self.check_runs.iter().rev().cloned().collect(),
            ["rules", "branches", "main" | "release"] if world.is_protected => self.rules.clone(),
            ["rules", "branches", _] => Vec::new(),
            _ => return None,
        })
    }

    pub(super) fn page(&self, items: Vec<Value>, request: &Request) -> Answer {
        self.page_of(&items, Value::clone, request)
    }

    /// The activity goes by cursor, and ignores `page`. Links name the repository by its id.
    fn page_of<T>(&self, items: &[T], show: impl Fn(&T) -> Value, request: &Request) -> Answer {
        let (query, route) = (request.query(), request.route());
        let number = |name: &str, unset| query.get(name).map_or(unset, |it| it.parse().unwrap());
        let size = number("per_page", 30).min(self.page_size);
        let (key, start, next) = match route.ends_with("/activity") {
            true => ("after", number("after", 0), number("after", 0) + size),
            false => ("page", (number("page", 1) - 1) * size, number("page", 1) + 1),
        };
        let page: Vec<_> = items.iter().skip(start).take(size).map(show).collect();
        let mut answer = match route.ends_with("/check-runs") {
            true => answer(200, json!({ "total_count": items.len(), "check_runs": page })),
            false => answer(200, page.into()),
        };
        let kept = request.path.split(['?', '&']).skip(1).filter(|pair| !pair.starts_with(key));
        let kept: String = kept.map(|pair| format!("{pair}&")).collect();
        let route = route.replace(&format!("repos/{REPOSITORY}"), "repositories/1");
        let address = format!("http://{}{route}?{kept}", request.headers["host"]);
        let links = [
            (start > 0).then(|| format!("<{address}>; rel=\"first\"")),
            (start + size < items.len()).then(|| format!("<{address}{key}={next}>; rel=\"next\"")),
        ];
        let links: Vec<_> = links.into_iter().flatten().collect();
        answer.headers.extend((!links.is_empty()).then(|| ("link", links.join(", "))));
        answer
    }

    /// The world's, an archived one, and one to which a user may not push.
    pub(super) fn repositories(&self) -> Vec<Value> {
        let [mut old, mut foreign] = [self.repository(), self.repository()];
        (old["full_name"], old["archived"]) = ("acme/old".into(), true.into());
        foreign["full_name"] = "other/tool".into();
        foreign["permissions"] = json!({ "admin": false, "push": false });
        vec![old, foreign, self.repository()]
    }

    fn repository(&self) -> Value {
        let allows = |method| self.merge_methods.contains(&method);
        json!({
            "full_name": REPOSITORY,
            "default_branch": "main",
            "permissions": { "admin": false, "push": matches!(self.account, Account::User) },
            "allow_merge_commit": allows("merge"),
            "allow_squash_merge": allows("squash"),
            "allow_rebase_merge": allows("rebase"),
        })
    }

    fn listed_pull(&self, pull: &Pull) -> Value {
        let name = if pull.is_from_fork { "fork/shop" } else { REPOSITORY };
        let repository = json!({ "full_name": name, "default_branch": "main" });
        let merged_at = pull.merge.as_ref().map(|merge| merge.stamp.at);
        json!({
            "number": pull.number,
            "title": pull.title,
            "draft": pull.is_draft,
            "user": self.user(pull.author),
            "base": { "ref": pull.base, "sha": "", "repo": self.repository() },
            "head": { "ref": pull.branch, "sha": pull.head(), "repo": repository },
            "updated_at": merged_at.unwrap_or(pull.opened.at),
            "merged_at": merged_at,
        })
    }

    pub(super) fn pull(&self, world: &World, pull: &Pull) -> Value {
        let merge = pull.merge.as_ref();
        let base = merge.map_or_else(|| world.git.tip(&pull.base), |merge| merge.onto.clone());
        json!({
            "html_url": format!("{}/{REPOSITORY}/pull/{}", world.url, pull.number),
            "state": if merge.is_some() { "closed" } else { "open" },
            "node_id": format!("PR_{}", pull.number),
            "merge_commit_sha": merge.map(|merge| &merge.commit),
            "merged": merge.is_some(),
            "merged_at": merge.map(|merge| merge.stamp.at),
            "merged_by": merge.map(|merge| self.user(merge.by)),
            "draft": pull.is_draft,
            "title": pull.title,
            "body": null,
            "user": self.user(pull.author),
            "created_at": pull.opened.at,
            "labels": pull.labels.iter().map(|name| json!({ "name": name })).collect::<Value>(),
            "head": self.listed_pull(pull)["head"],
            "base": { "ref": pull.base, "sha": base, "repo": self.repository() },
            "stack": self.stack_base.map(|base| json!({ "position": 2, "base": { "ref": base } })),
        })
    }

    pub(super) fn review(&self, vote: &Vote) -> Value {
        let state = match vote.withdrawn {
            Some(_) => "DISMISSED",
            None if vote.approves => "APPROVED",
            None => "CHANGES_REQUESTED",
        };
        json!({
            "id": vote.stamp.id, "user": self.user(vote.by), "state": state,
            "commit_id": vote.commit, "submitted_at": vote.stamp.at,
        })
    }

    pub(super) fn comment(&self, comment: &Comment) -> Value {
        let mut json = json!({
            "id": comment.stamp.id, "user": self.user(comment.by), "body": comment.body,
            "created_at": comment.stamp.at, "updated_at": comment.edited.unwrap_or(comment.stamp).at,
        });
        comment.below.into_iter().for_each(|id| json["in_reply_to_id"] = id.into());
        json
    }

    pub(super) fn status(&self, status: &CommitStatus) -> Value {
        json!({
            "id": status.stamp.id, "context": status.context, "state": status.state,
            "description": Some(&status.description).filter(|text| !text.is_empty()),
            "creator": self.user(status.by), "created_at": status.stamp.at,
        })
    }
}
