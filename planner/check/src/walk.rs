//! One walk through a plan, which links each value to what it could be made from.
//!
//! It mirrors the engine's rules for control. It takes both arms of a branch, takes a loop's body once with links
//! back to its start, and enters a function at each call.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;

use bactrian_graph::{Footprint, Handler, Op, Step, StepId, Var};
use bactrian_planner::CompiledPlan;
use bactrian_policy::Catalogue;

use crate::graph::Link::{ComputedFrom, Is, PickedBy};
use crate::graph::{Graph, Producer, Selector, Value, nothing};
use crate::operate::each;

/// A step that the user would want to see, and its inputs on one of the ways to reach it.
pub(crate) struct Use {
    pub step: StepId,
    pub operands: Vec<Value>,
    pub control: Value,
}

/// What decided that the current step runs. Each of these only grows, until the region that it belongs to ends.
#[derive(Clone, Copy, Default)]
struct Control {
    branch: Value,
    continued: Value,
    broke: Value,
    returned: Value,
    raised: Value,
    /// The control of each call in this turn of the loop, which the user could end there by skipping the call.
    skipped: Value,
    in_try: bool,
}

struct Walk<'p> {
    plan: &'p CompiledPlan,
    catalogue: &'p Catalogue,
    graph: Graph<'p>,
    uses: Vec<Use>,
    variables: Vec<Value>,
    control: Control,
    /// For each loop, function and `try` around the current step: all that each variable has been within it. A jump
    /// can leave at any point, so that is what the variable could be afterwards.
    regions: Vec<BTreeMap<Var, Value>>,
    /// What the innermost function gives.
    result: Value,
    /// How many more steps may be visited and variables bound.
    fuel: usize,
}

pub(crate) fn walk<'p>(plan: &'p CompiledPlan, catalogue: &'p Catalogue, fuel: usize) -> (Graph<'p>, Vec<Use>) {
    let (variables, result) = (vec![nothing(); plan.variable_count()], nothing());
    let (uses, control, regions) = Default::default();
    let mut walk = Walk { plan, catalogue, graph: Graph::new(), uses, variables, control, regions, result, fuel };
    for (name, var) in plan.imports() {
        let value = walk.graph.add(Producer::Earlier(name), []);
        walk.define(*var, value);
    }
    for input in plan.inputs() {
        let value = walk.graph.add(Producer::Input(input), []);
        walk.define(input.var, value);
        walk.note(input.step, &[]);
    }
    walk.visit(plan.root());
    if walk.fuel == 0 { assume_the_worst(plan) } else { (walk.graph, walk.uses) }
}

fn assume_the_worst(plan: &CompiledPlan) -> (Graph<'_>, Vec<Use>) {
    let mut graph = Graph::new();
    let unknown = graph.add(Producer::Unknown, []);
    let (mut uses, mut pending, mut entered) = (Vec::new(), vec![plan.root()], BTreeSet::new());
    while let Some(step) = pending.pop() {
        let children = plan.step(step).children();
        match plan.step(step) {
            Step::Call { .. } | Step::Follow { .. } | Step::Look { .. } | Step::Print(_) => {
                uses.push(Use { step, operands: vec![unknown; children.len()], control: unknown });
            }
            Step::Invoke { scope, .. } if entered.insert(*scope) => pending.push(*scope),
            _ => {}
        }
        pending.extend(children.into_iter().rev());
    }
    (graph, uses)
}

fn changed(code: &Footprint) -> impl Iterator<Item = Var> {
    code.assigns.union(&code.appends).copied()
}

impl<'p> Walk<'p> {
    fn visit(&mut self, id: StepId) -> Value {
        self.fuel = self.fuel.saturating_sub(1);
        if self.fuel == 0 {
            return nothing();
        }
        stacker::maybe_grow(64 << 10, 1 << 20, || match self.plan.step(id) {
            Step::Literal(literal) => self.graph.add(Producer::Literal(literal), []),
            Step::Load(var) => self.load(*var),
            Step::Block(steps) => steps.iter().fold(nothing(), |_, &step| self.visit(step)),
            Step::If { condition, then, otherwise } => self.branch(id, *condition, [*then, *otherwise]),
            Step::For { var, items, body } => {
                let items = self.visit(*items);
                self.repeat(id, *body, Some((*var, items)))
            }
            Step::Loop { body } => self.repeat(id, *body, None),
            Step::Scope { .. } => self.scope(id, id, &[]),
            Step::Try { body, handlers } => self.attempt(id, *body, handlers),
            step => {
                let operands: Vec<_> = step.children().into_iter().map(|operand| self.visit(operand)).collect();
                self.perform(id, step, &operands)
            }
        })
    }

    fn perform(&mut self, id: StepId, step: &'p Step, operands: &[Value]) -> Value {
        let only = operands.first().copied().unwrap_or_else(nothing);
        match step {
            Step::Assign(var, _) => self.bind(*var, only, id),
            Step::Return(_) => self.graph.link(self.result, Is, only),
            Step::Raise { .. } => self.could_fail(operands),
            Step::Print(_) | Step::Look { .. } => drop(self.note(id, operands)),
            Step::Invoke { scope, .. } => return self.scope(id, *scope, operands),
            Step::Apply(Op::Construct(class), steps) => {
                self.could_fail(operands);
                let types: Vec<_> = steps.iter().map(|&step| self.plan.type_of(step)).collect();
                return self.graph.construct(class, operands, &types);
            }
            Step::Apply(op, _) => {
                if !matches!(op, Op::List | Op::Tuple | Op::Truth | Op::Not | Op::IsNone) {
                    self.could_fail(operands);
                }
                return self.graph.apply(op, operands);
            }
            Step::Update { var, path, mutation, .. } => {
                let (target, control) = (self.load(*var), self.control());
                let (path, args) = operands.split_at(path.len());
                let (changed, given) = self.graph.update(target, path, *mutation, args, control);
                self.bind(*var, changed, id);
                self.could_fail(&[operands, &[target]].concat());
                return given;
            }
            Step::Call { tool, args, optional, .. } => {
                // A call shows which arguments it leaves out, so it runs under what decided that.
                let omissible = args.iter().zip(operands).filter(|((name, _), _)| optional.contains(name));
                let branch = self.control.branch;
                if !optional.is_empty() {
                    self.control.branch = self.graph.decision(omissible.map(|(_, &value)| value).chain([branch]));
                }
                let control = self.skippable(id, operands);
                self.control.branch = branch;
                let error = self.graph.add(Producer::Error(id), []);
                self.could_fail(&[error]);
                let origin = self.catalogue.get(tool).map_or(Producer::Unknown, |tool| Producer::Result(id, tool));
                return self.graph.add(origin, each(PickedBy, operands).chain([(PickedBy, control)]));
            }
            Step::Follow { .. } => {
                self.skippable(id, operands);
                self.could_fail(operands);
            }
            Step::Extract { .. } | Step::Choose { .. } | Step::Explore { .. } => {
                self.uses.push(Use { step: id, operands: operands.to_vec(), control: nothing() });
                self.could_fail(operands);
                let (Step::Choose { .. }, &[_, options, _]) = (step, operands) else {
                    return self.graph.add(Producer::Step(id), each(ComputedFrom, operands));
                };
                let option = self.graph.part(options, Selector::Item);
                return self.graph.add(Producer::Step(id), each(PickedBy, operands).chain([(Is, option)]));
            }
            Step::Now { .. } => return self.graph.join([(ComputedFrom, nothing())]),
            // What decided a jump is settled with the region around it.
            Step::Break | Step::Continue => {}
            Step::Literal(_)
            | Step::Load(_)
            | Step::Block(_)
            | Step::If { .. }
            | Step::For { .. }
            | Step::Loop { .. }
            | Step::Scope { .. }
            | Step::Try { .. } => return self.visit(id),
        }
        nothing()
    }

    fn load(&self, var: Var) -> Value {
        self.variables.get(var.index()).copied().unwrap_or_else(nothing)
    }

    fn store(&mut self, var: Var, value: Value) -> Value {
        self.fuel = self.fuel.saturating_sub(1);
        self.variables.get_mut(var.index()).map_or_else(nothing, |slot| replace(slot, value))
    }

    fn define(&mut self, var: Var, value: Value) {
        self.store(var, value);
        if let Some(&all) = self.regions.last().and_then(|region| region.get(&var)) {
            self.graph.link(all, Is, value);
        }
    }

    /// Defines a variable, and notes its name for explanations.
    fn bind(&mut self, var: Var, value: Value, step: StepId) {
        let name = self.plan.variable_name(var);
        let value = if name == "_" { value } else { self.graph.name(value, name, step) };
        self.define(var, value);
    }

    fn control(&mut self) -> Value {
        let Control { branch, continued, broke, returned, raised, .. } = self.control;
        self.graph.decision([branch, continued, broke, returned, raised])
    }

    /// Notes a use under the current control, and gives that.
    fn note(&mut self, step: StepId, operands: &[Value]) -> Value {
        let control = self.control();
        self.uses.push(Use { step, operands: operands.to_vec(), control });
        control
    }

    fn skippable(&mut self, step: StepId, operands: &[Value]) -> Value {
        let control = self.note(step, operands);
        self.control.skipped = self.graph.decision([self.control.skipped, control]);
        control
    }

    fn could_fail(&mut self, risks: &[Value]) {
        if self.control.in_try {
            self.control.raised = self.graph.decision(risks.iter().copied().chain([self.control.raised]));
        }
    }

    /// What a branch or a loop decides from a value.
    fn condition(&mut self, step: StepId, value: Value) -> Value {
        let read = self.graph.part(value, Selector::Shape);
        self.uses.push(Use { step, operands: vec![read], control: nothing() });
        self.graph.add(Producer::Step(step), [(PickedBy, read)])
    }

    /// Has `decider` decide each jump that the code could make.
    fn settle(&mut self, decider: Value, code: &Footprint) {
        let Control { continued, broke, returned, raised, in_try, .. } = &mut self.control;
        let could_raise = *in_try || !code.raises.is_empty();
        for (could, lasting) in
            [(code.continues, continued), (code.breaks, broke), (code.returns, returned), (could_raise, raised)]
        {
            if could {
                *lasting = self.graph.decision([*lasting, decider]);
            }
        }
    }

    fn open(&mut self, variables: impl Iterator<Item = Var>) {
        let region = variables.map(|var| (var, self.graph.join([(Is, self.load(var))]))).collect();
        self.regions.push(region);
    }

    /// Goes on from any point of the innermost region.
    fn resume_anywhere(&mut self) {
        for (var, all) in self.regions.last().cloned().unwrap_or_default() {
            self.store(var, all);
        }
    }

    fn close(&mut self, decider: Value, code: &Footprint) {
        for (var, all) in self.regions.pop().unwrap_or_default() {
            self.graph.link(all, PickedBy, decider);
            self.define(var, all);
        }
        self.settle(decider, code);
    }

    fn branch(&mut self, id: StepId, condition: StepId, arms @ [then, otherwise]: [StepId; 2]) -> Value {
        let condition = self.visit(condition);
        let decider = self.condition(id, condition);
        let variables = arms.into_iter().flat_map(|arm| changed(self.plan.footprint(arm)));
        let mut others: BTreeMap<_, _> = variables.map(|var| (var, self.load(var))).collect();
        let branch = self.control.branch;
        self.control.branch = self.graph.decision([branch, decider]);
        let first = self.visit(then);
        others.iter_mut().for_each(|(&var, other)| *other = self.store(var, *other));
        let second = self.visit(otherwise);
        self.control.branch = branch;
        for (var, other) in others {
            let either = self.graph.join([(Is, other), (Is, self.load(var)), (PickedBy, decider)]);
            self.define(var, either);
        }
        arms.into_iter().for_each(|arm| self.settle(decider, self.plan.footprint(arm)));
        self.graph.join([(Is, first), (Is, second), (PickedBy, decider)])
    }

    fn repeat(&mut self, id: StepId, body: StepId, over: Option<(Var, Value)>) -> Value {
        let code = self.plan.footprint(body);
        let presence = over.map_or_else(nothing, |(_, items)| self.condition(id, items));
        self.could_fail(&[presence]);
        self.open(changed(code).chain(over.map(|(var, _)| var)));
        self.resume_anywhere();
        if let Some((var, items)) = over {
            let item = self.graph.part(items, Selector::Item);
            self.bind(var, item, id);
        }
        let outer = self.control;
        let turn = self.graph.join(each(PickedBy, &[presence, outer.branch, outer.continued, outer.broke]));
        self.control = Control { branch: turn, continued: nothing(), broke: nothing(), skipped: nothing(), ..outer };
        self.visit(body);
        let decider = self.graph.decision([presence, self.control.continued, self.control.broke, self.control.skipped]);
        self.close(decider, code);
        // What could have ended the loop in one turn decides that the next runs.
        let Control { broke, returned, raised, .. } = self.control;
        [broke, returned, raised].into_iter().for_each(|ending| self.graph.link(turn, PickedBy, ending));
        self.control = Control { returned, raised, ..outer };
        nothing()
    }

    fn scope(&mut self, caller: StepId, id: StepId, args: &[Value]) -> Value {
        let Step::Scope { parameters, locals, body } = self.plan.step(id) else { return nothing() };
        let code = self.plan.footprint(id);
        self.open(changed(code));
        locals.iter().for_each(|&local| self.define(local, nothing()));
        parameters.iter().zip(args).for_each(|(&parameter, &arg)| self.bind(parameter, arg, caller));
        let (outer, result) = (self.control, self.graph.join([]));
        let outer_result = replace(&mut self.result, result);
        let branch = self.graph.decision([outer.branch, outer.continued, outer.broke, outer.returned]);
        self.control = Control { branch, continued: nothing(), broke: nothing(), returned: nothing(), ..outer };
        let value = self.visit(*body);
        let Control { returned, raised, skipped, .. } = self.control;
        (self.control, self.result) = (Control { raised, skipped, ..outer }, outer_result);
        self.close(returned, code);
        self.graph.join([(Is, result), (Is, value), (PickedBy, returned)])
    }

    fn attempt(&mut self, id: StepId, body: StepId, handlers: &[Handler]) -> Value {
        let (code, outer) = (self.plan.footprint(id), self.control);
        self.open(changed(code));
        let branch = self.graph.decision([outer.branch, outer.raised]);
        self.control = Control { branch, raised: nothing(), in_try: true, ..outer };
        let value = self.visit(body);
        let decider = self.control.raised;
        let (result, error) = (self.graph.join([(Is, value), (PickedBy, decider)]), [(ComputedFrom, decider)]);
        let branch = self.graph.decision([outer.branch, decider]);
        self.control = Control { branch, raised: outer.raised, in_try: outer.in_try, ..self.control };
        for handler in handlers {
            if self.fuel > 0 {
                self.resume_anywhere();
            }
            let error = self.graph.join(error);
            self.define(handler.var, error);
            let value = self.visit(handler.body);
            self.graph.link(result, Is, value);
        }
        self.control.branch = outer.branch;
        self.close(decider, code);
        result
    }
}
