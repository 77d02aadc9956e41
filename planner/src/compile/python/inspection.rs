//! `getattr`, `hasattr` and `type(value).__name__`, as far as they only read data.

use bactrian_graph::{Function, Literal, Op, StepId};
use ruff_python_ast::{self as ast, CmpOp, Expr};

use super::arguments::{Arg, Arguments};
use super::{Compiler, Static};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// The attributes that a record has beside its fields.
const METHODS: &str = "clear copy dict fromkeys get items keys model_dump pop popitem setdefault update values";

impl<'a> Compiler<'a> {
    pub(super) fn class_name(&mut self, field: &'a ast::ExprAttribute) -> Result<StepId> {
        if let Some(value) = self.value_of_type(&field.value)? {
            return Ok(self.draft.compute(Function::ClassName, [value]));
        }
        match self.resolve(&field.value)? {
            Some(Static::Function(index))
                if let Some(function) = self.definitions.get(index).filter(|it| it.name != "lambda") =>
            {
                Ok(self.draft.step(text(function.name)))
            }
            Some(Static::Callable(Expr::Name(name), _)) => Ok(self.draft.step(text(&name.id))),
            _ => self.unsupported("this `__name__`", "Write `type(value).__name__`."),
        }
    }

    /// The value of `type(value)` or `value.__class__`, if the expression is one of those.
    fn value_of_type(&mut self, expr: &'a Expr) -> Result<Option<StepId>> {
        match expr {
            Expr::Call(call) if self.names(&call.func, &["type"])? => {
                let [value] = self.take("type", "object", &self.arguments(call)?)?;
                self.argument(value).map(Some)
            }
            Expr::Attribute(field) if field.attr.as_str() == "__class__" => self.value(&field.value).map(Some),
            _ => Ok(None),
        }
    }

    /// Whether `type(value)` is a class, or one of some, if that is what the comparison asks.
    pub(super) fn compare_classes(&mut self, left: &'a Expr, op: CmpOp, right: &'a Expr) -> Result<Option<StepId>> {
        if matches!(op, CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE) {
            return Ok(None);
        }
        let Some(value) = self.value_of_type(left)? else { return Ok(None) };
        let name = self.draft.compute(Function::ClassName, [value]);
        let mut names = vec![];
        match self.value_of_type(right)? {
            Some(other) => names.push(self.draft.compute(Function::ClassName, [other])),
            None => self.class_names(right, &mut names)?,
        }
        let names = self.draft.apply(Op::Tuple, names);
        Ok(Some(self.draft.apply(Op::In, [name, names])))
    }

    /// `getattr` or `hasattr`, of a record or `None`.
    pub(super) fn field_by_name(&mut self, function: &str, args: &Arguments<'a>) -> Result<StepId> {
        let tests = function == "hasattr";
        let help = "Write `value.name`, or `value[name]` for a dict. Call each tool by its own name.";
        let [record, name, default] =
            self.take(function, if tests { "obj, name" } else { "obj, name, default=" }, args)?;
        if let Arg::Written(Expr::Name(owner)) = record
            && let super::names::Meaning::Static(_) = self.look_up(&owner.id)?
        {
            return self.unsupported(&format!("this use of `{function}`"), help);
        }
        let name = match name {
            Arg::Written(Expr::StringLiteral(name)) if tests || !default.is_absent() => name.value.to_str(),
            _ if tests || self.classes.iter().any(|class| !class.members.is_empty()) => {
                return self.unsupported(&format!("this use of `{function}`"), help);
            }
            _ => {
                let (record, name) = (self.argument(record)?, self.argument(name)?);
                let (mut operands, mut steps) = (vec![record, name], vec![]);
                operands.extend((!default.is_absent()).then(|| self.argument(default)).transpose()?);
                let held =
                    Vec::from_iter(operands.into_iter().map(|operand| Arg::Held(self.draft.hold(operand, &mut steps))));
                return self.helper("_getattr", &held).map(|found| self.draft.after(steps, found));
            }
        };
        if self.could_be_computed(name) {
            return self.unsupported(&format!("`{function}` of a property or a method"), help);
        }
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
        let is_record = self.draft.is_instance(record, &["#dict"]);
        let result = self.draft.branch(is_record, found, otherwise);
        Ok(self.draft.after(prelude, result))
    }
}
