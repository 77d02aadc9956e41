//! A plan as a picture: its calls, extractions, conditions and answer, and the data that flows between them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bactrian_policy::{Policy, inert};
use indexmap::IndexMap;
use petgraph::graph::NodeIndex;

use crate::check::{Analysis, Origin, Use, title};
use crate::{Literal, Plan, Report, Site, Step, StepId};

/// Boxes past this many are left out, other than the answer.
const MOST_BOXES: usize = 100;
/// How many of a call's arguments are named on its arrows.
const MOST_NAMES: usize = 12;
/// The most characters of the plan's own text in one place.
const LONGEST_TEXT: usize = 60;
const RED: &str = "#c62828";
const AMBER: &str = "#ffe0b2";

/// A picture of a plan, for Mermaid or Graphviz.
#[derive(Clone, Debug)]
pub struct Drawing {
    boxes: Vec<Shape>,
    /// By the boxes that each leads to and from, and whether it is control rather than data.
    arrows: BTreeMap<(usize, usize, bool), Arrow>,
}

#[derive(Clone, Debug)]
struct Shape {
    kind: Kind,
    rows: Vec<String>,
    may_ask: bool,
}

#[derive(Clone, Debug, Default)]
struct Arrow {
    arguments: BTreeSet<String>,
    untrusted: bool,
}

/// What one box stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Input(StepId),
    Call(Site),
    Quarantine(Site),
    /// Every branch and loop on this line.
    Condition(u32),
    Answer,
    LeftOut,
}

impl Kind {
    fn of(plan: &Plan, step: StepId) -> Self {
        match plan.step(step) {
            Step::Call { site, .. } | Step::Follow { site, .. } => Self::Call(*site),
            Step::Extract { site, .. } | Step::Choose { site, .. } => Self::Quarantine(*site),
            Step::Load(_) => Self::Input(step),
            Step::Print(_) => Self::Answer,
            _ => Self::Condition(plan.line(step)),
        }
    }
}

impl Drawing {
    /// Draws a plan, and marks the calls that its report says may ask.
    pub fn new(plan: &Plan, policy: &Policy, report: &Report) -> Self {
        let analysis = Analysis::new(plan, policy);
        let mut uses = IndexMap::<Kind, Vec<&Use>>::new();
        analysis.uses.iter().for_each(|used| uses.entry(Kind::of(plan, used.step)).or_default().push(used));
        let answer = uses.shift_remove_entry(&Kind::Answer);
        let left_out = uses.len().saturating_sub(MOST_BOXES);
        uses.truncate(MOST_BOXES);
        uses.extend(answer);

        let source = plan.source().replace("\r\n", "\n");
        let lines: Vec<_> = source.split(['\n', '\r']).collect();
        let firsts = uses.iter().filter_map(|(kind, uses)| Some((*kind, uses.first()?.step)));
        let mut boxes: Vec<_> = firsts.map(|(kind, step)| Shape::new(plan, report, &lines, kind, step)).collect();
        if left_out > 0 {
            boxes.push(Shape { kind: Kind::LeftOut, rows: vec![format!("{left_out} more steps")], may_ask: false });
        }

        let mut arrows = BTreeMap::<_, Arrow>::new();
        for (to, used) in uses.values().enumerate() {
            // With no name for the input, it is the control.
            let mut seen = HashMap::<Option<&str>, HashSet<_>>::new();
            for Use { step, operands, control } in used {
                let name = |rank: usize| match plan.step(*step) {
                    Step::Call { args, .. } if rank < MOST_NAMES => args.get(rank).map_or("", |(name, _)| name),
                    _ => "",
                };
                let inputs = operands.iter().enumerate().map(|(rank, operand)| (Some(name(rank)), operand));
                for (name, input) in inputs.chain([(None, control)]) {
                    for (step, untrusted) in sources(&analysis, *input, seen.entry(name).or_default()) {
                        let from = uses.get_index_of(&Kind::of(plan, step)).unwrap_or(uses.len());
                        if from != to {
                            let arrow = arrows.entry((to, from, name.is_none())).or_default();
                            arrow.untrusted |= untrusted;
                            arrow.arguments.extend(name.filter(|name| !name.is_empty()).map(excerpt));
                        }
                    }
                }
            }
        }
        Self { boxes, arrows }
    }

    /// A Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let (mut lines, mut styles) = (vec!["flowchart TD".to_owned()], Vec::new());
        for (n, Shape { kind, rows, may_ask }) in self.boxes.iter().enumerate() {
            let (open, close) = match kind {
                Kind::Call(_) | Kind::LeftOut => ("[", "]"),
                Kind::Quarantine(_) => ("[/", "/]"),
                Kind::Condition(_) => ("{{", "}}"),
                Kind::Input(_) | Kind::Answer => ("([", "])"),
            };
            let rows: Vec<_> = rows.iter().map(|row| mermaid(row)).collect();
            lines.push(format!("n{n}{open}\"{}\"{close}", rows.join("<br>")));
            styles.extend(may_ask.then(|| format!("style n{n} fill:{AMBER},color:#000")));
        }
        for (n, (&(to, from, is_control), arrow)) in self.arrows.iter().enumerate() {
            let label = arrow.label().map(|label| format!("|\"{}\"|", mermaid(&label))).unwrap_or_default();
            lines.push(format!("n{from} {}{label} n{to}", if is_control { "-.->" } else { "-->" }));
            styles.extend(arrow.untrusted.then(|| format!("linkStyle {n} stroke:{RED},stroke-width:3px")));
        }
        [lines, styles].concat().join("\n  ")
    }

    /// A graph in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut lines = vec!["digraph plan {".to_owned()];
        for (n, Shape { kind, rows, may_ask }) in self.boxes.iter().enumerate() {
            let shape = match kind {
                Kind::Call(_) | Kind::LeftOut => "box",
                Kind::Quarantine(_) => "parallelogram",
                Kind::Condition(_) => "hexagon",
                Kind::Input(_) | Kind::Answer => "oval",
            };
            let rows: Vec<_> = rows.iter().map(|row| dot(row)).collect();
            let fill = if *may_ask { format!(", style=filled, fillcolor=\"{AMBER}\"") } else { String::new() };
            lines.push(format!("n{n} [shape={shape}, label=\"{}\"{fill}]", rows.join("\\n")));
        }
        for (&(to, from, is_control), arrow) in &self.arrows {
            let mut marks = vec![format!("style={}", if is_control { "dashed" } else { "solid" })];
            marks.extend(arrow.label().map(|label| format!("label=\"{}\"", dot(&label))));
            marks.extend(arrow.untrusted.then(|| format!("color=\"{RED}\", penwidth=3")));
            lines.push(format!("n{from} -> n{to} [{}]", marks.join(", ")));
        }
        lines.join("\n  ") + "\n}"
    }
}

impl Shape {
    fn new(plan: &Plan, report: &Report, lines: &[&str], kind: Kind, step: StepId) -> Self {
        let (line, step) = (plan.line(step), plan.step(step));
        let call = report.calls.iter().find(|call| call.may_ask && kind == Kind::Call(call.site));
        let detail = match step {
            Step::If { .. } | Step::For { .. } | Step::Load(_) => {
                lines.get((line as usize).saturating_sub(1)).map(|text| excerpt(text))
            }
            Step::Extract { instruction, .. } | Step::Choose { instruction, .. } => match plan.step(*instruction) {
                Step::Literal(Literal::Str(text)) => Some(excerpt(text)),
                _ => None,
            },
            _ => call.map(|call| {
                let rules: BTreeSet<_> = call.risks.iter().map(|risk| excerpt(&risk.rule)).collect();
                format!("may ask ({})", Vec::from_iter(rules).join(", "))
            }),
        };
        let title =
            if kind == Kind::Answer { title(step).to_owned() } else { format!("{} (line {line})", title(step)) };
        Self { kind, rows: [title].into_iter().chain(detail).collect(), may_ask: call.is_some() }
    }
}

impl Arrow {
    fn label(&self) -> Option<String> {
        (!self.arguments.is_empty()).then(|| Vec::from_iter(self.arguments.iter().cloned()).join(", "))
    }
}

/// The nearest steps that a value could come from, each with whether what it gives could be untrusted.
fn sources(analysis: &Analysis, value: NodeIndex, seen: &mut HashSet<NodeIndex>) -> Vec<(StepId, bool)> {
    let Analysis { graph, spread, .. } = analysis;
    let (mut found, mut pending) = (Vec::new(), vec![spread.whole(value)]);
    while let Some(part) = pending.pop() {
        match graph.0[spread.value(part)] {
            _ if !seen.insert(part) => {}
            Origin::Result(step, _) | Origin::Step(step) | Origin::Error(step) => {
                found.push((step, spread.parts[part].steered.is_some()));
            }
            Origin::Input(input) => found.push((input.step, spread.parts[part].steered.is_some())),
            _ => pending.extend(spread.parts.neighbors(part)),
        }
    }
    found
}

/// The start of a text from the plan, on one line, with nothing in it that hides or links.
fn excerpt(text: &str) -> String {
    let text = text.trim();
    let mut start: String = text.chars().take(LONGEST_TEXT).collect();
    if start.len() < text.len() {
        start.push('…');
    }
    inert(&start).as_ref().replace(['\n', '\t'], " ")
}

/// Mermaid reads HTML, Markdown, icons, formulas and directives in a label, so only a few signs stay as they are.
fn mermaid(text: &str) -> String {
    let before = [' '].into_iter().chain(text.chars());
    // After a letter, an underscore cannot start an emphasis.
    let is_safe =
        |c: char, before: char| c.is_alphanumeric() || " .,()-=?".contains(c) || c == '_' && before.is_alphanumeric();
    let escape = |(c, before)| if is_safe(c, before) { c.into() } else { format!("#{};", c as u32) };
    // Its lexer takes any line that holds `direction TB` for that statement, even within quotes.
    text.chars().zip(before).map(escape).collect::<String>().replace("direction ", "direction#32;")
}

fn dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
