//! Assignment, and the places that a mutation changes.

use bactrian_graph::{Exception, Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::Ranged;

use super::arguments::Arg;
use super::class::Member;
use super::laziness::User;
use super::names::Meaning;
use super::{Collection, Compiler, Proxy, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// `var[path[0]][path[1]]…`, once `prelude` has run.
pub(super) struct Target {
    pub prelude: Vec<StepId>,
    pub var: Var,
    pub path: Vec<Operand>,
    /// What kind of collection is there, if any.
    pub collection: Option<Collection>,
}

impl Target {
    pub fn of(var: Var) -> Self {
        Self { prelude: vec![], var, path: vec![], collection: None }
    }
}

/// Whether evaluating it twice is the same as once.
pub(super) fn is_repeatable(expr: &Expr) -> bool {
    match expr {
        Expr::Attribute(field) => is_repeatable(&field.value),
        Expr::Subscript(item) => is_repeatable(&item.value) && is_repeatable(&item.slice),
        _ => expr.is_name_expr() || expr.is_literal_expr(),
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) -> Result<Option<StepId>> {
        if let [target] = targets
            && let Some(step) = self.stream_assignment(target, value)?
        {
            return Ok(Some(step));
        }
        let step = match (targets, self.term(value)?) {
            ([Expr::Name(name)], Term::Static(meaning)) if self.can_name(&name.id, &meaning) => {
                return self.define_by_assignment(&name.id, meaning).map(|()| None);
            }
            ([Expr::Name(name)], term @ Term::Proxy(..)) => {
                let lazy = term.lazy_step();
                let (step, proxy) = self.storable(value, term)?;
                let assign = self.store_name(&name.id, step.into(), proxy)?;
                if let Some(made) = lazy {
                    let var = self.bind(&name.id);
                    self.note_use(made, User::Variable(assign, var));
                }
                assign
            }
            ([target @ (Expr::Tuple(_) | Expr::List(_) | Expr::Subscript(_))], Term::Proxy(step, proxy))
                if target.as_subscript_expr().is_none_or(|item| item.slice.is_slice_expr()) =>
            {
                let items = self.all_items(step, Some(proxy))?;
                self.store(target, items.into())?
            }
            ([target], term) => {
                let is_sum = adds_to_item(target, value);
                let value = self.at(value.range(), |c| c.value_of(value, term))?;
                if is_sum && self.changes_no_name(value) {
                    self.store_sum(target, value)?
                } else {
                    self.store(target, value.into())?
                }
            }
            (_, term) => {
                let mut steps = vec![];
                let value = self.at(value.range(), |c| c.value_of(value, term))?;
                let held = self.draft.hold(value, &mut steps);
                for target in targets {
                    steps.push(self.store(target, held.into())?);
                }
                self.draft.block(steps)
            }
        };
        Ok(Some(step))
    }

    /// Whether the name can stand for a function or a type all through the plan, and so needs no variable.
    fn can_name(&self, name: &str, meaning: &Static) -> bool {
        match meaning {
            Static::NamedType(_) => true,
            Static::Named(tool) if self.is_tool(tool) => false,
            _ => self.is_assigned_once(name),
        }
    }

    pub(super) fn store_name(&mut self, name: &'a str, value: Operand, proxy: Option<Proxy>) -> Result<StepId> {
        let (var, value) = (self.bind(name), self.draft.step(value));
        self.note_holding(var, proxy);
        Ok(self.draft.assign(var, value))
    }

    pub(super) fn store(&mut self, target: &'a Expr, value: Operand) -> Result<StepId> {
        let (container, key) = match target {
            Expr::Name(name) => return self.store_name(&name.id, value, None),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                return self.at(target.range(), |c| c.unpack(elts, value));
            }
            Expr::Subscript(item) if let Expr::Slice(slice) = &*item.slice => {
                return self.splice(&item.value, slice, value);
            }
            Expr::Attribute(field) if let Some(var) = self.class_attribute(field)? => {
                return Ok(self.draft.assign(var, value));
            }
            _ => self.split_target(target)?,
        };
        // CPython evaluates the value before the target.
        let mut steps = vec![];
        let value = self.reusable(value, &mut steps);
        let mut place = self.place(container.into())?;
        if let Expr::Attribute(field) = target {
            self.check_assignable(field, &mut place);
        }
        let key = self.key(key, &mut place.prelude)?;
        steps.push(self.update(place, Mutation::SetItem, vec![key, value])?);
        Ok(self.draft.block(steps))
    }

    /// `d[key] = d[key] + more`. The sum begins with the same keys as its target, so those can be evaluated first. It
    /// then goes straight to its place, where the engine adds to the old value with no copy.
    fn store_sum(&mut self, target: &'a Expr, sum: StepId) -> Result<StepId> {
        let (container, key) = self.split_target(target)?;
        let mut place = self.place(container.into())?;
        let key = self.key(key, &mut place.prelude)?;
        let mut steps = vec![];
        let is_quiet = |&step: &StepId| !self.draft[step].acts && !self.draft[step].footprint.extracts;
        let sum = if place.prelude.iter().all(is_quiet) { sum.into() } else { self.reusable(sum.into(), &mut steps) };
        steps.push(self.update(place, Mutation::SetItem, vec![key, sum])?);
        Ok(self.draft.block(steps))
    }

    fn changes_no_name(&self, step: StepId) -> bool {
        let code = &self.draft[step].footprint;
        code.assigns.iter().chain(&code.appends).all(|&var| self.draft.name(var).is_none())
    }

    /// `list[start:stop] = items`
    fn splice(&mut self, list: &'a Expr, slice: &'a ast::ExprSlice, items: Operand) -> Result<StepId> {
        if slice.step.is_some() {
            return self
                .unsupported("changing a slice that has a step", "Build a new list, or assign each item in a loop.");
        }
        let mut steps = vec![];
        let items = self.draft.hold(items, &mut steps);
        let mut place = self.place(list.into())?;
        steps.append(&mut place.prelude);
        let operands = [
            self.read(&place),
            self.value_or_none(slice.lower.as_deref())?,
            self.value_or_none(slice.upper.as_deref())?,
        ];
        let [old, start, stop] = operands.map(|operand| self.draft.hold(operand, &mut steps));
        let new = self.helper("_splice", &[old, start, stop, items].map(Arg::Held))?;
        steps.push(self.refill(&place, Mutation::Extend, new));
        Ok(self.draft.block(steps))
    }

    /// The variable of `Class.name`, if that is what this is.
    fn class_attribute(&mut self, field: &'a ast::ExprAttribute) -> Result<Option<Var>> {
        let Some(Static::NamedType(class)) = self.resolve(&field.value)? else { return Ok(None) };
        Ok(if let Some(Member::Attribute(var)) = class.members.get(field.attr.as_str()) { Some(*var) } else { None })
    }

    fn unpack(&mut self, targets: &'a [Expr], value: Operand) -> Result<StepId> {
        let star = targets.iter().position(Expr::is_starred_expr);
        let parts = self.draft.apply(Op::Unpack { count: targets.len(), star }, [value]);
        let mut steps = vec![];
        let parts = self.draft.hold(parts, &mut steps);
        for (position, target) in (0..).zip(targets) {
            let part = self.draft.apply(Op::Index, [Operand::Var(parts), Literal::Int(position).into()]);
            let target = match target {
                Expr::Starred(rest) if star == Some(position as usize) => &rest.value,
                _ => target,
            };
            steps.push(self.store(target, part.into())?);
        }
        Ok(self.draft.block(steps))
    }

    /// The container of `container[key]` or `container.key`, and the whole expression.
    fn split_target(&self, target: &'a Expr) -> Result<(&'a Expr, &'a Expr)> {
        match target {
            Expr::Subscript(item) if item.slice.is_slice_expr() => {
                self.unsupported("this change to a slice", "Assign to it, as in `xs[1:2] = new`.")
            }
            Expr::Subscript(ast::ExprSubscript { value, .. }) | Expr::Attribute(ast::ExprAttribute { value, .. }) => {
                Ok((value, target))
            }
            _ => self.unsupported("this target", "Assign to a name, or change an item as in `d[key] = value`."),
        }
    }

    fn key(&mut self, access: &'a Expr, prelude: &mut Vec<StepId>) -> Result<Operand> {
        match access {
            Expr::Attribute(field) => Ok(text(self.attribute_name(field)?).into()),
            _ => {
                let key = self.value(access.as_subscript_expr().map_or(access, |item| &item.slice))?;
                Ok(self.reusable(key.into(), prelude))
            }
        }
    }

    /// Evaluates the operand in `prelude`, so that it can be used later and more than once.
    pub(super) fn reusable(&mut self, operand: Operand, prelude: &mut Vec<StepId>) -> Operand {
        let Operand::Step(step) = operand else { return operand };
        match self.draft.literal(step).cloned() {
            Some(literal) if step.index() + 1 == self.draft.nodes.len() => {
                self.draft.nodes.pop();
                literal.into()
            }
            _ => self.draft.hold(step, prelude).into(),
        }
    }

    pub(super) fn place(&mut self, arg: Arg<'a>) -> Result<Target> {
        if let Arg::Written(expr) = arg
            && let Some(place) = self.at(expr.range(), |c| c.written_place(expr))?
        {
            return Ok(place);
        }
        // Any other value gets a variable of its own. If it has another name, the check of sharing sees that.
        let mut prelude = vec![];
        let value = self.argument(arg)?;
        let var = self.draft.hold(value, &mut prelude);
        Ok(Target { prelude, var, path: vec![], collection: None })
    }

    fn written_place(&mut self, expr: &'a Expr) -> Result<Option<Target>> {
        match expr {
            Expr::Name(name) => Ok(match self.look_up(&name.id)? {
                Meaning::Variable(var) => Some(self.place_of(var)),
                Meaning::Static(_) => None,
            }),
            Expr::Subscript(item) if item.slice.is_slice_expr() => Ok(None),
            Expr::Attribute(field) if let Some(var) = self.class_attribute(field)? => Ok(Some(Target::of(var))),
            Expr::Attribute(field) if self.could_be_computed(&field.attr) => Ok(None),
            Expr::Subscript(_) | Expr::Attribute(_) => {
                let (container, access) = self.split_target(expr)?;
                let mut place = self.place(container.into())?;
                let key = self.key(access, &mut place.prelude)?;
                match expr {
                    Expr::Attribute(_) => {}
                    _ => self.provide(container, &mut place, &key, true)?,
                }
                Ok(Some(self.enter(place, key, None)))
            }
            Expr::Call(ast::ExprCall { func, arguments, .. }) => match (&**func, &*arguments.args) {
                (Expr::Attribute(method), [key, default])
                    if method.attr.as_str() == "setdefault" && arguments.keywords.is_empty() =>
                {
                    let mut place = self.place((&*method.value).into())?;
                    let key = self.value(key)?;
                    let key = self.reusable(key.into(), &mut place.prelude);
                    let default = self.value(default)?;
                    Ok(Some(self.enter(place, key, Some(default))))
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// The place under `key`, which is first given the default if it is missing.
    pub(super) fn enter(&mut self, mut place: Target, key: Operand, default: Option<StepId>) -> Target {
        if let Some(default) = default {
            let (path, args) = (self.draft.steps(place.path.clone()), vec![self.draft.step(key.clone()), default]);
            place.prelude.push(self.draft.add(Step::Update {
                var: place.var,
                path,
                mutation: Mutation::SetDefault,
                args,
            }));
        }
        place.path.push(key);
        Target { collection: None, ..place }
    }

    pub(super) fn read(&mut self, place: &Target) -> StepId {
        self.draft.read(place.var, &place.path)
    }

    /// A change to a place whose prelude has run, by arguments that do not change it.
    pub(super) fn change(
        &mut self,
        place: &Target,
        mutation: Mutation,
        args: impl IntoIterator<Item = impl Into<Operand>>,
    ) -> StepId {
        let (args, path) = (self.draft.steps(args), self.draft.steps(place.path.clone()));
        self.draft.add(Step::Update { var: place.var, path, mutation, args })
    }

    pub(super) fn update(&mut self, mut place: Target, mutation: Mutation, args: Vec<Operand>) -> Result<StepId> {
        let args = self.draft.steps(args);
        // CPython finds the target before it evaluates the arguments, and an `Update` finds it after them.
        let var = place.var;
        let found_early = !place.path.is_empty() || matches!(mutation, Mutation::AddAssign { .. });
        let disturbs = |_, step: &Step| match step {
            Step::Assign(target, _) => *target == var,
            Step::Update { var: target, .. } => *target == var && found_early,
            _ => false,
        };
        let keys = place.prelude.iter().filter_map(|&step| match self.draft[step].step {
            Step::Assign(_, key) => Some(key),
            _ => None,
        });
        let mut suspects: Vec<_> = keys.chain(args.iter().copied()).collect();
        suspects.retain(|&step| self.draft[step].footprint.changes(var));
        if self.draft.finds(suspects, disturbs) {
            let message = format!("`{}` is changed twice at once", self.draft.name(var).unwrap_or_default());
            return self.refuse(message, "Compute the new value in a statement of its own first.");
        }
        // So a missing target must fail before an argument can.
        let could_fail = |&arg: &StepId| !matches!(self.draft[arg].step, Step::Literal(_) | Step::Load(_));
        if !place.path.is_empty() && args.iter().any(could_fail) {
            let probe = self.read(&place);
            place.prelude.push(probe);
        }
        let path = self.draft.steps(place.path);
        let update = self.draft.add(Step::Update { var, path, mutation, args });
        Ok(self.draft.after(place.prelude, update))
    }

    pub(super) fn augmented(&mut self, assign: &'a ast::StmtAugAssign) -> Result<StepId> {
        if !assign.target.is_name_expr() {
            self.split_target(&assign.target)?;
        }
        let mut steps = vec![];
        if let Expr::Attribute(field) = &*assign.target
            && self.class_attribute(field)?.is_none()
        {
            if self.could_be_computed(&field.attr) {
                if !is_repeatable(&field.value) {
                    return self.refuse("this would be evaluated twice", "Put the instance in a variable first.");
                }
                let (old, operand) = (self.value(&assign.target)?, self.operand(&assign.value, assign.op)?);
                let new = self.operator(&*assign.target, assign.op, old, operand)?;
                return self.store(&assign.target, new.into());
            }
            if is_repeatable(&field.value) && self.classes.iter().any(|class| class.traits.is_frozen) {
                let mut instance = self.place((&*field.value).into())?;
                self.check_assignable(field, &mut instance);
                steps = instance.prelude;
            }
        }
        let mut place = self.place((&*assign.target).into())?;
        // A list that is extended takes any items.
        let operand = match self.term(&assign.value)? {
            Term::Proxy(items, proxy) if assign.op == Operator::Add => self.all_items(items, Some(proxy))?,
            term => self.operand_of(&assign.value, term, assign.op)?,
        };
        let is_counter = self.classes_at(&*assign.target, &place).iter().any(|id| id == "Counter");
        let Some(operation) = Self::counter_operator(assign.op).filter(|_| is_counter) else {
            // `d = d | {k: v}` would copy all of `d`.
            if assign.op == Operator::BitOr && matches!(*assign.value, Expr::Dict(_) | Expr::DictComp(_)) {
                // This fails for a set, which has `update` too.
                let operands = [self.read(&place).into(), Literal::None.into(), Operand::from(Literal::None)];
                place.prelude.push(self.draft.apply(Op::Get, operands));
                let update = self.update(place, Mutation::Update, vec![operand.into()])?;
                return Ok(self.draft.after(steps, update));
            }
            return self.augment(place, assign.op, operand).map(|step| self.draft.after(steps, step));
        };
        steps.append(&mut place.prelude);
        let old = self.read(&place);
        let [old, operand] = [old, operand].map(|value| self.draft.hold(value, &mut steps));
        let either = self.guarded(|c| {
            let counts = c.helper(operation, &[old, operand].map(Arg::Held))?;
            let (of_counter, same) = (c.refill(&place, Mutation::Update, counts), c.draft.step(operand));
            let of_other = if place.collection.is_some() {
                c.draft.raise(Exception::TypeError, text("unsupported operand for a Counter"))
            } else {
                c.augment(place, assign.op, same)?
            };
            Ok(c.if_counters(&[old, operand], of_counter, of_other))
        })?;
        Ok(self.draft.after(steps, either))
    }

    fn augment(&mut self, mut place: Target, operator: Operator, operand: StepId) -> Result<StepId> {
        if operator == Operator::Add {
            return self.update(place, Mutation::AddAssign { shared: false }, vec![operand.into()]);
        }
        let old = self.read(&place);
        let new = self.arithmetic(operator, old, operand)?;
        let prelude = std::mem::take(&mut place.prelude);
        let store = match place.path.pop() {
            Some(key) => {
                let (path, args) = (self.draft.steps(place.path), vec![self.draft.step(key), new]);
                self.draft.add(Step::Update { var: place.var, path, mutation: Mutation::SetItem, args })
            }
            None => self.draft.assign(place.var, new),
        };
        self.draft.amend(store, |node| node.in_place = true);
        Ok(self.draft.after(prelude, store))
    }

    pub(super) fn delete(&mut self, targets: &'a [Expr]) -> Result<StepId> {
        let mut steps = vec![];
        for target in targets {
            if !target.is_subscript_expr() {
                return self.unsupported("`del` of anything but an item", "Leave it out, or write `del d[key]`.");
            }
            if target.as_subscript_expr().is_some_and(|item| item.slice.is_slice_expr()) {
                let nothing = self.draft.empty(Op::List);
                steps.push(self.store(target, nothing.into())?);
                continue;
            }
            let (container, access) = self.split_target(target)?;
            let mut place = self.place(container.into())?;
            let mut args = vec![self.key(access, &mut place.prelude)?];
            args.extend((place.collection == Some(Collection::Counter)).then(|| Literal::None.into()));
            steps.push(self.update(place, Mutation::Pop, args)?);
        }
        Ok(self.draft.block(steps))
    }
}

/// Whether `value` is a sum that starts with the item that `target` names, as `d[key] + a` and `d.get(key, "") + a` do.
fn adds_to_item(target: &Expr, value: &Expr) -> bool {
    let Expr::BinOp(ast::ExprBinOp { left, op: Operator::Add, .. }) = value else { return false };
    let is_same = |a: &Expr, b: &Expr| ComparableExpr::from(a) == ComparableExpr::from(b);
    match (target, &**left) {
        (_, Expr::BinOp(_)) => adds_to_item(target, left),
        (Expr::Subscript(item), Expr::Call(call)) if let Expr::Attribute(method) = &*call.func => {
            let has_key = call.arguments.args.first().is_some_and(|key| is_same(key, &item.slice));
            method.attr.as_str() == "get" && is_same(&method.value, &item.value) && has_key
        }
        (Expr::Subscript(_) | Expr::Attribute(_), left) => is_same(target, left),
        _ => false,
    }
}
