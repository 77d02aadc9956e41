//! Which step runs next, and which rule it goes to.

use bactrian_graph::{Exception, Mutation, Op, Plan, Step, StepId, Var};
use smallvec::SmallVec;

use super::code::{Code, Form, is_sum};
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

    #[inline]
    pub(super) fn check_steps(&mut self, id: StepId) -> Result<(), Next> {
        if self.steps > self.step_limit { Err(self.stop(id, Fault::bound("steps", self.step_limit))) } else { Ok(()) }
    }

    fn enter(&mut self, code: &Code, id: StepId) -> Next {
        if !matches!(code.form(id), Form::Indirect) {
            return self.evaluate(code, id).map_or_else(|next| next, |value| Next::Give(Ok(value)));
        }
        self.steps += 1;
        if let Err(next) = self.check_steps(id) {
            return next;
        }
        match code.plan.step(id) {
            Step::Block(_) => self.continue_block(&code.plan, id, 0),
            _ => self.gather(code, id, 0),
        }
    }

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
    fn gather(&mut self, code: &Code, id: StepId, mut done: usize) -> Next {
        let step = code.plan.step(id);
        while let Some(operand) = operand(step, done) {
            let value = match code.form(operand) {
                Form::Indirect => Err(Next::Enter(operand)),
                _ => self.evaluate(code, operand),
            };
            match value {
                Ok(value) => self.memory.push(value),
                Err(next) => {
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
    fn update(&mut self, id: StepId, var: Var, depth: usize, mutation: Mutation, operands: &[Value]) -> Next {
        let Some(target) = self.memory.take(var) else { return self.unbound(id, var) };
        if target.is_unknown() || operands.iter().any(Value::is_unknown) {
            self.memory.set(var, Some(Value::literal(Data::Unknown)));
            return self.unknown();
        }
        self.charge_copy(&target.data);
        self.charge(cost::of_mutation(mutation, &target, operands));
        self.mutate(id, (var, target), mutation, operands.split_at(depth.min(operands.len())))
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

/// The `n`th step that is evaluated before `step` is performed.
fn operand(step: &Step, n: usize) -> Option<StepId> {
    let nth = |steps: &[StepId]| steps.get(n).copied();
    match step {
        Step::Assign(_, only)
        | Step::If { condition: only, .. }
        | Step::For { items: only, .. }
        | Step::Return(only)
        | Step::Raise { value: only, .. }
        | Step::Print(only)
        | Step::Follow { text: only, .. } => nth(&[*only]),
        Step::Apply(_, args) | Step::Invoke { args, .. } => nth(args),
        Step::Update { path, args, .. } => path.iter().chain(args).nth(n).copied(),
        Step::Explore { operands, .. } => nth(operands),
        Step::Call { args, .. } | Step::Look { values: args, .. } => args.get(n).map(|(_, arg)| *arg),
        Step::Extract { instruction, data, .. } => nth(&[*instruction, *data]),
        Step::Choose { instruction, options, data, .. } => nth(&[*instruction, *options, *data]),
        Step::Literal(_)
        | Step::Load(_)
        | Step::Block(_)
        | Step::Loop { .. }
        | Step::Break
        | Step::Continue
        | Step::Scope { .. }
        | Step::Try { .. }
        | Step::Now { .. } => None,
    }
}
