//! Finding the answer that covers a call: an approval, an edit or a grant.

use std::collections::BTreeSet;

use bactrian_policy::{Approved, Call, Labelled, PendingPermit, Permit};

use super::Gate;
use crate::journal::{Key, Question};

impl Gate<'_> {
    /// Every source of private data that the run has read.
    pub fn sources(&self) -> &BTreeSet<String> {
        &self.past.sources
    }

    /// Puts the arguments that the user has retyped into a call.
    pub(super) fn retype(&self, key: &Key, args: &mut [(String, Labelled)]) {
        if let Some(edit) = self.turn().and_then(|turn| turn.edit(key)) {
            edit.apply(args);
        }
    }

    /// The permit for a call that asks, if an answer covers it, and the id of the grant if that answer is one.
    pub(super) fn answered(
        &self,
        Question { id, key, attempts, .. }: &Question,
        call: &Call,
        pending: PendingPermit,
        has_new_readers: bool,
    ) -> Option<(Permit, Option<String>)> {
        if let Some(proof) = self.ledger().approved.get(id) {
            return Some((pending.approve(proof)?, None));
        }
        let turn = self.turn()?;
        if !has_new_readers && let Some(proof) = turn.edit(key).and_then(|it| it.approved(&pending, *attempts)) {
            return Some((pending.approve(&proof)?, None));
        }
        // The user's grants for this request come first, and then the operator's.
        for (id, grant) in turn.grants.iter().chain(&self.parts.grants) {
            // The journal has each use before the call leaves, so a crash wins none back. A retry is the same call.
            let others = turn.granted.get(id).map_or(0, |keys| keys.len() - usize::from(keys.contains(key)));
            let has_room = others < grant.count as usize;
            if has_room && grant.covers(call, pending.reasons(), &pending.audience(), self.sources()) {
                let proof = Approved { tool: call.tool().into(), args: call.args().clone() };
                return Some((pending.approve(&proof)?, Some(id.clone())));
            }
        }
        None
    }
}
