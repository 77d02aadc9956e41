//! Reading XML, as `xml.etree.ElementTree` does.

mod parse;
mod select;

use bactrian_graph::module::Xml as F;

use self::select::select;
use super::binary::codec;
use super::buffer::gather;
use super::error::no_method;
use super::operand::{bytes, operands, optional, string};
use super::{Inner, inner};
use crate::Data;
use crate::fault::{CELL, Fault, Room};

pub(super) struct Element {
    /// With its namespace before it, in braces.
    tag: String,
    pub attributes: Vec<(String, String)>,
    /// What stands before its first child, and after its end.
    text: String,
    tail: String,
    pub children: Vec<Data>,
    pub size: usize,
}

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c, d] = operands(args, 0);
    let this = || Element::of(a).map(|_| a).ok_or_else(|| no_method(a, function));
    let found = match function {
        F::Fromstring if let Ok(bytes) = bytes(a) => {
            return parse::document(&codec::decode(bytes, "utf-8", "strict")?, room);
        }
        F::Fromstring => return parse::document(string(a)?, room),
        F::Findtext => {
            let first = find_all(this()?, b, d)?.into_iter().find_map(Element::of);
            return Ok(first.map_or_else(|| c.clone(), |first| Data::text(&first.text)));
        }
        F::Iterfind => find_all(this()?, b, c)?.into_iter().cloned().collect(),
        F::Iter => {
            let tag = optional(b, string)?.filter(|tag| *tag != "*");
            let is_wanted = |it: &&Data| tag.is_none_or(|tag| Element::of(it).is_some_and(|it| it.tag == tag));
            with_descendants(this()?).into_iter().filter(is_wanted).cloned().collect()
        }
        F::Itertext => texts(this()?).into_iter().map(Data::text).collect::<Vec<_>>(),
    };
    gather(found.into_iter().map(Ok), room).map(Data::list)
}

/// `element.findall(path, namespaces)`
pub(super) fn find_all<'a>(element: &'a Data, path: &Data, namespaces: &Data) -> Result<Vec<&'a Data>, Fault> {
    select(element, string(path)?, namespaces)
}

fn children(element: &Data) -> &[Data] {
    Element::of(element).map_or(&[], |element| &element.children)
}

fn with_descendants(element: &Data) -> Vec<&Data> {
    [element].into_iter().chain(children(element).iter().flat_map(with_descendants)).collect()
}

/// Each text inside an element.
fn texts(element: &Data) -> Vec<&str> {
    let of_child = |child| texts(child).into_iter().chain(Element::of(child).map(|child| child.tail.as_str()));
    let own = Element::of(element).map(|element| element.text.as_str());
    own.into_iter().chain(children(element).iter().flat_map(of_child)).filter(|text| !text.is_empty()).collect()
}

impl Element {
    pub fn of(data: &Data) -> Option<&Self> {
        if let Some(Inner::Element(element)) = inner(data) { Some(element) } else { None }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.as_str())
    }

    pub fn attribute(&self, name: &str) -> Option<Data> {
        let or_none = |text: &str| if text.is_empty() { Data::None } else { Data::text(text) };
        Some(match name {
            "tag" => Data::text(&self.tag),
            "text" => or_none(&self.text),
            "tail" => or_none(&self.tail),
            "attrib" => Data::record(self.attributes.iter().map(|(name, value)| (name.as_str(), Data::text(value)))),
            _ => return None,
        })
    }

    /// Its bytes, apart from its children.
    fn own_size(&self) -> usize {
        let attributes = self.attributes.iter().map(|(name, value)| 2 * CELL + name.len() + value.len());
        size_of::<Self>() + self.tag.len() + self.text.len() + self.tail.len() + attributes.sum::<usize>()
    }

    fn into_data(mut self) -> Data {
        self.size = self.own_size() + self.children.iter().map(Data::size).sum::<usize>();
        Inner::Element(Box::new(self)).into()
    }
}
