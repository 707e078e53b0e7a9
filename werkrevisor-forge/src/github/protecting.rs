//! The ruleset that lets only the bot open a branch. It adds to all others.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use werkrevisor_gate::forge::{Context, ForgeError};

use super::GitHub;
use crate::remote::{Call, Protection, Wanted};

#[derive(Deserialize)]
struct Ruleset {
    id: u64,
    name: String,
}

impl GitHub {
    pub(super) async fn plan_protection(
        &self,
        wanted: &Wanted<'_>,
    ) -> Result<Protection, ForgeError> {
        let Wanted { branch, bot, app_id, gate } = *wanted;
        if app_id.is_none() && bot.as_str().ends_with("[bot]") {
            return Err(ForgeError::Refused(format!(
                "a ruleset names {bot} by the id of its App; set app_id in [[forges]]"
            )));
        }
        let (name, status) = (format!("werkrevisor {branch}"), Context::Gate.as_str());
        let mut check = json!({"context": status});
        let mut protection = Protection::default();
        protection.settings.push(format!(
            "The ruleset \"{name}\" requires a pull request, blocks force pushes and deletion, and nobody may bypass it."
        ));
        if let Some(id) = app_id {
            check["integration_id"] = json!(id);
            protection
                .settings
                .push(format!("The status {status} must pass, and come from {bot}."));
        } else {
            protection.settings.push(format!("The status {status} must pass."));
            protection.settings.push("A code owner must approve the latest commit.".into());
            protection
                .by_hand
                .push(format!("Commit .github/CODEOWNERS with the one line: * @{bot}"));
        }
        protection
            .settings
            .extend(gate.up_to_date.then(|| "A pull request must be up to date.".into()));

        let body = json!({
            "name": name, "target": "branch", "enforcement": "active", "bypass_actors": [],
            "conditions": {"ref_name": {"include": [format!("refs/heads/{branch}")], "exclude": []}},
            "rules": [
                {"type": "deletion"},
                {"type": "non_fast_forward"},
                {"type": "pull_request", "parameters": {
                    "require_code_owner_review": app_id.is_none(),
                    "dismiss_stale_reviews_on_push": app_id.is_none(),
                    "required_approving_review_count": 0,
                    "require_last_push_approval": false,
                    "required_review_thread_resolution": false,
                }},
                {"type": "required_status_checks", "parameters": {
                    "strict_required_status_checks_policy": gate.up_to_date,
                    "required_status_checks": [check],
                }},
            ],
        });
        let all: Option<Vec<Ruleset>> =
            self.get_if_visible("/rulesets?per_page=100&includes_parents=false").await?;
        protection.calls.push(match all.iter().flatten().find(|it| it.name == name) {
            Some(own) => Call { method: Method::PUT, path: format!("/rulesets/{}", own.id), body },
            None => Call { method: Method::POST, path: "/rulesets".into(), body },
        });
        Ok(protection)
    }
}
