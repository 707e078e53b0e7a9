//! Rust's built-in tests, and attributes and macros that define tests.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

/// An attribute and the head of an item are read this far.
const MAX_HEAD_TOKENS: isize = 64;

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    match word {
        "#" if at.next().is("[") => attribute(scan, at.next()),
        "#" if at.next().is("!") && is_cfg_test(at.step(3)) => scan.test_code_end = usize::MAX,
        "fn" if at.next().is_word() => {
            scan.function(at.next(), false);
            scan.close_block_to_tests();
        }
        "macro_rules" => scan.close_block_to_tests(),
        "mod" => scan.module(at.next()),
        _ if at.is_word() && at.next().is("!") && matches!(at.step(2).code(), "(" | "[" | "{") => {
            if word.contains("assert") || word.starts_with("eq") || is_check(word) {
                scan.assertion(at);
            } else if defines_test(scan, at) {
                scan.test(at.step(3).code(), at.line());
            }
        }
        _ if has_stem(word, "assert") && at.is_call() && !at.previous().is("fn") => {
            scan.assertion(at);
        }
        _ => {}
    }
}

fn is_check(name: &str) -> bool {
    ["expect", "verify", "check"].iter().any(|stem| has_stem(name, stem))
}

/// A macro that stands where an item does, and takes a name first: `case!(empty_input, "", 0);`
fn defines_test(scan: &Scan<'_>, at: Cursor<'_, '_>) -> bool {
    let is_item = !scan.reading.fragment || scan.indent == 0 || at.code().contains("test");
    let is_named = at.step(3).code().starts_with(char::is_lowercase) && at.step(4).is(",");
    is_item && is_named && at.starts_line() && scan.is_free() && at.index < scan.test_code_end
}

fn attribute(scan: &mut Scan<'_>, open: Cursor<'_, '_>) {
    let mut name = open.next();
    while name.next().is(":") && name.step(2).is(":") {
        name = name.step(3);
    }
    let end = open.after_group();
    match name.code() {
        "test" | "rstest" | "test_case" | "quickcheck" | "proptest" | "wasm_bindgen_test" => {
            scan.announce_test(name);
        }
        "ignore" => scan.leading_marker(name, Effect::Skip, "#[ignore]"),
        "should_panic" => {
            scan.assertion(name);
            // On an old test, it turns a failed assertion into a pass.
            scan.leading_marker(name, Effect::SkipIf, "#[should_panic]");
        }
        "cfg_attr" => {
            let mut inner =
                (2..MAX_HEAD_TOKENS).map(|by| name.step(by)).take_while(|at| at.index < end.index);
            if inner.any(|at| at.is("ignore") && at.previous().is(",")) {
                scan.leading_marker(name, Effect::SkipIf, "#[cfg_attr(…, ignore)]");
            }
        }
        "cfg" if name.step(2).is("false") || name.step(2).is("any") && name.step(4).is(")") => {
            scan.leading_marker(name, Effect::Skip, "#[cfg(false)]");
        }
        "cfg"
            if !is_cfg_test(name)
                && (scan.is_announced() || end.is("#") && end.step(2).is("test")) =>
        {
            scan.leading_marker(name, Effect::SkipIf, "#[cfg(…)]");
        }
        _ if is_cfg_test(name) => scan.test_code_end = scan.test_code_end.max(item_end(end)),
        _ => {}
    }
}

/// If `#[cfg(test)]` or `#[test]` begins `at`, the index of the first token after its item.
pub(in crate::test_weakened) fn test_item_end(at: Cursor<'_, '_>) -> Option<usize> {
    let (open, name) = (at.next(), at.step(2));
    (at.is("#") && open.is("[") && (name.is("test") || is_cfg_test(name)))
        .then(|| item_end(open.after_group()))
}

/// `cfg(test)` or `cfg(all(…, test, …))`.
fn is_cfg_test(name: Cursor<'_, '_>) -> bool {
    let conditions = std::iter::successors(Some(name.step(4)), |at| Some(at.after_group()));
    let mut conditions =
        conditions.take(MAX_HEAD_TOKENS.unsigned_abs()).take_while(|at| !at.is(")"));
    name.is("cfg")
        && (name.step(2).is("test") || name.step(2).is("all") && conditions.any(|at| at.is("test")))
}

/// The index of the first token after the item that begins at `at`.
fn item_end(mut at: Cursor<'_, '_>) -> usize {
    for _ in 0..MAX_HEAD_TOKENS {
        match at.code() {
            // A fragment breaks off inside it.
            "{" if at.token().is_some_and(|token| token.span == 0) => return usize::MAX,
            "{" | ";" | "," | "}" => return at.after_group().index,
            _ => at = at.after_group(),
        }
    }
    at.index
}
