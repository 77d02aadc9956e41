//! Whether a scalar suits a field of a `BaseModel`, and how well, as pydantic judges it.

use bactrian_graph::{Constraint, FieldType, Function};

use super::call::call;
use super::convert::{convert, email, field_pattern};
use super::instance;
use super::repr::text;
use super::sequence::len;
use crate::Data;
use crate::fault::{Fault, Room};

/// How well a value suits one member of a union.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub change: Change,
    /// How many fields of classes it gave, if it was taken as any.
    pub fields: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    #[default]
    None,
    /// An `int` became a `float`, a dict became a class, or `Any` took it.
    Slight,
    Full,
}

/// What becomes of a value in a field whose type holds no other.
pub enum Scalar {
    Same,
    Converted(Data),
    /// It should be this.
    Invalid(String),
}

impl Fit {
    pub fn note(&mut self, change: Change) {
        self.change = self.change.max(change);
    }

    pub fn is_better_than(self, other: Self) -> bool {
        match (self.fields, other.fields) {
            (Some(ours), Some(theirs)) if ours != theirs => ours > theirs,
            _ => self.change < other.change,
        }
    }

    /// The fit of two parts of one value.
    pub fn and(self, other: Self) -> Self {
        let fields = self.fields.into_iter().chain(other.fields).reduce(usize::saturating_add);
        Self { change: self.change.max(other.change), fields }
    }

    /// `ty` is a plain class, a `Literal`, an `Enum` or `EmailStr`.
    pub fn scalar(&mut self, ty: &FieldType, data: &Data) -> Result<Scalar, Fault> {
        let (converted, wanted) = match (ty, data) {
            (FieldType::Plain(class), _) if data.class() == *class => return Ok(Scalar::Same),
            (FieldType::Plain(class), _) => {
                let is_widened = matches!((*class, data), ("float", Data::Int(_)));
                self.note(if is_widened { Change::Slight } else { Change::Full });
                (convert(class, data)?, format!("a valid {class}"))
            }
            (FieldType::Member(class), _) => {
                if instance::class_name(data) == *class.name {
                    return Ok(Scalar::Same);
                }
                self.note(Change::Full);
                (instance::Member::with_value(class, data), format!("a value of {}", class.name))
            }
            (FieldType::OneOf(options), _) => {
                let mut equal: Vec<_> = options.iter().map(Data::from).filter(|option| option == data).collect();
                if equal.iter().any(|option| option.class() == data.class()) {
                    return Ok(Scalar::Same);
                }
                self.note(Change::Full);
                (equal.pop(), "one of the listed values".into())
            }
            (_, Data::Str(text)) if let Some(address) = email(text) => {
                return Ok(if address == **text { Scalar::Same } else { Scalar::Converted(Data::text(address)) });
            }
            _ => (None, "a valid email address".into()),
        };
        Ok(converted.map_or(Scalar::Invalid(wanted), Scalar::Converted))
    }
}

/// What the value should be, by the first constraint that it does not meet.
pub fn unmet(constraints: &[Constraint], data: &Data, room: Room) -> Result<Option<String>, Fault> {
    for constraint in constraints {
        let (measured, comparison, bound, unit) = match constraint {
            Constraint::Value(comparison, bound) => (data.clone(), *comparison, Data::from(bound), ""),
            Constraint::Length(comparison, bound) => (len(data)?, *comparison, Data::from(bound), " long"),
            Constraint::Pattern(pattern) => match data {
                Data::Str(text) if field_pattern(pattern)?.is_match(text) => continue,
                _ => return Ok(Some(format!("a string that matches '{pattern}'"))),
            },
        };
        if !call(comparison, &[&measured, &bound], room)?.is_true() {
            let words = match comparison {
                Function::GreaterOrEqual => "at least",
                Function::Greater => "more than",
                Function::LessOrEqual => "at most",
                _ => "less than",
            };
            return Ok(Some(format!("{words} {}{unit}", text(&bound, room)?)));
        }
    }
    Ok(None)
}
