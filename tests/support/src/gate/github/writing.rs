//! The answers to calls that change something.

use serde_json::{Value, json};

use super::{Account, Answer, Api, answer, not_found, refusal};
use crate::gate::stage::User;
use crate::gate::world::{Face, USERS, World};

const UUID: &str = "00000000-0000-4000-8000-000000000001";

impl Api {
    pub(super) fn write(
        &mut self,
        world: &mut World,
        method: &str,
        path: &[&str],
        body: &Value,
    ) -> Answer {
        let int = |text: &str| text.parse::<u64>().unwrap();
        if text(&body["body"]).chars().count() > 65_536 {
            return refusal(422, "Body is too long (maximum is 65536 characters)");
        }
        match (method, path) {
            ("POST", ["statuses", commit]) => self.set_status(world, commit, body),
            ("POST", ["issues", number, "comments"]) => {
                let comment = world.comment(User::Bot, int(number), text(&body["body"]), None);
                answer(201, self.comment(&comment))
            }
            (_, [kind @ ("issues" | "pulls"), "comments", id]) => {
                let on_line = world.comment_mut(int(id)).map(|comment| comment.anchor.is_some());
                if on_line != Some(*kind == "pulls") {
                    not_found()
                } else if method == "DELETE" {
                    world.delete_comment(int(id));
                    answer(204, Value::Null)
                } else {
                    let comment = world.edit_comment(int(id), text(&body["body"])).unwrap();
                    answer(200, self.comment(&comment))
                }
            }
            ("POST", ["pulls", number, "comments"]) => {
                let (number, commit) = (int(number), text(&body["commit_id"]));
                let Some(anchor) = anchor(world, number, commit, body) else {
                    return refusal(422, "The line must be part of the diff");
                };
                let comment = world.comment(User::Bot, number, text(&body["body"]), Some(anchor));
                self.comment_reviews.push((number, world.stamp().id));
                answer(201, self.comment(&comment))
            }
            ("POST", ["pulls", number, "reviews"]) => self.add_review(world, int(number), body),
            ("PUT", ["pulls", number, "reviews", id, "dismissals"]) => {
                if world.withdraw(int(number), |vote| vote.stamp.id == int(id)) == 0 {
                    return refusal(422, "Can not dismiss a dismissed pull request review");
                }
                answer(200, json!({ "id": int(id), "state": "DISMISSED" }))
            }
            ("POST", ["pulls", number, "requested_reviewers"]) => {
                let pull = world.pull_mut(int(number));
                let login = text(&body["reviewers"][0]);
                match USERS.into_iter().find(|user| self.login(*user).eq_ignore_ascii_case(login)) {
                    Some(user) if user == pull.author => {
                        refusal(422, "Review cannot be requested from pull request author.")
                    }
                    Some(user) => {
                        pull.asked_to_review.push(user);
                        answer(201, json!({ "number": pull.number }))
                    }
                    None => refusal(422, "Reviews may only be requested from collaborators."),
                }
            }
            ("PUT", ["pulls", number, "merge"]) => self.merge(world, int(number), body),
            ("PUT", ["pulls", number, "merge-async"]) => {
                self.start_background_merge(world, int(number), body)
            }
            ("PUT", ["pulls", number, "update-branch"]) => {
                if body["expected_head_sha"] != world.pull(int(number)).head() {
                    return refusal(422, "expected head sha didn't match current head ref.");
                }
                match world.update(int(number), false) {
                    Some(()) => answer(202, json!({ "message": "Updating pull request branch." })),
                    None => refusal(422, "merge conflict between base and head"),
                }
            }
            ("PATCH", ["pulls", number]) => {
                world.pull_mut(int(number)).base = text(&body["base"]).into();
                answer(200, json!({ "number": int(number) }))
            }
            _ => not_found(),
        }
    }

    pub fn dequeue(&mut self, by: User, number: u64) {
        self.queue.as_mut().unwrap().retain(|it| *it != number);
        self.queue_events.push((number, Some(by)));
    }

    /// Leaving the queue reports an error and still works, as it can on GitHub.
    pub(super) fn graphql(&mut self, body: &Value) -> Answer {
        let number = text(&body["variables"]["id"]).strip_prefix("PR_").unwrap().parse().unwrap();
        if text(&body["query"]).contains("dequeuePullRequest") {
            self.dequeue(User::Bot, number);
            return answer(200, json!({ "errors": [{ "message": "Something went wrong" }] }));
        }
        let is_in = self.queue.iter().flatten().any(|it| *it == number);
        answer(200, json!({ "data": { "node": { "isInMergeQueue": is_in } } }))
    }

    fn set_status(&self, world: &mut World, commit: &str, body: &Value) -> Answer {
        let fields @ [_, state, description] =
            ["context", "state", "description"].map(|key| text(&body[key]));
        let faults = [
            (!world.git.has(commit), "No commit found for SHA"),
            (!["error", "failure", "pending", "success"].contains(&state), "State is unknown"),
            (description.chars().count() > 140, "Description is too long (maximum is 140)"),
            (description.chars().any(|c| c.len_utf8() == 4), "Description has 4-byte Unicode"),
        ];
        match faults.into_iter().find(|(is_there, _)| *is_there) {
            Some((_, fault)) => refusal(422, fault),
            None => answer(201, self.status(&world.set_status(User::Bot, commit, fields))),
        }
    }

    /// An approval of an earlier commit is accepted. One bad anchor fails the whole review.
    fn add_review(&mut self, world: &mut World, number: u64, body: &Value) -> Answer {
        let pull = world.pull(number);
        let commit = body["commit_id"].as_str().unwrap_or(pull.head()).to_owned();
        let unprocessable =
            |why| answer(422, json!({ "message": "Unprocessable Entity", "errors": [why] }));
        match text(&body["event"]) {
            "APPROVE" if pull.author == User::Bot => {
                unprocessable("Can not approve your own pull request")
            }
            "APPROVE" if matches!(self.account, Account::Installation("github-actions")) => {
                unprocessable("GitHub Actions is not permitted to approve pull requests.")
            }
            "APPROVE" => answer(200, self.review(&world.vote(User::Bot, number, true, &commit))),
            "COMMENT" if !text(&body["body"]).is_empty() => {
                let comments = body["comments"].as_array().unwrap();
                let anchors = comments.iter().map(|it| anchor(world, number, &commit, it));
                let Some(anchors) = anchors.collect::<Option<Vec<_>>>() else {
                    return unprocessable("Line could not be resolved");
                };
                for (comment, anchor) in comments.iter().zip(anchors) {
                    world.comment(User::Bot, number, text(&comment["body"]), Some(anchor));
                }
                let id = world.stamp().id;
                self.comment_reviews.push((number, id));
                answer(200, json!({ "id": id, "state": "COMMENTED" }))
            }
            _ => unprocessable("The review needs an event and a body"),
        }
    }

    fn merge(&self, world: &mut World, number: u64, body: &Value) -> Answer {
        if body["sha"].as_str().is_some_and(|sha| sha != world.pull(number).head()) {
            return refusal(409, "Head branch was modified. Review and try the merge again.");
        }
        let result = if self.queue.is_some() {
            Err("Changes must be made through the merge queue")
        } else if self.stack_base.is_some() {
            Err("A stacked pull request needs the asynchronous merge")
        } else if !self.merge_methods.contains(&body["merge_method"].as_str().unwrap_or("merge")) {
            Err("This method is not allowed on this repository")
        } else {
            world.merge(User::Bot, number)
        };
        match result {
            Ok(commit) => answer(200, json!({ "sha": commit, "merged": true })),
            Err(obstacle) => refusal(405, obstacle),
        }
    }

    /// The rules are only checked later, in the background.
    fn start_background_merge(&mut self, world: &World, number: u64, body: &Value) -> Answer {
        if self.queue.as_ref().is_some_and(|queue| queue.contains(&number)) {
            return answer(200, result("enqueued", "It is in the queue"));
        }
        let status = if self.background_merge.is_some() { 409 } else { 202 };
        let head = body["sha"].as_str().unwrap_or(world.pull(number).head()).to_owned();
        let joins_queue = self.queue.is_some() && body["merge_action"] != "direct_merge";
        self.background_merge.get_or_insert((head, joins_queue));
        answer(status, json!({ "status": "pending", "details": { "uuid": UUID } }))
    }

    pub(super) fn finish_background_merge(&mut self, world: &mut World, number: u64) -> Answer {
        let Some((head, joins_queue)) = self.background_merge.take() else { return not_found() };
        let outcome = match (world.obstacle(number), &mut self.queue) {
            _ if head != world.pull(number).head() => Err("The head has changed"),
            (Some(obstacle), _) => Err(obstacle),
            (None, Some(queue)) if joins_queue => {
                queue.push(number);
                self.queue_events.push((number, None));
                Ok("enqueued")
            }
            (None, Some(_)) => Err("Changes must be made through the merge queue"),
            (None, None) => world.merge(User::Bot, number).map(|_| "merged"),
        };
        answer(200, outcome.map_or_else(|why| result("failed", why), |it| result(it, "Done")))
    }
}

fn result(status: &str, message: &str) -> Value {
    json!({ "status": status, "details": { "message": message } })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The path and the line of a comment, if a hunk has that line on that side.
fn anchor(world: &World, number: u64, commit: &str, comment: &Value) -> Option<(String, u32)> {
    let (path, line) = (text(&comment["path"]), u32::try_from(comment["line"].as_u64()?).ok()?);
    let lines = world.git.diff_lines(&world.pull(number).base, commit, path);
    let numbers =
        lines.into_iter().map(|(old, new)| if comment["side"] == "LEFT" { old } else { new });
    let numbers = Vec::from_iter(numbers.flatten().map(u64::from));
    let first = comment["start_line"].as_u64();
    let is_in_the_diff =
        (first.unwrap_or(line.into())..=line.into()).all(|it| numbers.contains(&it));
    (is_in_the_diff && first < Some(line.into())).then(|| (path.into(), line))
}
