//! Who sees a call.

use serde_json::{Map, Value};

use crate::identity::{Circle, Identity};
use crate::people::People;
use crate::source::Source;
use crate::terms::Terms;
use crate::{Label, Objects, Tool};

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
}

impl Audience {
    pub(crate) fn of(
        tool: &Tool,
        terms: &Terms,
        args: &Map<String, Value>,
        objects: &Objects,
        people: &People,
    ) -> Self {
        let mut audience = Self { public: terms.audience.is_none(), ..Self::default() };
        for source in terms.audience.iter().flatten() {
            match source {
                Source::Trusted => audience.user = true,
                Source::Anyone => audience.public = true,
                Source::Written(who) => audience.named.push(who.clone()),
                Source::Data(query) => {
                    let found = query.find(args, None);
                    audience.public |= found.malformed;
                    audience.named.extend(found.identities);
                }
                Source::ReadersOf(path) => {
                    let ids = path.select(args);
                    audience.public |= ids.malformed;
                    let distinct: std::collections::HashSet<_> = ids.values.into_iter().collect();
                    for object in distinct.into_iter().map(|id| objects.get(tool, id)) {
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

    /// Whether someone other than the user is in it.
    pub(crate) fn is_outward(&self) -> bool {
        self.public || !self.others.members().is_empty()
    }

    pub(crate) fn may_read(&self, label: &Label) -> bool {
        label.readers().is_none_or(|readers| !self.public && self.others.is_within(&readers.0))
    }

    /// A member by name who may not read `label`.
    pub(crate) fn outsider(&self, label: &Label) -> Option<&Identity> {
        let readers = label.readers()?;
        self.others.members().iter().find(|who| !readers.0.includes(who))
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
