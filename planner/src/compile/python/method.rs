//! Method calls, each of which resolves by its name alone.

use bactrian_graph::{Function, Literal, Mutation, Op, StepId};

use super::arguments::{Arg, Arguments};
use super::collections::BOUND;
use super::import::signature;
use super::{Collection, Compiler, Proxy, Term};
use crate::compile::draft::Operand;
use crate::compile::error::{Result, suggestion};
use crate::compile::signature::signatures;

/// The mutations that take their arguments as they come.
const MUTATIONS: &[(&str, Mutation, &str)] = &[
    ("add", Mutation::Add, "item"),
    ("append", Mutation::Append, "item"),
    ("clear", Mutation::Clear, ""),
    ("discard", Mutation::Discard, "item"),
    ("insert", Mutation::Insert, "index, item"),
    ("pop", Mutation::Pop, "key=, default="),
    ("remove", Mutation::Remove, "item"),
    ("setdefault", Mutation::SetDefault, "key, default="),
];

const OTHERS: &str = "copy dict difference extend format get intersection items keys model_dump \
    most_common reverse sort symmetric_difference union update values";

/// The methods of a path that would reach its file.
const FILE_METHODS: &str = "absolute exists expanduser glob is_dir is_file iterdir mkdir open read_bytes read_text rename \
    resolve rglob stat touch unlink write_bytes write_text";

impl<'a> Compiler<'a> {
    pub(super) fn method(&mut self, receiver: Arg<'a>, name: &str, args: &Arguments<'a>) -> Result<Term<'a>> {
        let step = match name {
            "keys" | "values" | "items" => {
                self.take::<0>(name, "", args)?;
                let op = if name == "keys" {
                    Op::Keys
                } else if name == "values" {
                    Op::Values
                } else {
                    Op::Items
                };
                let dict = self.argument(receiver)?;
                return Ok(Term::Proxy(self.draft.apply(op, [dict]), Proxy::View));
            }
            "get" => {
                let [key, default] = self.take(name, "key, default=", args)?;
                let operands = vec![self.argument(receiver)?, self.argument(key)?, self.argument(default)?];
                self.apply_as_written(Op::Get, operands)
            }
            "copy" => {
                self.take::<0>(name, "", args)?;
                let value = self.argument(receiver)?;
                self.draft.apply(Op::Copy, [value])
            }
            "format" => {
                let operands = [self.argument(receiver)?, self.list_of(&args.positional)?, self.named_dict(args)?];
                self.draft.compute(Function::FormatTemplate, operands)
            }
            "union" | "intersection" | "difference" | "symmetric_difference" => {
                self.set_method(receiver, name, args)?
            }
            "most_common" => self.most_common(receiver, args)?,
            "sort" | "reverse" => self.reorder(receiver, name, args)?,
            "extend" => self.extend(receiver, args)?,
            "update" => self.update_method(receiver, args)?,
            _ if let Some(&(_, mutation, list)) = MUTATIONS.iter().find(|(known, ..)| *known == name) => {
                if !args.named.is_empty() {
                    return self.refuse(format!("`{name}` takes no keyword arguments"), "Leave out their names.");
                }
                self.take::<2>(name, list, args)?;
                let place = self.place(receiver)?;
                let mut operands: Vec<_> = self.positional_values(args)?.into_iter().map(Operand::Step).collect();
                if mutation == Mutation::SetDefault {
                    operands.resize(2, Literal::None.into());
                }
                self.update(place, mutation, operands)?
            }
            _ if let Some(method) = signature(&format!(".{name}")) => {
                let receiver = self.argument(receiver)?;
                return self.library_call(method, Some(receiver), args);
            }
            _ => {
                self.argument_or_proxy(receiver, |_| true)?;
                let library = signatures().iter().filter_map(|signature| signature.name.strip_prefix('.'));
                let known = library.chain(MUTATIONS.iter().map(|(name, ..)| *name)).chain(OTHERS.split(' '));
                let help = match name {
                    "json" => "Write `json.dumps(value)`.".to_owned(),
                    _ if FILE_METHODS.split(' ').any(|method| method == name) => {
                        "A path is only text in a plan. Use a tool to reach files.".to_owned()
                    }
                    _ => {
                        suggestion(name, known) + "A field needs no parentheses, and a tool is called by its own name."
                    }
                };
                return self.refuse(format!("unknown method `{name}`"), help);
            }
        };
        Ok(Term::Value(step))
    }

    fn set_method(&mut self, receiver: Arg<'a>, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let [other] = self.take(name, "other", args)?;
        let op = match name {
            "union" => Op::Or,
            "intersection" => Op::And,
            "difference" => Op::Subtract,
            _ => Op::Xor,
        };
        let (set, other) = (self.argument(receiver)?, self.items(other)?);
        let other = self.draft.apply(Op::ToSet, [other]);
        Ok(self.draft.apply(op, [set, other]))
    }

    fn reorder(&mut self, receiver: Arg<'a>, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let [key, reverse] = self.take(name, if name == "sort" { "*, key=, reverse=" } else { "" }, args)?;
        let place = self.place(receiver)?;
        let list = self.read(&place);
        let ordered = if name == "sort" {
            self.sorted(list, key, reverse, args.site)?
        } else {
            self.draft.apply(Op::Reversed, [list])
        };
        // To its own key function, a list that CPython is sorting looks empty.
        if !key.is_none() && place.path.is_empty() && self.draft.reads(ordered, place.var, Some(list)) {
            return self.refuse("the key of `sort` reads the list itself", "Write `items = sorted(items, key=...)`.");
        }
        if name == "reverse"
            && self.classes_at(self.draft.at, &place).iter().any(|id| id == "deque" || id.starts_with(BOUND))
        {
            let step = self.refill(&place, Mutation::Extend, ordered);
            return Ok(self.draft.after(place.prelude, step));
        }
        self.update(place, Mutation::Reorder, vec![ordered.into()])
    }

    fn extend(&mut self, receiver: Arg<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let [more] = self.take("extend", "iterable", args)?;
        let mut place = self.place(receiver)?;
        if let Arg::Written(expr) = more
            && self.is_generated(expr)?
        {
            // The generator sees each item arrive, and so does an `except`.
            let (items, prelude) = (self.each(more)?, std::mem::take(&mut place.prelude));
            let append = self.update(place, Mutation::Append, vec![items.item()])?;
            let steps = prelude.into_iter().chain([self.around(items, append)]).collect();
            return Ok(self.draft.after(steps, Literal::None));
        }
        let more = self.items(more)?;
        self.update(place, Mutation::Extend, vec![more.into()])
    }

    fn update_method(&mut self, receiver: Arg<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let place = self.place(receiver)?;
        if place.collection == Some(Collection::Counter) {
            return self.count_more(&place, Op::Add, args);
        }
        let generated = match args.positional.first() {
            Some(Arg::Written(expr)) => self.is_generated(expr)?,
            _ => false,
        };
        let other = match *self.dict_parts("update", args)? {
            [only] => only,
            ref parts => self.draft.apply(Op::ToDict, parts.to_vec()),
        };
        // CPython adds each item as it comes, which the generator or an `except` could see.
        let outlives_failure = self.context.in_try || self.context.in_function;
        if generated && (outlives_failure || self.draft.reads(other, place.var, None)) {
            return self.refuse("a generator cannot be used here", "Use a list: write `[...]` in place of `(...)`.");
        }
        self.update(place, Mutation::Update, vec![other.into()])
    }
}
