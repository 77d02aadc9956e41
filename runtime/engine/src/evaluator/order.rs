//! Sorting, and the greatest and least. The keys pick the result, and the items keep their authors.

use bactrian_policy::Label;

use super::arrange;
use crate::fault::{Fault, Room};
use crate::library;
use crate::value::{Data, Item, List, Value};

/// The keys, the items, and what all the keys depend on. With `keyed`, the list holds `(key, item)` tuples.
fn split(list: &List, keyed: bool) -> (Vec<&Data>, List, Label) {
    let (mut keys, mut of_keys) = (Vec::with_capacity(list.len()), Label::default());
    let items = list.with_items(list.items().iter().map(|Item { presence, value }| {
        let (key, item) = match &value.data {
            Data::Tuple(pair) if keyed && let [key, item] = pair.items() => {
                of_keys.absorb_influence(&value.label);
                (&key.value, item.value.clone().out_of(&value.label))
            }
            _ => (value, value.clone()),
        };
        of_keys.absorb(&key.influence_on_all());
        keys.push(&key.data);
        Item { presence: presence.clone(), value: item }
    }));
    (keys, items, of_keys)
}

pub(super) fn sorted(value: &Value, reverse: &Value, keyed: bool, room: Room) -> Result<Value, Fault> {
    let (list, label) = arrange::positioned(value, room)?;
    let (keys, items, of_keys) = split(&list, keyed);
    let descending = reverse.data.is_true();
    let order = if let Some(numbers) = keys.iter().map(|key| key.as_int()).collect() {
        total_order(numbers, descending)
    } else if let Some(texts) =
        keys.iter().map(|key| if let Data::Str(text) = key { Some(&***text) } else { None }).collect()
    {
        total_order::<&str>(texts, descending)
    } else {
        let before = |(_, a): &(_, &Data), (_, b): &(_, &Data)| {
            if descending { library::less(b, a) } else { library::less(a, b) }
        };
        merge_sort(keys.into_iter().enumerate().collect(), &before)?.into_iter().map(|(position, _)| position).collect()
    };
    Ok(arrange::list(items.reordered(order), label).picked(&of_keys.join(&reverse.shape())))
}

/// The positions of keys that always compare, in sorted order. Equal keys stay as they were.
fn total_order<K: Ord>(keys: Vec<K>, descending: bool) -> Vec<usize> {
    let mut keys: Vec<_> = keys.into_iter().enumerate().collect();
    keys.sort_by(|(_, a), (_, b)| if descending { b.cmp(a) } else { a.cmp(b) });
    keys.into_iter().map(|(position, _)| position).collect()
}

/// A stable sort. The standard one cannot stop at a comparison that fails, and may panic on a partial order.
fn merge_sort<T>(mut items: Vec<T>, before: &impl Fn(&T, &T) -> Result<bool, Fault>) -> Result<Vec<T>, Fault> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Vec::with_capacity(items.len());
    let mut right = merge_sort(items.split_off(items.len() / 2), before)?.into_iter();
    let mut left = merge_sort(items, before)?.into_iter();
    while let (Some(a), Some(b)) = (left.as_slice().first(), right.as_slice().first()) {
        merged.extend(if before(b, a)? { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

pub(super) fn extreme(
    value: &Value,
    default: Option<&Value>,
    greatest: bool,
    keyed: bool,
    room: Room,
) -> Result<Value, Fault> {
    let (list, label) = arrange::positioned(value, room)?;
    let (keys, items, of_keys) = split(&list, keyed);
    let mut items = keys.into_iter().zip(items.items());
    let Some(mut best) = items.next() else {
        let name = if greatest { "max" } else { "min" };
        let default = default.ok_or_else(|| Fault::value_error(format!("{name}() arg is an empty sequence")))?;
        return Ok(default.clone().picked(&label));
    };
    for next in items {
        if if greatest { library::less(best.0, next.0)? } else { library::less(next.0, best.0)? } {
            best = next;
        }
    }
    Ok(best.1.value.clone().out_of(&label).picked(&of_keys))
}
