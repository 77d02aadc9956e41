//! The calls that are in flight. Each result goes to the journal as it lands, whoever started the call.

use std::collections::{HashMap, HashSet};
use std::io;

use bactrian_model::{Error as ModelError, Usage};
use bactrian_policy::{Call, Output, Permit, Place};
use bactrian_quarantine::{Error as QuarantineError, Quarantine};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::Value as Json;

use super::Run;
use super::frame::Frame;
use crate::engine::Query;
use crate::journal::{Cost, Entry, Key, Recorded};
use crate::{Event, Tool, ToolError};

#[derive(Default)]
pub(super) struct Flights {
    futures: FuturesUnordered<BoxFuture<'static, (Key, Landing)>>,
    keys: HashSet<Key>,
    /// Why a call ended with no result to record.
    troubles: HashMap<Key, String>,
}

enum Landing {
    Tool { output: Result<Output, String>, store: Option<Place>, paths: Vec<String> },
    Quarantine(Recorded, Cost),
    Trouble(String),
}

impl Flights {
    pub fn trouble(&self, key: &Key) -> Option<&str> {
        self.troubles.get(key).map(String::as_str)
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

    pub(super) fn start_call(&mut self, key: Key, tool: &Tool, call: &Call, permit: Permit) {
        let (handler, is_effect, store, paths) = (tool.handler.clone(), call.is_effect(), call.store(), call.paths());
        let limit = (!tool.keeps_own_time).then_some(self.agent.limits.tool_timeout);
        self.now.flights.start(key, async move {
            let late = |limit| {
                ToolError::unknown_outcome(format!("the tool gave no answer within `tool_timeout` ({limit:?})"))
            };
            let output = match limit {
                Some(limit) => {
                    tokio::time::timeout(limit, handler.call(permit)).await.unwrap_or_else(|_| Err(late(limit)))
                }
                None => handler.call(permit).await,
            };
            // The journal could write such a result, but not read it back.
            let too_deep = || ToolError::unknown_outcome("the tool's result is nested too deeply");
            match output.and_then(|output| if output.is_too_deep() { Err(too_deep()) } else { Ok(output) }) {
                Err(error) if is_effect && error.may_have_happened => Landing::Trouble(error.message),
                output => Landing::Tool { output: output.map_err(|error| error.message), store, paths },
            }
        });
    }

    pub(super) fn start_query(&mut self, key: Key, line: u32, query: Query) {
        tracing::debug!(line, "extracting");
        self.agent.report(&Event::Extracting { line });
        let model = self.agent.quarantine.clone();
        self.now.flights.start(key, async move {
            let Some(model) = model else { return Landing::Trouble("no model is set for it".into()) };
            let cost = |usage| Cost { model: model.name().into(), usage };
            match ask(&Quarantine::new(model.clone()), &query).await {
                Ok((value, usage)) => {
                    Landing::Quarantine(value.map_or(Recorded::NotFound, Recorded::Found), cost(usage))
                }
                Err(error) if data_can_cause(&error) => {
                    Landing::Quarantine(Recorded::Garbled(error.to_string()), cost(error.usage()))
                }
                Err(error) => Landing::Trouble(error.to_string()),
            }
        });
    }

    /// Waits until `key` is not in flight. Meanwhile the scout runs ahead.
    pub(super) async fn wait(&mut self, frame: &mut Frame, key: &Key) -> io::Result<()> {
        while self.now.flights.keys.contains(key) {
            self.land_ready()?;
            if self.now.flights.keys.contains(key) {
                self.scout(frame)?;
                self.land_next().await?;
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

    pub(super) async fn land_all(&mut self) -> io::Result<()> {
        while !self.now.flights.keys.is_empty() {
            self.land_next().await?;
        }
        Ok(())
    }

    pub(super) fn land_ready(&mut self) -> io::Result<()> {
        while let Some(Some((key, landing))) = self.now.flights.futures.next().now_or_never() {
            self.land(key, landing)?;
        }
        Ok(())
    }

    async fn land_next(&mut self) -> io::Result<()> {
        let landed = self.now.flights.futures.next().await;
        landed.map_or(Ok(()), |(key, landing)| self.land(key, landing))
    }

    fn land(&mut self, key: Key, landing: Landing) -> io::Result<()> {
        self.now.flights.keys.remove(&key);
        let (result, cost) = match landing {
            Landing::Tool { output, store, paths } => {
                // A writer raises the label before it writes, and this looks after the read, so no write is missed.
                let stored = store.map(|place| self.agent.journal.label_of(&place)).transpose()?.unwrap_or_default();
                (Recorded::Tool { output, stored, paths }, None)
            }
            Landing::Quarantine(result, cost) => (result, Some(cost)),
            Landing::Trouble(trouble) => {
                self.now.flights.troubles.insert(key, trouble);
                return Ok(());
            }
        };
        self.write(Entry::Answered { key, result: result.into(), cost })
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

/// Such an error is a result that a plan may catch. Any other is the model's or the operator's, and is tried again when
/// the run is resumed.
fn data_can_cause(error: &QuarantineError) -> bool {
    use ModelError::{CalledTool, CutOff, Refused, TooLarge};
    match error {
        QuarantineError::Model(error) => matches!(error, CalledTool | CutOff | Refused | TooLarge(_)),
        _ => true,
    }
}
