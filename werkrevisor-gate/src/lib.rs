//! The gate of werkrevisor: from a review and the state of a pull request to what is done there.
//!
//! [`Gate::run`] gathers the facts, has the change reviewed unless the stored result is fresh, and
//! applies plans until one is empty. Planning is pure. The crate reaches the world only through the
//! ports [`forge::Forge`], [`forge::Mirror`] and [`GateStore`], and names no forge.
//!
//! It is a part of werkrevisor's two programs, and no API.

mod approvals;
mod brake;
mod commands;
mod comment;
mod evaluation;
mod facts;
pub mod forge;
mod freshness;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod links;
mod markers;
mod merging;
mod next_step;
mod notice;
mod plan;
mod recording;
mod revert;
mod run;
mod standing;
mod state;
mod statuses;
mod store;
mod summary;
#[cfg(test)]
mod tests;
mod waiting;
mod watch;

pub use brake::{LOOK_BACK, is_same_check};
pub use next_step::{Actor, NextStep};
pub use notice::{Notice, Notifier, Occasion};
pub use revert::PatchHash;
pub use run::{Gate, GateError, GateRun, Trigger};
pub use standing::{OpenFinding, Standing, Turn};
pub use state::{Decided, Decision, GateState};
pub use store::{DashboardApproval, GateStore, HostDecisions, StoreError};
pub use summary::{Stage, Summary};
pub use waiting::Wake;
pub use watch::{BaseHealth, Revert, reverts};
