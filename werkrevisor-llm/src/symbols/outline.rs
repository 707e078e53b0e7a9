//! What one file defines and which names it uses, from its syntax tree.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::time::Instant;

use tree_sitter::{Node, QueryCursor, QueryCursorOptions, StreamingIterator};

use super::language::Language;
use super::parsing::{Steps, parse};
use crate::line_set::LineSet;

/// Code that is nested deeper is not looked at.
const MAX_DEPTH: u32 = 120;
/// A string of another length is no key or code that other lines could share.
const STRING_BYTES: RangeInclusive<usize> = 3..=60;

#[derive(Default)]
pub(super) struct Outline {
    /// In the order of the text, the outer before the inner.
    pub(super) definitions: Vec<Definition>,
    /// In the order of the text.
    pub(super) mentions: Vec<Mention>,
    definitions_by_name: HashMap<String, Vec<usize>>,
    mentions_by_name: HashMap<String, Vec<usize>>,
    imported: HashSet<String>,
    pub(super) supertypes: Vec<String>,
    /// The lines of tests among production code.
    pub(super) tests: LineSet,
}

/// Of two captures of one name, the earlier variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Function,
    Type,
    Extension,
    Value,
}

pub(super) struct Definition {
    /// Empty for an anonymous function.
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) lines: RangeInclusive<u32>,
    /// From the name to where the body begins.
    pub(super) signature: RangeInclusive<u32>,
    /// The index of the definition around it.
    pub(super) parent: Option<usize>,
    /// Whether only the function around it can use it.
    pub(super) is_local: bool,
    bytes: Range<usize>,
    name_at: Option<usize>,
}

/// A name or a string outside of imports, other than the name in a definition.
pub(super) struct Mention {
    pub(super) name: String,
    pub(super) usage: Usage,
    /// What stands before its dot; empty if that is no plain name.
    pub(super) receiver: Option<String>,
    pub(super) line: u32,
    /// The index of the definition around it.
    pub(super) parent: Option<usize>,
    at: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Call,
    Write,
    Read,
    String,
}

impl Outline {
    /// None if the parser can make nothing of `text`, or takes too many steps.
    pub(super) fn of(language: &Language, text: &str, deadline: Instant) -> Option<Self> {
        let tree = parse(language, text, deadline)?;
        let query = language.query()?;
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_DEPTH));
        cursor.set_match_limit(256);
        let mut steps = Steps::for_text(text, deadline);
        let mut step = |_: &_| steps.take();
        let options = QueryCursorOptions::new().progress_callback(&mut step);
        let mut matches =
            cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);

        let mut outline = Self::default();
        let (mut imports, mut supertypes, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(found) = matches.next() {
            let captures = found.captures().iter().filter_map(|capture| {
                Some((*query.capture_names().get(capture.index as usize)?, capture.node))
            });
            let name = captures.clone().find(|(label, _)| *label == "name").map(|(_, node)| node);
            for (label, node) in captures {
                let mut define = |role, may_be_local| {
                    outline.definitions.push(Definition::new(role, may_be_local, node, name, text));
                };
                match label {
                    "function" | "method" => define(Role::Function, label == "function"),
                    "value" | "field" => define(Role::Value, label == "value"),
                    "type" => define(Role::Type, true),
                    "extension" => define(Role::Extension, true),
                    "word" => outline.mentions.extend(Mention::word(node, text)),
                    "string" => outline.mentions.extend(Mention::string(node, text)),
                    "import" => imports.push(node.byte_range()),
                    "supertypes" => supertypes.push(node.byte_range()),
                    "tests" => tests.push(first_line(node)..=line_number(node.end_position().row)),
                    _ => {}
                }
            }
        }
        drop(matches);
        if steps.are_used_up() || (tree.root_node().has_error() && outline.definitions.is_empty()) {
            return None;
        }
        let (imports, supertypes) = (outermost(imports), outermost(supertypes));
        outline.imported = words(text, &imports).collect();
        outline.supertypes = words(text, &supertypes).collect();
        outline.tests = tests.into_iter().collect();
        outline.tidy(&imports);
        outline.nest();
        outline.index();
        Some(outline)
    }

    pub(super) fn definitions_of(&self, name: &str) -> impl Iterator<Item = &Definition> {
        let indexes = self.definitions_by_name.get(name).into_iter().flatten();
        indexes.map(|&index| &self.definitions[index])
    }

    pub(super) fn mentions_of(&self, name: &str) -> impl Iterator<Item = &Mention> {
        self.mentions_by_name.get(name).into_iter().flatten().map(|&index| &self.mentions[index])
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.definitions_by_name.contains_key(name)
    }

    /// Each name that is defined or mentioned, once and in no order.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let only_mentioned = self.mentions_by_name.keys().filter(|name| !self.defines(name));
        self.definitions_by_name.keys().chain(only_mentioned).map(String::as_str)
    }

    /// Whether the file imports or mentions `name`.
    pub(super) fn knows(&self, name: &str) -> bool {
        self.imported.contains(name) || self.mentions_by_name.contains_key(name)
    }

    pub(super) fn imports(&self, name: &str) -> bool {
        self.imported.contains(name)
    }

    /// The definition at `index` and those around it, from the inside out.
    pub(super) fn outwards(&self, index: Option<usize>) -> impl Iterator<Item = &Definition> {
        let get = |index: Option<usize>| self.definitions.get(index?);
        std::iter::successors(get(index), move |it| get(it.parent)).take(MAX_DEPTH as usize)
    }

    /// The name of the type that `definition` is a member of.
    pub(super) fn owner(&self, definition: &Definition) -> Option<&str> {
        let mut around = self.outwards(definition.parent);
        around.find(|it| matches!(it.role, Role::Type | Role::Extension)).map(|it| &*it.name)
    }

    /// The function around `definition`.
    pub(super) fn scope(&self, definition: &Definition) -> Option<&Definition> {
        self.outwards(definition.parent).find(|it| it.role == Role::Function)
    }

    /// The declaration of the local variable that `mention` stands for, and the lines of its scope.
    pub(super) fn local(&self, mention: &Mention) -> Option<(&Definition, RangeInclusive<u32>)> {
        if mention.receiver.is_some() || mention.usage == Usage::String {
            return None;
        }
        let namesakes = self.definitions_by_name.get(&mention.name)?;
        let before = namesakes.partition_point(|&it| self.definitions[it].bytes.start < mention.at);
        namesakes[..before].iter().rev().take(32).find_map(|&index| {
            let definition = Some(&self.definitions[index]).filter(|it| it.is_local)?;
            let scope = self.scope(definition)?;
            scope.bytes.contains(&mention.at).then(|| (definition, scope.lines.clone()))
        })
    }

    /// Sorts, and drops what was captured twice or is part of an import.
    fn tidy(&mut self, imports: &[Range<usize>]) {
        let is_import = |at: usize| {
            let next = imports.partition_point(|import| import.end <= at);
            imports.get(next).is_some_and(|import| import.contains(&at))
        };
        let mut names = HashSet::new();
        self.definitions.sort_by_key(|it| (it.bytes.start, Reverse(it.bytes.end), it.role));
        self.definitions
            .retain(|it| it.name_at.is_none_or(|at| !is_import(at) && names.insert(at)));
        self.mentions.sort_by_key(|it| it.at);
        self.mentions.retain(|it| !is_import(it.at) && !names.contains(&it.at));
    }

    fn nest(&mut self) {
        let innermost = |definitions: &[Definition], mut index: Option<usize>, at: usize| {
            while let Some(ended) = index.map(|it| &definitions[it]).filter(|it| it.bytes.end <= at)
            {
                index = ended.parent;
            }
            index
        };
        let mut mentions = self.mentions.iter_mut().peekable();
        let mut open = None;
        for index in 0..=self.definitions.len() {
            let start = self.definitions.get(index).map_or(usize::MAX, |it| it.bytes.start);
            while let Some(mention) = mentions.next_if(|it| it.at < start) {
                open = innermost(&self.definitions, open, mention.at);
                mention.parent = open;
            }
            let parent = innermost(&self.definitions, open, start);
            let in_function = parent.map(|it| &self.definitions[it]).is_some_and(|parent| {
                parent.role == Role::Function || (parent.role == Role::Value && parent.is_local)
            });
            if let Some(definition) = self.definitions.get_mut(index) {
                definition.parent = parent;
                definition.is_local &= in_function;
            }
            open = Some(index);
        }
    }

    fn index(&mut self) {
        for (index, definition) in self.definitions.iter().enumerate() {
            self.definitions_by_name.entry(definition.name.clone()).or_default().push(index);
        }
        for (index, mention) in self.mentions.iter().enumerate() {
            self.mentions_by_name.entry(mention.name.clone()).or_default().push(index);
        }
    }
}

impl Definition {
    fn new(role: Role, is_local: bool, node: Node<'_>, name: Option<Node<'_>>, text: &str) -> Self {
        let (first, named) = (first_line(node), first_line(name.unwrap_or(node)));
        let end = node.end_position();
        let last = line_number(end.row - usize::from(end.column == 0 && end.row > 0)).max(named);
        let parameters = (role == Role::Function).then(|| node.child_by_field_name("parameters"));
        let head_end = parameters.flatten().map_or(named, |it| line_number(it.end_position().row));
        let written = name.and_then(|name| text.get(name.byte_range()));
        Self {
            name: written.filter(|it| it.len() <= 200).unwrap_or_default().to_owned(),
            role,
            lines: first..=last,
            signature: named..=head_end.clamp(named, named.saturating_add(8)),
            parent: None,
            is_local,
            bytes: node.byte_range(),
            name_at: name.map(|name| name.start_byte()),
        }
    }
}

impl Mention {
    fn word(node: Node<'_>, text: &str) -> Option<Self> {
        let (before, after) = (text.get(..node.start_byte())?, text.get(node.end_byte()..)?);
        let usage = match without_index(after).trim_start_matches(' ').as_bytes() {
            [b'(', ..] | [b'!', b'(' | b'[', ..] if !after.starts_with('[') => Usage::Call,
            [b'=', b'=' | b'>', ..] => Usage::Read,
            [b'=', ..] | [b'+' | b'-' | b'|' | b'&', b'=', ..] | [b'+', b'+', ..] => Usage::Write,
            _ => Usage::Read,
        };
        let receiver = before.strip_suffix('.').or_else(|| before.strip_suffix("::"));
        let receiver = receiver.filter(|it| !it.ends_with('.'));
        Some(Self {
            name: text.get(node.byte_range()).filter(|it| !it.is_empty())?.to_owned(),
            usage,
            receiver: receiver.map(|it| last_word(it.strip_suffix('?').unwrap_or(it)).to_owned()),
            line: first_line(node),
            parent: None,
            at: node.start_byte(),
        })
    }

    fn string(node: Node<'_>, text: &str) -> Option<Self> {
        let content = text.get(node.byte_range()).filter(|it| STRING_BYTES.contains(&it.len()))?;
        (content.starts_with('\'') || content.contains(char::is_alphabetic)).then(|| Self {
            name: content.to_owned(),
            usage: Usage::String,
            receiver: None,
            line: first_line(node),
            parent: None,
            at: node.start_byte(),
        })
    }
}

/// `code` behind a leading `[key]`, since to set an entry is to write to its map.
fn without_index(code: &str) -> &str {
    let end = code.bytes().take(80).position(|byte| byte == b']');
    if code.starts_with('[') { end.map_or(code, |end| &code[end + 1..]) } else { code }
}

fn outermost(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| (range.start, Reverse(range.end)));
    ranges.dedup_by(|inner, outer| inner.start < outer.end);
    ranges
}

fn words(text: &str, ranges: &[Range<usize>]) -> impl Iterator<Item = String> {
    let code = ranges.iter().filter_map(|range| text.get(range.clone()));
    let words = code.flat_map(|code| code.split(|c| !is_in_word(c)));
    words.filter(|word| !word.is_empty()).map(str::to_owned)
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word that `text` ends with, if any.
pub(super) fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_word).len()..]
}

fn first_line(node: Node<'_>) -> u32 {
    line_number(node.start_position().row)
}

fn line_number(row: usize) -> u32 {
    u32::try_from(row + 1).unwrap_or(u32::MAX)
}
