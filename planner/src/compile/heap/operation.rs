//! Operations on values that could be references.

use bactrian_graph::{Class, FieldType, Function, Literal, Mutation, Op, Step, StepId};

use super::rewrite::{Rewriter, Walk};
use crate::compile::draft::Operand;
use crate::compile::error::{Result, refuse};
use crate::compile::groups::Group;

impl Rewriter<'_> {
    pub fn operation(&mut self, id: StepId, op: &Op, operands: &[StepId]) -> Result<StepId> {
        let (group, inside) = (self.groups.of(id), self.groups.inside(self.groups.of(id)));
        match op {
            Op::Compute(Function::Sum | Function::FromKeys) if self.passes_on_references(id, op, operands) => {
                let message = "this would copy objects that are also changed through another name";
                return refuse(self.old[id].span, message, "Use a comprehension.");
            }
            Op::Compute(Function::IsInstance | Function::ClassName) => {}
            Op::Compute(_) | Op::Exception(_) => return self.outside(id),
            _ => {}
        }
        let mut steps = vec![];
        let ready = if operands.len() > 1 && operands.iter().any(|&operand| self.could_refer(operand)) {
            self.operands(operands, &mut steps)?
        } else {
            self.all(operands, Self::step)?.into_iter().map(Operand::Step).collect()
        };
        let left = ready
            .first()
            .cloned()
            .filter(|_| self.in_place.contains(&id) && operands.first().is_some_and(|&it| self.could_refer(it)));
        let (mut op, mut copies) = (op.clone(), vec![]);
        for (position, (&operand, value)) in operands.iter().zip(ready).enumerate() {
            copies.push(match (&mut op, position) {
                (Op::Construct(class), _) if converts(class, position) => {
                    self.check_conversion(class, position, operand)?;
                    self.walk_value_of(Walk::Resolve, operand, value)
                }
                // A reference is no key, as its object would be none.
                (Op::List | Op::Tuple | Op::Dict | Op::Construct(_) | Op::IsNone, _)
                | (Op::Index | Op::Get | Op::Extreme { .. }, 1..) => self.new.step(value),
                (Op::In, 0) => self.walk_value_of(Walk::Resolve, operand, value),
                (Op::In, _) => self.searched(operand, value),
                (Op::ToDict, _) => self.entries(operand, value),
                (Op::Sorted { keyed } | Op::Extreme { keyed, .. }, 0) => self.with_keys(operand, value, keyed),
                _ => self.open_value_of(operand, value),
            });
        }
        let mut result = self.new.apply(op.clone(), copies);
        if !self.could_refer(id) {
            return Ok(self.new.after(steps, result));
        }
        for (key, walk) in made_inside(&op) {
            let whole = self.new.hold(result, &mut steps);
            let part = self.new.apply(Op::Index, [Operand::Var(whole), key.clone().into()]);
            let part = match inside.filter(|_| walk) {
                Some(inside) => self.walk(Walk::Store, inside, part.into()),
                None => self.store(inside, part.into()),
            };
            steps.push(self.new.update(whole, Mutation::SetItem, [Operand::Literal(key), part.into()]));
            result = self.new.step(whole);
        }
        let result = match (op, left) {
            (Op::Index | Op::Field(_) | Op::Get | Op::Extreme { .. }, _) => result,
            (_, Some(left)) => self.put_in_place(group, left, result),
            _ => self.store(Some(group), result.into()),
        };
        Ok(self.new.after(steps, result))
    }

    fn passes_on_references(&self, id: StepId, op: &Op, operands: &[StepId]) -> bool {
        match (op, operands) {
            (Op::Compute(Function::FromKeys), &[_, value]) => self.could_refer(value),
            (_, &[_, start]) => {
                let inside = self.groups.inside(self.groups.of(id));
                self.types.of(start).is("list") && inside.is_some_and(|inside| self.refers(inside))
            }
            _ => false,
        }
    }

    /// pydantic copies the containers that it checks, but keeps the instances in them.
    fn check_conversion(&self, class: &Class, position: usize, value: StepId) -> Result<()> {
        let keeps = class.fields.get(position / 2).is_some_and(|field| keeps_objects(&field.ty));
        if keeps && self.could_refer(value) && !self.is_new(value) {
            let message = format!("`{}` is given an object that is also changed through another name", class.name);
            return refuse(self.old[value].span, message, "Make the class a `@dataclass`, or build new objects.");
        }
        Ok(())
    }

    /// Whether nothing else can hold any part of the step's value.
    fn is_new(&self, id: StepId) -> bool {
        match &self.old[id].step {
            Step::Apply(Op::List | Op::Tuple | Op::Dict | Op::Construct(_), items) => {
                items.iter().all(|&item| self.is_new(item))
            }
            Step::Apply(Op::Compute(_), _) | Step::Call { .. } | Step::Extract { .. } => true,
            _ => self.types.of(id).height() == 0,
        }
    }

    /// The right side of `in`. Of a dict or a set only the keys are read.
    fn searched(&mut self, id: StepId, value: Operand) -> StepId {
        if !self.could_refer(id) {
            return self.new.step(value);
        }
        let mut steps = vec![];
        let value = self.keep(value, &mut steps);
        let [tested, table] = [(); 2].map(|()| self.open_value_of(id, value.clone()));
        let (is_row, row) =
            (self.new.is_instance(tested, &["#list", "#tuple"]), self.walk_value_of(Walk::Resolve, id, value));
        let searched = self.new.branch(is_row, row, table);
        self.new.after(steps, searched)
    }

    /// A dict, or pairs, each of which could be a list.
    pub fn entries(&mut self, id: StepId, value: Operand) -> StepId {
        let (entries, pair) = (self.open_value_of(id, value), self.groups.inside(self.groups.of(id)));
        if !self.could_refer(id) || !pair.is_some_and(|pair| self.heaps.contains_key(&pair)) {
            return entries;
        }
        let mut steps = vec![];
        let entries = self.new.hold(entries, &mut steps);
        let (is_dict, items) = (self.new.is_instance(entries, &["#dict"]), self.new.step(entries));
        let pairs = self.map(items, |this, item| this.open(pair, item.into()));
        let either = self.new.branch(is_dict, entries, pairs);
        self.new.after(steps, either)
    }

    /// What is sorted. If its keys could hold references, each item gets a key that holds none.
    fn with_keys(&mut self, id: StepId, value: Operand, keyed: &mut bool) -> StepId {
        let items = self.open_value_of(id, value);
        let keys = (0..=usize::from(*keyed)).try_fold(self.groups.of(id), |outer, _| self.groups.inside(outer));
        let Some(keys) = keys.filter(|&keys| self.could_refer(id) && self.refers(keys)) else { return items };
        let has_keys = std::mem::replace(keyed, true);
        self.map(items, |this, item| {
            let [key, item] = [0, 1].map(|at| match has_keys {
                true => this.new.apply(Op::Index, [Operand::Var(item), Literal::Int(at).into()]),
                false => this.new.step(item),
            });
            let key = this.walk(Walk::Resolve, keys, key.into());
            this.new.apply(Op::Tuple, [key, item])
        })
    }

    /// `left |= …`: the result replaces the object that `left` refers to, if it is a reference.
    fn put_in_place(&mut self, group: Group, left: Operand, result: StepId) -> StepId {
        let Some(&heap) = self.heaps.get(&group) else { return result };
        let mut steps = vec![];
        let result = self.new.hold(result, &mut steps);
        let (is_reference, position) = (self.is_reference(left.clone()), self.position_of(left.clone()));
        let put = self.new.update(heap, Mutation::SetItem, [Operand::Step(position), result.into()]);
        let (same, other) = (self.new.after(vec![put], left), self.store(Some(group), result.into()));
        let either = self.new.branch(is_reference, same, other);
        self.new.after(steps, either)
    }
}

/// Whether this operand of a constructor is a value that it converts.
fn converts(class: &Class, position: usize) -> bool {
    position % 2 == 1 && class.fields.get(position / 2).is_some_and(|field| field.ty != FieldType::Any)
}

fn keeps_objects(ty: &FieldType) -> bool {
    matches!(ty, FieldType::Any | FieldType::Class(_)) || ty.parts().into_iter().any(keeps_objects)
}

/// The keys under which an operation's result has objects that it made, and whether all within those is new too.
fn made_inside(op: &Op) -> Vec<(Literal, bool)> {
    match op {
        Op::Unpack { star: Some(star), .. } => vec![(Literal::Int(*star as i64), false)],
        Op::Construct(class) => {
            let holds = |ty: &FieldType| !ty.only_checks() && !ty.parts().is_empty();
            class.fields.iter().filter(|it| holds(&it.ty)).map(|it| (Literal::Str(it.name.clone()), true)).collect()
        }
        _ => vec![],
    }
}
