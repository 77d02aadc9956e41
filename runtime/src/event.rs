//! What a run reports as it goes.

use bactrian_policy::Inert;

use crate::Plan;

/// Something that is happening now. What a resumed run merely replays is not reported again.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Work on a run begins or goes on.
    #[non_exhaustive]
    Started {
        /// The run's name.
        run: &'a str,
    },
    /// The planner is being asked.
    #[non_exhaustive]
    Planning {
        /// Whether that is because a plan failed.
        again: bool,
    },
    /// A plan has failed, and the planner will be asked for the next one.
    #[non_exhaustive]
    Failed {
        /// The line, the exception and its text.
        error: &'a str,
    },
    /// A plan is frozen, and about to run.
    Planned(&'a Plan),
    /// A tool is being called.
    #[non_exhaustive]
    Calling {
        /// Its name.
        tool: &'a str,
        /// Its arguments, on one line and shortened.
        args: &'a Inert,
        /// Whether the call changes or sends something.
        effect: bool,
    },
    /// The quarantine is being asked.
    #[non_exhaustive]
    Extracting {
        /// The line of the plan.
        line: u32,
    },
}
