//! Why a standard rule asks, in plain words.

use bactrian_label::clip;

use super::authors::{who_had_a_say, who_influenced};
use crate::Call;
use crate::call::audience::Audience;
use crate::call::facts::{Part, Subject};
use crate::contract::Effect;
use crate::contract::file::Match;
use crate::contract::party_spec::PartySpec;
use crate::rules::standard::StandardRule;

/// Why `rule` asks about `part`. The text holds data, so it must be made inert.
pub(crate) fn explain(rule: StandardRule, part: &Part, call: &Call, audience: &Audience) -> String {
    let subject = match part.subject {
        Subject::Control => "whether this call happens".to_owned(),
        Subject::Argument(name) => format!("`{}`", clip(name, 80)),
        Subject::Object(name) => format!("what `{name}` discloses"),
        Subject::Store(name) => format!("the store `{name}`"),
    };
    match rule {
        StandardRule::ConfirmAll => "every call needs your confirmation".to_owned(),
        StandardRule::UnreviewedTool => format!("{} has no contract, so nobody has said what it does", call.tool()),
        StandardRule::SteeredAction if matches!(part.subject, Subject::Control) => {
            format!("{}{subject} {}", protection(call), who_influenced(part.sensitive.influencers()))
        }
        StandardRule::UntrustedArgument | StandardRule::SteeredAction => {
            format!("{}{subject} {}", protection(call), who_had_a_say(&part.sensitive))
        }
        StandardRule::UntrustedLink if !audience.is_outward() => format!(
            "{subject} holds a made-up link or an image, which could send private data to a stranger when you open it, \
             and {}",
            who_had_a_say(&part.label)
        ),
        StandardRule::UntrustedLink => format!("{subject} holds a link and {}", who_had_a_say(&part.label)),
        StandardRule::UntrustedCode => untrusted_code(call),
        StandardRule::PrivateData => {
            let origin = part.label.readers().map(|readers| readers.1.to_string()).unwrap_or_default();
            let who = match audience.outsider(&part.label) {
                Some(who) if !audience.public => format!("{who} may not read it"),
                _ => why_public(call),
            };
            format!("{subject} depends on private data, such as {origin}, and {who}")
        }
    }
}

/// Who had a say in the files that a call could run, and how to say that they have been checked.
fn untrusted_code(call: &Call) -> String {
    let mut why = format!("{} runs code with your rights", call.tool());
    for (store, label) in call.untrusted_code.iter().flatten() {
        let who = who_had_a_say(label);
        why += &format!(
            ", and text in the store `{store}` {who} (once you have checked it, `bactrian stores clear {store}`)"
        );
    }
    why
}

/// An audience counts as anyone if the contract says so, and also where nobody knows it.
fn why_public(call: &Call) -> String {
    match &call.compiled.audience {
        None => format!("nobody has said who sees a call of {}", call.tool()),
        Some(specs) if specs.contains(&PartySpec::Anyone) => "anyone could see it".to_owned(),
        Some(specs) if specs.iter().any(|spec| matches!(spec, PartySpec::ReadersOf(_))) => {
            "this run does not know all who can read where it goes".to_owned()
        }
        Some(_) => "its recipient is not one that Bactrian can read with certainty".to_owned(),
    }
}

/// `package.json is a protected file, and `, if the contract is stricter for one of the call's paths than for others.
fn protection(call: &Call) -> String {
    for when in &call.tool.0.overrides {
        let is_stricter = when.written.effect == Some(Effect::Critical) || when.compiled.audience.is_some();
        if !is_stricter || when.matches(&call.args, &call.paths) == Match::No {
            continue;
        }
        for condition in &when.conditions {
            let values = condition.argument.select(&call.args).values;
            let mut paths = call.paths.iter().filter(|path| values.iter().any(|value| **value == path.real.path));
            if let Some(path) = paths.find(|path| condition.patterns.may_match(path)) {
                let name = path.real.path.rsplit(std::path::is_separator).next().unwrap_or_default();
                return format!("{} is a protected file, and ", clip(name, 80));
            }
        }
    }
    String::new()
}
