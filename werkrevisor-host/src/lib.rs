//! The whole werkrevisor pipeline, wired from a host config and this machine's environment.
//!
//! A [`Host`] is that config. It gives a reviewer with the rules, the models and the sandbox, and a
//! [`Recorder`] for usage records. For the rules alone, `werkrevisor-rules` is enough.
//!
//! Both binaries are built on it. The gate and the doctor are hidden from these pages: they are
//! made of the core's internal types, and any release may change them.
//!
//! What waits for the network needs a Tokio runtime with its I/O and time drivers.
//!
//! ```
//! use std::sync::Arc;
//!
//! use werkrevisor_core::config::HostConfig;
//! use werkrevisor_core::{Change, DiffOnly, Verdict};
//! use werkrevisor_host::Host;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! // `Host::find(None)` would read the user's own config, as the command does.
//! let host = Host::from(HostConfig::parse("host.toml", "[paths]\ndangerous = ['pay.py']")?);
//! let reviewer = host.reviewer(host.disk_cache(None))?;
//!
//! let diff = "--- a/pay.py\n+++ b/pay.py\n@@ -1 +1 @@\n-fee = 1\n+fee = 2\n";
//! let screening = reviewer.screen(Change::from_diff(diff)?, Arc::new(DiffOnly));
//! let review = reviewer.complete(screening).await;
//! assert_eq!(review.verdict, Verdict::Yellow);
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//!
//! `csharp`, `go`, `java`, `javascript`, `kotlin`, `python` and `rust` build in the languages that
//! `[excerpt] select = "symbols"` reads. All are on by default.

mod advice;
#[doc(hidden)]
pub mod calibration;
mod doctor;
mod error;
mod folders;
mod host;
mod indexes;
mod notices;
mod protect;
mod pull_requests;
mod repository_config;
mod status;
mod usage;
mod wiring;

#[doc(hidden)]
pub use advice::advice;
#[doc(hidden)]
pub use doctor::Checkup;
pub use error::HostError;
pub use host::{Host, environment};
#[doc(hidden)]
pub use notices::Receiver;
#[doc(hidden)]
pub use protect::Protected;
#[doc(hidden)]
pub use pull_requests::{PullRequests, Selection, Visit};
#[doc(hidden)]
pub use repository_config::repository_config;
pub use usage::Recorder;
#[doc(hidden)]
pub use usage::UsageRecord;
pub use werkrevisor_llm::SetupError;
#[doc(hidden)]
pub use werkrevisor_llm::{Cache, CacheKey, Prompt, prompts};
