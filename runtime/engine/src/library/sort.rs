//! The order of a list's keys.

use super::compare::less;
use crate::Data;
use crate::fault::Fault;

/// The positions of the keys, in sorted order. Equal keys stay as they were.
pub fn sorted_positions(keys: Vec<&Data>, descending: bool) -> Result<Vec<usize>, Fault> {
    if let Some(numbers) = keys.iter().map(|key| key.as_int()).collect() {
        return Ok(total_order(numbers, descending));
    }
    if let Some(texts) =
        keys.iter().map(|key| if let Data::Str(text) = key { Some(text.as_bytes()) } else { None }).collect()
    {
        return Ok(total_order::<&[u8]>(texts, descending));
    }
    let before = |(_, a): &(_, &Data), (_, b): &(_, &Data)| if descending { less(b, a) } else { less(a, b) };
    Ok(merge_sort(keys.into_iter().enumerate().collect(), &before)?.into_iter().map(|(position, _)| position).collect())
}

/// The position of the first greatest or least key. There is none if there are no keys.
pub fn extreme_position(keys: Vec<&Data>, greatest: bool) -> Result<Option<usize>, Fault> {
    let mut keys = keys.into_iter().enumerate();
    let Some(mut best) = keys.next() else { return Ok(None) };
    for next in keys {
        let is_better = if greatest { less(best.1, next.1)? } else { less(next.1, best.1)? };
        if is_better {
            best = next;
        }
    }
    Ok(Some(best.0))
}

/// The positions of keys that always compare, in sorted order.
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
