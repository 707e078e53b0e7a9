//! Telling which commit reverts which: by its message, or because it is the exact inverse.

use std::collections::{BTreeMap, HashMap};

use werkrevisor_core::{Change, Verdict};
use werkrevisor_gate::PatchHash;

use super::{Replayed, Reverted};

/// A way to name a commit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Handle {
    /// The first seven digits of its id.
    Id(String),
    Title(String),
    PullRequest(String),
    /// The hashes of its removed and of its added lines.
    Patch(PatchHash),
}

/// The names by which a commit is known, and those of the commits that it reverts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Footprint {
    own: Vec<Handle>,
    /// The surest first.
    reverts: Vec<Handle>,
}

impl Footprint {
    /// The footprint of a change that is one commit, with that commit's message.
    pub(crate) fn of(change: &Change) -> Self {
        let mut footprint = Self::default();
        footprint.own.extend(change.head.as_ref().and_then(|id| id_handle(id.as_str())));
        let message = || [change.title.as_str()].into_iter().chain(change.description.lines());
        footprint.reverts.extend(message().filter_map(named_as_reverted));

        if let Some(patch) = PatchHash::of(change) {
            footprint.own.push(Handle::Patch(patch));
            footprint.reverts.push(Handle::Patch(patch.reverted()));
        }

        // A merge commit has the pull request's title as the first line of its body.
        let (title, number) = match change.title.strip_prefix("Merge pull request #") {
            Some(rest) => {
                (change.description.lines().next().unwrap_or_default(), rest.split(' ').next())
            }
            None => split_number(&change.title),
        };
        footprint.own.extend(number.map(|number| Handle::PullRequest(number.to_owned())));
        footprint.own.extend((!title.is_empty()).then(|| Handle::Title(title.to_owned())));
        let quoted = title.strip_prefix("Revert \"").and_then(|rest| rest.strip_suffix('"'));
        footprint.reverts.extend(quoted.map(|quoted| match split_number(quoted) {
            (_, Some(number)) => Handle::PullRequest(number.to_owned()),
            (title, None) => Handle::Title(title.to_owned()),
        }));
        footprint
    }
}

/// What git's `This reverts commit ID.` or a forge's `Reverts owner/name#12` names.
fn named_as_reverted(line: &str) -> Option<Handle> {
    if let Some((_, rest)) = line.split_once("reverts commit ") {
        return id_handle(rest);
    }
    let (_, number) = line.strip_prefix("Reverts ")?.trim_end().split_once('#')?;
    Some(Handle::PullRequest(number.to_owned()))
}

fn id_handle(text: &str) -> Option<Handle> {
    Some(Handle::Id(text.get(..7)?.to_owned()))
}

/// `Title (#12)` as its title and its number.
fn split_number(title: &str) -> (&str, Option<&str>) {
    let split = title.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (#"));
    split.map_or((title, None), |(title, number)| (title, Some(number)))
}

/// The GREEN commits among `replayed`, which is ordered from new to old, that a later one reverts.
pub(crate) fn of_green_commits(replayed: &[Replayed]) -> Vec<Reverted> {
    let mut earlier = HashMap::<&Handle, usize>::new();
    let mut reverted = BTreeMap::new();
    for (index, it) in replayed.iter().enumerate().rev() {
        let named =
            it.footprint.reverts.iter().filter_map(|handle| Some((handle, *earlier.get(handle)?)));
        // One commit can name several by id. Any other sign counts only if there is no surer one.
        let targets =
            named.enumerate().filter(|(n, (handle, _))| *n == 0 || matches!(handle, Handle::Id(_)));
        for (_, (_, target)) in targets {
            reverted.entry(target).or_insert(&it.commit.id);
        }
        earlier.extend(it.footprint.own.iter().map(|handle| (handle, index)));
    }
    let green =
        reverted.into_iter().filter(|(index, _)| replayed[*index].review.verdict == Verdict::Green);
    green
        .map(|(index, by)| Reverted { commit: replayed[index].commit.clone(), by: by.clone() })
        .collect()
}
