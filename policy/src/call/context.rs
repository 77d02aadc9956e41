//! What an operator's rule sees. `explain/rule_file/schema.rs` has the same keys with their types.

use bactrian_label::{Identity, Parties};
use cedar_policy::RestrictedExpression as Expr;
use serde_json::{Map, Value};

use crate::call::audience::Audience;
use crate::call::spelling::canonical_args;
use crate::contract::json_shape::JsonShape;
use crate::contract::people::People;
use crate::rules::cedar::{Fields, record};
use crate::{Call, Label};

pub(crate) fn values(call: &Call, audience: &Audience) -> Result<Fields, String> {
    let (shape, people) = (&call.tool.0.args_shape, call.policy.people());
    let labels = call.labelled.iter().filter(|(name, _)| shape.field(name).is_some());
    let labels = labels.map(|(name, value)| Ok((name.as_str(), label(&value.deep(), people)?)));
    let everyone = audience.everyone(people);
    // A bare name could be anywhere, so it counts as the empty domain and host, which no list of allowed ones has.
    let is_bare = |who: &&Identity| matches!(who, Identity::Name(_) | Identity::Account(_) | Identity::Page(_));
    let nowhere = if everyone.iter().any(is_bare) { Some("") } else { None };
    let hosts = everyone.iter().filter_map(|who| if let Identity::Host(host) = who { Some(&**host) } else { None });
    Ok(vec![
        ("args", fields(shape, &canonical_args(call))?),
        ("labels", record(labels.collect::<Result<Vec<_>, String>>()?)?),
        ("control", label(&call.control.clone().into(), people)?),
        ("audience", set(&everyone)),
        ("domains", set(everyone.iter().filter_map(|who| who.domain()).chain(nowhere))),
        ("hosts", set(hosts.chain(nowhere))),
        ("public", Expr::new_bool(audience.public)),
        ("paths", set(call.paths())),
        ("effect", Expr::new_string(call.compiled.effect.to_string())),
        ("server", Expr::new_string(call.tool.server().unwrap_or_default().to_owned())),
        ("reviewed", Expr::new_bool(call.tool.contract().is_some())),
        ("spelled_out", Expr::new_bool(call.spelled_out)),
    ])
}

fn value_of(shape: &JsonShape, value: &Value) -> Result<Option<Expr>, String> {
    Ok(Some(match (shape, value) {
        (JsonShape::Any | JsonShape::Null, _) | (_, Value::Null) => return Ok(None),
        (JsonShape::String, Value::String(text)) => Expr::new_string(text.clone()),
        (JsonShape::Boolean, Value::Bool(flag)) => Expr::new_bool(*flag),
        (JsonShape::Integer, Value::Number(number)) => {
            // JSON Schema counts 5.0 as an integer.
            let whole = number.as_i64().or_else(|| format!("{:.0}", number.as_f64()?).parse().ok());
            Expr::new_long(whole.ok_or_else(|| format!("{number} is out of range for a Long"))?)
        }
        (JsonShape::Number, Value::Number(number)) => {
            Expr::new_decimal(match number.as_f64().filter(|_| number.is_f64()) {
                Some(fraction) => format!("{fraction:.4}"),
                None => format!("{number}.0"),
            })
        }
        (JsonShape::List(shape), Value::Array(items)) => {
            let items = items.iter().filter_map(|item| value_of(shape, item).transpose());
            Expr::new_set(items.collect::<Result<Vec<_>, _>>()?)
        }
        (JsonShape::Record { .. }, Value::Object(values)) => fields(shape, values)?,
        _ => return Err("an argument does not have the type that its schema gives".to_owned()),
    }))
}

fn fields(shape: &JsonShape, values: &Map<String, Value>) -> Result<Expr, String> {
    let mut typed = Vec::new();
    for (name, field) in shape.fields() {
        if let Some(value) = value_of(&field.shape, values.get(name).unwrap_or(&Value::Null))? {
            typed.push((name, value));
        }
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
