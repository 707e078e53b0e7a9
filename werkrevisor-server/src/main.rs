//! The `werkrevisor-server` command: it runs the gate for many repositories, and shows the results.

mod activity;
mod api;
mod app;
mod args;
mod bodies;
mod bots;
mod connections;
mod dashboard;
mod data_dir;
mod failure;
mod guards;
mod intake;
mod life;
mod logs;
mod metrics;
mod operations;
mod outbox;
mod problem;
mod routes;
mod secrets;
mod signals;
mod store;
mod work;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use werkrevisor_host::Host;

use crate::args::{Args, Cli, Command};
use crate::failure::Failure;
use crate::secrets::Secrets;

/// The allocator of musl is slow, most of all on several threads.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Free memory would otherwise go back to the system only once there is work again.
    #[cfg(target_env = "musl")]
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    let result = match Cli::parse() {
        Cli { serve: Some(args), .. } => run(&args),
        Cli { command, .. } => command.map_or(Ok(()), Command::run),
    };
    result.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run(args: &Args) -> Result<(), Failure> {
    let level = logs::level()?;
    let host = Host::find(Some(&args.config))?;
    let secrets = Secrets::read(host.layers())?;
    work::check(host.layers()).map_err(|error| Failure::Usage(error.to_string()))?;
    // These threads only wait for the network, so two serve any machine and keep it small.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(Failure::Runtime)?;
    let result = runtime.block_on(life::live(host, secrets, level));
    // An abandoned review may still occupy a thread.
    runtime.shutdown_timeout(Duration::from_millis(200));
    result
}
