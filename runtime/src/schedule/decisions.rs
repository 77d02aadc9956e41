//! Checking the user's answers, and writing them down.

use std::collections::HashSet;

use bactrian_policy::{Grant, inert};

use super::Run;
use crate::approval::decision::Reply;
use crate::approval::pause_id;
use crate::journal::{Addition, Choice, Entry, Question};
use crate::{Decision, Error, monitor};

const NOT_OPEN: &str =
    "is not the whole id of an open question, or is answered twice; resume with no answer to see them";
const NOT_THIS_PAUSE: &str = "is not the id of the run's present pause; resume with no answer to see it";

impl Run<'_> {
    /// Takes all of the decisions, or none.
    pub(super) fn take_decisions(&mut self, decisions: Vec<Decision>) -> Result<(), Error> {
        let open = &self.gate.ledger().open;
        let (mut answers, mut answered, mut grants) = (Vec::new(), HashSet::new(), Vec::new());
        let mut approves_all = false;
        for Decision(id, reply) in decisions {
            let refuse = |fault: &str| Error::Unknown(inert(&format!("`{id}` {fault}; nothing has changed")).into());
            if reply == Reply::ApproveAll {
                // The id keeps a command that is run twice from approving the next pause unseen.
                if open.is_empty() || id != pause_id(open.keys().map(String::as_str)) {
                    return Err(refuse(NOT_THIS_PAUSE));
                }
                approves_all = true;
                continue;
            }
            let question = open.get(&id).filter(|_| answered.insert(id.clone())).ok_or_else(|| refuse(NOT_OPEN))?;
            let (choice, mut with) = self.understand(question, reply).map_err(|fault| refuse(&fault))?;
            // Many questions offer the same grant, and to accept it on each is not to multiply its count.
            match &with {
                Some(Addition::Grant(grant)) if grants.contains(grant) => with = None,
                Some(Addition::Grant(grant)) => grants.push(grant.clone()),
                _ => {}
            }
            answers.push((id, choice, with));
        }
        if approves_all {
            let rest = open.keys().filter(|id| !answered.contains(*id));
            answers.extend(rest.map(|id| (id.clone(), Choice::Approve, None)));
        }
        for (id, choice, with) in answers {
            self.gate.log.write(Entry::Decided { id, choice, with })?;
            monitor::decided(choice);
        }
        Ok(())
    }

    /// A reply as the journal keeps it, or else why it is no answer to this question.
    fn understand(&self, question: &Question, reply: Reply) -> Result<(Choice, Option<Addition>), String> {
        let turn = self.gate.ledger().turns.last();
        match reply {
            Reply::Plain(Choice::Happened) if !question.may_have_happened() => {
                Err("was never sent, so it cannot have happened".into())
            }
            Reply::Plain(Choice::Edit | Choice::Instead) | Reply::ApproveAll => Err("has no such answer".into()),
            Reply::Plain(choice) => Ok((choice, None)),
            Reply::Grant(own) => {
                Ok((Choice::Approve, Some(Addition::Grant(self.grant_for(question, own.map(|grant| *grant))?))))
            }
            Reply::Edit(_) if question.attempts > 0 => {
                Err("may have been sent as it is, so it cannot be edited; approve, skip or reject it".into())
            }
            Reply::Edit(args) if args.is_empty() => Err("is edited in no argument; name one, or approve it".into()),
            Reply::Edit(args) => {
                let checked = self.agent.policy.check_edit(&question.tool, &question.args, &args);
                checked.map_err(|problem| format!("cannot be edited so: {problem}"))?;
                let earlier = turn.and_then(|turn| turn.edits.get(&question.key));
                let mut retyped = earlier.map(|(_, retyped)| retyped.clone()).unwrap_or_default();
                retyped.extend(args);
                Ok((Choice::Edit, Some(Addition::Edit(retyped))))
            }
            Reply::Instead(words) if words.trim().is_empty() => {
                Err("is rejected with no words; say what to do instead, or just reject it".into())
            }
            Reply::Instead(_) if turn.is_none_or(|turn| turn.request.is_none()) || self.agent.planner.is_none() => {
                Err("is a call of a saved plan, so no planner could take your words; edit, skip or reject it".into())
            }
            Reply::Instead(words) => Ok((Choice::Instead, Some(Addition::Words(words)))),
        }
    }

    fn grant_for(&self, question: &Question, own: Option<Grant>) -> Result<Grant, String> {
        match own {
            Some(grant) if grant.tool != question.tool => Err(format!("is no call of `{}`", grant.tool)),
            Some(grant) => {
                self.agent.settle_grant(grant).map_err(|problem| format!("cannot have that grant: {problem}"))
            }
            None => {
                let offered = question.about.as_ref().and_then(|about| about.grant.clone());
                offered.ok_or_else(|| "offers no grant; approve it instead".into())
            }
        }
    }
}
