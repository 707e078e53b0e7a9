//! A real server on loopback, with a database, a forge and a model of its own.

mod inbox;
mod postgres;
mod raw;
mod relay;
mod running;
mod scene;
mod setup;
mod webhook;

use std::time::{Duration, Instant};

pub use inbox::{Inbox, KINDS};
pub use postgres::Postgres;
pub use raw::Raw;
pub use relay::{Line, Relay};
pub use running::{Answer, Running};
pub use scene::Scene;
pub use setup::Setup;
pub use webhook::Delivery;

pub const ACCESS_TOKEN: &str = "the-token-that-opens-everything";
pub const USAGE_TOKEN: &str = "the-token-that-only-delivers";
pub const WEBHOOK_SECRET: &str = "the-secret-of-the-webhooks";

/// Long enough for a machine under heavy load.
pub const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(40));
    }
}
