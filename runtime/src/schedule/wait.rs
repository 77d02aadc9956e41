//! Waiting for what is in flight. Each result goes to the journal as it arrives, whoever started the request.

use std::io;

use futures::FutureExt;

use super::Run;
use super::frame::Frame;
use super::in_flight::{Completion, Trouble};
use crate::journal::{Entry, Key, Recorded};

impl Run<'_> {
    pub(super) fn is_started(&self, key: &Key) -> bool {
        self.gate.ledger().results.contains_key(key)
            || self.in_flight.keys.contains(key)
            || self.in_flight.troubles.contains_key(key)
    }

    pub(super) fn has_room(&self) -> bool {
        self.in_flight.keys.len() < self.agent.limits.concurrency
    }

    /// Waits until `key` is not in flight. Meanwhile the lookahead runs.
    pub(super) async fn wait(&mut self, frame: &mut Frame, key: &Key) -> io::Result<()> {
        while self.in_flight.keys.contains(key) {
            let has_recorded = self.record_if_ready()?;
            // A new lookahead never comes back to a result that it found missing, so it starts with all that are ready.
            if has_recorded && frame.lookahead.is_none() {
                self.record_ready()?;
            }
            if self.in_flight.keys.contains(key) {
                Box::pin(self.look_ahead(frame)).await?;
                if !has_recorded {
                    self.record_next().await?;
                }
            }
        }
        if self.gate.log.is_due() {
            self.gate.log.save().await?;
        }
        Ok(())
    }

    /// Waits for as long as `holds` does, and starts nothing meanwhile.
    pub(super) async fn wait_while(&mut self, holds: impl Fn(&Self) -> bool) -> io::Result<()> {
        while holds(self) {
            self.record_next().await?;
        }
        Ok(())
    }

    pub(super) async fn make_room(&mut self) -> io::Result<()> {
        self.wait_while(|run| !run.has_room()).await
    }

    /// Waits until nothing is in flight, and all is saved.
    pub(super) async fn wait_for_all(&mut self) -> io::Result<()> {
        self.wait_while(|run| !run.in_flight.keys.is_empty()).await?;
        self.gate.log.save().await
    }

    pub(super) fn record_ready(&mut self) -> io::Result<()> {
        while self.record_if_ready()? {}
        Ok(())
    }

    fn record_if_ready(&mut self) -> io::Result<bool> {
        let ended = self.in_flight.next().now_or_never().flatten();
        ended.map_or(Ok(false), |(key, completion)| self.record(key, completion).map(|()| true))
    }

    async fn record_next(&mut self) -> io::Result<()> {
        if self.record_if_ready()? {
            return Ok(());
        }
        self.gate.log.save().await?;
        let ended = self.in_flight.next().await;
        ended.map_or(Ok(()), |(key, completion)| self.record(key, completion))
    }

    fn record(&mut self, key: Key, completion: Completion) -> io::Result<()> {
        let (result, cost) = match completion {
            Completion::Tool(result) => (result?, None),
            Completion::Model(result, cost) => (result, Some(cost)),
            Completion::Noted(note, rest) => return self.gate.log.write(*note).and_then(|()| self.record(key, *rest)),
            Completion::Trouble(trouble) => {
                let is_effect = self.gate.ledger().attempts(&key) > 0;
                if let (Trouble::Down(why) | Trouble::Busy { why, .. }, true) = (&trouble, is_effect) {
                    self.answer(&key, Recorded::Unsent(why.clone()))?;
                }
                self.tell_trouble(&key, &trouble);
                self.in_flight.troubles.insert(key, trouble);
                return Ok(());
            }
        };
        if let Recorded::Tool { output: Ok(output), .. } = &*result {
            self.in_flight.largest = self.in_flight.largest.max(output.bytes());
        }
        self.tell_result(&key, &result);
        let annotation = self.in_flight.annotations.remove(&key);
        self.gate.log.write_with(Entry::Answered { key, result, cost }, annotation)
    }

    /// Records a result that the run itself has come to.
    pub(super) fn answer(&mut self, key: &Key, result: Recorded) -> io::Result<()> {
        self.gate.log.write(Entry::Answered { key: key.clone(), result: result.into(), cost: None })
    }
}
