//! The labels in the constructor of a `BaseModel`.
//!
//! A value that needs no conversion keeps its label, so an address that was picked from a list is still picked. One
//! that is converted is computed, as by `int(x)`.

use std::sync::Arc;

use bactrian_graph::Op;
use bactrian_label::Label;

use super::arrange;
use super::operate::apply;
use crate::Data;
use crate::evaluator::value::Item;
use crate::evaluator::{List, Table, Value};
use crate::fault::{Fault, Room};

/// The label of the containers around a value that is being converted.
pub struct Around(Label);

impl Around {
    pub const NOTHING: Self = Self(Label::LITERAL);

    /// Whoever picked a list has a hand in what is computed from its items:
    ///
    /// ```python
    /// ids = choose("Which?", [["1"], ["2"]], mail)
    /// pay(Order(ids=ids).ids[0])    # asks, as `pay(int(ids[0]))` does
    /// ```
    pub fn converted(&self, value: &Value, data: Data) -> Value {
        Value::new(data, self.0.join(&value.label).computed())
    }

    /// Each item is changed in its place, so what decided that it is there, or that others are not, stays.
    pub fn convert_items<T>(
        &self,
        value: &Value,
        types: impl Iterator<Item = T>,
        kind: fn(Arc<List>) -> Data,
        room: Room,
        mut convert: impl FnMut(T, &Value, &Self) -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        let (mut list, label) = arrange::items(value, room)?;
        let around = Self(self.0.join(&label));
        for (position, ty) in (0..list.len()).zip(types) {
            let change = |item: &mut Value| convert(ty, item, &around).map(|new| *item = new);
            Arc::make_mut(&mut list).change(position, change).transpose()?;
        }
        Ok(Value::new(kind(list), label))
    }

    /// Likewise for the values of a dict. `convert` is told whether it has a key. Unless `keys_stay`, two keys can
    /// become one, as `"1"` and `1` do, so the dict is built anew.
    pub fn convert_dict(
        &self,
        value: &Value,
        old: &Arc<Table>,
        keys_stay: bool,
        room: Room,
        mut convert: impl FnMut(bool, &Value, &Self) -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        let (mut table, mut keys, around) = (old.clone(), vec![], Self(self.0.join(&value.label)));
        for (key, _) in old.entries() {
            keys.push(convert(true, &key, &around)?);
            let change = |item: &mut Value| convert(false, item, &around).map(|new| *item = new);
            Arc::make_mut(&mut table).change(&key.data, change).transpose()?;
        }
        if keys_stay {
            return Ok(Value::new(Data::Dict(table), value.label.clone()));
        }
        let mut entries = vec![];
        for (key, (_, entry)) in keys.into_iter().zip(table.entries()) {
            entries.extend([key.out_of(&value.label), entry.value.out_of(&value.label)]);
        }
        Ok(apply(&Op::Dict, &Vec::from_iter(&entries), room)?.picked(&value.influence_on_shape()))
    }

    /// A field that `dict` has. Whether its key is there shows in whether the field has its default, as with `get`:
    ///
    /// ```python
    /// row = {"n": 1} if secret else {}
    /// post(Order(line=row).line.n)    # asks
    /// ```
    ///
    /// A value that equals the default may be left unconverted, so any part of it can decide what becomes of the others.
    pub fn given_field(&self, dict: &Value, entry: &Item, default: Option<&Data>) -> Value {
        let field = entry.value.clone().out_of(&self.0.join(&dict.label));
        match default {
            Some(Data::List(_) | Data::Dict(_)) => field.as_member_of_union().picked(&entry.presence),
            Some(_) => field.picked(&entry.presence),
            None => field,
        }
    }
}

impl Value {
    /// The default of a field that this dict lacks, which is picked by whatever kept the key out.
    pub(crate) fn default_field(&self, default: Data) -> Self {
        Self::literal(default).picked(&self.influence_on_shape())
    }

    /// The instance that this dict becomes, given each field's name and value.
    pub(crate) fn as_instance(&self, entries: &[Self], room: Room) -> Result<Self, Fault> {
        Ok(apply(&Op::Dict, &Vec::from_iter(entries), room)?.picked(&self.kind()))
    }

    /// The set of these items. In an `Optional[set[int]]`, whatever decided that they are a list decided that it is no `None`.
    pub(crate) fn as_set(&self, room: Room) -> Result<Self, Fault> {
        Ok(apply(&Op::ToSet, &[self], room)?.picked(&self.kind()))
    }

    /// In a `tuple[int, str]`, an item's position decides what it becomes, and the other items decide its position.
    pub(crate) fn as_row(&self) -> Self {
        self.clone().picked(&self.influence_on_shape())
    }

    /// Any part of the value can decide the member of a union, and so what becomes of every other part:
    ///
    /// ```python
    /// ids = Row(ids=["1", secret]).ids    # list[int] | list[bool]
    /// post(ids[0])                        # 1 or True, so it asks
    /// ```
    pub(crate) fn as_member_of_union(&self) -> Self {
        self.clone().picked(&self.influence_on_all())
    }
}
