//! A session's past, told again from the journal.

use agent_client_protocol::v1::schema::{ContentChunk, SessionUpdate, ToolCall};
use bactrian::Status;
use bactrian::journal::{Audit, Fact};

use crate::editor::{Editor, fenced, raw_input};
use crate::progress::{call_status, kind};
use crate::prompt;

/// Sends each request, plan, call and answer.
pub fn replay(audit: &Audit, editor: &Editor) {
    // A request that was resumed has several endings, and each repeats the answer so far.
    let mut ending = None;
    for (index, record) in audit.records.iter().enumerate() {
        match &record.fact {
            Fact::Request { text, .. } => {
                ending.take().into_iter().for_each(|ending| end(ending, editor));
                editor.send(SessionUpdate::UserMessageChunk(ContentChunk::new(text.as_ref().into())));
            }
            Fact::Plan { source, .. } => editor.think(&fenced("python", source.as_ref())),
            Fact::Read(call) | Fact::Effect(call) => {
                let shown = ToolCall::new(format!("past-{index}"), &call.tool)
                    .kind(kind(matches!(record.fact, Fact::Effect(_)), false))
                    .status(call_status(call.returned))
                    .raw_input(raw_input(&call.tool, &call.args))
                    .content(call.error.iter().map(|error| fenced("", error.as_ref()).into()).collect());
                editor.send(SessionUpdate::ToolCall(shown));
            }
            Fact::End { .. } => ending = Some(&record.fact),
            _ => {}
        }
    }
    ending.into_iter().for_each(|ending| end(ending, editor));
    match audit.summary.status {
        Status::NeedsApproval => {
            editor.say("A question is open. Send `/resume` to see it. Another request gives it up.")
        }
        _ if audit.summary.can_resume => editor.say("The last request is not finished. `/resume` goes on with it."),
        _ => {}
    }
}

/// How many attachments the session has had.
pub fn attachments(audit: &Audit) -> usize {
    let numbers = audit.records.iter().filter_map(|record| match &record.fact {
        Fact::Input { name, .. } => prompt::number_of(name.as_ref()),
        _ => None,
    });
    numbers.max().unwrap_or_default()
}

fn end(ending: &Fact, editor: &Editor) {
    if let Fact::End { status, answer, error, .. } = ending {
        editor.print(answer.as_ref());
        if let Some(error) = error {
            editor.say(&fenced("", &format!("{status}: {error}")));
        }
    }
}
