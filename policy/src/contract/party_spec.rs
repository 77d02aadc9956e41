//! One entry of `audience`, `authors` or `readers`: where identities come from.

use crate::contract::json_shape::JsonShape;
use crate::contract::path::{self, ArgPath, Step};
use bactrian_label::Identity;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PartySpec {
    /// `user` or `system`.
    Trusted,
    Anyone,
    /// An identity, a pattern or a group that the operator wrote.
    Written(Identity),
    /// Whoever an argument or a part of the result names: `args.to`, `host(@.url)`.
    Data(PartyQuery),
    /// `readers(args.id)`.
    ReadersOf(ArgPath),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PartyQuery {
    pub(crate) reading: Reading,
    pub(crate) root: Root,
    /// The name of a repository, whose owner is at `root`.
    pub(crate) second: Option<Root>,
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
pub(crate) enum Root {
    Args(ArgPath),
    /// `@`, the node that a label rule matched.
    Node(Vec<Step>),
}

/// Parses `args.…`, and checks it against the tool's arguments.
pub(crate) fn arg_path(text: &str, args: &JsonShape) -> Result<ArgPath, String> {
    let steps = path::parse("args", text).map_err(|problem| format!("{problem}, as in `args.to`"))?;
    args.at(&steps).map_err(|problem| format!("`{text}`: {problem}"))?;
    match steps.split_first() {
        Some((Step::Field(name), inside)) => Ok(ArgPath { name: name.clone(), inside: inside.to_vec() }),
        _ => Err(format!("`{text}` must name one argument, as in `args.to`")),
    }
}

impl PartySpec {
    /// Whether it is one field of the matched record, as `@.sender` is and `@.replies[*].sender` is not.
    pub(crate) fn is_field(&self) -> bool {
        matches!(self, Self::Data(PartyQuery { reading: Reading::Values, root: Root::Node(steps), .. })
            if !steps.iter().any(|step| matches!(step, Step::Each)))
    }

    /// `node` is the shape of `@` in a label rule, and `None` in an audience.
    pub(crate) fn parse(text: &str, args: &JsonShape, node: Option<&JsonShape>) -> Result<Self, String> {
        let (reading, inner) = match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
            Some(("readers", inner)) if node.is_none() => return arg_path(inner, args).map(Self::ReadersOf),
            Some(("keys", inner)) => (Reading::Keys, inner),
            Some(("host", inner)) => (Reading::Host, inner),
            Some(("page", inner)) if node.is_some() => (Reading::Page, inner),
            Some(("repository", inner)) if let Some((owner, name)) = inner.split_once(',') => {
                let (root, name) = (Root::parse(owner.trim(), args, node)?, Root::parse(name.trim(), args, node)?);
                return Ok(Self::Data(PartyQuery { reading: Reading::Repository, root, second: Some(name) }));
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
                let spec = Self::constant(text)?;
                let meant = [("args", Some(args)), ("@", node)].into_iter().find(|(_, shape)| {
                    matches!(spec, Self::Written(_))
                        && shape.is_some_and(|shape| shape.fields().any(|(name, _)| name == text))
                });
                return meant.map_or(Ok(spec), |(root, _)| {
                    Err(format!(
                        "`{text}` alone is someone's name; write `{root}.{text}`, or give the group another name"
                    ))
                });
            }
        };
        Ok(Self::Data(PartyQuery { reading, root: Root::parse(inner, args, node)?, second: None }))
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
    fn parse(text: &str, args: &JsonShape, node: Option<&JsonShape>) -> Result<Self, String> {
        match node {
            Some(node) if text.starts_with('@') => {
                let steps = path::parse("@", text)?;
                node.at(&steps).map_err(|problem| format!("`{text}`: {problem}"))?;
                Ok(Self::Node(steps))
            }
            _ => arg_path(text, args).map(Self::Args),
        }
    }
}

impl PartyQuery {
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &ArgPath> {
        let roots = std::iter::once(&self.root).chain(&self.second);
        roots.filter_map(|root| if let Root::Args(path) = root { Some(path) } else { None })
    }
}
