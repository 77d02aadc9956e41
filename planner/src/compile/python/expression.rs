//! Expressions.

use bactrian_graph::{Function, Literal, Op, StepId};
use ruff_python_ast::{self as ast, ConversionFlag, Expr, InterpolatedStringElement as Element, Number};
use ruff_text_size::Ranged;

use super::import::signature;
use super::names::Meaning;
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::text;
use crate::compile::error::Result;

impl<'a> Compiler<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Result<StepId> {
        self.value_or_proxy(expr, |_| false)
    }

    pub(super) fn value_or_none(&mut self, expr: Option<&'a Expr>) -> Result<StepId> {
        match expr {
            Some(expr) => self.value(expr),
            None => Ok(self.draft.step(Literal::None)),
        }
    }

    pub(super) fn value_or_proxy(&mut self, expr: &'a Expr, allowed: impl Fn(Proxy) -> bool) -> Result<StepId> {
        match self.term(expr)? {
            Term::Proxy(step, proxy) if allowed(proxy) => Ok(step),
            Term::Static(Static::NamedType(class)) if class.is_enumeration() && allowed(Proxy::View) => {
                self.all_members(&class, false)
            }
            term => self.at(expr.range(), |c| c.value_of(expr, term)),
        }
    }

    /// The value of the expression that the term is for. A function becomes one.
    pub(super) fn value_of(&mut self, expr: &'a Expr, term: Term<'a>) -> Result<StepId> {
        match &term {
            Term::Static(Static::Named(name)) if self.is_tool(name) => self.expect_value(term),
            Term::Static(_) if self.as_function(expr)?.is_some() => self.function_value(expr),
            _ => self.expect_value(term),
        }
    }

    pub(super) fn expect_value(&self, term: Term<'a>) -> Result<StepId> {
        match term {
            Term::Value(step) | Term::Proxy(step, Proxy::Collection(_)) => Ok(step),
            Term::Proxy(_, proxy) => {
                let message =
                    format!("{} can only be looped over, assigned to a name or given to a function", proxy.describe());
                // In `zip(*[iter(xs)] * 3)`, a list would start afresh in each place.
                let help = match proxy {
                    Proxy::Iterator | Proxy::Stored => "Wrap it in `list(...)`. For batches, use `itertools.batched`.",
                    _ => "Use a list: wrap it in `list(...)`.",
                };
                self.refuse(message, help)
            }
            Term::Static(Static::Named(name)) if self.is_tool(&name) => {
                self.refuse(format!("the tool `{name}` is not called"), format!("Write `{name}(...)`."))
            }
            Term::Static(_) => {
                self.refuse("a module or a type is not a value in a plan", "Call it, or use one of its members.")
            }
        }
    }

    /// What the expression names, if that is not a value. It adds no step.
    pub(super) fn resolve(&mut self, expr: &'a Expr) -> Result<Option<Static<'a>>> {
        self.at(expr.range(), |c| match expr {
            Expr::Name(name) => Ok(match c.look_up(&name.id)? {
                Meaning::Static(meaning) => Some(meaning),
                Meaning::Variable(_) => None,
            }),
            Expr::Attribute(field) => match c.resolve(&field.value)? {
                Some(base) if base.is_constant() => Ok(None),
                Some(Static::NamedType(class)) => Ok(c.member_of_class(&class, &field.attr)),
                Some(Static::Function(_) | Static::Callable(..)) if field.attr.as_str() == "__name__" => Ok(None),
                Some(base) => c.member(&base, c.attribute_name(field)?).map(Some),
                None => Ok(None),
            },
            _ => Ok(None),
        })
    }

    /// Whether the expression is one of these names of the language's own.
    pub(super) fn names(&mut self, expr: &'a Expr, names: &[&str]) -> Result<bool> {
        Ok(matches!(self.resolve(expr)?, Some(Static::Named(name)) if names.contains(&&*name) && !self.is_tool(&name)))
    }

    pub(super) fn attribute_name(&self, field: &'a ast::ExprAttribute) -> Result<&'a str> {
        let name = field.attr.as_str();
        if name.starts_with("__") && name.ends_with("__") {
            return self.unsupported(&format!("`{name}`"), "Use the value's fields and ordinary methods.");
        }
        Ok(name)
    }

    pub(super) fn term(&mut self, expr: &'a Expr) -> Result<Term<'a>> {
        let meaning = self.resolve(expr)?;
        self.at(expr.range(), |c| match (meaning, expr) {
            (Some(Static::Named(name)), _) if let Some(constant) = signature(&name).filter(|found| found.constant) => {
                Ok(Term::Value(c.constant(constant)))
            }
            (Some(Static::Named(name)), _) if name == "__name__" => Ok(Term::Value(c.draft.step(text("__main__")))),
            (Some(meaning), _) => Ok(Term::Static(meaning)),
            (_, Expr::Name(name)) => Ok(match c.look_up(&name.id)? {
                Meaning::Variable(var) => match (c.load(var), c.holding(var)) {
                    (_, Some(Proxy::Stream(stream))) => return c.refuse_stream(stream),
                    (step, Some(proxy)) => Term::Proxy(step, proxy),
                    (step, None) => Term::Value(step),
                },
                Meaning::Static(meaning) => Term::Static(meaning),
            }),
            (_, Expr::Call(_)) if c.makes_function(expr)? => Ok(Term::Static(Static::Callable(expr, c.frame))),
            (_, Expr::Call(call)) => c.call(call),
            (_, Expr::Lambda(lambda)) => c.lambda(lambda).map(Term::Static),
            (_, Expr::Generator(_)) => {
                let list = c.collect(expr.into())?;
                c.laziness.generators.insert(list);
                Ok(Term::Proxy(list, Proxy::Generator))
            }
            (_, Expr::Subscript(item)) if let Some(base) = c.resolve(&item.value)?.filter(|it| !it.is_constant()) => {
                match base {
                    Static::NamedType(class) if class.is_enumeration() => {
                        let operands = [c.all_members(&class, true)?, c.value(&item.slice)?];
                        Ok(Term::Value(c.draft.apply(Op::Index, operands)))
                    }
                    _ => c.type_alias(expr).map(Term::Static),
                }
            }
            _ => c.plain(expr).map(Term::Value),
        })
    }

    fn plain(&mut self, expr: &'a Expr) -> Result<StepId> {
        match expr {
            Expr::NoneLiteral(_) => Ok(self.draft.step(Literal::None)),
            Expr::BooleanLiteral(flag) => Ok(self.draft.step(Literal::Bool(flag.value))),
            Expr::NumberLiteral(number) => self.number(&number.value, false),
            Expr::StringLiteral(string) => Ok(self.draft.step(text(string.value.to_str()))),
            Expr::FString(string) => self.interpolate(string.value.elements()),
            Expr::List(list) => self.display(&list.elts, Op::List),
            Expr::Tuple(tuple) => self.display(&tuple.elts, Op::Tuple),
            Expr::Set(set) => {
                let items = self.display(&set.elts, Op::List)?;
                Ok(self.draft.apply(Op::ToSet, [items]))
            }
            Expr::Dict(dict) => self.dict(dict),
            Expr::ListComp(list) => self.comprehension(&list.generators, None, &list.elt),
            Expr::SetComp(set) => {
                let items = self.comprehension(&set.generators, None, &set.elt)?;
                Ok(self.draft.apply(Op::ToSet, [items]))
            }
            Expr::DictComp(ast::ExprDictComp { key: Some(key), value, generators, .. }) => {
                let pairs = self.comprehension(generators, Some(key), value)?;
                Ok(self.draft.apply(Op::ToDict, [pairs]))
            }
            Expr::Attribute(field) if let Some(Static::NamedType(class)) = self.resolve(&field.value)? => {
                self.value_of_class(&class, &field.attr)
            }
            Expr::Attribute(field) if let Some(step) = self.reader_attribute(field)? => Ok(step),
            Expr::Attribute(field) if field.attr.as_str() == "__name__" => self.class_name(field),
            Expr::Attribute(field) => {
                let (record, name) = (self.value(&field.value)?, self.attribute_name(field)?);
                self.attribute_of(field, record, name)
            }
            Expr::Subscript(item) => self.subscript(item),
            Expr::BinOp(binary) => {
                let (left, right) = (self.operand(&binary.left, binary.op)?, self.operand(&binary.right, binary.op)?);
                self.operator(&*binary.left, binary.op, left, right)
            }
            Expr::UnaryOp(unary) => self.unary(unary),
            Expr::BoolOp(logic) => self.logic(logic.op, &logic.values),
            Expr::Compare(compare) => self.comparisons(compare),
            Expr::If(choice) => {
                let test = self.condition(&choice.test)?;
                let (yes, no) = self.after_test(test, |c| Ok((c.value(&choice.body)?, c.value(&choice.orelse)?)))?;
                Ok(self.draft.branch(test, yes, no))
            }
            Expr::Named(walrus) if let Expr::Name(name) = &*walrus.target => {
                let value = self.value(&walrus.value)?;
                let var = self.bind_outside_comprehensions(&name.id);
                self.note_holding(var, None);
                let assign = self.draft.assign(var, value);
                Ok(self.draft.after(vec![assign], var))
            }
            Expr::Await(_) => self.unsupported("`await`", "Write plain calls: independent ones overlap by themselves."),
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.unsupported("the value of `yield`", "Write `yield item` on a line of its own.")
            }
            Expr::BytesLiteral(bytes) => Ok(self.bytes_literal(bytes)),
            Expr::TString(_) => self.unsupported("a t-string", "Use an f-string."),
            Expr::EllipsisLiteral(_) => self.refuse("`...` is not a value", "Write the real value."),
            Expr::Starred(_) => self.unsupported("`*` in this place", "Write each value out, or pass the list itself."),
            _ => self.unsupported("this expression", "Write it with names, calls and operators."),
        }
    }

    pub(super) fn number(&mut self, number: &Number, negated: bool) -> Result<StepId> {
        let literal = match number {
            Number::Float(float) => Literal::Float(if negated { -float } else { *float }),
            Number::Int(int) => {
                let signed = int.as_u64().map(|int| if negated { -i128::from(int) } else { i128::from(int) });
                let Some(small) = signed.and_then(|int| i64::try_from(int).ok()) else {
                    return Ok(self.large_literal(int, negated));
                };
                Literal::Int(small)
            }
            Number::Complex { .. } => return self.unsupported("a complex number", "Use two floats."),
        };
        Ok(self.draft.step(literal))
    }

    fn interpolate(&mut self, elements: impl IntoIterator<Item = &'a Element>) -> Result<StepId> {
        let mut parts = vec![];
        for element in elements {
            parts.push(match element {
                Element::Literal(literal) => self.draft.step(text(&literal.value)),
                Element::Interpolation(field) => self.at(field.range, |c| c.field(field))?,
            });
        }
        Ok(match parts.as_slice() {
            [only] => *only,
            _ => self.draft.compute(Function::Concatenate, parts),
        })
    }

    fn field(&mut self, field: &'a ast::InterpolatedElement) -> Result<StepId> {
        let value = self.value(&field.expression)?;
        let value = match field.conversion {
            ConversionFlag::None => self.shown(field.range, value, false)?,
            ConversionFlag::Str => {
                self.shown(field.range, value, false).map(|shown| self.draft.compute(Function::Str, [shown]))?
            }
            ConversionFlag::Repr => self.shown(field.range, value, true)?,
            ConversionFlag::Ascii => self.typed("ascii", [value.into()]),
        };
        let spec = match &field.format_spec {
            Some(spec) => self.interpolate(&spec.elements)?,
            None => self.draft.step(text("")),
        };
        Ok(self.draft.compute(Function::Format, [value, spec]))
    }

    /// A list or a tuple, whose items may be starred.
    pub(super) fn display(&mut self, items: impl IntoIterator<Item = &'a Expr>, op: Op) -> Result<StepId> {
        let (mut runs, mut plain) = (vec![], vec![]);
        for item in items {
            if let Expr::Starred(spread) = item {
                runs.extend((!plain.is_empty()).then(|| self.draft.apply(Op::List, plain.drain(..))));
                runs.push(self.items((&*spread.value).into())?);
            } else {
                plain.push(self.value(item)?);
            }
        }
        if runs.is_empty() {
            return Ok(self.draft.apply(op, plain));
        }
        runs.extend((!plain.is_empty()).then(|| self.draft.apply(Op::List, plain)));
        let list = self.draft.apply(Op::Chain, runs);
        Ok(if op == Op::Tuple { self.draft.apply(Op::ToTuple, [list]) } else { list })
    }

    fn dict(&mut self, dict: &'a ast::ExprDict) -> Result<StepId> {
        let (mut runs, mut plain) = (vec![], vec![]);
        for item in &dict.items {
            if let Some(key) = &item.key {
                plain.extend([self.value(key)?, self.value(&item.value)?]);
            } else {
                runs.extend((!plain.is_empty()).then(|| self.draft.apply(Op::Dict, plain.drain(..))));
                runs.push(self.value(&item.value)?);
            }
        }
        if runs.is_empty() {
            return Ok(self.draft.apply(Op::Dict, plain));
        }
        runs.extend((!plain.is_empty()).then(|| self.draft.apply(Op::Dict, plain)));
        Ok(self.draft.apply(Op::ToDict, runs))
    }

    pub(super) fn slice(&mut self, sequence: StepId, slice: &'a ast::ExprSlice) -> Result<StepId> {
        let mut operands = vec![sequence];
        for bound in [&slice.lower, &slice.upper, &slice.step] {
            operands.push(self.value_or_none(bound.as_deref())?);
        }
        Ok(self.draft.apply(Op::Slice, operands))
    }

    fn subscript(&mut self, item: &'a ast::ExprSubscript) -> Result<StepId> {
        if let Expr::Slice(slice) = &*item.slice {
            let sequence = self.value(&item.value)?;
            return self.slice(sequence, slice);
        }
        self.entry(item)
    }
}
