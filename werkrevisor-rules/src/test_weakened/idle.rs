//! Test code that stands there and proves nothing. Its forms are alike in all languages.

use super::language::Language::{self, *};
use super::scan::Scan;
use super::token::{Cursor, MAX_BLOCK_TOKENS, Token, TokenKind};

/// A longer assertion is taken to check something.
const MAX_TOKENS: usize = 96;

type Operand<'t, 'a> = &'t [Token<'a>];

/// Whether the assertion `at` holds whatever the tested code does.
pub(super) fn cannot_fail(language: Language, at: Cursor<'_, '_>) -> bool {
    let name = at.code().to_ascii_lowercase().replace('_', "");
    let kind = ["debugassert", "assert", "expect", "require", "check"]
        .iter()
        .find_map(|it| name.strip_prefix(it));
    let takes_one = match kind.unwrap_or(&name) {
        // These are of a response, or count other assertions.
        "" if name == "expect" && (at.is_member() || at.next().is(".")) => return false,
        "true" | "istrue" | "ok" | "false" | "isfalse" | "notnull" | "isnotnone" => true,
        "" => name != "expect" && !at.next().is("."),
        "that" | "eq" | "equal" | "equals" | "is" | "same" | "areequal" | "aresame"
        | "strictequal" | "deepequal" => false,
        _ => return false,
    };
    let Some((operands, last_link)) = operands(language, at) else { return false };
    let is_unfinished = match last_link {
        None => at.starts_line() && matches!(name.as_str(), "expect" | "assertthat"),
        Some(link) if link.is("fail") => return false,
        Some(link) => language == JavaScript && link.code().starts_with("toBe") && !link.is_call(),
    };
    let operands = match &operands[..] {
        [[tester], rest @ ..] if language == Go && tester.text == "t" => rest,
        all => all,
    };
    match operands {
        [] => false,
        [_] if is_unfinished => true,
        [[only], ..] if matches!(only.text, "false" | "False" | "0") && takes_one => {
            name.ends_with("false")
        }
        [first] => is_always_true(first),
        [first, ..] if takes_one => is_always_true(first),
        [first, second, ..] => is_same(first, second) || is_constant(first) && is_constant(second),
    }
}

/// The arguments of the assertion and of the calls that are chained to it, and the last of those.
fn operands<'t, 'a>(
    language: Language,
    head: Cursor<'t, 'a>,
) -> Option<(Vec<Operand<'t, 'a>>, Option<Cursor<'t, 'a>>)> {
    let is_end = |at: &Cursor<'_, '_>| {
        at.token().is_none()
            || at.starts_line() && !matches!(at.code(), "." | "-")
            || matches!(at.code(), ";" | ")" | "}")
    };
    let later = std::iter::successors(Some(head.next()), |at| Some(at.after_group()));
    let end = later.take_while(|at| at.index - head.index < MAX_TOKENS).find(is_end)?;
    if head.is("assert") && matches!(language, Python | Java) {
        let (open, mut condition) = (head.next(), split(head.next(), end, ","));
        if open.is("(") && open.after_group().index == condition.first()?.len() + open.index {
            let close = open.after_group().previous();
            // A tuple is true, whatever it holds.
            let is_tuple = open.next().siblings(close.index).any(|at| at.is(","));
            condition = vec![if is_tuple { &[] } else { open.next().until(close) }];
        }
        return Some((condition, None));
    }
    let (mut operands, mut link) = (Vec::new(), None);
    for at in head.next().siblings(end.index) {
        let is_matcher = language == Ruby && at.previous().is("to");
        if at.is("(") {
            at.token().filter(|open| open.span > 0)?;
            operands.extend(split(at.next(), at.after_group().previous(), ","));
        } else if at.is_word() && (matches!(at.previous().code(), "." | ">") || is_matcher) {
            link = Some(at);
        } else if !matches!(at.code(), "." | "!" | "-" | ">") {
            operands.extend(split(at, end, ","));
            break;
        }
    }
    Some((operands, link))
}

/// The parts between each `separator` that stands outside of brackets.
fn split<'t, 'a>(
    mut start: Cursor<'t, 'a>,
    end: Cursor<'t, 'a>,
    separator: &str,
) -> Vec<Operand<'t, 'a>> {
    let ends = start.siblings(end.index).filter(|at| at.is(separator)).chain([end]);
    let parts = ends.map(|at| std::mem::replace(&mut start, at.next()).until(at));
    parts.filter(|part| !part.is_empty()).collect()
}

fn is_always_true(condition: Operand<'_, '_>) -> bool {
    let start = Cursor { tokens: condition, index: 0 };
    let parts = |separator| split(start, Cursor { index: condition.len(), ..start }, separator);
    let is_true =
        |part: &Operand<'_, '_>| matches!(part, [only] if matches!(only.text, "true" | "True"));
    let has_equal_sides = |sign| matches!(parts(sign)[..], [left, right] if is_same(left, right));
    let is_any_length = matches!(condition, [.., more, equal, zero] if [more.text, equal.text, zero.text] == [">", "=", "0"])
        && condition.iter().any(|token| matches!(token.text, "len" | "length" | "size"));
    is_constant(condition)
        || ["or", "|"].into_iter().flat_map(parts).any(|part| is_true(&part))
        || ["=", "is"].into_iter().any(has_equal_sides)
        || is_any_length
}

fn is_same(left: Operand<'_, '_>, right: Operand<'_, '_>) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(a, b)| (a.kind, a.text) == (b.kind, b.text))
}

fn is_constant(operand: Operand<'_, '_>) -> bool {
    const WORDS: [&str; 13] = [
        "true",
        "True",
        "false",
        "False",
        "None",
        "null",
        "nil",
        "not",
        "is",
        "and",
        "or",
        "isTrue",
        "isNotNull",
    ];
    operand.iter().all(|token| match token.kind {
        TokenKind::Sign => true,
        TokenKind::Text => !token.text.contains(['{', '$']),
        TokenKind::Word => {
            token.text.starts_with(|c: char| c.is_ascii_digit()) || WORDS.contains(&token.text)
        }
    })
}

/// If code begins `at` that is never reached or whose failures are swallowed, the index after it.
pub(super) fn code_end(scan: &Scan<'_>, at: Cursor<'_, '_>) -> Option<usize> {
    let language = scan.reading.language;
    let after = |head| after_block(scan, head);
    match at.code() {
        "try" | "begin" => {
            let end = after(at)?;
            let handlers = std::iter::successors(Some(end), |&handler| after(handler));
            let mut handlers = handlers
                .take(8)
                .take_while(|at| matches!(at.code(), "catch" | "except" | "rescue" | "on"));
            let wide = handlers.find(|&handler| catches_failures(language, handler))?;
            let passes_on = |token: &Token<'_>| {
                let stems = [
                    "raise", "throw", "rethrow", "fail", "Fail", "FAIL", "flunk", "done", "reject",
                    "assert", "Assert", "expect",
                ];
                let is_type =
                    token.text.starts_with("Assertion") || token.text.ends_with("Exception");
                token.kind == TokenKind::Word
                    && !is_type
                    && stems.iter().any(|stem| token.text.starts_with(stem))
            };
            (!wide.until(after(wide)?).iter().take(MAX_BLOCK_TOKENS).any(passes_on))
                .then_some(end.index)
        }
        "suppress" if at.is_call() && catches_failures(language, at) => Some(after(at)?.index),
        "runCatching" => {
            after(at).filter(|end| at.starts_line() && !end.is(".")).map(|end| end.index)
        }
        "catch_unwind" => {
            let is_dropped = Cursor { index: scan.line_start + 1, ..at }.is("_");
            is_dropped.then(|| at.next().after_group().index)
        }
        "if" | "while" => match constant_condition(at)? {
            (false, _) => Some(after(at)?.index),
            (true, body) => is_bare_return(body).then(|| rest_of_test(scan, at))?,
        },
        "return" if at.starts_line() && is_bare_return(at) => rest_of_test(scan, at),
        _ => None,
    }
}

fn rest_of_test(scan: &Scan<'_>, at: Cursor<'_, '_>) -> Option<usize> {
    scan.directly_in_test().map(|indent| at.after_indented(indent).index)
}

fn is_bare_return(at: Cursor<'_, '_>) -> bool {
    at.is("return") && (at.next().starts_line() || matches!(at.next().code(), ";" | "}" | "None"))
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
        "Throwable" | "BaseException" | "TestFailure" | "Object" => true,
        "Exception" => !is_on_jvm,
        "Error" => is_on_jvm,
        _ => name.starts_with("Assert") || name.starts_with("Expectation"),
    })
}

/// Whether the word `at` ends the runner's process with the code for success.
pub(super) fn ends_the_run(scan: &Scan<'_>, at: Cursor<'_, '_>) -> bool {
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
