//! The modules that move values about or call functions, such as `itertools` and `heapq`.
//!
//! They are written in the plan language, in `prelude.plan`, and lowered with the plan that uses them. So each item
//! keeps its own label, where a function of the library would give every item the labels of all.

use std::sync::LazyLock;

use bactrian_graph::{Function, Op, StepId};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::syntax::{self, Syntax};
use super::{Compiler, Static, Term};
use crate::compile::error::Result;

static PRELUDE: LazyLock<Option<Syntax>> = LazyLock::new(|| syntax::parse(include_str!("prelude.plan"), 100).ok());

/// The names that the compiler lowers itself. All others of these modules are in the prelude, as `module__name`.
const LOWERED: &str = "abc.ABC abc.abstractmethod collections.OrderedDict collections.deque collections.namedtuple \
    contextlib.suppress copy.copy copy.deepcopy dataclasses.fields dataclasses.replace enum.Enum enum.IntEnum \
    enum.StrEnum enum.auto functools.cache functools.lru_cache functools.partial itertools.count \
    itertools.cycle itertools.repeat operator.attrgetter operator.methodcaller types.SimpleNamespace";

fn functions() -> impl Iterator<Item = &'static ruff_python_ast::StmtFunctionDef> {
    PRELUDE.iter().flat_map(|prelude| &prelude.body).filter_map(Stmt::as_function_def_stmt)
}

/// A function's name as a plan writes it.
pub(super) fn public_name(name: &str) -> String {
    if name.starts_with("__") { name.to_owned() } else { name.replace("__", ".") }
}

/// Each dotted name that is lowered or is in the prelude.
pub(super) fn names() -> &'static [String] {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let written = functions().map(|function| public_name(&function.name)).filter(|name| !name.starts_with('_'));
        written.chain(LOWERED.split_whitespace().map(String::from)).collect()
    });
    &NAMES
}

/// The modules that have any of them, some more than once.
pub(super) fn modules() -> impl Iterator<Item = &'static str> {
    names().iter().filter_map(|name| name.split('.').next())
}

/// The names directly within a module, or within a class such as `itertools.chain`.
pub(super) fn members(module: &str) -> impl Iterator<Item = &'static str> {
    names()
        .iter()
        .filter_map(move |name| name.strip_prefix(module)?.strip_prefix('.'))
        .filter(|name| !name.contains('.'))
}

impl<'a> Compiler<'a> {
    pub(super) fn call_prelude(&mut self, name: &str, args: &Arguments<'a>) -> Result<Term<'a>> {
        let (frame, name) = (self.prelude_frame(), name.replace('.', "__"));
        let index = self.in_frame(frame, |c| {
            if let Some(Static::Function(index)) = c.defined_here(&name) {
                return Ok(index);
            }
            let Some(function) = functions().find(|function| function.name.as_str() == name) else {
                return c
                    .refuse(format!("`{}` cannot be called here", public_name(&name)), "Use it as its manual shows.");
            };
            let index = c.declare_def(function, &[], &mut vec![])?;
            c.import_as(&function.name, Static::Function(index)).map(|()| index)
        })?;
        self.invoke(index, args)
    }

    /// Calls one of the prelude's own functions, for a plain value.
    pub(super) fn helper(&mut self, name: &str, args: &[Arg<'a>]) -> Result<StepId> {
        let result = self.call_prelude(name, &Arguments { positional: args.to_vec(), ..self.no_arguments() })?;
        self.expect_value(result)
    }

    /// A call of something that these modules have, if that is what the name is.
    pub(super) fn call_of_module(&mut self, name: &str, args: &Arguments<'a>) -> Result<Option<Term<'a>>> {
        if let Some(term) =
            self.new_collection(name, args)?.map_or_else(|| self.endless(name, args), |it| Ok(Some(it)))?
        {
            return Ok(Some(term));
        }
        let step = match name {
            "collections.namedtuple" => return self.named_tuple(args).map(|class| Some(Term::Static(class))),
            "copy.deepcopy" => {
                let [value] = self.take(name, "x", args)?;
                self.argument(value).map(|value| self.deep_copy(value))?
            }
            "copy.copy" => return self.call_prelude("_copy", args).map(Some),
            "dataclasses.replace" if let Some(&instance) = args.positional.first() => {
                self.replace_fields(instance, args)?
            }
            "dataclasses.fields" => {
                let [of] = self.take(name, "class_or_instance", args)?;
                self.dataclass_fields(of)?
            }
            "asdict" => {
                let [instance] = self.take(name, "obj", args)?;
                self.dump(instance, [Arg::Absent; 4])?
            }
            "vars" => {
                let [instance] = self.take(name, "object", args)?;
                self.argument(instance).map(|instance| self.attributes(instance))?
            }
            "itertools.groupby" if self.grouped != Some(self.draft.at) => {
                let help = "Write `for key, group in groupby(...)`, in a loop or a comprehension.";
                return self.refuse("a group lasts only until the next is taken", help);
            }
            // What only the prelude can write.
            "_fail" | "_stop" | "_is" | "_copy_of" => {
                let op = match name {
                    "_fail" => Op::Compute(Function::Raise),
                    "_stop" => Op::Compute(Function::Stop),
                    "_is" => Op::Compute(Function::IsInstance),
                    _ => Op::Copy,
                };
                self.positional_values(args).map(|operands| self.draft.apply(op, operands))?
            }
            _ if (name.starts_with('_') || name.contains("__")) && self.draft.origin.is_prelude => {
                return self.call_prelude(name, args).map(Some);
            }
            _ if names().iter().any(|known| known == name) => return self.call_prelude(name, args).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(Term::Value(step)))
    }

    /// The name that takes each group, if the loop is `for key, group in groupby(...)`.
    pub(super) fn group_name(&mut self, target: &'a Expr, items: &'a Expr) -> Result<Option<&'a str>> {
        let (Expr::Tuple(pair), Expr::Call(call)) = (target, items) else { return Ok(None) };
        let ([_, Expr::Name(name)], true) = (&*pair.elts, self.names(&call.func, &["itertools.groupby"])?) else {
            return Ok(None);
        };
        self.grouped = Some(call.range());
        Ok(Some(&name.id))
    }
}
