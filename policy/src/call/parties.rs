//! Reading the parties that an argument or a result names.

use bactrian_json::JsonRef;
use bactrian_label::Identity;
use serde_json::{Map, Value};

use crate::contract::party_spec::{PartyQuery, Reading, Root};
use crate::contract::path::{Selection, scalar_text};
use crate::contract::people::People;
use crate::{Call, Tool};

/// A call's arguments, and what it takes to read the names in them.
pub(crate) struct Arguments<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) people: &'a People,
    pub(crate) values: &'a Map<String, Value>,
    /// Whether the argument of this name has the label of a literal.
    pub(crate) is_literal: Box<dyn Fn(&str) -> bool + 'a>,
}

/// The identities that a query found.
pub(crate) struct Found {
    pub(crate) identities: Vec<Identity>,
    /// Something was absent or null.
    pub(crate) absent: bool,
    /// Something was there and did not parse.
    pub(crate) malformed: bool,
}

impl Call {
    pub(crate) fn arguments(&self) -> Arguments<'_> {
        let is_literal =
            |name: &str| self.labelled.iter().any(|(other, value)| other == name && value.deep().is_plain());
        Arguments {
            tool: &self.tool,
            people: self.policy.people(),
            values: &self.args,
            is_literal: Box::new(is_literal),
        }
    }
}

impl Root {
    fn select(&self, args: &Arguments, node: Option<JsonRef>) -> Selection<Value> {
        match self {
            Self::Args(path) => path.select(args.values).map(Value::clone),
            Self::Node(steps) => Selection::of(node, steps).map(JsonRef::to_value),
        }
    }
}

impl PartyQuery {
    pub(crate) fn find(&self, args: &Arguments, node: Option<JsonRef>) -> Found {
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
        for value in &values {
            match (self.reading, value, second.as_slice()) {
                (Reading::Values, Value::String(text), _) => add(Identity::read(text)),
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
