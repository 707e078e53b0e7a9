//! The branch protection rule that lets only the bot open a branch.

use reqwest::Method;
use serde_json::{Map, Value, json};
use werkrevisor_gate::forge::{Context, ForgeError};

use super::{Gitea, wire};
use crate::http::encoded;
use crate::remote::{Call, Protection, Wanted};

impl Gitea {
    pub(super) async fn plan_protection(
        &self,
        wanted: &Wanted<'_>,
    ) -> Result<Protection, ForgeError> {
        let Wanted { branch, bot, gate, .. } = wanted;
        let found: wire::Branch = self.get(&format!("/branches/{}", encoded(branch))).await?;
        let (own, mut contexts) = (Context::Gate.as_str().to_owned(), Vec::new());
        contexts
            .extend(found.status_check_contexts.into_iter().filter(|_| found.enable_status_check));
        contexts.extend((!contexts.contains(&own)).then_some(own));
        // An author who may merge can do so in the moment before an approval turns stale.
        let is_author = |user| gate.authors.iter().flatten().any(|author| author == user);
        let approvers = gate.approvers.iter().flatten().filter(|it| !is_author(*it) && it != bot);
        let mergers = Vec::from_iter([*bot].into_iter().chain(approvers).map(|it| it.as_str()));

        let mut settings = vec![
            (
                "Nobody pushes.".into(),
                json!({"enable_push": false, "enable_force_push": false, "unprotected_file_patterns": ""}),
            ),
            (
                format!("These statuses must pass: {}.", contexts.join(", ")),
                json!({"enable_status_check": true, "status_check_contexts": contexts}),
            ),
            (
                format!(
                    "One approval of the latest commit is needed, and only that of {bot} counts."
                ),
                json!({
                    "required_approvals": 1, "ignore_stale_approvals": true,
                    "enable_approvals_whitelist": true,
                    "approvals_whitelist_username": [bot], "approvals_whitelist_teams": [],
                }),
            ),
            (
                format!("Only these may merge: {}.", mergers.join(", ")),
                json!({
                    "enable_merge_whitelist": true,
                    "merge_whitelist_usernames": mergers, "merge_whitelist_teams": [],
                }),
            ),
            // The second name is Forgejo's.
            (
                "The rule holds for admins too.".into(),
                json!({"block_admin_merge_override": true, "apply_to_admins": true}),
            ),
        ];
        settings.extend(gate.up_to_date.then(|| {
            ("A pull request must be up to date.".into(), json!({"block_on_outdated_branch": true}))
        }));

        let rule = found.effective_branch_protection_name;
        let path = format!("/branch_protections/{}", encoded(&rule));
        // A pattern's rule guards other branches too, so this one gets a copy that goes before it.
        let (method, path, mut body) = match rule.as_str() {
            "" => (Method::POST, "/branch_protections".into(), Map::new()),
            name if name == *branch => (Method::PATCH, path, Map::new()),
            _ => (Method::POST, "/branch_protections".into(), self.get(&path).await?),
        };
        body.insert("rule_name".into(), json!(branch));
        let (mut settings, fields): (Vec<_>, Vec<Value>) = settings.into_iter().unzip();
        if found.required_approvals > 0 {
            settings.push(format!(
                "This replaces today's required approvals ({}) and who may give them. To keep a human's sign-off, name them in [gate] reviewers with required = true.",
                found.required_approvals
            ));
        }
        body.extend(fields.iter().filter_map(Value::as_object).flat_map(Map::clone));
        let calls = vec![Call { method, path, body: body.into() }];
        Ok(Protection { settings, by_hand: Vec::new(), calls })
    }
}
