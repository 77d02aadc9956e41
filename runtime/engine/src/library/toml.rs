//! `tomllib.loads`

use bactrian_graph::Exception;
use toml_edit::{Datetime, DocumentMut, Item, Offset, TableLike, Value};

use super::calendar::{Moment, MomentKind, SECOND, Zone};
use super::error::raise;
use crate::Data;
use crate::fault::{Fault, Room};

/// The parser's own tree takes up to this many bytes for each byte of the text.
const WORKING_BYTES: usize = 128;

pub(super) fn loads(text: &str, room: Room) -> Result<Data, Fault> {
    room.for_bytes(text.len().saturating_mul(WORKING_BYTES))?;
    let document = text.parse::<DocumentMut>().map_err(|error| raise(Exception::TOMLDecodeError, error.message()))?;
    table(document.as_table())
}

fn table(table: &dyn TableLike) -> Result<Data, Fault> {
    let entries = table.iter().map(|(key, entry)| Ok((Data::text(key), item(entry)?)));
    Data::dict(entries.collect::<Result<Vec<_>, Fault>>()?)
}

fn item(item: &Item) -> Result<Data, Fault> {
    match item {
        Item::None => Ok(Data::None),
        Item::Value(one) => value(one),
        Item::Table(one) => table(one),
        Item::ArrayOfTables(all) => all.iter().map(|one| table(one)).collect::<Result<Vec<_>, _>>().map(Data::list),
    }
}

fn value(given: &Value) -> Result<Data, Fault> {
    Ok(match given {
        Value::String(text) => Data::text(text.value()),
        Value::Integer(number) => Data::Int(*number.value()),
        Value::Float(number) => Data::Float(*number.value()),
        Value::Boolean(truth) => Data::Bool(*truth.value()),
        Value::Datetime(when) => moment(when.value())?.into(),
        Value::Array(items) => Data::list(items.iter().map(value).collect::<Result<Vec<_>, _>>()?),
        Value::InlineTable(one) => table(one)?,
    })
}

fn moment(&Datetime { date, time, offset }: &Datetime) -> Result<Moment, Fault> {
    let kind = match (date, time) {
        (Some(_), Some(_)) => MomentKind::Datetime,
        (Some(_), None) => MomentKind::Date,
        (None, _) => MomentKind::Time,
    };
    let [year, month, day] = date.map_or([1900, 1, 1], |date| [date.year.into(), date.month.into(), date.day.into()]);
    let [hour, minute, second, micros] = time.map_or([0; 4], |time| {
        [
            time.hour.into(),
            time.minute.into(),
            time.second.unwrap_or(0).into(),
            (time.nanosecond.unwrap_or(0) / 1000).into(),
        ]
    });
    let minutes = offset.map(|offset| if let Offset::Custom { minutes } = offset { i128::from(minutes) } else { 0 });
    let zone = minutes.map(|minutes| Zone::fixed(minutes * 60 * SECOND, None)).transpose()?;
    Moment::of_fields(kind, [year, month, day, hour, minute, second, micros], zone)
}
