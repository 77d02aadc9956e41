//! How a run ends or pauses.

use std::borrow::Cow;
use std::fmt;

use bactrian_model::Media;
use bactrian_policy::{Shown, inert};
use serde::Serialize;

use crate::approval::pause_id;
use crate::{Action, Approval, Batch, RunUsage, Status, TypedResult};

/// A pause with more questions shows them as a table.
const MOST_WHOLE: usize = 3;

const INERT_NOTICE: &str =
    "Links, markup or hidden characters in the answer were made inert. `exact` has it unchanged.";
const TERMINAL_NOTICE: &str = "The answer is shown with made-up links and images broken, and hidden characters escaped. \
                               `--json` has it unchanged, as `exact`.";
const FILES_NOTICE: &str = "A file in the answer is shown as its type and size. `exact` has all of it, in Base64.";

/// How a run ended or paused. It displays inert, and each method that gives other text says so.
///
/// It serialises to the object that the `bactrian` command prints for `--json`.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub enum Outcome {
    /// Everything was done.
    Done(Answer),
    /// The user skipped a call, or the plan gave up.
    Incomplete(Stopped),
    /// The run waits for the user. See [`Agent::resume`](crate::Agent::resume).
    NeedsApproval(Paused),
    /// A policy or the user refused a call.
    Denied(Stopped),
    /// A tool, a model or a step failed, or a bound was reached.
    Failed(Stopped),
    /// The caller [cancelled](crate::Cancel) it. It can be resumed.
    Cancelled(Stopped),
}

/// What a run has printed. It displays inert.
#[derive(Clone)]
pub struct Answer {
    pub(crate) run: String,
    pub(crate) text: Shown,
    pub(crate) notices: Vec<String>,
    pub(crate) result: Option<Box<TypedResult>>,
    pub(crate) usage: RunUsage,
    /// The inert form and that for a terminal, with each file's type and size in its place. `None` if it has no file.
    short_inert: Option<String>,
    short_terminal: Option<String>,
}

/// A run that waits for the user.
#[derive(Clone, Debug)]
pub struct Paused {
    pub(crate) answer: Answer,
    pub(crate) approvals: Vec<Approval>,
    pub(crate) actions: Vec<Action>,
}

/// A run that ended with something undone.
#[derive(Clone)]
pub struct Stopped {
    pub(crate) answer: Answer,
    pub(crate) error: String,
    pub(crate) resumable: bool,
    pub(crate) actions: Vec<Action>,
}

impl Outcome {
    /// The outcome that has this status, from the parts of any outcome.
    pub(crate) fn new(status: Status, stopped: Stopped, approvals: Vec<Approval>) -> Self {
        match status {
            Status::Done => Self::Done(stopped.answer),
            Status::Incomplete => Self::Incomplete(stopped),
            Status::NeedsApproval => {
                Self::NeedsApproval(Paused { answer: stopped.answer, approvals, actions: stopped.actions })
            }
            Status::Denied => Self::Denied(stopped),
            Status::Cancelled => Self::Cancelled(stopped),
            Status::Failed | Status::Unfinished | Status::Damaged => Self::Failed(stopped),
        }
    }

    /// The run's name.
    pub fn run(&self) -> &str {
        self.answer().run()
    }

    /// Which kind of outcome this is.
    pub fn status(&self) -> Status {
        match self {
            Self::Done(_) => Status::Done,
            Self::Incomplete(_) => Status::Incomplete,
            Self::NeedsApproval(_) => Status::NeedsApproval,
            Self::Denied(_) => Status::Denied,
            Self::Failed(_) => Status::Failed,
            Self::Cancelled(_) => Status::Cancelled,
        }
    }

    /// What was printed so far.
    pub fn answer(&self) -> &Answer {
        match self {
            Self::Done(answer) | Self::NeedsApproval(Paused { answer, .. }) => answer,
            Self::Incomplete(stopped) | Self::Denied(stopped) | Self::Failed(stopped) | Self::Cancelled(stopped) => {
                &stopped.answer
            }
        }
    }

    /// The typed result, if one was declared and everything was done.
    pub fn result(&self) -> Option<&TypedResult> {
        self.answer().result.as_deref()
    }

    /// The tokens that the request has taken so far, and their cost.
    pub fn usage(&self) -> &RunUsage {
        &self.answer().usage
    }

    /// Whether [resuming](crate::Agent::resume) could do more.
    pub fn can_resume(&self) -> bool {
        match self {
            Self::Done(_) | Self::Incomplete(_) | Self::Denied(_) => false,
            Self::NeedsApproval(_) => true,
            Self::Failed(stopped) | Self::Cancelled(stopped) => stopped.resumable,
        }
    }

    /// The calls that wait for the user, in program order.
    pub fn approvals(&self) -> &[Approval] {
        if let Self::NeedsApproval(paused) = self { paused.approvals() } else { &[] }
    }

    /// Why something is undone, if the run has ended so.
    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Incomplete(stopped) | Self::Denied(stopped) | Self::Failed(stopped) | Self::Cancelled(stopped) => {
                Some(stopped.error())
            }
            Self::Done(_) | Self::NeedsApproval(_) => None,
        }
    }

    /// What the request has sent, skipped and left unknown, in order. `None` if everything was done.
    pub fn actions(&self) -> Option<&[Action]> {
        match self {
            Self::Done(_) => None,
            Self::NeedsApproval(paused) => Some(&paused.actions),
            Self::Incomplete(stopped) | Self::Denied(stopped) | Self::Failed(stopped) | Self::Cancelled(stopped) => {
                Some(&stopped.actions)
            }
        }
    }

    /// What else the user should hear, such as that the policies changed while the run was paused.
    pub fn notices(&self) -> &[String] {
        &self.answer().notices
    }

    /// The notices that go with [`Answer::for_terminal`].
    pub fn terminal_notices(&self) -> Vec<&str> {
        let Answer { text, notices, .. } = self.answer();
        let mut notices: Vec<_> = notices.iter().map(String::as_str).filter(|notice| *notice != INERT_NOTICE).collect();
        if text.terminal() != text.exact() {
            notices.push(TERMINAL_NOTICE);
        }
        notices
    }

    /// What it displays as, but with the answer and the questions as a terminal should show them.
    pub fn for_terminal(&self) -> String {
        match self {
            Self::Done(answer) => answer.for_terminal().into(),
            Self::NeedsApproval(paused) => paused.describe(Approval::for_terminal, |table| table),
            Self::Incomplete(_) | Self::Denied(_) | Self::Failed(_) | Self::Cancelled(_) => self.to_string(),
        }
    }
}

impl Answer {
    pub(crate) fn new(run: &str, text: Shown, mut notices: Vec<String>) -> Self {
        if text.inert() != text.exact() {
            notices.push(INERT_NOTICE.into());
        }
        let mut answer = Self::with_notices(run.into(), text, notices);
        if answer.short_inert.is_some() {
            answer.notices.push(FILES_NOTICE.into());
        }
        answer
    }

    /// An answer whose notices are complete.
    pub(crate) fn with_notices(run: String, text: Shown, notices: Vec<String>) -> Self {
        let shorten = |text| match Media::replace_in(text, |file| file.to_string()) {
            Cow::Owned(short) => Some(short),
            Cow::Borrowed(_) => None,
        };
        let (short_inert, short_terminal) = (shorten(text.inert()), shorten(text.terminal()));
        Self { run, text, notices, result: None, usage: RunUsage::default(), short_inert, short_terminal }
    }

    /// The run's name.
    pub fn run(&self) -> &str {
        &self.run
    }

    /// The inert text, in which every untrusted link is broken. Like the other forms, it lacks its last line end.
    pub fn as_str(&self) -> &str {
        without_line_end(self.short_inert.as_deref().unwrap_or(self.text.inert()))
    }

    /// The text for a terminal or a pipe. It keeps code and the sources' own links, which a chat app could load.
    pub fn for_terminal(&self) -> &str {
        without_line_end(self.short_terminal.as_deref().unwrap_or(self.text.terminal()))
    }

    /// The text exactly as it was printed. It is *not* inert, so do not render it.
    pub fn exact(&self) -> &str {
        without_line_end(self.text.exact())
    }
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix('\n').unwrap_or(text)
}

impl Paused {
    /// The run's name.
    pub fn run(&self) -> &str {
        self.answer.run()
    }

    /// The call that the run stopped at, and then the later ones that are already known to ask.
    pub fn approvals(&self) -> &[Approval] {
        &self.approvals
    }

    /// Names this set of questions, for [`Decision::approve_all`](crate::Decision::approve_all).
    pub fn id(&self) -> String {
        pause_id(self.approvals.iter().map(Approval::id))
    }

    fn describe(&self, question: fn(&Approval) -> String, table: fn(String) -> String) -> String {
        let mut text = format!("The run {} needs approval.", self.run());
        if !self.actions.is_empty() {
            text += &format!("\n{}", Action::list(&self.actions));
        }
        if self.approvals.len() > MOST_WHOLE {
            return format!("{text}\n\n{}", table(Batch::new(&self.approvals).with_ids().screen()));
        }
        for approval in &self.approvals {
            text += &format!("\n\n{}: {}", approval.id(), question(approval));
        }
        text
    }
}

impl Stopped {
    /// The run's name.
    pub fn run(&self) -> &str {
        self.answer.run()
    }

    /// Why it ended.
    pub fn error(&self) -> &str {
        &self.error
    }

    /// Whether resuming would try again, as it does after a limit, or when a server or a model was down.
    pub fn can_resume(&self) -> bool {
        self.resumable
    }

    /// What the request sent, skipped and left unknown, in order.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done(answer) => answer.fmt(f),
            Self::NeedsApproval(paused) => {
                f.write_str(&paused.describe(Approval::to_string, |table| inert(&table).into()))
            }
            Self::Incomplete(stopped) => {
                // The plan may have run to its end, and what it printed is then the answer for all the rest.
                if !self.answer().as_str().is_empty() {
                    writeln!(f, "{}", self.answer())?;
                }
                write!(f, "Incomplete: {}\n{}", stopped.error, Action::list(&stopped.actions))
            }
            Self::Denied(stopped) => write!(f, "Denied: {}\n{}", stopped.error, Action::list(&stopped.actions)),
            Self::Cancelled(stopped) => write!(f, "Cancelled.\n{}", Action::list(&stopped.actions)),
            Self::Failed(stopped) => write!(f, "Failed: {}\n{}", stopped.error, Action::list(&stopped.actions)),
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").field("run", &self.run).finish_non_exhaustive()
    }
}

impl fmt::Debug for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stopped").field("run", &self.run()).finish_non_exhaustive()
    }
}

impl Serialize for Outcome {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({
            "run": self.run(),
            "status": self.status(),
            "answer": self.answer().as_str(),
            "exact": self.answer().exact(),
            "error": self.error(),
            "pause": if let Self::NeedsApproval(paused) = self { Some(paused.id()) } else { None },
            "approvals": self.approvals(),
            "actions": self.actions(),
            "notices": self.notices(),
            "can_resume": self.can_resume(),
            "result": self.result(),
            "usage": self.usage(),
        })
        .serialize(serializer)
    }
}
