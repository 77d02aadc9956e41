//! Branches, loops, functions and `try`: the steps that change what later steps run under.
//!
//! Each is left in the same way whether it ends or is jumped out of, so that no way out skips a label rule.

use std::mem::replace;

use bactrian_graph::{Plan, Site, Step, StepId, Var};
use bactrian_label::Influence;

use super::arrange;
use super::control::{join_all, leaves_loop};
use crate::evaluator::{Continuation, Flow, Jump, Loop, Machine, Next, Region, Value, cost, none};
use crate::{Data, Fault};

impl Machine {
    /// An arm runs under its condition, so `if "urgent" in mail: pay(…)` is a payment that the mail decided. Whether a
    /// container is true depends on which items it has, and not on what is in them.
    pub(crate) fn branch(&mut self, condition: &Value, then: StepId, otherwise: StepId) -> Next {
        self.enter_branch([then, otherwise], condition.influence_on_shape());
        Next::Enter(if condition.data.is_true() { then } else { otherwise })
    }

    fn enter_branch(&mut self, arms: [StepId; 2], decider: Influence) {
        let branch = self.control.branch.clone();
        self.control.branch.absorb(&decider);
        self.continuations.push(Continuation::Region(Region::Branch { arms, decider, branch }));
    }

    pub(crate) fn start_loop(&mut self, plan: &Plan, step: StepId, body: StepId, over: Option<(Var, Value)>) -> Next {
        let (over, missing) = match over {
            None => (None, Influence::NONE),
            Some((var, items)) => match arrange::items(&items, self.memory.room()) {
                Ok((list, label)) => {
                    self.charge(cost::of_items(&items));
                    let missing = Influence::of(&label).join(list.absent());
                    (Some((var, list, label)), missing)
                }
                Err(fault) => return self.fail(step, fault, &items.kind()),
            },
        };
        let (turn, outer) = (Influence::NONE, self.control.set_aside());
        let around =
            join_all([self.branch_without_test(step).unwrap_or(&outer.branch), &outer.continued, &outer.broke]);
        let mut state = Box::new(Loop { step, body, over, missing, around, turn, turns: 0, outer });
        self.begin_loop(&state);
        // A loop is also one branch for each item that it could have had, even if it has none:
        //     seen = False
        //     for _ in secrets: seen = True
        //     post(seen)    # asks
        self.end_turn(plan, &mut state);
        self.next_turn(state)
    }

    /// A turn runs under what decided that its own item is there, and not under the other items. So in
    /// `for m in mails: reply(m)`, one sender has no say in the reply to another.
    pub(crate) fn next_turn(&mut self, mut state: Box<Loop>) -> Next {
        if let Some((var, list, label)) = &state.over {
            let Some(item) = list.items().get(state.turns) else { return self.end_loop(*state, Ok(none())) };
            state.turn = Influence::of(&label);
            state.turn.absorb(&item.presence);
            self.memory.set(*var, Some(item.value.clone().out_of(label)));
        }
        self.control.branch = state.around.join(&state.turn);
        self.enter_turn(state)
    }

    /// Ends a turn as if it were a branch around the loop's body. Three things decided that branch.
    fn end_turn(&mut self, plan: &Plan, state: &mut Loop) {
        let (mut turn, body) = (state.turn.take(), plan.footprint(state.body));
        // The first is whatever put this item into the list. The second is whatever kept others out, since their turns
        // would have come in between. It counts after every turn, because the body may have overwritten the variable:
        //     for word in [w for w in WORDS if w == "a" or w in secret]: last = word
        //     post(last)    # asks: "a" says that no later word is in the secret
        turn.absorb(&state.missing);
        // The third is each `continue` or `break` that could have cut the turn short:
        //     for word in WORDS:
        //         if word in secret: continue
        //         count += 1    # picked by the secret
        let jumps = self.control.continued.join(&self.control.broke);
        // A list that the body appends to gets less. What a turn appends has its presence already, and a turn that
        // appends nothing leaves the list as if its item had not been there. So `[f(m) for m in mails]` keeps the senders
        // apart. That fails if the turn could have ended the loop, since its item then keeps all later ones out:
        //     for m in mails:
        //         out.append("x"); break    # had the first mail not been there, another turn would have run
        let absence = if self.control.in_try || leaves_loop(body) { &turn } else { &state.missing };
        self.settle(&turn.join(&jumps), &absence.join(&jumps), body);
        // The loop's variable keeps its last item, which is the last because of what is missing and what broke off:
        //     for digit in range(10):
        //         if digit == secret: break
        //     post(digit)    # asks
        if let Some(value) = state.over.as_ref().and_then(|(var, ..)| self.memory.relabel(*var)) {
            value.label.pick(&turn);
            value.label.pick(&self.control.broke);
        }
        // A `continue` has no say in the next turn. A `break` has.
        self.control.continued = Influence::NONE;
    }

    /// A function runs under all of its caller's control, so `if secret: helper()` hides nothing from the calls in it.
    pub(crate) fn start_scope(&mut self, plan: &Plan, step: StepId, site: Option<Site>, args: &mut [Value]) -> Next {
        let Step::Scope { body, .. } = plan.step(step) else {
            return self.stop(step, Fault::Fatal("the plan calls a step that is not a function".into()));
        };
        self.reset_locals(plan, step, args);
        if let Some(site) = site {
            self.path.push(site.0);
        }
        let (outer, returned) = (self.control.set_aside(), self.control.returned.take());
        self.control.branch = join_all([&outer.branch, &outer.continued, &outer.broke, &returned]);
        self.continuations.push(Continuation::Region(Region::Scope { step, invoked: site.is_some(), outer, returned }));
        Next::Enter(*body)
    }

    pub(crate) fn start_try(&mut self, step: StepId, body: StepId) -> Next {
        let control = &mut self.control;
        let (branch, raised, in_try) = (control.branch.clone(), control.raised.take(), control.in_try);
        control.branch.absorb(&raised);
        control.in_try = true;
        self.continuations.push(Continuation::Region(Region::Try { step, branch, raised, in_try }));
        Next::Enter(body)
    }

    /// Whatever could have raised in the body decides between the rest of the body and the handlers:
    ///
    /// ```python
    /// try: int(page); to = "ann"
    /// except ValueError: to = "bob"    # whoever wrote the page picks `to`
    /// ```
    fn leave_try(&mut self, plan: &Plan, step: StepId, decider: Influence, flow: Flow) -> Next {
        if matches!(flow, Err(Jump::Lost)) {
            return self.pass_over_try(plan, step);
        }
        self.enter_branch([step, step], decider.clone());
        if let (Step::Try { body, handlers }, Err(Jump::Raise(raised))) = (plan.step(step), &flow)
            && let Some(kind) = raised.failure.kind
            && let Some(handler) = handlers.iter().find(|handler| handler.catches(kind))
        {
            // The handler can see how far the body got.
            self.pick_variables(&decider, &decider, plan.footprint(*body));
            let error = Value::new(Data::Error(kind, raised.failure.message.clone()), raised.label.clone());
            self.memory.set(handler.var, Some(error));
            return Next::Enter(handler.body);
        }
        Next::Give(flow)
    }

    pub(crate) fn leave(&mut self, plan: &Plan, region: Region, flow: Flow) -> Next {
        match region {
            // Both arms count, taken or not, and so does the value of `"ann" if secret else "bob"`.
            Region::Branch { arms, decider, branch } => {
                self.control.branch = branch;
                for arm in arms {
                    self.settle(&decider, &decider, plan.footprint(arm));
                }
                Next::Give(flow.map(|value| value.picked(&decider)))
            }
            Region::Loop(mut state) => {
                // A call that the user skips is a `continue`, under whatever led to the call.
                if let Err(Jump::Skip(control)) = &flow {
                    self.control.continued.absorb(control);
                }
                self.end_turn(plan, &mut state);
                self.after_turn(plan, state, flow)
            }
            // What could have returned early picks the result, and all that the rest of the function could have done:
            //     def who():
            //         if secret: return "ann"
            //         return "bob"    # picked by the secret
            Region::Scope { step, invoked, outer, returned } => {
                let decider = replace(&mut self.control.returned, returned);
                self.control.restore(outer);
                if invoked {
                    self.path.pop();
                }
                self.reset_locals(plan, step, &mut []);
                self.settle(&decider, &decider, plan.footprint(step));
                match flow {
                    Ok(value) | Err(Jump::Return(value)) => Next::Give(Ok(value.picked(&decider))),
                    Err(Jump::Lost) => self.pass_over(plan, &[step]),
                    jump => Next::Give(jump),
                }
            }
            Region::Try { step, branch, raised, in_try } => {
                let decider = replace(&mut self.control.raised, raised);
                (self.control.branch, self.control.in_try) = (branch, in_try);
                self.leave_try(plan, step, decider, flow)
            }
        }
    }
}
