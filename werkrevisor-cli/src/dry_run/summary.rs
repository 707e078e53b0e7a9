//! What the rules would have said about merged history.

pub(super) mod allowances;
mod reverts;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) use reverts::Footprint;
use serde::Serialize;
use werkrevisor_core::config::Allow;
use werkrevisor_core::{CommitId, Reason, RepoPath, Review, Verdict};

/// How many commits have each colour. Every colour is present.
pub(crate) type Counts = BTreeMap<Verdict, usize>;

/// One commit of the history, reviewed against its first parent.
#[derive(Clone, Debug)]
pub(crate) struct Replayed {
    pub(crate) commit: Titled,
    /// What tells whether it reverts another commit.
    pub(crate) footprint: Footprint,
    pub(crate) review: Review,
    /// The words of `[dependencies] allow` with which it would pass.
    pub(crate) passes_with: Option<BTreeSet<Allow>>,
    /// Its review under the config to compare with.
    pub(crate) compared: Option<Review>,
}

/// A commit as a report names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Titled {
    #[serde(rename = "commit")]
    pub(crate) id: CommitId,
    /// The subject of its message, redacted.
    pub(crate) title: String,
}

/// A commit that could not be replayed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Skipped {
    #[serde(flatten)]
    pub(crate) commit: Titled,
    pub(crate) cause: String,
}

/// The result of a dry run. Serialized, it is the JSON report.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct DryRun {
    /// The version of the JSON format.
    pub(crate) schema: u32,
    /// How many commits have each colour.
    pub(crate) counts: Counts,
    /// The review of each commit, newest first.
    pub(crate) reviews: Vec<Review>,
    /// The commits that could not be replayed.
    pub(crate) skipped: Vec<Skipped>,
    /// The commits that are worse than YELLOW.
    #[serde(skip)]
    pub(crate) blocked: Vec<(Titled, Reason)>,
    /// The GREEN commits that a later one reverted.
    pub(crate) reverted: Vec<Reverted>,
    /// What each setting of `[dependencies] allow` would gain.
    pub(crate) would_pass: Vec<allowances::Gain>,
    /// The same history under a second config.
    pub(crate) compare: Option<Compared>,
}

/// A GREEN commit that turned out to be wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Reverted {
    #[serde(flatten)]
    pub(crate) commit: Titled,
    pub(crate) by: CommitId,
}

/// The history under a second config.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Compared {
    /// How many commits have each colour then.
    pub(crate) counts: Counts,
    pub(crate) changes: Vec<ColourChange>,
}

/// A commit whose colour depends on the config.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct ColourChange {
    #[serde(flatten)]
    pub(crate) commit: Titled,
    /// Its colour under the first config.
    pub(crate) from: Verdict,
    pub(crate) to: Verdict,
    /// The codes of the reasons that only one of the two gives.
    pub(crate) codes: Vec<String>,
}

impl DryRun {
    /// Sums up `replayed`, which is ordered from new to old.
    pub(crate) fn new(replayed: Vec<Replayed>, skipped: Vec<Skipped>) -> Self {
        let worst = |it: &Replayed| {
            it.review.reasons.first().filter(|r| r.verdict > Verdict::Yellow).cloned()
        };
        let compared: Vec<_> =
            replayed.iter().filter_map(|it| Some((it, it.compared.as_ref()?))).collect();
        Self {
            schema: Review::SCHEMA,
            counts: counts(replayed.iter().map(|it| &it.review)),
            skipped,
            blocked: replayed
                .iter()
                .filter_map(|it| Some((it.commit.clone(), worst(it)?)))
                .collect(),
            would_pass: allowances::gains(replayed.iter().filter_map(|it| it.passes_with.as_ref())),
            reverted: reverts::of_green_commits(&replayed),
            compare: (!compared.is_empty()).then(|| Compared {
                counts: counts(compared.iter().map(|(_, other)| *other)),
                changes: compared
                    .iter()
                    .filter_map(|(it, other)| colour_change(it, other))
                    .collect(),
            }),
            reviews: replayed.into_iter().map(|it| it.review).collect(),
        }
    }

    /// Each code and colour with the number of commits that have it, the most frequent first.
    pub(crate) fn frequent_reasons(&self) -> Vec<((&str, Verdict), usize)> {
        self.most_frequent(|reason| Some((reason.code.as_str(), reason.verdict)))
    }

    /// Each path with the number of commits that it makes YELLOW, the most frequent first.
    pub(crate) fn yellow_paths(&self) -> Vec<(&RepoPath, usize)> {
        self.most_frequent(|reason| {
            if reason.verdict == Verdict::Yellow { reason.path.as_ref() } else { None }
        })
    }

    fn most_frequent<'a, K: Ord>(
        &'a self,
        key: impl Fn(&'a Reason) -> Option<K>,
    ) -> Vec<(K, usize)> {
        let mut commits = BTreeMap::new();
        for review in &self.reviews {
            for key in review.reasons.iter().filter_map(&key).collect::<BTreeSet<_>>() {
                *commits.entry(key).or_default() += 1;
            }
        }
        let mut ranked = Vec::from_iter(commits);
        ranked.sort_by_key(|(_, commits)| Reverse(*commits));
        ranked
    }
}

fn counts<'a>(reviews: impl Iterator<Item = &'a Review>) -> Counts {
    let mut counts = Counts::from(Verdict::ALL.map(|verdict| (verdict, 0)));
    for review in reviews {
        *counts.entry(review.verdict).or_default() += 1;
    }
    counts
}

fn colour_change(replayed: &Replayed, other: &Review) -> Option<ColourChange> {
    let codes = |review: &Review| -> BTreeSet<String> {
        review
            .reasons
            .iter()
            .filter(|reason| !reason.is_hint())
            .map(|reason| reason.code.clone())
            .collect()
    };
    let (from, to) = (replayed.review.verdict, other.verdict);
    (from != to).then(|| ColourChange {
        commit: replayed.commit.clone(),
        from,
        to,
        codes: codes(&replayed.review).symmetric_difference(&codes(other)).cloned().collect(),
    })
}
