//! `protect`: the branch protection that the doctor asks for, and setting it.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use werkrevisor_core::internal::config::{EnvName, Environment, GatePolicy, Login};
use werkrevisor_core::internal::text;
use werkrevisor_gate::forge::ForgeError;

use crate::address::Hosted;
use crate::mirror::private_dir;
use crate::remote::Wanted;

/// The protection of one branch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BranchProtection {
    /// The branch.
    pub branch: String,
    /// What holds for it, a sentence each.
    pub settings: Vec<String>,
    /// What no call can set.
    pub by_hand: Vec<String>,
    /// Once it is set: whether the forge now shows that only the bot opens the branch.
    pub is_confirmed: Option<bool>,
}

/// Notes when a protection was set and confirmed, since most of it shows only to an admin.
#[derive(Clone, Debug)]
pub struct Receipts(pub Option<PathBuf>);

impl Receipts {
    fn path(&self, hosted: &Hosted, branch: &str, bot: &Login) -> Option<PathBuf> {
        let name = text::digest(&[&hosted.key(), branch, &bot.as_str().to_lowercase()]);
        Some(self.0.as_ref()?.join(format!("{name:.32}")))
    }

    pub(crate) fn read(&self, hosted: &Hosted, branch: &str, bot: &Login) -> Option<Timestamp> {
        fs::read_to_string(self.path(hosted, branch, bot)?).ok()?.parse().ok()
    }

    /// Without a receipt the doctor only asks for a check by hand, so a failure is no error.
    fn write(&self, hosted: &Hosted, branch: &str, bot: &Login) {
        if let Some(path) = self.path(hosted, branch, bot) {
            let folder = private_dir(path.parent().unwrap_or(Path::new("")));
            let _ = folder.and_then(|()| fs::write(&path, Timestamp::now().to_string()));
        }
    }
}

/// The protection of each branch that the bot merges into. With `receipts`, it is set too.
///
/// The calls take the token in `admin`, or else the forge's own.
pub async fn protect(
    hosted: &Hosted,
    gate: &GatePolicy,
    admin: Option<&EnvName>,
    receipts: Option<&Receipts>,
    env: Environment<'_>,
) -> Result<Vec<BranchProtection>, ForgeError> {
    if let Some(variable) = admin.map(EnvName::as_str).filter(|it| env(it).is_none()) {
        return Err(ForgeError::Refused(format!(
            "the variable {variable} is not set; put the token of an admin of the repository there"
        )));
    }
    let bot = match &hosted.access.bot_login {
        Some(login) => login.clone(),
        None if admin.is_some() || receipts.is_none() => hosted.remote(env)?.account().await?,
        None => return Err(ForgeError::Refused(
            "--apply needs an admin's token, and must know the bot; add --token-env with that token's variable, or set bot_login in [[forges]] if the usual variable holds it".into(),
        )),
    };
    let mut acting =
        admin.map_or_else(|| hosted.clone(), |variable| hosted.with_token(Some(variable)));
    acting.access.bot_login = Some(bot.clone());
    let remote = acting.remote(env)?;
    let branches = match &gate.branches {
        Some(branches) => branches.clone(),
        None => vec![remote.default_branch().await?],
    };
    let mut all = Vec::new();
    for branch in branches {
        let wanted = Wanted { branch: &branch, bot: &bot, app_id: hosted.access.app_id, gate };
        let (protection, mut is_confirmed) = (remote.protection_for(&wanted).await?, None);
        if let Some(receipts) = receipts {
            for call in &protection.calls {
                remote.change_setting(call).await.map_err(with_the_way_out)?;
            }
            let found = remote.safeguards(Some(&branch)).await?;
            // An admin's token cannot tell whether a status is tied to the right App.
            let is_whole = found.gate_required == Some(true) && found.only_bot_opens != Some(false);
            if is_whole && found.only_bot_opens.is_some() {
                receipts.write(hosted, &branch, &bot);
            }
            is_confirmed = Some(is_whole);
        }
        let (settings, by_hand) = (protection.settings, protection.by_hand);
        all.push(BranchProtection { branch, settings, by_hand, is_confirmed });
    }
    Ok(all)
}

fn with_the_way_out(error: ForgeError) -> ForgeError {
    match error {
        ForgeError::Refused(cause) if !cause.contains("HTTP 422") => ForgeError::Refused(format!(
            "{}\nOnly an admin of the repository can set a protection; name the variable with such a token in --token-env.",
            cause.split("; check the").next().unwrap_or(&cause)
        )),
        other => other,
    }
}
