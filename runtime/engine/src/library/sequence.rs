//! Positions, slices, and what is computed from a container's items.

use super::buffer::gather;
use super::error::{not_subscriptable, out_of_range, unsupported};
use super::named::plain;
use super::operand::{int, items, optional};
use super::{Inner, inner};
use crate::Data;
use crate::fault::{CELL, Fault, Room};

/// `value[key]`, for what is not a list, a tuple or a dict.
pub fn index(value: &Data, key: &Data) -> Result<Data, Fault> {
    match (value, inner(value)) {
        (Data::Str(text), _) => {
            let wrong = || Fault::type_error(format!("string indices must be integers, not '{}'", key.class()));
            let position = key.as_int().ok_or_else(wrong)?;
            let (len, distance) = (text.char_count(), usize::try_from(position.unsigned_abs()).unwrap_or(usize::MAX));
            let found = if position < 0 { len.checked_sub(distance) } else { Some(distance).filter(|&at| at < len) };
            found.map(|at| Data::text(text.between(at..at + 1))).ok_or_else(|| out_of_range("string"))
        }
        (_, Some(Inner::Match(found))) => found.group(&[key]),
        (_, Some(Inner::Message(message))) => message.get(key, &Data::None),
        (_, Some(Inner::Address(network))) if network.is_network() => network.nth(key),
        (Data::Object(object), _) if let Some(len) = object.len() => {
            let (class, position) = (value.class(), position(value.class(), len, key)?);
            object.items().and_then(|mut items| items.nth(position)).ok_or_else(|| out_of_range(class))
        }
        _ => Err(not_subscriptable(value)),
    }
}

/// `value[start:stop:step]`, for what is not a list or a tuple.
pub fn slice(value: &Data, start: &Data, stop: &Data, step: &Data) -> Result<Data, Fault> {
    let Data::Str(text) = value else { return slice_object(value, [start, stop, step]) };
    let len = text.char_count();
    let Stride { first, step, count } = Stride::of_slice(len, start, stop, step)?;
    let every = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    let picked: String = match usize::try_from(first) {
        Ok(first) if step == 1 => return Ok(Data::Str(text.slice(first..first + count))),
        Ok(first) if step > 0 => text.between(first..len).chars().step_by(every).take(count).collect(),
        Ok(first) => text.between(0..first + 1).chars().rev().step_by(every).take(count).collect(),
        Err(_) => String::new(),
    };
    Ok(Data::text(picked))
}

fn slice_object(value: &Data, [start, stop, step]: [&Data; 3]) -> Result<Data, Fault> {
    match (inner(value), plain(value)) {
        (Some(Inner::Bytes(bytes)), _) => {
            let taken = positions(bytes.len(), start, stop, step)?.filter_map(|position| bytes.get(position).copied());
            Ok(Data::bytes(Vec::from_iter(taken)))
        }
        (Some(Inner::Element(it)), _) => Ok(Data::list(
            positions(it.children.len(), start, stop, step)?.filter_map(|at| it.children.get(at).cloned()),
        )),
        (_, Data::Tuple(items)) => {
            Ok(Data::tuple(positions(items.len(), start, stop, step)?.filter_map(|at| items.at(at).cloned())))
        }
        _ => Err(not_subscriptable(value)),
    }
}

/// The positions that a slice takes from `len` items.
pub fn positions(
    len: usize,
    start: &Data,
    stop: &Data,
    step: &Data,
) -> Result<impl Iterator<Item = usize> + use<>, Fault> {
    Ok(Stride::of_slice(len, start, stop, step)?.values().map(|position| position as usize))
}

struct Stride {
    first: i128,
    step: i128,
    count: usize,
}

impl Stride {
    /// `step` is not zero.
    fn new(first: i128, stop: i128, step: i128) -> Self {
        let count = (stop - first + step - step.signum()) / step;
        Self { first, step, count: count.max(0).try_into().unwrap_or(usize::MAX) }
    }

    fn of_slice(len: usize, start: &Data, stop: &Data, step: &Data) -> Result<Self, Fault> {
        let (len, step) = (len as i128, bound(step)?.unwrap_or(1));
        let (from, to) = match step {
            0 => return Err(Fault::value_error("slice step cannot be zero")),
            1.. => (0, len),
            _ => (len - 1, -1),
        };
        let place = |at: i128| (if at < 0 { at + len } else { at }).clamp(from.min(to), from.max(to));
        Ok(Self::new(bound(start)?.map_or(from, place), bound(stop)?.map_or(to, place), step))
    }

    fn values(self) -> impl Iterator<Item = i128> {
        (0..self.count).map(move |turn| self.first + turn as i128 * self.step)
    }
}

fn bound(bound: &Data) -> Result<Option<i128>, Fault> {
    optional(bound, int)
        .map(|bound| bound.map(i128::from))
        .map_err(|_| Fault::type_error("slice indices must be integers or None or have an __index__ method"))
}

/// The `start` and `end` of a search among `len` items. The start may lie past the end.
pub(super) fn window(len: usize, start: &Data, end: &Data) -> Result<(usize, usize), Fault> {
    let place = |at: i128| usize::try_from(if at < 0 { (at + len as i128).max(0) } else { at }).unwrap_or(usize::MAX);
    Ok((bound(start)?.map_or(0, place), bound(end)?.map_or(len, place).min(len)))
}

pub(super) fn range(start: i64, stop: Option<i64>, step: i64, room: Room) -> Result<Data, Fault> {
    if step == 0 {
        return Err(Fault::value_error("range() arg 3 must not be zero"));
    }
    let (start, stop) = stop.map_or((0, start), |stop| (start, stop));
    let stride = Stride::new(start.into(), stop.into(), step.into());
    room.for_items(stride.count)?;
    Ok(Data::list(stride.values().map(|value| Data::Int(value as i64))))
}

pub(super) fn index_of<'a>(
    list: impl ExactSizeIterator<Item = &'a Data>,
    wanted: &Data,
    start: &Data,
    end: &Data,
) -> Result<Option<Data>, Fault> {
    let (start, end) = window(list.len(), start, end)?;
    let found = list.take(end).skip(start).position(|item| item == wanted);
    Ok(found.map(|found| Data::count(start + found)))
}

pub(super) fn count<'a>(
    list: impl Iterator<Item = &'a Data>,
    wanted: &Data,
    start: &Data,
    end: &Data,
) -> Result<Data, Fault> {
    if !matches!((start, end), (Data::None, Data::None)) {
        return Err(Fault::type_error("count() takes exactly one argument"));
    }
    Ok(Data::count(list.filter(|item| *item == wanted).count()))
}

pub(super) fn from_keys(keys: &Data, value: &Data, room: Room) -> Result<Data, Fault> {
    if value.check_hashable().is_err() {
        return Err(unsupported("keys that share one list, dict or set", "write `{key: [] for key in keys}`"));
    }
    let keys = gather(items(keys)?.map(Ok), room)?;
    room.for_bytes(keys.len().saturating_mul(CELL + value.size()))?;
    Data::dict(keys.into_iter().map(|key| (key, value.clone())))
}

/// How many members two sets have apart, and in common.
pub(super) struct Overlap {
    pub only_ours: usize,
    pub only_theirs: usize,
    pub shared: usize,
}

pub(super) fn overlap<'a>(
    ours: impl ExactSizeIterator<Item = &'a Data>,
    theirs: &Data,
    room: Room,
) -> Result<Overlap, Fault> {
    let (theirs, count) = (Data::set(gather(items(theirs)?.map(Ok), room)?)?, ours.len());
    let shared = ours.filter(|item| contains(&theirs, item).is_ok_and(|found| found)).count();
    Ok(Overlap { only_ours: count - shared, only_theirs: items(&theirs)?.count() - shared, shared })
}

/// `item in container`
pub fn contains(container: &Data, item: &Data) -> Result<bool, Fault> {
    match (super::instance::unmixed(container), super::instance::unmixed(item)) {
        (Data::List(items) | Data::Tuple(items), _) => Ok(items.data().any(|other| other == item)),
        (Data::Set(table) | Data::Dict(table), _) => item.check_hashable().map(|()| table.find(item).is_some()),
        (Data::Str(text), Data::Str(part)) => Ok(text.contains(part.as_str())),
        (Data::Str(_), _) => {
            Err(Fault::type_error(format!("'in <string>' requires string as left operand, not {}", item.class())))
        }
        (Data::Object(object), _) if let Some(found) = object.contains(item) => found,
        _ => Err(Fault::type_error(format!("argument of type '{}' is not iterable", container.class()))),
    }
}

/// `len(data)`
pub fn len(data: &Data) -> Result<Data, Fault> {
    match data {
        Data::Str(text) => Ok(Data::count(text.char_count())),
        Data::List(items) | Data::Tuple(items) => Ok(Data::count(items.len())),
        Data::Set(table) | Data::Dict(table) => Ok(Data::count(table.len())),
        Data::Object(object) if let Some(len) = object.len() => Ok(Data::count(len)),
        other => Err(Fault::type_error(format!("object of type '{}' has no len()", other.class()))),
    }
}

/// Where an index leads in a list of this length. It may be past the end.
pub fn position(class: &str, length: usize, index: &Data) -> Result<usize, Fault> {
    let index = index.as_int().ok_or_else(|| {
        Fault::type_error(format!("{class} indices must be integers or slices, not {}", index.class()))
    })?;
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    if index < 0 { length.checked_sub(distance).ok_or_else(|| out_of_range(class)) } else { Ok(distance) }
}
