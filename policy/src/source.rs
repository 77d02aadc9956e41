//! One entry of `audience`, `authors` or `readers`: where identities come from.

use serde_json::Value;

use crate::audience::Arguments;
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
    pub(crate) reading: Reading,
    root: Root,
    /// The name of a repository, whose owner is at `root`.
    second: Option<Root>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Values,
    Keys,
    Host,
    Page,
    Repository,
}

#[derive(Clone, Debug, PartialEq)]
enum Root {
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
            Some(("page", inner)) if node.is_some() => (Reading::Page, inner),
            Some(("repository", inner)) if let Some((owner, name)) = inner.split_once(',') => {
                let (root, name) = (Root::parse(owner.trim(), args, node)?, Root::parse(name.trim(), args, node)?);
                return Ok(Self::Data(Query { reading: Reading::Repository, root, second: Some(name) }));
            }
            Some(_) => {
                return Err(format!(
                    "cannot read `{text}`; use `host(…)`, `keys(…)`, `repository(…, …)`, `readers(…)` in an audience, or \
                     `page(…)` in a label rule"
                ));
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
        Ok(Self::Data(Query { reading, root: Root::parse(inner, args, node)?, second: None }))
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

    /// The arguments that this reads.
    pub(crate) fn arguments(&self) -> Vec<&ArgPath> {
        match self {
            Self::ReadersOf(path) => vec![path],
            Self::Data(query) => query.arguments().collect(),
            Self::Trusted | Self::Anyone | Self::Written(_) => Vec::new(),
        }
    }
}

impl Root {
    fn parse(text: &str, args: &Shape, node: Option<&Shape>) -> Result<Self, String> {
        match node {
            Some(node) if text.starts_with('@') => {
                let steps = path::parse("@", text)?;
                node.at(&steps).map_err(|problem| format!("`{text}`: {problem}"))?;
                Ok(Self::Node(steps))
            }
            _ => arg_path(text, args).map(Self::Args),
        }
    }

    fn select<'a>(&self, args: &Arguments<'a>, node: Option<&'a Value>) -> Selection<'a> {
        match self {
            Self::Args(path) => path.select(args.values),
            Self::Node(steps) => Selection::of(node, steps),
        }
    }
}

impl Query {
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &ArgPath> {
        let roots = std::iter::once(&self.root).chain(&self.second);
        roots.filter_map(|root| if let Root::Args(path) = root { Some(path) } else { None })
    }

    pub(crate) fn find<'a>(&self, args: &Arguments<'a>, node: Option<&'a Value>) -> Found {
        let Selection { values, absent, malformed } = self.root.select(args, node);
        let second = self.second.as_ref().map(|root| root.select(args, node).values).unwrap_or_default();
        // Half of a repository's name is unreadable, and must not pass for nobody.
        let mut found = Found { identities: Vec::new(), absent, malformed: malformed || second.len() > values.len() };
        // A stranger who calls himself `finance` must not get what the group of that name may read.
        let may_name_group = matches!(&self.root, Root::Args(path) if (args.is_literal)(&path.name));
        let place = |who: Identity| {
            if may_name_group { args.people.meant(&who, args.tool) } else { who.on(args.tool.server_name()) }
        };
        let mut add = |identities: Option<Vec<Identity>>| match identities {
            Some(identities) => found.identities.extend(identities.into_iter().map(place)),
            None => found.malformed = true,
        };
        for value in values {
            match (self.reading, value, second.as_slice()) {
                (Reading::Values, ..) => add(scalar_text(value).and_then(|text| Identity::read(&text))),
                (Reading::Keys, Value::Object(fields), _) => fields.keys().for_each(|key| add(Identity::read(key))),
                (Reading::Host, Value::String(url), _) => add(Identity::read_host(url).map(|host| vec![host])),
                (Reading::Page, Value::String(url), _) => add(Identity::read_page(url).map(|page| vec![page])),
                (Reading::Repository, Value::String(owner), [Value::String(name)]) => {
                    add(Identity::read_repository(owner, name).map(|repository| vec![repository]));
                }
                _ => add(None),
            }
        }
        found
    }
}
