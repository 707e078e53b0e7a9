//! The indented keys and values that Yarn and pnpm write.
//!
//! Yarn's first format is no YAML, and a YAML parser's aliases could fill the memory outside any box.

use std::collections::HashSet;

use super::{Document, Malformed};

/// A line with the lines that are indented below it.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a str,
    below: &'a [&'a str],
}

/// The lines that say something.
pub(crate) fn lines<'a>(document: &Document<'a>) -> Vec<&'a str> {
    let lines = document.text.split(['\n', '\r']).map(str::trim_end);
    lines
        .filter(|line| !line.is_empty() && *line != "---" && !line.trim_start().starts_with('#'))
        .collect()
}

/// The outermost nodes of `lines`.
pub(crate) fn nodes<'a>(mut lines: &'a [&'a str]) -> impl Iterator<Item = Node<'a>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    std::iter::from_fn(move || {
        let (first, rest) = lines.split_first()?;
        let depth = rest.iter().take_while(|line| indent(line) > indent(first)).count();
        let below;
        (below, lines) = rest.split_at(depth);
        let (key, value) = key_and_value(first.trim_start());
        Some(Node { key, value, below })
    })
}

fn key_and_value(line: &str) -> (&str, &str) {
    let (key, value) = match line.strip_suffix(':') {
        Some(key) => (key, ""),
        None => line.split_once(' ').unwrap_or((line, "")),
    };
    (unquoted(key.trim_end_matches(':')), unquoted(value))
}

pub(crate) fn is_plain_key(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub(crate) fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

impl<'a> Node<'a> {
    pub(crate) fn children(self) -> impl Iterator<Item = Node<'a>> {
        nodes(self.below)
    }

    pub(crate) fn child(self, key: &str) -> Option<Self> {
        self.children().find(|child| child.key == key)
    }

    /// The value under `key`, on a line below or between braces. It is empty where there is none.
    pub(crate) fn field(self, key: &str) -> &'a str {
        self.fields().find(|field| field.0 == key).map_or("", |field| field.1)
    }

    fn fields(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let pairs = self.in_braces().into_iter().flat_map(|pairs| pairs.split_terminator(','));
        let below = self.children().map(|child| (child.key, child.value));
        below.chain(pairs.map(|pair| key_and_value(pair.trim())))
    }

    fn in_braces(self) -> Option<&'a str> {
        self.value.strip_prefix('{')?.strip_suffix('}')
    }

    /// Refuses a node whose fields the package manager could read in another way: YAML has
    /// aliases, escapes, comments and strings of several lines, which no tool writes there.
    pub(crate) fn expect_fields(self, document: &Document<'_>) -> Result<Self, Malformed> {
        let mut keys = HashSet::new();
        let is_plain = (self.value.is_empty() || self.in_braces().is_some())
            && self.fields().all(|(key, _)| is_plain_key(key) && keys.insert(key));
        let fault =
            || Malformed::at(document.line_of(self.key), "expected plain fields, each once");
        is_plain.then_some(self).ok_or_else(fault)
    }

    /// Refuses a node that has its content in any other place than on the lines below it.
    pub(crate) fn expect_block(self, document: &Document<'_>) -> Result<Self, Malformed> {
        let is_block = self.value == "{}" || self.value.is_empty() && !self.below.is_empty();
        let fault = || Malformed::at(document.line_of(self.key), "expected indented fields");
        is_block.then_some(self).ok_or_else(fault)
    }
}
