//! Calls of a plan's own functions. Each function is a `Scope`, lowered when it is first called.
//!
//! It is lowered once more for each different function or kind of iterator that it is given.

use bactrian_graph::{Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::Expr;
use ruff_python_ast::visitor::Visitor;
use ruff_text_size::{Ranged, TextRange};

use super::arguments::{Arg, Arguments, Parameter};
use super::definition::{Body, Definition, Given, Instance, Preset, State};
use super::names::{Assigned, Kind};
use super::spread::{Spread, Surplus};
use super::{Compiler, Context, Proxy, Static, Term, prelude};
use crate::compile::alias::YIELDED;
use crate::compile::draft::{Operand, Origin};
use crate::compile::error::Result;

/// The parameters of the prelude that take a function, even one that looks like a field, as `d.get` does.
const TAKE_FUNCTIONS: &[&str] = &["key", "func", "function", "predicate"];

#[expect(clippy::indexing_slicing, reason = "definitions are never removed")]
impl<'a> Compiler<'a> {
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
}
