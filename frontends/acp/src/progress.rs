//! One request's events, as updates for the editor.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    SessionUpdate, ToolCall, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use bactrian::journal::Returned;
use bactrian::{Agent, Approval, EventKind, Outcome, Status};

use crate::diff::Differ;
use crate::editor::{Editor, fenced, raw_input};
use crate::steps::Steps;

pub struct Progress {
    editor: Editor,
    differ: Differ,
    steps: Steps,
    /// The answer so far, and the number of events that it came in. A resume prints from the start again.
    printed: String,
    pieces: usize,
    /// The call of each question, by the question's id.
    asked: HashMap<String, String>,
    /// Each call that the editor has been shown, with the diff that is to stay under it.
    shown: HashMap<String, Vec<ToolCallContent>>,
    /// Those of them that have no result.
    unsettled: HashSet<String>,
    notices: HashSet<String>,
}

impl Progress {
    pub fn new(editor: Editor, folder: PathBuf) -> Self {
        let (steps, printed, pieces, asked, shown, unsettled, notices) = Default::default();
        Self { editor, differ: Differ::new(folder), steps, printed, pieces, asked, shown, unsettled, notices }
    }

    pub fn note(&mut self, event: EventKind, agent: &Agent) {
        let before = self.steps.statuses();
        match event {
            EventKind::Plan { source, .. } => {
                self.editor.think(&fenced("python", source.as_ref()));
                self.steps = Steps::of(source.as_ref(), agent.catalogue());
                return self.editor.send(self.steps.update());
            }
            EventKind::PlanFailed { error, .. } => {
                self.editor.think(&format!("The plan failed:\n{}", fenced("", error.as_ref())));
            }
            EventKind::Call { id, tool, line, effect, args, inert_args, .. } => {
                let mut diff = self.differ.call(&id, &tool, &args);
                if diff.is_empty() {
                    diff = self.shown.get(&id).cloned().unwrap_or_default();
                }
                let call = ToolCall::new(id, &*tool).kind(kind(effect, !diff.is_empty())).content(diff.clone());
                self.show(call.status(ToolCallStatus::InProgress).raw_input(raw_input(&tool, &inert_args)), diff);
                if effect {
                    self.steps.come_to(line);
                }
                self.steps.call(line, &tool);
            }
            EventKind::Result { id, tool, line, status, text, .. } => {
                let mut content = self.shown.get_mut(&*id).map(std::mem::take).unwrap_or_default();
                content.push(fenced("", text.as_ref()).into());
                let fields = ToolCallUpdateFields::new();
                self.editor.update_call(&id, fields.status(call_status(status)).content(content));
                self.unsettled.remove(&*id);
                self.differ.result(&id, status == Returned::Result);
                self.steps.result(line, &tool, status == Returned::Result);
            }
            EventKind::Extracting { line, .. } => self.steps.extract(line),
            EventKind::Printed { index, text, .. } if index >= self.pieces => {
                self.editor.print(&text);
                self.printed += &text;
                self.pieces = index + 1;
            }
            EventKind::Question { call, approval, .. } => {
                self.asked.extend(call.map(|call| (approval.id().into(), call)));
                if let Some(line) = approval.line() {
                    self.steps.come_to(line);
                    self.steps.result(line, approval.tool(), false);
                }
            }
            EventKind::Ended { status, .. } => self.steps.stop(status == Status::Done),
            _ => {}
        }
        if self.steps.statuses() != before {
            self.editor.send(self.steps.update());
        }
    }

    /// Shows a call, or shows it anew. `lasting` stays under it when its result comes.
    pub fn show(&mut self, call: ToolCall, lasting: Vec<ToolCallContent>) {
        let id = call.tool_call_id.to_string();
        self.unsettled.insert(id.clone());
        self.editor.send(match self.shown.insert(id, lasting) {
            Some(_) => SessionUpdate::ToolCallUpdate(ToolCallUpdate::from(call)),
            None => SessionUpdate::ToolCall(call),
        });
    }

    /// The id under which a question's call is shown.
    pub fn call_of(&self, approval: &Approval) -> String {
        self.asked.get(approval.id()).map_or(approval.id(), String::as_str).to_owned()
    }

    pub fn settle(&mut self, id: &str, status: ToolCallStatus) {
        self.unsettled.remove(id);
        self.editor.set_status(id, status);
    }

    /// Marks the calls that were asked about and not sent.
    pub fn settle_all(&mut self) {
        self.unsettled.drain().for_each(|id| self.editor.set_status(&id, ToolCallStatus::Failed));
    }

    /// Sends what no event has brought of an outcome's answer, and the notices that are new.
    pub fn catch_up(&mut self, outcome: &Outcome) {
        if let Some(rest) = outcome.answer().as_str().strip_prefix(&self.printed) {
            self.editor.print(rest);
            self.printed += rest;
        }
        for notice in outcome.notices().iter().filter(|notice| self.notices.insert(notice.to_string())) {
            // A notice may end by pointing to a key of `--json`, which an editor does not have.
            self.editor.say(&format!("Note: {}", notice.split(" `exact` ").next().unwrap_or(notice)));
        }
    }
}

pub fn kind(is_effect: bool, has_diff: bool) -> ToolKind {
    match (is_effect, has_diff) {
        (false, _) => ToolKind::Read,
        (true, true) => ToolKind::Edit,
        (true, false) => ToolKind::Other,
    }
}

pub fn call_status(returned: Returned) -> ToolCallStatus {
    if returned == Returned::Result { ToolCallStatus::Completed } else { ToolCallStatus::Failed }
}
