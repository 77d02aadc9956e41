//! The Cedar schema of what `call/context.rs` shows an operator's rule. Rules are checked against it when they load.

use cedar_policy::Schema;
use serde_json::{Map, Value, json};

use crate::contract::json_shape::JsonShape;
use crate::{Catalogue, Tool};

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
        "args": type_of(args).filter(|_| matches!(args, JsonShape::Record { .. })).unwrap_or_else(|| record_of(json!({}))),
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

fn record_of(attributes: Value) -> Value {
    json!({"type": "Record", "attributes": attributes})
}

fn attribute(name: &str, mut kind: Value, required: bool) -> (String, Value) {
    if let Some(kind) = kind.as_object_mut() {
        kind.insert("required".to_owned(), required.into());
    }
    (name.to_owned(), kind)
}

/// Cedar has no type for a value of mixed or unknown type, so rules cannot name one.
fn type_of(shape: &JsonShape) -> Option<Value> {
    Some(match shape {
        JsonShape::Any | JsonShape::Null => return None,
        JsonShape::String => json!({"type": "String"}),
        JsonShape::Integer => json!({"type": "Long"}),
        JsonShape::Number => json!({"type": "Extension", "name": "decimal"}),
        JsonShape::Boolean => json!({"type": "Boolean"}),
        JsonShape::List(item) => json!({"type": "Set", "element": type_of(item)?}),
        JsonShape::Record { .. } => {
            let typed =
                shape.fields().filter_map(|(name, field)| Some(attribute(name, type_of(&field.shape)?, field.certain)));
            record_of(typed.collect())
        }
    })
}
