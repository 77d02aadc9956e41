//! Order, and `isinstance`.

use std::cmp::Ordering;

use bactrian_graph::Exception;

use super::decimal::{Decimal, invalid_operation};
use super::named::plain;
use super::{Inner, exact, inner, instance};
use crate::Data;
use crate::fault::Fault;

/// Python's `<`.
pub fn less(a: &Data, b: &Data) -> Result<bool, Fault> {
    Ok(order(a, b, "<")? == Some(Ordering::Less))
}

/// How two values compare. A NaN has no order, and nor have two sets of which neither holds the other.
pub(super) fn order(a: &Data, b: &Data, symbol: &str) -> Result<Option<Ordering>, Fault> {
    let (a, b) = (instance::unmixed(a), instance::unmixed(b));
    let refused = || {
        let (a, b) = (instance::class_name(a), instance::class_name(b));
        Fault::type_error(format!("'{symbol}' not supported between instances of '{a}' and '{b}'"))
    };
    let int = |data: &Data| data.as_int().map(i128::from);
    Ok(match (a, b) {
        (Data::Int(a), Data::Int(b)) => Some(a.cmp(b)),
        (Data::Object(_), _) | (_, Data::Object(_)) => of_objects(a, b, symbol)?.ok_or_else(refused)?,
        (Data::Str(a), Data::Str(b)) => Some(a.cmp(b)),
        (Data::Float(a), Data::Float(b)) => a.partial_cmp(b),
        (Data::Float(a), _) => int_to_float(int(b).ok_or_else(refused)?, *a).map(Ordering::reverse),
        (_, Data::Float(b)) => int_to_float(int(a).ok_or_else(refused)?, *b),
        (Data::List(a), Data::List(b)) | (Data::Tuple(a), Data::Tuple(b)) => {
            match a.data().zip(b.data()).find(|(a, b)| a != b) {
                Some((a, b)) => order(a, b, symbol)?,
                None => Some(a.len().cmp(&b.len())),
            }
        }
        (Data::Dict(_), _) => order_of_instances(a, b, symbol).ok_or_else(refused)??,
        (Data::Set(a), Data::Set(b)) => {
            let (small, large) = if a.len() <= b.len() { (a, b) } else { (b, a) };
            small.keys().all(|key| large.find(key).is_some()).then(|| a.len().cmp(&b.len()))
        }
        _ => Some(int(a).zip(int(b)).map(|(a, b)| a.cmp(&b)).ok_or_else(refused)?),
    })
}

/// The same, where one is an object, unless their classes do not compare.
fn of_objects(a: &Data, b: &Data, symbol: &str) -> Result<Option<Option<Ordering>>, Fault> {
    Ok(Some(Some(match (inner(a), inner(b)) {
        (Some(Inner::Delta(a)), Some(Inner::Delta(b))) => a.micros().cmp(&b.micros()),
        (Some(Inner::Moment(a)), Some(Inner::Moment(b))) if a.kind == b.kind => a.since(b, "compare")?.cmp(&0),
        (Some(Inner::Bytes(a)), Some(Inner::Bytes(b))) => a.cmp(b),
        (Some(Inner::Path(a)), Some(Inner::Path(b))) => a.parts().cmp(b.parts()),
        (Some(Inner::Address(a)), Some(Inner::Address(b))) => return Ok(a.order(b).map(Some)),
        (Some(Inner::Named(_)), _) | (_, Some(Inner::Named(_))) => return order(plain(a), plain(b), symbol).map(Some),
        _ => match exact::order(a, b) {
            Some(None) if Decimal::of(a).or(Decimal::of(b)).is_some() => return Err(invalid_operation()),
            order => return Ok(order),
        },
    })))
}

/// Exact, though a large integer has no float of its own.
fn int_to_float(int: i128, float: f64) -> Option<Ordering> {
    Some((int as f64).partial_cmp(&float)?.then(int.cmp(&(float as i128))))
}

/// `isinstance(value, class)`
pub(super) fn is_a(value: &Data, class: &str) -> bool {
    if let Data::Error(kind, _) = value
        && Exception::ALL.iter().any(|&parent| kind.is_a(parent) && parent.name() == class)
    {
        return true;
    }
    let is_subclass = matches!(
        (value.class(), class),
        ("bool", "int")
            | ("datetime", "date")
            | ("PosixPath", "Path")
            | ("PosixPath" | "PurePosixPath", "PurePath" | "PurePosixPath")
            | (_, "object")
    );
    is_subclass || value.class() == class || plain(value).class() == class
}

/// How two instances of a dataclass with `order=True` compare, if that is what they are.
fn order_of_instances(a: &Data, b: &Data, symbol: &str) -> Option<Result<Option<Ordering>, Fault>> {
    let (ours, _) =
        a.mark().zip(b.mark()).filter(|(ours, theirs)| ours.traits.is_ordered && ours.name == theirs.name)?;
    let differing = instance::compared(ours, a).into_iter().zip(instance::compared(ours, b)).find(|(a, b)| a != b);
    Some(differing.map_or(Ok(Some(Ordering::Equal)), |(a, b)| order(a, b, symbol)))
}

/// `isinstance(value, class)`, with the further tests that the compiler's `Draft::is_instance` describes.
pub(super) fn is_instance(value: &Data, class: &str) -> bool {
    match (class, value.mark()) {
        ("#mutable", mark) => {
            matches!(value, Data::List(_) | Data::Dict(_) | Data::Set(_)) && mark.is_none_or(|it| !it.traits.is_frozen)
        }
        ("#reference", mark) => mark.is_none() && matches!(value, Data::Dict(dict) if dict.find(&Data::None).is_some()),
        ("#marked", mark) => mark.is_some(),
        ("#list" | "#dict" | "#tuple", _) => class.strip_prefix('#') == Some(value.class()),
        (_, Some(own)) if let Some(exact) = class.strip_prefix('=') => own.name == exact,
        _ if let Some(exact) = class.strip_prefix('=') => instance::class_name(value) == exact,
        (_, Some(own)) => own.name == class || own.traits.ancestors.iter().any(|ancestor| ancestor == class),
        _ => {
            instance::Member::of(value).is_some_and(|member| &*member.class == class)
                || is_a(instance::unmixed(value), class)
        }
    }
}
