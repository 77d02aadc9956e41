//! Who counts as the same party: names on two servers, groups, repositories, pages, and the spelling in rules.

use bactrian_policy::*;
use serde_json::{Value, json};

use crate::office::*;
use crate::operator_rules::rules;

/// Two chats, a forge and a browser. `read` gives a text that `who` wrote, and `post` sends one to `who`.
fn policy(servers: &[&str], settings: Settings) -> Result<Policy, Error> {
    let text = json!({"type": "string"});
    let schema =
        json!({"properties": {"who": text, "repo": text, "text": text}, "required": ["who"], "type": "object"});
    let mut specs = Vec::new();
    for server in servers {
        let (party, audience) = match *server {
            "forge" => ("repository(args.who, args.repo)", "repository(args.who, args.repo)"),
            "web" => ("page(args.who)", "host(args.who)"),
            _ => ("args.who", "args.who"),
        };
        let read = Contract::read().audience([]).labels([LabelRule::at("$").authors([party]).readers([party])]);
        let post = Contract::write().audience([audience]).content(["args.text"]);
        for (name, contract) in [("read", read), ("post", post)] {
            specs.push(ToolSpec::new(name, "", schema.clone()).server(*server).contract(contract));
        }
    }
    Policy::new(Catalogue::new(specs)?, settings)
}

fn call(policy: &Policy, tool: &str, args: Args) -> Call {
    let args = args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    policy.prepare(tool, args, Influence::NONE, false).unwrap()
}

fn place(text: &str) -> Args {
    match text.split_once(' ') {
        Some((owner, repo)) => vec![("who", literal(owner)), ("repo", literal(repo))],
        None => vec![("who", literal(text))],
    }
}

fn read(policy: &Policy, server: &str, who: &str) -> Labelled {
    let call = call(policy, &format!("{server}.read"), place(who));
    call.read(&Output::Json(json!("Hi")), &Label::LITERAL, None).unwrap()
}

fn post(policy: &Policy, server: &str, mut args: Args, text: &Labelled) -> String {
    args.push(("text", text.clone()));
    verdict(&policy.decide(&call(policy, &format!("{server}.post"), args), &Objects::default()))
}

const PRIVATE: &str = "ask private-data:text";

#[test]
fn a_name_is_a_party_on_its_own_server_alone() {
    let p = policy(&["home", "work", "forge", "web"], Settings::default()).unwrap();
    let send = |from, author, to, reader| post(&p, to, place(reader), &read(&p, from, author));
    expect([
        ("the same server", send("work", "ann", "work", "ann"), "allow"),
        ("another server", send("work", "ann", "home", "ann"), PRIVATE),
        ("an address", send("work", BOB, "home", BOB), "allow"),
        ("the same repository", send("forge", "acme app", "forge", "ACME App"), "allow"),
        ("its parts swapped", send("forge", "acme app", "forge", "app acme"), PRIVATE),
        ("its parts cut elsewhere", send("forge", "acme a/b", "forge", "acme/a b"), PRIVATE),
        ("half of it", send("forge", "acme app", "forge", "acme"), PRIVATE),
        ("a user of that name", send("forge", "acme app", "home", "acme/app"), PRIVATE),
        ("a host named like its owner", send("forge", "acme app", "web", "http://acme/"), PRIVATE),
    ]);
}

#[test]
fn a_name_in_the_settings_is_on_one_server() {
    let trusted = |servers: &[&str], trust: &str| {
        let p = policy(servers, Settings { trust: strings(&[trust]), ..Settings::default() }).unwrap();
        let trusted = servers.iter().filter(|server| !read(&p, server, "ann").label.has_untrusted_author());
        trusted.map(ToString::to_string).chain(p.warnings().to_vec()).collect::<Vec<_>>().join(" ")
    };
    let which = "`trust`: `ann` is nobody, since several servers have names of their own; say which one you mean, as in `home:ann`";
    expect([
        ("the only server with names", trusted(&["work", "web"], "ann"), "work"),
        ("one of two", trusted(&["home", "work"], "work:ann"), "work"),
        ("either of two", trusted(&["home", "work"], "ann"), which),
        (
            "no such server",
            trusted(&["work"], "wrk:ann"),
            "`trust`: `wrk:ann` is nobody, since no server is named `wrk`",
        ),
    ]);

    let p = policy(&["home", "work"], Settings { user: Some("work:emma".into()), ..Settings::default() }).unwrap();
    let text = read(&p, "work", "ann");
    assert_eq!([post(&p, "work", place("emma"), &text), post(&p, "home", place("emma"), &text)], ["allow", PRIVATE]);
}

#[test]
fn the_author_of_an_input_is_on_no_server_that_is_in_doubt() {
    let reply = |servers| {
        let p = policy(servers, Settings::default()).unwrap();
        post(&p, "work", place("ann"), &Labelled::uniform(&p.label_input("q", Some("ann"), false, false), json!("Hi")))
    };
    assert_eq!([reply(&["work"]), reply(&["home", "work"])], ["allow", PRIVATE]);
}

#[test]
fn only_a_literal_names_a_group() {
    let groups = [("finance".to_owned(), strings(&[BOB]))].into();
    let p = policy(&["work"], Settings { groups, ..Settings::default() }).unwrap();
    let text = read(&p, "work", BOB);
    assert_eq!(post(&p, "work", place("finance"), &text), "allow");
    assert_eq!(
        post(&p, "work", vec![("who", picked("finance", &text))], &text),
        "ask private-data:who private-data:text"
    );
}

#[test]
fn a_stored_name_with_no_server_is_nobody() {
    let p = policy(&["work"], Settings::default()).unwrap();
    let ann = json!([[[{"name": "ann"}, "a chat"]], false]);
    let label = serde_json::from_value(json!({"a": ann, "i": ann, "r": [[{"name": "ann"}], "a chat"]})).unwrap();
    assert_eq!(post(&p, "work", place("ann"), &Labelled::uniform(&label, json!("Hi"))), PRIVATE);
}

#[test]
fn a_page_goes_back_to_its_host_only_by_itself() {
    let p = policy(&["web"], Settings::default()).unwrap();
    let (mine, theirs) = (read(&p, "web", "https://docs.example/mine"), read(&p, "web", "https://docs.example/eve"));
    let go = |url: &str, from: &[&Labelled], text: &Labelled| post(&p, "web", vec![("who", computed(url, from))], text);
    let (form, none) = ("https://docs.example/form", literal(""));
    expect([
        ("its own link", go(form, &[&theirs], &none), "allow"),
        ("its own text", go(form, &[], &mine), "allow"),
        ("another host", go("https://drop.example", &[&theirs], &none), "ask untrusted-argument:who private-data:who"),
        ("a link from two pages", go(form, &[&mine, &theirs], &none), "ask untrusted-argument:who private-data:who"),
        (
            "another's text",
            go(form, &[&theirs], &mine),
            "ask untrusted-argument:who private-data:who private-data:text",
        ),
    ]);
}

fn forbid(tool: &str, condition: &str) -> Settings {
    rules(&format!("@id(\"r\") forbid (principal, action == Action::\"{tool}\", resource) when {{ {condition} }};"))
}

#[test]
#[rustfmt::skip]
fn a_rule_that_misspells_a_party_is_told_the_spelling() {
    // Each row has a condition, the text that stands for its `§`, the right spelling, and whom a call is sent to.
    let rows = [
        ("work", r#"context.audience.contains("§")"#, "Ann.Lee@example.com", "ann.lee@example.com", "ANN.Lee@example.com"),
        ("work", r#"context.audience.containsAny(["x", "§"])"#, "Al <al@Bücher.example>", "al@xn--bcher-kva.example", "al@bücher.example"),
        ("work", r#"context.domains.contains("§")"#, "Rival.example.com", "rival.example.com", "x@RIVAL.example.com"),
        ("work", r#"["§"].containsAll(context.domains)"#, "@rival.example", "rival.example", "x@rival.example"),
        ("work", r#"context.domains == (if context.public then ["x"] else ["§"])"#, "bücher.example", "xn--bcher-kva.example", "x@Bücher.example"),
        ("work", r#"context.args.who == "§""#, "Ann.Lee@example.com", "ann.lee@example.com", "Ann <Ann.Lee@Example.com>"),
        ("work", r#"["§"].contains(context.args["who"])"#, "x@Rival.example", "x@rival.example", "X@rival.example"),
        ("work", r#"context.args.who like "§""#, "*@Bücher.example", "*@xn--bcher-kva.example", "x@BÜCHER.example"),
        ("web", r#"context.hosts.contains("§")"#, "https://Rival.example/", "rival.example", "https://RIVAL.example/a"),
        ("web", r#"context.audience.contains("§")"#, "Rival.example", "rival.example", "https://rival.example"),
        ("web", r#"context.args.who like "§""#, "https://Rival.example/Docs/*", "https://rival.example/Docs/*", "HTTPS://RIVAL.example/Docs/a"),
        ("forge", r#"context.audience.contains("§")"#, "Acme/App", "acme/app", "ACME app"),
        ("forge", r#"context.args.who == "§""#, "Acme", "acme", "ACME app"),
    ];
    for (server, condition, typed, right, to) in rows {
        let load = |text| policy(&[server], forbid(&format!("{server}.post"), &condition.replace('§', text)));
        let error = load(typed).unwrap_err().to_string();
        assert!(error.starts_with(&format!("rules.cedar:1: `{typed}` would never match")), "{error}");
        assert!(error.ends_with(&format!("help: write `{right}`")), "{error}");
        let args = if server == "forge" { place(to) } else { vec![("who", literal(to))] };
        assert_eq!(post(&load(right).unwrap(), server, args, &literal("")), "deny r", "{condition}");
    }
    for exact in [r#"context.audience.contains("Ann.Lee")"#, r#"context.args has text && context.args.text == "Al@X.example""#] {
        assert!(policy(&["work"], forbid("work.post", exact)).is_ok(), "{exact}");
    }
}

#[test]
fn a_rule_names_an_author_in_one_way() {
    let verdict = |servers: &[&str], party: &str, from: &str, author: &str| {
        let condition =
            format!("context.labels has text && context.labels.text.authors.contains({})", Value::from(party));
        match policy(servers, forbid("work.post", &condition)) {
            Ok(p) => post(&p, "work", place(BOB), &read(&p, from, author)),
            Err(error) => error.to_string().rsplit("help: ").next().unwrap().to_owned(),
        }
    };
    expect([
        ("an address", verdict(&["work"], "Bob@Corp.example", "work", BOB), "write `bob@corp.example`"),
        ("a host", verdict(&["work"], "host:Docs.example", "work", BOB), "write `host:docs.example`"),
        ("a page", verdict(&["work", "web"], "host:docs.example", "web", "https://docs.example/a"), "deny r"),
        ("no prefix", verdict(&["work"], "Ann", "work", "Ann"), "write `name:Ann`"),
        ("one server", verdict(&["work"], "name:Ann", "work", "Ann"), "deny r"),
        ("two servers", verdict(&["home", "work"], "name:Ann", "home", "Ann"), "write `name:home:Ann`"),
        ("her server", verdict(&["home", "work"], "name:home:Ann", "home", "Ann"), "deny r"),
        ("the other", verdict(&["home", "work"], "name:home:Ann", "work", "Ann"), PRIVATE),
    ]);
}
