//! The constructor of a `BaseModel`, which converts and checks each field as pydantic does.
//!
//! This file walks the value, `library/fields.rs` judges each scalar, and `rules/convert.rs` labels what becomes of it.

use std::sync::Arc;

use bactrian_graph::{Class, ClassField, Exception, Family, FieldType, Op};
use serde_json::Value as Json;

use super::list::List;
use super::rules::{self, Around, apply};
use super::value::Value;
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::fields::{self, Change, Fit, Scalar};

/// `args` are each field's name and value.
pub(super) fn construct(class: &Arc<Class>, args: &[&Value], room: Room) -> Result<Value, Fault> {
    let mut converter = Converter { room, path: vec![class.name.as_str()], fit: Fit::default() };
    let mut entries = Vec::with_capacity(args.len());
    for (field, &[name, value]) in class.fields.iter().zip(args.as_chunks().0) {
        entries.extend([name.clone(), converter.field(field, value)?]);
    }
    marked(apply(&Op::Dict, &Vec::from_iter(&entries), room)?, class, room)
}

fn marked(instance: Value, class: &Arc<Class>, room: Room) -> Result<Value, Fault> {
    if class.traits.family == Family::Dict { Ok(instance) } else { apply(&Op::Mark(class.clone()), &[&instance], room) }
}

struct Converter<'t> {
    room: Room,
    /// The class and the fields that lead to the value at hand.
    path: Vec<&'t str>,
    fit: Fit,
}

impl<'t> Converter<'t> {
    fn field(&mut self, field: &'t ClassField, value: &Value) -> Result<Value, Fault> {
        self.path.push(&field.name);
        let result = self.convert(&field.ty, value, &Around::NOTHING);
        self.path.pop();
        result
    }

    fn convert(&mut self, ty: &'t FieldType, value: &Value, outer: &Around) -> Result<Value, Fault> {
        match (ty, &value.data) {
            (FieldType::Any, _) => {
                self.fit.note(Change::Slight);
                Ok(value.clone())
            }
            (FieldType::Optional(_) | FieldType::Plain("None"), Data::None) => Ok(value.clone()),
            (FieldType::Plain(_) | FieldType::Email | FieldType::OneOf(_) | FieldType::Member(_), data) => {
                match self.fit.scalar(ty, data)? {
                    Scalar::Same => Ok(value.clone()),
                    Scalar::Converted(data) => Ok(outer.converted(value, data)),
                    Scalar::Invalid(wanted) => Err(self.invalid(&wanted)),
                }
            }
            (FieldType::Optional(inner), _) => self.convert(inner, value, outer),
            (FieldType::Union(members), _) => self.union(members, value, outer),
            (FieldType::Constrained(inner, constraints), _) => {
                let value = self.convert(inner, value, outer)?;
                match fields::unmet(constraints, &value.data, self.room)? {
                    Some(wanted) => Err(self.invalid(&wanted)),
                    None => Ok(value),
                }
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
                items.as_set(self.room).map_err(|fault| match fault {
                    Fault::Raise(..) => self.invalid("a set of hashable items"),
                    other => other,
                })
            }
            (FieldType::Dict(keys, values), Data::Dict(old)) => {
                outer.convert_dict(value, old, keys.only_checks(), self.room, |is_key, part, around| {
                    self.convert(if is_key { keys } else { values }, part, around)
                })
            }
            // An instance of a subclass keeps its own fields and methods.
            (FieldType::Class(class), data)
                if data.mark().is_some_and(|it| it.traits.ancestors.contains(&class.name)) =>
            {
                Ok(value.clone())
            }
            (FieldType::Class(class), Data::Dict(_)) => self.record(class, value, outer),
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
            self.fit.note(Change::Full);
        }
        Ok(new)
    }

    /// A dict as an instance of a class: its fields alone, with defaults for those that it lacks.
    fn record(&mut self, class: &'t Arc<Class>, value: &Value, outer: &Around) -> Result<Value, Fault> {
        let Data::Dict(given) = &value.data else { return Err(self.invalid("a dict")) };
        let (mut entries, mut count) = (vec![], 0);
        for field in &class.fields {
            let name = Data::text(&*field.name);
            let default = field.default.as_ref().map(|default| Data::from_json(default, &Json::Null));
            let new = match (given.get(&name), default) {
                (Some(entry), default) => {
                    count += 1;
                    let old = outer.given_field(value, &entry, default.as_ref());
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
        self.fit.note(Change::Slight);
        self.fit.fields = Some(self.fit.fields.unwrap_or(0) + count);
        marked(value.as_instance(&entries, self.room)?, class, self.room)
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
            if best.as_ref().is_none_or(|(old, _)| self.fit.is_better_than(*old)) {
                best = Some((self.fit, new));
            }
            if self.fit.change == Change::None {
                break;
            }
        }
        let (fit, new) = best.ok_or_else(|| self.invalid("one of its union's types"))?;
        self.fit = before.and(fit);
        Ok(new)
    }

    fn invalid(&self, wanted: &str) -> Fault {
        Fault::Raise(Exception::ValidationError, format!("{} should be {wanted}", self.path.join(".")))
    }
}
