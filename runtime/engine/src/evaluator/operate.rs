//! The label rule of each pure operation.
//!
//! The library's functions have none of their own: they see no labels, and what they return is computed from all that
//! they were given. Only the operations that pick or arrange existing values do better.

use std::sync::Arc;

use bactrian_planner::{Exception, Op, StepId};
use bactrian_policy::Label;

use super::{Machine, Next, arrange, construct, order};
use crate::fault::{Fault, Room};
use crate::library;
use crate::value::{Data, Table, Value};

impl Machine {
    pub(super) fn apply(&mut self, id: StepId, op: &Op, args: &[Value]) -> Next {
        if args.iter().any(Value::is_unknown) {
            return self.unknown();
        }
        let op = if !self.converts && matches!(op, Op::Construct(_)) { &Op::Dict } else { op };
        let result = apply(op, args, self.store.room());
        self.charge(cost(op, args, result.as_ref().ok()));
        self.conclude(id, result, || risk(op, args), || Value::deep_of(args))
    }
}

pub fn apply(op: &Op, args: &[Value], room: Room) -> Result<Value, Fault> {
    let computed = |data| Value::computed(data, args);
    match (op, args) {
        (Op::Compute(function), [a, b]) => library::call(*function, &[&a.data, &b.data], room).map(computed),
        (Op::Compute(function), _) => {
            library::call(*function, &args.iter().map(|arg| &arg.data).collect::<Vec<_>>(), room).map(computed)
        }
        (Op::Exception(kind), _) => {
            let render = if *kind == Exception::KeyError { library::repr } else { library::text };
            let message = args.first().map(|message| render(&message.data, room)).transpose()?;
            Ok(computed(Data::Error(*kind, Arc::new(message.unwrap_or_default()))))
        }
        (Op::Fail(kind), _) => Err(Fault::Raise(*kind, String::new())),

        (Op::Len, [value]) => Ok(Value::new(length(&value.data)?, value.shape().computed())),
        (Op::Truth, [value]) => Ok(Value::new(Data::Bool(value.data.is_true()), value.shape().computed())),
        (Op::Not, [value]) => Ok(Value::new(Data::Bool(!value.data.is_true()), value.shape().computed())),
        (Op::IsNone, [value]) => Ok(Value::new(Data::Bool(matches!(value.data, Data::None)), value.kind().computed())),
        (Op::In, [item, container]) => contains(container, item),

        (Op::Index, [value, key]) => index(value, key, room),
        (Op::Field(name), [value]) => match &value.data {
            Data::Dict(_) => index(value, &Value::plain(Data::Str(name.clone())), room),
            other => library::attribute(other, name).map(computed),
        },
        (Op::Get, [value, key, default]) => {
            key.data.check_hashable()?;
            let found = dict(value, "get")?.get(&key.data);
            let picked = found.map(|entry| entry.value.clone().out_of(&value.label).picked(&entry.presence));
            Ok(picked.unwrap_or_else(|| default.clone().picked(&value.shape())).picked(&key.deep()))
        }
        (Op::Slice, [value, start, stop, step]) => {
            let bounds = [&start.data, &stop.data, &step.data];
            let data = match &value.data {
                Data::List(items) => Data::List(arrange::slice(items, bounds)?),
                Data::Tuple(items) => Data::Tuple(arrange::slice(items, bounds)?),
                other => return library::slice(other, &start.data, &stop.data, &step.data).map(computed),
            };
            Ok(Value::new(data, value.label.clone()).picked(&value.shape().join(&Value::deep_of([start, stop, step]))))
        }
        (Op::Sorted { keyed }, [items, reverse]) => order::sorted(items, reverse, *keyed, room),
        (Op::Extreme { greatest, keyed }, [items, default @ ..]) => {
            order::extreme(items, default.first(), *greatest, *keyed, room)
        }

        (Op::List, _) => Ok(arrange::list(args.iter().cloned().collect(), Label::default())),
        (Op::Tuple, _) => Ok(arrange::tuple(args.iter().cloned())),
        (Op::Dict, _) => build(Data::Dict, |dict, label| {
            let mut pairs = args.as_chunks().0.iter().cloned();
            pairs.try_for_each(|[key, value]| arrange::set_key(dict, label, key, &Label::default(), value))
        }),
        (Op::Construct(class), _) => construct::construct(class, args, room),
        (Op::Chain, _) => arrange::chain(args, room).map(|(items, label)| Value::new(Data::List(items), label)),
        (Op::ToTuple, _) => arrange::chain(args, room).map(|(items, label)| Value::new(Data::Tuple(items), label)),
        (Op::ToSet, _) => {
            build(Data::Set, |set, _| args.iter().try_for_each(|items| arrange::add_items(set, items, room)))
        }
        (Op::ToDict, _) => {
            build(Data::Dict, |dict, label| args.iter().try_for_each(|from| arrange::set_keys(dict, label, from, room)))
        }
        (Op::Copy, [value]) => match value.data {
            Data::List(_) | Data::Set(_) | Data::Dict(_) => Ok(value.clone()),
            _ => Err(no_method(&value.data, "copy")),
        },
        (Op::Keys, [value]) => view(value, "keys", |key, _| key.clone()),
        (Op::Values, [value]) => view(value, "values", |_, value| value.clone()),
        (Op::Items, [value]) => view(value, "items", |key, value| arrange::tuple([key.clone(), value.clone()])),
        (Op::Enumerate, [items, start]) => arrange::enumerate(items, start, room),
        (Op::Zip, _) => arrange::zip(args, room),
        (Op::Reversed, [value]) => {
            if matches!(value.data, Data::Set(_)) {
                return Err(Fault::type_error("'set' object is not reversible"));
            }
            let (items, label) = arrange::items(value, room)?;
            Ok(arrange::list(items.with_items(items.items().iter().rev().cloned()), label))
        }
        (Op::Unpack { count, star }, [value]) => arrange::unpack(value, *count, *star, room),

        (Op::Add | Op::Subtract | Op::Multiply | Op::Or | Op::And | Op::Xor, [a, b]) => binary(op, args, a, b, room),
        _ => Err(Fault::Fatal(format!("the plan gives {op:?} the wrong number of operands"))),
    }
}

fn binary(op: &Op, args: &[Value], a: &Value, b: &Value, room: Room) -> Result<Value, Fault> {
    match (op, &a.data, &b.data) {
        (Op::Add, Data::List(_), Data::List(_)) => apply(&Op::Chain, args, room),
        (Op::Add, Data::Tuple(_), Data::Tuple(_)) => apply(&Op::ToTuple, args, room),
        (Op::Or, Data::Set(_), Data::Set(_)) => apply(&Op::ToSet, args, room),
        (Op::Or, Data::Dict(_), Data::Dict(_)) => apply(&Op::ToDict, args, room),
        (Op::And, Data::Set(_), Data::Set(_)) => build(Data::Set, |set, _| arrange::filter_set(a, b, true, set)),
        (Op::Subtract, Data::Set(_), Data::Set(_)) => build(Data::Set, |set, _| arrange::filter_set(a, b, false, set)),
        (Op::Xor, Data::Set(_), Data::Set(_)) => build(Data::Set, |set, _| {
            arrange::filter_set(a, b, false, set)?;
            arrange::filter_set(b, a, false, set)
        }),
        (Op::Multiply, Data::List(items) | Data::Tuple(items), times) if let Some(times) = times.as_int() => {
            let items = arrange::repeat(items, a.data.size(), times, room)?;
            let data = if matches!(a.data, Data::List(_)) { Data::List(items) } else { Data::Tuple(items) };
            Ok(Value::new(data, a.label.clone()).picked(&b.label))
        }
        (Op::Multiply, Data::Int(_) | Data::Bool(_), Data::List(_) | Data::Tuple(_)) => binary(op, args, b, a, room),
        _ => library::arithmetic(op, &a.data, &b.data, room).map(|data| Value::computed(data, args)),
    }
}

fn build(
    kind: fn(Arc<Table>) -> Data,
    fill: impl FnOnce(&mut Table, &mut Label) -> Result<(), Fault>,
) -> Result<Value, Fault> {
    let (mut table, mut label) = Default::default();
    fill(&mut table, &mut label)?;
    Ok(Value::new(kind(Arc::new(table)), label))
}

fn index(value: &Value, key: &Value, room: Room) -> Result<Value, Fault> {
    let item = match &value.data {
        Data::List(items) | Data::Tuple(items) => {
            let item = items.items().get(position(value.data.class(), items.len(), &key.data)?);
            item.ok_or_else(|| out_of_range(value.data.class()))?.value.clone().picked(&value.shape())
        }
        Data::Dict(dict) => {
            key.data.check_hashable()?;
            dict.get(&key.data).ok_or_else(|| missing_key(&key.data, room))?.value.clone()
        }
        other => return library::index(other, &key.data).map(|data| Value::computed(data, [value, key])),
    };
    Ok(item.out_of(&value.label).picked(&key.deep()))
}

fn contains(container: &Value, item: &Value) -> Result<Value, Fault> {
    let (found, read) = match (&container.data, &item.data) {
        (Data::List(items) | Data::Tuple(items), item) => (items.data().any(|other| other == item), container.deep()),
        (Data::Set(table) | Data::Dict(table), key) => {
            key.check_hashable()?;
            (table.get(key).is_some(), container.shape())
        }
        (Data::Str(text), Data::Str(part)) => (text.contains(part.as_str()), container.deep()),
        (Data::Str(_), other) => {
            return Err(Fault::type_error(format!(
                "'in <string>' requires string as left operand, not {}",
                other.class()
            )));
        }
        (other, _) => return Err(Fault::type_error(format!("argument of type '{}' is not iterable", other.class()))),
    };
    Ok(Value::new(Data::Bool(found), read.join(&item.deep()).computed()))
}

fn length(data: &Data) -> Result<Data, Fault> {
    match data {
        Data::Str(text) => Ok(Data::count(text.chars().count())),
        Data::List(items) | Data::Tuple(items) => Ok(Data::count(items.len())),
        Data::Set(table) | Data::Dict(table) => Ok(Data::count(table.len())),
        other => Err(Fault::type_error(format!("object of type '{}' has no len()", other.class()))),
    }
}

fn view(value: &Value, method: &str, item: impl Fn(&Value, &Value) -> Value) -> Result<Value, Fault> {
    Ok(arrange::list(arrange::view(dict(value, method)?, item), value.label.clone()))
}

fn dict<'a>(value: &'a Value, method: &str) -> Result<&'a Table, Fault> {
    match &value.data {
        Data::Dict(dict) => Ok(dict),
        other => Err(no_method(other, method)),
    }
}

/// What decides whether an operation fails.
fn risk(op: &Op, args: &[Value]) -> Label {
    let kinds = || args.iter().fold(Label::default(), |all, arg| all.join(&arg.kind()));
    match (op, args) {
        (Op::List | Op::Tuple | Op::Truth | Op::Not | Op::IsNone, _) => Label::default(),
        (Op::Len | Op::Chain | Op::ToTuple | Op::Copy | Op::Keys | Op::Values | Op::Items, _)
        | (Op::Enumerate | Op::Zip | Op::Reversed, _) => kinds(),
        (Op::Index | Op::Field(_) | Op::Get | Op::Slice | Op::Unpack { .. }, [value, keys @ ..]) => {
            value.shape().join(&Value::deep_of(keys))
        }
        _ => Value::deep_of(args),
    }
}

/// The bytes that an operation worked through.
fn cost(op: &Op, args: &[Value], result: Option<&Value>) -> usize {
    let bytes = |values: &[Value]| values.iter().map(|value| value.data.size()).fold(0, usize::saturating_add);
    match (op, args) {
        (Op::List | Op::Tuple | Op::Copy | Op::Truth | Op::Not | Op::IsNone | Op::Field(_), _) => 0,
        (Op::Len | Op::Index | Op::Slice, [Value { data: Data::Str(text), .. }, ..]) => text.len() / 16,
        (Op::Len | Op::Index | Op::Get, [_, keys @ ..]) => keys.first().map_or(0, |key| key.data.size()),
        (Op::In, [key, Value { data: Data::Set(_) | Data::Dict(_), .. }]) => key.data.size(),
        (Op::Slice, _) => result.map_or(0, |result| result.data.size()),
        _ => bytes(args).saturating_add(result.map_or(0, |result| result.data.size())),
    }
}

/// Where an index leads in a list of this length. It may be past the end.
pub(super) fn position(class: &str, length: usize, index: &Data) -> Result<usize, Fault> {
    let index = index.as_int().ok_or_else(|| {
        Fault::type_error(format!("{class} indices must be integers or slices, not {}", index.class()))
    })?;
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    if index < 0 { length.checked_sub(distance).ok_or_else(|| out_of_range(class)) } else { Ok(distance) }
}

pub(super) fn out_of_range(class: &str) -> Fault {
    Fault::Raise(Exception::IndexError, format!("{class} index out of range"))
}

pub(super) fn missing_key(key: &Data, room: Room) -> Fault {
    library::repr(key, room).map_or_else(|fault| fault, |key| Fault::Raise(Exception::KeyError, key))
}

pub(super) fn no_method(data: &Data, name: &str) -> Fault {
    Fault::Raise(Exception::AttributeError, format!("'{}' object has no attribute '{name}'", data.class()))
}

/// The result of an operation on values that the plan itself wrote.
pub fn apply_to_literals(op: &Op, args: Vec<Data>, room: Room) -> Result<Data, Fault> {
    let args: Vec<_> = args.into_iter().map(Value::plain).collect();
    Ok(apply(op, &args, room)?.data)
}
