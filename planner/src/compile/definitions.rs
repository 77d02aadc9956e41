//! Leads from each definition of a variable to the steps that could read it.
//!
//! It is exact for straight code and branches. Within a loop or a `try`, and across a call, it takes every definition
//! that stands there as possible.

use std::collections::{HashMap, HashSet};

use bactrian_graph::{Footprint, Plan, Step, StepId, Var};

use super::draft::Draft;

/// The steps of a plan, verified or not.
pub(crate) trait Steps {
    fn count(&self) -> usize;
    fn get(&self, id: StepId) -> (&Step, &Footprint);
}

impl Steps for Plan {
    fn count(&self) -> usize {
        self.step_count()
    }

    fn get(&self, id: StepId) -> (&Step, &Footprint) {
        (self.step(id), self.footprint(id))
    }
}

impl Steps for Draft {
    fn count(&self) -> usize {
        self.nodes.len()
    }

    fn get(&self, id: StepId) -> (&Step, &Footprint) {
        (&self[id].step, &self[id].footprint)
    }
}

/// The nodes from which a value could come to each node. A node is a step's index or, past those, a point where
/// definitions merge. Without those points, the edges could be quadratic in number.
pub(crate) struct Definitions {
    sources: HashMap<usize, Vec<usize>>,
    step_count: usize,
}

impl Definitions {
    pub fn new(plan: &dyn Steps, root: StepId) -> Self {
        let mut sources = HashMap::<_, Vec<_>>::new();
        for (from, to) in edges(plan, root) {
            sources.entry(to).or_default().push(from);
        }
        Self { sources, step_count: plan.count() }
    }

    /// The steps that could have bound the variable that this step reads, in order.
    pub fn of(&self, id: StepId) -> Vec<StepId> {
        let (mut found, mut seen, mut pending) = (vec![], HashSet::new(), vec![id.index()]);
        while let Some(node) = pending.pop() {
            for &source in self.sources.get(&node).into_iter().flatten().filter(|&&source| seen.insert(source)) {
                if source < self.step_count { found.push(StepId(source as u32)) } else { pending.push(source) }
            }
        }
        found.sort();
        found
    }
}

fn edges(plan: &dyn Steps, root: StepId) -> Vec<(usize, usize)> {
    let (edges, current, all, anywhere, invoked) = Default::default();
    let mut walk = Walk { plan, node_count: plan.count(), edges, current, all, anywhere, invoked, in_function: false };
    walk.visit(root);
    let mut done = HashSet::new();
    walk.in_function = true;
    while let Some(scope) = walk.invoked.pop() {
        if done.insert(scope) {
            walk.current = HashMap::new();
            walk.visit(scope);
        }
    }
    let mut anywhere: Vec<_> = walk.anywhere.into_iter().collect();
    anywhere.sort();
    for (var, merge) in anywhere {
        walk.edges.extend(walk.all.get(&var).into_iter().flatten().map(|&definition| (definition, merge)));
    }
    walk.edges
}

struct Walk<'a> {
    plan: &'a dyn Steps,
    node_count: usize,
    edges: Vec<(usize, usize)>,
    /// The node that stands for each variable's value here.
    current: HashMap<Var, usize>,
    /// Each variable's definitions so far.
    all: HashMap<Var, Vec<usize>>,
    /// The node that merges all of a variable's definitions.
    anywhere: HashMap<Var, usize>,
    invoked: Vec<StepId>,
    in_function: bool,
}

/// For each variable that a step could change: its merge node, and how many definitions came before the step.
type Region = Vec<(Var, usize, usize)>;

impl Walk<'_> {
    fn visit(&mut self, id: StepId) {
        stacker::maybe_grow(64 << 10, 1 << 20, || self.visit_step(id));
    }

    fn visit_step(&mut self, id: StepId) {
        let (step, _) = self.plan.get(id);
        match step {
            Step::If { condition, then, otherwise } => {
                self.visit(*condition);
                let changed = self.changed(id);
                let before: Vec<_> = changed.iter().map(|&var| self.value(var)).collect();
                self.visit(*then);
                let swap = |(&var, before)| match before {
                    Some(node) => self.current.insert(var, node),
                    None => self.current.remove(&var),
                };
                let taken: Vec<_> = changed.iter().zip(before).map(swap).collect();
                self.visit(*otherwise);
                for (var, taken) in changed.into_iter().zip(taken) {
                    let merge = self.merge(var);
                    self.edges.extend(taken.map(|taken| (taken, merge)));
                }
            }
            Step::For { var, items, body } => {
                self.visit(*items);
                let region = self.enter(id);
                self.define(*var, id);
                self.visit(*body);
                self.leave(&region);
            }
            Step::Loop { body } | Step::Scope { body, .. } => {
                let region = self.enter(id);
                if let Step::Scope { parameters, .. } = step {
                    parameters.iter().for_each(|&parameter| self.define(parameter, id));
                }
                self.visit(*body);
                self.leave(&region);
            }
            Step::Try { body, handlers } => {
                let region = self.enter(id);
                self.visit(*body);
                for handler in handlers {
                    self.current.extend(region.iter().map(|&(var, merge, _)| (var, merge)));
                    self.define(handler.var, id);
                    self.visit(handler.body);
                }
                self.leave(&region);
            }
            _ => step.children().into_iter().for_each(|child| self.visit(child)),
        }
        if let Step::Load(var) | Step::Update { var, .. } = step {
            let value = self.value(*var);
            self.edges.extend(value.map(|value| (value, id.index())));
        }
        match step {
            Step::Assign(var, _) | Step::Update { var, .. } => self.define(*var, id),
            Step::Invoke { scope, .. } => {
                self.invoked.push(*scope);
                for var in self.changed(*scope) {
                    let anywhere = self.anywhere(var);
                    self.current.insert(var, anywhere);
                    self.all.entry(var).or_default().push(anywhere);
                }
            }
            _ => {}
        }
    }

    fn changed(&self, id: StepId) -> Vec<Var> {
        let (_, footprint) = self.plan.get(id);
        footprint.assigns.union(&footprint.appends).copied().collect()
    }

    fn define(&mut self, var: Var, id: StepId) {
        self.current.insert(var, id.index());
        self.all.entry(var).or_default().push(id.index());
    }

    fn value(&mut self, var: Var) -> Option<usize> {
        self.current.get(&var).copied().or_else(|| self.in_function.then(|| self.anywhere(var)))
    }

    fn anywhere(&mut self, var: Var) -> usize {
        *self.anywhere.entry(var).or_insert_with(|| {
            self.node_count += 1;
            self.node_count - 1
        })
    }

    /// Puts a new merge node in the place of the variable's value.
    fn merge(&mut self, var: Var) -> usize {
        let value = self.value(var);
        let merge = self.node_count;
        self.node_count += 1;
        self.edges.extend(value.map(|value| (value, merge)));
        self.current.insert(var, merge);
        merge
    }

    fn enter(&mut self, id: StepId) -> Region {
        self.changed(id).into_iter().map(|var| (var, self.merge(var), self.all.get(&var).map_or(0, Vec::len))).collect()
    }

    fn leave(&mut self, region: &Region) {
        for &(var, merge, before) in region {
            let within = self.all.get(&var).and_then(|all| all.get(before..)).unwrap_or_default();
            self.edges.extend(within.iter().map(|&definition| (definition, merge)));
            self.current.insert(var, merge);
        }
    }
}
