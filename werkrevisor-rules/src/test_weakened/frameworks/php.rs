//! PHPUnit and Pest.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    let is_method = matches!(at.previous().code(), ">" | ":");
    match word {
        "#" if at.next().is("[") => scan.annotation_end = at.next().after_group().index,
        "@test" => scan.announce_test(at),
        "Test" if scan.in_annotation(at) => scan.announce_test(at),
        _ if scan.in_annotation(at) && has_stem(word, "Requires") => {
            scan.leading_marker(at, Effect::SkipIf, word)
        }
        _ if scan.in_annotation(at) => {}
        "class" if !is_method => scan.suite(),
        _ if !at.is_call() => {}
        _ if at.previous().is("function") => {
            if matches!(at.step(-2).code(), "private" | "protected") {
                scan.suite();
            } else {
                scan.function(at, word.starts_with("test"));
            }
        }
        "it" | "test" if !is_method => scan.test(at.step(2).text().unwrap_or_default(), at.line()),
        "markTestSkipped" | "markTestIncomplete" => scan.marker(at, Effect::SkipIf, word),
        // Pest chains them to the test's closing bracket.
        "skip" | "todo" | "only" if is_method && at.step(-3).is(")") && at.step(-4).is("}") => {
            scan.marker(at, if word == "only" { Effect::Focus } else { Effect::SkipIf }, word);
        }
        "expectNotToPerformAssertions" => {}
        _ if ["assert", "expect", "expects", "fail", "should"]
            .iter()
            .any(|stem| has_stem(word, stem)) =>
        {
            scan.assertion(at)
        }
        _ => {}
    }
}
