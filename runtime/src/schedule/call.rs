//! Seeing one tool call through: waiting for it, trying again after a passing fault, and stopping to ask.

use std::borrow::Cow;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bactrian_engine::EngineReply;
use bactrian_graph::Exception;
use bactrian_model::Ticket;
use bactrian_policy::{Call, Output, inert};
use tokio::time::Instant;

use super::Run;
use super::back_off::BackOff;
use super::frame::Frame;
use super::in_flight::{Completion, Trouble};
use crate::action::shorten;
use crate::gate::{Cleared, Prepared, Received, Ruling, Settled, Sources};
use crate::halt::Halt;
use crate::journal::{Choice, Entry, Layer, Recorded};
use crate::layers::tokens::is_too_long;
use crate::tool::ErrorKind;
use crate::{Event, ToolError, monitor};

const TOO_DEEP: &str = "the tool's result is nested too deeply";

impl Run<'_> {
    pub(super) async fn call(&mut self, frame: &mut Frame, mut prepared: Prepared) -> Result<EngineReply, Halt> {
        let (key, line, mut back_off) = (prepared.key.clone(), prepared.line, BackOff::default());
        loop {
            self.wait(frame, &key).await?;
            self.recover(frame, &prepared, &mut back_off).await?;
            if let Some(settled) = self.gate.settle(&prepared, frame.running.goes_on)? {
                if matches!(settled, Settled::StandIn(_))
                    || matches!(self.gate.ledger().decision(&key), Some((Choice::Happened, _)))
                {
                    frame.running.done_lines.insert(line);
                }
                let result = match settled {
                    Settled::Reply(reply) => return Ok(reply),
                    Settled::Result(result) => result,
                    Settled::StandIn(result) => {
                        self.notice(format!(
                            "An earlier plan had made the same call to {} as line {line}, so its result was used, and \
                             the call was not sent again.",
                            prepared.call.tool()
                        ));
                        result
                    }
                };
                let received = self.gate.receive(prepared, &result)?;
                let tool = received.call.tool();
                if received.result.is_ok() {
                    self.agent.tools.get(tool).into_iter().for_each(|tool| tool.handler.note_result());
                    self.reached.extend(received.call.paths().into_iter().map(|path| (tool.to_owned(), path)));
                }
                if self.gate.turn().is_some_and(|turn| turn.edits.contains_key(&key)) {
                    self.notice(format!(
                        "You edited the call to {tool} on line {line}. The plan kept its own value, so the answer may \
                         name that one."
                    ));
                }
                return match (received, &self.agent.detector) {
                    (Received { result: Ok(value), .. }, None) => Ok(EngineReply::Result(value)),
                    (received, _) => Box::pin(self.screen(frame, &key, received)).await,
                };
            }
            self.gate.check_live()?;
            self.make_room().await?;
            let call = match self.gate.complete(&prepared.call).await? {
                Ok(call) => call,
                // This is recorded, so that a replay does not depend on what the file system looks like by then.
                Err(error) => {
                    self.answer(&key, Recorded::tool_error(error))?;
                    continue;
                }
            };
            self.gate.check_order(&prepared, &call)?;
            for read in self.gate.take_rereads(&call) {
                self.prepare_tools(frame).await?;
                Box::pin(self.reread(frame, &prepared, read)).await?;
            }
            let doubts = Self::doubts(&self.in_flight, self.gate.ledger(), frame, &prepared, &call);
            match self.gate.check(&prepared, &call, &doubts) {
                Ruling::Deny(denial) => return Err(Halt::Denied(denial)),
                Ruling::Unreviewed(_) => self.consult(frame, &prepared).await?,
                Ruling::Ask(asked) => return Err(Halt::Ask(vec![asked])),
                // A start takes time, so the call is checked anew after it.
                Ruling::Send(_) if !frame.is_prepared => self.prepare_tools(frame).await?,
                Ruling::Send(cleared) => {
                    if !call.is_effect() {
                        frame.lookahead = None;
                    }
                    if let Cow::Owned(call) = call {
                        prepared.call = call;
                    }
                    self.start_call(&prepared, cleared).await?;
                }
            }
        }
    }

    /// Repeats a read that gave a stale object of the call that is `waiting`.
    async fn reread(&mut self, frame: &mut Frame, waiting: &Prepared, call: Call) -> Result<(), Halt> {
        // Each resume reads afresh, so the key must be one that has no result yet.
        let mut keys = (1_u64..).map(|count| format!("{}~{count}", waiting.key));
        let key = keys.find(|key| !self.is_started(key)).unwrap_or_default();
        let read = Prepared { key, digest: String::new(), line: waiting.line, call, outline: None };
        let mut back_off = BackOff::default();
        frame.lookahead = None;
        while !self.is_started(&read.key)
            && let Some(cleared) = self.gate.check_reread(&read.call)
        {
            self.make_room().await?;
            self.start_call(&read, cleared).await?;
            self.wait_while(|run| run.in_flight.keys.contains(&read.key)).await?;
            self.recover(frame, &read, &mut back_off).await?;
        }
        self.gate.receive_reread(read)
    }

    /// Deals with a read that got no answer, or a call that never left. Unless this halts, the call then has a result
    /// or can be made again.
    async fn recover(
        &mut self,
        frame: &mut Frame,
        Prepared { key, line, call, .. }: &Prepared,
        back_off: &mut BackOff,
    ) -> Result<(), Halt> {
        let Some(trouble) = self.in_flight.take_passing_trouble(key) else { return Ok(()) };
        frame.lookahead = None;
        match (back_off.after(&trouble), trouble) {
            (Some(pause), _) => {
                // The next try has the server to itself, as it would in a run with no overlap.
                self.wait_for_all().await?;
                tokio::time::sleep(pause).await;
                Ok(())
            }
            // Otherwise one dead address would block a batch for good.
            (None, Trouble::Unanswered(why)) if frame.running.machine.catches(Exception::ToolError) => {
                Ok(self.answer(key, Recorded::tool_error(why))?)
            }
            (None, trouble) => {
                Err(Halt::Interrupted(inert(&format!("line {line}: {}: {}", call.tool(), trouble.why())).into()))
            }
        }
    }

    pub(super) async fn start_call(&mut self, prepared: &Prepared, cleared: Cleared) -> io::Result<()> {
        let (sending, sources) = self.gate.send(prepared, cleared).await?;
        let (key, line, call) = (prepared.key.clone(), prepared.line, &prepared.call);
        // A quick commit may end before the run has had to wait for it, and so before it could notice.
        if self.cancel.is_cancelled() {
            if call.is_effect() {
                self.answer(&key, Recorded::Unsent("the run was cancelled".into()))?;
            }
            return std::future::pending().await;
        }
        let (tool, name, effect) = (self.agent.tool(call)?, call.tool().to_owned(), call.is_effect());
        tracing::debug!(tool = name, effect, line, "calling");
        if self.agent.observer.is_some() {
            self.agent.report(&Event::Calling { tool: &name, args: &shorten(call.args()), effect });
        }
        self.tell_call(prepared);
        let limit = (!tool.keeps_own_time).then_some(self.agent.limits.tool_timeout);
        let most_tokens = tool.max_result_tokens.unwrap_or(self.agent.limits.result_tokens);
        let setting = if tool.max_result_tokens.is_some() { "max_result_tokens" } else { "result_tokens" };
        let ticket = self.agent.queues.get(&name).cloned().unwrap_or_default().join();
        self.in_flight.start(key.clone(), async move {
            // Each async function would hold two copies of a future that it is given by value.
            let sending = pin!(sending);
            let output = monitor::tool(&name, effect, pin!(within(limit, ticket, sending))).await;
            let unusable = |why: &str| Err(ToolError::new(ErrorKind::Unexplained, why));
            // The journal could write a result that is too deep, but not read it back.
            match output.and_then(|output| output.pack().map_or_else(|| unusable(TOO_DEEP), Ok)) {
                Ok(output) if is_too_long(&output, most_tokens).await => {
                    monitor::exhausted("result_tokens");
                    let why =
                        format!("the result has more than {most_tokens} tokens; ask for less, or raise `{setting}`");
                    let note =
                        Entry::Withheld { key, layer: Layer::ResultTokens, line, tool: name, parts: vec!["$".into()] };
                    Completion::Noted(note.into(), completion(unusable(&why), effect, sources).await.into())
                }
                output => completion(output, effect, sources).await,
            }
        });
        Ok(())
    }
}

async fn completion(output: Result<Output, ToolError>, is_effect: bool, sources: Sources) -> Completion {
    match output {
        Err(ToolError { kind: ErrorKind::Fatal, message }) => Completion::Tool(Ok(Arc::new(Recorded::Fatal(message)))),
        Err(ToolError { kind: ErrorKind::Unavailable, message }) => Completion::down(message),
        Err(ToolError { kind: ErrorKind::Busy(wait), mut message }) => {
            if wait.as_secs() > 0 {
                message += &format!("; it asks for a wait of {} s", wait.as_secs());
            }
            Completion::Trouble(Trouble::Busy { why: message, since: Instant::now(), wait })
        }
        Err(error) if is_effect && error.may_have_happened() => Completion::Trouble(Trouble::Unknown(error.message)),
        Err(ToolError { kind: ErrorKind::Lost, message }) => Completion::Trouble(Trouble::Unanswered(message)),
        output => Completion::Tool(sources.into_record(output.map_err(|error| error.message)).await.map(Arc::new)),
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
