//! The control, and what a decision does to the code that it passed over.

use std::sync::Arc;

use bactrian_graph::Footprint;
use bactrian_label::Influence;

use crate::Data;
use crate::evaluator::Machine;

/// A jump that was *not* taken still decides that later steps run, for as far as the jump would have gone. So each
/// kind of jump has an influence that lasts that long.
///
/// ```python
/// for digit in range(10):
///     if digit == secret: break
///     post(digit)    # asks: the last digit that is posted gives the secret away
/// ```
#[derive(Clone)]
pub struct Control {
    /// The conditions around the current step.
    pub(super) branch: Influence,
    /// What could have ended this turn of the innermost loop.
    pub(super) continued: Influence,
    /// What could have ended the innermost loop.
    pub(super) broke: Influence,
    /// What could have ended the innermost function.
    pub(super) returned: Influence,
    /// What could have ended the innermost `try` body, or else the plan.
    pub(super) raised: Influence,
    pub in_try: bool,
}

/// The parts of the control that a loop or a function sets aside while it runs.
#[derive(Clone)]
pub struct Outer {
    pub(super) branch: Influence,
    pub(super) continued: Influence,
    pub(super) broke: Influence,
}

/// What has decided, so far, the things that outlast a plan.
#[derive(Clone)]
pub struct Decided {
    /// Whether a call with an effect is made.
    pub(super) effects: Influence,
    /// Whether something is printed.
    pub(super) prints: Influence,
    /// Where the plan stops, beyond its control: its failure, and how far its followed texts got.
    pub(super) ending: Influence,
}

impl Decided {
    pub const NOTHING: Self = Self { effects: Influence::NONE, prints: Influence::NONE, ending: Influence::NONE };
}

impl Control {
    pub fn under(branch: &Influence) -> Self {
        let [continued, broke, returned, raised] = [Influence::NONE; 4];
        Self { branch: branch.clone(), continued, broke, returned, raised, in_try: false }
    }

    /// All that decided that the current step runs.
    #[inline]
    pub fn all(&self) -> Influence {
        join_all([&self.branch, &self.continued, &self.broke, &self.returned, &self.raised])
    }

    pub(super) fn set_aside(&mut self) -> Outer {
        Outer { branch: self.branch.clone(), continued: self.continued.take(), broke: self.broke.take() }
    }

    pub fn restore(&mut self, outer: Outer) {
        (self.branch, self.continued, self.broke) = (outer.branch, outer.continued, outer.broke);
    }
}

impl Machine {
    /// Applies `decider` to all that some code could have done, whether or not it ran. `absence` is the part of it that
    /// could have kept an item out of a list.
    pub(super) fn settle(&mut self, decider: &Influence, absence: &Influence, code: &Footprint) {
        if decider.is_none() {
            return;
        }
        self.pick_variables(decider, absence, code);
        // After `if stranger_objects: print("No")`, an empty `last_answer` is the stranger's choice.
        if code.prints || code.follows {
            self.decided.prints.absorb(decider);
        }
        // After `if stranger_asks: send(…)` and a failure, the planner is told whether that line sent anything.
        if code.follows || code.tools.iter().any(|tool| self.effectful.contains(tool)) {
            self.decided.effects.absorb(decider);
        }
        // After `if secret: return`, the rest of the function runs only because the secret is false. So for each jump.
        if code.continues {
            self.control.continued.absorb(decider);
        }
        if code.breaks {
            self.control.broke.absorb(decider);
        }
        if code.returns {
            self.control.returned.absorb(decider);
        }
        // Inside `try`, any operation is a jump that could have been taken.
        if self.control.in_try || !code.raises.is_empty() {
            self.control.raised.absorb(decider);
        }
    }

    /// Picks each variable that the code could have changed. A value that stayed says as much as one that changed:
    ///
    /// ```python
    /// flag = False
    /// if secret: flag = True
    /// post(flag)    # asks, whichever way the branch went
    /// ```
    pub(super) fn pick_variables(&mut self, decider: &Influence, absence: &Influence, code: &Footprint) {
        self.charge_variables(code.assigns.len() + code.appends.len());
        for &var in &code.assigns {
            if let Some(value) = self.memory.relabel(var) {
                value.label.pick(decider);
            }
        }
        for &var in &code.appends {
            let Some(value) = self.memory.change_labels(var) else { continue };
            match &mut value.data {
                // Appending leaves the other items as they were, so only what is missing depends on the decider.
                Data::List(list) => Arc::make_mut(list).note_absence(absence),
                _ => value.label.pick(decider),
            }
        }
    }
}

#[inline]
pub fn join_all<const N: usize>(parts: [&Influence; N]) -> Influence {
    let mut all = Influence::NONE;
    for part in parts {
        all.absorb(part);
    }
    all
}

#[inline]
pub fn leaves_loop(body: &Footprint) -> bool {
    body.breaks || body.returns || !body.raises.is_empty()
}
