//! What the values that are neither plain numbers, strings nor containers have in common.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use bactrian_graph::{Exception, Op};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use serde_json::Value as Json;

use super::address::Address;
use super::binary::digest::Digest;
use super::calendar::{Moment, MomentKind, Zone};
use super::decimal::Decimal;
use super::email::Message;
use super::error::{no_attribute, unsupported};
use super::instance::{self, Member};
use super::named::{NamedTuple, plain};
use super::operand::{bytes, int, items, operands, string};
use super::{Inner, Object, exact, inner, integer, json, url};
use crate::Data;
use crate::fault::{Fault, Room};

impl Object {
    /// The current `datetime`, aware of its zone.
    pub fn now(now: &jiff::ZonedDateTime) -> Self {
        Self(Inner::Moment(Moment::now(now)))
    }

    /// Reads a string in one of the JSON Schema formats `date`, `date-time` and `time`.
    pub fn from_iso(format: &str, text: &str) -> Option<Self> {
        let kind = match format {
            "date" => MomentKind::Date,
            "time" => MomentKind::Time,
            "date-time" => MomentKind::Datetime,
            _ => return None,
        };
        // JSON Schema allows a small `t` and `z`.
        Moment::from_iso(kind, &text.to_ascii_uppercase()).ok().map(|moment| Self(Inner::Moment(moment)))
    }

    /// An integer that is too large for `Data::Int`.
    pub fn large_int(number: u64) -> Self {
        Self(Inner::LargeInt(number.into()))
    }

    /// Its form as a tool's argument, if it has one. A number is sent with all its digits, or the run stops.
    pub fn to_json(&self) -> Result<Option<Json>, Fault> {
        let number = match &self.0 {
            Inner::Member(member) => return member.value.to_scalar().map(Some),
            Inner::Path(path) => return Ok(Some(path.text().into())),
            Inner::Address(address) => return Ok(Some(address.text().into())),
            Inner::LargeInt(number) => number.to_u64().map(Json::from),
            Inner::Decimal(number) => number.to_json(),
            _ => return Ok(self.iso().map(Json::from)),
        };
        let what = format!("sending this `{}`, since a JSON number would round it", self.class());
        number.map(Some).ok_or_else(|| unsupported(&what, "round it first, or send it as a string with `str`"))
    }

    /// Its form in ISO 8601, if it is a date or a time.
    pub fn iso(&self) -> Option<String> {
        if let Inner::Moment(moment) = &self.0 { Some(moment.iso('T')) } else { None }
    }

    pub fn class(&self) -> &'static str {
        match &self.0 {
            Inner::Address(address) => address.class(),
            Inner::Bytes(_) => "bytes",
            Inner::Comparison(_) => "SequenceMatcher",
            Inner::Decimal(_) => "Decimal",
            Inner::Delta(_) => "timedelta",
            Inner::Digest(_) => "HASH",
            Inner::Element(_) => "Element",
            Inner::Fraction(_) => "Fraction",
            Inner::LargeInt(_) => "int",
            Inner::Match(_) => "Match",
            Inner::Member(_) => "Enum",
            Inner::Message(_) => "Message",
            Inner::Moment(moment) => moment.kind.class(),
            Inner::Named(named) => named.class.layout().0.rsplit('.').next().unwrap_or_default(),
            Inner::Path(path) => path.class,
            Inner::Pattern(_) => "Pattern",
            Inner::Template(_) => "Template",
            Inner::Zone(Zone::Fixed(..)) => "timezone",
            Inner::Zone(Zone::Named(_)) => "ZoneInfo",
        }
    }

    /// Roughly its bytes.
    pub fn size(&self) -> usize {
        let of_int = |number: &BigInt| number.bits() as usize / 8;
        size_of::<Self>()
            + match &self.0 {
                Inner::Bytes(bytes) => bytes.len(),
                Inner::Comparison(comparison) => comparison.size(),
                Inner::Decimal(number) => number.size(),
                Inner::Digest(_) => size_of::<Digest>(),
                Inner::Element(element) => element.size,
                Inner::Fraction(number) => of_int(number.numer()) + of_int(number.denom()),
                Inner::LargeInt(number) => of_int(number),
                Inner::Match(found) => found.size(),
                Inner::Member(member) => size_of::<Member>() + member.value.size(),
                Inner::Message(message) => size_of::<Message>() + message.size,
                Inner::Moment(Moment { zone: Some(zone), .. }) | Inner::Zone(zone) => zone.size(),
                Inner::Named(named) => named.tuple.size(),
                Inner::Path(path) => path.text().len(),
                Inner::Pattern(pattern) => pattern.source.len(),
                Inner::Template(template) => template.len(),
                Inner::Address(_) | Inner::Delta(_) | Inner::Moment(_) => 0,
            }
    }

    pub fn is_true(&self) -> bool {
        match &self.0 {
            Inner::Decimal(number) => !number.is_zero(),
            Inner::Delta(delta) => delta.micros() != 0,
            Inner::Fraction(number) => !number.is_zero(),
            Inner::Member(member) => member.mixed_in().is_none_or(Data::is_true),
            _ => self.len() != Some(0),
        }
    }

    /// Python's `==`, where at least one is an object.
    pub(super) fn equal(a: &Data, b: &Data) -> bool {
        match (inner(a), inner(b)) {
            (Some(Inner::Address(a)), Some(Inner::Address(b))) => a == b,
            (Some(Inner::Bytes(a)), Some(Inner::Bytes(b))) => a == b,
            (Some(Inner::Delta(a)), Some(Inner::Delta(b))) => a == b,
            (Some(Inner::Moment(a)), Some(Inner::Moment(b))) => a == b,
            (Some(Inner::Path(a)), Some(Inner::Path(b))) => a.text() == b.text(),
            (Some(Inner::Pattern(a)), Some(Inner::Pattern(b))) => a == b,
            (Some(Inner::Zone(a)), Some(Inner::Zone(b))) => a == b,
            (Some(Inner::Member(_)), _) | (_, Some(Inner::Member(_))) => instance::equal_members(a, b),
            (Some(Inner::Named(_)), _) | (_, Some(Inner::Named(_))) => plain(a) == plain(b),
            (ours, theirs) => match exact::order(a, b) {
                Some(order) => order == Some(Ordering::Equal),
                None => ours.zip(theirs).is_some_and(|(a, b)| std::ptr::eq(a, b)),
            },
        }
    }

    /// The hash of `whole`, the value that holds this object. A number or a tuple has that of its plain equal.
    pub(super) fn hash_as<H: Hasher>(&self, whole: &Data, state: &mut H) {
        match &self.0 {
            Inner::Address(address) => address.hash(state),
            Inner::Bytes(bytes) => bytes.hash(state),
            Inner::Delta(delta) => delta.hash(state),
            Inner::Moment(moment) => moment.hash(state),
            Inner::Member(member) => member.value.hash(state),
            Inner::Named(named) => named.tuple.hash(state),
            Inner::Path(path) => path.text().hash(state),
            Inner::Pattern(pattern) => pattern.hash(state),
            Inner::Zone(zone) => zone.hash(state),
            Inner::Decimal(_) | Inner::Fraction(_) | Inner::LargeInt(_) => exact::hash(whole, state),
            _ => std::ptr::hash(self, state),
        }
    }

    /// `int(x)`, for what is no number.
    pub(super) fn to_int(&self) -> Option<BigInt> {
        if let Inner::Address(address) = &self.0 { address.number() } else { None }
    }

    pub(super) fn len(&self) -> Option<usize> {
        match &self.0 {
            Inner::Bytes(bytes) => Some(bytes.len()),
            Inner::Member(member) if let Some(Data::Str(text)) = member.mixed_in() => Some(text.chars().count()),
            Inner::Element(element) => Some(element.children.len()),
            Inner::Message(message) => Some(message.headers.len()),
            Inner::Named(named) => Some(named.fields().count()),
            _ => None,
        }
    }

    /// What a loop over it gives.
    pub(super) fn items(&self) -> Option<Box<dyn Iterator<Item = Data> + '_>> {
        Some(match &self.0 {
            Inner::Address(network) if network.is_network() => Box::new(network.addresses()),
            Inner::Bytes(bytes) => Box::new(bytes.iter().map(|&byte| Data::Int(byte.into()))),
            Inner::Element(element) => Box::new(element.children.iter().cloned()),
            Inner::Message(message) => Box::new(message.headers.iter().map(|(name, _)| Data::text(name))),
            Inner::Named(named) => items(&named.tuple).ok()?,
            _ => return None,
        })
    }

    /// `item in self`, if it has items.
    pub(super) fn contains(&self, item: &Data) -> Option<Result<bool, Fault>> {
        Some(match &self.0 {
            Inner::Address(network) if network.is_network() => Address::of(item)
                .map(|address| !address.is_network() && network.covers(&address))
                .ok_or_else(|| no_attribute(item, "_version")),
            Inner::Bytes(all) if let Ok(byte) = int(item) => Ok(all.iter().any(|&it| i64::from(it) == byte)),
            Inner::Bytes(all) => bytes(item).map(|part| memchr::memmem::find(all, part).is_some()),
            Inner::Message(message) => string(item).map(|name| message.all(name).next().is_some()),
            _ => Ok(self.items()?.any(|other| other == *item)),
        })
    }

    pub(super) fn attribute(&self, name: &str, room: Room) -> Result<Option<Data>, Fault> {
        Ok(match (&self.0, name) {
            (Inner::Address(address), _) => address.attribute(name),
            (Inner::Delta(delta), _) => delta.attribute(name),
            (Inner::Element(element), _) => element.attribute(name),
            (Inner::Fraction(number), "numerator") => Some(integer::new(number.numer().clone())?),
            (Inner::Fraction(number), "denominator") => Some(integer::new(number.denom().clone())?),
            (Inner::Match(found), _) => found.attribute(name),
            (Inner::Member(member), _) => member.attribute(name),
            (Inner::Moment(moment), _) => moment.attribute(name),
            (Inner::Named(named), _) => match (named.field(name), named.field("netloc")) {
                (None, Some(netloc)) => url::attribute(string(netloc)?, name)?,
                (field, _) => field.cloned(),
            },
            (Inner::Path(path), "parents") => Some(path.parents(room)?),
            (Inner::Path(path), _) => path.attribute(name),
            (Inner::Pattern(pattern), _) => pattern.attribute(name)?,
            (Inner::Template(template), "template") => Some(Data::text(template)),
            (Inner::Zone(zone @ Zone::Named(_)), "key") => Some(Data::text(zone.text())),
            _ => None,
        })
    }
}

impl Decimal {
    /// A JSON number that reads as this one, if there is any.
    fn to_json(&self) -> Option<Json> {
        let text = self.text();
        let whole = text.parse::<i64>().map(Json::from).or_else(|_| text.parse::<u64>().map(Json::from));
        let float = serde_json::Number::from_f64(self.to_float())?;
        whole.ok().or((Self::parse(&float.to_string()).ok()?.ratio() == self.ratio()).then_some(float.into()))
    }
}

/// `value.name`, for what is not a record.
pub fn attribute(value: &Data, name: &str, room: Room) -> Result<Data, Fault> {
    let found = match value {
        Data::Error(Exception::JSONDecodeError, message) if name != "args" => json::error_attribute(message, name),
        Data::Error(class, message) if name == "args" => Some(message.args(*class)?),
        Data::Tuple(_) => instance::field(value, name),
        _ => value.as_object().map(|object| object.attribute(name, room)).transpose()?.flatten(),
    };
    found.ok_or_else(|| no_attribute(value, name))
}

/// `get`, `keys`, `values` or `items` of an object.
pub fn mapping(op: &Op, args: &[&Data]) -> Result<Data, Fault> {
    let [value, key, default] = operands(args, 0);
    let (pairs, found) = match inner(value) {
        Some(Inner::Message(message)) => (&message.headers, string(key).ok().and_then(|name| message.all(name).next())),
        Some(Inner::Element(element)) => (&element.attributes, string(key).ok().and_then(|name| element.get(name))),
        _ => return Err(no_attribute(value, &format!("{op:?}").to_lowercase())),
    };
    let pairs = pairs.iter().map(|(name, value)| [name, value].map(Data::text));
    Ok(match op {
        Op::Keys => Data::list(pairs.map(|[name, _]| name)),
        Op::Values => Data::list(pairs.map(|[_, value]| value)),
        Op::Items => Data::list(pairs.map(Data::tuple)),
        _ => found.map_or_else(|| default.clone(), Data::text),
    })
}

impl NamedTuple {
    /// `_replace`
    pub(super) fn replace(&self, changes: &Data) -> Result<Data, Fault> {
        let change =
            |name: &str| if let Data::Dict(changes) = changes { changes.find(&Data::text(name)) } else { None };
        if let Some(stray) = items(changes)?.find(|name| string(name).is_ok_and(|name| self.field(name).is_none())) {
            return Err(Fault::value_error(format!("Got unexpected field names: ['{}']", string(&stray)?)));
        }
        // Objects do not count towards the depth of a value, so none may hold another.
        if self.fields().filter_map(|(name, _)| change(name)).any(|new| new.depth() > 0 || new.as_object().is_some()) {
            return Err(unsupported("this part of a named tuple", "give a string"));
        }
        Ok(Self::new(self.class, self.fields().map(|(name, old)| change(name).unwrap_or(old).clone())).into())
    }
}
