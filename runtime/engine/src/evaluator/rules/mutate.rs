//! The label rule of each change to a list, dict or set.
//!
//! An append gives the new item the control as its presence. Any other change picks the whole container by whatever
//! said where the change goes; what decided *whether* it happens picks the variable when that branch is left.

use std::sync::Arc;

use bactrian_graph::{Mutation, Op, StepId, Var};
use bactrian_label::{Influence, Label};

use super::position::of_change;
use super::{arrange, operate};
use crate::Data;
use crate::evaluator::value::Item;
use crate::evaluator::{List, Machine, Next, Table, Value, none, take};
use crate::fault::{Fault, Room};
use crate::library::error::{self, out_of_range};
use crate::library::{missing_key, position};

/// The keys that lead into a variable, and the arguments of the change that is made there.
type Operands<'a> = (&'a mut [Value], &'a mut [Value]);
/// What a change gives. It is `None` if the container has no such change.
type Given = Result<Option<Value>, Fault>;

struct Change<'a> {
    mutation: Mutation,
    args: &'a mut [Value],
    control: Influence,
    room: Room,
}

impl Machine {
    /// Changes the value of a variable that has one.
    #[inline]
    pub(crate) fn mutate(&mut self, id: StepId, var: Var, mutation: Mutation, (path, args): Operands) -> Next {
        let (control, in_try, mut risk) = (self.control.all(), self.control.in_try, Label::LITERAL);
        let result = self.memory.change(var, |target, room| {
            let mut change = Change { mutation, args, control, room };
            if in_try {
                risk = change.risk(target, path);
            }
            let result = change.at(target, path).and_then(|given| room.admit(&target.data).map(|()| given));
            // Outside `try`, a failure ends the plan. The target has by then lost no label, and gained only those of
            // the operands and the control, which the ending gets anyway.
            if !in_try && result.is_err() {
                risk = change.risk(target, path);
            }
            result
        });
        match result {
            Some(result) => self.conclude(id, result, || risk, &[]),
            None => self.unbound(id, var),
        }
    }
}

impl Change<'_> {
    /// What decides whether it fails. `out.append(secret)` can fail only because of what `out` is.
    fn risk(&self, target: &Value, path: &[Value]) -> Label {
        match self.mutation {
            Mutation::Append if path.is_empty() => target.kind(),
            _ => Value::deep_of([target].into_iter().chain(path).chain(&*self.args)),
        }
    }

    /// Each key on the way picks all of its container, since the parts that stay show where the change went:
    ///
    /// ```python
    /// rows[secret].append("x")
    /// post(len(rows[0]))    # asks
    /// ```
    ///
    /// The part is changed with its container's label, or a row of branches could spell anything there:
    ///
    /// ```python
    /// for bit in page.bits:
    ///     if bit: draft["to"] += "a"
    ///     else: draft["to"] += "b"
    /// send(to=draft["to"])    # asks
    /// ```
    fn at(&mut self, target: &mut Value, path: &[Value]) -> Result<Value, Fault> {
        let [key, rest @ ..] = path else { return self.make(target) };
        target.label.pick(&of_change(target, key));
        let room = self.room;
        let inside = |part: &mut Value| {
            part.label.absorb(&target.label);
            self.at(part, rest)
        };
        let given = match &mut target.data {
            Data::List(items) | Data::Tuple(items) => {
                let position = position("list", items.len(), &key.data)?;
                Arc::make_mut(items).change(position, inside).ok_or_else(|| out_of_range(target.data.class()))?
            }
            Data::Dict(dict) => {
                key.data.check_hashable()?;
                Arc::make_mut(dict).change(&key.data, inside).ok_or_else(|| missing_key(&key.data, room))?
            }
            other => Err(error::not_subscriptable(other)),
        };
        Ok(given?.out_of(&target.label))
    }

    /// An item is appended because of the control, and because the target is a list:
    ///
    /// ```python
    /// try: page.rows.append("a")    # had the page given a string, the loop would have no turn
    /// except AttributeError: pass
    /// for row in page.rows: pay(row)    # asks
    /// ```
    fn make(&mut self, target: &mut Value) -> Result<Value, Fault> {
        let kind = target.influence_on_kind();
        if let (Mutation::Append, [item], Data::List(items)) = (self.mutation, &mut *self.args, &mut target.data) {
            Arc::make_mut(items).push(Item { presence: self.control.join(&kind), value: take(item) });
            return Ok(none());
        }
        if let (Mutation::AddAssign { shared }, [added]) = (self.mutation, &*self.args) {
            match (&mut target.data, &added.data) {
                (Data::List(_), _) if shared => return Err(error::shared_list()),
                (Data::List(_), _) => {}
                // As `text = text + more`, without the copy.
                (Data::Str(text), Data::Str(more)) => {
                    self.room.for_bytes(text.len().saturating_add(more.len()))?;
                    text.push_str(more);
                    target.label = target.label.join(&added.label).computed();
                    return Ok(none());
                }
                _ => {
                    *target = operate::apply(&Op::Add, &[&*target, added], self.room)?.picked(&kind);
                    return Ok(none());
                }
            }
        }
        if let (Mutation::SetItem, [key, _]) = (self.mutation, &*self.args) {
            target.label.pick(&of_change(target, key));
        }
        // An append has no use for the shape, and only `remove` compares the items.
        let shape = if self.mutation.only_appends() { Influence::NONE } else { target.influence_on_shape() };
        let deep = if self.mutation == Mutation::Remove { target.influence_on_all() } else { Influence::NONE };
        let Value { data, label } = target;
        let given = match data {
            Data::List(items) => self.in_list(Arc::make_mut(items), label, self.control.join(&kind), &shape, &deep),
            Data::Dict(dict) => self.in_dict(Arc::make_mut(dict), label, &shape),
            Data::Set(set) => self.in_set(Arc::make_mut(set), label),
            _ => Ok(None),
        };
        given?.ok_or_else(|| error::no_mutation(data, self.mutation))
    }

    /// A change at a position picks the list by the index, and by whatever decided the positions:
    ///
    /// ```python
    /// names = ["ann", "bob"]; names.pop(secret)
    /// post(names[0])    # asks
    /// ```
    fn in_list(
        &self,
        items: &mut List,
        label: &mut Label,
        why: Influence,
        shape: &Influence,
        deep: &Influence,
    ) -> Given {
        label.pick(shape);
        match (self.mutation, &*self.args) {
            (Mutation::Extend | Mutation::AddAssign { .. }, [more]) => {
                let (more, around) = arrange::items(more, self.room)?;
                self.room.for_work(more.contents.size.saturating_add(items.contents.size))?;
                arrange::extend(items, &more, &around, &why);
            }
            (Mutation::SetItem, [index, item]) => {
                let position = position("list", items.len(), &index.data)?;
                items.change(position, |old| *old = item.clone()).ok_or_else(|| out_of_range("list"))?;
            }
            (Mutation::Insert, [index, item]) => {
                label.pick(&index.influence_on_all());
                index.data.as_int().ok_or_else(|| error::not_an_integer(&index.data))?;
                items.insert(position("list", items.len(), &index.data).unwrap_or(0), item.clone().into());
            }
            (Mutation::Pop, [] | [_]) => {
                let index = self.args.first().cloned().unwrap_or_else(|| Value::literal(Data::Int(-1)));
                label.pick(&index.influence_on_all());
                let item =
                    items.remove(position("list", items.len(), &index.data)?).ok_or_else(|| out_of_range("list"))?;
                return Ok(Some(item.out_of(label)));
            }
            // Every item is compared, so each has a say in which one goes.
            (Mutation::Remove, [item]) => {
                label.pick(&deep.join(&item.influence_on_all()));
                let position = items.data().position(|other| *other == item.data);
                items.remove(position.ok_or_else(|| Fault::value_error("list.remove(x): x not in list"))?);
            }
            (Mutation::Clear, []) => items.clear(),
            // `sort` and `reverse`, which are given the list in its new order, with its labels.
            (Mutation::Reorder, [order]) => {
                let (ordered, around) = arrange::items(order, self.room)?;
                (*items, *label) = (Arc::unwrap_or_clone(ordered), around);
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }

    /// What `setdefault` and `pop` give, and leave, depends on the key and on which keys are there.
    fn in_dict(&self, dict: &mut Table, label: &mut Label, shape: &Influence) -> Given {
        match (self.mutation, &*self.args) {
            (Mutation::SetItem, [key, value]) => {
                arrange::set_key(dict, label, key.clone(), &Influence::NONE, value.clone())?
            }
            (Mutation::SetDefault, [key, default]) => {
                label.pick(&shape.join(&key.influence_on_all()));
                if let Some(value) = dict.value(&key.data) {
                    return Ok(Some(value.out_of(label)));
                }
                arrange::insert(dict, key.clone(), &Influence::NONE, default.clone())?;
                return Ok(dict.value(&key.data).map(|value| value.out_of(label)));
            }
            (Mutation::Pop, [key, default @ ..]) => {
                label.pick(&shape.join(&key.influence_on_all()));
                key.data.check_hashable()?;
                let value = dict.remove(&key.data).map(|value| value.out_of(label));
                let value = value.or_else(|| Some(default.first()?.clone().picked(&label)));
                return value.map(Some).ok_or_else(|| missing_key(&key.data, self.room));
            }
            (Mutation::Update, others) => {
                others.iter().try_for_each(|from| arrange::set_keys(dict, label, from, self.room))?
            }
            (Mutation::Clear, []) => {
                label.pick(shape);
                dict.clear();
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }

    /// After `seen.discard(secret)`, what is left in the set shows the secret.
    fn in_set(&self, set: &mut Table, label: &mut Label) -> Given {
        match (self.mutation, &*self.args) {
            (Mutation::Add, [item]) => arrange::insert(set, item.clone(), &Influence::NONE, none())?,
            (Mutation::Update, others) => {
                others.iter().try_for_each(|items| arrange::add_items(set, items, self.room))?
            }
            (Mutation::Remove | Mutation::Discard, [item]) => {
                label.pick(&item.influence_on_all());
                item.data.check_hashable()?;
                if set.remove(&item.data).is_none() && self.mutation == Mutation::Remove {
                    return Err(missing_key(&item.data, self.room));
                }
            }
            (Mutation::Pop, []) => return Err(error::pop_from_set(set.len())),
            (Mutation::Clear, []) => {
                label.pick(set.absent());
                set.clear();
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }
}
