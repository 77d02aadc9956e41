//! Which step runs next, and which rule it goes to.

use bactrian_graph::{Exception, Mutation, Op, Plan, Step, StepId, Var};
use smallvec::SmallVec;

use super::code::{Code, Form, is_sum, operand};
use super::value::Value;
use super::{Continuation, Flow, Jump, Machine, Next, Region, Stop, cost, none, rules, take, validate};
use crate::Data;
use crate::fault::{Fault, Room};

impl Machine {
    /// Runs until something is needed from outside, taking its steps from `fuel`.
    pub fn run(&mut self, fuel: &mut u64) -> Stop {
        let (code, start) = (self.code.clone(), self.steps);
        let no_reply = || Fault::Fatal("the engine was run with no reply to its request".into());
        let mut next = self.next.take().unwrap_or_else(|| self.stop(code.plan.root(), no_reply()));
        let stop = loop {
            if self.steps - start >= *fuel {
                self.next = Some(next);
                break Stop::Tired;
            }
            next = match next {
                Next::Enter(step) => self.enter(&code, step),
                // A plan stops where it stands, so that `end` can tell how far it got.
                Next::Give(Err(Jump::Raise(raised))) if !raised.failure.kind.is_some_and(|it| self.catches(it)) => {
                    break self.stop_by(*raised);
                }
                Next::Give(Err(Jump::Skip(_))) if !self.is_in_loop() => break Stop::Skipped,
                Next::Give(flow) => match self.continuations.pop() {
                    Some(waiting) => self.resume(&code, waiting, flow),
                    None => break Stop::Done,
                },
                Next::Print(text, label) => {
                    self.next = Some(Next::Give(Ok(none())));
                    break Stop::Printed(text, label);
                }
                Next::Request(wanted) => break Stop::Wants(*wanted),
                Next::Look(step) => break Stop::Looked(code.plan.line(step)),
            };
        };
        *fuel = fuel.saturating_sub(self.steps - start);
        stop
    }

    #[cold]
    pub(super) fn out_of_steps(&mut self, id: StepId) -> Next {
        self.stop(id, Fault::bound("steps", self.step_limit))
    }

    fn enter(&mut self, code: &Code, id: StepId) -> Next {
        // Before a direct step too, since a loop's whole body may be a literal.
        if self.steps >= self.step_limit {
            return self.out_of_steps(id);
        }
        let form = code.form(id);
        if form.is_direct() {
            return self.evaluate(code, id);
        }
        self.steps += 1;
        match (form, code.plan.step(id)) {
            (&Form::Simple(first, second), _) => self.enter_simple(code, id, first, second),
            (_, Step::Block(_)) => self.continue_block(&code.plan, id, 0),
            _ => self.gather(code, id, 0),
        }
    }

    fn enter_simple(&mut self, code: &Code, id: StepId, first: StepId, second: Option<StepId>) -> Next {
        let failure = match (self.evaluate(code, first), second) {
            (Next::Give(Ok(only)), None) => return self.perform(&code.plan, id, &mut [only]),
            (Next::Give(Ok(first)), Some(second)) => match self.evaluate(code, second) {
                Next::Give(Ok(second)) => return self.perform(&code.plan, id, &mut [first, second]),
                failure => failure,
            },
            (failure, _) => failure,
        };
        self.continuations.push(Continuation::Operands(id, 0));
        failure
    }

    #[inline]
    fn resume(&mut self, code: &Code, waiting: Continuation, flow: Flow) -> Next {
        match (waiting, flow) {
            (Continuation::Region(region), flow) => self.leave(&code.plan, region, flow),
            (Continuation::Block(id, done), Ok(_)) => self.continue_block(&code.plan, id, done),
            (Continuation::Operands(id, done), Ok(value)) => {
                self.memory.push(value);
                self.gather(code, id, done + 1)
            }
            (Continuation::Operands(_, done), jump) => {
                self.memory.pop(done);
                Next::Give(jump)
            }
            (Continuation::Head(id, head), Ok(sum)) => self.prepend(&code.plan, id, head, sum),
            (Continuation::Block(..) | Continuation::Reply(..) | Continuation::Head(..), flow) => Next::Give(flow),
        }
    }

    #[inline]
    fn continue_block(&mut self, plan: &Plan, id: StepId, done: usize) -> Next {
        match plan.step(id) {
            Step::Block(steps) if let Some(&step) = steps.get(done) => {
                // However its last step ends, so does the block.
                if done + 1 < steps.len() {
                    self.continuations.push(Continuation::Block(id, done + 1));
                }
                Next::Enter(step)
            }
            _ => Next::Give(Ok(none())),
        }
    }

    /// Evaluates a step's next operand, or performs the step once it has them all.
    #[inline(never)]
    fn gather(&mut self, code: &Code, id: StepId, mut done: usize) -> Next {
        let step = code.plan.step(id);
        while let Some(operand) = operand(step, done) {
            match if code.form(operand).is_direct() { self.evaluate(code, operand) } else { Next::Enter(operand) } {
                Next::Give(Ok(value)) => self.memory.push(value),
                next => {
                    self.continuations.push(Continuation::Operands(id, done));
                    return next;
                }
            }
            done += 1;
        }
        if let Step::Apply(op, _) = step
            && is_sum(op)
        {
            return self.add(&code.plan, id, op, done);
        }
        let (mut stack, first) = self.memory.lend(done);
        let next = self.perform(&code.plan, id, stack.get_mut(first..).unwrap_or_default());
        self.memory.give_back(stack, first);
        next
    }

    fn perform(&mut self, plan: &Plan, id: StepId, operands: &mut [Value]) -> Next {
        let mut only = || operands.first_mut().map_or_else(none, take);
        match plan.step(id) {
            Step::Assign(var, _) => {
                self.memory.set(*var, Some(only()));
                Next::Give(Ok(none()))
            }
            Step::If { then, otherwise, .. } => match only() {
                condition if condition.is_unknown() => self.pass_over(plan, &[*then, *otherwise]),
                condition => self.branch(&condition, *then, *otherwise),
            },
            Step::For { var, body, .. } => match only() {
                items if items.is_unknown() => self.pass_over(plan, &[id]),
                items => self.start_loop(plan, id, *body, Some((*var, items))),
            },
            Step::Loop { body } => self.start_loop(plan, id, *body, None),
            Step::Scope { .. } => self.start_scope(plan, id, None, operands),
            Step::Invoke { site, scope, .. } => self.start_scope(plan, *scope, Some(*site), operands),
            Step::Try { body, .. } => self.start_try(id, *body),
            Step::Break => Next::Give(Err(Jump::Break)),
            Step::Continue => Next::Give(Err(Jump::Continue)),
            Step::Return(_) => Next::Give(Err(Jump::Return(only()))),
            Step::Raise { .. } => self.raise(id, only()),
            Step::Print(_) => self.print(only()),
            Step::Look { .. } => self.look(id, operands),
            Step::Apply(op, _) => self.apply_to(id, op, operands),
            Step::Update { var, path, mutation, .. } => self.update(id, *var, path.len(), *mutation, operands),
            Step::Call { site, .. }
            | Step::Extract { site, .. }
            | Step::Choose { site, .. }
            | Step::Explore { site, .. }
            | Step::Follow { site, .. }
            | Step::Now { site } => self.request(plan, id, *site, operands.iter_mut().map(take).collect()),
            Step::Literal(_) | Step::Load(_) | Step::Block(_) => Next::Enter(id),
        }
    }

    pub(super) fn apply_to(&mut self, id: StepId, op: &Op, operands: &[Value]) -> Next {
        self.apply(id, op, &operands.iter().collect::<SmallVec<[_; 4]>>())
    }

    pub(super) fn apply(&mut self, id: StepId, op: &Op, args: &[&Value]) -> Next {
        if args.iter().any(|arg| arg.is_unknown()) {
            return self.unknown();
        }
        let op = if !self.converts && matches!(op, Op::Construct(_)) { &Op::Dict } else { op };
        let result = apply(op, args, self.memory.room());
        self.charge(cost::of_operation(op, args, result.as_ref().ok().map(|value| &value.data)));
        self.conclude_operation(id, op, args, result)
    }

    /// `operands` are `depth` keys that lead into the variable, and then the mutation's arguments.
    fn update(&mut self, id: StepId, var: Var, depth: usize, mutation: Mutation, operands: &mut [Value]) -> Next {
        let Some(target) = self.memory.get(var) else { return self.unbound(id, var) };
        if target.is_unknown() || self.memory.is_too_costly(&target.data) || operands.iter().any(Value::is_unknown) {
            self.memory.set(var, Some(Value::literal(Data::Unknown)));
            return self.unknown();
        }
        let (copy, work) = (cost::of_change(&target.data), cost::of_mutation(mutation, target, operands));
        self.charge_copy(copy);
        self.charge(work);
        self.mutate(id, var, mutation, operands.split_at_mut(depth.min(operands.len())))
    }

    /// Whether a `try` around the current step has a handler for this class.
    pub fn catches(&self, kind: Exception) -> bool {
        self.continuations.iter().rev().any(|waiting| match waiting {
            Continuation::Region(Region::Try { step, .. })
                if let Step::Try { handlers, .. } = self.plan.step(*step) =>
            {
                handlers.iter().any(|handler| handler.catches(kind))
            }
            _ => false,
        })
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.continuations.iter().any(|waiting| matches!(waiting, Continuation::Region(Region::Loop(_))))
    }

    /// Unbinds a function's variables, and gives the first ones these values.
    pub(super) fn reset_locals(&mut self, plan: &Plan, scope: StepId, args: &mut [Value]) {
        let Step::Scope { parameters, locals, .. } = plan.step(scope) else { return };
        self.charge_variables(locals.len());
        for &local in locals {
            self.memory.set(local, None);
        }
        for (&parameter, arg) in parameters.iter().zip(args) {
            self.memory.set(parameter, Some(take(arg)));
        }
    }
}

#[inline]
fn apply(op: &Op, args: &[&Value], room: Room) -> Result<Value, Fault> {
    if let bytes @ 1.. = cost::working_memory(op, args) {
        room.for_work(bytes)?;
    }
    match op {
        Op::Construct(class) => validate::construct(class, args, room),
        _ => rules::apply(op, args, room),
    }
}

/// The result of an operation on values that the plan itself wrote.
pub fn apply_to_literals(op: &Op, args: Vec<Data>, room: Room) -> Result<Data, Fault> {
    let args: Vec<_> = args.into_iter().map(Value::literal).collect();
    Ok(apply(op, &Vec::from_iter(&args), room)?.data)
}
