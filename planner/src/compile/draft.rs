//! The steps of a plan while it is being compiled and checked.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bactrian_graph::{Exception, Footprint, Function, Literal, Mutation, Op, Site, Step, StepId, Var};
use ruff_text_size::TextRange;

use super::error::{CompileError, Result};
use super::signature::Signature;

/// What a step takes from the allowance, where an entry of its footprint takes 1.
const STEP_COST: usize = 8;
/// How deep the verifier lets steps nest.
const HIGHEST: usize = 2000;

/// How many steps and footprint entries a source of this size pays for.
pub(crate) fn allowance(source_bytes: usize) -> usize {
    source_bytes.saturating_mul(2 * STEP_COST).saturating_add(2_000_000)
}

/// A step, with what the compiler knows about it.
pub(crate) struct Node {
    pub step: Step,
    pub span: TextRange,
    pub footprint: Footprint,
    /// Whether running it earlier or later could be seen, other than by which error comes first.
    pub acts: bool,
    /// Whether it stores the result of an operator such as `|=`, which CPython applies to a container in place.
    pub in_place: bool,
    pub signature: Option<&'static Signature>,
    pub origin: Origin,
    /// Whether it is a block whose value shares nothing with that of its one step.
    pub is_deep_copy: bool,
    /// Whether it is a function's copy for a deep level of recursion, which repeats what the levels above it do.
    pub is_deep_level: bool,
    /// How deep steps nest in it, as the source has them.
    height: usize,
    /// The same, through each level of a recursion.
    pub full_height: usize,
}

/// Where a step comes from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    /// Whether a test of a value's class stands before it, so that it is no fault if it must fail.
    pub is_guarded: bool,
    /// Whether it is part of the prelude.
    pub is_prelude: bool,
}

/// A step, or what stands for one that has yet to be added. A step may have only one parent; the others can be reused.
#[derive(Clone)]
pub(crate) enum Operand {
    Step(StepId),
    Var(Var),
    Literal(Literal),
}

impl From<StepId> for Operand {
    fn from(step: StepId) -> Self {
        Self::Step(step)
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

impl From<Literal> for Operand {
    fn from(literal: Literal) -> Self {
        Self::Literal(literal)
    }
}

pub(crate) fn text(text: &str) -> Literal {
    Literal::Str(Arc::new(text.to_owned()))
}

/// Steps in the order of their making, so that each comes after all that it contains or invokes.
pub(crate) struct Draft {
    pub nodes: Vec<Node>,
    /// Each variable's name. A temporary has none, and lives only in the block or loop that binds it.
    pub names: Vec<Option<String>>,
    /// The source of the steps being added.
    pub at: TextRange,
    pub origin: Origin,
    /// The site of the calls that the source does not have.
    pub spare_site: u32,
    tallest: usize,
    /// What is left of the [`allowance`].
    allowance: usize,
    excess: Option<CompileError>,
}

impl std::ops::Index<StepId> for Draft {
    type Output = Node;

    #[expect(clippy::indexing_slicing, reason = "only `add` makes an id")]
    fn index(&self, id: StepId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Draft {
    pub fn new(source_bytes: usize, tallest: usize) -> Self {
        let allowance = allowance(source_bytes);
        let (nodes, names, at, origin, spare_site) = Default::default();
        Self { nodes, names, at, origin, spare_site, tallest, allowance, excess: None }
    }

    /// A draft with the same variables, and no steps.
    pub fn blank(&self) -> Self {
        let blank = Self::new(self.nodes.len() * STEP_COST, HIGHEST);
        Self { names: self.names.clone(), spare_site: self.spare_site, ..blank }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = StepId> + use<> {
        (0..self.nodes.len() as u32).map(StepId)
    }

    /// Has the next check of bounds fail.
    pub fn fail(&mut self, error: CompileError) {
        self.excess.get_or_insert(error);
    }

    /// Gives each further copy of a call a site of its own: the source's, plus a multiple of a number past all sites.
    pub fn number_copies(&mut self) -> Result<()> {
        let stride = self.nodes.iter_mut().filter_map(|node| site_of(&mut node.step)).map(|(site, _)| site.0).max();
        let (stride, mut copies) = (stride.unwrap_or(0).saturating_add(1), HashMap::new());
        for node in &mut self.nodes {
            let Some((site, invokes)) = site_of(&mut node.step) else { continue };
            let copy: &mut u32 = copies.entry((*site, invokes)).or_default();
            let number = copy.checked_mul(stride).and_then(|start| start.checked_add(site.0));
            (*site, *copy) = (Site(number.ok_or_else(|| CompileError::too_intricate(node.span))?), *copy + 1);
        }
        Ok(())
    }

    /// The variable that will be made next.
    pub fn next_variable(&self) -> Var {
        Var(self.names.len() as u32)
    }

    /// A scope that also owns each variable from `first_own` on that its body assigns.
    pub fn scope(&mut self, parameters: Vec<Var>, mut locals: Vec<Var>, first_own: Var, body: StepId) -> StepId {
        locals.extend(self[body].footprint.assigns.range(first_own..));
        locals.sort();
        locals.dedup();
        self.add(Step::Scope { parameters, locals, body })
    }

    /// Makes a step a level of a recursion, which adds nothing to how deep the source nests.
    pub fn note_level(&mut self, id: StepId) {
        self.amend(id, |node| node.height = 1);
    }

    /// Fails once a bound has been passed.
    pub fn check_bounds(&self) -> Result<()> {
        self.excess.clone().map_or(Ok(()), Err)
    }

    pub fn spend(&mut self, amount: usize) {
        self.allowance = self.allowance.saturating_sub(amount);
        if self.allowance == 0 {
            self.excess.get_or_insert_with(|| CompileError::too_intricate(self.at));
        }
    }

    pub fn variable(&mut self, name: &str) -> Var {
        self.names.push(Some(name.to_owned()));
        Var(self.names.len() as u32 - 1)
    }

    pub fn temporary(&mut self) -> Var {
        self.names.push(None);
        Var(self.names.len() as u32 - 1)
    }

    pub fn name(&self, var: Var) -> Option<&str> {
        self.names.get(var.index())?.as_deref()
    }

    pub fn add(&mut self, step: Step) -> StepId {
        let mut inner = step.children();
        inner.extend(step.invoked());
        let height = inner.iter().map(|&id| self[id].height).max().unwrap_or(0) + 1;
        let full_height = inner.iter().map(|&id| self[id].full_height).max().unwrap_or(0) + 1;
        if height > self.tallest || full_height > HIGHEST {
            self.excess.get_or_insert_with(|| CompileError::too_deep(self.at));
        }
        let footprint =
            if self.excess.is_some() { Footprint::default() } else { Footprint::of(&step, |id| &self[id].footprint) };
        self.spend(STEP_COST + footprint.size());
        let acts = match &step {
            Step::Call { .. } | Step::Print(_) | Step::Follow { .. } | Step::Look { .. } => true,
            Step::Assign(var, _) | Step::Update { var, .. } if self.name(*var).is_some() => true,
            _ => inner.iter().any(|&id| self[id].acts),
        };
        self.nodes.push(Node {
            step,
            span: self.at,
            footprint,
            acts,
            in_place: false,
            signature: None,
            origin: self.origin,
            is_deep_copy: false,
            is_deep_level: false,
            height,
            full_height,
        });
        StepId(self.nodes.len() as u32 - 1)
    }

    pub fn amend(&mut self, id: StepId, change: impl FnOnce(&mut Node)) {
        if let Some(node) = self.nodes.get_mut(id.index()) {
            change(node);
        }
    }

    pub fn step(&mut self, operand: impl Into<Operand>) -> StepId {
        match operand.into() {
            Operand::Step(step) => step,
            Operand::Var(var) => self.add(Step::Load(var)),
            Operand::Literal(literal) => self.add(Step::Literal(literal)),
        }
    }

    pub fn steps(&mut self, operands: impl IntoIterator<Item = impl Into<Operand>>) -> Vec<StepId> {
        operands.into_iter().map(|operand| self.step(operand)).collect()
    }

    pub fn apply(&mut self, op: Op, operands: impl IntoIterator<Item = impl Into<Operand>>) -> StepId {
        let operands = self.steps(operands);
        self.add(Step::Apply(op, operands))
    }

    /// An operation with no operands, such as `[]`.
    pub fn empty(&mut self, op: Op) -> StepId {
        self.add(Step::Apply(op, vec![]))
    }

    pub fn compute(&mut self, function: Function, operands: impl IntoIterator<Item = impl Into<Operand>>) -> StepId {
        self.apply(Op::Compute(function), operands)
    }

    /// `range(count)`
    pub fn positions(&mut self, count: StepId) -> StepId {
        self.compute(Function::Range, [Operand::Step(count), Literal::None.into(), Literal::Int(1).into()])
    }

    /// Ends the run where CPython would do something that a plan cannot.
    pub fn stop(&mut self, why: &str) -> StepId {
        self.compute(Function::Stop, [text(why)])
    }

    /// Fails as an operation does.
    pub fn raise(&mut self, class: Exception, message: impl Into<Operand>) -> StepId {
        self.compute(Function::Raise, [text(&class.name()).into(), message.into()])
    }

    /// `isinstance(value, …)`. `#list`, `#dict` and `#tuple` test what the value is made of, whatever its class.
    /// `#marked` tests whether it has a class, `#mutable` whether it can change, and `#reference` whether it is a plain
    /// dict with the key `None`. `=Name` tests for that class alone, without its subclasses.
    pub fn is_instance(&mut self, value: impl Into<Operand>, classes: &[&str]) -> StepId {
        self.compute(Function::IsInstance, [value.into()].into_iter().chain(classes.iter().map(|it| text(it).into())))
    }

    /// `var[path[0]][path[1]]…`
    pub fn read(&mut self, var: Var, path: &[Operand]) -> StepId {
        let whole = self.step(var);
        path.iter().fold(whole, |outer, key| self.apply(Op::Index, [outer.into(), key.clone()]))
    }

    pub fn update(
        &mut self,
        var: Var,
        mutation: Mutation,
        args: impl IntoIterator<Item = impl Into<Operand>>,
    ) -> StepId {
        let args = self.steps(args);
        self.add(Step::Update { var, path: vec![], mutation, args })
    }

    pub fn assign(&mut self, var: Var, value: impl Into<Operand>) -> StepId {
        let value = self.step(value);
        self.add(Step::Assign(var, value))
    }

    pub fn append(&mut self, var: Var, item: StepId) -> StepId {
        self.update(var, Mutation::Append, [item])
    }

    pub fn branch(&mut self, test: impl Into<Operand>, yes: impl Into<Operand>, no: impl Into<Operand>) -> StepId {
        let (condition, then, otherwise) = (self.step(test), self.step(yes), self.step(no));
        self.add(Step::If { condition, then, otherwise })
    }

    pub fn block(&mut self, steps: Vec<StepId>) -> StepId {
        match steps.as_slice() {
            [] => self.step(Literal::None),
            [only] => *only,
            _ => self.add(Step::Block(steps)),
        }
    }

    /// Runs `prelude`, then gives `last`.
    pub fn after(&mut self, mut prelude: Vec<StepId>, last: impl Into<Operand>) -> StepId {
        prelude.push(self.step(last));
        self.block(prelude)
    }

    /// Has `prelude` put the value in a new temporary.
    pub fn hold(&mut self, value: impl Into<Operand>, prelude: &mut Vec<StepId>) -> Var {
        let var = self.temporary();
        prelude.push(self.assign(var, value));
        var
    }

    pub fn literal(&self, id: StepId) -> Option<&Literal> {
        match &self[id].step {
            Step::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    /// Keywords let the source give operands in another order. If it does, this replaces each with a temporary, and
    /// gives the steps that bind those in the order of the source.
    pub fn as_written<'s>(&mut self, operands: impl IntoIterator<Item = &'s mut StepId>) -> Vec<StepId> {
        let mut written: Vec<_> = operands.into_iter().filter(|id| self.literal(**id).is_none()).collect();
        let mut prelude = vec![];
        if !written.is_sorted_by_key(|id| self[**id].span.start()) {
            written.sort_by_key(|id| self[**id].span.start());
            for id in written {
                let held = self.hold(*id, &mut prelude);
                *id = self.step(held);
            }
        }
        prelude
    }

    /// Whether assigning this value gives a temporary an empty list, as a comprehension does.
    pub fn starts_a_list(&self, var: Var, value: StepId) -> bool {
        self.name(var).is_none() && self[value].step == Step::Apply(Op::List, vec![])
    }

    /// Whether running the steps could run one that passes the test.
    pub fn finds(&mut self, mut pending: Vec<StepId>, test: impl Fn(StepId, &Step) -> bool) -> bool {
        let mut entered = HashSet::new();
        while let Some(id) = pending.pop() {
            match &self[id].step {
                step if test(id, step) => return true,
                Step::Invoke { scope, .. } if entered.insert(*scope) => pending.push(*scope),
                _ => {}
            }
            pending.extend(self[id].step.children());
            self.spend(1);
        }
        false
    }

    /// Whether running the step could read the variable, other than at `except`.
    pub fn reads(&mut self, step: StepId, var: Var, except: Option<StepId>) -> bool {
        self.finds(vec![step], |id, step| {
            Some(id) != except && matches!(step, Step::Load(read) | Step::Update { var: read, .. } if *read == var)
        })
    }
}

/// The step's site, and whether it is that of a function's call. Those are numbered apart from the requests.
fn site_of(step: &mut Step) -> Option<(&mut Site, bool)> {
    match step {
        Step::Invoke { site, .. } => Some((site, true)),
        Step::Call { site, .. }
        | Step::Extract { site, .. }
        | Step::Choose { site, .. }
        | Step::Explore { site, .. }
        | Step::Follow { site, .. }
        | Step::Now { site } => Some((site, false)),
        _ => None,
    }
}
