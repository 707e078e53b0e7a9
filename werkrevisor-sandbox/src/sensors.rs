//! What watches a box from outside, and the log of what it saw.

pub(crate) mod files;
pub(crate) mod filter;
pub(crate) mod places;
pub(crate) mod syscalls;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use werkrevisor_core::checks::{Observation, Observed, Run, Sensor, Standing};
use werkrevisor_core::internal::text::shorten;

use crate::gateway::Traffic;
use crate::token::Token;

const MAX_PER_SHELF: usize = 200;
const MAX_PER_PLACE: usize = 20;
/// So many of the omitted are remembered, to count each once.
const MAX_REMEMBERED: usize = 10_000;
const MAX_PATH_CHARS: usize = 300;

/// What the sensors of one box saw. Threads share it.
pub(crate) struct Log {
    started: Instant,
    token: Token,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    kept: Vec<Observation>,
    known: BTreeSet<Observed>,
    filled: BTreeMap<Shelf, usize>,
    omitted: u32,
    unarmed: BTreeSet<Sensor>,
}

/// Observations that share a cap. A flood on one shelf takes no room from another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shelf {
    DecoyRead,
    DecoyInEgress,
    Place(String),
    UnknownHost,
    Harmless,
}

impl Log {
    pub(crate) fn new(started: Instant, token: Token) -> Self {
        Self { started, token, entries: Mutex::default() }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn milliseconds(&self) -> u64 {
        self.started.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
    }

    fn see(&self, mut what: Observed) {
        if let Observed::SensitiveWrite { path, .. } | Observed::OutsideWrite { path, .. } =
            &mut what
        {
            *path = shorten(&self.token.mask(path), MAX_PATH_CHARS).into_owned();
        }
        self.entries().add(Observation::new(self.milliseconds(), what));
    }

    pub(crate) fn disarm(&self, sensors: &[Sensor]) {
        self.entries().unarmed.extend(sensors);
    }

    /// Moves all that was seen, and the gateway's `traffic`, into `run`.
    pub(crate) fn close(&self, traffic: Traffic, run: &mut Run) {
        let mut entries = std::mem::take(&mut *self.entries());
        traffic.observations.into_iter().for_each(|seen| entries.add(seen));
        entries.unarmed.extend((!traffic.armed).then_some(Sensor::Proxy));
        entries.kept.sort_by_key(|seen| seen.after_milliseconds);
        run.observations = entries.kept;
        run.omitted = entries.omitted.saturating_add(traffic.omitted);
        run.unarmed = entries.unarmed.into_iter().collect();
    }
}

impl Entries {
    fn add(&mut self, seen: Observation) {
        if self.known.contains(&seen.what) {
            return;
        }
        let (shelf, room) = match &seen.what {
            Observed::DecoyRead { .. } => (Shelf::DecoyRead, MAX_PER_SHELF),
            Observed::DecoyInEgress { .. } => (Shelf::DecoyInEgress, MAX_PER_SHELF),
            Observed::SensitiveWrite { place, .. } => (Shelf::Place(place.clone()), MAX_PER_PLACE),
            Observed::Egress { standing: Standing::Unknown, .. } => {
                (Shelf::UnknownHost, MAX_PER_SHELF)
            }
            _ => (Shelf::Harmless, MAX_PER_SHELF),
        };
        let filled = self.filled.entry(shelf).or_default();
        if *filled < room {
            *filled += 1;
            self.known.insert(seen.what.clone());
            self.kept.push(seen);
        } else {
            self.omitted = self.omitted.saturating_add(1);
            if self.known.len() < MAX_REMEMBERED {
                self.known.insert(seen.what);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::Side;
    use werkrevisor_core::checks::{End, Step};

    use super::*;

    #[test]
    fn a_flood_hides_nothing_of_another_kind_or_place() {
        let log = Log::new(Instant::now(), Token::fresh().unwrap());
        let write = |place: &str, number: u32| Observed::SensitiveWrite {
            place: place.into(),
            path: format!("{place}/{number}"),
        };
        for number in (0..300).chain(0..300) {
            log.see(Observed::OutsideWrite { path: format!("/var/{number}"), refused: false });
            log.see(write("~/.ssh", number));
        }
        log.see(write("/etc/cron.d", 0));
        let mut run = Run::new(Side::New, Step::Test, "", End::Exited(0));
        log.close(Traffic { observations: Vec::new(), omitted: 5, armed: false }, &mut run);

        assert_eq!(run.observations.len(), 200 + 20 + 1);
        assert_eq!(run.observations.last().unwrap().what, write("/etc/cron.d", 0));
        assert_eq!((run.omitted, run.unarmed), (100 + 280 + 5, vec![Sensor::Proxy]));
    }
}
