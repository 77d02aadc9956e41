//! The label rule of each pure operation.
//!
//! The library's functions have none of their own: they see no labels, and what they return is computed from all that
//! they were given. Only the operations that pick or arrange existing values do better.

use std::sync::Arc;

use bactrian_graph::{Function, Op, StepId};
use bactrian_label::{Influence, Label};
use smallvec::SmallVec;

use super::{arrange, position};
use crate::evaluator::{List, Machine, Next, Table, Value};
use crate::fault::{Fault, Room};
use crate::library::error;
use crate::{Data, library};

impl Machine {
    #[inline]
    pub(crate) fn conclude_operation(
        &mut self,
        id: StepId,
        op: &Op,
        args: &[&Value],
        result: Result<Value, Fault>,
    ) -> Next {
        self.conclude(id, result, || risk(op, args), args)
    }
}

/// What decides whether an operation fails. `len(mails)` cannot fail because of what a mail says, and `mails[0]` only
/// because of which mails there are.
fn risk(op: &Op, args: &[&Value]) -> Label {
    match (op, args) {
        (Op::List | Op::Tuple | Op::Truth | Op::Not | Op::IsNone, _) => Label::LITERAL,
        (Op::Len | Op::Chain | Op::ToTuple | Op::Copy | Op::Mark(_) | Op::Keys | Op::Values | Op::Items, _)
        | (Op::Enumerate | Op::Zip | Op::Reversed, _) => {
            args.iter().fold(Label::LITERAL, |all, arg| all.join(&arg.kind()))
        }
        (Op::Index | Op::Field(_) | Op::Get | Op::Slice | Op::Unpack { .. }, [value, keys @ ..]) => {
            value.shape().join(&Value::deep_of(keys.iter().copied()))
        }
        _ => Value::deep_of(args.iter().copied()),
    }
}

/// Any operation but a class's constructor.
pub fn apply(op: &Op, args: &[&Value], room: Room) -> Result<Value, Fault> {
    let computed = |data| Value::computed(data, args.iter().copied());
    match (op, args) {
        (Op::Compute(Function::Concatenate), _) => {
            library::call(Function::Concatenate, &data_of(args), room).map(|data| joined(data, args))
        }
        (Op::Compute(Function::Format), [value, spec]) if matches!(&spec.data, Data::Str(spec) if spec.is_empty()) => {
            let text = match &value.data {
                text @ Data::Str(_) => text.clone(),
                other => library::call(Function::Format, &[other, &spec.data], room)?,
            };
            Ok(joined(text, args))
        }
        // The default rule: `f"{secret}"` and `mail.lower()` are computed from all their operands.
        (Op::Compute(function), [a, b]) => library::call(*function, &[&a.data, &b.data], room).map(computed),
        (Op::Compute(function), _) => library::call(*function, &data_of(args), room).map(computed),
        (Op::Exception(kind), _) => library::exception(*kind, &data_of(args), room).map(computed),
        (Op::Fail(kind), _) => Err(Fault::Raise(*kind, String::new())),

        // These read no item, so `len([secret])` is no secret. `len([w for w in WORDS if w in secret])` is.
        (Op::Len, [value]) => Ok(Value::new(library::len(&value.data)?, value.shape().computed())),
        (Op::Truth, [value]) => Ok(Value::new(Data::Bool(value.data.is_true()), value.shape().computed())),
        (Op::Not, [value]) => Ok(Value::new(Data::Bool(!value.data.is_true()), value.shape().computed())),
        (Op::IsNone, [value]) => Ok(Value::new(Data::Bool(matches!(value.data, Data::None)), value.kind().computed())),
        // The keys of a dict or set are part of its shape, so `"a" in {"a": secret}` is no secret.
        (Op::In, &[item, container]) => {
            let found = Data::Bool(library::contains(&container.data, &item.data)?);
            let is_table = matches!(container.data, Data::Set(_) | Data::Dict(_));
            let read = if is_table { container.shape() } else { Value::deep_of([container]) };
            Ok(Value::new(found, read.join(&Value::deep_of([item])).computed()))
        }

        (Op::Index, [value, key]) => index(value, key, room),
        (Op::Field(name), [value]) => match &value.data {
            Data::Dict(_) => index(value, &Value::literal(Data::text(&**name)), room),
            other => library::attribute(other, name, room).map(computed),
        },
        (Op::Get | Op::Keys | Op::Values | Op::Items, [Value { data: Data::Object(_), .. }, ..]) => {
            library::mapping(op, &data_of(args)).map(computed)
        }
        // Unlike `d[key]`, `d.get(key)` shows whether the key is there. So that picks the value, or the default.
        (Op::Get, &[value, key, default]) => {
            key.data.check_hashable()?;
            let found = match value.data.as_dict("get")?.get(&key.data) {
                Some(entry) => entry.value.out_of(&value.label).picked(&entry.presence),
                None => default.clone().picked(&value.influence_on_shape()),
            };
            Ok(found.picked(&key.influence_on_all()))
        }
        // The bounds pick the items of `contacts[:n]`, and so does whatever decided their positions.
        (Op::Slice, &[value, start, stop, step]) => {
            let (data, items) = match &value.data {
                Data::List(items) => (Data::List(items.slice(&start.data, &stop.data, &step.data)?), items),
                Data::Tuple(items) => (Data::Tuple(items.slice(&start.data, &stop.data, &step.data)?), items),
                other => return library::slice(other, &start.data, &stop.data, &step.data).map(computed),
            };
            let positions = position::of_slice(value, items, [&start.data, &stop.data, &step.data]);
            Ok(Value::new(data, value.label.clone()).picked(&positions.join(&Value::deep_of([start, stop, step]))))
        }
        (Op::Sorted { keyed }, [items, reverse]) => arrange::sorted(items, reverse, *keyed, room),
        (Op::Extreme { greatest, keyed }, [items, default @ ..]) => {
            arrange::extreme(items, default, *greatest, *keyed, room)
        }

        (Op::List, _) => Ok(arrange::list(List::of(args.iter().copied().cloned()), Label::LITERAL)),
        (Op::Tuple, _) => Ok(arrange::tuple(args.iter().copied().cloned())),
        (Op::Dict, _) => build(Data::Dict, |dict, label| {
            let mut pairs = args.as_chunks().0.iter().map(|pair| pair.map(Value::clone));
            pairs.try_for_each(|[key, value]| arrange::set_key(dict, label, key, &Influence::NONE, value))
        }),
        (Op::Chain, _) => {
            arrange::chain(args, room).map(|(items, label)| Value::new(Data::List(items).marked(None), label))
        }
        (Op::ToTuple, _) => {
            arrange::chain(args, room).map(|(items, label)| Value::new(Data::Tuple(items).marked(None), label))
        }
        (Op::ToSet, _) => {
            build(Data::Set, |set, _| args.iter().try_for_each(|from| arrange::add_items(set, from, room)))
        }
        (Op::ToDict, _) => {
            build(Data::Dict, |dict, label| args.iter().try_for_each(|from| arrange::set_keys(dict, label, from, room)))
        }
        (Op::Copy, &[value @ Value { data: Data::List(_) | Data::Set(_) | Data::Dict(_), .. }]) => Ok(value.clone()),
        (Op::Mark(class), [value]) => {
            Ok(Value::new(value.data.clone().marked(Some(class.clone())), value.label.clone()))
        }
        (Op::Copy, [value]) => Err(error::no_attribute(&value.data, "copy")),
        (Op::Keys, [value]) => view(value, "keys", |key, _| key),
        (Op::Values, [value]) => view(value, "values", |_, value| value),
        (Op::Items, [value]) => view(value, "items", arrange::pair),
        (Op::Enumerate, [items, start]) => arrange::enumerate(items, start, room),
        (Op::Zip, _) => arrange::zip(args, room),
        (Op::Reversed, [Value { data: Data::Set(_), .. }]) => Err(Fault::type_error("'set' object is not reversible")),
        (Op::Reversed, [value]) => {
            arrange::items(value, room).map(|(items, label)| arrange::list(items.reversed(), label))
        }
        (Op::Unpack { count, star }, [value]) => arrange::unpack(value, *count, *star, room),

        (Op::Add | Op::Subtract | Op::Multiply | Op::Or | Op::And | Op::Xor, [a, b]) => binary(op, args, a, b, room),
        _ => Err(Fault::Fatal(format!("the plan gives {op:?} the wrong number of operands"))),
    }
}

fn data_of<'a>(args: &[&'a Value]) -> SmallVec<[&'a Data; 8]> {
    args.iter().map(|arg| &arg.data).collect()
}

/// On containers, an operator arranges their items. On anything else it computes.
fn binary(op: &Op, args: &[&Value], a: &Value, b: &Value, room: Room) -> Result<Value, Fault> {
    let arranged = match (op, &a.data, &b.data) {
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
        // The length of `["x"] * secret` is the secret.
        (Op::Multiply, Data::List(items) | Data::Tuple(items), times) if let Some(times) = times.as_int() => {
            let items = items.repeat(times, room)?;
            let data = if matches!(a.data, Data::List(_)) { Data::List(items) } else { Data::Tuple(items) };
            Ok(Value::new(data, a.label.clone()).picked(&b.label))
        }
        (Op::Multiply, Data::Int(_) | Data::Bool(_), Data::List(_) | Data::Tuple(_)) => {
            return binary(op, args, b, a, room);
        }
        (Op::Add, ..) => return library::arithmetic(op, &a.data, &b.data, room).map(|data| joined(data, args)),
        _ => {
            return library::arithmetic(op, &a.data, &b.data, room)
                .map(|data| Value::computed(data, args.iter().copied()));
        }
    };
    Ok(of_same_kind(arranged?, a))
}

/// Whether [`grow`] can do this operation. A copy would drop the labels of items that are gone, and spread any authors.
pub fn can_grow(op: &Op, old: &Value, more: &Value) -> bool {
    let is_whole = match (op, &old.data, &more.data) {
        (Op::Add, Data::List(items), Data::List(_)) => items.is_sum(),
        (Op::Or, Data::Set(items), Data::Set(_)) => !items.has_lost_a_key(),
        _ => false,
    };
    is_whole && old.label.is_only_influence()
}

/// `list + more` or `set | more`, with just the labels that [`binary`] gives it, but in place. It also tells how many
/// old items it changed. A set keeps its label, which covers its items. A list hands its own to them.
pub fn grow(mut old: Value, more: &Value, room: Room) -> (Result<Value, Fault>, usize) {
    let kind = old.influence_on_kind();
    match (&mut old.data, &more.data) {
        (Data::List(items), Data::List(added)) => {
            let items = Arc::make_mut(items);
            let changed = items.pick_items(old.label.as_ref());
            arrange::extend(items, added, &more.label, &Influence::NONE);
            items.contents.labels.note_kind(&kind);
            (Ok(Value::literal(old.data)), changed)
        }
        (Data::Set(items), _) => (arrange::add_items(Arc::make_mut(items), more, room).map(|()| old), 0),
        _ => (Err(Fault::Fatal("this value cannot grow in place".into())), 0),
    }
}

/// Whatever decided the type of an operand decided that of the result:
///
/// ```python
/// row = [1] if secret else (1,)
/// twice = row + row
/// try: twice.append(1); post("a list")    # asks
/// except AttributeError: pass
/// ```
fn of_same_kind(mut result: Value, operand: &Value) -> Value {
    match &mut result.data {
        Data::List(list) | Data::Tuple(list) => Arc::make_mut(list).contents.labels.note_kind(operand.kind().as_ref()),
        _ => result.label.pick(&operand.kind()),
    }
    result
}

/// Strings that are put end to end are computed. A named file stays whole beside the user's own words, so
/// `f"Here it is: {report}"` can go wherever `report` can. `report[:500]` and `mail.subject + report` cannot.
fn joined(data: Data, parts: &[&Value]) -> Value {
    let value = Value::computed(data, parts.iter().copied());
    let is_whole =
        |part: &&Value| matches!(part.data, Data::Str(_)) && (part.label.is_plain() || part.label.is_named_file());
    if parts.iter().all(is_whole) { Value::new(value.data, value.label.of_named_file()) } else { value }
}

/// The key picks the item, so in `contacts[extract(…, mail, int)]` the sender influences the address, but did not write
/// it. In a list, whatever decided its position picks it too. A character of a string is computed.
fn index(value: &Value, key: &Value, room: Room) -> Result<Value, Fault> {
    let item = match &value.data {
        Data::List(items) | Data::Tuple(items) => {
            let item = items.items().get(library::position(value.data.class(), items.len(), &key.data)?);
            item.ok_or_else(|| error::out_of_range(value.data.class()))?
                .value
                .clone()
                .picked(&position::of_index(value, items, &key.data))
        }
        Data::Dict(dict) => {
            key.data.check_hashable()?;
            dict.value(&key.data).ok_or_else(|| library::missing_key(&key.data, room))?
        }
        other => return library::index(other, &key.data).map(|data| Value::computed(data, [value, key])),
    };
    Ok(item.out_of(&value.label).picked(&key.influence_on_all()))
}

fn build(
    kind: fn(Arc<Table>) -> Data,
    fill: impl FnOnce(&mut Table, &mut Label) -> Result<(), Fault>,
) -> Result<Value, Fault> {
    let (mut table, mut label) = (Table::default(), Label::LITERAL);
    fill(&mut table, &mut label)?;
    Ok(Value::new(kind(Arc::new(table)), label))
}

fn view(value: &Value, method: &str, item: impl Fn(Value, Value) -> Value) -> Result<Value, Fault> {
    Ok(arrange::list(arrange::view(value.data.as_dict(method)?, item), value.label.clone()))
}
