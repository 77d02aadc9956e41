//! Types, as the JSON Schemas that `extract` needs.

use std::rc::Rc;
use std::sync::Arc;

use bactrian_graph::StepId;
use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::Ranged;
use serde_json::{Value, json};

use super::arguments::Arg;
use super::class::{Field, NamedType, Preset, Schema};
use super::field_type::{self, constant};
use super::{Compiler, Static};
use crate::compile::error::{CompileError, Result, refuse};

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
    /// Applies a `Field(...)` or a `field(...)`. `steps` gets what CPython evaluates with the class.
    pub(super) fn field_options(
        &mut self,
        call: &'a ast::ExprCall,
        schema: &mut Schema,
        field: &mut Field<'a>,
        steps: &mut Vec<StepId>,
    ) -> Result<()> {
        let first = call.arguments.args.iter().map(|value| ("default", value));
        let named =
            call.arguments.keywords.iter().map(|k| (k.arg.as_ref().map_or("**", |name| name.as_str()), &k.value));
        for (name, value) in first.chain(named) {
            let is_list = schema.as_ref().is_ok_and(|schema| schema.get("items").is_some());
            let key = match name {
                "default" => {
                    field.default = (!value.is_ellipsis_literal_expr())
                        .then(|| self.preset(field.name, value, steps))
                        .transpose()?;
                    continue;
                }
                "default_factory" if self.as_function(value)?.is_some() => {
                    field.default = Some(Preset::Factory(value, self.frame));
                    continue;
                }
                "init" | "repr" | "compare" | "kw_only" if let Expr::BooleanLiteral(flag) = value => {
                    match name {
                        "init" => field.options.skips_init = !flag.value,
                        "repr" => field.options.skips_repr = !flag.value,
                        "compare" => field.options.skips_compare = !flag.value,
                        _ => field.options.is_keyword_only = flag.value,
                    }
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
        Ok(())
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
                let mut unused = Field { name: "", default: None, ty: Err(not_a_type()), options: Default::default() };
                self.field_options(options, &mut schema, &mut unused, &mut vec![])?;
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

    pub(super) fn copy_schema(&mut self, shape: &NamedType) -> Result<Schema> {
        self.draft.spend(shape.schema.as_ref().map_or(0, |schema| measure(schema).0));
        self.draft.check_bounds()?;
        Ok(shape.schema.clone())
    }

    pub(super) fn bounded(&self, schema: Schema) -> Result<Schema> {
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
        Ok(Static::NamedType(Rc::new(NamedType::alias("this type", schema, ty))))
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
    options_of(&listed.iter().map(constant).collect::<Option<Vec<_>>>()?)
}

pub(super) fn options_of(values: &[Value]) -> Option<Value> {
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
