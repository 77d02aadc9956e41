//! One spelling for each party in an operator's rules.
//!
//! Cedar compares text exactly. A rule that forbids `Rival.example` would never match `rival.example`, and the mail
//! would go out. So rules see each party in canonical form, and a rule that spells one another way does not load.

use bactrian_label::{Identity, domain_name};
use serde_json::{Map, Value};

use crate::contract::party_spec::{PartyQuery, PartySpec, Reading};
use crate::{Call, Tool};

/// The arguments as rules see them: those that name the audience are in canonical form.
pub(crate) fn canonical_args(call: &Call) -> Map<String, Value> {
    let mut args = call.args().clone();
    for (name, value) in &call.labelled {
        let mut copy = None;
        for query in audience_queries(&call.tool) {
            for path in query.arguments().filter(|path| path.name == *name) {
                let copy = copy.get_or_insert_with(|| value.clone());
                copy.edit_text(&path.inside, &mut |text| *text = canonical(query.reading, text));
            }
        }
        if let Some(copy) = copy {
            args.insert(name.clone(), copy.to_json());
        }
    }
    args
}

pub(crate) fn audience_queries(tool: &Tool) -> impl Iterator<Item = &PartyQuery> {
    let specs = tool.contract_variants().flat_map(|compiled| compiled.audience.iter().flatten());
    specs.filter_map(|spec| if let PartySpec::Data(query) = spec { Some(query) } else { None })
}

pub(crate) fn canonical(reading: Reading, text: &str) -> String {
    match reading {
        Reading::Keys => text.to_owned(),
        Reading::Repository => text.to_ascii_lowercase(),
        Reading::Values => match Identity::read(text) {
            Some(all) => all.iter().map(Identity::to_string).collect::<Vec<_>>().join(", "),
            None => text.to_owned(),
        },
        Reading::Host | Reading::Page => {
            let start = text.find("://").map_or(0, |at| at + 3);
            let end = text.match_indices(['/', '?', '#']).map(|(at, _)| at).find(|at| *at >= start);
            let (site, rest) = text.split_at(end.unwrap_or(text.len()));
            fold(site) + rest
        }
    }
}

/// Lower case, with each domain in Punycode. It reads any text, so it also serves for a part of an address.
pub(crate) fn fold(text: &str) -> String {
    let (local, domains) = text.rsplit_once('@').map_or((None, text), |(local, domain)| (Some(local), domain));
    let mut folded = local.map(|local| local.to_ascii_lowercase() + "@").unwrap_or_default();
    for piece in domains.split_inclusive(['.', '*', ':', '/', ',', ' ']) {
        let label = piece.trim_end_matches(['.', '*', ':', '/', ',', ' ']);
        match domain_name(label).filter(|_| !label.is_ascii()) {
            Some(encoded) => folded += &piece.replacen(label, &encoded, 1),
            None => folded += &piece.to_ascii_lowercase(),
        }
    }
    folded
}
