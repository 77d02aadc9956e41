//! Names that stand for a part of another variable, as `row` does in `for row in rows` or after `row = rows[0]`.
//!
//! While the part provably stays in its place, `row` is lowered as `rows[i]`, so a change goes through one name after
//! all. The variable `row` is still bound, so the check of sharing refuses any other use that could see its old value.

use std::collections::BTreeSet;
use std::ops::Range;

use bactrian_graph::{Function, Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::Compiler;
use super::assignment::Target;
use super::names::Assigned;
use crate::compile::draft::{Draft, Operand, text};
use crate::compile::error::{CompileError, Result};

/// The changes to make through the whole, each by its variable's name and its place in the source.
///
/// Only a plan that was refused has any: a change to the whole outdates more than one to a part.
#[derive(Clone, Default)]
pub(crate) struct Rerouted(BTreeSet<(String, TextSize)>);

impl Rerouted {
    /// Adds every change to the variable whose change was refused, and says whether any is new.
    pub fn learn(&mut self, draft: &Draft, refusal: &CompileError) -> bool {
        let changes = || {
            draft.nodes.iter().filter_map(|node| match node.step {
                Step::Update { var, .. } => Some((var, draft.name(var)?, node.span)),
                _ => None,
            })
        };
        let refused = changes().rfind(|&(.., span)| refusal.span() == Range::from(span)).map(|(var, ..)| var);
        let (before, same) = (self.0.len(), changes().filter(|&(var, ..)| Some(var) == refused));
        self.0.extend(same.map(|(_, name, span)| (name.to_owned(), span.start())));
        self.0.len() > before
    }

    /// Adds every change that sets a variable's own field, and says whether there is any.
    pub fn learn_fields(&mut self, draft: &Draft) -> bool {
        self.0.extend(draft.nodes.iter().filter_map(|node| match &node.step {
            Step::Update { var, path, mutation: Mutation::SetItem, .. } if path.is_empty() => {
                Some((draft.name(*var)?.to_owned(), node.span.start()))
            }
            _ => None,
        }));
        !self.0.is_empty()
    }

    fn has(&self, name: &str, within: TextRange) -> bool {
        self.0.range((name.to_owned(), within.start())..(name.to_owned(), within.end())).next().is_some()
    }
}

/// `name` is `whole[path[0]]…[key]`.
#[derive(Clone)]
pub(super) struct Part {
    name: Var,
    whole: Var,
    path: Vec<Operand>,
    key: Operand,
    /// Whether it comes from `get`, and so is `None` if the key is missing.
    optional: bool,
}

fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Attribute(field) => is_place(&field.value),
        Expr::Subscript(item) => !item.slice.is_slice_expr() && is_place(&item.value),
        _ => expr.is_name_expr() || method_call(expr, "setdefault").is_some_and(|(dict, _)| is_place(dict)),
    }
}

/// The receiver and the arguments, if the expression calls this method with no keywords.
fn method_call<'a>(expr: &'a Expr, name: &str) -> Option<(&'a Expr, &'a [Expr])> {
    let call = expr.as_call_expr().filter(|call| call.arguments.keywords.is_empty())?;
    let method = call.func.as_attribute_expr().filter(|method| method.attr.as_str() == name)?;
    Some((&method.value, &call.arguments.args))
}

impl<'a> Compiler<'a> {
    fn part(&self, name: Var) -> Option<Part> {
        self.parts.iter().find(|part| part.name == name).cloned()
    }

    fn read_part(&mut self, part: &Part) -> StepId {
        let outer = self.read(&Target { prelude: vec![], var: part.whole, path: part.path.clone(), collection: None });
        let default = part.optional.then_some(Literal::None.into());
        let op = if part.optional { Op::Get } else { Op::Index };
        self.draft.apply(op, [outer.into(), part.key.clone()].into_iter().chain(default))
    }

    /// A variable's value.
    pub(super) fn load(&mut self, var: Var) -> StepId {
        match self.part(var) {
            Some(part) => self.read_part(&part),
            None => self.draft.step(var),
        }
    }

    /// Where a change to a variable goes.
    pub(super) fn place_of(&mut self, var: Var) -> Target {
        let Some(part) = self.part(var) else {
            return Target { prelude: vec![], var, path: vec![], collection: self.collection(var) };
        };
        let guard = part.optional.then(|| {
            let value = self.read_part(&part);
            let missing = self.draft.apply(Op::IsNone, [value]);
            let why = format!("`{}` is `None`, and cannot be changed", self.draft.name(var).unwrap_or_default());
            let stop = self.draft.stop(&why);
            self.draft.branch(missing, stop, Literal::None)
        });
        let Part { whole, mut path, key, .. } = part;
        path.push(key);
        Target { prelude: Vec::from_iter(guard), var: whole, path, collection: None }
    }

    /// Binds the name, and lowers code in which it stands for the part. `setup` is what has run since the whole was read.
    fn with_part(
        &mut self,
        part: Part,
        setup: Vec<StepId>,
        lower: impl FnOnce(&mut Self) -> Result<StepId>,
    ) -> Result<StepId> {
        self.note_holding(part.name, None);
        let bind = |c: &mut Self| {
            let value = c.read_part(&part);
            c.draft.assign(part.name, value)
        };
        let first = bind(self);
        self.parts.push(part.clone());
        let code = lower(self)?;
        self.parts.pop();

        let moves = |_, step: &Step| match step {
            Step::Assign(var, _) | Step::For { var, .. } => [part.name, part.whole].contains(var),
            Step::Update { var, path, mutation, .. } if *var == part.whole => {
                path.len() <= part.path.len() + usize::from(matches!(mutation, Mutation::AddAssign { .. }))
            }
            _ => false,
        };
        let moved_before =
            |id, step: &Step| moves(id, step) && !matches!(step, Step::Update { mutation: Mutation::SetDefault, .. });
        if part.name == part.whole || self.draft.finds(setup, moved_before) || self.draft.finds(vec![code], moves) {
            return self.refuse("a part could move while it has a name of its own", "Change it through one name.");
        }
        let last = bind(self);
        Ok(self.draft.block(vec![first, code, last]))
    }

    /// Lowers `name = whole[key]` with the statements after it that change `name`, and says how many it took in all.
    pub(super) fn named_part(&mut self, body: &'a [Stmt]) -> Result<Option<(StepId, usize)>> {
        let [Stmt::Assign(assign), rest @ ..] = body else { return Ok(None) };
        let ([Expr::Name(name)], Some(end)) = (&*assign.targets, rest.last()) else { return Ok(None) };
        let (source, key) = match method_call(&assign.value, "get") {
            Some((dict, [key])) => (dict, Some(key)),
            _ if assign.value.is_name_expr() => return Ok(None),
            _ => (&*assign.value, None),
        };
        if !is_place(source) || !self.rerouted.has(&name.id, assign.range.cover(end.range())) {
            return Ok(None);
        }
        let keeps = |statement: &&'a Stmt| !Assigned::by(|names| names.visit_stmt(statement)).contains(&&*name.id);
        let changes = |(_, statement): &(usize, &Stmt)| self.rerouted.has(&name.id, statement.range());
        let Some((last, _)) = rest.iter().take_while(keeps).enumerate().filter(changes).last() else { return Ok(None) };

        let mut place = self.place(source.into())?;
        if let Some(key) = key {
            let key = self.value(key)?;
            place.path.push(self.reusable(key.into(), &mut place.prelude));
        }
        let (optional, Target { prelude, var: whole, mut path, .. }) = (key.is_some(), place);
        let Some(key) = path.pop() else { return self.refuse("this is no part", "Change it through one name.") };
        let part = Part { name: self.bind(&name.id), whole, path, key, optional };
        let code = self.with_part(part, prelude.clone(), |c| {
            c.statements(rest.get(..=last).unwrap_or_default()).map(|steps| c.draft.block(steps))
        })?;
        Ok(Some((self.draft.after(prelude, code), last + 2)))
    }

    /// Lowers a loop that changes the items of a list or the values of a dict, as one over the positions or the keys.
    pub(super) fn loop_over_parts(&mut self, repeat: &'a ast::StmtFor) -> Result<Option<StepId>> {
        let (beside, name) = match &*repeat.target {
            Expr::Name(name) => (None, name),
            Expr::Tuple(pair) if let [beside, Expr::Name(name)] = &*pair.elts => (Some(beside), name),
            _ => return Ok(None),
        };
        if !self.rerouted.has(&name.id, repeat.range) {
            return Ok(None);
        }
        let view = method_call(&repeat.iter, if beside.is_some() { "items" } else { "values" });
        let (items, start) = match (view, beside) {
            (Some((dict, [])), _) => (dict, None),
            (None, None) => (&*repeat.iter, None),
            _ => match self.enumerated(&repeat.iter)? {
                Some((items, start)) => (items, Some(start)),
                None => return Ok(None),
            },
        };
        let (container, slice) = match items {
            Expr::Subscript(item) if let (Expr::Slice(slice), None) = (&*item.slice, view) => {
                (&*item.value, Some(slice))
            }
            _ => (items, None),
        };
        if !is_place(container) || self.has_state(container)? {
            return Ok(None);
        }

        let place = self.place(container.into())?;
        let mut prelude = place.prelude.clone();
        let keys = if view.is_some() { self.keys(&place) } else { self.positions(&place, slice)? };
        let keys = self.draft.hold(keys, &mut prelude);
        let start = start.map(|start| self.count_from(start, &mut prelude)).transpose()?;
        self.bind_ahead(&repeat.body);
        let key = self.draft.temporary();
        let mut turn = vec![];
        if let Some(beside) = beside {
            let value = start.map_or(key.into(), |counter| self.next_count(counter).into());
            turn.push(self.store(beside, value)?);
        }
        let part =
            Part { name: self.bind(&name.id), whole: place.var, path: place.path, key: key.into(), optional: false };
        let code = self.with_part(part, [&*prelude, &turn].concat(), |c| c.suite(&repeat.body))?;
        let (items, body) = (self.draft.step(keys), self.draft.after(turn, code));
        let all = self.draft.add(Step::For { var: key, items, body });
        Ok(Some(self.draft.after(prelude, all)))
    }

    fn keys(&mut self, dict: &Target) -> StepId {
        let dict = self.read(dict);
        self.draft.apply(Op::Keys, [dict])
    }

    fn positions(&mut self, list: &Target, slice: Option<&'a ast::ExprSlice>) -> Result<StepId> {
        let tested = [self.read(list).into(), Operand::from(text("dict")), text("set").into()];
        let unordered = self.draft.compute(Function::IsInstance, tested);
        let stop = self.draft.stop("this loop changes its items, so it must go over a list or a dict's `.values()`");
        let list = self.read(list);
        let count = self.draft.apply(Op::Len, [list]);
        let all = self.draft.positions(count);
        let all = self.draft.branch(unordered, stop, all);
        match slice {
            Some(slice) => self.slice(all, slice),
            None => Ok(all),
        }
    }
}
