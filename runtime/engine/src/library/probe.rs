//! Trying a pattern, a format or a zone before there is any data for it.

use bactrian_graph::{Exception, Function, module};

use super::calendar::{Moment, strptime_pattern};
use super::call::call;
use super::decimal::Decimal;
use crate::Data;
use crate::fault::{Fault, Room};

/// The operands that hold a function's pattern, flags, replacement, format, zone, encoding or hash. A pattern's method has no flags.
pub fn spec_operands(function: Function) -> &'static [usize] {
    use Function as F;
    match function {
        F::Compile => &[0, 1],
        F::Search | F::Match | F::FullMatch | F::FindAll | F::FindIter => &[0, 2],
        F::SubEach | F::SplitByPattern => &[0, 3],
        F::Sub | F::Subn => &[0, 1, 4],
        F::Encode | F::Decode => &[1, 2],
        F::Hash(module::Hash::New) => &[0],
        F::Format | F::Strftime | F::Strptime => &[1],
        F::ZoneInfo | F::FormatTemplate | F::Modulo => &[0],
        _ => &[],
    }
}

/// A value that stands for all those of its class.
pub fn sample(class: &str) -> Data {
    match class {
        "int" => Data::Int(0),
        "float" => Data::Float(0.0),
        "Decimal" => Decimal::default().into_data().unwrap_or(Data::None),
        "datetime" => Moment::MAX.into(),
        _ => Data::text(""),
    }
}

/// The fault that a call is sure to meet, whatever its data. `args` has each of the [`spec_operands`] that is known.
/// For a function that formats, it also has a sample of what is formatted.
pub fn probe(function: Function, args: &[Option<Data>], room: Room) -> Option<Fault> {
    use Function as F;
    let (text, count, moment) = (sample("str"), sample("int"), sample("datetime"));
    let bytes = Data::bytes([]);
    let mut operands = vec![];
    for (position, arg) in args.iter().enumerate() {
        operands.push(match (arg, function, position) {
            (Some(known), ..) => known,
            (None, F::Sub | F::Subn, 1) => &text,
            _ if spec_operands(function).contains(&position) => return None,
            (None, F::Sub | F::Subn, 3) | (None, F::SplitByPattern, 2) => &count,
            (None, F::Strftime, 0) => &moment,
            (None, F::Decode, 0) => &bytes,
            _ => &text,
        });
    }
    let fault = match (function, operands.as_slice()) {
        // A path has a `match` too, whose pattern is the other operand.
        (F::Match, [Data::Object(path), ..]) if path.class() != "Pattern" => return None,
        (F::Strptime, [_, Data::Str(format)]) => strptime_pattern(format).err()?,
        _ => call(function, &operands, room).err()?,
    };
    match fault {
        Fault::Fatal(_) => Some(fault),
        // These are about the class of a spec, such as a `None` that an `if` keeps from the call.
        Fault::Raise(Exception::TypeError | Exception::AttributeError, _) if function != F::Modulo => None,
        Fault::Raise(..) => Some(fault),
        _ => None,
    }
}
