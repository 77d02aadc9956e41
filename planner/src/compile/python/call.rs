//! Calls of tools, the quarantine and the library.

use std::collections::HashSet;

use bactrian_graph::{Function, Literal, Op, Site, Step, StepId, Var};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments, Parameter};
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::Operand;
use crate::compile::error::Result;
use crate::compile::signature::Signature;

impl<'a> Compiler<'a> {
    pub(super) fn call(&mut self, call: &'a ast::ExprCall) -> Result<Term<'a>> {
        if let Some(list) = self.collect_mapping(call)? {
            return Ok(Term::Proxy(list, Proxy::Iterator));
        }
        let args = self.arguments(call)?;
        self.call_with(&call.func, &args)
    }

    fn call_with(&mut self, callee: &'a Expr, args: &Arguments<'a>) -> Result<Term<'a>> {
        let meaning = match (self.resolve(callee)?, callee) {
            (Some(meaning), _) => meaning,
            (None, Expr::Attribute(method)) => {
                return self.method((&*method.value).into(), self.attribute_name(method)?, args);
            }
            (None, Expr::Lambda(lambda)) => self.at(lambda.range, |c| c.lambda(lambda))?,
            (None, Expr::Name(name)) => {
                let help = "Give the variable another name. A function cannot be held in a variable or passed to one.";
                return self.refuse(format!("`{}` is a variable, and cannot be called", name.id), help);
            }
            _ => {
                self.term(callee)?;
                return self.refuse("this cannot be called", "Call a tool or a function by its name.");
            }
        };
        match meaning {
            Static::Named(name) if self.is_tool(&name) => self.tool(name, args).map(Term::Value),
            Static::Named(name) => self.builtin(&name, args),
            Static::Function(index) => self.invoke(index, args).map(Term::Value),
            Static::NamedType(shape) => self.construct(&shape, args).map(Term::Value),
            Static::Module(module) => self.refuse(
                format!("`{module}` is a module, and cannot be called"),
                format!("Write `{module}.NAME(...)`."),
            ),
        }
    }

    /// Calls the function that `key=`, `map` or `filter` was given.
    pub(super) fn call_on(&mut self, function: Arg<'a>, item: Var, site: Site) -> Result<StepId> {
        let Arg::Written(function) = function else {
            return self.refuse("a function is needed here", "Write a `lambda`.");
        };
        self.at(function.range(), |c| {
            if let Expr::Call(getter) = function
                && matches!(c.resolve(&getter.func)?, Some(Static::Named(name)) if name == "itemgetter")
                && let [key] = &*getter.arguments.args
                && key.is_literal_expr()
            {
                let key = c.value(key)?;
                return Ok(c.draft.apply(Op::Index, [Operand::Var(item), key.into()]));
            }
            // CPython would evaluate a bound method's receiver once, and this evaluates it for each item.
            let receivers = std::iter::successors(Some(function), |expr| Some(&*expr.as_attribute_expr()?.value));
            if function.is_attribute_expr()
                && receivers.last().is_some_and(|e| !e.is_name_expr() && !e.is_literal_expr())
            {
                return c
                    .unsupported("a method of a computed value as a function", "Put that value in a variable first.");
            }
            let term = c.call_with(function, &Arguments { positional: vec![Arg::Held(item)], named: vec![], site })?;
            c.expect_value(term)
        })
    }

    fn tool(&mut self, tool: String, args: &Arguments<'a>) -> Result<StepId> {
        let record = self.tools.arguments(&tool);
        let mut parameters: Vec<_> = (record.iter().flat_map(|record| &record.fields))
            .map(|(name, field)| Parameter { name, required: field.required, positional: true })
            .collect();
        parameters.sort_by_key(|parameter| !parameter.required);
        let listed = |name: &str| record.as_ref().is_some_and(|record| record.fields.contains_key(name));

        let mut args = args.clone();
        for (name, _) in &mut args.named {
            *name = name.strip_suffix('_').filter(|bare| listed(bare) && !listed(name)).unwrap_or(name);
        }
        let written: Vec<_> = (parameters.iter().map(|parameter| parameter.name).zip(args.positional.iter().copied()))
            .chain(args.named.iter().copied())
            .collect();
        if record.as_ref().is_none_or(|record| record.others.is_some()) {
            args.named.retain(|(name, _)| listed(name));
        }
        self.bind_arguments(&tool, &parameters, &args)?;

        let (mut lowered, mut seen) = (vec![], HashSet::new());
        for (name, arg) in written {
            if !seen.insert(name) {
                return self.refuse(format!("`{tool}` is given `{name}` twice"), "Leave one out.");
            }
            lowered.push((name.to_owned(), self.argument(arg)?));
        }
        Ok(self.draft.add(Step::Call {
            site: args.site,
            tool,
            args: lowered,
            optional: vec![],
            on_menu: false,
            spelled_out: false,
        }))
    }

    pub(super) fn extract(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [instruction, data, kind] = self.take("extract", "instruction, data, T=", args)?;
        let (schema, optional) = self.extraction_schema(kind)?;
        let (mut instruction, mut data) = (self.argument(instruction)?, self.argument(data)?);
        let prelude = self.draft.as_written([&mut instruction, &mut data]);
        let step = self.draft.add(Step::Extract { site: args.site, instruction, data, schema, optional });
        Ok(self.draft.after(prelude, step))
    }

    pub(super) fn choose(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [instruction, options, data] = self.take("choose", "instruction, options, data=", args)?;
        let mut instruction = self.argument(instruction)?;
        let mut options = self.argument_or_proxy(options, |proxy| matches!(proxy, Proxy::Range | Proxy::View))?;
        let mut data = self.argument(data)?;
        let prelude = self.draft.as_written([&mut instruction, &mut options, &mut data]);
        let step = self.draft.add(Step::Choose { site: args.site, instruction, options, data });
        Ok(self.draft.after(prelude, step))
    }

    /// Applies an operation whose operands the source may give in another order.
    pub(super) fn apply_as_written(&mut self, op: Op, mut operands: Vec<StepId>) -> StepId {
        let prelude = self.draft.as_written(&mut operands);
        let step = self.draft.apply(op, operands);
        self.draft.after(prelude, step)
    }

    /// `re.sub` or a pattern's `sub`, if the replacement is a function.
    fn substitute_each(&mut self, pattern: Option<StepId>, bound: &[Arg<'a>], site: Site) -> Result<Option<StepId>> {
        let (given, rest) = bound.split_at(usize::from(pattern.is_none()));
        let &[Arg::Written(function), string, count, ref flags @ ..] = rest else { return Ok(None) };
        if !function.is_lambda_expr() && !matches!(self.resolve(function)?, Some(Static::Function(_))) {
            return Ok(None);
        }
        if !count.is_absent() {
            return self.unsupported("`count` with a function", "Use `search`, and slice at the match's `span()`.");
        }
        let mut operands = Vec::from_iter(pattern);
        for &arg in given.iter().chain([&string]).chain(flags) {
            operands.push(self.argument_or(arg, Literal::Int(0))?);
        }
        let mut prelude = self.draft.as_written(&mut operands);
        let held: Vec<_> = operands.into_iter().map(|operand| self.draft.hold(operand, &mut prelude)).collect();
        let matches = self.draft.compute(Function::FindIter, held.clone());
        let mut matches = self.each_of(matches);
        let found = self.hold_item(&mut matches);
        let replacement = self.call_on(function.into(), found, site)?;
        let replacements = self.gather(matches, replacement.into());
        let mut operands = self.draft.steps(held);
        operands.insert(2, replacements);
        let step = self.draft.compute(Function::SubEach, operands);
        Ok(Some(self.draft.after(prelude, step)))
    }

    pub(super) fn library(
        &mut self,
        signature: &'static Signature,
        receiver: Option<StepId>,
        args: &Arguments<'a>,
    ) -> Result<Term<'a>> {
        let name = signature.name.trim_start_matches('.');
        if signature.constant {
            return self.refuse(format!("`{name}` cannot be called"), "Leave out the parentheses.");
        }
        let parameters = signature.parameters.iter();
        let parameters =
            parameters.map(|p| Parameter { name: p.name, required: p.default.is_none(), positional: true });
        let mut args = args.clone();
        let fixed = if signature.variadic { signature.parameters.len() } else { usize::MAX };
        let further = args.positional.split_off(fixed.min(args.positional.len()));
        let bound = self.bind_arguments(name, &parameters.collect::<Vec<_>>(), &args)?;

        if signature.function == Function::Sub
            && let Some(step) = self.substitute_each(receiver, &bound, args.site)?
        {
            return Ok(Term::Value(step));
        }

        let mut operands: Vec<_> = receiver.into_iter().collect();
        for (parameter, arg) in signature.parameters.iter().zip(bound) {
            operands.push(match signature.function {
                _ if arg.is_absent() => self.draft.step(parameter.default.clone().unwrap_or(Literal::None)),
                // These stop at the first item that settles the answer.
                Function::IsSuperset | Function::IsDisjoint => self.ready_items(arg)?,
                Function::Dumps if parameter.name == "default" => match arg {
                    Arg::Written(function) if self.names(function, &["str"])? => self.draft.step(Literal::Bool(true)),
                    _ => {
                        return self.unsupported("this `default`", "Write `default=str`, or convert the values first.");
                    }
                },
                Function::Dumps => self.argument_or_proxy(arg, |proxy| matches!(proxy, Proxy::Collection(_)))?,
                _ if parameter.iterated => self.items(arg)?,
                _ => self.argument(arg)?,
            });
        }
        for arg in further {
            operands.push(self.argument(arg)?);
        }
        let mut prelude = self.draft.as_written(&mut operands);
        self.offer_zone(signature.function, args.site, &mut operands, &mut prelude);
        let step = self.draft.compute(signature.function, operands);
        self.draft.amend(step, |node| node.signature = Some(signature));
        let step = self.draft.after(prelude, step);
        Ok(match signature.function {
            Function::Range => Term::Proxy(step, Proxy::Range),
            _ if signature.lazy => Term::Proxy(step, Proxy::Iterator),
            _ => Term::Value(step),
        })
    }
}
