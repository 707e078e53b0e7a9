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
pub use setup::{ACCESS_TOKEN, Setup, USAGE_TOKEN};
pub use webhook::{Delivery, WEBHOOK_SECRET};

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
