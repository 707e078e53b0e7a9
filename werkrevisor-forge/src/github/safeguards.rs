//! The bot's rights, and a branch's classic protection and rulesets.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join;
use reqwest::Method;
use werkrevisor_core::internal::config::Login;
use werkrevisor_gate::forge::{Context, ForgeError};

use super::account::{ACTIONS_BOT, Account};
use super::{GitHub, is_hidden, wire};
use crate::http::{Response, encoded};
use crate::remote::Safeguards;

/// An App's permissions: the name, the least level, and the most that the gate has a use for.
const PERMISSIONS: [(&str, &str, &str); 9] = [
    ("actions", "none", "read"),
    ("checks", "read", "read"),
    ("contents", "read", "write"),
    ("issues", "none", "read"),
    ("merge_queues", "none", "read"),
    ("metadata", "read", "read"),
    ("pull_requests", "write", "write"),
    ("statuses", "write", "write"),
    ("workflows", "none", "write"),
];
/// In the order in which GitHub looks for the file.
const CODE_OWNERS: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

const ADVICE_FOR_APP: &str =
    "Require the status ai-review/gate in a ruleset, with this App as its source.";
const ADVICE_FOR_USER: &str = "In a ruleset, require the status ai-review/gate and a code owner's \
    review, dismiss stale approvals, and make the bot the only owner of * in CODEOWNERS.";
const ADVICE_FOR_ACTIONS: &str = "Every workflow acts as github-actions[bot], so run the gate as an \
    App, and require the status ai-review/gate with that App as its source.";

impl GitHub {
    /// The rules of all active rulesets for `branch`. Some plans and servers have none to ask for.
    pub(super) async fn rules(&self, branch: &str) -> Result<Vec<wire::Rule>, ForgeError> {
        let mut rules = Vec::new();
        self.each_page(&format!("{}/rules/branches/{}", self.repo, encoded(branch)), "", |page| {
            if !is_hidden(page) {
                rules.extend(page.json::<Vec<wire::Rule>>()?);
            }
            Ok(true)
        })
        .await?;
        Ok(rules)
    }

    pub(super) async fn inspect(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError> {
        let (answer, bot) = try_join(self.send(Method::GET, "", None), self.bot()).await?;
        let repository: wire::Repository = answer.json()?;
        let branch = branch.unwrap_or(&repository.default_branch).to_owned();
        let path = format!("/branches/{}", encoded(&branch));
        let (wire::Branch { protection }, rules) =
            try_join(self.get(&path), self.rules(&branch)).await?;

        let classic = protection.required_status_checks.iter();
        let classic = classic.filter(|it| it.enforcement_level != "off").flat_map(|it| &it.checks);
        let sources: Vec<_> = classic
            .chain(rules.iter().flat_map(|rule| &rule.parameters.required_status_checks))
            .filter(|check| check.context.eq_ignore_ascii_case(Context::Gate.as_str()))
            .map(|check| check.app_id.and_then(|id| u64::try_from(id).ok()))
            .collect();
        let is_strict = rules.iter().any(|it| it.parameters.strict_required_status_checks_policy);
        let mut found = Safeguards {
            bot: bot.clone(),
            gate_required: Some(!sources.is_empty()),
            has_queue: rules.iter().any(|rule| rule.kind == "merge_queue"),
            // What a classic protection asks for shows only to an admin.
            tip_required: (is_strict || !protection.enabled).then_some(is_strict),
            ..Safeguards::default()
        };
        (found.only_bot_opens, found.advice) = match &self.account {
            Account::App(app) => {
                note_permissions(
                    app.installation(&self.api).await?,
                    self.takes_webhooks,
                    &mut found,
                );
                (Some(sources.contains(&Some(app.id))), ADVICE_FOR_APP)
            }
            Account::Token { .. } if bot == ACTIONS_BOT.into() => (Some(false), ADVICE_FOR_ACTIONS),
            // The token of an App that something else signed in tells neither its rights nor its id.
            Account::Token { .. } if bot.as_str().ends_with("[bot]") => {
                (sources.iter().all(Option::is_none).then_some(false), ADVICE_FOR_APP)
            }
            Account::Token { .. } => {
                found.bot_can_write = repository.permissions.as_ref().map(|it| it.push);
                found.bot_is_admin = repository.permissions.as_ref().map(|it| it.admin);
                note_scopes(&answer, &mut found);
                (self.needs_approval_of(&bot, &branch, &protection, &rules).await?, ADVICE_FOR_USER)
            }
        };
        // A fine-grained token tells no scopes, and cannot have this right.
        let check_runs = format!("/commits/{}/check-runs?per_page=1", encoded(&branch));
        if found.missing_scopes.is_empty()
            && is_hidden(&self.send(Method::GET, &check_runs, None).await?)
        {
            found
                .missing_scopes
                .push("the right to read check runs, which takes an App or a classic token".into());
        }
        Ok(Safeguards { branch, ..found })
    }

    /// Whether a merge needs a fresh review of a code owner, and the bot is the only one.
    async fn needs_approval_of(
        &self,
        bot: &Login,
        branch: &str,
        classic: &wire::Protection,
        rules: &[wire::Rule],
    ) -> Result<Option<bool>, ForgeError> {
        if !is_only_owner(bot, &self.code_owners(branch).await?) {
            return Ok(Some(false));
        }
        let by_ruleset = rules.iter().any(|rule| rule.parameters.require_code_owner_review)
            && rules.iter().any(|rule| rule.parameters.dismiss_stale_reviews_on_push);
        if by_ruleset || !classic.enabled {
            return Ok(Some(by_ruleset));
        }
        let path = format!("/branches/{}/protection", encoded(branch));
        let whole: Option<wire::Protection> = self.get_if_visible(&path).await?;
        Ok(whole.map(|it| {
            it.required_pull_request_reviews
                .is_some_and(|it| it.require_code_owner_reviews && it.dismiss_stale_reviews)
        }))
    }

    async fn code_owners(&self, branch: &str) -> Result<String, ForgeError> {
        for path in CODE_OWNERS {
            let path = format!("/contents/{path}?ref={}", encoded(branch));
            if let Some(wire::File { content }) = self.get_if_visible(&path).await? {
                let bytes = BASE64_STANDARD.decode(content.replace('\n', "")).unwrap_or_default();
                return Ok(String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        Ok(String::new())
    }
}

/// The last line that matches a path counts, so all from the last `*` on must name only the bot.
fn is_only_owner(bot: &Login, code_owners: &str) -> bool {
    let bot = format!("@{bot}");
    for line in code_owners.lines().rev() {
        let words: Vec<_> = line.split_whitespace().take_while(|it| !it.starts_with('#')).collect();
        match words[..] {
            [] => {}
            ["*", owner] if owner.eq_ignore_ascii_case(&bot) => return true,
            [_, owner] if owner.eq_ignore_ascii_case(&bot) => {}
            _ => return false,
        }
    }
    false
}

fn note_permissions(
    installation: &wire::Installation,
    takes_webhooks: bool,
    found: &mut Safeguards,
) {
    let rank = |level: &str| ["read", "write", "admin"].iter().position(|it| *it == level);
    let held = |name: &str| installation.permissions.get(name).and_then(|level| rank(level));
    for (name, least, _) in PERMISSIONS {
        // Without these two, an App is not told of comments and of the queue's commits.
        let is_for_events = name == "issues" || (name == "merge_queues" && found.has_queue);
        let least = if takes_webhooks && is_for_events { "read" } else { least };
        if held(name) < rank(least) {
            found.missing_scopes.push(format!("{name}:{least}"));
        }
    }
    for (name, level) in &installation.permissions {
        let most = PERMISSIONS.iter().find(|it| it.0 == name).and_then(|it| rank(it.2));
        if rank(level) > most {
            found.needless_scopes.push(format!("{name}:{level}"));
        }
    }
    found.bot_can_write = Some(held("pull_requests").min(held("statuses")) >= rank("write"));
    found.bot_is_admin = Some(held("administration") >= rank("write"));
}

/// Only a classic token tells its scopes.
fn note_scopes(answer: &Response, found: &mut Safeguards) {
    let Some(Ok(scopes)) = answer.headers.get("x-oauth-scopes").map(|it| it.to_str()) else {
        return;
    };
    // Merging a change to a workflow may take `workflow`.
    let scopes = scopes.split(',').map(str::trim).filter(|scope| !["", "workflow"].contains(scope));
    let (useful, needless): (Vec<_>, _) =
        scopes.map(str::to_owned).partition(|it| it == "repo" || it == "public_repo");
    found.needless_scopes = needless;
    if useful.is_empty() {
        found.missing_scopes.push("repo".into());
    }
}

#[cfg(test)]
mod tests {
    use super::is_only_owner;

    #[test]
    fn the_bot_must_be_the_only_owner_of_every_path() {
        let owns = |text| is_only_owner(&"Bot".into(), text);
        assert!(owns("/docs @other\n* @bot # all\n\n# more\n/src @bot\n"));
        for text in ["", "/src @bot", "* @bot @other", "* @bot\n/docs @other", "* @bot\n/docs"] {
            assert!(!owns(text), "{text}");
        }
    }
}
