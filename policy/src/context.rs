//! What an operator's rule sees: the Cedar schema, and beside it the values that fill it.

use cedar_policy::{RestrictedExpression as Expr, Schema};
use serde_json::{Map, Value, json};

use crate::audience::Audience;
use crate::cedar::{Fields, record};
use crate::identity::Identity;
use crate::parties::Parties;
use crate::people::People;
use crate::shape::Shape;
use crate::spelling::canonical_args;
use crate::{Call, Catalogue, Label, Tool};

pub(crate) fn schema(catalogue: &Catalogue) -> Result<Schema, String> {
    let names: Vec<_> = catalogue.tools().iter().map(Tool::name).collect();
    let actions = catalogue.tools().iter().map(|tool| {
        let applies_to = json!({"principalTypes": ["User"], "resourceTypes": ["Tool"], "context": context_type(tool)});
        (tool.name().to_owned(), json!({"appliesTo": applies_to}))
    });
    let tool = if names.is_empty() { json!({}) } else { json!({"enum": names}) };
    let types = json!({"User": {"enum": ["user"]}, "Tool": tool});
    Schema::from_json_value(json!({"": {"entityTypes": types, "actions": actions.collect::<Map<_, _>>()}}))
        .map_err(|error| error.to_string())
}

fn context_type(tool: &Tool) -> Value {
    let (text, flag) = (json!({"type": "String"}), json!({"type": "Boolean"}));
    let texts = json!({"type": "Set", "element": text});
    let label = record_of(json!({"authors": texts, "influencers": texts, "private": flag}));
    let args = &tool.0.args_shape;
    let labels = args.fields().map(|(name, field)| attribute(name, label.clone(), field.certain));
    record_of(json!({
        "args": type_of(args).filter(|_| matches!(args, Shape::Record { .. })).unwrap_or_else(|| record_of(json!({}))),
        "labels": record_of(labels.collect()),
        "control": label,
        "audience": texts,
        "domains": texts,
        "hosts": texts,
        "public": flag,
        "paths": texts,
        "effect": text,
        "server": text,
        "reviewed": flag,
        "spelled_out": flag,
    }))
}

pub(crate) fn values(call: &Call, audience: &Audience) -> Result<Fields, String> {
    let (shape, people) = (&call.tool.0.args_shape, call.policy.people());
    let labels = call.labelled.iter().filter(|(name, _)| shape.field(name).is_some());
    let labels = labels.map(|(name, value)| Ok((name.as_str(), label(&value.deep(), people)?)));
    let everyone = audience.everyone(people);
    // A bare name could be anywhere, so it counts as the empty domain and host, which no list of allowed ones has.
    let nowhere = everyone
        .iter()
        .any(|who| matches!(who, Identity::Name(_) | Identity::Account(_) | Identity::Page(_)))
        .then_some("");
    let hosts = everyone.iter().filter_map(|who| if let Identity::Host(host) = who { Some(&**host) } else { None });
    Ok(vec![
        ("args", fields(shape, &canonical_args(call))?),
        ("labels", record(labels.collect::<Result<Vec<_>, String>>()?)?),
        ("control", label(&call.control, people)?),
        ("audience", set(&everyone)),
        ("domains", set(everyone.iter().filter_map(|who| who.domain()).chain(nowhere))),
        ("hosts", set(hosts.chain(nowhere))),
        ("public", Expr::new_bool(audience.public)),
        ("paths", set(call.paths())),
        ("effect", Expr::new_string(call.terms.effect.to_string())),
        ("server", Expr::new_string(call.tool.server().unwrap_or_default().to_owned())),
        ("reviewed", Expr::new_bool(call.tool.contract().is_some())),
        ("spelled_out", Expr::new_bool(call.spelled_out)),
    ])
}

fn record_of(attributes: Value) -> Value {
    json!({"type": "Record", "attributes": attributes})
}

fn attribute(name: &str, mut kind: Value, required: bool) -> (String, Value) {
    kind.as_object_mut().map(|kind| kind.insert("required".to_owned(), required.into()));
    (name.to_owned(), kind)
}

/// Cedar has no type for a value of mixed or unknown type, so rules cannot name one.
fn type_of(shape: &Shape) -> Option<Value> {
    Some(match shape {
        Shape::Any | Shape::Null => return None,
        Shape::String => json!({"type": "String"}),
        Shape::Integer => json!({"type": "Long"}),
        Shape::Number => json!({"type": "Extension", "name": "decimal"}),
        Shape::Boolean => json!({"type": "Boolean"}),
        Shape::List(item) => json!({"type": "Set", "element": type_of(item)?}),
        Shape::Record { .. } => {
            let typed =
                shape.fields().filter_map(|(name, field)| Some(attribute(name, type_of(&field.shape)?, field.certain)));
            record_of(typed.collect())
        }
    })
}

fn value_of(shape: &Shape, value: &Value) -> Result<Option<Expr>, String> {
    Ok(Some(match (shape, value) {
        (Shape::Any | Shape::Null, _) | (_, Value::Null) => return Ok(None),
        (Shape::String, Value::String(text)) => Expr::new_string(text.clone()),
        (Shape::Boolean, Value::Bool(flag)) => Expr::new_bool(*flag),
        (Shape::Integer, Value::Number(number)) => {
            // JSON Schema counts 5.0 as an integer.
            let whole = number.as_i64().or_else(|| format!("{:.0}", number.as_f64()?).parse().ok());
            Expr::new_long(whole.ok_or_else(|| format!("{number} is out of range for a Long"))?)
        }
        (Shape::Number, Value::Number(number)) => {
            Expr::new_decimal(match number.as_f64().filter(|_| number.is_f64()) {
                Some(fraction) => format!("{fraction:.4}"),
                None => format!("{number}.0"),
            })
        }
        (Shape::List(shape), Value::Array(items)) => {
            let items = items.iter().filter_map(|item| value_of(shape, item).transpose());
            Expr::new_set(items.collect::<Result<Vec<_>, _>>()?)
        }
        (Shape::Record { .. }, Value::Object(values)) => fields(shape, values)?,
        _ => return Err("an argument does not have the type that its schema gives".to_owned()),
    }))
}

fn fields(shape: &Shape, values: &Map<String, Value>) -> Result<Expr, String> {
    let mut typed = Vec::new();
    for (name, field) in shape.fields() {
        typed.extend(value_of(&field.shape, values.get(name).unwrap_or(&Value::Null))?.map(|value| (name, value)));
    }
    record(typed)
}

fn set(items: impl IntoIterator<Item = impl ToString>) -> Expr {
    Expr::new_set(items.into_iter().map(|item| Expr::new_string(item.to_string())))
}

fn label(label: &Label, people: &People) -> Result<Expr, String> {
    record([
        ("authors", parties(label.authors(), people)),
        ("influencers", parties(label.influencers(), people)),
        ("private", Expr::new_bool(!label.is_public())),
    ])
}

/// Each kind has its own prefix, so that a sender cannot pass for a host or a tool.
fn parties(parties: Option<&Parties>, people: &People) -> Expr {
    let named = parties.into_iter().flat_map(Parties::named).map(|(who, _)| match who {
        _ if let Some((name, server)) = who.account() => format!("name:{}", people.spell_author(server, name)),
        _ if let Some(host) = who.host_of_page() => format!("host:{host}"),
        Identity::Name(_) => Identity::Unknown.to_string(),
        Identity::Host(host) => format!("host:{host}"),
        other => other.to_string(),
    });
    set(named.chain(parties.is_some_and(Parties::has_others).then(|| Identity::Unknown.to_string())))
}
