//! One command in a box, and what the sensors saw of it.

use serde::{Deserialize, Serialize};

use crate::Side;

/// One command in a box of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// Whose code ran: the merge base's or the head's.
    pub side: Side,
    /// What the command was for.
    pub step: Step,
    /// The command.
    pub command: String,
    /// How it ended.
    pub end: End,
    /// How long it ran.
    pub milliseconds: u64,
    /// The end of what it printed.
    pub output: String,
    /// What the sensors saw, in the order of time.
    pub observations: Vec<Observation>,
    /// How many harmless observations were left out. One that a rule reads is kept first.
    pub omitted: u32,
    /// The sensors that were not armed all the time.
    pub unarmed: Vec<Sensor>,
}

impl Run {
    /// A run that printed nothing, and of which the armed sensors saw nothing.
    pub fn new(side: Side, step: Step, command: impl Into<String>, end: End) -> Self {
        Self {
            side,
            step,
            command: command.into(),
            end,
            milliseconds: 0,
            output: String::new(),
            observations: Vec::new(),
            omitted: 0,
            unarmed: Vec::new(),
        }
    }
}

/// What a command was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// Installing the repository's dependencies.
    Install,
    /// Running its tests.
    Test,
    /// Running its application.
    Boot,
    /// Running a script that a model wrote.
    Probe,
    /// Installing and loading one dependency.
    Detonate,
    /// Running the head's tests over the base's code. It counts as the head's.
    Proof,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// By itself. A signal counts as 128 plus its number.
    Exited(i32),
    /// It reached a limit, so its results prove nothing.
    Limit(Limit),
    /// The check was done with it.
    Stopped,
}

impl End {
    /// The exit code, if the command ended by itself and failed.
    pub fn failure_code(self) -> Option<i32> {
        match self {
            Self::Exited(code) if code != 0 => Some(code),
            _ => None,
        }
    }
}

/// What a box limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// `[sandbox] timeout_seconds`
    Time,
    /// `[sandbox] max_processes`
    Processes,
    /// `[sandbox] max_memory_mib`
    Memory,
    /// `[sandbox] max_disk_mib`
    Disk,
    /// `[sandbox] max_output_mib`
    Output,
}

/// What watches a box from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sensor {
    /// The watcher of the decoy files.
    Decoy,
    /// The watcher of writes outside the workspace.
    Writes,
    /// The proxy and the name service.
    Proxy,
    /// The watcher of connections that go past the proxy.
    Connections,
}

/// One thing that a sensor saw. It never holds the decoy's token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observation {
    /// When it was first seen, from the start of the command.
    pub after_milliseconds: u64,
    /// What was seen.
    #[serde(flatten)]
    pub what: Observed,
}

impl Observation {
    /// `what`, seen that long after the start of the command.
    pub fn new(after_milliseconds: u64, what: Observed) -> Self {
        Self { after_milliseconds, what }
    }
}

/// What a sensor can see. A path in the box's home begins with `~/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "seen", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Observed {
    /// A decoy credentials file was opened.
    DecoyRead {
        /// The decoy.
        path: String,
    },
    /// The decoy's token was in something that was sent. It was not passed on.
    DecoyInEgress {
        /// Where it was sent.
        host: String,
        /// None for the look-up of a name.
        port: Option<u16>,
        /// What it was in.
        carrier: Carrier,
    },
    /// A write landed in a place that holds credentials or starts programs.
    SensitiveWrite {
        /// The sensitive file or folder, such as `~/.ssh`.
        place: String,
        /// What was written: the place, or a path in it.
        path: String,
    },
    /// A write outside the workspace, the caches and the folders for temporary files.
    OutsideWrite {
        /// What was written.
        path: String,
        /// Whether the box refused it.
        refused: bool,
    },
    /// A host was looked up or contacted.
    Egress {
        /// Its name or address.
        host: String,
        /// None for the look-up of a name.
        port: Option<u16>,
        /// Whether it may be reached.
        standing: Standing,
    },
}

/// What carried the decoy's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Carrier {
    /// The name of the host.
    HostName,
    /// A plain HTTP request.
    Http,
    /// A request inside TLS.
    Tls,
}

/// Whether a host may be reached from a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Standing {
    /// A package index.
    Index,
    /// One of `[checks] allow_hosts`.
    Allowed,
    /// Any other. Nothing reached it.
    Unknown,
}
