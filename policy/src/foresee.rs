//! What could happen, before any data is known. Every answer errs towards "it may".

use serde_json::{Map, Value};

use crate::audience::{Arguments, Audience};
use crate::contract::Effect;
use crate::decide::{AMBIGUOUS_STORE, POLICY_ERROR};
use crate::objects::Object;
use crate::path::Step;
use crate::people::People;
use crate::shape::Shape;
use crate::source::Source;
use crate::standard::{CallFacts, PartFacts};
use crate::terms::{Disclosure, Rule, Terms};
use crate::when::{Match, Override};
use crate::{CRITIC, ORIGINS, Policy, ServerStores, Tool};

/// What a value's label could turn out to be. The default is a plan's literal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Taint {
    /// It may have an untrusted author.
    pub untrusted_author: bool,
    /// It may have an untrusted influencer. An author is one too.
    pub untrusted_influencer: bool,
    /// Someone may not read it.
    pub private: bool,
}

impl Taint {
    /// Could be anything.
    pub const ALL: Self = Self { untrusted_author: true, untrusted_influencer: true, private: true };

    /// Like [`Label::join`](crate::Label::join).
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self {
            untrusted_author: self.untrusted_author || other.untrusted_author,
            untrusted_influencer: self.steered() || other.steered(),
            private: self.private || other.private,
        }
    }

    /// Like [`Label::influence`](crate::Label::influence).
    #[must_use]
    pub fn influence(self) -> Self {
        Self { untrusted_author: false, untrusted_influencer: self.steered(), ..self }
    }

    /// Like [`Label::computed`](crate::Label::computed).
    #[must_use]
    pub fn computed(self) -> Self {
        Self { untrusted_author: self.steered(), untrusted_influencer: self.steered(), ..self }
    }

    fn steered(self) -> bool {
        self.untrusted_author || self.untrusted_influencer
    }
}

/// What is known of a call before the plan runs.
#[derive(Clone, Debug, Default)]
pub struct Possible {
    /// Each argument that the call passes: its name, everything inside it, and its value if that is a constant.
    pub args: Vec<(String, Taint, Option<Value>)>,
    /// The conditions that it runs under.
    pub control: Taint,
    /// Every argument is a literal at the call, and the call is in no loop.
    pub spelled_out: bool,
}

/// One step into a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The field with this name.
    Field(String),
    /// Any item, key or field.
    Item,
}

impl Policy {
    /// Every rule that could ask about such a call or deny it, each with the argument at fault if it is one argument.
    ///
    /// An operator's rule counts if its scope admits the tool.
    pub fn may_ask(&self, tool: &str, call: &Possible) -> Vec<(String, Option<String>)> {
        let Some(tool) = self.catalogue().get(tool) else { return vec![("unknown-tool".to_owned(), None)] };
        let known = Known::new(tool, call);
        let (terms, ambiguous) = known.strictest_terms(tool);
        let sources = || terms.audience.iter().flatten();
        let varies = sources().flat_map(Source::arguments).any(|path| known.varies(&path.name));
        // A name that is not surely a literal is taken for no group, which is the stricter reading.
        let is_literal =
            |name: &str| call.args.iter().all(|(other, taint, _)| other != name || *taint == Taint::default());
        let audience = known.audience(tool, &terms, self.people(), is_literal);
        let outward = varies || audience.is_outward();
        let picks_audience = |name| {
            tool.picks_audience(&terms, name)
                || tool.all_terms().any(|terms| terms.audience.is_some() && tool.picks_audience(terms, name))
        };
        let facts = CallFacts {
            reviewed: tool.contract().is_some(),
            effect: terms.effect,
            has_audience: terms.has_audience(),
            outward,
            audience_steered: tool
                .all_terms()
                .flat_map(|terms| terms.audience.iter().flatten())
                .any(|source| matches!(source, Source::ReadersOf(_)))
                || call.args.iter().any(|(name, taint, _)| taint.steered() && picks_audience(name)),
            control_steered: call.control.steered(),
            spelled_out: call.spelled_out,
        };
        let whole = |taint: Taint| PartFacts {
            withheld: outward && taint.private,
            steered: taint.steered(),
            ..PartFacts::default()
        };
        let arguments = call.args.iter().map(|(name, taint, _)| {
            let sensitive = !terms.is_all_content(name);
            let part = PartFacts {
                sensitive_written: sensitive && taint.untrusted_author,
                sensitive_steered: sensitive && taint.steered(),
                untrusted_link: taint.untrusted_author
                    && (outward || (taint.private && terms.effect != Effect::Read))
                    && tool.all_terms().any(|terms| !terms.content_of(name).is_empty()),
                ..whole(*taint)
            };
            (Some(name.clone()), part)
        });
        let disclosed = terms.discloses.iter().filter_map(|what| match what {
            Disclosure::Object(path) => {
                known.may_be_set(&path.name).then(|| (Some(path.name.clone()), whole(Taint::ALL)))
            }
            Disclosure::Store(_) => Some((None, whole(Taint::ALL))),
        });
        let control = PartFacts { is_control: true, sensitive_steered: call.control.steered(), ..whole(call.control) };
        let mut asked = Vec::new();
        for (argument, part) in arguments.chain(disclosed).chain([(None, control)]) {
            match self.0.standard.judge(facts, part) {
                Ok(rules) => asked.extend(rules.into_iter().map(|rule| (rule, argument.clone()))),
                Err(_) => return vec![(POLICY_ERROR.to_owned(), None)],
            }
        }
        asked.sort();
        asked.dedup();
        let standard = asked.into_iter().map(|(rule, argument)| (rule.name().to_owned(), argument));
        let operator = self.0.operator.for_tool(tool.name()).into_iter().map(|rule| rule.name.clone());
        let others = [
            (ambiguous, AMBIGUOUS_STORE),
            (varies && self.0.origins.is_some() || self.beyond_origins(&audience).is_some(), ORIGINS),
            (self.has_critic_for(tool), CRITIC),
        ];
        let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, rule)| rule.to_owned());
        standard.chain(operator.chain(others).map(|rule| (rule, None))).collect()
    }

    /// Whether every such call is known to be denied, because its audience is beyond the origins.
    pub fn always_denies(&self, tool: &str, call: &Possible) -> bool {
        let Some(tool) = self.catalogue().get(tool).filter(|_| self.0.origins.is_some()) else { return false };
        let known = Known::new(tool, call);
        let may_apply =
            |when: &Override| when.conditions.iter().any(|condition| known.varies(&condition.argument.name));
        if tool.0.overrides.iter().any(|when| when.terms.audience.is_some() && may_apply(when)) {
            return false;
        }
        // What is not known yet can only add to the audience.
        let (mut terms, _) = known.strictest_terms(tool);
        let is_known = |source: &Source| {
            !matches!(source, Source::ReadersOf(_)) && source.arguments().iter().all(|path| !known.varies(&path.name))
        };
        terms.audience.iter_mut().for_each(|sources| sources.retain(is_known));
        self.beyond_origins(&known.audience(tool, &terms, self.people(), |_| true)).is_some()
    }

    /// Whether every call of `tool` is allowed, whatever its arguments and control.
    pub fn never_asks(&self, tool: &str) -> bool {
        let Some(found) = self.catalogue().get(tool) else { return false };
        let shape = &found.0.args_shape;
        let named = found.all_terms().flat_map(|terms| terms.audience.iter().flatten()).flat_map(Source::arguments);
        let tested = found.0.overrides.iter().flat_map(|when| &when.conditions).map(|condition| &condition.argument);
        let names = shape.fields().map(|(name, _)| name).chain(named.chain(tested).map(|path| path.name.as_str()));
        let names = names.chain((!shape.is_closed()).then_some("any other"));
        let names = names.filter(|name| found.contract().is_none_or(|contract| !contract.fixed.contains_key(*name)));
        let args = names.map(|name| (name.to_owned(), Taint::ALL, None)).collect();
        self.may_ask(tool, &Possible { args, control: Taint::ALL, spelled_out: false }).is_empty()
    }
}

/// The arguments whose values are known, and the names of those that are passed but not known.
struct Known<'a> {
    constants: Map<String, Value>,
    varying: Vec<&'a str>,
}

impl<'a> Known<'a> {
    fn new(tool: &'a Tool, call: &'a Possible) -> Self {
        let mut known = Self { constants: Map::new(), varying: Vec::new() };
        let fixed =
            tool.contract().into_iter().flat_map(|contract| &contract.fixed).map(|(name, value)| (name, Some(value)));
        for (name, value) in call.args.iter().map(|(name, _, value)| (name, value.as_ref())).chain(fixed) {
            // Even a literal path may be a link to any other.
            match value.filter(|_| tool.0.paths.iter().all(|path| path.name != *name)) {
                Some(value) => drop(known.constants.insert(name.clone(), value.clone())),
                None => known.varying.push(name),
            }
        }
        known
    }

    /// Who sees the call, as far as the constants tell.
    fn audience(&self, tool: &Tool, terms: &Terms, people: &People, is_literal: impl Fn(&str) -> bool) -> Audience {
        let args = Arguments { tool, people, values: &self.constants, is_literal: Box::new(is_literal) };
        Audience::of(terms, &args, |_, _| Object::unknown())
    }

    fn varies(&self, name: &str) -> bool {
        self.varying.contains(&name)
    }

    fn may_be_set(&self, name: &str) -> bool {
        self.varies(name) || self.constants.get(name).is_some_and(|value| !value.is_null())
    }

    /// Terms at least as strict as any that `when` could give, and whether it could leave the store open.
    fn strictest_terms(&self, tool: &Tool) -> (Terms, bool) {
        let (mut terms, mut ambiguous) = (Terms::clone(&tool.0.terms), false);
        for when in &tool.0.overrides {
            let varies = when.conditions.iter().any(|condition| self.varies(&condition.argument.name));
            match if varies { Match::Partly } else { when.matches(&self.constants, &[]) } {
                Match::No => {}
                Match::Fully => when.replace(&mut terms),
                Match::Partly => {
                    ambiguous |= when.terms.store.is_some();
                    when.tighten(&mut terms);
                }
            }
        }
        (terms, ambiguous)
    }
}

impl Tool {
    /// What the part of a result at `path` could be labelled with, counting everything inside it and the way to it.
    pub(crate) fn may_return(&self, path: &[Key], stores: &ServerStores) -> Taint {
        let checked = &*self.0;
        if self.all_terms().any(|terms| terms.store.is_some())
            || checked.overrides.iter().any(|when| when.written.labels.is_some())
        {
            return Taint::ALL;
        }
        let rules = checked.terms.labels.iter().map(|rule| (rule, rule.at.as_slice(), true)).collect();
        let mut walk = Walk { rules, stores, region: None, on_the_way: Taint::default() };
        walk.arrive();
        let mut shape = &checked.result_shape;
        for key in path {
            shape = match (key, shape) {
                (Key::Item, Shape::List(item)) => item,
                // It could be a record's key or a string's character.
                (Key::Item, _) => break,
                (Key::Field(name), _) => {
                    let by_wildcard = walk.rules.iter().any(|(_, rest, _)| rest.first() == Some(&Step::Each));
                    // That a field is missing depends on the whole record, and so may a key that no rule names.
                    if by_wildcard || shape.field(name).is_none_or(|field| !field.certain) {
                        walk.on_the_way = walk.everything().influence();
                    }
                    shape.field(name).map_or(&Shape::Any, |field| &field.shape)
                }
            };
            walk.step(key);
        }
        walk.everything()
    }
}

/// The labeller's walk, along one path and with no data.
struct Walk<'a> {
    /// Each rule that may still match, the rest of its path, and whether it has surely matched so far.
    rules: Vec<(&'a Rule, &'a [Step], bool)>,
    stores: &'a ServerStores,
    /// `None` while it may be that no rule covers the node.
    region: Option<Taint>,
    on_the_way: Taint,
}

impl Walk<'_> {
    fn step(&mut self, key: &Key) {
        let rules = self.rules.iter().filter_map(|(rule, path, sure)| match (path.split_first()?, key) {
            ((Step::Each, rest), _) => Some((*rule, rest, *sure)),
            ((Step::Field(name), rest), Key::Field(key)) if name == key => Some((*rule, rest, *sure)),
            ((Step::Index(_), rest), Key::Item) => Some((*rule, rest, false)),
            _ => None,
        });
        self.rules = rules.collect();
        self.arrive();
        if *key == Key::Item && self.region.is_none() {
            self.on_the_way = Taint::ALL.influence();
        }
    }

    fn arrive(&mut self) {
        let arrived = |sure: bool| {
            self.rules.iter().filter(move |(_, rest, is)| rest.is_empty() && (*is || !sure)).map(|(rule, ..)| *rule)
        };
        let given = arrived(false).map(|rule| given_by(rule, self.stores)).fold(Taint::default(), Taint::join);
        let inherited = self.region.or(arrived(true).next().map(|_| Taint::ALL)).map(|above| Taint {
            untrusted_author: above.untrusted_author && arrived(true).all(|rule| rule.authors.is_none()),
            untrusted_influencer: false,
            private: above.private && arrived(true).all(|rule| rule.readers.is_none()),
        });
        self.region = inherited.map(|inherited| inherited.join(given));
        // A rule that only may match, and names no author, leaves the tool as an influencer of what is below it.
        let maybe = if self.region.is_none() && arrived(false).next().is_some() { Taint::ALL } else { given };
        self.on_the_way = self.on_the_way.join(self.region.unwrap_or(maybe).influence());
    }

    /// The node, everything inside it, and the way to it.
    fn everything(&self) -> Taint {
        let here = self.region.unwrap_or(Taint::ALL).join(self.on_the_way);
        self.rules.iter().map(|(rule, ..)| given_by(rule, self.stores)).fold(here, Taint::join)
    }
}

/// The worst that the keys which a rule gives can say.
fn given_by(rule: &Rule, stores: &ServerStores) -> Taint {
    let untrusted = rule.authors.iter().flatten().any(|who| *who != Source::Trusted);
    let private = rule.readers.as_ref().is_some_and(|readers| !readers.contains(&Source::Anyone));
    let given = Taint { untrusted_author: untrusted, untrusted_influencer: untrusted, private };
    if rule.handle || stores.saved.is_empty() && stores.sent.is_empty() {
        return given;
    }
    // Other tools may have written anything there. Where the rule names no author, a rule above it may have.
    let written = rule.authors.is_some() && (rule.by_user || !stores.saved.is_empty());
    given.join(if written { Taint::ALL } else { Taint::ALL.influence() })
}
