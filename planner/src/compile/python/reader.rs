//! The `fieldnames` and `line_num` of a CSV reader, which is otherwise a stored iterator of its rows.

use bactrian_graph::{Function, Literal, Mutation, Op, StepId, Var};
use ruff_python_ast::{self as ast, Expr};

use super::arguments::Arguments;
use super::{Compiler, Proxy};
use crate::compile::draft::Operand;
use crate::compile::error::Result;

/// What is kept beside the variable of a CSV reader, for its `fieldnames` and `line_num`.
#[derive(Clone)]
pub(super) struct Reader {
    /// What it was made from.
    operands: Vec<Var>,
    names: Var,
    /// Its `line_num` before any row has been taken, and after each.
    numbers: Var,
    /// Whether its `fieldnames` have been asked for, which reads the header.
    has_read_header: bool,
}

impl<'a> Compiler<'a> {
    /// A reader is an iterator of rows like any other, unless the plan asks more of it.
    pub(super) fn store_reader(&mut self, name: &'a str, class: &str, args: &Arguments<'a>) -> Result<Option<StepId>> {
        let [wants_names, wants_numbers] =
            ["fieldnames", "line_num"].map(|it| self.source.contains(&format!("{name}.{it}")));
        if !wants_names && !wants_numbers {
            return Ok(None);
        }
        let mut steps = vec![];
        let (given, var) = (self.reader_operands(class, args, &mut steps)?, self.bind(name));
        // Whichever assignment has run, its variable has the same ones beside it.
        let reader = self.readers.entry(var).or_insert_with(|| {
            let mut hidden = || self.draft.variable("#reader");
            Reader {
                operands: given.iter().map(|_| hidden()).collect(),
                names: hidden(),
                numbers: hidden(),
                has_read_header: false,
            }
        });
        let Reader { operands, names, numbers, .. } = reader.clone();
        if operands.len() != given.len() {
            return self.refuse(format!("`{name}` is given two kinds of reader"), "Give each its own name.");
        }
        steps.extend(operands.iter().zip(given).map(|(&kept, operand)| self.draft.assign(kept, operand)));
        let given = || operands.iter().map(|&var| Operand::Var(var));
        let header = if operands.len() > 2 {
            self.typed("_field_names", given().take(3))
        } else {
            self.draft.step(Literal::None)
        };
        steps.push(self.draft.assign(names, header));
        if wants_numbers {
            let lines = self.typed("_line_numbers", given().take(3));
            steps.push(self.draft.assign(numbers, lines));
        }
        let (rows, _) = self.read_rows(args, &operands)?.parts();
        let rows = self.draft.apply(Op::Reversed, rows);
        steps.push(self.store_name(name, rows.into(), Some(Proxy::Stored))?);
        Ok(Some(self.draft.block(steps)))
    }

    fn reader(&mut self, expr: &'a Expr) -> Result<Option<(Var, &mut Reader)>> {
        let Some((var, Proxy::Stored)) = self.named_holding(expr)? else { return Ok(None) };
        Ok(self.readers.get_mut(&var).map(|reader| (var, reader)))
    }

    /// `reader.fieldnames` or `reader.line_num`, if that is what this is.
    pub(super) fn reader_attribute(&mut self, field: &'a ast::ExprAttribute) -> Result<Option<StepId>> {
        let Some((var, reader)) = self.reader(&field.value)? else { return Ok(None) };
        let (names, numbers) = (reader.names, reader.numbers);
        Ok(match field.attr.as_str() {
            "fieldnames" if reader.operands.len() > 2 => {
                reader.has_read_header = true;
                Some(self.draft.step(names))
            }
            "line_num" => {
                let left = self.draft.apply(Op::Len, [var]);
                let place = self.draft.compute(Function::Invert, [left]);
                Some(self.draft.apply(Op::Index, [Operand::Var(numbers), place.into()]))
            }
            _ => None,
        })
    }

    /// `reader.fieldnames = names`, which gives the rows that are left other keys.
    pub(super) fn rename_fields(&mut self, field: &'a ast::ExprAttribute, value: &'a Expr) -> Result<Option<StepId>> {
        if self.reader(&field.value)?.is_none() {
            return Ok(None);
        }
        let new = self.value(value)?;
        let Some((var, reader @ &mut Reader { has_read_header: true, .. })) = self.reader(&field.value)? else {
            return self.refuse("the header has not been read", "Give `DictReader` the names as `fieldnames=`.");
        };
        let (names, mut operands) = (reader.names, reader.operands.clone());
        operands.splice(2..3, [names]);
        let mut steps = vec![self.draft.assign(names, new)];
        let rows = self.typed("_dict_reader", operands.into_iter().map(Operand::Var));
        let (rows, left) = (self.draft.apply(Op::Reversed, [rows]), self.draft.apply(Op::Len, [var]));
        let rows =
            self.draft.apply(Op::Slice, [Operand::Step(rows), Literal::None.into(), left.into(), Literal::None.into()]);
        steps.push(self.draft.update(var, Mutation::Reorder, [rows]));
        Ok(Some(self.draft.block(steps)))
    }
}
