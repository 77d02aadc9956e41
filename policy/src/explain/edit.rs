//! Telling a user at once that an argument which they retyped does not fit. The call is checked again when it is made.

use serde_json::{Map, Value};

use crate::error::nearest;
use crate::{Influence, Label, Labelled, Policy};

impl Policy {
    /// Why a call of `tool` with `args` cannot have the `retyped` ones in their place, if so.
    pub fn check_edit(
        &self,
        tool: &str,
        args: &Map<String, Value>,
        retyped: &Map<String, Value>,
    ) -> Result<(), String> {
        let found = self.catalogue().get(tool).ok_or_else(|| format!("`{tool}` is no tool"))?;
        let mut args = args.clone();
        args.retain(|name, _| !found.is_fixed(name));
        for (name, value) in retyped {
            if found.is_fixed(name) {
                return Err(format!("the operator has fixed `{name}`"));
            }
            if !args.contains_key(name) {
                return Err(format!("the call has no `{name}`; {}", nearest(name, args.keys().map(String::as_str))));
            }
            args.insert(name.clone(), value.clone());
        }
        let args = args.into_iter().map(|(name, value)| (name, Labelled::uniform(&Label::LITERAL, value)));
        self.prepare(tool, args.collect(), Influence::NONE, false).map(drop).map_err(|invalid| invalid.to_string())
    }
}
