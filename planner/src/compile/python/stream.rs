//! The library's objects that change: a buffer, a CSV writer, and a hash that is fed in parts.
//!
//! Each lives in the variable that it is assigned to, and is used only through that name. So a change is an ordinary
//! update of that variable, with no label rule of its own.

use bactrian_graph::module::Csv;
use bactrian_graph::{Function, Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::names::Meaning;
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    /// `io.StringIO()`: a dict of its text and its `newline`. It also has each of its writers, under the number of that
    /// writer's variable, so that none outlives the buffer.
    Buffer,
    /// A CSV writer into this buffer, or else into the answer. Only the latter holds its own options.
    Writer(Option<Var>),
    Hash,
}

const TEXT: &str = "text";
const NEWLINE: &str = "newline";

impl Stream {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Buffer => "a `StringIO`",
            Self::Writer(_) => "a CSV writer",
            Self::Hash => "a hash that is updated",
        }
    }
}

fn is_number(expr: &Expr, number: u64) -> bool {
    expr.as_number_literal_expr().and_then(|literal| literal.value.as_int()?.as_u64()) == Some(number)
}

impl<'a> Compiler<'a> {
    /// The variable that the expression names, and what that stands for.
    pub(super) fn named_holding(&mut self, expr: &'a Expr) -> Result<Option<(Var, Proxy)>> {
        let Expr::Name(name) = expr else { return Ok(None) };
        Ok(match self.at(expr.range(), |c| c.look_up(&name.id))? {
            Meaning::Variable(var) => self.holding(var).map(|proxy| (var, proxy)),
            Meaning::Static(_) => None,
        })
    }

    /// The library's name for what the expression calls, and the arguments.
    pub(super) fn library_callee(&mut self, expr: &'a Expr) -> Result<Option<(String, Arguments<'a>)>> {
        let Expr::Call(call) = expr else { return Ok(None) };
        match self.resolve(&call.func)? {
            Some(Static::Named(name)) if !self.is_tool(&name) => Ok(Some((name, self.arguments(call)?))),
            _ => Ok(None),
        }
    }

    pub(super) fn refuse_stream<T>(&self, stream: Stream) -> Result<T> {
        let help = match stream {
            Stream::Buffer => "Call its `write` or `getvalue`, or give it to `csv.writer` or to `print` as `file`.",
            Stream::Writer(_) => "Call its `writerow`, `writerows` or `writeheader`.",
            Stream::Hash => "Call its `update`, `hexdigest` or `digest`.",
        };
        self.refuse(format!("{} cannot be passed on, or used in this way", stream.describe()), help)
    }

    /// `target = value`, if that makes one of these objects or changes a setting of the library.
    pub(super) fn stream_assignment(&mut self, target: &'a Expr, value: &'a Expr) -> Result<Option<StepId>> {
        let name = match target {
            Expr::Name(name) => name.id.as_str(),
            Expr::Attribute(field) if field.attr.as_str() == "fieldnames" => return self.rename_fields(field, value),
            // A `Decimal` always has this precision.
            Expr::Attribute(field) if field.attr.as_str() == "prec" && is_number(value, 28) => {
                let is_context =
                    self.library_callee(&field.value)?.is_some_and(|(name, _)| name == "decimal.getcontext");
                return Ok(is_context.then(|| self.draft.step(Literal::None)));
            }
            _ => return Ok(None),
        };
        let (Some((callee, args)), mut steps) = (self.library_callee(value)?, vec![]) else { return Ok(None) };
        let (value, stream) = match callee.as_str() {
            "io.StringIO"
                if let [Arg::Absent, newline] = self.take("StringIO", "initial_value=, newline=", &args)? =>
            {
                (self.new_buffer(newline)?, Stream::Buffer)
            }
            "csv.writer" | "csv.DictWriter" => {
                let (options, buffer) = self.at(value.range(), |c| c.writer(&callee, &args))?;
                let Some(buffer) = buffer else {
                    return self.store_name(name, options.into(), Some(Proxy::Stream(Stream::Writer(None)))).map(Some);
                };
                let key = Literal::Int(self.bind(name).0.into());
                steps.push(self.draft.update(buffer, Mutation::SetItem, [Operand::Literal(key), options.into()]));
                (self.draft.step(Literal::None), Stream::Writer(Some(buffer)))
            }
            "csv.reader" | "csv.DictReader" => return self.at(value.range(), |c| c.store_reader(name, &callee, &args)),
            _ if (callee.starts_with("hashlib.") || callee == "hmac.new")
                && self.source.contains(&format!("{name}.update(")) =>
            {
                (self.value(value)?, Stream::Hash)
            }
            _ => return Ok(None),
        };
        steps.push(self.store_name(name, value.into(), Some(Proxy::Stream(stream)))?);
        Ok(Some(self.draft.block(steps)))
    }

    fn new_buffer(&mut self, newline: Arg<'a>) -> Result<StepId> {
        let newline = match newline {
            Arg::Absent => "\n",
            Arg::Written(Expr::StringLiteral(given)) if matches!(given.value.to_str(), "" | "\n") => {
                given.value.to_str()
            }
            _ => return self.unsupported("this `newline`", "Write `newline=\"\"`, or leave it out."),
        };
        Ok(self.draft.apply(Op::Dict, [TEXT, "", NEWLINE, newline].map(text)))
    }

    /// The buffer that a `file` argument names, or none for `sys.stdout`.
    pub(super) fn destination(&mut self, file: Arg<'a>) -> Result<Option<Var>> {
        if let Some(expr) = file.written() {
            if let Some((buffer, Proxy::Stream(Stream::Buffer))) = self.named_holding(expr)? {
                return Ok(Some(buffer));
            } else if self.names(expr, &["sys.stdout"])? {
                return Ok(None);
            }
        }
        self.unsupported("writing to this", "Write `out = io.StringIO()` first, and take `out.getvalue()` at the end.")
    }

    /// Adds a string to a buffer, or else to the answer.
    pub(super) fn write_to(&mut self, buffer: Option<Var>, more: impl Into<Operand>) -> StepId {
        let Some(var) = buffer else {
            let line = self.draft.compute(Function::Line, [text("").into(), text("").into(), more.into()]);
            return self.draft.add(Step::Print(line));
        };
        let (path, args) = (self.draft.steps([text(TEXT)]), vec![self.draft.step(more)]);
        self.draft.add(Step::Update { var, path, mutation: Mutation::AddAssign { shared: false }, args })
    }

    /// The same as `write` does it, which takes only a string and gives its length.
    pub(super) fn write_counted(&mut self, buffer: Option<Var>, more: StepId) -> StepId {
        let (more, mut steps) = (self.draft.apply(Op::Add, [Operand::from(text("")), more.into()]), vec![]);
        let more = self.draft.hold(more, &mut steps);
        steps.push(self.write_to(buffer, more));
        let length = self.draft.apply(Op::Len, [more]);
        self.draft.after(steps, length)
    }

    /// A new writer's options, and its buffer.
    fn writer(&mut self, class: &str, args: &Arguments<'a>) -> Result<(StepId, Option<Var>)> {
        let own = ["f", "fieldnames", "restval", "extrasaction", "dialect"];
        let mut ours = args.clone();
        ours.named.retain(|(name, _)| own.contains(name));
        let [file, names, missing, extras, dialect] = if class == "csv.writer" {
            let [file, dialect] = self.take(class, "csvfile, dialect=", &ours)?;
            [file, Arg::Absent, Arg::Absent, Arg::Absent, dialect]
        } else {
            self.take(class, "f, fieldnames, restval=, extrasaction=, dialect=", &ours)?
        };
        let buffer = self.destination(file)?;
        let operands = [
            self.dialect(dialect, &own, args)?,
            self.items(names)?,
            self.argument_or(missing, text(""))?,
            self.argument_or(extras, text("raise"))?,
        ];
        Ok((self.draft.compute(Function::Csv(Csv::Writer), operands), buffer))
    }

    /// `receiver.name(args)`, if the receiver is one of these objects.
    pub(super) fn stream_method(
        &mut self,
        receiver: &'a Expr,
        name: &str,
        args: &Arguments<'a>,
    ) -> Result<Option<Term<'a>>> {
        let step = match self.named_holding(receiver)? {
            Some((var, Proxy::Stream(Stream::Buffer))) => self.buffer_method(receiver, var, name, args)?,
            Some((var, Proxy::Stream(Stream::Writer(buffer)))) => {
                let mut options = self.draft.step(var);
                if let Some(buffer) = buffer {
                    if self.holding(buffer) != Some(Proxy::Stream(Stream::Buffer)) {
                        return self
                            .refuse("this writer's buffer has been read or replaced", "Make a new buffer and writer.");
                    }
                    let key = Literal::Int(var.0.into());
                    options = self.draft.apply(Op::Get, [Operand::Var(buffer), key.into(), options.into()]);
                }
                self.writer_method(options, buffer, name, args)?
            }
            Some((var, Proxy::Stream(Stream::Hash))) if name == "update" => {
                let [more] = self.take(name, "data", args)?;
                let operands = [Operand::Var(var), self.argument(more)?.into()];
                let longer = self.typed("_update", operands);
                self.draft.assign(var, longer)
            }
            Some((var, Proxy::Stream(Stream::Hash))) => return self.method(Arg::Held(var), name, args).map(Some),
            Some((var, Proxy::Stored)) if name == "readline" => {
                self.take::<0>(name, "", args)?;
                let line = self.draft.update(var, Mutation::Pop, [var; 0]);
                self.draft.branch(var, line, text(""))
            }
            Some((_, Proxy::Stored)) => return self.read_lines(receiver, name, args),
            _ => match self.library_callee(receiver)? {
                Some((class, given)) if matches!(&*class, "csv.writer" | "csv.DictWriter") => {
                    let (options, buffer) = self.writer(&class, &given)?;
                    self.writer_method(options, buffer, name, args)?
                }
                Some((class, _)) if class == "io.StringIO" => return self.read_lines(receiver, name, args),
                _ => return Ok(None),
            },
        };
        Ok(Some(Term::Value(step)))
    }

    /// `read` or `readlines` of a `StringIO` that was given its text, which is an iterator of lines.
    fn read_lines(&mut self, lines: &'a Expr, name: &str, args: &Arguments<'a>) -> Result<Option<Term<'a>>> {
        if matches!(name, "getvalue" | "seek" | "write") {
            let message = format!("a `StringIO` that is being read has no `{name}` in a plan");
            return self.refuse(message, "Keep the text in a variable, and make a new `StringIO` of it each time.");
        } else if !matches!(name, "read" | "readlines") {
            return Ok(None);
        }
        self.take::<0>(name, "", args)?;
        let lines = self.items(lines.into())?;
        let step = if name == "read" { self.joined_lines(lines) } else { self.draft.apply(Op::Chain, [lines]) };
        Ok(Some(Term::Value(step)))
    }

    pub(super) fn joined_lines(&mut self, lines: StepId) -> StepId {
        self.typed(".join", [text("").into(), lines.into()])
    }

    fn buffer_method(&mut self, receiver: &'a Expr, buffer: Var, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let part = |c: &mut Self, key| c.draft.apply(Op::Index, [Operand::Var(buffer), text(key).into()]);
        Ok(match (name, &*args.positional, receiver) {
            ("getvalue", [], _) => {
                let whole = part(self, TEXT);
                self.typed("str", [whole.into()])
            }
            ("close" | "flush", [], _) => self.draft.step(Literal::None),
            ("write", &[more], _) => self.argument(more).map(|more| self.write_counted(Some(buffer), more))?,
            ("writelines", &[lines], _) => {
                let more = self.items(lines).map(|lines| self.joined_lines(lines))?;
                self.write_to(Some(buffer), more)
            }
            // From here on it is read.
            ("seek", [Arg::Written(place)], Expr::Name(variable)) if is_number(place, 0) => {
                let operands = [part(self, TEXT).into(), part(self, NEWLINE).into()];
                let lines = self.typed("io.StringIO", operands);
                let (lines, proxy) = self.storable(receiver, Term::Proxy(lines, Proxy::Iterator))?;
                if self.bind(&variable.id) != buffer {
                    return self.refuse_stream(Stream::Buffer);
                }
                self.store_name(&variable.id, lines.into(), proxy)?
            }
            _ => return self.refuse_stream(Stream::Buffer),
        })
    }

    fn writer_method(
        &mut self,
        options: StepId,
        buffer: Option<Var>,
        name: &str,
        args: &Arguments<'a>,
    ) -> Result<StepId> {
        let (row_of, mut steps) = (Function::Csv(Csv::WriteRow), vec![]);
        let options = Operand::Var(self.draft.hold(options, &mut steps));
        let last = match (name, &*args.positional) {
            ("writeheader", []) => {
                let header = self.draft.compute(Function::Csv(Csv::WriteHeader), [options]);
                self.write_counted(buffer, header)
            }
            ("writerow", &[row]) => {
                let line = self.items(row).map(|row| self.draft.compute(row_of, [options, row.into()]))?;
                self.write_counted(buffer, line)
            }
            ("writerows", &[rows]) => {
                let rows = self.each(rows)?;
                let line = self.draft.compute(row_of, [options, rows.item()]);
                let write = self.write_to(buffer, line);
                steps.push(self.around(rows, write));
                self.draft.step(Literal::None)
            }
            _ => return self.refuse_stream(Stream::Writer(buffer)),
        };
        Ok(self.draft.after(steps, last))
    }
}
