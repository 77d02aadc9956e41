//! Operations that put existing values into new containers. Each item keeps its own label and its own presence, so
//! that an address from the user's contacts is still theirs after it has shared a list with a stranger's.

use std::sync::Arc;

use bactrian_label::{Influence, Label};

use crate::evaluator::value::Item;
use crate::evaluator::{List, Table, Value, cost, none};
use crate::fault::{CELL, Fault, LIST, Room};
use crate::library::error;
use crate::{Data, library};

pub fn list(list: List, label: Label) -> Value {
    Value::new(Data::List(Arc::new(list)).marked(None), label)
}

pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
    Value::literal(Data::Tuple(Arc::new(List::of(items))))
}

/// What iterating over a value gives, and the label around those items. The items of a string, of bytes or the like are computed from it.
pub fn items(value: &Value, room: Room) -> Result<(Arc<List>, Label), Fault> {
    match &value.data {
        Data::List(list) | Data::Tuple(list) => Ok((list.clone(), value.label.clone())),
        Data::Set(table) | Data::Dict(table) => Ok((Arc::new(view(table, |key, _| key)), value.label.clone())),
        Data::Str(text) => Ok((Arc::new(List::of_characters(text, room)?), value.label.computed())),
        other => {
            let items = library::all_items(other, room)?.into_iter().map(Value::literal);
            Ok((Arc::new(List::of(items)), value.label.computed()))
        }
    }
}

/// Like [`items`], for taking them by position, which depends on every item that is there or was dropped:
///
/// ```python
/// first, *_ = [w for w in WORDS if w in secret]
/// post(first)    # asks
/// ```
fn positioned(value: &Value, room: Room) -> Result<(Arc<List>, Label), Fault> {
    let (list, mut label) = items(value, room)?;
    label.pick(&value.influence_on_shape());
    Ok((list, label))
}

/// One item for each entry of a dict or set.
pub fn view(table: &Table, item: impl Fn(Value, Value) -> Value) -> List {
    let item = |(key, Item { presence, value })| Item { presence, value: item(key, value) };
    List::lacking(table.absent(), table.entries().map(item))
}

/// Adds all of `more`, whose own label is `label`. `why` decided that they are added. Whoever picked `more` decided
/// which items arrive: after `out += ["a"] if secret else []`, the length of `out` depends on the secret.
pub fn extend(list: &mut List, more: &List, label: &Label, why: &Influence) {
    let why = why.join(&label);
    list.note_absence(&why.join(more.absent()));
    for Item { presence, value } in more.items() {
        list.push(Item { presence: presence.join(&why), value: value.clone().out_of(label) });
    }
}

pub fn chain(parts: &[&Value], room: Room) -> Result<(Arc<List>, Label), Fault> {
    if let [only] = parts {
        return items(only, room);
    }
    let (mut all, mut bytes) = (List::default(), 0_usize);
    for part in parts {
        bytes = bytes.saturating_add(part.data.size()).saturating_add(cost::of_items(part));
        room.for_bytes(bytes)?;
        let (items, label) = items(part, room)?;
        extend(&mut all, &items, &label, &Influence::NONE);
    }
    Ok((Arc::new(all), Label::LITERAL))
}

/// A position counts the items before it, so it is computed from the shape. The item beside it keeps its label.
pub fn enumerate(value: &Value, start: &Value, room: Room) -> Result<Value, Fault> {
    let first = start.data.as_int().ok_or_else(|| error::not_an_integer(&start.data))?;
    let (items, label) = items(value, room)?;
    error::check_positions(first, items.len())?;
    let of_position = value.shape().join(&start.label).computed();
    let pairs = items.items().iter().zip(first..).map(|(item, position)| Item {
        presence: item.presence.clone(),
        value: tuple([Value::new(Data::Int(position), of_position.clone()), item.value.clone()]),
    });
    Ok(list(List::lacking(items.absent(), pairs), label))
}

/// An item that is dropped from one list shifts all later pairs. So in `zip(names, wanted_amounts)`, whoever filtered
/// the amounts picks who gets which.
pub fn zip(parts: &[&Value], room: Room) -> Result<Value, Fault> {
    room.for_bytes(parts.iter().map(cost::of_items).fold(0, usize::saturating_add))?;
    let parts = parts.iter().map(|part| positioned(part, room)).collect::<Result<Vec<_>, _>>()?;
    let length = parts.iter().map(|(items, _)| items.len()).min().unwrap_or(0);
    room.for_bytes(length.saturating_mul(LIST + CELL * (parts.len() + 1)))?;
    let row = |n: usize| {
        tuple(parts.iter().filter_map(|(items, label)| Some(items.items().get(n)?.value.clone().out_of(label))))
    };
    let pairing = parts.iter().fold(Influence::NONE, |all, (_, label)| all.join(&label));
    Ok(list(List::of((0..length).map(row)), Label::from(pairing)))
}

/// The values for the `count` targets of an assignment. The target at `star` takes the rest.
pub fn unpack(value: &Value, count: usize, star: Option<usize>, room: Room) -> Result<Value, Fault> {
    let (items, label) = positioned(value, room)?;
    Ok(Value::new(Data::List(List::unpack(items, count, star)?), label))
}

/// The keys pick the order, and the items keep their authors. So whoever sets a price picks
/// `sorted(shops, key=price)[0]`, but did not write its address.
pub fn sorted(value: &Value, reverse: &Value, keyed: bool, room: Room) -> Result<Value, Fault> {
    let (pairs, label) = positioned(value, room)?;
    let (keys, items, of_keys) = split_keys(&pairs, keyed);
    let order = library::sorted_positions(keys, reverse.data.is_true())?;
    Ok(list(items.reordered(order), label).picked(&of_keys.join(&reverse.influence_on_shape())))
}

/// `max` and `min`, likewise. Whatever emptied the list picks the default.
pub fn extreme(value: &Value, default: &[&Value], greatest: bool, keyed: bool, room: Room) -> Result<Value, Fault> {
    let (pairs, label) = positioned(value, room)?;
    let (keys, items, of_keys) = split_keys(&pairs, keyed);
    match library::extreme_position(keys, greatest)?.and_then(|position| items.items().get(position)) {
        Some(best) => Ok(best.value.clone().out_of(&label).picked(&of_keys)),
        None => Ok(default.first().copied().ok_or_else(|| error::no_extreme(greatest))?.clone().picked(&label)),
    }
}

/// The keys, the items, and what all the keys depend on. With `keyed`, the list holds `(key, item)` tuples.
fn split_keys(list: &List, keyed: bool) -> (Vec<&Data>, List, Influence) {
    let (mut keys, mut of_keys) = (Vec::with_capacity(list.len()), Influence::NONE);
    let items = list.items().iter().map(|Item { presence, value }| {
        let (key, item) = match &value.data {
            Data::Tuple(pair) if keyed && let [key, item] = pair.items() => {
                of_keys.absorb(&value.influence_on_shape());
                (&key.value, item.value.clone().out_of(&value.label))
            }
            _ => (value, value.clone()),
        };
        of_keys.absorb(&key.influence_on_all());
        keys.push(&key.data);
        Item { presence: presence.clone(), value: item }
    });
    let items = List::lacking(list.absent(), items);
    (keys, items, of_keys)
}

/// Adds a key, which is there because of `why` and of what it is. Had it been another value, it could have kept a later
/// key out: `len({secret, "a"})` says whether the secret is `"a"`.
pub fn insert(table: &mut Table, key: Value, why: &Influence, value: Value) -> Result<(), Fault> {
    key.data.check_hashable()?;
    let presence = why.join(&key.influence_on_all());
    table.note_absence(&presence);
    table.put(key, Item { presence, value });
    Ok(())
}

/// Adds items to a set.
pub fn add_items(set: &mut Table, from: &Value, room: Room) -> Result<(), Fault> {
    let (items, label) = items(from, room)?;
    set.note_absence(&Influence::of(&label).join(items.absent()));
    items.items().iter().try_for_each(|item| insert(set, item.value.clone().out_of(&label), &item.presence, none()))
}

/// Sets a key. Any key could have replaced any other's value, so each picks the whole dict, through its `label`:
///
/// ```python
/// route = {"bills": "ann"}; route[mail.subject] = "bob"
/// send(to=route["bills"])    # the sender picked this
/// ```
///
/// A new key stands at the end because of whatever kept it out until now.
pub fn set_key(dict: &mut Table, label: &mut Label, key: Value, why: &Influence, value: Value) -> Result<(), Fault> {
    label.pick(&key.influence_on_all().join(why));
    insert(dict, key, &why.join(dict.absent()), value)
}

/// Sets the keys of another dict, or of pairs. A pair that is missing could have replaced a value too.
pub fn set_keys(dict: &mut Table, label: &mut Label, from: &Value, room: Room) -> Result<(), Fault> {
    label.pick(&from.influence_on_shape());
    let (pairs, around) = match &from.data {
        Data::Dict(other) => (Arc::new(view(other, pair)), from.label.clone()),
        _ => items(from, room)?,
    };
    for pair in pairs.items() {
        let (parts, within) = positioned(&pair.value.clone().out_of(&around), room)?;
        let [key, value] = parts.items() else { return Err(error::not_a_pair(parts.len())) };
        let part = |item: &Item| item.value.clone().out_of(&within);
        set_key(dict, label, part(key), &pair.presence, part(value))?;
    }
    Ok(())
}

pub fn pair(key: Value, value: Value) -> Value {
    tuple([key, value])
}

/// The items of a set that another set has, or lacks. In `contacts & mentioned`, the addresses are still the user's,
/// and whoever wrote `mentioned` decided which are there.
pub fn filter_set(set: &Value, other: &Value, has: bool, into: &mut Table) -> Result<(), Fault> {
    if let (Data::Set(items), Data::Set(others)) = (&set.data, &other.data) {
        let filter = other.influence_on_shape();
        into.note_absence(&filter.join(&set.influence_on_shape()));
        for (item, entry) in items.entries().filter(|(item, _)| others.find(&item.data).is_some() == has) {
            insert(into, item.out_of(&set.label), &entry.presence.join(&filter), none())?;
        }
    }
    Ok(())
}
