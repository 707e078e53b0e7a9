//! `werkrevisor doctor`

mod report;

use std::process::ExitCode;

use clap::Args;
use werkrevisor_core::internal::Health;

use crate::args::{ConfigFiles, PageFormat};
use crate::failure::Failure;
use crate::output;

const HELP: &str = "\
Each configured model gets one tiny call, which holds none of your code. Forges and the server are only read.

Examples:
  werkrevisor doctor
  werkrevisor doctor --config /etc/werkrevisor.toml --format json

Exit codes:
  0  no check failed
  1  a check failed
  2  wrong usage or config";

#[derive(Args)]
#[command(after_help = HELP)]
pub(crate) struct DoctorArgs {
    #[command(flatten)]
    files: ConfigFiles,
    /// The page of a repository or pull request whose token and branch protection to check
    #[arg(long, value_name = "URL")]
    url: Vec<String>,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
}

pub(crate) fn run(args: &DoctorArgs) -> Result<ExitCode, Failure> {
    let host = crate::runtime::host(args.files.config.path.as_deref())?;
    let repository = args.files.repo.open_if_any()?;
    let progress = output::spinner("asking the models and the forges".into());
    let checkup = crate::runtime::block_on(host.doctor(repository.as_ref(), &args.url))??;
    progress.finish_and_clear();

    output::print_page(args.format, &checkup, |medium| report::checkup(&checkup, medium))?;
    Ok(ExitCode::from(u8::from(checkup.status == Health::Failed)))
}
