//! Reads the report from the graph of a plan's values.

use std::collections::BTreeMap;

use bactrian_graph::{Step, StepId};
use bactrian_planner::{CompiledPlan, ToolTypes};
use bactrian_policy::{Policy, StaticCall, StaticLabel, Tool};

use crate::graph::{Graph, Producer, Value};
use crate::report::{CallReport, Flow, NEXT_PLAN, Place, Report, Risk, Trifecta};
use crate::spread::{self, Spread, Trail};
use crate::walk::{self, Use};

/// How many of its last stops a path shows.
const SHOWN_STOPS: usize = 8;

/// Says which of a plan's calls may ask or be denied under a policy, and why.
pub fn check(plan: &CompiledPlan, policy: &Policy) -> Report {
    Analysis::new(plan, policy).report(policy)
}

/// Adds that the plan's author is a small model, whose every effect asks.
pub fn distrust_planner(report: &mut Report, policy: &Policy) {
    for call in &mut report.calls {
        if policy.catalogue().get(&call.tool).is_some_and(Tool::may_have_effect) && !call.plans_more {
            call.add(Risk::of("small-planner"));
        }
    }
}

pub(crate) struct Analysis<'p> {
    plan: &'p CompiledPlan,
    types: ToolTypes<'p>,
    pub graph: Graph<'p>,
    pub uses: Vec<Use>,
    pub spread: Spread<'p>,
}

impl<'p> Analysis<'p> {
    pub fn new(plan: &'p CompiledPlan, policy: &'p Policy) -> Self {
        let fuel = (plan.step_count() * 16 + 200_000).min(20_000_000);
        let (graph, uses) = walk::walk(plan, policy.catalogue(), fuel);
        let types = ToolTypes::new(policy.catalogue());
        let spread = Spread::new(&graph, policy, &types, uses.iter().flat_map(Use::inputs), fuel);
        Self { plan, types, graph, uses, spread }
    }

    fn report(&self, policy: &Policy) -> Report {
        let (mut calls, mut plan) = (BTreeMap::new(), Trifecta::default());
        for used in &self.uses {
            used.inputs().for_each(|input| plan.add(self.spread.marks(input).taint(), false));
            let (line, step) = (self.plan.line(used.step), self.plan.step(used.step));
            let (site, tool, (risks, is_denied)) = match step {
                Step::Call { site, tool, args, spelled_out, on_menu, .. } => {
                    plan.add(StaticLabel::LITERAL, policy.catalogue().get(tool).is_none_or(Tool::is_way_out));
                    let form = StaticCall { spelled_out: *spelled_out, on_menu: *on_menu, ..StaticCall::default() };
                    (site, tool.as_str(), self.risks(policy, tool, args, form, used))
                }
                Step::Follow { site, .. } => {
                    let flow = used.operands.first().and_then(|&text| self.spread.marks(text).steered);
                    let (argument, flow) = (Some("text".to_owned()), flow.map(|trail| self.flow(trail)));
                    (site, "follow", (vec![Risk { argument, flow, ..Risk::of("untrusted-request") }], false))
                }
                Step::Look { site, .. } => (site, "look", (vec![Risk::of(NEXT_PLAN)], false)),
                _ => continue,
            };
            let plans_more = !matches!(step, Step::Call { .. });
            let new = || CallReport { always_denied: true, ..CallReport::new(tool, line, *site, plans_more) };
            let call = calls.entry((line, *site)).or_insert_with(new);
            call.always_denied &= is_denied;
            risks.into_iter().for_each(|risk| call.add(risk));
        }
        let mut catalogue = Trifecta::default();
        for tool in policy.catalogue().tools() {
            catalogue.add(spread::returned(policy, tool, &self.types, &[]).0, tool.is_way_out());
        }
        if calls.values().any(|call| call.plans_more) {
            // A further plan can lead to any tool.
            plan.private_data |= catalogue.private_data;
            plan.untrusted_content |= catalogue.untrusted_content;
            plan.way_out |= catalogue.way_out;
        }
        Report { calls: calls.into_values().collect(), trifecta: plan, catalogue_trifecta: catalogue }
    }

    /// The rules that could ask or deny, and whether one is sure to deny.
    fn risks(
        &self,
        policy: &Policy,
        tool: &str,
        args: &[(String, StepId)],
        form: StaticCall,
        used: &Use,
    ) -> (Vec<Risk>, bool) {
        let args = || args.iter().map(|(name, _)| name).zip(used.operands.iter().copied());
        let taint = |value| self.spread.marks(value).taint();
        let possible = args().map(|(name, value)| (name.clone(), taint(value), self.graph.constant(value)));
        let possible = StaticCall { args: possible.collect(), control: taint(used.control), ..form };
        let risk = |(rule, argument): (String, Option<String>)| {
            let value = args().find(|(name, _)| Some(*name) == argument.as_ref()).map(|(_, value)| value);
            // An argument that the operator has fixed is none of the plan's.
            let marks = value.or(argument.is_none().then_some(used.control)).map(|value| self.spread.marks(value));
            let trail = marks.and_then(|marks| match rule.as_str() {
                "untrusted-argument" | "untrusted-link" => marks.written,
                "steered-action" => marks.steered,
                "private-data" => marks.private,
                _ => None,
            });
            Risk { rule, argument, flow: trail.map(|trail| self.flow(trail)) }
        };
        (policy.may_ask(tool, &possible).into_iter().map(risk).collect(), policy.always_denies(tool, &possible))
    }

    fn flow(&self, trail: Trail) -> Flow {
        let mut through: Vec<_> = self.spread.stops(trail).take(SHOWN_STOPS).map(|stop| self.place(stop)).collect();
        let omitted = trail.length as usize - through.len();
        through.reverse();
        through.dedup();
        Flow { source: self.place(trail.source), omitted, through }
    }

    fn place(&self, value: Value) -> Place {
        let (what, step) = match self.graph.0[value] {
            Producer::Variable { name, step, .. } => (format!("`{name}`"), Some(step)),
            Producer::Result(step, _) | Producer::Step(step) => (title(self.plan.step(step)).to_owned(), Some(step)),
            Producer::Input(input) => ("an input".to_owned(), Some(input.step)),
            Producer::Error(step) => (format!("a failure of {}", title(self.plan.step(step))), Some(step)),
            Producer::Earlier(name) => (format!("`{name}` of an earlier turn"), None),
            Producer::Unknown | Producer::Links | Producer::Literal(_) | Producer::Display => {
                ("anything, since the plan is too intricate to follow".to_owned(), None)
            }
        };
        Place { what, line: step.map(|step| self.plan.line(step)) }
    }
}

impl Use {
    fn inputs(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().copied().chain([self.control])
    }
}

/// What the step of a use is called.
pub(crate) fn title(step: &Step) -> &str {
    match step {
        Step::Call { tool, .. } => tool,
        Step::Extract { .. } => "extract",
        Step::Choose { .. } => "choose",
        Step::Explore { .. } => "explore",
        Step::Look { .. } => "look",
        Step::Follow { .. } => "follow",
        Step::Load(_) => "an input",
        Step::Print(_) => "the answer",
        Step::For { .. } => "a loop",
        _ => "a condition",
    }
}
