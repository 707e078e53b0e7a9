//! Writing to a mirror, which one process does at a time.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;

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
        match self.try_to_fetch(access, refspecs, head) {
            Err(_) if remove_stale_locks(self.dir) > 0 => self.try_to_fetch(access, refspecs, head),
            result => result,
        }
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
            remove_stale_locks(self.dir);
        }
        finish(fetch.args(["--", &access.url]).args(refspecs), access)
    }

    fn git(&self) -> Result<Command, ForgeError> {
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
        git.current_dir(self.dir).env("GIT_DIR", ".").env("GIT_TERMINAL_PROMPT", "0");
        // With the empty lock file as its input, a git that outlives this process keeps the lock.
        let lock = self.lock.try_clone().map_err(unusable(self.dir))?;
        git.env("GIT_DEFAULT_REF_FORMAT", "files").stdin(lock);
        Ok(git)
    }
}

/// Removes git's lock files, and counts them. While we hold ours, they are those of a killed git.
pub(super) fn remove_stale_locks(dir: &Path) -> usize {
    let remove = |(path, metadata): (std::path::PathBuf, fs::Metadata)| {
        if metadata.is_dir() {
            return remove_stale_locks(&path);
        }
        let is_stale = path.extension().is_some_and(|it| it == "lock") && !path.ends_with(LOCK);
        usize::from(is_stale && fs::remove_file(path).is_ok())
    };
    entries(dir).map(remove).sum()
}

fn finish(git: &mut Command, access: &GitAccess) -> Result<(), ForgeError> {
    let output = git
        .output()
        .map_err(|error| ForgeError::Refused(format!("cannot run git: {error}; install it")))?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr)
        .replace(access.password.expose_secret(), "[REDACTED]");
    Err(ForgeError::Unavailable(format!(
        "git could not fetch {}: {}",
        access.url,
        shorten(&printable(said.trim()), 300)
    )))
}
