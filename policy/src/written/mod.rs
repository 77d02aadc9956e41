//! Tools, contracts, settings and grants as they are written, in TOML or in Rust.
//!
//! This is the policy's input, and is not trusted. A bug here is a wrong contract, which `bactrian tools` shows in words.

pub(crate) mod contract;
pub(crate) mod grant;
pub(crate) mod settings;
pub(crate) mod site;
pub(crate) mod tool;
