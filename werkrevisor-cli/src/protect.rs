//! `werkrevisor protect`

use std::process::ExitCode;

use clap::Args;
use werkrevisor_core::internal::config::EnvName;
use werkrevisor_host::Protected;

use crate::args::{ConfigArg, PageFormat};
use crate::failure::Failure;
use crate::page::Cell::Text;
use crate::page::{Medium, Page};
use crate::{output, runtime};

const HELP: &str = "\
It protects each of [gate] branches, or else the default branch. Settings that it does not list stay as they are.

Examples:
  werkrevisor protect --url https://git.example.org/team/shop
  werkrevisor protect --url https://git.example.org/team/shop --apply --token-env ADMIN_TOKEN

Exit codes:
  0  it is printed, or set
  1  it is set, but an author can still get round the gate
  2  wrong usage or config, or the forge refused";

#[derive(Args)]
#[command(after_help = HELP)]
pub(crate) struct ProtectArgs {
    /// The page of the repository
    #[arg(long, value_name = "REPOSITORY")]
    url: String,
    /// Set the protection, which takes an admin's token
    #[arg(long)]
    apply: bool,
    /// The name of the variable with the admin's token [default: the forge's token_env]
    #[arg(long, value_name = "NAME")]
    token_env: Option<String>,
    #[command(flatten)]
    config: ConfigArg,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
}

pub(crate) fn run(args: &ProtectArgs) -> Result<ExitCode, Failure> {
    // The parser's own error would repeat a token that was pasted here.
    let admin = args.token_env.clone().map(EnvName::try_from).transpose();
    let admin = admin.map_err(|expected| Failure::Usage(format!("--token-env: {expected}")))?;
    let host = runtime::host(args.config.path.as_deref())?;
    let protected = runtime::block_on(host.protect(&args.url, admin.as_ref(), args.apply))??;
    output::print_page(args.format, &protected, |medium| report(&protected, medium))?;
    let has_a_gap = protected.branches.iter().any(|it| it.is_confirmed == Some(false));
    Ok(ExitCode::from(u8::from(has_a_gap)))
}

fn report(protected: &Protected, medium: Medium) -> String {
    let mut page = Page::new(medium);
    let rows = |lines: &[String]| Vec::from_iter(lines.iter().map(|it| vec![Text(it.clone())]));
    for it in &protected.branches {
        let title = format!("The protection of {} in {}", it.branch, protected.repository);
        page.table(&[&title], rows(&it.settings));
        page.table(&["To do by hand"], rows(&it.by_hand));
        page.paragraph(match it.is_confirmed {
            None => "Nothing was changed. To set this, add --apply, with an admin's token.",
            Some(true) => "It is set, and nothing merges without the bot.",
            Some(false) => "It is set, but a writer can still get round the gate. `werkrevisor doctor` tells how.",
        });
    }
    page.finish()
}
