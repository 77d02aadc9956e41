//! Putting a call to the user.

use bactrian_policy::Reason;
use serde_json::{Map, Value as Json};

use super::Run;
use super::tighten::follows_from_answers;
use crate::Approval;
use crate::approval::rules;
use crate::digest::digest;
use crate::journal::{Key, Question, Trail};

const ID_LENGTH: usize = 16;

pub(super) struct Asked {
    pub key: Key,
    attempts: u32,
    pub approval: Approval,
    pub trail: Box<Trail>,
}

impl Asked {
    /// Makes the id cover who would see the call. An approval to write to Bob's file is none to write to it once Eve
    /// can read it too.
    pub fn bind_to(&mut self, audience: &[String]) {
        self.approval.id = digest(&(&self.approval.id, audience));
        self.approval.id.truncate(ID_LENGTH);
    }

    pub fn to_question(&self) -> Question {
        let Approval { id, tool, args, reasons, .. } = self.approval.clone();
        let reasons = reasons.iter().map(Into::into).collect();
        Question {
            id,
            key: self.key.clone(),
            attempts: self.attempts,
            line: Some(self.trail.line),
            tool,
            args,
            reasons,
        }
    }
}

impl Run<'_> {
    /// The id covers the run, the call's place in it, how often it was sent, its arguments and its rules. So an
    /// approval fits no other call, and no longer fits this one once any of those has changed.
    pub(super) fn question(
        &self,
        key: Key,
        tool: &str,
        args: Map<String, Json>,
        reasons: Vec<Reason>,
        trail: Trail,
    ) -> Asked {
        let attempts = self.ledger.attempts(&key);
        let mut rules = rules(&reasons);
        rules.retain(|rule| !follows_from_answers(rule));
        let mut id = digest(&(self.name, &self.ledger.began, &key, attempts, &args, rules));
        id.truncate(ID_LENGTH);
        let server = self.agent.policy.catalogue().get(tool).and_then(|tool| tool.server()).map(Into::into);
        Asked {
            key,
            attempts,
            approval: Approval { id, tool: tool.into(), server, args, reasons },
            trail: trail.into(),
        }
    }
}
