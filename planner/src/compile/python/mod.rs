//! Lowers Python to steps. Nothing outside this module knows the parser.
//!
//! Lowering uses no types. Each name, method and call resolves by its spelling, and by the classes that earlier
//! lowerings have found for it (see `learning`).

mod arguments;
mod assignment;
mod builtin;
mod call;
mod callable;
mod canonical;
mod class;
mod clock;
mod collections;
mod container;
mod definition;
mod display;
mod enumeration;
mod exception;
mod exit;
mod explore;
mod expression;
mod field_type;
mod import;
mod input;
mod inspection;
mod instance;
mod invocation;
mod iteration;
mod iterator;
mod laziness;
mod learning;
mod library;
mod look;
mod member;
mod method;
mod names;
mod operator;
mod output;
mod part;
mod pattern;
mod prelude;
mod reader;
mod recursion;
mod schema;
mod spread;
mod statement;
mod stream;
mod syntax;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use bactrian_graph::{Family, Input, Literal, Op, StepId, Var};
use indexmap::IndexSet;
use ruff_python_ast::Expr;
use ruff_text_size::{TextRange, TextSize};

use crate::compile::Variable;
use crate::compile::draft::Draft;
use crate::compile::error::{CompileError, Result, refuse};
use crate::compile::groups::Groups;
use crate::compile::types::ToolTypes;
pub(crate) use display::with_fitting_help;
pub(crate) use learning::OUTLIVES;
pub(crate) use output::Declared;
pub use output::Output;
pub(crate) use part::Rerouted;
pub(crate) use syntax::parse;

/// How often a plan is lowered to learn its classes. Each time reaches one more level of methods that call others.
const MOST_LOWERINGS: usize = 32;

pub(crate) struct Lowered {
    pub draft: Draft,
    pub root: StepId,
    pub imports: Vec<(String, Var)>,
    pub inputs: Vec<Input>,
    pub declared: Declared,
    pub globals: Vec<Var>,
    pub canonical: String,
}

/// A parsed plan, and what has been learnt of it.
pub(crate) struct Lowering<'a> {
    source: &'a str,
    syntax: &'a syntax::Syntax,
    tools: &'a ToolTypes<'a>,
    earlier: &'a [Variable],
    deepest: usize,
    learnt: learning::Learnt<'a>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        source: &'a str,
        syntax: &'a syntax::Syntax,
        tools: &'a ToolTypes<'a>,
        earlier: &'a [Variable],
        deepest: usize,
    ) -> Self {
        Self { source, syntax, tools, earlier, deepest, learnt: learning::Learnt::default() }
    }

    /// Whether a function that uses another's variables is kept as a value.
    pub fn has_closures(&self) -> bool {
        self.learnt.code.values().any(|code| code.function.is_some())
    }

    pub fn lower(&mut self, rerouted: &Rerouted) -> Result<Lowered> {
        for _ in 0..MOST_LOWERINGS {
            let mut compiler = self.compiler(rerouted.clone());
            let imports = compiler.declare_module(self.earlier, &self.syntax.body);
            let (mut statements, inputs) = compiler.module_body(&self.syntax.body)?;
            statements.splice(..0, compiler.start_hidden());
            let root = compiler.whole_plan(statements);
            let groups = Groups::new(&compiler.draft);
            let is_outdated = compiler.learn(&groups);
            if !is_outdated {
                compiler.doubt.take().map_or(Ok(()), Err)?;
                compiler.check_holdings(root)?;
                compiler.check_functions(&groups)?;
                compiler.check_laziness(&groups)?;
            }
            let mut globals = compiler.locals();
            // The next plan would take these for plain lists.
            globals.retain(|&var| matches!(compiler.holding(var), None | Some(Proxy::Collection(_))));
            if !is_outdated {
                compiler.check_unused_functions()?;
            }
            compiler.draft.check_bounds()?;
            self.learnt = compiler.learnt;
            if !is_outdated {
                let canonical = canonical::text(&self.syntax.body, self.source);
                return Ok(Lowered {
                    draft: compiler.draft,
                    root,
                    imports,
                    inputs,
                    declared: compiler.declared,
                    globals,
                    canonical,
                });
            }
        }
        Err(CompileError::too_intricate(TextRange::default()))
    }

    fn compiler(&mut self, rerouted: Rerouted) -> Compiler<'a> {
        let mut draft = Draft::new(self.source.len(), self.deepest * 2);
        draft.spare_site = (self.syntax.call_ends.len() + self.source.len()) as u32;
        Compiler {
            hidden: Hidden { serial: draft.variable("#serial"), raised: draft.variable("#raised") },
            draft,
            source: self.source,
            tools: self.tools,
            call_ends: &self.syntax.call_ends,
            frames: vec![names::Frame::default()],
            frame: 0,
            prelude: None,
            definitions: vec![],
            scopes: vec![],
            results: vec![],
            classes: vec![],
            class_spans: HashMap::new(),
            factories: IndexSet::new(),
            holdings: iterator::Holdings::default(),
            readers: HashMap::new(),
            proxy_parameters: HashSet::new(),
            laziness: laziness::Laziness::default(),
            learnt: std::mem::take(&mut self.learnt),
            probes: vec![],
            doubt: None,
            rerouted,
            declared: Declared::of(&self.syntax.body),
            parts: vec![],
            context: Context::default(),
            grouped: None,
            sent: None,
            is_unused: false,
            room: self.deepest * 2,
        }
    }
}

struct Compiler<'a> {
    draft: Draft,
    source: &'a str,
    tools: &'a ToolTypes<'a>,
    call_ends: &'a [TextSize],
    /// Every scope of names so far. They are kept because a function's body is lowered when it is first called.
    frames: Vec<names::Frame<'a>>,
    frame: usize,
    /// The frame of the prelude, once that is needed.
    prelude: Option<usize>,
    definitions: Vec<definition::Definition<'a>>,
    /// Each scope that a function has been lowered to, with the function's span.
    scopes: Vec<(TextRange, StepId)>,
    /// What each `return` of the current function has stood for.
    results: Vec<Option<Proxy>>,
    classes: Vec<Rc<class::NamedType<'a>>>,
    class_spans: HashMap<&'a str, TextRange>,
    /// The ids of the classes of `defaultdict`s.
    factories: IndexSet<String>,
    holdings: iterator::Holdings,
    readers: HashMap<Var, reader::Reader>,
    /// The parameters that are given an iterator, a range or a view.
    proxy_parameters: HashSet<Var>,
    laziness: laziness::Laziness,
    learnt: learning::Learnt<'a>,
    probes: Vec<learning::Probe>,
    /// A refusal that stands unless more is learnt.
    doubt: Option<CompileError>,
    hidden: Hidden,
    rerouted: Rerouted,
    /// The names that now stand for a part of another variable, within the current function.
    parts: Vec<part::Part>,
    declared: Declared,
    context: Context,
    /// The call of `groupby` that a loop is about to go over.
    grouped: Option<TextRange>,
    /// The latest argument of a tool.
    sent: Option<TextRange>,
    /// Whether the code is only being checked, since nothing calls it.
    is_unused: bool,
    /// How much deeper lowering may recurse.
    room: usize,
}

/// The variables that a plan's classes need.
struct Hidden {
    /// The number of the latest instance of a plain class.
    serial: Var,
    /// Leads from each built-in exception that was raised for an instance to that instance.
    raised: Var,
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
    /// The function, as an index into `definitions`.
    function: Option<usize>,
    /// The list that `yield` adds to.
    yielded: Option<Var>,
    /// What a bare `return` gives.
    given_back: Option<Var>,
    /// Where a `return` leaves its value while a `finally` runs.
    finally: Option<Var>,
    /// Whether a `break` or a `continue` must pass that `finally` too.
    loop_is_past_finally: bool,
}

/// What an expression stands for.
enum Term<'a> {
    Value(StepId),
    /// A list or a dict here but something else in CPython, so it may stand only where the two cannot be told apart.
    Proxy(StepId, Proxy),
    Static(Static<'a>),
}

/// A dict from the module `collections`, which gives a value for a missing key.
#[derive(Clone, Copy, PartialEq)]
enum Collection {
    Counter,
    /// A `defaultdict`, by the place of its class's id in `factories`.
    Default(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Proxy {
    Generator,
    Iterator,
    /// An iterator that a variable holds.
    Stored,
    /// `itertools.count` or the like.
    Endless,
    Range,
    View,
    Collection(Collection),
    Stream(stream::Stream),
}

impl Proxy {
    fn is_iterator(self) -> bool {
        matches!(self, Self::Generator | Self::Iterator | Self::Stored | Self::Endless)
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Generator => "a generator",
            Self::Iterator | Self::Stored | Self::Endless => "an iterator",
            Self::Range => "a range",
            Self::View => "a view",
            Self::Stream(stream) => stream.describe(),
            Self::Collection(_) => "a `Counter` or a `defaultdict`",
        }
    }
}

impl Term<'_> {
    /// Its step, and what that stands for.
    fn parts(self) -> (Option<StepId>, Option<Proxy>) {
        match self {
            Self::Value(step) | Self::Proxy(step, Proxy::Collection(_)) => (Some(step), None),
            Self::Proxy(step, proxy) => (Some(step), Some(proxy)),
            Self::Static(_) => (None, None),
        }
    }

    /// Its step, if CPython would work out its items only as they are taken.
    fn lazy_step(&self) -> Option<StepId> {
        if let Self::Proxy(step, Proxy::Generator | Proxy::Iterator | Proxy::View) = self { Some(*step) } else { None }
    }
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
    /// What gives a function, and the frame that it is written in.
    Callable(&'a Expr, usize),
    NamedType(Rc<class::NamedType<'a>>),
    /// A class method, by its name.
    OfClass(Rc<class::NamedType<'a>>, &'a str),
}

impl<'a> Compiler<'a> {
    /// Lowers a piece of source, so that its steps and errors point at it.
    fn at<T>(&mut self, span: TextRange, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // The prelude is no part of the source, so its steps point at their caller.
        let span = if self.draft.origin.is_prelude { self.draft.at } else { span };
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

    /// Lowers code that runs only after a test of a value's class.
    fn guarded<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.draft.origin.is_guarded, true);
        let lowered = lower(self);
        self.draft.origin.is_guarded = outer;
        lowered
    }

    /// Lowers code in such a way that lowering can go on if it is refused.
    fn attempt<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (before, parts) = ((self.room, self.draft.at, self.draft.origin, self.frame), self.parts.clone());
        let lowered = lower(self);
        ((self.room, self.draft.at, self.draft.origin, self.frame), self.parts) = (before, parts);
        lowered
    }

    /// Gives the hidden variables their first values, if a class needs them.
    fn start_hidden(&mut self) -> Vec<StepId> {
        let mut steps = vec![];
        if self.classes.iter().any(|class| class.traits.family == Family::Object) {
            steps.push(self.draft.assign(self.hidden.serial, Literal::Int(0)));
        }
        if self.classes.iter().any(|class| class.error.is_some()) {
            let empty = self.draft.empty(Op::Dict);
            steps.push(self.draft.assign(self.hidden.raised, empty));
        }
        steps
    }

    fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
        refuse(self.draft.at, message, help)
    }

    fn unsupported<T>(&self, what: &str, help: &str) -> Result<T> {
        self.refuse(format!("{what} is not supported in a plan"), help)
    }
}
