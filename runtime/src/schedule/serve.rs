//! Answering the evaluator's requests: from the journal if it can, and else from the world.

use bactrian_engine::{EngineReply, EngineRequest, Exploration, Fault, Query, Wanted};
use bactrian_graph::Exception;
use bactrian_model::Usage;
use bactrian_policy::inert;
use bactrian_quarantine::{Error as QuarantineError, Quarantine, Spotlight, Transcript};
use serde_json::Value as Json;
use tokio::task::spawn_blocking;

use super::Run;
use super::frame::Frame;
use super::in_flight::{Completion, Trouble};
use crate::Event;
use crate::digest::digest;
use crate::gate::Chain;
use crate::halt::Halt;
use crate::journal::{Cost, Entry, Key, Recorded};
use crate::layers::tokens::extra_tokens;

/// How deeply followed texts can lead to further ones.
const MOST_FOLLOWS: usize = 8;

impl Run<'_> {
    pub(super) async fn serve(&mut self, frame: &mut Frame, wanted: Wanted) -> Result<EngineReply, Halt> {
        let Wanted { address, line, control, request } = wanted;
        let place = frame.place(&address);
        frame.line = line;
        frame.catch_up();
        // Tools that answer at once never make the run wait, so waiting cannot be all that notices.
        if self.cancel.is_cancelled() && self.gate.is_live() {
            return Err(Halt::Cancelled);
        }
        self.calls += 1;
        if self.calls > self.agent.limits.calls {
            return Err(Fault::bound("calls", self.agent.limits.calls).into());
        }
        match request {
            EngineRequest::Call(call) => match self.gate.prepare(&place, line, call, control) {
                Ok(prepared) => {
                    self.gate.note_call(&prepared);
                    self.call(frame, prepared).await
                }
                Err(invalid) => Ok(invalid),
            },
            EngineRequest::Quarantine(query) => self.extract(frame, query).await,
            EngineRequest::Follow(_) if frame.depth >= MOST_FOLLOWS => {
                Err(Halt::Failed(format!("a followed text may lead to further ones only {MOST_FOLLOWS} deep")))
            }
            EngineRequest::Follow(text) => {
                match self.gate.endorsed(self.gate.endorsement(&place, line, &text, &control), &text)? {
                    Some(request) => self.follow(frame, &request).await,
                    None => Ok(EngineReply::Skip),
                }
            }
            EngineRequest::Now => {
                if !self.is_started(&place) {
                    self.gate.check_live()?;
                    self.answer(&place, Recorded::Now(jiff::ZonedDateTime::now()))?;
                }
                self.recorded(&place).ok_or_else(Halt::diverged)
            }
        }
    }

    pub(super) fn check_tokens(&self) -> Result<(), Halt> {
        let limit = self.agent.limits.tokens;
        if self.gate.turn().is_some_and(|turn| turn.tokens < limit) {
            Ok(())
        } else {
            Err(Fault::bound("tokens", limit).into())
        }
    }

    /// The result under `key`, as a reply. It is not for a tool's result, which needs its call to be labelled.
    pub(super) fn recorded(&self, key: &Key) -> Option<EngineReply> {
        match self.gate.ledger().results.get(key)?.as_ref() {
            Recorded::Found(value) => Some(EngineReply::Said(Some(value.clone()))),
            Recorded::NotFound => Some(EngineReply::Said(None)),
            Recorded::Garbled(why) => Some(EngineReply::Garbled(why.clone())),
            Recorded::Now(time) => Some(EngineReply::Time(time.clone())),
            _ => None,
        }
    }

    async fn extract(&mut self, frame: &mut Frame, query: Query) -> Result<EngineReply, Halt> {
        let (key, line) = (digest(&query), frame.line);
        if !self.is_started(&key) {
            self.gate.check_live()?;
            self.make_room().await?;
            self.check_tokens()?;
            self.start_query(key.clone(), line, query);
            frame.lookahead = None;
        }
        self.wait(frame, &key).await?;
        // A reply that was cut or invalid may be right another time. But one item must not block a batch that allows for it.
        if let Some(Trouble::Unanswered(why)) = self.in_flight.troubles.get(&key)
            && frame.running.machine.catches(Exception::ValueError)
            && !self.gate.ledger().results.contains_key(&key)
        {
            self.answer(&key, Recorded::Garbled(why.clone()))?;
            frame.lookahead = None;
        }
        self.recorded(&key).ok_or_else(|| {
            let trouble = self.in_flight.trouble(&key).unwrap_or_default();
            Halt::Interrupted(inert(&format!("line {line}: the quarantine failed: {trouble}")).into())
        })
    }

    pub(super) fn start_query(&mut self, key: Key, line: u32, query: Query) {
        tracing::debug!(line, "extracting");
        self.agent.report(&Event::Extracting { line });
        let explorer = self.explorer.as_ref().filter(|_| matches!(query, Query::Explore(_)));
        let quarantine =
            explorer.or(self.quarantine.as_ref()).map(|(quarantine, model)| (quarantine.clone(), model.to_string()));
        let spotlight = self.agent.spotlight;
        self.in_flight.ask(key, Some(line), async move {
            let Some((quarantine, model)) = quarantine else { return Completion::down("no model is set for it") };
            let cost = |usage| Cost { model: model.clone(), usage };
            let completion = match ask(&quarantine, &query).await {
                Ok((value, usage)) => Completion::model(value.map_or(Recorded::NotFound, Recorded::Found), cost(usage)),
                Err(error) if error.may_pass() => {
                    let trouble = Completion::Trouble(Trouble::Unanswered(error.to_string()));
                    Completion::Noted(Entry::Spent { cost: cost(error.usage()) }.into(), trouble.into())
                }
                // That is a result that a plan may catch. Any other error is tried again when the run is resumed.
                Err(error) if error.data_can_cause() => {
                    Completion::model(Recorded::Garbled(error.to_string()), cost(error.usage()))
                }
                Err(error) => return Completion::down_at_cost(&error, cost(error.usage())),
            };
            if spotlight == Spotlight::Delimiter {
                return completion;
            }
            let extra = spawn_blocking(move || extra_tokens(spotlight, &query)).await.unwrap_or_default();
            Completion::Noted(Entry::Encoded { model, extra }.into(), completion.into())
        });
    }

    /// An endorsed text is a request of its own, so it starts with no label and cannot reach into the conversation.
    async fn follow(&mut self, frame: &mut Frame, request: &str) -> Result<EngineReply, Halt> {
        frame.lookahead = None;
        let mut chain = Chain::new();
        let result = self.carry_out(Some(request), &mut chain, frame.depth + 1).await;
        frame.running.done_lines.insert(frame.line);
        frame.running.machine.note_followed(chain.label());
        result.map(|()| EngineReply::Followed)
    }
}

async fn ask(quarantine: &Quarantine, query: &Query) -> Result<(Option<Json>, Usage), QuarantineError> {
    match query {
        Query::Extract { instruction, data, schema } => {
            quarantine.extract_json(instruction, data, schema).await.map(|found| (found.value, found.usage))
        }
        Query::Choose { instruction, options, data } => {
            let chosen = quarantine.choose(instruction, options, data.as_deref().map(String::as_str)).await?;
            Ok((chosen.value.map(Json::from), chosen.usage))
        }
        Query::Explore(Exploration { goal, data, menu, schema, steps, rounds, outcomes }) => {
            let data = data.as_deref().map(String::as_str);
            let next = quarantine.explore(Transcript { goal, data, menu, schema, steps: *steps, rounds, outcomes });
            next.await.map(|next| (next.value, next.usage))
        }
    }
}
