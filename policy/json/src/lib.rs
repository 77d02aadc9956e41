//! JSON in a compact form that cannot be changed. It is a part of Bactrian, and not public API.
//!
//! A `serde_json::Value` of many small records takes about nine times the bytes of their text, in a dozen allocations
//! for each. A [`Packed`] takes 16 bytes for each value, and the bytes of its strings, in three allocations in all.
//! It holds what a `Value` would: of two equal keys in a record, the first keeps its place and takes the later value.
//!
//! ```
//! let packed = bactrian_json::Packed::parse(r#"{"a": 1, "b": [true], "a": "x"}"#, usize::MAX)?;
//! assert_eq!(packed.root().get("a").and_then(|a| a.as_str()), Some("x"));
//! assert_eq!(serde_json::to_string(&packed)?, r#"{"a":"x","b":[true]}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod document;
#[cfg(test)]
mod tests;
mod tree;

pub use build::ParseError;
pub use document::{Fields, Items, JsonRef, Packed, View};
pub use tree::Tree;
