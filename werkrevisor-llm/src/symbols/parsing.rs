//! Parsing with bounded effort. On broken code, tree-sitter can take quadratic time and more.

use std::ops::ControlFlow;
use std::time::Instant;

use tree_sitter::{ParseOptions, Parser, Tree};

use super::language::Language;

/// The text is handed over in pieces, which are counted, since a scanner may read far ahead again
/// and again within one step.
const PIECE_BYTES: usize = 256;
/// The most work for a query on broken code: the sum of the squares of the errors' widths.
const MAX_ERROR_AREA: usize = 250_000;

/// What the work on one text may still take.
pub(super) struct Steps {
    left: usize,
    /// The last resort, since one step can be slow. Unlike the count, it depends on the machine.
    deadline: Instant,
}

impl Steps {
    /// A step is a hundred operations of tree-sitter. Sound code takes a fraction of these.
    pub(super) fn for_text(text: &str, deadline: Instant) -> Self {
        Self { left: 100 + text.len() / 20, deadline }
    }

    pub(super) fn take(&mut self) -> ControlFlow<()> {
        self.left = if Instant::now() < self.deadline { self.left.saturating_sub(1) } else { 0 };
        if self.are_used_up() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub(super) fn are_used_up(&self) -> bool {
        self.left == 0
    }
}

/// None if it takes too long, or too much of `text` makes no sense.
pub(super) fn parse(language: &Language, text: &str, deadline: Instant) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    let mut pieces_left = 1000 + text.len() / 4;
    let mut read = |at: usize, _| {
        pieces_left = pieces_left.saturating_sub(1);
        let rest =
            if pieces_left > 0 { text.as_bytes().get(at..).unwrap_or_default() } else { &[] };
        &rest[..rest.len().min(PIECE_BYTES)]
    };
    let mut steps = Steps::for_text(text, deadline);
    let mut step = |_: &_| steps.take();
    let options = ParseOptions::new().progress_callback(&mut step);
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    (pieces_left > 0 && error_area(&tree) <= MAX_ERROR_AREA).then_some(tree)
}

fn error_area(tree: &Tree) -> usize {
    let mut cursor = tree.walk();
    let mut broken = vec![tree.root_node()];
    let mut area = 0_usize;
    while let Some(node) = broken.pop() {
        if node.is_error() {
            area = area.saturating_add((node.child_count() as usize).saturating_pow(2));
        }
        broken.extend(node.children(&mut cursor).filter(|child| child.has_error()));
    }
    area
}
