//! Answering the evaluator's requests: from the journal if it can, and else from the world.

use std::sync::Arc;

use bactrian_planner::Exception;
use bactrian_policy::{Label, Reason, inert, visible};
use serde_json::Map;

use super::chain::Chain;
use super::flights::Trouble;
use super::frame::Frame;
use super::{Asked, Halt, Run};
use crate::approval::Choice;
use crate::digest::digest;
use crate::engine::{Query, Reply, Request, Text, Wanted};
use crate::fault::Fault;
use crate::journal::{Entry, Key, Recorded, Trail};
use crate::library::Object;
use crate::value::{Data, Value};

pub(super) const FOLLOW: &str = "follow";
/// How deeply followed texts can lead to further ones.
const MOST_FOLLOWS: usize = 8;

impl Run<'_> {
    pub(super) async fn serve(&mut self, frame: &mut Frame, wanted: Wanted) -> Result<Reply, Halt> {
        let Wanted { address, line, control, request } = wanted;
        let place = format!("{}/{address}", frame.key);
        frame.line = line;
        frame.scouting.catch_up();
        self.now.calls += 1;
        if self.now.calls > self.agent.limits.calls {
            return Err(Fault::bound("calls", self.agent.limits.calls).into());
        }
        let reply = match request {
            Request::Call(call) => match self.prepare(&place, line, call, control) {
                Ok(prepared) => {
                    self.past.links.note_call(&prepared.call);
                    self.call(frame, prepared).await?
                }
                Err(invalid) => invalid,
            },
            Request::Quarantine(query) => self.extract(frame, line, query).await?,
            Request::Follow(text) => {
                let asked = self.endorsement(&place, line, &text, &control);
                self.follow(frame, asked, &text.words).await?
            }
            Request::Now => self.tell_time(place)?,
        };
        if let Reply::Said(Some(value)) = &reply {
            self.past.links.note_extracted(value);
        }
        if matches!(reply, Reply::Skip) {
            (self.now.has_skipped, frame.has_skipped) = (true, true);
            frame.scouting.dismiss();
        }
        Ok(reply)
    }

    pub(super) fn check_tokens(&self) -> Result<(), Halt> {
        let limit = self.agent.limits.tokens;
        if self.turn().is_some_and(|turn| turn.tokens < limit) {
            Ok(())
        } else {
            Err(Fault::bound("tokens", limit).into())
        }
    }

    /// The result under `key`, as a reply. It is not for a tool's result, which needs its call to be labelled.
    pub(super) fn recorded(&self, key: &Key) -> Option<Reply> {
        Some(match self.ledger.results.get(key)?.as_ref() {
            Recorded::Found(value) => Reply::Said(Some(value.clone())),
            Recorded::NotFound => Reply::Said(None),
            Recorded::Garbled(why) => Reply::Garbled(why.clone()),
            Recorded::Now(time) => Reply::Value(Value::plain(Data::Object(Arc::new(Object::now(time))))),
            Recorded::Plan(_)
            | Recorded::NoPlan
            | Recorded::Tool { .. }
            | Recorded::Unsent(_)
            | Recorded::Fatal(_)
            | Recorded::Finding(_)
            | Recorded::Opinion(_) => return None,
        })
    }

    async fn extract(&mut self, frame: &mut Frame, line: u32, query: Query) -> Result<Reply, Halt> {
        let key = digest(&query);
        if !self.is_started(&key) {
            self.check_live()?;
            self.make_room().await?;
            self.check_tokens()?;
            self.start_query(key.clone(), line, query);
            frame.scouting.dismiss();
        }
        self.wait(frame, &key).await?;
        // A reply that was cut or invalid may be right another time. But one item must not block a batch that allows for it.
        if frame.machine.catches(Exception::ValueError)
            && let Some(Trouble::Unanswered(why)) = self.now.flights.troubles.get(&key)
            && !self.ledger.results.contains_key(&key)
        {
            self.write(Entry::Answered {
                key: key.clone(),
                result: Recorded::Garbled(why.clone()).into(),
                cost: None,
            })?;
            frame.scouting.dismiss();
        }
        self.recorded(&key).ok_or_else(|| {
            let trouble = self.now.flights.trouble(&key).unwrap_or_default();
            Halt::Interrupted(inert(&format!("line {line}: the quarantine failed: {trouble}")).into())
        })
    }

    fn tell_time(&mut self, key: Key) -> Result<Reply, Halt> {
        if !self.ledger.results.contains_key(&key) {
            self.check_live()?;
            self.write(Entry::Answered {
                key: key.clone(),
                result: Arc::new(Recorded::Now(jiff::ZonedDateTime::now())),
                cost: None,
            })?;
        }
        self.recorded(&key).ok_or_else(Halt::diverged)
    }

    async fn follow(&mut self, frame: &mut Frame, asked: Asked, text: &str) -> Result<Reply, Halt> {
        if frame.depth >= MOST_FOLLOWS {
            return Err(Halt::Failed(format!("a followed text may lead to further ones only {MOST_FOLLOWS} deep")));
        }
        match self.ledger.decision(&asked.key) {
            Some((Choice::Approve, id)) if id == asked.approval.id => {}
            Some((Choice::Skip, _)) => return Ok(Reply::Skip),
            Some((Choice::Reject, _)) => return Err(Halt::rejected(FOLLOW)),
            _ => return Err(Halt::Ask(vec![asked])),
        }
        frame.scouting.dismiss();
        // The planner reads what the user saw, with nothing hidden in it.
        // It is a request of its own, so it starts with no label and cannot reach into the conversation.
        let mut chain = Chain::default();
        let result = self.carry_out(Some(visible(text).as_ref()), &mut chain, frame.depth + 1).await;
        frame.done_lines.insert(frame.line);
        frame.followed.absorb(chain.label());
        result?;
        Ok(Reply::Value(Value::new(Data::None, Label::default())))
    }

    pub(super) fn endorsement(&self, place: &str, line: u32, text: &Text, control: &Label) -> Asked {
        let why = inert("this text is data; if you approve, it is planned and carried out as a request of your own");
        let (key, args) = (format!("{place}#{}", digest(&text.words)), [("text".into(), text.words.as_str().into())]);
        let trail = Trail {
            line,
            args: vec![("text".into(), text.label.provenance())],
            control: control.influence().provenance(),
        };
        self.question(key, FOLLOW, Map::from_iter(args), vec![Reason::new("untrusted-request", why)], trail)
    }
}
