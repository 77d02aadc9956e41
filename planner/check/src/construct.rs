//! What the constructor of a `BaseModel` makes each field from. Each rule covers at least what the engine's does.

use bactrian_graph::{Class, FieldType, Op};
use bactrian_planner::Type;

use crate::graph::Link::{ComputedFrom, Holds, Is, PickedBy};
use crate::graph::{Graph, Selector, Value, nothing};

impl<'p> Graph<'p> {
    /// `args` are each field's name and value, and `types` are theirs.
    pub(crate) fn construct(&mut self, class: &'p Class, args: &[Value], types: &[&Type]) -> Value {
        let mut entries = vec![];
        for ((field, &[name, value]), [_, given]) in
            class.fields.iter().zip(args.as_chunks().0).zip(types.as_chunks().0)
        {
            entries.extend([name, self.converted(&field.ty, value, given)]);
        }
        self.apply(&Op::Dict, &entries)
    }

    /// Gives `value` itself if it surely keeps its label.
    fn converted(&mut self, ty: &'p FieldType, value: Value, given: &Type) -> Value {
        match ty {
            _ if ty.only_checks() => value,
            FieldType::Plain(class) if given.kinds().iter().all(|kind| ["None", class].contains(&kind.class())) => {
                value
            }
            FieldType::Optional(inner) | FieldType::Constrained(inner, _) => self.converted(inner, value, given),
            FieldType::List(item) | FieldType::Sequence(item) | FieldType::Row(item) => {
                self.items_converted(item, value, &given.items().unwrap_or_else(Type::any))
            }
            FieldType::Set(item) => {
                let items = self.items_converted(item, value, &given.items().unwrap_or_else(Type::any));
                self.apply(&Op::ToSet, &[items])
            }
            FieldType::Dict(key, inner) if key.only_checks() && self.keeps(inner, value) => value,
            FieldType::Tuple(members) | FieldType::Union(members) if members.iter().all(|it| self.keeps(it, value)) => {
                self.join([(Is, value), (PickedBy, value)])
            }
            FieldType::Class(class) => {
                let (shape, given) = (self.part(value, Selector::Shape), given.map(|kind| Some(kind.entries()?.1)));
                let (record, given) = (self.join([(PickedBy, shape)]), given.unwrap_or_else(Type::any));
                for field in &class.fields {
                    let old = self.part(value, Selector::Field(&field.name));
                    let mut new = self.converted(&field.ty, old, &given);
                    if field.default.is_some() {
                        new = self.join([(Is, new), (PickedBy, old), (ComputedFrom, nothing())]);
                    }
                    self.link(record, Holds(Selector::Field(&field.name)), new);
                }
                record
            }
            _ => self.join([(ComputedFrom, value), (ComputedFrom, nothing())]),
        }
    }

    fn keeps(&mut self, ty: &'p FieldType, value: Value) -> bool {
        self.converted(ty, value, &Type::any()) == value
    }

    fn items_converted(&mut self, ty: &'p FieldType, items: Value, given: &Type) -> Value {
        let old = self.part(items, Selector::Item);
        let new = self.converted(ty, old, given);
        if new == old {
            return items;
        }
        let shape = self.part(items, Selector::Shape);
        self.join([(Holds(Selector::Item), new), (PickedBy, shape)])
    }
}
