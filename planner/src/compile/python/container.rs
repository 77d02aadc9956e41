//! The methods of containers and records that are made of several steps.

use bactrian_graph::{Exception, Function, Literal, Mutation, Op, StepId};

use super::arguments::{Arg, Arguments};
use super::assignment::Target;
use super::collections::BOUND;
use super::{Collection, Compiler, Proxy, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

/// The methods that a function of the prelude computes, from the receiver and the arguments.
const COMPUTED: &[&str] = &["elements", "total"];

/// Those that give their receiver new contents: a function of the prelude computes them, and this puts them in.
const REFILLING: &[(&str, Mutation)] = &[
    ("difference_update", Mutation::Update),
    ("extendleft", Mutation::Extend),
    ("intersection_update", Mutation::Update),
    ("move_to_end", Mutation::Update),
    ("rotate", Mutation::Extend),
    ("symmetric_difference_update", Mutation::Update),
];

const SET_OPERATIONS: &[&str] = &["union", "intersection", "difference"];

impl<'a> Compiler<'a> {
    /// A method that no class of the plan defines.
    pub(super) fn container_method(&mut self, receiver: Arg<'a>, name: &str, args: &Arguments<'a>) -> Result<Term<'a>> {
        let is_spread = args.positional.len() != 1 || args.positional.iter().any(|arg| arg.is_starred());
        let step = match name {
            _ if COMPUTED.contains(&name) || (SET_OPERATIONS.contains(&name) && is_spread) => {
                return self.call_prelude(&format!("_{name}"), &args.after(receiver));
            }
            "format_map" => {
                let [values] = self.take(name, "mapping", args)?;
                let operands = [self.argument(receiver)?, self.draft.empty(Op::List), self.argument(values)?];
                self.draft.compute(Function::FormatTemplate, operands)
            }
            "model_dump" | "dict" => {
                let options = self.take(name, "*, include=, exclude=, exclude_none=, mode=", args)?;
                self.dump(receiver, options)?
            }
            "model_dump_json" => {
                let [include, exclude, drops_none, indent] =
                    self.take(name, "*, include=, exclude=, exclude_none=, indent=", args)?;
                let mut steps = vec![];
                let mode = Arg::Held(self.draft.hold(text("json"), &mut steps));
                let operands = [self.dump(receiver, [include, exclude, drops_none, mode])?, self.argument(indent)?];
                let held = operands.map(|operand| Arg::Held(self.draft.hold(operand, &mut steps)));
                self.helper("_model_json", &held).map(|json| self.draft.after(steps, json))?
            }
            "model_copy" => {
                let ([update, deep], mut steps) = (self.take(name, "*, update=, deep=", args)?, vec![]);
                let mut copy = self.argument(receiver).map(|model| self.draft.apply(Op::Copy, [model]))?;
                match deep.written().map(|deep| deep.as_boolean_literal_expr().map(|deep| deep.value)) {
                    Some(Some(true)) => copy = self.deep_copy(copy),
                    Some(None) => return self.unsupported("a computed `deep`", "Write `deep=True`."),
                    _ => {}
                }
                let copy = self.draft.hold(copy, &mut steps);
                if !update.is_none() {
                    let update = self.argument(update)?;
                    steps.push(self.draft.update(copy, Mutation::Update, [update]));
                }
                self.draft.after(steps, copy)
            }
            "_asdict" => {
                self.for_each_record(receiver, |c, class, value| Ok(c.record_of(class, class.fields().iter(), value)))?
            }
            "_replace" if !self.classes.is_empty() => self.replace_fields(receiver, args)?,
            "copy" if let Some(collection) = self.collection_in(receiver)? => {
                let copy = self.method(receiver, name, args).and_then(|copy| self.expect_value(copy))?;
                return Ok(Term::Proxy(copy, Proxy::Collection(collection)));
            }
            "subtract" | "popleft" | "appendleft" | "popitem" => self.changing_method(receiver, name, args)?,
            _ if REFILLING.iter().any(|(known, _)| *known == name) => self.changing_method(receiver, name, args)?,
            "append" | "extend" | "update" if self.learnt.has_classes => {
                let value = self.attempt(|c| c.items(receiver)).ok();
                let ids = value.map(|value| self.classes_of(self.draft.at, value)).unwrap_or_default();
                let differs = |id: &String| if name == "update" { id == "Counter" } else { id.starts_with(BOUND) };
                if !ids.iter().any(differs) || self.collection_in(receiver)?.is_some() {
                    return self.method(receiver, name, args);
                }
                self.changing_method(receiver, name, args)?
            }
            _ => return self.method(receiver, name, args),
        };
        Ok(Term::Value(step))
    }

    fn collection_in(&mut self, receiver: Arg<'a>) -> Result<Option<Collection>> {
        let is_name = receiver.written().is_some_and(|expr| expr.is_name_expr());
        Ok(if is_name && let (_, Some(Proxy::Collection(collection))) = self.iterable(receiver)? {
            Some(collection)
        } else {
            None
        })
    }

    fn changing_method(&mut self, receiver: Arg<'a>, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let mut place = self.place(receiver)?;
        let mut steps = std::mem::take(&mut place.prelude);
        let mut result = match name {
            "subtract" => self.count_more(&place, Op::Subtract, args)?,
            "popleft" => {
                self.take::<0>(name, "", args).map(|[]| self.change(&place, Mutation::Pop, [Literal::Int(0)]))?
            }
            "popitem" => self.pop_item(&place, args)?,
            "append" | "appendleft" | "extend" => {
                let [item] = self.take(name, "item", args)?;
                let item = if name == "extend" { self.items(item)? } else { self.argument(item)? };
                match name {
                    "appendleft" => {
                        self.change(&place, Mutation::Insert, [Operand::from(Literal::Int(0)), item.into()])
                    }
                    _ => {
                        self.change(&place, if name == "extend" { Mutation::Extend } else { Mutation::Append }, [item])
                    }
                }
            }
            "update" => self.guarded(|c| {
                let counts = c.attempt(|c| c.count_more(&place, Op::Add, args));
                let counts = counts.unwrap_or_else(|_| c.draft.stop("a `Counter` is updated from one argument"));
                let (other, value) = (c.new_dict(name, args)?, c.read(&place));
                let other = match *args.positional {
                    [only] if args.named.is_empty() && args.mappings.is_empty() => c.items(only)?,
                    _ => other,
                };
                let (other, is_counter) =
                    (c.change(&place, Mutation::Update, [other]), c.draft.is_instance(value, &["Counter"]));
                Ok(c.draft.branch(is_counter, counts, other))
            })?,
            _ => {
                let old = self.read(&place);
                let old = Arg::Held(self.draft.hold(old, &mut steps));
                let new =
                    self.call_prelude(&format!("_{name}"), &args.after(old)).and_then(|new| self.expect_value(new))?;
                let mutation =
                    REFILLING.iter().find(|(known, _)| *known == name).map_or(Mutation::Update, |(_, it)| *it);
                self.refill(&place, mutation, new)
            }
        };
        if matches!(name, "append" | "appendleft" | "extend" | "extendleft") {
            let mut all = vec![result];
            for id in self.classes_at(self.draft.at, &place).iter().filter(|id| id.starts_with(BOUND)) {
                all.push(self.guarded(|c| c.keep_bound(&place, id, !name.ends_with("left")))?);
            }
            result = self.draft.after(all, Literal::None);
        }
        Ok(self.draft.after(steps, result))
    }

    /// Replaces all that is in a container, which stays the same object.
    pub(super) fn refill(&mut self, place: &Target, mutation: Mutation, contents: StepId) -> StepId {
        let mut steps = vec![];
        let contents = self.draft.hold(contents, &mut steps);
        steps.extend([self.change(place, Mutation::Clear, [contents; 0]), self.change(place, mutation, [contents])]);
        self.draft.block(steps)
    }

    fn pop_item(&mut self, place: &Target, args: &Arguments<'a>) -> Result<StepId> {
        let [last] = self.take("popitem", "last=", args)?;
        let [tested, listed] = [(); 2].map(|()| self.read(place));
        let fault = self.draft.raise(Exception::KeyError, text("'popitem(): dictionary is empty'"));
        let mut steps = vec![self.draft.branch(tested, Literal::None, fault)];
        let (keys, last) = (self.draft.apply(Op::Keys, [listed]), self.argument_or(last, Literal::Bool(true))?);
        let position = self.draft.branch(last, Literal::Int(-1), Literal::Int(0));
        let key = self.draft.apply(Op::Index, [keys, position]);
        let key = self.draft.hold(key, &mut steps);
        let value = self.change(place, Mutation::Pop, [key]);
        let pair = self.draft.apply(Op::Tuple, [Operand::Var(key), value.into()]);
        Ok(self.draft.after(steps, pair))
    }
}
