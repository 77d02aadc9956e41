//! Who had a say in a value, in plain words. It tells those who wrote it from those who only swayed a choice.

use bactrian_label::{DataOrigin, Identity, Label, Parties};

use crate::contract::stores::STORE_ORIGIN;
use crate::{Inert, Policy};

type Party<'a> = (&'a Identity, &'a DataOrigin);

impl Policy {
    /// Why `follow` asks about a text with this label.
    pub fn explain_endorsement(&self, text: &Label) -> Inert {
        let source = if text.has_untrusted_influencer() { who_had_a_say(text) } else { "is data".to_owned() };
        self.inert(&format!(
            "this text {source}; if you approve, it is planned and carried out as a request of your own"
        ))
    }
}

/// `was written by bob@corp.example, in m1 from office.list_emails`, and then who else had a say.
pub(super) fn who_had_a_say(label: &Label) -> String {
    let (mut writers, mut choosers, mut pickers) = (Vec::new(), Vec::new(), Vec::new());
    if let Some(authors) = label.authors() {
        (choosers, writers) = authors.named().partition(|(who, _)| authors.only_chose(who));
    }
    for party in label.influencers().into_iter().flat_map(Parties::named) {
        if writers.iter().chain(&choosers).all(|(who, _)| *who != party.0) {
            pickers.push(party);
        }
    }
    let groups =
        [("written", writers), ("computed from choices made", choosers), ("picked, but not written,", pickers)];
    let mut clauses = Vec::new();
    for (how, parties) in groups {
        clauses.extend(clause(how, parties, clauses.is_empty()));
    }
    let others = if label.influencers().is_some_and(Parties::has_others) { "; and others had a say" } else { "" };
    clauses.join("; and ") + others
}

/// `was influenced by eve@mail.example, in m2 from office.list_emails`.
pub(super) fn who_influenced(influencers: Option<&Parties>) -> String {
    let named = influencers.into_iter().flat_map(Parties::named).collect();
    let others = if influencers.is_some_and(Parties::has_others) { "; and by others" } else { "" };
    clause("influenced", named, true).unwrap_or_default() + others
}

/// A store with no key has one label for all its entries, so its writers may never have touched this one. They are
/// named only where nobody else explains the question.
fn clause(how: &str, parties: Vec<Party>, is_first: bool) -> Option<String> {
    let (stored, direct): (Vec<_>, _) =
        parties.into_iter().partition(|(_, at)| at.to_string().starts_with(STORE_ORIGIN));
    if !direct.is_empty() {
        return Some(format!("was {how} {}", by(&direct)));
    }
    (is_first && !stored.is_empty()).then(|| format!("may have been {how} {}", by(&stored)))
}

fn by(parties: &[Party]) -> String {
    let named = parties.iter().map(|(who, origin)| match who {
        Identity::Tool(_) | Identity::Unknown => format!("by someone untrusted, in {origin}"),
        Identity::Name(_) | Identity::Account(_) => format!("by \"{who}\", in {origin}"),
        who => format!("by {who}, in {origin}"),
    });
    let mut named: Vec<_> = named.collect();
    named.dedup();
    named.join("; ")
}
