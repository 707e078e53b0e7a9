//! The `werkrevisor` binary, run as a user would run it.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a failing helper fails its test")]

mod architecture;
mod bad_input;
mod calibrate;
mod context;
mod custom_rules;
mod delivery;
mod dependencies;
mod doctor;
mod documents;
mod dry_run;
mod eval;
mod explore;
mod gate;
mod github_action;
mod judge;
mod manual;
mod mcp;
mod model_failures;
mod model_requests;
mod patch_series;
mod pre_commit;
mod providers;
mod real_model;
mod released;
mod reports;
mod repository;
mod same_verdict;
mod sandbox;
mod sarif;
mod second_look;
mod secrets;
mod setup;
mod severity;
mod spending;
mod suggestions;
mod symbols;
mod traceability;
mod weakened_tests;

use werkrevisor_test_support as support;
