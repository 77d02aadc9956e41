//! The optional layers. Each can withhold data or make a call ask, and no promise rests on any of them.

pub(crate) mod critic;
pub(crate) mod detector;
pub(crate) mod tokens;
