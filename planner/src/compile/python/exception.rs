//! `try`, `raise` and `with`.
//!
//! The engine knows only the built-in exceptions. So one of the plan's own classes is raised as its built-in ancestor,
//! and a hidden dict leads from that back to the instance.

use bactrian_graph::{Exception, Function, Handler, Literal, Mutation, Op, Step, StepId, Var};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::import::exception;
use super::{Compiler, Context, Static};
use crate::compile::draft::{Operand, text};
use crate::compile::error::{Result, refuse};

/// A way to leave code early, other than by an exception.
#[derive(Clone, Copy)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
}

impl Jump {
    /// What the code before a `finally` gives, to have the jump made afterwards.
    fn code(self) -> Literal {
        text(match self {
            Self::Break => "#break",
            Self::Continue => "#continue",
            Self::Return => "#return",
        })
    }
}

/// One `except` clause: the built-in classes that it catches, and the names of its classes if any is the plan's own.
struct Clause {
    kinds: Vec<Exception>,
    names: Vec<String>,
    has_own: bool,
}

impl<'a> Compiler<'a> {
    /// Makes the jump, by way of any `finally` that it passes. Only a `return` has a value.
    pub(super) fn jump(&mut self, jump: Jump, value: Operand) -> StepId {
        let mut steps = vec![];
        let step = match (jump, self.context.finally) {
            (Jump::Return, Some(result)) => {
                steps.push(self.draft.assign(result, value));
                Step::Return(self.draft.step(jump.code()))
            }
            (Jump::Return, None) => Step::Return(self.draft.step(value)),
            _ if self.context.loop_is_past_finally => Step::Return(self.draft.step(jump.code())),
            (Jump::Break, _) => {
                steps.extend(self.context.broke.map(|broke| self.draft.assign(broke, Literal::Bool(true))));
                Step::Break
            }
            (Jump::Continue, _) => Step::Continue,
        };
        let step = self.draft.add(step);
        self.draft.after(steps, step)
    }

    /// The code before a `finally` runs in a scope of its own, which gives how it ended. That is taken up afterwards.
    pub(super) fn try_statement(&mut self, attempt: &'a ast::StmtTry) -> Result<StepId> {
        if attempt.is_star {
            return self.unsupported("`except*`", "Write `except`.");
        }
        if attempt.finalbody.is_empty() {
            return self.try_and_except(attempt);
        }
        let result = self.draft.variable("finally");
        let context = Context { in_try: true, finally: Some(result), loop_is_past_finally: true, ..self.context };
        let body = self.within(context, |c| c.try_and_except(attempt))?;
        if self.draft[body].footprint.raises.contains(&Some(Exception::GiveUp)) {
            let help = "Move the `give_up` or the `look` after the `try`, or use `except` in place of `finally`.";
            return self.refuse("`give_up` and `look` end the plan at once, so this `finally` would not run", help);
        }
        let mut jumps = vec![Jump::Break, Jump::Continue, Jump::Return];
        jumps.retain(|jump| self.draft.finds(vec![body], |_, step| *step == Step::Literal(jump.code())));
        jumps.retain(|jump| self.context.in_loop || matches!(jump, Jump::Return));

        let (error, raised) = (self.draft.temporary(), text("#raise"));
        let keep = vec![self.draft.assign(result, error)];
        let handler =
            Handler { kinds: vec![Exception::Exception], var: error, body: self.draft.after(keep, raised.clone()) };
        let body = self.draft.after(vec![body], Literal::None);
        let body = self.draft.add(Step::Try { body, handlers: vec![handler] });
        let (ending, mut steps) = (self.draft.add(Step::Scope { parameters: vec![], locals: vec![], body }), vec![]);
        let ending = self.draft.hold(ending, &mut steps);
        steps.push(self.suite(&attempt.finalbody)?);

        let value = self.draft.step(result);
        let mut endings = vec![(raised, self.guarded(|c| Ok(c.draft.add(Step::Raise { kind: None, value })))?)];
        endings.extend(jumps.into_iter().map(|jump| (jump.code(), self.jump(jump, result.into()))));
        for (code, step) in endings {
            let is_it = self.draft.compute(Function::Equal, [Operand::Var(ending), code.into()]);
            steps.push(self.draft.branch(is_it, step, Literal::None));
        }
        Ok(self.draft.block(steps))
    }

    fn try_and_except(&mut self, attempt: &'a ast::StmtTry) -> Result<StepId> {
        if attempt.handlers.is_empty() {
            return self.suite(&attempt.body);
        }
        let mut steps = vec![];
        let passed = (!attempt.orelse.is_empty()).then(|| self.draft.hold(Literal::Bool(false), &mut steps));
        let written = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(clause)| clause);
        let catches_exit = self.context.catches_exit || written.clone().any(|clause| clause.type_.is_none());
        let context = Context { in_try: true, catches_exit, ..self.context };
        let mut body = vec![self.within(context, |c| c.suite(&attempt.body))?];
        body.extend(passed.map(|passed| self.draft.assign(passed, Literal::Bool(true))));
        let body = self.draft.block(body);

        let classes = written.clone().map(|clause| self.clause(clause.type_.as_deref().map_or(&[], tuple_or_one)));
        let classes = classes.collect::<Result<Vec<_>>>()?;
        let (shared, mut arms) = (classes.iter().any(|clause| clause.has_own).then(|| self.draft.temporary()), vec![]);
        for (clause, written) in classes.into_iter().zip(written) {
            let var = shared.unwrap_or_else(|| self.draft.temporary());
            arms.push((clause, var, self.at(written.range, |c| c.handler(written, var))?));
        }
        let handlers = self.handlers(arms);
        steps.push(self.draft.add(Step::Try { body, handlers }));
        if let Some(passed) = passed {
            let orelse = self.suite(&attempt.orelse)?;
            steps.push(self.draft.branch(passed, orelse, Literal::None));
        }
        Ok(self.draft.block(steps))
    }

    /// If any clause names a class of the plan's own, one handler takes all that they could catch and then tests it.
    fn handlers(&mut self, arms: Vec<(Clause, Var, StepId)>) -> Vec<Handler> {
        let Some(&(_, var, _)) = arms.iter().find(|(clause, ..)| clause.has_own) else {
            return arms.into_iter().map(|(clause, var, body)| Handler { kinds: clause.kinds, var, body }).collect();
        };
        let (value, mut kinds) = (self.draft.step(var), vec![]);
        let mut body = self.draft.add(Step::Raise { kind: None, value });
        for (clause, _, arm) in arms.into_iter().rev() {
            let instance = self.caught_instance(var);
            let is_it = self.draft.is_instance(instance, &Vec::from_iter(clause.names.iter().map(String::as_str)));
            body = self.draft.branch(is_it, arm, body);
            kinds.extend(clause.kinds);
        }
        vec![Handler { kinds, var, body }]
    }

    fn handler(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, var: Var) -> Result<StepId> {
        let mut steps = vec![];
        if let Some(name) = &clause.name {
            let instance = self.caught_instance(var);
            steps.push(self.store_name(name, instance.into(), None)?);
        }
        let body = self.within(Context { caught: Some(var), ..self.context }, |c| c.suite(&clause.body))?;
        if let Some(name) = &clause.name {
            self.unbind(name);
        }
        Ok(self.draft.after(steps, body))
    }

    /// What the plan sees of the exception in this variable.
    fn caught_instance(&mut self, var: Var) -> StepId {
        if self.classes.iter().all(|class| class.error.is_none()) {
            return self.draft.step(var);
        }
        self.draft.apply(Op::Get, [self.hidden.raised, var, var])
    }

    /// With no classes, it catches everything.
    fn clause(&mut self, classes: &'a [Expr]) -> Result<Clause> {
        let mut clause = Clause { kinds: vec![], names: vec![], has_own: false };
        for expr in classes {
            let (kind, name) = match self.resolve(expr) {
                Ok(Some(Static::Named(name))) if let Some(kind) = exception(&name) => (kind, kind.name().to_owned()),
                Ok(Some(Static::NamedType(class))) if let Some(kind) = class.error => {
                    clause.has_own = true;
                    (kind, class.name.to_owned())
                }
                _ => {
                    let known = Exception::ALL.map(Exception::path).join(", ");
                    let help = format!("Catch a class of the plan's own, or one of: {known}.");
                    return refuse(expr.range(), "unknown exception class", help);
                }
            };
            clause.kinds.push(kind);
            clause.names.push(name);
        }
        if classes.is_empty() {
            (clause.kinds, clause.names) = (vec![Exception::Exception], vec!["Exception".into()]);
        }
        Ok(clause)
    }

    pub(super) fn raise(&mut self, raise: &'a ast::StmtRaise) -> Result<StepId> {
        if raise.cause.as_ref().is_some_and(|cause| !cause.is_name_expr() && !cause.is_none_literal_expr()) {
            return self.unsupported("this `from`", "Leave it out.");
        }
        let value = match (raise.exc.as_deref(), self.context.caught) {
            (Some(raised), _) => self.raised(raised)?,
            (None, Some(caught)) => self.draft.step(caught),
            (None, None) => {
                return self.refuse("a bare `raise` outside `except`", "Write `raise ValueError(\"why\")`.");
            }
        };
        let kind = match self.draft[value].step {
            Step::Apply(Op::Exception(class), _) => Some(class),
            _ => None,
        };
        Ok(self.draft.add(Step::Raise { kind, value }))
    }

    /// The built-in exception that is raised for the expression.
    fn raised(&mut self, expr: &'a Expr) -> Result<StepId> {
        let value = match self.resolve(expr)? {
            Some(Static::Named(name)) if let Some(class) = exception(&name) => {
                return Ok(self.draft.empty(Op::Exception(class)));
            }
            Some(Static::NamedType(class)) => self.construct(&class, &self.no_arguments())?,
            _ => self.value(expr)?,
        };
        let classes = self.classes_of(expr, value);
        if !classes.iter().any(|id| self.class_named(id).is_some_and(|class| class.error.is_some())) {
            return Ok(value);
        }
        let (mut steps, mut of_own) = (vec![], vec![]);
        let value = self.draft.hold(value, &mut steps);
        let twin = self.guarded(|c| Ok(c.draft.apply(Op::Index, [Operand::Var(value), Literal::None.into()])))?;
        let twin = self.draft.hold(twin, &mut of_own);
        of_own.push(self.draft.update(self.hidden.raised, Mutation::SetItem, [twin, value]));
        let (of_own, is_own) = (self.draft.after(of_own, twin), self.draft.is_instance(value, &["#dict"]));
        let either = self.draft.branch(is_own, of_own, value);
        Ok(self.draft.after(steps, either))
    }

    /// `with` is for `contextlib.suppress`, and for `io.StringIO`, which has nothing to close.
    pub(super) fn with_statement(&mut self, items: &'a [ast::WithItem], body: &'a [Stmt]) -> Result<StepId> {
        let Some((item, rest)) = items.split_first() else { return self.suite(body) };
        match (&item.context_expr, item.optional_vars.as_deref()) {
            (Expr::Call(call), None)
                if !call.arguments.args.is_empty() && self.names(&call.func, &["contextlib.suppress"])? =>
            {
                let clause = self.clause(&call.arguments.args)?;
                let body = self.within(Context { in_try: true, ..self.context }, |c| c.with_statement(rest, body))?;
                let arm = (clause, self.draft.temporary(), self.draft.step(Literal::None));
                let handlers = self.handlers(vec![arm]);
                Ok(self.draft.add(Step::Try { body, handlers }))
            }
            (Expr::Call(call), Some(name)) if self.names(&call.func, &["io.StringIO", "StringIO"])? => {
                let steps = Vec::from_iter(self.assignment(std::slice::from_ref(name), &item.context_expr)?);
                let body = self.with_statement(rest, body)?;
                Ok(self.draft.after(steps, body))
            }
            (other, _) => {
                // `open` and the like have hints of their own.
                self.term(other)?;
                self.unsupported("this `with`", "Call the tools directly, and use `try` and `finally` to clean up.")
            }
        }
    }
}

fn tuple_or_one(expr: &Expr) -> &[Expr] {
    expr.as_tuple_expr().map_or(std::slice::from_ref(expr), |several| &several.elts)
}
