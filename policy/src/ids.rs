//! Kinds of id. Mail 7 is not file 7, so an id is looked up only among the objects of its own kind.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Tool;
use crate::path::{ArgPath, Step};
use crate::terms::{Rule, Terms};

/// `None` is the kind of the ids whose handle rule gives none.
pub(crate) type Kind = Option<Arc<str>>;

/// The ids that one server's tools give and take.
#[derive(Debug, Default)]
pub(crate) struct Ids {
    /// The kind of each handle rule that gives ids.
    kinds: Vec<Kind>,
    are_looked_up: bool,
}

impl Ids {
    pub(crate) const NONE: &Self = &Self { kinds: Vec::new(), are_looked_up: false };

    pub(crate) fn new(tools: &[&Tool], warnings: &mut Vec<String>) -> Self {
        let mut ids = Self::default();
        for tool in tools {
            let mut rules = Vec::new();
            for rule in tool.id_rules() {
                // An override often repeats the contract's own rule.
                if !rules.contains(&(&rule.at, &rule.kind)) {
                    rules.push((&rule.at, &rule.kind));
                    ids.kinds.push(rule.kind.clone());
                }
            }
            ids.are_looked_up |= looked_up(tool).next().is_some();
        }
        // With no handle rule there is no object to mistake, and nothing to add.
        for tool in tools.iter().filter(|_| !ids.kinds.is_empty()) {
            warnings.extend(looked_up(tool).filter_map(|path| ids.warning(tool, path)).collect::<BTreeSet<_>>());
        }
        ids
    }

    /// The kind of the ids at `path` in the arguments of `tool`, if there can be no doubt about it.
    pub(crate) fn kind_at(&self, tool: &Tool, path: &ArgPath) -> Option<Kind> {
        match (tool.0.ids.iter().find(|(declared, _)| declared == path), self.kinds.as_slice()) {
            (Some((_, kind)), _) => Some(Some(kind.clone())),
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        }
    }

    /// Whether any decision depends on this server's objects.
    pub(crate) fn are_looked_up(&self) -> bool {
        self.are_looked_up
    }

    fn warning(&self, tool: &Tool, path: &ArgPath) -> Option<String> {
        let (problem, cure) = match self.kind_at(tool, path) {
            None => (
                "its server has several handle rules".to_owned(),
                format!(
                    "add `ids = {{ \"{path}\" = \"KIND\" }}` to its contract, and `kind = \"KIND\"` to each handle rule \
                     that gives such ids"
                ),
            ),
            Some(Some(kind)) if !self.kinds.contains(&Some(kind.clone())) => (
                format!("no handle rule on its server has the kind `{kind}`"),
                format!("add `kind = \"{kind}\"` to each handle rule that gives such ids"),
            ),
            Some(_) => return None,
        };
        Some(format!("`{}` cannot look up the id in `{path}`, since {problem}; {cure}", tool.name()))
    }
}

fn looked_up(tool: &Tool) -> impl Iterator<Item = &ArgPath> {
    tool.all_terms().flat_map(|terms: &Terms| terms.audience_ids().chain(terms.disclosed_ids()))
}

impl Tool {
    /// Whether a call can add to the run's [`Objects`](crate::Objects).
    pub fn gives_objects(&self) -> bool {
        self.id_rules().next().is_some()
    }

    /// A handle is an id if it is a field of a record, which is then its object.
    fn id_rules(&self) -> impl Iterator<Item = &Rule> {
        let rules = self.all_terms().flat_map(|terms| &terms.labels);
        rules.filter(|rule| rule.handle && matches!(rule.at.last(), Some(Step::Field(_))))
    }
}
