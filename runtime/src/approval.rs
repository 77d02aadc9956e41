//! Questions for the user, and their answers.

pub(crate) mod arguments;

use std::fmt;

use bactrian_policy::{Reason, inert, visible};
use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::journal::{Choice, Question, rules};

/// One call that waits for the user. It displays as the whole question, made inert.
#[derive(Clone)]
pub struct Approval(pub(crate) Question);

impl Approval {
    /// Names this call of this run, with these arguments, for these reasons.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The tool, or `follow` where the user is asked to endorse a text.
    pub fn tool(&self) -> &str {
        &self.0.tool
    }

    /// The server that has the tool.
    pub fn server(&self) -> Option<&str> {
        self.0.server.as_deref()
    }

    /// Exactly what would be sent. It is *not* inert, so do not render it.
    pub fn args(&self) -> &Map<String, Json> {
        &self.0.args
    }

    /// The arguments with their links and markup broken, for a chat app or a page that renders Markdown.
    pub fn inert_args(&self) -> Map<String, Json> {
        arguments::inert_fields(&self.0.args)
    }

    /// The whole question, with each argument as it would be sent and only hidden characters escaped. Its links are
    /// live, so show it only where text stays text.
    pub fn for_terminal(&self) -> String {
        let reasons =
            self.0.reasons.iter().map(|reason| format!("\n  ! {} [{}]", reason.why.for_terminal(), reason.rule));
        self.call() + &reasons.collect::<String>()
    }

    fn call(&self) -> String {
        let server = self.0.server.as_deref().map(|server| format!(", on the server {}", visible(server)));
        format!("{}{}{}", self.0.tool, server.unwrap_or_default(), arguments::list(&self.0.args, "  "))
    }

    /// Why the call asks.
    pub fn reasons(&self) -> &[Reason] {
        &self.0.reasons
    }

    /// The names of the rules that ask, each once.
    pub fn rules(&self) -> Vec<&str> {
        rules(&self.0.reasons)
    }

    /// Whether this call or one like it was sent before, so that [`Decision::happened`] is an answer.
    pub fn may_have_happened(&self) -> bool {
        self.0.may_have_happened()
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = inert(&self.call());
        write!(f, "{call}")?;
        if call.as_ref() != call.for_terminal() {
            f.write_str("\n  (Links and markup are shown broken. The call has them whole.)")?;
        }
        self.0.reasons.iter().try_for_each(|reason| write!(f, "\n  ! {} [{}]", reason.why, reason.rule))
    }
}

impl fmt::Debug for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Approval");
        fields.field("id", &self.0.id).field("tool", &self.0.tool).field("rules", &self.rules()).finish_non_exhaustive()
    }
}

impl Serialize for Approval {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Question { id, tool, server, args, reasons, .. } = &self.0;
        serde_json::json!({
            "id": id,
            "tool": tool,
            "server": server,
            "args": args,
            "inert_args": self.inert_args(),
            "rules": self.rules(),
            "reasons": reasons,
        })
        .serialize(serializer)
    }
}

/// The user's answer to one [`Approval`], by its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub(crate) id: String,
    pub(crate) choice: Choice,
}

impl Decision {
    /// Sends the call once, with the arguments shown. After an unknown outcome, sends it again.
    pub fn approve(id: impl Into<String>) -> Self {
        Self { id: id.into(), choice: Choice::Approve }
    }

    /// Ends the loop turn that holds the call, and goes on with the next. Outside a loop, it ends the plan.
    /// The run will be incomplete.
    pub fn skip(id: impl Into<String>) -> Self {
        Self { id: id.into(), choice: Choice::Skip }
    }

    /// Ends the run at this call. No model is asked to try again.
    pub fn reject(id: impl Into<String>) -> Self {
        Self { id: id.into(), choice: Choice::Reject }
    }

    /// Says that a call whose outcome was unknown did happen, or that a repeat is done already. The plan goes on, with the
    /// earlier result of the same call if there is one, and else with `None`.
    pub fn happened(id: impl Into<String>) -> Self {
        Self { id: id.into(), choice: Choice::Happened }
    }
}
