//! Merge requests, with their approvals, reviewers and merges.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{FORK, GitLab, PROJECT, diff_refs, not_found, notes, refusal, user, user_with};
use crate::gate::stage::User;
use crate::gate::world::{Face, Pull, USERS, Vote, World};
use crate::{Reply, Request};

impl GitLab {
    pub(super) fn in_request(
        &mut self,
        world: &mut World,
        request: &Request,
        number: u64,
        route: &[&str],
    ) -> Reply {
        let (pull, body) = (world.pull(number).clone(), &request.json);
        match (request.method.as_str(), route) {
            ("GET", []) => Reply::new(200, self.in_full(world, &pull)),
            ("PUT", []) => {
                self.squash = body["squash"].as_bool().unwrap_or(self.squash);
                world.pull_mut(number).base =
                    body["target_branch"].as_str().unwrap_or(&pull.base).into();
                if let Some(ids) = body["reviewer_ids"].as_array() {
                    let named: Vec<_> =
                        ids.iter().filter_map(|id| user_with(id.as_u64()?)).collect();
                    self.set_reviewers(world.pull_mut(number), &named);
                }
                Reply::new(200, self.in_brief(world, world.pull(number)))
            }
            ("GET", ["versions"]) => self.page(request, versions(&pull)),
            ("GET", ["reviewers"]) => self.page(request, self.reviewers(&pull)),
            ("GET", ["approvals"]) => {
                let approvals = pull.standing_votes().filter(|vote| vote.approves);
                let by: Value = approvals.map(|vote| json!({ "user": user(vote.by) })).collect();
                Reply::new(200, json!({ "approved_by": by }))
            }
            ("POST", ["approve"]) if has_moved(&pull, body) => head_moved(),
            ("POST", ["approve"]) => {
                if pull.standing_votes().any(is_the_bots) || !self.bot_may_approve {
                    return refusal(401, "401 Unauthorized");
                }
                world.vote(User::Bot, number, true, pull.head());
                Reply::new(201, json!({}))
            }
            ("POST", ["unapprove"]) => match world.withdraw(number, is_the_bots) {
                0 => not_found(),
                _ => Reply::new(201, json!({})),
            },
            ("PUT", ["merge"]) => self.merge(world, &pull, body),
            ("PUT", ["rebase"]) => {
                if self.merge_error.is_none() {
                    world.update(number, true).unwrap();
                }
                Reply::new(202, json!({ "rebase_in_progress": true }))
            }
            ("POST", ["cancel_merge_when_pipeline_succeeds"]) => {
                self.train.retain(|it| *it != number);
                Reply::new(201, json!({ "status": "success" }))
            }
            ("GET", ["discussions"]) => self.page(request, notes::discussions(&pull)),
            ("POST", ["discussions"]) => match notes::anchor(world, number, &body["position"]) {
                None => refusal(400, "400 Bad request - Note {:line_code=>[\"can't be blank\"]}"),
                anchor => self.post_note(world, number, body, anchor),
            },
            ("PUT", ["discussions", thread]) => notes::resolve(world, thread, body),
            ("POST", ["notes"]) => self.post_note(world, number, body, None),
            ("PUT", ["notes", id]) => self.edit_note(world, number, id.parse().unwrap(), body),
            ("DELETE", ["notes", id]) if world.delete_comment(id.parse().unwrap()) => {
                Reply::new(204, "")
            }
            _ => not_found(),
        }
    }

    pub(super) fn list_requests(&self, world: &World, request: &Request) -> Reply {
        let query = request.query();
        let after = query.get("updated_after").map(|time| time.parse::<Timestamp>().unwrap());
        let recent = world.pulls.iter().filter(|pull| {
            let updated = pull.merge.as_ref().map_or(pull.opened, |merge| merge.stamp);
            after.is_none_or(|after| updated.at >= after)
        });
        let listed = recent.map(|pull| self.in_brief(world, pull));
        self.page(request, listed.filter(|it| query.get("state").is_none_or(|s| it["state"] == *s)))
    }

    fn merge(&mut self, world: &mut World, pull: &Pull, body: &Value) -> Reply {
        if has_moved(pull, body) {
            return head_moved();
        }
        self.squash |= body["squash"] == true;
        let is_mergeable = self.merge_status(world, pull) == "mergeable";
        self.checking = self.checking.saturating_sub(1);
        if !is_mergeable {
            return refusal(405, "405 Method Not Allowed");
        }
        match world.merge(User::Bot, pull.number) {
            Ok(_) => Reply::new(200, self.in_brief(world, world.pull(pull.number))),
            Err(_) => refusal(422, "Branch cannot be merged"),
        }
    }

    pub(super) fn board_train(&mut self, world: &World, request: &Request, number: u64) -> Reply {
        let pull = world.pull(number);
        match (request.method.as_str(), self.train.contains(&number)) {
            ("GET", true) => Reply::new(200, json!({ "status": "fresh" })),
            ("GET", false) => not_found(),
            _ if has_moved(pull, &request.json) => head_moved(),
            (_, false) if self.merge_status(world, pull) == "mergeable" => {
                self.train.push(number);
                Reply::new(201, json!([]))
            }
            _ => refusal(400, "Failed to merge"),
        }
    }

    pub(super) fn merge_status(&self, world: &World, pull: &Pull) -> &'static str {
        let pipeline = if world.is_protected { self.pipelines.obstacle(world, pull) } else { None };
        let obstacles = [
            pull.merge.as_ref().map(|_| "not_open"),
            (self.checking > 0).then_some("checking"),
            is_draft(pull).then_some("draft_status"),
            pipeline,
            world.obstacle(pull.number).map(|_| "not_approved"),
        ];
        obstacles.into_iter().flatten().next().unwrap_or("mergeable")
    }

    /// Whoever was asked or has voted, unless they were taken off the list.
    fn reviewers(&self, pull: &Pull) -> Vec<Value> {
        let listed = |it: &User| *it != User::Bot && !self.unlisted.contains(&(pull.number, *it));
        let reviewers = USERS.into_iter().filter(listed).filter_map(|reviewer| {
            let state = match pull.standing_votes().rfind(|vote| vote.by == reviewer) {
                _ if pull.asked_to_review.contains(&reviewer) => "unreviewed",
                Some(Vote { approves: true, .. }) => "approved",
                Some(_) => "requested_changes",
                None => return None,
            };
            Some(json!({ "user": user(reviewer), "state": state }))
        });
        reviewers.collect()
    }

    /// Only somebody who is new on the list is asked.
    fn set_reviewers(&mut self, pull: &mut Pull, named: &[User]) {
        let before = self.reviewers(pull);
        for who in USERS {
            match (before.iter().any(|it| it["user"] == user(who)), named.contains(&who)) {
                (false, true) => {
                    self.unlisted.retain(|it| *it != (pull.number, who));
                    pull.asked_to_review.push(who);
                }
                (true, false) => {
                    self.unlisted.push((pull.number, who));
                    pull.asked_to_review.retain(|it| *it != who);
                }
                _ => {}
            }
        }
    }

    /// A merge request as lists have it.
    fn in_brief(&self, world: &World, pull: &Pull) -> Value {
        json!({
            "iid": pull.number,
            "web_url": format!("{}/{}/{}/{}", world.url, Self::REPOSITORY, Self::PAGE, pull.number),
            "state": if pull.merge.is_some() { "merged" } else { "opened" },
            "draft": is_draft(pull),
            "title": pull.title,
            "description": null,
            "author": user(pull.author),
            "sha": pull.head(),
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": if pull.is_from_fork { FORK } else { PROJECT },
            "target_project_id": PROJECT,
            "labels": pull.labels,
            "reviewers": self.reviewers(pull).into_iter().map(|it| it["user"].clone()).collect::<Value>(),
            "squash": self.squash,
            "merge_error": self.merge_error,
            "detailed_merge_status": self.merge_status(world, pull),
            "merge_user": pull.merge.as_ref().map(|merge| user(merge.by)),
            "merge_commit_sha": pull.merge.as_ref().map(|merge| &merge.commit),
            "created_at": pull.opened.at,
            "merged_at": pull.merge.as_ref().map(|merge| merge.stamp.at),
        })
    }

    fn in_full(&self, world: &World, pull: &Pull) -> Value {
        let mut request = self.in_brief(world, pull);
        request["diff_refs"] = diff_refs(world, pull);
        request["head_pipeline"] = self.pipelines.head_pipeline_json(world, pull).into();
        request
    }
}

/// Newest first.
fn versions(pull: &Pull) -> impl Iterator<Item = Value> {
    pull.pushes.iter().rev().map(|push| {
        json!({ "id": push.stamp.id, "head_commit_sha": push.commit, "created_at": push.stamp.at })
    })
}

fn is_draft(pull: &Pull) -> bool {
    pull.is_draft || pull.title.starts_with("Draft:")
}

fn is_the_bots(vote: &Vote) -> bool {
    vote.by == User::Bot
}

/// A call that names no head is for whichever is there.
fn has_moved(pull: &Pull, body: &Value) -> bool {
    body["sha"].as_str().is_some_and(|sha| sha != pull.head())
}

fn head_moved() -> Reply {
    refusal(409, "SHA does not match HEAD of source branch")
}
