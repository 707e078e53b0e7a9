//! The tests, assertions and markers in one side of a file.

use super::language::Language;
use super::token::{Cursor, Token};

/// An assertion is recognised again by this many tokens at most.
const MAX_STATEMENT_TOKENS: usize = 48;

#[derive(Debug, Default)]
pub(super) struct Inventory {
    pub(super) tests: Vec<Test>,
    pub(super) assertions: Vec<Assertion>,
    pub(super) markers: Vec<Marker>,
    pub(super) modules: Vec<Module>,
}

/// A `mod` item in Rust.
#[derive(Debug)]
pub(super) struct Module {
    pub(super) name: String,
    pub(super) line: u32,
    /// It is test code, and its body is a file of its own.
    pub(super) is_test_file: bool,
}

#[derive(Debug)]
pub(super) struct Test {
    /// Empty where a fragment ends before the name.
    pub(super) name: String,
    pub(super) line: u32,
    /// A hash of each pair of neighbouring tokens in its body, to recognise it elsewhere.
    pub(super) body: Vec<u64>,
    pub(super) assertions: usize,
}

#[derive(Debug)]
pub(super) struct Assertion {
    pub(super) line: u32,
    /// The index of its test; none in a helper.
    pub(super) test: Option<usize>,
    /// A hash of the statement, whatever its layout.
    pub(super) statement: u64,
    pub(super) tokens: usize,
}

#[derive(Debug)]
pub(super) struct Marker {
    pub(super) effect: Effect,
    pub(super) name: String,
    pub(super) line: u32,
    /// The index of its test; none on a suite or in a helper.
    pub(super) test: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Effect {
    /// The test never runs, or may fail.
    Skip,
    /// The same, under a condition.
    SkipIf,
    /// Only the marked tests run.
    Focus,
}

/// How to read a text.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) language: Language,
    /// It is a hunk, not the whole file.
    pub(super) fragment: bool,
    /// All of it is test code. If not, only Rust's tests and test modules count.
    pub(super) all_tests: bool,
    /// A Java method is a test by its name, as in JUnit 3.
    pub(super) tests_by_name: bool,
}

impl Inventory {
    pub(super) fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.assertions.is_empty() && self.markers.is_empty()
    }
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
            scope: None,
            announced: None,
            waiting: Vec::new(),
            annotation_end: 0,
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
        }
        if let Some((test, _)) = self.test {
            let before = at.previous().token().map_or("", |token| token.text);
            self.inventory.tests[test].body.push(hash(hash(0, before), token.text));
        }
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
        let test = Test { name: name.to_owned(), line, body: Vec::new(), assertions: 0 };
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
        self.waiting.clear();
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
        let test = self.test.map(|(index, _)| index);
        let marker = Marker { effect, name: name.to_owned(), line: at.line(), test };
        self.inventory.markers.push(marker);
    }

    /// Notes a marker that stands before what it marks.
    pub(super) fn leading_marker(&mut self, at: Cursor<'_, '_>, effect: Effect, name: &str) {
        self.waiting.push(self.inventory.markers.len());
        self.marker(at, effect, name);
    }
}

/// FNV-1a, since only its speed counts.
fn hash(seed: u64, text: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(mix(seed, 0xff), mix)
}
