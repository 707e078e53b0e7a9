//! Lists that people type or export from a spreadsheet: rows of cells between tabs, semicolons or
//! commas.

use werkrevisor_core::internal::text;
use werkrevisor_core::internal::text::{printable, shorten};

const SEPARATORS: [u8; 3] = *b"\t;,";

/// A list that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub(crate) struct ListError {
    pub(crate) line: usize,
    /// What is wrong, and what is expected.
    pub(crate) message: String,
}

/// A row that is neither empty nor a comment. Its cells are trimmed.
pub(crate) struct Row {
    pub(crate) line: usize,
    pub(crate) cells: Vec<String>,
}

impl Row {
    /// The cell in `column`; empty if the row ends before it.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Refuses a path or a name with a lost character, which would silently match nothing.
    pub(crate) fn check_decoded(&self, cells: &[&str]) -> Result<(), ListError> {
        match cells.iter().find(|cell| text::is_undecoded(cell)) {
            Some(cell) => Err(self.error(format!("{} {}", quoted(cell), text::UNDECODED))),
            None => Ok(()),
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> ListError {
        ListError { line: self.line, message: message.into() }
    }
}

/// `cell` as an error quotes it.
pub(crate) fn quoted(cell: &str) -> String {
    if cell.is_empty() { "nothing".into() } else { format!("`{}`", printable(&shorten(cell, 60))) }
}

/// The rows of a file. Its separator is the one that first gives a row that `is_telling`.
pub(crate) fn read(bytes: &[u8], is_telling: impl Fn(&Row) -> bool) -> Result<Vec<Row>, ListError> {
    let text = text::decode_file(bytes).replace("\r\n", "\n").replace('\r', "\n") + "\n";
    if text::is_binary(text.as_bytes()) {
        let message = "this is no text in UTF-8; save the list as CSV in UTF-8".into();
        return Err(ListError { line: 1, message });
    }
    let rank = |&separator: &u8| {
        let telling = rows(&text, separator).map_while(Result::ok).find(&is_telling);
        (telling.map_or(usize::MAX, |row| row.line), !text.as_bytes().contains(&separator))
    };
    rows(&text, SEPARATORS.into_iter().min_by_key(rank).unwrap_or(b'\t')).collect()
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, ListError>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .comment(Some(b'#'))
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let rows = std::iter::from_fn(move || {
        let start = reader.position().clone();
        // Text in memory cannot fail to be read.
        reader.read_record(&mut record).ok()?.then_some(())?;
        let typed = text.get(start.byte() as usize..reader.position().byte() as usize)?;
        let skipped = typed.lines().take_while(|line| line.is_empty() || line.starts_with('#'));
        let cells = record.iter().map(|cell| unquoted(cell.trim()).to_owned()).collect();
        let row = Row { line: start.line() as usize + skipped.count(), cells };
        // Else a stray quote would swallow all rows up to the next one.
        let is_whole = |cell: &str| typed.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        Some(if record.iter().all(|cell| !cell.contains('\n') || is_whole(cell)) {
            Ok(row)
        } else {
            Err(row.error("a quote is not closed; write one inside a cell as \"\""))
        })
    });
    // A spreadsheet quotes a comment, and Excel may name its separator in the first line.
    let says_nothing = |row: &Row| {
        row.cells.iter().all(String::is_empty)
            || row.cell(0).starts_with('#')
            || (row.line == 1 && row.cell(0).starts_with("sep="))
    };
    rows.filter(move |row| !row.as_ref().is_ok_and(says_nothing))
}

/// CSV takes a quote after a space for text, but people type `a, "b"`.
fn unquoted(cell: &str) -> &str {
    let inner = cell.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inner.filter(|it| !it.contains('"')).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<Vec<String>, usize> {
        let rows = read(text.as_bytes(), |row| row.cell(1) == "b").map_err(|error| error.line)?;
        Ok(rows.iter().map(|row| format!("{}:{}", row.line, row.cells.join("|"))).collect())
    }

    #[test]
    fn rows_keep_their_line_numbers_past_comments_gaps_and_quoted_breaks() {
        let text =
            "\u{feff}sep=;\r\n# it's \"odd\r\na; b ;c,d\r\n;;\r\n\"x\r\n\"\"y\"\";\";z\rlast";
        assert_eq!(rows(text).unwrap(), ["3:a|b|c,d", "5:x\n\"y\";|z", "7:last"]);
    }

    #[test]
    fn a_stray_quote_swallows_no_rows() {
        assert_eq!(rows("a,b\nc,\"d\ne,f\n"), Err(2));
        assert_eq!(rows("a,b\nc,\"d\ne,the \"f\" key\n"), Err(2));
    }
}
