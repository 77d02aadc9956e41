//! Functions and lambdas. Each is one `Scope`, lowered when it is first called.

use bactrian_graph::{Literal, Step, StepId, Var};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::arguments::{Arguments, MOST_PARAMETERS, Parameter};
use super::names::{Assigned, Kind};
use super::{Compiler, Context, Static};
use crate::compile::draft::Operand;
use crate::compile::error::Result;

#[derive(Clone)]
pub(super) struct Definition<'a> {
    name: &'a str,
    span: TextRange,
    frame: usize,
    /// Each parameter's name, whether it can be given by position, and its default.
    parameters: Vec<(&'a str, bool, Option<Operand>)>,
    /// The same parameters, as they are written.
    written: Option<&'a ast::Parameters>,
    body: Body<'a>,
    state: State,
}

/// A parameter of a function that is on a menu.
pub(super) struct MenuParameter<'a> {
    pub name: &'a str,
    pub annotation: Option<&'a Expr>,
    pub default: Option<Operand>,
}

impl<'a> Definition<'a> {
    pub fn docstring(&self) -> &'a str {
        let Body::Statements([Stmt::Expr(first), ..]) = self.body else { return "" };
        first.value.as_string_literal_expr().map_or("", |text| text.value.to_str().trim())
    }

    pub fn menu_parameters(&self) -> Vec<MenuParameter<'a>> {
        let written = self.written.into_iter().flat_map(ast::Parameters::iter_non_variadic_params);
        let each = written.zip(self.parameters.iter().cloned());
        each.map(|(written, (name, _, default))| MenuParameter { name, annotation: written.annotation(), default })
            .collect()
    }
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Lowering,
    Lowered(StepId),
}

#[expect(clippy::indexing_slicing, reason = "definitions are never removed")]
impl<'a> Compiler<'a> {
    pub(super) fn function(&mut self, function: &'a ast::StmtFunctionDef) -> Result<Option<StepId>> {
        if function.is_async {
            return self.unsupported("`async`", "Write plain calls: independent ones overlap by themselves.");
        }
        if !function.decorator_list.is_empty() || function.type_params.is_some() {
            return self.unsupported("a decorator or a type parameter", "Write a plain `def`.");
        }
        let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
        annotations.chain(function.returns.as_deref()).try_for_each(|annotation| self.ignore_annotation(annotation))?;
        let mut defaults = vec![];
        let body = Body::Statements(&function.body);
        let meaning = self.declare_function(&function.name, Some(&function.parameters), body, &mut defaults)?;
        self.define(&function.name, meaning)?;
        Ok((!defaults.is_empty()).then(|| self.draft.block(defaults)))
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::ExprLambda) -> Result<Static<'a>> {
        let (mut defaults, body) = (vec![], Body::Expression(&lambda.body));
        let meaning = self.declare_function("lambda", lambda.parameters.as_deref(), body, &mut defaults)?;
        if !defaults.is_empty() {
            return self.unsupported("a lambda's computed default", "Use the variable in the body, or write a `def`.");
        }
        Ok(meaning)
    }

    fn declare_function(
        &mut self,
        name: &'a str,
        list: Option<&'a ast::Parameters>,
        body: Body<'a>,
        defaults: &mut Vec<StepId>,
    ) -> Result<Static<'a>> {
        let mut parameters: Vec<(&'a str, _, _)> = vec![];
        if let Some(list) = list {
            if list.vararg.is_some() || list.kwarg.is_some() {
                return self.unsupported("`*args` or `**kwargs`", "Take a list or a dict.");
            }
            if list.len() > MOST_PARAMETERS {
                return self.refuse(format!("a function has at most {MOST_PARAMETERS} parameters"), "Take a list.");
            }
            for (position, parameter) in list.iter_non_variadic_params().enumerate() {
                let name = parameter.name().as_str();
                if parameters.iter().any(|(earlier, ..)| *earlier == name) {
                    return self.refuse(format!("there are two parameters named `{name}`"), "Rename one.");
                }
                let default = parameter.default().map(|default| self.default(name, default, defaults)).transpose()?;
                parameters.push((name, position < list.len() - list.kwonlyargs.len(), default));
            }
        }
        let (span, frame) = (self.draft.at, self.frame);
        self.definitions.push(Definition { name, span, frame, parameters, written: list, body, state: State::Waiting });
        Ok(Static::Function(self.definitions.len() - 1))
    }

    /// A default is evaluated once, at the `def`.
    fn default(&mut self, name: &str, default: &'a Expr, steps: &mut Vec<StepId>) -> Result<Operand> {
        let value = self.value(default)?;
        if self.draft.literal(value).is_some() {
            return Ok(self.reusable(value.into(), steps));
        }
        let var = self.draft.variable(name);
        steps.push(self.draft.assign(var, value));
        Ok(var.into())
    }

    pub(super) fn invoke(&mut self, index: usize, args: &Arguments<'a>) -> Result<StepId> {
        let Definition { name, parameters, .. } = self.definitions[index].clone();
        let wanted = parameters.iter();
        let wanted = wanted.map(|(name, positional, default)| Parameter {
            name,
            required: default.is_none(),
            positional: *positional,
        });
        let bound = self.bind_arguments(name, &wanted.collect::<Vec<_>>(), args)?;
        let mut operands = vec![];
        for ((_, _, default), arg) in parameters.into_iter().zip(bound) {
            operands.push(match default.filter(|_| arg.is_absent()) {
                Some(default) => self.draft.step(default),
                None => self.argument(arg)?,
            });
        }
        let prelude = self.draft.as_written(&mut operands);
        let scope = self.scope(index)?;
        let step = self.draft.add(Step::Invoke { site: args.site, scope, args: operands });
        Ok(self.draft.after(prelude, step))
    }

    pub(super) fn scope(&mut self, index: usize) -> Result<StepId> {
        let definition = self.definitions[index].clone();
        match definition.state {
            State::Lowered(scope) => return Ok(scope),
            State::Lowering => {
                return self.refuse(format!("`{}` calls itself", definition.name), "Use a loop in place of recursion.");
            }
            State::Waiting => self.definitions[index].state = State::Lowering,
        }
        let caller = std::mem::replace(&mut self.frame, definition.frame);
        let parts = std::mem::take(&mut self.parts);
        let context = Context { in_function: true, ..Context::default() };
        let scope = self.within(context, |c| c.at(definition.span, |c| c.lower_body(&definition)))?;
        (self.frame, self.parts) = (caller, parts);
        self.definitions[index].state = State::Lowered(scope);
        Ok(scope)
    }

    fn lower_body(&mut self, definition: &Definition<'a>) -> Result<StepId> {
        let first_own = self.draft.names.len();
        let mut assigned = Assigned::by(|names| match definition.body {
            Body::Statements(body) => names.visit_body(body),
            Body::Expression(body) => names.visit_expr(body),
        });
        assigned.extend(definition.parameters.iter().map(|(name, ..)| *name));
        self.open(Kind::Function, assigned);
        let parameters: Vec<_> = definition.parameters.iter().map(|(name, ..)| self.bind(name)).collect();
        parameters.iter().try_for_each(|&parameter| self.note_collection(parameter, None))?;
        let body = match definition.body {
            Body::Statements(body) => self.statements(body).map(|steps| self.draft.after(steps, Literal::None))?,
            Body::Expression(body) => self.value(body)?,
        };
        // Every variable made since is this function's own, or that of one that it calls.
        let assigned = self.draft[body].footprint.assigns.range(Var(first_own as u32)..).copied();
        let mut locals: Vec<_> = assigned.collect();
        locals.extend(self.locals());
        locals.sort();
        locals.dedup();
        Ok(self.draft.add(Step::Scope { parameters, locals, body }))
    }

    /// Refuses in a function that is never called what would be refused in one that is, but keeps none of its steps.
    pub(super) fn check_unused_functions(&mut self) -> Result<()> {
        let (steps, variables) = (self.draft.nodes.len(), self.draft.names.len());
        let mut index = 0;
        while index < self.definitions.len() {
            self.scope(index)?;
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
