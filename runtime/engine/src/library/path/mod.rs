//! Paths as text, by the rules of POSIX. Nothing here looks at a file.

pub(super) mod os;
mod pure;

pub(super) use self::pure::{PurePath, call};
