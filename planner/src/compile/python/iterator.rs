//! Iterators that outlast the expression that makes them.
//!
//! A stored iterator is the list of its remaining items, last first, so `next` is a `pop`. An endless one is a list
//! that holds its state, which the prelude's `_advance` moves on.

use std::collections::HashMap;

use bactrian_graph::{Exception, Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::names::Meaning;
use super::{Compiler, Proxy, Static, Term};
use crate::compile::definitions::Definitions;
use crate::compile::draft::Operand;
use crate::compile::error::{Result, refuse};

const ENDLESS: &[&str] = &["itertools.count", "itertools.cycle", "itertools.repeat"];

/// What each variable stands for, from each step on.
#[derive(Default)]
pub(super) struct Holdings(HashMap<Var, Vec<(usize, Option<Proxy>)>>);

impl Holdings {
    pub fn at(&self, var: Var, step: usize) -> Option<Proxy> {
        let changes = self.0.get(&var)?;
        changes.get(changes.partition_point(|&(from, _)| from <= step).checked_sub(1)?)?.1
    }
}

impl<'a> Compiler<'a> {
    /// What the variable stands for, by its latest assignment.
    pub(super) fn holding(&self, var: Var) -> Option<Proxy> {
        self.holdings.at(var, usize::MAX)
    }

    pub(super) fn note_holding(&mut self, var: Var, proxy: Option<Proxy>) {
        if self.holding(var) != proxy {
            self.holdings.0.entry(var).or_default().push((self.draft.nodes.len(), proxy));
        }
    }

    /// Refuses a use of a variable that an assignment of another kind could reach.
    pub(super) fn check_holdings(&mut self, root: StepId) -> Result<()> {
        if self.holdings.0.is_empty() {
            return Ok(());
        }
        let definitions = Definitions::new(&self.draft, root);
        for id in self.draft.ids() {
            let (Step::Load(var) | Step::Update { var, .. }) = self.draft[id].step else { continue };
            let Some(&(_, first)) = self.holdings.0.get(&var).and_then(|changes| changes.first()) else { continue };
            let (used, reaching) = (self.holdings.at(var, id.index()), definitions.of(id));
            self.draft.spend(reaching.len());
            self.draft.check_bounds()?;
            for definition in reaching {
                let given = match self.draft[definition].step {
                    Step::Assign(..) => self.holdings.at(var, definition.index()),
                    Step::Scope { .. } => first.filter(|_| self.proxy_parameters.contains(&var)),
                    Step::Update { .. } => continue,
                    _ => None,
                };
                // A collection carries its class, so a use that does not know of one finds out when it runs.
                if given != used && !matches!((given, used), (Some(Proxy::Collection(_)), None)) {
                    let what = used.or(given).map_or("", Proxy::describe);
                    let message = format!(
                        "`{}` could hold {what} here, or something else",
                        self.draft.name(var).unwrap_or_default()
                    );
                    return refuse(
                        self.draft[id].span,
                        message,
                        "Use two variables, or make each value a list with `list(...)`.",
                    );
                }
            }
        }
        Ok(())
    }

    /// The step that a variable or a parameter gets for this term, and what it then stands for.
    pub(super) fn storable(&mut self, expr: &'a Expr, term: Term<'a>) -> Result<(StepId, Option<Proxy>)> {
        Ok(match term {
            Term::Proxy(items, Proxy::Generator | Proxy::Iterator) => {
                let items = self.draft.apply(Op::Chain, [items]);
                (self.draft.apply(Op::Reversed, [items]), Some(Proxy::Stored))
            }
            Term::Proxy(step, proxy) => (step, Some(proxy)),
            Term::Static(Static::NamedType(class)) if class.is_enumeration() => {
                (self.all_members(&class, false)?, Some(Proxy::View))
            }
            term => (self.value_of(expr, term)?, None),
        })
    }

    /// Whether the expression gives an iterator that others can see advance, or one with no end.
    pub(super) fn has_state(&mut self, expr: &'a Expr) -> Result<bool> {
        Ok(match expr {
            Expr::Name(name) => match self.at(expr.range(), |c| c.look_up(&name.id))? {
                Meaning::Variable(var) => matches!(self.holding(var), Some(Proxy::Stored | Proxy::Endless)),
                Meaning::Static(_) => false,
            },
            Expr::Call(call) if self.names(&call.func, &["iter"])? => {
                call.arguments.args.first().map_or(Ok(false), |inner| self.has_state(inner))?
            }
            Expr::Call(call) => self.names(&call.func, ENDLESS)?,
            _ => false,
        })
    }

    /// The variable that holds the iterator which the step gives.
    pub(super) fn state_of(&mut self, iterator: StepId, steps: &mut Vec<StepId>) -> Var {
        match self.draft[iterator].step {
            Step::Load(var) => var,
            _ => self.draft.hold(iterator, steps),
        }
    }

    /// The list of a stored iterator's items, which leaves it with none.
    pub(super) fn take_all(&mut self, iterator: StepId) -> StepId {
        let mut steps = vec![];
        let state = self.state_of(iterator, &mut steps);
        let items = self.draft.apply(Op::Reversed, [state]);
        let items = self.draft.hold(items, &mut steps);
        steps.push(self.draft.update(state, Mutation::Clear, [state; 0]));
        self.draft.after(steps, items)
    }

    /// Gives the iterator's next item, or else breaks the loop.
    pub(super) fn pull(&mut self, state: Var, proxy: Proxy) -> Result<StepId> {
        let leave = self.draft.add(Step::Break);
        let mut steps = vec![self.draft.branch(state, Literal::None, leave)];
        if proxy == Proxy::Stored {
            let item = self.draft.update(state, Mutation::Pop, [state; 0]);
            return Ok(self.draft.after(steps, item));
        }
        let pair = self.helper("_advance", &[Arg::Held(state)])?;
        let pair = self.draft.hold(pair, &mut steps);
        let [item, next] = [0, 1].map(|at| self.draft.apply(Op::Index, [Operand::Var(pair), Literal::Int(at).into()]));
        steps.push(self.draft.update(state, Mutation::Reorder, [next]));
        Ok(self.draft.after(steps, item))
    }

    /// `count`, `cycle` or `repeat`, if that is what the name is.
    pub(super) fn endless(&mut self, name: &str, args: &Arguments<'a>) -> Result<Option<Term<'a>>> {
        if !ENDLESS.contains(&name) {
            return Ok(None);
        }
        if name == "itertools.repeat" && args.positional.len() + args.named.len() > 1 {
            return self.call_prelude("_repeat_times", args).map(Some);
        }
        let state = self.call_prelude(&name.replace("itertools.", "_"), args)?;
        self.expect_value(state).map(|state| Some(Term::Proxy(state, Proxy::Endless)))
    }

    pub(super) fn next(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [iterator, default] = self.take("next", "iterator, default=", args)?;
        let items = match iterator {
            Arg::Written(expr) if self.is_generated(expr)? => self.each(iterator)?,
            Arg::Written(expr) => match self.term(expr)? {
                Term::Proxy(items, proxy) if proxy.is_iterator() => self.each_of_kind(items, Some(proxy))?,
                Term::Value(items) if self.is_unused => self.each_of(items),
                _ => return self.refuse("`next` needs an iterator", "Write `next(iter(items))`, or `items[0]`."),
            },
            _ => return self.refuse("`next` cannot be used as a function here", "Write a `lambda`."),
        };
        let mut prelude = vec![];
        let otherwise = if default.is_absent() {
            self.draft.empty(Op::Fail(Exception::StopIteration)).into()
        } else {
            let default = self.late_argument(default, Literal::None)?;
            self.reusable(default.into(), &mut prelude)
        };
        let first = self.first(items, otherwise);
        Ok(self.draft.after(prelude, first))
    }

    /// `enumerate`, `zip`, `reversed` or `iter`
    pub(super) fn iterator(&mut self, name: &str, args: &Arguments<'a>) -> Result<Term<'a>> {
        let (op, sources, start) = match name {
            "enumerate" => {
                let [items, start] = self.take(name, "iterable, start=", args)?;
                (Op::Enumerate, vec![items], Some(start))
            }
            "zip" => {
                let [strict] = self.take(name, "*, strict=", &Arguments { positional: vec![], ..args.clone() })?;
                let mut has_state = false;
                for expr in args.positional.iter().filter_map(|arg| arg.written()) {
                    has_state |= self.has_state(expr)?;
                }
                match (args.positional.len(), has_state) {
                    (2, true) => return self.call_prelude("_zip_two", args),
                    (3, true) => return self.call_prelude("_zip_three", args),
                    (_, true) => {
                        return self
                            .refuse("`zip` takes two or three iterators", "Use lists: wrap each in `list(...)`.");
                    }
                    _ if !strict.is_absent() || args.positional.iter().any(|arg| arg.is_starred()) => {
                        return self.call_prelude("_zip", args);
                    }
                    _ => (Op::Zip, args.positional.clone(), None),
                }
            }
            "reversed" => {
                let [items] = self.take(name, "sequence", args)?;
                let items = self.sized(items)?;
                return Ok(Term::Proxy(self.draft.apply(Op::Reversed, [items]), Proxy::Iterator));
            }
            _ => {
                let [items] = self.take(name, "iterable", args)?;
                return Ok(match self.iterable(items)? {
                    (step, Some(proxy @ (Proxy::Stored | Proxy::Endless | Proxy::Generator))) => {
                        Term::Proxy(step, proxy)
                    }
                    (step, _) => Term::Proxy(step, Proxy::Iterator),
                });
            }
        };
        let (mut operands, mut proxy) = (vec![], Proxy::Iterator);
        for source in sources {
            let (step, kind) = self.iterable(source)?;
            if matches!(kind, Some(Proxy::Generator | Proxy::Stored)) {
                proxy = Proxy::Generator;
            }
            operands.push(self.all_items(step, kind)?);
        }
        operands.extend(start.map(|start| self.argument_or(start, Literal::Int(0))).transpose()?);
        Ok(Term::Proxy(self.apply_as_written(op, operands), proxy))
    }

    /// What can be iterated, and what that stands for.
    pub(super) fn iterable(&mut self, arg: Arg<'a>) -> Result<(StepId, Option<Proxy>)> {
        let Arg::Written(expr) = arg else { return self.argument(arg).map(|step| (step, None)) };
        match self.term(expr)? {
            Term::Proxy(step, proxy) => Ok((step, Some(proxy))),
            Term::Static(Static::NamedType(class)) if class.is_enumeration() => {
                Ok((self.all_members(&class, false)?, Some(Proxy::View)))
            }
            term => self.at(expr.range(), |c| c.value_of(expr, term)).map(|step| (step, None)),
        }
    }

    pub(super) fn all_items(&mut self, step: StepId, proxy: Option<Proxy>) -> Result<StepId> {
        match proxy {
            Some(Proxy::Stored) => Ok(self.take_all(step)),
            Some(Proxy::Endless) => refuse(self.draft[step].span, NO_END, NO_END_HELP),
            _ => Ok(step),
        }
    }
}

pub(super) const NO_END: &str = "this has no end, and a plan makes all of a generator's items at once";
pub(super) const NO_END_HELP: &str = "Give it an end, as with `islice`, `zip` or `break`.";
