//! What the check found, as data and in plain words.

use std::fmt;

use bactrian_graph::Site;
use bactrian_policy::{ORIGINS, StaticLabel, visible};
use serde::Serialize;

/// Stands for a rule at a `look`: the plan after it is not known yet, so any rule could ask.
pub(crate) const NEXT_PLAN: &str = "next-plan";

/// Which calls of a plan may ask, and why. `Display` says it in plain words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Each tool call, `follow` and `look` that is written in the plan, by line.
    pub calls: Vec<CallReport>,
    /// What the plan could use.
    pub trifecta: Trifecta,
    /// What any plan could use, with these tools.
    pub catalogue_trifecta: Trifecta,
}

/// One call as it is written, however often it runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CallReport {
    /// The tool's name as plans write it, or `follow` or `look`.
    pub tool: String,
    /// The line on which the call starts, from 1.
    pub line: u32,
    /// Whether some run may ask about it or deny it. If not, every run allows it.
    pub may_ask: bool,
    /// Whether every run that comes to it is known to be denied there, by `origins`. `may_ask` is then true too.
    pub always_denied: bool,
    /// Why it may.
    pub risks: Vec<Risk>,
    #[serde(skip)]
    pub(crate) site: Site,
    /// Whether it leads to a further plan.
    #[serde(skip)]
    pub(crate) plans_more: bool,
}

/// A rule that could ask about a call or deny it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Risk {
    /// The rule's name.
    pub rule: String,
    /// The argument at fault, if it is one argument.
    pub argument: Option<String>,
    /// How the data gets to that argument, or else to the call's control. `None` if no flow of the plan's is the cause.
    pub flow: Option<Flow>,
}

/// One of the shortest ways by which untrusted or private data could get to a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Flow {
    /// Where it comes from.
    pub source: Place,
    /// How many stops after the source are left out, because the way is long.
    pub omitted: usize,
    /// The variables, conditions and calls that it passes, in order.
    pub through: Vec<Place>,
}

/// Something in a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// A tool's name, a variable's name in backticks, or a few words.
    pub what: String,
    /// Its line, if it has one.
    pub line: Option<u32>,
}

/// The legs of the lethal trifecta. An attacker needs all three to steal data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trifecta {
    /// Data that not everyone may read.
    pub private_data: bool,
    /// Data that someone untrusted could have written or steered.
    pub untrusted_content: bool,
    /// A tool whose calls someone other than the user could see.
    pub way_out: bool,
}

impl Report {
    /// Whether every run allows every call, so that the plan can run with nobody to ask.
    pub fn never_asks(&self) -> bool {
        self.calls.iter().all(|call| !call.may_ask)
    }
}

impl Trifecta {
    pub(crate) fn add(&mut self, data: StaticLabel, way_out: bool) {
        self.private_data |= data.private;
        self.untrusted_content |= data.untrusted_author || data.untrusted_influencer;
        self.way_out |= way_out;
    }
}

impl CallReport {
    pub(crate) fn new(tool: &str, line: u32, site: Site, plans_more: bool) -> Self {
        Self { tool: tool.to_owned(), line, may_ask: false, always_denied: false, risks: Vec::new(), site, plans_more }
    }

    pub(crate) fn verdict(&self) -> &'static str {
        match (self.always_denied, self.may_ask) {
            (true, _) => "is always denied",
            (_, true) => "may ask",
            _ => "never asks",
        }
    }

    /// The risks worth showing. A call that is denied asks nothing.
    pub(crate) fn causes(&self) -> impl Iterator<Item = &Risk> {
        self.risks.iter().filter(|risk| !self.always_denied || risk.rule == ORIGINS)
    }

    pub(crate) fn add(&mut self, risk: Risk) {
        self.may_ask = true;
        if !self.risks.iter().any(|known| known.rule == risk.rule && known.argument == risk.argument) {
            self.risks.push(risk);
        }
    }
}

impl Risk {
    pub(crate) fn of(rule: &str) -> Self {
        Self { rule: rule.to_owned(), argument: None, flow: None }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for call in &self.calls {
            writeln!(f, "line {}: {} {}", call.line, call.tool, call.verdict())?;
            call.causes().try_for_each(|risk| writeln!(f, "  {risk}"))?;
        }
        let denied = self.calls.iter().filter(|call| call.always_denied).count();
        match (self.calls.iter().filter(|call| call.may_ask).count() - denied, self.calls.len()) {
            (_, 0) => writeln!(f, "The plan calls no tool.")?,
            (some, all) if denied > 0 => writeln!(f, "\nCalls: {all}. Always denied: {denied}. May ask: {some}.")?,
            (0, _) => writeln!(f, "\nNo call asks.")?,
            (_, 1) => writeln!(f, "\nThe plan's one call may ask.")?,
            (some, all) => writeln!(f, "\n{some} of {all} calls may ask.")?,
        }
        writeln!(f, "Of the lethal trifecta, the plan has {}.", self.trifecta)?;
        write!(f, "The catalogue has {}.", self.catalogue_trifecta)
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = self.argument.as_ref().map(|name| format!("the argument `{name}`"));
        let text = match (&self.flow, argument) {
            (Some(flow), end) => format!("{}: {flow} -> {}", self.rule, end.as_deref().unwrap_or("whether it runs")),
            (None, Some(argument)) => format!("{}: {argument}", self.rule),
            (None, None) if self.rule == NEXT_PLAN => {
                format!("{NEXT_PLAN}: it is not written yet, so it is not checked")
            }
            (None, None) => self.rule.clone(),
        };
        // The plan can spell an argument's name in any way.
        visible(&text.replace('\n', "\\n")).fmt(f)
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)?;
        if self.omitted > 0 {
            write!(f, " -> {} more", self.omitted)?;
        }
        self.through.iter().try_for_each(|place| write!(f, " -> {place}"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        self.line.map_or(Ok(()), |line| write!(f, " (line {line})"))
    }
}

impl fmt::Display for Trifecta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let legs = [
            (self.private_data, "private data"),
            (self.untrusted_content, "untrusted content"),
            (self.way_out, "a way out"),
        ];
        let legs: Vec<_> = legs.into_iter().filter_map(|(has, leg)| has.then_some(leg)).collect();
        match legs.as_slice() {
            [a, b, c] => write!(f, "all three legs: {a}, {b} and {c}"),
            [a, b] => write!(f, "two legs: {a} and {b}"),
            [a] => write!(f, "one leg: {a}"),
            _ => f.write_str("no leg"),
        }
    }
}
