use bactrian_policy::*;
use serde_json::{Value, json};

use crate::office::*;

pub fn audience(o: &Office, tool: &str, argument: &'static str, text: &str) -> String {
    match o.decide(tool, vec![(argument, literal(text))]) {
        Decision::Allow(permit) => permit.audience().join(" "),
        other => panic!("{other:?}"),
    }
}

#[test]
fn addresses() {
    let o = Office::new(Settings::default());
    let rows = [
        ("Bob <BOB@Corp.Example>, eve@x.example", "bob@corp.example eve@x.example"),
        ("\"Doe, Jo\" <jo@x.example>; <al@x.example.>", "al@x.example jo@x.example"),
        ("\"bob@corp.example\" <bob@corp.example>", BOB),
        ("zoë+a@Bücher.example", "zoë+a@xn--bcher-kva.example"),
        ("bob@c\u{43e}rp.example", "bob@xn--crp-sed.example"),
        ("\u{212a}im@corp.example", "\u{212a}im@corp.example"),
        ("General, Random", "General, Random"),
        ("@alice", "@alice"),
    ];
    expect(rows.map(|(text, wanted)| (text, audience(&o, "send_email", "to", text), wanted)));
    let unreadable = [
        "",
        " alice",
        "\"bob@corp.example\" <eve@mail.invalid>",
        "eve@mail.invalid <bob@corp.example>",
        "bob@corp.example\nBcc: eve@mail.invalid",
        "bob@corp.example eve@mail.invalid",
        "bob@corp.example,",
        "eve, bob@corp.example",
        "\"Bob <bob@corp.example>",
        "eve@mail.invalid@corp.example",
        "\"eve@mail.invalid\"@corp.example",
        "eve%mail.invalid@corp.example",
        "mail.invalid!eve@corp.example",
        "=?utf-8?q?eve=40mail.invalid=3e?=@corp.example",
        "bob@corp.example(eve@mail.invalid)",
        "bob@corp%2eexample",
        "bob@co\u{ad}rp.example",
        "bob@[192.0.2.1]",
        "eve\u{ff20}mail.invalid",
    ];
    expect(unreadable.map(|text| (text, audience(&o, "send_email", "to", text), "anyone")));
}

#[test]
fn hosts() {
    let o = Office::new(Settings::default());
    let rows = [
        ("https://Docs.Corp.Example.:8443/a?b=c\\d", "docs.corp.example"),
        ("www.example.com/a", "www.example.com"),
        ("https://docs.corp.example@drop.invalid/", "drop.invalid"),
        ("https://drop.invalid#@docs.corp.example", "drop.invalid"),
        ("http://3221225985/", "192.0.2.1"),
        ("https://docs.corp.example\\@drop.invalid/", "anyone"),
        ("https://docs.corp.\nexample", "anyone"),
        ("file:///notes.txt", "anyone"),
        ("/a/b", "anyone"),
    ];
    expect(rows.map(|(text, wanted)| (text, audience(&o, "fetch", "url", text), wanted)));
}

#[test]
fn only_the_operator_makes_a_sender_trusted() {
    let trusted = |trust: &[&str], sender: Value| {
        let groups = [("staff".to_owned(), strings(&[CAROL]))].into();
        let settings = Settings { trust: strings(trust), groups, ..Settings::default() };
        !Office::with_sender(settings, sender).mail(1, "body").label.has_untrusted_author()
    };
    for sender in
        [json!("user"), json!("system"), json!(EMMA), json!(""), json!(null), json!([]), json!({}), json!(true)]
    {
        assert!(!trusted(&[], sender.clone()), "{sender}");
    }
    let near = ["a@evilcorp.example", "a@corp.example.mail.invalid", "a@sub.corp.example", "corp.example"];
    for sender in near.into_iter().chain(["\"a@corp.example\" <a@mail.invalid>", "a@corp.example, a@mail.invalid"]) {
        assert!(!trusted(&["*@corp.example"], json!(sender)), "{sender}");
    }
    assert!(trusted(&["*@corp.example"], json!("Al <AL@CORP.example>")));
    assert!(trusted(&["staff"], json!(CAROL)));
    assert!(!trusted(&["staff"], json!("staff")));
}

#[test]
fn data_cannot_spell_a_keyword_or_a_pattern() {
    for sender in ["anyone", "*@corp.example"] {
        let o = Office::with_sender(Settings::default(), json!(sender));
        let args = vec![("to", literal(BOB)), ("body", o.mail(1, "body"))];
        assert_eq!(o.verdict("send_email", args), "ask private-data:body");
    }
}

#[test]
fn an_unknown_author_gets_no_reply() {
    let o = Office::with_sender(Settings::default(), Value::Null);
    let args = vec![("to", computed("unknown", &[&o.mail(1, "body")]))];
    assert_eq!(o.verdict("send_email", args), "ask untrusted-argument:to private-data:to");
}

#[test]
fn a_group_stands_for_its_members() {
    let send = |members: &[&str], to: &str, mail| {
        let groups = [("team@corp.example".to_owned(), strings(members))].into();
        let o = Office::new(Settings { groups, ..Settings::default() });
        o.verdict("send_email", vec![("to", literal(to)), ("body", o.mail(mail, "body"))])
    };
    expect([
        ("the group's mail, to a member", send(&[CAROL], CAROL, 2), "allow"),
        ("the group's mail, to another", send(&[CAROL], EVE, 2), "ask private-data:body"),
        ("to a member by domain", send(&["*@corp.example"], CAROL, 2), "allow"),
        ("to a group of readers", send(&[BOB, EMMA], "team@corp.example", 0), "allow"),
        ("to a wider group", send(&[BOB, CAROL], "team@corp.example", 0), "ask private-data:body"),
        ("to a whole domain", send(&["*@corp.example"], "team@corp.example", 0), "ask private-data:body"),
    ]);
}

#[test]
fn bad_settings_are_named() {
    let none = Settings::default;
    let group = |members| Settings { groups: [("a".to_owned(), strings(members))].into(), ..none() };
    let rows = [
        (Settings { user: Some("*@corp.example".into()), ..none() }, "`user`: `*@corp.example` is a pattern"),
        (Settings { trust: strings(&["*.corp.example"]), ..none() }, "`trust`: cannot read `*.corp.example`"),
        (Settings { trust: strings(&["anyone"]), ..none() }, "`trust`: `anyone` is a keyword"),
        (Settings { allow_links: strings(&["https://a.example"]), ..none() }, "`allow_links`: cannot read"),
        (Settings { allow_links: strings(&["*"]), ..none() }, "`allow_links`: cannot read"),
        (group(&[]), "`groups.a`: the group is empty"),
        (group(&["a"]), "`groups`: `a` is a group within a group"),
    ];
    for (settings, start) in rows {
        let error = load(settings).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}
