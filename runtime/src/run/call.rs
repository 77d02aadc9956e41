//! One tool call: checked, asked about, journalled, sent and labelled. No effect is sent from anywhere else.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use bactrian_policy::{CRITIC, Call, Decision, Label, Objects, Outline, Permit, Place, Reason, inert};
use serde_json::Value as Json;

use super::frame::Frame;
use super::retry::BACK_OFF;
use super::{Asked, Halt, Run, paths};
use crate::action::shorten;
use crate::approval::{Choice, rules};
use crate::digest::digest;
use crate::engine::{Invocation, Reply};
use crate::journal::{Aside, Denial, Entry, Key, Recorded, Trail};
use crate::value::{Data, Value};
use crate::{Event, Tool};

/// A call that fits its tool's schema.
pub(super) struct Prepared {
    pub key: Key,
    /// A digest of the tool and the arguments that the plan gave.
    pub digest: String,
    pub line: u32,
    pub call: Call,
    /// What the critic sees of the call as the plan made it, if it has a say.
    pub outline: Option<Outline>,
}

/// What may be done with a call now.
pub(super) enum Ruling {
    /// Send it. The rules are those that asked, and that the user has answered.
    Send(Permit, Vec<String>),
    Ask(Asked),
    /// The critic has yet to be consulted. The other rules have this question.
    Unreviewed(Option<Asked>),
    Deny(Vec<Reason>),
}

enum Settled {
    Result(Arc<Recorded>),
    /// The user says that it has happened, and there is no result.
    Happened,
    Skipped,
}

impl<'a> Run<'a> {
    /// Checks the arguments against the schema. If they do not fit, gives what the plan then sees.
    pub(super) fn prepare(
        &self,
        place: &str,
        line: u32,
        invocation: Invocation,
        control: Label,
    ) -> Result<Prepared, Reply> {
        let Invocation { tool, args, spelled_out } = invocation;
        let mut written: Json = args.iter().map(|(name, value)| (name.clone(), value.to_json())).collect();
        written.sort_all_objects();
        let digest = digest(&(&tool, written));
        let call = self.agent.policy.prepare(&tool, args, control, spelled_out);
        let call = call.map_err(|invalid| Reply::ToolError(invalid.to_string(), Label::default()))?.named(place);
        Ok(Prepared { key: format!("{place}#{digest}"), digest, line, outline: call.outline(), call })
    }

    pub(super) async fn call(&mut self, frame: &mut Frame, mut prepared: Prepared) -> Result<Reply, Halt> {
        let (key, tool) = (prepared.key.clone(), prepared.call.tool().to_owned());
        let mut back_off = BACK_OFF.into_iter();
        loop {
            self.wait(frame, &key).await?;
            if let Some(trouble) = self.now.flights.take_passing_trouble(&key) {
                self.recover(frame, &prepared, trouble, back_off.next()).await?;
            }
            match self.settled(frame, &prepared)? {
                Some(Settled::Result(result)) => return self.deliver(frame, prepared, &result).await,
                Some(Settled::Happened) => {
                    return Ok(Reply::Value(Value::new(Data::None, prepared.call.error_label())));
                }
                Some(Settled::Skipped) => return Ok(Reply::Skip),
                None => {}
            }
            self.check_live()?;
            self.make_room().await?;
            let call = match self.complete(&prepared.call)? {
                Ok(call) => call,
                // This is recorded, so that a replay does not depend on what the file system looks like by then.
                Err(error) => {
                    let result = Recorded::tool_error(error);
                    self.write(Entry::Answered { key: key.clone(), result: result.into(), cost: None })?;
                    continue;
                }
            };
            if call.is_effect() && self.turn().and_then(|turn| turn.effects.front()).is_some_and(|next| *next != key) {
                return Err(Halt::diverged());
            }
            self.reread_for(frame, &prepared, &call).await?;
            let mut ruling = self.rule(frame, &prepared, &call, &self.objects);
            // The answer comes after a pause. It fits only if the question is the one that will be asked then.
            if matches!(ruling, Ruling::Ask(_)) && !Objects::default().are_fresh_for(&call) {
                ruling = self.rule(frame, &prepared, &call, &self.objects.after_pause());
            }
            match ruling {
                Ruling::Deny(reasons) => {
                    let denial = Denial::of(&key, &call, prepared.line, &reasons);
                    let call = format!("{tool}({}), on line {}", shorten(call.args()), prepared.line);
                    return Err(Halt::denied(denial, &call, &reasons));
                }
                Ruling::Unreviewed(_) => self.consult(frame, &prepared).await?,
                Ruling::Ask(asked) => {
                    // The pause's later questions suppose that this call is approved.
                    if call.is_effect() {
                        self.objects.note_effect(&call);
                    }
                    return Err(Halt::Ask(vec![asked]));
                }
                Ruling::Send(permit, approved) => {
                    if !call.is_effect() {
                        frame.scouting.dismiss();
                    }
                    if let Cow::Owned(call) = call {
                        prepared.call = call;
                    }
                    self.send(&prepared, permit, approved)?;
                }
            }
        }
    }

    /// How a call ends without being sent now, if it does: by the journal, the user's answer or an earlier plan's call.
    fn settled(&mut self, frame: &mut Frame, prepared: &Prepared) -> Result<Option<Settled>, Halt> {
        let Prepared { key, digest, line, call, .. } = prepared;
        let result = self.ledger.results.remove(key);
        let choice = self.ledger.decision(key).map(|(choice, _)| choice);
        let was_sent = self.ledger.attempts(key) > 0;
        if was_sent && (result.is_some() || matches!(choice, Some(Choice::Skip | Choice::Happened))) {
            // Effects must come up in the order in which they were sent.
            let turn = self.ledger.turns.get_mut(self.now.turn);
            let next = turn.and_then(|turn| turn.effects.pop_front_if(|next| next == key));
            self.now.reached.push(next.ok_or_else(Halt::diverged)?);
            // With no result it may still have happened.
            if result.is_none() {
                self.objects.note_effect(call);
            }
            if frame.goes_on {
                self.now.repeats.outdate();
            } else {
                self.now.repeats.outdate_fresh();
            }
        }
        Ok(match (result, choice) {
            (Some(result), _) => {
                if was_sent || choice == Some(Choice::Approve) {
                    self.now.repeats.note_fresh(digest, &result);
                }
                Some(Settled::Result(result))
            }
            (None, Some(Choice::Happened)) => {
                frame.done_lines.insert(*line);
                let earlier = self.now.repeats.result_of(digest).filter(|_| !was_sent);
                Some(earlier.map_or(Settled::Happened, Settled::Result))
            }
            (None, Some(Choice::Skip)) => Some(Settled::Skipped),
            (None, Some(Choice::Reject)) => return Err(Halt::rejected(call.tool())),
            (None, None) if !was_sent && let Some(result) = self.now.repeats.take_stand_in(digest) => {
                frame.done_lines.insert(*line);
                self.notice(format!(
                    "An earlier plan had made the same call to {} as line {line}, so its result was used, and the call \
                     was not sent again.",
                    call.tool()
                ));
                Some(Settled::Result(result))
            }
            (None, Some(Choice::Approve) | None) => None,
        })
    }

    /// Adds what only the world knows: where the call's paths lead, and the label of a store that it discloses.
    pub(super) fn complete<'c>(&self, call: &'c Call) -> io::Result<Result<Cow<'c, Call>, String>> {
        if call.paths().is_empty() && call.discloses_store().is_none() {
            return Ok(Ok(Cow::Borrowed(call)));
        }
        let call = match paths::resolve_all(self.agent, call, &self.tool(call)?.folder) {
            Ok(paths) => call.clone().with_paths(paths),
            Err(error) => return Ok(Err(error)),
        };
        Ok(Ok(Cow::Owned(match call.discloses_store() {
            Some(store) => call.with_disclosed(self.agent.journal.label_of(&Place { store, key: None })?),
            None => call,
        })))
    }

    /// The policy's decision, tightened by what the run knows, and met by the user's approval if there is one.
    pub(super) fn rule(&self, frame: &Frame, prepared: &Prepared, call: &Call, objects: &Objects) -> Ruling {
        let key = &prepared.key;
        let decision =
            self.tighten(frame, key, call, self.agent.policy.decide_with_links(call, objects, &self.past.links));
        let objections = self.objections(frame, prepared);
        let reasons = objections.iter().flatten().map(|why| Reason::new(CRITIC, inert(why)));
        match reasons.fold(decision, Decision::tighten) {
            Decision::Deny(reasons) => Ruling::Deny(reasons),
            Decision::Allow(_) if objections.is_none() => Ruling::Unreviewed(None),
            Decision::Allow(permit) => Ruling::Send(permit, Vec::new()),
            Decision::Ask(question) => {
                let (args, reasons) = (question.args().clone(), question.reasons().to_vec());
                let mut asked = self.question(key.clone(), call.tool(), args, reasons, Trail::of(call, prepared.line));
                if objects.have_new_readers(call) {
                    asked.bind_to(&question.audience());
                }
                if objections.is_none() {
                    return Ruling::Unreviewed(Some(asked));
                }
                if self.ledger.decision(key) != Some((Choice::Approve, &asked.approval.id)) {
                    return Ruling::Ask(asked);
                }
                Ruling::Send(question.approve(), rules(&asked.approval.reasons).into_iter().map(Into::into).collect())
            }
        }
    }

    /// The journal has the call, and its store has its label, before the tool gets it.
    pub(super) fn send(
        &mut self,
        Prepared { key, line, call, .. }: &Prepared,
        permit: Permit,
        approved: Vec<String>,
    ) -> io::Result<()> {
        let (tool, effect) = (call.tool(), call.is_effect());
        if let Some((place, label)) = call.writes(&self.objects) {
            self.agent.journal.note_write(&place, &label)?;
        }
        if self.gives_objects(tool) {
            self.now.awaited_objects.insert(key.clone());
        }
        if effect || self.writer.keeps() {
            let (key, args, audience) = (key.clone(), permit.args().clone(), permit.audience());
            let sent = Entry::Sent { key, line: *line, tool: tool.into(), args, effect, audience, approved };
            self.write_with(sent, Some(Aside::Sent(Trail::of(call, *line))))?;
        }
        tracing::debug!(tool, effect, line, "calling");
        if self.agent.observer.is_some() {
            self.agent.report(&Event::Calling { tool, args: &shorten(permit.args()), effect });
        }
        self.start_call(key.clone(), *line, self.tool(call)?, call, permit);
        Ok(())
    }

    fn tool(&self, call: &Call) -> io::Result<&'a Tool> {
        self.agent.tools.get(call.tool()).ok_or_else(|| io::Error::other(format!("{} has no handler", call.tool())))
    }
}
