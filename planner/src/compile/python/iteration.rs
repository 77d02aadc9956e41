//! Comprehensions, generators, `map` and `filter`.
//!
//! A generator that is looped over where it is written never exists as a value. Its loops are put around the code that
//! consumes each item.

use bactrian_graph::{Literal, Op, Site, Step, StepId, Var};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::iterator::{NO_END, NO_END_HELP};
use super::laziness::User;
use super::names::{Assigned, Kind};
use super::{Compiler, Proxy, Static};
use crate::compile::draft::Operand;
use crate::compile::error::{CompileError, Result};

/// The loops and filters that produce a series of items.
pub(super) struct Items {
    /// From the outside in.
    layers: Vec<Layer>,
    item: Operand,
    /// The variables of the comprehensions among them.
    locals: Vec<Var>,
}

enum Layer {
    For(Var, StepId),
    /// The same, over the items that a generator has made beforehand.
    Generated(Var, StepId),
    /// A loop that starts each turn with this step, which takes an item from an iterator. It may have no end.
    Pull(StepId, bool),
    If(StepId),
    Do(StepId),
}

impl Items {
    /// The current item. Use it once, unless it has been held.
    pub fn item(&self) -> Operand {
        self.item.clone()
    }

    pub fn is_nested(&self) -> bool {
        self.layers.iter().filter(|layer| !matches!(layer, Layer::If(_) | Layer::Do(_))).count() > 1
    }
}

impl<'a> Compiler<'a> {
    /// A value that is iterated to its end at once.
    pub(super) fn items(&mut self, arg: Arg<'a>) -> Result<StepId> {
        let (step, proxy) = self.iterable(arg)?;
        self.all_items(step, proxy)
    }

    /// A value of which only some items may be taken, and later: one whose items cost nothing to make.
    pub(super) fn ready_items(&mut self, arg: Arg<'a>) -> Result<StepId> {
        if let Arg::Written(expr) = arg
            && self.is_generated(expr)?
        {
            let help = "Use a list: write `[...]` in place of `(...)`, or wrap it in `list(...)`.";
            return self.at(expr.range(), |c| c.refuse("a generator cannot be used here", help));
        }
        self.items(arg)
    }

    /// A value that has a length.
    pub(super) fn sized(&mut self, arg: Arg<'a>) -> Result<StepId> {
        self.argument_or_proxy(arg, |proxy| !proxy.is_iterator())
    }

    /// True for a call of `map`, and false for one of `filter`.
    fn maps(&mut self, call: &'a ast::ExprCall) -> Result<Option<bool>> {
        Ok(match self.resolve(&call.func)? {
            Some(Static::Named(name)) if matches!(&*name, "map" | "filter") && !self.is_tool(&name) => {
                Some(name == "map")
            }
            _ => None,
        })
    }

    /// Whether the expression runs code for each item only when that item is wanted.
    pub(super) fn is_generated(&mut self, expr: &'a Expr) -> Result<bool> {
        let is_mapping = expr.as_call_expr().map(|call| self.maps(call)).transpose()?.flatten().is_some();
        Ok(is_mapping || expr.is_generator_expr() || self.has_state(expr)?)
    }

    pub(super) fn calls_generator(&mut self, expr: &'a Expr) -> Result<bool> {
        let callee = expr.as_call_expr().map(|call| self.resolve(&call.func)).transpose()?.flatten();
        Ok(
            matches!(callee, Some(Static::Function(index)) if self.definitions.get(index).is_some_and(|it| it.is_generator())),
        )
    }

    pub(super) fn each(&mut self, arg: Arg<'a>) -> Result<Items> {
        if let Arg::Written(expr) = arg {
            if let Expr::Generator(generator) = expr {
                return self.at(generator.range, |c| c.clauses(&generator.generators, None, &generator.elt));
            }
            if let Expr::Call(call) = expr
                && let Some(maps) = self.maps(call)?
            {
                return self.at(call.range(), |c| c.map_or_filter(call, maps));
            }
            if let Some((counted, start @ (Arg::Absent | Arg::Written(Expr::NumberLiteral(_))))) =
                self.enumerated(expr)?
                && self.is_generated(counted)?
            {
                return self.numbered(counted, start);
            }
        }
        let (items, proxy) = self.iterable(arg)?;
        self.each_of_kind(items, proxy)
    }

    pub(super) fn each_of_kind(&mut self, items: StepId, proxy: Option<Proxy>) -> Result<Items> {
        let (var, mut prelude) = (self.draft.temporary(), vec![]);
        let layer = match proxy {
            Some(proxy @ (Proxy::Stored | Proxy::Endless)) => {
                let state = self.state_of(items, &mut prelude);
                let item = self.pull(state, proxy)?;
                Layer::Pull(self.draft.assign(var, item), proxy == Proxy::Endless)
            }
            Some(Proxy::Generator) => Layer::Generated(var, items),
            _ => Layer::For(var, items),
        };
        Ok(Items {
            layers: prelude.into_iter().map(Layer::Do).chain([layer]).collect(),
            item: var.into(),
            locals: vec![],
        })
    }

    /// The items of a loop or a clause, with its target bound to each. `before` runs between those two.
    pub(super) fn each_into(
        &mut self,
        target: &'a Expr,
        items: &'a Expr,
        before: impl FnOnce(&mut Self),
    ) -> Result<Items> {
        let group = self.group_name(target, items)?;
        let mut items = self.each(items.into())?;
        before(self);
        self.bind_item(&mut items, target)?;
        if let Some(name) = group {
            let var = self.bind(name);
            let stored = self.draft.apply(Op::Reversed, [var]);
            items.layers.push(Layer::Do(self.store_name(name, stored.into(), Some(Proxy::Stored))?));
        }
        Ok(items)
    }

    /// `enumerate` of a generator.
    fn numbered(&mut self, generator: &'a Expr, start: Arg<'a>) -> Result<Items> {
        let (mut items, mut prelude) = (self.each(generator.into())?, vec![]);
        let counter = self.count_from(start, &mut prelude)?;
        items.layers.splice(..0, prelude.into_iter().map(Layer::Do));
        let count = self.next_count(counter);
        items.item = self.draft.apply(Op::Tuple, [count.into(), items.item()]).into();
        Ok(items)
    }

    /// What the expression counts and where it starts, if it calls `enumerate`.
    pub(super) fn enumerated(&mut self, expr: &'a Expr) -> Result<Option<(&'a Expr, Arg<'a>)>> {
        let Expr::Call(call) = expr else { return Ok(None) };
        if !self.names(&call.func, &["enumerate"])? {
            return Ok(None);
        }
        Ok(match self.take("enumerate", "iterable, start=", &self.arguments(call)?)? {
            [Arg::Written(items), start] => Some((items, start)),
            _ => None,
        })
    }

    /// A counter for `enumerate`.
    pub(super) fn count_from(&mut self, start: Arg<'a>, prelude: &mut Vec<StepId>) -> Result<Var> {
        let start = self.argument_or(start, Literal::Int(0))?;
        // This fails for all but an integer, as `enumerate` does.
        let start = self.draft.apply(Op::Or, [Operand::Step(start), Literal::Int(0).into()]);
        Ok(self.draft.hold(start, prelude))
    }

    pub(super) fn next_count(&mut self, counter: Var) -> StepId {
        let mut steps = vec![];
        let count = self.draft.hold(counter, &mut steps);
        let next = self.draft.apply(Op::Add, [Operand::Var(counter), Literal::Int(1).into()]);
        steps.push(self.draft.assign(counter, next));
        self.draft.after(steps, count)
    }

    /// `zip(*rows)`
    pub(super) fn columns(&mut self, rows: &'a Expr) -> Result<StepId> {
        let (mut each, mut prelude) = (self.each(rows.into())?, vec![]);
        let row = self.hold_item(&mut each);
        let row = self.draft.apply(Op::Chain, [row]);
        let rows = self.gather(each, row.into());
        let rows = self.draft.hold(rows, &mut prelude);
        let of_each_row = |c: &mut Self, op, key: Option<Operand>| {
            let rows = c.draft.step(rows);
            let each = c.each_of(rows);
            let result = c.draft.apply(op, [each.item()].into_iter().chain(key));
            c.gather(each, result.into())
        };
        let lengths = [of_each_row(self, Op::Len, None).into(), Operand::Literal(Literal::Int(0))];
        let width = self.draft.apply(Op::Extreme { greatest: false, keyed: false }, lengths);
        let positions = self.draft.positions(width);
        let positions = self.each_of(positions);
        let column = of_each_row(self, Op::Index, Some(positions.item()));
        let column = self.draft.apply(Op::ToTuple, [column]);
        let columns = self.gather(positions, column.into());
        Ok(self.draft.after(prelude, columns))
    }

    pub(super) fn each_of(&mut self, items: StepId) -> Items {
        let var = self.draft.temporary();
        Items { layers: vec![Layer::For(var, items)], item: var.into(), locals: vec![] }
    }

    fn map_or_filter(&mut self, call: &'a ast::ExprCall, maps: bool) -> Result<Items> {
        let args = self.arguments(call)?;
        if maps
            && let [function, first, second] = *args.positional
            && args.named.is_empty()
        {
            let (pairs, proxy) =
                self.iterator("zip", &Arguments::of(vec![first, second], self.no_arguments().site))?.parts();
            let pairs = self.draft.step(pairs.map_or(Literal::None.into(), Operand::Step));
            let mut items = self.each_of_kind(pairs, proxy)?;
            let (pair, mut steps) = (self.hold_item(&mut items), vec![]);
            let parts = [0, 1].map(|at| self.draft.apply(Op::Index, [Operand::Var(pair), Literal::Int(at).into()]));
            let parts = parts.map(|part| self.draft.hold(part, &mut steps));
            items.item =
                self.call_on(function, &parts, args.site).map(|result| self.draft.after(steps, result))?.into();
            return Ok(items);
        }
        let [function, iterable] = self.take(if maps { "map" } else { "filter" }, "function, iterable", &args)?;
        let mut items = self.each(iterable)?;
        let item = self.hold_item(&mut items);
        let result = match function {
            Arg::Written(Expr::NoneLiteral(_)) if !maps => self.draft.step(item),
            _ => self.call_on(function, &[item], args.site)?,
        };
        if maps {
            items.item = result.into();
        } else {
            items.layers.push(Layer::If(result));
        }
        Ok(items)
    }

    /// Puts the current item in a variable.
    pub(super) fn hold_item(&mut self, items: &mut Items) -> Var {
        if let Operand::Var(var) = items.item {
            return var;
        }
        let var = self.draft.temporary();
        items.layers.push(Layer::Do(self.draft.assign(var, items.item())));
        items.item = var.into();
        var
    }

    fn bind_item(&mut self, items: &mut Items, target: &'a Expr) -> Result<()> {
        if let (Expr::Name(name), [Layer::For(var, _)], Operand::Var(_), []) =
            (target, items.layers.as_mut_slice(), &items.item, items.locals.as_slice())
        {
            *var = self.bind(&name.id);
            self.note_holding(*var, None);
            return Ok(());
        }
        let store = self.store(target, items.item())?;
        items.layers.push(Layer::Do(store));
        Ok(())
    }

    fn clauses(&mut self, clauses: &'a [ast::Comprehension], key: Option<&'a Expr>, value: &'a Expr) -> Result<Items> {
        let (outer, mut layers, mut locals) = (self.frame, vec![], vec![]);
        for clause in clauses {
            if clause.is_async {
                return self.unsupported("`async`", "Write plain calls: independent ones overlap by themselves.");
            }
            // The first iterable belongs to the scope outside.
            let mut items = self.each_into(&clause.target, &clause.iter, |c| {
                if c.frame == outer {
                    let targets =
                        Assigned::by(|names| clauses.iter().for_each(|clause| names.visit_expr(&clause.target)));
                    c.open(Kind::Comprehension, targets);
                }
            })?;
            layers.append(&mut items.layers);
            locals.append(&mut items.locals);
            for filter in &clause.ifs {
                layers.push(Layer::If(self.condition(filter)?));
            }
        }
        let (key, value) = (key.map(|key| self.value(key)).transpose()?, self.value(value)?);
        let item = key.map_or(value, |key| self.draft.apply(Op::Tuple, [key, value]));
        locals.extend(self.locals());
        self.frame = outer;
        Ok(Items { layers, item: item.into(), locals })
    }

    /// Runs the body for each item.
    pub(super) fn around(&mut self, items: Items, body: StepId) -> StepId {
        items.layers.into_iter().rfold(body, |body, layer| match layer {
            Layer::For(var, items) => self.draft.add(Step::For { var, items, body }),
            Layer::Generated(var, items) => {
                self.note_use(items, User::Body(body));
                self.draft.add(Step::For { var, items, body })
            }
            Layer::Pull(pull, is_endless) => {
                let code = &self.draft[body].footprint;
                if is_endless && !code.breaks && !code.returns && code.raises.is_empty() {
                    self.draft.fail(CompileError::new(self.draft.at, NO_END, NO_END_HELP));
                }
                let body = self.draft.block(vec![pull, body]);
                self.draft.add(Step::Loop { body })
            }
            Layer::If(test) => self.draft.branch(test, body, Literal::None),
            Layer::Do(step) => self.draft.block(vec![step, body]),
        })
    }

    /// Runs the steps in a scope, so that the variables do not outlast it.
    fn enclose(&mut self, locals: Vec<Var>, steps: Vec<StepId>) -> StepId {
        let body = self.draft.block(steps);
        let own = self.draft[body].footprint.assigns.iter().filter(|&&var| self.draft.name(var).is_none());
        let locals = own.copied().chain(locals).collect();
        self.draft.add(Step::Scope { parameters: vec![], locals, body })
    }

    /// The list of `item`, as it is for each of the items.
    pub(super) fn gather(&mut self, items: Items, item: Operand) -> StepId {
        let (empty, mut steps, locals) = (self.draft.empty(Op::List), vec![], items.locals.clone());
        let list = self.draft.hold(empty, &mut steps);
        let item = self.draft.step(item);
        let append = self.draft.append(list, item);
        steps.extend([self.around(items, append), self.draft.step(list)]);
        self.enclose(locals, steps)
    }

    pub(super) fn collect(&mut self, arg: Arg<'a>) -> Result<StepId> {
        let items = self.each(arg)?;
        let item = items.item();
        Ok(self.gather(items, item))
    }

    /// The list of what the call gives, if it calls `map` or `filter`.
    pub(super) fn collect_mapping(&mut self, call: &'a ast::ExprCall) -> Result<Option<StepId>> {
        let Some(maps) = self.maps(call)? else { return Ok(None) };
        let items = self.map_or_filter(call, maps)?;
        let item = items.item();
        Ok(Some(self.gather(items, item)))
    }

    pub(super) fn comprehension(
        &mut self,
        clauses: &'a [ast::Comprehension],
        key: Option<&'a Expr>,
        value: &'a Expr,
    ) -> Result<StepId> {
        let items = self.clauses(clauses, key, value)?;
        let item = items.item();
        Ok(self.gather(items, item))
    }

    /// Stops at the first item for which the test's truth is `wanted`, and gives `wanted` if there is one.
    pub(super) fn search(&mut self, items: Items, test: impl Into<Operand>, wanted: bool) -> StepId {
        let (found, locals) = (self.draft.step(Literal::Bool(wanted)), items.locals.clone());
        let (stop, go_on) = (self.draft.add(Step::Return(found)), self.draft.step(Literal::None));
        let body = if wanted { self.draft.branch(test, stop, go_on) } else { self.draft.branch(test, go_on, stop) };
        let steps = vec![self.around(items, body), self.draft.step(Literal::Bool(!wanted))];
        self.enclose(locals, steps)
    }

    /// The first of the items, or else `otherwise`.
    pub(super) fn first(&mut self, items: Items, otherwise: Operand) -> StepId {
        let (item, locals) = (self.draft.step(items.item()), items.locals.clone());
        let stop = self.draft.add(Step::Return(item));
        let steps = vec![self.around(items, stop), self.draft.step(otherwise)];
        self.enclose(locals, steps)
    }

    /// The list of `(key(item), item)`.
    pub(super) fn keyed(&mut self, mut items: Items, key: Arg<'a>, site: Site) -> Result<StepId> {
        let item = self.hold_item(&mut items);
        let key = self.call_on(key, &[item], site)?;
        let pair = self.draft.apply(Op::Tuple, [Operand::Step(key), item.into()]);
        Ok(self.gather(items, pair.into()))
    }
}
