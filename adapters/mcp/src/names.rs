//! The names by which plans know servers and tools.

use std::collections::{BTreeMap, HashSet};

use bactrian::ToolSpec;

/// The Python identifier that the catalogue makes of `name`.
pub(crate) fn identifier(name: &str) -> String {
    ToolSpec::new(name, "", serde_json::Value::Null).name()
}

/// Hands out identifiers, each once.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    /// An identifier for each name. One that is an identifier already keeps it, so no look-alike takes its place.
    pub fn assign<'a>(&mut self, names: impl Iterator<Item = &'a String>) -> BTreeMap<&'a str, String> {
        let (exact, others): (Vec<_>, Vec<_>) = names.partition(|name| identifier(name) == **name);
        exact.into_iter().chain(others).map(|name| (name.as_str(), self.take(name))).collect()
    }

    pub fn take(&mut self, name: &str) -> String {
        let base = identifier(name);
        let (mut free, mut n) = (base.clone(), 1);
        while !self.0.insert(free.clone()) {
            n += 1;
            free = format!("{base}_{n}");
        }
        free
    }
}
