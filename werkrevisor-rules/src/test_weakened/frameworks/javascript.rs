//! Jest, Vitest, Mocha, Jasmine, Playwright and the runners of Node and Deno,
//! with chai, supertest, should and tsd.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    if !at.is_word() || at.previous().is("function") {
        return;
    }
    let word = at.code();
    match word {
        "it" | "test" | "specify" | "describe" | "context" | "suite" if !at.is_member() => {
            block(scan, at);
        }
        "test" if at.receiver() == "Deno" => block(scan, at),
        "xit" | "xtest" | "xspecify" | "xdescribe" | "xcontext" | "fit" | "fdescribe"
            if !at.is_member() && (at.step(2).text().is_some() || at.step(2).is("each")) =>
        {
            block(scan, at);
            scan.marker(at, if word.starts_with('f') { Effect::Focus } else { Effect::Skip }, word);
        }
        "skip" if at.is_call() && matches!(at.receiver(), "this" | "t" | "ctx") => {
            scan.marker(at, Effect::SkipIf, &format!("{}.skip", at.receiver()));
        }
        // The options after a title: `test('title', { skip: true }, …)`.
        "skip" | "only" | "todo"
            if at.previous().is("{")
                && at.step(-3).text().is_some()
                && matches!(at.step(-5).code(), "it" | "test" | "describe" | "suite")
                && !at.step(2).is("false") =>
        {
            let effect = if word == "only" { Effect::Focus } else { Effect::Skip };
            scan.marker(at, effect, &format!("{word}:"));
        }
        "expect" if at.is_member() && at.is_call() => {
            scan.assertion(at);
            // supertest checks status and body in one call.
            let is_callback =
                matches!(at.step(4).code(), "done" | "cb" | "function" | "(" | "async");
            if at.step(2).code().starts_with(char::is_numeric) && at.step(3).is(",") && !is_callback
            {
                scan.assertion(at.step(4));
            }
        }
        "expect" if matches!(at.step(2).code(), "soft" | "poll" | "assertions") => {
            scan.assertion(at)
        }
        "assert" | "should" if at.next().is(".") => scan.assertion(at),
        "is" | "not" | "ok" | "true" | "false" | "equal" | "deepEqual" | "throws"
            if at.receiver() == "t" =>
        {
            scan.assertion(at);
        }
        // A check of types, as in `expectTypeOf<T>()`.
        _ if at.next().is("<")
            && ["assert", "expect", "Expect"].iter().any(|s| has_stem(word, s)) =>
        {
            scan.assertion(at);
        }
        _ if at.is_call() && ["assert", "expect", "should"].iter().any(|s| has_stem(word, s)) => {
            scan.assertion(at);
        }
        _ => {}
    }
}

/// A test or a suite, with modifiers as in `it.skip.each(table)('title', …)`.
fn block(scan: &mut Scan<'_>, head: Cursor<'_, '_>) {
    const MAX_MODIFIERS: usize = 4;
    let mut is_test = ["it", "test", "specify"].iter().any(|end| head.code().ends_with(end));
    let (mut at, mut marker) = (head.next(), None);
    for _ in 0..MAX_MODIFIERS {
        if !at.is(".") {
            break;
        }
        let modifier = at.next();
        at = at.step(2);
        match modifier.code() {
            "skip" | "ignore" | "fixme" | "fail" | "fails" | "failing" => {
                marker = Some((modifier, Effect::Skip))
            }
            "only" => marker = Some((modifier, Effect::Focus)),
            "skipIf" | "runIf" => {
                (marker, at) = (Some((modifier, Effect::SkipIf)), at.after_group())
            }
            "each" | "for" => at = after_type_arguments(at).after_group(),
            "concurrent" | "sequential" | "serial" => {}
            _ => is_test = false,
        }
    }
    // As in `(works ? it : it.skip)('title', …)`.
    if matches!(head.previous().code(), "?" | ":") && !at.is("(") {
        marker = marker.map(|(name, effect)| {
            (name, if effect == Effect::Skip { Effect::SkipIf } else { effect })
        });
        at = if at.is(")") { at.next() } else { at };
    }
    let at = after_type_arguments(at);
    let title = at.next();
    let is_named = title.is_word() && marker.is_none() && !scan.in_test() && head.starts_line();
    if is_test
        && at.is("(")
        && (title.text().is_some() || is_named && title.last_member().next().is(","))
    {
        scan.test(title.text().unwrap_or(title.code()), head.line());
    }
    if let Some((modifier, effect)) = marker {
        scan.marker(modifier, effect, &format!("{}.{}", head.code(), modifier.code()));
    }
}

/// What follows the `<…>` that begins at `start`, or `start` itself.
fn after_type_arguments<'t, 'a>(start: Cursor<'t, 'a>) -> Cursor<'t, 'a> {
    const MAX_PARTS: usize = 32;
    if !start.is("<") {
        return start;
    }
    let parts = std::iter::successors(Some(start), |at| Some(at.after_group()));
    let end = parts.take(MAX_PARTS).find(|at| at.is(">") && at.next().is("("));
    end.map_or(start, Cursor::next)
}
