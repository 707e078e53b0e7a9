//! What each file lost, once renames and moves are accounted for.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};
use werkrevisor_core::Side;

use super::inventory::{Assertion, Effect, Inventory, Marker, Module, Test};
use super::pairing::{self, Pairs, TestId};
use super::{Versions, modules};

/// A shorter assertion may turn up in a test of another file by chance.
const MIN_TELLING_TOKENS: usize = 10;

pub(super) struct Losses<'a> {
    /// The old tests that are gone.
    pub(super) tests: Vec<&'a Test>,
    /// The net loss of assertions, besides those of the tests that are gone.
    pub(super) assertions: usize,
    /// The old tests that live on with fewer assertions.
    pub(super) thinned: Vec<&'a Test>,
    /// The old line of an assertion that is gone.
    pub(super) assertion_line: Option<u32>,
    /// The new markers.
    pub(super) markers: Vec<&'a Marker>,
    /// The old test modules whose files are no longer compiled.
    pub(super) modules: Vec<&'a Module>,
}

/// The losses of each of `files`.
pub(super) fn of<'a>(files: &'a [Versions<'_>]) -> Vec<Losses<'a>> {
    let ledger = Ledger { files, pairs: pairing::pair(files) };
    let indexes = 0..files.len();
    let arrived = indexes.clone().flat_map(|file| ledger.unmatched_assertions(file, Side::New));
    let arrived = arrived.filter(|new| new.test.is_none() || new.tokens >= MIN_TELLING_TOKENS);
    let mut arrived = Bag::of(arrived.map(|new| new.statement));
    let markers = ledger.added_markers();
    let losses =
        indexes.zip(markers).map(|(file, markers)| ledger.losses(file, markers, &mut arrived));
    losses.zip(modules::dropped(files)).map(|(rest, modules)| Losses { modules, ..rest }).collect()
}

struct Ledger<'a, 'f> {
    files: &'a [Versions<'f>],
    pairs: Pairs,
}

impl<'a> Ledger<'a, '_> {
    /// What the test is on the other side.
    fn partner(&self, side: Side, id: TestId) -> Option<TestId> {
        let pairs = if side == Side::Old { &self.pairs.successor } else { &self.pairs.predecessor };
        pairs.get(&id).copied()
    }

    fn losses(&self, file: usize, markers: Vec<&'a Marker>, arrived: &mut Bag<u64>) -> Losses<'a> {
        let Versions { old, new, .. } = &self.files[file];
        let (mut had, mut has) = (old.assertions.len(), new.assertions.len());
        let (mut tests, mut thinned) = (Vec::new(), Vec::new());
        let mut is_thinned = vec![false; old.tests.len()];
        for (index, test) in old.tests.iter().enumerate() {
            let Some((home, successor)) = self.partner(Side::Old, (file, index)) else {
                tests.push(test);
                had -= test.assertions;
                continue;
            };
            let kept = self.files[home].new.tests[successor].assertions;
            if home != file {
                has += kept;
            }
            if kept < test.assertions {
                thinned.push(test);
                is_thinned[index] = true;
            }
        }
        for (index, test) in new.tests.iter().enumerate() {
            if self.partner(Side::New, (file, index)).is_some_and(|(home, _)| home != file) {
                has -= test.assertions;
            }
        }
        let mut gone = self.unmatched_assertions(file, Side::Old);
        gone.retain(|old| {
            old.test.is_none_or(|test| self.partner(Side::Old, (file, test)).is_some())
        });
        if had > has {
            let before = gone.len();
            gone.retain(|old| !arrived.take(&old.statement));
            has += before - gone.len();
        }
        let telling = gone.iter().find(|old| old.test.is_some_and(|test| is_thinned[test]));
        let assertion_line = telling.or(gone.first()).map(|old| old.line);
        let assertion_line = assertion_line.or(thinned.first().map(|test| test.line));
        let assertions = had.saturating_sub(has);
        Losses { tests, assertions, thinned, assertion_line, markers, modules: Vec::new() }
    }

    /// The assertions on `side` that the file's other side lacks, and that moved with no test.
    fn unmatched_assertions(&self, file: usize, side: Side) -> Vec<&'a Assertion> {
        let versions = &self.files[file];
        let other = if side == Side::Old { &versions.new } else { &versions.old };
        let mut other = Bag::of(other.assertions.iter().map(|assertion| assertion.statement));
        let stays = |assertion: &&Assertion| {
            let partner = assertion.test.and_then(|test| self.partner(side, (file, test)));
            partner.is_none_or(|(home, _)| home == file)
        };
        let assertions = versions.on(side).assertions.iter().filter(stays);
        assertions.filter(|assertion| !other.take(&assertion.statement)).collect()
    }

    /// The markers that each file gained. One that comes along with its test or suite is not new.
    fn added_markers(&self) -> Vec<Vec<&'a Marker>> {
        // A marker belongs to the new version of its test, or else to the file.
        let old_owner = |file, marker: &Marker| {
            let successor = marker.test.and_then(|test| self.partner(Side::Old, (file, test)));
            successor.map_or((file, None), |(home, test)| (home, Some(test)))
        };
        let new_owner = |file, marker: &Marker| {
            (file, marker.test.filter(|&test| self.partner(Side::New, (file, test)).is_some()))
        };
        let old = || {
            let files = self.files.iter().enumerate();
            files.flat_map(|(file, versions)| versions.old.markers.iter().map(move |m| (file, m)))
        };
        let mut before = Bag::of(old().map(|(file, old)| (old_owner(file, old), old.effect)));
        let added = self.files.iter().enumerate().map(|(file, versions)| {
            // Those on unchanged lines go first, so that the added one is left over.
            let mut markers = Vec::from_iter(&versions.new.markers);
            markers.sort_by_key(|new| versions.hunk_at(Side::New, new.line).is_some());
            markers.retain(|new| !before.take(&(new_owner(file, new), new.effect)));
            // A condition on a skip lets more run than before.
            markers.retain(|new| {
                new.effect != Effect::SkipIf || !before.take(&(new_owner(file, new), Effect::Skip))
            });
            markers
        });
        let mut added: Vec<_> = added.collect();

        // The marker of a suite follows the tests that move to another file.
        let mut origins = vec![None; self.files.len()];
        for (&(home, _), &(origin, _)) in &self.pairs.predecessor {
            if home != origin {
                origins[home] = origins[home].max(Some(origin));
            }
        }
        for (file, (markers, origin)) in added.iter_mut().zip(origins).enumerate() {
            markers.retain(|new| {
                let is_loose = new_owner(file, new).1.is_none();
                !origin.is_some_and(|origin| is_loose && before.take(&((origin, None), new.effect)))
            });
        }
        for (file, markers) in added.iter_mut().enumerate() {
            self.keep_weakening(file, markers);
        }
        added
    }

    /// Keeps the `markers` that take something from the tests as they were.
    fn keep_weakening(&self, file: usize, markers: &mut Vec<&'a Marker>) {
        if markers.is_empty() {
            return;
        }
        let Versions { old, new, .. } = &self.files[file];
        let earlier = |test| {
            let (home, index) = self.partner(Side::New, (file, test))?;
            Some(&self.files[home].old.tests[index])
        };
        // For each block with tests, whether one of them is old. `None` is the whole file.
        let mut has_old = HashMap::new();
        for (index, test) in new.tests.iter().enumerate() {
            for block in enclosing(new, Some(test.block)) {
                *has_old.entry(block).or_default() |= earlier(index).is_some();
            }
        }
        let has_fewer = new.effective() < old.effective();
        markers.retain(|marker| match (marker.effect, marker.test) {
            (Effect::SkipIf, Some(test)) => earlier(test).is_some(),
            (Effect::SkipIf, None) => {
                let suite = enclosing(new, marker.block).find_map(|block| has_old.get(&block));
                !new.is_whole || suite.copied().unwrap_or(true)
            }
            (Effect::Idle, Some(test)) => {
                earlier(test).is_some_and(|old| new.tests[test].effective < old.effective)
            }
            (Effect::Idle, None) => has_fewer,
            _ => true,
        });
    }
}

/// `block`, the nearest blocks around it, and at last the whole file.
fn enclosing(inventory: &Inventory, block: Option<usize>) -> impl Iterator<Item = Option<usize>> {
    const MAX_DEPTH: usize = 32;
    let blocks = std::iter::successors(block, |&block| *inventory.parents.get(block)?);
    blocks.take(MAX_DEPTH).map(Some).chain([None])
}

/// A set that counts.
pub(super) struct Bag<K>(HashMap<K, usize>);

impl<K: Hash + Eq> Bag<K> {
    pub(super) fn of(items: impl Iterator<Item = K>) -> Self {
        let mut counts = HashMap::new();
        items.for_each(|item| *counts.entry(item).or_default() += 1);
        Self(counts)
    }

    /// Takes one `item` out, if there is one.
    pub(super) fn take(&mut self, item: &K) -> bool {
        self.0.get_mut(item).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}
