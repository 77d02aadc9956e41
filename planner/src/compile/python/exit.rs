//! `exit()` and `raise SystemExit`, which return from a scope around the whole plan.

use bactrian_graph::{Literal, Step, StepId};
use ruff_python_ast::{Expr, Number, Stmt};

use super::Compiler;
use super::exception::Jump;
use crate::compile::error::Result;

impl<'a> Compiler<'a> {
    pub(super) fn whole_plan(&mut self, statements: Vec<StepId>) -> StepId {
        let body = self.draft.add(Step::Block(statements));
        if !self.draft[body].footprint.returns {
            return body;
        }
        self.draft.add(Step::Scope { parameters: vec![], locals: vec![], body })
    }

    /// The statement's step, if it ends the plan.
    pub(super) fn exit(&mut self, statement: &'a Stmt) -> Result<Option<StepId>> {
        let (expr, names): (&Expr, &[_]) = match statement {
            Stmt::Expr(line) if line.value.is_call_expr() => (&line.value, &["exit", "quit"]),
            Stmt::Raise(raise) if let (Some(raised), None) = (&raise.exc, &raise.cause) => (raised, &["SystemExit"]),
            _ => return Ok(None),
        };
        let call = expr.as_call_expr();
        if !self.names(call.map_or(expr, |call| &call.func), names)? {
            return Ok(None);
        }
        let succeeds = call.is_none_or(|call| match (&*call.arguments.args, &*call.arguments.keywords) {
            ([Expr::NumberLiteral(status)], []) => matches!(&status.value, Number::Int(int) if int.as_u8() == Some(0)),
            _ => call.arguments.is_empty(),
        });
        if !succeeds {
            return self.unsupported("a message or a status on exit", "Use `print`, then `exit()`.");
        }
        if self.context.in_function {
            return self.refuse("a function cannot end the plan", "Use `return`.");
        }
        if self.context.catches_exit {
            return self.refuse("a bare `except` would catch this exit", "Write `except Exception`.");
        }
        Ok(Some(self.jump(Jump::Return, Literal::None.into())))
    }
}
