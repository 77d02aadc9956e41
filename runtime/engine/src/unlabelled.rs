//! What a check of a plan's literals needs. Nothing here has a label.

pub use crate::Data;
pub use crate::evaluator::apply_to_literals as apply;
pub use crate::fault::Room;
pub use crate::library::{field_pattern, probe, sample, spec_operands};
