//! The catalogue that the tests compile against.

use bactrian_planner::{CompileError, CompiledPlan, SourceLimits};
use bactrian_policy::{Catalogue, ToolSpec};
use serde_json::{Value, json};
use std::sync::LazyLock;

fn record(fields: Value) -> Value {
    let required: Vec<_> = fields.as_object().unwrap().keys().collect();
    json!({"type": "object", "required": required, "properties": fields})
}

pub static OFFICE: LazyLock<Catalogue> = LazyLock::new(|| {
    let (text, none) = (json!({"type": "string"}), record(json!({})));
    let many = |item: &Value| json!({"type": "array", "items": item});
    let email = record(json!({
        "id": text, "sender": {"type": ["string", "null"]}, "to": many(&text), "subject": text, "body": text,
    }));
    let mut letter = record(json!({"to": text, "subject": text, "body": text}));
    letter["properties"]["attach"] = text.clone();
    let folder = json!({
        "$ref": "#/$defs/Folder",
        "$defs": {"Folder": record(json!({"name": text, "children": many(&json!({"$ref": "#/$defs/Folder"}))}))},
    });
    let booking = json!({"type": "object", "required": ["from"], "properties": {
        "size": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "from": text,
        "room": {"enum": ["north", "south"]},
        "guests": many(&record(json!({"name": text}))),
        "note": {},
    }});
    let office = |name: &str, arguments: &Value| ToolSpec::new(name, "", arguments.clone()).server("office");
    Catalogue::new(vec![
        office("list_emails", &none).returns(record(json!({"emails": many(&email)}))),
        office("send_email", &letter).returns(record(json!({"ok": {"type": "boolean"}}))),
        office("pay", &record(json!({"iban": text, "amount": {"type": "number"}}))),
        office("folders", &none).returns(folder),
        office("book", &booking),
        ToolSpec::new("search", "", json!({"type": "object"})),
    ])
    .unwrap()
});

pub fn compile(source: &str) -> Result<CompiledPlan, CompileError> {
    CompiledPlan::compile(source, &OFFICE, &[], &SourceLimits::default())
}

/// The plans of a file in `plans/`, where a blank line ends each.
pub fn plans(file: &'static str) -> Vec<&'static str> {
    file.split("\n\n").map(str::trim).collect()
}
