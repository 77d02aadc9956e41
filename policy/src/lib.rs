//! Labels, tool contracts and Cedar decisions for Bactrian.
#![allow(dead_code, reason = "the decisions that use these parts follow")]

mod catalogue;
mod characters;
mod contract;
mod error;
mod identity;
mod label;
mod labelled;
mod path;
mod shape;
mod source;
mod terms;
mod tool;
mod when;

pub use catalogue::Catalogue;
pub use contract::{Contract, Effect, LabelRule, Parse, Store, When};
pub use error::{BadResult, Error, InvalidCall};
pub use label::Label;
pub use labelled::{Labelled, Node};
pub use tool::{Tool, ToolSpec};
