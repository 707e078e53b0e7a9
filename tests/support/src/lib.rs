//! What the tests of the command, those of the server and the server's benchmark share: a
//! repository to review, servers that stand in for providers and forges, and a running server.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a failing helper fails its test")]
#![allow(missing_docs, clippy::new_without_default, reason = "only our own tests use it")]

mod chat;
pub mod gate;
#[cfg(feature = "harness")]
pub mod harness;
pub mod index;
mod jev;
mod project;
mod run;
mod schema;
mod server;
pub mod tool_model;

pub use chat::{answer, chat_reply, finding, model_answering, model_saying, prompt_of};
pub use jev::{jev_rating, jev_reply};
pub use project::{Project, numbered_lines};
pub use run::{Run, binary};
pub use schema::violations;
pub use server::{Reply, Request, Server, meeting_point, percent_decoded};
