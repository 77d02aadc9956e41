//! Finds each step's type, and refuses what must fail.
//!
//! A variable has one type for the whole plan: that of anything it is ever given. A step is refused only if it fails
//! for every kind of value that it could meet.

mod argument;
mod mutation;
mod operation;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bactrian_graph::{Step, StepId, Var};

use crate::compile::draft::Draft;
use crate::compile::error::{CompileError, Result, refuse};
use crate::compile::types::{Kind, Record, ToolTypes, Type};

/// From this round on, a variable whose type still grows is `Any`.
const WIDENING_ROUND: usize = 4;
/// In this round every variable is, so that the rounds end.
const LAST_ROUND: usize = 8;

pub(crate) struct Types {
    steps: Vec<Type>,
    variables: Vec<Type>,
}

#[expect(clippy::indexing_slicing, reason = "there is a type for each step and variable of the draft")]
impl Types {
    pub fn of(&self, id: StepId) -> &Type {
        &self.steps[id.index()]
    }

    pub fn variable(&self, var: Var) -> &Type {
        &self.variables[var.index()]
    }

    fn set(&mut self, id: StepId, ty: Type) {
        self.steps[id.index()] = ty;
    }

    fn set_variable(&mut self, var: Var, ty: Type) {
        self.variables[var.index()] = ty;
    }

    /// The type of `var[_][_]…`, this many keys down.
    pub fn target(&self, var: Var, depth: usize) -> Type {
        let inside = |kind: &Kind| kind.entries().map(|(_, value)| value).or_else(|| kind.items());
        (0..depth).fold(self.variable(var).clone(), |outer, _| outer.map(inside).unwrap_or_else(Type::any))
    }
}

pub(crate) fn check(draft: &Draft, root: StepId, tools: &ToolTypes, given: &[(Var, Type)]) -> Result<Types> {
    let (types, error) = infer(draft, root, tools, given);
    error.map_or(Ok(types), Err)
}

/// The types, and the first step that must fail.
pub(crate) fn infer(
    draft: &Draft,
    root: StepId,
    tools: &ToolTypes,
    given: &[(Var, Type)],
) -> (Types, Option<CompileError>) {
    let never = Type::never();
    let mut types = Types { steps: vec![never.clone(); draft.nodes.len()], variables: vec![never; draft.names.len()] };
    given.iter().for_each(|(var, ty)| types.set_variable(*var, ty.clone()));
    let mut inference = Inference { draft, tools, types, extracted: HashMap::new(), round: Round::default() };
    loop {
        inference.visit(root);
        let Round { number, outdated, error, .. } = inference.round;
        if !outdated {
            return (inference.types, error);
        }
        inference.round = Round { number: number + 1, ..Round::default() };
        if number + 1 == LAST_ROUND {
            inference.types.variables.fill(Type::any());
        }
    }
}

struct Inference<'a> {
    draft: &'a Draft,
    tools: &'a ToolTypes<'a>,
    types: Types,
    /// A record is known by its identity, so each schema is read only once.
    extracted: HashMap<StepId, Type>,
    round: Round,
}

#[derive(Default)]
struct Round {
    number: usize,
    read: HashSet<Var>,
    /// Whether a variable's type grew after it was read.
    outdated: bool,
    error: Option<CompileError>,
    entered: HashSet<StepId>,
    /// What the innermost scope returns.
    returned: Option<Type>,
    /// The variables that loop over a record, which gives its keys and is seldom meant.
    keys_of: HashMap<Var, Arc<Record>>,
}

impl Inference<'_> {
    fn visit(&mut self, id: StepId) -> Type {
        let ty = self.step(id).unwrap_or_else(|error| {
            let node = &self.draft[id];
            if !(node.origin.is_guarded || node.origin.is_prelude) || matches!(node.step, Step::Call { .. }) {
                self.round.error.get_or_insert(error);
            }
            Type::never()
        });
        self.types.set(id, ty.clone());
        ty
    }

    fn read(&mut self, var: Var) -> Type {
        self.round.read.insert(var);
        self.types.variable(var).clone()
    }

    fn give(&mut self, var: Var, ty: &Type) {
        let old = self.types.variable(var);
        let new = old.or(ty);
        if new != *old {
            let was_read = self.round.read.contains(&var);
            self.round.outdated |= was_read;
            self.types
                .set_variable(var, if was_read && self.round.number >= WIDENING_ROUND { Type::any() } else { new });
        }
    }

    fn step(&mut self, id: StepId) -> Result<Type> {
        let step = &self.draft[id].step;
        match step {
            Step::For { var, items, body } => {
                self.visit(*items);
                let item = self.items(*items);
                if let [Kind::Record(record)] = self.types.of(*items).kinds() {
                    self.round.keys_of.insert(*var, record.clone());
                }
                self.give(*var, &item.clone().unwrap_or_else(|_| Type::never()));
                self.visit(*body);
                return item.map(|_| Type::plain("None"));
            }
            Step::Scope { body, .. } => {
                let outer = self.round.returned.take();
                let last = self.visit(*body);
                let returned = std::mem::replace(&mut self.round.returned, outer);
                return Ok(Type::all(returned.into_iter().chain([last])));
            }
            Step::Try { handlers, .. } => {
                handlers.iter().for_each(|handler| self.give(handler.var, &Type::plain("Exception")))
            }
            _ => {}
        }
        let mut last = Type::plain("None");
        for child in step.children() {
            last = self.visit(child);
        }
        Ok(match step {
            Step::Literal(literal) => Type::of_literal(literal),
            Step::Load(var) => self.read(*var),
            Step::Block(steps) if steps.iter().any(|&step| matches!(self.draft[step].step, Step::Return(_))) => {
                Type::never()
            }
            Step::Block(_) => last,
            Step::Apply(op, operands) => self.operation(id, op, operands)?,
            Step::Update { var, path, mutation, args } => self.mutation(id, *var, path, *mutation, args)?,
            Step::If { then, .. } => self.types.of(*then).or(&last),
            Step::Assign(var, _) => {
                self.give(*var, &last);
                Type::plain("None")
            }
            Step::Invoke { scope, args, .. } => {
                if let Step::Scope { parameters, .. } = &self.draft[*scope].step {
                    parameters.iter().zip(args).for_each(|(&var, &arg)| self.give(var, &self.types.of(arg).clone()));
                }
                if self.round.entered.insert(*scope) { self.visit(*scope) } else { self.types.of(*scope).clone() }
            }
            Step::Return(_) => {
                self.round.returned = Some(Type::all(self.round.returned.take().into_iter().chain([last])));
                Type::never()
            }
            Step::Raise { value, .. } if !last.kinds().is_empty() && !last.could_be("Exception") => {
                let help = "Write `raise ValueError(\"why\")`.";
                return refuse(self.draft[*value].span, format!("{} cannot be raised", describe(&last)), help);
            }
            Step::Raise { .. } | Step::Break | Step::Continue | Step::Look { .. } => Type::never(),
            Step::Call { tool, args, .. } => {
                self.tool_arguments(tool, args)?;
                self.tools.result(tool)
            }
            Step::Extract { schema, optional, .. } => self.extracted(id, schema, *optional),
            Step::Explore { schema, optional, .. } => {
                Type::tuple(vec![Type::any().list(), self.extracted(id, schema, *optional)])
            }
            Step::Choose { options, .. } => self.items(*options)?,
            Step::Now { .. } => Type::plain("datetime"),
            Step::For { .. } | Step::Scope { .. } | Step::Loop { .. } | Step::Print(_) | Step::Follow { .. } => {
                Type::plain("None")
            }
            Step::Try { body, handlers } => Type::all(
                [*body].into_iter().chain(handlers.iter().map(|h| h.body)).map(|arm| self.types.of(arm).clone()),
            ),
        })
    }

    fn extracted(&mut self, id: StepId, schema: &serde_json::Value, optional: bool) -> Type {
        let found = self.extracted.entry(id).or_insert_with(|| Type::extracted(schema));
        if optional { found.or(&Type::plain("None")) } else { found.clone() }
    }

    /// What iterating over a step's value gives.
    fn items(&self, id: StepId) -> Result<Type> {
        let ty = self.types.of(id);
        ty.items().ok_or_else(|| {
            let help =
                if ty.is("int") { "Write `range(n)`." } else { "Use a list, a tuple, a set, a dict or a string." };
            CompileError::new(self.draft[id].span, format!("{} has no items", describe(ty)), help)
        })
    }
}

/// A type in a message, without the fields of its records.
fn describe(ty: &Type) -> String {
    format!("`{}`", ty.written(&mut 0))
}
