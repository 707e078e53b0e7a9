//! The box: one command in fresh namespaces, within limits and watched from outside.

mod account;
mod archive;
mod disk;
mod export;
mod folder;
mod furniture;
mod launch;
mod layout;
mod limits;
mod loopback;
mod processes;
mod self_test;
#[cfg(test)]
mod tests;
mod watch;
mod workspace;

use std::io;
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use werkrevisor_core::checks::{Run, Sensor, Step};
use werkrevisor_core::internal::config::{Config, Sandboxing};
use werkrevisor_core::{RepoPath, Side, Snapshot, Source};

pub(crate) use self::account::Account;
use self::layout::Layout;
pub(crate) use self::layout::{admit_toolchain, find_bubblewrap};
use self::limits::Limits;
use self::loopback::Loopback;
pub(crate) use self::workspace::{FileFault, Workspace};
use crate::BoxError;
use crate::gateway::Network;

/// Makes the boxes of one review. It blocks, and threads can share it.
pub(crate) struct Jail {
    account: Account,
    layout: Layout,
    limits: Limits,
    network: Arc<Network>,
    /// The folder that holds the workspaces.
    dir: PathBuf,
    /// The sensors that failed the self-test.
    pub(crate) unarmed: Vec<Sensor>,
    cancelled: Arc<AtomicBool>,
}

impl Jail {
    /// Finds bubblewrap and the account, and proves the sensors with the self-test. A sensor that
    /// fails it is unarmed in every run. Setting `cancelled` ends all boxes.
    pub(crate) fn new(config: &Config, cancelled: Arc<AtomicBool>) -> Result<Self, BoxError> {
        let sandbox = &config.sandbox;
        let layout = Layout::new(&sandbox.toolchains)?;
        let account = Account::choose(sandbox.run_as.as_deref())?;
        sandbox.toolchains.iter().try_for_each(|it| account.reach("toolchains", it))?;
        let dir = workspaces_folder(sandbox, account)?;
        workspace::sweep(&dir).map_err(BoxError::doing("list `[sandbox] dir`"))?;
        let network = Network::new(sandbox, &config.checks.allow_hosts)
            .map_err(BoxError::doing("set up the proxy"))?;
        let limits = Limits::of(&Sandboxing::default());
        let jail = Self { account, layout, limits, network, dir, unarmed: Vec::new(), cancelled };
        // The self-test has the usual limits, so that tight ones do not read as broken sensors.
        Ok(Self { unarmed: self_test::failed(&jail)?, limits: Limits::of(sandbox), ..jail })
    }

    /// An empty tree and cache.
    pub(crate) fn workspace(&self) -> Result<Workspace, BoxError> {
        Workspace::create(&self.dir, self.account)
            .map_err(BoxError::doing("make a workspace in `[sandbox] dir`"))
    }

    /// A workspace whose tree holds `snapshot`.
    pub(crate) fn export(
        &self,
        source: &dyn Source,
        snapshot: Snapshot,
    ) -> Result<Workspace, BoxError> {
        let workspace = self.workspace()?;
        self.export_into(&workspace, source, snapshot, &|_| true)?;
        Ok(workspace)
    }

    /// Adds some files of `snapshot` to a tree that lacks them.
    pub(crate) fn export_into(
        &self,
        workspace: &Workspace,
        source: &dyn Source,
        snapshot: Snapshot,
        is_wanted: &dyn Fn(&RepoPath) -> bool,
    ) -> Result<(), BoxError> {
        export::export(
            source,
            snapshot,
            is_wanted,
            workspace,
            self.account,
            self.limits.disk,
            &self.cancelled,
        )
    }

    /// Adds to `workspace` what [`Workspace::pack`] wrote.
    pub(crate) fn unpack(&self, archive: impl io::Read, workspace: &Workspace) -> io::Result<()> {
        archive::unpack(archive, workspace, self.account)
    }

    /// Differs once a program that boxes find is another.
    pub(crate) fn programs(&self) -> String {
        self.layout.fingerprint()
    }

    /// Runs `job` to its end.
    pub(crate) fn run(&self, workspace: &Workspace, job: &Job) -> Result<Ran, BoxError> {
        Ok(watch::run(self, workspace, job, NO_CLIENT)?.ran)
    }

    /// Starts `job`, calls `client` while it runs, and then stops it.
    pub(crate) fn serve<T: Send>(
        &self,
        workspace: &Workspace,
        job: &Job,
        client: impl FnOnce(&Running) -> T + Send,
    ) -> Result<(Ran, T), BoxError> {
        let watched = watch::run(self, workspace, job, Some(client))?;
        Ok((watched.ran, watched.answer.ok_or(BoxError::Cancelled)?))
    }
}

const NO_CLIENT: Option<fn(&Running)> = None;

/// The folder that holds the workspaces, made if it is missing.
pub(crate) fn workspaces_folder(
    sandbox: &Sandboxing,
    account: Account,
) -> Result<PathBuf, BoxError> {
    let dir = sandbox.dir.clone().unwrap_or_else(std::env::temp_dir);
    let made = std::fs::create_dir_all(&dir).and_then(|()| dir.canonicalize());
    let dir = made.map_err(|source| BoxError::Unreachable { key: "dir", path: dir, source })?;
    account.reach("dir", &dir)?;
    Ok(dir)
}

/// One command.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) side: Side,
    pub(crate) step: Step,
    /// For `sh -c`.
    pub(crate) command: String,
    /// Beside the variables that every box has. A value from a change goes here, never into `command`.
    pub(crate) environment: Vec<(String, String)>,
    /// Folders in the box that lead its `PATH`.
    pub(crate) path: Vec<String>,
    /// Names in [`JOB_FILES`], with their content.
    pub(crate) files: Vec<(String, Vec<u8>)>,
    /// A shorter time than `[sandbox] timeout_seconds`.
    pub(crate) timeout: Option<Duration>,
}

impl Job {
    pub(crate) fn new(side: Side, step: Step, command: impl Into<String>) -> Self {
        Self {
            side,
            step,
            command: command.into(),
            environment: Vec::new(),
            path: Vec::new(),
            files: Vec::new(),
            timeout: None,
        }
    }
}

/// A command that has ended.
pub(crate) struct Ran {
    pub(crate) run: Run,
    /// All that it printed on both streams, in order, with the token masked.
    pub(crate) output: String,
}

/// A box whose command may still run.
pub(crate) struct Running {
    loopback: Loopback,
    ended: AtomicBool,
}

impl Running {
    /// Connects to `port` on the box's own loopback, by IPv4 or else IPv6.
    pub(crate) fn connect(&self, port: u16) -> io::Result<TcpStream> {
        self.loopback.connect(port)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Relaxed)
    }
}
