//! The targets of `fuzz/run`. They are no part of the API.

pub use crate::checks::{manifest_fuzzing as manifest, report_fuzzing as report};
pub use crate::gateway::fuzzing as proxy;
