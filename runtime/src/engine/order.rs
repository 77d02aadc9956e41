//! Sorting, and the greatest and least. The keys pick the result, and the items keep their authors.

use bactrian_policy::Label;

use super::arrange;
use crate::fault::{Fault, Room};
use crate::library;
use crate::value::{Data, Item, List, Value};

struct Keyed<'a> {
    key: &'a Data,
    item: Item,
}

/// Each item with its key, and what all the keys depend on. With `keyed`, the list holds `(key, item)` tuples.
fn keys(list: &List, keyed: bool) -> (Vec<Keyed<'_>>, Label) {
    let mut of_keys = Label::default();
    let items = list.items().iter().map(|Item { presence, value }| {
        let (key, item) = match &value.data {
            Data::Tuple(pair) if keyed && let [key, item] = pair.items() => {
                of_keys.absorb(&value.label);
                (&key.value, item.value.clone().out_of(&value.label))
            }
            _ => (value, value.clone()),
        };
        of_keys.absorb(&key.deep());
        Keyed { key: &key.data, item: Item { presence: presence.clone(), value: item } }
    });
    (items.collect(), of_keys)
}

pub(super) fn sorted(value: &Value, reverse: &Value, keyed: bool, room: Room) -> Result<Value, Fault> {
    let (list, label) = arrange::positioned(value, room)?;
    let (items, of_keys) = keys(&list, keyed);
    let descending = reverse.data.is_true();
    let before =
        |a: &Keyed, b: &Keyed| if descending { library::less(b.key, a.key) } else { library::less(a.key, b.key) };
    let items = merge_sort(items, &before)?.into_iter().map(|keyed| keyed.item);
    Ok(arrange::list(list.with_items(items), label).picked(&of_keys.join(&reverse.shape())))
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
    let (items, of_keys) = keys(&list, keyed);
    let mut items = items.into_iter();
    let Some(mut best) = items.next() else {
        let name = if greatest { "max" } else { "min" };
        let default = default.ok_or_else(|| Fault::value_error(format!("{name}() arg is an empty sequence")))?;
        return Ok(default.clone().picked(&label));
    };
    for next in items {
        if if greatest { library::less(best.key, next.key)? } else { library::less(next.key, best.key)? } {
            best = next;
        }
    }
    Ok(best.item.value.out_of(&label).picked(&of_keys))
}
