//! The refs and commits of a mirror.

use gix::refs::transaction::PreviousValue;
use werkrevisor_core::CommitId;

use super::error::failed;
use super::objects::SharedObjects;
use super::{GitError, Repository, commit_id, history};

impl Repository {
    pub(crate) fn target_of(&self, name: &str) -> Option<CommitId> {
        let repo = self.local();
        let id = repo.try_find_reference(name).ok()??.try_id()?.detach();
        Some(commit_id(id))
    }

    pub(crate) fn tree_and_parents(
        &self,
        commit: &CommitId,
    ) -> Result<(String, Vec<CommitId>), GitError> {
        let (repo, id) = (self.local(), history::object_id(commit)?);
        let tree = SharedObjects::new(&repo).lock().tree_of(id)?;
        Ok((tree.to_string(), history::read(&repo, id)?.1.into_iter().map(commit_id).collect()))
    }

    /// Removes the ref if it is there, and first points `heir` at its commit.
    pub(crate) fn remove_ref(&self, name: &str, heir: Option<&str>) -> Result<(), GitError> {
        let repo = self.local();
        let Some(found) = repo.try_find_reference(name).map_err(failed("read a ref"))? else {
            return Ok(());
        };
        if let Some((heir, id)) = heir.zip(found.try_id()) {
            repo.reference(heir, id, PreviousValue::Any, "").map_err(failed("write a ref"))?;
        }
        found.delete().map_err(failed("remove a ref"))
    }
}
