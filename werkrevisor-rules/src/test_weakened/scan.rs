//! Filling an inventory from tokens.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::inventory::{Assertion, Effect, Inventory, Marker, Module, Reading, Test};
use super::tautology;
use super::token::{Cursor, Token};

/// An assertion is recognised again by this many tokens at most.
const MAX_STATEMENT_TOKENS: usize = 48;

/// A line whose deeper lines are being read.
struct Open {
    indent: u16,
    /// Its index among the [`Inventory::parents`].
    block: usize,
    /// The index of its first token.
    start: usize,
}

/// Collects what the frameworks recognise, and knows which test it is in.
///
/// A test ends by indentation. That holds in every language, and in a fragment too.
pub(super) struct Scan<'i> {
    pub(super) reading: Reading,
    inventory: &'i mut Inventory,
    /// That of the current line.
    pub(super) indent: u16,
    /// The index of the first token of the current line.
    pub(super) line_start: usize,
    /// The index and the indentation of the current test.
    test: Option<(usize, u16)>,
    /// The hash of the previous token, if that was in a test.
    previous: Option<u64>,
    /// The indentation of an open block that can hold no test.
    scope: Option<u16>,
    /// The line of an annotation that makes the next function a test.
    announced: Option<u32>,
    /// The markers that belong to the next declaration.
    waiting: Vec<usize>,
    /// The index of the first token after the last annotation.
    pub(super) annotation_end: usize,
    /// The index of the first token that is no test code.
    pub(super) test_code_end: usize,
    /// The current line, after the lines that it is indented under.
    open: Vec<Open>,
    /// The names that are defined, each with the block that holds it.
    defined: HashSet<(Option<usize>, u64)>,
    /// The index of the first token after code in which no assertion has an effect.
    pub(super) idle_end: usize,
}

impl<'i> Scan<'i> {
    /// Adds to `inventory` what `recognise` finds at each of the `tokens`.
    pub(super) fn run(
        reading: Reading,
        inventory: &'i mut Inventory,
        tokens: &[Token<'_>],
        recognise: fn(&mut Self, Cursor<'_, '_>),
    ) {
        let mut scan = Self {
            reading,
            inventory,
            indent: 0,
            line_start: 0,
            test: None,
            previous: None,
            scope: None,
            announced: None,
            waiting: Vec::new(),
            annotation_end: 0,
            open: Vec::new(),
            defined: HashSet::default(),
            idle_end: 0,
            test_code_end: if reading.all_tests { usize::MAX } else { 0 },
        };
        for (index, token) in tokens.iter().enumerate() {
            let at = Cursor { tokens, index };
            scan.enter(at, token);
            recognise(&mut scan, at);
        }
        if let Some(line) = scan.announced {
            scan.test("", line);
        }
    }

    fn enter(&mut self, at: Cursor<'_, '_>, token: &Token<'_>) {
        if let Some(indent) = token.indent {
            (self.indent, self.line_start) = (indent, at.index);
            if !matches!(at.code(), "{" | "}" | ")" | "]" | "end" | "rescue" | "ensure" | "where") {
                self.test = self.test.filter(|&(_, begin)| indent > begin);
                self.scope = self.scope.filter(|&begin| indent > begin);
            }
            // A bracket on a line of its own goes on with the head before it.
            if !matches!(at.code(), "{" | ")") || self.open.is_empty() {
                self.open.truncate(self.open.partition_point(|open| open.indent < indent));
                let block = self.inventory.parents.len();
                self.inventory.parents.push(self.block());
                self.open.push(Open { indent, block, start: at.index });
            }
        }
        let before = self.previous.take();
        if let Some((test, _)) = self.test {
            let before =
                before.unwrap_or_else(|| hash(0, at.previous().token().map_or("", |it| it.text)));
            let own = *self.previous.insert(hash(0, token.text));
            self.inventory.tests[test].body.push(before.rotate_left(1) ^ own);
        }
    }

    fn block(&self) -> Option<usize> {
        self.open.last().map(|open| open.block)
    }

    fn parent(&self) -> Option<&Open> {
        self.open.iter().nth_back(1)
    }

    /// The start of the line that the current one is indented under.
    pub(super) fn parent_line<'t, 'a>(&self, at: Cursor<'t, 'a>) -> Option<Cursor<'t, 'a>> {
        self.parent().map(|open| Cursor { index: open.start, ..at })
    }

    /// The indentation of the current test, if the current line stands directly in it.
    pub(super) fn directly_in_test(&self) -> Option<u16> {
        let (test, indent) = self.test?;
        (self.parent()?.block == self.inventory.tests[test].block).then_some(indent)
    }

    /// Notes that the current block defines `name`, and tells whether it did so before.
    pub(super) fn define(&mut self, name: &str) -> bool {
        !self.defined.insert(self.in_block(name))
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.defined.contains(&self.in_block(name))
    }

    fn in_block(&self, name: &str) -> (Option<usize>, u64) {
        (self.parent().map(|open| open.block), hash(0, name))
    }

    /// Notes a hook of the runner, whose code is the block of the current line.
    pub(super) fn hook(&mut self, name: Cursor<'_, '_>) {
        let code = name.until(name.after_indented(self.indent));
        let code = code.iter().fold(0, |sum, token| hash(sum, token.text));
        self.marker(name, Effect::Hook(code), name.code());
    }

    /// Whether an annotation has made the next function a test.
    pub(super) fn is_announced(&self) -> bool {
        self.announced.is_some()
    }

    pub(super) fn in_test(&self) -> bool {
        self.test.is_some()
    }

    pub(super) fn in_annotation(&self, at: Cursor<'_, '_>) -> bool {
        at.index < self.annotation_end
    }

    /// Whether a test can begin here.
    pub(super) fn is_free(&self) -> bool {
        self.test.is_none() && self.scope.is_none()
    }

    /// Notes that the block which begins on this line holds no tests.
    pub(super) fn close_block_to_tests(&mut self) {
        self.scope.get_or_insert(self.indent);
    }

    pub(super) fn test(&mut self, name: &str, line: u32) {
        let index = self.inventory.tests.len();
        let block = self.block().unwrap_or(0);
        let test = Test {
            name: name.to_owned(),
            line,
            body: Vec::with_capacity(128),
            assertions: 0,
            effective: 0,
            block,
        };
        self.inventory.tests.push(test);
        (self.test, self.announced) = (Some((index, self.indent)), None);
        for marker in self.waiting.drain(..) {
            self.inventory.markers[marker].test = Some(index);
        }
    }

    /// Notes an annotation that makes the next function a test.
    pub(super) fn announce_test(&mut self, at: Cursor<'_, '_>) {
        self.announced.get_or_insert(at.line());
    }

    /// Notes a function, which is a test if it was announced or `is_test` by itself.
    pub(super) fn function(&mut self, name: Cursor<'_, '_>, is_test: bool) {
        if is_test || self.announced.is_some() {
            self.test(name.token().map_or("", |token| token.text), name.line());
        }
        self.waiting.clear();
    }

    /// Notes a class or a module, which takes the annotations before it.
    pub(super) fn suite(&mut self) {
        self.announced = None;
        let block = self.block();
        for marker in self.waiting.drain(..) {
            self.inventory.markers[marker].block = block;
        }
    }

    /// Notes a Rust module. Among tests, one without `test` in its name may be a helper.
    pub(super) fn module(&mut self, name: Cursor<'_, '_>) {
        let is_test_file = name.next().is(";")
            && name.index < self.test_code_end
            && (!self.reading.all_tests || name.code().contains("test"));
        let module = Module { name: name.code().to_owned(), line: name.line(), is_test_file };
        self.inventory.modules.push(module);
        self.suite();
    }

    pub(super) fn assertion(&mut self, at: Cursor<'_, '_>) {
        let test = self.test.map(|(index, _)| index);
        if let Some(test) = test {
            self.inventory.tests[test].assertions += 1;
        } else if at.index >= self.test_code_end {
            return;
        }
        if at.index < self.idle_end || tautology::cannot_fail(self.reading.language, at) {
            self.marker(at, Effect::Idle, "");
        } else if let Some(test) = test {
            self.inventory.tests[test].effective += 1;
        }
        let (mut statement, mut tokens, mut group_end) = (0, 0, 0);
        for (offset, token) in
            at.tokens.iter().skip(at.index).take(MAX_STATEMENT_TOKENS).enumerate()
        {
            let begins_next = token.indent.is_some() && token.text != "." || token.text == ";";
            if begins_next && offset > group_end {
                break;
            }
            group_end = group_end.max(offset + token.span as usize);
            // Formatters add and drop trailing commas.
            if token.text != "," {
                (statement, tokens) = (hash(statement, token.text), tokens + 1);
            }
        }
        self.inventory.assertions.push(Assertion { line: at.line(), test, statement, tokens });
    }

    /// Notes a marker inside the current test.
    pub(super) fn marker(&mut self, at: Cursor<'_, '_>, effect: Effect, name: &str) {
        // The line that closes a suite may carry a marker of that suite.
        let test = self.test.filter(|&(_, indent)| self.indent >= indent).map(|(index, _)| index);
        let marker =
            Marker { effect, name: name.to_owned(), line: at.line(), test, block: self.block() };
        self.inventory.markers.push(marker);
    }

    /// Notes a marker that stands before what it marks.
    pub(super) fn leading_marker(&mut self, at: Cursor<'_, '_>, effect: Effect, name: &str) {
        self.waiting.push(self.inventory.markers.len());
        self.marker(at, effect, name);
    }
}

fn hash(seed: u64, text: &str) -> u64 {
    FixedState::default().hash_one((seed, text))
}
