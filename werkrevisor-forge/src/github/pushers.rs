//! Who pushed to a pull request. GitHub has no list of that, so it is pieced together.

use werkrevisor_core::CommitId;
use werkrevisor_gate::forge::{ForgeError, Push};

use super::{GitHub, is_hidden, repo_path, wire};
use crate::http::encoded;

/// GitHub lists no more commits of a pull request.
const MAX_COMMITS: usize = 250;

impl GitHub {
    pub(super) async fn pushes(
        &self,
        number: u64,
        pull: &wire::Pull,
    ) -> Result<Vec<Push>, ForgeError> {
        let commits: Vec<wire::Commit> = self.list(&format!("/pulls/{number}/commits")).await?;
        let activity = self.activity(pull, &commits).await?;
        let is_complete = activity.iter().any(|push| push.after == pull.head.sha);
        let push = |by, commit: &str| Push { by, commit: Some(CommitId::new(commit)) };
        let mut pushes = Vec::from_iter(
            activity.into_iter().filter_map(|it| Some(push(it.actor?.login, &it.after))),
        );
        // The activity is late, or belongs to a fork that the bot cannot see. A commit can name
        // anyone, so this is only the second choice.
        if !is_complete {
            for wire::Commit { sha, author, committer } in commits {
                pushes.extend(
                    [author, committer].into_iter().filter_map(|it| Some(push(it?.login?, &sha))),
                );
            }
            let events: Vec<wire::Event> = self.list(&format!("/issues/{number}/events")).await?;
            let forced = events.into_iter().filter(|it| it.event == "head_ref_force_pushed");
            pushes.extend(forced.filter_map(|it| Some(Push { by: it.actor?.login, commit: None })));
        }
        Ok(pushes)
    }

    /// The activity on the head branch, newest first, as far back as it shaped this pull request.
    /// A branch that lives long, or a name that is used again, has earlier pushes that did not.
    async fn activity(
        &self,
        pull: &wire::Pull,
        commits: &[wire::Commit],
    ) -> Result<Vec<wire::Activity>, ForgeError> {
        let Some(repository) = &pull.head.repo else { return Ok(Vec::new()) };
        let path = format!("{}/activity", repo_path(&repository.full_name));
        let filter = format!("&ref={}", encoded(format!("refs/heads/{}", pull.head.branch)));
        // Behind a forced push or a cut list, a commit's id tells nothing.
        let mut ids_tell = commits.len() < MAX_COMMITS;
        let mut pushes = Vec::new();
        self.each_page(&path, &filter, |page| {
            if is_hidden(page) {
                return Ok(false);
            }
            for push in page.json::<Vec<wire::Activity>>()? {
                let is_earlier = push.timestamp < pull.created_at;
                let is_foreign = ids_tell && !commits.iter().any(|it| it.sha == push.after);
                match push.activity_type.as_str() {
                    "branch_deletion" if is_earlier => return Ok(false),
                    "branch_deletion" => continue,
                    _ if is_earlier && is_foreign => return Ok(false),
                    "force_push" => ids_tell = false,
                    _ => {}
                }
                pushes.push(push);
            }
            Ok(true)
        })
        .await?;
        Ok(pushes)
    }
}
