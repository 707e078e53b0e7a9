//! The `werkrevisor-server` binary, run as an operator would run it.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a failing helper fails its test")]

mod access;
mod api;
mod crashes;
mod crowd;
mod dashboard;
mod evidence;
mod forges;
mod intake;
mod limits;
mod operations;
mod outages;
mod start;
mod unattended;
mod work;

use werkrevisor_test_support::{self as support, gate, harness};
