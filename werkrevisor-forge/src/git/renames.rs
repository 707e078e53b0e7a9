//! Pairs deleted with added files, in the three rounds of `git diff -M`: equal content, a similar
//! file of the same name, any similar file.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use werkrevisor_core::InputLimit;

use super::error::GitError;
use super::objects::Objects;
use super::similarity::{self, Fingerprint, IDENTICAL};
use super::tree::{Delta, Entry};

const MIN_SCORE: u64 = IDENTICAL / 2;
/// A file of the same name wins without a contest, so it has to be closer.
const MIN_SAME_NAME_SCORE: u64 = IDENTICAL * 3 / 4;
/// The last round is skipped above this many pairs, as with git's default `diff.renameLimit`.
const MAX_PAIRS: usize = 1000 * 1000;
/// How many of its best sources an added file competes for.
const SOURCES_PER_FILE: usize = 4;
/// How many sources of equal content are searched for one of the same name.
const MAX_EQUAL_SOURCES: usize = 100;
/// The most that is loaded to find renames. Files beyond it stay deleted and added.
const MAX_LOADED_BYTES: u64 = 2 * InputLimit::MAX_BYTES as u64;

/// Joins the two halves of each rename. `deltas` are sorted by path and stay so.
pub(super) fn detect(objects: &Objects, mut deltas: Vec<Delta>) -> Result<Vec<Delta>, GitError> {
    let mut search = Search {
        deleted: candidates(&deltas, |delta| if delta.new.is_none() { delta.old } else { None }),
        added: candidates(&deltas, |delta| if delta.old.is_none() { delta.new } else { None }),
        is_paired: vec![false; deltas.len()],
        renames: Vec::new(),
        files: Files {
            objects,
            fingerprints: deltas.iter().map(|_| None).collect(),
            bytes_left: MAX_LOADED_BYTES,
        },
    };
    search.pair_equal();
    // With more added files than a change may have, no rename can make it fit.
    if search.added.len().max(search.deleted.len()) <= InputLimit::MAX_FILES {
        search.keep_unpaired_files();
        search.measure()?;
        search.pair_same_name()?;
        search.keep_unpaired_files();
        search.pair_similar()?;
    }

    for (from, to) in search.renames {
        deltas[to].old = deltas[from].old.take();
        deltas[to].old_path = Some(std::mem::take(&mut deltas[from].path));
    }
    deltas.retain(|delta| delta.old.is_some() || delta.new.is_some());
    Ok(deltas)
}

/// One half of a possible rename.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    /// Its place among the deltas.
    index: usize,
    name: &'a [u8],
    entry: Entry,
    /// Known after [`Search::measure`].
    size: u64,
}

fn candidates(deltas: &[Delta], half: fn(&Delta) -> Option<Entry>) -> Vec<Candidate<'_>> {
    let halves = deltas.iter().enumerate().filter_map(|(index, delta)| {
        let name = delta.path.rsplit(|&byte| byte == b'/').next()?;
        Some(Candidate { index, name, entry: half(delta)?, size: 0 })
    });
    halves.collect()
}

struct Search<'a> {
    deleted: Vec<Candidate<'a>>,
    added: Vec<Candidate<'a>>,
    is_paired: Vec<bool>,
    renames: Vec<(usize, usize)>,
    files: Files<'a>,
}

impl Search<'_> {
    fn pair(&mut self, from: usize, to: usize) {
        if !self.is_paired[from] && !self.is_paired[to] {
            (self.is_paired[from], self.is_paired[to]) = (true, true);
            self.renames.push((from, to));
        }
    }

    fn pair_equal(&mut self) {
        let key = |file: &Candidate| (file.entry.id, file.entry.is_file());
        let mut sources: HashMap<_, VecDeque<Candidate>> = HashMap::new();
        for from in &self.deleted {
            sources.entry(key(from)).or_default().push_back(*from);
        }
        for to in self.added.clone() {
            let Some(equal) = sources.get_mut(&key(&to)) else { continue };
            let namesake = equal.iter().take(MAX_EQUAL_SOURCES).position(|it| it.name == to.name);
            if let Some(from) = equal.remove(namesake.unwrap_or(0)) {
                self.pair(from.index, to.index);
            }
        }
    }

    /// Links and submodules are renamed only if they are equal.
    fn keep_unpaired_files(&mut self) {
        for side in [&mut self.deleted, &mut self.added] {
            side.retain(|file| !self.is_paired[file.index] && file.entry.is_file());
        }
    }

    fn measure(&mut self) -> Result<(), GitError> {
        if !self.deleted.is_empty() && !self.added.is_empty() {
            for file in self.deleted.iter_mut().chain(&mut self.added) {
                file.size = self.files.objects.size(file.entry.id)?;
            }
        }
        Ok(())
    }

    fn pair_same_name(&mut self) -> Result<(), GitError> {
        let (sources, targets) = (by_unique_name(&self.deleted), by_unique_name(&self.added));
        for to in self.added.clone() {
            if let (Some(Some(from)), Some(Some(_))) = (sources.get(to.name), targets.get(to.name))
                && self.files.score(from, &to, MIN_SAME_NAME_SCORE)?.is_some()
            {
                self.pair(from.index, to.index);
            }
        }
        Ok(())
    }

    fn pair_similar(&mut self) -> Result<(), GitError> {
        if self.deleted.len() * self.added.len() > MAX_PAIRS {
            return Ok(());
        }
        let mut matches = Vec::new();
        for to in &self.added {
            let mut best = Vec::new();
            for from in &self.deleted {
                if let Some(score) = self.files.score(from, to, MIN_SCORE)? {
                    best.push((Reverse((score, from.name == to.name)), to.index, from.index));
                }
            }
            best.sort_unstable();
            matches.extend(best.into_iter().take(SOURCES_PER_FILE));
        }
        matches.sort_unstable();
        for (_, to, from) in matches {
            self.pair(from, to);
        }
        Ok(())
    }
}

/// Each name with its file, or with `None` if several have it.
fn by_unique_name<'a>(files: &[Candidate<'a>]) -> HashMap<&'a [u8], Option<Candidate<'a>>> {
    let mut names = HashMap::new();
    for file in files {
        names.entry(file.name).and_modify(|only| *only = None).or_insert(Some(*file));
    }
    names
}

/// Loads each candidate at most once.
struct Files<'a> {
    objects: &'a Objects,
    /// By the index of the candidate.
    fingerprints: Vec<Option<Fingerprint>>,
    bytes_left: u64,
}

impl Files<'_> {
    /// The similarity of two files, if it is at least `min`.
    fn score(&mut self, a: &Candidate, b: &Candidate, min: u64) -> Result<Option<u64>, GitError> {
        if !similarity::within_reach(a.size, b.size, min) {
            return Ok(None);
        }
        let unseen = [a, b].map(|it| self.fingerprints[it.index].is_none().then_some(it));
        let bytes = unseen.iter().flatten().map(|file| file.size).fold(0, u64::saturating_add);
        let Some(bytes_left) = self.bytes_left.checked_sub(bytes) else { return Ok(None) };
        self.bytes_left = bytes_left;
        for file in unseen.into_iter().flatten() {
            let fingerprint = Fingerprint::new(&self.objects.blob(file.entry.id)?, file.size);
            self.fingerprints[file.index] = Some(fingerprint);
        }
        let both = self.fingerprints[a.index].as_ref().zip(self.fingerprints[b.index].as_ref());
        Ok(both.map(|(a, b)| a.score(b)).filter(|&score| score >= min))
    }
}
