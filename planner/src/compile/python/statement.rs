//! Statements and control flow.

use bactrian_graph::{Exception, Handler, Literal, Op, Step, StepId};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::import::exception;
use super::names::{Assigned, Kind};
use super::{Compiler, Context, Static};
use crate::compile::error::Result;

impl<'a> Compiler<'a> {
    pub(super) fn statements(&mut self, mut body: &'a [Stmt]) -> Result<Vec<StepId>> {
        let mut steps = vec![];
        while let Some(first) = body.first() {
            let (step, taken) = self.at(first.range(), |c| match c.named_part(body)? {
                Some((step, taken)) => Ok((Some(step), taken)),
                None => Ok((c.statement(first)?, 1)),
            })?;
            steps.extend(step);
            body = body.get(taken..).unwrap_or_default();
        }
        Ok(steps)
    }

    pub(super) fn suite(&mut self, body: &'a [Stmt]) -> Result<StepId> {
        let steps = self.forgetting(|c| c.statements(body))?;
        Ok(self.draft.block(steps))
    }

    fn statement(&mut self, statement: &'a Stmt) -> Result<Option<StepId>> {
        if let Some(exit) = self.exit(statement)? {
            return Ok(Some(exit));
        }
        if let Some(look) = self.look(statement)? {
            return Ok(Some(look));
        }
        let step = match statement {
            Stmt::Pass(_) => return Ok(None),
            Stmt::Expr(line) if line.value.is_ellipsis_literal_expr() => return Ok(None),
            Stmt::Import(import) => return self.import(import).map(|()| None),
            Stmt::ImportFrom(import) => return self.import_from(import).map(|()| None),
            Stmt::ClassDef(class) => return self.class(class).map(|()| None),
            Stmt::FunctionDef(function) => return self.function(function),
            Stmt::Assign(assign) => return self.assignment(&assign.targets, &assign.value),
            Stmt::AnnAssign(assign) => {
                self.ignore_annotation(&assign.annotation)?;
                let targets = std::slice::from_ref(&*assign.target);
                return assign.value.as_ref().map_or(Ok(None), |value| self.assignment(targets, value));
            }
            Stmt::AugAssign(assign) => self.augmented(assign),
            Stmt::Delete(delete) => self.delete(&delete.targets),
            Stmt::Expr(line) => self.value(&line.value),
            Stmt::If(branch) => self.if_statement(branch),
            Stmt::For(repeat) if !repeat.is_async => self.for_statement(repeat),
            Stmt::While(repeat) => self.while_statement(repeat),
            Stmt::Break(_) | Stmt::Continue(_) if !self.context.in_loop => {
                self.refuse("`break` or `continue` outside a loop", "Use `if` and `else` to skip code.")
            }
            Stmt::Break(_) => {
                let note = self.context.broke.map(|broke| self.draft.assign(broke, Literal::Bool(true)));
                let leave = self.draft.add(Step::Break);
                Ok(self.draft.after(note.into_iter().collect(), leave))
            }
            Stmt::Continue(_) => Ok(self.draft.add(Step::Continue)),
            Stmt::Return(_) if !self.context.in_function => self
                .refuse("`return` outside a function", "Use `print` to give the answer, and `exit()` to end the plan."),
            Stmt::Return(leave) => {
                let value = self.value_or_none(leave.value.as_deref())?;
                Ok(self.draft.add(Step::Return(value)))
            }
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::Raise(raise) => self.raise(raise),
            Stmt::Assert(assert) => {
                let test = self.condition(&assert.test)?;
                let message = assert.msg.as_ref().map(|message| self.value(message)).transpose()?;
                let value = self.draft.apply(Op::Exception(Exception::AssertionError), message);
                let raise = self.draft.add(Step::Raise { kind: Some(Exception::AssertionError), value });
                Ok(self.draft.branch(test, Literal::None, raise))
            }
            Stmt::For(_) => self.unsupported("`async`", "Write plain calls: independent ones overlap by themselves."),
            Stmt::With(_) => self.unsupported("`with`", "Call the tools directly."),
            Stmt::Match(_) => self.unsupported("`match`", "Use `if` and `elif`."),
            Stmt::Global(outer) => return self.reach_out(&outer.names, Kind::Module).map(|()| None),
            Stmt::Nonlocal(outer) => return self.reach_out(&outer.names, Kind::Function).map(|()| None),
            Stmt::TypeAlias(_) => self.unsupported("`type`", "Write `Name = ...` with no `type` before it."),
            Stmt::IpyEscapeCommand(_) => self.unsupported("a shell command", "Use a tool."),
        };
        step.map(Some)
    }

    fn if_statement(&mut self, branch: &'a ast::StmtIf) -> Result<StepId> {
        let mut arms = vec![(branch.range, self.condition(&branch.test)?, self.suite(&branch.body)?)];
        let mut last = None;
        for clause in &branch.elif_else_clauses {
            match &clause.test {
                Some(test) => arms.push((clause.range, self.condition(test)?, self.suite(&clause.body)?)),
                None => last = Some(self.suite(&clause.body)?),
            }
        }
        let last = last.unwrap_or_else(|| self.draft.step(Literal::None));
        arms.into_iter()
            .try_rfold(last, |rest, (span, test, then)| self.at(span, |c| Ok(c.draft.branch(test, then, rest))))
    }

    /// Lowers a loop, then its `else`.
    fn looping(&mut self, orelse: &'a [Stmt], lower: impl FnOnce(&mut Self) -> Result<StepId>) -> Result<StepId> {
        let mut steps = vec![];
        let broke = (!orelse.is_empty()).then(|| self.draft.hold(Literal::Bool(false), &mut steps));
        steps.push(self.within(Context { in_loop: true, broke, ..self.context }, lower)?);
        if let Some(broke) = broke {
            let orelse = self.suite(orelse)?;
            steps.push(self.draft.branch(broke, Literal::None, orelse));
        }
        Ok(self.draft.block(steps))
    }

    /// A later turn may read what an earlier one assigned further down.
    pub(super) fn bind_ahead(&mut self, body: &'a [Stmt]) {
        for name in Assigned::by(|names| names.visit_body(body)) {
            self.bind(name);
        }
    }

    fn for_statement(&mut self, repeat: &'a ast::StmtFor) -> Result<StepId> {
        self.looping(&repeat.orelse, |c| {
            if let Some(step) = c.loop_over_parts(repeat)? {
                return Ok(step);
            }
            let mut items = c.each((&*repeat.iter).into())?;
            c.bind_ahead(&repeat.body);
            c.bind_item(&mut items, &repeat.target)?;
            let body = c.suite(&repeat.body)?;
            if c.draft[body].footprint.breaks && items.is_nested() {
                let message = "`break` cannot leave a generator with several `for` clauses";
                return c.refuse(message, "Use a list: write `[...]` in place of `(...)`.");
            }
            Ok(c.around(items, body))
        })
    }

    fn while_statement(&mut self, repeat: &'a ast::StmtWhile) -> Result<StepId> {
        self.looping(&repeat.orelse, |c| {
            c.bind_ahead(&repeat.body);
            let test = c.condition(&repeat.test)?;
            let leave = c.draft.add(Step::Break);
            let check = c.draft.branch(test, Literal::None, leave);
            let body = c.suite(&repeat.body)?;
            let body = c.draft.block(vec![check, body]);
            Ok(c.draft.add(Step::Loop { body }))
        })
    }

    fn try_statement(&mut self, attempt: &'a ast::StmtTry) -> Result<StepId> {
        if !attempt.finalbody.is_empty() {
            return self.unsupported("`finally`", "Catch the errors with `except`, and put that code after the `try`.");
        }
        if attempt.is_star {
            return self.unsupported("`except*`", "Write `except`.");
        }
        let mut steps = vec![];
        let passed = (!attempt.orelse.is_empty()).then(|| self.draft.hold(Literal::Bool(false), &mut steps));
        let clauses = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(clause)| clause);
        let catches_exit = self.context.catches_exit || clauses.clone().any(|clause| clause.type_.is_none());
        let context = Context { in_try: true, catches_exit, ..self.context };
        let mut body = vec![self.within(context, |c| c.suite(&attempt.body))?];
        body.extend(passed.map(|passed| self.draft.assign(passed, Literal::Bool(true))));
        let body = self.draft.block(body);
        let handlers = clauses.map(|clause| self.at(clause.range, |c| c.handler(clause))).collect::<Result<_>>()?;
        steps.push(self.draft.add(Step::Try { body, handlers }));
        if let Some(passed) = passed {
            let orelse = self.suite(&attempt.orelse)?;
            steps.push(self.draft.branch(passed, orelse, Literal::None));
        }
        Ok(self.draft.block(steps))
    }

    fn handler(&mut self, clause: &'a ast::ExceptHandlerExceptHandler) -> Result<Handler> {
        let kinds = match clause.type_.as_deref() {
            None => vec![Exception::Exception],
            Some(Expr::Tuple(classes)) => {
                classes.iter().map(|class| self.caught_class(class)).collect::<Result<_>>()?
            }
            Some(class) => vec![self.caught_class(class)?],
        };
        let var = self.draft.temporary();
        let naming = clause.name.as_ref().map(|name| self.store_name(name, var.into(), None)).transpose()?;
        let body = self.within(Context { caught: Some(var), ..self.context }, |c| c.suite(&clause.body))?;
        if let Some(name) = &clause.name {
            self.unbind(name);
        }
        Ok(Handler { kinds, var, body: self.draft.after(naming.into_iter().collect(), body) })
    }

    fn exception_class(&mut self, expr: &'a Expr) -> Option<Exception> {
        match self.resolve(expr) {
            Ok(Some(Static::Named(name))) => exception(&name),
            _ => None,
        }
    }

    fn caught_class(&mut self, expr: &'a Expr) -> Result<Exception> {
        let class = self.exception_class(expr);
        let known = || Exception::ALL.map(Exception::path).join(", ");
        let unknown = |c: &mut Self| c.refuse("unknown exception class", format!("Catch one of: {}.", known()));
        class.map_or_else(|| self.at(expr.range(), unknown), Ok)
    }

    fn raise(&mut self, raise: &'a ast::StmtRaise) -> Result<StepId> {
        if raise.cause.as_ref().is_some_and(|cause| !cause.is_name_expr() && !cause.is_none_literal_expr()) {
            return self.unsupported("this `from`", "Leave it out.");
        }
        let value = match (raise.exc.as_deref(), self.context.caught) {
            (Some(raised), _) => match self.exception_class(raised) {
                Some(class) => self.draft.empty(Op::Exception(class)),
                None => self.value(raised)?,
            },
            (None, Some(caught)) => self.draft.step(caught),
            (None, None) => {
                return self.refuse("a bare `raise` outside `except`", "Write `raise ValueError(\"why\")`.");
            }
        };
        let kind = match self.draft[value].step {
            Step::Apply(Op::Exception(class), _) => Some(class),
            _ => None,
        };
        Ok(self.draft.add(Step::Raise { kind, value }))
    }
}
