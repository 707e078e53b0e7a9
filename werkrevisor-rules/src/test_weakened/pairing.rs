//! Finds each old test again among the new ones: unchanged, edited, renamed or moved.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashMapExt, HashSet};
use werkrevisor_core::Side;

use super::Versions;
use super::discovery::drops_out;
use super::inventory::Test;

/// A token pair that more tests share than this tells none of them apart.
const MAX_SHARERS: usize = 32;

/// The index of a file, and that of a test in it.
pub(super) type TestId = (usize, usize);

#[derive(Default)]
pub(super) struct Pairs {
    /// The new test for each old one that lives on.
    pub(super) successor: HashMap<TestId, TestId>,
    /// The other way round.
    pub(super) predecessor: HashMap<TestId, TestId>,
}

struct Single<'a> {
    id: TestId,
    test: &'a Test,
}

struct Pairing<'a> {
    old: Vec<Single<'a>>,
    new: Vec<Single<'a>>,
    pairs: Pairs,
}

/// Pairs the tests, by the strongest evidence first.
pub(super) fn pair(files: &[Versions<'_>]) -> Pairs {
    let singles = |side| {
        let tests = files.iter().enumerate().flat_map(|(file, versions)| {
            let tests = versions.on(side).tests.iter().enumerate();
            tests.map(move |(index, test)| Single { id: (file, index), test })
        });
        tests.collect()
    };
    let mut pairing =
        Pairing { old: singles(Side::Old), new: singles(Side::New), pairs: Pairs::default() };
    pairing.by_key(|_, (file, _), test| Some((file, &test.name, test.digest())));
    pairing.by_key(|_, (file, _), test| Some((file, &test.name)));
    pairing.by_key(|_, _, test| Some((&test.name, test.digest())));
    pairing.by_likeness();
    // A name of several words is no coincidence, whatever became of the body.
    pairing.by_key(|_, _, test| Some(&test.name).filter(|name| name.len() >= 16));
    // A test that was rewritten in place, with a new name.
    pairing.by_key(|side, (file, _), test| Some((file, files[file].hunk_at(side, test.line)?)));
    let Pairs { mut successor, mut predecessor } = pairing.pairs;
    let path = |file: usize, side| files[file].source.file.path_on(side);
    successor.retain(|&(from, _), &mut (to, _)| {
        let paths = path(from, Side::Old).zip(path(to, Side::New));
        !paths.is_some_and(|(from, to)| drops_out(from, to))
    });
    predecessor.retain(|_, old| successor.contains_key(old));
    Pairs { successor, predecessor }
}

impl<'a> Pairing<'a> {
    fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(Side, TestId, &'a Test) -> Option<K>) {
        let mut waiting = HashMap::<K, VecDeque<TestId>>::new();
        for new in &self.new {
            if let Some(key) = key(Side::New, new.id, new.test) {
                waiting.entry(key).or_default().push_back(new.id);
            }
        }
        let found = self.old.iter().filter_map(|old| {
            Some((old.id, waiting.get_mut(&key(Side::Old, old.id, old.test)?)?.pop_front()?))
        });
        let found = found.collect();
        self.join(found);
    }

    /// Pairs tests that share much of their bodies. A move to another file takes more than a rename.
    fn by_likeness(&mut self) {
        if self.old.is_empty() {
            return;
        }
        let distinct = |test: &Test| test.body.iter().copied().collect::<HashSet<u64>>();
        let mut sharers = HashMap::<u64, Vec<usize>>::new();
        let bodies: Vec<_> = self.new.iter().map(|new| distinct(new.test)).collect();
        for (index, body) in bodies.iter().enumerate() {
            body.iter().for_each(|part| sharers.entry(*part).or_default().push(index));
        }
        let mut found = Vec::new();
        for old in &self.old {
            let body = distinct(old.test);
            let mut votes = HashMap::<usize, usize>::new();
            let telling = body.iter().filter_map(|part| sharers.get(part));
            for index in telling.filter(|tests| tests.len() <= MAX_SHARERS).flatten() {
                *votes.entry(*index).or_default() += 1;
            }
            let mut candidates = Vec::from_iter(votes);
            candidates.sort_unstable_by_key(|&(index, votes)| (std::cmp::Reverse(votes), index));
            for (index, _) in candidates.into_iter().take(MAX_SHARERS) {
                let (new, other) = (&self.new[index], &bodies[index]);
                let shared = body.iter().filter(|part| other.contains(part)).count();
                let percent = 200 * shared / (body.len() + other.len()).max(1);
                let same_name = old.test.name == new.test.name;
                let needed = if same_name {
                    25
                } else if old.id.0 == new.id.0 {
                    50
                } else {
                    80
                };
                if percent >= needed {
                    found.push((std::cmp::Reverse((same_name, percent)), old.id, new.id));
                }
            }
        }
        found.sort_unstable();
        self.join(found.into_iter().map(|(_, old, new)| (old, new)).collect());
    }

    /// Pairs those of `found` that are still single.
    fn join(&mut self, found: Vec<(TestId, TestId)>) {
        let Pairs { successor, predecessor } = &mut self.pairs;
        for (old, new) in found {
            if !successor.contains_key(&old) && !predecessor.contains_key(&new) {
                successor.insert(old, new);
                predecessor.insert(new, old);
            }
        }
        self.old.retain(|old| !successor.contains_key(&old.id));
        self.new.retain(|new| !predecessor.contains_key(&new.id));
    }
}
