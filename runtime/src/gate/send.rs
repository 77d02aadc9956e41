//! Sending a call at most once, and labelling what comes back.

use std::io;
use std::sync::Arc;

use bactrian_engine::{EngineReply, Fault};
use bactrian_policy::{
    BadResult, Call, Decision, Label, Labelled, Objects, Output, ResolvedPath, ServerStores, StoreAddress, Written,
    inert,
};

use super::{Cleared, Gate, Prepared};
use crate::halt::Halt;
use crate::journal::{Choice, Entry, Recorded, Stores};
use crate::report::{Annotation, Trail};
use crate::tool::CallKey;
use crate::{CallContext, Limits, ToolError};

/// How a call ends without being sent now.
pub(crate) enum Settled {
    Result(Arc<Recorded>),
    /// An earlier plan's result stands in, and the user is to be told.
    StandIn(Arc<Recorded>),
    /// The user skipped it, or said that it has happened.
    Reply(EngineReply),
}

/// Where a call's result may have come from, beside its tool.
pub(crate) struct Sources {
    /// Its own store and its server's others, if there are any.
    stores: Option<Box<(Stores, Option<StoreAddress>, ServerStores)>>,
    paths: Vec<ResolvedPath>,
}

/// A recorded result, with the labels that the contract and its call give it.
pub(crate) struct Received {
    pub call: Call,
    /// The value, or else the tool's error.
    pub result: Result<Labelled, String>,
    /// The label of its store.
    stored: Label,
}

impl Gate<'_> {
    pub fn has_stand_in(&self, prepared: &Prepared) -> bool {
        self.now.repeats.has_stand_in(&prepared.digest)
    }

    /// How the evaluator's call ends, if the journal, the user or an earlier plan's call has settled that. `goes_on`
    /// is its [plan's](super::Running::goes_on).
    pub fn settle(
        &mut self,
        Prepared { key, digest, line, call, .. }: &Prepared,
        goes_on: bool,
    ) -> Result<Option<Settled>, Halt> {
        let ledger = &mut self.log.ledger;
        let result = ledger.results.remove(key);
        let (choice, was_sent) = (ledger.decision(key).map(|(choice, _)| choice), ledger.attempts(key) > 0);
        if was_sent && (result.is_some() || matches!(choice, Some(Choice::Skip | Choice::Happened | Choice::Instead))) {
            // Effects must come up in the order in which they were sent.
            let next =
                ledger.turns.get_mut(self.past.turns).and_then(|turn| turn.effects.pop_front_if(|next| next == key));
            self.now.reached.push(next.ok_or_else(Halt::diverged)?);
            self.now.repeats.outdate(goes_on);
            // With no result it may still have happened.
            if result.is_none() {
                self.now.objects.note_effect(call);
            }
        }
        Ok(match (result, choice) {
            (Some(result), _) => {
                if was_sent || choice == Some(Choice::Approve) {
                    self.now.repeats.note_fresh(digest, &result);
                }
                Some(Settled::Result(result))
            }
            (None, Some(Choice::Happened)) => match self.now.repeats.result_of(digest) {
                Some(earlier) if !was_sent => Some(Settled::Result(earlier)),
                _ => Some(Settled::Reply(EngineReply::Happened(call.error_label()))),
            },
            (None, Some(Choice::Skip)) => {
                self.now.skipped_line = Some(*line);
                Some(Settled::Reply(EngineReply::Skip))
            }
            (None, Some(Choice::Reject)) => return Err(Halt::rejected(call.tool())),
            (None, Some(Choice::Instead)) => return Err(Halt::Instead(key.clone())),
            (None, None) if !was_sent => self.now.repeats.take_stand_in(digest).map(Settled::StandIn),
            (None, _) => None,
        })
    }

    /// A replay that passes over an effect which was sent must send no other: it could be the same one at a new place.
    pub fn check_order(&self, prepared: &Prepared, call: &Call) -> Result<(), Halt> {
        match self.turn().and_then(|turn| turn.effects.front()) {
            Some(next) if call.is_effect() && *next != prepared.key => Err(Halt::diverged()),
            _ => Ok(()),
        }
    }

    /// The journal has the call, and its store has its label, before the tool gets it.
    pub async fn send(
        &mut self,
        Prepared { key, line, call, .. }: &Prepared,
        Cleared { permit, approved, grant }: Cleared,
    ) -> io::Result<(impl Future<Output = Result<Output, ToolError>> + use<>, Sources)> {
        let (handler, effect) = (self.parts.tool(call)?.handler.clone(), call.is_effect());
        if let Some((place, label)) = call.writes(&self.now.objects) {
            self.parts.stores().off_thread(move |stores| stores.note_write(&place, &label)).await?;
        }
        if self.parts.gives_objects(call.tool()) {
            self.now.awaited_objects.insert(key.clone());
        }
        if effect || grant.is_some() || self.log.keeps() {
            let (key, args, audience) = (key.clone(), permit.args().clone(), permit.audience());
            let sent =
                Entry::Sent { key, line: *line, tool: call.tool().into(), args, effect, audience, approved, grant };
            self.log.write_with(sent, Some(Annotation::Sent(Trail::of(call, *line))))?;
        }
        self.now.leaving = if effect { Some(key.clone()) } else { None };
        self.log.save().await?;
        self.now.leaving = None;
        let (store, others) = (call.store(), call.server_stores());
        let has_stores = store.is_some() || !others.is_empty();
        let stores = if has_stores { Some(Box::new((self.parts.stores(), store, others))) } else { None };
        let user = self.parts.user.clone().or_else(|| self.parts.users.settings.user.clone());
        let context = CallContext { call: CallKey::new(self.run, self.ledger().began, key), user, line: *line };
        let sending = async move { handler.call_with(permit, context).await };
        Ok((sending, Sources { stores, paths: call.resolved_paths().to_vec() }))
    }

    /// A [`send`](Self::send) that was dropped while it waited for the journal has given the tool nothing.
    pub fn take_back_send(&mut self) -> io::Result<()> {
        let Some(key) = self.now.leaving.take() else { return Ok(()) };
        let result = Arc::new(Recorded::Unsent("the run was cancelled".into()));
        self.log.write(Entry::Answered { key, result, cost: None })
    }

    /// Labels the result of the evaluator's call, and notes the objects and links in it.
    pub fn receive(&mut self, Prepared { key, call, .. }: Prepared, result: &Recorded) -> Result<Received, Halt> {
        let gives_objects = self.parts.gives_objects(call.tool());
        let received = Received::new(call, result, Some(&mut self.now.objects), &self.parts.limits);
        // A result from before a pause says who could read an object then, and not who can now.
        if gives_objects && !self.now.awaited_objects.remove(&key) {
            self.now.objects.expire();
        }
        if let Ok(received @ Received { call, result, .. }) = &received
            && !self.past.sources.contains(call.tool())
            && !result.as_ref().map_or_else(|_| received.error(), Labelled::deep).is_public()
        {
            self.past.sources.insert(call.tool().into());
        }
        if let Ok(Received { result: Ok(value), .. }) = &received {
            self.past.links.note_result(value);
        }
        received
    }

    /// The reads to repeat before `call` relies on its objects. One that does not come back stays unknown.
    ///
    /// ```python
    /// list_files()                       # f1 is the user's alone
    /// pay(iban=bill.iban)                # the run pauses here, and meanwhile f1 is shared
    /// append_file(id="f1", text=secret)  # so `list_files` is sent again first
    /// ```
    pub fn take_rereads(&mut self, call: &Call) -> Vec<Call> {
        self.now.objects.take_rereads(call)
    }

    pub fn check_reread(&self, read: &Call) -> Option<Cleared> {
        let Decision::Allow(permit) = self.parts.policy.decide(read, &Objects::default()) else { return None };
        Some(Cleared { permit, approved: Vec::new(), grant: None })
    }

    /// The plan never sees a repeated read's result. It feeds only decisions, and a replay makes none.
    pub fn receive_reread(&mut self, Prepared { key, call, .. }: Prepared) -> Result<(), Halt> {
        self.now.awaited_objects.remove(&key);
        if let Some(result) = self.log.ledger.results.get(&key) {
            let mut again = Objects::default();
            Received::new(call, result, Some(&mut again), &self.parts.limits)?;
            self.now.objects.refresh(again);
        }
        Ok(())
    }
}

impl Sources {
    /// A tool's result as the journal is to keep it. A writer raises a store's label before it writes, and this looks
    /// after the read, so no write is missed.
    pub async fn into_record(self, output: Result<Output, String>) -> io::Result<Recorded> {
        let paths = self.paths;
        let Some((stores, store, others)) = self.stores.map(|boxed| *boxed) else {
            return Ok(Recorded::Tool { output, stored: Label::LITERAL, written: Written::default(), paths });
        };
        let look_up = move |stores: &Stores| {
            let stored = match store {
                // Another user wrote there while the call was on its way.
                Some(place) if let Some(refusal) = stores.refusal_of(&place)? => return Ok(Recorded::Fatal(refusal)),
                Some(place) => place.as_origin_of(&stores.label_of(&place)?),
                None => Label::LITERAL,
            };
            Ok(Recorded::Tool { output, stored, written: others.labels(|place| stores.label_of(place))?, paths })
        };
        Box::pin(stores.off_thread(look_up)).await
    }
}

impl Received {
    pub fn new(
        call: Call,
        result: &Recorded,
        mut objects: Option<&mut Objects>,
        limits: &Limits,
    ) -> Result<Self, Halt> {
        let (output, stored, written, paths) = match result {
            Recorded::Tool { output, stored, written, paths } => (output, stored, written, paths),
            Recorded::Fatal(error) => return Err(Halt::Failed(inert(error).into())),
            _ => return Err(Halt::diverged()),
        };
        let call = call.with_paths(paths.clone());
        if let Some(objects) = objects.as_deref_mut().filter(|_| call.is_effect()) {
            objects.note_effect(&call);
        }
        let read = |output| call.read_packed(output, stored, written, objects, limits.memory_bytes);
        let result = match output.as_ref().map(read) {
            Ok(Ok(mut value)) => {
                value.note_texts();
                Ok(value)
            }
            Ok(Err(BadResult::TooLarge)) => return Err(Fault::bound("memory_bytes", limits.memory_bytes).into()),
            Ok(Err(bad)) if call.is_effect() => return Err(Halt::unusable(&bad.to_string())),
            Ok(Err(bad)) => Err(bad.to_string()),
            Err(error) => Err(error.clone()),
        };
        Ok(Self { call, result, stored: stored.clone() })
    }

    /// The label of an error.
    pub fn error(&self) -> Label {
        self.call.error_label().join(&self.stored)
    }
}
