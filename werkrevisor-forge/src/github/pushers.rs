//! Who pushed to a pull request. GitHub has no list of that, so it is pieced together.

use std::collections::HashSet;

use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::ForgeError;

use super::{GitHub, is_hidden, repo_path, wire};
use crate::http::encoded;

/// GitHub lists no more commits of a pull request.
const MAX_COMMITS: usize = 250;

impl GitHub {
    pub(super) async fn pushers(
        &self,
        number: u64,
        pull: &wire::Pull,
    ) -> Result<Vec<Login>, ForgeError> {
        let commits: Vec<wire::Commit> = self.list(&format!("/pulls/{number}/commits")).await?;
        let pushes = self.pushes(pull, &commits).await?;
        let is_complete = pushes.iter().any(|push| push.after == pull.head.sha);
        let mut pushers: Vec<_> =
            pushes.into_iter().filter_map(|it| Some(it.actor?.login)).collect();
        // The activity is late, or belongs to a fork that the bot cannot see. A commit can name
        // anyone, so this is only the second choice.
        if !is_complete {
            let signers = commits.into_iter().flat_map(|commit| [commit.author, commit.committer]);
            pushers.extend(signers.filter_map(|signer| signer?.login));
            let events: Vec<wire::Event> = self.list(&format!("/issues/{number}/events")).await?;
            let forced = events.into_iter().filter(|it| it.event == "head_ref_force_pushed");
            pushers.extend(forced.filter_map(|event| Some(event.actor?.login)));
        }
        let mut seen = HashSet::new();
        pushers.retain(|login| seen.insert(login.as_str().to_ascii_lowercase()));
        Ok(pushers)
    }

    /// The activity on the head branch, newest first, as far back as it shaped this pull request.
    /// A branch that lives long, or a name that is used again, has earlier pushes that did not.
    async fn pushes(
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
