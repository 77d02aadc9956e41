//! Statements and control flow.

use bactrian_graph::{Exception, Function, Literal, Mutation, Op, Step, StepId};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::exception::Jump;
use super::iterator::NO_END;
use super::names::Assigned;
use super::{Compiler, Context, Static};
use crate::compile::draft::Operand;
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
            Stmt::ClassDef(class) => return self.class(class),
            Stmt::FunctionDef(function) => return self.function(function),
            Stmt::Assign(assign) => return self.assignment(&assign.targets, &assign.value),
            Stmt::AnnAssign(assign) => {
                self.ignore_annotation(&assign.annotation)?;
                let targets = std::slice::from_ref(&*assign.target);
                return assign.value.as_ref().map_or(Ok(None), |value| self.assignment(targets, value));
            }
            Stmt::AugAssign(assign) => self.augmented(assign),
            Stmt::Delete(delete) => self.delete(&delete.targets),
            Stmt::Expr(line) if let (Expr::Yield(item), Some(list)) = (&*line.value, self.context.yielded) => {
                self.value_or_none(item.value.as_deref()).map(|item| self.draft.append(list, item))
            }
            Stmt::Expr(line) if let (Expr::YieldFrom(items), Some(list)) = (&*line.value, self.context.yielded) => {
                self.items((&*items.value).into()).map(|items| self.draft.update(list, Mutation::Extend, [items]))
            }
            Stmt::Expr(line) if matches!(self.resolve(&line.value)?, Some(Static::Function(_))) => {
                self.refuse("this function is not called", "Add `(...)` after it.")
            }
            Stmt::Expr(line) => self.value(&line.value),
            Stmt::If(branch) => self.if_statement(branch),
            Stmt::For(repeat) if !repeat.is_async => self.for_statement(repeat),
            Stmt::While(repeat) => self.while_statement(repeat),
            Stmt::Break(_) | Stmt::Continue(_) if !self.context.in_loop => {
                self.refuse("`break` or `continue` outside a loop", "Use `if` and `else` to skip code.")
            }
            Stmt::Break(_) => Ok(self.jump(Jump::Break, Literal::None.into())),
            Stmt::Continue(_) => Ok(self.jump(Jump::Continue, Literal::None.into())),
            Stmt::Return(_) if !self.context.in_function => self
                .refuse("`return` outside a function", "Use `print` to give the answer, and `exit()` to end the plan."),
            Stmt::Return(leave) => {
                let value =
                    match (leave.value.as_deref().filter(|it| !it.is_none_literal_expr()), self.context.given_back) {
                        (Some(_), Some(_)) => {
                            return self.refuse("this function cannot return a value", "Write `return` alone.");
                        }
                        (Some(value), None) => self.result(value)?.into(),
                        (None, given_back) => given_back.map_or(Literal::None.into(), Operand::Var),
                    };
                Ok(self.jump(Jump::Return, value))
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
            Stmt::With(with) if !with.is_async => self.with_statement(&with.items, &with.body),
            Stmt::For(_) | Stmt::With(_) => {
                self.unsupported("`async`", "Write plain calls: independent ones overlap by themselves.")
            }
            Stmt::Match(choice) => self.match_statement(choice),
            Stmt::Global(outer) => return self.reach_out(&outer.names, true).map(|()| None),
            Stmt::Nonlocal(outer) => return self.reach_out(&outer.names, false).map(|()| None),
            Stmt::TypeAlias(_) => self.unsupported("`type`", "Write `Name = ...` with no `type` before it."),
            Stmt::IpyEscapeCommand(_) => self.unsupported("a shell command", "Use a tool."),
        };
        step.map(Some)
    }

    /// Lowers code that runs after a test, and so is guarded if that looks at a value's class.
    pub(super) fn after_test<T>(&mut self, test: StepId, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let looks =
            |step: &Step| matches!(step, Step::Apply(Op::Compute(Function::IsInstance | Function::ClassName), _));
        let mut pending = vec![test];
        while let Some(id) = pending.pop() {
            if looks(&self.draft[id].step) && !self.draft[id].origin.is_guarded {
                return self.guarded(lower);
            }
            pending.extend(self.draft[id].step.children());
        }
        lower(self)
    }

    fn if_statement(&mut self, branch: &'a ast::StmtIf) -> Result<StepId> {
        let first = self.condition(&branch.test)?;
        let (mut arms, mut last) =
            (vec![(branch.range, first, self.after_test(first, |c| c.suite(&branch.body))?)], None);
        for clause in &branch.elif_else_clauses {
            match &clause.test {
                Some(test) => {
                    let test = self.condition(test)?;
                    arms.push((clause.range, test, self.after_test(test, |c| c.suite(&clause.body))?));
                }
                None => last = Some(self.after_test(first, |c| c.suite(&clause.body))?),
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
        steps.push(self.within(Context { in_loop: true, broke, loop_is_past_finally: false, ..self.context }, lower)?);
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
            let items = c.each_into(&repeat.target, &repeat.iter, |c| c.bind_ahead(&repeat.body))?;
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
            let (code, goes_on) = (&c.draft[body].footprint, c.draft.literal(test) == Some(&Literal::Bool(true)));
            if c.context.yielded.is_some() && goes_on && !code.breaks && !code.returns && code.raises.is_empty() {
                return c.refuse(NO_END, "Give the loop an end, or use `itertools.count` or `cycle`.");
            }
            let body = c.draft.block(vec![check, body]);
            Ok(c.draft.add(Step::Loop { body }))
        })
    }
}
