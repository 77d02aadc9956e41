//! Running ahead of the evaluator, to start early what is sure to be wanted.
//!
//! The lookahead starts extractions, and reads that the gate clears unasked; past a possible effect or question, only
//! extractions. The evaluator uses such a result only if the address and the arguments are its own, and labels it itself.

use std::io;

use bactrian_engine::{EngineReply, EngineRequest, Query, Stop, Wanted};

use super::Run;
use super::frame::{Frame, Lookahead, Unlisted};
use crate::digest::digest;
use crate::gate::{Prepared, Received};
use crate::halt::Asked;
use crate::journal::{Choice, Key};
use crate::layers::detector::Unjudged;
use crate::parts::Parts;

/// How many requests the lookahead may be ahead, for each call that may be in flight.
const LEAD_PER_CALL: usize = 4;
/// The lookahead pays for its steps from a credit, which grows a little with each request of the evaluator's and more
/// with each call that it starts. So where it finds nothing to start, it costs little.
pub(super) const MOST_CREDIT: u64 = 100_000;
const CREDIT_PER_REQUEST: u64 = 400;
const CREDIT_PER_START: u64 = 4000;
const PRICE_OF_REQUEST: u64 = 40;
/// How far a pause looks for further questions.
const SURVEY_STEPS: u64 = 1_000_000;
const MOST_QUESTIONS: usize = 1000;
/// Past this many questions, a pause lists more only while their arguments have few enough bytes in all.
const MOST_LARGE_QUESTIONS: usize = 100;
const MOST_LISTED_BYTES: usize = 4_000_000;

/// What can be said of a request without starting anything.
enum Known {
    Reply(EngineReply),
    /// A result that waits for the detector.
    Unjudged(Unjudged),
    Query(Key, u32, Query),
    Call(Box<Prepared>),
    Follow(Box<Asked>),
}

impl Frame {
    /// The evaluator has come to its next request. A lookahead that it overtakes would start calls a second time.
    pub fn catch_up(&mut self) {
        self.credit = MOST_CREDIT.min(self.credit + CREDIT_PER_REQUEST);
        self.lookahead = self.lookahead.take().and_then(|it| Some(Lookahead { lead: it.lead.checked_sub(1)?, ..it }));
    }
}

impl Run<'_> {
    /// Starts calls while there is room for them. The evaluator must be waiting for a reply.
    pub(super) async fn look_ahead(&mut self, frame: &mut Frame) -> io::Result<()> {
        if !self.has_room() {
            return Ok(());
        }
        let limits = &self.agent.limits;
        let most_lead = limits.concurrency.saturating_mul(LEAD_PER_CALL);
        let most_lead = most_lead.min(limits.calls.saturating_sub(self.calls).try_into().unwrap_or(usize::MAX));
        // The results that it has started wait in memory until the evaluator comes to them.
        let most_lead = most_lead.min(limits.memory_bytes / 2 / self.in_flight.largest.max(1));
        let mut ahead = frame.lookahead.take().unwrap_or_else(|| Lookahead::new(frame));
        ahead.wary |= self.gate.has_effects_ahead();
        while ahead.lead < most_lead && self.has_room() {
            let Some(wanted) = ahead.advance(self.agent, &mut frame.credit) else { break };
            let (reply, started) = self.anticipate(frame, wanted, &mut ahead).await?;
            frame.credit = match started {
                true => MOST_CREDIT.min(frame.credit + CREDIT_PER_START),
                false => frame.credit.saturating_sub(PRICE_OF_REQUEST),
            };
            ahead.reply(reply);
        }
        frame.lookahead = Some(ahead);
        Ok(())
    }

    /// The lookahead's reply to a request, and whether it started the call.
    async fn anticipate(
        &mut self,
        frame: &Frame,
        wanted: Wanted,
        ahead: &mut Lookahead,
    ) -> io::Result<(EngineReply, bool)> {
        let lacks_objects = ahead.lacks_objects;
        ahead.lacks_objects |=
            matches!(&wanted.request, EngineRequest::Call(call) if self.agent.gives_objects(&call.tool));
        let mut started = false;
        match self.known(frame, wanted) {
            Known::Reply(reply) => return Ok((reply, false)),
            Known::Query(key, line, query) => {
                started = self.check_tokens().is_ok();
                if started {
                    self.start_query(key, line, query);
                }
            }
            Known::Unjudged(texts) => {
                for (key, text) in texts {
                    if !self.is_started(&key) && self.has_room() && self.check_tokens().is_ok() {
                        self.start_detector(key, text);
                        started = true;
                    }
                }
            }
            Known::Call(prepared) => {
                started = !ahead.wary && self.start_read(frame, *prepared, lacks_objects).await?;
                ahead.wary |= !started;
            }
            Known::Follow(_) => ahead.wary = true,
        }
        Ok((EngineReply::Unknown, started))
    }

    /// Starts a call if the gate clears it this early, and tells whether it did.
    async fn start_read(&mut self, frame: &Frame, prepared: Prepared, lacks_objects: bool) -> io::Result<bool> {
        let Ok(call) = self.gate.complete(&prepared.call).await? else { return Ok(false) };
        let doubts = Self::doubts(&self.in_flight, self.gate.ledger(), frame, &prepared, &call);
        let Some(cleared) = self.gate.check_ahead(&prepared, &call, &doubts, lacks_objects) else { return Ok(false) };
        let call = call.into_owned();
        self.start_call(&Prepared { call, ..prepared }, cleared).await?;
        Ok(true)
    }

    /// Adds the later calls that are already known to need a question, supposing that the current one is approved.
    pub(super) async fn survey(&mut self, frame: &Frame, found: &mut Vec<Asked>) -> io::Result<Unlisted> {
        let (mut ahead, mut objects) = (Lookahead::new(frame), self.gate.objects_after_pause());
        let (mut fuel, mut bytes) = (SURVEY_STEPS, 0);
        ahead.unlisted = Some(Unlisted::default());
        while found.len() < if bytes < MOST_LISTED_BYTES { MOST_QUESTIONS } else { MOST_LARGE_QUESTIONS }
            && let Some(wanted) = ahead.advance(self.agent, &mut fuel)
        {
            fuel = fuel.saturating_sub(PRICE_OF_REQUEST);
            let (key, asked) = match self.known(frame, wanted) {
                Known::Reply(reply) => {
                    ahead.reply(reply);
                    continue;
                }
                Known::Unjudged(_) => {
                    ahead.reply(EngineReply::Unknown);
                    continue;
                }
                Known::Query(key, ..) => (key, None),
                Known::Follow(asked) => (asked.question.key.clone(), Some(*asked)),
                Known::Call(prepared) => match self.gate.complete(&prepared.call).await? {
                    Ok(call) if !self.gate.has_stand_in(&prepared) => {
                        let doubts = Self::doubts(&self.in_flight, self.gate.ledger(), frame, &prepared, &call);
                        let Ok(asked) = self.gate.predict(&prepared, &call, &doubts, &objects) else { break };
                        if call.is_effect() {
                            objects.note_effect(&call);
                        }
                        (prepared.key, asked)
                    }
                    _ => (prepared.key, None),
                },
            };
            ahead.reply(match self.gate.ledger().decision(&key) {
                Some((Choice::Skip, _)) => EngineReply::Skip,
                Some((Choice::Instead, _)) => break,
                Some((Choice::Approve, id)) if asked.as_ref().is_none_or(|asked| asked.question.id == id) => {
                    EngineReply::Unknown
                }
                _ => {
                    if let Some(asked) = asked {
                        bytes += serde_json::to_vec(&asked.question.args)?.len();
                        found.push(asked);
                    }
                    EngineReply::Unknown
                }
            });
        }
        Ok(ahead.unlisted.unwrap_or_default())
    }

    fn known(&self, frame: &Frame, Wanted { address, line, control, request }: Wanted) -> Known {
        let place = frame.place(&address);
        let recorded = |key| Known::Reply(self.recorded(key).unwrap_or(EngineReply::Unknown));
        match request {
            EngineRequest::Now => recorded(&place),
            EngineRequest::Follow(text) => Known::Follow(self.gate.endorsement(&place, line, &text, &control).into()),
            EngineRequest::Quarantine(query) => {
                let key = digest(&query);
                if self.is_started(&key) { recorded(&key) } else { Known::Query(key, line, query) }
            }
            EngineRequest::Call(invocation) => match self.gate.prepare(&place, line, invocation, control) {
                Ok(prepared) if self.is_started(&prepared.key) => {
                    let result = self.gate.ledger().results.get(&prepared.key);
                    let received = result.map(|result| Received::new(prepared.call, result, None, &self.agent.limits));
                    let Some(Ok(mut received)) = received else {
                        return Known::Reply(EngineReply::Unknown);
                    };
                    match self.findings().unjudged(&mut received) {
                        texts if texts.is_empty() => {
                            Known::Reply(self.findings().screen(received).0.unwrap_or(EngineReply::Unknown))
                        }
                        texts => Known::Unjudged(texts),
                    }
                }
                Ok(prepared) => Known::Call(Box::new(prepared)),
                Err(invalid) => Known::Reply(invalid),
            },
        }
    }
}

impl Lookahead {
    fn new(frame: &Frame) -> Self {
        Self {
            machine: Some(frame.running.machine.lookahead()),
            lead: 0,
            wary: false,
            lacks_objects: false,
            unlisted: None,
        }
    }

    /// Runs to its next request, if it has one and the fuel to get there.
    fn advance(&mut self, agent: &Parts, fuel: &mut u64) -> Option<Wanted> {
        loop {
            let machine = self.machine.as_mut()?;
            let stop = machine.run(fuel);
            for step in machine.take_passed_over() {
                let code = machine.plan().footprint(step);
                self.wary = self.wary || code.follows || !code.tools.iter().all(|tool| agent.is_quiet(tool));
                self.lacks_objects = self.lacks_objects || code.tools.iter().any(|tool| agent.gives_objects(tool));
                if let Some(unlisted) = &mut self.unlisted {
                    unlisted.may_look |= code.looks;
                    code.tools.iter().for_each(|tool| *unlisted.passed.entry(tool.to_string()).or_default() += 1);
                }
            }
            if let Some(unlisted) = &mut self.unlisted {
                unlisted.is_complete = matches!(stop, Stop::Done | Stop::Skipped);
            }
            match stop {
                Stop::Wants(wanted) => return Some(wanted),
                Stop::Printed(..) => {}
                Stop::Tired => return None,
                Stop::Done | Stop::Skipped | Stop::Looked(_) | Stop::Failed(_) => self.machine = None,
            }
        }
    }

    fn reply(&mut self, reply: EngineReply) {
        self.lead += 1;
        if let Some(machine) = &mut self.machine {
            machine.reply(reply);
        }
    }
}
