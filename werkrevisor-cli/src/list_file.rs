//! Reading a list of labels or defects.

use std::path::Path;

use crate::failure::Failure;
use crate::input::read_file;
use crate::sheet::ListError;

const MAX_MEBIBYTES: usize = 16;

pub(crate) fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T, ListError>) -> Result<T, Failure> {
    let (bytes, name) = (read_file(path, MAX_MEBIBYTES << 20)?, path.display());
    if bytes.len() > MAX_MEBIBYTES << 20 {
        return Err(Failure::Usage(format!("{name}: a list may have at most {MAX_MEBIBYTES} MiB")));
    }
    parse(&bytes)
        .map_err(|error| Failure::Usage(format!("{name}:{}: {}", error.line, error.message)))
}
