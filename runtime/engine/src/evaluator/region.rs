//! Branches, loops, functions and `try`: the steps that change what later steps run under.
//!
//! Each is left in the same way whether it ends or is jumped out of, so that no way out skips a label rule.

use std::mem::take;
use std::sync::Arc;

use bactrian_planner::{Exception, Plan, Site, Step, StepId, Var};
use bactrian_policy::Label;

use super::control::leaves_loop;
use super::{Flow, Jump, Machine, Next, Task, arrange, none};
use crate::value::{Data, List, Value};

/// A region that is being run, with the parts of the control around it that it has set aside.
#[derive(Clone)]
pub(super) enum Region {
    Branch { arms: [StepId; 2], decider: Label, branch: Label },
    Loop(Box<Loop>),
    Scope { step: StepId, invoked: bool, branch: Label, continued: Label, broke: Label, returned: Label },
    Try { step: StepId, branch: Label, raised: Label, in_try: bool },
}

#[derive(Clone)]
pub(super) struct Loop {
    step: StepId,
    body: StepId,
    /// The loop's variable, its items, and the label around them.
    over: Option<(Var, Arc<List>, Label)>,
    /// The bytes of the items, which stay in memory for as long as the loop runs.
    held: usize,
    /// What decided the order of the items, and which are missing.
    missing: Label,
    /// What decided that the current turn runs.
    turn: Label,
    turns: usize,
    branch: Label,
    continued: Label,
    broke: Label,
}

impl Region {
    /// The code that runs again, if this is a loop.
    pub(super) fn repeats(&self) -> Option<StepId> {
        if let Self::Loop(state) = self { Some(state.body) } else { None }
    }
}

impl Machine {
    /// Whether a `try` around the current step has a handler for this class.
    pub fn catches(&self, kind: Exception) -> bool {
        self.tasks.iter().rev().any(|task| match task {
            Task::Region(Region::Try { step, .. }) if let Step::Try { handlers, .. } = self.plan.step(*step) => {
                handlers.iter().any(|handler| handler.catches(kind))
            }
            _ => false,
        })
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.tasks.iter().any(|task| matches!(task, Task::Region(Region::Loop(_))))
    }

    pub(super) fn branch(&mut self, plan: &Plan, condition: &Value, then: StepId, otherwise: StepId) -> Next {
        if condition.is_unknown() {
            return self.pass_over(plan, &[then, otherwise]);
        }
        self.enter_branch([then, otherwise], condition.influence_on_shape());
        Next::Enter(if condition.data.is_true() { then } else { otherwise })
    }

    fn enter_branch(&mut self, arms: [StepId; 2], decider: Label) {
        let branch = self.control.branch.clone();
        self.control.branch.absorb(&decider);
        self.tasks.push(Task::Region(Region::Branch { arms, decider, branch }));
    }

    pub(super) fn start_loop(&mut self, plan: &Plan, step: StepId, body: StepId, over: Option<(Var, Value)>) -> Next {
        let (over, missing) = match over {
            None => (None, Label::default()),
            Some((_, items)) if items.is_unknown() => return self.pass_over(plan, &[step]),
            Some((var, items)) => match arrange::items(&items, self.store.room()) {
                Ok((list, label)) => {
                    self.charge(arrange::cost_of_items(&items));
                    let missing = label.influence().join(list.absent());
                    (Some((var, list, label)), missing)
                }
                Err(fault) => return self.fail(step, fault, &items.kind()),
            },
        };
        let held = over.as_ref().map_or(0, |(_, list, _)| Data::List(list.clone()).size());
        self.store.hold(held);
        let control = &mut self.control;
        let (branch, continued, broke) =
            (control.branch.clone(), take(&mut control.continued), take(&mut control.broke));
        let turn = Label::default();
        let mut state = Box::new(Loop { step, body, over, held, missing, turn, turns: 0, branch, continued, broke });
        self.path.push(0);
        // A loop is also one branch for each item that it could have had.
        self.end_turn(plan, &mut state);
        self.next_turn(state)
    }

    fn next_turn(&mut self, mut state: Box<Loop>) -> Next {
        if let Some((var, list, label)) = &state.over {
            let Some(item) = list.items().get(state.turns) else {
                self.end_loop(*state);
                return Next::Give(Ok(none()));
            };
            state.turn = label.influence();
            state.turn.absorb(&item.presence);
            self.store.set(*var, Some(item.value.clone().out_of(label)));
        }
        self.control.branch = Label::join_all([&state.branch, &state.continued, &state.broke, &state.turn]);
        if let Some(position) = self.path.last_mut() {
            *position = state.turns.try_into().unwrap_or(u32::MAX);
        }
        state.turns += 1;
        let body = state.body;
        self.tasks.push(Task::Region(Region::Loop(state)));
        Next::Enter(body)
    }

    fn end_turn(&mut self, plan: &Plan, state: &mut Loop) {
        let (mut turn, body) = (take(&mut state.turn), plan.footprint(state.body));
        turn.absorb(&state.missing);
        let jumps = self.control.continued.join(&self.control.broke);
        // What a turn appends has its presence already. A turn that appends nothing leaves a list as if its item had not
        // been there, unless it could have ended the loop.
        let absence = if self.control.in_try || leaves_loop(body) { &turn } else { &state.missing };
        self.settle_with(&turn.join(&jumps), &absence.join(&jumps), body);
        if let Some(value) = state.over.as_ref().and_then(|(var, ..)| self.store.relabel(*var)) {
            value.label.absorb(&turn);
            value.label.absorb(&self.control.broke);
        }
        self.control.continued = Label::default();
    }

    fn end_loop(&mut self, state: Loop) {
        self.store.release(state.held);
        self.path.pop();
        (self.control.branch, self.control.continued, self.control.broke) =
            (state.branch, state.continued, state.broke);
    }

    fn leave_turn(&mut self, plan: &Plan, mut state: Box<Loop>, flow: Flow) -> Next {
        if let Err(Jump::Skip(control)) = &flow {
            self.control.continued.absorb(control);
        }
        self.end_turn(plan, &mut state);
        let step = state.step;
        match flow {
            Ok(_) | Err(Jump::Continue | Jump::Skip(_)) => self.next_turn(state),
            Err(Jump::Lost) if !self.control.in_try && !leaves_loop(plan.footprint(state.body)) => {
                self.forget(plan, state.body);
                self.next_turn(state)
            }
            Err(jump) => {
                self.end_loop(*state);
                match jump {
                    Jump::Break => Next::Give(Ok(none())),
                    Jump::Lost => self.pass_over(plan, &[step]),
                    jump => Next::Give(Err(jump)),
                }
            }
        }
    }

    pub(super) fn start_scope(&mut self, plan: &Plan, step: StepId, site: Option<Site>, args: &mut [Value]) -> Next {
        let Step::Scope { parameters, body, .. } = plan.step(step) else {
            return self.fatal(step, "the plan calls a step that is not a function");
        };
        self.unbind_locals(plan, step);
        for (&parameter, arg) in parameters.iter().zip(args) {
            self.store.set(parameter, Some(super::take(arg)));
        }
        self.path.extend(site.map(|site| site.0));
        let control = &mut self.control;
        let (continued, broke, returned) =
            (take(&mut control.continued), take(&mut control.broke), take(&mut control.returned));
        let branch = control.branch.clone();
        control.branch = Label::join_all([&branch, &continued, &broke, &returned]);
        self.tasks.push(Task::Region(Region::Scope {
            step,
            invoked: site.is_some(),
            branch,
            continued,
            broke,
            returned,
        }));
        Next::Enter(*body)
    }

    fn unbind_locals(&mut self, plan: &Plan, scope: StepId) {
        if let Step::Scope { locals, .. } = plan.step(scope) {
            self.steps += (locals.len() / 16) as u64;
            for &local in locals {
                self.store.set(local, None);
            }
        }
    }

    pub(super) fn start_try(&mut self, step: StepId, body: StepId) -> Next {
        let control = &mut self.control;
        let (branch, raised, in_try) = (control.branch.clone(), take(&mut control.raised), control.in_try);
        control.branch.absorb(&raised);
        control.in_try = true;
        self.tasks.push(Task::Region(Region::Try { step, branch, raised, in_try }));
        Next::Enter(body)
    }

    /// Whatever could have raised in the body decides between the rest of the body and the handlers.
    fn leave_try(&mut self, plan: &Plan, step: StepId, decider: Label, flow: Flow) -> Next {
        if matches!(flow, Err(Jump::Lost)) {
            return self.pass_over(plan, &[step]);
        }
        self.enter_branch([step, step], decider.clone());
        if let (Step::Try { body, handlers }, Err(Jump::Raise(failure))) = (plan.step(step), &flow)
            && let Some(kind) = failure.kind
            && let Some(handler) = handlers.iter().find(|handler| handler.catches(kind))
        {
            // The handler can see how far the body got.
            self.pick_variables(&decider, &decider, plan.footprint(*body));
            let error = Value::new(Data::Error(kind, failure.message.clone()), failure.label.clone());
            self.store.set(handler.var, Some(error));
            return Next::Enter(handler.body);
        }
        Next::Give(flow)
    }

    pub(super) fn leave(&mut self, plan: &Plan, region: Region, flow: Flow) -> Next {
        match region {
            Region::Branch { arms, decider, branch } => {
                self.control.branch = branch;
                arms.into_iter().for_each(|arm| self.settle(&decider, plan.footprint(arm)));
                Next::Give(flow.map(|value| value.out_of(&decider)))
            }
            Region::Loop(state) => self.leave_turn(plan, state, flow),
            Region::Scope { step, invoked, branch, continued, broke, returned } => {
                let decider = std::mem::replace(&mut self.control.returned, returned);
                (self.control.branch, self.control.continued, self.control.broke) = (branch, continued, broke);
                self.path.truncate(self.path.len().saturating_sub(invoked.into()));
                self.unbind_locals(plan, step);
                self.settle(&decider, plan.footprint(step));
                match flow {
                    Ok(value) | Err(Jump::Return(value)) => Next::Give(Ok(value.out_of(&decider))),
                    Err(Jump::Lost) => self.pass_over(plan, &[step]),
                    jump => Next::Give(jump),
                }
            }
            Region::Try { step, branch, raised, in_try } => {
                let decider = std::mem::replace(&mut self.control.raised, raised);
                (self.control.branch, self.control.in_try) = (branch, in_try);
                self.leave_try(plan, step, decider, flow)
            }
        }
    }
}
