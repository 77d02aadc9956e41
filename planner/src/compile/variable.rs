//! What one plan knows of a variable that an earlier one has left.

use super::Type;

/// A variable that one turn of a conversation hands to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// What the plan calls it.
    pub name: String,
    /// What it holds.
    pub ty: Type,
}

impl Variable {
    /// A variable that holds a string.
    pub fn text(name: impl Into<String>) -> Self {
        Self { name: name.into(), ty: Type::plain("str") }
    }
}
