//! A change builder and scripted ports, for our own tests and the scenario kit. It is no API.

mod builder;
mod judge;
mod scripted;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

pub use builder::ChangeBuilder;
pub use judge::ScriptedJudge;
pub use scripted::{KeepAll, ScriptedChecks, ScriptedModel, finding};

/// Runs a review whose ports are all scripted, without an async runtime.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
        std::thread::yield_now();
    }
}
