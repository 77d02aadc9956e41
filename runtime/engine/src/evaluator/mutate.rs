//! The label rule of each change to a list, dict or set.
//!
//! An append gives the new item the control as its presence. Any other change picks the whole container by whatever
//! said where the change goes; what decided *whether* it happens picks the variable when that branch is left.

use std::sync::Arc;

use bactrian_planner::{Exception, Mutation, Op, StepId, Var};
use bactrian_policy::Label;

use super::operate::{self, missing_key, no_method, out_of_range, position};
use super::{Machine, Next, arrange, none};
use crate::fault::{Fault, Room};
use crate::value::{CELL, Data, Item, List, Table, Value};

struct Change<'a> {
    mutation: Mutation,
    args: &'a [Value],
    control: Label,
    room: Room,
}

impl Machine {
    /// `operands` are `depth` keys that lead into the variable, and then the mutation's arguments.
    pub(super) fn update(
        &mut self,
        id: StepId,
        var: Var,
        depth: usize,
        mutation: Mutation,
        operands: &[Value],
    ) -> Next {
        let Some(mut target) = self.store.take(var) else { return self.unbound(id, var) };
        if target.is_unknown() || operands.iter().any(Value::is_unknown) {
            self.store.set(var, Some(Value::plain(Data::Unknown)));
            return self.unknown();
        }
        let (path, args) = operands.split_at(depth.min(operands.len()));
        self.charge(cost(mutation, &target, operands));
        let risk = match (mutation, &target.data) {
            (Mutation::Append, _) if path.is_empty() => target.kind(),
            _ => Value::deep_of(std::iter::once(&target).chain(operands)),
        };
        let change = Change { mutation, args, control: self.control.label(), room: self.store.room() };
        let result = change.at(&mut target, path).and_then(|given| self.store.admit(&target).map(|()| given));
        self.store.set(var, Some(target));
        self.conclude(id, result, || risk, Label::default)
    }
}

impl Change<'_> {
    fn at(&self, target: &mut Value, path: &[Value]) -> Result<Value, Fault> {
        let [key, rest @ ..] = path else { return self.make(target) };
        let inside = |part: &mut Value| self.at(part, rest);
        target.pick(&key.deep());
        if matches!(target.data, Data::List(_) | Data::Tuple(_)) {
            target.pick(&target.shape());
        }
        let given = match &mut target.data {
            Data::List(items) | Data::Tuple(items) => {
                let position = position("list", items.len(), &key.data)?;
                Arc::make_mut(items).change(position, inside).ok_or_else(|| out_of_range(target.data.class()))?
            }
            Data::Dict(dict) => {
                key.data.check_hashable()?;
                Arc::make_mut(dict).change(&key.data, inside).ok_or_else(|| missing_key(&key.data, self.room))?
            }
            other => Err(Fault::type_error(format!("'{}' object is not subscriptable", other.class()))),
        };
        Ok(given?.out_of(&target.label))
    }

    fn make(&self, target: &mut Value) -> Result<Value, Fault> {
        if let (Mutation::AddAssign { shared }, [added]) = (self.mutation, self.args) {
            match (&mut target.data, &added.data) {
                (Data::List(_), _) if shared => {
                    return Err(Fault::Fatal(
                        "`+=` would change a list that has a second name; write `x = x + …`".into(),
                    ));
                }
                (Data::List(_), _) => {}
                (Data::Str(text), Data::Str(more)) => {
                    self.room.for_bytes(text.len().saturating_add(more.len()))?;
                    Arc::make_mut(text).push_str(more);
                    target.label = target.label.join(&added.label).computed();
                    return Ok(none());
                }
                _ => {
                    *target = operate::apply(&Op::Add, &[target.clone(), added.clone()], self.room)?;
                    return Ok(none());
                }
            }
        }
        let (shape, deep) = (target.influence_on_shape(), target.influence_on_all());
        let Value { data, label } = target;
        let given = match data {
            Data::List(items) => self.in_list(Arc::make_mut(items), label, &shape, &deep),
            Data::Dict(dict) => self.in_dict(Arc::make_mut(dict), label, &shape),
            Data::Set(set) => self.in_set(Arc::make_mut(set), label),
            _ => Ok(None),
        };
        given?.ok_or_else(|| match self.mutation {
            Mutation::SetItem => {
                Fault::type_error(format!("'{}' object does not support item assignment", data.class()))
            }
            mutation => no_method(data, &format!("{mutation:?}").to_lowercase()),
        })
    }

    /// Like its two neighbours, this gives `None` for a mutation that the container does not have.
    fn in_list(
        &self,
        items: &mut List,
        label: &mut Label,
        shape: &Label,
        deep: &Label,
    ) -> Result<Option<Value>, Fault> {
        if !self.mutation.only_appends() {
            label.absorb(shape);
        }
        match (self.mutation, self.args) {
            (Mutation::Append, [item]) => items.push(Item { presence: self.control.clone(), value: item.clone() }),
            (Mutation::Extend | Mutation::AddAssign { .. }, [more]) => {
                let (more, around) = arrange::items(more, self.room)?;
                items.extend(&more, &around, &self.control);
            }
            (Mutation::SetItem, [index, item]) => {
                label.absorb(&index.influence_on_all());
                let position = position("list", items.len(), &index.data)?;
                items.change(position, |old| *old = item.clone()).ok_or_else(|| out_of_range("list"))?;
            }
            (Mutation::Insert, [index, item]) => {
                label.absorb(&index.influence_on_all());
                index.data.as_int().ok_or_else(|| arrange::not_an_integer(&index.data))?;
                items.insert(position("list", items.len(), &index.data).unwrap_or(0), item.clone().into());
            }
            (Mutation::Pop, [] | [_]) => {
                let index = self.args.first().cloned().unwrap_or_else(|| Value::plain(Data::Int(-1)));
                label.absorb(&index.influence_on_all());
                let item =
                    items.remove(position("list", items.len(), &index.data)?).ok_or_else(|| out_of_range("list"))?;
                return Ok(Some(item.out_of(label)));
            }
            (Mutation::Remove, [item]) => {
                label.absorb(&deep.join(&item.influence_on_all()));
                let position = items.data().position(|other| *other == item.data);
                items.remove(position.ok_or_else(|| Fault::value_error("list.remove(x): x not in list"))?);
            }
            (Mutation::Clear, []) => *items = List::default(),
            (Mutation::Reorder, [order]) => {
                let (ordered, around) = arrange::items(order, self.room)?;
                (*items, *label) = (Arc::unwrap_or_clone(ordered), around);
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }

    fn in_dict(&self, dict: &mut Table, label: &mut Label, shape: &Label) -> Result<Option<Value>, Fault> {
        let plain = Label::default();
        match (self.mutation, self.args) {
            (Mutation::SetItem, [key, value]) => arrange::set_key(dict, label, key.clone(), &plain, value.clone())?,
            (Mutation::SetDefault, [key, default]) => {
                label.absorb(&shape.join(&key.influence_on_all()));
                if dict.get(&key.data).is_none() {
                    dict.insert(key.clone(), &plain, default.clone())?;
                }
                return Ok(dict.get(&key.data).map(|entry| entry.value.clone().out_of(label)));
            }
            (Mutation::Pop, [key, default @ ..]) => {
                label.absorb(&shape.join(&key.influence_on_all()));
                key.data.check_hashable()?;
                let value = dict.remove(&key.data).map(|value| value.out_of(label));
                let value = value.or_else(|| Some(default.first()?.clone().picked(label)));
                return value.map(Some).ok_or_else(|| missing_key(&key.data, self.room));
            }
            (Mutation::Update, others) => {
                others.iter().try_for_each(|from| arrange::set_keys(dict, label, from, self.room))?
            }
            (Mutation::Clear, []) => {
                label.absorb(shape);
                *dict = Table::default();
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }

    fn in_set(&self, set: &mut Table, label: &mut Label) -> Result<Option<Value>, Fault> {
        match (self.mutation, self.args) {
            (Mutation::Add, [item]) => set.insert(item.clone(), &Label::default(), none())?,
            (Mutation::Update, others) => {
                others.iter().try_for_each(|items| arrange::add_items(set, items, self.room))?
            }
            (Mutation::Remove | Mutation::Discard, [item]) => {
                label.absorb(&item.influence_on_all());
                item.data.check_hashable()?;
                if set.remove(&item.data).is_none() && self.mutation == Mutation::Remove {
                    return Err(missing_key(&item.data, self.room));
                }
            }
            (Mutation::Pop, []) if set.len() == 0 => {
                return Err(Fault::Raise(Exception::KeyError, "'pop from an empty set'".into()));
            }
            (Mutation::Pop, []) => {
                return Err(Fault::Fatal("`pop` takes an arbitrary item from a set; use `min` or `sorted`".into()));
            }
            (Mutation::Clear, []) => {
                label.absorb(set.absent());
                *set = Table::default();
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }
}

/// The bytes that a change works through.
fn cost(mutation: Mutation, target: &Value, operands: &[Value]) -> usize {
    let bytes = |values: &[Value]| values.iter().map(|value| value.data.size()).fold(0, usize::saturating_add);
    match (mutation, operands) {
        (Mutation::Append | Mutation::SetItem | Mutation::SetDefault, [keys @ .., _]) => bytes(keys),
        (Mutation::Pop, []) => 0,
        (Mutation::Insert | Mutation::Pop | Mutation::Discard, _) => target.data.size() / CELL,
        (Mutation::Remove, _) => target.data.size(),
        _ => bytes(operands),
    }
}
