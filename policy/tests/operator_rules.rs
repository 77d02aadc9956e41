use bactrian_policy::*;
use serde_json::json;

use crate::office::*;

pub fn rules(source: &str) -> Settings {
    Settings { policies: vec![("rules.cedar".into(), source.into())], ..Settings::default() }
}

fn on(tool: &str, condition: &str) -> String {
    format!("@id(\"r\") forbid (principal, action == Action::\"office.{tool}\", resource) when {{ {condition} }};")
}

#[test]
#[rustfmt::skip]
fn rules_see_the_context() {
    let o = Office::new(Settings::default());
    let under = |tool, condition: &str, args| Office::new(rules(&on(tool, condition))).verdict_under(&o.result("page").label, false, tool, args);
    let pay = |condition, amount: f64, cents: f64| {
        Office::new(rules(&on("pay", condition))).verdict("pay", vec![("iban", literal("A")), ("amount", literal(amount)), ("cents", literal(cents))])
    };
    let message = literal(json!({"to": BOB, "text": "{\"__entity\": 1}"}));
    expect([
        ("text", under("send_email", r#"context.args.to like "*@corp.example""#, vec![("to", literal(BOB))]), "deny r"),
        ("no match", under("send_email", r#"context.args.to like "*@corp.example""#, vec![("to", literal(EVE))]), "allow"),
        ("a list", under("send_email", r#"context.args has cc && context.args.cc.contains("a")"#, vec![("to", literal(BOB)), ("cc", literal(json!(["a"])))]), "deny r"),
        ("null", under("send_email", "context.args has cc", vec![("to", literal(BOB)), ("cc", literal(json!(null)))]), "allow"),
        ("a record", under("relay", "context.args has message.text", vec![("message", message)]), "deny r"),
        ("the audience", under("send_email", r#"context.audience == ["bob@corp.example", "emma@corp.example"]"#, vec![("to", literal(format!("{EMMA}, B <{BOB}>")))]), "deny r"),
        ("paths and fixed", under("write_file", r#"context.paths.contains("/a") && context.args.mode == "create""#, vec![("path", literal("/a"))]), "deny r"),
        ("control", under("page", r#"context.control.influencers.contains("tool:office.page") && !context.control.private"#, vec![]), "deny r"),
        ("the tool", under("page", r#"context.effect == "read" && context.server == "office" && context.reviewed && !context.spelled_out"#, vec![]), "deny r"),
        ("numbers", pay(r#"context.args.amount == decimal("-0.1235") && context.args has cents && context.args.cents == 5"#, -0.123_46, 5.0), "deny r"),
        ("a decimal out of range", pay("context.public == false", 1e15, 5.0), "deny policy-error"),
        ("a Long out of range", pay("context.public == false", 1.0, 1e19), "deny policy-error"),
        ("a rule that fails", pay("9223372036854775807 + 1 < 0", 1.0, 1.0), "deny r"),
    ]);
}

#[test]
fn a_denial_beats_a_question() {
    let ask = "\u{feff}// Saved on Windows; with \"quotes\"\r\n@ask\r\nforbid (principal, action, resource);\r\n";
    let deny = r#"forbid (principal, action in [Action::"office.mystery"], resource == Tool::"office.mystery");"#;
    assert_eq!(Office::new(rules(ask)).verdict("mystery", vec![]), "ask unreviewed-tool rules.cedar:2");
    let both = Office::new(rules(&format!("{ask}{deny}")));
    assert_eq!(both.verdict("mystery", vec![]), "deny rules.cedar:4");
    assert_eq!(both.verdict("page", vec![]), "ask rules.cedar:2");
}

#[test]
fn a_bad_rule_is_reported_at_its_line() {
    let rows = [
        ("forbid (principal, action, resource)\nwhen { 1 + };".to_owned(), 4, "unexpected token"),
        (on("pai", "true"), 3, "office.pay"),
        (on("pay", "\ncontext.args.ibn == \"A\""), 4, "iban"),
        (on("pay", "context.args.amount > 5"), 3, "decimal"),
        (on("send_email", "context.args.body == \"\""), 3, "has"),
        ("permit (principal, action, resource);".to_owned(), 3, "unless"),
        ("forbid (principal == ?principal, action, resource);".to_owned(), 3, "templates"),
        (on("pay", &"(".repeat(100_000)), 3, "nests"),
        (on("pay", &"true && ".repeat(100_000)), 3, "operators"),
        (on("pay", &"if true then true else ".repeat(10_000)), 3, "operators"),
        (on("pay", &format!("context has a{}", ".a".repeat(10_000))), 3, "operators"),
        (" ".repeat(1 << 20), 1, "bytes"),
    ];
    for (source, line, word) in rows {
        let error = load(rules(&format!("forbid (principal, action, resource);\n\n{source}"))).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("rules.cedar:{line}: ")) && error.contains(word) && error.contains("\nhelp: "),
            "{error}"
        );
    }
}

#[test]
fn the_largest_rules_fit_the_stack() {
    let nested = format!("{}true{}", "(true && ".repeat(11), ")".repeat(11));
    let chain = format!("{}true", "true && ".repeat(98));
    let branches = format!("{}true", "if 1 > 2 then false else ".repeat(12));
    for condition in [nested, chain, branches] {
        let decision = Office::new(rules(&on("page", &condition))).decide("page", vec![]);
        assert_eq!(reasons(&decision)[0].why.as_ref(), "the rule at rules.cedar:1 forbids this call");
    }
}

#[test]
fn a_rule_that_cannot_match_is_a_warning() {
    let policy = load(rules(&on("pay", "false"))).unwrap();
    assert!(policy.warnings()[0].starts_with("rules.cedar:1: policy is impossible"), "{:?}", policy.warnings());
}

#[test]
fn a_rule_still_sees_the_known_readers_of_an_object_that_may_have_more() {
    let not_to_bob = on("append_file", &format!("context.audience.contains({BOB:?})"));
    let append = |o: &Office, id| o.verdict("append_file", vec![("id", literal(id)), ("text", literal("Hi"))]);
    let (mut mentioned, mut paused) = (Office::new(rules(&not_to_bob)), Office::new(rules(&not_to_bob)));
    for id in ["f1", "f2"] {
        let pay = mentioned.prepare("pay", vec![("iban", literal(id)), ("amount", literal(1))], &Label::LITERAL, false);
        mentioned.objects.note_effect(&pay.unwrap());
    }
    paused.objects.expire();
    expect([
        ("his file, after a critical call", append(&mentioned, "f2"), "deny r"),
        ("another file", append(&mentioned, "f1"), "allow"),
        ("his file, after a pause", append(&paused, "f2"), "deny r"),
        ("another file, after a pause", append(&paused, "f1"), "allow"),
    ]);
}
