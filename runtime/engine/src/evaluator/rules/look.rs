//! What the planner may be shown of the values that a plan gives to `look`.

use bactrian_graph::{Step, StepId};
use bactrian_label::{Influence, Label};

use crate::evaluator::{Machine, Next, Value};
use crate::{Data, library};

/// One value that a plan gave to `look`.
pub struct Looked {
    /// What the plan called it.
    pub name: String,
    /// The step that gave it.
    pub step: StepId,
    /// The value in Python's syntax, if the planner may read it.
    pub text: Option<String>,
    /// The label of all of it.
    pub label: Label,
}

impl Machine {
    /// The planner is told the line, which says all that a branch decided. It is not told the turn of a loop, so there
    /// the control picks each value:
    ///
    /// ```python
    /// for n in range(10**6):
    ///     if n == int(page): look(n=n)    # not shown: the page's author chose the number
    /// ```
    pub(crate) fn look(&mut self, step: StepId, values: &[Value]) -> Next {
        let turn = if self.is_in_loop() { self.control.all() } else { Influence::NONE };
        self.looked = Some((step, values.iter().map(|value| value.clone().picked(&turn)).collect()));
        Next::Look(step)
    }

    /// The values of the `look` at which the plan has stopped, if it has.
    ///
    /// One that a stranger affected is shown only if it is among a few that the planner could foresee: `True`, `False`,
    /// `None`, or a string that it wrote. It is not enough that no stranger *wrote* it, since a system's message can
    /// echo his words, and a row of trusted words that he picked can spell an order.
    pub fn looked(&self, is_literal: impl Fn(&str) -> bool) -> Vec<Looked> {
        let Some((step, values)) = &self.looked else { return Vec::new() };
        let Step::Look { values: names, .. } = self.plan.step(*step) else { return Vec::new() };
        let mut looked = Vec::new();
        for ((name, step), value) in names.iter().zip(values) {
            let label = Value::deep_of([value]);
            let may_be_shown = match &value.data {
                Data::None | Data::Bool(_) => true,
                Data::Str(text) if is_literal(text) => true,
                _ => !label.has_untrusted_influencer(),
            };
            let text = if may_be_shown { library::repr(&value.data, self.memory.room()).ok() } else { None };
            looked.push(Looked { name: name.clone(), step: *step, text, label });
        }
        looked
    }
}
