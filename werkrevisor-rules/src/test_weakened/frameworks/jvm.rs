//! JUnit 3 to 5, TestNG and Kotest, with AssertJ, Truth, Mockito, MockMvc and REST Assured.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::language::Language;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    let is_kotlin = scan.reading.language == Language::Kotlin;
    if word == "@" {
        annotation(scan, at.next().last_member());
    } else if !at.is_word() && at.text().is_none() {
        // Half of all tokens are signs, and no other one begins anything.
    } else if word == "enabled" && at.next().is("=") && at.step(2).is("false") {
        if scan.in_annotation(at) && in_call_of(at, "Test") {
            scan.leading_marker(at, Effect::Skip, "enabled = false");
        } else if in_call_of(at, "config") {
            scan.marker(at, Effect::Skip, "enabled = false");
        }
    } else if scan.in_annotation(at) {
        if matches!(word, "expected" | "expectedExceptions") && at.next().is("=") {
            scan.assertion(at);
            if matches!(at.step(2).code(), "AssertionError" | "Throwable") {
                scan.leading_marker(at, Effect::SkipIf, word);
            }
        }
    } else if word == "assert" {
        scan.assertion(at);
    } else if matches!(word, "class" | "interface") && !at.is_member() {
        scan.suite();
    } else if matches!(at.previous().code(), "void" | "fun" | "def") {
        // Runners pass over these without a word, except ArchUnit.
        let head = (2..6)
            .map(|by| at.step(-by).code())
            .take_while(|word| !matches!(*word, "}" | ";" | "{"));
        let head = Vec::from_iter(head);
        let hiding = head.iter().find(|word| matches!(**word, "private" | "static"));
        if let Some(modifier) = hiding
            && scan.is_announced()
            && !head.contains(&"ArchTest")
        {
            scan.leading_marker(at, Effect::Skip, modifier);
        }
        let by_name = scan.reading.tests_by_name && at.step(-2).is("public");
        scan.function(at, by_name && word.starts_with("test"));
    } else if is_kotlin {
        let takes_arguments = at.is_word() && matches!(at.next().code(), "(" | "{" | "<");
        if !kotest(scan, at) && takes_arguments {
            call(scan, at);
        }
    } else if is_declared(at) && !scan.in_test() {
        scan.function(at, false);
    } else if at.is_call() {
        call(scan, at);
    }
}

/// Whether `name` follows a Java type, as that of a method or of an ArchUnit rule does.
fn is_declared(name: Cursor<'_, '_>) -> bool {
    let before = name.previous();
    let is_type = before.code().starts_with(char::is_uppercase)
        || before.is(">") && !before.previous().is("-");
    is_type && !name.starts_line() && (name.is_call() || before.is("ArchRule"))
}

fn annotation(scan: &mut Scan<'_>, name: Cursor<'_, '_>) {
    let arguments = name.next();
    let end = if arguments.is("(") { arguments.after_group() } else { arguments };
    scan.annotation_end = scan.annotation_end.max(end.index);
    match name.code() {
        "Test" | "ParameterizedTest" | "RepeatedTest" | "TestFactory" | "TestTemplate"
        | "Theory" | "Property" | "ArchTest" => scan.announce_test(name),
        word @ ("Disabled" | "Ignore" | "Ignored") => {
            scan.leading_marker(name, Effect::Skip, &format!("@{word}"));
        }
        word if ["Disabled", "Enabled", "IgnoreIf"].iter().any(|stem| has_stem(word, stem)) => {
            scan.leading_marker(name, Effect::SkipIf, &format!("@{word}"));
        }
        _ => {}
    }
}

/// Whether `at` is among the first arguments of a call of `name`.
fn in_call_of(at: Cursor<'_, '_>, name: &str) -> bool {
    let mut before = (2..32).map(|distance| at.step(-distance));
    before.any(|call| call.is(name) && call.next().after_group().index > at.index)
}

fn call(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    match word {
        "assumeTrue" | "assumeFalse" | "assumeNotNull" | "assumeNoException" | "assumingThat"
        | "assume" => scan.marker(at, Effect::SkipIf, word),
        _ if word.starts_with("assumeThat") => scan.marker(at, Effect::SkipIf, word),
        // They only group other assertions.
        "assertAll" | "assertSoftly" => {}
        "assertThat" if at.step(2).is(")") => {}
        "then" if at.step(2).is(")") => chain(scan, at, |link| {
            matches!(link, "statusCode" | "body" | "contentType" | "header" | "cookie")
        }),
        _ if word.starts_with("assertThat") || word == "assertWithMessage" => {
            scan.assertion(at);
            // The first check of a chain is the assertion itself.
            let mut seen = false;
            chain(scan, at, |link| is_check(link) && std::mem::replace(&mut seen, true));
        }
        "fail" | "andExpect" | "andExpectAll" | "coVerify" | "should" => scan.assertion(at),
        _ if ["assert", "verify", "expect"].iter().any(|stem| has_stem(word, stem)) => {
            scan.assertion(at);
        }
        _ => {}
    }
}

/// Notes each call chained to `head` that `counts` as an assertion.
fn chain(scan: &mut Scan<'_>, head: Cursor<'_, '_>, mut counts: impl FnMut(&str) -> bool) {
    let mut dot = head.next().after_group();
    while dot.is(".") && dot.next().is_call() {
        let link = dot.next();
        // That call reads the rest of the chain.
        if link.code().starts_with("assert") && !link.step(2).is(")") || link.is("then") {
            break;
        }
        if counts(link.code()) {
            scan.assertion(link);
        }
        dot = link.next().after_group();
    }
}

fn is_check(link: &str) -> bool {
    let stems =
        ["is", "has", "contains", "does", "starts", "ends", "matches", "all", "any", "none"];
    !link.ends_with("That") && stems.iter().any(|stem| has_stem(link, stem))
}

/// Whether a test, a marker or an assertion of Kotest begins at `at`.
fn kotest(scan: &mut Scan<'_>, at: Cursor<'_, '_>) -> bool {
    let word = at.code();
    let opens_block = |after: Cursor<'_, '_>| after.is("{") || after.next().is("config");
    let (title, is_leaf) = if let Some(title) = at.text()
        && at.starts_line()
    {
        let is_suite = matches!(at.next().code(), "-" | "should") && at.step(2).is("{");
        ((is_suite || opens_block(at.next())).then_some(title), !is_suite)
    } else {
        let style = word.strip_prefix('x').unwrap_or(word);
        let is_leaf =
            matches!(style, "test" | "it" | "should" | "then" | "Then" | "scenario" | "expect");
        let is_suite =
            matches!(style, "describe" | "context" | "given" | "Given" | "When" | "feature");
        let is_block =
            (is_leaf || is_suite) && at.is_call() && opens_block(at.next().after_group());
        (if is_block { at.step(2).text() } else { None }, is_leaf)
    };
    if let Some(title) = title {
        let prefixes = [("!", Effect::Skip), ("f:", Effect::Focus)];
        let prefix = prefixes.into_iter().find(|(prefix, _)| title.starts_with(prefix));
        if is_leaf {
            scan.test(title.trim_start_matches(prefix.map_or("", |(sign, _)| sign)), at.line());
        }
        if let Some((name, effect)) =
            prefix.or(word.starts_with('x').then_some((word, Effect::Skip)))
        {
            scan.marker(at, effect, name);
        }
    } else if matches!(word, "enabledIf" | "enabledOrReasonIf") && at.next().is("=") {
        scan.marker(at, Effect::SkipIf, word);
    } else if has_stem(word, "should") {
        let is_import = at.is_member() && (at.next().starts_line() || at.next().token().is_none());
        if !is_import {
            scan.assertion(at);
        }
    } else {
        return false;
    }
    true
}
