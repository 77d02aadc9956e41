//! Labels a result by its contract, in one walk.

use std::fmt::Write;
use std::sync::Arc;

use bactrian_json::{Fields, Items, JsonRef, Packed, View};

use crate::call::object::{Object, Viewers};
use crate::call::parties::{Arguments, Found};
use crate::contract::compiled::CompiledLabelRule;
use crate::contract::compiled::IdKind;
use crate::contract::party_spec::{PartyQuery, PartySpec};
use crate::contract::path::{Position, Step, scalar_text};
use crate::error::clip;
use crate::{Call, Influence, Label, Labelled, Node, Written};
use bactrian_label::DataOrigin;
use bactrian_label::{Circle, Identity, ResultItem};

/// A rule, and the part of its path that is still to be walked.
type Pending<'a> = (&'a CompiledLabelRule, &'a [Step]);

/// What the rules say of a node and of everything below it.
#[derive(Clone)]
struct Region {
    /// `None` until a rule names authors.
    authors: Option<Label>,
    /// The influence of the authors that deeper rules replaced.
    replaced: Influence,
    /// `None` until a rule names readers.
    readers: Option<Label>,
    /// The same readers, as an audience.
    audience: Option<Viewers>,
    /// Whether the authors could include the account that the agent's own messages go out from.
    may_be_sent: bool,
    handle: bool,
    /// The message that it is part of, if one sender wrote it.
    message: Option<Arc<ResultItem>>,
    /// All of the above, joined with the call.
    label: Label,
}

impl Region {
    const UNLABELLED: Self = Self {
        authors: None,
        replaced: Influence::NONE,
        readers: None,
        audience: None,
        may_be_sent: false,
        handle: false,
        message: None,
        label: Label::LITERAL,
    };
}

/// A labelled node, and what its container needs to know of it.
struct Walked {
    value: Labelled,
    /// The label that the rules or the default give it. `None` for a container that is only on the way to a rule.
    given: Option<Label>,
    handle: bool,
}

pub(crate) struct ResultLabeller<'a> {
    call: &'a Call,
    result: &'a Packed,
    args: Arguments<'a>,
    /// The objects found so far, each after its kind and id. `None` if they are not wanted.
    objects: Option<Vec<(IdKind, String, Object)>>,
    stored: &'a Label,
    written: &'a Written,
    /// What the call adds to a value that it selected.
    picked: Influence,
    /// The label of what no rule covers.
    default: Label,
    trail: Vec<Position<'a>>,
    /// The origin of each list on the trail.
    lists: Vec<DataOrigin>,
}

impl<'a> ResultLabeller<'a> {
    pub(crate) fn new(
        call: &'a Call,
        result: &'a Packed,
        stored: &'a Label,
        written: &'a Written,
        wants_objects: bool,
    ) -> Self {
        // In `lookup(name=page.text)` the directory wrote the address, and the page's author chose which.
        let picked = Influence::of(&call.label()).join(stored);
        Self {
            call,
            result,
            args: call.arguments(),
            objects: if wants_objects { Some(Vec::new()) } else { None },
            stored,
            written,
            picked,
            default: call.error_label().join(stored),
            trail: Vec::new(),
            lists: Vec::new(),
        }
    }

    /// The labelled result, and the objects in it.
    pub(crate) fn label(mut self) -> (Labelled, Vec<(IdKind, String, Object)>) {
        let rules: Vec<_> = self.call.compiled.labels.iter().map(|rule| (rule, rule.at.as_slice())).collect();
        let value = self.walk(self.result.root(), &rules, None, None).value;
        (value, self.objects.unwrap_or_default())
    }

    /// `object` names the nearest record above that has an id.
    fn walk(
        &mut self,
        value: JsonRef<'a>,
        rules: &[Pending<'a>],
        above: Option<&Region>,
        object: Option<&DataOrigin>,
    ) -> Walked {
        let named = self.name_by_id(value, rules);
        let object = named.as_ref().or(object);
        let arrived: Vec<_> = rules.iter().filter(|(_, rest)| rest.is_empty()).map(|(rule, _)| *rule).collect();
        let entered = (!arrived.is_empty()).then(|| self.enter(value, &arrived, above, object));
        let region = entered.as_ref().or(above);
        let leads_on = rules.iter().any(|(_, rest)| {
            matches!(
                (rest.first(), value.view()),
                (Some(Step::Each | Step::Index(_)), View::List(_))
                    | (Some(Step::Each | Step::Field(_)), View::Record(_))
            )
        });
        let given = match region {
            Some(region) => Some(region.label.clone()),
            None if leads_on => None,
            // A server may add a field that the contract never saw, and fill it with a stranger's text.
            None => Some(self.default.clone()),
        };
        let label = given.clone().unwrap_or_else(|| self.picked.clone().into());
        let value = match value.view() {
            View::List(items) if leads_on => Labelled { node: self.list(items, rules, region, object), label },
            View::Record(fields) if leads_on => self.record(fields, label, rules, region, object),
            View::List(_) | View::Record(_) if let Some(packed) = self.result.share(value) => {
                Labelled { label, node: Node::Packed(packed) }
            }
            _ => Labelled { label, node: Node::Scalar(value.to_value()) },
        };
        Walked { value, given, handle: region.is_some_and(|region| region.handle) }
    }

    fn child(
        &mut self,
        at: Position<'a>,
        value: JsonRef<'a>,
        rules: &[Pending<'a>],
        region: Option<&Region>,
        object: Option<&DataOrigin>,
    ) -> Walked {
        let rules: Vec<_> = rules.iter().filter_map(|(rule, rest)| Some((*rule, at.follow(rest)?))).collect();
        self.trail.push(at);
        let child = self.walk(value, &rules, region, object);
        self.trail.pop();
        child
    }

    fn list(
        &mut self,
        items: Items<'a>,
        rules: &[Pending<'a>],
        region: Option<&Region>,
        object: Option<&DataOrigin>,
    ) -> Node {
        self.lists.push(self.call.origin(&self.path()));
        let items = items.enumerate().map(|(index, item)| {
            let Walked { value, given, handle } = self.child(Position::Index(index), item, rules, region, object);
            // Where no rule says who put an item there, whoever wrote any of it may have.
            let mut presence = given.unwrap_or_else(|| value.deep());
            if let Some(region) = region.filter(|_| handle) {
                presence.absorb(&region.label);
            }
            (Influence::of(&presence), value)
        });
        let list = Node::List(items.collect());
        self.lists.pop();
        list
    }

    fn record(
        &mut self,
        fields: Fields<'a>,
        mut label: Label,
        rules: &[Pending<'a>],
        region: Option<&Region>,
        object: Option<&DataOrigin>,
    ) -> Labelled {
        let mut ids = Vec::new();
        let mut labelled = Vec::with_capacity(fields.len());
        for (key, field) in fields {
            let Walked { value, given, handle } = self.child(Position::Key(key), field, rules, region, object);
            let in_contract =
                rules.iter().any(|(_, rest)| matches!(rest.first(), Some(Step::Field(name)) if name == key));
            let key_label = match (given, region) {
                // The operator wrote this key. Any other is data: `{"pay eve@evil.example": true}`.
                (Some(given), _) if in_contract => Influence::of(&given).into(),
                (None, _) if in_contract => self.picked.clone().into(),
                (Some(given), Some(region)) => given.join(&region.label),
                (given, _) => given.unwrap_or_else(|| self.default.clone()),
            };
            if handle && in_contract {
                // The system vouches that this is a record, so reaching into it for the handle adds no influence.
                label = self.picked.clone().into();
                for (rule, rest) in rules {
                    if rule.handle
                        && matches!(rest, [Step::Field(name)] if name == key)
                        && let Some(id) = id_text(field)
                    {
                        ids.push((rule.kind.clone(), id));
                    }
                }
            }
            labelled.push((key.to_owned(), key_label, value));
        }
        let record = Labelled { label, node: Node::Record(labelled) };
        if let Some(objects) = self.objects.as_mut().filter(|_| !ids.is_empty()) {
            let label = record.deep().join(region.map_or(&self.default, |region| &region.label));
            let audience = region.and_then(|region| region.audience.clone()).unwrap_or_else(Viewers::unknown);
            let object = Object { label, audience };
            objects.extend(ids.into_iter().map(|(kind, id)| (kind, id, object.clone())));
        }
        record
    }

    /// The region that begins at `node`. Rules that meet at one node are joined.
    fn enter(
        &self,
        node: JsonRef,
        rules: &[&CompiledLabelRule],
        above: Option<&Region>,
        object: Option<&DataOrigin>,
    ) -> Region {
        let tool = &self.call.tool;
        let origin = object.cloned().unwrap_or_else(|| self.name_by_path());
        let unnamed = || Label::written_by([tool.author()], &origin);
        let mut region = above.cloned().unwrap_or(Region::UNLABELLED);
        let mut named = NamedParties { args: &self.args, node, found: Vec::new() };
        let authors = rules.iter().filter_map(|rule| rule.authors.as_ref());
        let authors = authors.map(|who| self.authors(who, &mut named, &origin));
        if let Some((authors, may_be_user)) = authors.reduce(|a, b| (a.0.join(&b.0), a.1 || b.1)) {
            region.may_be_sent = may_be_user || rules.iter().any(|rule| rule.by_user);
            region.handle = rules.iter().all(|rule| rule.handle || rule.authors.is_none());
            // The system writes a mail's `date`, but the sender chose it by sending then. Only a handle is out of his reach.
            region.replaced = match above.filter(|_| !region.handle) {
                Some(above) => above.replaced.join(&above.authors.clone().unwrap_or_else(unnamed)),
                None => Influence::NONE,
            };
            // A repository or a page is many people's, and so is a reply inside a stranger's thread.
            if authors.has_untrusted_author() {
                let names_sender = rules.iter().flat_map(|rule| rule.authors.iter().flatten()).all(PartySpec::is_field);
                let is_message = names_sender && region.replaced.is_none();
                region.message = is_message.then(|| Arc::new(ResultItem::Message));
            }
            region.authors = Some(authors);
        }
        let readers = rules.iter().filter_map(|rule| rule.readers.as_ref());
        let readers = readers.map(|who| self.readers(who, &mut named, &origin));
        let meet = |(ours, mut audience): (Label, Viewers), (theirs, more)| {
            audience.widen(&more);
            (ours.join(&theirs), Viewers { public: true, ..audience })
        };
        if let Some((readers, audience)) = readers.reduce(meet) {
            (region.readers, region.audience) = (Some(readers), Some(audience));
        }
        // With no author named, the tool may echo what it was sent: `translate(text=page.text)`.
        let mut label = region.authors.clone().unwrap_or_else(|| unnamed().join(&self.call.label().computed()));
        label.absorb(&region.readers.clone().unwrap_or_else(|| Label::read_by(Circle::default(), &origin)));
        label.pick(&region.replaced);
        if let Some(message) = &region.message {
            label = label.of_item(message);
        }
        label.pick(&self.picked);
        if !region.handle {
            // After `write_note(text=page.text)`, `read_note()` gives the page's text, whatever the contract says.
            label.absorb(self.stored);
            self.absorb_written(&region, &mut label);
            // Whoever its author is, the result of `look_up(name=page.text)` may quote that argument.
            let sent = self.call.label();
            if sent.has_untrusted_author() || sent.may_be_echo() {
                label.note_echo();
            }
        }
        Region { label, ..region }
    }

    /// What the contract calls trusted or public may be text that another tool of the server wrote.
    fn absorb_written(&self, region: &Region, label: &mut Label) {
        let written = self.written;
        if region.authors.as_ref().is_some_and(|authors| !authors.has_untrusted_author()) {
            label.absorb(&written.saved);
            if region.may_be_sent {
                label.absorb(&written.sent);
            }
        } else if region.readers.as_ref().is_some_and(Label::is_public) && !written.saved.is_public() {
            label.pick(&written.saved);
        }
    }

    /// The authors, and whether one of those that are named could be the user's own account.
    fn authors<'r>(&self, specs: &'r [PartySpec], named: &mut NamedParties<'r>, origin: &DataOrigin) -> (Label, bool) {
        let people = self.call.policy.people();
        let (mut authors, mut trusted) = (Vec::new(), false);
        for spec in specs {
            match spec {
                PartySpec::Trusted => trusted = true,
                PartySpec::Anyone | PartySpec::ReadersOf(_) => authors.push(Identity::Unknown),
                PartySpec::Written(who) => {
                    authors.extend_from_slice(people.members(&people.meant(who, &self.call.tool)))
                }
                PartySpec::Data(query) => {
                    let found = named.by(query);
                    authors.extend_from_slice(&found.identities);
                    // A mail with no sender, or with one that does not parse, must not pass for one with no author.
                    if found.absent || found.malformed {
                        authors.push(Identity::Unknown);
                    }
                }
            }
        }
        if authors.is_empty() && !trusted {
            authors.push(Identity::Unknown);
        }
        let may_be_user = authors.iter().any(|who| match (who, people.user()) {
            (Identity::Mail(_), Some(user @ Identity::Mail(_))) => who == user,
            _ => true,
        });
        (Label::written_by(authors.into_iter().filter(|who| !people.trusts(who)), origin), may_be_user)
    }

    /// The readers as a label, to which what is missing adds nobody, and as an audience, to which it adds anyone.
    fn readers<'r>(
        &self,
        specs: &'r [PartySpec],
        named: &mut NamedParties<'r>,
        origin: &DataOrigin,
    ) -> (Label, Viewers) {
        let (mut readers, mut complete) = (Vec::new(), true);
        for spec in specs {
            match spec {
                PartySpec::Anyone | PartySpec::Trusted | PartySpec::ReadersOf(_) => {}
                PartySpec::Written(who) => readers.push(self.args.people.meant(who, &self.call.tool)),
                PartySpec::Data(query) => {
                    let found = named.by(query);
                    readers.extend_from_slice(&found.identities);
                    complete &= !found.absent && !found.malformed;
                }
            }
        }
        let known = self.call.policy.people().others(&readers);
        if specs.contains(&PartySpec::Anyone) {
            return (Label::LITERAL, Viewers { known, public: true });
        }
        (Label::read_by(known.clone(), origin), Viewers { known, public: !complete })
    }

    /// `m1 from office.list_emails`, if `value` is a record with a handle.
    fn name_by_id(&self, value: JsonRef, rules: &[Pending]) -> Option<DataOrigin> {
        let id = rules.iter().find_map(|(rule, rest)| match rest {
            [Step::Field(name)] if rule.handle => id_text(value.get(name)?),
            _ => None,
        })?;
        Some(self.call.origin(&clip(&id, 80)))
    }

    /// `$.emails[2] from office.list_emails`.
    fn name_by_path(&self) -> DataOrigin {
        match (self.trail.last(), self.lists.last()) {
            (None, _) => self.call.origin_of_result(),
            (Some(Position::Index(index)), Some(list)) => list.item(*index),
            _ => self.call.origin(&self.path()),
        }
    }

    fn path(&self) -> String {
        let mut path = String::from("$");
        self.trail.iter().for_each(|step| _ = write!(path, "{step}"));
        path
    }
}

/// The parties that one node names. A sender is mostly both author and reader, and is parsed and kept once.
struct NamedParties<'a> {
    args: &'a Arguments<'a>,
    node: JsonRef<'a>,
    found: Vec<(&'a PartyQuery, Found)>,
}

impl<'a> NamedParties<'a> {
    #[expect(clippy::indexing_slicing, reason = "the entry was just found or added")]
    fn by(&mut self, query: &'a PartyQuery) -> &Found {
        let index = self.found.iter().position(|(asked, _)| *asked == query).unwrap_or(self.found.len());
        if index == self.found.len() {
            self.found.push((query, query.find(self.args, Some(self.node))));
        }
        &self.found[index].1
    }
}

fn id_text(value: JsonRef) -> Option<String> {
    if value.is_container() { None } else { scalar_text(&value.to_value()) }
}
