//! A medium or high finding holds a pull request until it is fixed or a human releases it.
//!
//! The judge can be talked down by what the author wrote, and a second review may miss what the
//! first one found. So neither its colour nor its absence from a later review frees a finding.
//! The same goes for a critical finding on lines that a model's probe or reading brought about, and
//! for what the model says of the change as a whole.
//!
//! A fix takes two witnesses, since each alone can be fooled: the model says so, and git shows that
//! the finding's lines or those of the fix have changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::internal::{codes, text};
use werkrevisor_core::{
    Change, CommitId, Earlier, FileChange, Finding, Kind, LineKind, MAX_FILE_BYTES, ReadError,
    Recommendation, RepoPath, Review, Side, Snapshot, Source,
};

use super::fix::Fix;
use super::lines::Lines;
use super::revision::file_digest;

/// The state may have to fit into a comment.
const MAX_ANCHOR_FILES: usize = 50;
const MAX_DETAIL_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hold {
    /// The finding's id.
    pub(crate) id: String,
    pub(crate) title: String,
    /// What the model needs to know it again.
    #[serde(default)]
    pub(crate) detail: String,
    pub(crate) path: Option<RepoPath>,
    anchor: Anchor,
    /// The head that it was last raised on.
    #[serde(default)]
    pub(crate) since: Option<CommitId>,
    pub(crate) dismissed: bool,
    /// The approver's reason for that.
    #[serde(default)]
    pub(crate) dismissal: String,
    /// Who approved a result that showed it. That releases it for as long as the approval stands.
    pub(crate) approved_by: Option<Login>,
    /// The same for the dashboard: the name of the result that was approved there.
    #[serde(default)]
    pub(crate) approved_with: Option<String>,
    /// Whether its code was gone from what was approved. Then the approval does not cover its return.
    #[serde(default)]
    pub(crate) was_approved_in_absence: bool,
    /// Whether its code is gone from the latest head that was reviewed.
    #[serde(default)]
    pub(crate) is_absent: bool,
    /// The code of one that names none: the diffs that it was raised on.
    #[serde(default)]
    raised_on: Option<Anchor>,
    /// Whether it is fixed. It is kept, because a later push can undo that.
    pub(crate) dormant: bool,
    /// The place of the fix, if the model named one.
    #[serde(default)]
    fix: Option<Fix>,
    /// Whether the fix has left its own lines as they were.
    #[serde(default)]
    is_fixed_elsewhere: bool,
}

/// The code that a hold is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Anchor {
    /// Lines at the head.
    Present(Lines),
    /// Lines that the change removes.
    Removed(Lines),
    /// The whole diff of its file, for a finding that fits no lines.
    Diff(String),
    /// The digests of the diffs of these files, until one of them changes.
    Diffs(BTreeMap<RepoPath, String>),
    /// It names no code at all.
    Nothing,
}

fn short_digest(file: &FileChange) -> Option<String> {
    file_digest(file).map(|digest| format!("{digest:.16}"))
}

fn removed_lines(file: &FileChange) -> impl Iterator<Item = (u32, &str)> {
    file.lines()
        .filter(|line| line.kind == LineKind::Removed)
        .filter_map(|line| Some((line.old?, line.text)))
}

impl Hold {
    pub(crate) fn new(finding: &Finding, change: &Change, source: &dyn Source) -> Self {
        let file = finding.path.as_ref().and_then(|path| change.file_named(path));
        let path = file.map(|file| &file.path).or(finding.path.as_ref());
        let range = if finding.unplaced { None } else { finding.start_line.zip(finding.end_line) };
        let on_lines = range.and_then(|(start, end)| match finding.side {
            Side::New => {
                let text = source.read_one(Snapshot::Head, path?, MAX_FILE_BYTES).ok()?;
                let lines = (1..=end).zip(text.lines()).filter(|(number, _)| *number >= start);
                Lines::of(lines.map(|(_, line)| line)).map(Anchor::Present)
            }
            Side::Old => {
                let lines =
                    removed_lines(file?).filter(|(number, _)| (start..=end).contains(number));
                Lines::of(lines.map(|(_, line)| line)).map(Anchor::Removed)
            }
        });
        let anchor = on_lines.or_else(|| file_digest(file?).map(Anchor::Diff));
        Self::of(
            finding.id.clone(),
            [&finding.title, &finding.detail],
            path.cloned(),
            change,
            anchor.unwrap_or(Anchor::Nothing),
        )
    }

    /// Those for what the model says of the whole change.
    pub(crate) fn of_opinions(review: &Review, change: &Change) -> Vec<Self> {
        let id = |name: &str| format!("{:.12}", text::digest(&[name]));
        let concerns = review
            .reasons
            .iter()
            .filter(|it| it.is(&codes::MODEL_SECURITY_CONCERN) || it.is(&codes::MODEL_RISK_HIGH));
        // A risk or an advice alone says nothing that could be fixed.
        let titles = Vec::from_iter(review.findings.iter().map(|it| it.title.as_str())).join("; ");
        let findings =
            if titles.is_empty() { titles } else { format!("That review also found: {titles}") };
        let is_docs = |path: &RepoPath| {
            review.files.iter().any(|it| it.path == *path && it.kind == Kind::Docs)
        };
        let has_code = change.files.iter().any(|file| !is_docs(&file.path));
        let diffs = || {
            let meant = change.files.iter().filter(|file| !(has_code && is_docs(&file.path)));
            let digests =
                meant.take(MAX_ANCHOR_FILES).map(|it| Some((it.path.clone(), short_digest(it)?)));
            Anchor::Diffs(digests.flatten().collect())
        };
        let mut holds = Vec::from_iter(concerns.map(|it| {
            let detail = if it.is(&codes::MODEL_RISK_HIGH) { &findings } else { &it.message };
            let hold =
                Self::of(id(&it.key()), [&it.message, detail], None, change, Anchor::Nothing);
            Self { raised_on: Some(diffs()), ..hold }
        }));
        if review.recommendation == Some(Recommendation::ChangesRequired) {
            let title = "the model recommends changes before a merge";
            holds.push(Self::of(id(title), [title, &findings], None, change, diffs()));
        }
        holds
    }

    fn of(
        id: String,
        [title, detail]: [&str; 2],
        path: Option<RepoPath>,
        change: &Change,
        anchor: Anchor,
    ) -> Self {
        let title = text::shorten(title, 100).into_owned();
        let detail = if detail == title { "" } else { detail };
        Self {
            id,
            title,
            detail: text::shorten(detail, MAX_DETAIL_CHARS).into_owned(),
            path,
            anchor,
            since: change.head.clone(),
            dismissed: false,
            dismissal: String::new(),
            approved_by: None,
            approved_with: None,
            was_approved_in_absence: false,
            is_absent: false,
            raised_on: None,
            dormant: false,
            fix: None,
            is_fixed_elsewhere: false,
        }
    }

    /// What the model is told of it.
    pub(crate) fn as_earlier(&self, change: &Change) -> Earlier {
        let mut earlier = Earlier::default();
        (earlier.id, earlier.title, earlier.detail) =
            (self.id.clone(), self.title.clone(), self.detail.clone());
        earlier.path = self
            .path
            .as_ref()
            .map(|path| change.file_named(path).map_or(path, |file| &file.path).clone());
        earlier.dismissal = self.dismissed.then(|| self.dismissal.clone());
        earlier
    }

    /// Whether it was fixed, and `change` does not undo that.
    pub(crate) fn stays_fixed(&self, change: &Change, source: &dyn Source) -> bool {
        self.dormant
            && self.fix.as_ref().is_none_or(|it| it.is_there(source))
            && (self.is_fixed_elsewhere || !self.has(&self.anchor, change, source))
    }

    /// Takes in that the model calls it fixed, perhaps by `fix`.
    pub(crate) fn confirm(&mut self, fix: Option<Fix>, change: &Change, source: &dyn Source) {
        self.is_fixed_elsewhere = self.has(&self.anchor, change, source);
        self.dormant = fix.is_some() || !self.is_fixed_elsewhere;
        self.fix = fix;
    }

    /// Goes along with the bot's own update, which may change a diff's context but fixes nothing.
    pub(crate) fn follow(&mut self, updated: &Change) {
        match self.raised_on.as_mut().unwrap_or(&mut self.anchor) {
            _ if self.dormant || self.is_absent => {}
            Anchor::Diff(digest) => {
                let file = self.path.as_ref().and_then(|path| updated.file_named(path));
                *digest = file.and_then(file_digest).unwrap_or_else(|| digest.clone());
            }
            Anchor::Diffs(diffs) => {
                let now = diffs.keys().filter_map(|path| {
                    Some((path.clone(), short_digest(updated.file_named(path)?)?))
                });
                *diffs = now.collect();
            }
            Anchor::Present(_) | Anchor::Removed(_) | Anchor::Nothing => {}
        }
    }

    /// Names the lines, so that a finding that a later review words differently is known again.
    pub(crate) fn place(&self) -> String {
        match &self.anchor {
            Anchor::Present(lines) | Anchor::Removed(lines) => {
                let path = self.path.as_ref().map_or("", RepoPath::as_str);
                format!("{:.16}", text::digest(&[path, &lines.digest]))
            }
            Anchor::Diff(_) | Anchor::Diffs(_) | Anchor::Nothing => self.id.clone(),
        }
    }

    /// Notes whether its code is in the `change` that has just been reviewed.
    pub(crate) fn look_for_its_code(&mut self, change: &Change, source: &dyn Source) {
        self.is_absent = !self.has(self.raised_on.as_ref().unwrap_or(&self.anchor), change, source);
    }

    /// Whether `anchor` is still in `change`. Lines that moved to another file have not changed.
    fn has(&self, anchor: &Anchor, change: &Change, source: &dyn Source) -> bool {
        let in_any_file = |found: &dyn Fn(&FileChange) -> bool| {
            change.exceeded.is_some() || change.files.iter().any(found)
        };
        match (anchor, &self.path) {
            (Anchor::Present(lines), Some(path)) => {
                let path = change.file_named(path).map_or(path, |file| &file.path);
                let in_own_file = match source.read_one(Snapshot::Head, path, MAX_FILE_BYTES) {
                    Ok(text) => lines.occur_in(text.lines()),
                    Err(error) => error != ReadError::NotFound,
                };
                in_own_file
                    || in_any_file(&|file| lines.occur_in(file.added_lines().map(|(_, line)| line)))
            }
            (Anchor::Removed(lines), _) => {
                in_any_file(&|file| lines.occur_in(removed_lines(file).map(|(_, line)| line)))
            }
            (Anchor::Diff(digest), _) => {
                in_any_file(&|file| file_digest(file).as_ref() == Some(digest))
            }
            (Anchor::Diffs(diffs), _) => diffs.iter().all(|(path, digest)| {
                change.exceeded.is_some()
                    || change.file_named(path).and_then(short_digest).as_ref() == Some(digest)
            }),
            (Anchor::Present(_) | Anchor::Nothing, _) => true,
        }
    }
}
