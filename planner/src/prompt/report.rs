//! Telling the planner how far a plan got.

use std::fmt::{self, Write};

use bactrian_graph::Exception;

use super::{EffectLine, Progress, Seen, Share, StopReason};

/// What the planner is asked for after a plan of the same request.
pub(super) const GO_ON: &str = "Write the next plan for this request. It goes on from where that one stopped: what was \
printed stays in the answer, and what was sent must not be sent again. Do only what is left, and do not fail in the \
same way again. Define again any function, class or import that you need. If there is no way, call `give_up`.";

/// `progress` in words. `source` is its plan.
pub(super) fn report(source: &str, progress: &Progress) -> String {
    let mut text = match progress.stop {
        None => "That plan ran to its end, but the user skipped some of its calls.".to_owned(),
        Some((_, line)) if progress.words.is_some() => {
            format!("The user rejected a call of that plan, so it stopped {}", place(source, line))
        }
        Some((reason, line)) => format!("{} {}", stopped(reason), place(source, line)),
    };
    if matches!(progress.stop, Some((StopReason::Raised(class), _)) if class != Exception::GiveUp) {
        text += "\nYou cannot be shown the error's text.";
    }
    for seen in &progress.seen {
        let _ = write!(text, "\n{seen}");
    }
    if progress.seen.iter().any(|seen| seen.value.is_none()) {
        text +=
            "\nAn outsider may have affected what is not shown, so only `extract`, `choose` or `explore` can read it.";
    }
    if !progress.effects.is_empty() {
        text += "\nIts calls that change or send something:";
    }
    for effect in &progress.effects {
        let _ = write!(text, "\n- {} {}", fate(effect), place(source, effect.line));
    }
    if let Some(words) = &progress.words {
        let _ = write!(text, "\nThe user says what to do instead, which comes before the request:\n{words}");
    }
    text
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "{} = {value}", self.name),
            None => write!(f, "{}: {}, not shown", self.name, self.ty),
        }
    }
}

fn stopped(reason: StopReason) -> String {
    match reason {
        StopReason::Raised(Exception::GiveUp) => "That plan gave up".to_owned(),
        StopReason::Raised(class) => format!("That plan raised {class}"),
        StopReason::Looked => "That plan stopped to look".to_owned(),
        StopReason::Unbound => "That plan read a variable that had not been given a value,".to_owned(),
        StopReason::Skipped => "That plan ended because the user skipped the call".to_owned(),
        StopReason::Refused => "A call of that plan was refused, so it stopped".to_owned(),
        StopReason::Interrupted => "That plan was cut short".to_owned(),
    }
}

fn fate(effect: &EffectLine) -> String {
    let facts = [
        (effect.sent == Share::All, "all sent"),
        (effect.sent == Share::Some, "some sent, but perhaps not all"),
        (effect.failed, "answered with an error"),
        (effect.skipped, "skipped by the user"),
        (effect.unknown, "sent with no answer, so it may have happened"),
    ];
    let holding: Vec<_> = facts.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words).collect();
    if holding.is_empty() { "none sent,".to_owned() } else { format!("{},", holding.join("; ")) }
}

/// Models count lines badly, so the line is quoted too.
pub(super) fn place(source: &str, line: u32) -> String {
    let text = source.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
    format!("at line {line}: {}", text.trim().chars().take(200).collect::<String>())
}
