//! The forges that the gate is tested on: stand-ins for GitHub and GitLab, and a real Gitea.

pub mod chat;
pub mod gitea;
pub mod github;
pub mod gitlab;
pub mod play;
pub mod stage;
pub mod world;
