//! `werkrevisor calibrate`

mod labels;
mod report;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use werkrevisor_host::calibration::{Calibration, Judgments};

use crate::args::{ConfigArg, PageFormat};
use crate::failure::Failure;
use crate::{list_file, output};

const HELP: &str = "\
Each line of the labels has a finding's id, then a tab, comma or semicolon, then real or false.

Examples:
  werkrevisor calibrate --labels labels.csv
  werkrevisor calibrate --labels labels.csv --usage may.jsonl --usage june.jsonl";

#[derive(Args)]
#[command(after_help = HELP)]
pub(crate) struct CalibrateArgs {
    /// Which findings are real and which are false
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,
    /// Usage records; may be repeated [default: the config's usage file]
    #[arg(long, value_name = "FILE")]
    usage: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigArg,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
}

pub(crate) fn run(args: &CalibrateArgs) -> Result<ExitCode, Failure> {
    let host = crate::runtime::host(args.config.path.as_deref())?;
    let labels = list_file::read(&args.labels, labels::parse)?;
    let files = if args.usage.is_empty() {
        Vec::from_iter(host.config().usage.file.clone())
    } else {
        args.usage.clone()
    };
    if files.is_empty() {
        return Err(Failure::Usage(
            "there are no usage records; pass --usage, or set [usage] file in the host config"
                .into(),
        ));
    }
    let mut judgments = Judgments::default();
    for path in &files {
        read_records(path, &mut judgments).map_err(Failure::reading(path))?;
    }
    let calibration = Calibration::new(&judgments, &labels, &host.config().review);
    output::print_page(args.format, &calibration, |medium| {
        report::calibration(&calibration, medium)
    })?;
    Ok(ExitCode::SUCCESS)
}

fn read_records(path: &Path, judgments: &mut Judgments) -> io::Result<()> {
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        judgments.add_line(&line?);
    }
    Ok(())
}
