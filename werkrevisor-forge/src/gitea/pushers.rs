//! Who pushed to a pull request.

use std::collections::BTreeMap;

use reqwest::{Method, StatusCode};
use werkrevisor_gate::forge::{ForgeError, Push};

use super::{Gitea, wire};
use crate::http::{MAX_PAGES, too_long};

impl Gitea {
    pub(super) async fn pushes(&self, pull: &wire::Pull) -> Result<Vec<Push>, ForgeError> {
        let key = (pull.number, pull.head.sha.clone());
        if let Some(pushes) = self.pushes.get(&key) {
            return Ok(pushes);
        }
        let (mut pushes, mut is_complete) = (Vec::new(), true);
        let mut was_retargeted = false;
        for event in self.timeline(pull.number).await? {
            // A retarget replaces all pushes by one in the name of who retargeted.
            let follows_a_retarget =
                std::mem::replace(&mut was_retargeted, event.kind == "change_target_branch");
            is_complete &= !was_retargeted;
            if event.kind != "pull_push" || follows_a_retarget {
                continue;
            }
            let push = serde_json::from_str::<wire::Push>(&event.body).ok();
            // A forced push erases the earlier ones from the timeline.
            is_complete &= push.as_ref().is_some_and(|it| !it.is_force_push);
            let commit = push.and_then(|mut it| it.commit_ids.pop());
            pushes.extend(event.user.map(|user| Push { by: user.login, commit }));
        }
        if !is_complete {
            let users = self.pushers_in_feed(pull).await?.into_iter();
            return Ok(users
                .map(|user| Push { by: user.login, commit: None })
                .chain(pushes)
                .collect());
        }
        // Gitea notes a push a moment after it.
        let newest = pushes.last().and_then(|push| push.commit.as_ref());
        let is_noted = newest.is_some_and(|commit| commit.as_str() == pull.head.sha);
        Ok(if is_noted { self.pushes.keep(key, pushes) } else { pushes })
    }

    /// Pages of the timeline are filtered after they are cut, so one in the middle can be empty, and
    /// their total is wrong. Without `page` Gitea sends all; the pages after that are for versions
    /// that send only the first.
    async fn timeline(&self, number: u64) -> Result<Vec<wire::Event>, ForgeError> {
        let path = format!("/issues/{number}/timeline");
        let mut events = BTreeMap::new();
        for page in 1..=MAX_PAGES {
            let query = if page == 1 { String::new() } else { format!("?page={page}") };
            let more: Option<Vec<wire::Event>> = self.get(&format!("{path}{query}")).await?;
            let known = events.len();
            events.extend(more.into_iter().flatten().map(|event| (event.id, event)));
            if events.len() == known {
                return Ok(events.into_values().collect());
            }
        }
        Err(too_long(&path))
    }

    /// Who pushed to the branch since the pull request was opened, if the bot may read its repository.
    async fn pushers_in_feed(&self, pull: &wire::Pull) -> Result<Vec<wire::User>, ForgeError> {
        let Some(repository) = &pull.head.repo else { return Ok(Vec::new()) };
        let path = format!("/repos/{}", repository.full_name);
        if repository.full_name != pull.base.repo.full_name {
            let fork = self.api.send(&self.credential, Method::GET, &path, None).await?;
            if matches!(fork.status, StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) {
                return Ok(Vec::new());
            }
        }
        let is_recent = |activity: &wire::Activity| activity.created >= pull.created_at;
        let feed = self.newest(&format!("{path}/activities/feeds?"), is_recent).await?;
        let branch = format!("refs/heads/{}", pull.head.label);
        let pushes =
            feed.into_iter().filter(|it| it.op_type == "commit_repo" && it.ref_name == branch);
        Ok(pushes.filter_map(|push| push.act_user).collect())
    }
}
