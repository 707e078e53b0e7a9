//! RSpec, minitest and test-unit.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    if !at.is_word() {
        return;
    }
    let (word, next) = (at.code(), at.next());
    if at.previous().is("def") {
        let is_test =
            word.starts_with("test_") && !scan.is_defined("private") && !at.step(-2).is("private");
        scan.function(at, is_test);
        if is_test && scan.define(word) {
            scan.marker(at, Effect::Shadow, word);
        }
        return;
    }
    if matches!(word, "private" | "protected") && at.starts_line() && next.starts_line() {
        scan.define("private");
    }
    let begins_statement = at.starts_line()
        || matches!(at.previous().code(), "{" | ";" | "do" | "then" | "and" | "or" | "return");
    let is_variable = !next.starts_line() && matches!(next.code(), "=" | "." | ":" | "[" | "<<");
    let title = if next.is("(") { next.next() } else { next };
    let has_title = title.text().is_some() && !title.starts_line();
    match word {
        "it" | "specify" | "example" | "scenario" | "its" | "test" | "should"
            if begins_statement
                && (has_title || matches!(title.code(), "{" | "do") || word == "its") =>
        {
            scan.test(title.text().unwrap_or(word), at.line());
        }
        "it_behaves_like" | "it_should_behave_like" | "include_examples" if begins_statement => {
            scan.test(title.text().unwrap_or("shared examples"), at.line());
        }
        "xit" | "xspecify" | "xexample" | "xscenario" | "fit" | "fspecify" | "fexample"
        | "fscenario" | "xdescribe" | "xcontext" | "fdescribe" | "fcontext"
            if begins_statement && !is_variable =>
        {
            if !word.ends_with("describe") && !word.ends_with("context") {
                scan.test(title.text().unwrap_or(&word[1..]), at.line());
            }
            scan.marker(at, if word.starts_with('f') { Effect::Focus } else { Effect::Skip }, word);
        }
        "skip" | "pending" | "omit" | "omit_if" | "omit_unless" | "pend"
            if begins_statement && !is_variable =>
        {
            scan.marker(at, Effect::SkipIf, word);
        }
        "skip" | "pending" | "focus" if is_metadata(scan, at) => {
            scan.marker(at, if word == "focus" { Effect::Focus } else { Effect::Skip }, word);
        }
        "expect" if matches!(next.code(), "(" | "{" | "do") => scan.assertion(at),
        "is_expected" | "expects" | "flunk" | "expect_any_instance_of" => scan.assertion(at),
        _ if is_variable
            && !next.is(".")
            && !word.starts_with("should")
            && !word.starts_with("assert") => {}
        // A helper that reads as a sentence, such as `page_should_show`.
        _ if begins_statement && !is_variable && word.contains("_should_") => scan.assertion(at),
        _ if ["assert", "refute", "must", "wont", "should"].iter().any(|s| has_stem(word, s)) => {
            scan.assertion(at);
        }
        _ => {}
    }
}

/// Whether `at` is a key or a symbol after the title of a test or a suite.
fn is_metadata(scan: &Scan<'_>, at: Cursor<'_, '_>) -> bool {
    let first = Cursor { index: scan.line_start, ..at };
    let is_key = at.previous().is(",") && at.next().is(":") && !at.step(2).is("false");
    let is_symbol = at.previous().is(":") && at.step(-2).is(",");
    (is_key || is_symbol)
        && matches!(first.code(), "it" | "specify" | "scenario" | "describe" | "context" | "RSpec")
}
