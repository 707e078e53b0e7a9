//! Which findings are real: a list of ids, each with its label.

use std::collections::BTreeMap;

use werkrevisor_host::calibration::Labels;

use crate::sheet::{self, ListError, Row, quoted};

/// Reads a list of two columns, with or without a header. Further columns are notes.
pub(super) fn parse(bytes: &[u8]) -> Result<Labels, ListError> {
    let rows = sheet::read(bytes, |row| is_real(row.cell(1)).is_some() || columns(row).is_some())?;
    // A title may stand above the header, but a label may not.
    let mut top = rows.iter().take_while(|row| is_real(row.cell(1)).is_none());
    let rows = &rows[top.position(|row| columns(row).is_some()).unwrap_or(0)..];
    let header = rows.first().and_then(columns);
    let (id_column, label_column) = header.unwrap_or((0, 1));
    let mut labels = BTreeMap::new();
    for row in rows.iter().skip(usize::from(header.is_some())) {
        let (id, label) = (row.cell(id_column), row.cell(label_column));
        row.check_decoded(&[id, label])?;
        let (Some(label), false) = (is_real(label), id.is_empty()) else {
            let (first, second) = (quoted(id), quoted(label));
            return Err(row.error(format!(
                    "expected a finding's id, a tab, comma or semicolon, and `real` or `false`; found {first} and {second}"
)));
        };
        let (earlier, line) = *labels.entry(id.to_lowercase()).or_insert((label, row.line));
        if earlier != label {
            let id = quoted(id);
            return Err(row.error(format!("{id} has the other label in line {line}; keep one")));
        }
    }
    if labels.is_empty() {
        let message = "there is no label; write a finding's id and `real` or `false` on each line";
        return Err(ListError { line: 1, message: message.into() });
    }
    Ok(labels.into_iter().map(|(id, (label, _))| (id, label)).collect())
}

fn is_real(label: &str) -> Option<bool> {
    match label.to_lowercase().as_str() {
        "real" | "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// The columns of id and label, if `row` is a header.
///
/// It is told by the name of the id's column, so that a mistyped first label is not dropped as one.
fn columns(row: &Row) -> Option<(usize, usize)> {
    let named = |names: &[&str]| {
        row.cells.iter().position(|cell| {
            let name = cell.replace([' ', '_', '-'], "").to_lowercase();
            names.contains(&name.as_str())
        })
    };
    let id = named(&["id", "findingid"]).or_else(|| named(&["finding"]))?;
    let other =
        || (0..row.cells.len()).find(|&column| column != id && !row.cell(column).is_empty());
    Some((id, named(&["label"]).or_else(other)?))
}
