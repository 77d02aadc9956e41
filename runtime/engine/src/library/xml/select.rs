//! The paths of `find` and `findall`.

use super::{Element, children, texts, with_descendants};
use crate::Data;
use crate::fault::Fault;
use crate::library::error::unsupported;
use crate::library::operand::string;
use crate::library::scan::span;

fn unknown() -> Fault {
    unsupported(
        "this path",
        "use tags, `*`, `//`, `[@name]`, `[tag]` and `[…='text']`, and choose among them in a loop",
    )
}

pub(super) fn select<'a>(start: &'a Data, path: &str, namespaces: &Data) -> Result<Vec<&'a Data>, Fault> {
    let (mut found, mut rest, mut has_descended) = (vec![start], path, false);
    while !rest.is_empty() {
        if let Some((test, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let test = Test::read(test, namespaces)?;
            found.retain(|element| test.holds(element));
            rest = after;
            continue;
        }
        let step = if rest.len() == path.len() { rest } else { rest.strip_prefix('/').ok_or_else(unknown)? };
        let below = step.strip_prefix('/').filter(|_| rest.len() < path.len());
        let name;
        (name, rest) = first_name(below.unwrap_or(step));
        // Each further `//` would multiply what is found.
        if matches!(name, "" | "..")
            || (below.is_some() && (name == "." || std::mem::replace(&mut has_descended, true)))
        {
            return Err(unknown());
        } else if name != "." {
            let tag = expanded(name, namespaces, true)?;
            let candidates = found.into_iter().flat_map(|element| match below {
                Some(_) => with_descendants(element).split_off(1),
                None => children(element).iter().collect(),
            });
            found = candidates.filter(|element| has_tag(element, &tag)).collect();
        }
    }
    Ok(if path.is_empty() { vec![] } else { found })
}

/// The name that a path begins with, and the rest. A namespace may have any character in it.
fn first_name(path: &str) -> (&str, &str) {
    let after_namespace = path.split_once('}').filter(|_| path.starts_with('{')).map_or(path, |(_, rest)| rest);
    let rest = span(after_namespace, |c| !"/[".contains(c)).1;
    (path.strip_suffix(rest).unwrap_or_default(), rest)
}

/// `prefix:name` as `{namespace}name`. Only a tag takes the default namespace.
fn expanded(name: &str, namespaces: &Data, is_tag: bool) -> Result<String, Fault> {
    let namespace = |prefix| if let Data::Dict(dict) = namespaces { dict.find(&Data::text(prefix)) } else { None };
    match name.split_once(':') {
        _ if name.starts_with('{') || name == "*" => Ok(name.into()),
        _ if name.starts_with(|c: char| c.is_ascii_digit()) || name.contains(|c| "()@=!' ".contains(c)) => {
            Err(unknown())
        }
        Some((prefix, local)) => Ok(format!("{{{}}}{local}", string(namespace(prefix).ok_or_else(unknown)?)?)),
        None if let Some(default) = namespace("").filter(|_| is_tag) => Ok(format!("{{{}}}{name}", string(default)?)),
        None => Ok(name.into()),
    }
}

fn has_tag(element: &Data, wanted: &str) -> bool {
    fn parts(tag: &str) -> (&str, &str) {
        tag.strip_prefix('{').and_then(|tag| tag.split_once('}')).unwrap_or(("", tag))
    }
    let (ours, theirs) = (parts(Element::of(element).map_or("", |element| &element.tag)), parts(wanted));
    wanted == "*" || (["*", ours.0].contains(&theirs.0) && ["*", ours.1].contains(&theirs.1))
}

/// `[@name]` or `[tag]`, perhaps with `='text'`.
struct Test<'p> {
    is_attribute: bool,
    name: String,
    text: Option<&'p str>,
}

impl<'p> Test<'p> {
    fn read(test: &'p str, namespaces: &Data) -> Result<Self, Fault> {
        let (name, quoted) = test.split_once('=').map_or((test, None), |(name, quoted)| (name, Some(quoted.trim())));
        let unquoted =
            |quoted: &'p str| ['"', '\''].into_iter().find_map(|mark| quoted.strip_prefix(mark)?.strip_suffix(mark));
        let text = quoted.map(|quoted| unquoted(quoted).ok_or_else(unknown)).transpose()?;
        let attribute = name.trim().strip_prefix('@');
        let name = Some(attribute.unwrap_or(name.trim())).filter(|name| *name != ".").ok_or_else(unknown)?;
        Ok(Self { is_attribute: attribute.is_some(), name: expanded(name, namespaces, attribute.is_none())?, text })
    }

    fn holds(&self, element: &Data) -> bool {
        let fits = |found: &str| self.text.is_none_or(|text| text == found);
        if self.is_attribute {
            return Element::of(element).and_then(|element| element.get(&self.name)).is_some_and(fits);
        }
        children(element).iter().any(|child| has_tag(child, &self.name) && fits(&texts(child).concat()))
    }
}
