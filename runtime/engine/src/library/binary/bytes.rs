//! The methods of `bytes`.

use bactrian_graph::Exception;
use num_bigint::{BigInt, Sign};

use super::codec;
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::buffer::gather;
use crate::library::error::raise;
use crate::library::integer;
use crate::library::operand::{bytes, int, items, optional, string};

/// Where the characters that stand for bytes with no meaning in ASCII begin. They have no case, and are no spaces.
const STAND_INS: u32 = 0xF700;

/// `bytes(source, encoding)`
pub(in crate::library) fn construct(source: &Data, encoding: &Data, room: Room) -> Result<Data, Fault> {
    let byte = |item: Data| u8::try_from(int(&item)?).map_err(|_| Fault::value_error("bytes must be in range(0, 256)"));
    Ok(Data::bytes(match (source, optional(encoding, string)?) {
        (Data::Str(text), Some(encoding)) => codec::encode(text, encoding, "strict")?,
        (Data::Str(_), None) => return Err(Fault::type_error("string argument without an encoding")),
        (_, Some(_)) => return Err(Fault::type_error("encoding without a string argument")),
        _ if let Some(count) = source.as_int() => {
            let count = usize::try_from(count).map_err(|_| Fault::value_error("negative count"))?;
            room.for_bytes(count).map(|()| vec![0; count])?
        }
        _ => items(source)?.map(byte).collect::<Result<_, _>>()?,
    }))
}

pub(in crate::library) fn repr(bytes: &[u8]) -> impl Iterator<Item = char> {
    let mark = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { b'"' } else { b'\'' };
    let inside = bytes.iter().flat_map(move |&byte| {
        let is_other_quote = matches!(byte, b'"' | b'\'') && byte != mark;
        byte.escape_ascii().skip(is_other_quote.into())
    });
    [b'b', mark].into_iter().chain(inside).chain([mark]).map(char::from)
}

pub(in crate::library) fn hex(bytes: &[u8], separator: &Data) -> Result<Data, Fault> {
    Ok(Data::text(match optional(separator, crate::library::operand::character)? {
        Some(separator) => Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(&separator.to_string()),
        None => hex::encode(bytes),
    }))
}

pub(in crate::library) fn from_hex(text: &str) -> Result<Data, Fault> {
    let (mut bytes, mut digits) = (vec![], text.chars().enumerate());
    while let Some((at, first)) = digits.find(|(_, c)| !c.is_ascii_whitespace()) {
        let stray = |at| Fault::value_error(format!("non-hexadecimal number found in fromhex() arg at position {at}"));
        let high = first.to_digit(16).ok_or_else(|| stray(at))?;
        let low = digits.next().and_then(|(_, c)| c.to_digit(16)).ok_or_else(|| stray(at + 1))?;
        bytes.push((high * 16 + low) as u8);
    }
    Ok(Data::bytes(bytes))
}

fn is_little(order: &Data) -> Result<bool, Fault> {
    match string(order)? {
        order @ ("little" | "big") => Ok(order == "little"),
        _ => Err(Fault::value_error("byteorder must be either 'little' or 'big'")),
    }
}

/// `int.from_bytes`
pub(in crate::library) fn to_int(source: &Data, order: &Data, is_signed: bool) -> Result<Data, Fault> {
    let mut digits = bytes(source)?.to_vec();
    if is_little(order)? {
        digits.reverse();
    }
    integer::new(if is_signed {
        BigInt::from_signed_bytes_be(&digits)
    } else {
        BigInt::from_bytes_be(Sign::Plus, &digits)
    })
}

/// `int.to_bytes`
pub(in crate::library) fn of_int(number: &BigInt, length: usize, order: &Data, is_signed: bool) -> Result<Data, Fault> {
    let mut digits = match number.sign() {
        Sign::NoSign => vec![],
        _ if is_signed => number.to_signed_bytes_le(),
        Sign::Plus => number.to_bytes_le().1,
        Sign::Minus => return Err(raise(Exception::OverflowError, "can't convert negative int to unsigned")),
    };
    if digits.len() > length {
        return Err(raise(Exception::OverflowError, "int too big to convert"));
    }
    digits.resize(length, if number.sign() == Sign::Minus { 0xFF } else { 0 });
    if !is_little(order)? {
        digits.reverse();
    }
    Ok(Data::bytes(digits))
}

/// An operand of a method that `bytes` shares with `str`, with a character for each byte.
pub(in crate::library) fn as_text(operand: &Data, room: Room) -> Result<Data, Fault> {
    let stand_in = |&byte: &u8| match byte {
        0x1C..=0x1F | 0x80.. => char::from_u32(STAND_INS + u32::from(byte)).unwrap_or_default(),
        _ => byte.into(),
    };
    let one = |item: &Data| bytes(item).map(|bytes| Data::text(String::from_iter(bytes.iter().map(stand_in))));
    match operand {
        Data::List(parts) | Data::Tuple(parts) => gather(parts.data().map(one), room).map(Data::tuple),
        Data::Str(_) | Data::Object(_) => one(operand),
        _ => Ok(operand.clone()),
    }
}

/// The result of such a method, as bytes again.
pub(in crate::library) fn from_text(result: &Data) -> Data {
    match result {
        Data::Str(text) => Data::bytes(Vec::from_iter(text.chars().map(|c| u32::from(c) as u8))),
        Data::List(parts) => Data::list(parts.data().map(from_text)),
        Data::Tuple(parts) => Data::tuple(parts.data().map(from_text)),
        _ => result.clone(),
    }
}
