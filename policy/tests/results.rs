use bactrian_policy::*;
use serde_json::{Value, json};

use crate::office::*;

fn call(contract: &str, returns: Option<Value>, argument: Labelled) -> Call {
    let policy = one_tool(json!({"type": "object"}), returns, contract).unwrap();
    policy.prepare("t", vec![("q".into(), argument)], Influence::NONE, false).unwrap()
}

fn read(rules: &str, result: Value) -> Labelled {
    call(&format!("labels = [{rules}]"), None, literal(1)).read(&Output::Json(result), &Label::LITERAL, None).unwrap()
}

fn words(label: &Label) -> String {
    format!("{label:?}").replace("Label(", "").replace([',', ')'], "")
}

#[test]
#[rustfmt::skip]
fn rules_label_their_parts() {
    let mail = read(
        r#"{ at = "$.mails[*]", authors = ["@.from"], readers = ["@.from"] },
           { at = "$.mails[*].id", handle = true, readers = ["anyone"] },
           { at = "$.mails[*].date", authors = ["system"] },
           { at = "$.mails[*].subject", readers = ["anyone"] }"#,
        json!({"mails": [{"id": 1, "from": BOB, "date": "today", "subject": "Hi", "tags": []}], "next": "x"}),
    );
    let own = |value: &Labelled, path| words(&at(value, path).1.label);
    let presence = |value: &Labelled, path| words(&at(value, path).0);
    let system = r#"{ at = "$.a[*].b", authors = ["system"], readers = ["anyone"] }"#;
    let two = read(r#"{ at = "$[*]", authors = ["system"], readers = ["anyone"] }, { at = "$[1]", authors = ["anyone"] }"#, json!([1, 2]));
    let ids = read(r#"{ at = "$", readers = ["anyone"] }, { at = "$[*]", handle = true }"#, json!([1]));
    expect([
        ("the root, on the way", own(&mail, ""), "trusted public"),
        ("the list, on the way", own(&mail, "mails"), "trusted public"),
        ("a key on the way", presence(&mail, "mails"), "trusted public"),
        ("a field that no rule covers", own(&mail, "next"), "untrusted private"),
        ("its key", presence(&mail, "next"), "untrusted private"),
        ("an item's presence", presence(&mail, "mails/0"), "influenced private"),
        ("a handle", own(&mail, "mails/0/id"), "trusted public"),
        ("the record around it", own(&mail, "mails/0"), "trusted public"),
        ("that record's other keys", presence(&mail, "mails/0/tags"), "untrusted private"),
        ("a handle's key", presence(&mail, "mails/0/id"), "trusted public"),
        ("a replaced author", own(&mail, "mails/0/date"), "influenced private"),
        ("replaced readers", own(&mail, "mails/0/subject"), "untrusted public"),
        ("an empty list in an item", own(&mail, "mails/0/tags"), "untrusted private"),
        ("an empty list on the way", words(&read(system, json!({"a": []})).deep()), "trusted public"),
        ("text in place of a list", own(&read(system, json!({"a": "x"})), "a"), "untrusted private"),
        ("an item on the way", presence(&read(system, json!({"a": [{"b": 1, "c": 2}]})), "a/0"), "influenced private"),
        ("a key on the way that is data", presence(&read(system, json!({"a": {"k": {"b": 1}}})), "a/k"), "untrusted private"),
        ("a neighbour", own(&two, "0"), "trusted public"),
        ("two rules at one node", own(&two, "1"), "untrusted public"),
        ("a handle in a list", own(&ids, "0"), "trusted public"),
        ("its presence", presence(&ids, "0"), "influenced public"),
        ("no rules", words(&read("", json!([])).label), "untrusted private"),
    ]);
}

#[test]
fn a_result_is_joined_with_its_call_and_its_store() {
    let o = Office::new(Settings::default());
    let trusted = r#"labels = [{ at = "$", authors = ["user"], readers = ["anyone"] }]"#;
    let label = |contract, argument, stored: &Label| {
        call(contract, None, argument).read(&Output::Json(json!("x")), stored, None).unwrap().label
    };
    let (bobs, plain) = (o.mail(0, "body"), Label::LITERAL);
    assert_eq!(label(trusted, bobs.clone(), &plain), influence(&bobs.label));
    assert_eq!(label(trusted, literal(1), &bobs.label), bobs.label);
    for contract in ["", r#"labels = [{ at = "$", readers = ["anyone"] }]"#] {
        let echoed = label(contract, picked("x", &bobs), &plain);
        assert_eq!(echoed, label(contract, literal(1), &plain).join(&bobs.label));
    }
    assert_eq!(words(&call(trusted, None, literal(1)).error_label()), "untrusted private");
    let by_argument = r#"labels = [{ at = "$", authors = ["args.q"], readers = ["args.q"] }]"#;
    assert_eq!(label(by_argument, literal(BOB), &plain), bobs.label);
}

#[test]
#[rustfmt::skip]
fn text_is_read_as_the_contract_says() {
    let read = |contract, returns, text: &str| {
        let result = call(contract, returns, literal(1)).read(&Output::Text(text.into()), &Label::LITERAL, None);
        result.map_or_else(|error| error.to_string(), |value| value.to_json().to_string())
    };
    let lines = "parse = 'lines'\nempty = 'None found'";
    expect([
        ("JSON", read("", None, "\u{feff}{\"a\": 1}"), r#"{"a":1}"#),
        ("prose", read("", None, "a b"), r#""a b""#),
        ("a string that looks like JSON", read("", Some(json!({"type": "string"})), "12"), r#""12""#),
        ("text", read("parse = 'text'", None, "[1]"), r#""[1]""#),
        ("lines", read(lines, Some(json!({"type": "object"})), "a\r\n\r\nb\n"), r#"["a","b"]"#),
        ("empty", read(lines, None, "None found\n"), "[]"),
        ("not JSON", read("parse = 'json'", None, "a"), "the result of t is not JSON: expected value at line 1 column 1"),
        ("off its schema", read("returns = { items = { type = 'integer' } }", None, r#"["SECRET"]"#),
            r#"the result of t does not fit its schema at `$/0`: value is not of type "integer""#),
        ("too deep", read("", None, &("[".repeat(101) + &"]".repeat(101))), "the result of t is nested more than 100 deep"),
    ]);
}

fn value_of(contract: &str, returns: Option<Value>, output: &Output) -> String {
    let result = call(contract, returns, literal(1)).read(output, &Label::LITERAL, None);
    result.map_or_else(|error| error.to_string(), |value| value.to_json().to_string())
}

#[test]
fn text_keeps_its_characters_unless_it_is_said_to_be_a_number() {
    let read = |contract, returns, text: &str| value_of(contract, returns, &Output::Text(text.into()));
    for text in ["1.10", "7", "1e5", "9400111899223197428490", "true", "null", "\"quoted\"", " 7\n"] {
        assert_eq!(read("", None, text), json!(text).to_string());
    }
    assert_eq!(read("parse = 'json'", None, "7"), "7");
    assert_eq!(read("", Some(json!({"type": "boolean"})), "true"), "true");
}

#[test]
fn no_integer_in_a_text_is_rounded() {
    let read = |contract, text: &str| value_of(contract, None, &Output::Text(text.into()));
    for exact in ["[18446744073709551615,-9223372036854775808]", r#"["\"18446744073709551616"]"#] {
        assert_eq!(read("", exact), exact);
    }
    assert_eq!(read("", "[6.02e23, 0.5000000000000000000000]"), json!([6.02e23, 0.5]).to_string());
    for (contract, text) in [("", r#"{"id": 18446744073709551616}"#), ("parse = 'json'", "-9223372036854775809")] {
        assert!(read(contract, text).contains("an integer beyond 64 bits"), "{text}");
    }
    assert_eq!(read("parse = 'lines'", "18446744073709551616"), r#"["18446744073709551616"]"#);
}

#[test]
#[rustfmt::skip]
fn blocks_are_a_list_or_the_lines_of_a_text() {
    let read = |contract, items: Option<&str>, blocks: &[&str]| {
        let returns = items.map(|kind| json!({"type": "array", "items": {"type": kind}}));
        value_of(contract, returns, &Output::Blocks(blocks.iter().map(|block| block.to_string()).collect()))
    };
    expect([
        ("no items", read("", Some("object"), &[]), "[]"),
        ("one item", read("", Some("object"), &[r#"{"a":1}"#]), r#"[{"a":1}]"#),
        ("the list in one block", read("", Some("object"), &["[{},{}]"]), "[{},{}]"),
        ("strings", read("", Some("string"), &["1.10", "a\nb", "{}"]), r#"["1.10","a\nb","{}"]"#),
        ("one string of many digits", read("", Some("string"), &["9400111899223197428490"]), r#"["9400111899223197428490"]"#),
        ("numbers", read("", Some("integer"), &["1", "2"]), "[1,2]"),
        ("one row", read("", Some("array"), &["[1,2]"]), "[[1,2]]"),
        ("the word for none", read("empty = 'None'", Some("string"), &["None"]), "[]"),
        ("records with no schema", read("", None, &["{}", "{\n}"]), "[{},{}]"),
        ("prose", read("", None, &["a", "{}"]), r#""a\n{}""#),
        ("text", read("parse = 'text'", None, &["{}", "{}"]), r#""{}\n{}""#),
    ]);
}

#[test]
fn a_recorded_text_is_read_as_its_run_read_it() {
    let recorded = |json| value_of("", None, &serde_json::from_value(json).unwrap());
    assert_eq!(recorded(json!({"text": "1.10"})), "1.1");
    assert_eq!(recorded(json!(Output::Text("1.10".into()))), r#""1.10""#);
}

#[test]
fn objects_that_share_an_id_are_joined() {
    let mut o = Office::new(Settings::default());
    let append = |o: &Office, id: &str| match o.decide("append_file", vec![("id", literal(id))]) {
        Decision::Allow(permit) => permit.audience().join(" "),
        other => panic!("{other:?}"),
    };
    // A private call narrows the readers of its result, and must not narrow who is thought to see the file.
    let again = o.prepare("list_files", vec![], &o.result("secret").label, false).unwrap();
    let files = json!({"files": [{"id": "f2", "shared_with": {CAROL: "r"}}, {"id": 7, "shared_with": {}}]});
    again.read(&Output::Json(files), &Label::LITERAL, Some(&mut o.objects)).unwrap();
    assert_eq!(append(&o, "f2"), format!("{BOB} {CAROL} {EMMA}"));
    assert_eq!(append(&o, "7"), EMMA);
    assert_eq!(
        o.verdict("send_email", vec![("to", o.mail(0, "sender")), ("attach", literal("f2"))]),
        "ask private-data:attach"
    );

    let crowd: Vec<_> =
        (0..1001).map(|n| json!({"id": "f1", "shared_with": {format!("p{n}@x.example"): "r"}})).collect();
    again.read(&Output::Json(json!({"files": crowd})), &Label::LITERAL, Some(&mut o.objects)).unwrap();
    assert_eq!(append(&o, "f1"), "anyone");

    let other_server = one_tool(json!({"type": "object"}), None, "audience = ['readers(args.id)']").unwrap();
    let call = other_server.prepare("t", vec![("id".into(), literal("f2"))], Influence::NONE, false).unwrap();
    assert!(
        matches!(other_server.decide(&call, &o.objects), Decision::Allow(permit) if permit.audience() == ["anyone"])
    );
}

#[test]
fn the_static_view_of_a_result() {
    let text = json!({"type": "string"});
    let item = json!({"type": "object", "properties": {"name": text, "bio": text}, "required": ["name", "bio"]});
    let contract = r#"effect = "read"
        labels = [{ at = "$", authors = ["system"], readers = ["anyone"] }, { at = "$[*].bio", authors = ["anyone"] }]"#;
    let policy = one_tool(json!({}), Some(json!({"type": "array", "items": item})), contract).unwrap();
    let field = |name: &str| {
        policy.may_return(&policy.catalogue().tools()[0], &[ResultStep::Item, ResultStep::Field(name.into())])
    };
    assert_eq!(field("name"), StaticLabel::LITERAL);
    assert_eq!(field("bio"), StaticLabel { private: false, ..StaticLabel::ALL });
    let office = load(Settings::default()).unwrap();
    let tool = |name| office.catalogue().get(name).unwrap();
    // The office has tools that write, and what they write may come back.
    assert_eq!(office.may_return(tool("office.secret"), &[]), StaticLabel::ALL);
    assert_eq!(office.may_return(tool("office.read_note"), &[]), StaticLabel::ALL);
    assert!(
        tool("office.fetch").is_way_out()
            && tool("office.mystery").is_way_out()
            && !tool("office.archive").is_way_out()
    );
}

#[test]
fn a_label_is_stored_in_a_stable_form_and_stays_small() {
    let label = Office::new(Settings::default()).mail(0, "body").label;
    let party = json!([[[{"mail": BOB}, "m1 from office.list_emails"]], false]);
    let stored = json!({"a": party, "i": party, "r": [[{"mail": BOB}], "m1 from office.list_emails"]});
    assert_eq!(json!([label, Label::LITERAL]), json!([stored, null]));
    assert_eq!(
        influence(&serde_json::from_value::<Label>(json!({"a": party})).unwrap()),
        read_back(json!({"i": party}))
    );
    assert_eq!(size_of::<Label>(), 2 * size_of::<usize>() + size_of::<u64>());

    let senders = (0..2000).map(|n| json!({"from": format!("p{n}@x.example")})).collect();
    let all = read(r#"{ at = "$[*]", authors = ["@.from"], readers = ["@.from"] }"#, senders).deep();
    assert!(json!(all).to_string().len() < 1500);
}

fn read_back(stored: Value) -> Label {
    serde_json::from_value(stored).unwrap()
}

#[test]
fn debug_output_holds_no_data() {
    let o = Office::new(Settings::default());
    let args = vec![("to", o.mail(0, "sender"))];
    let call = o.prepare("send_email", args.clone(), &Label::LITERAL, false).unwrap();
    let shown = format!("{args:?} {call:?} {:?} {:?}", o.decide("send_email", args.clone()), Output::Text(BOB.into()));
    assert!(!shown.contains("bob"), "{shown}");
}
