//! A pause's questions, as permission requests.
//!
//! A client may pick an option by its kind alone, or remember an answer. So a request has one option that allows, which covers
//! just the calls that it shows, and never one of the kind `allow_always`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, ToolCall, ToolCallContent, ToolCallStatus,
};
use bactrian::{Approval, Batch, Decision, inert};
use indexmap::IndexMap;

use crate::diff;
use crate::editor::{Editor, fenced, raw_input};
use crate::progress::Progress;

/// More questions of one kind are put as one table.
const MOST_SINGLY: usize = 3;

/// What the user said to the questions of one pause.
#[derive(Default)]
pub struct Answers {
    pub decisions: Vec<Decision>,
    /// The id of the question that is to be answered in the chat.
    pub left_open: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Approve,
    Reject,
    Skip,
    OneByOne,
    Later,
    Cancelled,
}

pub struct Asker<'a> {
    pub editor: &'a Editor,
    pub progress: &'a Mutex<Progress>,
}

impl Asker<'_> {
    /// `None` if the editor has cancelled, and then no answer counts.
    pub async fn ask(&self, approvals: &[Approval]) -> Option<Answers> {
        // A client may approve by a tool's name, so a table holds the calls of one tool.
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for approval in approvals {
            groups.entry((approval.tool(), approval.rules())).or_default().push(approval.clone());
        }
        let mut answers = Answers::default();
        for approval in approvals {
            let kind = (approval.tool(), approval.rules());
            let Some(group) = groups.get_mut(&kind) else { continue };
            let (table, mut choice) = (std::mem::take(group), Choice::OneByOne);
            if must_be_typed(approval) {
                choice = Choice::Later;
            } else if table.len() > MOST_SINGLY && Batch::new(&table).fits_table() {
                choice = self.ask_table(approval, &table).await;
                if choice == Choice::Approve {
                    answers.decisions.extend(table.iter().map(|it| Decision::approve(it.id())));
                    groups.swap_remove(&kind);
                    continue;
                }
            }
            if choice == Choice::OneByOne {
                choice = self.ask_one(approval).await;
            }
            match choice {
                Choice::Approve => answers.decisions.push(Decision::approve(approval.id())),
                Choice::Reject => answers.decisions.push(Decision::reject(approval.id())),
                Choice::Skip => answers.decisions.push(Decision::skip(approval.id())),
                Choice::Later | Choice::OneByOne => answers.left_open = Some(approval.id().into()),
                Choice::Cancelled => return None,
            }
            // After any other answer, the run may never come to the later calls.
            if choice != Choice::Approve {
                break;
            }
        }
        Some(answers)
    }

    async fn ask_one(&self, approval: &Approval) -> Choice {
        let (id, tool) = (self.progress().call_of(approval), approval.tool());
        let mut content = vec![fenced("", &approval.to_string()).into()];
        content.extend(diff::of_question(approval));
        // A client that approves by a tool's name takes that from the title, up to its first colon.
        let summary = approval.summary();
        let rest = summary.as_ref().strip_prefix(tool).unwrap_or(summary.as_ref()).trim_start_matches([',', ' ']);
        let call = ToolCall::new(id, format!("{tool}: {rest}")).content(content);
        let call = call.raw_input(raw_input(tool, &approval.inert_args()));
        self.put(call, "Approve", (Choice::Skip, "skip", "Skip")).await
    }

    async fn ask_table(&self, first: &Approval, table: &[Approval]) -> Choice {
        let (id, count) = (format!("table-{}", bactrian::new_name()), table.len());
        let mut content = vec![fenced("", inert(&Batch::new(table).table()).as_ref()).into()];
        content.extend(table.iter().flat_map(diff::of_question));
        let call = ToolCall::new(id.clone(), format!("{}: {count} calls need your approval.", first.tool()));
        let third = (Choice::OneByOne, "one-by-one", "Ask one by one");
        let choice = self.put(call.content(content), &format!("Approve all {count}"), third).await;
        if matches!(choice, Choice::Approve | Choice::OneByOne) {
            self.progress().settle(&id, ToolCallStatus::Completed);
        }
        choice
    }

    /// A client that refuses by itself takes the first option that rejects, or the last. Neither sends anything.
    async fn put(&self, call: ToolCall, approve: &str, third: (Choice, &str, &str)) -> Choice {
        let choices = [
            (Choice::Approve, "approve", approve),
            (Choice::Reject, "reject", "Reject"),
            third,
            (Choice::Later, "later", "Answer in the chat"),
        ];
        let options = choices.map(|(choice, id, name)| {
            let allows = choice == Choice::Approve;
            let kind = if allows { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
            PermissionOption::new(id.to_owned(), name, kind)
        });
        let diff = call.content.iter().filter(|part| matches!(part, ToolCallContent::Diff(_))).cloned().collect();
        self.progress().show(call.clone(), diff);
        match self.editor.ask(call, options.into()).await {
            Some(RequestPermissionOutcome::Selected(selected)) => {
                let chosen = choices.iter().find(|(_, id, _)| **id == *selected.option_id.0);
                chosen.map_or(Choice::Later, |(choice, ..)| *choice)
            }
            Some(RequestPermissionOutcome::Cancelled) => Choice::Cancelled,
            _ => Choice::Later,
        }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whoever has told their editor to approve calls has not told it to pay twice, or to take a stranger's text as their own words.
fn must_be_typed(approval: &Approval) -> bool {
    approval.may_have_happened() || approval.rules().contains(&"untrusted-request")
}
