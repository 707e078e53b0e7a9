//! The `werkrevisor-server` command: it runs the gate for many repositories, and shows the results.

mod api;
mod app;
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
mod problem;
mod routes;
mod secrets;
mod store;
mod work;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use werkrevisor_host::Host;

use crate::failure::Failure;
use crate::secrets::Secrets;

const EXAMPLES: &str = "\
Examples:
  werkrevisor-server --config server.toml
  WERKREVISOR_LOG=debug werkrevisor-server --config /etc/werkrevisor/server.toml

Logs go to standard error, as JSON lines unless that is a terminal.
WERKREVISOR_LOG sets their level: error, warn, info (the default), debug or trace.
SIGTERM and SIGINT stop the server in good order. A second signal ends it at once.

Exit codes: 0 stopped in good order, 2 wrong usage or config, 3 the database or the machine failed.";

/// Reviews the pull requests of many repositories, and shows the results on a dashboard.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Args {
    /// The host config, with [server] and [[forges]]
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
}

fn main() -> ExitCode {
    run(&Args::parse()).map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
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
