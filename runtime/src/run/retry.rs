//! Passing faults: a call that got no result is tried again, and then stops the run so that it can be resumed.

use std::time::Duration;

use bactrian_planner::Exception;
use bactrian_policy::inert;

use super::call::Prepared;
use super::flights::Trouble;
use super::frame::Frame;
use super::{Halt, Run};
use crate::journal::{Entry, Recorded};

/// The wait before each further try.
pub(super) const BACK_OFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

impl Run<'_> {
    /// Deals with a read that got no answer, or a call that never left. `pause` is the wait before the next try, if
    /// one is left. Unless this halts, the call then has a result or can be made again.
    pub(super) async fn recover(
        &mut self,
        frame: &mut Frame,
        Prepared { key, line, call, .. }: &Prepared,
        trouble: Trouble,
        pause: Option<Duration>,
    ) -> Result<(), Halt> {
        frame.scouting.dismiss();
        match (pause, trouble) {
            (Some(pause), _) => {
                // The next try has the server to itself, as it would in a run with no overlap.
                self.land_all().await?;
                self.writer.save()?;
                tokio::time::sleep(pause).await;
                Ok(())
            }
            // Otherwise one dead address would block a batch for good.
            (None, Trouble::Unanswered(why)) if frame.machine.catches(Exception::ToolError) => {
                let result = Recorded::tool_error(why);
                Ok(self.write(Entry::Answered { key: key.clone(), result: result.into(), cost: None })?)
            }
            (None, trouble) => {
                Err(Halt::Interrupted(inert(&format!("line {line}: {}: {}", call.tool(), trouble.why())).into()))
            }
        }
    }
}
