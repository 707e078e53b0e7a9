use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{MAX_DEPTH, Node, too_deep};
use crate::formats::Malformed;

/// The key under which the comment behind `uses:` stands beside it. No file can have this key.
pub(crate) const COMMENT_OF_USES: &str = "\0uses";

/// A list of the documents in `text`.
pub(crate) fn yaml(text: &str) -> Result<Node<'_>, Malformed> {
    let lines = Vec::from_iter(text.lines());
    // The nodes that have begun, each with whether it is a table. Keys and values take turns there.
    let (mut open, mut current) = (Vec::new(), (false, Vec::new()));
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            Malformed::at(u32::try_from(error.marker().line()).ok(), error.info())
        })?;
        match event {
            Event::Scalar(value, style, 0, None) => {
                // In quotes, `true` is another value.
                let is_typed = ["", "~", "null", "true", "false", "yes", "no", "on", "off"]
                    .iter()
                    .any(|it| value.eq_ignore_ascii_case(it))
                    || value.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
                let (is_table, nodes) = &mut current;
                let is_of_uses = *is_table
                    && nodes.len() % 2 == 1
                    && nodes.last().is_some_and(|key: &Node<'_>| key.word() == "uses");
                if value.contains('\0') {
                    return Err(Malformed::Ambiguous("a null character".into()));
                }
                nodes.push(if is_typed && style == ScalarStyle::Plain {
                    Node::Word(value)
                } else {
                    Node::Text(value)
                });
                if is_of_uses
                    && let Some((_, comment)) = lines
                        .get(span.start.line().wrapping_sub(1))
                        .and_then(|line| line.split_once(" #"))
                {
                    nodes.extend([COMMENT_OF_USES, comment].map(|text| Node::Text(text.into())));
                }
            }
            Event::SequenceStart(0, None) | Event::MappingStart(0, None)
                if open.len() == MAX_DEPTH =>
            {
                return Err(too_deep());
            }
            Event::SequenceStart(0, None) => open.push(std::mem::take(&mut current)),
            Event::MappingStart(0, None) => {
                open.push(std::mem::replace(&mut current, (true, Vec::new())))
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (is_table, nodes) =
                    std::mem::replace(&mut current, open.pop().unwrap_or_default());
                current.1.push(if is_table { table(nodes)? } else { Node::List(nodes) });
            }
            Event::Alias(_)
            | Event::Scalar(..)
            | Event::SequenceStart(..)
            | Event::MappingStart(..) => {
                return Err(Malformed::Ambiguous(format!(
                    "an anchor, an alias or a tag on line {}",
                    span.start.line()
                )));
            }
            _ => {}
        }
    }
    Ok(Node::List(current.1))
}

fn table(nodes: Vec<Node<'_>>) -> Result<Node<'_>, Malformed> {
    let (mut entries, mut nodes) = (Vec::new(), nodes.into_iter());
    while let Some((key, value)) = nodes.next().zip(nodes.next()) {
        match key {
            Node::Text(key) | Node::Word(key) if key != "<<" => entries.push((key, value)),
            _ => return Err(Malformed::Ambiguous("a key that is no plain text".into())),
        }
    }
    Node::table(entries)
}
