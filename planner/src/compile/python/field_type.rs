//! Annotations, as the types that the constructor of a `BaseModel` converts to and checks.

use std::sync::Arc;

use bactrian_graph::{Constraint, FieldType, Function, Literal};
use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::{Ranged, TextRange};
use serde_json::{Value, json};

use super::{Compiler, Static};
use crate::compile::error::{Result, refuse};
use crate::compile::types::literal_of_json;

/// Bounds on one type, whose classes count wherever they occur.
const LARGEST: usize = 10_000;
const DEEPEST: usize = 64;

impl<'a> Compiler<'a> {
    /// An error matters only if the class that has this field is called.
    pub(super) fn field_type(&mut self, expr: &'a Expr) -> Result<FieldType> {
        let unknown = || {
            let help = "Use a plain type, a container, a union, `Literal[...]`, a class or `Any`.";
            refuse(expr.range(), "a constructor cannot check this type", help)
        };
        let (base, parameters) = match expr {
            Expr::NoneLiteral(_) => return Ok(FieldType::Plain("None")),
            Expr::BinOp(both) if both.op == Operator::BitOr => {
                return Ok(union(vec![self.field_type(&both.left)?, self.field_type(&both.right)?]));
            }
            Expr::Subscript(generic) => match &*generic.slice {
                Expr::Tuple(several) => (&*generic.value, &*several.elts),
                only => (&*generic.value, std::slice::from_ref(only)),
            },
            _ => (expr, &[] as &[Expr]),
        };
        let name = match self.resolve(base)? {
            Some(Static::Named(name)) => name,
            Some(Static::NamedType(shape)) if parameters.is_empty() => return self.copy_type(&shape.ty),
            _ => return unknown(),
        };
        let any = || Arc::new(FieldType::Any);
        Ok(match (name.as_str(), parameters) {
            (name, [])
                if let Some(class) =
                    FieldType::PLAIN.into_iter().find(|class| *class == name.trim_start_matches("decimal.")) =>
            {
                FieldType::Plain(class)
            }
            ("Any", []) => FieldType::Any,
            ("EmailStr", []) => FieldType::Email,
            ("Literal", [_, ..]) => match parameters.iter().map(constant).collect::<Option<Vec<_>>>() {
                Some(options) => FieldType::OneOf(options.iter().map(literal_of_json).collect()),
                None => return unknown(),
            },
            ("list" | "List", []) => FieldType::List(any()),
            ("list" | "List", [item]) => FieldType::List(self.field_type(item)?.into()),
            ("Sequence", [item]) => FieldType::Sequence(self.field_type(item)?.into()),
            ("set" | "Set", []) => FieldType::Set(any()),
            ("set" | "Set", [item]) => FieldType::Set(self.field_type(item)?.into()),
            ("tuple" | "Tuple", []) if !expr.is_subscript_expr() => FieldType::Row(any()),
            ("tuple" | "Tuple", [item, Expr::EllipsisLiteral(_)]) => FieldType::Row(self.field_type(item)?.into()),
            ("tuple" | "Tuple", _) => FieldType::Tuple(self.field_types(parameters)?.into()),
            ("dict" | "Dict" | "Mapping", []) => FieldType::Dict(any(), any()),
            ("dict" | "Dict" | "Mapping", [key, value]) => {
                FieldType::Dict(self.field_type(key)?.into(), self.field_type(value)?.into())
            }
            ("Optional", [inner]) => union(vec![self.field_type(inner)?, FieldType::Plain("None")]),
            ("Union", [_, ..]) => union(self.field_types(parameters)?),
            ("Annotated", [inner, Expr::Call(options)]) if self.names(&options.func, &["Field"])? => {
                constrained(self.field_type(inner)?, options)?
            }
            ("Annotated", [inner, Expr::StringLiteral(_)]) => self.field_type(inner)?,
            _ => return unknown(),
        })
    }

    fn field_types(&mut self, exprs: &'a [Expr]) -> Result<Vec<FieldType>> {
        exprs.iter().map(|expr| self.field_type(expr)).collect()
    }

    /// Later passes walk the whole of a type at each use, so each use pays for that.
    pub(super) fn copy_type(&mut self, ty: &Result<FieldType>) -> Result<FieldType> {
        self.draft.check_bounds()?;
        self.draft.spend(ty.as_ref().map_or(0, |ty| measure(ty).0));
        ty.clone()
    }
}

pub(super) fn bounded(ty: FieldType, span: TextRange) -> Result<FieldType> {
    let (size, depth) = measure(&ty);
    if size > LARGEST || depth > DEEPEST {
        return refuse(span, "this type is too large or too deep to check", "Use several simpler classes.");
    }
    Ok(ty)
}

/// How many types it is made of, and how deep they nest.
fn measure(ty: &FieldType) -> (usize, usize) {
    let mut whole = (1, 1);
    for (size, depth) in ty.parts().into_iter().map(measure) {
        whole = (whole.0 + size, whole.1.max(depth + 1));
    }
    whole
}

fn union(given: Vec<FieldType>) -> FieldType {
    let (mut members, mut is_optional) = (vec![], false);
    for mut member in given {
        if let FieldType::Optional(inner) = &member {
            (member, is_optional) = (FieldType::clone(inner), true);
        }
        match member {
            FieldType::Plain("None") => is_optional = true,
            FieldType::Union(inner) => members.extend(inner.iter().cloned()),
            other => members.push(other),
        }
    }
    let ty = match members.as_slice() {
        [] => return FieldType::Plain("None"),
        [only] => only.clone(),
        _ => FieldType::Union(members.into()),
    };
    if is_optional { FieldType::Optional(ty.into()) } else { ty }
}

/// The type under the options of a `Field(...)`. Each replaces the same option of an inner `Field`.
pub(super) fn constrained(ty: FieldType, options: &ast::ExprCall) -> Result<FieldType> {
    let (ty, mut constraints) = match ty {
        FieldType::Optional(inner) => {
            return Ok(FieldType::Optional(constrained(FieldType::clone(&inner), options)?.into()));
        }
        FieldType::Constrained(inner, constraints) => (FieldType::clone(&inner), constraints.to_vec()),
        other => (other, vec![]),
    };
    for keyword in &options.arguments.keywords {
        let bound = constant(&keyword.value).map_or(Literal::None, |bound| literal_of_json(&bound));
        let new = match (keyword.arg.as_deref().unwrap_or_default(), &bound) {
            ("default" | "default_factory" | "description" | "title" | "init" | "repr" | "compare" | "kw_only", _) => {
                continue;
            }
            ("ge", Literal::Int(_) | Literal::Float(_)) => Constraint::Value(Function::GreaterOrEqual, bound),
            ("gt", Literal::Int(_) | Literal::Float(_)) => Constraint::Value(Function::Greater, bound),
            ("le", Literal::Int(_) | Literal::Float(_)) => Constraint::Value(Function::LessOrEqual, bound),
            ("lt", Literal::Int(_) | Literal::Float(_)) => Constraint::Value(Function::Less, bound),
            ("min_length", Literal::Int(0..)) => Constraint::Length(Function::GreaterOrEqual, bound),
            ("max_length", Literal::Int(0..)) => Constraint::Length(Function::LessOrEqual, bound),
            ("pattern", Literal::Str(pattern)) => Constraint::Pattern(pattern.clone()),
            _ => return refuse(keyword.range, "a constructor cannot check this option", "Check it with an `if`."),
        };
        constraints.retain(|old| match (old, &new) {
            (Constraint::Value(old, _), Constraint::Value(new, _)) => old != new,
            (Constraint::Length(old, _), Constraint::Length(new, _)) => old != new,
            (Constraint::Pattern(_), Constraint::Pattern(_)) => false,
            _ => true,
        });
        constraints.push(new);
    }
    Ok(if constraints.is_empty() { ty } else { FieldType::Constrained(ty.into(), constraints.into()) })
}

/// The value of a literal, a negative number, or an empty list or dict.
pub(super) fn constant(expr: &Expr) -> Option<Value> {
    let number = |number: &ast::ExprNumberLiteral, sign: i8| match &number.value {
        ast::Number::Int(int) => Some(json!(int.as_i64()? * i64::from(sign))),
        ast::Number::Float(float) => Some(json!(float * f64::from(sign))),
        ast::Number::Complex { .. } => None,
    };
    match expr {
        Expr::NoneLiteral(_) => Some(Value::Null),
        Expr::BooleanLiteral(flag) => Some(flag.value.into()),
        Expr::StringLiteral(string) => Some(string.value.to_str().into()),
        Expr::NumberLiteral(literal) => number(literal, 1),
        Expr::UnaryOp(sign) if sign.op == ast::UnaryOp::USub => number(sign.operand.as_number_literal_expr()?, -1),
        Expr::List(list) => list.iter().map(constant).collect(),
        Expr::Dict(dict) if dict.is_empty() => Some(json!({})),
        _ => None,
    }
}
