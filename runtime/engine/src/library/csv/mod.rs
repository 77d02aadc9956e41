//! The module `csv`, and the lines of an `io.StringIO`.
//!
//! A reader is a list of rows here. A writer holds no text: the compiler adds each line that it makes to the buffer.

mod dialect;
mod read;
mod sniff;
mod write;

use bactrian_graph::Exception;
use bactrian_graph::module::Csv as F;

use self::dialect::Dialect;
use self::read::Records;
use super::buffer::{gather, written};
use super::error::{raise, unsupported};
use super::operand::{all_items, operands, optional, string};
use crate::Data;
use crate::fault::{Fault, Room};

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c, d, e] = operands(args, 0);
    let names = |given| optional(given, |given| all_items(given, room));
    match function {
        F::Lines => lines(optional(a, string)?.unwrap_or_default(), optional(b, string)?, room),
        F::Dialect => dialect::construct(a, operands(args, 1)),
        F::Sniff => sniff::dialect(b, c, room),
        F::Reader => read::rows(Records::new(a, b)?, room),
        F::DictReader => read::dicts(Records::new(a, b)?, names(c)?, d, e, room),
        F::FieldNames if matches!(c, Data::None) => {
            Ok(Records::new(a, b)?.next_record(room)?.map_or(Data::None, Data::list))
        }
        F::FieldNames => all_items(c, room).map(Data::list),
        F::LineNumbers => read::line_numbers(Records::new(a, b)?, args.get(2).copied(), room),
        F::Writer => {
            if !matches!(string(d)?, "raise" | "ignore") {
                return Err(Fault::value_error(format!("extrasaction ({}) must be 'raise' or 'ignore'", string(d)?)));
            }
            Ok(Data::tuple([a.clone(), names(b)?.map_or(Data::None, Data::tuple), c.clone(), d.clone()]))
        }
        F::WriteRow | F::WriteHeader => {
            let stale =
                |_| unsupported("a writer whose buffer has been replaced", "make a new writer with each buffer");
            let [dialect, names, missing, extras] = super::operand::unpack(a).map_err(stale)?;
            let cells = match names {
                _ if function == F::WriteHeader => names,
                Data::None => b.clone(),
                _ => write::in_order(b, &names, &missing, string(&extras)? == "raise", room)?,
            };
            written(room, |out| write::row(&cells, &Dialect::of(&dialect)?, out))
        }
    }
}

fn error(message: impl Into<String>) -> Fault {
    raise(Exception::CsvError, message)
}

/// What looping over `io.StringIO(text, newline)` gives.
fn lines(text: &str, newline: Option<&str>, room: Room) -> Result<Data, Fault> {
    let ends_at_return = match newline {
        None => return lines(&text.replace("\r\n", "\n").replace('\r', "\n"), Some("\n"), room),
        Some(newline @ ("" | "\n")) => newline.is_empty(),
        Some(_) => return Err(unsupported("this `newline`", "write `newline=\"\"`, or leave it out")),
    };
    let mut rest = text;
    let lines = std::iter::from_fn(|| {
        let end = if ends_at_return { rest.find(['\r', '\n']) } else { rest.find('\n') };
        let end = end.map_or(rest.len(), |end| end + if rest.get(end..end + 2) == Some("\r\n") { 2 } else { 1 });
        let line;
        (line, rest) = rest.split_at_checked(end).filter(|_| end > 0)?;
        Some(Ok(Data::text(line)))
    });
    gather(lines, room).map(Data::list)
}
