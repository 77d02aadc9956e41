//! Who sees a call.

use serde_json::{Map, Value};

use crate::identity::{Circle, Identity};
use crate::objects::Object;
use crate::path::ArgPath;
use crate::people::People;
use crate::source::Source;
use crate::terms::Terms;
use crate::{Call, Label, Objects, Tool};

/// A call's arguments, and what it takes to read the names in them.
pub(crate) struct Arguments<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) people: &'a People,
    pub(crate) values: &'a Map<String, Value>,
    /// Whether the argument of this name has the label of a literal.
    pub(crate) is_literal: Box<dyn Fn(&str) -> bool + 'a>,
}

impl Call {
    pub(crate) fn arguments(&self) -> Arguments<'_> {
        let is_literal =
            |name: &str| self.labelled.iter().any(|(other, value)| other == name && value.deep().is_plain());
        Arguments {
            tool: &self.tool,
            people: self.policy.people(),
            values: &self.args,
            is_literal: Box::new(is_literal),
        }
    }

    pub(crate) fn audience(&self, objects: &Objects) -> Audience {
        let mut audience = Audience::of(&self.terms, &self.arguments(), |path, id| objects.get(self, path, id));
        // A page's text may go back to its host. Mixed with another page's it may not, as one of the two can be a
        // stranger's: `fetch(url=extract("The next link", [mine, theirs]))`. So this looks at the call as a whole.
        let label = self.label();
        let mut readers = label.readers().into_iter().flat_map(|readers| readers.0.members());
        audience.page =
            readers.find(|who| who.host_of_page().is_some_and(|host| audience.others.includes(&host))).cloned();
        audience
    }
}

#[derive(Default)]
pub(crate) struct Audience {
    pub(crate) public: bool,
    user: bool,
    /// As the call and the contract name them, groups included.
    named: Vec<Identity>,
    /// Everyone but the user, with each group replaced by its members.
    others: Circle,
    /// The label of the objects whose readers these are.
    pub(crate) objects: Label,
    /// The page that may read all of the call, if its host is in the audience.
    pub(crate) page: Option<Identity>,
}

impl Audience {
    /// `object` looks up an id that stands at a path in the arguments.
    pub(crate) fn of(terms: &Terms, args: &Arguments, object: impl Fn(&ArgPath, &Value) -> Object) -> Self {
        let people = args.people;
        let mut audience = Self { public: terms.audience.is_none(), ..Self::default() };
        for source in terms.audience.iter().flatten() {
            match source {
                Source::Trusted => audience.user = true,
                Source::Anyone => audience.public = true,
                Source::Written(who) => audience.named.push(people.meant(who, args.tool)),
                Source::Data(query) => {
                    let found = query.find(args, None);
                    audience.public |= found.malformed;
                    audience.named.extend(found.identities);
                }
                Source::ReadersOf(path) => {
                    let ids = path.select(args.values);
                    audience.public |= ids.malformed;
                    let distinct: std::collections::HashSet<_> = ids.values.into_iter().collect();
                    for object in distinct.into_iter().map(|id| object(path, id)) {
                        audience.user = true;
                        audience.public |= object.audience.is_none();
                        audience.named.extend(object.audience.iter().flat_map(Circle::members).cloned());
                        audience.objects.absorb(&object.label);
                    }
                }
            }
        }
        audience.others = people.others(&audience.named);
        audience.user |=
            audience.named.iter().flat_map(|who| people.members(who)).any(|who| Some(who) == people.user());
        audience
    }

    /// Everyone but the user who sees `call`, leaving out the readers of objects. `None` is anyone.
    pub(crate) fn by_name(call: &Call) -> Option<Circle> {
        let nobody = Object { label: Label::default(), audience: Some(Circle::default()) };
        let audience = Self::of(&call.terms, &call.arguments(), |_, _| nobody.clone());
        (!audience.public).then_some(audience.others)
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
