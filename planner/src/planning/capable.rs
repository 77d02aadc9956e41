//! The prompt for a model that writes Python well.

use bactrian_model::{Format, Message, Request};

use super::interface::Interface;
use super::names::{joined, quoted};
use super::reply::fenced;
use super::stubs::stubs;
use super::{Briefing, Exchange, Task};

pub(super) const GUIDE: &str = include_str!("guide.md");

/// How many earlier turns are shown. The variables of all of them are.
const TURNS: usize = 50;

pub(super) struct CapablePrompt {
    /// The same bytes for every task, with what varies least first, so that providers cache it.
    system: String,
}

impl CapablePrompt {
    pub fn new(interface: &Interface, briefing: &Briefing) -> Self {
        let tools =
            if interface.signatures.is_empty() { "There are none.".to_owned() } else { fenced(&stubs(interface)) };
        // A checkout may have given the file Windows line ends.
        let mut system = format!("{}\n\n# Tools\n\n{tools}\n", joined(GUIDE.lines(), "\n"));
        if let Some(user) = &briefing.user {
            system += &format!("\n# The user\n\nThe user, who says \"I\" and \"me\", is {}.\n", quoted(user));
        }
        if let Some(instructions) = &briefing.instructions {
            system += &format!("\n# The operator's instructions\n\n{}\n", instructions.trim());
        }
        Self { system }
    }

    pub fn request(&self, task: &Task<'_>) -> Request {
        let mut messages = vec![Message::system(&self.system)];
        for Exchange { request, source } in task.earlier.iter().skip(task.earlier.len().saturating_sub(TURNS)) {
            let reply =
                source.as_deref().map_or_else(|| "That request was not carried out in full.".to_owned(), fenced);
            messages.extend([Message::user(request), Message::assistant(reply)]);
        }
        messages.push(Message::user(last_turn(task)));
        Request::new(messages, Format::Text)
    }
}

fn last_turn(task: &Task<'_>) -> String {
    if task.variables.is_empty() {
        return task.request.to_owned();
    }
    let declarations = task.variables.iter().map(|variable| {
        let remark = if variable.name == "last_answer" { "  # what the last plan printed" } else { "" };
        format!("{}: {}{remark}", variable.name, variable.ty)
    });
    let declarations = fenced(&joined(declarations, "\n"));
    format!("Earlier plans have run, and left these variables for this one:\n{declarations}\n\n{}", task.request)
}
