//! A run's questions, put to the user on a terminal.

use bactrian::{Approval, Decision};
use bactrian_mcp::Terminal;

/// What the user said to the questions of one pause.
pub struct Answers {
    pub decisions: Vec<Decision>,
    /// Whether the remaining questions are to stay open.
    pub later: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum MenuChoice {
    Approve,
    Happened,
    Skip,
    Reject,
    Later,
}

const CHOICES: [(&str, MenuChoice); 5] = [
    ("approve", MenuChoice::Approve),
    ("happened", MenuChoice::Happened),
    ("skip", MenuChoice::Skip),
    ("reject", MenuChoice::Reject),
    ("later", MenuChoice::Later),
];

/// Asks in program order. Ctrl-C or the end of input gives `None`, and then no answer counts.
pub async fn ask(terminal: &impl Terminal, approvals: &[Approval]) -> Option<Answers> {
    let mut decisions = Vec::new();
    for (approval, number) in approvals.iter().zip(1..) {
        let heading = format!("\nQuestion {number} of {}: {}\n", approvals.len(), approval.for_terminal());
        let choice = choose(terminal, heading, approval.may_have_happened()).await?;
        let id = approval.id();
        decisions.push(match choice {
            MenuChoice::Approve => Decision::approve(id),
            MenuChoice::Happened => Decision::happened(id),
            MenuChoice::Skip => Decision::skip(id),
            MenuChoice::Reject => Decision::reject(id),
            MenuChoice::Later => return Some(Answers { decisions, later: true }),
        });
        // The run may now never come to the other calls.
        if matches!(choice, MenuChoice::Skip | MenuChoice::Reject) {
            break;
        }
    }
    Some(Answers { decisions, later: false })
}

/// There is no default, so Enter alone decides nothing.
async fn choose(terminal: &impl Terminal, heading: String, may_have_happened: bool) -> Option<MenuChoice> {
    let menu = if may_have_happened {
        "[a]pprove sending it again, say that it [h]appened, [s]kip, [r]eject or decide [l]ater? "
    } else {
        "[a]pprove, [s]kip, [r]eject or decide [l]ater? "
    };
    let mut prompt = heading + menu;
    loop {
        let typed = terminal.ask(&prompt).await?.trim().to_lowercase();
        let mut offered = CHOICES.iter().filter(|(_, choice)| may_have_happened || *choice != MenuChoice::Happened);
        match offered.find(|(word, _)| *word == typed || (typed.len() == 1 && word.starts_with(&typed))) {
            Some((_, choice)) => return Some(*choice),
            None => prompt = format!("Type one of the letters in brackets.\n{menu}"),
        }
    }
}
