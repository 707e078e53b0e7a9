//! Knowing an exact revert by its patch.

use std::hash::{DefaultHasher, Hash, Hasher};

use werkrevisor_core::{Change, LineKind, Side};

/// What a change removes and adds, whatever the order of its files. It is not for storing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PatchHash {
    removed: u64,
    added: u64,
}

impl PatchHash {
    /// That of `change`, unless it changes no path and no line.
    pub fn of(change: &Change) -> Option<Self> {
        let mut sums = [0_u64; 2];
        for file in &change.files {
            let mut hashers = [Side::Old, Side::New].map(|side| {
                let mut hasher = DefaultHasher::new();
                file.path_on(side).hash(&mut hasher);
                hasher
            });
            for line in file.lines().filter(|line| line.kind != LineKind::Context) {
                line.text.hash(&mut hashers[usize::from(line.kind == LineKind::Added)]);
            }
            for (sum, hasher) in sums.iter_mut().zip(hashers) {
                *sum = sum.wrapping_add(hasher.finish());
            }
        }
        let [removed, added] = sums;
        (removed != added).then_some(Self { removed, added })
    }

    /// That of the change that takes this one back.
    #[must_use]
    pub fn reverted(self) -> Self {
        Self { removed: self.added, added: self.removed }
    }
}
