//! Reports that are headings and tables, for a terminal or as Markdown.

use werkrevisor_core::Verdict;
use werkrevisor_core::internal::render::{Palette, code_span, inert_markdown, outline};
use werkrevisor_core::internal::text::printable;

/// How a report of tables is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Medium {
    /// Aligned columns.
    Terminal(Palette),
    /// Markdown tables.
    Markdown,
}

/// One cell of a table. Its text may be untrusted.
#[derive(Clone, Debug)]
pub(crate) enum Cell {
    /// Words.
    Text(String),
    /// A path, an id or a name.
    Code(String),
    /// A figure, aligned to the right.
    Figure(String),
    /// A colour by its name.
    Colour(Verdict),
}

impl Cell {
    /// The colour of a reason.
    pub(crate) fn of_reason(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Green => Self::Text(outline::reason_colour(verdict).into()),
            _ => Self::Colour(verdict),
        }
    }

    fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Code(text) | Self::Figure(text) => text,
            Self::Colour(verdict) => verdict.as_str(),
        }
    }
}

/// A report of paragraphs and tables.
#[derive(Clone, Debug)]
pub(crate) struct Page {
    medium: Medium,
    blocks: Vec<String>,
}

impl Page {
    /// An empty page.
    pub(crate) fn new(medium: Medium) -> Self {
        Self { medium, blocks: Vec::new() }
    }

    /// Adds a paragraph of our own words.
    pub(crate) fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(text.into());
    }

    /// Adds a table, unless it has no rows. The first column's heading is its title.
    pub(crate) fn table(&mut self, headings: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) {
        let rows: Vec<_> = rows.into_iter().collect();
        let Some(first) = rows.first() else { return };
        let as_heading = |(heading, cell): (&&str, &Cell)| match cell {
            Cell::Figure(_) => Cell::Figure((*heading).to_owned()),
            _ => Cell::Text((*heading).to_owned()),
        };
        let headings: Vec<_> = headings.iter().zip(first).map(as_heading).collect();
        self.blocks.push(match self.medium {
            Medium::Terminal(palette) => aligned(&headings, &rows, palette),
            Medium::Markdown => piped(&headings, &rows),
        });
    }

    /// The text of the page.
    pub(crate) fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }
}

fn aligned(headings: &[Cell], rows: &[Vec<Cell>], palette: Palette) -> String {
    let length = |cell: &Cell| printable(cell.text()).chars().count();
    let column_width = |(column, heading)| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .chain([heading])
            .map(length)
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = headings.iter().enumerate().map(column_width).collect();
    let line = |row: &[Cell]| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| {
            let (text, pad) = (printable(cell.text()), " ".repeat(width - length(cell)));
            match cell {
                Cell::Figure(_) => pad + &text,
                Cell::Colour(verdict) => palette.verdict(*verdict, &text) + &pad,
                Cell::Text(_) | Cell::Code(_) => format!("{text}{pad}"),
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let lines = [palette.bold(&line(headings))].into_iter().chain(rows.iter().map(|row| line(row)));
    lines.collect::<Vec<_>>().join("\n")
}

fn piped(headings: &[Cell], rows: &[Vec<Cell>]) -> String {
    let line = |row: &[Cell]| {
        let cells = row.iter().map(|cell| match cell {
            // In a table a bar ends the cell, even inside of code.
            Cell::Code(text) if !text.contains('|') => code_span(text),
            cell => inert_markdown(cell.text()),
        });
        format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    let rule =
        headings.iter().map(|cell| if matches!(cell, Cell::Figure(_)) { "--:|" } else { "---|" });
    let head = [line(headings), format!("|{}", rule.collect::<String>())];
    head.into_iter().chain(rows.iter().map(|row| line(row))).collect::<Vec<_>>().join("\n")
}
