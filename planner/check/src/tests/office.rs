//! The tools that the tests' plans call.

use bactrian_policy::{Catalogue, Contract, LabelRule, Policy, Settings, Store, ToolSpec};
use serde_json::{Map, Value, json};

fn record<const N: usize>(fields: [(&str, &Value); N]) -> Value {
    let fields: Map<_, _> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema.clone())).collect();
    json!({"type": "object", "required": fields.keys().collect::<Vec<_>>(), "properties": fields})
}

fn many(item: &Value) -> Value {
    json!({"type": "array", "items": item})
}

pub fn policy(settings: Settings) -> Policy {
    let [text, whole, flag] = &["string", "integer", "boolean"].map(|kind| json!({"type": kind}));
    let tool = |name: &str, args, result| ToolSpec::new(name, "", args).returns(result);
    let read = |name, result, rules: Vec<LabelRule>| {
        tool(name, record([]), result).contract(Contract::read().audience([]).isolated().labels(rules))
    };
    let act = |name, args, contract| tool(name, args, record([("ok", flag)])).contract(contract);
    let email = record([("id", text), ("sender", text), ("body", text)]);
    let page = record([("title", text), ("urgent", flag), ("stars", whole), ("tags", &many(text))]);
    let notes = || Store::named("notes").key("args.name");
    let tools = vec![
        read(
            "inbox",
            many(&email),
            vec![
                LabelRule::at("$[*]").authors(["@.sender"]).readers(["@.sender"]),
                LabelRule::at("$[*].id").authors(["system"]).handle(),
            ],
        ),
        read(
            "contacts",
            many(&record([("name", text), ("email", text)])),
            vec![LabelRule::at("$[*]").authors(["system"]).readers(["anyone"])],
        ),
        read("read_secret", text.clone(), vec![LabelRule::at("$").authors(["system"])]),
        read("read_page", page, vec![LabelRule::at("$").readers(["anyone"])]),
        tool("read_note", record([("name", text)]), text.clone())
            .contract(Contract::read().audience([]).store(notes()).labels([LabelRule::at("$").authors(["user"])])),
        act(
            "send",
            record([("to", &json!({"type": ["string", "array"]})), ("body", text)]),
            Contract::write().audience(["args.to"]).content(["args.body"]),
        ),
        act("archive", record([("id", text)]), Contract::write().audience([])),
        act("pay", record([("iban", text)]), Contract::critical()),
        ToolSpec::new("mystery", "", json!({"type": "object"})),
    ];
    let settings = Settings { user: Some("emma@corp.example".into()), ..settings };
    Policy::new(Catalogue::new(tools).unwrap(), settings).unwrap()
}
