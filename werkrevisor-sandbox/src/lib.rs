//! Runs the code of a change in a box, and reports what it did.
//!
//! Each command gets a fresh bubblewrap box. The sensors are descriptors held outside of it, so the
//! code can neither stop nor forge them. On any system but Linux nothing runs, and the report says so.

#[cfg(target_os = "linux")]
mod checks;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
#[cfg(target_os = "linux")]
mod error;
#[cfg(target_os = "linux")]
mod excerpt;
#[cfg(any(test, fuzzing))]
#[cfg(target_os = "linux")]
pub mod fuzzing;
#[cfg(target_os = "linux")]
mod gateway;
#[cfg(target_os = "linux")]
mod jail;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod runner;
#[cfg(target_os = "linux")]
mod sensors;
#[cfg(target_os = "linux")]
mod sys;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod test_support;
#[cfg(target_os = "linux")]
mod token;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use werkrevisor_core::Reviewer;
use werkrevisor_core::config::Config;
use werkrevisor_core::internal::Diagnosis;

#[cfg(not(target_os = "linux"))]
use crate::elsewhere::{Sandbox, examine};
#[cfg(target_os = "linux")]
use crate::{doctor::examine, error::BoxError, runner::Sandbox};

/// `reviewer` with the four checks, if its `[sandbox]` is enabled.
pub fn equip(reviewer: Reviewer) -> Reviewer {
    equip_with_cache(reviewer, None)
}

/// The same, with the base's installs and test results kept in the folder `cache` between reviews.
/// Whoever can write there can forge a review.
pub fn equip_with_cache(reviewer: Reviewer, cache: Option<PathBuf>) -> Reviewer {
    if reviewer.host().config().sandbox.enabled {
        reviewer.with_checks(Arc::new(Sandbox { cache }))
    } else {
        reviewer
    }
}

/// What the host lacks for boxes, if `[sandbox]` is enabled. It blocks during the self-test.
pub fn doctor(config: &Config) -> Vec<Diagnosis> {
    doctor_for(config, None)
}

/// The same, and whether boxes find the tools that the lock files at the top of `checkout` need.
pub fn doctor_for(config: &Config, checkout: Option<&Path>) -> Vec<Diagnosis> {
    if config.sandbox.enabled { examine(config, checkout) } else { Vec::new() }
}
