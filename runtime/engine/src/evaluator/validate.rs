//! The constructor of a `BaseModel`, which converts and checks each field as pydantic does.
//!
//! This file decides what becomes of each part. `rules/convert.rs` labels that.

use std::sync::Arc;

use bactrian_graph::{Class, ClassField, Constraint, Exception, FieldType, Function, Op};
use serde_json::Value as Json;

use super::list::List;
use super::rules::{self, Around, apply};
use super::value::Value;
use crate::fault::{Fault, Room};
use crate::{Data, library};

/// `args` are each field's name and value.
pub(super) fn construct(class: &Class, args: &[Value], room: Room) -> Result<Value, Fault> {
    let mut converter = Converter { room, path: vec![class.name.as_str()], fit: Fit::default() };
    let mut entries = Vec::with_capacity(args.len());
    for (field, [name, value]) in class.fields.iter().zip(args.as_chunks().0) {
        entries.extend([name.clone(), converter.field(field, value)?]);
    }
    apply(&Op::Dict, &entries, room)
}

struct Converter<'t> {
    room: Room,
    /// The class and the fields that lead to the value at hand.
    path: Vec<&'t str>,
    fit: Fit,
}

/// How well a value suits one member of a union.
#[derive(Clone, Copy, Default)]
struct Fit {
    change: Change,
    /// How many fields of classes it gave, if it was taken as any.
    fields: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    #[default]
    None,
    /// An `int` became a `float`, a dict became a class, or `Any` took it.
    Slight,
    Full,
}

impl<'t> Converter<'t> {
    fn field(&mut self, field: &'t ClassField, value: &Value) -> Result<Value, Fault> {
        self.path.push(&field.name);
        let result = self.convert(&field.ty, value, &Around::NOTHING);
        self.path.pop();
        result
    }

    fn convert(&mut self, ty: &'t FieldType, value: &Value, outer: &Around) -> Result<Value, Fault> {
        let computed = |data| outer.converted(value, data);
        match (ty, &value.data) {
            (FieldType::Any, _) => {
                self.note(Change::Slight);
                Ok(value.clone())
            }
            (FieldType::Optional(_) | FieldType::Plain("None"), Data::None) => Ok(value.clone()),
            (FieldType::Plain(class), data) if data.class() == *class => Ok(value.clone()),
            (FieldType::Plain(class), data) => {
                self.note(if matches!((*class, data), ("float", Data::Int(_))) {
                    Change::Slight
                } else {
                    Change::Full
                });
                library::convert(class, data)?.map(computed).ok_or_else(|| self.invalid(&format!("a valid {class}")))
            }
            (FieldType::Email, Data::Str(text)) if let Some(address) = library::email(text) => {
                Ok(if address == **text { value.clone() } else { computed(Data::text(address)) })
            }
            (FieldType::OneOf(options), data) => {
                let equal: Vec<_> = options.iter().map(Data::from).filter(|option| option == data).collect();
                if equal.iter().any(|option| option.class() == data.class()) {
                    return Ok(value.clone());
                }
                self.note(Change::Full);
                equal.last().cloned().map(computed).ok_or_else(|| self.invalid("one of the listed values"))
            }
            (FieldType::Optional(inner), _) => self.convert(inner, value, outer),
            (FieldType::Union(members), _) => self.union(members, value, outer),
            (FieldType::Constrained(inner, constraints), _) => {
                let value = self.convert(inner, value, outer)?;
                constraints.iter().try_for_each(|constraint| self.check(constraint, &value))?;
                Ok(value)
            }
            (FieldType::List(item), Data::List(_) | Data::Tuple(_) | Data::Set(_))
            | (FieldType::Sequence(item), Data::List(_)) => {
                self.items(std::iter::repeat(&**item), value, outer, Data::List)
            }
            (FieldType::Row(item), Data::List(_) | Data::Tuple(_) | Data::Set(_))
            | (FieldType::Sequence(item), Data::Tuple(_)) => {
                self.items(std::iter::repeat(&**item), value, outer, Data::Tuple)
            }
            (FieldType::Tuple(types), Data::List(_) | Data::Tuple(_) | Data::Set(_)) => {
                if rules::items(value, self.room)?.0.len() != types.len() {
                    return Err(self.invalid(&format!("a tuple of {} items", types.len())));
                }
                self.items(types.iter(), &value.as_row(), outer, Data::Tuple)
            }
            (FieldType::Set(item), Data::List(_) | Data::Tuple(_) | Data::Set(_)) => {
                let before = self.fit.change;
                let items = self.items(std::iter::repeat(&**item), value, outer, Data::List)?;
                self.fit.change = if value.data.class() == "set" { before.max(Change::Slight) } else { Change::Full };
                apply(&Op::ToSet, &[items], self.room).map_err(|fault| match fault {
                    Fault::Raise(..) => self.invalid("a set of hashable items"),
                    other => other,
                })
            }
            (FieldType::Dict(keys, values), Data::Dict(old)) => {
                outer.convert_dict(value, old, keys.only_checks(), self.room, |is_key, part, around| {
                    self.convert(if is_key { keys } else { values }, part, around)
                })
            }
            (FieldType::Class(class), Data::Dict(_)) => self.record(class, value, outer),
            (FieldType::Email, _) => Err(self.invalid("a valid email address")),
            (FieldType::Dict(..) | FieldType::Class(_), _) => Err(self.invalid("a dict or an instance")),
            _ => Err(self.invalid("a list or the like")),
        }
    }

    fn items(
        &mut self,
        types: impl Iterator<Item = &'t FieldType>,
        value: &Value,
        outer: &Around,
        kind: fn(Arc<List>) -> Data,
    ) -> Result<Value, Fault> {
        let new =
            outer.convert_items(value, types, kind, self.room, |ty, item, around| self.convert(ty, item, around))?;
        if new.data.class() != value.data.class() {
            self.note(Change::Full);
        }
        Ok(new)
    }

    /// A dict as an instance of a class: its fields alone, with defaults for those that it lacks.
    fn record(&mut self, class: &'t Class, value: &Value, outer: &Around) -> Result<Value, Fault> {
        let Data::Dict(given) = &value.data else { return Err(self.invalid("a dict")) };
        let (mut entries, mut count) = (vec![], 0);
        for field in &class.fields {
            let name = Data::Str(field.name.clone());
            let default = field.default.as_ref().map(|default| Data::from_json(default, &Json::Null));
            let new = match (given.get(&name), default) {
                (Some(entry), default) => {
                    count += 1;
                    let old = outer.given_field(value, entry, default.is_some());
                    match self.field(field, &old) {
                        // An instance is a dict here, and may hold a default that is not of its field's type.
                        Err(Fault::Raise(..)) if default.as_ref() == Some(&old.data) => old,
                        result => result?,
                    }
                }
                (None, Some(default)) => value.default_field(default),
                (None, None) => return Err(self.invalid(&format!("given its field `{}`", field.name))),
            };
            entries.extend([Value::literal(name), new]);
        }
        self.note(Change::Slight);
        self.fit.fields = Some(self.fit.fields.unwrap_or(0) + count);
        value.as_instance(&entries, self.room)
    }

    /// pydantic's smart mode: the member that takes the most fields, then the one that changes least, then the first.
    fn union(&mut self, members: &'t [FieldType], value: &Value, outer: &Around) -> Result<Value, Fault> {
        let value = value.as_member_of_union();
        let (before, mut best) = (self.fit, None::<(Fit, Value)>);
        for member in members {
            self.fit = Fit::default();
            let new = match self.convert(member, &value, outer) {
                Err(Fault::Raise(Exception::ValidationError, _)) => continue,
                result => result?,
            };
            let is_exact = self.fit.change == Change::None;
            let is_better = best.as_ref().is_none_or(|(old, _)| match (self.fit.fields, old.fields) {
                (Some(ours), Some(theirs)) if ours != theirs => ours > theirs,
                _ => self.fit.change < old.change,
            });
            if is_better {
                best = Some((self.fit, new));
            }
            if is_exact {
                break;
            }
        }
        let (fit, new) = best.ok_or_else(|| self.invalid("one of its union's types"))?;
        let fields = before.fields.into_iter().chain(fit.fields).reduce(usize::saturating_add);
        self.fit = Fit { change: before.change.max(fit.change), fields };
        Ok(new)
    }

    fn check(&self, constraint: &Constraint, value: &Value) -> Result<(), Fault> {
        let (measured, comparison, bound, unit) = match constraint {
            Constraint::Value(comparison, bound) => (value.data.clone(), *comparison, bound, ""),
            Constraint::Length(comparison, bound) => (library::len(&value.data)?, *comparison, bound, " long"),
            Constraint::Pattern(pattern) => {
                return match &value.data {
                    Data::Str(text) if library::field_pattern(pattern)?.is_match(text) => Ok(()),
                    _ => Err(self.invalid(&format!("a string that matches '{pattern}'"))),
                };
            }
        };
        let bound = Data::from(bound);
        if library::call(comparison, &[&measured, &bound], self.room)?.is_true() {
            return Ok(());
        }
        let words = match comparison {
            Function::GreaterOrEqual => "at least",
            Function::Greater => "more than",
            Function::LessOrEqual => "at most",
            _ => "less than",
        };
        Err(self.invalid(&format!("{words} {}{unit}", library::text(&bound, self.room)?)))
    }

    fn note(&mut self, change: Change) {
        self.fit.change = self.fit.change.max(change);
    }

    fn invalid(&self, wanted: &str) -> Fault {
        Fault::Raise(Exception::ValidationError, format!("{} should be {wanted}", self.path.join(".")))
    }
}
