//! Asking the detector and the critic. What they say is journalled, so each text and each case is put once.

use std::io;
use std::sync::Arc;

use bactrian_engine::EngineReply;
use bactrian_policy::{Call, inert};

use super::Run;
use super::diff;
use super::frame::Frame;
use super::in_flight::{Completion, InFlight};
use crate::gate::{Doubts, Prepared, Received};
use crate::halt::Halt;
use crate::journal::{Cost, Entry, Key, Layer, Ledger, Recorded};
use crate::layers::critic::Case;
use crate::layers::detector::{Findings, Withheld};

impl Run<'_> {
    pub(super) fn findings(&self) -> Findings<'_> {
        Findings(self.agent.detector.as_ref().map(|_| self.gate.ledger()))
    }

    /// What the evaluator gets for the result of the call under `call`.
    pub(super) async fn screen(
        &mut self,
        frame: &mut Frame,
        call: &Key,
        mut received: Received,
    ) -> Result<EngineReply, Halt> {
        let (unjudged, line) = (self.findings().unjudged(&mut received), frame.line);
        for (key, text) in &unjudged {
            self.gate.check_live()?;
            self.make_room().await?;
            if !self.is_started(key) {
                self.check_tokens()?;
                self.start_detector(key.clone(), text.clone());
                frame.lookahead = None;
            }
            // An endpoint that is down is not tried for every item.
            self.check_detector(line, unjudged.keys().take(1))?;
        }
        for key in unjudged.keys() {
            self.wait(frame, key).await?;
        }
        self.check_detector(line, unjudged.keys())?;
        if !unjudged.is_empty() {
            frame.lookahead = None;
        }
        let tool = received.call.tool().to_owned();
        let (reply, withheld) = self.findings().screen(received);
        self.note_withheld(call, line, tool, withheld)?;
        reply
    }

    fn check_detector<'k>(&self, line: u32, mut keys: impl Iterator<Item = &'k Key>) -> Result<(), Halt> {
        let Some(trouble) = keys.find_map(|key| self.in_flight.trouble(key)) else { return Ok(()) };
        Err(Halt::Interrupted(inert(&format!("line {line}: the detector failed: {trouble}")).into()))
    }

    pub(super) fn start_detector(&mut self, key: Key, text: String) {
        let Some(detector) = self.agent.detector.clone() else { return };
        self.in_flight.ask(key, None, async move {
            match detector.judge_data(&text).await {
                Ok((finding, usage)) => {
                    Completion::model(Recorded::Finding(finding), Cost { model: detector.model_name().into(), usage })
                }
                Err(error) => {
                    Completion::down_at_cost(&error, Cost { model: detector.model_name().into(), usage: error.usage() })
                }
            }
        });
    }

    fn note_withheld(&mut self, call: &Key, line: u32, tool: String, withheld: Withheld) -> io::Result<()> {
        let Withheld { parts, hits, unread } = withheld;
        if parts.is_empty() || !self.gate.is_live() {
            return Ok(());
        }
        let what = format!("some of what {tool} returned on line {line}");
        if hits > 0 {
            self.notice(format!("The detector withheld {what}."));
        }
        if unread > 0 {
            self.notice(format!(
                "The detector gave no valid reply about {what}, so that was withheld unjudged. The text may be too \
                 long for its model, or have an image or a PDF that it cannot read, or the model may \
                 not keep to a JSON schema."
            ));
        }
        if self.gate.ledger().withheld.contains(call) {
            return Ok(());
        }
        if hits > 0 {
            crate::monitor::detected(&tool, hits);
        }
        self.gate.log.write(Entry::Withheld { key: call.clone(), layer: Layer::Detector, line, tool, parts })
    }

    /// What the gate does not know of a call. `call` is the completed one.
    pub(super) fn doubts<'f>(
        in_flight: &'f InFlight,
        ledger: &Ledger,
        frame: &Frame,
        prepared: &Prepared,
        call: &Call,
    ) -> Doubts<'f> {
        let objections = match prepared.outline {
            None => Some(Vec::new()),
            Some(_) => case(frame, prepared).and_then(|case| match ledger.results.get(&case.key()).map(Arc::as_ref) {
                Some(Recorded::Opinion(Some(opinion))) => Some(opinion.objections().map(Into::into).collect()),
                Some(_) => Some(vec!["the critic gave no valid reply".into()]),
                None => Some(vec![format!("the critic failed: {}", in_flight.trouble(&case.key())?)]),
            }),
        };
        let changed_file = diff::changed_file(ledger, &prepared.key, call);
        Doubts { small_planner: frame.small, trouble: in_flight.trouble(&prepared.key), objections, changed_file }
    }

    /// Afterwards the call's doubts have objections, if only an empty list of them.
    pub(super) async fn consult(&mut self, frame: &Frame, prepared: &Prepared) -> Result<(), Halt> {
        let (case, model) = case(frame, prepared).zip(self.agent.critic.clone()).ok_or_else(Halt::diverged)?;
        self.check_tokens()?;
        let (key, name, reply) = (case.key(), model.name().to_owned(), case.put_to(model));
        self.in_flight.ask(key.clone(), Some(prepared.line), async move {
            match reply.await {
                Ok((opinion, usage)) => Completion::model(Recorded::Opinion(opinion), Cost { model: name, usage }),
                Err(error) => Completion::down_at_cost(&error, Cost { model: name, usage: error.usage() }),
            }
        });
        // The lookahead stays behind, since it would start reads past a call that is not yet sent.
        Ok(self.wait_while(|run| run.in_flight.keys.contains(&key)).await?)
    }
}

fn case<'a>(frame: &'a Frame, prepared: &'a Prepared) -> Option<Case<'a>> {
    Some(Case { background: frame.background.as_ref()?, line: prepared.line, call: prepared.outline.as_ref()? })
}
