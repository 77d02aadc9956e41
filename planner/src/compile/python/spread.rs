//! `*args` and `**kwargs` in a call.
//!
//! The callee's parameters are known, so each gets a step that takes its argument out of the list or the dict. The call
//! itself is then an ordinary one, with every check.

use bactrian_graph::{Exception, Function, Literal, Mutation, Op, StepId, Var};
use ruff_python_ast::Expr;

use super::arguments::{Arg, Arguments, Parameter};
use super::laziness::User;
use super::{Compiler, Proxy};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// What a callee does with the arguments that it has no parameter for.
#[derive(Clone, Copy, Default)]
pub(super) struct Surplus {
    pub takes_positional: bool,
    pub takes_named: bool,
    /// Whether it only iterates over them, so that each can be an iterator.
    pub are_iterated: bool,
    /// Whether it is a model, which drops unknown names and has an error of its own for a missing one.
    pub is_model: bool,
}

/// A call with no `*` or `**` left.
pub(super) struct Spread<'a> {
    /// What must run first.
    pub steps: Vec<StepId>,
    pub args: Arguments<'a>,
    /// The list and the dict of the arguments that are left over, if the callee takes those.
    pub rest: [Option<Var>; 2],
}

impl<'a> Compiler<'a> {
    /// Evaluates the arguments, so that they can be used more than once and in another scope.
    pub(super) fn hold_arguments(&mut self, args: &Arguments<'a>, steps: &mut Vec<StepId>) -> Result<Arguments<'a>> {
        self.hold_for(None, args, steps)
    }

    /// For a known callee, a function stays as it is written.
    fn hold_for(
        &mut self,
        callee: Option<Surplus>,
        args: &Arguments<'a>,
        steps: &mut Vec<StepId>,
    ) -> Result<Arguments<'a>> {
        let mut held = args.clone();
        let named = held.named.iter_mut().map(|(_, arg)| arg);
        for arg in held.positional.iter_mut().chain(named).chain(&mut held.mappings) {
            *arg = match *arg {
                Arg::Written(Expr::Starred(items)) => {
                    let items = self.items((&*items.value).into())?;
                    Arg::Starred(self.draft.hold(items, steps))
                }
                Arg::Written(expr) if callee.is_some() && self.as_function(expr)?.is_some() => *arg,
                Arg::Written(expr) if callee.is_some_and(|callee| callee.are_iterated) => {
                    let (step, proxy) = self.iterable(expr.into())?;
                    let items = self.all_items(step, proxy)?;
                    let var = self.draft.hold(items, steps);
                    if let (Some(Proxy::Generator), Some(&assignment)) = (proxy, steps.last()) {
                        self.note_use(step, User::Variable(assignment, var));
                    }
                    Arg::Held(var)
                }
                Arg::Written(expr) if !expr.is_literal_expr() => {
                    let value = self.value(expr)?;
                    Arg::Held(self.draft.hold(value, steps))
                }
                other => other,
            };
        }
        Ok(held)
    }

    pub(super) fn spread(
        &mut self,
        callee: &str,
        parameters: &[Parameter],
        surplus: Surplus,
        args: &Arguments<'a>,
    ) -> Result<Spread<'a>> {
        let is_known = |name: &str| parameters.iter().any(|parameter| parameter.name == name);
        let most = parameters.iter().filter(|parameter| parameter.positional).count();
        let has_star = args.positional.iter().any(|arg| arg.is_starred());
        if !has_star && args.mappings.is_empty() && !surplus.takes_positional && !surplus.takes_named {
            return Ok(Spread { steps: vec![], args: args.clone(), rest: [None; 2] });
        }
        let mut steps = vec![];
        let mut args = self.hold_for(Some(surplus), args, &mut steps)?;
        let plain = args.positional.iter().take_while(|arg| !arg.is_starred()).count();
        let further = args.positional.split_off(if surplus.takes_positional { plain.min(most) } else { plain });
        let list = (has_star || surplus.takes_positional).then(|| self.list_of(&further)).transpose()?;
        let list = list.map(|list| self.draft.hold(list, &mut steps));
        let (known, unknown) = args.named.iter().partition(|(name, _)| is_known(name) || !surplus.takes_named);
        let others = Arguments { named: unknown, mappings: std::mem::take(&mut args.mappings), ..args.clone() };
        let has_mapping = !others.mappings.is_empty();
        let dict = (has_mapping || surplus.takes_named).then(|| self.named_dict(&others)).transpose()?;
        let dict = dict.map(|dict| self.draft.hold(dict, &mut steps));
        args.named = known;

        let (fixed, mut bound) = (args.positional.len(), vec![]);
        for (position, parameter) in parameters.iter().enumerate() {
            let (name, mut sources) = (parameter.name, vec![]);
            let is_written = position < fixed || args.named.iter().any(|(given, _)| *given == name);
            if let Some(list) = list.filter(|_| has_star && parameter.positional && position >= fixed) {
                let (at, count) = (Literal::Int((position - fixed) as i64), self.draft.apply(Op::Len, [list]));
                let has = self.draft.compute(Function::Greater, [Operand::Step(count), at.clone().into()]);
                sources.push((self.draft.hold(has, &mut steps), list, at));
            }
            if let Some(dict) = dict.filter(|_| has_mapping) {
                let has = self.draft.apply(Op::In, [text(name).into(), Operand::Var(dict)]);
                sources.push((self.draft.hold(has, &mut steps), dict, text(name)));
            }
            let (mut is_given, mut value) = (Operand::from(Literal::Bool(is_written)), None);
            if parameter.required && !is_written && !sources.is_empty() {
                let class = if surplus.is_model { Exception::ValidationError } else { Exception::TypeError };
                value = Some(self.draft.raise(class, text(&format!("{callee}() needs the argument '{name}'"))));
            }
            for (has, container, key) in sources.iter().cloned() {
                let twice =
                    self.draft.raise(Exception::TypeError, text(&format!("{callee}() is given '{name}' twice")));
                let check = self.draft.branch(is_given.clone(), twice, Literal::None);
                steps.push(self.draft.branch(has, check, Literal::None));
                let either = self.draft.branch(has, Literal::Bool(true), is_given);
                is_given = self.draft.hold(either, &mut steps).into();
                if !is_written {
                    let found = self.draft.apply(Op::Index, [Operand::Var(container), key.into()]);
                    value = Some(self.draft.branch(has, found, value.map_or(Literal::None.into(), Operand::Step)));
                }
            }
            if let (Some(value), Operand::Var(is_given)) = (value, is_given) {
                let value = self.draft.hold(value, &mut steps);
                bound.push((
                    position,
                    if parameter.required { Arg::Held(value) } else { Arg::Maybe { is_given, value } },
                ));
            }
        }
        args.taken = bound;

        let list = list.map(|list| self.rest_of_list(callee, list, most.saturating_sub(fixed), surplus, &mut steps));
        let dict = dict.map(|dict| self.rest_of_dict(callee, dict, parameters, surplus, &mut steps));
        let rest = [list.filter(|_| surplus.takes_positional), dict.filter(|_| surplus.takes_named)];
        Ok(Spread { steps, args, rest })
    }

    fn rest_of_list(
        &mut self,
        callee: &str,
        list: Var,
        taken: usize,
        surplus: Surplus,
        steps: &mut Vec<StepId>,
    ) -> Var {
        let bounds = [Literal::Int(taken as i64), Literal::None, Literal::None].map(Operand::from);
        let rest = self.draft.apply(Op::Slice, [list.into()].into_iter().chain(bounds));
        let rest = self.draft.apply(Op::ToTuple, [rest]);
        let rest = self.draft.hold(rest, steps);
        if !surplus.takes_positional {
            let fault =
                self.draft.raise(Exception::TypeError, text(&format!("{callee}() is given too many arguments")));
            steps.push(self.draft.branch(rest, fault, Literal::None));
        }
        rest
    }

    fn rest_of_dict(
        &mut self,
        callee: &str,
        dict: Var,
        known: &[Parameter],
        surplus: Surplus,
        steps: &mut Vec<StepId>,
    ) -> Var {
        if surplus.is_model {
            return dict;
        }
        let rest = self.draft.apply(Op::Copy, [dict]);
        let rest = self.draft.hold(rest, steps);
        for parameter in known {
            steps.push(self.draft.update(rest, Mutation::Pop, [text(parameter.name), Literal::None]));
        }
        if !surplus.takes_named {
            let names = self.draft.apply(Op::Keys, [rest]);
            let start = text(&format!("{callee}() has no such arguments: "));
            let message = self.draft.compute(Function::Concatenate, [start.into(), Operand::Step(names)]);
            let fault = self.draft.raise(Exception::TypeError, message);
            steps.push(self.draft.branch(rest, fault, Literal::None));
        }
        rest
    }

    /// The arguments, starred ones too, as one list.
    pub(super) fn list_of(&mut self, args: &[Arg<'a>]) -> Result<StepId> {
        if let Some(written) = args.iter().map(|arg| arg.written()).collect::<Option<Vec<_>>>() {
            return self.display(written, Op::List);
        }
        let mut runs = vec![];
        for &arg in args {
            runs.push(match arg {
                Arg::Starred(items) => self.draft.step(items),
                Arg::Written(expr) => self.display([expr], Op::List)?,
                _ => self.argument(arg).map(|item| self.draft.apply(Op::List, [item]))?,
            });
        }
        Ok(self.draft.apply(Op::Chain, runs))
    }

    /// The named arguments, those after `**` too, as one dict.
    pub(super) fn named_dict(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let (mut entries, mut steps) = (vec![], vec![]);
        for &(name, arg) in &args.named {
            entries.extend([self.draft.step(text(name)), self.argument(arg)?]);
        }
        let mut all = self.draft.apply(Op::Dict, entries);
        for (position, &mapping) in args.mappings.iter().enumerate() {
            let (so_far, more) = (self.draft.hold(all, &mut steps), self.argument(mapping)?);
            let more = self.draft.hold(more, &mut steps);
            // This fails for what is no dict.
            steps.push(self.draft.apply(Op::Keys, [more]));
            if position > 0 || !args.named.is_empty() {
                let [ours, theirs] = [so_far, more].map(|dict| self.draft.apply(Op::ToSet, [dict]));
                let both = self.draft.apply(Op::And, [ours, theirs]);
                let twice = self.draft.raise(Exception::TypeError, text("a keyword argument is given twice"));
                steps.push(self.draft.branch(both, twice, Literal::None));
            }
            let pairs = self.draft.apply(Op::Items, [more]);
            all = self.draft.apply(Op::ToDict, [Operand::Var(so_far), pairs.into()]);
        }
        Ok(self.draft.after(steps, all))
    }
}
