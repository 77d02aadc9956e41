//! `look(name=value)`, which ends the plan.

use std::ops::Range;

use bactrian_graph::{Step, StepId};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::Compiler;
use super::arguments::Arg;
use crate::compile::error::Result;

/// Each value lets a stranger tell the planner one of a few things, so their number is bounded.
const MOST_VALUES: usize = 16;

impl<'a> Compiler<'a> {
    /// The statement's step, if it is a `look`.
    pub(super) fn look(&mut self, statement: &'a Stmt) -> Result<Option<StepId>> {
        let Some(call) = statement.as_expr_stmt().and_then(|line| line.value.as_call_expr()) else { return Ok(None) };
        if !self.names(&call.func, &["look"])? || self.is_tool("look") {
            return Ok(None);
        }
        if self.context.in_function {
            return self.refuse("a function cannot end the plan", "Return the value, and `look` at it outside.");
        }
        let args = self.arguments(call)?;
        if !args.mappings.is_empty() {
            return self.refuse("`look` cannot be given `**` arguments", "Name each value, as in `look(name=value)`.");
        }
        if args.positional.len() + args.named.len() > MOST_VALUES {
            return self.refuse(format!("`look` takes at most {MOST_VALUES} values"), "Look at fewer.");
        }
        // A value with no name is known by its source.
        let source = self.source;
        let unnamed =
            call.arguments.args.iter().map(|arg: &Expr| {
                (source.get(Range::<usize>::from(arg.range())).unwrap_or_default(), Arg::Written(arg))
            });
        let mut values = vec![];
        for (name, arg) in unnamed.chain(args.named) {
            let value = self.argument_or_proxy(arg, |proxy| !proxy.is_iterator())?;
            values.push((name.to_owned(), value));
        }
        Ok(Some(self.draft.add(Step::Look { site: args.site, values })))
    }
}
