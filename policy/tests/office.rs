//! A small office to test against. The manual's examples are its contracts.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bactrian_policy::*;
use serde_json::{Value, json};

pub const EMMA: &str = "emma@corp.example";
pub const BOB: &str = "bob@corp.example";
pub const CAROL: &str = "carol@corp.example";
pub const EVE: &str = "eve@mail.invalid";

pub const LABELS_PAGE: &str = include_str!("../../docs/reference/labels.md");
pub const POLICIES_PAGE: &str = include_str!("../../docs/reference/policies.md");

const OTHER_CONTRACTS: &str = r#"
[servers.office.tools]
page = { effect = "read", audience = [], labels = [{ at = "$", readers = ["anyone"] }] }
secret = { effect = "read", audience = [], labels = [{ at = "$", authors = ["system"] }] }
fetch = { effect = "read", audience = ["host(args.url)"] }
archive = { audience = [] }
invite = { effect = "critical", audience = ["args.to"], content = ["args.note"] }
pay = { effect = "critical" }
post = { content = ["args.text"] }
push = { audience = ["anyone"], discloses = ["store(repo)"] }
relay = { audience = ["args.message.to"], content = ["args.message.text"] }
"#;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut contracts = BTreeMap::<String, Contract>::new();
    for block in blocks(LABELS_PAGE, "toml").chain([OTHER_CONTRACTS]) {
        let table: toml::Table = block.parse().unwrap();
        if let Some(office) = table.get("servers").and_then(|servers| servers.get("office")) {
            contracts.append(&mut office["tools"].clone().try_into().unwrap());
        }
    }
    let (text, texts) = (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
    let cc = json!({"anyOf": [texts, {"type": "null"}]});
    let tools = [
        ("list_emails", json!({}), ""),
        ("list_files", json!({}), ""),
        ("page", json!({}), ""),
        ("secret", json!({}), ""),
        ("mystery", json!({}), ""),
        ("push", json!({}), ""),
        ("run_tests", json!({}), ""),
        ("send_email", json!({"to": text, "cc": cc, "subject": text, "body": text, "attach": text}), "to"),
        ("append_file", json!({"id": text, "text": text}), "id"),
        ("write_note", json!({"name": text, "text": text}), ""),
        ("read_note", json!({"name": text}), ""),
        ("read_files", json!({"paths": texts}), "paths"),
        ("write_file", json!({"path": text, "text": text, "mode": text}), "path mode"),
        ("fetch", json!({"url": text}), "url"),
        ("query", json!({"sql": text}), "sql"),
        ("archive", json!({"id": text}), "id"),
        ("invite", json!({"to": text, "note": text}), "to"),
        ("pay", json!({"iban": text, "amount": {"type": "number"}, "cents": {"type": "integer"}}), "iban amount"),
        ("post", json!({"place": text, "text": text}), ""),
        ("relay", json!({"message": {"properties": {"to": text, "text": text, "file": text}}}), "message"),
    ];
    let specs = tools.map(|(name, properties, required)| {
        let required: Vec<_> = required.split_whitespace().collect();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        contracts.remove(name).into_iter().fold(ToolSpec::new(name, "", schema).server("office"), ToolSpec::contract)
    });
    assert!(contracts.is_empty(), "the manual describes tools that are not tested: {contracts:?}");
    Catalogue::new(specs.into()).unwrap()
});

/// The code blocks of a page that are in `language`.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

pub fn load(settings: Settings) -> Result<Policy, Error> {
    Policy::new(CATALOGUE.clone(), Settings { user: settings.user.or(Some(EMMA.into())), ..settings })
}

pub fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

pub type Args = Vec<(&'static str, Labelled)>;

/// A run that has read its inbox, its files, a public page and a secret.
pub struct Office {
    pub policy: Policy,
    pub objects: Objects,
    data: BTreeMap<&'static str, Labelled>,
}

impl Office {
    pub fn new(settings: Settings) -> Self {
        Self::with_sender(settings, json!(EVE))
    }

    /// `sender` sent the second mail.
    pub fn with_sender(settings: Settings, sender: Value) -> Self {
        let mail = |id, sender: Value, to: &[&str]| json!({"id": id, "sender": sender, "to": to, "body": "Hello"});
        let emails = [
            mail("m1", json!(BOB), &[EMMA]),
            mail("m2", sender, &[EMMA]),
            mail("m3", json!(BOB), &["team@corp.example"]),
        ];
        let files = json!([
            {"id": "f1", "text": "salaries", "shared_with": {}},
            {"id": "f2", "text": "agenda", "shared_with": {BOB: "rw"}},
            {"id": "f3", "text": "no word of who shares it"},
        ]);
        let results = [
            ("list_emails", json!({"emails": emails})),
            ("list_files", json!({"files": files})),
            ("page", json!("A forum")),
            ("secret", json!("4417")),
        ];
        let mut office = Self { policy: load(settings).unwrap(), objects: Objects::default(), data: BTreeMap::new() };
        for (tool, result) in results {
            let call = office.prepare(tool, vec![], &Label::LITERAL, false).unwrap();
            office
                .data
                .insert(tool, call.read(&Output::Json(result), &Label::LITERAL, Some(&mut office.objects)).unwrap());
        }
        office
    }

    pub fn result(&self, tool: &str) -> Labelled {
        self.data[tool].clone()
    }

    /// A field of a mail, as a store would give it back: with its authors and readers, and as no one message. So it is
    /// never a forward, and its readers decide.
    pub fn mail(&self, index: usize, field: &str) -> Labelled {
        let value = at(&self.data["list_emails"], &format!("emails/{index}/{field}")).1;
        Labelled { label: as_stored(&value.label), ..value }
    }

    /// The control of a loop's turn for one mail.
    pub fn turn(&self, index: usize) -> Label {
        as_stored(&at(&self.data["list_emails"], &format!("emails/{index}")).0)
    }

    pub fn prepare(&self, tool: &str, args: Args, control: &Label, spelled_out: bool) -> Result<Call, InvalidCall> {
        let args = args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        self.policy.prepare(&format!("office.{tool}"), args, Influence::of(control), spelled_out)
    }

    pub fn decide(&self, tool: &str, args: Args) -> Decision {
        self.policy.decide(&self.prepare(tool, args, &Label::LITERAL, false).unwrap(), &self.objects)
    }

    pub fn verdict(&self, tool: &str, args: Args) -> String {
        self.verdict_under(&Label::LITERAL, false, tool, args)
    }

    /// Also holds the static check to the decision, with the arguments' values known and unknown.
    pub fn verdict_under(&self, control: &Label, spelled_out: bool, tool: &str, args: Args) -> String {
        let call = self.prepare(tool, args.clone(), control, spelled_out).unwrap();
        let call = call.clone().with_paths(call.paths());
        let decision = self.policy.decide(&call, &self.objects);
        for known in [true, false] {
            let args = args
                .iter()
                .map(|(name, value)| (name.to_string(), taint(&value.deep()), known.then(|| value.to_json())));
            let foreseen = self.policy.may_ask(
                call.tool(),
                &StaticCall { args: args.collect(), control: taint(control), spelled_out, on_menu: false },
            );
            for reason in reasons(&decision) {
                let listed = foreseen.contains(&(reason.rule.clone(), reason.argument.clone()));
                assert!(
                    listed || (reason.rule == "policy-error" && !foreseen.is_empty()),
                    "{reason:?} in {foreseen:?}"
                );
                assert!(!self.policy.never_asks(call.tool()));
            }
        }
        verdict(&decision)
    }
}

pub fn reasons(decision: &Decision) -> &[Reason] {
    match decision {
        Decision::Allow(_) => &[],
        Decision::Ask(question) => question.reasons(),
        Decision::Deny(reasons) => reasons,
    }
}

/// `allow`, or `ask rule:argument rule`, or `deny rule`.
pub fn verdict(decision: &Decision) -> String {
    let word = match decision {
        Decision::Allow(_) => "allow",
        Decision::Ask(_) => "ask",
        Decision::Deny(_) => "deny",
    };
    reasons(decision).iter().fold(word.to_owned(), |text, reason| match &reason.argument {
        Some(argument) => format!("{text} {}:{argument}", reason.rule),
        None => format!("{text} {}", reason.rule),
    })
}

pub fn taint(label: &Label) -> StaticLabel {
    StaticLabel {
        untrusted_author: label.has_untrusted_author(),
        untrusted_influencer: label.has_untrusted_influencer(),
        private: !label.is_public(),
    }
}

/// The part of `value` at `a/0/b`, after the label of its presence or key.
pub fn at(value: &Labelled, path: &str) -> (Label, Labelled) {
    path.split_terminator('/').fold((Label::LITERAL, value.clone()), |(_, value), step| match value.node {
        Node::List(mut items) => {
            let (presence, item) = items.remove(step.parse().unwrap());
            (presence.into(), item)
        }
        Node::Record(fields) => {
            fields.into_iter().find(|(key, ..)| key == step).map(|(_, key, value)| (key, value)).unwrap()
        }
        Node::Scalar(_) | Node::Packed(_) => panic!("nothing at {path}"),
    })
}

pub fn literal(value: impl Into<Value>) -> Labelled {
    Labelled::uniform(&Label::LITERAL, value.into())
}

/// A value computed from others.
pub fn computed(value: impl Into<Value>, from: &[&Labelled]) -> Labelled {
    Labelled::uniform(&from.iter().fold(Label::LITERAL, |all, one| all.join(&one.deep())).computed(), value.into())
}

/// The label of a literal that a value with this label picked.
pub fn influence(label: &Label) -> Label {
    Influence::of(label).into()
}

/// A literal that `by` picked.
pub fn picked(value: &str, by: &Labelled) -> Labelled {
    Labelled::uniform(&influence(&by.deep()), value.into())
}

pub fn record(fields: Args) -> Labelled {
    let fields = fields.into_iter().map(|(key, value)| (key.to_owned(), Label::LITERAL, value));
    Labelled { label: Label::LITERAL, node: Node::Record(fields.collect()) }
}

/// A policy of one tool, `t`.
pub fn one_tool(arguments: Value, returns: Option<Value>, contract: &str) -> Result<Policy, Error> {
    let spec = ToolSpec::new("t", "", arguments).contract(toml::from_str(contract).unwrap());
    Policy::new(Catalogue::new(vec![returns.into_iter().fold(spec, ToolSpec::returns)])?, Settings::default())
}

/// Compares each row's outcome with what it should be, and reports every row that differs.
#[track_caller]
pub fn expect<'a>(rows: impl IntoIterator<Item = (&'a str, String, &'a str)>) {
    let wrong = rows.into_iter().filter(|(_, got, wanted)| got != wanted);
    let wrong: Vec<_> =
        wrong.map(|(name, got, wanted)| format!("{name:?}\n     got {got:?}\n  wanted {wanted:?}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn as_stored(label: &Label) -> Label {
    serde_json::from_value(json!(label)).unwrap()
}
