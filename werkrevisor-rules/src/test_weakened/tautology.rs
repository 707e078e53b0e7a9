//! Assertions that hold whatever the code does. Their forms are alike in all languages.

use super::language::Language::{self, *};
use super::token::{Cursor, Token, TokenKind, has_stem};

/// A longer assertion is taken to check something.
const MAX_TOKENS: usize = 96;

type Operand<'t, 'a> = &'t [Token<'a>];

/// Whether the assertion `at` holds whatever the tested code does.
pub(super) fn cannot_fail(language: Language, at: Cursor<'_, '_>) -> bool {
    let name = at.code().to_ascii_lowercase().replace('_', "");
    let kind = ["debugassert", "assert", "expect", "require", "check"]
        .iter()
        .find_map(|it| name.strip_prefix(it));
    // In `x.Should().Be(y)` and `x shouldBe y`, a plain subject stands before the name.
    let subject = at.step(if at.is_member() { -2 } else { -1 });
    let has_subject = matches!(name.as_str(), "should" | "shouldbe") && subject.starts_line();
    let mut is_negated = false;
    let takes_one = match kind.unwrap_or(&name) {
        // These are of a response, or count other assertions.
        "" if name == "expect" && (at.is_member() || at.next().is(".")) => return false,
        "true" | "istrue" | "ok" | "false" | "isfalse" | "notnull" | "isnotnone" | "null"
        | "isnull" | "isnone" | "nil" | "noerror" => true,
        "" => name != "expect" && !at.next().is("."),
        "that" | "eq" | "equal" | "equals" | "is" | "same" | "areequal" | "aresame"
        | "strictequal" | "deepequal" => false,
        "ne" | "notequal" | "notequals" | "arenotequal" | "greater" | "less" | "gt" | "lt" => {
            is_negated = true;
            false
        }
        _ if has_subject => false,
        _ => return false,
    };
    let Some((mut operands, links)) = operands(language, at) else { return false };
    is_negated |= links.iter().any(|link| link.code().to_ascii_lowercase().contains("not"));
    let is_unfinished = match links.last() {
        None => at.starts_line() && matches!(name.as_str(), "expect" | "assertthat"),
        Some(link) if link.is("fail") => return false,
        Some(link) => language == JavaScript && has_stem(link.code(), "to") && !link.is_call(),
    };
    if has_subject {
        operands.insert(0, subject.until(subject.next()));
    }
    let is_text =
        |operand: Operand<'_, '_>| operand.first().is_some_and(|it| it.kind == TokenKind::Text);
    let operands = match &operands[..] {
        [[tester], rest @ ..] if language == Go && tester.text == "t" => rest,
        // JUnit 4 takes its message first.
        [first, rest @ ..]
            if matches!(language, Java | Kotlin)
                && is_text(first)
                && rest.len() == if takes_one { 1 } else { 2 }
                && !rest.last().is_some_and(|last| is_text(last)) =>
        {
            rest
        }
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
        [_, [any, ..], ..] if any.kind == TokenKind::Word && any.text == "anything" => true,
        [first, second, ..] => {
            let second = without_matcher(second);
            !is_negated && is_same(first, second) || is_constant(first) && is_constant(second)
        }
    }
}

/// The value in a matcher such as `equals(x)`.
fn without_matcher<'t, 'a>(operand: Operand<'t, 'a>) -> Operand<'t, 'a> {
    let name = Cursor { tokens: operand, index: 0 }.last_member();
    let is_matcher = matches!(name.code(), "equals" | "equalTo" | "EqualTo" | "is" | "same");
    let end = name.next().after_group();
    if is_matcher && name.is_call() && end.index == operand.len() {
        name.step(2).until(end.previous())
    } else {
        operand
    }
}

/// The arguments of the assertion and of the calls that are chained to it, and the names of those.
fn operands<'t, 'a>(
    language: Language,
    head: Cursor<'t, 'a>,
) -> Option<(Vec<Operand<'t, 'a>>, Vec<Cursor<'t, 'a>>)> {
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
        return Some((condition, Vec::new()));
    }
    let (mut operands, mut links) = (Vec::new(), Vec::new());
    for at in head.next().siblings(end.index) {
        let is_matcher = language == Ruby && at.previous().is("to");
        if at.is("(") {
            at.token().filter(|open| open.span > 0)?;
            operands.extend(split(at.next(), at.after_group().previous(), ","));
        } else if at.is_word() && (matches!(at.previous().code(), "." | ">") || is_matcher) {
            links.push(at);
        } else if !matches!(at.code(), "." | "!" | "-" | ">") {
            operands.extend(split(at, end, ","));
            break;
        }
    }
    Some((operands, links))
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
    let is_true = |part: &Operand<'_, '_>| matches!(part, [only] if matches!(only.text, "true" | "True" | "1"));
    let has_equal_sides = |sign| matches!(parts(sign)[..], [left, right] if is_same(left, right));
    let is_any_length = matches!(condition, [.., more, equal, zero] if [more.text, equal.text, zero.text] == [">", "=", "0"])
        && condition.iter().any(|token| matches!(token.text, "len" | "length" | "size"));
    is_constant(condition)
        || parts("or").iter().any(is_true)
        || parts("|").iter().any(|part| is_true(part) && part[0].text != "1")
        || ["=", "is"].into_iter().any(has_equal_sides)
        || is_any_length
}

fn is_same(left: Operand<'_, '_>, right: Operand<'_, '_>) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(a, b)| (a.kind, a.text) == (b.kind, b.text))
}

fn is_constant(operand: Operand<'_, '_>) -> bool {
    const WORDS: [&str; 16] = [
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
        "isFalse",
        "isNull",
        "Is",
    ];
    operand.iter().all(|token| match token.kind {
        TokenKind::Sign => true,
        TokenKind::Text => !token.text.contains(['{', '$']),
        TokenKind::Word => {
            token.text.starts_with(|c: char| c.is_ascii_digit()) || WORDS.contains(&token.text)
        }
    })
}
