//! Which change a result is about, and when two changes are the same patch.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::text;
use werkrevisor_core::{Change, CommitId, Content, FileChange, Side};

use crate::forge::PullRequest;

/// What is escaped of a path in a digest. Stored digests depend on it.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// What a verdict belongs to: one head, one base branch and one merge base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Revision {
    pub(crate) head: CommitId,
    pub(crate) base_branch: String,
    pub(crate) merge_base: Option<CommitId>,
    /// None for a change of which a part is unknown, and which is therefore like no other.
    patch: Option<Patch>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Patch {
    /// The digest of paths, modes and lines, which a clean rebase keeps.
    content: String,
    /// The digest of where the hunks stand.
    places: String,
}

impl Revision {
    pub(crate) fn of(pull_request: &PullRequest, change: &Change) -> Self {
        let hunks = change.files.iter().flat_map(FileChange::hunks);
        let places = hunks.fold(String::new(), |mut places, hunk| {
            let _ = write!(places, "{} ", hunk.range(Side::Old).start);
            places
        });
        Self {
            head: pull_request.head.clone(),
            base_branch: pull_request.base_branch.clone(),
            merge_base: change.base.clone(),
            patch: content_digest(change)
                .map(|content| Patch { content, places: text::digest(&[&places]) }),
        }
    }

    /// Whether `change` has its paths, modes and lines.
    pub(crate) fn has_content_of(&self, change: &Change) -> bool {
        self.patch
            .as_ref()
            .is_some_and(|patch| Some(&patch.content) == content_digest(change).as_ref())
    }

    /// Whether the pull request still has this head and base branch.
    pub(crate) fn fits(&self, pull_request: &PullRequest) -> bool {
        (&self.head, &self.base_branch) == (&pull_request.head, &pull_request.base_branch)
    }

    /// Whether both are the same patch into the same branch.
    pub(crate) fn has_patch_of(&self, other: &Self) -> bool {
        self.base_branch == other.base_branch && self.makes_the_edits_of(other)
    }

    /// Whether both are the same patch, into whichever branch.
    pub(crate) fn makes_the_edits_of(&self, other: &Self) -> bool {
        let is_same_patch = self.patch.as_ref().zip(other.patch.as_ref()).is_some_and(|(a, b)| {
            // Only a new base can move lines; else the edit went to another place that looks alike.
            a.content == b.content && (a.places == b.places || self.merge_base != other.merge_base)
        });
        is_same_patch || (&self.head, &self.merge_base) == (&other.head, &other.merge_base)
    }
}

fn content_digest(change: &Change) -> Option<String> {
    let files: Vec<_> = change.files.iter().map(file_digest).collect::<Option<_>>()?;
    change.exceeded.is_none().then(|| text::digest(&[&files.concat()]))
}

/// The digest of what happens to one file, without line numbers.
pub(crate) fn file_digest(file: &FileChange) -> Option<String> {
    let names: Vec<_> =
        file.names().map(|name| percent_encode(name.as_bytes(), ESCAPED).to_string()).collect();
    let [old_mode, new_mode] =
        [file.old_mode, file.new_mode].map(|mode| mode.map_or("", |mode| mode.as_str()));
    let header = [&names.join(" "), file.status.as_str(), old_mode, new_mode];
    let content = match &file.content {
        Content::Text(hunks) => hunks.iter().map(|hunk| hunk.body()).collect(),
        _ => vec![file.binary_id.as_deref()?],
    };
    Some(text::digest(&[&header[..], &content].concat()))
}
