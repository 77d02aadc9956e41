//! The methods, properties and attributes of the plan's own classes.
//!
//! An instance carries only its class's name. So each use tests for the classes that have such a member.

use std::rc::Rc;
use std::sync::Arc;

use bactrian_graph::{Exception, Family, Function, Literal, Mutation, Op, StepId};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::arguments::{Arg, Arguments};
use super::assignment::{Target, is_repeatable};
use super::class::{Member, NamedType};
use super::names::Meaning;
use super::{Compiler, Static, Term};
use crate::compile::draft::{Operand, text};
use crate::compile::error::{Result, choices};

/// What pydantic and `namedtuple` give a class.
const CONSTRUCTORS: &[&str] = &["model_validate", "model_validate_json", "_make"];

impl<'a> Compiler<'a> {
    pub(super) fn is_exactly(&mut self, value: Operand, class: &NamedType) -> StepId {
        self.draft.is_instance(value, &[&format!("={}", class.name)])
    }

    pub(super) fn own_classes(&self, ids: &[String]) -> Vec<Rc<NamedType<'a>>> {
        ids.iter().filter_map(|id| self.class_named(id)).collect()
    }

    /// `Class.name`, unless that is a value.
    pub(super) fn member_of_class(&self, class: &Rc<NamedType<'a>>, name: &'a str) -> Option<Static<'a>> {
        match class.members.get(name) {
            Some(Member::Method(function) | Member::StaticMethod(function)) => Some(Static::Function(*function)),
            Some(Member::ClassMethod(_)) => Some(Static::OfClass(class.clone(), name)),
            _ => CONSTRUCTORS.contains(&name).then(|| Static::OfClass(class.clone(), name)),
        }
    }

    /// `Class.name`, which is a value.
    pub(super) fn value_of_class(&mut self, class: &NamedType<'a>, name: &str) -> Result<StepId> {
        if let Some(member) = self.member_named(class, name)? {
            return Ok(member);
        }
        let fields: Vec<_> = class.fields().iter().map(|field| text(field.name)).collect();
        match (name, class.members.get(name)) {
            (_, Some(Member::Attribute(var))) => Ok(self.draft.step(*var)),
            ("__name__", _) => Ok(self.draft.step(text(class.name))),
            ("__members__", _) if class.is_enumeration() => self.all_members(class, true),
            ("_fields", _) if class.traits.family == Family::NamedTuple => Ok(self.draft.apply(Op::Tuple, fields)),
            _ if let Some(field) = class.fields().iter().find(|it| it.name == name && it.default.is_some())
                && class.traits.family == Family::Dataclass =>
            {
                self.default_of(field)
            }
            _ => {
                let help = choices(
                    name,
                    "It has",
                    class.members.keys().copied().chain(class.enumeration.iter().flat_map(|it| it.names())),
                );
                self.refuse(format!("the class `{}` has no attribute `{name}` in a plan", class.name), help)
            }
        }
    }

    /// `Class.name(...)`, for a class method or one of the [`CONSTRUCTORS`].
    pub(super) fn call_of_class(
        &mut self,
        class: &NamedType<'a>,
        name: &str,
        args: &Arguments<'a>,
    ) -> Result<Term<'a>> {
        if let Some(&Member::ClassMethod(function)) = class.members.get(name) {
            return self.invoke(function, &args.after(Arg::Class(class.index)));
        }
        let ([given], mut steps) = (self.take(name, "obj", args)?, vec![]);
        let mut value = self.items(given)?;
        if name == "model_validate_json" {
            let held = self.draft.hold(value, &mut steps);
            value = self.helper("_parse_model", &[Arg::Held(held)])?;
        }
        let (value, mut args) = (self.draft.hold(value, &mut steps), self.no_arguments());
        if name == "_make" {
            args.positional.push(Arg::Starred(value));
        } else {
            let fault = self.draft.raise(Exception::ValidationError, text(&format!("{} should be a dict", class.name)));
            let is_dict = self.draft.is_instance(value, &["#dict"]);
            steps.push(self.draft.branch(is_dict, Literal::None, fault));
            args.mappings.push(Arg::Held(value));
        }
        let instance = self.construct(class, &args)?;
        Ok(Term::Value(self.draft.after(steps, instance)))
    }

    /// Whether reading this attribute of such an instance is more than reading its entry.
    fn is_computed(class: &NamedType, name: &str) -> bool {
        let is_item = class.traits.family == Family::NamedTuple
            && (name == "_fields" || class.fields().iter().any(|it| it.name == name));
        is_item || class.members.contains_key(name)
    }

    pub(super) fn could_be_computed(&self, name: &str) -> bool {
        self.classes.iter().any(|class| Self::is_computed(class, name))
    }

    /// `value.name`
    pub(super) fn attribute_of(&mut self, at: impl Ranged, value: StepId, name: &str) -> Result<StepId> {
        let field = Op::Field(Arc::new(name.to_owned()));
        let ids = if self.could_be_computed(name) { self.classes_of(at, value) } else { vec![] };
        let mut classes = self.own_classes(&ids);
        classes.retain(|class| Self::is_computed(class, name));
        if classes.is_empty() {
            return Ok(self.draft.apply(field, [value]));
        }
        let mut steps = vec![];
        let value = self.draft.hold(value, &mut steps);
        let result = self.guarded(|c| {
            let mut result = c.draft.apply(field, [value]);
            for class in classes {
                let arm = match (class.members.get(name), class.fields().iter().position(|field| field.name == name)) {
                    (Some(&Member::Property(function)), _) => {
                        let instance = c.draft.step(value);
                        c.invoke_on(function, &[], instance)?
                    }
                    (Some(&Member::Attribute(var)), _) if class.traits.family != Family::NamedTuple => {
                        c.draft.apply(Op::Get, [value.into(), text(name).into(), Operand::Var(var)])
                    }
                    (None, Some(position)) => {
                        c.draft.apply(Op::Index, [Operand::Var(value), Literal::Int(position as i64).into()])
                    }
                    (None | Some(Member::Attribute(_)), _) => c.value_of_class(&class, name)?,
                    _ if ids.len() > 1 => c.draft.stop(&format!("the method `{name}` is not called")),
                    _ => {
                        return c.refuse(
                            format!("the method `{name}` is not called"),
                            format!("Write `.{name}(...)`, or a `lambda`."),
                        );
                    }
                };
                let is_it = c.is_exactly(value.into(), &class);
                result = c.draft.branch(is_it, arm, result);
            }
            Ok(result)
        })?;
        Ok(self.draft.after(steps, result))
    }

    /// Has the place's prelude fail if it holds an instance whose attribute cannot be assigned.
    pub(super) fn check_assignable(&mut self, field: &'a ast::ExprAttribute, place: &mut Target) {
        let is_fixed = |class: &Rc<NamedType>| {
            class.traits.is_frozen || matches!(class.members.get(&*field.attr.id), Some(Member::Property(_)))
        };
        if !self.classes.iter().any(is_fixed) {
            return;
        }
        let ids = self.classes_at(&*field.value, place);
        for class in self.own_classes(&ids).into_iter().filter(is_fixed) {
            let fault =
                self.draft.raise(Exception::AttributeError, text(&format!("cannot assign to field '{}'", field.attr)));
            let instance = self.read(place);
            let is_it = self.is_exactly(instance.into(), &class);
            place.prelude.push(self.draft.branch(is_it, fault, Literal::None));
        }
    }

    /// `receiver.name(...)`
    pub(super) fn call_method(
        &mut self,
        at: &'a Expr,
        receiver: Arg<'a>,
        name: &'a str,
        args: &Arguments<'a>,
    ) -> Result<Term<'a>> {
        if let Some(Expr::Call(call)) = receiver.written()
            && self.names(&call.func, &["super"])?
        {
            return self.call_parent(name, args);
        }
        if self.classes.is_empty() {
            return self.container_method(receiver, name, args);
        }
        let mut owners = self.classes.clone();
        owners.retain(|class| {
            class.members.contains_key(name) && self.class_named(class.name).is_some_and(|it| it.index == class.index)
        });
        if owners.is_empty() {
            let refusal = match self.attempt(|c| c.container_method(receiver, name, args)) {
                Err(refusal) if refusal.message() == format!("unknown method `{name}`") => refusal,
                other => return other,
            };
            // It may turn out to be a field that holds a function.
            let instance = self.argument(receiver)?;
            let function = self.draft.apply(Op::Field(Arc::new(name.to_owned())), [instance]);
            if self.classes_of(at, function).is_empty() {
                self.doubt.get_or_insert(refusal);
            }
            return self.call_value(at, function, args).map(Term::Value);
        }

        let (mut steps, mut receiver) = (vec![], receiver);
        if let Some(expr) = receiver.written().filter(|expr| !is_repeatable(expr)) {
            let value = self.value(expr)?;
            receiver = Arg::Held(self.draft.hold(value, &mut steps));
        }
        let built_in = self.attempt(|c| c.guarded(|c| c.container_method(receiver, name, args)));
        let has_other = built_in.is_ok() || owners.len() > 1;
        let (mut result, mut proxy) = match built_in {
            Ok(term @ (Term::Value(_) | Term::Proxy(..))) => {
                // The name is also a built-in method's, so only the classes that this receiver could have count.
                let value = self.items(receiver)?;
                let ids = self.classes_of(at, value);
                owners.retain(|class| ids.iter().any(|id| id == class.name));
                if owners.is_empty() {
                    return Ok(self.term_after(steps, term));
                }
                term.parts()
            }
            _ => (
                Some(
                    self.draft
                        .raise(Exception::AttributeError, text(&format!("this object has no attribute '{name}'"))),
                ),
                None,
            ),
        };
        for class in &owners {
            let lower = |c: &mut Self| match class.members.get(name) {
                Some(&Member::Method(function)) => c.invoke(function, &args.after(receiver)),
                Some(&Member::StaticMethod(function)) => c.invoke(function, args),
                Some(Member::ClassMethod(_)) => c.call_of_class(class, name, args),
                _ => c.refuse(format!("`{name}` is no method"), "Leave out the parentheses."),
            };
            let (arm, kind) = match self.attempt(|c| c.guarded(lower)) {
                Ok(term) => term.parts(),
                // The call does not fit this class's method, but may fit another's.
                Err(refusal) if has_other && refusal.span() == std::ops::Range::from(self.draft.at) => continue,
                Err(refusal) => return Err(refusal),
            };
            let instance = self.argument(receiver)?;
            let is_it = self.is_exactly(instance.into(), class);
            result = arm.zip(result).map(|(arm, other)| self.draft.branch(is_it, arm, other));
            proxy = kind.or(proxy);
        }
        let result = self.draft.after(steps, result.map_or(Literal::None.into(), Operand::Step));
        Ok(proxy.map_or(Term::Value(result), |proxy| Term::Proxy(result, proxy)))
    }

    /// `super().name(...)`
    fn call_parent(&mut self, name: &'a str, args: &Arguments<'a>) -> Result<Term<'a>> {
        let definition = self.context.function.and_then(|index| self.definitions.get(index));
        let (class, first) =
            definition.and_then(|it| Some((self.classes.get(it.class?)?.clone(), it.first_parameter()?))).unzip();
        let (Some(class), Some(Meaning::Variable(this))) = (class, first.map(|name| self.look_up(name)).transpose()?)
        else {
            return self.refuse("`super()` stands only in an instance's method", "Call the function by its name.");
        };
        let step = match (class.parent.as_ref().and_then(|parent| parent.members.get(name)), class.error) {
            (Some(&Member::Method(function)), _) if name.ends_with("init__") => {
                let built = self.invoke(function, &args.after(Arg::Held(this)))?;
                self.expect_value(built).map(|built| self.draft.assign(this, built))?
            }
            (Some(&Member::Method(function)), _) => return self.invoke(function, &args.after(Arg::Held(this))),
            (None, Some(error)) if name == "__init__" => {
                let mut steps = vec![];
                let args = self.hold_arguments(args, &mut steps)?;
                for entry in self.exception_entries(error, &args.positional)? {
                    steps.push(self.draft.update(this, Mutation::SetItem, entry));
                }
                self.draft.block(steps)
            }
            (None, Some(_)) if name == "__str__" => {
                let twin = self.draft.apply(Op::Index, [Operand::Var(this), Literal::None.into()]);
                self.draft.compute(Function::Str, [twin])
            }
            (None, None) if name == "__init__" && class.traits.family == Family::Object => {
                self.take::<0>(name, "", args).map(|[]| self.draft.step(Literal::None))?
            }
            _ => {
                return self.refuse(format!("no class above `{}` defines `{name}`", class.name), "Leave the call out.");
            }
        };
        Ok(Term::Value(step))
    }
}
