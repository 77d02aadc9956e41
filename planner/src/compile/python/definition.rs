//! Functions and lambdas, as they are declared. `invocation.rs` lowers them.

use bactrian_graph::{Op, StepId, Var};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::arguments::MOST_PARAMETERS;
use super::{Compiler, Proxy, Static};
use crate::compile::draft::Operand;
use crate::compile::error::Result;

#[derive(Clone)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub span: TextRange,
    pub frame: usize,
    /// All but `*args` and `**kwargs`.
    pub parameters: Vec<Formal<'a>>,
    /// The parameters, as they are written.
    written: Option<&'a ast::Parameters>,
    pub body: Body<'a>,
    /// The class of which it is a method, as an index into `classes`.
    pub class: Option<usize>,
    /// Whether it gives its first parameter, which is how `__init__` hands back what it has built.
    pub gives_self: bool,
    /// The dict of its results, under `functools.cache`.
    pub cache: Option<Var>,
    pub instances: Vec<Instance<'a>>,
}

#[derive(Clone)]
pub(super) struct Formal<'a> {
    pub name: &'a str,
    pub is_positional: bool,
    pub default: Option<Preset<'a>>,
}

#[derive(Clone)]
pub(super) enum Preset<'a> {
    Value(Operand),
    Function(Static<'a>),
}

/// What the compiler knows of an argument.
#[derive(Clone)]
pub(super) enum Given<'a> {
    Value(Option<Proxy>),
    Static(Static<'a>),
}

impl PartialEq for Given<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(a), Self::Value(b)) => a == b,
            (Self::Static(Static::Callable(a, x)), Self::Static(Static::Callable(b, y))) => {
                std::ptr::eq(*a, *b) && x == y
            }
            (Self::Static(Static::NamedType(a)), Self::Static(Static::NamedType(b))) => std::rc::Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// A function, as it is lowered for some kinds of arguments.
#[derive(Clone)]
pub(super) struct Instance<'a> {
    pub given: Vec<Given<'a>>,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Waiting,
    Lowering,
    /// Its scope, and what its result stands for.
    Lowered(StepId, Option<Proxy>),
}

/// A parameter of a function that is on a menu.
pub(super) struct MenuParameter<'a> {
    pub name: &'a str,
    pub annotation: Option<&'a Expr>,
    pub default: Option<Operand>,
}

#[derive(Clone, Copy)]
pub(super) enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

/// Finds a `yield` of the function itself.
#[derive(Default)]
struct Yields(bool);

impl<'a> Visitor<'a> for Yields {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        if !matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_)) {
            visitor::walk_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0 |= matches!(expr, Expr::Yield(_) | Expr::YieldFrom(_));
    }
}

impl<'a> Definition<'a> {
    pub fn docstring(&self) -> &'a str {
        let Body::Statements([Stmt::Expr(first), ..]) = self.body else { return "" };
        first.value.as_string_literal_expr().map_or("", |text| text.value.to_str().trim())
    }

    /// `None` if the quarantine could not give its arguments, or take its result.
    pub fn menu_parameters(&self) -> Option<Vec<MenuParameter<'a>>> {
        let written = self.written.into_iter().flat_map(ast::Parameters::iter_non_variadic_params);
        let each = written.zip(&self.parameters).map(|(written, formal)| {
            let default = match formal.default.clone() {
                Some(Preset::Function(_)) => return None,
                Some(Preset::Value(value)) => Some(value),
                None => None,
            };
            Some(MenuParameter { name: formal.name, annotation: written.annotation(), default })
        });
        each.collect::<Option<_>>().filter(|_| self.variadic() == [None; 2] && !self.is_generator())
    }

    pub fn first_parameter(&self) -> Option<&'a str> {
        self.parameters.first().map(|formal| formal.name)
    }

    pub fn is_generator(&self) -> bool {
        let mut yields = Yields::default();
        if let Body::Statements(body) = self.body {
            yields.visit_body(body);
        }
        yields.0
    }

    /// The names of `*args` and of `**kwargs`.
    pub fn variadic(&self) -> [Option<&'a str>; 2] {
        let both = self.written.map_or([None; 2], |list| [list.vararg.as_deref(), list.kwarg.as_deref()]);
        both.map(|parameter| parameter.map(|parameter| parameter.name.as_str()))
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.parameters.iter().map(|formal| formal.name).chain(self.variadic().into_iter().flatten()).collect()
    }
}

#[expect(clippy::indexing_slicing, reason = "definitions are never removed")]
impl<'a> Compiler<'a> {
    pub(super) fn function(&mut self, function: &'a ast::StmtFunctionDef) -> Result<Option<StepId>> {
        let mut steps = vec![];
        let index = self.declare_def(function, &function.decorator_list, &mut steps)?;
        self.define(&function.name, Static::Function(index))?;
        Ok((!steps.is_empty()).then(|| self.draft.block(steps)))
    }

    /// `steps` gets what CPython evaluates at the `def`.
    pub(super) fn declare_def(
        &mut self,
        function: &'a ast::StmtFunctionDef,
        decorators: &'a [ast::Decorator],
        steps: &mut Vec<StepId>,
    ) -> Result<usize> {
        if function.is_async {
            return self.unsupported("`async`", "Write plain calls: independent ones overlap by themselves.");
        }
        if function.type_params.is_some() {
            return self.unsupported("a type parameter", "Write a plain `def`.");
        }
        let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
        annotations.chain(function.returns.as_deref()).try_for_each(|annotation| self.ignore_annotation(annotation))?;
        let index =
            self.declare_function(&function.name, Some(&function.parameters), Body::Statements(&function.body), steps)?;
        for ast::Decorator { expression, .. } in decorators {
            let name = expression.as_call_expr().map_or(expression, |call| &call.func);
            if !self.names(name, &["functools.cache", "functools.lru_cache"])? || self.definitions[index].is_generator()
            {
                let help =
                    "Write a plain `def`. To wrap it, pass it to a function that calls it, as in `retry(fetch)`.";
                return self.at(expression.range(), |c| c.unsupported("this decorator", help));
            }
            let (cache, empty) = (self.draft.variable("cache"), self.draft.empty(Op::Dict));
            steps.push(self.draft.assign(cache, empty));
            self.definitions[index].cache = Some(cache);
        }
        Ok(index)
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::ExprLambda) -> Result<Static<'a>> {
        let (mut defaults, body) = (vec![], Body::Expression(&lambda.body));
        let index = self.declare_function("lambda", lambda.parameters.as_deref(), body, &mut defaults)?;
        if !defaults.is_empty() {
            return self.unsupported("a lambda's computed default", "Use the variable in the body, or write a `def`.");
        }
        Ok(Static::Function(index))
    }

    fn declare_function(
        &mut self,
        name: &'a str,
        written: Option<&'a ast::Parameters>,
        body: Body<'a>,
        defaults: &mut Vec<StepId>,
    ) -> Result<usize> {
        let mut parameters = vec![];
        if let Some(list) = written {
            if list.len() > MOST_PARAMETERS {
                return self.refuse(format!("a function has at most {MOST_PARAMETERS} parameters"), "Take a list.");
            }
            for (position, name) in list.iter().map(|parameter| parameter.name()).enumerate() {
                if list.iter().take(position).any(|earlier| earlier.name().as_str() == name.as_str()) {
                    return self.refuse(format!("there are two parameters named `{name}`"), "Rename one.");
                }
            }
            for (position, parameter) in list.iter_non_variadic_params().enumerate() {
                let (name, is_positional) =
                    (parameter.name().as_str(), position < list.posonlyargs.len() + list.args.len());
                let default = match parameter.default() {
                    Some(default) if let Some(function) = self.as_function(default)? => {
                        Some(Preset::Function(function))
                    }
                    Some(default) => Some(Preset::Value(self.evaluate_once(name, default, defaults)?)),
                    None => None,
                };
                parameters.push(Formal { name, is_positional, default });
            }
        }
        let (span, frame, (class, gives_self, cache, instances)) = (self.draft.at, self.frame, Default::default());
        self.definitions.push(Definition {
            name,
            span,
            frame,
            parameters,
            written,
            body,
            class,
            gives_self,
            cache,
            instances,
        });
        Ok(self.definitions.len() - 1)
    }

    /// A default is evaluated once, at its `def` or its `class`.
    pub(super) fn evaluate_once(&mut self, name: &str, default: &'a Expr, steps: &mut Vec<StepId>) -> Result<Operand> {
        let value = self.value(default)?;
        if self.draft.literal(value).is_some() {
            return Ok(self.reusable(value.into(), steps));
        }
        let var = self.draft.variable(name);
        steps.push(self.draft.assign(var, value));
        Ok(var.into())
    }

    /// Refuses in a function that is never called what would be refused in one that is, but keeps none of its steps.
    ///
    /// Its parameters could be iterators, which are used in other ways than lists, so a refusal of that does not count.
    pub(super) fn check_unused_functions(&mut self) -> Result<()> {
        let (steps, variables) = (self.draft.nodes.len(), self.draft.names.len());
        self.is_unused = true;
        let mut index = 0;
        while let Some(definition) = self.definitions.get(index) {
            if definition.instances.is_empty() && definition.class.is_none() && !self.is_prelude(definition.frame) {
                self.scope(index)?;
            }
            index += 1;
        }
        self.draft.nodes.truncate(steps);
        self.draft.names.truncate(variables);
        Ok(())
    }

    /// An annotation on a variable or a function changes nothing, as long as it runs nothing.
    pub(super) fn ignore_annotation(&mut self, annotation: &'a Expr) -> Result<()> {
        let parts: Vec<&Expr> = match annotation {
            Expr::Name(_) => vec![],
            Expr::Attribute(member) => vec![&member.value],
            Expr::Subscript(generic) => vec![&generic.value, &generic.slice],
            Expr::BinOp(union) => vec![&union.left, &union.right],
            Expr::UnaryOp(sign) => vec![&sign.operand],
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => elts.iter().collect(),
            _ if annotation.is_literal_expr() => vec![],
            _ => return self.at(annotation.range(), |c| c.refuse("this is not a type", "Leave the annotation out.")),
        };
        parts.into_iter().try_for_each(|part| self.ignore_annotation(part))
    }
}
