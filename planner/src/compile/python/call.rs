//! Calls of tools, the quarantine and the library.

use std::collections::HashSet;

use bactrian_graph::{Function, Literal, Op, Site, Step, StepId, Var};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments, Parameter};
use super::spread::{Spread, Surplus};
use super::{Compiler, Proxy, Static, Term};
use crate::compile::error::Result;
use crate::compile::signature::Signature;

impl<'a> Compiler<'a> {
    pub(super) fn call(&mut self, call: &'a ast::ExprCall) -> Result<Term<'a>> {
        if let Some(list) = self.collect_mapping(call)? {
            self.laziness.generators.insert(list);
            return Ok(Term::Proxy(list, Proxy::Generator));
        }
        let args = self.arguments(call)?;
        self.call_with(&call.func, &args)
    }

    pub(super) fn call_with(&mut self, callee: &'a Expr, args: &Arguments<'a>) -> Result<Term<'a>> {
        let meaning = match (self.resolve(callee)?, callee) {
            (Some(meaning), _) => meaning,
            (None, Expr::Attribute(method)) => {
                let name =
                    if method.value.is_call_expr() { method.attr.as_str() } else { self.attribute_name(method)? };
                if let Some(term) = self.stream_method(&method.value, name, args)? {
                    return Ok(term);
                }
                return self.call_method(callee, (&*method.value).into(), name, args);
            }
            (None, Expr::Lambda(lambda)) => self.at(lambda.range, |c| c.lambda(lambda))?,
            (None, Expr::Call(maker)) if self.makes_function(callee)? => return self.call_made(maker, args),
            (None, _) => {
                let function = self.value(callee)?;
                return self.call_value(callee, function, args).map(Term::Value);
            }
        };
        match meaning {
            Static::Named(name) if self.is_tool(&name) => self.tool(name, args).map(Term::Value),
            Static::Named(name) => self.call_of_module(&name, args)?.map_or_else(|| self.builtin(&name, args), Ok),
            Static::Function(index) => self.invoke(index, args),
            Static::Callable(function, frame) => self.call_given(function, frame, args),
            Static::NamedType(class) => self.construct(&class, args).map(Term::Value),
            Static::OfClass(class, name) => self.call_of_class(&class, name, args),
            Static::Module(module) => self.refuse(
                format!("`{module}` is a module, and cannot be called"),
                format!("Write `{module}.NAME(...)`."),
            ),
        }
    }

    /// Calls the function that `key=`, `map` or `filter` was given.
    pub(super) fn call_on(&mut self, function: Arg<'a>, items: &[Var], site: Site) -> Result<StepId> {
        let Arg::Written(function) = function else {
            return self.refuse("a function is needed here", "Write a `lambda`.");
        };
        self.at(function.range(), |c| {
            // CPython would evaluate a bound method's receiver once, and this evaluates it for each item.
            let receivers = std::iter::successors(Some(function), |expr| Some(&*expr.as_attribute_expr()?.value));
            if function.is_attribute_expr()
                && receivers.last().is_some_and(|e| !e.is_name_expr() && !e.is_literal_expr())
            {
                return c
                    .unsupported("a method of a computed value as a function", "Put that value in a variable first.");
            }
            let term = c.call_with(function, &Arguments::of(items.iter().copied().map(Arg::Held).collect(), site))?;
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
        if record.is_none() && !args.mappings.is_empty() {
            let help = "Write each argument out, as in `name=value[\"name\"]`.";
            return self.refuse(format!("`{tool}` lists no arguments, so it cannot be given `**`"), help);
        }
        let Spread { steps, mut args, .. } = self.spread(&tool, &parameters, Surplus::default(), &args)?;
        let taken = args.taken.iter().filter_map(|&(position, arg)| Some((parameters.get(position)?.name, arg)));
        let written: Vec<_> = (parameters.iter().map(|parameter| parameter.name).zip(args.positional.iter().copied()))
            .chain(args.named.iter().copied())
            .chain(taken)
            .collect();
        if record.as_ref().is_none_or(|record| record.others.is_some()) {
            args.named.retain(|(name, _)| listed(name));
        }
        self.bind_arguments(&tool, &parameters, &args)?;

        let (mut lowered, mut optional, mut seen) = (vec![], vec![], HashSet::new());
        for (name, arg) in written {
            if !seen.insert(name) {
                return self.refuse(format!("`{tool}` is given `{name}` twice"), "Leave one out.");
            }
            if matches!(arg, Arg::Maybe { .. }) {
                optional.push(name.to_owned());
            }
            self.sent = arg.written().map(Ranged::range);
            lowered.push((name.to_owned(), self.argument(arg)?));
        }
        let call = Step::Call { site: args.site, tool, args: lowered, optional, on_menu: false, spelled_out: false };
        let call = self.draft.add(call);
        Ok(self.draft.after(steps, call))
    }

    pub(super) fn extract(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [instruction, data, kind] = self.take("extract", "instruction, data, T=", args)?;
        let (schema, optional) = self.extraction_schema(kind)?;
        let (mut instruction, mut data) = (self.argument(instruction)?, self.argument(data)?);
        let prelude = self.draft.as_written([&mut instruction, &mut data]);
        let step = self.draft.add(Step::Extract { site: args.site, instruction, data, schema, optional });
        let step = self.as_instances(kind, step)?;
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

    /// `sub`, or with `counts` `subn`, of `re` or of a pattern, if the replacement is a function.
    fn substitute_each(
        &mut self,
        pattern: Option<StepId>,
        bound: &[Arg<'a>],
        counts: bool,
        site: Site,
    ) -> Result<Option<StepId>> {
        let (given, rest) = bound.split_at(usize::from(pattern.is_none()));
        let &[Arg::Written(function), string, count, ref flags @ ..] = rest else { return Ok(None) };
        if self.as_function(function)?.is_none() {
            return Ok(None);
        }
        let mut operands = Vec::from_iter(pattern);
        for &arg in given.iter().chain([&string]).chain(flags) {
            operands.push(self.argument_or(arg, Literal::Int(0))?);
        }
        let mut prelude = self.draft.as_written(&mut operands);
        let held: Vec<_> = operands.into_iter().map(|operand| self.draft.hold(operand, &mut prelude)).collect();
        let mut matches = self.draft.compute(Function::FindIter, held.clone());
        if !count.is_absent() {
            let most = self.argument(count)?;
            matches = self.draft.compute(Function::FirstMatches, [matches, most]);
        }
        let mut matches = self.each_of(matches);
        let found = self.hold_item(&mut matches);
        let replacement = self.call_on(function.into(), &[found], site)?;
        let replacements = self.gather(matches, replacement.into());
        let mut operands = self.draft.steps(held);
        let replacements = self.draft.hold(replacements, &mut prelude);
        operands.insert(2, self.draft.step(replacements));
        let mut step = self.draft.compute(Function::SubEach, operands);
        if counts {
            let count = self.draft.apply(Op::Len, [replacements]);
            step = self.draft.apply(Op::Tuple, [step, count]);
        }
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
        let parameters: Vec<_> = parameters.collect();
        let Spread { steps: mut prelude, mut args, .. } = match signature.variadic {
            true => Spread { steps: vec![], args: args.clone(), rest: [None; 2] },
            false => self.spread(name, &parameters, Surplus::default(), args)?,
        };
        let fixed = if signature.variadic { signature.parameters.len() } else { usize::MAX };
        let further = args.positional.split_off(fixed.min(args.positional.len()));
        let bound = self.bind_arguments(name, &parameters, &args)?;

        if matches!(signature.function, Function::Sub | Function::Subn)
            && let Some(step) =
                self.substitute_each(receiver, &bound, signature.function == Function::Subn, args.site)?
        {
            return Ok(Term::Value(self.draft.after(prelude, step)));
        }

        let mut operands: Vec<_> = receiver.into_iter().collect();
        for (parameter, arg) in signature.parameters.iter().zip(bound) {
            operands.push(match signature.function {
                _ if matches!(arg, Arg::Absent | Arg::Maybe { .. }) => {
                    self.argument_or(arg, parameter.default.clone().unwrap_or(Literal::None))?
                }
                Function::Str | Function::Repr | Function::Format if operands.is_empty() => {
                    let value = self.argument(arg)?;
                    if signature.function == Function::Repr {
                        return self
                            .shown(self.draft.at, value, true)
                            .map(|text| Term::Value(self.draft.after(prelude, text)));
                    }
                    self.shown(self.draft.at, value, false)?
                }
                // These stop at the first item that settles the answer.
                Function::IsSuperset | Function::IsDisjoint => self.ready_items(arg)?,
                Function::Dumps if parameter.name == "default" => match arg {
                    Arg::Written(function) if self.names(function, &["str"])? => self.draft.step(Literal::Bool(true)),
                    _ => {
                        return self.unsupported("this `default`", "Write `default=str`, or convert the values first.");
                    }
                },
                _ if parameter.iterated => self.items(arg)?,
                _ => self.argument(arg)?,
            });
        }
        for arg in further {
            operands.push(self.argument(arg)?);
        }
        prelude.extend(self.draft.as_written(&mut operands));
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
