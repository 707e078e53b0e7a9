//! What a box is made of: bubblewrap's arguments, and the variables of the command.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use super::{Job, Workspace};
use crate::BoxError;
use crate::gateway::HOST_NAME;
use crate::mounts::{CACHE, HOME, JOB_FILES, TREE};

/// The user and the group that the command has in a box.
pub(super) const ID: &str = "1000";
pub(super) const USER: &str = "builder";
/// The file systems in memory.
pub(super) const SCRATCH: [&str; 5] = [HOME, "/etc", "/var", "/tmp", "/dev/shm"];
/// A folder in the read-only root, and the place in `/etc` that it is a link to.
pub(super) const CARGO_CONFIG: (&str, &str) = ("/.cargo", "/etc/cargo");
/// Empty files that tools take for their settings. They would open the decoys otherwise.
pub(super) const STEERING: [(&str, &str); 5] = [
    ("AWS_CONFIG_FILE", "/var/tmp/settings/aws-config"),
    ("AWS_SHARED_CREDENTIALS_FILE", "/var/tmp/settings/aws-credentials"),
    ("GIT_CONFIG_GLOBAL", "/var/tmp/settings/gitconfig"),
    ("NETRC", "/var/tmp/settings/netrc"),
    ("npm_config_userconfig", "/var/tmp/settings/npmrc"),
];

const CACHES: [(&str, &str); 9] = [
    ("CARGO_HOME", "cargo"),
    ("GOCACHE", "go-build"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("PIP_CACHE_DIR", "pip"),
    ("PNPM_HOME", "pnpm"),
    ("XDG_CACHE_HOME", "xdg"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("npm_config_cache", "npm"),
];
const FIXED: [(&str, &str); 7] = [
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("CI", "true"),
    ("HOME", HOME),
    ("LANG", "C.UTF-8"),
    ("LOGNAME", USER),
    ("TMPDIR", "/tmp"),
    ("USER", USER),
];
const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The host's programs. Most hosts have all but the first as links into it.
const SYSTEM: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/// What those need from the host's `/etc`, beside Java's folders. None holds a credential.
const SYSTEM_SETTINGS: [&str; 12] = [
    "alternatives",
    "crypto-policies",
    "fonts",
    "ld.so.cache",
    "maven/logging",
    "maven/m2.conf",
    "mime.types",
    "os-release",
    "protocols",
    "services",
    "ssl/certs",
    "ssl/openssl.cnf",
];

const ISOLATION: [&str; 13] = [
    "--unshare-user",
    "--unshare-pid",
    "--unshare-net",
    "--unshare-ipc",
    "--unshare-uts",
    "--unshare-cgroup",
    "--disable-userns",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
    "--as-pid-1",
    "--clearenv",
];

/// The first process of a box, whose input is a socket to us. It says that the box stands and
/// waits for the sensors. After the command it stays, so that what is left can be counted.
const FIRST: &str = r#"umask 022; trap : INT; echo >&0; read -r _ || exit
/bin/sh -c "$1" </dev/null; echo $? >&0; read -r _"#;

/// What the boxes of one review take from the host.
pub(super) struct Layout {
    bubblewrap: PathBuf,
    toolchains: Vec<PathBuf>,
    links: Vec<(PathBuf, PathBuf)>,
    /// The host's folders and files, which a box has at the same path.
    pub(super) read_only: Vec<PathBuf>,
}

/// Where `bwrap` is.
pub(crate) fn find_bubblewrap() -> Result<PathBuf, BoxError> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.into());
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join("bwrap"));
    candidates.find(|it| it.is_absolute() && it.is_file()).ok_or(BoxError::NoBubblewrap)
}

/// Refuses a toolchain that would cover a folder of the box, or lie where the code can plant links.
pub(crate) fn admit_toolchain(toolchain: &Path) -> Result<(), BoxError> {
    let closed = [TREE, CACHE, HOME, JOB_FILES, "/dev", "/proc"];
    let is_misplaced = !toolchain.is_absolute()
        || toolchain.components().any(|it| it == Component::ParentDir)
        || closed.iter().any(|place| toolchain.starts_with(place))
        || closed.iter().chain(&SCRATCH).any(|place| Path::new(place).starts_with(toolchain));
    if is_misplaced { Err(BoxError::MisplacedToolchain(toolchain.into())) } else { Ok(()) }
}

impl Layout {
    pub(super) fn new(toolchains: &[PathBuf]) -> Result<Self, BoxError> {
        toolchains.iter().try_for_each(|toolchain| admit_toolchain(toolchain))?;
        let (mut links, mut read_only) = (Vec::new(), Vec::new());
        for path in SYSTEM.map(PathBuf::from) {
            match path.read_link() {
                Ok(target) => links.push((target, path)),
                Err(_) => read_only.push(path),
            }
        }
        let etc = Path::new("/etc");
        let settings = etc.read_dir().into_iter().flatten().flatten();
        let java = settings.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"java"));
        read_only.extend(java.map(|it| it.path()).chain(SYSTEM_SETTINGS.map(|it| etc.join(it))));
        read_only.retain(|path| path.exists());
        read_only.extend_from_slice(toolchains);
        links.push((CARGO_CONFIG.1.into(), CARGO_CONFIG.0.into()));
        let (bubblewrap, toolchains) = (find_bubblewrap()?, toolchains.into());
        Ok(Self { bubblewrap, toolchains, links, read_only })
    }

    /// Differs once a program in a box's `PATH` is added, removed or replaced.
    pub(super) fn fingerprint(&self) -> String {
        let folders = self
            .toolchains
            .iter()
            .map(|it| it.join("bin"))
            .chain(std::env::split_paths(SYSTEM_PATH));
        let programs = folders.flat_map(|it| it.read_dir()).flatten().flatten().map(|it| it.path());
        let mut stamps = Vec::from_iter(programs.map(|path| {
            let stamp = path.metadata().ok().map(|it| (it.len(), it.mtime(), it.mtime_nsec()));
            format!("{path:?} {stamp:?}")
        }));
        stamps.sort();
        stamps.join("\n")
    }

    /// The call of bubblewrap for `job`. The variables of `network` come before the job's own.
    pub(super) fn command(
        &self,
        workspace: &Workspace,
        job: &Job,
        network: &[(&str, String)],
        scratch_size: u64,
    ) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        command.env_clear().current_dir("/");
        command.args(ISOLATION).args(["--hostname", HOST_NAME, "--uid", ID, "--gid", ID]);
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        for folder in SCRATCH {
            command.args(["--size", &scratch_size.to_string(), "--tmpfs", folder]);
        }
        for path in &self.read_only {
            command.arg("--ro-bind").args([path, path]);
        }
        for (target, link) in &self.links {
            command.arg("--symlink").args([target, link]);
        }
        for (inside, outside) in workspace.mounts() {
            let bind = if inside == JOB_FILES { "--ro-bind" } else { "--bind" };
            command.arg(bind).arg(outside).arg(inside);
        }
        command.args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", TREE]);
        for (name, value) in self.environment(job, network) {
            command.args(["--setenv", name]).arg(value);
        }
        command.args(["--", "/bin/sh", "-c", FIRST, "sh", &job.command]);
        command
    }

    fn environment<'a>(
        &self,
        job: &'a Job,
        network: &[(&'a str, String)],
    ) -> BTreeMap<&'a str, OsString> {
        let toolchains = self.toolchains.iter().map(|it| it.join("bin").into_os_string());
        let path =
            job.path.iter().map(OsString::from).chain(toolchains).chain([SYSTEM_PATH.into()]);
        let mut variables = BTreeMap::from([("PATH", path.collect::<Vec<_>>().join(":".as_ref()))]);
        variables.extend(FIXED.into_iter().chain(STEERING).map(|(name, it)| (name, it.into())));
        variables.extend(CACHES.map(|(name, folder)| (name, format!("{CACHE}/{folder}").into())));
        variables.extend(network.iter().map(|(name, value)| (*name, value.into())));
        variables.extend(job.environment.iter().map(|(name, value)| (&**name, value.into())));
        variables
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toolchain_keeps_clear_of_the_folders_of_a_box() {
        for path in ["/", "/home", "/etc", "/ws/tools", "/cache", "/opt/../ws", "tools", "/run"] {
            assert!(admit_toolchain(path.as_ref()).is_err(), "{path}");
        }
        for path in ["/opt/rust", "/home/ci/node", "/var/lib/go"] {
            assert!(admit_toolchain(path.as_ref()).is_ok(), "{path}");
        }
    }
}
