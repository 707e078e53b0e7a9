//! Test code that is not reached, whose failures are swallowed, or that ends the run.

use super::inventory::Effect;
use super::language::Language::{self, *};
use super::scan::Scan;
use super::token::{Cursor, MAX_BLOCK_TOKENS, has_stem};

/// The head of a statement is read this far.
const MAX_TOKENS: usize = 96;

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    if !at.is_word() || !scan.in_test() && at.index >= scan.test_code_end {
        return;
    }
    if at.index >= scan.idle_end {
        scan.idle_end = idle_end(scan, at).unwrap_or(0);
    }
    if returns_early(scan, at) {
        scan.marker(at, Effect::SkipIf, "return");
    } else if ends_the_run(scan, at) {
        scan.marker(at, Effect::Exit, at.code());
    }
}

/// If code begins `at` that is never reached or whose failures are swallowed, the index after it.
fn idle_end(scan: &Scan<'_>, at: Cursor<'_, '_>) -> Option<usize> {
    let language = scan.reading.language;
    let after = |head| after_block(scan, head);
    match at.code() {
        "try" | "begin" if at.starts_line() || !matches!(language, Python | Ruby) => {
            let end = after(at)?;
            let handlers = std::iter::successors(Some(end), |&handler| after(handler));
            let mut handlers = handlers
                .take(8)
                .take_while(|at| matches!(at.code(), "catch" | "except" | "rescue" | "on"));
            let wide = handlers.find(|&handler| catches_failures(language, handler))?;
            (!passes_on(wide, after(wide)?)).then_some(end.index)
        }
        "then" if language == JavaScript && at.is_call() => {
            let handler = at.next().after_group().next();
            (handler.is("catch")
                && handler.step(2).is("(")
                && !passes_on(handler, handler.next().after_group()))
            .then_some(handler.index)
        }
        "suppress" | "raises" | "assertRaises"
            if Cursor { index: scan.line_start, ..at }.is("with")
                && at.is_call()
                && catches_failures(language, at) =>
        {
            Some(after(at)?.index)
        }
        "runCatching" => {
            after(at).filter(|end| at.starts_line() && !end.is(".")).map(|end| end.index)
        }
        "catch_unwind" => {
            let end = at.next().after_group();
            let is_dropped = Cursor { index: scan.line_start + 1, ..at }.is("_")
                || end.is(";")
                || end.next().is("ok") && end.step(4).is(";");
            is_dropped.then_some(end.index)
        }
        "if" | "while" => match constant_condition(at)? {
            (false, _) => Some(after(at)?.index),
            (true, body) => is_bare_return(body).then(|| rest_of_test(scan, at))?,
        },
        "return" | "next" if at.starts_line() && is_bare_return(at) => rest_of_test(scan, at),
        _ => None,
    }
}

fn rest_of_test(scan: &Scan<'_>, at: Cursor<'_, '_>) -> Option<usize> {
    scan.directly_in_test().map(|indent| at.after_indented(indent).index)
}

/// Whether the handler from `start` to `end` lets the test fail after all.
fn passes_on(start: Cursor<'_, '_>, end: Cursor<'_, '_>) -> bool {
    let stems = ["fail", "Fail", "FAIL", "flunk", "reject", "assert", "Assert", "expect"];
    let tokens = (start.index..end.index).take(MAX_BLOCK_TOKENS);
    tokens.map(|index| Cursor { index, ..start }).any(|at| match at.code() {
        "raise" | "throw" | "rethrow" => true,
        "done" => at.is_call() && !at.step(2).is(")"),
        word => stems.iter().any(|stem| has_stem(word, stem)),
    })
}

/// Whether `at` is a `return` with no more than a plain value.
fn is_bare_return(at: Cursor<'_, '_>) -> bool {
    let ends =
        |at: Cursor<'_, '_>| at.starts_line() && !at.is(".") || matches!(at.code(), ";" | "}");
    let value = at.next();
    let after_value = if value.is("Ok") { value.next().after_group() } else { value.next() };
    (at.is("return") || at.is("next")) && (ends(value) || value.is_word() && ends(after_value))
}

/// Whether `at` begins a statement of a test that leaves it under a condition, as a skip does.
fn returns_early(scan: &Scan<'_>, at: Cursor<'_, '_>) -> bool {
    if !matches!(at.code(), "if" | "return" | "next")
        || !at.starts_line()
        || scan.directly_in_test().is_none()
    {
        return false;
    } else if !at.is("if") {
        return scan.reading.language == Ruby
            && matches!(at.next().code(), "if" | "unless")
            && !at.next().starts_line();
    }
    let mut head = at.next().siblings(at.index + MAX_TOKENS);
    let Some(end) = head.find(|at| matches!(at.code(), "{" | ":" | "return") || at.starts_line())
    else {
        return false;
    };
    // A check that has failed may end the test.
    let has_failed = at.until(end).iter().any(|token| matches!(token.text, "assert" | "err"));
    let body = if matches!(end.code(), "{" | ":") { end.next() } else { end };
    !has_failed && constant_condition(at).is_none() && is_bare_return(body)
}

/// The value of the condition after `keyword` if it is a literal, and the first token that it guards.
fn constant_condition<'t, 'a>(keyword: Cursor<'t, 'a>) -> Option<(bool, Cursor<'t, 'a>)> {
    let is_enclosed = keyword.next().is("(") && keyword.step(3).is(")");
    let (value, next) = if is_enclosed {
        (keyword.step(2), keyword.step(4))
    } else {
        (keyword.next(), keyword.step(2))
    };
    let opens = matches!(next.code(), "{" | ":");
    let value = match value.code() {
        "false" | "False" if matches!(next.code(), "&" | "and") => false,
        _ if !(opens || is_enclosed || next.starts_line()) => return None,
        "true" | "True" => true,
        "false" | "False" | "0" => false,
        _ => return None,
    };
    Some((value, if opens { next.next() } else { next }))
}

/// What follows the block of the statement that begins with `head`.
fn after_block<'t, 'a>(scan: &Scan<'_>, head: Cursor<'t, 'a>) -> Option<Cursor<'t, 'a>> {
    if matches!(scan.reading.language, Python | Ruby) {
        return Some(head.after_indented(scan.indent));
    }
    let mut rest = head.siblings(head.index.saturating_add(MAX_TOKENS));
    rest.find(|at| at.is("{") || at.is(";")).map(Cursor::after_group)
}

/// Whether the `handler` takes what a failed assertion throws.
fn catches_failures(language: Language, handler: Cursor<'_, '_>) -> bool {
    let head = (1..16).map(|by| handler.step(by));
    let head = head
        .take_while(|at| !at.starts_line() && !at.is("{") && (language != Python || !at.is(":")));
    let mut types =
        head.map(Cursor::code).filter(|word| word.starts_with(char::is_uppercase)).peekable();
    let is_on_jvm = matches!(language, Java | Kotlin);
    if types.peek().is_none() {
        // Ruby's plain `rescue` lets a failure through.
        return language != Ruby;
    }
    types.any(|name| match name {
        "XunitException" | "Throwable" | "BaseException" | "TestFailure" | "Object" => true,
        "Exception" => !is_on_jvm,
        "Error" => is_on_jvm,
        _ => name.starts_with("Assert") || name.starts_with("Expectation"),
    })
}

/// Whether the word `at` ends the runner's process with the code for success.
fn ends_the_run(scan: &Scan<'_>, at: Cursor<'_, '_>) -> bool {
    if !matches!(
        at.code().as_bytes(),
        [b'e' | b'E', b'x', b'i', ..] | [b'_' | b'S' | b'd' | b'h', ..]
    ) {
        return false;
    }
    let (language, receiver) = (scan.reading.language, at.receiver());
    let is_exit = match at.code() {
        "exitCode" | "exitstatus" => {
            return at.is_member()
                && at.next().is("=")
                && matches!(at.step(2).code(), "0" | "ExitCode" | "pytest")
                && matches!(receiver, "process" | "session");
        }
        "_exit" if language == Python => true,
        // Python and Go turn an exit inside of a test into a failure.
        "exit" | "SystemExit" if language == Python => receiver == "pytest" || scan.indent == 0,
        "Exit" if language == Go => receiver == "os" && !scan.in_test(),
        "exit" | "Exit" | "_exit" | "_Exit" | "die" | "exitProcess" => {
            matches!(receiver, "" | "process" | "Deno" | "System" | "Environment" | "Kernel")
                && !matches!(at.previous().code(), ">" | "def" | "fn" | "function")
        }
        "halt" => receiver == ")" && matches!(language, Java | Kotlin),
        _ => false,
    };
    if !is_exit {
        return false;
    }
    let next = if at.next().is("!") { at.step(2) } else { at.next() };
    let is_success = |at: Cursor<'_, '_>| matches!(at.code(), "0" | "true" | "EXIT_SUCCESS");
    if next.is("(") {
        receiver == "pytest" || next.next().is(")") || is_success(next.next())
    } else {
        matches!(language, Ruby | Php)
            && at.starts_line()
            && (is_success(next) || next.is(";") || next.starts_line() || next.token().is_none())
    }
}
