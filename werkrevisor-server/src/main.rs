//! The `werkrevisor-server` command: it runs the gate for many repositories, and shows the results.

mod api;
mod app;
mod args;
mod bodies;
mod bots;
mod connections;
mod dashboard;
mod failure;
mod guards;
mod intake;
mod life;
mod logs;
mod metrics;
mod operations;
mod problem;
mod routes;
mod secrets;
mod store;
mod work;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use werkrevisor_core::config::{self, HostConfig};

use crate::args::{Args, Cli, Command};
use crate::failure::Failure;
use crate::secrets::Secrets;

fn main() -> ExitCode {
    let result = match Cli::parse() {
        Cli { serve: Some(args), .. } => run(&args),
        Cli { command, .. } => command.map_or(Ok(()), Command::run),
    };
    result.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run(args: &Args) -> Result<(), Failure> {
    let level = logs::level()?;
    let host = read_config(&args.config)?;
    let secrets = Secrets::read(&host)?;
    work::check(&host).map_err(|error| Failure::Usage(error.to_string()))?;
    // These threads only wait for the network, so two serve any machine and keep it small.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(Failure::Runtime)?;
    let result = runtime.block_on(life::live(host, secrets, level));
    // An abandoned review may still occupy a thread.
    runtime.shutdown_timeout(Duration::from_millis(200));
    result
}

fn read_config(path: &Path) -> Result<HostConfig, Failure> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(config::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::Read { path: path.to_owned(), error })?;
    Ok(HostConfig::from_file(path, &bytes, std::env::home_dir().as_deref())?)
}
