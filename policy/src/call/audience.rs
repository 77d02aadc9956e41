//! Who sees a call.

use serde_json::Value;

use crate::call::object::{Object, Viewers};
use crate::call::parties::Arguments;
use crate::contract::compiled::CompiledContract;
use crate::contract::party_spec::PartySpec;
use crate::contract::path::ArgPath;
use crate::contract::people::People;
use crate::{Call, Label};
use bactrian_label::{Circle, Identity};

#[derive(Default)]
pub(crate) struct Audience {
    pub(crate) public: bool,
    user: bool,
    /// As the call and the contract name them, groups included.
    named: Vec<Identity>,
    /// Everyone but the user, with each group replaced by its members.
    pub(super) others: Circle,
    /// Whether someone untrusted had a say in an object whose readers these are.
    pub(crate) has_steered_object: bool,
    /// The page that may read all of the call, if its host is in the audience.
    pub(crate) page: Option<Identity>,
}

impl Audience {
    /// `object` looks up an id that stands at a path in the arguments.
    pub(crate) fn of(
        compiled: &CompiledContract,
        args: &Arguments,
        object: impl Fn(&ArgPath, &Value) -> Object,
    ) -> Self {
        let people = args.people;
        let mut audience = Self { public: compiled.audience.is_none(), ..Self::default() };
        for spec in compiled.audience.iter().flatten() {
            match spec {
                PartySpec::Trusted => audience.user = true,
                PartySpec::Anyone => audience.public = true,
                PartySpec::Written(who) => audience.named.push(people.meant(who, args.tool)),
                PartySpec::Data(query) => {
                    let found = query.find(args, None);
                    // A mailer may read `to="bob@corp.example\nBcc: eve@evil.example"` as more than we do.
                    audience.public |= found.malformed;
                    audience.named.extend(found.identities);
                }
                PartySpec::ReadersOf(path) => {
                    let ids = path.select(args.values);
                    audience.public |= ids.malformed;
                    let distinct: std::collections::HashSet<_> = ids.values.into_iter().collect();
                    for object in distinct.into_iter().map(|id| object(path, id)) {
                        audience.user = true;
                        audience.public |= object.audience.public;
                        audience.named.extend_from_slice(object.audience.known.members());
                        audience.has_steered_object |= object.label.has_untrusted_influencer();
                    }
                }
            }
        }
        audience.others = people.others(&audience.named);
        audience.user |=
            audience.named.iter().flat_map(|who| people.members(who)).any(|who| Some(who) == people.user());
        audience
    }

    /// Everyone but the user who sees `call`, leaving out the readers of objects.
    pub(crate) fn by_name(call: &Call) -> Viewers {
        let nobody = Object { label: Label::LITERAL, audience: Viewers::default() };
        let audience = Self::of(&call.compiled, &call.arguments(), |_, _| nobody.clone());
        Viewers { known: audience.others, public: audience.public }
    }

    /// Whether someone other than the user is in it.
    pub(crate) fn is_outward(&self) -> bool {
        self.public || !self.others.members().is_empty()
    }

    pub(crate) fn may_read(&self, label: &Label) -> bool {
        label
            .readers()
            .is_none_or(|readers| !self.public && (self.others.is_within(&readers.0) || self.outsider(label).is_none()))
    }

    /// A member by name who may not read `label`.
    pub(crate) fn outsider(&self, label: &Label) -> Option<&Identity> {
        let readers = label.readers()?;
        let page_host = self.page.as_ref().filter(|page| readers.0.includes(page)).and_then(Identity::host_of_page);
        self.others.members().iter().find(|who| !readers.0.includes(who) && Some(*who) != page_host.as_ref())
    }

    /// Every identity in it, sorted: groups, their members, and the user.
    pub(crate) fn everyone<'a>(&'a self, people: &'a People) -> Vec<&'a Identity> {
        let user = people.user().filter(|_| self.user);
        let mut all: Vec<_> = self.named.iter().chain(self.others.members()).chain(user).collect();
        all.sort();
        all.dedup();
        all
    }

    /// For the audit.
    pub(crate) fn in_words(&self, people: &People) -> Vec<String> {
        if self.public {
            return vec!["anyone".to_owned()];
        }
        let nameless_user = (self.user && people.user().is_none()).then(|| "user".to_owned());
        self.everyone(people).into_iter().map(Identity::to_string).chain(nameless_user).collect()
    }
}
