//! The built-in functions that are more than a computation.

use bactrian_graph::{Exception, Function, Literal, Op, Site, Step, StepId};
use ruff_python_ast::{Expr, Operator};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::import::exception;
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::text;
use crate::compile::error::Result;

const CLASSES: &[&str] = &[
    "bool",
    "bytes",
    "date",
    "datetime",
    "decimal.Decimal",
    "dict",
    "float",
    "fractions.Fraction",
    "int",
    "list",
    "pathlib.Path",
    "pathlib.PurePath",
    "pathlib.PurePosixPath",
    "set",
    "str",
    "time",
    "timedelta",
    "tuple",
];

impl<'a> Compiler<'a> {
    pub(super) fn builtin(&mut self, name: &str, args: &Arguments<'a>) -> Result<Term<'a>> {
        let step = match name {
            "print" => self.print(args)?,
            "extract" => self.extract(args)?,
            "choose" => self.choose(args)?,
            "explore" => self.explore(args)?,
            "look" => {
                let help = "Write `look(name=value)` on a line of its own. The next plan goes on from there.";
                return self.refuse("`look` ends the plan, and gives no value", help);
            }
            "follow" => {
                let [text] = self.take(name, "text", args)?;
                let text = self.argument(text)?;
                self.draft.add(Step::Follow { site: args.site, text })
            }
            "give_up" => {
                let [why] = self.take(name, "why", args)?;
                let why = self.argument(why)?;
                let value = self.draft.apply(Op::Exception(Exception::GiveUp), [why]);
                self.draft.add(Step::Raise { kind: Some(Exception::GiveUp), value })
            }
            "len" => {
                let [value] = self.take(name, "obj", args)?;
                let value = self.sized(value)?;
                self.draft.apply(Op::Len, [value])
            }
            "bool" => {
                let [value] = self.take(name, "x=", args)?;
                let value = self.sized(value)?;
                self.draft.apply(Op::Truth, [value])
            }
            "list" | "tuple" | "set" => {
                let [items] = self.take(name, "iterable=", args)?;
                let items = if items.is_absent() { self.draft.empty(Op::List) } else { self.items(items)? };
                let op = if name == "list" {
                    Op::Chain
                } else if name == "set" {
                    Op::ToSet
                } else {
                    Op::ToTuple
                };
                self.draft.apply(op, [items])
            }
            "dict" | "asdict" => {
                let parts = self.dict_parts(name, args)?;
                if parts.is_empty() { self.draft.empty(Op::Dict) } else { self.draft.apply(Op::ToDict, parts) }
            }
            "sorted" => {
                let [items, key, reverse] = self.take(name, "iterable, *, key=, reverse=", args)?;
                let items = self.items(items)?;
                self.sorted(items, key, reverse, args.site)?
            }
            "max" | "min" => self.extreme(name, args)?,
            "any" | "all" => {
                let [items] = self.take(name, "iterable", args)?;
                let items = self.each(items)?;
                let item = items.item();
                self.search(items, item, name == "any")
            }
            "next" => self.next(args)?,
            "zip" if let ([Arg::Written(Expr::Starred(rows))], []) = (&*args.positional, &*args.named) => {
                return Ok(Term::Proxy(self.columns(&rows.value)?, Proxy::Iterator));
            }
            "enumerate" | "zip" | "reversed" | "iter" => {
                return Ok(Term::Proxy(self.iterator(name, args)?, Proxy::Iterator));
            }
            "isinstance" => {
                let [value, classes] = self.take(name, "obj, classes", args)?;
                let mut operands = vec![self.argument(value)?];
                if let Arg::Written(classes) = classes {
                    self.class_names(classes, &mut operands)?;
                }
                self.draft.compute(Function::IsInstance, operands)
            }
            "datetime.now" | "datetime.today" | "datetime.utcnow" | "date.today" => self.now(name, args)?,
            "getattr" | "hasattr" => self.field_by_name(name, args)?,
            "type" => return self.unsupported("this use of `type`", "Use `isinstance`, or `type(value).__name__`."),
            "exit" | "quit" | "SystemExit" => {
                return self.refuse(format!("`{name}` cannot be used here"), "Write `exit()` on a line of its own.");
            }
            "Counter" | "defaultdict" => return self.new_collection(name, args),
            _ if let Some(class) = exception(name) => {
                let [message] = self.take(name, "message=", args)?;
                let message = (!message.is_absent()).then(|| self.argument(message)).transpose()?;
                self.draft.apply(Op::Exception(class), message)
            }
            _ if let Some(term) = self.library_function(name, args)? => return Ok(term),
            // As in `str.lower(text)`.
            _ if let (Some((_, method)), [receiver, rest @ ..]) = (name.split_once('.'), &*args.positional) => {
                return self.method(*receiver, method, &Arguments { positional: rest.to_vec(), ..args.clone() });
            }
            _ => {
                return self.refuse(
                    format!("`{name}` cannot be called here"),
                    "Call a tool or a function, or use a `lambda`.",
                );
            }
        };
        Ok(Term::Value(step))
    }

    fn print(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [sep, end, flush] =
            self.take("print", "*, sep=, end=, flush=", &Arguments { positional: vec![], ..args.clone() })?;
        if matches!(flush, Arg::Written(flush) if !flush.is_literal_expr()) {
            return self.unsupported("a computed `flush`", "Leave it out.");
        }
        let spread = args.positional.iter().any(|arg| matches!(arg, Arg::Written(Expr::Starred(_))));
        let values = if spread { vec![self.positional_list(args)?] } else { self.positional_values(args)? };
        let sep = self.argument_or(if sep.is_none() { Arg::Absent } else { sep }, text(" "))?;
        let end = self.argument_or(if end.is_none() { Arg::Absent } else { end }, text("\n"))?;
        let operands = match *values {
            [list] if spread => {
                let mut items = self.each_of(list);
                let item = self.hold_item(&mut items);
                let shown = self.draft.compute(Function::Str, [item]);
                let shown = self.gather(items, shown.into());
                let joined = self.apply_as_written(Op::Compute(Function::Join), vec![sep, shown]);
                vec![self.draft.step(text("")), end, joined]
            }
            _ => [sep, end].into_iter().chain(values).collect(),
        };
        let line = self.apply_as_written(Op::Compute(Function::Line), operands);
        Ok(self.draft.add(Step::Print(line)))
    }

    pub(super) fn positional_values(&mut self, args: &Arguments<'a>) -> Result<Vec<StepId>> {
        args.positional.iter().map(|&arg| self.argument(arg)).collect()
    }

    /// The positional arguments, starred ones too, as one list.
    pub(super) fn positional_list(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let written = args.positional.iter().map(|arg| if let Arg::Written(expr) = arg { Some(*expr) } else { None });
        match written.collect::<Option<Vec<_>>>() {
            Some(written) => self.display(written, Op::List),
            None => self.positional_values(args).map(|values| self.draft.apply(Op::List, values)),
        }
    }

    pub(super) fn named_dict(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let mut entries = vec![];
        for &(name, arg) in &args.named {
            entries.extend([self.draft.step(text(name)), self.argument(arg)?]);
        }
        Ok(self.draft.apply(Op::Dict, entries))
    }

    /// What `dict` and `update` are given: a dict or pairs, keywords, or both.
    pub(super) fn dict_parts(&mut self, name: &str, args: &Arguments<'a>) -> Result<Vec<StepId>> {
        let [other] = self.take(name, "other=", &Arguments { named: vec![], ..args.clone() })?;
        let other = (!other.is_absent()).then(|| self.items(other)).transpose()?;
        let named = (!args.named.is_empty()).then(|| self.named_dict(args)).transpose()?;
        Ok(other.into_iter().chain(named).collect())
    }

    /// An argument that CPython evaluates before a loop, and a plan after it.
    fn late_argument(&mut self, arg: Arg<'a>, default: Literal) -> Result<StepId> {
        let step = self.argument_or(arg, default)?;
        if self.draft[step].acts {
            let help = "Put its value in a variable first.";
            return self
                .at(self.draft[step].span, |c| c.refuse("this argument cannot call a tool or change anything", help));
        }
        Ok(step)
    }

    pub(super) fn sorted(&mut self, items: StepId, key: Arg<'a>, reverse: Arg<'a>, site: Site) -> Result<StepId> {
        let keyed = !key.is_none();
        let items = if keyed {
            let items = self.each_of(items);
            self.keyed(items, key, site)?
        } else {
            items
        };
        let reverse = self.late_argument(reverse, Literal::Bool(false))?;
        Ok(self.draft.apply(Op::Sorted { keyed }, [items, reverse]))
    }

    fn extreme(&mut self, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let several = args.positional.len() > 1;
        let one = Arguments { positional: args.positional.iter().copied().take(1).collect(), ..args.clone() };
        let list = if several { "first, *, key=" } else { "iterable, *, key=, default=" };
        let [only, key, default] = self.take(name, list, &one)?;
        let listed = several.then(|| self.positional_list(args)).transpose()?;
        let mut operands = vec![match (listed, key.is_none()) {
            (Some(list), true) => list,
            (None, true) => self.items(only)?,
            (_, false) => {
                let items = match listed {
                    Some(list) => self.each_of(list),
                    None => self.each(only)?,
                };
                self.keyed(items, key, args.site)?
            }
        }];
        if !default.is_absent() {
            operands.push(self.late_argument(default, Literal::None)?);
        }
        Ok(self.draft.apply(Op::Extreme { greatest: name == "max", keyed: !key.is_none() }, operands))
    }

    fn next(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [iterator, default] = self.take("next", "iterator, default=", args)?;
        let items = match iterator {
            Arg::Written(expr) if self.is_generated(expr)? => self.each(iterator)?,
            Arg::Written(expr) if let Term::Proxy(items, Proxy::Iterator) = self.term(expr)? => self.each_of(items),
            _ => {
                return self
                    .refuse("`next` needs a generator or an iterator", "Write `next(iter(items))`, or `items[0]`.");
            }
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

    fn iterator(&mut self, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        match name {
            "enumerate" => {
                let [items, start] = self.take(name, "iterable, start=", args)?;
                let operands = vec![self.ready_items(items)?, self.argument_or(start, Literal::Int(0))?];
                Ok(self.apply_as_written(Op::Enumerate, operands))
            }
            "zip" => {
                self.take::<0>(name, "", &Arguments { positional: vec![], ..args.clone() })?;
                let operands = args.positional.iter().map(|&arg| self.ready_items(arg)).collect::<Result<Vec<_>>>()?;
                Ok(self.draft.apply(Op::Zip, operands))
            }
            "reversed" => {
                let [items] = self.take(name, "sequence", args)?;
                let items = self.sized(items)?;
                Ok(self.draft.apply(Op::Reversed, [items]))
            }
            _ => {
                let [items] = self.take(name, "iterable", args)?;
                self.ready_items(items)
            }
        }
    }

    fn class_names(&mut self, expr: &'a Expr, names: &mut Vec<StepId>) -> Result<()> {
        match expr {
            Expr::Tuple(classes) => classes.iter().try_for_each(|class| self.class_names(class, names)),
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                [&union.left, &union.right].into_iter().try_for_each(|class| self.class_names(class, names))
            }
            _ => match self.resolve(expr)? {
                Some(Static::Named(name)) if CLASSES.contains(&&*name) => {
                    names.push(self.draft.step(text(name.rsplit('.').next().unwrap_or_default())));
                    Ok(())
                }
                _ => {
                    let help = format!("Test for one of {}, or use `is None`.", CLASSES.join(", "));
                    self.at(expr.range(), |c| c.refuse("`isinstance` cannot test for this", help))
                }
            },
        }
    }
}
