//! Reading the files that a test command wrote.

use werkrevisor_core::Side;
use werkrevisor_core::internal::text;

use crate::checks::results::{Test, junit};
use crate::jail::{FileFault, Workspace};

/// For one file, and for all files of a command together.
const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 20_000;
const MAX_DEPTH: usize = 3;

/// A report that cannot be used.
pub(super) struct Fault {
    name: String,
    why: String,
    pub(super) is_missing: bool,
}

impl Fault {
    pub(super) fn new(name: &str, why: impl Into<String>) -> Self {
        Self { name: text::shorten(name, 200).into(), why: why.into(), is_missing: false }
    }

    fn of_file(name: &str, fault: &FileFault) -> Self {
        Self {
            is_missing: matches!(fault, FileFault::Missing),
            ..Self::new(name, fault.to_string())
        }
    }

    pub(super) fn on(&self, side: Side) -> String {
        let side = if side == Side::Old { "base" } else { "head" };
        format!("{} on {side}: {}", self.name, self.why)
    }
}

/// Removes an old report, which would pass for the next run's. A folder loses only its XML files.
pub(super) fn clear(workspace: &Workspace, path: &str) {
    // What cannot be listed or removed is refused by the reader for the same reason.
    for file in files(workspace, path).unwrap_or_else(|_| vec![path.into()]) {
        let _ = workspace.remove(&file);
    }
}

pub(super) fn read<T>(
    workspace: &Workspace,
    file: &str,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Fault> {
    let bytes = workspace.read(file, MAX_BYTES).map_err(|fault| Fault::of_file(file, &fault))?;
    parse(&text::decode_file(&bytes)).map_err(|why| Fault::new(file, why))
}

/// The tests in JUnit files and folders. It is missing only if all of them are.
pub(super) fn junit(workspace: &Workspace, paths: &[String]) -> Result<Vec<Test>, Fault> {
    let mut found: Option<Vec<Test>> = None;
    let mut bytes = 0;
    for path in paths {
        let files = match files(workspace, path) {
            Err(fault) if fault.is_missing => continue,
            files => files?,
        };
        for file in files {
            let tests = read(workspace, &file, |text| {
                bytes += text.len();
                junit::parse(text)
            })?;
            match tests {
                _ if bytes > MAX_BYTES => {
                    return Err(Fault::of_file(path, &FileFault::TooLarge(MAX_BYTES)));
                }
                Some(tests) => found.get_or_insert_default().extend(tests),
                None if file == *path => return Err(Fault::new(path, "it is no JUnit report")),
                // Tools put other XML beside their reports.
                None => {}
            }
        }
    }
    found.ok_or_else(|| Fault::of_file(&paths.join(", "), &FileFault::Missing))
}

/// The path itself, or the XML files in and below that folder.
fn files(workspace: &Workspace, path: &str) -> Result<Vec<String>, Fault> {
    let Some(names) = workspace.list(path).map_err(|fault| Fault::of_file(path, &fault))? else {
        return Ok(vec![path.into()]);
    };
    let mut files = Vec::new();
    let mut entries = 0;
    let mut pending = vec![(path.trim_end_matches('/').to_owned(), names, 1)];
    while let Some((folder, names, depth)) = pending.pop() {
        for name in names {
            entries += 1;
            if entries > MAX_ENTRIES {
                return Err(Fault::new(path, format!("it holds more than {MAX_ENTRIES} files")));
            }
            let inner = format!("{folder}/{name}");
            if name.ends_with(".xml") {
                files.push(inner);
            } else if depth < MAX_DEPTH
                && let Ok(Some(names)) = workspace.list(&inner)
            {
                pending.push((inner, names, depth + 1));
            }
        }
    }
    Ok(files)
}
