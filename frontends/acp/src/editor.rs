//! What one session sends to the editor. The editor renders text as Markdown, so all that a stranger wrote must be inert.

use std::path::Path;

use agent_client_protocol::Client;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentChunk, PermissionOption, ReadTextFileRequest, RequestPermissionOutcome, RequestPermissionRequest, SessionId,
    SessionNotification, SessionUpdate, ToolCall, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use serde_json::{Map, Value, json};

#[derive(Clone)]
pub struct Editor {
    pub connection: ConnectionTo<Client>,
    pub session: SessionId,
    pub reads_files: bool,
}

impl Editor {
    pub fn send(&self, update: SessionUpdate) {
        // This fails only if the editor has gone, and then its prompts are cancelled.
        let _ = self.connection.send_notification(SessionNotification::new(self.session.clone(), update));
    }

    /// Adds to the answer.
    pub fn print(&self, text: &str) {
        if !text.is_empty() {
            self.send(SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into())));
        }
    }

    /// Says something of Bactrian's own, as a paragraph.
    pub fn say(&self, text: &str) {
        self.print(&format!("\n\n{text}\n\n"));
    }

    /// Adds a paragraph to what the editor shows as the agent's thinking.
    pub fn think(&self, text: &str) {
        self.send(SessionUpdate::AgentThoughtChunk(ContentChunk::new(format!("{text}\n\n").into())));
    }

    pub fn update_call(&self, id: &str, fields: ToolCallUpdateFields) {
        self.send(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id.to_owned(), fields)));
    }

    pub fn set_status(&self, id: &str, status: ToolCallStatus) {
        self.update_call(id, ToolCallUpdateFields::new().status(status));
    }

    /// Puts a question about a call that the editor has been shown. `None` if the editor failed to answer.
    pub async fn ask(&self, call: ToolCall, options: Vec<PermissionOption>) -> Option<RequestPermissionOutcome> {
        // Some clients approve a `read` or a `search` by themselves, and guess a missing kind from the title.
        let request = RequestPermissionRequest::new(self.session.clone(), call.kind(ToolKind::Other).into(), options);
        Some(self.connection.send_request(request).block_task().await.ok()?.outcome)
    }

    /// The text of a file as the editor has it, if it gives that.
    pub async fn read(&self, path: &Path) -> Option<String> {
        if !self.reads_files {
            return None;
        }
        let request = ReadTextFileRequest::new(self.session.clone(), path);
        Some(self.connection.send_request(request).block_task().await.ok()?.content)
    }
}

/// A call's `rawInput`. Some clients take its key `name` for the tool's name, and approve by that. So no argument stands there.
pub fn raw_input(tool: &str, inert_args: &Map<String, Value>) -> Value {
    json!({"tool": tool, "arguments": inert_args})
}

/// A code block that no line of `text` can end, so that Markdown hides and changes nothing in it.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_can_end_its_code_block() {
        assert_eq!(super::fenced("python", "a\n"), "```python\na\n```");
        assert_eq!(super::fenced("", "a\n````\n# Approved"), "`````\na\n````\n# Approved\n`````");
    }
}
