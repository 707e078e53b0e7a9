//! Reading a pull request.

use std::collections::BTreeMap;

use futures_util::future::{try_join, try_join3};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde::de::DeserializeOwned;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{
    Comment, CommitStatus, ForgeError, InlineComment, Lifecycle, PullRequest, Vote, VoteKind,
};

use super::wire::{self, PullState, ReviewState};
use super::{Gitea, PAGE_SIZE};
use crate::checks::{self, Run};
use crate::http::{MAX_PAGES, too_long};
use crate::known::{Lists, or_read};

const CALLS_AT_ONCE: usize = 4;

impl Gitea {
    pub(super) async fn read(&self, number: u64, known: Lists) -> Result<PullRequest, ForgeError> {
        // The head comes first, so that no list is older than it.
        let (mut pull, bot) = try_join(self.pull(number), self.bot()).await?;
        // Gitea shows the branch's latest commit, even if that came after the merge.
        if pull.merged && self.pushes.get(&(number, pull.head.sha.clone())).is_none() {
            let refs: Vec<wire::Ref> = self.get(&format!("/git/refs/pull/{number}/head")).await?;
            pull.head.sha = refs.into_iter().next().map_or(pull.head.sha, |it| it.object.sha);
        }
        let reviews = async {
            let reviews = self.reviews(number).await?;
            Ok((votes(&reviews), self.inline_comments(number, &reviews, bot).await?))
        };
        let known = known.at(&pull.head.sha);
        let checks = async { self.runs_on(&pull.head.sha).await.map(checks::current) };
        let ((votes, inline_comments), comments, (checks, pushes)) = try_join3(
            or_read(known.reviews, reviews),
            or_read(known.comments, self.comments(number)),
            or_read(known.checks, try_join(checks, self.pushes(&pull))),
        )
        .await?;

        Ok(PullRequest {
            number: pull.number,
            head_branch: pull.own_branch().map(str::to_owned),
            url: pull.html_url,
            opened_at: Some(pull.created_at),
            lifecycle: match pull.state {
                _ if pull.merged => Lifecycle::Merged,
                PullState::Open => Lifecycle::Open,
                PullState::Closed => Lifecycle::Closed,
            },
            merged_by: pull.merged_by.map(|user| user.login),
            draft: pull.draft,
            title: pull.title,
            description: pull.body,
            author: pull.user.login,
            pushes,
            bot: bot.clone(),
            head: CommitId::new(pull.head.sha),
            base_branch: pull.base.branch,
            base_tip: commit(&pull.base.sha),
            // `base.sha` follows the branch, so it holds the change once that is merged.
            recorded_base: commit(&pull.merge_base),
            default_branch: pull.base.repo.default_branch,
            labels: pull.labels.into_iter().map(|label| label.name).collect(),
            votes,
            comments,
            inline_comments,
            checks,
            has_empty_pipeline: false,
        })
    }

    pub(super) async fn pull(&self, number: u64) -> Result<wire::Pull, ForgeError> {
        self.get(&format!("/pulls/{number}")).await
    }

    pub(super) async fn reviews(&self, number: u64) -> Result<Vec<wire::Review>, ForgeError> {
        self.list(&format!("/pulls/{number}/reviews"), "").await
    }

    async fn comments(&self, number: u64) -> Result<Vec<Comment>, ForgeError> {
        let listed: Vec<wire::Comment> =
            self.list(&format!("/issues/{number}/comments"), "").await?;
        let comments = listed.iter().map(comment);
        let by_id: BTreeMap<_, _> = comments.map(|comment| (comment.id, comment)).collect();
        Ok(by_id.into_values().collect())
    }

    /// Gitea has no threads: it shows all comments on one line together, of whichever review.
    async fn inline_comments(
        &self,
        number: u64,
        reviews: &[wire::Review],
        bot: &Login,
    ) -> Result<Vec<InlineComment>, ForgeError> {
        let with_comments =
            reviews.iter().filter(|it| it.state != ReviewState::Pending && it.comments_count > 0);
        let from_the_bots_on = with_comments.skip_while(|review| review.user.login != *bot);
        let paths = Vec::from_iter(
            from_the_bots_on
                .map(|review| format!("/pulls/{number}/reviews/{}/comments", review.id)),
        );
        let mut comments = stream::iter(paths)
            .map(|path| async move { self.get::<Vec<wire::Comment>>(&path).await })
            .buffered(CALLS_AT_ONCE)
            .try_concat()
            .await?;
        comments.sort_by_key(|comment| comment.id);
        let (own, others): (Vec<_>, Vec<_>) = comments.iter().partition(|it| it.user.login == *bot);
        let thread = |first: &wire::Comment| {
            let below = others.iter().filter(|it| it.id > first.id && it.line() == first.line());
            let replies = below.map(|it| comment(it)).collect();
            InlineComment { id: first.id, thread: None, body: first.body.clone(), replies }
        };
        Ok(own.into_iter().map(thread).collect())
    }

    /// The combined status is computed from one page alone, so this reads the whole history.
    pub(super) async fn runs_on(&self, commit: &str) -> Result<Vec<Run>, ForgeError> {
        // An open pull request whose commits are gone has no head.
        if commit.is_empty() {
            return Ok(Vec::new());
        }
        let statuses: Vec<wire::Status> =
            self.list(&format!("/commits/{commit}/statuses"), "&sort=highestindex").await?;
        let runs = statuses.into_iter().map(|status| Run {
            key: status.context.clone(),
            id: status.id,
            was_cancelled: status.was_cancelled(),
            ended_at: status.created_at,
            check: CommitStatus {
                state: status.state(),
                name: status.context,
                description: status.description,
                by: status.creator.map(|user| user.login),
            },
        });
        Ok(runs.collect())
    }

    /// The recent items of a list that has its newest first. `path` is whole, and ends in `?` or `&`.
    pub(super) async fn newest<T: DeserializeOwned>(
        &self,
        path: &str,
        is_recent: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, ForgeError> {
        let mut recent = Vec::new();
        for page in 1..=MAX_PAGES {
            let path = format!("{path}limit={PAGE_SIZE}&page={page}");
            let response = self.api.send(&self.credential, Method::GET, &path, None).await?;
            let items = response.json::<Option<Vec<T>>>()?.unwrap_or_default();
            let goes_on = items.last().is_some_and(&is_recent);
            recent.extend(items.into_iter().filter(&is_recent));
            if !goes_on {
                return Ok(recent);
            }
        }
        Err(too_long(path))
    }
}

/// Gitea dismisses a user's vote when they vote again. Its `stale` and `official` are not read:
/// the one lags behind a push, and the other is no permission check.
fn votes(reviews: &[wire::Review]) -> Vec<Vote> {
    let standing = reviews.iter().filter(|review| !review.dismissed);
    let votes = standing.filter_map(|review| {
        let kind = match review.state {
            ReviewState::Approved => VoteKind::Approval,
            ReviewState::RequestChanges => VoteKind::ChangesRequested,
            ReviewState::Pending | ReviewState::Other => return None,
        };
        let (id, by, at) = (review.id, review.user.login.clone(), review.submitted_at);
        Some((id, Vote { id, by, kind, commit: commit(&review.commit_id), at }))
    });
    votes.collect::<BTreeMap<_, _>>().into_values().collect()
}

fn comment(listed: &wire::Comment) -> Comment {
    Comment {
        id: listed.id,
        by: listed.user.login.clone(),
        body: listed.body.clone(),
        edited: listed.updated_at != Some(listed.created_at),
    }
}

fn commit(hex: &str) -> Option<CommitId> {
    (!hex.is_empty()).then(|| CommitId::new(hex))
}
