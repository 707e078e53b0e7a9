//! Reading merge requests and people.

use futures_util::future::{try_join3, try_join5};
use reqwest::{Method, StatusCode};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{
    Comment, ForgeError, InlineComment, Lifecycle, Merge, OpenPullRequest, PullRequest, Push,
    VoteKind,
};

use super::wire::{self, Discussion, MergeRequest, Note, NoteKind, RequestState};
use super::{GitLab, quick_actions, votes};
use crate::http::encoded;

impl GitLab {
    pub(super) async fn read(&self, number: u64) -> Result<PullRequest, ForgeError> {
        let (request, project, bot) =
            try_join3(self.merge_request(number), self.project(), self.bot()).await?;
        let head = request.sha.clone().ok_or_else(|| {
            ForgeError::Unavailable(format!(
                "GitLab does not know the head of merge request {number} yet; run again later"
            ))
        })?;
        let (discussions, approvals, reviewers, (checks, has_empty_pipeline), base_tip) =
            try_join5(
                self.list::<Discussion>(&self.request_path(number, "/discussions")),
                self.approvals(number),
                self.list(&self.request_path(number, "/reviewers")),
                self.checks(&request, &head),
                self.tip_of(&request.target_branch),
            )
            .await?;
        let mut notes: Vec<_> = discussions.iter().flat_map(|thread| &thread.notes).collect();
        notes.sort_by_key(|note| note.id);
        let ballots = votes::ballots(&notes, &approvals, &reviewers, bot);
        // Read after the votes, so that no vote is for a version that the list lacks.
        let versions = match ballots.as_slice() {
            [] => Vec::new(),
            _ => self.list(&self.request_path(number, "/versions")).await?,
        };

        let mut votes: Vec<_> =
            ballots.into_iter().map(|ballot| ballot.into_vote(&versions)).collect();
        // Without its commit, a human's approval would pass for one of the head.
        votes.retain(|vote| {
            vote.commit.is_some() || vote.kind != VoteKind::Approval || vote.by == bot.username
        });
        Ok(PullRequest {
            number,
            head_branch: request.own_branch().map(str::to_owned),
            url: request.web_url,
            opened_at: request.created_at,
            lifecycle: match request.state {
                RequestState::Opened | RequestState::Locked => Lifecycle::Open,
                RequestState::Merged => Lifecycle::Merged,
                RequestState::Closed => Lifecycle::Closed,
            },
            merged_by: request.merge_user.map(|user| user.username),
            draft: request.draft,
            title: request.title,
            description: request.description.unwrap_or_default(),
            author: request.author.username,
            pushes: pushes(&notes),
            bot: bot.username.clone(),
            head,
            base_branch: request.target_branch,
            recorded_base: request.diff_refs.and_then(|refs| refs.base_sha),
            default_branch: project.default_branch.unwrap_or_default(),
            labels: request.labels,
            votes,
            comments: notes
                .iter()
                .filter(|it| it.kind != Some(NoteKind::OnLine))
                .filter_map(|it| comment(it))
                .collect(),
            inline_comments: discussions
                .iter()
                .filter_map(|thread| inline_comment(thread, bot))
                .collect(),
            checks,
            has_empty_pipeline,
            base_tip,
        })
    }

    pub(super) async fn approvals(&self, number: u64) -> Result<Vec<wire::Approval>, ForgeError> {
        let approvals: wire::Approvals = self.get(&self.request_path(number, "/approvals")).await?;
        Ok(approvals.approved_by)
    }

    pub(super) async fn open_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        let path = self.project_path("/merge_requests?state=opened&sort=asc");
        let requests = self.list::<MergeRequest>(&path).await?;
        let open = requests.into_iter().filter_map(|request| {
            Some(OpenPullRequest {
                number: request.iid,
                head: request.sha?,
                base_branch: request.target_branch,
                draft: request.draft,
                title: request.title,
                updated: request.updated_at,
            })
        });
        Ok(open.collect())
    }

    pub(super) async fn tip_of(&self, branch: &str) -> Result<Option<CommitId>, ForgeError> {
        let path = self.project_path(&format!("/repository/branches/{}", encoded(branch)));
        Ok(self.get_if_visible::<wire::Branch>(&path).await?.map(|it| it.commit.id))
    }

    pub(super) async fn note_merge(&self, merged: MergeRequest) -> Result<Merge, ForgeError> {
        let bot = self.bot().await?;
        let is_by_the_bot = merged.merge_user.is_some_and(|user| user.id == bot.id);
        // A fast-forward makes no commit of its own.
        let commit = merged.merge_commit_sha.or(merged.squash_commit_sha).or(merged.sha);
        Ok(self.merges.keep(merged.iid, Merge { is_by_the_bot, commit, at: merged.merged_at }))
    }

    pub(super) async fn user(&self, login: &Login) -> Result<Option<wire::User>, ForgeError> {
        let path = format!("/users?username={}", encoded(login.as_str()));
        let users: Vec<wire::User> = self.get(&path).await?;
        Ok(users.into_iter().find(|user| user.username == *login))
    }

    /// The level of the user's highest role, from groups too; `None` if the bot may not ask.
    pub(super) async fn access_level(&self, user: &wire::User) -> Result<Option<u32>, ForgeError> {
        let path = self.project_path(&format!("/members/all/{}", user.id));
        let response = self.send(Method::GET, &path, None).await?;
        Ok(match response.status {
            StatusCode::FORBIDDEN => None,
            StatusCode::NOT_FOUND => Some(0),
            _ => {
                let member: wire::Member = response.json()?;
                Some(if member.state == "active" { member.access_level } else { 0 })
            }
        })
    }
}

/// GitLab notes each push to an open merge request in the pusher's name.
fn pushes(notes: &[&Note]) -> Vec<Push> {
    let noted = notes.iter().filter(|note| note.system && tells_of_a_push(&note.body));
    noted.map(|note| Push { by: note.author.username.clone(), commit: None }).collect()
}

fn tells_of_a_push(body: &str) -> bool {
    let mut words = body.split_whitespace();
    match (words.next(), words.next(), words.next()) {
        (Some("added"), Some(count), Some("commit" | "commits")) => count.parse::<u64>().is_ok(),
        (Some("restored"), Some("source"), Some("branch")) => true,
        _ => false,
    }
}

fn comment(note: &Note) -> Option<Comment> {
    (!note.system).then(|| Comment {
        id: note.id,
        by: note.author.username.clone(),
        body: quick_actions::restored(&note.body),
        edited: note.updated_at != Some(note.created_at),
    })
}

fn inline_comment(thread: &Discussion, bot: &wire::User) -> Option<InlineComment> {
    let (note, replies) = thread.notes.split_first()?;
    (!note.system && note.kind == Some(NoteKind::OnLine) && note.author.id == bot.id).then(|| {
        InlineComment {
            id: note.id,
            thread: Some(thread.id.clone()),
            body: quick_actions::restored(&note.body),
            replies: replies.iter().filter_map(comment).collect(),
        }
    })
}
