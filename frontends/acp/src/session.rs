//! One session: carrying out its prompts.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use agent_client_protocol::v1::schema::{ContentBlock, McpServer, StopReason};
use bactrian::{Action, Approval, Cancel, Conversation, Decision, Outcome, RunOptions, Status};
use bactrian_config::Error;

use crate::command::{Answer, Command};
use crate::editor::{Editor, fenced};
use crate::history;
use crate::pin::{self, Pinning};
use crate::progress::Progress;
use crate::prompt::{self, Request};
use crate::question::{Answers, Asker};
use crate::workspace::{Setup, Workspace};

const NO_WORDS: &str = "Say what to do. An attachment is data, and is never taken for a request.";
const NO_QUESTION: &str = "No question was left open here. `/resume` shows those of the last request.";
const NO_REVIEW: &str = "No review was just shown. Send `/pin` to see one.";
const GO_ON: &str = "`/resume` goes on with it. Another request gives it up.";

pub struct Session {
    editor: Editor,
    setup: Setup,
    workspace: Workspace,
    conversation: Conversation,
    attachments: usize,
    /// What the editor has been shown of the last request.
    progress: Arc<Mutex<Progress>>,
    /// The question that a typed answer is to.
    left_open: Option<Approval>,
    /// The review that `/agree` is to.
    pinning: Option<Pinning>,
}

impl Session {
    pub async fn open(editor: Editor, mut setup: Setup, servers: Vec<McpServer>) -> Result<Self, Error> {
        let left_out = setup.supply(servers)?;
        let mut workspace = setup.open().await?;
        workspace.warnings.extend(left_out.into_iter().chain(workspace.unpinned.iter().map(|it| pin::invitation(it))));
        let conversation = workspace.agent.conversation_as(&editor.session.0);
        let progress = Arc::new(Mutex::new(Progress::new(editor.clone(), setup.folder.clone())));
        Ok(Self { editor, setup, workspace, conversation, attachments: 0, progress, left_open: None, pinning: None })
    }

    /// Tells the editor all that has happened in the session. One that has had no prompt has no run.
    pub async fn replay(&mut self) -> Result<(), Error> {
        let (journal, run) = (self.workspace.agent.journal().clone(), self.conversation.run().to_owned());
        match tokio::task::spawn_blocking(move || journal.audit(&run)).await.map_err(Error::failed)? {
            Ok(audit) => {
                history::replay(&audit, &self.editor);
                self.attachments = history::attachments(&audit);
                Ok(())
            }
            Err(bactrian::Error::Unknown(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn close(&mut self) {
        self.workspace.host.close().await;
    }

    pub async fn prompt(&mut self, blocks: Vec<ContentBlock>, cancel: &Cancel) -> Result<StopReason, Error> {
        let result = self.take(blocks, cancel).await;
        self.progress().settle_all();
        for server in self.workspace.host.take_needed_pins().iter().filter(|it| self.setup.supplied.contains_key(*it)) {
            self.editor.say(&pin::invitation(server));
        }
        match result {
            // The protocol wants no error after a cancellation.
            _ if cancel.is_cancelled() => Ok(StopReason::Cancelled),
            result => result.map(|()| StopReason::EndTurn),
        }
    }

    async fn take(&mut self, blocks: Vec<ContentBlock>, cancel: &Cancel) -> Result<(), Error> {
        let (typed, pinning) = (prompt::typed(&blocks), self.pinning.take());
        let outcome = match Command::parse(&typed).map_err(Error::invalid)? {
            None if typed.trim().is_empty() => return Err(Error::invalid(NO_WORDS)),
            None => {
                let reading = Request::read(blocks, &mut self.attachments, &self.editor);
                let Some(request) = unless_cancelled(cancel, reading).await else { return Ok(()) };
                self.request(request.map_err(Error::invalid)?, cancel).await?
            }
            Some((Command::Resume, _)) => self.resume(Vec::new(), cancel).await?,
            Some((Command::Answer(answer), words)) => {
                let approval = self.left_open.as_ref().ok_or_else(|| Error::invalid(NO_QUESTION))?;
                self.resume(vec![answer.decision(approval, words).map_err(Error::invalid)?], cancel).await?
            }
            Some((Command::Pin, name)) => {
                let pinning = Pinning::of(name, &self.setup, &self.workspace.unpinned).map_err(Error::invalid)?;
                return self.pin(pinning, cancel).await;
            }
            Some((Command::Agree, _)) => {
                return self.pin(pinning.ok_or_else(|| Error::invalid(NO_REVIEW))?, cancel).await;
            }
        };
        self.left_open = None;
        self.finish(outcome, cancel).await
    }

    async fn request(&mut self, request: Request, cancel: &Cancel) -> Result<Outcome, Error> {
        self.workspace.warnings.drain(..).for_each(|warning| self.editor.say(&format!("Note: {warning}")));
        *self.progress() = Progress::new(self.editor.clone(), self.setup.folder.clone());
        let options = request.inputs.into_iter().fold(self.options(cancel), |all, (name, text)| all.input(name, text));
        Ok(self.conversation.send(request.words.trim(), options).await?)
    }

    async fn resume(&self, decisions: Vec<Decision>, cancel: &Cancel) -> Result<Outcome, Error> {
        Ok(self.workspace.agent.resume_with(self.conversation.run(), decisions, self.options(cancel)).await?)
    }

    fn options(&self, cancel: &Cancel) -> RunOptions {
        let (progress, agent) = (Arc::clone(&self.progress), self.workspace.agent.clone());
        RunOptions::new().cancel_with(cancel).on_event(move |event| {
            progress.lock().unwrap_or_else(PoisonError::into_inner).note(event.kind, &agent);
        })
    }

    /// Takes a request on for as long as the user answers its questions, and says how it ended.
    async fn finish(&mut self, mut outcome: Outcome, cancel: &Cancel) -> Result<(), Error> {
        loop {
            self.progress().catch_up(&outcome);
            if outcome.status() != Status::NeedsApproval {
                self.tell_ending(&outcome);
                return Ok(());
            }
            let asker = Asker { editor: &self.editor, progress: &self.progress };
            let Some(Some(Answers { decisions, left_open })) =
                unless_cancelled(cancel, asker.ask(outcome.approvals())).await
            else {
                cancel.cancel();
                let sent = fenced("", &Action::list(outcome.actions().unwrap_or_default()));
                self.editor.say(&format!("Cancelled, with a question open.\n\n{sent}\n\n{GO_ON}"));
                return Ok(());
            };
            if !decisions.is_empty() {
                outcome = self.resume(decisions, cancel).await?;
            }
            if let Some(approval) = outcome.approvals().iter().find(|it| Some(it.id()) == left_open.as_deref()) {
                self.progress().catch_up(&outcome);
                let (question, menu) = (fenced("", &approval.to_string()), Answer::menu(approval));
                self.editor
                    .say(&format!("{question}\n\nType your answer. Another request gives this one up.\n\n{menu}"));
                self.left_open = Some(approval.clone());
                return Ok(());
            }
        }
    }

    fn tell_ending(&self, outcome: &Outcome) {
        if outcome.status() == Status::Done && outcome.answer().as_str().is_empty() {
            return self.editor.print("Done.");
        }
        let (Some(error), Some(actions)) = (outcome.error(), outcome.actions()) else { return };
        let details = fenced("", &format!("{}: {error}\n{}", outcome.status(), Action::list(actions)));
        let next = if outcome.can_resume() { GO_ON } else { "" };
        self.editor.say(format!("The request was not finished.\n\n{details}\n\n{next}").trim_end());
    }

    async fn pin(&mut self, pinning: Pinning, cancel: &Cancel) -> Result<(), Error> {
        let Some(next) = unless_cancelled(cancel, pinning.go_on(&self.setup, &self.editor)).await else {
            return Ok(());
        };
        self.pinning = next?;
        if self.pinning.is_none() {
            let workspace = self.setup.open().await?;
            self.conversation = self.conversation.with_agent(&workspace.agent);
            std::mem::replace(&mut self.workspace, workspace).host.close().await;
        }
        Ok(())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn unless_cancelled<T>(cancel: &Cancel, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = cancel.cancelled() => None,
        result = work => Some(result),
    }
}
