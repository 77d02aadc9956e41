//! Recursion, which is unrolled: each level is a copy of the function that calls the next copy.
//!
//! So the graph has no cycle, each variable of each level has its own place, and every call has its own address. All the
//! calls in one level share the next, so the graph grows only with the number of levels.

use bactrian_graph::{Mutation, Step, StepId};

use super::definition::{Given, State};
use super::display::PRINTING;
use super::{Compiler, Proxy};
use crate::compile::error::Result;

/// How deep a function can call itself.
const MOST_LEVELS: usize = 100;
/// How deep what prints an instance can. These often only seem to call each other, and their levels multiply.
const MOST_PRINTING_LEVELS: usize = 6;
/// How deep the steps of its levels may nest in all. A function whose own code nests deeply gets fewer levels.
const HIGHEST: usize = 1200;
/// The check of sharing follows this many levels below the first.
const CHECKED_LEVELS: usize = 2;

#[expect(clippy::indexing_slicing, reason = "definitions and their instances are never removed")]
impl Compiler<'_> {
    /// The next level of a function that is being lowered.
    pub(super) fn unroll(&mut self, index: usize, position: usize) -> Result<(StepId, Option<Proxy>)> {
        let definition = self.definitions[index].clone();
        let result = definition.is_generator().then_some(Proxy::Generator);
        let why = format!("`{}` calls itself too deeply; use a loop, with a list as its stack", definition.name);
        let values = definition.instances[position].given.iter().filter(|given| matches!(given, Given::Value(_)));
        let parameters: Vec<_> = values.map(|_| self.draft.temporary()).collect();
        let body = self.draft.stop(&why);
        let mut levels = vec![self.draft.add(Step::Scope { parameters: parameters.clone(), locals: parameters, body })];

        let states = |instances: &[super::definition::Instance]| Vec::from_iter(instances.iter().map(|it| it.state));
        let before: Vec<_> = self.definitions.iter().map(|definition| states(&definition.instances)).collect();
        // What was first called from this function could call it in turn, so each level has its own copy of that.
        let restore = |this: &mut Self, in_progress| {
            this.draft.spend(before.len());
            for (definition, before) in this.definitions.iter_mut().zip(&before) {
                for (position, instance) in definition.instances.iter_mut().enumerate() {
                    instance.state = match before.get(position) {
                        Some(State::Lowering) => in_progress,
                        earlier => earlier.copied().unwrap_or(State::Waiting),
                    };
                }
            }
        };
        let prints = PRINTING.iter().any(|name| definition.name.ends_with(name));
        let (most, highest) = if prints { (MOST_PRINTING_LEVELS, HIGHEST / 2) } else { (MOST_LEVELS, HIGHEST) };
        let is_too_high = |this: &Self, levels: &[StepId]| match levels {
            [_, first, .., last] => this.draft[*last].full_height - this.draft[*first].full_height > highest,
            _ => false,
        };
        while let Some(&next) = levels.last().filter(|_| levels.len() < most && !is_too_high(self, &levels)) {
            restore(self, State::Waiting);
            self.set_state(index, position, State::Lowered(next, result));
            let (level, gives) = self.lower_instance(index, position, true)?;
            if gives != result {
                let message = format!("`{}` calls itself, so it cannot return an iterator", definition.name);
                return self.refuse(message, "Return a list, or use `yield`.");
            }
            self.draft.note_level(level);
            levels.push(level);
        }
        restore(self, State::Lowering);
        // What only makes a text shares no object, and the first level shows all that it does to its own lists.
        let changes_a_part = |_, step: &Step| match step {
            Step::Update { path, mutation, .. } => !path.is_empty() || *mutation == Mutation::SetItem,
            _ => false,
        };
        let checked = if prints && !self.draft.finds(levels.clone(), changes_a_part) { 0 } else { CHECKED_LEVELS };
        for &level in levels.iter().rev().skip(checked) {
            self.draft.amend(level, |node| node.is_deep_level = true);
        }
        let next = levels.last().copied().unwrap_or(body);
        self.set_state(index, position, State::Lowered(next, result));
        Ok((next, result))
    }
}
