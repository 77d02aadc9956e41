//! Running ahead of the evaluator, to start early what is sure to be wanted.
//!
//! The scout is a copy of the evaluator with *unknown* for each missing result. It starts extractions, and reads that
//! the policy allows unasked; past a possible effect or question, only extractions. The evaluator uses such a result
//! only if the address and the arguments are its own, and labels it itself.

use std::io;

use bactrian_policy::Objects;

use super::call::{Prepared, Ruling};
use super::frame::Frame;
use super::result::{Unjudged, Unscreened};
use super::{Asked, Run};
use crate::approval::Choice;
use crate::digest::digest;
use crate::engine::{Machine, Query, Reply, Request, Stop, Wanted};
use crate::journal::Key;

/// How many requests the scout may be ahead, for each call that may be in flight.
const LEAD_PER_FLIGHT: usize = 4;
/// The scout pays for its steps from a credit, which grows a little with each request of the evaluator's and more with
/// each call that it starts. So where it finds nothing to start, it costs little.
const MOST_CREDIT: u64 = 100_000;
const CREDIT_PER_REQUEST: u64 = 400;
const CREDIT_PER_START: u64 = 4000;
const PRICE_OF_REQUEST: u64 = 40;
/// How far a pause looks for further questions.
const SURVEY_STEPS: u64 = 1_000_000;
const MOST_QUESTIONS: usize = 100;

pub(super) struct Scouting {
    scout: Option<Scout>,
    credit: u64,
}

struct Scout {
    /// `None` once it has reached the end.
    machine: Option<Machine>,
    /// How many more requests it has passed than the evaluator.
    lead: usize,
    /// Whether it has passed a possible effect or question.
    wary: bool,
    /// Whether it has passed a call that can give objects.
    lacks_objects: bool,
}

impl Default for Scouting {
    fn default() -> Self {
        Self { scout: None, credit: MOST_CREDIT }
    }
}

impl Scouting {
    /// The evaluator has come to its next request. A scout that it overtakes would start calls a second time.
    pub fn catch_up(&mut self) {
        self.credit = MOST_CREDIT.min(self.credit + CREDIT_PER_REQUEST);
        self.scout = self.scout.take().and_then(|scout| Some(Scout { lead: scout.lead.checked_sub(1)?, ..scout }));
    }

    pub fn starts_afresh(&self) -> bool {
        self.scout.is_none()
    }

    /// The evaluator knows something that the scout did not, so the next one starts afresh.
    pub fn dismiss(&mut self) {
        self.scout = None;
    }
}

impl Run<'_> {
    /// Starts calls while there is room for them. The evaluator must be waiting for a reply.
    pub(super) fn scout(&mut self, frame: &mut Frame) -> io::Result<()> {
        if !self.has_room() {
            return Ok(());
        }
        let limits = &self.agent.limits;
        let most_lead = limits.concurrency.saturating_mul(LEAD_PER_FLIGHT);
        let most_lead = most_lead.min(limits.calls.saturating_sub(self.now.calls).try_into().unwrap_or(usize::MAX));
        let fresh = || Scout { machine: Some(frame.machine.scout()), lead: 0, wary: false, lacks_objects: false };
        let mut scout = frame.scouting.scout.take().unwrap_or_else(fresh);
        scout.wary |= self.has_effects_ahead();
        let mut credit = frame.scouting.credit;
        while scout.lead < most_lead && self.has_room() {
            let Some(wanted) = scout.advance(self, &mut credit) else { break };
            let (reply, started) = self.anticipate(frame, wanted, &mut scout)?;
            credit = if started {
                MOST_CREDIT.min(credit + CREDIT_PER_START)
            } else {
                credit.saturating_sub(PRICE_OF_REQUEST)
            };
            scout.reply(reply);
        }
        frame.scouting = Scouting { scout: Some(scout), credit };
        Ok(())
    }

    /// The scout's reply to a request, and whether it started the call.
    fn anticipate(&mut self, frame: &Frame, wanted: Wanted, scout: &mut Scout) -> io::Result<(Reply, bool)> {
        let knows_objects = !scout.lacks_objects && self.now.awaited_objects.is_empty();
        scout.lacks_objects |= matches!(&wanted.request, Request::Call(call) if self.gives_objects(&call.tool));
        let wary = &mut scout.wary;
        let prepared = match self.known(frame, wanted) {
            Known::Reply(reply) => return Ok((reply, false)),
            Known::Query(key, line, query) => {
                let may_start = self.check_tokens().is_ok();
                if may_start {
                    self.start_query(key, line, query);
                }
                return Ok((Reply::Unknown, may_start));
            }
            Known::Unjudged(texts) => {
                let mut started = false;
                for (key, text) in texts {
                    if !self.is_started(&key) && self.has_room() && self.check_tokens().is_ok() {
                        self.start_detector(key, text);
                        started = true;
                    }
                }
                return Ok((Reply::Unknown, started));
            }
            Known::Call(prepared)
                if !*wary
                    && self.ledger.decision(&prepared.key).is_none()
                    && !self.now.repeats.has_stand_in(&prepared.digest) =>
            {
                prepared
            }
            Known::Call(_) | Known::Follow(_) => {
                *wary = true;
                return Ok((Reply::Unknown, false));
            }
        };
        // In `list_files(); view(id="f1")`, who sees the second call depends on the first result. An operator's rule can
        // forbid a known audience and allow an unknown one, so a read that looks up an id waits until that is settled.
        let objects = if knows_objects { &self.objects } else { &Objects::default() };
        if let Ok(call) = self.complete(&prepared.call)?
            && !call.is_effect()
            && objects.are_fresh_for(&call)
            && let Ruling::Send(permit, approved) = self.rule(frame, &prepared, &call, objects)
        {
            let call = call.into_owned();
            self.send(&Prepared { call, ..*prepared }, permit, approved)?;
            return Ok((Reply::Unknown, true));
        }
        *wary = true;
        Ok((Reply::Unknown, false))
    }

    /// The later calls that are already known to need a question, supposing that the current one is approved.
    pub(super) fn survey(&self, frame: &Frame) -> io::Result<Vec<Asked>> {
        let mut scout = Scout { machine: Some(frame.machine.scout()), lead: 0, wary: true, lacks_objects: true };
        let (mut found, mut fuel, mut objects) = (Vec::new(), SURVEY_STEPS, self.objects.after_pause());
        while found.len() + 1 < MOST_QUESTIONS
            && let Some(wanted) = scout.advance(self, &mut fuel)
        {
            fuel = fuel.saturating_sub(PRICE_OF_REQUEST);
            let (key, asked) = match self.known(frame, wanted) {
                Known::Reply(reply) => {
                    scout.reply(reply);
                    continue;
                }
                Known::Unjudged(_) => {
                    scout.reply(Reply::Unknown);
                    continue;
                }
                Known::Query(key, ..) => (key, None),
                Known::Follow(asked) => (asked.key.clone(), Some(*asked)),
                Known::Call(prepared) => {
                    let call = self
                        .complete(&prepared.call)?
                        .ok()
                        .filter(|_| !self.now.repeats.has_stand_in(&prepared.digest));
                    let ruling = call.as_ref().map(|call| self.rule(frame, &prepared, call, &objects));
                    if let Some(call) = call.filter(|call| call.is_effect()) {
                        objects.note_effect(&call);
                    }
                    match ruling {
                        Some(Ruling::Deny(_)) => break,
                        Some(Ruling::Ask(asked)) => (prepared.key, Some(asked)),
                        Some(Ruling::Unreviewed(asked)) => (prepared.key, asked),
                        Some(Ruling::Send(..)) | None => (prepared.key, None),
                    }
                }
            };
            scout.reply(match self.ledger.decision(&key) {
                Some((Choice::Skip, _)) => Reply::Skip,
                Some((Choice::Approve, id)) if asked.as_ref().is_none_or(|asked| asked.approval.id == id) => {
                    Reply::Unknown
                }
                _ => {
                    found.extend(asked);
                    Reply::Unknown
                }
            });
        }
        Ok(found)
    }

    /// What can be said of a request without starting anything.
    fn known(&self, frame: &Frame, Wanted { address, line, control, request }: Wanted) -> Known {
        let place = format!("{}/{address}", frame.key);
        match request {
            Request::Now => Known::Reply(self.recorded(&place).unwrap_or(Reply::Unknown)),
            Request::Follow(text) => Known::Follow(Box::new(self.endorsement(&place, line, &text, &control))),
            Request::Quarantine(query) => match digest(&query) {
                key if self.is_started(&key) => Known::Reply(self.recorded(&key).unwrap_or(Reply::Unknown)),
                key => Known::Query(key, line, query),
            },
            Request::Call(invocation) => match self.prepare(&place, line, invocation, control) {
                Ok(prepared) if self.is_started(&prepared.key) => {
                    let result = self.ledger.results.get(&prepared.key);
                    let Some(Ok(mut result)) = result.map(|result| Unscreened::new(prepared.call, result, None)) else {
                        return Known::Reply(Reply::Unknown);
                    };
                    match self.unjudged(&mut result) {
                        texts if texts.is_empty() => Known::Reply(self.screen(result).0.unwrap_or(Reply::Unknown)),
                        texts => Known::Unjudged(texts),
                    }
                }
                Ok(prepared) => Known::Call(Box::new(prepared)),
                Err(invalid) => Known::Reply(invalid),
            },
        }
    }
}

enum Known {
    Reply(Reply),
    /// A result that waits for the detector.
    Unjudged(Unjudged),
    Query(Key, u32, Query),
    Call(Box<Prepared>),
    Follow(Box<Asked>),
}

impl Scout {
    /// Runs to its next request, if it has one and the fuel to get there.
    fn advance(&mut self, run: &Run<'_>, fuel: &mut u64) -> Option<Wanted> {
        loop {
            let machine = self.machine.as_mut()?;
            let stop = machine.run(fuel);
            for step in machine.take_passed_over() {
                let code = machine.plan().footprint(step);
                self.wary = self.wary || code.follows || !code.tools.iter().all(|tool| run.agent.is_quiet(tool));
                self.lacks_objects = self.lacks_objects || code.tools.iter().any(|tool| run.gives_objects(tool));
            }
            match stop {
                Stop::Wants(wanted) => return Some(wanted),
                Stop::Printed(..) => {}
                Stop::Tired => return None,
                Stop::Done | Stop::Skipped | Stop::Failed(_) => self.machine = None,
            }
        }
    }

    fn reply(&mut self, reply: Reply) {
        self.lead += 1;
        if let Some(machine) = &mut self.machine {
            machine.reply(reply);
        }
    }
}
