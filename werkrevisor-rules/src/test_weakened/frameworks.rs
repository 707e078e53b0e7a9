//! What a test, an assertion and a marker look like in each language.

mod cpp;
mod dart;
mod dotnet;
mod go;
mod javascript;
mod jvm;
mod php;
mod python;
mod ruby;
mod rust;

pub(super) use self::rust::test_item_end as rust_test_item_end;
use super::flow;
use super::inventory::{Inventory, Reading};
use super::language::Language;
use super::lexer;
use super::scan::Scan;
use super::token::Cursor;

impl Inventory {
    /// Adds what is in `text`, which begins at `first_line` of its file.
    pub(super) fn read(&mut self, reading: Reading, text: &str, first_line: u32) {
        let tokens = lexer::tokens(reading.language, text, first_line, reading.fragment);
        Scan::run(reading, self, &tokens, recognise);
        // A program that is run by hand has the same constraint, but no tests.
        if reading.language == Language::Go && (reading.fragment || !self.tests.is_empty()) {
            self.markers.extend(go::build_marker(text, first_line));
        }
    }
}

/// Tells `scan` what begins at the token `at`.
fn recognise(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    flow::read(scan, at);
    match scan.reading.language {
        Language::Cpp => cpp::read(scan, at),
        Language::CSharp => dotnet::read(scan, at),
        Language::Dart => dart::read(scan, at),
        Language::Php => php::read(scan, at),
        Language::Go => go::read(scan, at),
        Language::Java | Language::Kotlin => jvm::read(scan, at),
        Language::JavaScript => javascript::read(scan, at),
        Language::Python => python::read(scan, at),
        Language::Ruby => ruby::read(scan, at),
        Language::Rust => rust::read(scan, at),
    }
}
