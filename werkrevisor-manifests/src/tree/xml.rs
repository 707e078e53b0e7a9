use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Entries, MAX_DEPTH, Node, malformed, too_deep};
use crate::formats::Malformed;

/// An element is its text, or a table of its attributes and children, in which a key may repeat.
pub(crate) fn xml(text: &str) -> Result<Node<'static>, Malformed> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut current) = (Vec::new(), Element::default());
    loop {
        let offset = reader.buffer_position() as usize;
        match reader.read_event().map_err(|error| malformed(text, offset, &error.to_string()))? {
            Event::Start(_) if open.len() == MAX_DEPTH => return Err(too_deep()),
            Event::Start(start) => open.push(std::mem::replace(&mut current, Element::new(&start))),
            Event::End(_) => {
                let ended = std::mem::replace(&mut current, open.pop().unwrap_or_default());
                current.children.push((ended.name.clone().into(), ended.into_node()));
            }
            Event::Text(part) => current.text += &part.xml10_content(),
            Event::CData(part) => current.text += &format!("<![CDATA[{}]]>", part.xml10_content()),
            Event::GeneralRef(name) => current.text += &format!("&{};", name.into_inner()),
            Event::Decl(it)
                if it.encoding().is_none_or(|name| {
                    name.is_ok_and(|name| name.eq_ignore_ascii_case("utf-8"))
                }) => {}
            Event::Comment(_) => {}
            // Such as a hint for an editor.
            Event::PI(it) => {
                current.children.push(("?".into(), Node::Text(it.into_inner().into_owned().into())))
            }
            Event::Eof if open.is_empty() => return Ok(current.into_node()),
            _ => {
                return Err(malformed(
                    text,
                    offset,
                    "expected an element, in UTF-8 and without a document type",
                ));
            }
        }
    }
}

#[derive(Default)]
struct Element {
    name: String,
    text: String,
    children: Entries<'static>,
}

impl Element {
    fn new(start: &BytesStart<'_>) -> Self {
        let attributes = Vec::from_iter(start.attributes_raw().split_whitespace()).join(" ");
        let attributes =
            (!attributes.is_empty()).then(|| ("@".into(), Node::Text(attributes.into())));
        Self {
            name: start.name().into_inner().to_owned(),
            text: String::new(),
            children: Vec::from_iter(attributes),
        }
    }

    fn into_node(mut self) -> Node<'static> {
        let text = Node::Text(self.text.trim().to_owned().into());
        if self.children.is_empty() {
            return text;
        }
        self.children.extend((!text.word().is_empty()).then(|| ("#".into(), text)));
        Node::Table(self.children)
    }
}
