//! The module `base64`.

use bactrian_graph::Exception;
use bactrian_graph::module::Base64 as F;
use base64::Engine;
use base64::alphabet::STANDARD as ALPHABET;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD, URL_SAFE};

use crate::Data;
use crate::fault::Fault;
use crate::library::error::raise;
use crate::library::operand::{bytes, operands};

const LENIENT: GeneralPurpose = GeneralPurpose::new(&ALPHABET, NO_PAD.with_decode_allow_trailing_bits(true));
const BASE_32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

pub(in crate::library) fn call(function: F, args: &[&Data]) -> Result<Data, Fault> {
    let [a, b] = operands(args, 0);
    let ascii = || match a {
        Data::Str(text) if text.is_ascii() => Ok(text.as_bytes()),
        Data::Str(_) => Err(Fault::value_error("string argument should contain only ASCII characters")),
        _ => bytes(a),
    };
    Ok(Data::bytes(match function {
        F::Encode => encode(bytes(a)?).into(),
        F::UrlSafeEncode => URL_SAFE.encode(bytes(a)?).into(),
        F::Encode32 => encode_32(bytes(a)?),
        F::Decode if b.is_true() => validate(ascii()?).and_then(decode)?,
        F::Decode => decode(ascii()?)?,
        F::UrlSafeDecode => {
            let standard = |&byte: &u8| match byte {
                b'-' => b'+',
                b'_' => b'/',
                other => other,
            };
            decode(&Vec::from_iter(ascii()?.iter().map(standard)))?
        }
    }))
}

fn error(message: impl Into<String>) -> Fault {
    raise(Exception::BinasciiError, message)
}

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

pub(in crate::library) fn encode(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// As in CPython, other characters are passed over, and the text ends at padding that completes a group of four.
pub(in crate::library) fn decode(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let (mut digits, mut padding) = (Vec::with_capacity(text.len()), 0);
    for &byte in text {
        if is_digit(byte) {
            digits.push(byte);
            padding = 0;
        } else if byte == b'=' && digits.len() % 4 >= 2 {
            padding += 1;
            if (digits.len() + padding) % 4 == 0 {
                break;
            }
        }
    }
    if digits.len() % 4 == 1 {
        return Err(error(format!(
            "Invalid base64-encoded string: number of data characters ({}) cannot be 1 more than a multiple of 4",
            digits.len()
        )));
    }
    LENIENT.decode(&digits).ok().filter(|_| (digits.len() + padding) % 4 == 0).ok_or_else(|| error("Incorrect padding"))
}

/// `validate=True`
fn validate(text: &[u8]) -> Result<&[u8], Fault> {
    let digits = text.iter().take_while(|&&byte| is_digit(byte)).count();
    let padding = text.iter().skip(digits).take_while(|&&byte| byte == b'=').count();
    let complaint = match text.get(digits + padding) {
        _ if digits == 0 && padding > 0 => "Leading padding not allowed",
        next if digits % 4 >= 2 && digits % 4 + padding + usize::from(next.is_some()) > 4 => {
            "Excess data after padding"
        }
        None => return Ok(text),
        Some(&byte) if is_digit(byte) => "Discontinuous padding not allowed",
        Some(_) => "Only base64 data is allowed",
    };
    Err(error(complaint))
}

fn encode_32(bytes: &[u8]) -> Vec<u8> {
    let group = |chunk: &[u8]| {
        let bits = (0..5).fold(0_u64, |bits, at| bits << 8 | u64::from(chunk.get(at).copied().unwrap_or(0)));
        let used = (chunk.len() * 8).div_ceil(5);
        (0..8).map(move |at| *BASE_32.get((bits >> (35 - 5 * at) & 31) as usize).filter(|_| at < used).unwrap_or(&b'='))
    };
    bytes.chunks(5).flat_map(group).collect()
}
