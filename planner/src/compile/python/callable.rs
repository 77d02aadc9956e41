//! Functions as arguments, and as values.
//!
//! A function that is given to another is known to the compiler, which lowers the callee once for each. One that is
//! stored is an empty value with a class of its own, and a call of such a value tests for each that it could be.

use std::sync::Arc;

use bactrian_graph::{Class, Exception, Family, Literal, Op, StepId, Traits};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::learning::FUNCTION;
use super::{Compiler, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// The calls that give a function.
const MAKERS: &[&str] = &["itemgetter", "operator.attrgetter", "operator.methodcaller", "functools.partial"];

/// Collects the names in an expression.
#[derive(Default)]
struct Names<'a>(Vec<&'a str>);

impl<'a> Visitor<'a> for Names<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.extend(expr.as_name_expr().map(|name| name.id.as_str()));
        visitor::walk_expr(self, expr);
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn makes_function(&mut self, expr: &'a Expr) -> Result<bool> {
        expr.as_call_expr().map_or(Ok(false), |call| self.names(&call.func, MAKERS))
    }

    /// The function that the expression plainly is, if any.
    pub(super) fn as_function(&mut self, expr: &'a Expr) -> Result<Option<Static<'a>>> {
        let here = Static::Callable(expr, self.frame);
        Ok(match self.resolve(expr)? {
            Some(Static::Named(name)) if name == "__name__" => None,
            Some(meaning) if meaning.is_constant() => None,
            Some(Static::NamedType(class)) if class.is_enumeration() => None,
            Some(given @ Static::Callable(..)) => Some(given),
            Some(Static::Module(_)) => None,
            Some(_) => Some(here),
            None => (expr.is_lambda_expr() || self.makes_function(expr)?).then_some(here),
        })
    }

    /// Calls what one of the [`MAKERS`] gives. That evaluates its arguments at each call, where CPython does so once.
    pub(super) fn call_made(&mut self, maker: &'a ast::ExprCall, args: &Arguments<'a>) -> Result<Term<'a>> {
        let (name, fixed) = (self.resolve(&maker.func)?, self.arguments(maker)?);
        for arg in maker.arguments.args.iter().chain(maker.arguments.keywords.iter().map(|keyword| &keyword.value)) {
            if !self.stays_the_same(arg)? {
                let help = "Put it in a variable that is assigned only once, or write a `lambda`.";
                return self.at(arg.range(), |c| c.refuse("this argument could change before the call", help));
            }
        }
        let text_of = |arg: &Arg<'a>| arg.written()?.as_string_literal_expr().map(|text| text.value.to_str());
        let (Some(Static::Named(name)), Some((first, rest))) = (name, fixed.positional.split_first()) else {
            return self.refuse("this needs an argument", "Write a `lambda`.");
        };
        match (name.as_str(), first.written(), text_of(first)) {
            ("functools.partial", Some(function), _) => {
                let kept = fixed.named.iter().filter(|(name, _)| args.named.iter().all(|(given, _)| given != name));
                let named = kept.chain(&args.named).copied().collect();
                let positional = [rest, &args.positional].concat();
                return self.call_with(function, &Arguments { positional, named, ..args.clone() });
            }
            ("operator.methodcaller", _, Some(method)) => {
                let [value] = self.take(&name, "obj", args)?;
                return self.call_method(
                    maker.func.as_ref(),
                    value,
                    method,
                    &Arguments { positional: rest.to_vec(), ..fixed },
                );
            }
            _ => {}
        }
        let ([value], mut prelude, mut parts) = (self.take(&name, "obj", args)?, vec![], vec![]);
        let value = if let Arg::Held(var) = value {
            var
        } else {
            self.argument(value).map(|it| self.draft.hold(it, &mut prelude))?
        };
        for key in &fixed.positional {
            parts.push(match (key.written(), text_of(key)) {
                _ if name == "itemgetter" => {
                    let key = self.argument(*key)?;
                    self.draft.apply(Op::Index, [Operand::Var(value), key.into()])
                }
                (Some(written), Some(path)) if name == "operator.attrgetter" => {
                    let whole = self.draft.step(value);
                    path.split('.').try_fold(whole, |outer, name| self.attribute_of(written, outer, name))?
                }
                _ => return self.refuse(format!("`{name}` takes names that are written out"), "Write a `lambda`."),
            });
        }
        let result = if let [only] = *parts { only } else { self.draft.apply(Op::Tuple, parts) };
        Ok(Term::Value(self.draft.after(prelude, result)))
    }

    /// Whether the expression gives the same whenever it is evaluated.
    pub(super) fn stays_the_same(&mut self, expr: &'a Expr) -> Result<bool> {
        Ok(match expr {
            Expr::UnaryOp(sign) => sign.operand.is_literal_expr(),
            Expr::Name(name) if self.is_assigned_once(&name.id) => true,
            _ => expr.is_literal_expr() || expr.is_lambda_expr() || self.resolve(expr)?.is_some(),
        })
    }

    /// Whether the expression names anything of a function or a comprehension around it.
    pub(super) fn uses_locals(&self, expr: &'a Expr) -> bool {
        let mut names = Names::default();
        names.visit_expr(expr);
        let own = expr.as_lambda_expr().and_then(|lambda| lambda.parameters.as_deref());
        names.0.into_iter().any(|name| !own.is_some_and(|own| own.includes(name)) && self.is_local(name))
    }

    /// The id of a class that has this code, which is lowered where it is used.
    pub(super) fn code_id(&mut self, kind: &str, expr: &'a Expr) -> Result<String> {
        if let Some(Static::Callable(given, frame)) = self.resolve(expr)? {
            return self.in_frame(frame, |c| c.code_id(kind, given));
        }
        if !self.uses_locals(expr) {
            return self.in_frame(0, |c| Ok(c.note_code(kind, expr)));
        }
        if self.is_in_comprehension() {
            let help = "Write a `def` at the top of the plan, and give it what it needs as arguments.";
            return self.refuse("a function that is made in a comprehension cannot be kept", help);
        }
        Ok(self.note_code(kind, expr))
    }

    /// The function as a value.
    pub(super) fn function_value(&mut self, expr: &'a Expr) -> Result<StepId> {
        if let Some(maker) = expr.as_call_expr() {
            for arg in maker.arguments.args.iter().chain(maker.arguments.keywords.iter().map(|keyword| &keyword.value))
            {
                if arg.is_name_expr() && self.resolve(arg)?.is_none() {
                    return self.refuse(
                        "this variable could change before the call",
                        "Keep the value itself, beside a plain function.",
                    );
                }
            }
        }
        let id = self.code_id(FUNCTION, expr)?;
        // With an entry it is true, and differs from other functions.
        let entry = self.draft.apply(Op::Dict, [Literal::None, text(&id)]);
        let traits = Traits {
            family: Family::Opaque,
            ancestors: vec![id, FUNCTION.into()],
            is_frozen: true,
            ..Traits::default()
        };
        Ok(self.mark(entry, "function", traits))
    }

    pub(super) fn mark(&mut self, container: StepId, name: &str, traits: Traits) -> StepId {
        self.draft.apply(Op::Mark(Arc::new(Class { name: name.into(), fields: vec![], traits })), [container])
    }

    /// Calls what the step gives.
    pub(super) fn call_value(&mut self, callee: &'a Expr, value: StepId, args: &Arguments<'a>) -> Result<StepId> {
        let (functions, mut steps) = (self.functions_of(callee, value), vec![]);
        let value = self.draft.hold(value, &mut steps);
        let args = self.hold_arguments(args, &mut steps)?;
        let mut call = self.draft.raise(Exception::TypeError, text("this object is not callable"));
        for id in functions {
            let arm = self.guarded(|c| c.with_code(&id, |c, function| c.call_with(function, &args)))?;
            let (arm, is_it) = (self.expect_value(arm)?, self.draft.is_instance(value, &[&id]));
            call = self.draft.branch(is_it, arm, call);
        }
        Ok(self.draft.after(steps, call))
    }

    /// Calls a function that was given elsewhere.
    pub(super) fn call_given(&mut self, function: &'a Expr, frame: usize, args: &Arguments<'a>) -> Result<Term<'a>> {
        let mut steps = vec![];
        let args = self.hold_arguments(args, &mut steps)?;
        let term = self.in_frame(frame, |c| c.at(function.range(), |c| c.call_with(function, &args)))?;
        Ok(self.term_after(steps, term))
    }
}
