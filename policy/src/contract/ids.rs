//! Kinds of id. Mail 7 is not file 7, so an id is looked up only among the objects of its own kind.

use crate::Tool;
use crate::contract::compiled::{CompiledContract, CompiledLabelRule, IdKind};
use crate::contract::path::{ArgPath, Step};

/// The ids that one server's tools give and take.
#[derive(Debug, Default)]
pub(crate) struct Ids {
    /// The kind of each handle rule that gives ids.
    pub(crate) kinds: Vec<IdKind>,
    are_looked_up: bool,
}

impl Ids {
    pub(crate) const NONE: &Self = &Self { kinds: Vec::new(), are_looked_up: false };

    pub(crate) fn new(tools: &[&Tool]) -> Self {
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
        ids
    }

    /// The kind of the ids at `path` in the arguments of `tool`, if there can be no doubt about it.
    pub(crate) fn kind_at(&self, tool: &Tool, path: &ArgPath) -> Option<IdKind> {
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
}

/// The arguments of `tool` whose objects a decision looks up.
pub(crate) fn looked_up(tool: &Tool) -> impl Iterator<Item = &ArgPath> {
    tool.contract_variants()
        .flat_map(|compiled: &CompiledContract| compiled.audience_ids().chain(compiled.disclosed_ids()))
}

impl Tool {
    /// Whether a call can add to the run's [`Objects`](crate::Objects).
    pub fn gives_objects(&self) -> bool {
        self.id_rules().next().is_some()
    }

    /// A handle is an id if it is a field of a record, which is then its object.
    fn id_rules(&self) -> impl Iterator<Item = &CompiledLabelRule> {
        let rules = self.contract_variants().flat_map(|compiled| &compiled.labels);
        rules.filter(|rule| rule.handle && matches!(rule.at.last(), Some(Step::Field(_))))
    }
}
