//! The module `urllib.parse`. It takes text apart as CPython does, which is not how a browser reads an address.

mod parts;
mod query;

use bactrian_graph::module::Url as F;

use self::parts::Parts;
pub(super) use self::parts::attribute;
use super::buffer::written;
use super::error::no_method;
use super::named::{Class, NamedTuple};
use super::operand::{operands, optional, string, unpack};
use crate::Data;
use crate::fault::{Fault, Room};

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c, d] = operands(args, 0);
    Ok(match function {
        F::Urlsplit => Parts::split(string(a)?, string(b)?, c.is_true())?.into_data(Class::SplitResult),
        F::Urlparse => Parts::split(string(a)?, string(b)?, c.is_true())?.with_params().into_data(Class::ParseResult),
        F::Urlunsplit => {
            let [scheme, netloc, path, query, fragment] = unpack(a)?;
            Data::text(Parts::of([scheme, netloc, path, Data::None, query, fragment])?.text())
        }
        F::Urlunparse => Data::text(Parts::of(unpack(a)?)?.text()),
        F::Geturl => match NamedTuple::of(a).map(|named| named.class) {
            Some(Class::SplitResult) => call(F::Urlunsplit, args, room)?,
            Some(Class::ParseResult) => call(F::Urlunparse, args, room)?,
            _ => return Err(no_method(a, function)),
        },
        F::Urljoin => Data::text(parts::join(string(a)?, optional(b, string)?.unwrap_or_default())?),
        F::Urldefrag if string(a)?.contains('#') => {
            let mut parts = Parts::split(string(a)?, "", true)?.with_params();
            let fragment = std::mem::take(&mut parts.fragment);
            NamedTuple::new(Class::DefragResult, [parts.text(), fragment].map(Data::text)).into()
        }
        F::Urldefrag => NamedTuple::new(Class::DefragResult, [a.clone(), Data::text("")]).into(),
        F::Quote => written(room, |out| query::quote(a, string(b)?, false, out))?,
        F::QuotePlus => written(room, |out| query::quote(a, string(b)?, true, out))?,
        F::Unquote => Data::text(query::unquote(string(a)?, string(b)?, string(c)?)?),
        F::UnquotePlus => Data::text(query::unquote(&string(a)?.replace('+', " "), string(b)?, string(c)?)?),
        F::Urlencode => {
            written(room, |out| query::encode(a, b.is_true(), string(c)?, string(d)? == "quote_plus", out))?
        }
        F::ParseQsl => {
            let pairs = query::decode(a, b.is_true(), c.is_true(), string(d)?, room)?;
            Data::list(pairs.into_iter().map(|pair| Data::tuple(pair.map(Data::text))))
        }
        F::ParseQs => query::grouped(query::decode(a, b.is_true(), c.is_true(), string(d)?, room)?)?,
    })
}
