//! The calls that are in flight. Each result goes to the journal as it lands, whoever started the call.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bactrian_model::{Usage, exceeds_tokens};
use bactrian_policy::{Call, Output, Permit, Place, ResolvedPath, ServerStores};
use bactrian_quarantine::{Error as QuarantineError, Quarantine, Spotlight};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::Value as Json;
use tokio::task::spawn_blocking;

use super::Run;
use super::frame::Frame;
use crate::engine::Query;
use crate::journal::{Aside, Cost, Entry, Key, Layer, Recorded, Stamped, Writer};
use crate::tool::ErrorKind;
use crate::{Event, Ticket, Tool, ToolError, monitor};

#[derive(Default)]
pub(super) struct Flights {
    futures: FuturesUnordered<BoxFuture<'static, (Key, Landing)>>,
    keys: HashSet<Key>,
    /// Why a call ended with no result to record.
    pub troubles: HashMap<Key, Trouble>,
    /// What is to be written beside the reply of each model that is being asked.
    asides: HashMap<Key, Aside>,
    /// Made for the first question to it.
    quarantine: Option<Quarantine>,
}

pub(super) enum Landing {
    Tool {
        output: Result<Output, String>,
        store: Option<Place>,
        others: ServerStores,
        paths: Vec<ResolvedPath>,
    },
    Fatal(String),
    Model(Recorded, Cost),
    Trouble(Trouble),
    /// A landing, after an entry that says what a layer did to it.
    Noted(Entry, Box<Self>),
}

/// Why a call has no result. Each has its reason in words, which may quote data.
pub(super) enum Trouble {
    /// The server or the model is down, so nothing happened.
    Down(String),
    /// A read or a model gave no answer that can be used.
    Unanswered(String),
    /// An effect may have happened.
    Unknown(String),
}

impl Trouble {
    pub fn why(&self) -> &str {
        let (Self::Down(why) | Self::Unanswered(why) | Self::Unknown(why)) = self;
        why
    }
}

impl Landing {
    /// A model could not be reached.
    pub fn down(error: impl ToString) -> Self {
        Self::Trouble(Trouble::Down(error.to_string()))
    }
}

impl Flights {
    pub fn trouble(&self, key: &Key) -> Option<&str> {
        self.troubles.get(key).map(Trouble::why)
    }

    /// The trouble of a call that it is safe to make again.
    pub fn take_passing_trouble(&mut self, key: &Key) -> Option<Trouble> {
        if matches!(self.troubles.get(key)?, Trouble::Unknown(_)) { None } else { self.troubles.remove(key) }
    }

    /// Starts a request to a model.
    pub fn ask(&mut self, key: Key, line: Option<u32>, flight: impl Future<Output = Landing> + Send + 'static) {
        self.asides.insert(key.clone(), Aside::Model { began: jiff::Timestamp::now(), line });
        // Its request leaves now, and not after every reply that is ready. Otherwise all would wait for each other.
        let mut flight = flight.boxed();
        match flight.as_mut().now_or_never() {
            Some(landing) => self.start(key, std::future::ready(landing)),
            None => self.start(key, flight),
        }
    }

    fn start(&mut self, key: Key, flight: impl Future<Output = Landing> + Send + 'static) {
        self.keys.insert(key.clone());
        self.futures.push(flight.map(|landing| (key, landing)).boxed());
    }
}

impl Run<'_> {
    pub(super) fn is_started(&self, key: &Key) -> bool {
        let Flights { keys, troubles, .. } = &self.now.flights;
        self.ledger.results.contains_key(key) || keys.contains(key) || troubles.contains_key(key)
    }

    pub(super) fn has_room(&self) -> bool {
        self.now.flights.keys.len() < self.agent.limits.concurrency
    }

    pub(super) fn start_call(&mut self, key: Key, line: u32, tool: &Tool, call: &Call, permit: Permit) {
        let (handler, is_effect, store) = (tool.handler.clone(), call.is_effect(), call.store());
        let paths = call.resolved_paths().to_vec();
        let limit = (!tool.keeps_own_time).then_some(self.agent.limits.tool_timeout);
        let most_tokens = tool.max_result_tokens.unwrap_or(self.agent.limits.result_tokens);
        let setting = if tool.max_result_tokens.is_some() { "max_result_tokens" } else { "result_tokens" };
        let (name, others) = (call.tool().to_owned(), call.server_stores());
        let ticket = self.agent.queues.get(&name).cloned().unwrap_or_default().join();
        self.now.flights.start(key.clone(), async move {
            let output = monitor::tool(&name, is_effect, within(limit, ticket, handler.call(permit))).await;
            let unusable = |why: &str| Err(ToolError::new(ErrorKind::Unexplained, why));
            let landing = |output: Result<Output, ToolError>| match output {
                Err(ToolError { kind: ErrorKind::Fatal, message }) => Landing::Fatal(message),
                Err(ToolError { kind: ErrorKind::Unavailable, message }) => Landing::Trouble(Trouble::Down(message)),
                Err(error) if is_effect && error.may_have_happened() => {
                    Landing::Trouble(Trouble::Unknown(error.message))
                }
                Err(ToolError { kind: ErrorKind::Lost, message }) => Landing::Trouble(Trouble::Unanswered(message)),
                output => Landing::Tool { output: output.map_err(|error| error.message), store, others, paths },
            };
            match output {
                // The journal could write such a result, but not read it back.
                Ok(output) if output.is_too_deep() => landing(unusable("the tool's result is nested too deeply")),
                Ok(output) if is_too_long(&output, most_tokens).await => {
                    monitor::exhausted("result_tokens");
                    let why =
                        format!("the result has more than {most_tokens} tokens; ask for less, or raise `{setting}`");
                    let note =
                        Entry::Withheld { key, layer: Layer::ResultTokens, line, tool: name, parts: vec!["$".into()] };
                    Landing::Noted(note, landing(unusable(&why)).into())
                }
                output => landing(output),
            }
        });
    }

    pub(super) fn start_query(&mut self, key: Key, line: u32, query: Query) {
        tracing::debug!(line, "extracting");
        self.agent.report(&Event::Extracting { line });
        let (model, spotlight) = (self.agent.quarantine.clone(), self.agent.spotlight);
        let new = |model: &Arc<_>| Quarantine::new(Arc::clone(model)).spotlight(spotlight);
        let quarantine = model.as_ref().map(|it| self.now.flights.quarantine.get_or_insert_with(|| new(it)).clone());
        self.now.flights.ask(key, Some(line), async move {
            let Some((model, quarantine)) = model.zip(quarantine) else {
                return Landing::down("no model is set for it");
            };
            let cost = |usage| Cost { model: model.name().into(), usage };
            let landing = match ask(&quarantine, &query).await {
                Ok((value, usage)) => Landing::Model(value.map_or(Recorded::NotFound, Recorded::Found), cost(usage)),
                Err(error) if error.may_pass() => {
                    let trouble = Landing::Trouble(Trouble::Unanswered(error.to_string()));
                    Landing::Noted(Entry::Spent { cost: cost(error.usage()) }, trouble.into())
                }
                // That is a result that a plan may catch. Any other error is tried again when the run is resumed.
                Err(error) if error.data_can_cause() => {
                    Landing::Model(Recorded::Garbled(error.to_string()), cost(error.usage()))
                }
                Err(error) => return Landing::down(error),
            };
            if spotlight == Spotlight::Delimiter {
                return landing;
            }
            let extra = spawn_blocking(move || extra_tokens(spotlight, &query)).await.unwrap_or_default();
            Landing::Noted(Entry::Encoded { model: model.name().into(), extra }, landing.into())
        });
    }

    /// Waits until `key` is not in flight. Meanwhile the scout runs ahead.
    pub(super) async fn wait(&mut self, frame: &mut Frame, key: &Key) -> io::Result<()> {
        while self.now.flights.keys.contains(key) {
            // A new scout never comes back to a result that it found missing, so it starts with all that are ready.
            if frame.scouting.starts_afresh() {
                self.land_ready()?;
            }
            let has_landed = self.land_if_ready()?;
            if self.now.flights.keys.contains(key) {
                self.scout(frame)?;
                if !has_landed {
                    self.land_next().await?;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn make_room(&mut self) -> io::Result<()> {
        while !self.has_room() {
            self.land_next().await?;
        }
        Ok(())
    }

    /// Waits until `key` is not in flight, and starts nothing meanwhile.
    pub(super) async fn land_one(&mut self, key: &Key) -> io::Result<()> {
        while self.now.flights.keys.contains(key) {
            self.land_next().await?;
        }
        Ok(())
    }

    pub(super) async fn land_all(&mut self) -> io::Result<()> {
        while !self.now.flights.keys.is_empty() {
            self.land_next().await?;
        }
        Ok(())
    }

    pub(super) fn land_ready(&mut self) -> io::Result<()> {
        while self.land_if_ready()? {}
        Ok(())
    }

    fn land_if_ready(&mut self) -> io::Result<bool> {
        let landed = self.now.flights.futures.next().now_or_never().flatten();
        landed.map_or(Ok(false), |(key, landing)| self.land(key, landing).map(|()| true))
    }

    async fn land_next(&mut self) -> io::Result<()> {
        if self.land_if_ready()? {
            return Ok(());
        }
        self.writer.save()?;
        let landed = self.now.flights.futures.next().await;
        landed.map_or(Ok(()), |(key, landing)| self.land(key, landing))
    }

    fn land(&mut self, key: Key, landing: Landing) -> io::Result<()> {
        self.now.flights.keys.remove(&key);
        let (result, cost) = match landing {
            Landing::Tool { output, store, others, paths } => {
                // A writer raises the label before it writes, and this looks after the read, so no write is missed.
                let stored = store.map(|place| self.agent.journal.label_of(&place)).transpose()?.unwrap_or_default();
                let written = others.labels(|place| self.agent.journal.label_of(place))?;
                (Recorded::Tool { output, stored, written, paths }, None)
            }
            Landing::Fatal(error) => (Recorded::Fatal(error), None),
            Landing::Model(result, cost) => (result, Some(cost)),
            Landing::Noted(note, landing) => return self.write(note).and_then(|()| self.land(key, *landing)),
            Landing::Trouble(trouble) => {
                if let (Trouble::Down(why), 1..) = (&trouble, self.ledger.attempts(&key)) {
                    let result = Recorded::Unsent(why.clone()).into();
                    self.write(Entry::Answered { key: key.clone(), result, cost: None })?;
                }
                self.now.flights.troubles.insert(key, trouble);
                return Ok(());
            }
        };
        let aside = self.now.flights.asides.remove(&key);
        // An effect's result is saved at once, since losing it would cost a question. Others are before the run waits.
        let write = if self.ledger.attempts(&key) > 0 { Writer::write } else { Writer::write_soon };
        let Stamped { at, entry, .. } =
            write(&mut self.writer, Entry::Answered { key, result: result.into(), cost }, aside)?;
        self.ledger.note(at, entry);
        Ok(())
    }
}

/// A call's result, unless it takes longer than `limit`.
async fn within(
    limit: Option<Duration>,
    ticket: Ticket,
    call: impl Future<Output = Result<Output, ToolError>>,
) -> Result<Output, ToolError> {
    let Some(limit) = limit else { return call.await };
    tokio::select! {
        biased;
        output = call => {
            ticket.answered();
            output
        }
        () = ticket.expired(limit) => {
            Err(ToolError::unknown_outcome(format!("the tool gave no answer within `tool_timeout` ({limit:?})")))
        }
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
    }
}

fn extra_tokens(spotlight: Spotlight, query: &Query) -> u64 {
    let (data, options) = match query {
        Query::Extract { data, .. } => (Some(data), &[][..]),
        Query::Choose { data, options, .. } => (data.as_ref(), options.as_slice()),
    };
    data.map(AsRef::as_ref).into_iter().chain(options).map(|text: &String| spotlight.extra_tokens(text)).sum()
}

/// A result whose tokens cannot be counted is too long.
async fn is_too_long(output: &Output, limit: u64) -> bool {
    // No token is shorter than a byte, so most results need no count.
    let text = match output {
        Output::Json(value) if serde_json::to_writer(Allowance(limit), value).is_err() => value.to_string(),
        Output::Text(text) if text.len() as u64 > limit => text.clone(),
        Output::Blocks(blocks) if blocks.iter().map(|block| block.len() as u64 + 1).sum::<u64>() > limit => {
            blocks.join("\n")
        }
        _ => return false,
    };
    spawn_blocking(move || exceeds_tokens(&text, limit)).await.unwrap_or(true)
}

/// Takes this many bytes, and keeps none.
struct Allowance(u64);

impl io::Write for Allowance {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
