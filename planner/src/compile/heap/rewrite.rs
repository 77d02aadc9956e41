//! Copies a plan's steps, so that they use references for the shared objects.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bactrian_graph::{Function, Handler, Literal, Op, Step, StepId, Var};

use super::targets;
use crate::compile::alias;
use crate::compile::draft::{Draft, Operand};
use crate::compile::error::Result;
use crate::compile::groups::{Group, Groups};
use crate::compile::infer::Types;
use crate::compile::python::Lowered;

/// A way through a whole value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Walk {
    /// Replaces each reference with its object.
    Resolve,
    /// Moves each object of a shared group into its heap.
    Store,
}

pub(super) struct Rewriter<'a> {
    pub old: &'a Draft,
    pub new: Draft,
    pub types: &'a Types,
    pub groups: &'a Groups,
    pub heaps: BTreeMap<Group, Var>,
    /// The functions that go through a value, by their direction, its group and the levels that they have left.
    pub walkers: HashMap<(Walk, Group, usize), StepId>,
    /// The operators whose result CPython would put into their left operand.
    pub in_place: HashSet<StepId>,
    /// For each step, the shared groups that it could change.
    changes: Vec<BTreeSet<Group>>,
    /// What has become of each function and each input.
    copies: HashMap<StepId, StepId>,
}

pub(super) fn rewrite(lowered: &mut Lowered, types: &Types, groups: &Groups, shared: &BTreeSet<Group>) -> Result<()> {
    let (old, mut new) = (&lowered.draft, lowered.draft.blank());
    let heaps = shared.iter().map(|&group| (group, new.temporary())).collect();
    let (mut changes, mut in_place) = (Vec::<BTreeSet<Group>>::new(), HashSet::new());
    for id in old.ids() {
        let (step, own) = (&old[id].step, targets(old, types, groups, id));
        let inner = step.children().into_iter().chain(step.invoked()).filter_map(|inner| changes.get(inner.index()));
        let all: BTreeSet<_> = inner.flatten().chain(own.iter().filter(|it| shared.contains(it))).copied().collect();
        new.spend(all.len());
        new.check_bounds()?;
        changes.push(all);
        in_place.extend(step.children().last().filter(|&&value| alias::changes_in_place(old, types, id, value)));
    }
    let (walkers, copies) = Default::default();
    let mut rewriter = Rewriter { old, new, types, groups, heaps, walkers, in_place, changes, copies };
    let root = rewriter.whole_plan(lowered.root, &lowered.imports)?;
    for input in &mut lowered.inputs {
        input.step = rewriter.copies.get(&input.step).copied().unwrap_or(input.step);
    }
    (lowered.draft, lowered.root) = (rewriter.new, root);
    Ok(())
}

impl Rewriter<'_> {
    /// The engine counts a plan's progress in its top-level statements, so those stay where they are.
    fn whole_plan(&mut self, root: StepId, imports: &[(String, Var)]) -> Result<StepId> {
        let mut steps = vec![];
        for heap in self.heaps.values().copied().collect::<Vec<_>>() {
            let empty = self.new.empty(Op::List);
            steps.push(self.new.assign(heap, empty));
        }
        for &(_, var) in imports.iter().filter(|(_, var)| self.types.variable(*var).height() > 0) {
            if self.refers(self.groups.of_variable(var)) {
                let stored = self.walk(Walk::Store, self.groups.of_variable(var), var.into());
                steps.push(self.new.assign(var, stored));
            }
        }
        let top = if let Step::Scope { body, .. } = self.old[root].step { body } else { root };
        steps.extend(self.all(&self.old[top].step.children(), Self::step)?);
        let body = self.new.add(Step::Block(steps));
        let root =
            if top == root { body } else { self.new.add(Step::Scope { parameters: vec![], locals: vec![], body }) };
        self.new.check_bounds().map(|()| root)
    }

    pub fn all(&mut self, steps: &[StepId], each: fn(&mut Self, StepId) -> Result<StepId>) -> Result<Vec<StepId>> {
        steps.iter().map(|&step| each(self, step)).collect()
    }

    /// The step's copy, whose value could be or hold a reference.
    pub fn step(&mut self, id: StepId) -> Result<StepId> {
        let outer = std::mem::replace(&mut self.new.at, self.old[id].span);
        let copy = self.copy(id)?;
        self.new.at = outer;
        self.new.check_bounds().map(|()| copy)
    }

    /// The step's copy, whose value is no reference but could hold some.
    pub fn opened(&mut self, id: StepId) -> Result<StepId> {
        let copy = self.step(id)?;
        Ok(self.open_value_of(id, copy.into()))
    }

    /// The step's copy, with no reference anywhere in its value.
    pub fn resolved(&mut self, id: StepId) -> Result<StepId> {
        let copy = self.step(id)?;
        Ok(self.walk_value_of(Walk::Resolve, id, copy.into()))
    }

    /// Runs the operands, and gives what stands for each. An operand can change an object that an earlier one gave, so
    /// none is looked up until all have run.
    pub fn operands(&mut self, operands: &[StepId], prelude: &mut Vec<StepId>) -> Result<Vec<Operand>> {
        let is_plain = |id: &StepId| matches!(self.old[*id].step, Step::Literal(_) | Step::Load(_));
        let held = operands.iter().rposition(|id| !is_plain(id)).map_or(0, |last| last + 1);
        let mut ready = vec![];
        for (position, &id) in operands.iter().enumerate() {
            ready.push(match &self.old[id].step {
                Step::Literal(literal) => literal.clone().into(),
                Step::Load(var) if position >= held => (*var).into(),
                _ => {
                    let copy = self.step(id)?;
                    self.new.hold(copy, prelude).into()
                }
            });
        }
        Ok(ready)
    }

    /// Copies a step that needs all of each operand, and gives a new value.
    pub fn outside(&mut self, id: StepId) -> Result<StepId> {
        let (mut step, mut prelude) = (self.old[id].step.clone(), vec![]);
        let operands = step.children();
        let copies = if operands.len() > 1 && operands.iter().any(|&operand| self.could_refer(operand)) {
            let ready = self.operands(&operands, &mut prelude)?;
            operands.iter().zip(ready).map(|(&id, value)| self.walk_value_of(Walk::Resolve, id, value)).collect()
        } else {
            self.all(&operands, Self::resolved)?
        };
        let slots: Vec<&mut StepId> = match &mut step {
            Step::Apply(_, operands) => operands.iter_mut().collect(),
            Step::Call { args, .. } | Step::Look { values: args, .. } => args.iter_mut().map(|(_, it)| it).collect(),
            Step::Extract { instruction, data, .. } => vec![instruction, data],
            Step::Choose { instruction, options, data, .. } => vec![instruction, options, data],
            Step::Explore { operands, .. } => operands.iter_mut().collect(),
            Step::Print(only) | Step::Follow { text: only, .. } | Step::Raise { value: only, .. } => vec![only],
            _ => vec![],
        };
        slots.into_iter().zip(copies).for_each(|(slot, copy)| *slot = copy);
        let (copy, signature) = (self.new.add(step), self.old[id].signature);
        self.new.amend(copy, |node| node.signature = signature);
        let stored = self.walk_value_of(Walk::Store, id, copy.into());
        Ok(self.new.after(prelude, stored))
    }

    fn copy(&mut self, id: StepId) -> Result<StepId> {
        let step = match &self.old[id].step {
            Step::Load(var) => {
                let copy = self.new.step(*var);
                self.copies.insert(id, copy);
                return Ok(copy);
            }
            step @ (Step::Literal(_) | Step::Break | Step::Continue) => step.clone(),
            Step::Block(steps) if self.old[id].is_deep_copy => {
                let copies = self.all(steps, Self::resolved)?;
                let copy = self.new.block(copies);
                return Ok(self.walk_value_of(Walk::Store, id, copy.into()));
            }
            Step::Block(steps) => Step::Block(self.all(steps, Self::step)?),
            Step::Assign(var, value) => Step::Assign(*var, self.step(*value)?),
            Step::Return(value) => Step::Return(self.step(*value)?),
            Step::Apply(op, operands) => return self.operation(id, op, operands),
            Step::Update { var, path, mutation, args } => return self.update(*var, path, *mutation, args),
            Step::If { condition, then, otherwise } => Step::If {
                condition: self.opened(*condition)?,
                then: self.step(*then)?,
                otherwise: self.step(*otherwise)?,
            },
            Step::For { var, items, body } if self.could_change_under(*items, *body) => {
                return self.live_loop(*var, *items, *body);
            }
            Step::For { var, items, body } => {
                Step::For { var: *var, items: self.opened(*items)?, body: self.step(*body)? }
            }
            Step::Loop { body } => Step::Loop { body: self.step(*body)? },
            Step::Scope { parameters, locals, body } => {
                let first_own = self.new.next_variable();
                let body = self.step(*body)?;
                return Ok(self.new.scope(parameters.clone(), locals.clone(), first_own, body));
            }
            Step::Invoke { site, scope, args } => {
                let args = self.all(args, Self::step)?;
                let copy = self.copies.get(scope).copied().map_or_else(|| self.step(*scope), Ok)?;
                self.copies.insert(*scope, copy);
                Step::Invoke { site: *site, scope: copy, args }
            }
            Step::Try { body, handlers } => {
                let body = self.step(*body)?;
                let copy = |handler: &Handler| Ok(Handler { body: self.step(handler.body)?, ..handler.clone() });
                Step::Try { body, handlers: handlers.iter().map(copy).collect::<Result<_>>()? }
            }
            Step::Choose { site, instruction, options, data } if self.could_refer(*options) => {
                let mut steps = vec![];
                let (operands, site) = ([*instruction, *options, *data], *site);
                let ready = self.operands(&operands, &mut steps)?;
                let mut held = vec![];
                for (id, value) in operands.into_iter().zip(ready.clone()) {
                    let value = self.walk_value_of(Walk::Resolve, id, value);
                    held.push(self.new.hold(value, &mut steps));
                }
                let (&[instruction, shown, data], Some(given)) = (&*self.new.steps(held.clone()), ready.get(1)) else {
                    return self.outside(id);
                };
                // The quarantine sees the objects, and the plan gets the reference to the one that it chose.
                let chosen = self.new.add(Step::Choose { site, instruction, options: shown, data });
                let shown = self.new.apply(Op::Chain, held.get(1).copied());
                let position = self.position_in(shown, chosen);
                let given = self.open_value_of(*options, given.clone());
                let given = self.new.apply(Op::Chain, [given]);
                let item = self.new.apply(Op::Index, [given, position]);
                return Ok(self.new.after(steps, item));
            }
            _ => return self.outside(id),
        };
        Ok(self.new.add(step))
    }

    /// `items.index(item)`
    pub fn position_in(&mut self, items: StepId, item: StepId) -> StepId {
        let none = || Operand::Literal(Literal::None);
        self.new.compute(Function::IndexOf, [items.into(), item.into(), none(), none()])
    }

    /// Whether the body could change a container that the loop goes over.
    fn could_change_under(&self, items: StepId, body: StepId) -> bool {
        match alias::view(&self.old[items].step) {
            Some((_, operands)) => operands.iter().any(|&operand| self.could_change_under(operand, body)),
            None => self.changes.get(body.index()).is_some_and(|changed| changed.contains(&self.groups.of(items))),
        }
    }

    /// A loop that takes each item from the containers as they are by then, as CPython does.
    fn live_loop(&mut self, var: Var, items: StepId, body: StepId) -> Result<StepId> {
        let (mut steps, mut held) = (vec![], HashMap::new());
        self.hold_containers(items, &mut steps, &mut held)?;
        let first = self.current_items(items, &held);
        let count = self.new.apply(Op::Len, [first]);
        let (count, position) = (self.new.hold(count, &mut steps), self.new.hold(Literal::Int(0), &mut steps));

        let (now, mut turn) = (self.current_items(items, &held), vec![]);
        let now = self.new.hold(now, &mut turn);
        let [length, same_length] = [(); 2].map(|()| self.new.apply(Op::Len, [now]));
        let is_same = self.new.compute(Function::Equal, [Operand::Step(same_length), count.into()]);
        let mut resized = self.new.stop("a container changed its size under this loop; loop over `list(...)` of it");
        if held.contains_key(&items) {
            let is_list = self.new.is_instance(now, &["#list"]);
            resized = self.new.branch(is_list, Literal::None, resized);
        }
        turn.push(self.new.branch(is_same, Literal::None, resized));
        let goes_on = self.new.compute(Function::Less, [Operand::Var(position), length.into()]);
        let leave = self.new.add(Step::Break);
        turn.push(self.new.branch(goes_on, Literal::None, leave));
        let listed = self.new.apply(Op::Chain, [now]);
        let item = self.new.apply(Op::Index, [Operand::Step(listed), position.into()]);
        let next = self.new.apply(Op::Add, [Operand::Var(position), Literal::Int(1).into()]);
        turn.extend([self.new.assign(var, item), self.new.assign(position, next), self.new.assign(now, Literal::None)]);
        turn.push(self.step(body)?);
        let body = self.new.block(turn);
        steps.push(self.new.add(Step::Loop { body }));
        Ok(self.new.block(steps))
    }

    fn hold_containers(&mut self, id: StepId, steps: &mut Vec<StepId>, held: &mut HashMap<StepId, Var>) -> Result<()> {
        if let Some((_, operands)) = alias::view(&self.old[id].step) {
            return operands.iter().try_for_each(|&operand| self.hold_containers(operand, steps, held));
        }
        let copy = self.step(id)?;
        held.insert(id, self.new.hold(copy, steps));
        Ok(())
    }

    fn current_items(&mut self, id: StepId, held: &HashMap<StepId, Var>) -> StepId {
        match (alias::view(&self.old[id].step), held.get(&id)) {
            (Some((op, operands)), _) => {
                let operands: Vec<_> = operands.iter().map(|&operand| self.current_items(operand, held)).collect();
                self.new.apply(op.clone(), operands)
            }
            (None, container) => self.open_value_of(id, container.map_or(Literal::None.into(), |&var| var.into())),
        }
    }
}
