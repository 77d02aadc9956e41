//! The parts of the package `email` that read and write text.

mod address;
mod date;
mod header;
mod message;

use bactrian_graph::module::Email as F;

pub(super) use self::message::Message;
use super::buffer::gather;
use super::error::no_method;
use super::operand::{items, operands, optional, string, unpack};
use super::repr::text;
use super::{Inner, inner};
use crate::Data;
use crate::fault::{Fault, Room};

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c] = operands(args, 0);
    let this = || if let Some(Inner::Message(message)) = inner(a) { Ok(message) } else { Err(no_method(a, function)) };
    let pair = |(name, address): (String, String)| Data::tuple([name, address].map(Data::text));
    let or = |found: Option<String>, default: &Data| found.map_or_else(|| default.clone(), Data::text);
    Ok(match function {
        F::Parseaddr => {
            pair(address::parse(optional(a, string)?.unwrap_or_default(), room)?.into_iter().next().unwrap_or_default())
        }
        F::Getaddresses => {
            let fields = items(a)?.map(|field| text(&field, room)).collect::<Result<Vec<_>, _>>()?;
            Data::list(gather(address::parse(&fields.join(", "), room)?.into_iter().map(pair).map(Ok), room)?)
        }
        F::Formataddr => {
            let [name, address] = unpack(a)?;
            Data::text(address::format(if name.is_true() { string(&name)? } else { "" }, string(&address)?)?)
        }
        F::ParsedateToDatetime => date::parse(optional(a, string)?.unwrap_or("None"))?,
        F::FormatDatetime => date::format(a, b.is_true(), room)?,
        F::DecodeHeader => header::decode(a, room)?,
        F::MakeHeader => Data::text(header::join(a)?),

        F::MessageFromString => Message::parse(string(a)?, room)?,
        F::GetAll => {
            let values = Data::list(this()?.all(string(b)?).map(Data::text));
            if values.is_true() { values } else { c.clone() }
        }
        F::GetContentType => Data::text(this()?.content_type()),
        F::GetContentMaintype => or(this()?.content_type().split('/').next().map(String::from), b),
        F::GetContentSubtype => or(this()?.content_type().rsplit('/').next().map(String::from), b),
        F::GetContentCharset => or(this()?.parameter("content-type", "charset")?.map(|it| it.to_lowercase()), b),
        F::GetContentDisposition => or(this()?.main_value("content-disposition"), b),
        F::GetFilename => or(this()?.filename()?, b),
        F::GetPayload => this()?.payload(b, c.is_true())?,
        F::IsMultipart => Data::Bool(this()?.is_multipart()),
        F::Walk => this().and_then(|_| gather(Message::walk(a).into_iter().map(Ok), room)).map(Data::list)?,
    })
}
