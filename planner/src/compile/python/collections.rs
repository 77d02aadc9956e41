//! `defaultdict`, `Counter`, `deque` and their like, each of which is a plain container that is marked with its class.
//!
//! Where a variable was just given one, the compiler knows what a missing key means. Elsewhere the plan tests the mark.

use bactrian_graph::{Family, Function, Literal, Mutation, Op, Step, StepId, Traits, Var};
use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::assignment::Target;
use super::names::Meaning;
use super::{Collection, Compiler, Proxy, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

const COUNTER: &str = "Counter";
/// How the ids of a `defaultdict`'s class and a bounded `deque`'s start.
const FACTORY: &str = "#factory";
pub(super) const BOUND: &str = "#bound";
const CLASSES: [&str; 6] = ["dict", "float", "int", "list", "set", "str"];

impl<'a> Compiler<'a> {
    pub(super) fn collection(&self, var: Var) -> Option<Collection> {
        if let Some(Proxy::Collection(collection)) = self.holding(var) { Some(collection) } else { None }
    }

    fn collection_with_id(&mut self, id: &str) -> Option<Collection> {
        if id.starts_with(FACTORY) {
            return Some(Collection::Default(self.factories.insert_full(id.to_owned()).0));
        }
        (id == COUNTER).then_some(Collection::Counter)
    }

    fn missing_entry(&mut self, collection: Collection) -> Result<StepId> {
        let Collection::Default(factory) = collection else { return Ok(self.draft.step(Literal::Int(0))) };
        let id = self.factories.get_index(factory).cloned().unwrap_or_default();
        match id.split_once(' ').and_then(|(_, class)| self.empty_of(class)) {
            Some(empty) => Ok(empty),
            None => self.with_code(&id, Self::produce),
        }
    }

    fn empty_of(&mut self, class: &str) -> Option<StepId> {
        Some(match class {
            "dict" => self.draft.empty(Op::Dict),
            "list" => self.draft.empty(Op::List),
            "set" => {
                let none = self.draft.empty(Op::List);
                self.draft.apply(Op::ToSet, [none])
            }
            "float" => self.draft.step(Literal::Float(0.0)),
            "str" => self.draft.step(text("")),
            "int" => self.draft.step(Literal::Int(0)),
            _ => return None,
        })
    }

    /// Calls a function that takes nothing.
    pub(super) fn produce(&mut self, factory: &'a Expr) -> Result<StepId> {
        match (factory, self.resolve(factory)?) {
            (_, Some(Static::Named(class))) if let Some(empty) = self.empty_of(&class) => Ok(empty),
            (Expr::Lambda(lambda), _) if lambda.parameters.is_none() => self.value(&lambda.body),
            _ => self.call_with(factory, &self.no_arguments()).and_then(|made| self.expect_value(made)),
        }
    }

    /// `dict.setdefault(key, …)` with what the collection gives for a missing key.
    fn fill(&mut self, place: &Target, key: &Operand, collection: Collection) -> Result<StepId> {
        let default = self.missing_entry(collection)?;
        let (path, args) = (self.draft.steps(place.path.clone()), vec![self.draft.step(key.clone()), default]);
        let fill = self.draft.add(Step::Update { var: place.var, path, mutation: Mutation::SetDefault, args });
        if !self.draft.finds(vec![default], |_, step| !matches!(step, Step::Literal(_) | Step::Apply(..))) {
            return Ok(fill);
        }
        let [dict, same] = [(); 2].map(|()| self.read(place));
        let has = self.draft.apply(Op::In, [key.clone(), dict.into()]);
        let entry = self.draft.apply(Op::Index, [same.into(), key.clone()]);
        Ok(self.draft.branch(has, entry, fill))
    }

    /// Has the place's prelude give it this key, if it is a collection that lacks it. Only a change adds to a `Counter`.
    pub(super) fn provide(&mut self, container: &Expr, place: &mut Target, key: &Operand, changes: bool) -> Result<()> {
        if let Some(collection) = place.collection {
            let fill = self.fill(place, key, collection)?;
            place.prelude.push(fill);
            return Ok(());
        }
        for id in self.classes_at(container, place).into_iter().filter(|id| changes || id != COUNTER) {
            if let Some(collection) = self.collection_with_id(&id) {
                let (fill, dict) = (self.guarded(|c| c.fill(place, key, collection))?, self.read(place));
                let is_it = self.draft.is_instance(dict, &[&id]);
                place.prelude.push(self.draft.branch(is_it, fill, Literal::None));
            }
        }
        Ok(())
    }

    /// `container[key]`
    pub(super) fn entry(&mut self, item: &'a ast::ExprSubscript) -> Result<StepId> {
        let mut steps = vec![];
        if let Expr::Name(name) = &*item.value
            && let Meaning::Variable(var) = self.look_up(&name.id)?
            && let Some(collection) = self.collection(var)
        {
            let key = self.value(&item.slice)?;
            if collection == Collection::Counter {
                return Ok(self.draft.apply(Op::Get, [Operand::Var(var), key.into(), Literal::Int(0).into()]));
            }
            let key = self.reusable(key.into(), &mut steps);
            let place = self.place_of(var);
            return self.fill(&place, &key, collection).map(|entry| self.draft.after(steps, entry));
        }
        let mut container = self.value_or_proxy(&item.value, |proxy| proxy == Proxy::Range)?;
        let ids = self.classes_of(&*item.value, container);
        let mut key = Operand::from(self.value(&item.slice)?);
        if ids.iter().any(|id| id.starts_with(FACTORY)) {
            let mut place = self.place((&*item.value).into())?;
            key = self.reusable(key, &mut place.prelude);
            self.provide(&item.value, &mut place, &key, false)?;
            (container, steps) = (self.read(&place), place.prelude);
        }
        if ids.iter().all(|id| id != COUNTER) {
            let entry = self.draft.apply(Op::Index, [container.into(), key]);
            return Ok(self.draft.after(steps, entry));
        }
        let (container, key) = (self.draft.hold(container, &mut steps), self.reusable(key, &mut steps));
        let entry = self.guarded(|c| {
            let count = c.draft.apply(Op::Get, [container.into(), key.clone(), Literal::Int(0).into()]);
            let (other, is_counter) =
                (c.draft.apply(Op::Index, [container.into(), key]), c.draft.is_instance(container, &[COUNTER]));
            Ok(c.draft.branch(is_counter, count, other))
        })?;
        Ok(self.draft.after(steps, entry))
    }

    /// A call of one of the classes, if that is what the name is.
    pub(super) fn new_collection(&mut self, class: &str, args: &Arguments<'a>) -> Result<Option<Term<'a>>> {
        let traits = |family, ancestor: &str| Traits { family, ancestors: vec![ancestor.into()], ..Traits::default() };
        let (container, name, traits) = match class {
            COUNTER => {
                let [items] =
                    self.take(class, "iterable=", &Arguments { named: vec![], mappings: vec![], ..args.clone() })?;
                let counts = if items.is_absent() {
                    self.named_dict(args)?
                } else {
                    self.take::<1>(class, "iterable", args).and_then(|_| self.count(items))?
                };
                let counter = self.mark(counts, COUNTER, traits(Family::Counter, "dict"));
                return Ok(Some(Term::Proxy(counter, Proxy::Collection(Collection::Counter))));
            }
            "defaultdict" => return self.new_defaultdict(args).map(Some),
            "collections.OrderedDict" => {
                (self.new_dict(class, args)?, "OrderedDict", traits(Family::OrderedDict, "dict"))
            }
            "types.SimpleNamespace" => {
                self.take::<0>(class, "", &Arguments { named: vec![], mappings: vec![], ..args.clone() })?;
                (self.named_dict(args)?, "SimpleNamespace", traits(Family::SimpleNamespace, "SimpleNamespace"))
            }
            "frozenset" => {
                let set = self.builtin("set", args).and_then(|set| self.expect_value(set))?;
                (set, "frozenset", Traits { is_frozen: true, ..traits(Family::FrozenSet, "frozenset") })
            }
            "collections.deque" => {
                let [items, bound] = self.take("deque", "iterable=, maxlen=", args)?;
                let (items, mut traits) =
                    ((!items.is_absent()).then(|| self.items(items)).transpose()?, traits(Family::Deque, "deque"));
                let mut list = self.draft.apply(if items.is_some() { Op::Chain } else { Op::List }, items);
                if let Some(bound) = bound.written().filter(|bound| !bound.is_none_literal_expr()) {
                    if !self.stays_the_same(bound)? {
                        return self.refuse(
                            "`maxlen` could change",
                            "Write a number, or a variable that is assigned only once.",
                        );
                    }
                    traits.ancestors = vec![self.code_id(BOUND, bound)?];
                    traits.setting = super::field_type::constant(bound).map(|bound| format!(", maxlen={bound}"));
                    let (bound, mut steps) = (self.value(bound)?, vec![]);
                    let held = [list, bound].map(|value| Arg::Held(self.draft.hold(value, &mut steps)));
                    list = self.helper("_last", &held).map(|last| self.draft.after(steps, last))?;
                } else {
                    traits.setting = Some(String::new());
                }
                (list, "deque", traits)
            }
            _ => return Ok(None),
        };
        Ok(Some(Term::Value(self.mark(container, name, traits))))
    }

    pub(super) fn new_dict(&mut self, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let parts = self.dict_parts(name, args)?;
        Ok(if parts.is_empty() { self.draft.empty(Op::Dict) } else { self.draft.apply(Op::ToDict, parts) })
    }

    fn new_defaultdict(&mut self, args: &Arguments<'a>) -> Result<Term<'a>> {
        let Some((Arg::Written(factory), rest)) = args.positional.split_first() else {
            return self.refuse("`defaultdict` needs a factory", "Write `defaultdict(list)`, or use a dict.");
        };
        let (id, setting) = match self.resolve(factory)? {
            Some(Static::Named(name)) if CLASSES.contains(&&*name) => {
                (format!("{FACTORY} {name}"), Some(format!("<class '{name}'>")))
            }
            Some(Static::Named(name)) if name == COUNTER => {
                (self.code_id(FACTORY, factory)?, Some("<class 'collections.Counter'>".into()))
            }
            _ if self.as_function(factory)?.is_some() => (self.code_id(FACTORY, factory)?, None),
            _ => {
                return self
                    .refuse("this is no function", "Write `defaultdict(list)`, or `defaultdict(lambda: value)`.");
            }
        };
        let entries = self.new_dict("defaultdict", &Arguments { positional: rest.to_vec(), ..args.clone() })?;
        let collection = self.collection_with_id(&id).unwrap_or(Collection::Counter);
        let traits =
            Traits { family: Family::DefaultDict, ancestors: vec![id, "dict".into()], setting, ..Traits::default() };
        Ok(Term::Proxy(self.mark(entries, "defaultdict", traits), Proxy::Collection(collection)))
    }

    fn count(&mut self, items: Arg<'a>) -> Result<StepId> {
        let (mut prelude, mut steps, empty) = (vec![], vec![], self.draft.empty(Op::Dict));
        let given = self.items(items)?;
        let given = self.draft.hold(given, &mut prelude);
        let counts = self.draft.hold(empty, &mut steps);
        let source = self.draft.step(given);
        let each = self.each_of(source);
        let body = self.add_count(&Target::of(counts), each.item(), Op::Add, Literal::Int(1).into());
        steps.push(self.around(each, body));
        let mut counted = self.draft.after(steps, counts);
        // Given a dict, `Counter` takes it for the counts themselves.
        if !matches!(items, Arg::Written(Expr::Generator(_) | Expr::ListComp(_) | Expr::List(_))) {
            let is_dict = self.draft.is_instance(given, &["dict"]);
            let copy = self.draft.apply(Op::ToDict, [given]);
            counted = self.draft.branch(is_dict, copy, counted);
        }
        Ok(self.draft.after(prelude, counted))
    }

    fn add_count(&mut self, counts: &Target, key: Operand, op: Op, more: Operand) -> StepId {
        let counter = self.read(counts);
        let old = self.draft.apply(Op::Get, [counter.into(), key.clone(), Literal::Int(0).into()]);
        let new = self.draft.apply(op, [old.into(), more]);
        self.change(counts, Mutation::SetItem, [key, new.into()])
    }

    /// `Counter.update`, or with `Op::Subtract` its `subtract`
    pub(super) fn count_more(&mut self, counts: &Target, op: Op, args: &Arguments<'a>) -> Result<StepId> {
        let ([items], mut steps) = (self.take("update", "iterable", args)?, vec![]);
        let (mut each, given) = match items {
            // A generator sees each item counted, and so does an `except`.
            Arg::Written(expr) if self.is_generated(expr)? => (self.each(items)?, None),
            _ => {
                let given = self.count(items)?;
                let given = self.draft.hold(given, &mut steps);
                let keys = self.draft.step(given);
                (self.each_of(keys), Some(given))
            }
        };
        let key = self.hold_item(&mut each);
        let more = given.map_or(Literal::Int(1).into(), |given| self.draft.apply(Op::Index, [given, key]).into());
        let body = self.add_count(counts, key.into(), op, more);
        steps.push(self.around(each, body));
        Ok(self.draft.after(steps, Literal::None))
    }

    pub(super) fn could_be_counter(&mut self, at: impl Ranged, value: StepId) -> bool {
        self.classes_of(at, value).iter().any(|id| id == COUNTER)
    }

    /// The prelude's function for an operator on two `Counter`s.
    pub(super) fn counter_operator(operator: Operator) -> Option<&'static str> {
        match operator {
            Operator::Add => Some("_counter_add"),
            Operator::Sub => Some("_counter_subtract"),
            Operator::BitOr => Some("_counter_union"),
            Operator::BitAnd => Some("_counter_intersection"),
            _ => None,
        }
    }

    /// Gives one step's value if the values are all `Counter`s, and else the other's.
    pub(super) fn if_counters(&mut self, values: &[Var], then: StepId, otherwise: StepId) -> StepId {
        let mut all = self.draft.step(Literal::Bool(true));
        for &value in values {
            let is_counter = self.draft.is_instance(value, &[COUNTER]);
            all = self.draft.branch(is_counter, all, Literal::Bool(false));
        }
        self.draft.branch(all, then, otherwise)
    }

    pub(super) fn most_common(&mut self, receiver: Arg<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let ([count], counter) = (self.take("most_common", "n=", args)?, self.argument(receiver)?);
        let entries = self.draft.apply(Op::Items, [counter]);
        let entries = self.each_of(entries);
        let key = self.draft.apply(Op::Index, [entries.item(), Literal::Int(1).into()]);
        let pair = self.draft.apply(Op::Tuple, [key.into(), entries.item()]);
        let pairs = self.gather(entries, pair.into());
        let ranked = self.draft.apply(Op::Sorted { keyed: true }, [Operand::Step(pairs), Literal::Bool(true).into()]);
        if count.is_none() {
            return Ok(ranked);
        }
        // A negative count gives nothing, unlike a negative bound.
        let count = self.argument(count)?;
        let bounds = self.draft.apply(Op::List, [Operand::Step(count), Literal::Int(0).into()]);
        let count = self.draft.apply(Op::Extreme { greatest: true, keyed: false }, [bounds]);
        let none = || Operand::Literal(Literal::None);
        Ok(self.draft.apply(Op::Slice, [ranked.into(), none(), count.into(), none()]))
    }

    /// Drops items from one end of the place while it is a `deque` that is over its bound.
    pub(super) fn keep_bound(&mut self, place: &Target, id: &str, from_the_left: bool) -> Result<StepId> {
        let bound = self.with_code(id, Self::value)?;
        let [tested, counted] = [(); 2].map(|()| self.read(place));
        let length = self.draft.apply(Op::Len, [counted]);
        let is_over = self.draft.compute(Function::Greater, [length, bound]);
        let (drop, leave) =
            (self.change(place, Mutation::Pop, from_the_left.then_some(Literal::Int(0))), self.draft.add(Step::Break));
        let body = self.draft.branch(is_over, drop, leave);
        let (trim, is_it) = (self.draft.add(Step::Loop { body }), self.draft.is_instance(tested, &[id]));
        Ok(self.draft.branch(is_it, trim, Literal::None))
    }
}
