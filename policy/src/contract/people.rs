//! The user, whom the operator trusts, and who is in which group.

use std::collections::{BTreeMap, BTreeSet};

use crate::contract::party_spec::{PartySpec, Reading};
use crate::{Catalogue, Error, Settings, Tool};
use bactrian_label::{Circle, Identity};

#[derive(Debug, Default)]
pub(crate) struct People {
    user: Option<Identity>,
    trusted: Circle,
    groups: BTreeMap<Identity, Vec<Identity>>,
    /// The servers whose contracts can hold a bare name, and those of them that can hold one as an author.
    naming: Servers,
    naming_authors: Servers,
}

/// Servers by name. The program's own tools have the empty one.
#[derive(Clone, Debug, Default)]
struct Servers(BTreeSet<String>);

impl People {
    pub(crate) fn new(settings: &Settings, catalogue: &Catalogue, warnings: &mut Vec<String>) -> Result<Self, Error> {
        let mut groups = BTreeMap::new();
        for (name, members) in &settings.groups {
            let key = format!("groups.{name}");
            if members.is_empty() {
                return Err(fault(&key, "the group is empty; list its members, or remove it".to_owned()));
            }
            let members = members.iter().map(|member| pattern(&key, member)).collect::<Result<Vec<_>, _>>()?;
            if groups.insert(one(&key, name)?, members).is_some() {
                return Err(fault(&key, "another group has this name; merge the two".to_owned()));
            }
        }
        if let Some(nested) = groups.values().flatten().find(|member| groups.contains_key(member)) {
            return Err(fault("groups", format!("`{nested}` is a group within a group; list its members instead")));
        }
        let mut people = Self { groups, ..Self::default() };
        for tool in catalogue.tools() {
            people.note_names_of(tool);
        }
        if people.naming_authors.0.is_empty() {
            people.naming_authors = people.naming.clone();
        }

        let mut trusted = Vec::new();
        for who in &settings.trust {
            for member in people.members(&pattern("trust", who)?) {
                trusted.push(people.naming_authors.locate("trust", member, catalogue, warnings));
            }
        }
        people.trusted = trusted.into();
        if let Some(user) = &settings.user {
            people.user = Some(people.naming.locate("user", &one("user", user)?, catalogue, warnings));
        }
        for (name, members) in &mut people.groups {
            for member in members {
                *member = people.naming.locate(&format!("groups.{name}"), member, catalogue, warnings);
            }
        }
        Ok(people)
    }

    fn note_names_of(&mut self, tool: &Tool) {
        for compiled in tool.contract_variants() {
            let authors = || compiled.labels.iter().flat_map(|rule| rule.authors.iter().flatten());
            let readers = compiled.labels.iter().flat_map(|rule| rule.readers.iter().flatten());
            if authors().any(|spec| self.may_be_name(spec)) {
                self.naming_authors.0.insert(tool.server_name().to_owned());
            }
            if authors().chain(readers).chain(compiled.audience.iter().flatten()).any(|spec| self.may_be_name(spec)) {
                self.naming.0.insert(tool.server_name().to_owned());
            }
        }
    }

    fn may_be_name(&self, spec: &PartySpec) -> bool {
        match spec {
            PartySpec::Data(query) => matches!(query.reading, Reading::Values | Reading::Keys),
            PartySpec::Written(who) => matches!(who, Identity::Name(_)) && !self.is_group(who),
            PartySpec::Trusted | PartySpec::Anyone | PartySpec::ReadersOf(_) => false,
        }
    }

    pub(crate) fn user(&self) -> Option<&Identity> {
        self.user.as_ref()
    }

    pub(crate) fn trusts(&self, who: &Identity) -> bool {
        self.trusted.includes(who) || who.host_of_page().is_some_and(|host| self.trusted.includes(&host))
    }

    pub(crate) fn trusts_anyone(&self) -> bool {
        !self.trusted.members().is_empty()
    }

    pub(crate) fn is_group(&self, who: &Identity) -> bool {
        self.groups.contains_key(who)
    }

    /// Whom the operator or the user means by `who`, in a call of `tool`: a group, or else a party on its server.
    pub(crate) fn meant(&self, who: &Identity, tool: &Tool) -> Identity {
        if self.is_group(who) { who.clone() } else { who.clone().on(tool.server_name()) }
    }

    /// The server of a bare name that no server gave, such as the author of an input.
    pub(crate) fn default_server(&self) -> &str {
        self.naming.default_server()
    }

    /// How an operator's rule writes the author `name` on `server`.
    pub(crate) fn spell_author(&self, server: &str, name: &str) -> String {
        // The colon keeps a stranger who calls himself `work:ann` from passing for Ann on the server `work`.
        if server == self.naming_authors.default_server() && qualified(name).is_none() {
            return name.to_owned();
        }
        format!("{server}:{name}")
    }

    /// The spelling that a rule needs for an author whom it writes as `text`.
    pub(crate) fn respell_author(&self, text: &str) -> String {
        match (qualified(text), self.naming_authors.ambiguous()) {
            (Some((server, name)), _) => self.spell_author(server, name),
            (None, Some(server)) => self.spell_author(server, text),
            (None, None) => text.to_owned(),
        }
    }

    /// The members of a group, or else `who` alone.
    pub(crate) fn members<'a>(&'a self, who: &'a Identity) -> &'a [Identity] {
        self.groups.get(who).map_or(std::slice::from_ref(who), Vec::as_slice)
    }

    /// Everyone but the user whom these identities stand for.
    pub(crate) fn others(&self, identities: &[Identity]) -> Circle {
        if identities.is_empty() {
            return Circle::default();
        }
        let members = identities.iter().flat_map(|who| self.members(who));
        members.filter(|who| Some(*who) != self.user()).cloned().collect::<Vec<_>>().into()
    }
}

impl Servers {
    /// The only one, or else the program's own tools.
    fn default_server(&self) -> &str {
        self.0.first().filter(|_| self.0.len() == 1).map_or("", String::as_str)
    }

    /// The first of several servers that a bare name could be meant for.
    fn ambiguous(&self) -> Option<&str> {
        self.0.first().filter(|first| self.0.len() > 1 && !first.is_empty()).map(String::as_str)
    }

    /// Puts a name from the setting `key` on its server. Anyone can take the name `ann` on some other one.
    fn locate(&self, key: &str, who: &Identity, catalogue: &Catalogue, warnings: &mut Vec<String>) -> Identity {
        let Identity::Name(text) = who else { return who.clone() };
        if let Some((server, name)) = qualified(text) {
            if catalogue.tools().iter().all(|tool| tool.server_name() != server) {
                warnings.push(format!("`{key}`: `{text}` is nobody, since no server is named `{server}`"));
            }
            return Identity::Name(name.into()).on(server);
        }
        if let Some(server) = self.ambiguous() {
            warnings.push(format!(
                "`{key}`: `{text}` is nobody, since several servers have names of their own; say which one you mean, \
                 as in `{server}:{text}`"
            ));
        }
        who.clone().on(self.default_server())
    }
}

/// The server and the name in `chat:ann`.
fn qualified(text: &str) -> Option<(&str, &str)> {
    text.split_once(':')
}

fn pattern(key: &str, text: &str) -> Result<Identity, Error> {
    if ["user", "system", "anyone"].contains(&text) {
        return Err(fault(key, format!("`{text}` is a keyword of contracts; write an address or a name here")));
    }
    let problem = || format!("cannot read `{text}`; write one address, `*@domain`, `https://host` or a name");
    Identity::written(text).ok_or_else(|| fault(key, problem()))
}

fn one(key: &str, text: &str) -> Result<Identity, Error> {
    match pattern(key, text)? {
        Identity::Domain(_) => Err(fault(key, format!("`{text}` is a pattern; write one address or name"))),
        who => Ok(who),
    }
}

fn fault(key: &str, problem: String) -> Error {
    Error::Setting { key: key.to_owned(), problem }
}
