//! Bringing stale objects up to date before a call relies on them.
//!
//! ```python
//! list_files()                       # f1 is the user's alone
//! pay(iban=bill.iban)                # the run pauses here, and meanwhile f1 is shared
//! append_file(id="f1", text=secret)  # so `list_files` is sent again first
//! ```
//!
//! The plan never sees such a result. It feeds only decisions, and a replay makes none.

use bactrian_policy::{Call, Decision, Objects};

use super::call::Prepared;
use super::frame::Frame;
use super::result::Unscreened;
use super::retry::BACK_OFF;
use super::{Halt, Run};

impl Run<'_> {
    /// Repeats the reads that gave the stale objects of `call`. An object that does not come back stays unknown.
    pub(super) async fn reread_for(&mut self, frame: &mut Frame, waiting: &Prepared, call: &Call) -> Result<(), Halt> {
        for read in self.objects.take_rereads(call) {
            // Each resume reads afresh, so the key must be one that has no result yet.
            let mut keys = (1_u64..).map(|count| format!("{}~{count}", waiting.key));
            let key = keys.find(|key| !self.is_started(key)).unwrap_or_default();
            let read = Prepared { key, digest: String::new(), line: waiting.line, call: read, outline: None };
            frame.scouting.dismiss();
            self.reread(frame, read).await?;
        }
        Ok(())
    }

    async fn reread(&mut self, frame: &mut Frame, read: Prepared) -> Result<(), Halt> {
        let mut back_off = BACK_OFF.into_iter();
        while !self.is_started(&read.key) {
            let Decision::Allow(permit) = self.agent.policy.decide(&read.call, &Objects::default()) else { break };
            self.make_room().await?;
            self.send(&read, permit, Vec::new())?;
            self.land_one(&read.key).await?;
            if let Some(trouble) = self.now.flights.take_passing_trouble(&read.key) {
                self.recover(frame, &read, trouble, back_off.next()).await?;
            }
        }
        self.now.awaited_objects.remove(&read.key);
        if let Some(result) = self.ledger.results.get(&read.key) {
            let mut again = Objects::default();
            Unscreened::new(read.call, result, Some(&mut again))?;
            self.objects.refresh(again);
        }
        Ok(())
    }
}
