//! What git makes of merging two commits. It takes git 2.38.

use std::path::Path;

use werkrevisor_core::{CommitId, RepoPath};
use werkrevisor_gate::forge::ForgeError;

use super::fetching::{complaint, git_in, output};

/// How git ends on options that it does not know.
const WRONG_USAGE: i32 = 129;

pub(super) struct Merged {
    pub(super) tree: String,
    pub(super) conflicts: Vec<RepoPath>,
}

/// `None` from a git that is too old.
pub(super) fn merge(mirror: &Path, sides: &[CommitId; 2]) -> Result<Option<Merged>, ForgeError> {
    let mut git = git_in(mirror);
    git.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
    let output = output(git.args(sides.iter().map(CommitId::as_str)))?;
    let listed = String::from_utf8_lossy(&output.stdout);
    let mut fields = listed.split('\0').filter(|field| !field.is_empty());
    match (output.status.code(), fields.next()) {
        (Some(0 | 1), Some(tree)) => {
            Ok(Some(Merged { tree: tree.into(), conflicts: fields.map(RepoPath::from).collect() }))
        }
        (Some(WRONG_USAGE), _) => Ok(None),
        // Before 2.38, it took the first option for a commit.
        _ if complaint(&output.stderr).contains("--write-tree") => Ok(None),
        _ => Err(ForgeError::Unavailable(format!(
            "git could not try the merge: {}",
            complaint(&output.stderr)
        ))),
    }
}
