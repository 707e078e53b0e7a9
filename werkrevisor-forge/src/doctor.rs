//! Checking the bot's rights and the branch protection, for `doctor`.

use jiff::Timestamp;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, GatePolicy, HostConfig};
use werkrevisor_core::internal::{Diagnosis, Health};
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_gate::is_same_check;

use crate::address::Hosted;
use crate::protect::Receipts;
use crate::remote::{Remote, Safeguards};
use crate::store::SignedStore;

/// The checks of each repository on each forge. They only read.
///
/// The repositories are those of `urls`, those that the config names without a wildcard, and the
/// one called `checkout` if there is only one forge.
pub async fn doctor(
    host: &HostConfig,
    urls: &[String],
    checkout: Option<&str>,
    receipts: &Receipts,
    env: Environment<'_>,
) -> Vec<Diagnosis> {
    let forges = host.forges();
    let (mut checks, mut repositories) = (Vec::new(), Vec::new());
    for url in urls {
        let hosted = Hosted::of_pull_request(url, forges).map(|(hosted, _)| hosted);
        match hosted.or_else(|_| Hosted::at(url, forges)) {
            Ok(hosted) => repositories.push(hosted),
            Err(error) => checks.push(Diagnosis::new(Health::Failed, "forge", error.to_string())),
        }
    }
    let tables = Vec::from_iter(host.scopes().filter_map(|(name, _)| name).chain(checkout));
    for access in forges {
        let prefix = format!("{}:", access.name.to_lowercase());
        let guesses = tables
            .iter()
            .filter(|_| urls.is_empty())
            .filter_map(|name| name.strip_prefix(&prefix).or((forges.len() == 1).then_some(*name)));
        let listed =
            access.repositories.iter().flat_map(|list| list.globs()).map(|glob| glob.as_str());
        let at = |name: &str| {
            Hosted::at(&format!("{}/{name}", access.url), std::slice::from_ref(access)).ok()
        };
        for hosted in listed.chain(guesses).filter_map(at) {
            if !repositories.iter().any(|known: &Hosted| known.key() == hosted.key()) {
                repositories.push(hosted);
            }
        }
        if !repositories.iter().any(|hosted| hosted.access == *access) {
            checks.push(unchecked(access, env));
        }
    }
    for hosted in &repositories {
        let found =
            of_repository(hosted, &host.for_repository(&hosted.scope()), receipts, env).await;
        let found = found.unwrap_or_else(|error| {
            vec![Diagnosis::new(Health::Failed, "forge", error.to_string())]
        });
        checks
            .extend(found.into_iter().map(|check| check.for_repository(Some(&hosted.repository))));
    }
    checks
}

/// Without a repository, only the token's presence can be checked.
fn unchecked(access: &ForgeAccess, env: Environment<'_>) -> Diagnosis {
    match (Hosted { access: access.clone(), repository: "any/any".into() }).remote(env) {
        Err(error) => Diagnosis::new(Health::Failed, "forge", error.to_string()),
        Ok(_) => {
            let message =
                format!("no repository on {} was checked; name one with --url", access.name);
            Diagnosis::new(Health::Warning, "forge", message)
        }
    }
}

async fn of_repository(
    hosted: &Hosted,
    host: &HostConfig,
    receipts: &Receipts,
    env: Environment<'_>,
) -> Result<Vec<Diagnosis>, ForgeError> {
    let (remote, gate) = (hosted.remote(env)?, &host.config().gate);
    let branches = gate
        .branches
        .as_ref()
        .map_or(vec![None], |all| all.iter().map(|name| Some(name.as_str())).collect());
    let mut checks = Vec::new();
    for (index, branch) in branches.into_iter().enumerate() {
        let found = remote.safeguards(branch).await?;
        if index == 0 {
            checks.push(rights(&found));
        }
        let set_at = receipts.read(hosted, &found.branch, &found.bot);
        let set_at =
            set_at.filter(|time| Timestamp::now().duration_since(*time).as_hours() < TRUSTED_HOURS);
        checks.push(protection(&found, gate.approve, set_at));
        if gate.merge {
            checks.extend(freshness(&found, gate));
            checks.extend(brake(&*remote, &found.branch, gate).await?);
        }
    }
    checks.extend(unknown_logins(&*remote, hosted, gate).await?);
    if let Some(Err(error)) =
        gate.state_key_env.as_ref().map(|variable| SignedStore::new(variable, hosted, env))
    {
        checks.push(Diagnosis::new(Health::Failed, "state key", error.to_string()));
    }
    Ok(checks)
}

/// A mistyped login is silent otherwise: it only never counts.
async fn unknown_logins(
    remote: &dyn Remote,
    hosted: &Hosted,
    gate: &GatePolicy,
) -> Result<Vec<Diagnosis>, ForgeError> {
    let of_gate = gate.logins().map(|(key, login)| (format!("[gate] {key}"), login));
    let bot = hosted.access.bot_login.iter().map(|login| ("[[forges]] bot_login".into(), login));
    let (mut asked, mut checks) = (Vec::new(), Vec::new());
    for (key, login) in of_gate.chain(bot) {
        if !asked.contains(&login) && !remote.has_account(login).await? {
            let message = format!(
                "{key} names {login}, but the forge \"{}\" shows no such account; correct the login",
                hosted.access.name
            );
            checks.push(Diagnosis::new(Health::Failed, "login", message));
        }
        asked.push(login);
    }
    Ok(checks)
}

fn rights(found: &Safeguards) -> Diagnosis {
    let bot = &found.bot;
    let (status, message) = if found.bot_can_write == Some(false) {
        (Health::Failed, format!("{bot} may not write to the repository; give it write access"))
    } else if !found.missing_scopes.is_empty() {
        (
            Health::Failed,
            format!("the token lacks {}; make a new one", found.missing_scopes.join(", ")),
        )
    } else if found.bot_is_admin == Some(true) {
        (
            Health::Warning,
            format!(
                "{bot} is an administrator, and could change the protection; write access is enough"
            ),
        )
    } else if !found.needless_scopes.is_empty() {
        (Health::Warning, format!("the token does not need {}", found.needless_scopes.join(", ")))
    } else if found.bot_can_write.is_none() {
        (
            Health::Warning,
            format!("the forge does not tell the rights of {bot}; compare them with the manual"),
        )
    } else {
        (Health::Ok, format!("{bot} has write access"))
    };
    Diagnosis::new(status, "token", message)
}

/// Anyone with the right can edit a protection unseen, so what `protect` found ages fast.
const TRUSTED_HOURS: i64 = 24;

/// `set_at` is when `protect` confirmed it. That stands in only for what the bot cannot read.
fn protection(found: &Safeguards, bot_approves: bool, set_at: Option<Timestamp>) -> Diagnosis {
    let Safeguards { branch, advice, .. } = found;
    let (first, rest) = advice.split_at_checked(1).unwrap_or_default();
    let advice = format!(
        "{}{}. `werkrevisor protect` sets that up.",
        first.to_uppercase(),
        rest.trim_end_matches('.')
    );
    // With the bot approving, people rely on the gate, so a way round it is a failure.
    let open = if bot_approves { Health::Failed } else { Health::Warning };
    let (status, message) = match (
        found.gate_required,
        found.only_bot_opens.or(set_at.map(|_| true)),
    ) {
        (Some(false), _) => (open, format!("{branch} does not require ai-review/gate. {advice}")),
        (_, Some(false)) => {
            (open, format!("a writer can forge the status and merge into {branch}. {advice}"))
        }
        (Some(true), Some(true)) if !bot_approves => (
            Health::Warning,
            format!(
                "nothing merges into {branch} without the bot; if that takes its approval, switch [gate] approve on"
            ),
        ),
        (Some(true), Some(true)) => {
            let trusted = set_at.filter(|_| found.only_bot_opens.is_none()).map(|time| {
                format!(", unless the rule was edited since `werkrevisor protect` set it at {}; the bot cannot read who may push, approve and merge", time.strftime("%Y-%m-%d %H:%M UTC"))
            });
            (
                Health::Ok,
                format!(
                    "nothing merges into {branch} without the bot{}",
                    trusted.unwrap_or_default()
                ),
            )
        }
        _ => (
            Health::Warning,
            format!(
                "the bot may not read all of {branch}'s protection, so check it by hand. {advice}"
            ),
        ),
    };
    Diagnosis::new(status, "protection", message)
}

/// Whether what is merged was tested together with the branch as it is.
fn freshness(found: &Safeguards, gate: &GatePolicy) -> Option<Diagnosis> {
    let branch = &found.branch;
    let message = match (gate.up_to_date, found.tip_required) {
        _ if found.has_queue => return None,
        (false, _) => format!(
            "two pull requests that pass alone can break {branch} together; set [gate] up_to_date = true, or use the forge's merge queue"
        ),
        (true, Some(false)) => format!(
            "a merge by hand can overtake the bot's; let the protection of {branch} require up-to-date branches"
        ),
        (true, _) => return None,
    };
    Some(Diagnosis::new(Health::Warning, "up to date", message))
}

/// Whether the brake can ever see that the branch is red.
async fn brake(
    remote: &dyn Remote,
    branch: &str,
    gate: &GatePolicy,
) -> Result<Option<Diagnosis>, ForgeError> {
    let names = gate.checks_of_the_base();
    if names.is_empty() {
        return Ok(None);
    }
    for commit in remote.recent_commits(branch).await? {
        let results = remote.results_on(&commit).await?;
        if results.iter().any(|it| names.iter().any(|name| is_same_check(name, &it.name))) {
            return Ok(None);
        }
    }
    let message = format!(
        "none of {} has reported on the latest commits of {branch}, so merging would not stop when it breaks; run CI on pushes to it, or set [gate] base_checks",
        names.join(", ")
    );
    Ok(Some(Diagnosis::new(Health::Warning, "brake", message)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_protection_that_is_known_to_trust_the_bot_alone_is_ok() {
        for (gate_required, only_bot_opens, expected) in [
            (Some(true), Some(true), Health::Ok),
            (Some(true), None, Health::Warning),
            (Some(true), Some(false), Health::Failed),
            (Some(false), None, Health::Failed),
        ] {
            let found = Safeguards { gate_required, only_bot_opens, ..Safeguards::default() };
            assert_eq!(protection(&found, true, None).status, expected);
        }
    }

    #[test]
    fn a_receipt_does_not_outweigh_what_the_forge_shows() {
        let status = |only_bot_opens| {
            let found =
                Safeguards { gate_required: Some(true), only_bot_opens, ..Safeguards::default() };
            protection(&found, true, Some(Timestamp::UNIX_EPOCH)).status
        };
        assert_eq!([None, Some(false)].map(status), [Health::Ok, Health::Failed]);
    }

    #[test]
    fn too_few_rights_fail_and_too_many_warn() {
        let writer = Safeguards { bot_can_write: Some(true), ..Safeguards::default() };
        for (found, expected) in [
            (writer.clone(), Health::Ok),
            (Safeguards { bot_can_write: Some(false), ..writer.clone() }, Health::Failed),
            (Safeguards { missing_scopes: vec!["api".into()], ..writer.clone() }, Health::Failed),
            (Safeguards { bot_is_admin: Some(true), ..writer }, Health::Warning),
        ] {
            assert_eq!(rights(&found).status, expected);
        }
    }
}
