//! The schema on the wire, and the types that have none.

use bactrian_model::{Format, Scripted};
use bactrian_quarantine::Error;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::saying;

fn wire(model: &Scripted) -> Value {
    let Format::Json(schema) = model.requests().remove(0).format else { panic!("no schema was sent") };
    schema
}

#[tokio::test]
async fn a_schema_is_cut_down_to_strict_mode() {
    let cases = [
        (json!({ "type": "string", "title": "T", "maxLength": 2, "format": "uri" }), json!({ "type": "string" })),
        (json!({ "type": "string", "format": "date" }), json!({ "type": "string", "format": "date" })),
        (json!({ "const": "a" }), json!({ "type": "string", "enum": ["a"] })),
        (json!({ "enum": ["a", 1] }), json!({ "type": ["number", "string"], "enum": ["a", 1] })),
        (json!({ "oneOf": [{ "type": "boolean" }] }), json!({ "anyOf": [{ "type": "boolean" }] })),
        (
            json!({ "type": "object", "properties": { "title": { "type": "number", "default": 1 } } }),
            json!({
                "type": "object",
                "properties": { "title": { "type": "number" } },
                "required": ["title"],
                "additionalProperties": false,
            }),
        ),
    ];
    for (schema, strict) in cases {
        let (quarantine, model) = saying(r#"{"value": null}"#);
        quarantine.extract_json("", "", &schema).await.unwrap();
        let expected = json!({
            "type": "object",
            "properties": { "value": { "anyOf": [strict, { "type": "null" }] } },
            "required": ["value"],
            "additionalProperties": false,
        });
        assert_eq!(wire(&model), expected);
    }
}

#[tokio::test]
async fn the_wire_asks_for_a_time_without_demanding_an_offset() {
    for (format, good, bad) in [("time", "09:30:00", "noon"), ("date-time", "2027-01-15T09:30:00", "2027-01-15")] {
        let (quarantine, model) = saying(r#"{"value": null}"#);
        quarantine.extract_json("", "", &json!({ "type": "string", "format": format })).await.unwrap();
        assert!(jsonschema::is_valid(&wire(&model), &json!({ "value": good })));
        assert!(!jsonschema::is_valid(&wire(&model), &json!({ "value": bad })));
    }
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Task {
    note: Option<String>,
    state: State,
    parts: Vec<Task>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum State {
    Open,
    Late { days: u8 },
}

#[tokio::test]
async fn a_rust_type_may_have_options_enums_and_itself() {
    let part = json!({ "note": "a", "state": "Open", "parts": [] });
    let reply = json!({ "value": { "note": null, "state": { "Late": { "days": 2 } }, "parts": [part] } });
    let (quarantine, model) = saying(&reply);
    let part = Task { note: Some("a".into()), state: State::Open, parts: vec![] };
    let task = Task { note: None, state: State::Late { days: 2 }, parts: vec![part] };
    assert_eq!(quarantine.extract("", "").await.unwrap().value, Some(task));

    let wire = wire(&model);
    assert!(jsonschema::is_valid(&wire, &reply), "{wire}");
    assert_eq!(wire["$defs"]["Root"]["required"], json!(["note", "state", "parts"]));
    assert!(!wire.to_string().contains("oneOf"));
}

#[tokio::test]
async fn a_type_without_a_strict_schema_is_refused_before_the_model_is_asked() {
    let deep = (0..70).fold(json!({ "type": "null" }), |items, _| json!({ "type": "array", "items": items }));
    let cases = [
        (json!(true), "any value"),
        (json!({}), "any value"),
        (json!({ "type": "array" }), "no item type"),
        (json!({ "type": "object" }), "no fixed keys"),
        (json!({ "type": "object", "additionalProperties": { "type": "string" } }), "no fixed keys"),
        (json!({ "type": "array", "prefixItems": [] }), "`prefixItems`"),
        (json!({ "allOf": [] }), "`allOf`"),
        (json!({ "oneOf": [], "properties": {} }), "flattened"),
        (json!({ "$ref": "other.json" }), "outside `$defs`"),
        (json!({ "$ref": "#/$defs/Missing" }), "not valid"),
        (json!({ "type": "text" }), "not valid"),
        (json!({ "$ref": "#" }), "as itself"),
        (json!({ "anyOf": [{ "$ref": "#" }, { "type": "string" }] }), "as itself"),
        (json!({ "$ref": "#/$defs/A", "$defs": { "A": { "$ref": "#" } } }), "as itself"),
        (deep, "64 deep"),
    ];
    let (quarantine, model) = saying(r#"{"value": null}"#);
    for (schema, expected) in cases {
        let error = quarantine.extract_json("", "", &schema).await.unwrap_err();
        assert!(matches!(&error, Error::Schema(cause) if cause.contains(expected)), "{schema}: {error}");
    }
    assert!(model.requests().is_empty());
}
