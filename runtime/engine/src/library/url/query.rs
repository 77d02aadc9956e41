//! Percent-encoding, and query strings.

use indexmap::IndexMap;
use percent_encoding::{percent_decode_str, percent_encode_byte};

use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::binary::codec;
use crate::library::buffer::Buffer;
use crate::library::operand::{bytes, items, optional, string, unpack};
use crate::library::quote::quoted;
use crate::library::repr::text;
use crate::library::scan::span;

/// `quote`, or `quote_plus`.
pub(super) fn quote(value: &Data, safe: &str, has_plus: bool, out: &mut Buffer) -> Result<(), Fault> {
    let given = string(value).map(str::as_bytes).or_else(|_| bytes(value));
    for &byte in given.map_err(|_| Fault::type_error("quote_from_bytes() expected bytes"))? {
        if byte == b' ' && has_plus {
            out.push("+")?;
        } else if byte.is_ascii_alphanumeric()
            || b"_.-~".contains(&byte)
            || (byte.is_ascii() && safe.contains(char::from(byte)))
        {
            out.push_char(byte.into())?;
        } else {
            out.push(percent_encode_byte(byte))?;
        }
    }
    Ok(())
}

/// Only the runs of ASCII are decoded, so other characters stay as they are in any encoding.
pub(super) fn unquote(mut rest: &str, encoding: &str, errors: &str) -> Result<String, Fault> {
    let mut plain = String::with_capacity(rest.len());
    while !rest.is_empty() {
        let (ascii, after) = span(rest, |c| c.is_ascii());
        let (other, after) = span(after, |c| !c.is_ascii());
        plain += &codec::decode(&Vec::from_iter(percent_decode_str(ascii)), encoding, errors)?;
        plain += other;
        rest = after;
    }
    Ok(plain)
}

/// `urlencode`
pub(super) fn encode(query: &Data, spreads: bool, safe: &str, has_plus: bool, out: &mut Buffer) -> Result<(), Fault> {
    let pairs = match query {
        Data::Dict(dict) => dict.data().map(|(key, value)| [key.clone(), value.clone()]).collect(),
        Data::List(pairs) | Data::Tuple(pairs) if matches!(pairs.at(0), None | Some(Data::Tuple(_))) => {
            pairs.data().map(unpack).collect::<Result<Vec<_>, _>>()?
        }
        _ => return Err(Fault::type_error("not a valid non-string sequence or mapping object")),
    };
    let mut separator = "";
    for [key, value] in pairs {
        let is_series = spreads && matches!(value, Data::List(_) | Data::Tuple(_) | Data::Set(_) | Data::Dict(_));
        for value in if is_series { items(&value)?.collect() } else { vec![value] } {
            for (mark, part) in [(separator, &key), ("=", &value)] {
                out.push(mark)?;
                let part = if bytes(part).is_ok() { part.clone() } else { Data::text(text(part, out.room)?) };
                quote(&part, safe, has_plus, out)?;
            }
            separator = "&";
        }
    }
    Ok(())
}

/// `parse_qsl`
pub(super) fn decode(
    query: &Data,
    keeps_blank: bool,
    is_strict: bool,
    separator: &str,
    room: Room,
) -> Result<Vec<[String; 2]>, Fault> {
    if separator.is_empty() {
        return Err(Fault::value_error("Separator must be of type string or bytes."));
    }
    let (query, mut pairs) = (optional(query, string)?.unwrap_or_default(), vec![]);
    for field in query.split(separator).filter(|_| !query.is_empty()) {
        if is_strict && !field.contains('=') {
            return Err(Fault::value_error(format!("bad query field: {}", quoted(field))));
        }
        let (name, value) = field.split_once('=').unwrap_or((field, ""));
        if !value.is_empty() || (keeps_blank && !field.is_empty()) {
            room.for_items(8 * pairs.len())?;
            let [name, value] = [name, value].map(|part| unquote(&part.replace('+', " "), "utf-8", "replace"));
            pairs.push([name?, value?]);
        }
    }
    Ok(pairs)
}

/// `parse_qs`
pub(super) fn grouped(pairs: Vec<[String; 2]>) -> Result<Data, Fault> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for [name, value] in pairs {
        groups.entry(name).or_default().push(Data::text(value));
    }
    Data::dict(groups.into_iter().map(|(name, values)| (Data::text(name), Data::list(values))))
}
