//! What a piece of a plan could do, whether or not it runs.
//!
//! The engine labels what a branch did *not* do by this, so a footprint may say too much but never too little.

use std::collections::BTreeSet;

use crate::{Exception, Step, StepId, Var};

/// What a step could do that outlasts it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The variables that it could rebind.
    pub assigns: BTreeSet<Var>,
    /// The variables that it could append to.
    pub appends: BTreeSet<Var>,
    /// Whether it could leave the loop around it.
    pub breaks: bool,
    /// Whether it could end the turn of the loop around it.
    pub continues: bool,
    /// Whether it could leave the scope around it.
    pub returns: bool,
    /// The classes that a `raise` could send out of it. `None` is a class that the compiler does not know.
    pub raises: BTreeSet<Option<Exception>>,
    /// The tools that it could call.
    pub tools: BTreeSet<String>,
    /// Whether it could add to the answer.
    pub prints: bool,
    /// Whether it could ask the quarantine.
    pub extracts: bool,
    /// Whether it could `follow` a text, and so do anything.
    pub follows: bool,
    /// Whether it could `look`, and so end the plan for another that may do anything.
    pub looks: bool,
}

impl Footprint {
    /// The footprint of `step`, given that of each step inside it and of any scope that it invokes.
    pub fn of<'a>(step: &Step, inner: impl Fn(StepId) -> &'a Self) -> Self {
        let mut all = Self::default();
        if let Step::Try { body, handlers } = step {
            all.add(inner(*body));
            let caught = |kind: Exception| handlers.iter().any(|handler| handler.catches(kind));
            all.raises.retain(|kind| !caught(kind.unwrap_or(Exception::Exception)));
            for handler in handlers {
                all.assigns.insert(handler.var);
                all.add(inner(handler.body));
            }
            return all;
        }
        if let Step::For { body, .. } | Step::Loop { body } = step {
            all.add(inner(*body));
            (all.breaks, all.continues) = (false, false);
        } else {
            for child in step.children() {
                all.add(inner(child));
            }
        }
        match step {
            Step::Update { var, path, mutation, .. } if path.is_empty() && mutation.only_appends() => {
                all.appends.insert(*var);
            }
            Step::Assign(var, _) | Step::Update { var, .. } => _ = all.assigns.insert(*var),
            Step::For { var, items, .. } => {
                all.assigns.insert(*var);
                all.add(inner(*items));
            }
            Step::Scope { locals, .. } => {
                all.returns = false;
                for local in locals {
                    all.assigns.remove(local);
                    all.appends.remove(local);
                }
            }
            Step::Invoke { scope, .. } => all.add(inner(*scope)),
            Step::Break => all.breaks = true,
            Step::Continue => all.continues = true,
            Step::Return(_) => all.returns = true,
            Step::Raise { kind, .. } => _ = all.raises.insert(*kind),
            Step::Call { tool, .. } => _ = all.tools.insert(tool.clone()),
            Step::Extract { .. } | Step::Choose { .. } | Step::Explore { .. } => all.extracts = true,
            // Like `give_up`, it is a jump out of the whole plan, which no scope or handler stops.
            Step::Look { .. } => {
                all.raises.insert(Some(Exception::GiveUp));
                all.looks = true;
            }
            Step::Follow { .. } => all.follows = true,
            Step::Print(_) => all.prints = true,
            Step::Literal(_)
            | Step::Load(_)
            | Step::Block(_)
            | Step::Apply(..)
            | Step::If { .. }
            | Step::Loop { .. }
            | Step::Try { .. }
            | Step::Now { .. } => {}
        }
        all
    }

    /// Whether it could rebind the variable, or append to it.
    pub fn changes(&self, var: Var) -> bool {
        self.assigns.contains(&var) || self.appends.contains(&var)
    }

    /// How many entries it has. A tool's name counts once more for every 256 bytes.
    pub fn size(&self) -> usize {
        self.assigns.len() + self.appends.len() + self.tools.iter().map(|tool| 1 + tool.len() / 256).sum::<usize>()
    }

    fn add(&mut self, other: &Self) {
        self.assigns.extend(&other.assigns);
        self.appends.extend(&other.appends);
        self.breaks |= other.breaks;
        self.continues |= other.continues;
        self.returns |= other.returns;
        self.raises.extend(&other.raises);
        self.tools.extend(other.tools.iter().cloned());
        self.prints |= other.prints;
        self.extracts |= other.extracts;
        self.follows |= other.follows;
        self.looks |= other.looks;
    }
}
