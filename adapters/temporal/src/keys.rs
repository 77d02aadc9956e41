//! Encryption. Nothing private goes to Temporal but through [`Keys::seal`].
//!
//! This is a stored format: a version byte, the key's id (8 bytes), a random salt (24), and then AES-256-GCM under
//! HMAC-SHA-256(key, salt). Each message has a key of its own, so there is no limit to how many one key can seal.

use std::io;
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::hmac;
use bactrian::{Error, visible};

const VERSION: u8 = 1;
const FORM: &str = "64 hexadecimal digits, as from `openssl rand -hex 32`, or several such keys with commas between";

/// The keys that encrypt what goes to Temporal. The first encrypts, and any of them decrypts.
#[derive(Clone, derive_more::Debug)]
#[debug("Keys {{ .. }}")]
pub struct Keys(Arc<[MasterKey]>);

struct MasterKey {
    id: [u8; 8],
    secret: hmac::Key,
}

impl Keys {
    /// Reads keys of 64 hexadecimal digits, with commas between them.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let keys = text.split(',').map(MasterKey::parse).collect::<Option<_>>();
        keys.map(Self).ok_or_else(|| Error::Setup(format!("a key for Temporal must be {FORM}")))
    }

    /// Reads keys from an environment variable.
    pub fn from_env(variable: &str) -> Result<Self, Error> {
        let keys = std::env::var(variable).ok().and_then(|text| Self::parse(&text).ok());
        // A name that looks like a key is one, in the wrong place.
        let name = visible(if Self::parse(variable).is_ok() { "that is named for the key" } else { variable });
        keys.ok_or_else(|| {
            Error::Setup(format!("the variable {name} must hold the key that encrypts data for Temporal: {FORM}"))
        })
    }

    /// Encrypts `plain` so that it opens only for `place`.
    pub(crate) fn seal(&self, place: &str, mut plain: Vec<u8>) -> io::Result<Vec<u8>> {
        let (key, salt) = (self.0.first().ok_or_else(damaged)?, rand::random::<[u8; 24]>());
        key.cipher(&salt)?.seal_in_place_append_tag(nonce(), Aad::from(place), &mut plain).map_err(io::Error::other)?;
        Ok([&[VERSION][..], &key.id, &salt, &plain].concat())
    }

    /// Every failure is [`io::ErrorKind::InvalidData`].
    pub(crate) fn open(&self, place: &str, sealed: &[u8]) -> io::Result<Vec<u8>> {
        let (version, rest) = sealed.split_first().ok_or_else(damaged)?;
        if *version != VERSION {
            return Err(invalid(
                "data in Temporal is from a newer Bactrian, or from another program; upgrade to read it",
            ));
        }
        let (id, rest) = rest.split_first_chunk::<8>().ok_or_else(damaged)?;
        let (salt, body) = rest.split_first_chunk::<24>().ok_or_else(damaged)?;
        let key = self.0.iter().find(|key| key.id == *id).ok_or_else(|| {
            invalid(
                "data in Temporal was encrypted with another key; set the same keys everywhere, old ones included. A \
                 namespace takes the key of the first command that uses it, so if that is lost, use a new namespace",
            )
        })?;
        let mut body = body.to_vec();
        let length =
            key.cipher(salt)?.open_in_place(nonce(), Aad::from(place), &mut body).map_err(|_| damaged())?.len();
        body.truncate(length);
        Ok(body)
    }
}

impl MasterKey {
    fn parse(text: &str) -> Option<Self> {
        let bytes: [u8; 32] = hex::FromHex::from_hex(text.trim()).ok()?;
        let secret = hmac::Key::new(hmac::HMAC_SHA256, &bytes);
        Some(Self { id: *hmac::sign(&secret, b"id").as_ref().first_chunk()?, secret })
    }

    fn cipher(&self, salt: &[u8; 24]) -> io::Result<LessSafeKey> {
        let key = UnboundKey::new(&AES_256_GCM, hmac::sign(&self.secret, salt).as_ref());
        key.map(LessSafeKey::new).map_err(io::Error::other)
    }
}

/// No key is used twice.
fn nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; 12])
}

pub(crate) fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

pub(crate) fn damaged() -> io::Error {
    invalid("data in Temporal is damaged or out of its place; restore Temporal's database from a backup")
}

#[cfg(test)]
mod tests {
    use super::Keys;

    fn keys(digits: &[&str]) -> Keys {
        Keys::parse(&digits.iter().map(|digit| digit.repeat(64)).collect::<Vec<_>>().join(" ,\r\n")).unwrap()
    }

    #[test]
    fn a_message_opens_only_whole_and_in_its_place() {
        let keys = keys(&["a"]);
        let sealed = keys.seal("here", b"secret".into()).unwrap();
        assert_eq!(keys.open("here", &sealed).unwrap(), b"secret");
        assert_ne!(keys.seal("here", b"secret".into()).unwrap(), sealed);
        assert!(keys.open("there", &sealed).is_err());
        for index in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[index] ^= 1;
            assert!(keys.open("here", &changed).is_err() && keys.open("here", &sealed[..index]).is_err());
        }
    }

    #[test]
    fn the_first_key_seals_and_any_opens() {
        let sealed = keys(&["b", "a"]).seal("here", b"secret".into()).unwrap();
        assert!(keys(&["a", "B"]).open("here", &sealed).is_ok());
        assert!(keys(&["a"]).open("here", &sealed).unwrap_err().to_string().contains("another key"));
    }

    #[test]
    fn the_first_format_still_opens() {
        let sealed = "0177a0623c6069da1a000102030405060708090a0b0c0d0e0f1011121314151617c1fb5c4316c15222378237b50e69f5ae750673b3d1a6";
        assert_eq!(keys(&["a"]).open("here", &hex::decode(sealed).unwrap()).unwrap(), b"secret");
    }

    #[test]
    fn a_bad_key_is_refused_and_not_repeated() {
        for text in ["", "hunter2", &"c".repeat(63), &format!("{},", "c".repeat(64))] {
            let error = Keys::parse(text).unwrap_err().to_string();
            assert!(error.contains("openssl rand") && !error.contains("hunter2") && !error.contains("ccc"));
        }
        assert!(!Keys::from_env(&"c".repeat(64)).unwrap_err().to_string().contains("ccc"));
    }
}
