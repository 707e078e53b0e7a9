//! Loading the change that the options name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use werkrevisor_core::{Change, DiffOnly, InputLimit, Source};
use werkrevisor_forge::Repository;

use crate::args::{RepoArg, ReviewArgs};
use crate::failure::Failure;

pub(crate) struct Input {
    pub(crate) change: Change,
    pub(crate) source: Arc<dyn Source>,
    /// `owner/name`, where the repository's remote tells.
    pub(crate) repository: Option<String>,
    /// The folder whose files the change's author controls.
    pub(crate) checkout: Option<PathBuf>,
}

impl Input {
    fn new(change: Change, source: Arc<dyn Source>, repository: Option<&Repository>) -> Self {
        let checkout = repository.and_then(Repository::work_dir).map(Path::to_owned);
        Self { change, source, repository: repository.and_then(Repository::name), checkout }
    }
}

/// The branch with its uncommitted work.
pub(crate) fn working_tree(repo: &RepoArg, base: Option<&str>) -> Result<Input, Failure> {
    let repository = repo.open()?;
    let comparison = repository.compare(base, None)?;
    Ok(Input::new(comparison.change, comparison.source, Some(&repository)))
}

pub(crate) fn load(args: &ReviewArgs) -> Result<Input, Failure> {
    let base = args.base.as_deref();
    let Some(diff) = &args.diff else {
        let repository = match args.repo.dir {
            None if args.staged => Repository::of_this_process()?,
            _ => args.repo.open()?,
        };
        let comparison = if args.staged {
            repository.staged()?
        } else {
            repository.compare(base, args.head.as_deref())?
        };
        return Ok(Input::new(comparison.change, comparison.source, Some(&repository)));
    };
    let change = read_diff(diff)?;
    if args.repo.dir.is_none() && base.is_none() {
        return Ok(Input::new(change, Arc::new(DiffOnly), None));
    }
    let repository = args.repo.open()?;
    Ok(Input::new(change, repository.base_of_a_diff(base)?, Some(&repository)))
}

/// The file's first `max_bytes`, and one more if it is larger.
pub(crate) fn read_file(path: &Path, max_bytes: usize) -> Result<Vec<u8>, Failure> {
    File::open(path).and_then(|file| read_capped(file, max_bytes)).map_err(Failure::reading(path))
}

fn read_capped(reader: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_diff(path: &Path) -> Result<Change, Failure> {
    let (name, bytes) = if path == Path::new("-") {
        let bytes = read_capped(io::stdin().lock(), InputLimit::MAX_BYTES);
        ("standard input".to_owned(), bytes.map_err(Failure::reading(path))?)
    } else {
        (path.display().to_string(), read_file(path, InputLimit::MAX_BYTES)?)
    };
    match Change::from_diff(bytes) {
        Ok(change) if change == Change::default() => Err(Failure::Usage(format!(
            "{name} is empty; check that the command which wrote the diff succeeded, or compare commits with --base"
        ))),
        read => read.map_err(|error| Failure::Diff { name, error }),
    }
}
