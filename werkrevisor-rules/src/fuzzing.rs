//! The targets of `fuzz/run`. They are no part of the API.

pub mod config;
pub mod diff;

pub use crate::dependencies::fuzzing as edits;
