//! A document as one kind of tree, whatever its syntax.
//!
//! What two parsers might read differently is refused: a key that stands twice, an alias, an entity.

mod json;
mod xml;
mod yaml;

use std::borrow::Cow;

pub(crate) use json::json;
use toml::de::{DeTable, DeValue};
pub(crate) use xml::xml;
pub(crate) use yaml::{COMMENT_OF_USES, yaml};

use crate::entry::Document;
use crate::formats::Malformed;

const MAX_DEPTH: usize = 64;

pub(crate) type Text<'a> = Cow<'a, str>;
pub(crate) type Entries<'a> = Vec<(Text<'a>, Node<'a>)>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Node<'a> {
    /// What a missing key holds.
    #[default]
    Nothing,
    Text(Text<'a>),
    /// Any other single value.
    Word(Text<'a>),
    List(Vec<Self>),
    /// In the order of the file, which some tools go by.
    Table(Entries<'a>),
}

impl<'a> Node<'a> {
    pub(crate) fn table(entries: Entries<'a>) -> Result<Self, Malformed> {
        let mut keys = Vec::from_iter(entries.iter().map(|(key, _)| &**key));
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Malformed::Ambiguous(format!("the key {} twice", pair[0]))),
            None => Ok(Self::Table(entries)),
        }
    }

    pub(crate) fn get(&self, key: &str) -> &Self {
        self.entries()
            .iter()
            .find(|(known, _)| known == key)
            .map_or(&Self::Nothing, |(_, node)| node)
    }

    /// The node below these keys.
    pub(crate) fn at(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, key| {
            Some(&mut node.entries_mut().iter_mut().find(|(known, _)| known == key)?.1)
        })
    }

    pub(crate) fn take(&mut self, key: &str) -> Self {
        let Self::Table(entries) = self else { return Self::Nothing };
        let index = entries.iter().position(|(known, _)| known == key);
        index.map_or(Self::Nothing, |index| entries.remove(index).1)
    }

    /// A value of another type stays, as for the next two. So nothing is lost that was not understood.
    pub(crate) fn take_text(&mut self, key: &str) -> Option<Text<'a>> {
        self.get(key).text()?;
        match self.take(key) {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn take_table(&mut self, key: &str) -> Entries<'a> {
        let taken = matches!(self.get(key), Self::Table(_)).then(|| self.take(key));
        if let Some(Self::Table(entries)) = taken { entries } else { Vec::new() }
    }

    pub(crate) fn take_list(&mut self, key: &str) -> Vec<Self> {
        let taken = matches!(self.get(key), Self::List(_)).then(|| self.take(key));
        if let Some(Self::List(items)) = taken { items } else { Vec::new() }
    }

    /// Removes the keys that stand between white space.
    pub(crate) fn drop_keys(&mut self, keys: &str) {
        if let Self::Table(entries) = self {
            entries.retain(|(key, _)| !keys.split_ascii_whitespace().any(|it| it == key));
            entries.shrink_to_fit();
        }
    }

    pub(crate) fn put(&mut self, key: &'a str, node: Self) {
        if let (Self::Table(entries), false) = (self, node == Self::Nothing) {
            entries.push((key.into(), node));
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Of any single value, and else empty.
    pub(crate) fn word(&self) -> &str {
        if let Self::Text(text) | Self::Word(text) = self { text } else { "" }
    }

    pub(crate) fn is_there(&self) -> bool {
        *self != Self::Nothing
    }

    pub(crate) fn entries(&self) -> &[(Text<'a>, Self)] {
        if let Self::Table(entries) = self { entries } else { &[] }
    }

    pub(crate) fn entries_mut(&mut self) -> &mut [(Text<'a>, Self)] {
        if let Self::Table(entries) = self { entries } else { &mut [] }
    }

    pub(crate) fn items_mut(&mut self) -> &mut [Self] {
        if let Self::List(items) = self { items } else { &mut [] }
    }
}

pub(crate) fn toml(text: &str) -> Result<Node<'_>, Malformed> {
    fn node(value: DeValue<'_>) -> Node<'_> {
        match value {
            DeValue::String(text) => Node::Text(text),
            DeValue::Integer(it) => Node::Word(it.to_string().into()),
            DeValue::Float(it) => Node::Word(it.to_string().into()),
            DeValue::Boolean(it) => Node::Word(it.to_string().into()),
            DeValue::Datetime(it) => Node::Word(it.to_string().into()),
            DeValue::Array(items) => {
                Node::List(items.into_iter().map(|it| node(it.into_inner())).collect())
            }
            DeValue::Table(table) => Node::Table(
                table
                    .into_iter()
                    .map(|(key, it)| (key.into_inner(), node(it.into_inner())))
                    .collect(),
            ),
        }
    }
    let table = DeTable::parse(text).map_err(|error| {
        malformed(text, error.span().map_or(0, |span| span.start), error.message())
    })?;
    Ok(node(DeValue::Table(table.into_inner())))
}

fn malformed(text: &str, offset: usize, what: &str) -> Malformed {
    Malformed::at(Document::new(text).line_at(offset), what)
}

fn too_deep() -> Malformed {
    Malformed::Ambiguous(format!("more than {MAX_DEPTH} levels"))
}
