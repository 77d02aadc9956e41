//! A plan in brief: its inputs, calls, extractions, conditions and answer, and the data that flows between them.
//!
//! Journals keep a diagram of each plan, so this is a stored format.

use std::collections::{BTreeMap, HashSet};

use bactrian_graph::{Literal, Step, StepId};
use bactrian_planner::CompiledPlan;
use bactrian_policy::{Policy, Trust, inert};
use indexmap::IndexMap;
use petgraph::graph::NodeIndex;
use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, title};
use crate::graph::Producer;
use crate::walk::Use;

/// Nodes past this many are left out, other than the answer.
const MOST_NODES: usize = 100;
/// How many of a call's arguments are told apart.
const MOST_NAMES: usize = 12;
/// The most characters of the plan's own text in one place.
const LONGEST_TEXT: usize = 60;

/// What a picture of a plan shows. Trust is the least that any run of the plan could have.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagram {
    /// In program order.
    pub shapes: Vec<DiagramNode>,
    /// In the order of the nodes that they lead to.
    pub arrows: Vec<Arrow>,
}

/// One box of a [`Diagram`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiagramNode {
    /// What it stands for.
    pub role: Role,
    /// What it is called.
    pub title: String,
    /// Its line, unless it stands for several.
    pub line: Option<u32>,
    /// The start of its instruction or its condition.
    pub detail: Option<String>,
    /// A call's first arguments.
    pub arguments: Vec<(String, Trust)>,
    /// The least trust of what goes into it, and of what others take from it.
    pub trust: Trust,
}

/// What a [`DiagramNode`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The input with this step's number.
    Input(usize),
    /// The call, the `follow` or the `look` at this [site](bactrian_graph::Site).
    Call(u32),
    /// The `extract`, `choose` or `explore` at this site.
    Quarantine(u32),
    /// Every branch and loop on this line.
    Condition(u32),
    /// All that is printed.
    Answer,
    /// The steps that there is no room for.
    LeftOut,
}

/// One node's say in another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arrow {
    /// The place of the node that it leaves.
    pub from: usize,
    /// The place of the node that it reaches.
    pub to: usize,
    /// Where it reaches that.
    pub port: Port,
    /// The trust of what it carries.
    pub trust: Trust,
}

/// A way into a [`DiagramNode`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Port {
    /// The argument of this name.
    Argument(String),
    /// Any other data.
    Data,
    /// What decides whether the step runs.
    Control,
}

impl Diagram {
    /// Outlines a plan, with the labels that the policy's contracts give.
    pub fn new(plan: &CompiledPlan, policy: &Policy) -> Self {
        let analysis = Analysis::new(plan, policy);
        let mut uses = IndexMap::<Role, Vec<&Use>>::new();
        analysis.uses.iter().for_each(|used| uses.entry(Role::of(plan, used.step)).or_default().push(used));
        let answer = uses.shift_remove_entry(&Role::Answer);
        let left_out = uses.len().saturating_sub(MOST_NODES);
        uses.truncate(MOST_NODES);
        uses.extend(answer);

        let source = plan.source().replace("\r\n", "\n");
        let lines: Vec<_> = source.split(['\n', '\r']).collect();
        let firsts = uses.iter().filter_map(|(role, uses)| Some((*role, uses.first()?.step)));
        let mut shapes: Vec<_> = firsts.map(|(role, step)| DiagramNode::of(plan, &lines, role, step)).collect();
        shapes.extend((left_out > 0).then(|| DiagramNode::new(Role::LeftOut, format!("{left_out} more steps"))));

        let mut arrows = BTreeMap::<_, Trust>::new();
        for ((to, used), shape) in uses.values().enumerate().zip(&mut shapes) {
            for (port, inputs) in ports(plan, used) {
                let trust = inputs.iter().map(|input| analysis.spread.marks(*input).trust()).max().unwrap_or_default();
                // Whoever wrote a condition has no more than a say in what depends on it.
                let most = if port == Port::Control || !shape.role.holds_data() { Trust::Influenced } else { trust };
                shape.trust = shape.trust.max(trust.min(most));
                if let Port::Argument(name) = &port {
                    shape.arguments.push((name.clone(), trust));
                }
                for (step, given) in sources(&analysis, &inputs) {
                    let from = uses.get_index_of(&Role::of(plan, step)).unwrap_or(uses.len());
                    let carried = given.min(if port == Port::Control { most } else { trust.max(Trust::Influenced) });
                    if from != to {
                        let arrow = arrows.entry((to, from, port.clone())).or_default();
                        *arrow = carried.max(*arrow);
                    }
                }
            }
        }
        let arrows: Vec<_> =
            arrows.into_iter().map(|((to, from, port), trust)| Arrow { from, to, port, trust }).collect();
        for arrow in &arrows {
            if let Some(shape) = shapes.get_mut(arrow.from).filter(|shape| shape.role.holds_data()) {
                shape.trust = shape.trust.max(arrow.trust);
            }
        }
        Self { shapes, arrows }
    }
}

impl Role {
    fn of(plan: &CompiledPlan, step: StepId) -> Self {
        match plan.step(step) {
            Step::Call { site, .. } | Step::Follow { site, .. } | Step::Look { site, .. } => Self::Call(site.0),
            Step::Extract { site, .. } | Step::Choose { site, .. } | Step::Explore { site, .. } => {
                Self::Quarantine(site.0)
            }
            Step::Load(_) => Self::Input(step.index()),
            Step::Print(_) => Self::Answer,
            _ => Self::Condition(plan.line(step)),
        }
    }

    fn holds_data(self) -> bool {
        !matches!(self, Self::Condition(_))
    }
}

impl DiagramNode {
    fn new(role: Role, title: String) -> Self {
        Self { role, title, line: None, detail: None, arguments: Vec::new(), trust: Trust::Trusted }
    }

    fn of(plan: &CompiledPlan, lines: &[&str], role: Role, step: StepId) -> Self {
        let (line, step) = (plan.line(step), plan.step(step));
        let detail = match step {
            Step::If { .. } | Step::For { .. } | Step::Load(_) | Step::Explore { .. } => {
                lines.get((line as usize).saturating_sub(1)).map(|text| excerpt(text))
            }
            Step::Extract { instruction, .. } | Step::Choose { instruction, .. } => match plan.step(*instruction) {
                Step::Literal(Literal::Str(text)) => Some(excerpt(text)),
                _ => None,
            },
            _ => None,
        };
        Self { line: (role != Role::Answer).then_some(line), detail, ..Self::new(role, title(step).to_owned()) }
    }
}

/// The values that go into one node, by where they do.
fn ports(plan: &CompiledPlan, uses: &[&Use]) -> IndexMap<Port, Vec<NodeIndex>> {
    let mut ports = IndexMap::<_, Vec<_>>::new();
    for Use { step, operands, control } in uses {
        let args = match plan.step(*step) {
            Step::Call { args, .. } | Step::Look { values: args, .. } => args.as_slice(),
            _ => &[],
        };
        for (rank, operand) in operands.iter().enumerate() {
            let name = args.get(rank).filter(|_| rank < MOST_NAMES);
            ports.entry(name.map_or(Port::Data, |(name, _)| Port::Argument(name.clone()))).or_default().push(*operand);
        }
        ports.entry(Port::Control).or_default().push(*control);
    }
    ports
}

/// The nearest steps that some values could come from, each with the trust of what it gives.
fn sources(analysis: &Analysis, values: &[NodeIndex]) -> Vec<(StepId, Trust)> {
    let Analysis { graph, spread, .. } = analysis;
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: Vec<_> = values.iter().map(|value| spread.whole(*value)).collect();
    while let Some(part) = pending.pop() {
        match graph.0[spread.value(part)] {
            _ if !seen.insert(part) => {}
            Producer::Result(step, _) | Producer::Step(step) | Producer::Error(step) => {
                found.push((step, spread.parts[part].trust()));
            }
            Producer::Input(input) => found.push((input.step, spread.parts[part].trust())),
            _ => pending.extend(spread.parts.neighbors(part)),
        }
    }
    found
}

/// The start of a text from the plan, on one line, with nothing in it that hides or links.
pub(crate) fn excerpt(text: &str) -> String {
    let text = text.trim();
    let mut start: String = text.chars().take(LONGEST_TEXT).collect();
    if start.len() < text.len() {
        start.push('…');
    }
    inert(&start).as_ref().replace(['\n', '\t'], " ")
}
