//! The config, the environment and the data from which a server starts, as often as a test likes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::{ACCESS_TOKEN, Postgres, Running, USAGE_TOKEN, WEBHOOK_SECRET};
use crate::{Run, binary};

pub struct Setup {
    home: Arc<TempDir>,
    /// The keys of `[server]`, with their values as TOML.
    server: BTreeMap<String, String>,
    sections: String,
    variables: BTreeMap<String, String>,
    postgres: Option<Arc<Postgres>>,
}

impl Setup {
    /// With SQLite and both tokens, and without forges or polling.
    pub fn new() -> Self {
        Self::without_tokens()
            .server("access_token_env", "'ACCESS_TOKEN'")
            .server("usage_token_env", "'USAGE_TOKEN'")
    }

    pub fn without_tokens() -> Self {
        let setup = Self {
            home: Arc::new(TempDir::new().unwrap()),
            server: BTreeMap::new(),
            sections: String::new(),
            variables: BTreeMap::new(),
            postgres: None,
        };
        setup
            .server("listen", "'127.0.0.1:0'")
            .server("data_dir", "'data'")
            .server("poll_seconds", "0")
            .variable("ACCESS_TOKEN", ACCESS_TOKEN)
            .variable("USAGE_TOKEN", USAGE_TOKEN)
            .variable("WEBHOOK_SECRET", WEBHOOK_SECRET)
    }

    /// Sets a key of `[server]` to a value in TOML.
    pub fn server(mut self, key: &str, value: &str) -> Self {
        self.server.insert(key.into(), value.into());
        self
    }

    /// Adds to the end of the config: whole sections, or keys for the last one.
    pub fn config(mut self, more: &str) -> Self {
        self.sections += &format!("{more}\n");
        self
    }

    pub fn reconfigure(mut self, from: &str, to: &str) -> Self {
        assert!(self.sections.contains(from), "{}", self.sections);
        self.sections = self.sections.replace(from, to);
        self
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Replaces SQLite with a fresh PostgreSQL database.
    pub fn on_postgres(mut self) -> Self {
        let url = self.postgres.insert(Arc::new(Postgres::new())).url.to_string();
        self.server("database_url_env", "'DATABASE_URL'").variable("DATABASE_URL", &url)
    }

    /// The same on another machine, which shares nothing with this one but PostgreSQL.
    pub fn twin(&self) -> Self {
        Self {
            home: Arc::new(TempDir::new().unwrap()),
            server: self.server.clone(),
            sections: self.sections.clone(),
            variables: self.variables.clone(),
            postgres: self.postgres.clone(),
        }
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    /// Writes the config, and gives the command that starts a server with it.
    pub fn command(&self) -> Command {
        let keys = self.server.iter().map(|(key, value)| format!("{key} = {value}\n"));
        let config = format!("[server]\n{}{}", keys.collect::<String>(), self.sections);
        let file = self.home.path().join("server.toml");
        std::fs::write(&file, config).unwrap();
        let mut command = Command::new(binary("werkrevisor-server"));
        command.arg("--config").arg(file).env_clear().envs(&self.variables);
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Returns once the server listens. The data stays for as long as it runs.
    #[track_caller]
    pub fn start(&self) -> Running {
        Running::start(self.command(), Box::new((self.home.clone(), self.postgres.clone())))
    }

    /// What a server leaves that is expected not to start.
    pub fn refusal(&self) -> Run {
        Run::of(&mut self.command())
    }
}
