//! The constructor of a `BaseModel`, which converts and checks each field as pydantic does.
//!
//! A value that needs no conversion keeps its label, so an address that was picked from a list is still picked. One
//! that is converted is computed, as by `int(x)`.

use std::sync::Arc;

use bactrian_planner::{Class, ClassField, Constraint, Exception, FieldType, Function, Op};
use bactrian_policy::Label;
use serde_json::Value as Json;

use super::arrange;
use super::operate::apply;
use crate::fault::{Fault, Room};
use crate::library;
use crate::value::{Data, List, Value};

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
        let result = self.convert(&field.ty, value, &Label::default());
        self.path.pop();
        result
    }

    /// `outer` is the label of the containers around the value.
    fn convert(&mut self, ty: &'t FieldType, value: &Value, outer: &Label) -> Result<Value, Fault> {
        // Whoever picked a list has a hand in what is computed from its items:
        //     ids = choose("Which?", [["1"], ["2"]], mail)
        //     pay(Order(ids=ids).ids[0])    # asks, as `pay(int(ids[0]))` does
        let computed = |data| Value::new(data, outer.join(&value.label).computed());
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
                if arrange::items(value, self.room)?.0.len() != types.len() {
                    return Err(self.invalid(&format!("a tuple of {} items", types.len())));
                }
                // An item's position decides what it becomes, and the other items decide its position.
                self.items(types.iter(), &value.clone().picked(&value.shape()), outer, Data::Tuple)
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
            (FieldType::Dict(key, inner), Data::Dict(_)) => self.dict(key, inner, value, outer),
            (FieldType::Class(class), Data::Dict(_)) => self.record(class, value, outer),
            (FieldType::Email, _) => Err(self.invalid("a valid email address")),
            (FieldType::Dict(..) | FieldType::Class(_), _) => Err(self.invalid("a dict or an instance")),
            _ => Err(self.invalid("a list or the like")),
        }
    }

    /// Each item is changed in its place, so what decided that it is there, or that others are not, stays.
    fn items(
        &mut self,
        types: impl Iterator<Item = &'t FieldType>,
        value: &Value,
        outer: &Label,
        kind: fn(Arc<List>) -> Data,
    ) -> Result<Value, Fault> {
        let (mut list, label) = arrange::items(value, self.room)?;
        let outer = outer.join(&label);
        for (position, ty) in (0..list.len()).zip(types) {
            let convert = |item: &mut Value| self.convert(ty, item, &outer).map(|new| *item = new);
            Arc::make_mut(&mut list).change(position, convert).transpose()?;
        }
        let data = kind(list);
        if data.class() != value.data.class() {
            self.note(Change::Full);
        }
        Ok(Value::new(data, label))
    }

    fn dict(
        &mut self,
        keys: &'t FieldType,
        values: &'t FieldType,
        value: &Value,
        outer: &Label,
    ) -> Result<Value, Fault> {
        let Data::Dict(old) = &value.data else { return Err(self.invalid("a dict")) };
        let (mut table, mut new_keys, outer) = (old.clone(), vec![], outer.join(&value.label));
        for (key, _) in old.entries() {
            new_keys.push(self.convert(keys, key, &outer)?);
            let convert = |item: &mut Value| self.convert(values, item, &outer).map(|new| *item = new);
            Arc::make_mut(&mut table).change(&key.data, convert).transpose()?;
        }
        if keys.only_checks() {
            return Ok(Value::new(Data::Dict(table), value.label.clone()));
        }
        let mut entries = vec![];
        for (key, (_, entry)) in new_keys.into_iter().zip(table.entries()) {
            entries.extend([key, entry.value.clone()].map(|part| part.out_of(&value.label)));
        }
        Ok(apply(&Op::Dict, &entries, self.room)?.picked(&value.shape()))
    }

    /// A dict as an instance of a class: its fields alone, with defaults for those that it lacks.
    fn record(&mut self, class: &'t Class, value: &Value, outer: &Label) -> Result<Value, Fault> {
        let Data::Dict(given) = &value.data else { return Err(self.invalid("a dict")) };
        let (outer, mut entries, mut count) = (outer.join(&value.label), vec![], 0);
        for field in &class.fields {
            let name = Data::Str(field.name.clone());
            let default = field.default.as_ref().map(|default| Data::from_json(default, &Json::Null));
            let new = match (given.get(&name), default) {
                (Some(entry), default) => {
                    count += 1;
                    let old = entry.value.clone().out_of(&outer);
                    // Whether a key is there shows in whether the field has its default, as with `get`:
                    //     row = {"n": 1} if secret else {}
                    //     post(Order(line=row).line.n)    # asks
                    let old = if default.is_some() { old.picked(&entry.presence) } else { old };
                    match self.field(field, &old) {
                        // An instance is a dict here, and may hold a default that is not of its field's type.
                        Err(Fault::Raise(..)) if default.as_ref() == Some(&old.data) => old,
                        result => result?,
                    }
                }
                (None, Some(default)) => Value::plain(default).picked(&value.shape()),
                (None, None) => return Err(self.invalid(&format!("given its field `{}`", field.name))),
            };
            entries.extend([Value::plain(name), new]);
        }
        self.note(Change::Slight);
        self.fit.fields = Some(self.fit.fields.unwrap_or(0) + count);
        Ok(apply(&Op::Dict, &entries, self.room)?.picked(&value.kind()))
    }

    /// pydantic's smart mode: the member that takes the most fields, then the one that changes least, then the first.
    fn union(&mut self, members: &'t [FieldType], value: &Value, outer: &Label) -> Result<Value, Fault> {
        // Any part of the value can decide the member, and so what becomes of every other part:
        //     ids = Row(ids=["1", secret]).ids    # list[int] | list[bool]
        //     post(ids[0])                        # 1 or True, so it asks
        let value = value.clone().picked(&value.deep());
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
            Constraint::Length(comparison, bound) => {
                (apply(&Op::Len, std::slice::from_ref(value), self.room)?.data, *comparison, bound, " long")
            }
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
