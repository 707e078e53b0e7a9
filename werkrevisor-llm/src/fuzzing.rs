//! The targets of `fuzz/run`. They are no part of the API.

pub mod answer;
