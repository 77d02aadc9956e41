//! `bytes`, and the modules that work on them.

pub(super) mod base64;
pub(super) mod bytes;
pub(super) mod codec;
pub(super) mod digest;
