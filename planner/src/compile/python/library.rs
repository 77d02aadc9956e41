//! The calls of the library that are more than one computation from their arguments.

use bactrian_graph::{Function, Literal, Step, StepId, Var};
use ruff_python_ast::{self as ast, Expr};

use super::arguments::{Arg, Arguments};
use super::import::{FIXED_CONTEXT, signature};
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::{Result, choices};
use crate::compile::signature::Signature;

impl<'a> Compiler<'a> {
    /// A call of a function of the library, if it has one of this name.
    pub(super) fn library_function(&mut self, name: &str, args: &Arguments<'a>) -> Result<Option<Term<'a>>> {
        let mut prelude = vec![];
        let term = match (name, &*args.positional) {
            ("str", [bytes, rest @ ..]) if !rest.is_empty() || !args.named.is_empty() => {
                self.method(*bytes, "decode", &Arguments { positional: rest.to_vec(), ..args.clone() })?
            }
            ("csv.reader" | "csv.DictReader", _) => {
                let operands = self.reader_operands(name, args, &mut prelude)?;
                self.read_rows(args, &operands)?
            }
            ("csv.writer" | "csv.DictWriter", _) => {
                return self.refuse("a CSV writer cannot be passed on", "Assign it to a name, and call its methods.");
            }
            ("decimal.getcontext", _) => return self.unsupported("this use of `getcontext`", FIXED_CONTEXT),
            ("sys.stdout.write", &[more]) => {
                Term::Value(self.argument(more).map(|more| self.write_counted(None, more))?)
            }
            ("json.load", &[lines]) => {
                let whole = self.items(lines).map(|lines| self.joined_lines(lines))?;
                let positional = vec![Arg::Held(self.draft.hold(whole, &mut prelude))];
                Term::Value(self.library_value("json.loads", &Arguments { positional, ..args.clone() })?)
            }
            ("date.fromtimestamp", _) => {
                let [seconds] = self.take(name, "timestamp", args)?;
                let moment = self.library_value("datetime.fromtimestamp", &args.only([seconds]))?;
                Term::Value(self.draft.compute(Function::DateOf, [moment]))
            }
            ("time.time", _) => {
                self.take::<0>(name, "", args)?;
                let now = self.draft.add(Step::Now { site: args.site });
                Term::Value(self.typed(".timestamp", [now.into(), Literal::None.into()]))
            }
            ("pprint.pprint" | "pprint.pp", _) => Term::Value(self.pretty_print(name, args, &mut prelude)?),
            ("json.dumps", _) if let Some(step) = self.dumps_with_function(args)? => Term::Value(step),
            _ if let Some(hash) = name.strip_prefix("hashlib.").filter(|_| signature(name).is_none()) => {
                let [data, _] = self.take(name, "data=, *, usedforsecurity=", args)?;
                let data = self.argument(data)?;
                Term::Value(self.typed("hashlib.new", [text(hash).into(), data.into()]))
            }
            _ if let Some(signature) = signature(name) => self.library_call(signature, None, args)?,
            _ => return Ok(None),
        };
        Ok(Some(self.term_after(prelude, term)))
    }

    pub(super) fn term_after(&mut self, prelude: Vec<StepId>, term: Term<'a>) -> Term<'a> {
        match term {
            Term::Value(step) => Term::Value(self.draft.after(prelude, step)),
            Term::Proxy(step, proxy) => Term::Proxy(self.draft.after(prelude, step), proxy),
            other => other,
        }
    }

    /// A call by a signature, of which some parameters may take a function's name, or all other keywords.
    pub(super) fn library_call(
        &mut self,
        signature: &'static Signature,
        receiver: Option<StepId>,
        args: &Arguments<'a>,
    ) -> Result<Term<'a>> {
        let (mut args, mut prelude, name) = (args.clone(), vec![], signature.name.trim_start_matches('.'));
        if args.positional.len() > signature.most_positional {
            return self.refuse(format!("too many positional arguments for `{name}`"), "Give the later ones by name.");
        }
        if signature.takes_other_names {
            let operands = Vec::from_iter(receiver);
            return self.call_with_names(signature, operands, &args).map(Term::Value);
        }
        for (position, parameter) in signature.parameters.iter().enumerate().filter(|(_, it)| !it.choices.is_empty()) {
            let named = args.named.iter_mut().find(|(name, _)| *name == parameter.name).map(|(_, arg)| arg);
            let Some(arg) = args.positional.get_mut(position).or(named) else { continue };
            let Arg::Written(expr) = *arg else { continue };
            let chosen = match (self.resolve(expr)?, expr) {
                (Some(Static::Named(name)), _) => name.rsplit('.').next().unwrap_or_default().to_owned(),
                (_, Expr::StringLiteral(name)) => name.value.to_string(),
                _ => String::new(),
            };
            if !parameter.choices.contains(&chosen.as_str()) {
                let help = choices("", "Give one of", parameter.choices.iter().copied());
                return self.unsupported(&format!("this `{}`", parameter.name), &help);
            }
            *arg = Arg::Held(self.draft.hold(text(&chosen), &mut prelude));
        }
        let term = self.library(signature, receiver, &args)?;
        Ok(self.term_after(prelude, term))
    }

    /// The keywords come last, as one dict.
    fn call_with_names(
        &mut self,
        signature: &'static Signature,
        mut operands: Vec<StepId>,
        args: &Arguments<'a>,
    ) -> Result<StepId> {
        for position in 0..signature.parameters.len() {
            operands.push(self.items(args.positional.get(position).copied().unwrap_or(Arg::Absent))?);
        }
        operands.push(self.named_dict(args)?);
        Ok(self.computed(signature, operands))
    }

    fn computed(
        &mut self,
        signature: &'static Signature,
        operands: impl IntoIterator<Item = impl Into<Operand>>,
    ) -> StepId {
        let step = self.draft.compute(signature.function, operands);
        self.draft.amend(step, |node| node.signature = Some(signature));
        step
    }

    /// The function of this name, on operands that are ready.
    pub(super) fn typed(&mut self, name: &str, operands: impl IntoIterator<Item = Operand>) -> StepId {
        match signature(name) {
            Some(signature) => self.computed(signature, operands),
            None => self.draft.stop(&format!("the library has no `{name}`; this is a bug in Bactrian")),
        }
    }

    fn library_value(&mut self, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        match self.library_function(name, args)? {
            Some(term) => self.expect_value(term),
            None => Ok(self.typed(name, [])),
        }
    }

    /// `math.pi` or `string.digits`
    pub(super) fn constant(&mut self, constant: &'static Signature) -> StepId {
        match &constant.value {
            Some(value) => self.draft.step(value.clone()),
            None => self.computed(constant, [] as [StepId; 0]),
        }
    }

    /// Bytes have no literal in a plan's steps, and nor has an integer beyond 64 bits.
    pub(super) fn bytes_literal(&mut self, bytes: &ast::ExprBytesLiteral) -> StepId {
        self.typed("bytes.fromhex", [text(&hex::encode(Vec::from_iter(bytes.value.bytes()))).into()])
    }

    pub(super) fn large_literal(&mut self, digits: &ast::Int, is_negated: bool) -> StepId {
        let digits = format!("{}{digits}", if is_negated { "-" } else { "" });
        self.typed("int", [text(&digits).into(), Literal::Int(0).into()])
    }

    fn pretty_print(&mut self, name: &str, args: &Arguments<'a>, prelude: &mut Vec<StepId>) -> Result<StepId> {
        let [value] = self.take(name, "object", &Arguments { named: vec![], ..args.clone() })?;
        let mut args = Arguments { positional: vec![value], ..args.clone() };
        if name == "pprint.pp" && args.named.iter().all(|(name, _)| *name != "sort_dicts") {
            args.named.push(("sort_dicts", Arg::Held(self.draft.hold(Literal::Bool(false), prelude))));
        }
        let shown = self.library_value("pprint.pformat", &args)?;
        let line =
            self.draft.compute(Function::Line, [Literal::None.into(), Literal::None.into(), Operand::Step(shown)]);
        Ok(self.draft.add(Step::Print(line)))
    }

    /// `json.dumps`, if its `default` is a function other than `str`. That is called first, on each value that needs it.
    fn dumps_with_function(&mut self, args: &Arguments<'a>) -> Result<Option<StepId>> {
        let Some(&(_, function @ Arg::Written(expr))) = args.named.iter().find(|(name, _)| *name == "default") else {
            return Ok(None);
        };
        let Some(dumps) = signature("json.dumps").filter(|_| !expr.is_none_literal_expr()) else { return Ok(None) };
        if self.names(expr, &["str"])? {
            return Ok(None);
        }
        let list = "obj, *, indent=, separators=, sort_keys=, ensure_ascii=, default=, allow_nan=";
        let (given, mut prelude, mut held) = (self.take::<7>("dumps", list, args)?, vec![], vec![]);
        for (parameter, arg) in dumps.parameters.iter().zip(given) {
            let operand = match arg {
                _ if arg.is_absent() || parameter.name == "default" => {
                    self.draft.step(parameter.default.clone().unwrap_or(Literal::None))
                }
                _ => self.argument_or_proxy(arg, |proxy| matches!(proxy, Proxy::Collection(_)))?,
            };
            held.push(Operand::Var(self.draft.hold(operand, &mut prelude)));
        }
        let values = self.draft.compute(Function::Unserializable, held.clone());
        let mut values = self.each_of(values);
        let value = self.hold_item(&mut values);
        let replacement = self.call_on(function, &[value], args.site)?;
        held.splice(5..6, [self.gather(values, replacement.into()).into()]);
        let step = self.computed(dumps, held);
        Ok(Some(self.draft.after(prelude, step)))
    }

    /// Takes a CSV dialect out of the arguments. `own` are the keywords that are no part of it.
    pub(super) fn dialect(&mut self, dialect: Arg<'a>, own: &[&str], args: &Arguments<'a>) -> Result<StepId> {
        let mut options = args.only([dialect].into_iter().filter(|arg| !arg.is_absent()));
        options.named.extend(args.named.iter().filter(|(name, _)| !own.contains(name)));
        self.library_value("_dialect", &options)
    }

    /// The lines and the dialect, and for a `DictReader` its `fieldnames`, `restkey` and `restval`.
    pub(super) fn reader_operands(
        &mut self,
        name: &str,
        args: &Arguments<'a>,
        prelude: &mut Vec<StepId>,
    ) -> Result<Vec<Var>> {
        let own: &[_] =
            if name == "csv.reader" { &["dialect"] } else { &["f", "fieldnames", "restkey", "restval", "dialect"] };
        let mut ours = args.clone();
        ours.named.retain(|(name, _)| own.contains(name));
        let (lines, dialect, more) = if name == "csv.reader" {
            let [lines, dialect] = self.take(name, "iterable, dialect=", &ours)?;
            (lines, dialect, vec![])
        } else {
            let [lines, names, rest, missing, dialect] =
                self.take(name, "f, fieldnames=, restkey=, restval=, dialect=", &ours)?;
            (lines, dialect, vec![names, rest, missing])
        };
        let mut operands = vec![self.items(lines)?, self.dialect(dialect, own, args)?];
        for arg in more {
            operands.push(self.argument(arg)?);
        }
        Ok(operands.into_iter().map(|operand| self.draft.hold(operand, prelude)).collect())
    }

    pub(super) fn read_rows(&mut self, args: &Arguments<'a>, operands: &[Var]) -> Result<Term<'a>> {
        let name = match operands {
            [_, _, _, ..] => "_dict_reader",
            _ if args.named.iter().any(|(name, _)| *name == "quoting") => "_numeric_reader",
            _ => "_reader",
        };
        Ok(Term::Proxy(self.typed(name, operands.iter().map(|&var| var.into())), Proxy::Iterator))
    }
}

impl<'a> Arguments<'a> {
    /// Other arguments, at the same call.
    fn only(&self, positional: impl IntoIterator<Item = Arg<'a>>) -> Self {
        Self { positional: positional.into_iter().collect(), named: vec![], mappings: vec![], ..self.clone() }
    }
}

impl Static<'_> {
    /// Whether it is a value of the library's, such as `calendar.month_name`.
    pub(super) fn is_constant(&self) -> bool {
        matches!(self, Self::Named(name) if signature(name).is_some_and(|found| found.constant))
    }
}
