//! The answers that reach further than one approval: a grant, and an edit.

use std::collections::BTreeSet;

use bactrian_policy::{Approved, Call, Labelled, PendingPermit, Permit};

use super::Gate;
use crate::journal::{Key, Question, rules};

impl Gate<'_> {
    /// Every source of private data that the run has read.
    pub fn sources(&self) -> &BTreeSet<String> {
        &self.past.sources
    }

    /// The permit for a call that asks, if an answer covers it, and the id of the grant if that answer is one.
    pub(super) fn answered(
        &self,
        Question { id, key, .. }: &Question,
        call: &Call,
        pending: PendingPermit,
        has_new_readers: bool,
    ) -> Option<(Permit, Option<String>)> {
        if let Some(proof) = self.ledger().approved.get(id) {
            return Some((pending.approve(proof)?, None));
        }
        if !has_new_readers && let Some(proof) = self.approved_by_edit(key, call, &pending) {
            return Some((pending.approve(&proof)?, None));
        }
        let grant = self.find_grant(key, call, &pending)?;
        Some((pending.approve(&Approved { tool: call.tool().into(), args: call.args().clone() })?, Some(grant)))
    }

    /// The id of a grant that covers the call and has room for it: the user's for this request, or the operator's.
    fn find_grant(&self, key: &Key, call: &Call, pending: &PendingPermit) -> Option<String> {
        let turn = self.turn()?;
        for (id, grant) in turn.grants.iter().chain(&self.parts.grants) {
            // The journal has each use before the call leaves, so a crash wins none back. A retry is the same call.
            let others = turn.granted.get(id).map_or(0, |keys| keys.len() - usize::from(keys.contains(key)));
            if others < grant.count as usize
                && grant.covers(call, pending.reasons(), &pending.audience(), self.sources())
            {
                return Some(id.clone());
            }
        }
        None
    }

    /// Puts what the user retyped in place of the plan's values. Each keeps its label: a user who mends one word of a
    /// stranger's text has not vouched for the rest, nor made it public.
    pub(super) fn retype(&self, key: &Key, args: &mut [(String, Labelled)]) {
        let Some((_, retyped)) = self.turn().and_then(|turn| turn.edits.get(key)) else { return };
        for (name, value) in args {
            if let Some(new) = retyped.get(name) {
                *value = Labelled::uniform(&value.deep(), new.clone());
            }
        }
    }

    /// What an edit has approved: the call that was shown, but for the retyped arguments. A path that is retyped as
    /// `.bashrc` makes another rule ask, which the user has not seen.
    fn approved_by_edit(&self, key: &Key, call: &Call, pending: &PendingPermit) -> Option<Approved> {
        let (shown, retyped) = self.turn()?.edits.get(key)?;
        let is_seen = rules(pending.reasons()).iter().all(|rule| rules(&shown.reasons).contains(rule));
        if !is_seen || shown.attempts != self.ledger().attempts(key) {
            return None;
        }
        let mut args = shown.args.clone();
        args.retain(|name, _| !retyped.contains_key(name));
        args.extend(call.args().clone().into_iter().filter(|(name, _)| retyped.contains_key(name)));
        Some(Approved { tool: shown.tool.clone(), args })
    }
}
