//! Scopes, and what each name means in them.

use std::collections::{BTreeMap, HashSet};

use bactrian_graph::Var;
use indexmap::IndexMap;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};

use ruff_text_size::TextRange;

use super::{Compiler, Static};
use crate::compile::Variable;
use crate::compile::error::Result;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Module,
    /// A function, by its span.
    Function(TextRange),
    Comprehension,
    /// The top of the prelude.
    Prelude,
}

#[derive(Default)]
pub(super) struct Frame<'a> {
    kind: Kind,
    /// Whether its function has been lowered to the end.
    is_closed: bool,
    parent: Option<usize>,
    variables: IndexMap<&'a str, Local>,
    /// The frame that holds each name that is `global` or `nonlocal` here.
    outer: BTreeMap<&'a str, usize>,
    statics: BTreeMap<&'a str, Static<'a>>,
    /// The names that a `def`, a `class` or the like has bound, in order. Each is bound only once.
    defined: Vec<&'a str>,
    ever_defined: HashSet<&'a str>,
}

struct Local {
    var: Var,
    /// How many places in the source assign it.
    assignments: usize,
    /// Whether one of them could have run by now.
    bound: bool,
}

pub(super) enum Meaning<'a> {
    Variable(Var),
    Static(Static<'a>),
}

/// Collects the names that code assigns in its own scope.
#[derive(Default)]
pub(super) struct Assigned<'a>(pub Vec<&'a str>);

impl<'a> Visitor<'a> for Assigned<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        if !matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_)) {
            visitor::walk_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx.is_store() => self.0.push(&name.id),
            Expr::Lambda(_) => {}
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn visit_comprehension(&mut self, clause: &'a ast::Comprehension) {
        clause.ifs.iter().chain([&clause.iter]).for_each(|expr| self.visit_expr(expr));
    }

    fn visit_pattern(&mut self, pattern: &'a ast::Pattern) {
        let name = match pattern {
            ast::Pattern::MatchAs(ast::PatternMatchAs { name, .. })
            | ast::Pattern::MatchStar(ast::PatternMatchStar { name, .. })
            | ast::Pattern::MatchMapping(ast::PatternMatchMapping { rest: name, .. }) => name.as_ref(),
            _ => None,
        };
        self.0.extend(name.map(ast::Identifier::as_str));
        visitor::walk_pattern(self, pattern);
    }

    fn visit_except_handler(&mut self, handler: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(clause) = handler;
        self.0.extend(clause.name.as_ref().map(ast::Identifier::as_str));
        visitor::walk_except_handler(self, handler);
    }
}

impl<'a> Assigned<'a> {
    pub fn by(visit: impl FnOnce(&mut Self)) -> Vec<&'a str> {
        let mut assigned = Self::default();
        visit(&mut assigned);
        assigned.0
    }
}

#[expect(clippy::indexing_slicing, reason = "frames are never removed")]
impl<'a> Compiler<'a> {
    fn here(&mut self) -> &mut Frame<'a> {
        &mut self.frames[self.frame]
    }

    /// The frames in view, from the inside out.
    fn chain(&self) -> impl Iterator<Item = (usize, &Frame<'a>)> {
        std::iter::successors(Some(self.frame), |&at| self.frames[at].parent).map(|at| (at, &self.frames[at]))
    }

    /// Enters a new scope within the current one.
    pub(super) fn open(&mut self, kind: Kind, assigned: Vec<&'a str>) {
        self.frames.push(Frame { kind, parent: Some(self.frame), ..Frame::default() });
        self.frame = self.frames.len() - 1;
        assigned.into_iter().for_each(|name| self.declare(name).assignments += 1);
    }

    pub(super) fn close(&mut self) {
        self.here().is_closed = true;
    }

    /// Lowers code that is written in another scope.
    pub(super) fn in_frame<T>(&mut self, frame: usize, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (self.frame, self.draft.origin.is_prelude);
        (self.frame, self.draft.origin.is_prelude) = (frame, self.is_prelude(frame));
        let lowered = lower(self);
        (self.frame, self.draft.origin.is_prelude) = outer;
        lowered
    }

    /// Lowers code that also sees these variables.
    pub(super) fn with_variables<T>(
        &mut self,
        all: Vec<(&'a str, Var)>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let variables = all.into_iter().map(|(name, var)| (name, Local { var, assignments: 1, bound: true })).collect();
        self.frames.push(Frame { kind: Kind::Comprehension, parent: Some(self.frame), variables, ..Frame::default() });
        self.in_frame(self.frames.len() - 1, lower)
    }

    pub(super) fn prelude_frame(&mut self) -> usize {
        *self.prelude.get_or_insert_with(|| {
            self.frames.push(Frame { kind: Kind::Prelude, ..Frame::default() });
            self.frames.len() - 1
        })
    }

    pub(super) fn is_prelude(&self, frame: usize) -> bool {
        std::iter::successors(Some(frame), |&at| self.frames[at].parent).last() == self.prelude
    }

    pub(super) fn defined_here(&mut self, name: &str) -> Option<Static<'a>> {
        self.here().statics.get(name).cloned()
    }

    pub(super) fn enclosing_function(&self) -> Option<TextRange> {
        self.chain().find_map(|(_, frame)| if let Kind::Function(span) = frame.kind { Some(span) } else { None })
    }

    /// The frame of a function that is being lowered, or else that of the plan.
    pub(super) fn frame_of(&mut self, function: Option<TextRange>) -> Option<usize> {
        let Some(span) = function else { return Some(0) };
        self.draft.spend(self.frames.len() / 16);
        self.frames.iter().rposition(|frame| frame.kind == Kind::Function(span) && !frame.is_closed)
    }

    pub(super) fn is_in_comprehension(&self) -> bool {
        self.frames[self.frame].kind == Kind::Comprehension
    }

    /// Whether the name is one of a function or a comprehension.
    pub(super) fn is_local(&self, name: &str) -> bool {
        self.chain()
            .any(|(at, frame)| at != 0 && (frame.variables.contains_key(name) || frame.statics.contains_key(name)))
    }

    pub(super) fn is_assigned_once(&self, name: &str) -> bool {
        self.chain().find_map(|(_, frame)| frame.variables.get(name)).is_some_and(|local| local.assignments <= 1)
    }

    fn declare(&mut self, name: &'a str) -> &mut Local {
        let frame = self.frames[self.frame].outer.get(name).copied().unwrap_or(self.frame);
        let new = || Local { var: self.draft.variable(name), assignments: 0, bound: false };
        self.frames[frame].variables.entry(name).or_insert_with(new)
    }

    /// `global` or `nonlocal`: the names are those of the nearest scope around, which for `global` must be the plan's.
    pub(super) fn reach_out(&mut self, names: &'a [ast::Identifier], is_global: bool) -> Result<()> {
        if self.frame == 0 && is_global {
            return Ok(());
        }
        for name in names.iter().map(ast::Identifier::as_str) {
            if self.here().variables.swap_remove(name).is_some_and(|local| local.bound) {
                return self.refuse(format!("`{name}` is already this function's own"), "Put this line first.");
            }
            let holder = self.chain().skip(1).find(|(_, frame)| frame.variables.contains_key(name));
            let Some((at, _)) =
                holder.filter(|(at, frame)| (*at == 0) == is_global && !frame.statics.contains_key(name))
            else {
                let message = format!("`{name}` is not a variable of the scope that this names");
                return self.refuse(message, "Give it a first value there, or pass it in and return the new one.");
            };
            self.here().outer.insert(name, at);
            self.declare(name).assignments += 1;
        }
        Ok(())
    }

    pub(super) fn declare_module(&mut self, earlier: &'a [Variable], body: &'a [Stmt]) -> Vec<(String, Var)> {
        let imports = earlier.iter().map(|variable| (variable.name.clone(), self.bind(&variable.name))).collect();
        Assigned::by(|names| names.visit_body(body)).into_iter().for_each(|name| self.declare(name).assignments += 1);
        imports
    }

    /// The variable that an assignment here binds.
    pub(super) fn bind(&mut self, name: &'a str) -> Var {
        let local = self.declare(name);
        local.bound = true;
        local.var
    }

    pub(super) fn unbind(&mut self, name: &'a str) {
        self.declare(name).bound = false;
    }

    /// The variable that `:=` binds, which lies outside any comprehension.
    pub(super) fn bind_outside_comprehensions(&mut self, name: &'a str) -> Var {
        let outer = self.chain().find(|(_, frame)| frame.kind != Kind::Comprehension).map_or(0, |(at, _)| at);
        let inner = std::mem::replace(&mut self.frame, outer);
        let var = self.bind(name);
        self.frame = inner;
        var
    }

    /// The variables of the current scope that could be bound.
    pub(super) fn locals(&mut self) -> Vec<Var> {
        self.here().variables.values().filter(|local| local.bound).map(|local| local.var).collect()
    }

    pub(super) fn import_as(&mut self, name: &'a str, meaning: Static<'a>) -> Result<()> {
        if self.here().outer.contains_key(name) {
            return self.refuse(format!("`{name}` is already a variable"), "Give one of them another name.");
        }
        if let Some(local) = self.here().variables.get_mut(name) {
            // An earlier turn's variable simply gives way.
            local.bound &= local.assignments > 0;
            if local.bound {
                return self.refuse(format!("`{name}` is already a variable"), "Give one of them another name.");
            }
        }
        self.here().statics.insert(name, meaning);
        Ok(())
    }

    pub(super) fn define(&mut self, name: &'a str, meaning: Static<'a>) -> Result<()> {
        if !self.here().ever_defined.insert(name) {
            return self.refuse(format!("`{name}` is defined twice"), "Give each function and class its own name.");
        }
        self.here().defined.push(name);
        self.import_as(name, meaning)
    }

    /// `name = lambda …`, or another name for a function or a type.
    pub(super) fn define_by_assignment(&mut self, name: &'a str, meaning: Static<'a>) -> Result<()> {
        let local = self.declare(name);
        if local.assignments > 1 {
            let message = format!("`{name}` names a type, so it can be assigned only once");
            return self.refuse(message, "Give each its own name.");
        }
        local.assignments = 0;
        self.define(name, meaning)
    }

    /// Lowers a block that might not run, so that what it defines is not seen after it.
    pub(super) fn forgetting<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.here().defined.len();
        let lowered = lower(self)?;
        for name in self.here().defined.split_off(before) {
            self.here().statics.remove(name);
        }
        Ok(lowered)
    }

    pub(super) fn look_up(&self, name: &str) -> Result<Meaning<'a>> {
        // A function runs after the code around it, so it sees what is assigned further down.
        let mut later = false;
        for (_, frame) in self.chain() {
            let local = frame.variables.get(name);
            if let Some(local) = local.filter(|local| local.bound || (later && local.assignments > 0)) {
                return Ok(Meaning::Variable(local.var));
            }
            if let Some(meaning) = frame.statics.get(name) {
                return Ok(Meaning::Static(meaning.clone()));
            }
            if frame.ever_defined.contains(name) {
                let message = format!("`{name}` is defined in a block that might not run");
                return self.refuse(message, "Define it at the top of the plan.");
            }
            if local.is_some() {
                let help = match (frame.kind, self.predefined(name)) {
                    (Kind::Module, Some(meaning)) => return Ok(Meaning::Static(meaning)),
                    (Kind::Function(_), _) => "Assign it first, or declare it `global` or `nonlocal`.",
                    _ => "Assign it first.",
                };
                return self.refuse(format!("`{name}` is used before it is assigned"), help);
            }
            later |= matches!(frame.kind, Kind::Function(_));
        }
        match self.predefined(name).or_else(|| self.draft.origin.is_prelude.then(|| Static::Named(name.to_owned()))) {
            Some(meaning) => Ok(Meaning::Static(meaning)),
            None => {
                let own = self.chain().flat_map(|(_, frame)| frame.variables.keys().chain(frame.statics.keys()));
                self.unknown_name(name, own.copied().collect())
            }
        }
    }
}
