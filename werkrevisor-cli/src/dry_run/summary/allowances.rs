//! How many more commits each word of `[dependencies] allow` would pass.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use werkrevisor_core::config::Allow;
use werkrevisor_core::{RepoPath, Review, Verdict};

/// The reasons that a file loses once all its edits are allowed.
const LIFTED: [&str; 3] = ["dependency_change", "change_kind", "dangerous_path"];

/// YELLOW commits that would be GREEN, if all look-ups went well.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Gain {
    /// What is added to the list. With nothing, only the look-ups are missing.
    pub(crate) allow: BTreeSet<Allow>,
    pub(crate) commits: usize,
}

/// The words with which a YELLOW `review` would lack only the look-ups, if any do.
pub(crate) fn needed(
    review: &Review,
    lacking: &BTreeMap<RepoPath, BTreeSet<Allow>>,
) -> Option<BTreeSet<Allow>> {
    let reasons =
        review.reasons.iter().filter(|it| !it.is_hint() && it.code != "dependency_unverified");
    let words =
        reasons.map(|it| lacking.get(it.path.as_ref()?).filter(|_| LIFTED.contains(&&*it.code)));
    let words: Vec<_> =
        words.collect::<Option<_>>().filter(|_| review.verdict == Verdict::Yellow)?;
    Some(words.into_iter().flatten().copied().collect())
}

/// For the look-ups alone, for each word beyond them, and for all words together.
pub(super) fn gains<'a>(needed: impl Iterator<Item = &'a BTreeSet<Allow>> + Clone) -> Vec<Gain> {
    let all: BTreeSet<_> = needed.clone().flatten().copied().collect();
    let each = all.iter().map(|word| BTreeSet::from([*word]));
    let settings =
        [BTreeSet::new()].into_iter().chain(each).chain((all.len() > 1).then(|| all.clone()));
    let gain = |allow: BTreeSet<_>| {
        let commits = needed
            .clone()
            .filter(|it| it.is_subset(&allow) && it.is_empty() == allow.is_empty())
            .count();
        Gain { allow, commits }
    };
    settings.map(gain).filter(|it| it.commits > 0).collect()
}
