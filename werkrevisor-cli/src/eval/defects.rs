//! The list of known defects.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;
use werkrevisor_core::RepoPath;

use crate::sheet::{self, ListError, Row, quoted};

const REQUIRED: [&str; 5] = ["repo", "introducing_commit", "path", "first_line", "last_line"];

/// Lines of one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Span {
    pub(crate) path: RepoPath,
    /// The first line, counted from 1.
    pub(crate) first_line: u32,
    pub(crate) last_line: u32,
}

/// One row of the list.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// `owner/name`. No part of it is empty or leads out of a folder.
    pub(crate) repository: String,
    /// The commit's id, which may be abbreviated.
    pub(crate) commit: String,
    /// None for a commit that is taken to be clean.
    pub(crate) defect: Option<Defect>,
}

/// A defect that a commit is known to have brought in. Its lines are those of that commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Defect {
    #[serde(flatten)]
    pub(crate) place: Span,
    pub(crate) description: String,
    /// The code elsewhere that a reviewer needs in order to see it.
    pub(crate) context: Vec<Span>,
}

impl Entry {
    /// Reads a list whose header names its columns. A row that is repeated counts once.
    pub(crate) fn parse_list(bytes: &[u8]) -> Result<Vec<Self>, ListError> {
        let is_header = |row: &Row| REQUIRED.iter().any(|name| column(row, name).is_some());
        let rows = sheet::read(bytes, is_header)?;
        let mut rows = rows.iter().skip_while(|row| !is_header(row));
        let expected = format!("expected a header with the columns {}", REQUIRED.join(", "));
        let header = rows.next().ok_or_else(|| ListError { line: 1, message: expected.clone() })?;
        if let Some(name) = REQUIRED.iter().find(|name| column(header, name).is_none()) {
            return Err(header.error(format!("the column {name} is missing; {expected}")));
        }
        let required = REQUIRED.map(|name| column(header, name));
        let optional = ["defect", "context"].map(|name| column(header, name));
        let (mut seen, mut defects) = (HashSet::new(), Vec::new());
        for row in rows.filter(|row| seen.insert(&row.cells)) {
            if row.cells.iter().skip(header.cells.len()).any(|cell| !cell.is_empty()) {
                return Err(row.error(
                    "it has more cells than the header; quote a cell that holds the separator",
                ));
            }
            let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
            let [description, context] = optional.map(cell);
            row.check_decoded(&required.map(cell))?;
            row.check_decoded(&[context])?;
            if let Err(warning) = row.check_decoded(&[description]) {
                crate::output::warn(&format!("the list of defects, {warning}"));
            }
            let defect = Self::parse(required.map(cell), [description, context]);
            defects.push(defect.map_err(|message| row.error(message))?);
        }
        if defects.is_empty() {
            return Err(header.error("no defect follows the header"));
        }
        Ok(defects)
    }

    fn parse(required: [&str; 5], [description, context]: [&str; 2]) -> Result<Self, String> {
        let [repository, commit, path, first, last] = required;
        let is_name = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']);
        if !repository.split('/').all(is_name) {
            return Err(format!("repo: expected owner/name, found {}", quoted(repository)));
        }
        if !(4..=64).contains(&commit.len()) || !commit.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(format!(
                "introducing_commit: expected a commit's id, found {}",
                quoted(commit)
            ));
        }
        let (repository, commit) = (repository.to_owned(), commit.to_ascii_lowercase());
        if [path, first, last, context].iter().all(|cell| cell.is_empty()) {
            return Ok(Self { repository, commit, defect: None });
        }
        let place = Span::new(path, first, last).ok_or_else(|| {
            let [path, first, last] = [path, first, last].map(quoted);
            format!("expected a path, a first_line from 1 on and a last_line that is not before it; found {path}, {first} and {last}")
        })?;
        let spans = context.split(';').map(str::trim).filter(|span| !span.is_empty()).map(|span| {
            Span::parse(span)
                .ok_or_else(|| format!("context: expected path:first-last, found {}", quoted(span)))
        });
        let (description, context) = (description.to_owned(), spans.collect::<Result<_, _>>()?);
        Ok(Self { repository, commit, defect: Some(Defect { place, description, context }) })
    }
}

fn column(header: &Row, name: &str) -> Option<usize> {
    header.cells.iter().position(|cell| cell.replace([' ', '-'], "_").eq_ignore_ascii_case(name))
}

impl Span {
    fn new(path: &str, first: &str, last: &str) -> Option<Self> {
        let path = path.strip_prefix("./").unwrap_or(path);
        // Tools that take a column for fractions write 12 as 12.0.
        let number = |text: &str| text.strip_suffix(".0").unwrap_or(text).parse().ok();
        let first_line = number(first)?;
        let last_line = if last.is_empty() { first_line } else { number(last)? };
        (!path.is_empty() && (1..=last_line).contains(&first_line)).then(|| Self {
            path: path.into(),
            first_line,
            last_line,
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let (path, lines) = text.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, ""));
        Self::new(path, first.trim(), last.trim())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.first_line)?;
        if self.last_line == self.first_line { Ok(()) } else { write!(f, "-{}", self.last_line) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheets_export_gives_the_same_defects() {
        let plain = "repo\tintroducing_commit\tpath\tfirst_line\tlast_line\tcontext\na/b\tabcd\tx\t3\t3\ty:1-2;z:7-7\n";
        let row = "./x;a/b;ABCD;3.0;;\"y:1-2; z:7\"\r\n";
        let export = format!(
            "Defects\r\nPath;Repo;Introducing commit;First line;Last line;Context\r\n{row}{row}"
        );
        let defects = Entry::parse_list(plain.as_bytes()).unwrap();
        assert_eq!(
            Vec::from_iter(defects[0].defect.as_ref().unwrap().context.iter().map(Span::to_string)),
            ["y:1-2", "z:7"]
        );
        assert_eq!(Entry::parse_list(export.as_bytes()), Ok(defects));
    }
}
