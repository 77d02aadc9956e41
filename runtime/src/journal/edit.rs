//! A call in which the user has retyped some arguments.

use bactrian_policy::{Approved, Labelled, PendingPermit};
use serde_json::{Map, Value as Json};

use super::{Key, Question, Turn, rules};

pub(crate) struct Edit<'a> {
    /// The question that the user saw.
    shown: &'a Question,
    retyped: &'a Map<String, Json>,
}

impl Turn {
    pub fn edit(&self, key: &Key) -> Option<Edit<'_>> {
        self.edits.get(key).map(|(shown, retyped)| Edit { shown, retyped })
    }
}

impl Edit<'_> {
    /// Puts what the user retyped in place of the plan's values. Each keeps its label: a user who mends one word of a
    /// stranger's text has not vouched for the rest, nor made it public.
    pub fn apply(&self, args: &mut [(String, Labelled)]) {
        for (name, value) in args {
            if let Some(new) = self.retyped.get(name) {
                *value = Labelled::uniform(&value.deep(), new.clone());
            }
        }
    }

    /// What the user has approved: one send of the call that was shown, but for the retyped arguments. A path that is
    /// retyped as `.bashrc` makes another rule ask, which they have not seen.
    pub fn approved(&self, pending: &PendingPermit, attempts: u32) -> Option<Approved> {
        let is_seen = rules(pending.reasons()).iter().all(|rule| rules(&self.shown.reasons).contains(rule));
        let mut args = self.shown.args.clone();
        args.retain(|name, _| !self.retyped.contains_key(name));
        args.extend(pending.args().clone().into_iter().filter(|(name, _)| self.retyped.contains_key(name)));
        (is_seen && attempts == self.shown.attempts).then(|| Approved { tool: self.shown.tool.clone(), args })
    }
}
