//! From text to elements. Nothing is fetched, and no entity is expanded but the five that XML has.

use std::collections::{HashMap, HashSet};

use bactrian_graph::Exception;
use xmlparser::{ElementEnd, Reference, Stream, Token, Tokenizer};

use super::Element;
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::error::{raise, unsupported};

/// A prefix and a local name.
type Name<'t> = (&'t str, &'t str);

/// An element whose end has not come yet.
struct Open<'t> {
    name: Name<'t>,
    element: Element,
    /// The child before the current place, which may still get a tail.
    last_child: Option<Element>,
    namespaces: HashMap<&'t str, String>,
}

struct Builder<'t> {
    /// From the outside in. The first stands for the document.
    open: Vec<Open<'t>>,
    room: Room,
    bytes: usize,
}

fn error(what: impl std::fmt::Display) -> Fault {
    raise(Exception::ParseError, what.to_string())
}

pub(super) fn document(text: &str, room: Room) -> Result<Data, Fault> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut builder = Builder { open: vec![Open::new(("", ""))], room, bytes: 0 };
    let (mut name, mut attributes) = (("", ""), vec![]);
    for token in Tokenizer::from(text.as_str()) {
        match token.map_err(error)? {
            Token::ElementStart { prefix, local, .. } => name = (prefix.as_str(), local.as_str()),
            Token::Attribute { prefix, local, value, .. } => {
                attributes
                    .push(((prefix.as_str(), local.as_str()), unescape(&value.as_str().replace(['\t', '\n'], " "))?));
            }
            Token::ElementEnd { end: ElementEnd::Close(prefix, local), .. } => {
                builder.end((prefix.as_str(), local.as_str()))?
            }
            Token::ElementEnd { end, .. } => {
                builder.start(name, std::mem::take(&mut attributes))?;
                if end == ElementEnd::Empty {
                    builder.end(name)?;
                }
            }
            Token::Text { text } => builder.add_text(&unescape(text.as_str())?),
            Token::Cdata { text, .. } => builder.add_text(text.as_str()),
            Token::DtdStart { .. } => return Err(unsupported("XML with declarations of its own", "use `extract`")),
            _ => {}
        }
    }
    let root = builder.open.pop().filter(|_| builder.open.is_empty()).and_then(|document| document.last_child);
    root.map(Element::into_data).ok_or_else(|| error("no element found"))
}

fn unescape(mut rest: &str) -> Result<String, Fault> {
    let mut plain = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.find('&').and_then(|at| rest.split_at_checked(at)) {
        let mut stream = Stream::from(after);
        let Reference::Char(c) = stream.consume_reference().map_err(error)? else {
            return Err(error("undefined entity"));
        };
        plain.extend(before.chars().chain([c]));
        rest = after.get(stream.pos()..).unwrap_or_default();
    }
    Ok(plain + rest)
}

impl<'t> Open<'t> {
    fn new(name: Name<'t>) -> Self {
        let (tag, text, tail, attributes, children) = Default::default();
        let element = Element { tag, attributes, text, tail, children, size: 0 };
        Self { name, element, last_child: None, namespaces: HashMap::new() }
    }
}

impl<'t> Builder<'t> {
    fn start(&mut self, name: Name<'t>, given: Vec<(Name<'t>, String)>) -> Result<(), Fault> {
        self.room.for_depth(self.open.len())?;
        if given.iter().map(|(name, _)| name).collect::<HashSet<_>>().len() < given.len() {
            return Err(error("duplicate attribute"));
        }
        let (mut open, mut attributes) = (Open::new(name), vec![]);
        for (name, value) in given {
            match name {
                ("xmlns", prefix) | (prefix @ "", "xmlns") => _ = open.namespaces.insert(prefix, value),
                _ => attributes.push((name, value)),
            }
        }
        open.element.tag = self.qualified(name, &open.namespaces)?;
        for (name, value) in attributes {
            let name = if name.0.is_empty() { name.1.into() } else { self.qualified(name, &open.namespaces)? };
            open.element.attributes.push((name, value));
        }
        self.open.push(open);
        Ok(())
    }

    /// `{namespace}name`. One long namespace can stand in many, so each asks for room.
    fn qualified(&mut self, (prefix, local): Name, own: &HashMap<&str, String>) -> Result<String, Fault> {
        let declared = own.get(prefix).or_else(|| self.open.iter().rev().find_map(|open| open.namespaces.get(prefix)));
        let name = match (declared.map(String::as_str), prefix) {
            (None, "xml") => format!("{{http://www.w3.org/XML/1998/namespace}}{local}"),
            (None | Some(""), "") => local.into(),
            (None, _) => return Err(error("unbound prefix")),
            (Some(namespace), _) => format!("{{{namespace}}}{local}"),
        };
        self.bytes += 2 * size_of::<Element>() + name.len();
        self.room.for_bytes(self.bytes).map(|()| name)
    }

    fn end(&mut self, name: Name) -> Result<(), Fault> {
        let mut ended = self.open.pop().filter(|open| open.name == name).ok_or_else(|| error("mismatched tag"))?;
        ended.element.children.extend(ended.last_child.map(Element::into_data));
        let parent = self.open.last_mut().ok_or_else(|| error("mismatched tag"))?;
        parent.element.children.extend(parent.last_child.replace(ended.element).map(Element::into_data));
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if let Some(open) = self.open.last_mut() {
            open.last_child.as_mut().map_or(&mut open.element.text, |child| &mut child.tail).push_str(text);
        }
    }
}
