//! The sentence that a question leads with: what will happen, and why it asks.

use bactrian_policy::{Effect, Reason};
use indexmap::IndexSet;

use crate::journal::{Question, rules};

/// How many recipients or arguments a sentence names.
const MOST_NAMED: usize = 3;
const LONGEST_NAME: usize = 80;
/// Of the rules that ask, the sentence gives the first here: the one that a user would least want to miss.
const BY_WEIGHT: [&str; 14] = [
    "unknown-outcome",
    "repeated-effect",
    "changed-file",
    "skipped-call",
    "after-skip",
    "untrusted-request",
    "private-data",
    "symbolic-link",
    "untrusted-argument",
    "steered-action",
    "untrusted-link",
    "unreviewed-tool",
    "small-planner",
    "confirm-all",
];

/// About calls of one tool that the same rules ask about. It is one line, and holds data.
pub(super) fn of(questions: &[&Question]) -> String {
    let Some(first) = questions.first() else { return String::new() };
    let tool = match &first.server {
        Some(server) => format!("{}, on the server {server},", first.tool),
        None => first.tool.clone(),
    };
    let (what, why) = (what(first, questions), why(&first.reasons));
    let sentence = match questions.len() {
        1 => format!("{tool} will {what}, and asks because {why}."),
        count => format!("{count} calls of {tool} will each {what}, and ask because {why}."),
    };
    sentence.replace('\n', "\\n")
}

fn what(first: &Question, questions: &[&Question]) -> String {
    if rules(&first.reasons).contains(&"untrusted-request") {
        return "carry out a text as your own request".into();
    }
    let Some(about) = &first.about else { return "be called".into() };
    let audience = questions.iter().filter_map(|question| question.about.as_ref()).flat_map(|about| &about.audience);
    let audience = named(audience.map(String::as_str), |who| match who {
        "anyone" => who.into(),
        _ => format!("{who:?}"),
    });
    let action = match about.effect {
        None => return "be called, with effects that are not known".into(),
        Some(Effect::Read) if about.has_paths => "read a file",
        Some(Effect::Read) => "read something",
        Some(Effect::Critical) if about.has_paths => "make a critical change to a file",
        Some(Effect::Critical) => "do something critical",
        Some(_) if about.has_paths => "change a file",
        Some(_) if audience.is_some() => "send something",
        Some(_) => "change something",
    };
    match audience {
        Some(audience) => format!("{action}, in sight of {audience}"),
        None => action.into(),
    }
}

fn why(reasons: &[Reason]) -> String {
    // Any other rule is the operator's or a critic's, or gives its own words for another cause.
    let weight = |reason: &&Reason| BY_WEIGHT.iter().position(|rule| *rule == reason.rule).unwrap_or(11);
    let Some(main) = reasons.iter().min_by_key(weight) else { return "a rule says so".into() };
    let arguments = reasons.iter().filter(|it| it.rule == main.rule).filter_map(|it| it.argument.as_deref());
    let arguments = named(arguments, |name| format!("`{name}`"));
    let subject = |otherwise: &str| arguments.clone().unwrap_or_else(|| otherwise.into());
    match main.rule.as_str() {
        "unknown-outcome" => "it was sent and got no answer, so it may have happened".into(),
        "repeated-effect" => "an earlier plan has sent this call or one like it".into(),
        "changed-file" => "the file has changed since you were first asked".into(),
        "skipped-call" => "you turned it down before".into(),
        "after-skip" => "it may count on a call that you skipped".into(),
        "untrusted-request" => "that text is data, which you did not type".into(),
        "private-data" => format!("{} could give away private data", subject("making the call")),
        "symbolic-link" => format!("{} leads through a symbolic link", subject("its path")),
        "untrusted-argument" => format!("someone untrusted could have written {}", subject("an argument")),
        "steered-action" => format!("someone untrusted had a say in {}", subject("whether it happens")),
        "untrusted-link" => format!("someone untrusted could have put a link in {}", subject("it")),
        "unreviewed-tool" => "the tool has no contract".into(),
        "small-planner" => "a small model wrote the plan".into(),
        "confirm-all" => "every call needs your confirmation".into(),
        _ => main.why.for_terminal().trim_end_matches('.').into(),
    }
}

/// `a`, `a and b`, or `a, b, c and 2 more`.
fn named<'a>(names: impl Iterator<Item = &'a str>, spell: impl Fn(&str) -> String) -> Option<String> {
    let names: IndexSet<_> = names.collect();
    let mut words: Vec<_> = names.iter().take(MOST_NAMED).map(|name| spell(&cut(name, LONGEST_NAME))).collect();
    if names.len() > MOST_NAMED {
        words.push(format!("{} more", names.len() - MOST_NAMED));
    }
    let last = words.pop()?;
    Some(if words.is_empty() { last } else { format!("{} and {last}", words.join(", ")) })
}

/// The text, or its start and an ellipsis.
pub(crate) fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text.split_at(end).0),
        None => text.into(),
    }
}
