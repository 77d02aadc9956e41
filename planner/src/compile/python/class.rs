//! Classes and other types, as the JSON Schemas that `extract` needs.

use std::rc::Rc;
use std::sync::Arc;

use bactrian_graph::{Class, ClassField, FieldType, Literal, Op, StepId};
use ruff_python_ast::{self as ast, Expr, Operator, Stmt};
use ruff_text_size::Ranged;
use serde_json::{Map, Value, json};

use super::arguments::{Arg, Arguments, MOST_PARAMETERS, Parameter};
use super::field_type::{self, constant, constrained};
use super::{Compiler, Static};
use crate::compile::draft::text;
use crate::compile::error::{CompileError, Result, refuse};

/// A class, or a name for a type.
pub(super) struct NamedType<'a> {
    name: &'a str,
    /// The schema, or why `extract` cannot give such a value.
    schema: Schema,
    /// A class's fields, each with its default.
    fields: Option<Vec<(&'a str, Option<Default<'a>>)>>,
    /// What a field of this type may hold, or why that cannot be checked.
    pub ty: Result<FieldType>,
    /// Whether its constructor converts and checks. That of a dataclass or a `TypedDict` does not.
    is_model: bool,
}

type Schema = Result<Value>;

#[derive(Clone, Copy)]
enum Default<'a> {
    Constant(&'a Expr),
    /// `default_factory=list` or `dict`.
    Empty {
        list: bool,
    },
}

/// Bounds on one type's schema, whose classes are spelled out wherever they occur.
const LARGEST_SCHEMA: usize = 200_000;
const DEEPEST_SCHEMA: usize = 64;

const TYPES: &str = "Use str, int, float, bool, date, datetime, `Literal[...]`, `list[T]`, `T | None` or a class.";

const CONSTRAINTS: &[(&str, &str)] = &[
    ("description", "description"),
    ("title", "title"),
    ("ge", "minimum"),
    ("gt", "exclusiveMinimum"),
    ("le", "maximum"),
    ("lt", "exclusiveMaximum"),
    ("pattern", "pattern"),
];

impl<'a> Compiler<'a> {
    pub(super) fn class(&mut self, class: &'a ast::StmtClassDef) -> Result<()> {
        let (mut fields, mut properties, mut unfit) = (vec![], Map::new(), None);
        let (mut typed, mut unchecked, mut is_model) = (Vec::<ClassField>::new(), None, false);
        match class.bases() {
            [] => {}
            [base] => match &self.resolve(base) {
                Ok(Some(Static::Named(name))) if matches!(name.as_str(), "BaseModel" | "TypedDict") => {
                    is_model = name == "BaseModel";
                }
                Ok(Some(Static::NamedType(parent))) if let Some(inherited) = &parent.fields => {
                    fields.clone_from(inherited);
                    is_model = parent.is_model;
                    match self.copy_type(&parent.ty) {
                        Ok(FieldType::Class(parent)) => typed.clone_from(&parent.fields),
                        other => unchecked = other.err(),
                    }
                    match self.copy_schema(parent)? {
                        Ok(schema) => {
                            properties =
                                schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
                        }
                        Err(why) => unfit = Some(why),
                    }
                }
                _ => {
                    let help = "Derive from `BaseModel`. For a choice use `Literal[...]`, and raise `ValueError`.";
                    return self.unsupported("this base class", help);
                }
            },
            _ => return self.unsupported("a second base class", "Derive from `BaseModel` alone."),
        }
        for decorator in &class.decorator_list {
            let called = decorator.expression.as_call_expr().filter(|call| call.arguments.is_empty());
            if !self.names(called.map_or(&decorator.expression, |call| &call.func), &["dataclass"])? {
                return self.unsupported("this decorator", "Derive from `BaseModel`.");
            }
        }
        if !class.keywords().is_empty() || class.type_params.is_some() {
            return self.unsupported("a class with options or type parameters", "Derive from `BaseModel`.");
        }

        let mut schema =
            json!({"type": "object", "title": class.name.as_str()}).as_object().cloned().unwrap_or_default();
        for statement in &class.body {
            match statement {
                Stmt::Pass(_) => {}
                Stmt::Expr(line) if line.value.is_ellipsis_literal_expr() => {}
                Stmt::Expr(line) if let Expr::StringLiteral(about) = &*line.value => {
                    schema.entry("description").or_insert(about.value.to_str().trim().into());
                }
                Stmt::AnnAssign(field) if let Expr::Name(name) = &*field.target => {
                    let (property, default) = self.at(field.range, |c| c.class_field(field))?;
                    match fields.iter_mut().find(|(earlier, _)| *earlier == name.id.as_str()) {
                        Some(field) => field.1 = default,
                        None => fields.push((&name.id, default)),
                    }
                    match self.typed_field(&name.id, field, default) {
                        Ok(new) => match typed.iter_mut().find(|earlier| earlier.name == new.name) {
                            Some(earlier) => *earlier = new,
                            None => typed.push(new),
                        },
                        Err(why) => unchecked = unchecked.or(Some(why)),
                    }
                    match property {
                        Ok(property) => drop(properties.insert(name.id.to_string(), property)),
                        Err(why) => unfit = unfit.or(Some(why)),
                    }
                }
                _ => {
                    let help = "Write `name: type` for each field, and put functions outside the class.";
                    return refuse(statement.range(), "a class can hold only fields", help);
                }
            }
            if fields.len() > MOST_PARAMETERS {
                return self.refuse(format!("a class has at most {MOST_PARAMETERS} fields"), "Split it up.");
            }
        }
        schema.insert("properties".into(), properties.into());
        schema.insert("required".into(), fields.iter().map(|(name, _)| *name).collect());
        schema.insert("additionalProperties".into(), false.into());
        let schema = self.bounded(unfit.map_or(Ok(schema.into()), Err))?;
        let ty = FieldType::Class(Arc::new(Class { name: class.name.to_string(), fields: typed }));
        let ty = unchecked.map_or_else(|| field_type::bounded(ty, class.name.range), Err);
        let shape = NamedType { name: &class.name, schema, fields: Some(fields), ty, is_model };
        self.define(&class.name, Static::NamedType(Rc::new(shape)))
    }

    fn typed_field(
        &mut self,
        name: &str,
        field: &'a ast::StmtAnnAssign,
        default: Option<Default>,
    ) -> Result<ClassField> {
        let mut ty = self.field_type(&field.annotation)?;
        // No default but `Field(...)` is a call.
        if let Some(Expr::Call(options)) = field.value.as_deref() {
            ty = constrained(ty, options)?;
        }
        let default = default.and_then(|default| match default {
            Default::Constant(default) => constant(default),
            Default::Empty { list } => Some(if list { json!([]) } else { json!({}) }),
        });
        Ok(ClassField { name: Arc::new(name.to_owned()), ty, default })
    }

    fn class_field(&mut self, field: &'a ast::StmtAnnAssign) -> Result<(Schema, Option<Default<'a>>)> {
        let mut schema = self.schema(&field.annotation)?;
        let default = match field.value.as_deref() {
            Some(Expr::Call(options)) if self.names(&options.func, &["Field", "field"])? => {
                self.field_options(options, &mut schema)?
            }
            Some(default) => Some(self.constant_default(default)?),
            None => None,
        };
        Ok((schema, default))
    }

    fn constant_default(&self, default: &'a Expr) -> Result<Default<'a>> {
        match constant(default) {
            Some(_) => Ok(Default::Constant(default)),
            None => {
                refuse(default.range(), "a field's default must be a literal", "Pass the value to the constructor.")
            }
        }
    }

    fn field_options(&mut self, call: &'a ast::ExprCall, schema: &mut Schema) -> Result<Option<Default<'a>>> {
        let first = call.arguments.args.iter().map(|value| ("default", value));
        let named =
            call.arguments.keywords.iter().map(|k| (k.arg.as_ref().map_or("**", |name| name.as_str()), &k.value));
        let mut default = None;
        for (name, value) in first.chain(named) {
            let is_list = schema.as_ref().is_ok_and(|schema| schema.get("items").is_some());
            let key = match name {
                "default" => {
                    default = (!value.is_ellipsis_literal_expr()).then(|| self.constant_default(value)).transpose()?;
                    continue;
                }
                "default_factory" if self.names(value, &["list", "dict"])? => {
                    default = Some(Default::Empty { list: self.names(value, &["list"])? });
                    continue;
                }
                "min_length" => Some(if is_list { "minItems" } else { "minLength" }),
                "max_length" => Some(if is_list { "maxItems" } else { "maxLength" }),
                _ => CONSTRAINTS.iter().find(|(option, _)| *option == name).map(|(_, key)| *key),
            };
            let is_text = matches!(name, "description" | "title" | "pattern");
            let given = constant(value).filter(|given| if is_text { given.is_string() } else { given.is_number() });
            let (Some(key), Some(given)) = (key, given) else {
                let message = format!("this `{name}` is not supported in a field");
                return refuse(value.range(), message, "Write `Field(description=\"...\")`, with a literal.");
            };
            if let Ok(Value::Object(schema)) = schema {
                schema.insert(key.into(), given);
            }
        }
        Ok(default)
    }

    /// The outer error refuses the plan. The inner one matters only if the type is given to `extract`.
    pub(super) fn schema(&mut self, expr: &'a Expr) -> Result<Schema> {
        let not_a_type = || CompileError::new(expr.range(), "this is not a type", TYPES);
        let unfit = || Err(CompileError::new(expr.range(), "`extract` cannot give a value of this type", TYPES));
        let (base, parameters) = match expr {
            Expr::NoneLiteral(_) => return Ok(Ok(json!({"type": "null"}))),
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                return self.union([&*union.left, &union.right], false);
            }
            Expr::StringLiteral(_) => {
                return refuse(
                    expr.range(),
                    "a type cannot be quoted",
                    "Define each class before its use, and name it bare.",
                );
            }
            Expr::Subscript(generic) => match &*generic.slice {
                Expr::Tuple(several) => (&*generic.value, &*several.elts),
                only => (&*generic.value, std::slice::from_ref(only)),
            },
            _ => (expr, &[] as &[Expr]),
        };
        let name = match self.resolve(base)?.ok_or_else(not_a_type)? {
            Static::Named(name) => name,
            Static::NamedType(shape) if parameters.is_empty() => return self.copy_schema(&shape),
            _ => return Err(not_a_type()),
        };
        Ok(match (name.as_str(), parameters) {
            ("str" | "EmailStr", []) => Ok(json!({"type": "string"})),
            ("int", []) => Ok(json!({"type": "integer"})),
            ("float", []) => Ok(json!({"type": "number"})),
            ("bool", []) => Ok(json!({"type": "boolean"})),
            ("date" | "time", []) => Ok(json!({"type": "string", "format": name})),
            ("datetime", []) => Ok(json!({"type": "string", "format": "date-time"})),
            ("list" | "List" | "Sequence", [item]) => {
                self.schema(item)?.map(|item| object([("type", "array".into()), ("items", item)]))
            }
            ("Optional", [_]) | ("Union", [_, ..]) => self.union(parameters, name == "Optional")?,
            ("Literal", [_, ..]) => Ok(options(parameters).ok_or_else(not_a_type)?),
            ("Annotated", [inner, Expr::Call(options)]) if self.names(&options.func, &["Field"])? => {
                let mut schema = self.schema(inner)?;
                self.field_options(options, &mut schema)?;
                schema
            }
            ("Annotated", [inner, Expr::StringLiteral(_)]) => self.schema(inner)?,
            (
                "Any" | "timedelta" | "list" | "List" | "dict" | "Dict" | "Mapping" | "set" | "Set" | "tuple" | "Tuple",
                _,
            ) => {
                self.ignore_annotation(expr)?;
                unfit()
            }
            _ => return Err(not_a_type()),
        })
    }

    fn union(&mut self, members: impl IntoIterator<Item = &'a Expr>, optional: bool) -> Result<Schema> {
        let members = members.into_iter().map(|member| self.schema(member)).collect::<Result<Vec<_>>>()?;
        Ok(members.into_iter().collect::<Result<Vec<_>>>().map(|members| {
            let (mut all, nullable) = alternatives(members);
            all.extend((optional || nullable).then(|| json!({"type": "null"})));
            any_of(all)
        }))
    }

    fn copy_schema(&mut self, shape: &NamedType) -> Result<Schema> {
        self.draft.spend(shape.schema.as_ref().map_or(0, |schema| measure(schema).0));
        self.draft.check_bounds()?;
        Ok(shape.schema.clone())
    }

    fn bounded(&self, schema: Schema) -> Result<Schema> {
        let (size, depth) = schema.as_ref().map_or((0, 0), measure);
        if size > LARGEST_SCHEMA || depth > DEEPEST_SCHEMA {
            return self.refuse("this type is too large or too deep", "Extract it in several simpler parts.");
        }
        Ok(schema)
    }

    /// `Mood = Literal["good", "bad"]`
    pub(super) fn type_alias(&mut self, expr: &'a Expr) -> Result<Static<'a>> {
        let schema = self.schema(expr)?;
        let (schema, ty) = (self.bounded(schema)?, self.field_type(expr));
        let ty = ty.and_then(|ty| field_type::bounded(ty, expr.range()));
        Ok(Static::NamedType(Rc::new(NamedType { name: "this type", schema, fields: None, ty, is_model: false })))
    }

    /// The schema, and whether `None` is allowed beside it.
    pub(super) fn extraction_schema(&mut self, kind: Arg<'a>) -> Result<(Arc<Value>, bool)> {
        let Arg::Written(kind) = kind else { return Ok((Arc::new(json!({"type": "string"})), false)) };
        let schema = self.schema(kind)?;
        let (all, optional) = alternatives(vec![self.bounded(schema)??]);
        if all.is_empty() {
            return refuse(kind.range(), "`extract` cannot give only `None`", TYPES);
        }
        Ok((Arc::new(any_of(all)), optional))
    }

    pub(super) fn construct(&mut self, class: &NamedType<'a>, args: &Arguments<'a>) -> Result<StepId> {
        let Some(fields) = &class.fields else {
            return self.refuse("this type cannot be called", "Write the value itself.");
        };
        let wanted =
            fields.iter().map(|(name, default)| Parameter { name, required: default.is_none(), positional: true });
        let bound = self.bind_arguments(class.name, &wanted.collect::<Vec<_>>(), args)?;
        let mut op = Op::Dict;
        if class.is_model
            && let FieldType::Class(model) = self.copy_type(&class.ty)?
        {
            let mut fields = model.fields.clone();
            // pydantic neither converts nor checks a default.
            for (field, _) in fields.iter_mut().zip(&bound).filter(|(_, arg)| arg.is_absent()) {
                field.ty = FieldType::Any;
            }
            op = Op::Construct(Arc::new(Class { name: model.name.clone(), fields }));
        }
        let mut entries = vec![];
        for (&(name, default), arg) in fields.iter().zip(bound) {
            entries.push(self.draft.step(text(name)));
            entries.push(match default.filter(|_| arg.is_absent()) {
                Some(Default::Constant(default)) => self.value(default)?,
                Some(Default::Empty { list }) => self.draft.empty(if list { Op::List } else { Op::Dict }),
                None => self.argument_or(arg, Literal::None)?,
            });
        }
        Ok(self.apply_as_written(op, entries))
    }
}

fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    entries.into_iter().collect()
}

/// The members of a union other than null, and whether null is among them.
fn alternatives(members: Vec<Value>) -> (Vec<Value>, bool) {
    let flat = members.into_iter().flat_map(|mut member| match member.get_mut("anyOf").map(Value::take) {
        Some(Value::Array(inner)) => inner,
        _ => vec![member],
    });
    let (nulls, others): (Vec<_>, _) = flat.partition(|member| member.get("type").is_some_and(|name| name == "null"));
    (others, !nulls.is_empty())
}

fn any_of(members: Vec<Value>) -> Value {
    <[_; 1]>::try_from(members).map_or_else(|members| object([("anyOf", members.into())]), |[only]| only)
}

/// The schema of `Literal[...]`.
fn options(listed: &[Expr]) -> Option<Value> {
    let values = listed.iter().map(constant).collect::<Option<Vec<_>>>()?;
    let of_type = |name: &str, test: fn(&Value) -> bool| {
        let values: Vec<_> = values.iter().filter(|value| test(value)).collect();
        (!values.is_empty()).then(|| json!({"type": name, "enum": values}))
    };
    let null = values.contains(&Value::Null).then(|| json!({"type": "null"}));
    let groups = [
        of_type("string", Value::is_string),
        of_type("integer", Value::is_i64),
        of_type("boolean", Value::is_boolean),
        null,
    ];
    let allowed = values.iter().all(|value| !value.is_f64() && !value.is_array() && !value.is_object());
    allowed.then(|| any_of(groups.into_iter().flatten().collect()))
}

/// Roughly a schema's bytes, and its depth.
fn measure(value: &Value) -> (usize, usize) {
    let around = |(size, depth): (usize, usize), (name, inner): (usize, &Value)| {
        let inner = measure(inner);
        (size + name + inner.0, depth.max(inner.1 + 1))
    };
    match value {
        Value::Array(items) => items.iter().map(|item| (1, item)).fold((2, 0), around),
        Value::Object(entries) => entries.iter().map(|(name, inner)| (name.len() + 4, inner)).fold((2, 0), around),
        _ => (value.as_str().map_or(0, str::len) + 2, 0),
    }
}
