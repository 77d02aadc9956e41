//! Operations that put existing values into new containers. Each item keeps its own label and its own presence.

use std::sync::Arc;

use bactrian_policy::Label;

use super::none;
use crate::fault::{Fault, Room};
use crate::library;
use crate::value::{CELL, Data, Item, List, Table, Value};

pub(super) fn list(list: List, label: Label) -> Value {
    Value::new(Data::List(Arc::new(list)), label)
}

pub(super) fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
    Value::plain(Data::Tuple(Arc::new(items.into_iter().collect())))
}

/// What iterating over a value gives, and the label around those items.
pub(super) fn items(value: &Value, room: Room) -> Result<(Arc<List>, Label), Fault> {
    match &value.data {
        Data::List(list) | Data::Tuple(list) => Ok((list.clone(), value.label.clone())),
        Data::Set(table) | Data::Dict(table) => Ok((Arc::new(view(table, |key, _| key.clone())), value.label.clone())),
        Data::Str(text) => {
            room.for_items(text.chars().count())?;
            let characters = text.chars().map(|character| Value::plain(Data::text(character)));
            Ok((Arc::new(characters.collect()), value.label.computed()))
        }
        other => Err(Fault::type_error(format!("'{}' object is not iterable", other.class()))),
    }
}

/// The bytes that [`items`] works through.
pub(super) fn cost_of_items(value: &Value) -> usize {
    match &value.data {
        Data::Set(table) | Data::Dict(table) => table.len().saturating_mul(CELL),
        Data::Str(text) => text.len().saturating_mul(CELL),
        _ => 0,
    }
}

/// Like [`items`], for taking them by position, which depends on every item that is there or was dropped.
pub(super) fn positioned(value: &Value, room: Room) -> Result<(Arc<List>, Label), Fault> {
    let (list, label) = items(value, room)?;
    Ok((list, label.join(&value.influence_on_shape())))
}

/// One item for each entry of a dict or set.
pub(super) fn view(table: &Table, item: impl Fn(&Value, &Value) -> Value) -> List {
    let items =
        table.entries().map(|(key, entry)| Item { presence: entry.presence.clone(), value: item(key, &entry.value) });
    let mut list = List::from_iter(items);
    list.note_absence(table.absent());
    list
}

pub(super) fn chain(parts: &[Value], room: Room) -> Result<(Arc<List>, Label), Fault> {
    if let [only] = parts {
        return items(only, room);
    }
    let (mut all, mut bytes) = (List::default(), 0_usize);
    for part in parts {
        bytes = bytes.saturating_add(part.data.size()).saturating_add(cost_of_items(part));
        room.for_bytes(bytes)?;
        let (items, label) = items(part, room)?;
        all.extend(&items, &label, &Label::default());
    }
    Ok((Arc::new(all), Label::default()))
}

pub(super) fn repeat(items: &List, size: usize, times: i64, room: Room) -> Result<Arc<List>, Fault> {
    let times = if items.len() == 0 { 0 } else { usize::try_from(times).unwrap_or(0) };
    room.for_bytes(size.saturating_sub(CELL).saturating_mul(times))?;
    Ok(Arc::new(items.with_items((0..times).flat_map(|_| items.items().iter().cloned()))))
}

pub(super) fn slice(items: &List, [start, stop, step]: [&Data; 3]) -> Result<Arc<List>, Fault> {
    let positions = library::positions(items.len(), start, stop, step)?;
    Ok(Arc::new(items.with_items(positions.filter_map(|position| items.items().get(position).cloned()))))
}

pub(super) fn enumerate(value: &Value, start: &Value, room: Room) -> Result<Value, Fault> {
    let first = start.data.as_int().ok_or_else(|| not_an_integer(&start.data))?;
    let (items, label) = items(value, room)?;
    if first.checked_add_unsigned(items.len() as u64).is_none() {
        return Err(Fault::Fatal("a position does not fit in 64 bits".into()));
    }
    let of_position = value.shape().join(&start.label).computed();
    let pairs = items.items().iter().zip(first..).map(|(item, position)| Item {
        presence: item.presence.clone(),
        value: tuple([Value::new(Data::Int(position), of_position.clone()), item.value.clone()]),
    });
    Ok(list(items.with_items(pairs), label))
}

pub(super) fn zip(parts: &[Value], room: Room) -> Result<Value, Fault> {
    room.for_bytes(parts.iter().map(cost_of_items).fold(0, usize::saturating_add))?;
    let parts = parts.iter().map(|part| positioned(part, room)).collect::<Result<Vec<_>, _>>()?;
    let length = parts.iter().map(|(items, _)| items.len()).min().unwrap_or(0);
    room.for_items(length.saturating_mul(parts.len()))?;
    let row = |n| {
        tuple(parts.iter().filter_map(|(items, label)| {
            Some(items.items().get(n).map(|item: &Item| item.value.clone())?.out_of(label))
        }))
    };
    let pairing = parts.iter().fold(Label::default(), |all, (_, label)| all.join(&label.influence()));
    Ok(list((0..length).map(row).collect(), pairing))
}

pub(super) fn unpack(value: &Value, count: usize, star: Option<usize>, room: Room) -> Result<Value, Fault> {
    let (items, label) = positioned(value, room)?;
    let needed = count.saturating_sub(star.iter().len());
    if items.len() < needed {
        let least = if star.is_some() { "at least " } else { "" };
        let message = format!("not enough values to unpack (expected {least}{needed}, got {})", items.len());
        return Err(Fault::value_error(message));
    }
    let Some(star) = star else {
        if items.len() > count {
            return Err(Fault::value_error(format!("too many values to unpack (expected {count})")));
        }
        return Ok(Value::new(Data::List(items), label));
    };
    let mut values = items.items().iter().map(|item| item.value.clone());
    let mut targets: Vec<_> = values.by_ref().take(star).collect();
    targets.push(list(values.by_ref().take(items.len() - needed).collect(), Label::default()));
    Ok(list(targets.into_iter().chain(values).collect(), label))
}

/// Adds items to a set. An item's presence depends on what it is, since an equal one would have kept it out.
pub(super) fn add_items(set: &mut Table, from: &Value, room: Room) -> Result<(), Fault> {
    let (items, label) = items(from, room)?;
    set.note_absence(&label.influence().join(items.absent()));
    items.items().iter().try_for_each(|item| set.insert(item.value.clone().out_of(&label), &item.presence, none()))
}

/// Sets a key. Any key could have replaced any other's value, so each picks the whole dict, through its `label`.
pub(super) fn set_key(dict: &mut Table, label: &mut Label, key: Value, why: &Label, value: Value) -> Result<(), Fault> {
    label.absorb(&key.influence_on_all().join(why));
    dict.insert(key, why, value)
}

/// Sets the keys of another dict, or of pairs.
pub(super) fn set_keys(dict: &mut Table, label: &mut Label, from: &Value, room: Room) -> Result<(), Fault> {
    label.absorb(&from.influence_on_shape());
    let (pairs, around) = match &from.data {
        Data::Dict(other) => {
            (Arc::new(view(other, |key, value| tuple([key.clone(), value.clone()]))), from.label.clone())
        }
        _ => items(from, room)?,
    };
    for pair in pairs.items() {
        let (parts, within) = positioned(&pair.value, room)?;
        let [key, value] = parts.items() else {
            let message = format!("dictionary update sequence element has length {}; 2 is required", parts.len());
            return Err(Fault::value_error(message));
        };
        let part = |item: &Item| item.value.clone().out_of(&within).out_of(&around);
        set_key(dict, label, part(key), &pair.presence, part(value))?;
    }
    Ok(())
}

/// The items of a set that another set has, or lacks.
pub(super) fn filter_set(set: &Value, other: &Value, has: bool, into: &mut Table) -> Result<(), Fault> {
    if let (Data::Set(items), Data::Set(others)) = (&set.data, &other.data) {
        let filter = other.influence_on_shape();
        into.note_absence(&filter.join(&set.influence_on_shape()));
        for (item, entry) in items.entries().filter(|(item, _)| others.get(&item.data).is_some() == has) {
            into.insert(item.clone().out_of(&set.label), &entry.presence.join(&filter), none())?;
        }
    }
    Ok(())
}

pub(super) fn not_an_integer(data: &Data) -> Fault {
    Fault::type_error(format!("'{}' object cannot be interpreted as an integer", data.class()))
}
