//! Short names for contents.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// 32 hexadecimal digits of the SHA-256 of a value's JSON. Journals store these, so the recipe is fixed.
pub(crate) fn digest(value: &impl Serialize) -> String {
    // Nothing that is digested has a map with keys other than strings, which alone could fail.
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hex::encode(hash.split_at(16).0)
}
