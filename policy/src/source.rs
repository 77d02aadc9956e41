//! One entry of `audience`, `authors` or `readers`: where identities come from.

use serde_json::{Map, Value};

use crate::identity::Identity;
use crate::path::{self, ArgPath, Selection, Step, scalar_text};
use crate::shape::Shape;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    /// `user` or `system`.
    Trusted,
    Anyone,
    /// An identity, a pattern or a group that the operator wrote.
    Written(Identity),
    Data(Query),
    /// `readers(args.id)`.
    ReadersOf(ArgPath),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Query {
    reading: Reading,
    pub(crate) root: Root,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reading {
    Values,
    Keys,
    Host,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Root {
    Args(ArgPath),
    /// `@`, the node that a label rule matched.
    Node(Vec<Step>),
}

/// The identities that a query found.
pub(crate) struct Found {
    pub(crate) identities: Vec<Identity>,
    /// Something was absent or null.
    pub(crate) absent: bool,
    /// Something was there and did not parse.
    pub(crate) malformed: bool,
}

/// Parses `args.…`, and checks it against the tool's arguments.
pub(crate) fn arg_path(text: &str, args: &Shape) -> Result<ArgPath, String> {
    let steps = path::parse("args", text).map_err(|problem| format!("{problem}, as in `args.to`"))?;
    args.at(&steps).map_err(|problem| format!("`{text}`: {problem}"))?;
    match steps.split_first() {
        Some((Step::Field(name), inside)) => Ok(ArgPath { name: name.clone(), inside: inside.to_vec() }),
        _ => Err(format!("`{text}` must name one argument, as in `args.to`")),
    }
}

impl Source {
    /// `node` is the shape of `@` in a label rule, and `None` in an audience.
    pub(crate) fn parse(text: &str, args: &Shape, node: Option<&Shape>) -> Result<Self, String> {
        let (reading, inner) = match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
            Some(("readers", inner)) if node.is_none() => return arg_path(inner, args).map(Self::ReadersOf),
            Some(("keys", inner)) => (Reading::Keys, inner),
            Some(("host", inner)) => (Reading::Host, inner),
            Some(_) => {
                return Err(format!("cannot read `{text}`; use `host(…)`, `keys(…)` or, in an audience, `readers(…)`"));
            }
            None if text.starts_with('@') || text.starts_with("args.") || text.starts_with("args[") => {
                (Reading::Values, text)
            }
            None => {
                let source = Self::constant(text)?;
                let meant = [("args", Some(args)), ("@", node)].into_iter().find(|(_, shape)| {
                    matches!(source, Self::Written(_))
                        && shape.is_some_and(|shape| shape.fields().any(|(name, _)| name == text))
                });
                return meant.map_or(Ok(source), |(root, _)| {
                    Err(format!(
                        "`{text}` alone is someone's name; write `{root}.{text}`, or give the group another name"
                    ))
                });
            }
        };
        let root = match node {
            Some(node) if inner.starts_with('@') => {
                let steps = path::parse("@", inner)?;
                node.at(&steps).map_err(|problem| format!("`{inner}`: {problem}"))?;
                Root::Node(steps)
            }
            _ => Root::Args(arg_path(inner, args)?),
        };
        Ok(Self::Data(Query { reading, root }))
    }

    fn constant(text: &str) -> Result<Self, String> {
        match (text, Identity::written(text)) {
            ("user" | "system", _) => Ok(Self::Trusted),
            ("anyone", _) => Ok(Self::Anyone),
            // A name with such a character in it is more likely a misspelt path.
            (_, Some(who)) if !matches!(who, Identity::Name(_)) || !text.contains(['.', '$', '[', '(']) => {
                Ok(Self::Written(who))
            }
            _ => Err(format!(
                "cannot read `{text}`; write a path such as `args.to` or `@.sender`, `user`, `system`, `anyone`, \
                 an address, `*@domain`, `https://host` or a group's name"
            )),
        }
    }

    /// The argument that this reads, if any.
    pub(crate) fn argument(&self) -> Option<&ArgPath> {
        match self {
            Self::ReadersOf(path) | Self::Data(Query { root: Root::Args(path), .. }) => Some(path),
            _ => None,
        }
    }
}

impl Query {
    pub(crate) fn reads_keys(&self) -> bool {
        self.reading == Reading::Keys
    }

    pub(crate) fn find(&self, args: &Map<String, Value>, node: Option<&Value>) -> Found {
        let Selection { values, absent, malformed } = match &self.root {
            Root::Args(path) => path.select(args),
            Root::Node(steps) => Selection::of(node, steps),
        };
        let mut found = Found { identities: Vec::new(), absent, malformed };
        let mut add = |identities: Option<Vec<Identity>>| match identities {
            Some(identities) => found.identities.extend(identities),
            None => found.malformed = true,
        };
        for value in values {
            match (self.reading, value) {
                (Reading::Values, _) => add(scalar_text(value).and_then(|text| Identity::read(&text))),
                (Reading::Keys, Value::Object(fields)) => fields.keys().for_each(|key| add(Identity::read(key))),
                (Reading::Host, Value::String(url)) => add(Identity::read_host(url).map(|host| vec![host])),
                _ => add(None),
            }
        }
        found
    }
}
