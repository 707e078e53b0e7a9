//! The bot's rights, and what keeps an author from merging.

use futures_util::future::{try_join, try_join5};
use werkrevisor_gate::forge::ForgeError;

use super::GitLab;
use super::wire::{
    ApprovalRule, ApprovalSettings, DEVELOPER, Grant, History, MAINTAINER, ProtectedBranch, Token,
};
use crate::remote::Safeguards;

/// The one scope that allows writing through the API. It includes git.
const SCOPE: &str = "api";
const ADVICE: &str = "switch on \"Pipelines must succeed\", let no one push to the branch, and \
    either let only the bot merge, or require an approval rule with the bot alone that merge \
    requests cannot edit and a push resets";

impl GitLab {
    pub(super) async fn protection(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        let (project, bot) = try_join(self.project(), self.bot()).await?;
        let branch = branch.or(project.default_branch.as_deref()).unwrap_or_default();
        let (level, token, protections, rules, settings) = try_join5(
            self.access_level(bot),
            self.get_if_visible::<Token>("/personal_access_tokens/self"),
            self.list_if_visible::<ProtectedBranch>(&self.project_path("/protected_branches")),
            self.list_if_visible::<ApprovalRule>(&self.project_path("/approval_rules")),
            self.get_if_visible::<ApprovalSettings>(&self.project_path("/approvals")),
        )
        .await?;

        let needs_bots_approval = rules.iter().flatten().any(|rule| rule.needs(bot.id, branch))
            && settings.is_some_and(|settings| {
                settings.reset_approvals_on_push == Some(true)
                    && settings.disable_overriding_approvers_per_merge_request == Some(true)
            });
        let only_bot_opens =
            protections.map(|all| only_bot_opens(&all, branch, bot.id, needs_bots_approval));
        let lacks_scope = token.as_ref().is_some_and(|it| it.scopes.iter().all(|it| it != SCOPE));
        let scopes = token.map(|token| token.scopes).unwrap_or_default();
        Ok(Safeguards {
            bot: bot.username.clone(),
            branch: branch.to_owned(),
            bot_can_write: level.map(|level| level >= DEVELOPER),
            bot_is_admin: level.map(|level| level >= MAINTAINER),
            missing_scopes: lacks_scope.then(|| SCOPE.to_owned()).into_iter().collect(),
            needless_scopes: scopes.into_iter().filter(|scope| scope != SCOPE).collect(),
            // GitLab cannot require a status by its name, only the pipeline that holds it.
            gate_required: project.only_allow_merge_if_pipeline_succeeds,
            only_bot_opens,
            advice: ADVICE,
            has_queue: project.merge_trains_enabled == Some(true),
            tip_required: project.merge_method.map(|it| it != History::MergeCommit),
        })
    }
}

/// Where several protections match, the most permissive one applies.
fn only_bot_opens(
    all: &[ProtectedBranch],
    branch: &str,
    bot: u64,
    needs_bots_approval: bool,
) -> bool {
    let only_bot = |grants: &[Grant]| grants.iter().all(|grant| grant.is_at_most_for(bot));
    let mut matching = all.iter().filter(|protection| protection.covers(branch)).peekable();
    matching.peek().is_some()
        && matching.all(|protection| {
            only_bot(&protection.push_access_levels)
                && (needs_bots_approval || only_bot(&protection.merge_access_levels))
        })
}

impl ProtectedBranch {
    fn covers(&self, branch: &str) -> bool {
        let mut parts = self.name.split('*');
        let Some(mut rest) = branch.strip_prefix(parts.next().unwrap_or_default()) else {
            return false;
        };
        let Some(end) = parts.next_back() else { return rest.is_empty() };
        for part in parts {
            let Some((_, after)) = rest.split_once(part) else { return false };
            rest = after;
        }
        rest.ends_with(end)
    }
}

impl Grant {
    fn is_at_most_for(&self, user: u64) -> bool {
        match (self.user_id, self.group_id.or(self.deploy_key_id)) {
            (Some(id), None) => id == user,
            (None, None) => self.access_level == Some(0),
            (_, Some(_)) => false,
        }
    }
}

impl ApprovalRule {
    /// Whether no merge into `branch` passes this rule without `user`.
    fn needs(&self, user: u64, branch: &str) -> bool {
        let branches = &self.protected_branches;
        self.approvals_required > 0
            && self.contains_hidden_groups != Some(true)
            && matches!(self.eligible_approvers.as_slice(), [only] if only.id == user)
            && (branches.is_empty() || branches.iter().any(|it| it.covers(branch)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    const BOT: u64 = 1;

    fn protection(name: &str, push: &Value, merge: &Value) -> ProtectedBranch {
        from_value(
            json!({ "name": name, "push_access_levels": [push], "merge_access_levels": [merge] }),
        )
        .unwrap()
    }

    #[test]
    fn any_other_way_into_the_branch_gets_round_the_bot() {
        let no_one = json!({ "access_level": 0 });
        let bot = json!({ "access_level": 40, "user_id": BOT });
        let maintainers = json!({ "access_level": 40 });
        let deploy_key = json!({ "access_level": 0, "deploy_key_id": 3 });
        let strict = || protection("main", &no_one, &bot);
        let wide = || protection("ma*", &no_one, &maintainers);
        assert!(only_bot_opens(&[strict()], "main", BOT, false));
        assert!(!only_bot_opens(&[strict()], "release", BOT, true));
        assert!(!only_bot_opens(&[strict(), wide()], "main", BOT, false));
        assert!(only_bot_opens(&[strict(), wide()], "main", BOT, true));
        assert!(!only_bot_opens(&[protection("main", &deploy_key, &bot)], "main", BOT, true));
    }

    #[test]
    fn a_rule_needs_the_bot_only_if_nobody_else_can_satisfy_it() {
        let needs_bot = |required: u32, users: &[u64], branch: &str| {
            let users: Value =
                users.iter().map(|id| json!({ "id": id, "username": "u" })).collect();
            let rule = json!({
                "approvals_required": required, "eligible_approvers": users,
                "protected_branches": [{ "name": branch }],
            });
            from_value::<ApprovalRule>(rule).unwrap().needs(BOT, "main")
        };
        assert!(needs_bot(1, &[BOT], "main"));
        assert!(!needs_bot(0, &[BOT], "main") && !needs_bot(1, &[BOT], "release"));
        assert!(!needs_bot(1, &[BOT, 2], "main") && !needs_bot(1, &[], "main"));
    }

    #[test]
    fn a_star_in_a_protection_stands_for_any_text() {
        let covers = |name: &str, branch| {
            let (push_access_levels, merge_access_levels) = (Vec::new(), Vec::new());
            ProtectedBranch { name: name.into(), push_access_levels, merge_access_levels }
                .covers(branch)
        };
        assert!(covers("main", "main") && covers("*", "a/b") && covers("v*.*-lts", "v1.2-lts"));
        assert!(!covers("main", "main2") && !covers("a*a", "a") && !covers("v*.*", "v1"));
    }
}
