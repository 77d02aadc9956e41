//! Why a standard rule asks, in plain words.

use bactrian_label::{Identity, Parties, clip};

use crate::Call;
use crate::call::audience::Audience;
use crate::call::facts::{Part, Subject};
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
        StandardRule::UntrustedArgument => format!("{subject} was written {}", by(part.sensitive.authors())),
        StandardRule::SteeredAction => format!("{subject} was influenced {}", by(part.sensitive.influencers())),
        StandardRule::UntrustedLink if !audience.is_outward() => format!(
            "{subject} holds a made-up link or an image, which could send private data to a stranger when you open it, \
             and was written {}",
            by(part.label.authors())
        ),
        StandardRule::UntrustedLink => format!("{subject} holds a link and was written {}", by(part.label.authors())),
        StandardRule::PrivateData => {
            let origin = part.label.readers().map(|readers| readers.1.to_string()).unwrap_or_default();
            let outsider = audience.outsider(&part.label).filter(|_| !audience.public);
            let who = outsider.map_or("anyone could see it".to_owned(), |who| format!("{who} may not read it"));
            format!("{subject} depends on private data, such as {origin}, and {who}")
        }
    }
}

/// `by bob@corp.example, in m1 from office.list_emails`.
fn by(parties: Option<&Parties>) -> String {
    let named = parties.into_iter().flat_map(Parties::named).map(|(who, origin)| match who {
        Identity::Tool(_) | Identity::Unknown => format!("by someone untrusted, in {origin}"),
        Identity::Name(_) | Identity::Account(_) => format!("by \"{who}\", in {origin}"),
        who => format!("by {who}, in {origin}"),
    });
    let others = parties.is_some_and(Parties::has_others).then(|| "and by others".to_owned());
    named.chain(others).collect::<Vec<_>>().join("; ")
}
