//! The settings that let only the bot open a branch.

use reqwest::Method;
use serde_json::{Value, json};
use werkrevisor_gate::forge::ForgeError;

use super::GitLab;
use super::wire::{Grant, History, ProtectedBranch};
use crate::http::encoded;
use crate::remote::{Call, Protection, Wanted};

impl GitLab {
    pub(super) async fn plan_protection(
        &self,
        wanted: &Wanted<'_>,
    ) -> Result<Protection, ForgeError> {
        let Wanted { branch, bot, gate, .. } = *wanted;
        let unknown =
            || ForgeError::Refused(format!("GitLab has no account {bot}; check bot_login"));
        let bot_id = self.user(bot).await?.ok_or_else(unknown)?.id;
        let mut settings = vec![
            "Pipelines must succeed, and a skipped one does not count.".into(),
            "Nobody pushes.".into(),
            format!("Only {bot} may merge."),
        ];
        let mut of_project = json!({
            "only_allow_merge_if_pipeline_succeeds": true, "allow_merge_on_skipped_pipeline": false,
        });
        let project = self.project().await?;
        let lags = project.merge_method == Some(History::MergeCommit)
            && project.merge_trains_enabled != Some(true);
        if gate.up_to_date && lags {
            of_project["merge_method"] = json!("rebase_merge");
            settings.push("A merge request must be up to date: the history is semi-linear.".into());
        }

        let path = format!("/protected_branches/{}", encoded(branch));
        let of_branch = match self
            .get_if_visible::<ProtectedBranch>(&self.project_path(&path))
            .await?
        {
            None => Call {
                method: Method::POST,
                path: "/protected_branches".into(),
                body: json!({
                    "name": branch, "push_access_level": 0, "allowed_to_merge": [{"user_id": bot_id}],
                }),
            },
            // Deleting it to make it anew would leave the branch open for a moment.
            Some(old) => Call {
                method: Method::PATCH,
                path,
                body: json!({
                    "allow_force_push": false,
                    "allowed_to_push": only(&old.push_access_levels, None),
                    "allowed_to_merge": only(&old.merge_access_levels, Some(bot_id)),
                }),
            },
        };
        let by_hand = vec![format!(
            "The Free tier cannot name one account. There, set \"Allowed to merge\" to Maintainers, and make {bot} a Maintainer and the authors Developers."
        )];
        let of_project = Call { method: Method::PUT, path: String::new(), body: of_project };
        Ok(Protection { settings, by_hand, calls: vec![of_project, of_branch] })
    }
}

/// The edits that leave the right to `user` alone, or else to no one.
fn only(grants: &[Grant], user: Option<u64>) -> Vec<Value> {
    let is_wanted = |it: &&Grant| match user {
        Some(_) => it.user_id == user,
        None => {
            it.access_level == Some(0) && it.user_id.or(it.group_id).or(it.deploy_key_id).is_none()
        }
    };
    let (kept, others): (Vec<_>, Vec<_>) = grants.iter().partition(is_wanted);
    let new = user.map_or_else(|| json!({"access_level": 0}), |id| json!({"user_id": id}));
    let dropped = others.iter().map(|grant| json!({"id": grant.id, "_destroy": true}));
    dropped.chain(kept.is_empty().then_some(new)).collect()
}
