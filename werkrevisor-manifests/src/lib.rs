//! Pure readers of manifests, lock files and workflows for the werkrevisor review gate.
//!
//! [`Format`] says which packages a file installs, for the sandbox. [`edits`] says what a change
//! does to such files, for the rules. The crate serves the other werkrevisor crates, and is no API.

mod agreement;
mod comparing;
mod contents;
mod edit;
mod entry;
mod formats;
mod ranges;
mod tree;
pub mod versions;

pub use agreement::{Compared, edits};
pub use contents::Layout;
pub use edit::{Edit, Obstacle, PackageEdit};
pub use entry::{Entry, Origin};
pub use formats::{Format, Malformed, Role, Workspaces, workspace_patterns};
