//! What one plan hands to the next, within a request and from one request to the next.
//!
//! **A plan runs under the label of everything in its prompt.** In `n = int(page.title)`, whoever wrote the page decides
//! whether the planner is told "ValueError at line 1", and so which plan it writes next. That plan is a branch on the
//! page, so a payment in it asks.
//!
//! A request that ends done takes those facts out of the prompt again, with every plan that was written from them. So
//! the request after it starts with no label.

use std::collections::{HashMap, HashSet};

use bactrian_engine::{Machine, Remains, Value};
use bactrian_planner::{Attempt, CompiledPlan, Exchange, Progress, SHOWN_REQUESTS, Seen, Task, Variable};
use bactrian_policy::{Influence, Label};

/// The variable in which a conversation's next plan finds the last answer.
const LAST_ANSWER: &str = "last_answer";
/// The most bytes that the planner is shown of one value.
const SEEN_BYTES: usize = 16_000;

#[derive(Clone)]
pub(crate) struct Chain {
    /// The earlier requests, as the planner sees them now.
    earlier: Vec<Exchange>,
    /// The plans for the current request.
    attempts: Vec<Attempt>,
    variables: Variables,
    /// What has affected the three above, apart from the variables' values.
    label: Influence,
    /// Who may read all the values that the planner is shown in them.
    seen: Label,
    /// The strings that the current request's plans have written as literals.
    literals: HashSet<String>,
    unlabelled: Unlabelled,
    /// The variables as the last request that was done left them, with the inputs that have come since.
    settled: Variables,
}

#[derive(Clone, Default)]
struct Variables {
    declared: Vec<Variable>,
    values: Vec<Option<Value>>,
}

/// The part of a chain that no data has affected.
#[derive(Clone, Default)]
struct Unlabelled {
    earlier: Vec<Exchange>,
    /// The current request's first plan, if it was written from a prompt with no label.
    first: Option<Attempt>,
    declared: Vec<Variable>,
}

impl Chain {
    /// The chain of a request with none before it.
    pub fn new() -> Self {
        let (earlier, attempts, variables, literals, unlabelled, settled) = Default::default();
        Self {
            earlier,
            attempts,
            variables,
            label: Influence::NONE,
            seen: Label::LITERAL,
            literals,
            unlabelled,
            settled,
        }
    }

    /// All that the planner is told for its next plan.
    pub fn task<'a>(&'a self, request: &'a str) -> Task<'a> {
        Task { request, earlier: &self.earlier, attempts: &self.attempts, variables: &self.variables.declared }
    }

    /// What the next plan runs under.
    pub fn label(&self) -> &Influence {
        &self.label
    }

    /// The label of the next plan's literals. The planner can copy into them whatever it has seen:
    ///
    /// ```python
    /// look(pin=read_pin())                        # it is shown "4417"
    /// fetch(url=page.next_link + "?q=4417")       # the next plan, which asks
    /// ```
    pub(super) fn label_of_literals(&self) -> &Label {
        &self.seen
    }

    /// What the planner is shown of the values that a plan has stopped to look at.
    pub(super) fn show(&mut self, plan: &CompiledPlan, machine: &Machine) -> Vec<Seen> {
        self.literals.extend(plan.literals().into_iter().map(String::from));
        let mut seen = Vec::new();
        for looked in machine.looked(|text| self.literals.contains(text)) {
            let mut value = looked.text;
            if let Some(text) = value.as_mut().filter(|text| text.len() > SEEN_BYTES) {
                text.replace_range(text.floor_char_boundary(SEEN_BYTES).., " … # the rest is too long to show");
            }
            if let (Some(_), Some(readers)) = (&value, looked.label.readers()) {
                self.seen.absorb(&Label::read_by(readers.0.clone(), &readers.1));
            }
            seen.push(Seen { name: looked.name, ty: plan.type_of(looked.step).to_string(), value });
        }
        seen
    }

    pub(super) fn absorb(&mut self, label: &impl AsRef<Influence>) {
        self.label.absorb(label);
    }

    pub(super) fn value(&self, name: &str) -> Option<Value> {
        self.variables.value(name)
    }

    /// Forgets the plans that did not finish, for a next plan that was not written to go on from them.
    pub fn start_afresh(&mut self) {
        self.variables = self.settled.clone();
        self.attempts.clear();
    }

    /// Adds a plan that has stopped. It has a `progress` if it left something undone.
    pub(super) fn end_plan(
        &mut self,
        plan: &CompiledPlan,
        goes_on: bool,
        remains: Remains,
        progress: Option<Progress>,
    ) {
        let source = plan.source().to_owned();
        if self.attempts.is_empty() && (self.label.is_none() || !goes_on) {
            self.unlabelled.first = Some(Attempt { source: source.clone(), progress: None });
            self.unlabelled.declared = plan.exports().iter().map(|(variable, _)| variable.clone()).collect();
        }
        if progress.is_some() {
            self.absorb(&remains.progress());
        }
        let mut left: HashMap<_, _> = remains.variables.into_iter().collect();
        self.variables = Variables::default();
        for (variable, var) in plan.exports() {
            if let Some(value) = left.remove(var) {
                self.variables.declared.push(variable.clone());
                self.variables.values.push(value);
            }
        }
        self.attempts.push(Attempt { source, progress });
    }

    pub(super) fn set_last_answer(&mut self, answer: Value) {
        self.variables.set_text(LAST_ANSWER, answer);
    }

    /// Drops a variable, so that no plan finds a value that an earlier request left in it.
    pub(super) fn forget(&mut self, name: &str) {
        self.settled.remove(name);
        self.variables.remove(name);
        self.unlabelled.declared.retain(|variable| variable.name != name);
    }

    /// Adds an input or a file that came with the request. The user chose its name, so the planner may always know that.
    pub(super) fn attach(&mut self, name: &str, text: Value) {
        self.settled.set_text(name, text.clone());
        self.variables.set_text(name, text);
        self.unlabelled.declared.retain(|variable| variable.name != name);
        self.unlabelled.declared.push(Variable::text(name));
    }

    pub(super) fn end_request(&mut self, request: String, is_done: bool) {
        self.literals.clear();
        let first = Vec::from_iter(self.unlabelled.first.take());
        add(&mut self.unlabelled.earlier, Exchange { request: request.clone(), attempts: first });
        add(&mut self.earlier, Exchange { request, attempts: std::mem::take(&mut self.attempts) });
        if !is_done {
            return;
        }
        let declared = &mut self.unlabelled.declared;
        declared.retain(|variable| variable.name != LAST_ANSWER);
        declared.push(Variable::text(LAST_ANSWER));
        let values = declared.iter().map(|variable| self.variables.value(&variable.name)).collect();
        self.variables = Variables { declared: declared.clone(), values };
        self.settled = self.variables.clone();
        self.earlier = self.unlabelled.earlier.clone();
        (self.label, self.seen) = (Influence::NONE, Label::LITERAL);
    }
}

impl Variables {
    fn remove(&mut self, name: &str) {
        if let Some(old) = self.declared.iter().position(|variable| variable.name == name) {
            self.declared.remove(old);
            self.values.remove(old);
        }
    }

    fn set_text(&mut self, name: &str, text: Value) {
        self.remove(name);
        self.declared.push(Variable::text(name));
        self.values.push(Some(text));
    }

    fn value(&self, name: &str) -> Option<Value> {
        let position = self.declared.iter().position(|variable| variable.name == name)?;
        self.values.get(position)?.clone()
    }
}

fn add(earlier: &mut Vec<Exchange>, exchange: Exchange) {
    if earlier.len() == SHOWN_REQUESTS {
        earlier.remove(0);
    }
    earlier.push(exchange);
}
