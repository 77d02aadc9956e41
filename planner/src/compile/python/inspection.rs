//! `getattr`, `hasattr` and `type(value).__name__`, as far as they only read data.

use bactrian_graph::{Function, Literal, Op, StepId};
use ruff_python_ast::{self as ast, Expr};

use super::Compiler;
use super::arguments::{Arg, Arguments};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// The attributes that a record has beside its fields.
const METHODS: &str = "clear copy dict fromkeys get items keys model_dump pop popitem setdefault update values";

impl<'a> Compiler<'a> {
    pub(super) fn class_name(&mut self, field: &'a ast::ExprAttribute) -> Result<StepId> {
        let value = match &*field.value {
            Expr::Call(call) if self.names(&call.func, &["type"])? => {
                let [value] = self.take("type", "object", &self.arguments(call)?)?;
                self.argument(value)?
            }
            _ => return self.unsupported("this `__name__`", "Write `type(value).__name__`."),
        };
        Ok(self.draft.compute(Function::ClassName, [value]))
    }

    /// `getattr` or `hasattr`, of a record or `None`.
    pub(super) fn field_by_name(&mut self, function: &str, args: &Arguments<'a>) -> Result<StepId> {
        let tests = function == "hasattr";
        let help = "Write `value.name`, or `value[name]` for a dict. Call each tool by its own name.";
        let [record, name, default] =
            self.take(function, if tests { "obj, name" } else { "obj, name, default=" }, args)?;
        let name = match name {
            Arg::Written(Expr::StringLiteral(name)) if tests || !default.is_absent() => name.value.to_str(),
            _ => return self.unsupported(&format!("this use of `{function}`"), help),
        };
        if name.starts_with("__") || METHODS.split(' ').any(|method| method == name) {
            return self.unsupported(&format!("`{function}` of a method"), "Use `isinstance(value, dict)`.");
        }
        let mut prelude = vec![];
        let record = self.argument(record)?;
        let record = self.draft.hold(record, &mut prelude);
        let default = if tests { Literal::Bool(false).into() } else { Operand::Step(self.argument(default)?) };
        let default = self.reusable(default, &mut prelude);

        let found = if tests {
            let keys = self.draft.apply(Op::Keys, [record]);
            self.draft.apply(Op::In, [Operand::from(text(name)), keys.into()])
        } else {
            self.draft.apply(Op::Get, [record.into(), text(name).into(), default.clone()])
        };
        let stop = self.draft.stop(&format!("`{function}` works only on a record or `None`; use `isinstance`"));
        let is_none = self.draft.apply(Op::IsNone, [record]);
        let otherwise = self.draft.branch(is_none, default, stop);
        let is_record = self.draft.compute(Function::IsInstance, [Operand::Var(record), text("dict").into()]);
        let result = self.draft.branch(is_record, found, otherwise);
        Ok(self.draft.after(prelude, result))
    }
}
