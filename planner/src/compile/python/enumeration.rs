//! Classes that derive from `Enum`. Each use of a member makes it anew, from its class, its name and its value.

use std::sync::Arc;

use bactrian_graph::{Enumeration, FieldType, Function, Literal, Op, Step, StepId};
use ruff_python_ast::Expr;

use super::arguments::{Arg, Arguments};
use super::class::{Members, NamedType};
use super::field_type::constant;
use super::schema::options_of;
use super::{Compiler, Static};
use crate::compile::draft::text;
use crate::compile::error::Result;
use crate::compile::types::literal_of_json;

impl<'a> Compiler<'a> {
    /// Whether the bases make an enumeration.
    pub(super) fn inherit_enumeration(&mut self, class: &mut NamedType<'a>, bases: &'a [Expr]) -> Result<bool> {
        let mut names = vec![];
        for base in bases {
            names.push(if let Ok(Some(Static::Named(name))) = self.attempt(|c| c.resolve(base)) {
                name
            } else {
                String::new()
            });
        }
        let base = match Vec::from_iter(names.iter().map(String::as_str)).as_slice() {
            ["enum.Enum"] => "Enum",
            ["str" | "int" | "float", "enum.Enum"] => "mixed",
            ["enum.IntEnum"] => "IntEnum",
            ["enum.StrEnum"] => "StrEnum",
            _ => return Ok(false),
        };
        class.enumeration = Some(Members { base, all: vec![] });
        Ok(true)
    }

    pub(super) fn declare_member(&mut self, class: &mut NamedType<'a>, name: &'a str, written: &'a Expr) -> Result<()> {
        let Some(members) = &mut class.enumeration else { return Ok(()) };
        let value = match written {
            Expr::Call(call) if self.names(&call.func, &["enum.auto"])? => Ok(match members.base {
                "StrEnum" => name.to_lowercase().into(),
                _ => {
                    let numbers = members.all.iter().filter_map(|(_, value)| value.as_ref().ok()?.as_i64());
                    numbers.max().unwrap_or(0).saturating_add(1).into()
                }
            }),
            _ if let Some(scalar) = constant(written).filter(|it| !it.is_array() && !it.is_object()) => Ok(scalar),
            _ => {
                let value = self.value(written)?;
                if self
                    .draft
                    .finds(vec![value], |_, step| !matches!(step, Step::Literal(_) | Step::Apply(Op::Tuple, _)))
                {
                    return self.refuse(
                        "a member's value must be a literal, or a tuple of them",
                        "Keep other values in a dict.",
                    );
                }
                Err(written)
            }
        };
        self.draft.spend(members.all.len());
        if members.all.iter().any(|(other, earlier)| *other == name || (value.is_ok() && *earlier == value)) {
            return self.refuse("two members have one name or one value", "Give each its own.");
        }
        members.all.push((name, value));
        Ok(())
    }

    /// A model's field and `extract` take an enumeration whose values are all scalars.
    pub(super) fn finish_enumeration(&self, class: &mut NamedType<'a>) {
        let Some(Members { base, all }) = &class.enumeration else { return };
        let Some(values) = all.iter().map(|(_, value)| value.clone().ok()).collect::<Option<Vec<_>>>() else { return };
        let members =
            all.iter().zip(&values).map(|((name, _), value)| (Arc::new((*name).to_owned()), literal_of_json(value)));
        let (name, base) = (Arc::new(class.name.to_owned()), Arc::new((*base).to_owned()));
        class.ty = Ok(FieldType::Member(Arc::new(Enumeration { name, base, members: members.collect() })));
        if let Some(schema) = options_of(&values).filter(|_| !values.is_empty()) {
            class.schema = Ok(schema);
        }
    }

    /// The member of this name, if there is one.
    pub(super) fn member_named(&mut self, class: &NamedType<'a>, name: &str) -> Result<Option<StepId>> {
        let Some(members) = &class.enumeration else { return Ok(None) };
        let Some((_, value)) = members.all.iter().find(|(known, _)| *known == name) else { return Ok(None) };
        let mut operands = self.draft.steps([class.name, members.base, name].map(text));
        operands.push(match value {
            Ok(scalar) => self.draft.step(literal_of_json(scalar)),
            Err(written) => self.value(written)?,
        });
        // The library cannot run the class's own `__str__` or `__repr__`.
        operands.push(self.draft.step(Literal::Bool(class.traits.has_str || class.traits.has_repr)));
        Ok(Some(self.draft.compute(Function::Member, operands)))
    }

    /// The list of the members, or with `by_name` the dict.
    pub(super) fn all_members(&mut self, class: &NamedType<'a>, by_name: bool) -> Result<StepId> {
        let mut operands = vec![];
        for (name, _) in class.enumeration.iter().flat_map(|members| &members.all) {
            if by_name {
                operands.push(self.draft.step(text(name)));
            }
            operands.extend(self.member_named(class, name)?);
        }
        Ok(self.draft.apply(if by_name { Op::Dict } else { Op::List }, operands))
    }

    /// `Status(value)`
    pub(super) fn member_by_value(&mut self, class: &NamedType<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let ([value], mut steps) = (self.take(class.name, "value", args)?, vec![]);
        let operands = [self.argument(value)?, self.all_members(class, false)?, self.draft.step(text(class.name))];
        let held = operands.map(|operand| Arg::Held(self.draft.hold(operand, &mut steps)));
        let found = self.helper("_member", &held)?;
        Ok(self.draft.after(steps, found))
    }
}
