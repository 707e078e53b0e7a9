//! The bare git repository of a stand-in.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use crate::{Reply, Request};

pub struct Repository {
    folder: TempDir,
    /// Goes into each message, so that no two commits are the same.
    commits: AtomicUsize,
}

impl Repository {
    /// Has `main` and `release` at one commit of `files`.
    pub(super) fn new(files: &[(&str, &str)]) -> Self {
        let repository = Self { folder: TempDir::new().unwrap(), commits: AtomicUsize::new(0) };
        repository.git(&["init", "--bare", "--initial-branch=main", "--template="], "");
        let first = repository.commit(None, files);
        repository.set_ref("refs/heads/main", &first);
        repository.set_ref("refs/heads/release", &first);
        repository
    }

    /// A new commit that writes `files`. No ref names it yet.
    pub fn commit(&self, parent: Option<&str>, files: &[(&str, &str)]) -> String {
        self.git(&["read-tree", parent.unwrap_or("--empty")], "");
        let entries = files.iter().map(|(path, content)| {
            format!("100644 {}\t{path}\0", self.git(&["hash-object", "-w", "--stdin"], content))
        });
        self.git(&["update-index", "-z", "--index-info"], &entries.collect::<String>());
        self.commit_tree(&self.git(&["write-tree"], ""), parent.as_slice())
    }

    fn commit_tree(&self, tree: &str, parents: &[&str]) -> String {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let args: Vec<_> = ["commit-tree", tree].into_iter().chain(parents).collect();
        self.git(&args, &format!("Change {}\n", self.commits.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn set_ref(&self, name: &str, commit: &str) {
        self.git(&["update-ref", name, commit], "");
    }

    /// Nothing here is ever packed, so this and [`Self::has`] need no process.
    pub fn tip(&self, branch: &str) -> String {
        let file = self.folder.path().join("refs/heads").join(branch);
        std::fs::read_to_string(file).unwrap().trim_end().to_owned()
    }

    pub fn has(&self, commit: &str) -> bool {
        commit.split_at_checked(2).is_some_and(|(folder, name)| {
            self.folder.path().join("objects").join(folder).join(name).is_file()
        })
    }

    pub fn merge_base(&self, branch: &str, head: &str) -> String {
        self.git(&["merge-base", branch, head], "")
    }

    /// A commit with `parents` and the files of both sides, unless both have changed the same one.
    pub(super) fn merge(&self, branch: &str, head: &str, parents: &[&str]) -> Option<String> {
        let fork = self.merge_base(branch, head);
        self.git(&["read-tree", "--empty"], "");
        self.git(&["read-tree", "-i", "-m", "--aggressive", &fork, branch, head], "");
        let is_clean = self.git(&["ls-files", "--unmerged"], "").is_empty();
        is_clean.then(|| self.commit_tree(&self.git(&["write-tree"], ""), parents))
    }

    /// The commits along the first parents, newest first.
    pub fn history(&self, branch: &str) -> Vec<String> {
        self.git(&["rev-list", "--first-parent", branch], "").lines().map(str::to_owned).collect()
    }

    /// The lines of `path` in the hunks of a pull request, each by its old and its new number.
    pub fn diff_lines(
        &self,
        branch: &str,
        head: &str,
        path: &str,
    ) -> Vec<(Option<u32>, Option<u32>)> {
        let diff = self.git(&["diff", &format!("{branch}...{head}"), "--", path], "");
        let (mut lines, mut old, mut new) = (Vec::new(), 0, 0);
        for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
            if line.starts_with("@@") {
                let start = |word| line.split(' ').nth(word).unwrap()[1..].split(',').next();
                [old, new] = [1, 2].map(|word| start(word).unwrap().parse().unwrap());
            } else if !line.starts_with('\\') {
                let (is_old, is_new) = (!line.starts_with('+'), !line.starts_with('-'));
                lines.push((is_old.then_some(old), is_new.then_some(new)));
                (old, new) = (old + u32::from(is_old), new + u32::from(is_new));
            }
        }
        lines
    }

    /// Git's own answer to a request of a fetch, if `request` is one.
    pub(super) fn serve(
        &self,
        name: &str,
        request: &Request,
        is_allowed: impl Fn() -> bool,
    ) -> Option<Reply> {
        let path = request.route().strip_prefix(&format!("/{name}"))?;
        let path = path.strip_prefix(".git").unwrap_or(path);
        if !matches!(path, "/info/refs" | "/git-upload-pack") {
            return None;
        }
        if !is_allowed() {
            return Some(
                Reply::new(401, "").with_header("www-authenticate", "Basic realm=\"git\""),
            );
        }
        let header = |name: &str| request.headers.get(name).map_or("", String::as_str);
        let mut backend = self.command();
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", self.folder.path()).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("PATH_INFO", path),
            ("REQUEST_METHOD", &request.method),
            ("QUERY_STRING", request.path.split_once('?').map_or("", |(_, query)| query)),
            ("CONTENT_TYPE", header("content-type")),
            ("HTTP_CONTENT_ENCODING", header("content-encoding")),
            ("GIT_PROTOCOL", header("git-protocol")),
        ]);
        let answer = output(&mut backend, &request.body).stdout;
        Some(Reply::Raw([b"HTTP/1.1 200 OK\r\nconnection: close\r\n", &answer[..]].concat()))
    }

    fn git(&self, args: &[&str], input: &str) -> String {
        let output = output(self.command().args(args), input.as_bytes());
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.folder.path());
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.test"]);
        command
    }
}

fn output(command: &mut Command, input: &[u8]) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}
