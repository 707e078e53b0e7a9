//! The pull requests that were merged.

use jiff::Timestamp;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{ForgeError, Merge, Parent};

use super::{GitHub, wire};
use crate::http::encoded;

/// GitHub may name this account for a merge that the bot put into the queue.
const QUEUE_BOT: &str = "github-merge-queue[bot]";
const NEWEST_CLOSED: &str = "state=closed&sort=updated&direction=desc";

impl GitHub {
    pub(super) async fn recent_merges(
        &self,
        since: Timestamp,
    ) -> Result<Vec<(u64, Timestamp)>, ForgeError> {
        let mut merged = Vec::new();
        self.each_page(&format!("{}/pulls", self.repo), &format!("&{NEWEST_CLOSED}"), |page| {
            let pulls: Vec<wire::ListedPull> = page.json()?;
            merged.extend(pulls.iter().filter_map(|it| Some((it.number, it.merged_at?))));
            Ok(pulls.last().is_some_and(|pull| pull.updated_at >= since))
        })
        .await?;
        merged.retain(|(_, at)| *at >= since);
        Ok(merged)
    }

    /// Only a pull request's own answer tells who merged it.
    pub(super) async fn how_it_was_merged(&self, number: u64) -> Result<Merge, ForgeError> {
        if let Some(merge) = self.merges.get(&number) {
            return Ok(merge);
        }
        let (pull, bots) = (self.pull(number).await?, [self.bot().await?, Login::from(QUEUE_BOT)]);
        let is_by_the_bot = bots.contains(&wire::login(pull.merged_by));
        Ok(self.merges.keep(
            number,
            Merge { is_by_the_bot, commit: pull.merge_commit_sha, at: pull.merged_at },
        ))
    }

    pub(super) async fn latest_merge_of(&self, branch: &str) -> Result<Option<Parent>, ForgeError> {
        let owner = self.repo.split('/').nth(2).unwrap_or_default();
        let path = format!("/pulls?{NEWEST_CLOSED}&head={owner}:{}", encoded(branch));
        let mut closed = self.get::<Vec<wire::ClosedPull>>(&path).await?.into_iter();
        Ok(closed.find(|it| it.merged_at.is_some() && it.head.branch == branch).and_then(|it| {
            Some(Parent {
                author: wire::login(it.user),
                head: CommitId::new(it.head.sha),
                base_branch: it.base.branch,
                merged_at: it.merged_at?,
            })
        }))
    }
}
