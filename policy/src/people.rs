//! The user, whom the operator trusts, and who is in which group.

use std::collections::BTreeMap;

use crate::identity::{Circle, Identity};
use crate::{Error, Settings};

#[derive(Debug, Default)]
pub(crate) struct People {
    user: Option<Identity>,
    trusted: Circle,
    groups: BTreeMap<Identity, Vec<Identity>>,
}

impl People {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        let mut people =
            Self { user: settings.user.as_ref().map(|user| one("user", user)).transpose()?, ..Self::default() };
        for (name, members) in &settings.groups {
            let key = format!("groups.{name}");
            if members.is_empty() {
                return Err(fault(&key, "the group is empty; list its members, or remove it".to_owned()));
            }
            let members = members.iter().map(|member| pattern(&key, member)).collect::<Result<_, _>>()?;
            if people.groups.insert(one(&key, name)?, members).is_some() {
                return Err(fault(&key, "another group has this name; merge the two".to_owned()));
            }
        }
        if let Some(nested) = people.groups.values().flatten().find(|member| people.groups.contains_key(member)) {
            return Err(fault("groups", format!("`{nested}` is a group within a group; list its members instead")));
        }
        let trusted = settings.trust.iter().map(|who| pattern("trust", who)).collect::<Result<Vec<_>, _>>()?;
        people.trusted = trusted.iter().flat_map(|who| people.members(who)).cloned().collect::<Vec<_>>().into();
        Ok(people)
    }

    pub(crate) fn user(&self) -> Option<&Identity> {
        self.user.as_ref()
    }

    pub(crate) fn trusts(&self, who: &Identity) -> bool {
        self.trusted.includes(who)
    }

    pub(crate) fn is_group(&self, who: &Identity) -> bool {
        self.groups.contains_key(who)
    }

    /// The members of a group, or else `who` alone.
    pub(crate) fn members<'a>(&'a self, who: &'a Identity) -> &'a [Identity] {
        self.groups.get(who).map_or(std::slice::from_ref(who), Vec::as_slice)
    }

    /// Everyone but the user whom these identities stand for.
    pub(crate) fn others(&self, identities: &[Identity]) -> Circle {
        let members = identities.iter().flat_map(|who| self.members(who));
        members.filter(|who| Some(*who) != self.user()).cloned().collect::<Vec<_>>().into()
    }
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
