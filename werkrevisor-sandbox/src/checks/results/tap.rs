//! The Test Anything Protocol, with the subtests and the YAML blocks of `node --test`.

use werkrevisor_core::checks::TestOutcome;

use super::{Failure, Test, append, bounded_id};
use crate::checks::tree::below;
use crate::mounts::TREE;

/// Anything further in is no test line, which bounds the nesting.
const MAX_INDENT: usize = 64;

pub(super) fn parse(output: &str) -> Vec<Test> {
    if !output.lines().any(|line| line.starts_with("TAP version ") || is_plan(line)) {
        return Vec::new();
    }
    // Subtests come before their parent, and further in.
    let mut tests = Vec::<(usize, Test)>::new();
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        let Some(mut test) = test_of(line) else { continue };
        let depth = indent(line);
        let mut details = String::new();
        if let Some(start) = lines.next_if(|next| next.trim() == "---") {
            let is_inside = |it: &&str| it.trim().is_empty() || indent(it) > depth;
            let is_end = |it: &str| it.trim() == "..." && indent(it) <= indent(start);
            while let Some(next) = lines.next_if(is_inside).filter(|next| !is_end(next)) {
                append(&mut details, &format!("{next}\n"));
            }
        } else {
            let is_remark = |it: &&str| {
                let text = it.trim_start();
                (indent(it) > depth || text.starts_with('#') || text.is_empty())
                    && !text.starts_with("# Subtest")
                    && test_of(it).is_none()
            };
            while let Some(next) = lines.next_if(is_remark) {
                append(&mut details, &format!("{}\n", next.trim_start_matches([' ', '#'])));
            }
        }
        if test.has_failed() {
            test.failure = failure(&details);
        }

        let first_child = tests.iter().rposition(|(it, _)| *it <= depth).map_or(0, |it| it + 1);
        let children = &mut tests[first_child..];
        for (child_depth, child) in children.iter_mut() {
            *child_depth = depth;
            child.id = bounded_id(&format!("{} > {}", test.id, child.id));
        }
        // Node gives a file that it could not load the exit code of its process.
        test.is_group = !children.is_empty() || field(&details, "exitCode").is_some();
        if !children.iter().any(|(_, child)| child.has_failed()) {
            tests.push((depth, test));
        }
    }
    tests.into_iter().map(|(_, test)| test).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_plan(line: &str) -> bool {
    let count = line.strip_prefix("1..").and_then(|rest| rest.split(' ').next());
    count.is_some_and(|count| count.parse::<u32>().is_ok())
}

fn test_of(line: &str) -> Option<Test> {
    let text = line.trim_start_matches(' ');
    let failed = text.strip_prefix("not ");
    let rest = failed.unwrap_or(text).strip_prefix("ok")?;
    // A tab tells the summary of `go test`.
    if !(rest.is_empty() || rest.starts_with(' '))
        || rest.starts_with("  \t")
        || indent(line) > MAX_INDENT
    {
        return None;
    }
    // The number moves with each test that is added before it.
    let rest = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let directive = rest.match_indices('#').find(|(at, _)| {
        let word = rest[at + 1..].trim_start().get(..4).unwrap_or_default();
        !rest[..*at].ends_with('\\')
            && ["skip", "todo"].iter().any(|it| it.eq_ignore_ascii_case(word))
    });
    let name = directive.map_or(rest, |(at, _)| &rest[..at]).trim();
    let name = name.strip_prefix("- ").unwrap_or(name);
    let name = below(TREE, name).unwrap_or(name).replace("\\#", "#");
    let outcome = match (directive, failed) {
        (Some(_), _) => TestOutcome::Skipped,
        (None, Some(_)) => TestOutcome::Failed,
        (None, None) => TestOutcome::Passed,
    };
    Some(Test::new(if name.is_empty() { "(unnamed)" } else { &name }, outcome))
}

fn failure(details: &str) -> Failure {
    let message = field(details, "error").or_else(|| field(details, "message"));
    // The stack has the line of the assertion, the location only that of the test.
    let trace = field(details, "stack").unwrap_or_default() + "\n" + details;
    Failure::new(message.as_deref().unwrap_or(details), &trace)
}

/// A value in a YAML block, on its key's line or below it.
fn field(details: &str, key: &str) -> Option<String> {
    let mut lines = details.lines();
    let (depth, value) = lines.find_map(|line| {
        Some((indent(line), line.trim_start().strip_prefix(key)?.strip_prefix(':')?.trim()))
    })?;
    if !value.starts_with(['|', '>']) {
        return Some(value.trim_matches(['\'', '"']).into());
    }
    let block = lines.take_while(|line| line.trim().is_empty() || indent(line) > depth);
    Some(block.collect::<Vec<_>>().join("\n"))
}
