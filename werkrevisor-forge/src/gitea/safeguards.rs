//! The bot's rights and the branch protection, for `doctor`.

use futures_util::future::try_join3;
use reqwest::Method;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{Context, ForgeError};

use super::{Gitea, wire};
use crate::http::encoded;
use crate::remote::Safeguards;

const SCOPES: [&str; 3] = ["write:repository", "write:issue", "read:user"];
const ADVICE: &str = "in the branch's protection rule, disable pushes, require the status \
    ai-review/gate and one approval, allow approvals from the bot alone, ignore stale approvals, \
    and allow merges only from the bot and the approvers";

impl Gitea {
    pub(super) async fn inspect(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        let (bot, repository, scopes) =
            try_join3(self.bot(), self.get::<wire::Repository>(""), self.scopes()).await?;
        let name = branch.unwrap_or(&repository.default_branch);
        let branch: wire::Branch = self.get(&format!("/branches/{}", encoded(name))).await?;
        let rule: Option<wire::Protection> = match branch.effective_branch_protection_name.as_str()
        {
            "" => None,
            rule => Some(self.get(&format!("/branch_protections/{}", encoded(rule))).await?),
        };
        let only_bot_opens = match branch.required_approvals {
            0 => Some(false),
            _ => rule.as_ref().map(|rule| only_bot_opens(rule, bot)),
        };
        let requires_gate = branch.status_check_contexts.iter().any(|it| matches_gate(it));
        let (missing_scopes, needless_scopes) = scopes.as_deref().map(compared).unwrap_or_default();
        Ok(Safeguards {
            bot: bot.clone(),
            branch: name.to_owned(),
            bot_can_write: repository.permissions.map(|it| it.push),
            bot_is_admin: repository.permissions.map(|it| it.admin),
            missing_scopes,
            needless_scopes,
            gate_required: Some(branch.enable_status_check && requires_gate),
            only_bot_opens,
            advice: ADVICE,
            has_queue: false,
            tip_required: rule.map(|it| it.block_on_outdated_branch),
        })
    }

    /// The token's scopes, joined by commas. Gitea names them only when it refuses a call, so this
    /// asks for something harmless that the token should not be able to read.
    async fn scopes(&self) -> Result<Option<String>, ForgeError> {
        let response =
            self.api.send(&self.credential, Method::GET, "/notifications/new", None).await?;
        if response.status.is_success() {
            return Ok(Some(format!("{},read:notification", SCOPES.join(","))));
        }
        Ok(response.message().split_once("token scope=").map(|(_, scopes)| scopes.to_owned()))
    }
}

/// The scopes that are missing from `granted`, and those in it that are needless.
fn compared(granted: &str) -> (Vec<String>, Vec<String>) {
    let granted: Vec<_> = granted.split(',').map(str::trim).collect();
    let is_granted = |scope: &str| {
        granted.contains(&scope) || granted.contains(&scope.replace("read:", "write:").as_str())
    };
    let missing = SCOPES.into_iter().filter(|scope| !is_granted(scope));
    // The scope `public-only` narrows the others.
    let needless = granted.iter().filter(|it| !SCOPES.contains(it) && **it != "public-only");
    (missing.map(str::to_owned).collect(), needless.map(|it| (*it).to_owned()).collect())
}

/// Required contexts are patterns. This knows the usual kind, with one `*`.
fn matches_gate(pattern: &str) -> bool {
    let gate = Context::Gate.as_str();
    match pattern.split_once('*') {
        Some((start, end)) => gate.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == gate,
    }
}

/// An approval turns stale only seconds after a push, so who may merge must be limited too.
fn only_bot_opens(rule: &wire::Protection, bot: &Login) -> bool {
    (!rule.enable_push || rule.enable_push_whitelist)
        && rule.enable_approvals_whitelist
        && rule.approvals_whitelist_username == [bot.clone()]
        && rule.approvals_whitelist_teams.is_empty()
        && rule.ignore_stale_approvals
        && rule.enable_merge_whitelist
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scopes_are_compared_with_the_least_that_work() {
        assert_eq!(compared("write:issue,write:repository,read:user"), (vec![], vec![]));
        let (missing, needless) = compared("public-only,write:admin,write:repository,write:user");
        assert_eq!(missing, ["write:issue"]);
        assert_eq!(needless, ["write:admin", "write:user"]);
    }

    #[test]
    fn a_pattern_may_require_the_gate() {
        assert!(["ai-review/gate", "ai-review/*", "*"].into_iter().all(matches_gate));
        assert!(!["ai-review/assessment", "ci/*", "ai-review"].into_iter().any(matches_gate));
    }
}
