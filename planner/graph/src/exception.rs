//! The exception classes of the plan language.

use serde::{Deserialize, Serialize};

/// An exception class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Python's own names")]
pub enum Exception {
    Exception,
    ArithmeticError,
    AssertionError,
    AttributeError,
    /// What `give_up` raises. No plan can name it or catch it.
    GiveUp,
    IndexError,
    JSONDecodeError,
    KeyError,
    LookupError,
    /// The quarantine found no value.
    NotFound,
    OverflowError,
    RuntimeError,
    StopIteration,
    /// A tool failed.
    ToolError,
    TypeError,
    /// The constructor of a `BaseModel` refused a value.
    ValidationError,
    ValueError,
    ZeroDivisionError,
}

impl Exception {
    /// Every class that a plan can name.
    pub const ALL: [Self; 17] = [
        Self::Exception,
        Self::ArithmeticError,
        Self::AssertionError,
        Self::AttributeError,
        Self::IndexError,
        Self::JSONDecodeError,
        Self::KeyError,
        Self::LookupError,
        Self::NotFound,
        Self::OverflowError,
        Self::RuntimeError,
        Self::StopIteration,
        Self::ToolError,
        Self::TypeError,
        Self::ValidationError,
        Self::ValueError,
        Self::ZeroDivisionError,
    ];

    /// Whether this is `class` or one of its subclasses.
    pub fn is_a(self, class: Self) -> bool {
        let parent = match self {
            Self::GiveUp => return self == class,
            Self::IndexError | Self::KeyError => Self::LookupError,
            Self::OverflowError | Self::ZeroDivisionError => Self::ArithmeticError,
            Self::JSONDecodeError | Self::ValidationError => Self::ValueError,
            _ => Self::Exception,
        };
        [self, parent, Self::Exception].contains(&class)
    }
}

impl std::fmt::Display for Exception {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}
