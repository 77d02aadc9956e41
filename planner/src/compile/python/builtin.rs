//! The built-in functions that are more than a computation.

use bactrian_graph::{Exception, Family, Function, Literal, Op, Site, Step, StepId};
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

const COLLECTIONS: [&str; 5] = ["Counter", "defaultdict", "collections.deque", "collections.OrderedDict", "frozenset"];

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
            "dict" => self.new_dict(name, args)?,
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
            "enumerate" | "zip" | "reversed" | "iter" => return self.iterator(name, args),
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
            _ if let Some(class) = exception(name) => {
                self.take::<0>(name, "", &Arguments { positional: vec![], ..args.clone() })?;
                self.built_in_twin(class, &args.positional)?
            }
            _ if let Some(term) = self.library_function(name, args)? => return Ok(term),
            "set.union" | "set.intersection" | "set.difference" => {
                return self.call_prelude(&name.replace("set.", "_"), args);
            }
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
        let [sep, end, flush, file] =
            self.take("print", "*, sep=, end=, flush=, file=", &Arguments { positional: vec![], ..args.clone() })?;
        if matches!(flush, Arg::Written(flush) if !flush.is_literal_expr()) {
            return self.unsupported("a computed `flush`", "Leave it out.");
        }
        let (spread, mut values) = (args.positional.iter().any(|arg| arg.is_starred()), vec![]);
        if spread {
            values.push(self.list_of(&args.positional)?);
        }
        for &arg in args.positional.iter().filter(|_| !spread) {
            let value = self.argument(arg)?;
            values.push(self.shown(arg.written().map_or(self.draft.at, Ranged::range), value, false)?);
        }
        let sep = self.argument_or(if sep.is_none() { Arg::Absent } else { sep }, text(" "))?;
        let end = self.argument_or(if end.is_none() { Arg::Absent } else { end }, text("\n"))?;
        let operands = match *values {
            [list] if spread => {
                let mut items = self.each_of(list);
                let item = self.hold_item(&mut items);
                let item = self.draft.step(item);
                let shown = self.shown(self.draft.at, item, false)?;
                let shown = self.draft.compute(Function::Str, [shown]);
                let shown = self.gather(items, shown.into());
                let joined = self.apply_as_written(Op::Compute(Function::Join), vec![sep, shown]);
                vec![self.draft.step(text("")), end, joined]
            }
            _ => [sep, end].into_iter().chain(values).collect(),
        };
        let line = self.apply_as_written(Op::Compute(Function::Line), operands);
        match (!file.is_none()).then(|| self.destination(file)).transpose()?.flatten() {
            None => Ok(self.draft.add(Step::Print(line))),
            buffer => Ok(self.write_to(buffer, line)),
        }
    }

    pub(super) fn positional_values(&mut self, args: &Arguments<'a>) -> Result<Vec<StepId>> {
        args.positional.iter().map(|&arg| self.argument(arg)).collect()
    }

    /// What `dict` and `update` are given: a dict or pairs, keywords, or both.
    pub(super) fn dict_parts(&mut self, name: &str, args: &Arguments<'a>) -> Result<Vec<StepId>> {
        let [other] = self.take(name, "other=", &Arguments { named: vec![], mappings: vec![], ..args.clone() })?;
        let other = (!other.is_absent()).then(|| self.items(other)).transpose()?;
        let named = (!args.named.is_empty() || !args.mappings.is_empty()).then(|| self.named_dict(args)).transpose()?;
        Ok(other.into_iter().chain(named).collect())
    }

    /// An argument that CPython evaluates before a loop, and a plan after it.
    pub(super) fn late_argument(&mut self, arg: Arg<'a>, default: Literal) -> Result<StepId> {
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
        let several = args.positional.len() > 1 || args.positional.iter().any(|arg| arg.is_starred());
        let one = Arguments { positional: if several { vec![] } else { args.positional.clone() }, ..args.clone() };
        let list = if several { "first=, *, key=" } else { "iterable, *, key=, default=" };
        let [only, key, default] = self.take(name, list, &one)?;
        let listed = several.then(|| self.list_of(&args.positional)).transpose()?;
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

    pub(super) fn class_names(&mut self, expr: &'a Expr, names: &mut Vec<StepId>) -> Result<()> {
        match expr {
            Expr::Tuple(classes) => classes.iter().try_for_each(|class| self.class_names(class, names)),
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                [&union.left, &union.right].into_iter().try_for_each(|class| self.class_names(class, names))
            }
            Expr::Call(call)
                if matches!(&*call.arguments.args, [Expr::NoneLiteral(_)]) && self.names(&call.func, &["type"])? =>
            {
                names.push(self.draft.step(text("NoneType")));
                Ok(())
            }
            _ => match self.resolve(expr)? {
                Some(Static::NamedType(class)) if class.fields.is_some() && class.traits.family != Family::Dict => {
                    self.learnt.has_grown |= self.learnt.tested.insert(class.name);
                    names.push(self.draft.step(text(class.name)));
                    Ok(())
                }
                Some(Static::Named(name)) if COLLECTIONS.contains(&&*name) || exception(&name).is_some() => {
                    names.push(self.draft.step(text(name.rsplit('.').next().unwrap_or_default())));
                    Ok(())
                }
                Some(Static::Named(name)) if CLASSES.contains(&&*name) => {
                    names.push(self.draft.step(text(name.rsplit('.').next().unwrap_or_default())));
                    Ok(())
                }
                _ => {
                    let help =
                        format!("Test for a class of the plan or one of {}, or use `is None`.", CLASSES.join(", "));
                    self.at(expr.range(), |c| c.refuse("`isinstance` cannot test for this", help))
                }
            },
        }
    }
}
