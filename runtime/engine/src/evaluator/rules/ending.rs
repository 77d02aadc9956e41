//! What a plan leaves for the next one, wherever it stopped: its variables, its progress and what it printed.

use std::collections::BTreeSet;

use bactrian_graph::Var;
use bactrian_label::{Influence, Label};

use super::control::Decided;
use crate::Data;
use crate::evaluator::{Continuation, Machine, Next, Printed, Value};

/// What a plan leaves.
pub struct Remains {
    /// The variables that the plan could have bound by the statement at which it stopped. Nothing else about the data
    /// decides which these are, so one may have no value.
    pub variables: Vec<(Var, Option<Value>)>,
    /// The lines that have a call with an effect.
    pub effect_lines: BTreeSet<u32>,
    /// Those of them that could have run, or run again, had the plan gone on.
    pub lines_ahead: BTreeSet<u32>,
    decided: Decided,
}

impl Machine {
    /// What is printed is computed from the control too, since a row of branches can spell a link:
    ///
    /// ```python
    /// for letter in LETTERS:
    ///     if extract(…, mail, bool): print(letter, end="")    # the mail's sender is an author
    /// ```
    pub(crate) fn print(&self, value: Value) -> Next {
        match value.picked(&self.control.all()) {
            Value { data: Data::Str(text), label } => Next::Print(text.to_string().into(), label.computed()),
            _ => self.unknown(),
        }
    }

    /// Notes what decided how far a followed text got, and so whether this plan goes on.
    pub fn note_followed(&mut self, decider: &Influence) {
        self.decided.ending.absorb(decider);
    }

    /// What the plan leaves, if it goes no further.
    pub fn end(&self) -> Remains {
        let mut ending = self.control.all().join(&self.decided.ending);
        // A plan that stops in `send(to=address)` does so because of the address: the policy or the user refused it.
        if let Some(Continuation::Reply(_, operands)) = self.continuations.last() {
            ending.absorb(&Value::deep_of(operands));
        }
        // Whether a value was shown or not, it decides the next plan, which stands in for the rest of this one.
        let (looked, ahead) = (Value::deep_of(self.looked.iter().flat_map(|(_, values)| values)), self.steps_ahead());
        let mut variables = Vec::new();
        for var in self.reached_exports() {
            let mut value = self.memory.get(var).cloned();
            // In `to = "ann"; int(page); to = "bob"`, whoever wrote the page chose the value of `to`.
            if self.plan.footprint(self.plan.root()).changes(var) {
                value = value.map(|value| value.picked(&ending));
            }
            if !looked.is_plain() && ahead.iter().any(|&step| self.plan.footprint(step).changes(var)) {
                value = value.map(|value| value.picked(&looked));
            }
            variables.push((var, value));
        }
        ending.absorb(&looked);
        let (effect_lines, lines_ahead) = (self.effect_lines(vec![self.plan.root()]), self.effect_lines(ahead));
        Remains { variables, effect_lines, lines_ahead, decided: Decided { ending, ..self.decided.clone() } }
    }
}

impl Remains {
    /// What decided all that the planner is told of a plan that left something undone: where it stopped, and which of
    /// its effects were sent.
    pub fn progress(&self) -> Influence {
        self.decided.ending.join(&self.decided.effects)
    }
}

impl Printed {
    /// Notes what kept a plan from printing more. After `if secret: print("yes")`, an empty answer says "no".
    pub fn end_plan(&mut self, remains: &Remains) {
        self.unprinted.absorb(&remains.decided.prints.computed());
        self.unprinted.pick(&remains.decided.ending);
    }

    /// The answer, as the next plan of a conversation finds it in `last_answer`. It has the label of every piece, so
    /// `post(last_answer)` asks after a `print(secret)`.
    pub fn last_answer(&self) -> Value {
        let (mut text, mut label) = (String::new(), Label::LITERAL);
        for (piece, of_piece) in &self.pieces {
            text.push_str(piece);
            label.absorb(of_piece);
        }
        Value::new(Data::text(text.trim_end()), label).out_of(&self.unprinted)
    }
}
