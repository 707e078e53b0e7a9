//! Writing to a mirror, which one process does at a time.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Output};

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_gate::forge::ForgeError;

use super::keeping::entries;
use super::{LOCK, is_made, locked, private_dir, unusable};
use crate::remote::GitAccess;

/// Git's own limits for packing: the packs, and the loose objects in one of their 256 folders.
const UNTIDY: [(&str, usize); 2] = [("objects/pack", 2 * 50), ("objects/17", 27)];

/// The right to write to a mirror.
pub(super) struct Writer<'a> {
    dir: &'a Path,
    lock: File,
}

impl<'a> Writer<'a> {
    pub(super) fn wait_for(dir: &'a Path) -> io::Result<Self> {
        private_dir(dir)?;
        Ok(Self { dir, lock: locked(&dir.join(LOCK))? })
    }

    pub(super) fn fetch(
        &self,
        access: &GitAccess,
        refspecs: &[String],
        head: &CommitId,
    ) -> Result<(), ForgeError> {
        let attempt = || {
            let result = self.try_to_fetch(access, refspecs, head);
            let has_cleaned = result.is_err() && self.clean_up();
            (result, has_cleaned)
        };
        match attempt() {
            (_, true) => attempt().0,
            (result, false) => result,
        }
    }

    /// Whether there was something to remove. A fetch that has filled the disk must give it all back.
    fn clean_up(&self) -> bool {
        let had_leftovers = remove_leftovers(self.dir) > 0;
        if had_leftovers && let Ok(mut git) = self.git() {
            // The fetch's own error is the one to tell.
            let _ = git.arg("prune").output();
        }
        had_leftovers
    }

    fn try_to_fetch(
        &self,
        access: &GitAccess,
        refspecs: &[String],
        head: &CommitId,
    ) -> Result<(), ForgeError> {
        let format = if head.as_str().len() == 64 {
            "--object-format=sha256"
        } else {
            "--object-format=sha1"
        };
        if !is_made(self.dir) {
            finish(self.git()?.args(["init", "--quiet", "--bare", "--template=", format]), access)?;
        }

        let basic =
            BASE64_STANDARD.encode(format!("{}:{}", access.user, access.password.expose_secret()));
        let settings = [
            // In the environment, the token is in no address, argument or file.
            (format!("http.{}.extraHeader", access.url), format!("Authorization: Basic {basic}")),
            ("http.followRedirects".into(), "false".into()),
            ("http.lowSpeedLimit".into(), "1".into()),
            ("http.lowSpeedTime".into(), "120".into()),
            ("credential.helper".into(), String::new()),
            ("gc.autoDetach".into(), "false".into()),
            ("maintenance.autoDetach".into(), "false".into()),
        ];
        let mut fetch = self.git()?;
        fetch.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            fetch
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        fetch.args([
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
        ]);
        // Git would start two more processes to find that out.
        if UNTIDY.iter().all(|(folder, most)| entries(&self.dir.join(folder)).count() <= *most) {
            fetch.arg("--no-auto-maintenance");
        } else {
            remove_leftovers(self.dir);
        }
        finish(fetch.args(["--", &access.url]).args(refspecs), access)
    }

    fn git(&self) -> Result<Command, ForgeError> {
        let mut git = git_in(self.dir);
        // With the empty lock file as its input, a git that outlives this process keeps the lock.
        git.stdin(self.lock.try_clone().map_err(unusable(self.dir))?);
        Ok(git)
    }
}

pub(super) fn git_in(mirror: &Path) -> Command {
    let mut git = Command::new("git");
    // Inside a hook, these would point git at another repository.
    for variable in [
        "GIT_WORK_TREE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_ASKPASS",
        "SSH_ASKPASS",
    ] {
        git.env_remove(variable);
    }
    git.current_dir(mirror).env("GIT_DIR", ".").env("GIT_TERMINAL_PROMPT", "0");
    git.env("GIT_DEFAULT_REF_FORMAT", "files");
    git
}

/// Removes git's lock files and unfinished objects, and counts them. While we hold our lock, they
/// are those of a git that was killed or has failed.
pub(super) fn remove_leftovers(dir: &Path) -> usize {
    let remove = |(path, metadata): (std::path::PathBuf, fs::Metadata)| {
        if metadata.is_dir() {
            return remove_leftovers(&path);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_stale = (name.ends_with(".lock") && name != LOCK) || name.starts_with("tmp_");
        usize::from(is_stale && fs::remove_file(path).is_ok())
    };
    entries(dir).map(remove).sum()
}

fn finish(git: &mut Command, access: &GitAccess) -> Result<(), ForgeError> {
    let output = output(git)?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr)
        .replace(access.password.expose_secret(), "[REDACTED]");
    Err(ForgeError::Unavailable(format!(
        "git could not fetch {}: {}",
        access.url,
        complaint(said.as_bytes())
    )))
}

pub(super) fn output(git: &mut Command) -> Result<Output, ForgeError> {
    git.output()
        .map_err(|error| ForgeError::Refused(format!("cannot run git: {error}; install it")))
}

pub(super) fn complaint(said: &[u8]) -> String {
    shorten(&printable(String::from_utf8_lossy(said).trim()), 300).into_owned()
}
