//! `werkrevisor init`

mod starter;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use starter::starter;
use werkrevisor_core::Snapshot;
use werkrevisor_core::internal::config::REPOSITORY_FILE;

use crate::args::RepoArg;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(repo: &RepoArg) -> Result<ExitCode, Failure> {
    let repository = repo.open()?;
    let no_checkout =
        || Failure::Usage("a bare repository has no place for the file; use a checkout".into());
    let path = repository.work_dir().ok_or_else(no_checkout)?.join(REPOSITORY_FILE);
    let text = starter(&repository.current_files()?.list(Snapshot::Head)?);
    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(
        |error| {
            Failure::Usage(match error.kind() {
                ErrorKind::AlreadyExists => {
                    format!(
                        "{} exists and stays as it is; `werkrevisor config check` checks it",
                        path.display()
                    )
                }
                _ => format!("cannot write {}: {error}", path.display()),
            })
        },
    )?;
    output::print(&format!(
        "Wrote {}. It takes effect once it is on the base branch.\n\
         Try it on your history: werkrevisor dry-run --compare {REPOSITORY_FILE}\n",
        path.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}
