//! What decided that the current step runs, and what a decision does to the code that it passed over.

use std::sync::Arc;

use bactrian_planner::{Footprint, Plan, StepId};
use bactrian_policy::Label;

use super::{Jump, Machine, Next};
use crate::value::{Data, Value};

/// None of these labels has authors. A jump that was *not* taken still decides that later steps run, for as far as
/// the jump would have gone, so each kind of jump has a label that lasts that long.
#[derive(Clone, Default)]
pub(super) struct Control {
    /// The conditions around the current step.
    pub branch: Label,
    /// What could have ended this turn of the innermost loop.
    pub continued: Label,
    /// What could have ended the innermost loop.
    pub broke: Label,
    /// What could have ended the innermost function.
    pub returned: Label,
    /// What could have ended the innermost `try` body, or else the plan.
    pub raised: Label,
    pub in_try: bool,
}

impl Control {
    pub fn under(label: &Label) -> Self {
        Self { branch: label.influence(), ..Self::default() }
    }

    pub fn label(&self) -> Label {
        Label::join_all([&self.branch, &self.continued, &self.broke, &self.returned, &self.raised])
    }

    /// Inside `try`, an operation that could fail is a branch on what decides that.
    #[inline]
    pub fn could_fail(&mut self, risk: impl FnOnce() -> Label) {
        if self.in_try {
            self.raised.absorb(&risk().influence());
        }
    }
}

impl Machine {
    /// Applies `decider`, which has no authors, to all that some code could have done, whether or not it ran.
    pub(super) fn settle(&mut self, decider: &Label, code: &Footprint) {
        self.settle_with(decider, decider, code);
    }

    /// `absence` is the part of `decider` that could have kept an item out of a list.
    pub(super) fn settle_with(&mut self, decider: &Label, absence: &Label, code: &Footprint) {
        if decider.is_plain() {
            return;
        }
        self.pick_variables(decider, absence, code);
        // After `if stranger_objects: print("No")`, an empty `last_answer` is the stranger's choice.
        if code.prints || code.follows {
            self.decided_prints.absorb(decider);
        }
        // After `if stranger_asks: send(…)` and a failure, the planner is told whether that line sent anything.
        if code.follows || !code.tools.is_disjoint(&self.effectful) {
            self.decided_effects.absorb(decider);
        }
        let Control { continued, broke, returned, raised, in_try, .. } = &mut self.control;
        let could_raise = *in_try || !code.raises.is_empty();
        for (could, lasting) in
            [(code.continues, continued), (code.breaks, broke), (code.returns, returned), (could_raise, raised)]
        {
            if could {
                lasting.absorb(decider);
            }
        }
    }

    /// Picks each variable that the code could have changed.
    pub(super) fn pick_variables(&mut self, decider: &Label, absence: &Label, code: &Footprint) {
        self.steps += ((code.assigns.len() + code.appends.len()) / 16) as u64;
        for &var in &code.assigns {
            if let Some(value) = self.store.relabel(var) {
                value.label.absorb(decider);
            }
        }
        for &var in &code.appends {
            let Some(value) = self.store.change_labels(var) else { continue };
            match &mut value.data {
                // Appending leaves the other items as they were, so only what is missing depends on the decider.
                Data::List(list) => Arc::make_mut(list).note_absence(absence),
                _ => value.label.absorb(decider),
            }
        }
    }

    /// The scout's view of a step that may or may not have run.
    pub(super) fn forget(&mut self, plan: &Plan, step: StepId) {
        let code = plan.footprint(step);
        for &var in code.assigns.iter().chain(&code.appends) {
            self.store.set(var, Some(Value::plain(Data::Unknown)));
        }
        self.passed_over.push(step);
    }

    /// The scout passes over steps that may or may not run. It is lost if one of them could jump.
    pub(super) fn pass_over(&mut self, plan: &Plan, steps: &[StepId]) -> Next {
        steps.iter().for_each(|&step| self.forget(plan, step));
        let jumps = |code: &Footprint| code.continues || leaves_loop(code);
        if steps.iter().any(|&step| jumps(plan.footprint(step))) { Next::Give(Err(Jump::Lost)) } else { self.unknown() }
    }

    /// The scout's result of an operation on something unknown, which inside `try` is a branch.
    pub(super) fn unknown(&self) -> Next {
        Next::Give(if self.control.in_try { Err(Jump::Lost) } else { Ok(Value::plain(Data::Unknown)) })
    }
}

pub(super) fn leaves_loop(body: &Footprint) -> bool {
    body.breaks || body.returns || !body.raises.is_empty()
}
