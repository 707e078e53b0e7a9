//! xUnit, NUnit and MSTest, with FluentAssertions, Shouldly, FsCheck and Moq.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    if word == "[" && !scan.in_test() && (at.starts_line() || at.index == scan.annotation_end) {
        scan.annotation_end = at.after_group().index;
    } else if word == "Skip" && at.next().is("=") && !scan.in_test() && at.step(2).text().is_some()
    {
        scan.leading_marker(at, Effect::Skip, "Skip =");
    } else if scan.in_annotation(at) {
        attribute(scan, at);
    } else if word == "private" && scan.is_announced() {
        scan.leading_marker(at, Effect::Skip, word);
    } else if word == "class" {
        scan.suite();
    } else if at.is_word() {
        statement(scan, at);
    }
}

fn attribute(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    match at.code() {
        word @ ("Ignore" | "Explicit" | "Skip") => scan.leading_marker(at, Effect::Skip, word),
        word @ ("SkipUnless" | "SkipWhen") => scan.leading_marker(at, Effect::SkipIf, word),
        "Test" | "TestCase" | "TestCaseSource" | "TestMethod" | "DataTestMethod" | "Property" => {
            scan.announce_test(at);
        }
        "ExpectedResult" | "ExpectedException" => scan.assertion(at),
        word if word.ends_with("Fact") || word.ends_with("Theory") => scan.announce_test(at),
        _ => {}
    }
}

fn statement(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let (receiver, word) = (at.receiver(), at.code());
    match (receiver, word) {
        ("Assert", "Pass" | "Ignore" | "Inconclusive" | "Skip" | "SkipWhen" | "SkipUnless")
        | ("Skip", "If" | "IfNot")
        | ("Assume", _) => scan.marker(at, Effect::SkipIf, &format!("{receiver}.{word}")),
        ("Assert", "Multiple") => {}
        _ if receiver.ends_with("Assert") || receiver == "Should" => scan.assertion(at),
        ("", _) if at.is_call() && !scan.in_test() && !at.starts_line() => scan.function(at, false),
        _ if at.is_call() || at.next().is("<") => {
            let stems = ["Should", "Verify", "Assert", "Received", "DidNotReceive"];
            if stems.iter().any(|stem| has_stem(word, stem)) {
                scan.assertion(at);
            }
        }
        _ => {}
    }
}
