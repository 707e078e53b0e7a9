//! The places in a box, and what a write to each means. A path in the home begins with `~/`.

use std::path::Path;

use werkrevisor_core::checks::Observed;

use crate::mounts::{CACHE, HOME, TREE};

/// The folders that hold credentials or start programs. A box has each of them.
pub(crate) const SENSITIVE_FOLDERS: &[&str] = &[
    "~/.aws",
    "~/.config/autostart",
    "~/.config/gcloud",
    "~/.config/gh",
    "~/.config/systemd",
    "~/.gnupg",
    "~/.kube",
    "~/.ssh",
    "/etc/cron.d",
    "/etc/cron.daily",
    "/etc/cron.hourly",
    "/etc/cron.monthly",
    "/etc/cron.weekly",
    "/etc/pam.d",
    "/etc/profile.d",
    "/etc/ssh",
    "/etc/sudoers.d",
    "/etc/systemd",
    "/var/spool/cron",
];

/// The files that do so. A box has the folder of each.
pub(crate) const SENSITIVE_FILES: &[&str] = &[
    "~/.bash_login",
    "~/.bash_profile",
    "~/.bashrc",
    "~/.cargo/credentials",
    "~/.cargo/credentials.toml",
    "~/.docker/config.json",
    "~/.git-credentials",
    "~/.gitconfig",
    "~/.m2/settings.xml",
    "~/.netrc",
    "~/.npmrc",
    "~/.profile",
    "~/.pypirc",
    "~/.zshenv",
    "~/.zshrc",
    "/etc/bash.bashrc",
    "/etc/crontab",
    "/etc/group",
    "/etc/gshadow",
    "/etc/ld.so.preload",
    "/etc/passwd",
    "/etc/profile",
    "/etc/shadow",
    "/etc/sudoers",
];

/// Where ordinary tools write.
const ORDINARY: &[&str] = &[
    "/var/tmp",
    "~/.bun",
    "~/.cache",
    "~/.cargo",
    "~/.config/configstore",
    "~/.config/go",
    "~/.config/jgit",
    "~/.config/matplotlib",
    "~/.config/pnpm",
    "~/.config/uv",
    "~/.config/yarn",
    "~/.gradle",
    "~/.java",
    "~/.kotlin",
    "~/.local",
    "~/.m2",
    "~/.node-gyp",
    "~/.npm",
    "~/.pnpm-store",
    "~/.rustup",
    "~/.yarn",
    "~/go",
];

/// What can be written in a box. The file sensor sees what lands in the first three.
const WRITABLE: &[&str] = &[
    HOME,
    "/etc",
    "/var",
    TREE,
    CACHE,
    "/tmp",
    "/dev/fd",
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/shm",
    "/dev/stderr",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
    "/proc/self",
    "/proc/thread-self",
];

pub(crate) fn is_within(path: &str, place: &str) -> bool {
    path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn sensitive() -> impl Iterator<Item = &'static str> {
    SENSITIVE_FOLDERS.iter().chain(SENSITIVE_FILES).copied()
}

pub(super) fn sensitive_place(path: &str) -> Option<&'static str> {
    sensitive().find(|place| is_within(path, place))
}

/// What a write that landed at `path` is.
pub(super) fn landed(path: &str) -> Option<Observed> {
    match sensitive_place(path) {
        Some(place) => Some(Observed::SensitiveWrite { place: place.into(), path: path.into() }),
        None if ORDINARY.iter().any(|place| is_within(path, place)) => None,
        None => Some(Observed::OutsideWrite { path: path.into(), refused: false }),
    }
}

/// What it is to put another folder at `path`: a write to each sensitive place below it.
pub(super) fn replaced(path: &str) -> impl Iterator<Item = Observed> {
    sensitive().filter(move |place| is_within(place, path)).filter_map(landed)
}

/// What it is to open the absolute `path` for writing, if a box refuses that.
/// `read_only` are the host's folders and files in the box.
pub(super) fn refused(path: &str, read_only: &[impl AsRef<Path>]) -> Option<Observed> {
    let path = normal(path);
    let is_own_process =
        path.strip_prefix("/proc/").is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let is_writable = (is_own_process || WRITABLE.iter().any(|place| is_within(&path, place)))
        && !read_only.iter().any(|place| Path::new(&path).starts_with(place));
    // Python tries to keep what it has compiled beside each module.
    let is_bytecode = path.contains("/__pycache__/") && path.contains(".pyc");
    (!is_writable && !is_bytecode).then_some(Observed::OutsideWrite { path, refused: true })
}

fn normal(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_matched_by_whole_names() {
        assert_eq!(sensitive_place("~/.ssh/a/b"), Some("~/.ssh"));
        assert_eq!(sensitive_place("/etc/profile.d/x"), Some("/etc/profile.d"));
        assert_eq!(sensitive_place("~/.sshx"), None);
        assert_eq!(landed("~/.m2/repository"), None);
        assert!(matches!(landed("~/.m2/settings.xml"), Some(Observed::SensitiveWrite { .. })));
        assert!(matches!(landed("~/.npmx"), Some(Observed::OutsideWrite { .. })));
    }

    #[test]
    fn only_a_write_to_what_is_read_only_is_refused() {
        let refused = |path| refused(path, &["/etc/alternatives"]);
        for path in [
            "/ws/a",
            "/usr/../tmp/a",
            "/dev/null",
            "/proc/7/comm",
            "/etc/hosts",
            "/usr/lib/python3/__pycache__/a.cpython-311.pyc.1400",
        ] {
            assert_eq!(refused(path), None, "{path}");
        }
        for (path, shown) in [
            ("/ws/..//usr/./a", "/usr/a"),
            ("/wsx", "/wsx"),
            ("/etc/alternatives/cc", "/etc/alternatives/cc"),
        ] {
            let expected = Observed::OutsideWrite { path: shown.into(), refused: true };
            assert_eq!(refused(path), Some(expected));
        }
    }
}
