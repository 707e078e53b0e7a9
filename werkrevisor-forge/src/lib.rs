//! Git repositories and forges for the werkrevisor review gate: local repositories and mirrors,
//! the clients of Gitea, GitHub and GitLab, CI jobs, and the gate's state without a database.
//!
//! Calls to a forge need a Tokio runtime with its I/O and time drivers.

mod address;
mod checks;
mod ci;
mod connect;
mod doctor;
mod git;
mod gitea;
mod github;
mod gitlab;
mod http;
mod known;
mod mirror;
mod protect;
mod remote;
mod store;
mod webhook;
mod wire;

pub use address::Hosted;
pub use ci::Job;
pub use connect::{Connection, repositories};
pub use doctor::doctor;
pub use git::{Commit, Comparison, GitError, Replayer, Repository};
pub use github::api_of as github_api_of;
pub use mirror::{private_dir, prune_mirrors};
pub use protect::{BranchProtection, Receipts, protect};
pub use store::{FileStore, SignedStore};
pub use webhook::{About, Event, WebhookError, read_delivery};
