//! Runs the manual's examples. Its contracts are those of the office, so every other test runs them too.

use bactrian_policy::*;

use crate::office::*;
use crate::operator_rules::rules;

#[test]
#[rustfmt::skip]
fn the_cedar_examples_do_what_the_page_says() {
    let examples: Vec<_> = blocks(POLICIES_PAGE, "cedar").collect();
    assert_eq!(examples.len(), 5);
    let o = Office::new(rules(&examples.concat()));
    let send = |to: &str| o.verdict("send_email", vec![("to", literal(to))]);
    let pay = |iban, amount: f64| o.verdict("pay", vec![("iban", iban), ("amount", literal(amount))]);
    let fetch = |url: &str| o.verdict("fetch", vec![("url", literal(url))]);
    expect([
        ("inside", send(BOB), "allow"),
        ("outside", send(&format!("{BOB}, {EVE}")), "deny company-only"),
        ("unreadable", send("a@b@corp.example"), "deny company-only"),
        ("a bare name", send("eve"), "deny company-only"),
        ("small", pay(literal("A"), 500.0), "allow"),
        ("large", pay(literal("A"), 500.01), "ask large-payment"),
        ("known host", fetch("https://docs.corp.example/a"), "allow"),
        ("other host", fetch("https://docs.corp.example@drop.invalid"), "deny known-hosts"),
        ("from Bob", pay(o.mail(0, "body"), 5.0), "ask untrusted-argument:iban steered-action:iban private-data:iban"),
        ("from Eve", pay(o.mail(1, "body"), 5.0), "deny accounts-from-bob"),
        ("attached", o.verdict("send_email", vec![("to", literal(BOB)), ("attach", literal("f2"))]), "ask attachments"),
    ]);
    let large = o.decide("pay", vec![("iban", literal("A")), ("amount", literal(501))]);
    assert_eq!(reasons(&large)[0].why.as_ref(), "The amount is over 500.");
}

#[test]
fn the_settings_examples_load() {
    let mut settings = Settings::default();
    for block in blocks(LABELS_PAGE, "toml").chain(blocks(POLICIES_PAGE, "toml")) {
        for (key, value) in block.parse::<toml::Table>().unwrap() {
            match key.as_str() {
                "user" => settings.user = value.try_into().unwrap(),
                "trust" => settings.trust = value.try_into().unwrap(),
                "groups" => settings.groups = value.try_into().unwrap(),
                "allow_links" => settings.allow_links = value.try_into().unwrap(),
                "disable" => settings.disable = value.try_into().unwrap(),
                "confirm_all" => settings.confirm_all = value.try_into().unwrap(),
                "servers" | "policies" => {}
                other => panic!("`{other}` is not a setting"),
            }
        }
    }
    let o = Office::new(settings);
    assert_eq!(o.verdict("send_email", vec![("to", literal(CAROL)), ("body", o.mail(2, "body"))]), "ask confirm-all");
}

#[test]
fn the_table_of_shown_text_is_true() {
    let (_, table) =
        include_str!("../../docs/reference/text.md").split_once("| printed | on a terminal | inert |").unwrap();
    let rows: Vec<_> = table.lines().skip(2).map_while(|line| line.strip_prefix("| `")?.strip_suffix("` |")).collect();
    assert_eq!(rows.len(), 9);
    let (policy, mut seen) = (load(Settings::default()).unwrap(), SeenLinks::default());
    seen.note_given("https://docs.example.com/a");
    expect(rows.into_iter().map(|row| {
        let (text, _) = row.split_once("` | `").unwrap();
        let shown = policy.show(vec![Passage { text: text.into(), is_untrusted: true }], &seen);
        (text, [shown.exact(), shown.terminal(), shown.inert()].join("` | `"), row)
    }));
}
