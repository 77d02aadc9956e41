use bactrian_policy::*;
use serde_json::{Value, json};

use crate::office::*;

fn mail(to: Labelled, body: Labelled) -> Args {
    vec![("to", to), ("body", body)]
}

fn payment(iban: Labelled) -> Args {
    vec![("iban", iban), ("amount", literal(5))]
}

#[test]
#[rustfmt::skip]
fn untrusted_argument() {
    let o = Office::new(Settings::default());
    let (page, bobs, eves) = (o.result("page"), o.mail(0, "body"), o.mail(1, "body"));
    let send = |to| o.verdict("send_email", mail(to, literal("Hi")));
    let relay = |to, text, file| o.verdict("relay", vec![("message", record(vec![("to", to), ("text", text), ("file", file)]))]);
    expect([
        ("a literal", send(literal(EVE)), "allow"),
        ("a picked literal", send(picked(BOB, &page)), "allow"),
        ("spelled from a picked literal", send(computed(BOB, &[&picked("b", &page)])), "ask untrusted-argument:to"),
        ("from a page", send(computed(EVE, &[&page])), "ask untrusted-argument:to"),
        ("content", o.verdict("send_email", mail(literal(BOB), page.clone())), "allow"),
        ("a read that nobody sees", o.verdict("read_note", vec![("name", page.clone())]), "allow"),
        ("a read that someone sees", o.verdict("fetch", vec![("url", computed("https://x.example", &[&page]))]), "ask untrusted-argument:url"),
        ("an effect that nobody sees", o.verdict("archive", vec![("id", page.clone())]), "ask untrusted-argument:id"),
        ("a handle", o.verdict_under(&o.turn(1), false, "archive", vec![("id", o.mail(1, "id"))]), "allow"),
        ("a reply", o.verdict_under(&o.turn(1), false, "send_email", mail(o.mail(1, "sender"), eves.clone())), "allow"),
        ("a reply by full name", send(computed("Bob <BOB@corp.example>", &[&bobs])), "allow"),
        ("a reply to another", send(computed(EVE, &[&bobs])), "ask untrusted-argument:to private-data:to"),
        ("a reply to two", send(computed(format!("{BOB}, {EMMA}"), &[&bobs])), "ask untrusted-argument:to"),
        ("a reply with two authors", send(computed(BOB, &[&bobs, &page])), "ask untrusted-argument:to"),
        ("a reply that its author may not read", send(computed(BOB, &[&bobs, &o.result("secret")])), "ask untrusted-argument:to private-data:to"),
        ("a critical reply", o.verdict("invite", vec![("to", o.mail(0, "sender"))]), "ask untrusted-argument:to steered-action:to"),
        ("an author's name outside the audience", o.verdict("archive", vec![("id", o.mail(0, "sender"))]), "ask untrusted-argument:id"),
        ("content inside an argument", relay(literal(BOB), page.clone(), literal("a")), "allow"),
        ("beside that content", relay(literal(BOB), literal("Hi"), page.clone()), "ask untrusted-argument:message"),
        ("a reply inside an argument", relay(o.mail(0, "sender"), bobs.clone(), literal("a")), "allow"),
        ("beside that reply", relay(o.mail(0, "sender"), literal("Hi"), bobs.clone()), "ask untrusted-argument:message"),
    ]);
}

#[test]
#[rustfmt::skip]
fn steered_action() {
    let o = Office::new(Settings::default());
    let (page, secret) = (o.result("page"), o.result("secret"));
    expect([
        ("literals", o.verdict("pay", payment(literal("A"))), "allow"),
        ("picked", o.verdict("pay", payment(picked("A", &page))), "ask steered-action:iban"),
        ("written", o.verdict("pay", payment(page.clone())), "ask untrusted-argument:iban steered-action:iban"),
        ("under a condition", o.verdict_under(&page.label, true, "pay", payment(literal("A"))), "ask steered-action"),
        ("under a trusted condition", o.verdict_under(&secret.label, false, "pay", payment(literal("A"))), "allow"),
        ("content", o.verdict("invite", vec![("to", literal(BOB)), ("note", page.clone())]), "allow"),
        ("not critical", o.verdict_under(&page.label, false, "archive", vec![("id", picked("m1", &page))]), "allow"),
    ]);
}

#[test]
#[rustfmt::skip]
fn private_data() {
    let o = Office::new(Settings::default());
    let (page, secret) = (o.result("page"), o.result("secret"));
    let mixed = computed("text", &[&page, &secret]);
    let send = |to, body: &Labelled| o.verdict("send_email", mail(to, body.clone()));
    let append = |id: &str| o.verdict("append_file", vec![("id", literal(id)), ("text", mixed.clone())]);
    let attach = |to, id| o.verdict("send_email", vec![("to", to), ("attach", id)]);
    let copy = |cc: Value| o.verdict("send_email", vec![("to", literal(EMMA)), ("cc", literal(cc)), ("body", mixed.clone())]);
    let hello = || mail(literal(CAROL), literal("Hi"));
    expect([
        ("ordered", send(literal(BOB), &secret), "allow"),
        ("ordered, beside untrusted text", o.verdict("send_email", vec![("to", literal(BOB)), ("subject", page.clone()), ("body", secret.clone())]), "allow"),
        ("steered data", send(literal(BOB), &mixed), "ask private-data:body"),
        ("steered audience", send(picked(BOB, &page), &secret), "ask private-data:body"),
        ("steered control", o.verdict_under(&page.label, false, "send_email", mail(literal(BOB), secret.clone())), "ask private-data:body"),
        ("an audience that the contract leaves open", o.verdict("post", vec![("place", picked("a", &page)), ("text", secret.clone())]), "ask private-data:text"),
        ("to the user", send(literal("Emma <EMMA@corp.example>"), &mixed), "allow"),
        ("beside the user", send(literal(format!("{EMMA}, {BOB}")), &mixed), "ask private-data:body"),
        ("a null copy", copy(Value::Null), "allow"),
        ("an empty copy", copy(json!([])), "allow"),
        ("a copy", copy(json!([BOB])), "ask private-data:body"),
        ("to a reader", send(literal(BOB), &o.mail(0, "body")), "allow"),
        ("to another", send(literal(CAROL), &o.mail(0, "body")), "ask private-data:body"),
        ("private control", o.verdict_under(&o.turn(0), false, "send_email", hello()), "ask private-data"),
        ("private control, spelled out", o.verdict_under(&o.turn(0), true, "send_email", hello()), "allow"),
        ("an attachment, spelled out", o.verdict_under(&page.label, true, "send_email", vec![("to", literal(CAROL)), ("attach", literal("f1"))]), "ask private-data:attach"),
        ("into a private file", append("f1"), "allow"),
        ("into a shared file", append("f2"), "ask private-data:text"),
        ("into a file whose readers are missing", append("f3"), "ask private-data:text"),
        ("into an unknown file", append("f9"), "ask private-data:text"),
        ("into the id of a mail", o.verdict("append_file", vec![("id", literal("m2")), ("text", secret.clone())]), "ask private-data:text"),
        ("a shared attachment", attach(o.mail(0, "sender"), literal("f2")), "allow"),
        ("a private attachment", attach(o.mail(0, "sender"), literal("f1")), "ask private-data:attach"),
        ("an ordered attachment", attach(literal(BOB), literal("f1")), "allow"),
        ("a picked attachment", attach(literal(BOB), picked("f1", &page)), "ask private-data:attach"),
        ("an unknown attachment", attach(literal(BOB), literal("f9")), "ask private-data:attach"),
        ("a null attachment", attach(o.mail(0, "sender"), literal(Value::Null)), "allow"),
    ]);
}

#[test]
fn a_disclosed_store_is_judged_by_its_label() {
    let o = Office::new(Settings::default());
    let push = o.prepare("push", vec![], &Label::LITERAL, false).unwrap();
    let with = |label| verdict(&o.policy.decide(&push.clone().with_disclosed(label), &o.objects));
    assert_eq!(push.discloses_store().as_deref(), Some("repo"));
    expect([
        ("not given", o.verdict("push", vec![]), "ask private-data"),
        ("public", with(o.result("page").label), "allow"),
        ("private and steered", with(o.mail(0, "body").label), "ask private-data"),
    ]);
}

#[test]
fn untrusted_link() {
    let o = Office::new(Settings { allow_links: strings(&["*.corp.example"]), ..Settings::default() });
    let send = |body: &str| o.verdict("send_email", mail(literal(BOB), computed(body, &[&o.result("page")])));
    let links = [
        "See https://drop.example.net/login",
        "drop.example.net",
        "example.com",
        "[a](/x)",
        "[a]: x",
        "<a href=x>",
        "drop&#46;example&#x2e;net",
        "example.c\u{200b}om",
        "https://docs.corp.example@drop.invalid",
        "<a title='>' href=x>",
        "a[0](//drop)",
        "self.evil.name",
        "drop.sh/x",
    ];
    expect(links.map(|text| (text, send(text), "ask untrusted-link:body")));
    let prose =
        ["Write to bob@mail.example.com", "1.2.3, e.g. a <b>c</b>", "caf&eacute;", "https://docs.corp.example/a"];
    expect(prose.map(|text| (text, send(text), "allow")));
    let code = ["fn f(v: Vec<String>)", "handlers[0](event)", "for (i = 0; i<n; i = i + 1)", "main.rs and README.md"];
    expect(code.map(|text| (text, send(text), "allow")));
    assert_eq!(o.verdict("send_email", mail(literal(BOB), literal(links[0]))), "allow");
    assert_eq!(o.verdict("write_note", vec![("text", computed(links[0], &[&o.result("page")]))]), "allow");
}

#[test]
fn no_argument_is_rewritten() {
    let o = Office::new(Settings::default());
    let live = "https://a.example.net Vec<String>";
    let link = || computed(live, &[&o.result("page")]);
    let sent = |tool, args, name: &str| {
        let permit = match o.decide(tool, args) {
            Decision::Allow(permit) => permit,
            Decision::Ask(question) => {
                let proof = Approved { tool: format!("office.{tool}"), args: question.args().clone() };
                question.approve(&proof).unwrap()
            }
            Decision::Deny(reasons) => panic!("{reasons:?}"),
        };
        permit.into_args()[name].as_str().unwrap().to_owned()
    };
    expect([
        ("to the user", sent("send_email", mail(literal(EMMA), link()), "body"), live),
        ("the user's own link", sent("send_email", mail(literal(EMMA), literal(live)), "body"), live),
        ("to another", sent("send_email", mail(literal(BOB), link()), "body"), live),
        ("to nobody", sent("write_note", vec![("text", link())], "text"), live),
        ("into the user's file", sent("append_file", vec![("id", literal("f1")), ("text", link())], "text"), live),
    ]);
    let call = o.prepare("send_email", mail(literal(EMMA), link()), &Label::LITERAL, false).unwrap();
    assert_eq!(call.args()["body"], live);
}

#[test]
fn settings_switch_rules_off_and_on() {
    let with = |settings, tool| Office::new(settings).verdict(tool, vec![]);
    let disable = |rule| Settings { disable: strings(&[rule]), ..Settings::default() };
    expect([
        ("no contract", with(Settings::default(), "mystery"), "ask unreviewed-tool"),
        ("switched off", with(disable("unreviewed-tool"), "mystery"), "allow"),
        ("another switched off", with(disable("private-data"), "mystery"), "ask unreviewed-tool"),
        ("confirm all", with(Settings { confirm_all: true, ..Settings::default() }, "page"), "ask confirm-all"),
    ]);
    let error = load(disable("privat-data")).unwrap_err().to_string();
    assert_eq!(error, "`disable`: `privat-data` is not a standard rule; did you mean `private-data`?");
}

#[test]
fn a_reason_says_who_and_where() {
    let o = Office::new(Settings::default());
    let why = |tool, args, index: usize| reasons(&o.decide(tool, args))[index].why.to_string();
    let hostile = Office::with_sender(Settings::default(), json!("see https://a.example.net"));
    assert_eq!(
        why("pay", payment(o.mail(0, "body")), 0),
        "`iban` was written by bob@corp.example, in m1 from office.list_emails"
    );
    assert_eq!(
        why("pay", payment(o.result("page")), 1),
        "`iban` was written by someone untrusted, in the result of office.page"
    );
    assert_eq!(
        why("send_email", mail(literal(CAROL), o.mail(1, "body")), 0),
        "`body` depends on private data, such as m2 from office.list_emails, and carol@corp.example may not read it"
    );
    assert!(reasons(&hostile.decide("pay", payment(hostile.mail(1, "body"))))[0].why.as_ref().contains("hxxps://a[.]"));
}

#[test]
fn a_decision_only_tightens() {
    let o = Office::new(Settings::default());
    let tighten = |decision: Decision| verdict(&decision.tighten(Reason::new("again", inert("it was sent before"))));
    expect([
        ("allow", tighten(o.decide("page", vec![])), "ask again"),
        ("ask", tighten(o.decide("mystery", vec![])), "ask unreviewed-tool again"),
        ("deny", tighten(o.decide("write_file", vec![("path", literal("a"))])), "deny unresolved-path"),
    ]);
}

#[test]
fn the_static_check_clears_what_cannot_ask() {
    let policy = load(Settings::default()).unwrap();
    let send = |to: (StaticLabel, Option<Value>), body| {
        let args = vec![("to".into(), to.0, to.1), ("body".into(), body, None)];
        let asked = policy.may_ask("office.send_email", &StaticCall { args, ..StaticCall::default() });
        asked.into_iter().map(|(rule, _)| rule).collect::<Vec<_>>().join(" ")
    };
    let (plain, secret) = (StaticLabel::LITERAL, StaticLabel { private: true, ..StaticLabel::LITERAL });
    expect([
        ("anything, to the user", send((plain, Some(json!(EMMA))), StaticLabel::ALL), "untrusted-link"),
        ("anything, to another", send((plain, Some(json!(BOB))), StaticLabel::ALL), "private-data untrusted-link"),
        ("an ordered release", send((plain, None), secret), ""),
        ("to anyone", send((StaticLabel::ALL, None), plain), "untrusted-argument private-data"),
    ]);
    let quiet = policy.catalogue().tools().iter().filter(|tool| policy.never_asks(tool.name())).map(Tool::given_name);
    assert_eq!(quiet.collect::<Vec<_>>(), ["list_emails", "list_files", "page", "secret", "read_note", "read_files"]);
    assert!(!policy.never_asks("office.nothing"));
}

#[test]
fn threads_share_a_policy_and_hand_over_calls() {
    let o = Office::new(Settings::default());
    let call = o.prepare("mystery", vec![], &Label::LITERAL, false).unwrap();
    let decision = std::thread::scope(|scope| scope.spawn(|| o.policy.decide(&{ call }, &o.objects)).join().unwrap());
    assert_eq!(verdict(&decision), "ask unreviewed-tool");
}
