//! Questions for the user, and their answers.

pub(crate) mod arguments;
mod batch;
pub(crate) mod decision;
mod sentence;

use std::fmt;

use bactrian_policy::{Grant, Inert, Reason, inert, visible};
use serde::Serialize;
use serde_json::{Map, Value as Json};

pub use self::batch::{Batch, BatchGroup};
pub use self::decision::Decision;
pub(crate) use self::sentence::cut;
use crate::digest::digest;
use crate::journal::{Question, rules};

const ID_LENGTH: usize = 16;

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

    /// The line of its plan, if the journal has it.
    pub fn line(&self) -> Option<u32> {
        self.0.line
    }

    /// Exactly what would be sent. It is *not* inert, so do not render it.
    pub fn args(&self) -> &Map<String, Json> {
        &self.0.args
    }

    /// The arguments with their links and markup broken, for a chat app or a page that renders Markdown.
    pub fn inert_args(&self) -> Map<String, Json> {
        arguments::inert_fields(&self.0.args)
    }

    /// One sentence: what will happen, and why it asks.
    pub fn summary(&self) -> Inert {
        inert(&sentence::of(&[&self.0]))
    }

    /// The grant that the question offers, for [`Decision::grant`](crate::Decision::grant). It is *not* inert.
    pub fn grant(&self) -> Option<&Grant> {
        self.0.about.as_ref()?.grant.as_ref()
    }

    /// What the call would change in a file, as the lines of a unified diff.
    pub fn diff(&self) -> Option<Inert> {
        Some(inert(&self.0.about.as_ref()?.diff.as_ref()?.lines.join("\n")))
    }

    /// The question, with each argument as it would be sent and only hidden characters escaped. A [diff](Self::diff)
    /// stands for the file's new text. Its links are live, so show it only where text stays text.
    pub fn for_terminal(&self) -> String {
        self.call(true) + &self.rest(Inert::for_terminal)
    }

    /// Like [`for_terminal`](Self::for_terminal), with all of a file's new text in place of the diff.
    pub fn whole_for_terminal(&self) -> String {
        self.call(false) + &self.rest(Inert::for_terminal)
    }

    /// The tool and its whole arguments, as an [edit](crate::Decision::edit) of one of them would leave them. Its links
    /// are live, as in [`for_terminal`](Self::for_terminal).
    pub fn edited_for_terminal(&self, name: &str, value: &Json) -> String {
        let mut args = self.0.args.clone();
        args.insert(name.into(), value.clone());
        format!("{}{}", visible(&self.0.tool), arguments::list(&args, "  "))
    }

    fn call(&self, with_diff: bool) -> String {
        let diff = self.0.about.as_ref().and_then(|about| about.diff.as_ref()).filter(|_| with_diff);
        format!("{}{}", visible(&sentence::of(&[&self.0])), arguments::list_with(&self.0.args, diff, "  "))
    }

    /// The reasons and the grant, in one of their two forms.
    fn rest(&self, form: fn(&Inert) -> &str) -> String {
        let mut text = String::new();
        for reason in &self.0.reasons {
            text += &format!("\n  ! {} [{}]", form(&reason.why), reason.rule);
        }
        if let Some(line) = self.grant_line() {
            text += &format!("\n{}", form(&inert(visible(&line).as_ref())));
        }
        text
    }

    fn grant_line(&self) -> Option<String> {
        Some(format!("  A grant would allow {}.", self.grant()?))
    }

    /// Whether the tool's contract calls this argument content. Any other says what the call acts on.
    pub fn is_content(&self, name: &str) -> bool {
        self.0.about.as_ref().is_some_and(|about| about.content.iter().any(|content| content == name))
    }

    /// The lines of the [diff](Self::diff), if it stands for this argument. They are *not* inert.
    pub fn diff_of(&self, name: &str) -> Option<&[String]> {
        let diff = self.0.about.as_ref()?.diff.as_ref()?;
        (diff.argument == name).then_some(&diff.lines)
    }

    /// Why the call asks.
    pub fn reasons(&self) -> &[Reason] {
        &self.0.reasons
    }

    /// The names of the rules that ask, each once.
    pub fn rules(&self) -> Vec<&str> {
        rules(&self.0.reasons)
    }

    /// Whether [`Decision::edit`](crate::Decision::edit) is an answer. It is none to `follow`, or once the call was sent.
    pub fn can_be_edited(&self) -> bool {
        self.0.attempts == 0 && !self.0.args.is_empty() && !self.rules().contains(&"untrusted-request")
    }

    /// Whether this call or one like it was sent before, so that [`Decision::happened`](crate::Decision::happened) is an answer.
    pub fn may_have_happened(&self) -> bool {
        self.0.may_have_happened()
    }
}

/// Names a set of open questions, in any order.
pub(crate) fn pause_id<'a>(ids: impl Iterator<Item = &'a str>) -> String {
    let mut ids: Vec<_> = ids.collect();
    ids.sort_unstable();
    let mut id = digest(&ids);
    id.truncate(ID_LENGTH);
    id
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = inert(&self.call(true));
        write!(f, "{call}")?;
        if call.as_ref() != call.for_terminal() {
            f.write_str("\n  (Links and markup are shown broken. The call has them whole.)")?;
        }
        f.write_str(&self.rest(Inert::as_ref))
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
            "summary": self.summary(),
            "diff": self.diff(),
            "grant": self.grant(),
            "inert_grant": self.grant().map(|grant| inert(&grant.to_string())),
            "line": self.line(),
            "can_edit": self.can_be_edited(),
            "may_have_happened": self.may_have_happened(),
        })
        .serialize(serializer)
    }
}
