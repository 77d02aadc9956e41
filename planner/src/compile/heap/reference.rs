//! Making references, and looking them up.

use bactrian_graph::{Function, Literal, Mutation, Op, Site, Step, StepId, Var};

use super::rewrite::{Rewriter, Walk};
use crate::compile::draft::Operand;
use crate::compile::groups::Group;

/// A reference is the dict `{None: position}`. Each real dict of a shared group is in its heap, so none looks like that.
const REFERENCE: &str = "#reference";
/// How deep a value that holds references may be. One that holds itself has no end.
const DEEPEST: usize = 32;

impl Rewriter<'_> {
    /// Whether a value of the group could be or hold a reference.
    pub fn refers(&self, group: Group) -> bool {
        self.groups.within(group).any(|group| self.heaps.contains_key(&group))
    }

    pub fn could_refer(&self, id: StepId) -> bool {
        self.types.of(id).height() > 0 && self.refers(self.groups.of(id))
    }

    /// The value as one that can be used twice.
    pub fn keep(&mut self, value: Operand, prelude: &mut Vec<StepId>) -> Operand {
        match value {
            Operand::Step(step) => self.new.hold(step, prelude).into(),
            other => other,
        }
    }

    pub fn is_reference(&mut self, value: Operand) -> StepId {
        self.new.is_instance(value, &[REFERENCE])
    }

    pub fn position_of(&mut self, reference: Operand) -> StepId {
        self.new.apply(Op::Index, [reference, Literal::None.into()])
    }

    /// The object that the value refers to, or else the value.
    pub fn open(&mut self, group: Option<Group>, value: Operand) -> StepId {
        let Some(&heap) = group.and_then(|group| self.heaps.get(&group)) else { return self.new.step(value) };
        let mut prelude = vec![];
        let value = self.keep(value, &mut prelude);
        let (is_reference, position) = (self.is_reference(value.clone()), self.position_of(value.clone()));
        let object = self.new.apply(Op::Index, [Operand::Var(heap), position.into()]);
        let opened = self.new.branch(is_reference, object, value);
        self.new.after(prelude, opened)
    }

    /// Likewise, for what a step of the old plan gives.
    pub fn open_value_of(&mut self, id: StepId, value: Operand) -> StepId {
        self.open(self.could_refer(id).then(|| self.groups.of(id)), value)
    }

    /// A reference to the value, if it is a new object of a shared group. Otherwise it gives the value.
    pub fn store(&mut self, group: Option<Group>, value: Operand) -> StepId {
        let Some(&heap) = group.and_then(|group| self.heaps.get(&group)) else { return self.new.step(value) };
        let (mut prelude, mut steps) = (vec![], vec![]);
        let is_mutable = match &value {
            Operand::Step(id) if let Step::Apply(Op::Construct(class), _) = &self.new[*id].step => {
                !class.traits.is_frozen
            }
            Operand::Step(id) => matches!(self.new[*id].step, Step::Apply(Op::List | Op::Dict, _)),
            _ => false,
        };
        let value = self.keep(value, &mut prelude);
        let position = self.new.apply(Op::Len, [heap]);
        let position = self.new.hold(position, &mut steps);
        let object = self.new.step(value.clone());
        steps.push(self.new.append(heap, object));
        let reference = self.new.apply(Op::Dict, [Operand::from(Literal::None), position.into()]);
        let mut stored = self.new.after(steps, reference);
        // The test reads the whole value, so it would join the labels of all the objects' contents.
        if !is_mutable {
            let is_mutable = self.new.is_instance(value.clone(), &["#mutable"]);
            stored = self.new.branch(is_mutable, stored, value);
        }
        self.new.after(prelude, stored)
    }

    pub fn walk_value_of(&mut self, walk: Walk, id: StepId, value: Operand) -> StepId {
        if self.could_refer(id) { self.walk(walk, self.groups.of(id), value) } else { self.new.step(value) }
    }

    pub fn walk(&mut self, walk: Walk, group: Group, value: Operand) -> StepId {
        self.walk_down(walk, group, value, DEEPEST)
    }

    fn walk_down(&mut self, walk: Walk, group: Group, value: Operand, levels: usize) -> StepId {
        let Some(inside) = self.groups.inside(group).filter(|&inside| self.refers(inside)) else {
            return if walk == Walk::Store { self.store(Some(group), value) } else { self.open(Some(group), value) };
        };
        let args = vec![self.new.step(value)];
        let scope = match self.walkers.get(&(walk, group, levels)) {
            Some(&scope) => scope,
            None => self.walker(walk, [group, inside], levels),
        };
        self.walkers.insert((walk, group, levels), scope);
        self.new.add(Step::Invoke { site: Site(self.new.spare_site), scope, args })
    }

    /// The function that goes through a value of one group, whose items are of the other.
    fn walker(&mut self, walk: Walk, [group, inside]: [Group; 2], levels: usize) -> StepId {
        let (value, mut steps) = (self.new.temporary(), vec![]);
        if walk == Walk::Resolve {
            let object = self.open(Some(group), value.into());
            steps.push(self.new.assign(value, object));
        }
        let rebuilt = match levels.checked_sub(1) {
            Some(below) => self.rebuild(value, |this, item| this.walk_down(walk, inside, item.into(), below)),
            None => self.new.stop(&format!("a shared value holds itself, or is over {DEEPEST} levels deep")),
        };
        let has_items = self.new.is_instance(value, &["#list", "#dict", "#tuple"]);
        steps.push(self.new.branch(has_items, rebuilt, Literal::None));
        let result = self.store((walk == Walk::Store).then_some(group), value.into());
        let body = self.new.after(steps, result);
        self.new.scope(vec![value], vec![value], value, body)
    }

    /// The list of what `each` makes of each item.
    pub fn map(&mut self, items: StepId, each: impl FnOnce(&mut Self, Var) -> StepId) -> StepId {
        let (empty, item, mut steps) = (self.new.empty(Op::List), self.new.temporary(), vec![]);
        let list = self.new.hold(empty, &mut steps);
        let made = each(self, item);
        let body = self.new.append(list, made);
        steps.push(self.new.add(Step::For { var: item, items, body }));
        self.new.after(steps, list)
    }

    /// Replaces each item of the list or tuple, or each value of the dict, that is in the variable. Its class stays.
    fn rebuild(&mut self, var: Var, each: impl FnOnce(&mut Self, Var) -> StepId) -> StepId {
        let (is_dict, values) = (self.new.is_instance(var, &["#dict"]), self.new.apply(Op::Values, [var]));
        let (items, mut steps) = (self.new.branch(is_dict, values, var), vec![]);
        let items = self.map(items, each);
        let items = self.new.hold(items, &mut steps);

        let pairs = self.new.apply(Op::Zip, [var, items]);
        let of_dict = self.new.update(var, Mutation::Update, [pairs]);
        let of_list =
            vec![self.new.update(var, Mutation::Clear, [items; 0]), self.new.update(var, Mutation::Extend, [items])];
        let of_list = self.new.block(of_list);
        let (plain, named) = (self.new.apply(Op::ToTuple, [items]), self.new.compute(Function::Remake, [var, items]));
        let is_named = self.new.is_instance(var, &["#marked"]);
        let tuple = self.new.branch(is_named, named, plain);
        let of_tuple = self.new.assign(var, tuple);
        let [is_dict, is_list] = ["#dict", "#list"].map(|class| self.new.is_instance(var, &[class]));
        let of_others = self.new.branch(is_list, of_list, of_tuple);
        steps.push(self.new.branch(is_dict, of_dict, of_others));
        self.new.block(steps)
    }
}
