//! Labels, how they combine, and the parties that they name. This crate knows no tool, schema, rule or plan.
//!
//! It is a part of Bactrian, and not public API.

mod characters;
mod circle;
mod display;
mod identity;
mod influence;
mod item;
mod label;
mod labelled;
mod origin;
mod parties;
mod position;
mod provenance;
mod screen;
mod size;
mod text_source;

pub use characters::is_invisible;
pub use circle::Circle;
pub use display::clip;
pub use identity::{Identity, domain_name};
pub use influence::{Influence, Readers};
pub use item::ResultItem;
pub use label::{Label, Texts};
pub use labelled::{Labelled, Node};
pub use origin::DataOrigin;
pub use parties::Parties;
pub use position::{PathStep, Position};
pub use provenance::{Provenance, Trust, Witness};
pub use screen::Screening;
