//! The operator's own rules, and asking them.

use std::collections::HashMap;

use cedar_policy::{ActionConstraint, PolicyId, PolicySet, PolicySetError};

use crate::error::clip;
use crate::rules::cedar;
use crate::{Catalogue, Tool};

#[derive(Debug)]
pub(crate) struct OperatorRule {
    /// Its `@id`, or else its file and line.
    pub(crate) name: String,
    pub(crate) asks: bool,
    pub(crate) why: String,
}

#[derive(Debug, Default)]
pub(crate) struct OperatorRules {
    /// A policy's Cedar id is its index here.
    rules: Vec<OperatorRule>,
    /// The policies whose scope admits each tool. A tool with none has no entry.
    by_tool: HashMap<String, PolicySet>,
}

impl OperatorRules {
    /// Adds a validated `forbid`.
    pub(crate) fn add(
        &mut self,
        rule: OperatorRule,
        policy: &cedar_policy::Policy,
        catalogue: &Catalogue,
    ) -> Result<(), Box<PolicySetError>> {
        let numbered = policy.new_id(PolicyId::new(self.rules.len().to_string()));
        self.rules.push(rule);
        for tool in tools_in_scope(policy, catalogue) {
            self.by_tool.entry(tool.name().to_owned()).or_default().add(numbered.clone())?;
        }
        Ok(())
    }

    /// The rules whose scope admits `tool`.
    pub(crate) fn for_tool(&self, tool: &str) -> Vec<&OperatorRule> {
        self.in_order(self.by_tool.get(tool).into_iter().flat_map(PolicySet::policies).map(cedar_policy::Policy::id))
    }

    /// The rules that match, or the rule that failed, if it is known, and why.
    pub(crate) fn judge(
        &self,
        tool: &str,
        context: impl FnOnce() -> Result<cedar::Fields, String>,
    ) -> Result<Vec<&OperatorRule>, (Option<&OperatorRule>, String)> {
        let Some(policies) = self.by_tool.get(tool) else { return Ok(Vec::new()) };
        let context = context().map_err(|problem| (None, problem))?;
        match cedar::matching(policies, tool, context) {
            Ok(ids) => Ok(self.in_order(&ids)),
            Err((id, problem)) => Err((self.in_order(&id).pop(), clip(&problem, 300))),
        }
    }

    fn in_order<'a>(&self, ids: impl IntoIterator<Item = &'a PolicyId>) -> Vec<&OperatorRule> {
        let mut indexes: Vec<usize> = ids.into_iter().filter_map(|id| id.to_string().parse().ok()).collect();
        indexes.sort_unstable();
        indexes.into_iter().filter_map(|index| self.rules.get(index)).collect()
    }
}

pub(crate) fn tools_in_scope<'a>(policy: &cedar_policy::Policy, catalogue: &'a Catalogue) -> Vec<&'a Tool> {
    let actions = match policy.action_constraint() {
        ActionConstraint::Any => return catalogue.tools().iter().collect(),
        ActionConstraint::Eq(action) => vec![action],
        ActionConstraint::In(actions) => actions,
    };
    catalogue.tools().iter().filter(|tool| actions.iter().any(|it| it.id().unescaped() == tool.name())).collect()
}
