//! Making instances, copies of them, and plain data from them.

use std::sync::Arc;

use bactrian_graph::{
    Class, ClassField, Exception, Family, FieldType, Function, Handler, Literal, Mutation, Op, Step, StepId, Traits,
    Var,
};
use ruff_python_ast::{self as ast, Expr};

use super::arguments::{Arg, Arguments, Parameter};
use super::class::{Field, FieldOptions, Member, NamedType, Preset, Validator};
use super::definition::Body;
use super::spread::{Spread, Surplus};
use super::{Compiler, Static};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

impl<'a> Compiler<'a> {
    pub(super) fn construct(&mut self, class: &NamedType<'a>, args: &Arguments<'a>) -> Result<StepId> {
        if class.fields.is_none() {
            return self.refuse("this type cannot be called", "Write the value itself.");
        }
        if class.is_enumeration() {
            return self.member_by_value(class, args);
        }
        if class.members.contains_key("__init__") || matches!(class.traits.family, Family::Object | Family::Exception) {
            return self.new_object(class, args);
        }
        let given = class.fields().iter().filter(|field| !field.options.skips_init);
        let mut wanted: Vec<_> = given
            .map(|it| Parameter {
                name: it.name,
                required: it.default.is_none(),
                positional: !it.options.is_keyword_only,
            })
            .collect();
        wanted.sort_by_key(|parameter| !parameter.positional);
        let is_model = class.traits.family == Family::Model;
        let Spread { mut steps, args, .. } =
            self.spread(class.name, &wanted, Surplus { is_model, ..Surplus::default() }, args)?;
        let args = if class.validators.is_empty() { args } else { self.hold_arguments(&args, &mut steps)? };
        let bound = self.bind_arguments(class.name, &wanted, &args)?;
        let arg_of =
            |name: &str| wanted.iter().zip(&bound).find(|(it, _)| it.name == name).map_or(Arg::Absent, |(_, arg)| *arg);

        let (mut fields, mut entries) = (vec![], vec![]);
        for field in class.fields().iter().filter(|field| field.default.is_some() || !field.options.skips_init) {
            let (arg, mut ty) = (arg_of(field.name), FieldType::Any);
            // pydantic neither converts nor checks a default.
            if is_model && !arg.is_absent() {
                ty = self.copy_type(&field.ty)?;
            }
            if matches!((arg, &field.default), (Arg::Maybe { .. }, Some(Preset::Constant(Expr::NoneLiteral(_))))) {
                ty = FieldType::Optional(ty.into());
            }
            fields.push(ClassField { name: Arc::new(field.name.to_owned()), ty, default: None });
            entries.extend([self.draft.step(text(field.name)), self.field_value(class, field, arg)?]);
        }
        if is_model && class.validators.is_empty() {
            self.copy_type(&class.ty)?;
        }
        let made = Arc::new(Class { name: class.name.to_owned(), fields, traits: class.traits.clone() });
        let mut instance = match class.traits.family {
            Family::Dict => self.apply_as_written(Op::Dict, entries),
            Family::NamedTuple => {
                let items = self.apply_as_written(Op::Tuple, entries.into_iter().skip(1).step_by(2).collect());
                self.mark(items, class.name, class.traits.clone())
            }
            _ => self.apply_as_written(Op::Construct(made), entries),
        };
        if let Some(&Member::Method(finish)) = class.members.get("__post_init__") {
            instance = self.invoke_on(finish, &[], instance)?;
        }
        for validator in class.validators.iter().filter(|validator| !validator.runs_first) {
            let held = self.draft.hold(instance, &mut steps);
            for &name in validator.fields.iter().filter(|name| !arg_of(name).is_absent()) {
                let old = self.draft.apply(Op::Index, [Operand::Var(held), text(name).into()]);
                let new = self.validate(class, validator, old)?;
                let set = self.draft.update(held, Mutation::SetItem, [Operand::from(text(name)), new.into()]);
                steps.push(match arg_of(name) {
                    Arg::Maybe { is_given, .. } => self.draft.branch(is_given, set, Literal::None),
                    _ => set,
                });
            }
            instance = self.draft.step(held);
            if validator.fields.is_empty() {
                instance = self.validate(class, validator, instance)?;
            }
        }
        Ok(self.draft.after(steps, instance))
    }

    fn field_value(&mut self, class: &NamedType<'a>, field: &Field<'a>, arg: Arg<'a>) -> Result<StepId> {
        if arg.is_absent() {
            return self.default_of(field);
        }
        let mut value = self.argument(arg)?;
        for validator in class.validators.iter().rev().filter(|it| it.runs_first && it.fields.contains(&field.name)) {
            value = self.validate(class, validator, value)?;
        }
        let Arg::Maybe { is_given, .. } = arg else { return Ok(value) };
        let default = self.default_of(field)?;
        Ok(self.draft.branch(is_given, value, default))
    }

    pub(super) fn default_of(&mut self, field: &Field<'a>) -> Result<StepId> {
        match field.default.clone() {
            Some(Preset::Constant(default)) => self.value(default),
            Some(Preset::Computed(value)) => Ok(self.draft.step(value)),
            Some(Preset::Factory(factory, frame)) => self.in_frame(frame, |c| c.produce(factory)),
            None => Ok(self.draft.step(Literal::None)),
        }
    }

    /// Calls a function with these arguments, and then the step's value.
    pub(super) fn invoke_on(&mut self, function: usize, first: &[Arg<'a>], value: StepId) -> Result<StepId> {
        let mut steps = vec![];
        let args = [first, &[Arg::Held(self.draft.hold(value, &mut steps))]].concat();
        let result = self.invoke(function, &Arguments { positional: args, ..self.no_arguments() })?;
        self.expect_value(result).map(|result| self.draft.after(steps, result))
    }

    fn validate(&mut self, class: &NamedType<'a>, validator: &Validator, value: StepId) -> Result<StepId> {
        let first = if validator.fields.is_empty() { &[] as &[_] } else { &[Arg::Class(class.index)] };
        let (body, var) = (self.invoke_on(validator.function, first, value)?, self.draft.temporary());
        let start = text(&format!("{}: ", [&[class.name], &*validator.fields].concat().join(".")));
        let message = self.draft.compute(Function::Concatenate, [Operand::from(start), var.into()]);
        let kinds = vec![Exception::ValueError, Exception::AssertionError];
        let handler = Handler { kinds, var, body: self.draft.raise(Exception::ValidationError, message) };
        Ok(self.draft.add(Step::Try { body, handlers: vec![handler] }))
    }

    /// An instance that `__init__` fills. Under the key `None` it has what tells it from all others.
    fn new_object(&mut self, class: &NamedType<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let (mut steps, mut args, mut entries) = (vec![], args.clone(), vec![]);
        let init = class.members.get("__init__");
        if let Some(error) = class.error {
            args = self.hold_arguments(&args, &mut steps)?;
            // `super().__init__` would replace these, and they may be instances that have no text.
            let is_replaced = matches!(init, Some(&Member::Method(init)) if self.calls_parent_init(init));
            entries = self.exception_entries(error, if is_replaced { &[] } else { &args.positional })?.concat();
        } else if class.traits.family == Family::Object {
            let next = self.draft.apply(Op::Add, [Operand::Var(self.hidden.serial), Literal::Int(1).into()]);
            steps.push(self.draft.assign(self.hidden.serial, next));
            // With the variable itself in each instance, the fields of all classes would fall into one of the `Groups`.
            let serial = self.draft.compute(Function::Abs, [self.hidden.serial]);
            entries = vec![self.draft.step(Literal::None), serial];
        }
        let blank = self.draft.apply(Op::Dict, entries);
        let blank = self.mark(blank, class.name, class.traits.clone());
        let Some(&Member::Method(init)) = init else {
            let rest = if class.error.is_some() { Arguments { positional: vec![], ..args } } else { args };
            self.take::<0>(class.name, "", &rest)?;
            return Ok(self.draft.after(steps, blank));
        };
        args.positional.insert(0, Arg::Held(self.draft.hold(blank, &mut steps)));
        let instance = self.invoke(init, &args)?;
        self.expect_value(instance).map(|instance| self.draft.after(steps, instance))
    }

    /// Whether one of the function's own statements is `super().__init__(...)`.
    fn calls_parent_init(&self, function: usize) -> bool {
        let Some(Body::Statements(body)) = self.definitions.get(function).map(|it| it.body) else { return false };
        let called = body.iter().filter_map(|it| it.as_expr_stmt()?.value.as_call_expr()?.func.as_attribute_expr());
        called.into_iter().any(|method| method.attr.as_str() == "__init__" && method.value.is_call_expr())
    }

    /// The built-in exception with these arguments.
    pub(super) fn built_in_twin(&mut self, class: Exception, args: &[Arg<'a>]) -> Result<StepId> {
        let operands = match args {
            [] => vec![],
            [only] if !only.is_starred() => vec![self.argument(*only)?],
            _ => {
                let all = self.list_of(args)?;
                vec![self.draft.apply(Op::ToTuple, [all]), self.draft.step(Literal::None)]
            }
        };
        Ok(self.draft.apply(Op::Exception(class), operands))
    }

    /// The keys and values that an exception of the plan's own class starts with: the built-in exception that is raised
    /// for it, and its `args`. The arguments must be held, since each is used twice.
    pub(super) fn exception_entries(&mut self, class: Exception, args: &[Arg<'a>]) -> Result<[[StepId; 2]; 2]> {
        let (twin, all) = (self.built_in_twin(class, args)?, self.list_of(args)?);
        let all = self.draft.apply(Op::ToTuple, [all]);
        Ok([[self.draft.step(Literal::None), twin], [self.draft.step(text("args")), all]])
    }

    /// `namedtuple("Point", "x y")`
    pub(super) fn named_tuple(&mut self, args: &Arguments<'a>) -> Result<Static<'a>> {
        let [name, fields, defaults] = self.take("namedtuple", "typename, field_names, *, defaults=", args)?;
        let text = |expr: &'a Expr| expr.as_string_literal_expr().map(|text| text.value.to_str());
        let items = |expr: &'a Expr| match expr {
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => Some(&**elts),
            _ => None,
        };
        let names = fields.written().and_then(|fields| match text(fields) {
            Some(all) => Some(all.split([',', ' ']).filter(|name| !name.is_empty()).collect::<Vec<_>>()),
            None => items(fields)?.iter().map(text).collect(),
        });
        let defaults = defaults.written().map_or(Some(&[] as &[Expr]), items);
        let defaults = defaults.filter(|all| all.iter().all(|it| super::field_type::constant(it).is_some()));
        let (Some(name), Some(names), Some(defaults)) = (name.written().and_then(text), names, defaults) else {
            return self.refuse("`namedtuple` takes only literals", "Write `namedtuple(\"Point\", \"x y\")`.");
        };
        let mut class = self.new_class(name, Family::NamedTuple);
        let fields = names.iter().enumerate().map(|(position, &name)| {
            let default = (position + defaults.len()).checked_sub(names.len()).and_then(|at| defaults.get(at));
            Field {
                name,
                default: default.map(Preset::Constant),
                ty: Ok(FieldType::Any),
                options: FieldOptions::default(),
            }
        });
        (class.fields, class.traits.ancestors) = (Some(fields.collect()), vec!["tuple".into()]);
        self.finish_traits(&mut class);
        self.add_class(class)
    }

    /// What the quarantine gives is plain data. This makes instances of it, if the plan could tell the difference.
    pub(super) fn as_instances(&mut self, kind: Arg<'a>, found: StepId) -> Result<StepId> {
        let Some(Ok(ty)) = kind.written().map(|kind| self.attempt(|c| c.field_type(kind))) else { return Ok(found) };
        if !self.has_behaviour(&ty) {
            return Ok(found);
        }
        let name = Arc::new("value".to_owned());
        let field = ClassField { name: name.clone(), ty, default: None };
        let class = Class { name: "extract".into(), fields: vec![field], traits: Traits::default() };
        let wrapped = self.draft.apply(Op::Construct(Arc::new(class)), [Operand::from(text(&name)), found.into()]);
        Ok(self.draft.apply(Op::Field(name), [wrapped]))
    }

    fn has_behaviour(&self, ty: &FieldType) -> bool {
        let is_tested = |name: &str| self.learnt.tested.contains(name);
        let has_own = match ty {
            FieldType::Class(class) => {
                let is_tested = is_tested(&class.name) || class.traits.ancestors.iter().any(|name| is_tested(name));
                is_tested
                    || class.traits.is_frozen
                    || self.class_named(&class.name).is_some_and(|it| !it.members.is_empty())
            }
            _ => matches!(ty, FieldType::Member(_)),
        };
        has_own || ty.parts().into_iter().any(|part| self.has_behaviour(part))
    }

    /// `copy.deepcopy`
    pub(super) fn deep_copy(&mut self, value: StepId) -> StepId {
        let copy = self.draft.add(Step::Block(vec![value]));
        self.draft.amend(copy, |node| node.is_deep_copy = true);
        copy
    }

    /// `model_dump` or `asdict`, with what the call gives for `include, exclude, exclude_none, mode`.
    pub(super) fn dump(
        &mut self,
        instance: Arg<'a>,
        [include, exclude, drops_none, mode]: [Arg<'a>; 4],
    ) -> Result<StepId> {
        let (value, at) = (self.argument(instance)?, self.draft.at);
        let is_instance = |id: &String| self.class_named(id).is_some_and(|class| !class.is_enumeration());
        let known: Vec<_> = self.classes.iter().map(|class| class.name.to_owned()).filter(is_instance).collect();
        let is_marked = self.classes_of(at, value).iter().any(|id| known.contains(id));
        // A tool is sent an instance as its fields, so there the parts keep their own labels.
        let nests = self.classes_below(at, value).iter().any(|id| known.contains(id)) && self.sent != Some(at);
        let (mut dump, mut steps) = (value, vec![]);
        if nests || !drops_none.is_absent() || !mode.is_absent() {
            let options = [self.argument(drops_none)?, self.argument(mode)?];
            dump = self.draft.compute(Function::Dump, [[value].as_slice(), &options].concat());
        } else {
            dump = self.draft.apply(if is_marked { Op::ToDict } else { Op::Copy }, [dump]);
            dump = self.deep_copy(dump);
        }
        if !include.is_absent() || !exclude.is_absent() {
            let operands = [dump, self.argument(include)?, self.argument(exclude)?];
            let held = operands.map(|operand| Arg::Held(self.draft.hold(operand, &mut steps)));
            dump = self.helper("_select", &held)?;
        }
        Ok(self.draft.after(steps, dump))
    }

    /// `vars(instance)`, as a copy.
    pub(super) fn attributes(&mut self, instance: StepId) -> StepId {
        let mut steps = vec![];
        let instance = self.draft.hold(instance, &mut steps);
        let all = self.draft.apply(Op::ToDict, [instance]);
        let all = self.draft.hold(all, &mut steps);
        steps.push(self.draft.update(all, Mutation::Pop, [Literal::None, Literal::None]));
        if self.classes.iter().any(|class| class.error.is_some()) {
            let is_exception = self.draft.is_instance(instance, &["Exception"]);
            let drop_args = self.draft.update(all, Mutation::Pop, [text("args"), Literal::None]);
            steps.push(self.draft.branch(is_exception, drop_args, Literal::None));
        }
        self.draft.after(steps, all)
    }

    /// `dataclasses.fields`, of a class or an instance. Each item has only a `name`.
    pub(super) fn dataclass_fields(&mut self, of: Arg<'a>) -> Result<StepId> {
        let list = |c: &mut Self, class: &NamedType<'a>| {
            if class.traits.family != Family::Dataclass {
                return c.refuse(format!("`{}` is no dataclass", class.name), "Write the names in a list.");
            }
            let mut items = vec![];
            for field in class.fields() {
                let item = c.draft.apply(Op::Dict, [text("name"), text(field.name)]);
                items.push(c.mark(item, "Field", Traits { family: Family::Object, ..Traits::default() }));
            }
            Ok(c.draft.apply(Op::Tuple, items))
        };
        match (of, of.written().map(|expr| self.resolve(expr)).transpose()?.flatten()) {
            (_, Some(Static::NamedType(class))) => list(self, &class),
            (Arg::Class(index), _) if let Some(class) = self.classes.get(index).cloned() => list(self, &class),
            _ => self.for_each_record(of, |c, class, _| list(c, class)),
        }
    }

    /// `dataclasses.replace` or `_replace`, which call the constructor again.
    pub(super) fn replace_fields(&mut self, instance: Arg<'a>, changes: &Arguments<'a>) -> Result<StepId> {
        self.for_each_record(instance, |c, class, value| {
            let (mut steps, mut args) = (vec![], Arguments { positional: vec![], ..changes.clone() });
            let kept = class
                .fields()
                .iter()
                .filter(|it| !it.options.skips_init && changes.named.iter().all(|(name, _)| *name != it.name));
            let kept = c.record_of(class, kept, value);
            let mut all = c.draft.hold(kept, &mut steps);
            for mapping in std::mem::take(&mut args.mappings) {
                let more = c.argument(mapping)?;
                let merged = c.draft.apply(Op::ToDict, [Operand::Var(all), more.into()]);
                all = c.draft.hold(merged, &mut steps);
            }
            args.mappings.push(Arg::Held(all));
            let made = c.construct(class, &args)?;
            Ok(c.draft.after(steps, made))
        })
    }

    /// The dict of these fields of an instance.
    pub(super) fn record_of<'f>(
        &mut self,
        class: &NamedType<'a>,
        fields: impl Iterator<Item = &'f Field<'a>>,
        value: Var,
    ) -> StepId
    where
        'a: 'f,
    {
        let mut entries = vec![];
        for field in fields {
            let key = match class.fields().iter().position(|it| it.name == field.name) {
                Some(position) if class.traits.family == Family::NamedTuple => Literal::Int(position as i64),
                _ => text(field.name),
            };
            entries.extend([
                self.draft.step(text(field.name)),
                self.draft.apply(Op::Index, [Operand::Var(value), key.into()]),
            ]);
        }
        self.draft.apply(Op::Dict, entries)
    }

    /// Tests for each class with fields that the instance could have, and gives what `arm` lowers for that class.
    pub(super) fn for_each_record(
        &mut self,
        instance: Arg<'a>,
        mut arm: impl FnMut(&mut Self, &NamedType<'a>, Var) -> Result<StepId>,
    ) -> Result<StepId> {
        let (value, mut steps) = (self.argument(instance)?, vec![]);
        let classes = self.classes_of(self.draft.at, value);
        let value = self.draft.hold(value, &mut steps);
        let mut result = self.draft.stop("this needs an instance that the plan itself has constructed");
        for class in classes
            .iter()
            .filter_map(|id| self.class_named(id))
            .filter(|it| !it.fields().is_empty())
            .collect::<Vec<_>>()
        {
            // The class may be one that this value never has.
            let lowered = self.attempt(|c| c.guarded(|c| arm(c, &class, value)));
            let lowered = if classes.len() == 1 { Some(lowered?) } else { lowered.ok() };
            if let Some(lowered) = lowered {
                let is_it = self.is_exactly(value.into(), &class);
                result = self.draft.branch(is_it, lowered, result);
            }
        }
        Ok(self.draft.after(steps, result))
    }
}
