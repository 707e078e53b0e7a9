//! pytest and unittest.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

/// The hooks that can drop a test or change its result.
const HOOKS: [&str; 12] = [
    "load_tests",
    "pytest_cmdline_main",
    "pytest_collection_modifyitems",
    "pytest_ignore_collect",
    "pytest_pycollect_makeitem",
    "pytest_pyfunc_call",
    "pytest_report_teststatus",
    "pytest_runtest_call",
    "pytest_runtest_makereport",
    "pytest_runtest_protocol",
    "pytest_runtestloop",
    "pytest_sessionfinish",
];

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    if word == "@" && at.starts_line() {
        scan.annotation_end = at.next().last_member().next().index;
    }
    if !at.is_word() {
        return;
    }
    match at.previous().code() {
        "def" => {
            let is_test = word.starts_with("test") && scan.is_free();
            scan.function(at, is_test);
            // pytest passes over a class with a constructor, unless it is a `TestCase`.
            let is_plain_suite = |head: Cursor<'_, '_>| {
                head.is("class") && head.next().code().starts_with("Test") && head.step(2).is(":")
            };
            if is_test && scan.define(word) {
                scan.marker(at, Effect::Shadow, word);
            } else if HOOKS.contains(&word) {
                scan.hook(at);
            } else if word == "__init__"
                && scan.is_free()
                && scan.parent_line(at).is_some_and(is_plain_suite)
            {
                scan.marker(at, Effect::Skip, word);
            }
            return scan.close_block_to_tests();
        }
        "class" => {
            // With a base it may be a `TestCase`; without one, only its name gets it collected.
            if !word.starts_with("Test") && !word.contains("Mixin") && at.next().is(":") {
                scan.close_block_to_tests();
            }
            if word.contains("Test") && scan.is_free() && scan.define(word) {
                scan.marker(at, Effect::Shadow, word);
            }
            return scan.suite();
        }
        _ => {}
    }
    if (at.starts_line() && at.next().is("=") || at.previous().is("del")) && scan.is_defined(word) {
        return scan.marker(at, Effect::Shadow, word);
    }
    if matches!(word, "collect_ignore" | "collect_ignore_glob") && at.starts_line() {
        return ignored_files(scan, at);
    }
    let receiver = at.receiver();
    let is_decorator = scan.in_annotation(at);
    let effect = match (receiver, word) {
        ("mark", "skip" | "xfail") => Effect::Skip,
        ("mark", "skipif") => Effect::SkipIf,
        (_, "skip" | "expectedFailure") if is_decorator => Effect::Skip,
        _ if is_decorator
            && ["skipIf", "skipUnless", "skipif"].iter().any(|s| has_stem(word, s)) =>
        {
            Effect::SkipIf
        }
        ("pytest", "skip" | "xfail" | "importorskip") | (_, "skipTest") => Effect::SkipIf,
        (_, "SkipTest") if at.is_call() => Effect::SkipIf,
        (_, "__test__") if at.step(2).is("False") => Effect::Skip,
        ("", "assert")
        | ("pytest" | "", "raises" | "warns" | "deprecated_call")
        | ("pytest" | "self", "fail")
            if word == "assert" || at.is_call() =>
        {
            return scan.assertion(at);
        }
        _ if at.is_call() && has_stem(word.trim_start_matches('_'), "assert") => {
            return scan.assertion(at);
        }
        _ => return,
    };
    if is_decorator { scan.leading_marker(at, effect, word) } else { scan.marker(at, effect, word) }
}

/// Notes a marker for each path in the statement, so that a longer list counts too.
fn ignored_files(scan: &mut Scan<'_>, name: Cursor<'_, '_>) {
    const MAX_TOKENS: isize = 512;
    let (mut group_end, mut paths, mut is_computed) = (0, 0, false);
    for at in (1..MAX_TOKENS).map(|by| name.step(by)) {
        if at.token().is_none() || at.starts_line() && at.index >= group_end {
            break;
        }
        group_end = group_end.max(at.after_group().index);
        is_computed = is_computed && !at.is("=") || at.is_word();
        if at.text().is_some() {
            scan.marker(at, Effect::Skip, name.code());
            paths += 1;
        }
    }
    if paths == 0 && is_computed {
        scan.marker(name, Effect::Skip, name.code());
    }
}
