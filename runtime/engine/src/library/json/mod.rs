//! The module `json`. Unlike `serde_json`, it has `NaN` and integers of any size, and asks for room.

mod read;
mod write;

pub(super) use self::read::{error_attribute, loads};
pub(super) use self::write::{dumps, unserializable};

/// Each character that has a short escape, and the letter after the backslash.
const ESCAPES: [(char, char); 7] =
    [('"', '"'), ('\\', '\\'), ('\x08', 'b'), ('\x0c', 'f'), ('\n', 'n'), ('\r', 'r'), ('\t', 't')];
