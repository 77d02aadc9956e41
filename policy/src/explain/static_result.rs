//! What a result could be labelled with, before any data is known. Every answer errs towards "it may".

use crate::contract::compiled::CompiledLabelRule;
use crate::contract::json_shape::JsonShape;
use crate::contract::party_spec::PartySpec;
use crate::contract::path::Step;
use crate::{Policy, ServerStores, StaticLabel, Tool};

/// One step into a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResultStep {
    /// The field with this name.
    Field(String),
    /// Any item, key or field.
    Item,
}

impl Policy {
    /// What the part of a result at `path` could be labelled with, counting everything inside it and the way to it.
    /// With a detector, anything in an item may decide that it is there.
    ///
    /// A call adds to this: join the [`influence`](StaticLabel::influence) of its arguments and control. An error is always
    /// [`StaticLabel::ALL`].
    pub fn may_return(&self, tool: &Tool, path: &[ResultStep]) -> StaticLabel {
        let item = path.iter().position(|key| *key == ResultStep::Item).and_then(|end| path.get(..=end));
        let Some(stores) = self.server_stores(tool) else { return StaticLabel::ALL };
        let presence = item.filter(|_| self.0.detector).map(|item| tool.may_return(item, stores).influence());
        tool.may_return(path, stores).join(presence.unwrap_or_default())
    }
}

impl Tool {
    /// What the part of a result at `path` could be labelled with, counting everything inside it and the way to it.
    fn may_return(&self, path: &[ResultStep], stores: &ServerStores) -> StaticLabel {
        let checked = &*self.0;
        if self.contract_variants().any(|compiled| compiled.store.is_some())
            || checked.overrides.iter().any(|when| when.written.labels.is_some())
        {
            return StaticLabel::ALL;
        }
        let rules = checked.compiled.labels.iter().map(|rule| (rule, rule.at.as_slice(), true)).collect();
        let mut walk = Walk { rules, stores, region: None, on_the_way: StaticLabel::LITERAL };
        walk.arrive();
        let mut shape = &checked.result_shape;
        for key in path {
            shape = match (key, shape) {
                (ResultStep::Item, JsonShape::List(item)) => item,
                // It could be a record's key or a string's character.
                (ResultStep::Item, _) => break,
                (ResultStep::Field(name), _) => {
                    let by_wildcard = walk.rules.iter().any(|(_, rest, _)| rest.first() == Some(&Step::Each));
                    // That a field is missing depends on the whole record, and so may a key that no rule names.
                    if by_wildcard || shape.field(name).is_none_or(|field| !field.certain) {
                        walk.on_the_way = walk.everything().influence();
                    }
                    shape.field(name).map_or(&JsonShape::Any, |field| &field.shape)
                }
            };
            walk.step(key);
        }
        walk.everything()
    }
}

/// The walk of `result/label.rs`, along one path and with no data.
struct Walk<'a> {
    /// Each rule that may still match, the rest of its path, and whether it has surely matched so far.
    rules: Vec<(&'a CompiledLabelRule, &'a [Step], bool)>,
    stores: &'a ServerStores,
    /// `None` while it may be that no rule covers the node.
    region: Option<StaticLabel>,
    on_the_way: StaticLabel,
}

impl Walk<'_> {
    fn step(&mut self, key: &ResultStep) {
        let rules = self.rules.iter().filter_map(|(rule, path, sure)| match (path.split_first()?, key) {
            ((Step::Each, rest), _) => Some((*rule, rest, *sure)),
            ((Step::Field(name), rest), ResultStep::Field(key)) if name == key => Some((*rule, rest, *sure)),
            ((Step::Index(_), rest), ResultStep::Item) => Some((*rule, rest, false)),
            _ => None,
        });
        self.rules = rules.collect();
        self.arrive();
        if *key == ResultStep::Item && self.region.is_none() {
            self.on_the_way = StaticLabel::ALL.influence();
        }
    }

    fn arrive(&mut self) {
        let arrived = |sure: bool| {
            self.rules.iter().filter(move |(_, rest, is)| rest.is_empty() && (*is || !sure)).map(|(rule, ..)| *rule)
        };
        let given =
            arrived(false).map(|rule| given_by(rule, self.stores)).fold(StaticLabel::LITERAL, StaticLabel::join);
        let inherited = self.region.or(arrived(true).next().map(|_| StaticLabel::ALL)).map(|above| StaticLabel {
            untrusted_author: above.untrusted_author && arrived(true).all(|rule| rule.authors.is_none()),
            untrusted_influencer: false,
            private: above.private && arrived(true).all(|rule| rule.readers.is_none()),
        });
        self.region = inherited.map(|inherited| inherited.join(given));
        // A rule that only may match, and names no author, leaves the tool as an influencer of what is below it.
        let maybe = if self.region.is_none() && arrived(false).next().is_some() { StaticLabel::ALL } else { given };
        self.on_the_way = self.on_the_way.join(self.region.unwrap_or(maybe).influence());
    }

    /// The node, everything inside it, and the way to it.
    fn everything(&self) -> StaticLabel {
        let here = self.region.unwrap_or(StaticLabel::ALL).join(self.on_the_way);
        self.rules.iter().map(|(rule, ..)| given_by(rule, self.stores)).fold(here, StaticLabel::join)
    }
}

/// The worst that the keys which a rule gives can say.
fn given_by(rule: &CompiledLabelRule, stores: &ServerStores) -> StaticLabel {
    let untrusted = rule.authors.iter().flatten().any(|who| *who != PartySpec::Trusted);
    let private = rule.readers.as_ref().is_some_and(|readers| !readers.contains(&PartySpec::Anyone));
    let given = StaticLabel { untrusted_author: untrusted, untrusted_influencer: untrusted, private };
    if rule.handle || stores.saved.is_empty() && stores.sent.is_empty() {
        return given;
    }
    // Other tools may have written anything there. Where the rule names no author, a rule above it may have.
    let written = rule.authors.is_some() && (rule.by_user || !stores.saved.is_empty());
    given.join(if written { StaticLabel::ALL } else { StaticLabel::ALL.influence() })
}
