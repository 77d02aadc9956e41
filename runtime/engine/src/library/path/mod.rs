//! Paths as text, by the rules of POSIX. Nothing here looks at a file.

mod media;
pub(super) mod os;
mod pure;

pub(super) use self::media::{guess_extension, guess_type};
pub(super) use self::pure::{PurePath, call};
