//! What a stand-in for any forge knows. A [`Face`] gives it one forge's API.

mod repository;
mod stand_in;

use jiff::{SignedDuration, Timestamp};
pub use repository::Repository;
pub use stand_in::{Face, StandIn};

use super::stage::User;

pub const REPOSITORY: &str = "acme/shop";
pub const BOT_TOKEN: &str = "the-token-of-the-stand-in-bot";
pub const GATE: &str = "ai-review/gate";
pub const USERS: [User; 5] = [User::Bot, User::Author, User::Human, User::Stranger, User::Reader];

pub struct World {
    /// The address of the server, without a slash at the end.
    pub url: String,
    pub git: Repository,
    /// Number `n` is at index `n - 1`.
    pub pulls: Vec<Pull>,
    /// Every status that was ever set, oldest first.
    pub statuses: Vec<CommitStatus>,
    /// Whether `main` and `release` need the gate's status and the bot's approval.
    pub is_protected: bool,
    head_ref: fn(u64) -> String,
    last: Stamp,
}

/// Marks a thing or an event. A later one has a higher id and a later second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub id: u64,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Pull {
    pub number: u64,
    pub opened: Stamp,
    pub author: User,
    pub title: String,
    pub is_draft: bool,
    pub is_from_fork: bool,
    pub branch: String,
    pub base: String,
    /// Oldest first, and never empty: the first one made the branch.
    pub pushes: Vec<Push>,
    pub labels: Vec<String>,
    /// Oldest first, with those that no longer stand.
    pub votes: Vec<Vote>,
    /// The conversation and the comments on lines, oldest first.
    pub comments: Vec<Comment>,
    pub asked_to_review: Vec<User>,
    pub merge: Option<Merge>,
}

#[derive(Clone, Debug)]
pub struct Push {
    pub stamp: Stamp,
    pub by: User,
    pub commit: String,
}

#[derive(Clone, Debug)]
pub struct Vote {
    pub stamp: Stamp,
    pub by: User,
    /// Otherwise it requests changes.
    pub approves: bool,
    pub commit: String,
    pub withdrawn: Option<Stamp>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub stamp: Stamp,
    pub by: User,
    pub body: String,
    pub edited: Option<Stamp>,
    /// The path and the line, if it begins a thread there.
    pub anchor: Option<(String, u32)>,
    pub is_resolved: bool,
    /// The comment that begins its thread, if it is a reply.
    pub below: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct CommitStatus {
    pub stamp: Stamp,
    pub by: User,
    pub commit: String,
    pub context: String,
    /// `pending`, `success`, `failure`, or another word of the forge.
    pub state: String,
    pub description: String,
}

#[derive(Clone, Debug)]
pub struct Merge {
    pub stamp: Stamp,
    pub by: User,
    /// The tip of the base branch before it.
    pub onto: String,
    pub commit: String,
}

impl Pull {
    pub fn head(&self) -> &str {
        &self.pushes.last().unwrap().commit
    }

    pub fn standing_votes(&self) -> impl DoubleEndedIterator<Item = &Vote> {
        self.votes.iter().filter(|vote| vote.withdrawn.is_none())
    }
}

impl World {
    fn new(files: &[(&str, &str)], head_ref: fn(u64) -> String) -> Self {
        // The clock starts in the past, since it runs ahead by a second with each event.
        let start = Timestamp::from_second(Timestamp::now().as_second() - 600).unwrap();
        Self {
            url: String::new(),
            git: Repository::new(files),
            pulls: Vec::new(),
            statuses: Vec::new(),
            is_protected: true,
            head_ref,
            last: Stamp { id: 1000, at: start },
        }
    }

    pub fn stamp(&mut self) -> Stamp {
        self.last = Stamp { id: self.last.id + 1, at: self.last.at + SignedDuration::from_secs(1) };
        self.last
    }

    pub fn pull(&self, number: u64) -> &Pull {
        &self.pulls[number as usize - 1]
    }

    pub fn pull_mut(&mut self, number: u64) -> &mut Pull {
        &mut self.pulls[number as usize - 1]
    }

    /// Opens a pull request whose branch `by` has just pushed at `head`.
    pub fn open(&mut self, by: User, base: &str, head: &str, is_from_fork: bool) -> u64 {
        let number = self.pulls.len() as u64 + 1;
        let first = Push { stamp: self.stamp(), by, commit: head.into() };
        let opened = self.stamp();
        self.pulls.push(Pull {
            number,
            opened,
            author: by,
            title: "Change things".into(),
            is_draft: false,
            is_from_fork,
            branch: format!("topic/{number}"),
            base: base.into(),
            pushes: vec![first],
            labels: Vec::new(),
            votes: Vec::new(),
            comments: Vec::new(),
            asked_to_review: Vec::new(),
            merge: None,
        });
        self.publish_head(number);
        number
    }

    pub fn push(&mut self, by: User, number: u64, files: &[(&str, &str)]) {
        let commit = self.git.commit(Some(self.pull(number).head()), files);
        self.move_head(by, number, commit);
    }

    /// Brings the base's tip in, in the bot's name. It fails on a conflict.
    pub fn update(&mut self, number: u64, is_rebase: bool) -> Option<()> {
        let (base, head) = (&self.pull(number).base, self.pull(number).head());
        let commit = self.git.merge(base, head, &[head, base][usize::from(is_rebase)..])?;
        self.move_head(User::Bot, number, commit);
        Some(())
    }

    fn move_head(&mut self, by: User, number: u64, commit: String) {
        let stamp = self.stamp();
        self.pull_mut(number).pushes.push(Push { stamp, by, commit });
        self.publish_head(number);
    }

    fn publish_head(&self, number: u64) {
        let pull = self.pull(number);
        self.git.set_ref(&(self.head_ref)(number), pull.head());
        if !pull.is_from_fork {
            self.git.set_ref(&format!("refs/heads/{}", pull.branch), pull.head());
        }
    }

    /// Adds a vote for `commit`, which answers a request for a review. Earlier votes stay.
    pub fn vote(&mut self, by: User, number: u64, approves: bool, commit: &str) -> Vote {
        let vote =
            Vote { stamp: self.stamp(), by, approves, commit: commit.into(), withdrawn: None };
        let pull = self.pull_mut(number);
        pull.asked_to_review.retain(|user| *user != by);
        pull.votes.push(vote.clone());
        vote
    }

    /// Withdraws the standing votes that `which` picks, and tells how many those were.
    pub fn withdraw(&mut self, number: u64, which: impl Fn(&Vote) -> bool) -> usize {
        let stamp = self.stamp();
        let votes = self.pull_mut(number).votes.iter_mut();
        let picked = votes.filter(|vote| vote.withdrawn.is_none() && which(vote));
        picked.map(|vote| vote.withdrawn = Some(stamp)).count()
    }

    pub fn comment(
        &mut self,
        by: User,
        number: u64,
        body: &str,
        anchor: Option<(String, u32)>,
    ) -> Comment {
        let (stamp, body) = (self.stamp(), body.into());
        let comment =
            Comment { stamp, by, body, edited: None, anchor, is_resolved: false, below: None };
        self.pull_mut(number).comments.push(comment.clone());
        comment
    }

    pub fn comment_mut(&mut self, id: u64) -> Option<&mut Comment> {
        self.pulls.iter_mut().flat_map(|pull| &mut pull.comments).find(|it| it.stamp.id == id)
    }

    /// The comment after the edit, if there is one with this id.
    pub fn edit_comment(&mut self, id: u64, body: &str) -> Option<Comment> {
        let stamp = self.stamp();
        let comment = self.comment_mut(id)?;
        (comment.body, comment.edited) = (body.into(), Some(stamp));
        Some(comment.clone())
    }

    /// Tells whether there was a comment with this id.
    pub fn delete_comment(&mut self, id: u64) -> bool {
        let existed = self.comment_mut(id).is_some();
        self.pulls.iter_mut().for_each(|pull| pull.comments.retain(|it| it.stamp.id != id));
        existed
    }

    pub fn set_status(
        &mut self,
        by: User,
        commit: &str,
        [context, state, description]: [&str; 3],
    ) -> CommitStatus {
        let status = CommitStatus {
            stamp: self.stamp(),
            by,
            commit: commit.into(),
            context: context.into(),
            state: state.into(),
            description: description.into(),
        };
        self.statuses.push(status.clone());
        status
    }

    /// The latest status of this context, whoever set it.
    pub fn status(&self, commit: &str, context: &str) -> Option<&CommitStatus> {
        self.statuses.iter().rfind(|it| it.commit == commit && it.context == context)
    }

    /// Merges the head, or tells what stands against that.
    pub fn merge(&mut self, by: User, number: u64) -> Result<String, &'static str> {
        if let Some(obstacle) = self.obstacle(number) {
            return Err(obstacle);
        }
        let pull = self.pull(number);
        let onto = self.git.tip(&pull.base);
        let commit = self
            .git
            .merge(&pull.base, pull.head(), &[&onto, pull.head()])
            .ok_or("It has conflicts")?;
        self.git.set_ref(&format!("refs/heads/{}", pull.base), &commit);
        self.pull_mut(number).merge =
            Some(Merge { stamp: self.stamp(), by, onto, commit: commit.clone() });
        Ok(commit)
    }

    /// What the forge and the protection have against a merge.
    pub fn obstacle(&self, number: u64) -> Option<&'static str> {
        let pull = self.pull(number);
        let is_open = self.status(pull.head(), GATE).is_some_and(|it| it.state == "success");
        let is_approved = pull
            .standing_votes()
            .any(|vote| vote.by == User::Bot && vote.approves && vote.commit == pull.head());
        let obstacles = [
            (pull.merge.is_some(), "It is merged already"),
            (pull.is_draft, "It is still a draft"),
            (self.is_protected && !is_open, "A required status has not passed"),
            (self.is_protected && !is_approved, "A required approval is missing"),
        ];
        obstacles.into_iter().find(|(stands, _)| *stands).map(|(_, obstacle)| obstacle)
    }
}
