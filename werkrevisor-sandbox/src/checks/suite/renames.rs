//! Knowing a test again whose file was renamed, and whose id changed with it.

use std::collections::{HashMap, HashSet};

use werkrevisor_core::{FileStatus, Subject};

use super::attempt::Tests;

/// The words that the renames of a change take out of paths or put into them.
#[derive(Clone, Default)]
pub(super) struct Renames(HashSet<String>);

impl Renames {
    pub(super) fn of(subject: &Subject) -> Self {
        let renamed =
            subject.files().map(|file| file.change()).filter(|it| it.status == FileStatus::Renamed);
        let changed = renamed.flat_map(|file| {
            let mut names = file.names().map(|path| HashSet::<_>::from_iter(words(path.as_str())));
            let (new, old) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
            Vec::from_iter(new.symmetric_difference(&old).map(|it| (*it).to_owned()))
        });
        Self(changed.collect())
    }

    /// The id on base for each id on head that differs only by those words, and only from one.
    pub(super) fn old_ids(&self, base: &Tests, head: &Tests) -> HashMap<String, String> {
        let mut alike = HashMap::<_, [Vec<&String>; 2]>::new();
        for (side, (own, other)) in [(base, head), (head, base)].into_iter().enumerate() {
            for id in own.keys().filter(|id| !self.0.is_empty() && !other.contains_key(*id)) {
                let (holder, name) = id.split_at(name_start(id));
                let holder = Vec::from_iter(words(holder).filter(|it| !self.0.contains(*it)));
                alike.entry((holder, name)).or_default()[side].push(id);
            }
        }
        let pairs = alike.into_values().filter_map(|[old, new]| match (&old[..], &new[..]) {
            ([old], [new]) => Some(((*new).clone(), (*old).clone())),
            _ => None,
        });
        pairs.collect()
    }
}

/// Where the test's own name begins in its id, after that of its file, module or class.
pub(super) fn name_start(id: &str) -> usize {
    let without_parameters = id.split('[').next().filter(|it| it.contains("::")).unwrap_or(id);
    without_parameters.rfind("::").or_else(|| id.find(": ")).map_or(0, |at| at + 2)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty())
}
