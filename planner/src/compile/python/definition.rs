//! Functions and lambdas. Each is a `Scope`, lowered when it is first called.
//!
//! A function is lowered once more for each different function or kind of iterator that it is given.

use bactrian_graph::{Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::arguments::{Arg, Arguments, MOST_PARAMETERS, Parameter};
use super::names::{Assigned, Kind};
use super::spread::{Spread, Surplus};
use super::{Compiler, Context, Proxy, Static, Term, prelude};
use crate::compile::alias::YIELDED;
use crate::compile::draft::{Operand, Origin};
use crate::compile::error::Result;

/// The parameters of the prelude that take a function, even one that looks like a field, as `d.get` does.
const TAKE_FUNCTIONS: &[&str] = &["key", "func", "function", "predicate"];

#[derive(Clone)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub span: TextRange,
    frame: usize,
    /// All but `*args` and `**kwargs`.
    parameters: Vec<Formal<'a>>,
    /// The parameters, as they are written.
    written: Option<&'a ast::Parameters>,
    body: Body<'a>,
    /// The class of which it is a method, as an index into `classes`.
    pub class: Option<usize>,
    /// Whether it gives its first parameter, which is how `__init__` hands back what it has built.
    pub gives_self: bool,
    /// The dict of its results, under `functools.cache`.
    cache: Option<Var>,
    pub instances: Vec<Instance<'a>>,
}

#[derive(Clone)]
struct Formal<'a> {
    name: &'a str,
    is_positional: bool,
    default: Option<Preset<'a>>,
}

#[derive(Clone)]
enum Preset<'a> {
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
enum Body<'a> {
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
    fn variadic(&self) -> [Option<&'a str>; 2] {
        let both = self.written.map_or([None; 2], |list| [list.vararg.as_deref(), list.kwarg.as_deref()]);
        both.map(|parameter| parameter.map(|parameter| parameter.name.as_str()))
    }

    fn names(&self) -> Vec<&'a str> {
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

    pub(super) fn invoke(&mut self, index: usize, args: &Arguments<'a>) -> Result<Term<'a>> {
        let definition = self.definitions[index].clone();
        let wanted = definition.parameters.iter().map(|formal| Parameter {
            name: formal.name,
            required: formal.default.is_none(),
            positional: formal.is_positional,
        });
        let (wanted, [takes_positional, takes_named]) =
            (Vec::from_iter(wanted), definition.variadic().map(|it| it.is_some()));
        let (name, is_prelude) = (prelude::public_name(definition.name), self.is_prelude(definition.frame));
        let surplus = Surplus { takes_positional, takes_named, are_iterated: is_prelude, is_model: false };
        let Spread { mut steps, args, rest } = self.spread(&name, &wanted, surplus, args)?;
        let bound = self.bind_arguments(&name, &wanted, &args)?;

        let (mut given, mut operands, mut lazy) = (vec![], vec![], vec![]);
        for (formal, mut arg) in definition.parameters.iter().zip(bound) {
            let wants_function = is_prelude && TAKE_FUNCTIONS.contains(&formal.name);
            if wants_function && arg.is_none() && formal.default.is_some() {
                arg = Arg::Absent;
            }
            let (what, operand) = match (arg, formal.default.clone()) {
                (Arg::Absent, Some(Preset::Function(function))) => (Given::Static(function), None),
                (Arg::Maybe { .. }, Some(Preset::Function(_))) => {
                    return self.refuse(
                        format!("`{}` is a function, and cannot come from `*` or `**`", formal.name),
                        "Name it in the call.",
                    );
                }
                (Arg::Absent | Arg::Maybe { .. }, Some(Preset::Value(default))) => {
                    (Given::Value(None), Some(self.argument_or(arg, default)?))
                }
                (Arg::Class(class), _) => (Given::Static(Static::NamedType(self.classes[class].clone())), None),
                (Arg::Written(expr), _) if let Some(function) = self.as_function(expr)? => {
                    (Given::Static(function), None)
                }
                (Arg::Written(expr), _) if wants_function && expr.is_attribute_expr() => {
                    (Given::Static(Static::Callable(expr, self.frame)), None)
                }
                (Arg::Written(expr), _) => {
                    let term = self.term(expr)?;
                    lazy.extend(term.lazy_step());
                    let (step, proxy) = self.at(expr.range(), |c| c.storable(expr, term))?;
                    (Given::Value(proxy.filter(|proxy| !matches!(proxy, Proxy::Collection(_)))), Some(step))
                }
                _ => (Given::Value(None), Some(self.argument(arg)?)),
            };
            given.push(what);
            operands.extend(operand);
        }
        for rest in rest.into_iter().flatten() {
            given.push(Given::Value(None));
            operands.push(self.draft.step(rest));
        }
        steps.extend(self.draft.as_written(&mut operands));
        let (scope, result) = self.instance(index, given)?;
        let step = self.draft.add(Step::Invoke { site: args.site, scope, args: operands });
        self.note_call(step, scope, lazy, result.is_some());
        let step = self.draft.after(steps, step);
        Ok(result.map_or(Term::Value(step), |proxy| Term::Proxy(step, proxy)))
    }

    /// The function's scope, for arguments that are all plain values.
    pub(super) fn scope(&mut self, index: usize) -> Result<StepId> {
        let given = vec![Given::Value(None); self.definitions[index].names().len()];
        self.instance(index, given).map(|(scope, _)| scope)
    }

    fn instance(&mut self, index: usize, given: Vec<Given<'a>>) -> Result<(StepId, Option<Proxy>)> {
        let instances = &mut self.definitions[index].instances;
        let position = instances.iter().position(|instance| instance.given == given).unwrap_or(instances.len());
        if position == instances.len() {
            instances.push(Instance { given, state: State::Waiting });
        }
        self.draft.spend(position);
        match self.definitions[index].instances[position].state {
            State::Lowered(scope, result) => Ok((scope, result)),
            State::Lowering => self.unroll(index, position),
            State::Waiting => {
                self.set_state(index, position, State::Lowering);
                let (scope, result) = self.lower_instance(index, position, false)?;
                self.set_state(index, position, State::Lowered(scope, result));
                Ok((scope, result))
            }
        }
    }

    pub(super) fn set_state(&mut self, index: usize, position: usize, state: State) {
        self.definitions[index].instances[position].state = state;
    }

    pub(super) fn lower_instance(
        &mut self,
        index: usize,
        position: usize,
        is_guarded: bool,
    ) -> Result<(StepId, Option<Proxy>)> {
        let definition = self.definitions[index].clone();
        let (parts, origin, results) =
            (std::mem::take(&mut self.parts), self.draft.origin, std::mem::take(&mut self.results));
        let context = Context { in_function: true, function: Some(index), ..Context::default() };
        self.draft.origin = Origin { is_guarded, ..origin };
        let lower =
            |c: &mut Self| c.at(definition.span, |c| c.lower_body(&definition, &definition.instances[position].given));
        let lowered = self.in_frame(definition.frame, |c| c.within(context, lower))?;
        (self.parts, self.draft.origin, self.results) = (parts, origin, results);
        self.scopes.push((definition.span, lowered.0));
        Ok(lowered)
    }

    fn lower_body(&mut self, definition: &Definition<'a>, given: &[Given<'a>]) -> Result<(StepId, Option<Proxy>)> {
        let first_own = self.draft.next_variable();
        let mut assigned = Assigned::by(|names| match definition.body {
            Body::Statements(body) => names.visit_body(body),
            Body::Expression(body) => names.visit_expr(body),
        });
        for (name, given) in definition.names().into_iter().zip(given) {
            match given {
                Given::Static(_) if assigned.contains(&name) => {
                    return self.refuse(
                        format!("`{name}` is given a function, so it cannot be assigned"),
                        "Use another name.",
                    );
                }
                Given::Static(_) => {}
                Given::Value(_) => assigned.push(name),
            }
        }
        self.open(Kind::Function(definition.span), assigned);
        let (mut parameters, mut steps) = (vec![], vec![]);
        for (name, given) in definition.names().into_iter().zip(given) {
            match given {
                Given::Static(meaning) => self.import_as(name, meaning.clone())?,
                Given::Value(proxy) => {
                    let parameter = self.bind(name);
                    self.note_holding(parameter, *proxy);
                    self.proxy_parameters.extend(proxy.map(|_| parameter));
                    parameters.push(parameter);
                }
            }
        }
        if definition.is_generator() {
            let (list, empty) = (self.draft.variable(YIELDED), self.draft.empty(Op::List));
            steps.push(self.draft.assign(list, empty));
            self.context.yielded = Some(list);
        }
        self.context.given_back =
            self.context.yielded.or(parameters.first().copied().filter(|_| definition.gives_self));
        let last = match definition.body {
            Body::Statements(body) => {
                steps.extend(self.statements(body)?);
                self.context.given_back.map_or(Literal::None.into(), Operand::Var)
            }
            Body::Expression(body) => self.result(body)?.into(),
        };
        let mut body = self.draft.after(steps, last);
        let result = if self.context.yielded.is_some() { Some(Proxy::Generator) } else { self.kind_of_results()? };
        if let Some(cache) = definition.cache {
            if result.is_some() || given.iter().any(|given| *given != Given::Value(None)) {
                return self.refuse("a cached function takes and gives only plain values", "Leave out the decorator.");
            }
            body = self.cached(cache, &parameters, body);
        }
        let locals = self.locals();
        self.close();
        Ok((self.draft.scope(parameters, locals, first_own, body), result))
    }

    /// Runs the body only for arguments that are not in the cache.
    fn cached(&mut self, cache: Var, parameters: &[Var], body: StepId) -> StepId {
        let (key, mut steps, mut first) = (self.draft.apply(Op::Tuple, parameters.to_vec()), vec![], vec![]);
        let key = self.draft.hold(key, &mut steps);
        let result = self.draft.add(Step::Scope { parameters: vec![], locals: vec![], body });
        let result = self.draft.hold(result, &mut first);
        first.push(self.draft.update(cache, Mutation::SetItem, [key, result]));
        let (first, is_known) = (self.draft.block(first), self.draft.apply(Op::In, [key, cache]));
        steps.push(self.draft.branch(is_known, Literal::None, first));
        let known = self.draft.apply(Op::Index, [cache, key]);
        self.draft.after(steps, known)
    }

    /// What a function gives back.
    pub(super) fn result(&mut self, expr: &'a Expr) -> Result<StepId> {
        let (step, proxy) = match self.term(expr)? {
            Term::Proxy(step, Proxy::Stored) => (self.take_all(step), Some(Proxy::Generator)),
            Term::Proxy(step, Proxy::Iterator) => (step, Some(Proxy::Generator)),
            Term::Proxy(step, proxy) if !matches!(proxy, Proxy::Collection(_)) => (step, Some(proxy)),
            term => (self.at(expr.range(), |c| c.value_of(expr, term))?, None),
        };
        self.results.push(proxy);
        Ok(step)
    }

    fn kind_of_results(&self) -> Result<Option<Proxy>> {
        match self.results.split_first() {
            Some((first, rest)) if rest.iter().any(|other| other != first) => {
                let message = "this function gives an iterator, a range or a view, and also something else";
                self.refuse(message, "Return a list: wrap it in `list(...)`.")
            }
            all => Ok(all.and_then(|(first, _)| *first)),
        }
    }

    /// The scopes that a function has been lowered to.
    pub(super) fn scopes_of(&self, function: Option<TextRange>) -> Vec<StepId> {
        self.scopes.iter().filter(|(span, _)| Some(*span) == function).map(|(_, scope)| *scope).collect()
    }

    pub(super) fn parameters_of(&self, scope: StepId) -> Vec<Var> {
        if let Step::Scope { parameters, .. } = &self.draft[scope].step { parameters.clone() } else { vec![] }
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
