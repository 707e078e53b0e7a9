//! Votes. On GitLab they have neither an id nor a commit, so each takes the id of its system note
//! and the head of the diff version that was current when it was given.

use std::collections::BTreeMap;

use jiff::Timestamp;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{Vote, VoteId, VoteKind};

use super::wire::{Approval, Note, ReviewState, Reviewer, User, Version};

const APPROVED: &str = "approved this merge request";
const UNAPPROVED: &str = "unapproved this merge request";
const REQUESTED_CHANGES: &str = "requested changes";

/// The id of a vote that GitLab has not noted yet. It writes the note in the background.
const NOT_NOTED: VoteId = 0;

/// A vote that stands, and when it was given.
pub(super) struct Ballot {
    id: VoteId,
    by: Login,
    kind: VoteKind,
    time: Option<Timestamp>,
}

impl Ballot {
    fn new(user: &User, kind: VoteKind, note: Option<&Note>) -> Self {
        Self {
            id: note.map_or(NOT_NOTED, |note| note.id),
            by: user.username.clone(),
            kind,
            time: note.map(|note| note.created_at),
        }
    }

    pub(super) fn into_vote(self, versions: &[Version]) -> Vote {
        // A version of the same instant is one that the voter cannot have read.
        let seen = versions
            .iter()
            .filter(|version| self.time.is_some_and(|time| version.created_at < time))
            .max_by_key(|version| version.created_at);
        let commit = seen.and_then(|version| version.head_commit_sha.clone());
        Vote { id: self.id, by: self.by, kind: self.kind, commit, at: self.time }
    }
}

/// At most one ballot for each user, oldest first. `notes` are oldest first too.
pub(super) fn ballots(
    notes: &[&Note],
    approvals: &[Approval],
    reviewers: &[Reviewer],
    bot: &User,
) -> Vec<Ballot> {
    let (mut approved, mut objected) = (BTreeMap::new(), BTreeMap::new());
    for &note in notes.iter().filter(|note| note.system) {
        let user = note.author.id;
        match note.body.trim() {
            APPROVED => {
                objected.remove(&user);
                approved.insert(user, note)
            }
            UNAPPROVED => approved.remove(&user),
            REQUESTED_CHANGES => objected.insert(user, note),
            _ => None,
        };
    }

    // An author can reset a reviewer's state, by removing them or asking again. The note stays.
    let mut ballots: BTreeMap<_, _> = objected
        .into_iter()
        .map(|(user, note)| {
            (user, Ballot::new(&note.author, VoteKind::ChangesRequested, Some(note)))
        })
        .collect();
    for reviewer in reviewers.iter().filter(|it| it.state == ReviewState::RequestedChanges) {
        ballots
            .entry(reviewer.user.id)
            .or_insert_with(|| Ballot::new(&reviewer.user, VoteKind::ChangesRequested, None));
    }
    for Approval { user, approved_at } in approvals {
        let note = approved.get(&user.id).copied();
        // A human's approval waits for its id. The bot's must show, so that it can be withdrawn.
        if note.is_some() || user.id == bot.id {
            let mut ballot = Ballot::new(user, VoteKind::Approval, note);
            // A push may have come between the approval and its note.
            ballot.time = ballot.time.into_iter().chain(*approved_at).min();
            ballots.entry(user.id).or_insert(ballot);
        }
    }
    let mut ballots: Vec<_> = ballots.into_values().collect();
    ballots.sort_by_key(|ballot| (ballot.id == NOT_NOTED, ballot.id));
    ballots
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::CommitId;

    use super::*;

    const BOT: u64 = 1;
    const HUMAN: u64 = 2;

    fn user(id: u64) -> User {
        User { id, username: format!("user-{id}").into() }
    }

    fn at(second: u64) -> Timestamp {
        Timestamp::from_second(second.try_into().unwrap()).unwrap()
    }

    /// A system note whose id is its second.
    fn note(second: u64, by: u64, body: &str) -> Note {
        Note {
            id: second,
            kind: None,
            body: body.into(),
            author: user(by),
            system: true,
            created_at: at(second),
            updated_at: None,
        }
    }

    fn approval(by: u64, second: Option<u64>) -> Approval {
        Approval { user: user(by), approved_at: second.map(at) }
    }

    /// The votes, where `old` was pushed in second 10 and `new` in second 20.
    fn votes(notes: &[Note], approvals: &[Approval], reviewers: &[Reviewer]) -> Vec<String> {
        let versions = [("new", 20), ("old", 10)].map(|(head, second)| Version {
            head_commit_sha: Some(CommitId::new(head)),
            created_at: at(second),
        });
        ballots(&notes.iter().collect::<Vec<_>>(), approvals, reviewers, &user(BOT))
            .into_iter()
            .map(|ballot| ballot.into_vote(&versions))
            .map(|vote| format!("{} {:?} {}", vote.id, vote.kind, vote.commit.unwrap_or_default()))
            .collect()
    }

    #[test]
    fn an_approval_is_for_the_head_that_was_there_before_it() {
        for (second, expected) in [(15, "old"), (20, "old"), (21, "new")] {
            let votes = votes(&[note(second, HUMAN, APPROVED)], &[approval(HUMAN, None)], &[]);
            assert_eq!(votes, [format!("{second} Approval {expected}")]);
        }
    }

    #[test]
    fn a_push_between_an_approval_and_its_note_gains_nothing() {
        let votes = votes(&[note(21, HUMAN, APPROVED)], &[approval(HUMAN, Some(19))], &[]);
        assert_eq!(votes, ["21 Approval old"]);
    }

    #[test]
    fn a_note_without_its_approval_is_no_vote() {
        assert!(votes(&[note(21, HUMAN, APPROVED)], &[], &[]).is_empty());
    }

    #[test]
    fn a_comment_cannot_pose_as_the_note_of_an_approval() {
        let notes =
            [note(15, HUMAN, APPROVED), Note { system: false, ..note(25, HUMAN, APPROVED) }];
        assert_eq!(votes(&notes, &[approval(HUMAN, None)], &[]), ["15 Approval old"]);
    }

    #[test]
    fn only_the_bots_approval_shows_before_its_note() {
        let notes = [note(21, HUMAN, APPROVED), note(22, HUMAN, UNAPPROVED)];
        let approvals = [approval(HUMAN, Some(23)), approval(BOT, Some(23))];
        assert_eq!(votes(&notes, &approvals, &[]), ["0 Approval new"]);
    }

    #[test]
    fn a_request_for_changes_stands_until_the_same_user_approves() {
        let approvals = [approval(HUMAN, None)];
        let mut notes = vec![note(11, HUMAN, APPROVED), note(12, HUMAN, REQUESTED_CHANGES)];
        assert_eq!(votes(&notes, &approvals, &[]), ["12 ChangesRequested old"]);
        notes.push(note(23, HUMAN, APPROVED));
        assert_eq!(votes(&notes, &approvals, &[]), ["23 Approval new"]);
    }

    #[test]
    fn a_reviewers_state_objects_without_a_note() {
        let reviewer = Reviewer { user: user(HUMAN), state: ReviewState::RequestedChanges };
        assert_eq!(votes(&[], &[], &[reviewer]), ["0 ChangesRequested "]);
    }
}
