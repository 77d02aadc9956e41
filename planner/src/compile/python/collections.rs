//! `defaultdict` and `Counter`.
//!
//! Each is a plain dict in a variable that holds nothing else, so the compiler knows what a missing key means there.

use bactrian_graph::{Function, Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::{self as ast, Expr};

use super::arguments::{Arg, Arguments};
use super::names::Meaning;
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// A dict from the module `collections`, which gives a value for a missing key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Collection {
    Counter,
    /// A `defaultdict` of this class.
    Of(&'static str),
    /// A `defaultdict` whose `lambda` gives what this step gives, which reads no variable.
    Like(StepId),
}

const FACTORIES: [&str; 6] = ["dict", "float", "int", "list", "set", "str"];

impl Collection {
    pub fn class(self) -> &'static str {
        if self == Self::Counter { "Counter" } else { "defaultdict" }
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn collection(&mut self, var: Var) -> Option<Collection> {
        *self.collections.entry(var).or_default()
    }

    pub(super) fn note_collection(&mut self, var: Var, collection: Option<Collection>) -> Result<()> {
        let known = *self.collections.entry(var).or_insert(collection);
        if let Some(either) = collection.or(known).filter(|_| known != collection) {
            let name = self.draft.name(var).unwrap_or_default();
            return self.refuse(
                format!("`{name}` holds a `{}` and also something else", either.class()),
                "Use two variables.",
            );
        }
        Ok(())
    }

    pub(super) fn missing_entry(&mut self, collection: Collection) -> StepId {
        match collection {
            Collection::Like(entry) => self.draft.duplicate(entry),
            Collection::Of("dict") => self.draft.empty(Op::Dict),
            Collection::Of("list") => self.draft.empty(Op::List),
            Collection::Of("set") => {
                let none = self.draft.empty(Op::List);
                self.draft.apply(Op::ToSet, [none])
            }
            Collection::Of("float") => self.draft.step(Literal::Float(0.0)),
            Collection::Of("str") => self.draft.step(text("")),
            Collection::Of(_) | Collection::Counter => self.draft.step(Literal::Int(0)),
        }
    }

    /// `collection[key]`, if that is what this is.
    pub(super) fn collection_entry(&mut self, item: &'a ast::ExprSubscript) -> Result<Option<StepId>> {
        let Expr::Name(name) = &*item.value else { return Ok(None) };
        let Meaning::Variable(var) = self.look_up(&name.id)? else { return Ok(None) };
        let Some(collection) = self.collection(var) else { return Ok(None) };
        let (key, default) = (self.value(&item.slice)?, self.missing_entry(collection));
        Ok(Some(match collection {
            Collection::Counter => self.draft.apply(Op::Get, [Operand::Var(var), key.into(), default.into()]),
            Collection::Of(_) | Collection::Like(_) => self.draft.add(Step::Update {
                var,
                path: vec![],
                mutation: Mutation::SetDefault,
                args: vec![key, default],
            }),
        }))
    }

    pub(super) fn new_collection(&mut self, class: &str, args: &Arguments<'a>) -> Result<Term<'a>> {
        if class == "Counter" {
            let [items] = self.take(class, "iterable=", args)?;
            return Ok(Term::Proxy(self.count(items)?, Proxy::Collection(Collection::Counter)));
        }
        let [factory] = self.take(class, "factory", args)?;
        if let Arg::Written(Expr::Lambda(lambda)) = factory
            && lambda.parameters.is_none()
            && let Term::Value(entry) = self.term(&lambda.body)?
            && !self.draft.finds(vec![entry], |_, step| !matches!(step, Step::Literal(_) | Step::Apply(..)))
        {
            // Every step needs a place, though only copies of this one run.
            let unused = self.draft.branch(Literal::Bool(false), entry, Literal::None);
            let empty = self.draft.empty(Op::Dict);
            return Ok(Term::Proxy(self.draft.after(vec![unused], empty), Proxy::Collection(Collection::Like(entry))));
        }
        if let Arg::Written(factory) = factory
            && let Some(Static::Named(name)) = self.resolve(factory)?
            && let Some(factory) = FACTORIES.into_iter().find(|&known| known == name)
        {
            return Ok(Term::Proxy(self.draft.empty(Op::Dict), Proxy::Collection(Collection::Of(factory))));
        }
        let message =
            format!("`defaultdict` takes only a `lambda` that gives a constant, or one of {}", FACTORIES.join(", "));
        self.refuse(message, "Use a dict, with `d.setdefault(key, default)`, or one tally whose keys are tuples.")
    }

    fn count(&mut self, items: Arg<'a>) -> Result<StepId> {
        let empty = self.draft.empty(Op::Dict);
        if items.is_absent() {
            return Ok(empty);
        }
        let (mut prelude, mut steps) = (vec![], vec![]);
        let given = self.items(items)?;
        let given = self.draft.hold(given, &mut prelude);
        let counts = self.draft.hold(empty, &mut steps);
        let source = self.draft.step(given);
        let each = self.each_of(source);
        let body = self.add_count(counts, each.item(), Literal::Int(1).into());
        steps.push(self.around(each, body));
        let mut counted = self.draft.after(steps, counts);
        // Given a dict, `Counter` takes it for the counts themselves.
        if !matches!(items, Arg::Written(Expr::Generator(_) | Expr::ListComp(_) | Expr::List(_))) {
            let is_dict = self.draft.compute(Function::IsInstance, [Operand::Var(given), text("dict").into()]);
            let copy = self.draft.apply(Op::ToDict, [given]);
            counted = self.draft.branch(is_dict, copy, counted);
        }
        Ok(self.draft.after(prelude, counted))
    }

    fn add_count(&mut self, counts: Var, key: Operand, more: Operand) -> StepId {
        let old = self.draft.apply(Op::Get, [counts.into(), key.clone(), Literal::Int(0).into()]);
        let new = self.draft.apply(Op::Add, [old.into(), more]);
        let args = self.draft.steps([key, new.into()]);
        self.draft.add(Step::Update { var: counts, path: vec![], mutation: Mutation::SetItem, args })
    }

    /// `Counter.update`
    pub(super) fn count_more(&mut self, counts: Var, args: &Arguments<'a>) -> Result<StepId> {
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
        let body = self.add_count(counts, key.into(), more);
        steps.push(self.around(each, body));
        Ok(self.draft.after(steps, Literal::None))
    }

    pub(super) fn most_common(&mut self, receiver: Arg<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let [count] = self.take("most_common", "n=", args)?;
        let counter = match receiver {
            Arg::Written(expr)
                if let Term::Proxy(counter, Proxy::Collection(Collection::Counter)) = self.term(expr)? =>
            {
                counter
            }
            _ => return self.refuse("only a `Counter` has `most_common`", "Write `Counter(...).most_common()`."),
        };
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
}
