//! The objects that a run has read, by id.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use serde_json::Value;

use crate::identity::Circle;
use crate::path::scalar_text;
use crate::{Label, Tool};

/// Objects that share an id count as public once their audiences add up to more, so that uniting them stays cheap.
const MAX_UNITED: usize = 1000;

/// A run's table for `readers(id)` and `discloses`. [`Call::read`](crate::Call::read) fills it.
#[derive(Clone, Default)]
pub struct Objects(HashMap<(Option<String>, String), Object>);

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) label: Label,
    /// Who can see the object where it lives, besides the user. `None` is anyone. Unlike the label's readers, this is
    /// an audience: what is unknown widens it, and the call that read the object does not narrow it.
    pub(crate) audience: Option<Circle>,
}

impl Objects {
    pub(crate) fn add(&mut self, tool: &Tool, id: &Value, new: Object) {
        match key(tool, id).map(|key| self.0.entry(key)) {
            Some(Entry::Occupied(mut entry)) => {
                let known = entry.get_mut();
                known.label.absorb(&new.label);
                known.audience = known.audience.take().zip(new.audience).and_then(|(old, new)| unite(old, &new));
            }
            Some(Entry::Vacant(entry)) => drop(entry.insert(new)),
            None => {}
        }
    }

    /// The object with this id on the same server as `tool`.
    pub(crate) fn get(&self, tool: &Tool, id: &Value) -> Object {
        key(tool, id).and_then(|key| self.0.get(&key)).cloned().unwrap_or_else(Object::unknown)
    }
}

impl Object {
    pub(crate) fn unknown() -> Self {
        Self { label: Label::untrusted("an object that this run has not read"), audience: None }
    }
}

fn unite(old: Circle, new: &Circle) -> Option<Circle> {
    if new.is_within(&old) {
        return Some(old);
    }
    Some(Circle::from([old.members(), new.members()].concat())).filter(|all| all.members().len() <= MAX_UNITED)
}

fn key(tool: &Tool, id: &Value) -> Option<(Option<String>, String)> {
    Some((tool.server().map(str::to_owned), scalar_text(id)?))
}

impl fmt::Debug for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Objects({})", self.0.len())
    }
}
