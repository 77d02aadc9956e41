//! A plan's diagram, for Mermaid or Graphviz.

use std::collections::{BTreeMap, BTreeSet};

use bactrian_planner::CompiledPlan;
use bactrian_policy::{Policy, Trust};

use crate::diagram::excerpt;
use crate::{Arrow, Diagram, DiagramNode, Port, Report, Role};

const RED: &str = "#c62828";
const AMBER: &str = "#ffe0b2";

/// A picture of a plan, for Mermaid or Graphviz.
#[derive(Clone, Debug)]
pub struct Drawing {
    diagram: Diagram,
    report: Report,
}

/// All the arrows of data, or of control, between two nodes.
#[derive(Default)]
struct Bundle {
    arguments: BTreeSet<String>,
    untrusted: bool,
}

impl Drawing {
    /// Draws a plan, and marks the calls that its report says may ask.
    pub fn new(plan: &CompiledPlan, policy: &Policy, report: Report) -> Self {
        Self { diagram: Diagram::new(plan, policy), report }
    }

    /// A Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let (mut lines, mut styles) = (vec!["flowchart TD".to_owned()], Vec::new());
        for (n, node) in self.diagram.shapes.iter().enumerate() {
            let (rows, may_ask) = self.rows(node);
            let (open, close) = match node.role {
                Role::Call(_) | Role::LeftOut => ("[", "]"),
                Role::Quarantine(_) => ("[/", "/]"),
                Role::Condition(_) => ("{{", "}}"),
                Role::Input(_) | Role::Answer => ("([", "])"),
            };
            let rows: Vec<_> = rows.iter().map(|row| mermaid(row)).collect();
            lines.push(format!("n{n}{open}\"{}\"{close}", rows.join("<br>")));
            styles.extend(may_ask.then(|| format!("style n{n} fill:{AMBER},color:#000")));
        }
        for (n, ((to, from, is_control), arrow)) in self.bundles().into_iter().enumerate() {
            let label = arrow.label().map(|label| format!("|\"{}\"|", mermaid(&label))).unwrap_or_default();
            lines.push(format!("n{from} {}{label} n{to}", if is_control { "-.->" } else { "-->" }));
            styles.extend(arrow.untrusted.then(|| format!("linkStyle {n} stroke:{RED},stroke-width:3px")));
        }
        [lines, styles].concat().join("\n  ")
    }

    /// A graph in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut lines = vec!["digraph plan {".to_owned()];
        for (n, node) in self.diagram.shapes.iter().enumerate() {
            let (rows, may_ask) = self.rows(node);
            let shape = match node.role {
                Role::Call(_) | Role::LeftOut => "box",
                Role::Quarantine(_) => "parallelogram",
                Role::Condition(_) => "hexagon",
                Role::Input(_) | Role::Answer => "oval",
            };
            let rows: Vec<_> = rows.iter().map(|row| dot(row)).collect();
            let fill = if may_ask { format!(", style=filled, fillcolor=\"{AMBER}\"") } else { String::new() };
            lines.push(format!("n{n} [shape={shape}, label=\"{}\"{fill}]", rows.join("\\n")));
        }
        for ((to, from, is_control), arrow) in self.bundles() {
            let mut marks = vec![format!("style={}", if is_control { "dashed" } else { "solid" })];
            marks.extend(arrow.label().map(|label| format!("label=\"{}\"", dot(&label))));
            marks.extend(arrow.untrusted.then(|| format!("color=\"{RED}\", penwidth=3")));
            lines.push(format!("n{from} -> n{to} [{}]", marks.join(", ")));
        }
        lines.join("\n  ") + "\n}"
    }

    /// A node's lines of text, and whether it is a call that may ask.
    fn rows(&self, DiagramNode { role, title, line, detail, .. }: &DiagramNode) -> (Vec<String>, bool) {
        let call = self.report.calls.iter().find(|call| call.may_ask && *role == Role::Call(call.site.0));
        let risks = call.map(|call| {
            let rules: BTreeSet<_> = call.causes().map(|risk| excerpt(&risk.rule)).collect();
            format!("{} ({})", call.verdict(), Vec::from_iter(rules).join(", "))
        });
        let title = line.map_or(title.clone(), |line| format!("{title} (line {line})"));
        ([title].into_iter().chain(detail.clone()).chain(risks).collect(), call.is_some())
    }

    /// By the nodes that each leads to and from, and whether it is control rather than data.
    fn bundles(&self) -> BTreeMap<(usize, usize, bool), Bundle> {
        let mut bundles = BTreeMap::<_, Bundle>::new();
        for Arrow { from, to, port, trust } in &self.diagram.arrows {
            let bundle = bundles.entry((*to, *from, *port == Port::Control)).or_default();
            bundle.untrusted |= *trust != Trust::Trusted;
            if let Port::Argument(name) = port {
                bundle.arguments.insert(excerpt(name));
            }
        }
        bundles
    }
}

impl Bundle {
    fn label(&self) -> Option<String> {
        (!self.arguments.is_empty()).then(|| Vec::from_iter(self.arguments.iter().cloned()).join(", "))
    }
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
