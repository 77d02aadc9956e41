//! What each operation and mutation makes its result from. Each rule covers at least what the engine's does.

use bactrian_graph::{Mutation, Op};

use crate::graph::Link::{ComputedFrom, Holds, Is, Part, PickedBy, Rearranges};
use crate::graph::{Graph, Link, Producer, Selector, Value, nothing};

pub(crate) fn each<'p>(link: Link<'p>, values: &[Value]) -> impl Iterator<Item = (Link<'p>, Value)> {
    values.iter().map(move |&value| (link, value))
}

impl<'p> Graph<'p> {
    pub(crate) fn apply(&mut self, op: &'p Op, args: &[Value]) -> Value {
        match (op, args) {
            (Op::List | Op::Tuple, _) => {
                let list = self.0.add_node(Producer::Display);
                // Unlike `link`, this leaves no item out, so that the list can be read back as a constant.
                for (position, &item) in args.iter().enumerate() {
                    self.0.add_edge(list, item, Holds(Selector::Position(position)));
                }
                list
            }
            (Op::Dict, _) => {
                let dict = self.join([]);
                args.as_chunks().0.iter().for_each(|&[key, value]| self.set(dict, key, value));
                dict
            }
            (Op::Len | Op::Truth | Op::Not | Op::IsNone, &[value]) => {
                let shape = self.part(value, Selector::Shape);
                self.join([(ComputedFrom, shape)])
            }
            (Op::Field(name), &[value]) => self.part(value, Selector::Field(name)),
            (Op::Index | Op::Get, &[value, key, ref default @ ..]) => {
                self.join([(Part(self.key(key)), value), (PickedBy, key)].into_iter().chain(each(Is, default)))
            }
            (Op::Slice, &[value, ref bounds @ ..]) => self.join(each(PickedBy, bounds).chain([(Rearranges, value)])),
            (Op::Copy | Op::Mark(_) | Op::Unpack { star: None, .. }, _) => self.join(each(Is, args)),
            (Op::Unpack { star: Some(star), .. }, &[value]) => {
                let rest = self.join([(Rearranges, value)]);
                self.join([(Rearranges, value), (Holds(Selector::Position(*star)), rest)])
            }
            (Op::Add | Op::Chain | Op::ToTuple | Op::Reversed | Op::Keys | Op::Values, _) => {
                self.join(each(Rearranges, args))
            }
            (Op::ToSet, _) => self.join(each(Rearranges, args).chain(each(PickedBy, args))),
            (Op::Items, &[dict]) => {
                let entry = self.part(dict, Selector::Item);
                self.rows(&[entry, entry], args)
            }
            (Op::Enumerate, &[items, start]) => {
                let (item, shape) = (self.part(items, Selector::Item), self.part(items, Selector::Shape));
                let position = self.join([(ComputedFrom, shape), (ComputedFrom, start)]);
                self.rows(&[position, item], &[items])
            }
            (Op::Zip, _) => {
                let row: Vec<_> = args.iter().map(|&items| self.part(items, Selector::Item)).collect();
                self.rows(&row, args)
            }
            (Op::Sorted { keyed }, &[items, reverse]) => {
                let (key, item) = self.key_and_item(items, *keyed);
                self.join([(Holds(Selector::Item), item), (PickedBy, key), (PickedBy, reverse)])
            }
            (Op::Extreme { keyed, .. }, &[items, ref default @ ..]) => {
                let (key, item) = self.key_and_item(items, *keyed);
                self.join([(Is, item), (PickedBy, key)].into_iter().chain(each(Is, default)))
            }
            // No rule of the engine's gives more than this one, so it is safe for any operation.
            _ => self.join(each(ComputedFrom, args).chain([(ComputedFrom, nothing())])),
        }
    }

    /// A list with one tuple for each item of the `sources`.
    fn rows(&mut self, row: &[Value], sources: &[Value]) -> Value {
        let row = self.apply(&Op::Tuple, row);
        let shapes: Vec<_> = sources.iter().map(|&items| self.part(items, Selector::Shape)).collect();
        self.join(each(PickedBy, &shapes).chain([(Holds(Selector::Item), row)]))
    }

    fn key_and_item(&mut self, items: Value, keyed: bool) -> (Value, Value) {
        let item = self.part(items, Selector::Item);
        if keyed {
            (self.part(item, Selector::Position(0)), self.part(item, Selector::Position(1)))
        } else {
            (item, item)
        }
    }

    fn set(&mut self, container: Value, key: Value, value: Value) {
        self.link(container, Holds(self.key(key)), value);
        self.link(container, Holds(Selector::Keys), key);
        self.link(container, PickedBy, key);
    }

    /// The value after a change at the end of `path`, and what the change gives.
    pub(crate) fn update(
        &mut self,
        whole: Value,
        path: &[Value],
        mutation: Mutation,
        args: &[Value],
        control: Value,
    ) -> (Value, Value) {
        let (mut target, mut outers) = (whole, Vec::new());
        for &key in path {
            outers.push((target, key));
            target = self.apply(&Op::Index, &[target, key]);
        }
        let (mut changed, given) = self.mutate(target, mutation, args, control);
        for (outer, key) in outers.into_iter().rev() {
            changed = self.join([(Is, outer), (Holds(self.key(key)), changed), (PickedBy, key)]);
        }
        // Even `None` comes out with the labels of the containers on the path.
        (changed, given.unwrap_or(changed))
    }

    fn mutate(&mut self, target: Value, mutation: Mutation, args: &[Value], control: Value) -> (Value, Option<Value>) {
        let changed = match (mutation, args) {
            (Mutation::Append, &[item]) => self.join([(Is, target), (Holds(Selector::Item), item)]),
            (Mutation::Extend | Mutation::AddAssign { .. }, &[more]) => self.apply(&Op::Add, &[target, more]),
            (Mutation::SetItem | Mutation::SetDefault, &[key, value]) => {
                let changed = self.join([(Is, target)]);
                self.set(changed, key, value);
                changed
            }
            (Mutation::Add, &[item]) => self.join([(Is, target), (Holds(Selector::Item), item), (PickedBy, item)]),
            (Mutation::Insert, &[at, item]) => {
                self.join([(Rearranges, target), (Holds(Selector::Item), item), (PickedBy, at)])
            }
            (Mutation::Pop, _) => self.join(each(PickedBy, args).chain([(Rearranges, target)])),
            (Mutation::Remove | Mutation::Discard, &[item]) => {
                self.join([(Rearranges, target), (PickedBy, target), (PickedBy, item)])
            }
            (Mutation::Reorder, &[order]) => self.join([(Rearranges, order)]),
            _ => self.join(each(ComputedFrom, args).chain([(Rearranges, target)])),
        };
        let by = if mutation.only_appends() { control } else { self.part(target, Selector::Shape) };
        let changed = self.join([(Is, changed), (PickedBy, by)]);
        let gives = matches!(mutation, Mutation::Pop | Mutation::SetDefault);
        let default = args.get(1..).unwrap_or_default();
        (changed, gives.then(|| self.join(each(Is, default).chain([(Part(Selector::Item), changed)]))))
    }
}
