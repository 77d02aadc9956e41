//! The modules `hashlib` and `hmac`, and `zlib.crc32`.

use bactrian_graph::module::Hash as F;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest as _, Sha224, Sha256, Sha384, Sha512};

use crate::Data;
use crate::fault::Fault;
use crate::library::error::{no_method, unsupported};
use crate::library::operand::{bytes, int, operands, optional, string};
use crate::library::{Inner, inner};

/// A hash of the bytes so far. An HMAC has a second one, which hashes the first.
#[derive(Clone)]
pub(in crate::library) struct Digest {
    state: State,
    outer: Option<State>,
}

#[derive(Clone)]
enum State {
    Md5(Md5),
    Sha1(Sha1),
    Sha224(Sha224),
    Sha256(Sha256),
    Sha384(Sha384),
    Sha512(Sha512),
}

pub(in crate::library) fn call(function: F, args: &[&Data]) -> Result<Data, Fault> {
    let [a, b, c] = operands(args, 0);
    let this = || if let Some(Inner::Digest(digest)) = inner(a) { Ok(&**digest) } else { Err(no_method(a, function)) };
    let (mut digest, more) = match function {
        F::New => (Digest { state: State::named(string(a)?)?, outer: None }, b),
        F::Hmac => (Digest::keyed(bytes(a)?, &State::named(string(c)?)?), b),
        F::Update => (this()?.clone(), b),
        F::Digest => return Ok(Data::bytes(this()?.finish())),
        F::Hexdigest => return Ok(Data::text(hex::encode(this()?.finish()))),
        F::CompareDigest if string(a).is_ok() => return Ok(Data::Bool(string(a)? == string(b)?)),
        F::CompareDigest => return Ok(Data::Bool(bytes(a)? == bytes(b)?)),
        F::Crc32 => {
            let mut sum = crc32fast::Hasher::new_with_initial(int(b)? as u32);
            sum.update(bytes(a)?);
            return Ok(Data::Int(sum.finalize().into()));
        }
    };
    if string(more).is_ok() {
        return Err(Fault::type_error("Strings must be encoded before hashing"));
    }
    digest.state = digest.state.with(optional(more, bytes)?.unwrap_or_default());
    Ok(Inner::Digest(Box::new(digest)).into())
}

impl Digest {
    /// An HMAC, as RFC 2104 has it.
    fn keyed(key: &[u8], empty: &State) -> Self {
        let block = if matches!(empty, State::Sha384(_) | State::Sha512(_)) { 128 } else { 64 };
        let mut key = if key.len() > block { empty.clone().with(key).finish() } else { key.to_vec() };
        key.resize(block, 0);
        let masked = |mask: u8| empty.clone().with(&Vec::from_iter(key.iter().map(|byte| byte ^ mask)));
        Self { state: masked(0x36), outer: Some(masked(0x5C)) }
    }

    fn finish(&self) -> Vec<u8> {
        let hash = self.state.clone().finish();
        self.outer.clone().map_or_else(|| hash.clone(), |outer| outer.with(&hash).finish())
    }
}

impl State {
    fn named(name: &str) -> Result<Self, Fault> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "md5" => Self::Md5(Md5::new()),
            "sha1" => Self::Sha1(Sha1::new()),
            "sha224" => Self::Sha224(Sha224::new()),
            "sha256" => Self::Sha256(Sha256::new()),
            "sha384" => Self::Sha384(Sha384::new()),
            "sha512" => Self::Sha512(Sha512::new()),
            _ => return Err(unsupported("this hash", "use `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`")),
        })
    }

    fn with(self, bytes: &[u8]) -> Self {
        match self {
            Self::Md5(state) => Self::Md5(state.chain_update(bytes)),
            Self::Sha1(state) => Self::Sha1(state.chain_update(bytes)),
            Self::Sha224(state) => Self::Sha224(state.chain_update(bytes)),
            Self::Sha256(state) => Self::Sha256(state.chain_update(bytes)),
            Self::Sha384(state) => Self::Sha384(state.chain_update(bytes)),
            Self::Sha512(state) => Self::Sha512(state.chain_update(bytes)),
        }
    }

    fn finish(self) -> Vec<u8> {
        match self {
            Self::Md5(state) => state.finalize().to_vec(),
            Self::Sha1(state) => state.finalize().to_vec(),
            Self::Sha224(state) => state.finalize().to_vec(),
            Self::Sha256(state) => state.finalize().to_vec(),
            Self::Sha384(state) => state.finalize().to_vec(),
            Self::Sha512(state) => state.finalize().to_vec(),
        }
    }
}
