//! Lowers Python to steps. Nothing outside this module knows the parser.
//!
//! Lowering uses no types: each name, method and call resolves by its spelling alone.

mod arguments;
mod assignment;
mod builtin;
mod call;
mod canonical;
mod class;
mod clock;
mod collections;
mod definition;
mod exit;
mod explore;
mod expression;
mod field_type;
mod import;
mod input;
mod inspection;
mod iteration;
mod library;
mod look;
mod method;
mod names;
mod operator;
mod output;
mod part;
mod statement;
mod syntax;

use std::collections::HashMap;
use std::rc::Rc;

use bactrian_graph::{Input, StepId, Var};
use ruff_text_size::{TextRange, TextSize};

use crate::compile::Variable;
use crate::compile::draft::Draft;
use crate::compile::error::{CompileError, Result, refuse};
use crate::compile::types::ToolTypes;
pub(crate) use output::Declared;
pub use output::Output;
pub(crate) use part::Rerouted;

pub(crate) struct Lowered {
    pub draft: Draft,
    pub root: StepId,
    pub imports: Vec<(String, Var)>,
    pub inputs: Vec<Input>,
    pub declared: Declared,
    pub globals: Vec<Var>,
    pub canonical: String,
}

pub(crate) fn lower(
    source: &str,
    tools: &ToolTypes,
    earlier: &[Variable],
    deepest: usize,
    rerouted: &Rerouted,
) -> Result<Lowered> {
    let syntax = syntax::parse(source, deepest)?;
    let mut compiler = Compiler {
        draft: Draft::new(source.len(), deepest * 2),
        source,
        tools,
        call_ends: &syntax.call_ends,
        frames: vec![names::Frame::default()],
        frame: 0,
        definitions: vec![],
        collections: HashMap::new(),
        rerouted,
        parts: vec![],
        declared: Declared::of(&syntax.body),
        context: Context::default(),
        room: deepest * 2,
    };
    let imports = compiler.declare_module(earlier, &syntax.body);
    let (statements, inputs) = compiler.module_body(&syntax.body)?;
    let root = compiler.whole_plan(statements);
    let globals = compiler.locals();
    compiler.check_unused_functions()?;
    compiler.draft.check_bounds()?;
    Ok(Lowered {
        draft: compiler.draft,
        root,
        imports,
        inputs,
        declared: compiler.declared,
        globals,
        canonical: canonical::text(&syntax.body, source),
    })
}

struct Compiler<'a> {
    draft: Draft,
    source: &'a str,
    tools: &'a ToolTypes<'a>,
    call_ends: &'a [TextSize],
    /// Every scope of names so far. They are kept because a function's body is lowered when it is first called.
    frames: Vec<names::Frame<'a>>,
    frame: usize,
    definitions: Vec<definition::Definition<'a>>,
    /// Whether each variable met so far holds a `defaultdict` or a `Counter`.
    collections: HashMap<Var, Option<collections::Collection>>,
    rerouted: &'a Rerouted,
    /// The names that now stand for a part of another variable, within the current function.
    parts: Vec<part::Part>,
    declared: Declared,
    context: Context,
    /// How much deeper lowering may recurse.
    room: usize,
}

/// What stands around the code being lowered, within its function.
#[derive(Clone, Copy, Default)]
struct Context {
    in_function: bool,
    in_try: bool,
    /// Whether a bare `except` would catch `SystemExit`.
    catches_exit: bool,
    in_loop: bool,
    /// What a `break` must set, for the loop's `else`.
    broke: Option<Var>,
    /// What a bare `raise` raises.
    caught: Option<Var>,
}

/// What an expression stands for.
enum Term<'a> {
    Value(StepId),
    /// A list or a dict here but something else in CPython, so it may stand only where the two cannot be told apart.
    Proxy(StepId, Proxy),
    Static(Static<'a>),
}

#[derive(Clone, Copy, PartialEq)]
enum Proxy {
    Generator,
    Iterator,
    Range,
    View,
    Collection(collections::Collection),
}

/// What exists only while the plan is compiled.
#[derive(Clone)]
enum Static<'a> {
    /// A module whose members are named without it, as `date` is.
    Module(&'static str),
    /// A tool, a server, a built-in, or something in the library, by its dotted name.
    Named(String),
    /// An index into `definitions`.
    Function(usize),
    NamedType(Rc<class::NamedType<'a>>),
}

impl Compiler<'_> {
    /// Lowers a piece of source, so that its steps and errors point at it.
    fn at<T>(&mut self, span: TextRange, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.room = self.room.checked_sub(1).ok_or_else(|| CompileError::too_deep(span))?;
        let outer = std::mem::replace(&mut self.draft.at, span);
        let lowered = lower(self)?;
        self.draft.check_bounds()?;
        self.draft.at = outer;
        self.room += 1;
        Ok(lowered)
    }

    fn within<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.context, context);
        let lowered = lower(self);
        self.context = outer;
        lowered
    }

    fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
        refuse(self.draft.at, message, help)
    }

    fn unsupported<T>(&self, what: &str, help: &str) -> Result<T> {
        self.refuse(format!("{what} is not supported in a plan"), help)
    }
}
