//! From GitHub's lists to the gate's view of a pull request.

use std::collections::{BTreeMap, HashSet};

use futures_util::future::{try_join, try_join4};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{
    Comment, ForgeError, InlineComment, Lifecycle, PullRequest, Vote, VoteKind,
};

use super::GitHub;
use super::wire::{self, ReviewState};
use crate::checks;
use crate::known::{Lists, or_read};

impl GitHub {
    pub(super) async fn read(&self, number: u64, known: Lists) -> Result<PullRequest, ForgeError> {
        let (pull, bot) = try_join(self.pull(number), self.bot()).await?;
        let known = known.at(&pull.head.sha);
        let reviews = async {
            let (reviews, on_lines) = try_join(
                self.list(&format!("/pulls/{number}/reviews")),
                self.list(&format!("/pulls/{number}/comments")),
            )
            .await?;
            Ok((votes(reviews, &bot), threads_of(&bot, on_lines)))
        };
        let comments =
            async { self.list(&format!("/issues/{number}/comments")).await.map(conversation) };
        let checks = async { self.runs_on(&pull.head.sha, "").await.map(checks::current) };
        let ((votes, inline_comments), comments, (checks, pushes), base_tip) = try_join4(
            or_read(known.reviews, reviews),
            or_read(known.comments, comments),
            or_read(known.checks, try_join(checks, self.pushes(number, &pull))),
            // The pull request's own `base.sha` lags behind.
            self.tip_of(&pull.base.branch),
        )
        .await?;
        let is_own = pull.head.repo.is_some_and(|it| it.full_name == pull.base.repo.full_name);
        Ok(PullRequest {
            number,
            url: pull.html_url,
            opened_at: Some(pull.created_at),
            lifecycle: match pull.state.as_str() {
                _ if pull.merged => Lifecycle::Merged,
                "open" => Lifecycle::Open,
                _ => Lifecycle::Closed,
            },
            merged_by: pull.merged_by.map(|user| user.login),
            draft: pull.draft,
            title: pull.title,
            description: pull.body.unwrap_or_default(),
            author: wire::login(pull.user),
            pushes,
            head_branch: is_own.then_some(pull.head.branch),
            head: CommitId::new(pull.head.sha),
            base_branch: pull.base.branch,
            recorded_base: Some(CommitId::new(pull.base.sha)),
            default_branch: pull.base.repo.default_branch,
            labels: pull.labels.into_iter().map(|label| label.name).collect(),
            votes,
            comments,
            inline_comments,
            checks,
            has_empty_pipeline: false,
            bot,
            base_tip,
        })
    }
}

/// GitHub lists every review for good, but only a user's last vote stands, and none if that one was
/// dismissed. All approvals of the bot are kept, so that each can be withdrawn.
fn votes(mut reviews: Vec<wire::Review>, bot: &Login) -> Vec<Vote> {
    // An id is given when a review is begun, which may be long before it is submitted.
    reviews.sort_by_key(|review| (review.submitted_at, review.id));
    let (mut voters, mut votes) = (HashSet::new(), Vec::new());
    for review in reviews.into_iter().rev() {
        let kind = match review.state {
            ReviewState::Approved => Some(VoteKind::Approval),
            ReviewState::ChangesRequested => Some(VoteKind::ChangesRequested),
            ReviewState::Dismissed => None,
            ReviewState::NoVote => continue,
        };
        let by = wire::login(review.user);
        let stands = voters.insert(by.as_str().to_ascii_lowercase()) || by == *bot;
        if let Some(kind) = kind
            && stands
        {
            votes.push(Vote {
                id: review.id,
                by,
                kind,
                commit: review.commit_id.map(CommitId::new),
                at: review.submitted_at,
            });
        }
    }
    votes.reverse();
    votes
}

fn conversation(comments: Vec<wire::Comment>) -> Vec<Comment> {
    let comments = comments.into_iter().map(|comment| Comment {
        id: comment.id,
        by: wire::login(comment.user),
        body: comment.body.unwrap_or_default(),
        edited: comment.updated_at != comment.created_at,
    });
    comments.collect()
}

fn threads_of(bot: &Login, comments: Vec<wire::Comment>) -> Vec<InlineComment> {
    let mut threads = BTreeMap::new();
    for comment in comments {
        threads
            .entry(comment.in_reply_to_id.unwrap_or(comment.id))
            .or_insert(Vec::new())
            .push(comment);
    }
    let own = threads.into_iter().filter_map(|(id, comments)| {
        let mut replies = conversation(comments);
        let first = replies.remove(replies.iter().position(|it| it.id == id)?);
        (first.by == *bot).then_some(InlineComment { id, thread: None, body: first.body, replies })
    });
    own.collect()
}
