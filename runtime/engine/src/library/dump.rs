//! Instances as plain data.

use bactrian_graph::Family;

use super::error::unsupported;
use super::instance::is_record;
use super::operand::items;
use super::repr::text;
use super::{Inner, inner};
use crate::Data;
use crate::fault::{Fault, Room};

/// `asdict` or `model_dump`. With `as_json` it has only what JSON has, written as pydantic writes it.
///
/// `exclude_none` is for fields alone. A plain dict has those if it `is_extracted`: if no marked instance holds it.
pub(super) fn dump(
    value: &Data,
    [drops_none, as_json]: [bool; 2],
    is_extracted: bool,
    room: Room,
) -> Result<Data, Fault> {
    let part = |part: &Data| dump(part, [drops_none, as_json], is_extracted && value.mark().is_none(), room);
    Ok(match (value, inner(value)) {
        (Data::Dict(entries), _) => {
            let record = value.mark().filter(|class| is_record(class));
            if record.is_some_and(|class| !matches!(class.traits.family, Family::Model | Family::Dataclass)) {
                return Ok(value.clone());
            }
            let drops_none = drops_none && (is_extracted || record.is_some());
            let is_kept = |(_, value): &(&Data, &Data)| !(drops_none && matches!(value, Data::None));
            let kept = entries.data().filter(is_kept).map(|(key, value)| Ok((key.clone(), part(value)?)));
            Data::dict(kept.collect::<Result<Vec<_>, Fault>>()?)?
        }
        (Data::List(_), _) => Data::list(items(value)?.map(|item| part(&item)).collect::<Result<Vec<_>, _>>()?),
        (Data::Tuple(_) | Data::Set(_), _) if as_json => {
            Data::list(items(value)?.map(|item| part(&item)).collect::<Result<Vec<_>, _>>()?)
        }
        (Data::Tuple(all), _) => {
            Data::tuple(all.data().map(part).collect::<Result<Vec<_>, _>>()?).marked(value.mark().cloned())
        }
        _ if !as_json => value.clone(),
        (_, Some(Inner::Member(member))) => part(&member.value)?,
        (_, Some(Inner::Moment(moment))) => {
            let iso = moment.iso('T');
            Data::text(iso.strip_suffix("+00:00").map_or(iso.clone(), |start| format!("{start}Z")))
        }
        (_, Some(Inner::Decimal(_) | Inner::Path(_) | Inner::Address(_))) => Data::text(text(value, room)?),
        (_, Some(Inner::LargeInt(_)) | None) => value.clone(),
        _ => return Err(unsupported(&format!("dumping a `{}` as JSON", value.class()), "convert that field yourself")),
    })
}
