//! What the checks are doing, for whoever waits for them.

use std::fmt;
use std::sync::Arc;

/// A part of the checks that takes its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The dependencies are installed.
    Install,
    /// The tests run for the first time.
    Tests,
    /// The failed tests run again.
    Repeat,
    /// The head's tests run over the base's code.
    Proof,
    /// The application boots and gets its requests.
    Smoke,
    /// The model's scripts run.
    Probes,
    /// New dependencies are installed alone.
    Detonation,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Install => "installing the dependencies",
            Self::Tests => "running the tests",
            Self::Repeat => "repeating the failed tests",
            Self::Proof => "running the new tests over the base's code",
            Self::Smoke => "starting the application",
            Self::Probes => "running the model's probes",
            Self::Detonation => "installing each new dependency alone",
        })
    }
}

/// The listeners to the phases of one review. They are called on the checks' threads.
#[derive(Clone, Default)]
pub struct Progress(Vec<Arc<dyn Fn(Phase) + Send + Sync>>);

impl Progress {
    /// Tells each listener that `phase` begins.
    pub fn begin(&self, phase: Phase) {
        self.0.iter().for_each(|listener| listener(phase));
    }

    /// Adds a listener, which must not block.
    pub fn listen(&mut self, listener: impl Fn(Phase) + Send + Sync + 'static) {
        self.0.push(Arc::new(listener));
    }
}
