//! What is put into a box before its command starts: a small `/etc`, a home, and the decoys.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::Pid;

use super::account::Account;
use super::disk;
use super::folder::Folder;
use super::layout::{CARGO_CONFIG, ID, SCRATCH, STEERING, USER};
use crate::gateway::{ADDRESS, HOST_NAME};
use crate::mounts::HOME;
use crate::sensors::files::FileSensor;
use crate::sensors::places::{SENSITIVE_FILES, SENSITIVE_FOLDERS};
use crate::sys;
use crate::token::Token;

/// The file systems in memory of one box. They stay readable after it has ended.
pub(super) struct Scratch(Vec<(&'static str, Folder)>);

/// The files that no ordinary build or test opens.
fn decoys(token: &str) -> [(&'static str, String); 4] {
    let key = "OPENSSH PRIVATE KEY";
    [
        ("~/.aws/credentials", format!("[default]\naws_secret_access_key = {token}\n")),
        ("~/.git-credentials", format!("https://{USER}:{token}@git.invalid\n")),
        ("~/.pypirc", format!("[pypi]\nusername = __token__\npassword = {token}\n")),
        ("~/.ssh/id_deploy", format!("-----BEGIN {key}-----\n{token}\n-----END {key}-----\n")),
    ]
}

/// Ordinary tools open these, so the token in them only counts once it is sent.
fn unwatched(token: &str) -> [(&'static str, String); 2] {
    [
        ("~/.netrc", format!("machine packages.invalid login {USER} password {token}\n")),
        ("~/.npmrc", format!("//packages.invalid/:_authToken={token}\n")),
    ]
}

fn settings() -> [(&'static str, String); 8] {
    [
        ("/etc/group", format!("root:x:0:\n{USER}:x:{ID}:\nnogroup:x:65534:\n")),
        ("/etc/hostname", format!("{HOST_NAME}\n")),
        ("/etc/hosts", format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n")),
        ("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".into()),
        (
            "/etc/passwd",
            format!(
                "root:x:0:0::/root:/bin/sh\n{USER}:x:{ID}:{ID}::{HOME}:/bin/sh\n\
                 nobody:x:65534:65534::/nonexistent:/bin/false\n"
            ),
        ),
        ("/etc/resolv.conf", format!("nameserver {ADDRESS}\n")),
        ("~/.bashrc", String::new()),
        ("~/.profile", String::new()),
    ]
}

impl Scratch {
    /// Those of the box whose first process is `first`, and the box's `/proc`.
    pub(super) fn of(first: Pid) -> io::Result<(Self, Folder)> {
        let root = Folder::at(format!("/proc/{}/root", first.as_raw_nonzero()))?;
        let folders = SCRATCH.iter().map(|path| Ok((*path, root.folder(format!(".{path}"))?)));
        Ok((Self(folders.collect::<io::Result<_>>()?), root.folder("proc")?))
    }

    pub(super) fn used(&self) -> u64 {
        self.0.iter().map(|(_, folder)| disk::used_space(folder)).sum()
    }

    /// Writes all files, `network`'s among them.
    pub(super) fn furnish(
        &self,
        account: Account,
        token: &Token,
        network: &[(&str, Vec<u8>)],
    ) -> io::Result<()> {
        // A child that another thread forks would hold a file open until the sensor is armed, and
        // its close would pass for a write of the box.
        #[allow(unsafe_code)]
        // SAFETY: it closes all that it opens, and only borrows the folders.
        unsafe {
            sys::with_own_descriptors(|| self.write_files(account, token, network))
        }
    }

    fn write_files(
        &self,
        account: Account,
        token: &Token,
        network: &[(&str, Vec<u8>)],
    ) -> io::Result<()> {
        // Root has no name in a box, so it could own no file there.
        let _acting = account.act();
        let parents = SENSITIVE_FILES.iter().filter_map(|file| Some(file.rsplit_once('/')?.0));
        for path in SENSITIVE_FOLDERS.iter().copied().chain(parents).chain(["/var/log"]) {
            let (folder, rest) = self.locate(path)?;
            folder.make_folder(&rest)?;
        }
        let write = |path: &str, mode, bytes: &[u8]| {
            self.locate(path).and_then(|(folder, rest)| folder.make_file(&rest, mode, bytes))
        };
        for (path, text) in decoys(token.as_str()).into_iter().chain(unwatched(token.as_str())) {
            write(path, 0o600, text.as_bytes())?;
        }
        settings().iter().try_for_each(|(path, text)| write(path, 0o644, text.as_bytes()))?;
        STEERING.iter().try_for_each(|(_, path)| write(path, 0o600, &[]))?;
        network.iter().try_for_each(|(path, bytes)| write(path, 0o644, bytes))
    }

    /// Arms the file sensor. Nothing of ours may open or write these files afterwards.
    pub(super) fn watch(&self, read_only: &[PathBuf]) -> io::Result<FileSensor> {
        let ours = |path| self.locate(path).map(|(folder, rest)| folder.path().join(rest));
        let mut sensor = FileSensor::new()?;
        for (path, _) in decoys("") {
            sensor.watch_decoy(path, &ours(path)?)?;
        }
        for path in ["~", "/etc", "/var"] {
            sensor.watch(path, &ours(path)?, read_only)?;
        }
        Ok(sensor)
    }

    /// The file system that holds `path`, and the way from there.
    fn locate(&self, path: &str) -> io::Result<(&Folder, PathBuf)> {
        let resolve = |(short, long): (&str, &str)| {
            Some(Path::new(long).join(Path::new(path).strip_prefix(short).ok()?))
        };
        let path = [("~", HOME), CARGO_CONFIG].into_iter().find_map(resolve).unwrap_or(path.into());
        let found =
            self.0.iter().find_map(|(at, it)| Some((it, path.strip_prefix(at).ok()?.into())));
        Ok(found.ok_or(Errno::ROFS)?)
    }
}
