//! The values of a result that has one label throughout. They have the labels that `rules/exchange.rs` would give its parts.

use std::sync::Arc;

use bactrian_json::{JsonRef, View};
use bactrian_label::{Influence, Label};

use super::list::List;
use super::table::Table;
use super::value::{Item, Value};
use crate::Data;
use crate::fault::{Fault, Room};
use crate::keys::Keys;

/// A record shares its keys with `previous`, its neighbour, if that has the same.
pub(super) fn unpack(json: JsonRef, label: &Label, previous: Option<&Data>, room: Room) -> Result<Data, Fault> {
    Ok(match json.view() {
        View::Null => Data::None,
        View::Bool(truth) => Data::Bool(truth),
        View::Number(number) => number.as_i64().map_or_else(|| Data::from_scalar(number.into()), Data::Int),
        View::Str(text) => Data::text(text),
        View::List(items) => {
            room.for_items(items.len())?;
            let mut list = List::of_result(label, items.len());
            for item in items {
                let data = unpack(item, label, list.data().next_back(), room.beside(list.contents.size)?)?;
                // A container holds its label itself.
                let of_item = if item.is_container() { Label::LITERAL } else { label.clone().of_one_text() };
                list.push(Item { presence: Influence::of(label), value: Value::new(data, of_item) });
            }
            Data::List(Arc::new(list))
        }
        View::Record(fields) => {
            let names = fields.clone().map(|(name, _)| Some(name.as_bytes()));
            let previous = if let Some(Data::Dict(table)) = previous { Some(table) } else { None };
            let keys = previous.and_then(|table| table.keys_if(names)).unwrap_or_else(|| {
                let mut keys = Keys::with_capacity(fields.len());
                fields.clone().for_each(|(name, _)| keys.push(Data::text(name)));
                Arc::new(keys)
            });
            let (mut values, mut bytes) = (Vec::with_capacity(fields.len()), 0);
            for (position, (_, field)) in fields.enumerate() {
                // A record of records has them side by side, and a list of records one below the other.
                let neighbour = previous.and_then(|table| table.data_at(position)).or(values.last());
                let data = unpack(field, label, neighbour, room.beside(bytes)?)?;
                bytes += data.size();
                values.push(data);
            }
            Data::Dict(Arc::new(Table::uniform(label, keys, values.into())))
        }
    })
}
