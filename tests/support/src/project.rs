//! A git repository with a branch to review, and a home folder of its own.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Run, Server, binary};

const APP: &str = "app.py";

/// `line 1` to `line {count}`.
pub fn numbered_lines(count: usize) -> String {
    (1..=count).map(|number| format!("line {number} of the file\n")).collect()
}

pub struct Project {
    home: TempDir,
}

impl Project {
    /// A repository with these files on `main`, and the branch `topic` checked out.
    pub fn new(base: &[(&str, &str)]) -> Self {
        let project = Self { home: TempDir::new().unwrap() };
        fs::create_dir(project.repo()).unwrap();
        project.git(&["init", "--quiet", "--initial-branch=main"]);
        project.commit(base);
        project.git(&["switch", "--quiet", "--create", "topic"]);
        project
    }

    /// The same, with a commit on the branch that edits line 40 of `app.py`.
    pub fn with_change(base: &[(&str, &str)]) -> Self {
        let old = numbered_lines(100);
        let project = Self::new(&[base, &[(APP, &old)]].concat());
        project.commit(&[(APP, &old.replace("line 40 of", "line 40 changed in"))]);
        project
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn repo(&self) -> PathBuf {
        self.home().join("repo")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.repo().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Commits these files together with all other uncommitted work.
    pub fn commit(&self, files: &[(&str, &str)]) -> &Self {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Change things"]);
        self
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
        let output = self.isolated("git").args(identity).args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Writes the host config into the user's config folder.
    pub fn configure(&self, config: &str) -> &Self {
        self.write("../.config/werkrevisor/config.toml", config);
        self
    }

    /// Configures `server` as the review model. `more` goes on in `[llm]`, and may open sections.
    pub fn use_model(&self, server: &Server, more: &str) -> &Self {
        let provider = if more.contains("provider =") { "" } else { "provider = 'openai'" };
        self.configure(&format!(
            "cache.enabled = false\n[engine]\nmode = 'llm'\n[llm]\n{provider}\nbase_url = '{}/v1'\nmodel = 'stand-in'\n{more}",
            server.url
        ))
    }

    /// Edits the host config.
    pub fn reconfigure(&self, from: &str, to: &str) -> &Self {
        let config =
            fs::read_to_string(self.home().join(".config/werkrevisor/config.toml")).unwrap();
        assert!(config.contains(from), "{config}");
        self.configure(&config.replace(from, to))
    }

    /// Configures `model` to review and `judge` to judge. `more` goes on in `[classifier]`.
    pub fn use_judge(&self, model: &Server, judge: &Server, more: &str) -> &Self {
        let classifier =
            format!("provider = 'openai'\n[classifier]\nbase_url = '{}'\n{more}", judge.url);
        self.use_model(model, &classifier).reconfigure("mode = 'llm'", "mode = 'combined'")
    }

    /// The usage records in `usage.jsonl` beside the host config.
    pub fn records(&self) -> Vec<serde_json::Value> {
        let text = fs::read_to_string(self.home().join(".config/werkrevisor/usage.jsonl")).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.isolated(binary("werkrevisor"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// The review of the branch, as JSON.
    pub fn review(&self) -> Run {
        self.run(&["review", "--format", "json"])
    }

    /// The review of the branch, as the pull request's comment.
    pub fn comment(&self) -> String {
        self.run(&["review", "--format", "markdown"]).stdout
    }

    /// Runs in the repository, and knows only this home folder.
    pub fn isolated(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.repo()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}
