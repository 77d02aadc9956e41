//! Words for people, predictions for `bactrian check`, and the critic's view of a call.
//!
//! This folder is not trusted. It makes no label and no permit, and it cannot change what a loaded rule says of a call.

mod authors;
mod contract;
mod display;
mod edit;
mod grant;
pub(crate) mod misspelt;
pub(crate) mod offer;
pub(crate) mod outline;
mod provenance;
pub(crate) mod reasons;
pub(crate) mod rule_file;
pub(crate) mod static_call;
pub(crate) mod static_label;
pub(crate) mod static_result;
pub(crate) mod warnings;
