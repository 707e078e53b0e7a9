//! From GitHub's lists to the gate's view of a pull request.

use std::collections::{BTreeMap, HashSet};

use futures_util::future::{try_join, try_join5};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{
    Comment, CommitStatus, ForgeError, InlineComment, Lifecycle, PullRequest, StatusState, Vote,
    VoteKind,
};

use super::GitHub;
use super::wire::{self, ReviewState};
use crate::http::encoded;

impl GitHub {
    pub(super) async fn read(&self, number: u64) -> Result<PullRequest, ForgeError> {
        let (pull, bot) = try_join(self.pull(number), self.bot()).await?;
        let (reviews, comments, on_lines, checks, pushers) = try_join5(
            self.list(&format!("/pulls/{number}/reviews")),
            self.list(&format!("/issues/{number}/comments")),
            self.list(&format!("/pulls/{number}/comments")),
            self.checks(&pull.head.sha),
            self.pushers(number, &pull),
        )
        .await?;

        Ok(PullRequest {
            number,
            url: pull.html_url,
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
            pushers,
            head: CommitId::new(pull.head.sha),
            base_branch: pull.base.branch,
            recorded_base: Some(CommitId::new(pull.base.sha)),
            default_branch: pull.base.repo.default_branch,
            labels: pull.labels.into_iter().map(|label| label.name).collect(),
            votes: votes(reviews, &bot),
            comments: conversation(comments),
            inline_comments: threads_of(&bot, on_lines),
            checks,
            bot,
            base_tip: None,
        })
    }

    /// The combined status would be shorter, but does not tell who set each one.
    async fn checks(&self, commit: &str) -> Result<Vec<CommitStatus>, ForgeError> {
        let commit = format!("/commits/{}", encoded(commit));
        let mut runs = Vec::new();
        let (statuses, ()) = try_join(
            self.list(&format!("{commit}/statuses")),
            self.each_page(&format!("{}{commit}/check-runs", self.repo), "", |page| {
                runs.extend(page.json::<wire::CheckRuns>()?.check_runs);
                Ok(true)
            }),
        )
        .await?;
        Ok(latest_checks(statuses, runs))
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
    comments
        .into_iter()
        .filter(|it| it.in_reply_to_id.is_none())
        .filter(|it| it.user.as_ref().is_some_and(|user| user.login == *bot))
        .map(|it| InlineComment { id: it.id, thread: None, body: it.body.unwrap_or_default() })
        .collect()
}

/// Statuses and each App's check runs are apart on GitHub, so that one does not replace another of
/// its name. The latest of each source counts, and among those the worst.
fn latest_checks(
    mut statuses: Vec<wire::Status>,
    mut runs: Vec<wire::CheckRun>,
) -> Vec<CommitStatus> {
    statuses.sort_by_key(|status| status.id);
    runs.sort_by_key(|run| run.id);
    let statuses = statuses.into_iter().rev().map(|status| (None, of_status(status)));
    let runs = runs.into_iter().rev().map(of_run);
    let runs = runs.map(|run| (Some(run.by.clone().unwrap_or_default().to_string()), run));
    let (mut seen, mut by_name) = (HashSet::new(), BTreeMap::<_, CommitStatus>::new());
    for (source, check) in statuses.chain(runs) {
        let name = check.name.to_lowercase();
        let is_latest = seen.insert((source, name.clone()));
        if is_latest && by_name.get(&name).is_none_or(|other| check.state > other.state) {
            by_name.insert(name, check);
        }
    }
    by_name.into_values().collect()
}

fn of_status(status: wire::Status) -> CommitStatus {
    let state = match status.state.as_str() {
        "success" => StatusState::Success,
        "pending" => StatusState::Pending,
        "error" => StatusState::Error,
        _ => StatusState::Failure,
    };
    let (description, by) = (status.description, status.creator.map(|user| user.login));
    CommitStatus { name: status.context, state, description: description.unwrap_or_default(), by }
}

fn of_run(run: wire::CheckRun) -> CommitStatus {
    let state = match run.conclusion.as_deref() {
        _ if run.status != "completed" => StatusState::Pending,
        Some("success") => StatusState::Success,
        Some("neutral" | "skipped") => StatusState::Neutral,
        _ => StatusState::Failure,
    };
    let by = run.app.and_then(|app| app.slug).map(|slug| wire::app_login(&slug));
    CommitStatus { name: run.name, state, description: run.output.title.unwrap_or_default(), by }
}
