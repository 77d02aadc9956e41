//! A run's questions, put to the user on a terminal.

mod edit;
mod menu;

use bactrian::{Approval, Batch, Decision};
use bactrian_mcp::Terminal;

use self::menu::{Menu, Typed};
use crate::describe::is_undescribed;

/// What the user said to the questions of one pause.
#[derive(Default)]
pub struct Answers {
    pub decisions: Vec<Decision>,
    /// Whether the remaining questions are to stay open.
    pub later: bool,
    /// A tool with no contract that the user wants to describe before they answer more.
    pub describe: Option<String>,
}

/// The answers to one question.
#[derive(Clone, Copy)]
enum One {
    Approve,
    Describe,
    Grant,
    Edit,
    Happened,
    Skip,
    Reject,
    Words,
    View,
    Later,
}

/// The answers to a pause with several.
#[derive(Clone, Copy)]
enum Many {
    All,
    Describe,
    Grant,
    OneByOne,
    View,
    Reject,
    Words,
    Later,
}

/// What follows from the answer to one question.
enum Step {
    Next(Decision),
    /// The run may now never come to the other calls, or not ask about them.
    Last(Decision),
    Describe,
    Later,
}

/// Ctrl-C or the end of input gives `None`, and then no answer counts.
///
/// `can_describe` says whether a contract that is written now would apply to the run.
pub async fn ask(terminal: &impl Terminal, approvals: &[Approval], can_describe: bool) -> Option<Answers> {
    let [first, _, ..] = approvals else { return one_by_one(terminal, approvals, can_describe).await };
    let undescribed = approvals.iter().find(|approval| can_describe && is_undescribed(approval));
    let batch = Batch::new(approvals);
    let menu = Menu::default()
        .with("all", "approve [a]ll", Many::All)
        .with_if(undescribed.is_some(), "describe", "[d]escribe the tools once and for all", Many::Describe)
        .with_if(!batch.grants().is_empty(), "grant", "[g]rant", Many::Grant)
        .with("one", "answer [o]ne by one", Many::OneByOne)
        .with("view", "[v]iew every row", Many::View)
        .with_numbers(approvals.len(), "type a number to see that call")
        .with("reject", "[r]eject", Many::Reject)
        .with("words", "reject with [w]ords", Many::Words)
        .with("later", "decide [l]ater", Many::Later);
    let mut heading = format!("\n{} calls need your approval.\n\n{}\n", approvals.len(), batch.screen());
    let mut is_all_shown = batch.fits_screen();
    let decisions = loop {
        match menu.ask(terminal, std::mem::take(&mut heading)).await? {
            Typed::Item(Many::All) if is_all_shown => {
                break approvals.iter().map(|approval| Decision::approve(approval.id())).collect();
            }
            // One odd call among a thousand must not be approved unseen.
            Typed::Item(Many::All) => {
                let every: Vec<_> = (0..approvals.len()).map(|index| question(approvals, index)).collect();
                let shown = if batch.fits_table() { format!("\n{}\n", batch.table()) } else { every.concat() };
                (heading, is_all_shown) = (format!("{shown}\nThose are all the calls. Answer again.\n"), true);
            }
            Typed::Item(Many::View) => {
                heading = format!("\n{}\n", batch.table());
                is_all_shown |= batch.fits_table();
            }
            Typed::Number(number) => heading = question(approvals, number - 1),
            Typed::Item(Many::Grant) => break batch.grants(),
            Typed::Item(Many::Describe) => {
                return Some(Answers { describe: undescribed.map(|it| it.tool().into()), ..Answers::default() });
            }
            Typed::Item(Many::OneByOne) => return one_by_one(terminal, approvals, can_describe).await,
            Typed::Item(Many::Reject) => break vec![Decision::reject(first.id())],
            Typed::Item(Many::Words) => match words(terminal, first).await? {
                Some(decision) => break vec![decision],
                None => continue,
            },
            Typed::Item(Many::Later) => return Some(Answers { later: true, ..Answers::default() }),
        }
    };
    Some(Answers { decisions, ..Answers::default() })
}

/// Asks in program order.
async fn one_by_one(terminal: &impl Terminal, approvals: &[Approval], can_describe: bool) -> Option<Answers> {
    let mut answers = Answers::default();
    for (index, approval) in approvals.iter().enumerate() {
        match ask_one(terminal, approval, question(approvals, index), can_describe).await? {
            Step::Next(decision) => answers.decisions.push(decision),
            Step::Last(decision) => {
                answers.decisions.push(decision);
                break;
            }
            Step::Describe => return Some(Answers { describe: Some(approval.tool().into()), ..answers }),
            Step::Later => return Some(Answers { later: true, ..answers }),
        }
    }
    Some(answers)
}

fn question(approvals: &[Approval], index: usize) -> String {
    let text = approvals.get(index).map(Approval::for_terminal).unwrap_or_default();
    match approvals.len() {
        1 => format!("\n{text}\n"),
        count => format!("\nQuestion {} of {count}: {text}\n", index + 1),
    }
}

async fn ask_one(
    terminal: &impl Terminal,
    approval: &Approval,
    mut heading: String,
    can_describe: bool,
) -> Option<Step> {
    let (id, was_sent) = (approval.id(), approval.may_have_happened());
    let menu = Menu::default()
        .with("approve", if was_sent { "[a]pprove sending it again" } else { "[a]pprove" }, One::Approve)
        .with_if(
            can_describe && is_undescribed(approval),
            "describe",
            "[d]escribe the tool once and for all",
            One::Describe,
        )
        .with_if(was_sent, "happened", "say that it [h]appened", One::Happened)
        .with_if(approval.grant().is_some(), "grant", "[g]rant", One::Grant)
        .with_if(approval.can_be_edited(), "edit", "[e]dit", One::Edit)
        .with_if(approval.diff().is_some(), "view", "[v]iew it whole", One::View)
        .with("skip", "[s]kip", One::Skip)
        .with("reject", "[r]eject", One::Reject)
        .with("words", "reject with [w]ords", One::Words)
        .with("later", "decide [l]ater", One::Later);
    loop {
        let Typed::Item(choice) = menu.ask(terminal, std::mem::take(&mut heading)).await? else { continue };
        // With no step, the menu comes again.
        let step = match choice {
            One::Approve => Some(Step::Next(Decision::approve(id))),
            One::Describe => Some(Step::Describe),
            One::Happened => Some(Step::Next(Decision::happened(id))),
            One::Grant => Some(Step::Last(Decision::grant(id))),
            One::Edit => edit::ask(terminal, approval).await?.map(Step::Last),
            One::View => {
                heading = format!("\n{}\n", approval.whole_for_terminal());
                None
            }
            One::Skip => Some(Step::Last(Decision::skip(id))),
            One::Reject => Some(Step::Last(Decision::reject(id))),
            One::Words => words(terminal, approval).await?.map(Step::Last),
            One::Later => Some(Step::Later),
        };
        if step.is_some() {
            return step;
        }
    }
}

/// An empty line gives no decision.
async fn words(terminal: &impl Terminal, approval: &Approval) -> Option<Option<Decision>> {
    let words = terminal.ask("What should be done instead? ").await?;
    Some((!words.trim().is_empty()).then(|| Decision::reject_with(approval.id(), words)))
}
