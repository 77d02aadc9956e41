//! A tool's result on its way to the plan: labelled, and screened if there is a detector.
//!
//! The journal keeps the whole result, and the detector's finding on each text. So a replay withholds the same items.

use std::sync::Arc;

use bactrian_policy::{Call, Label, Labelled, Objects, inert};
use bactrian_quarantine::Finding;
use indexmap::IndexMap;

use super::call::Prepared;
use super::flights::Landing;
use super::frame::Frame;
use super::{Halt, Run};
use crate::digest::digest;
use crate::engine::Reply;
use crate::journal::{Cost, Entry, Key, Layer, Recorded};

/// The texts that the detector has yet to judge.
pub(super) type Unjudged = IndexMap<Key, String>;

/// What the detector kept from the plan.
#[derive(Default)]
pub(super) struct Withheld {
    /// The path of each part.
    parts: Vec<String>,
    /// The texts that it found hostile, and those about which it gave no valid reply.
    hits: usize,
    unread: usize,
}

/// A result that the plan may not have yet.
pub(super) struct Unscreened {
    call: Call,
    /// The value, or else the tool's error.
    result: Result<Labelled, String>,
    /// The label of an error.
    error: Label,
}

impl Unscreened {
    /// A recorded result, with the labels that the contract and this call give it.
    pub fn new(call: Call, result: &Recorded, mut objects: Option<&mut Objects>) -> Result<Self, Halt> {
        if let Recorded::Fatal(error) = result {
            return Err(Halt::Failed(inert(error).into()));
        }
        let Recorded::Tool { output, stored, written, paths } = result else { return Err(Halt::diverged()) };
        let call = call.with_paths(paths.clone());
        if let Some(objects) = objects.as_deref_mut().filter(|_| call.is_effect()) {
            objects.note_effect(&call);
        }
        let result = match output.as_ref().map(|output| call.read_with_written(output, stored, written, objects)) {
            Ok(Ok(mut value)) => {
                value.note_texts();
                Ok(value)
            }
            Ok(Err(bad)) if call.is_effect() => return Err(unusable(&bad.to_string())),
            Ok(Err(bad)) => Err(bad.to_string()),
            Err(error) => Err(error.clone()),
        };
        Ok(Self { error: call.error_label().join(stored), call, result })
    }
}

/// An effect's result cannot be used. That is no `ToolError`, since a plan that caught one could send the effect again.
fn unusable(why: &str) -> Halt {
    Halt::Failed(inert(&format!("{why}; the call itself may well have happened")).into())
}

fn key_of(text: &str) -> Key {
    digest(&("detector", text))
}

impl Run<'_> {
    /// What the evaluator gets for a call's result.
    pub(super) async fn deliver(
        &mut self,
        frame: &mut Frame,
        Prepared { key, line, call, .. }: Prepared,
        result: &Recorded,
    ) -> Result<Reply, Halt> {
        let tool = call.tool().to_owned();
        let result = Unscreened::new(call, result, Some(&mut self.objects));
        // A result from before a pause says who could read an object then, and not who can now.
        if self.gives_objects(&tool) && !self.now.awaited_objects.remove(&key) {
            self.objects.expire();
        }
        let mut result = result?;
        if let Ok(value) = &result.result {
            self.past.links.note_result(value);
        }
        let unjudged = self.unjudged(&mut result);
        for (key, text) in &unjudged {
            self.check_live()?;
            self.make_room().await?;
            if !self.is_started(key) {
                self.check_tokens()?;
                self.start_detector(key.clone(), text.clone());
                frame.scouting.dismiss();
            }
            // An endpoint that is down is not tried for every item.
            self.check_detector(line, unjudged.keys().take(1))?;
        }
        for key in unjudged.keys() {
            self.wait(frame, key).await?;
        }
        self.check_detector(line, unjudged.keys())?;
        if !unjudged.is_empty() {
            frame.scouting.dismiss();
        }
        let (reply, withheld) = self.screen(result);
        self.note_withheld(&key, line, &tool, withheld)?;
        reply
    }

    pub(super) fn gives_objects(&self, tool: &str) -> bool {
        self.agent.policy.catalogue().get(tool).is_some_and(|tool| tool.gives_objects())
    }

    fn check_detector<'k>(&self, line: u32, mut keys: impl Iterator<Item = &'k Key>) -> Result<(), Halt> {
        let Some(trouble) = keys.find_map(|key| self.now.flights.trouble(key)) else { return Ok(()) };
        Err(Halt::Interrupted(inert(&format!("line {line}: the detector failed: {trouble}")).into()))
    }

    /// Screening with no hits adds only labels that the real screening adds too.
    pub(super) fn unjudged(&self, result: &mut Unscreened) -> Unjudged {
        let mut unjudged = Unjudged::new();
        if let (Some(_), Ok(value)) = (&self.agent.detector, &mut result.result) {
            value.screen(|text| {
                let key = key_of(text);
                unjudged.extend((!self.ledger.results.contains_key(&key)).then(|| (key, text.to_owned())));
                false
            });
        }
        unjudged
    }

    pub(super) fn start_detector(&mut self, key: Key, text: String) {
        let Some(detector) = self.agent.detector.clone() else { return };
        self.now.flights.ask(key, None, async move {
            match detector.judge_data(&text).await {
                Ok((finding, usage)) => {
                    Landing::Model(Recorded::Finding(finding), Cost { model: detector.model_name().into(), usage })
                }
                Err(error) => Landing::down(error),
            }
        });
    }

    /// What the plan gets, and what is withheld. A text passes only if it was found harmless.
    pub(super) fn screen(&self, Unscreened { call, result, error }: Unscreened) -> (Result<Reply, Halt>, Withheld) {
        let mut value = match result {
            Ok(value) if self.agent.detector.is_some() => value,
            Ok(value) => return (Ok(Reply::Value(value.into())), Withheld::default()),
            Err(text) => return (Ok(Reply::ToolError(text, error)), Withheld::default()),
        };
        let mut withheld = Withheld::default();
        let screening = value.screen(|text| {
            match self.ledger.results.get(&key_of(text)).map(Arc::as_ref) {
                Some(Recorded::Finding(Finding::Harmless)) => return false,
                Some(Recorded::Finding(Finding::Injection)) => withheld.hits += 1,
                _ => withheld.unread += 1,
            }
            true
        });
        if !screening.is_hostile {
            return (
                Ok(Reply::Screened(value.into(), screening.decider)),
                Withheld { parts: screening.dropped, ..withheld },
            );
        }
        let why = format!("the detector withheld the result of {}", call.tool());
        let reply = match call.is_effect() {
            true => Err(unusable(&why)),
            false => Ok(Reply::ToolError(why, error.join(&screening.decider))),
        };
        (reply, Withheld { parts: vec!["$".into()], ..withheld })
    }

    fn note_withheld(&mut self, call: &Key, line: u32, tool: &str, withheld: Withheld) -> std::io::Result<()> {
        let Withheld { parts, hits, unread } = withheld;
        if parts.is_empty() || self.check_live().is_err() {
            return Ok(());
        }
        let what = format!("some of what {tool} returned on line {line}");
        let notices = [
            (hits > 0).then(|| format!("The detector withheld {what}.")),
            (unread > 0).then(|| {
                format!(
                    "The detector gave no valid reply about {what}, so that was withheld unjudged. The text may be too \
                     long for its model, or the model may not keep to a JSON schema."
                )
            }),
        ];
        for notice in notices.into_iter().flatten() {
            self.notices.extend((!self.notices.contains(&notice)).then_some(notice));
        }
        if self.ledger.withheld.contains(call) {
            return Ok(());
        }
        if hits > 0 {
            crate::monitor::detected(tool, hits);
        }
        self.write(Entry::Withheld { key: call.clone(), layer: Layer::Detector, line, tool: tool.into(), parts })
    }
}
