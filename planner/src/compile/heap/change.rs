//! Changes to objects that could be in a heap.

use bactrian_graph::{Literal, Mutation, Op, Step, StepId, Var};

use super::rewrite::{Rewriter, Walk};
use crate::compile::draft::Operand;
use crate::compile::error::Result;

/// A change whose operands have run.
struct Change<'a> {
    var: Var,
    path: &'a [Operand],
    mutation: Mutation,
    /// Each argument's old step, and its value.
    args: &'a [(StepId, Operand)],
}

impl Rewriter<'_> {
    pub fn update(&mut self, var: Var, path: &[StepId], mutation: Mutation, args: &[StepId]) -> Result<StepId> {
        if !self.refers(self.groups.of_variable(var)) && !args.iter().any(|&arg| self.could_refer(arg)) {
            let (path, args) = (self.all(path, Self::step)?, self.all(args, Self::step)?);
            return Ok(self.new.add(Step::Update { var, path, mutation, args }));
        }
        let mut steps = vec![];
        let mut ready = self.operands(&[path, args].concat(), &mut steps)?;
        let args: Vec<_> = args.iter().copied().zip(ready.split_off(path.len())).collect();
        let change = Change { var, path: &ready, mutation, args: &args };
        let made = self.make(&change, path.len());
        Ok(self.new.after(steps, made))
    }

    /// Makes the change in the object that lies this many keys down its path.
    ///
    /// What a shared object holds is shared too, if anything changes it. So only the end of a path can be in a heap.
    /// For `+=` that is the list that grows, or else the container whose item is replaced.
    fn make(&mut self, change: &Change, depth: usize) -> StepId {
        let adds = matches!(change.mutation, Mutation::AddAssign { .. });
        let has_next = adds && depth > 0 && depth == change.path.len();
        let Some(&heap) = self.groups.target(change.var, depth).and_then(|group| self.heaps.get(&group)) else {
            return if has_next { self.make(change, depth - 1) } else { self.mutate(change.var, change.path, change) };
        };
        let (to_object, beyond) = change.path.split_at(depth);
        let (mut object, mut steps) = (self.new.step(change.var), vec![]);
        for (level, key) in to_object.iter().enumerate() {
            let container = self.open(self.groups.target(change.var, level), object.into());
            object = self.new.apply(Op::Index, [container.into(), key.clone()]);
        }
        let (object, mut in_heap) = (self.new.hold(object, &mut steps), vec![]);
        let position = self.position_of(object.into());
        let position = self.new.hold(position, &mut in_heap);
        let made = self.mutate(heap, &[&[position.into()], beyond].concat(), change);
        let in_heap = self.new.after(in_heap, made);
        let otherwise = if has_next {
            self.make(change, depth - 1)
        } else if adds && change.path.is_empty() {
            self.mutate(change.var, &[], change)
        } else {
            // This fails as the change would. Only the library can have given an object that is in no heap.
            let fails = self.mutate(object, beyond, change);
            let stop = self.new.stop("this object cannot be changed; change a copy of it");
            self.new.block(vec![fails, stop])
        };
        let is_reference = self.is_reference(object.into());
        let made = self.new.branch(is_reference, in_heap, otherwise);
        self.new.after(steps, made)
    }

    fn mutate(&mut self, var: Var, path: &[Operand], change: &Change) -> StepId {
        let target = self.groups.target(change.var, change.path.len());
        let items = target.and_then(|target| self.groups.inside(target)).filter(|&items| self.refers(items));
        let mut args = vec![];
        for (id, value) in change.args.iter().cloned() {
            args.push(match change.mutation {
                Mutation::Extend | Mutation::AddAssign { .. } | Mutation::Reorder => self.open_value_of(id, value),
                Mutation::Update => self.entries(id, value),
                Mutation::Remove => self.walk_value_of(Walk::Resolve, id, value),
                _ => self.new.step(value),
            });
        }
        let update = |this: &mut Self, mutation, args| {
            let path = this.new.steps(path.to_vec());
            this.new.add(Step::Update { var, path, mutation, args })
        };
        let (Mutation::Remove, Some(items), &[item]) = (change.mutation, items, &*args) else {
            return update(self, change.mutation, args);
        };
        // A list finds the item by comparing objects, and not their references.
        let mut steps = vec![];
        let item = self.new.hold(item, &mut steps);
        let [tested, list] = [(); 2].map(|()| self.new.read(var, path));
        let list = self.map(list, |this, each| this.walk(Walk::Resolve, items, each.into()));
        let [wanted, member] = [item, item].map(|item| self.new.step(item));
        let position = self.position_in(list, wanted);
        let (popped, of_set) =
            (update(self, Mutation::Pop, vec![position]), update(self, Mutation::Remove, vec![member]));
        let of_list = self.new.after(vec![popped], Literal::None);
        let is_list = self.new.is_instance(tested, &["#list"]);
        let removed = self.new.branch(is_list, of_list, of_set);
        self.new.after(steps, removed)
    }
}
