//! Which rules could ask about a call, before any data is known. Every answer errs towards "it may".

use serde_json::{Map, Value};

use crate::call::audience::Audience;
use crate::call::object::Object;
use crate::call::parties::Arguments;
use crate::contract::Effect;
use crate::contract::compiled::{CompiledContract, Disclosure};
use crate::contract::file::Match;
use crate::contract::party_spec::PartySpec;
use crate::contract::people::People;
use crate::contract::when::Override;
use crate::rules::standard::{CallFacts, PartFacts};
use crate::rules::{AMBIGUOUS_STORE, POLICY_ERROR};
use crate::{CRITIC, ORIGINS, Policy, StaticLabel, Tool};

/// What is known of a call before the plan runs.
#[derive(Clone, Debug, Default)]
pub struct StaticCall {
    /// Each argument that the call passes: its name, everything inside it, and its value if that is a constant.
    pub args: Vec<(String, StaticLabel, Option<Value>)>,
    /// The conditions that it runs under.
    pub control: StaticLabel,
    /// Every argument is a literal at the call, and the call is in no loop.
    pub spelled_out: bool,
    /// It is an entry on the menu of an `explore`.
    pub on_menu: bool,
}

impl Policy {
    /// Every rule that could ask about such a call or deny it, each with the argument at fault if it is one argument.
    ///
    /// An operator's rule counts if its scope admits the tool.
    pub fn may_ask(&self, tool: &str, call: &StaticCall) -> Vec<(String, Option<String>)> {
        let Some(tool) = self.catalogue().get(tool) else { return vec![("unknown-tool".to_owned(), None)] };
        let known = Known::new(tool, call);
        let (compiled, ambiguous) = known.strictest_contract(tool);
        let specs = || compiled.audience.iter().flatten();
        let varies = specs().flat_map(PartySpec::arguments).any(|path| known.varies(&path.name));
        // A name that is not surely a literal is taken for no group, which is the stricter reading.
        let is_literal =
            |name: &str| call.args.iter().all(|(other, label, _)| other != name || *label == StaticLabel::LITERAL);
        let audience = known.audience(tool, &compiled, self.people(), is_literal);
        let outward = varies || audience.is_outward();
        let picks_audience = |name| {
            tool.picks_audience(&compiled, name)
                || tool
                    .contract_variants()
                    .any(|compiled| compiled.audience.is_some() && tool.picks_audience(compiled, name))
        };
        let facts = CallFacts {
            reviewed: tool.contract().is_some(),
            effect: compiled.effect,
            has_audience: compiled.has_audience(),
            outward,
            audience_steered: tool
                .contract_variants()
                .flat_map(|compiled| compiled.audience.iter().flatten())
                .any(|spec| matches!(spec, PartySpec::ReadersOf(_)))
                || call.args.iter().any(|(name, label, _)| label.steered() && picks_audience(name)),
            control_steered: call.control.steered(),
            spelled_out: call.spelled_out,
            // An earlier run may have written it.
            runs_untrusted_code: tool.runs_unconfined_code() && !tool.code_stores(self.catalogue()).is_empty(),
        };
        let whole = |label: StaticLabel| PartFacts {
            withheld: outward && label.private,
            steered: label.steered(),
            ..PartFacts::default()
        };
        // Any other argument from a menu may be a stranger's too, and so has the same rule reported already.
        let has_no_target = call.on_menu && call.args.iter().all(|(name, ..)| compiled.is_all_content(name));
        let arguments = call.args.iter().map(|(name, label, _)| {
            let sensitive = !compiled.is_all_content(name) || has_no_target;
            let part = PartFacts {
                sensitive_written: sensitive && label.untrusted_author,
                sensitive_steered: sensitive && label.steered(),
                untrusted_link: label.untrusted_author
                    && (outward || (label.private && compiled.effect != Effect::Read))
                    && tool.contract_variants().any(|compiled| !compiled.content_of(name).is_empty()),
                ..whole(*label)
            };
            (Some(name.clone()), part)
        });
        let disclosed = compiled.discloses.iter().filter_map(|what| match what {
            Disclosure::Object(path) => {
                known.may_be_set(&path.name).then(|| (Some(path.name.clone()), whole(StaticLabel::ALL)))
            }
            Disclosure::Store(_) => Some((None, whole(StaticLabel::ALL))),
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
    pub fn always_denies(&self, tool: &str, call: &StaticCall) -> bool {
        let Some(tool) = self.catalogue().get(tool).filter(|_| self.0.origins.is_some()) else { return false };
        let known = Known::new(tool, call);
        let may_apply =
            |when: &Override| when.conditions.iter().any(|condition| known.varies(&condition.argument.name));
        if tool.0.overrides.iter().any(|when| when.compiled.audience.is_some() && may_apply(when)) {
            return false;
        }
        // What is not known yet can only add to the audience.
        let (mut compiled, _) = known.strictest_contract(tool);
        let is_known = |spec: &PartySpec| {
            !matches!(spec, PartySpec::ReadersOf(_)) && spec.arguments().iter().all(|path| !known.varies(&path.name))
        };
        compiled.audience.iter_mut().for_each(|specs| specs.retain(is_known));
        self.beyond_origins(&known.audience(tool, &compiled, self.people(), |_| true)).is_some()
    }

    /// Whether every call of `tool` is allowed, whatever its arguments and control.
    pub fn never_asks(&self, tool: &str) -> bool {
        let Some(found) = self.catalogue().get(tool) else { return false };
        let shape = &found.0.args_shape;
        let named = found
            .contract_variants()
            .flat_map(|compiled| compiled.audience.iter().flatten())
            .flat_map(PartySpec::arguments);
        let tested = found.0.overrides.iter().flat_map(|when| &when.conditions).map(|condition| &condition.argument);
        let names = shape.fields().map(|(name, _)| name).chain(named.chain(tested).map(|path| path.name.as_str()));
        let names = names.chain((!shape.is_closed()).then_some("any other"));
        let names = names.filter(|name| !found.is_fixed(name));
        let args = names.map(|name| (name.to_owned(), StaticLabel::ALL, None)).collect();
        self.may_ask(tool, &StaticCall { args, control: StaticLabel::ALL, spelled_out: false, on_menu: true })
            .is_empty()
    }
}

/// The arguments whose values are known, and the names of those that are passed but not known.
struct Known<'a> {
    constants: Map<String, Value>,
    varying: Vec<&'a str>,
}

impl<'a> Known<'a> {
    fn new(tool: &'a Tool, call: &'a StaticCall) -> Self {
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
    fn audience(
        &self,
        tool: &Tool,
        compiled: &CompiledContract,
        people: &People,
        is_literal: impl Fn(&str) -> bool,
    ) -> Audience {
        let args = Arguments { tool, people, values: &self.constants, is_literal: Box::new(is_literal) };
        Audience::of(compiled, &args, |_, _| Object::unknown())
    }

    fn varies(&self, name: &str) -> bool {
        self.varying.contains(&name)
    }

    fn may_be_set(&self, name: &str) -> bool {
        self.varies(name) || self.constants.get(name).is_some_and(|value| !value.is_null())
    }

    /// A contract at least as strict as any that `when` could give, and whether it could leave the store open.
    fn strictest_contract(&self, tool: &Tool) -> (CompiledContract, bool) {
        let (mut compiled, mut ambiguous) = (CompiledContract::clone(&tool.0.compiled), false);
        for when in &tool.0.overrides {
            let varies = when.conditions.iter().any(|condition| self.varies(&condition.argument.name));
            match if varies { Match::Partly } else { when.matches(&self.constants, &[]) } {
                Match::No => {}
                Match::Fully => when.replace(&mut compiled),
                Match::Partly => {
                    ambiguous |= when.compiled.store.is_some();
                    when.tighten(&mut compiled);
                }
            }
        }
        (compiled, ambiguous)
    }
}
