//! Positions, slices, and what is computed from a container's items.

use bactrian_planner::Exception;

use super::buffer::gather;
use super::object::{Inner, inner};
use super::operand::{int, items, optional, raise, unsupported};
use super::operator::{Operator, apply};
use crate::fault::{Fault, Room};
use crate::value::{CELL, Data, List, Table};

/// `value[key]`, for what is not a list, a tuple or a dict.
pub fn index(value: &Data, key: &Data) -> Result<Data, Fault> {
    match (value, inner(value)) {
        (Data::Str(text), _) => {
            let wrong = || Fault::type_error(format!("string indices must be integers, not '{}'", key.class()));
            let position = key.as_int().ok_or_else(wrong)?;
            let found = match usize::try_from(position) {
                Ok(position) => text.chars().nth(position),
                Err(_) => usize::try_from(!position).ok().and_then(|position| text.chars().nth_back(position)),
            };
            found.map(Data::text).ok_or_else(|| raise(Exception::IndexError, "string index out of range"))
        }
        (_, Some(Inner::Match(found))) => found.group(&[key]),
        _ => Err(not_subscriptable(value)),
    }
}

/// `value[start:stop:step]`, for what is not a list or a tuple.
pub fn slice(value: &Data, start: &Data, stop: &Data, step: &Data) -> Result<Data, Fault> {
    let Data::Str(text) = value else { return Err(not_subscriptable(value)) };
    let len = text.chars().count();
    let Stride { first, step, count } = Stride::of_slice(len, start, stop, step)?;
    let every = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    Ok(Data::text(match usize::try_from(first) {
        Ok(first) if step > 0 => text.chars().skip(first).step_by(every).take(count).collect(),
        Ok(first) => text.chars().rev().skip(len - 1 - first).step_by(every).take(count).collect(),
        Err(_) => String::new(),
    }))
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

fn not_subscriptable(value: &Data) -> Fault {
    Fault::type_error(format!("'{}' object is not subscriptable", value.class()))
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

pub(super) fn index_of(list: &List, wanted: &Data, start: &Data, end: &Data) -> Result<Data, Fault> {
    let (start, end) = window(list.len(), start, end)?;
    let found = list.data().take(end).skip(start).position(|item| item == wanted);
    found.map(|found| Data::count(start + found)).ok_or_else(|| Fault::value_error("the value is not in list"))
}

pub(super) fn count(list: &List, wanted: &Data, start: &Data, end: &Data) -> Result<Data, Fault> {
    if !matches!((start, end), (Data::None, Data::None)) {
        return Err(Fault::type_error("count() takes exactly one argument"));
    }
    Ok(Data::count(list.data().filter(|item| *item == wanted).count()))
}

pub(super) fn sum(terms: &Data, start: &Data, room: Room) -> Result<Data, Fault> {
    let mut terms = items(terms)?;
    match start {
        Data::Str(_) => Err(Fault::type_error("sum() can't sum strings [use ''.join(seq) instead]")),
        Data::List(first) | Data::Tuple(first) => {
            let mut all: Vec<_> = first.data().cloned().collect();
            for term in terms {
                if term.class() != start.class() {
                    return apply(Operator::Add, start, &term, room);
                }
                all.extend(items(&term)?);
            }
            Ok(if matches!(start, Data::List(_)) { Data::list(all) } else { Data::tuple(all) })
        }
        _ => terms.try_fold(start.clone(), |total, term| apply(Operator::Add, &total, &term, room)),
    }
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

pub(super) fn overlap(ours: &Table, theirs: &Data, room: Room) -> Result<Overlap, Fault> {
    let theirs = Data::set(gather(items(theirs)?.map(Ok), room)?)?;
    let shared = items(&theirs)?.filter(|item| ours.get(item).is_some()).count();
    Ok(Overlap { only_ours: ours.len() - shared, only_theirs: items(&theirs)?.count() - shared, shared })
}
