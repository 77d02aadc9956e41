//! Class definitions.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bactrian_graph::{Class, ClassField, Exception, Family, FieldType, StepId, Traits, Var};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;
use serde_json::{Map, Value, json};

use super::arguments::MOST_PARAMETERS;
use super::field_type::{self, constant, constrained};
use super::import::exception;
use super::{Compiler, Static};
use crate::compile::draft::Operand;
use crate::compile::error::{CompileError, Result, refuse};

pub(super) type Schema = Result<Value>;

/// The special methods that a class can have. Each other one would change what an operator or a built-in does.
const SPECIAL_METHODS: &[&str] = &["__init__", "__post_init__", "__str__", "__repr__"];

/// A class, or a name for a type.
#[derive(Clone)]
pub(super) struct NamedType<'a> {
    pub name: &'a str,
    /// The schema, or why `extract` cannot give such a value.
    pub schema: Schema,
    /// What a field of this type may hold, or why that cannot be checked.
    pub ty: Result<FieldType>,
    /// A class's fields. A name for a type has none.
    pub fields: Option<Vec<Field<'a>>>,
    pub traits: Traits,
    /// Its methods and attributes, with those that it inherits.
    pub members: BTreeMap<&'a str, Member>,
    pub validators: Vec<Validator<'a>>,
    pub parent: Option<Rc<Self>>,
    /// The built-in exception that it derives from.
    pub error: Option<Exception>,
    pub enumeration: Option<Members<'a>>,
    /// Its place in `classes`.
    pub index: usize,
}

#[derive(Clone)]
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub default: Option<Preset<'a>>,
    /// What a model checks it for.
    pub ty: Result<FieldType>,
    pub options: FieldOptions,
}

/// The options of a dataclass's `field(...)`, each of which is false by default.
#[derive(Clone, Copy, Default)]
pub(super) struct FieldOptions {
    pub skips_init: bool,
    pub skips_repr: bool,
    pub skips_compare: bool,
    pub is_keyword_only: bool,
}

#[derive(Clone)]
pub(super) struct Members<'a> {
    /// As in [`bactrian_graph::Enumeration::base`].
    pub base: &'static str,
    /// Each name, and its value: a scalar, or else the expression of a tuple.
    pub all: Vec<(&'a str, std::result::Result<Value, &'a Expr>)>,
}

impl<'a> Members<'a> {
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.all.iter().map(|(name, _)| *name)
    }
}

/// A field's default.
#[derive(Clone)]
pub(super) enum Preset<'a> {
    Constant(&'a Expr),
    /// What was evaluated with the class.
    Computed(Operand),
    /// `default_factory`, and the frame that it is written in.
    Factory(&'a Expr, usize),
}

/// Each function is an index into `definitions`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Member {
    Method(usize),
    StaticMethod(usize),
    ClassMethod(usize),
    Property(usize),
    Attribute(Var),
}

/// A model's `field_validator`, or with no fields its `model_validator`.
#[derive(Clone)]
pub(super) struct Validator<'a> {
    pub function: usize,
    pub fields: Vec<&'a str>,
    pub runs_first: bool,
}

impl<'a> NamedType<'a> {
    pub fn alias(name: &'a str, schema: Schema, ty: Result<FieldType>) -> Self {
        let (fields, traits, members, validators, parent, error, enumeration, index) = Default::default();
        Self { name, schema, ty, fields, traits, members, validators, parent, error, enumeration, index }
    }

    pub fn is_enumeration(&self) -> bool {
        self.enumeration.is_some()
    }

    pub fn fields(&self) -> &[Field<'a>] {
        self.fields.as_deref().unwrap_or_default()
    }

    /// The fields that a pattern can give by position.
    pub fn positional_fields(&self) -> Vec<&'a str> {
        let is_positional = |field: &&Field| !field.options.skips_init && !field.options.is_keyword_only;
        self.fields().iter().filter(is_positional).map(|field| field.name).collect()
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn class_named(&self, name: &str) -> Option<Rc<NamedType<'a>>> {
        self.classes.iter().rfind(|class| class.name == name).cloned()
    }

    /// A class with no fields, which `extract` cannot give.
    pub(super) fn new_class(&self, name: &'a str, family: Family) -> NamedType<'a> {
        let help = "Use a class that derives from `BaseModel`, and has no validators.";
        let unfit = CompileError::new(self.draft.at, format!("`{name}` cannot be extracted or checked"), help);
        let class = NamedType::alias(name, Err(unfit.clone()), Err(unfit));
        NamedType {
            fields: Some(vec![]),
            traits: Traits { family, ..Traits::default() },
            index: self.classes.len(),
            ..class
        }
    }

    pub(super) fn add_class(&mut self, class: NamedType<'a>) -> Result<Static<'a>> {
        // An instance knows its class by name. A function's own class comes again each time that the function is lowered.
        if self.class_spans.insert(class.name, self.draft.at).is_some_and(|earlier| earlier != self.draft.at) {
            return self.refuse(format!("`{}` is defined twice", class.name), "Give each class its own name.");
        }
        let class = Rc::new(class);
        self.classes.push(class.clone());
        Ok(Static::NamedType(class))
    }

    pub(super) fn class(&mut self, written: &'a ast::StmtClassDef) -> Result<Option<StepId>> {
        if !written.keywords().iter().all(|it| it.arg.as_deref() == Some("total")) || written.type_params.is_some() {
            return self.unsupported("a class with options or type parameters", "Derive from `BaseModel`.");
        }
        let (mut class, mut steps) = (self.new_class(&written.name, Family::Object), vec![]);
        let mut properties = self.inherit(&mut class, written.bases())?;
        let is_keyword_only = self.decorate(&mut class, &written.decorator_list)?;
        let has_init = written.body.iter().any(|it| it.as_function_def_stmt().is_some_and(|it| &it.name == "__init__"));
        let is_record = written.body.iter().any(|it| it.as_ann_assign_stmt().is_some_and(|it| it.value.is_none()));
        if class.traits.family == Family::Object && class.parent.is_none() && is_record && !has_init {
            class.traits.family = Family::Dataclass;
        }
        let has_fields = !matches!(class.traits.family, Family::Object | Family::Exception);

        let mut schema = json!({"type": "object", "title": class.name}).as_object().cloned().unwrap_or_default();
        for statement in &written.body {
            self.at(statement.range(), |c| {
                match statement {
                    Stmt::Pass(_) => {}
                    Stmt::Expr(line) if line.value.is_ellipsis_literal_expr() => {}
                    Stmt::Expr(line) if let Expr::StringLiteral(about) = &*line.value => {
                        schema.entry("description").or_insert(about.value.to_str().trim().into());
                    }
                    Stmt::FunctionDef(method) => c.declare_method(&mut class, method, &mut steps)?,
                    Stmt::Assign(assign) if let [Expr::Name(name)] = &*assign.targets => {
                        c.declare_attribute(&mut class, &name.id, &assign.value, &mut steps)?;
                    }
                    Stmt::AnnAssign(line) if let Expr::Name(name) = &*line.target => {
                        let base = line.annotation.as_subscript_expr().map_or(&*line.annotation, |it| &it.value);
                        if has_fields && !c.attempt(|c| c.names(base, &["ClassVar"])).unwrap_or(false) {
                            let property = c.declare_field(&mut class, &name.id, line, is_keyword_only, &mut steps)?;
                            properties = std::mem::replace(&mut properties, Ok(Map::new())).and_then(|mut all| {
                                all.insert(name.id.to_string(), property?);
                                Ok(all)
                            });
                        } else if let Some(value) = &line.value {
                            c.declare_attribute(&mut class, &name.id, value, &mut steps)?;
                        }
                    }
                    _ => {
                        return c.refuse(
                            "a class can hold only fields, constants and methods",
                            "Move this out of the class.",
                        );
                    }
                }
                Ok(())
            })?;
        }
        self.finish_traits(&mut class);
        if class.is_enumeration() {
            self.finish_enumeration(&mut class);
        } else if has_fields && class.validators.is_empty() && class.traits.family != Family::NamedTuple {
            let required: Value = class.fields().iter().map(|field| field.name).collect();
            class.schema = self.bounded(properties.map(|properties| {
                schema.insert("properties".into(), properties.into());
                schema.extend([("required".into(), required), ("additionalProperties".into(), false.into())]);
                schema.into()
            }))?;
            let checked = self.checked_class(&class).map(|checked| FieldType::Class(Arc::new(checked)));
            class.ty = checked.and_then(|ty| field_type::bounded(ty, written.name.range));
        }
        let class = self.add_class(class)?;
        self.define(&written.name, class)?;
        Ok((!steps.is_empty()).then(|| self.draft.block(steps)))
    }

    /// The class as a constructor checks it.
    pub(super) fn checked_class(&mut self, class: &NamedType<'a>) -> Result<Class> {
        let mut fields = vec![];
        for field in class.fields() {
            let default = match field.default {
                Some(Preset::Constant(default)) => constant(default),
                Some(Preset::Factory(Expr::Name(name), _)) if name.id == "list" => Some(json!([])),
                Some(Preset::Factory(Expr::Name(name), _)) if name.id == "dict" => Some(json!({})),
                _ => None,
            };
            fields.push(ClassField { name: Arc::new(field.name.to_owned()), ty: self.copy_type(&field.ty)?, default });
        }
        Ok(Class { name: class.name.to_owned(), fields, traits: class.traits.clone() })
    }

    pub(super) fn finish_traits(&self, class: &mut NamedType<'a>) {
        let names = |keep: fn(FieldOptions) -> bool| -> Vec<String> {
            class.fields().iter().filter(|field| keep(field.options)).map(|field| field.name.to_owned()).collect()
        };
        let (shown, compared) = (names(|options| !options.skips_repr), names(|options| !options.skips_compare));
        class.traits.compared = (compared != shown).then_some(compared);
        class.traits.shown = shown;
        class.traits.has_str = class.members.contains_key("__str__");
        class.traits.has_repr = class.members.contains_key("__repr__");
    }

    /// Takes over what the bases have, and gives the schemas of their fields.
    fn inherit(&mut self, class: &mut NamedType<'a>, bases: &'a [Expr]) -> Result<Result<Map<String, Value>>> {
        if self.inherit_enumeration(class, bases)? {
            return Ok(Ok(Map::new()));
        }
        let base = match bases {
            [] => return Ok(Ok(Map::new())),
            [base] => self.attempt(|c| c.resolve(base)),
            _ => return self.unsupported("a second base class", "Derive from one class."),
        };
        match base {
            Ok(Some(Static::Named(name))) if name == "BaseModel" => class.traits.family = Family::Model,
            Ok(Some(Static::Named(name))) if name == "TypedDict" => class.traits.family = Family::Dict,
            Ok(Some(Static::Named(name))) if name == "abc.ABC" => {}
            Ok(Some(Static::Named(name))) if name == "NamedTuple" => {
                class.traits =
                    Traits { family: Family::NamedTuple, ancestors: vec!["tuple".into()], ..Traits::default() };
            }
            Ok(Some(Static::Named(name))) if let Some(error) = exception(&name) => {
                let ancestors =
                    Exception::ALL.iter().filter(|&&parent| error.is_a(parent)).map(|parent| parent.name().to_owned());
                class.traits =
                    Traits { family: Family::Exception, ancestors: ancestors.collect(), ..Traits::default() };
                class.error = Some(error);
            }
            Ok(Some(Static::NamedType(parent))) if parent.fields.is_some() && !parent.is_enumeration() => {
                let schema = if parent.fields().is_empty() { Ok(json!({})) } else { self.copy_schema(&parent)? };
                let (name, index, own_schema, ty) = (class.name, class.index, class.schema.clone(), class.ty.clone());
                *class = NamedType {
                    name,
                    index,
                    schema: own_schema,
                    ty,
                    parent: Some(parent.clone()),
                    ..(*parent).clone()
                };
                class.traits.ancestors.push(parent.name.to_owned());
                self.draft.spend(class.members.len() + class.fields().len() + class.traits.ancestors.len());
                return Ok(
                    schema.map(|it| it.get("properties").and_then(Value::as_object).cloned().unwrap_or_default())
                );
            }
            _ => {
                let help = "Derive from `BaseModel`, `NamedTuple`, `Enum`, an exception or a class of the plan, or use `@dataclass`.";
                return self.unsupported("this base class", help);
            }
        }
        Ok(Ok(Map::new()))
    }

    /// Applies `@dataclass`, and says whether its fields can only be given by name.
    fn decorate(&mut self, class: &mut NamedType<'a>, decorators: &'a [ast::Decorator]) -> Result<bool> {
        let mut is_keyword_only = false;
        for ast::Decorator { expression, .. } in decorators {
            let call = expression.as_call_expr();
            if !self.names(call.map_or(expression, |call| &call.func), &["dataclass"])? || class.error.is_some() {
                return self.at(expression.range(), |c| c.unsupported("this decorator", "Leave it out."));
            }
            if class.traits.family == Family::Object {
                class.traits.family = Family::Dataclass;
            }
            for option in call.iter().flat_map(|call| &call.arguments.keywords) {
                match (option.arg.as_deref(), option.value.as_boolean_literal_expr().map(|flag| flag.value)) {
                    (Some("frozen"), Some(flag)) => class.traits.is_frozen = flag,
                    (Some("order"), Some(flag)) => class.traits.is_ordered = flag,
                    (Some("kw_only"), Some(flag)) => is_keyword_only = flag,
                    (Some("slots"), Some(_)) | (Some("eq" | "repr" | "init"), Some(true)) => {}
                    _ => {
                        return refuse(
                            option.range,
                            "a dataclass cannot have this option",
                            "Use `frozen`, `order` or `kw_only`.",
                        );
                    }
                }
            }
        }
        Ok(is_keyword_only)
    }

    /// Adds a field, and gives its schema.
    fn declare_field(
        &mut self,
        class: &mut NamedType<'a>,
        name: &'a str,
        line: &'a ast::StmtAnnAssign,
        is_keyword_only: bool,
        steps: &mut Vec<StepId>,
    ) -> Result<Schema> {
        if !line.annotation.is_subscript_expr() {
            self.ignore_annotation(&line.annotation)?;
        }
        // Only a class that is extracted, or a model that is called, needs a type that the compiler knows.
        let mut schema = self.attempt(|c| c.schema(&line.annotation)).and_then(|schema| schema);
        self.draft.check_bounds()?;
        let ty = self.attempt(|c| c.field_type(&line.annotation));
        let mut field =
            Field { name, default: None, ty, options: FieldOptions { is_keyword_only, ..Default::default() } };
        match line.value.as_deref() {
            Some(Expr::Call(options)) if self.names(&options.func, &["Field", "field"])? => {
                self.field_options(options, &mut schema, &mut field, steps)?;
                field.ty = field.ty.and_then(|ty| constrained(ty, options));
            }
            Some(default) => field.default = Some(self.preset(name, default, steps)?),
            None => {}
        }
        let fields = class.fields.get_or_insert_default();
        match fields.iter_mut().find(|earlier| earlier.name == name) {
            Some(earlier) => *earlier = field,
            None => fields.push(field),
        }
        if fields.len() > MOST_PARAMETERS {
            return self.refuse(format!("a class has at most {MOST_PARAMETERS} fields"), "Split it up.");
        }
        Ok(schema)
    }

    pub(super) fn preset(&mut self, name: &str, default: &'a Expr, steps: &mut Vec<StepId>) -> Result<Preset<'a>> {
        if constant(default).is_some() {
            return Ok(Preset::Constant(default));
        }
        self.evaluate_once(name, default, steps).map(Preset::Computed)
    }

    fn declare_attribute(
        &mut self,
        class: &mut NamedType<'a>,
        name: &'a str,
        value: &'a Expr,
        steps: &mut Vec<StepId>,
    ) -> Result<()> {
        if class.is_enumeration() {
            return self.declare_member(class, name, value);
        }
        if name == "__slots__" {
            return Ok(());
        }
        if class.traits.family == Family::Model || name.starts_with("__") {
            return self.unsupported(&format!("`{name}` in this class"), "Write `name: type = default` for a field.");
        }
        // The class's earlier attributes are in view here, and in none of its methods.
        let attributes = class.members.iter().filter_map(|(&name, member)| match member {
            Member::Attribute(var) => Some((name, *var)),
            _ => None,
        });
        let value = self.with_variables(attributes.collect(), |c| c.value(value))?;
        let var = self.draft.variable(name);
        steps.push(self.draft.assign(var, value));
        class.members.insert(name, Member::Attribute(var));
        Ok(())
    }

    fn declare_method(
        &mut self,
        class: &mut NamedType<'a>,
        method: &'a ast::StmtFunctionDef,
        steps: &mut Vec<StepId>,
    ) -> Result<()> {
        let name = method.name.as_str();
        let is_built = class.is_enumeration() || matches!(class.traits.family, Family::Model | Family::NamedTuple);
        if (name.starts_with("__") && name.ends_with("__") && !SPECIAL_METHODS.contains(&name))
            || (is_built && name == "__init__")
        {
            let help = "Write an ordinary method, and call it by name. To order instances, sort with `key=`.";
            return self.at(method.name.range, |c| c.unsupported(&format!("`{name}`"), help));
        }
        let function = self.declare_def(method, &[], steps)?;
        if let Some(definition) = self.definitions.get_mut(function) {
            (definition.class, definition.gives_self) = (Some(class.index), name.ends_with("init__"));
        }
        let mut member = Member::Method(function);
        for ast::Decorator { expression, .. } in &method.decorator_list {
            let call = expression.as_call_expr();
            let decorator = match self.attempt(|c| c.resolve(call.map_or(expression, |call| &call.func))) {
                Ok(Some(Static::Named(decorator))) => decorator,
                _ => String::new(),
            };
            match (decorator.as_str(), call) {
                ("property", None) => member = Member::Property(function),
                ("staticmethod", None) => member = Member::StaticMethod(function),
                ("classmethod", None) => member = Member::ClassMethod(function),
                ("abc.abstractmethod", None) => {}
                ("field_validator" | "model_validator", Some(call)) if class.traits.family == Family::Model => {
                    class.validators.push(validator(function, call, decorator == "field_validator")?);
                }
                _ => {
                    let help = "Write a plain method. It can be a `property`, a `staticmethod` or a `classmethod`.";
                    return self.at(expression.range(), |c| c.unsupported("this decorator", help));
                }
            }
        }
        class.members.insert(name, member);
        Ok(())
    }
}

fn validator(function: usize, call: &ast::ExprCall, is_of_fields: bool) -> Result<Validator<'_>> {
    fn text(expr: &Expr) -> Option<&str> {
        expr.as_string_literal_expr().map(|text| text.value.to_str())
    }
    let mode = match &*call.arguments.keywords {
        [] => Some("after"),
        [mode] if mode.arg.as_deref() == Some("mode") => text(&mode.value),
        _ => None,
    };
    match (call.arguments.args.iter().map(text).collect::<Option<Vec<_>>>(), mode) {
        (Some(fields), Some(mode @ ("after" | "before")))
            if fields.is_empty() != is_of_fields && (is_of_fields || mode == "after") =>
        {
            Ok(Validator { function, fields, runs_first: mode == "before" })
        }
        _ => {
            refuse(call.range(), "a validator cannot have these options", "Name the fields, or write `mode=\"after\"`.")
        }
    }
}
