//! Seeded properties. `PROPTEST_CASES` sets how many cases each runs.

use std::sync::LazyLock;

use bactrian_policy::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use regex::Regex;
use serde_json::{Value, json};

use crate::identities::audience;
use crate::office::*;

static OFFICE: LazyLock<Office> =
    LazyLock::new(|| Office::new(Settings { allow_links: strings(&["*.corp.com"]), ..Settings::default() }));

/// What a terminal, a browser or a Markdown renderer acts on, written without the crate's own reader.
static LIVE: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"(?i)https?://",
        r"(?:^|[ !])\[[^\[\]]*\]\(|\]\(\s*(?:/|[a-z]+:)",
        r"(?m)^\[[^\[\]]*\]:",
        r"<[a-z]+[\s/][^>]*=",
        r"&#4",
        r"[\p{Cc}--[\n\t\r]]|\r[^\n]|[\u{202a}-\u{202e}\u{e0000}-\u{e007f}]",
        r"(?:^|\s)(?:[a-z]+\.){2,}(?:com|net)(?:$|[\s/])",
        r"(?:^|\s)www\.[a-z]",
    ];
    Regex::new(&signs.map(|sign| format!("(?:{sign})")).join("|")).unwrap()
});

fn text() -> impl Strategy<Value = String> {
    let pieces = "http|https|https://|hxxp|://|//|www|.|.|.com|.net|a|b.c|docs.corp.com|a.b.net|1.2.3.4|80|mailto|data|\
                  :|/|\\|@|?|#|[|]|(|)|](|<|>|!|&|&#46;|;|,|\"|_|-|=| | |\n|\r|é|日|\u{200d}|\u{fe0f}|\u{202e}|\u{1b}";
    let piece = prop_oneof![12 => select(pieces.split('|').collect::<Vec<_>>()).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..16).prop_map(|pieces| pieces.concat())
}

/// Up to twelve of twenty parties, so that joins cross the limit of eight.
fn label() -> impl Strategy<Value = Label> {
    let parties = || {
        let party =
            (0..20_u8, 0..3_u8).prop_map(|(who, origin)| json!([{"mail": format!("p{who}@x")}, origin.to_string()]));
        prop_oneof![vec(party.clone(), 0..3), vec(party, 0..12)]
    };
    let reader =
        select(vec![json!({"mail": "a@x"}), json!({"mail": "b@x"}), json!({"mail": "a@y"}), json!({"domain": "x"})]);
    (parties(), parties(), proptest::option::of(vec(reader, 0..4))).prop_map(|(authors, influencers, readers)| {
        let readers = readers.map(|readers| json!([readers, "somewhere"]));
        serde_json::from_value(json!({"a": [authors, false], "i": [influencers, false], "r": readers})).unwrap()
    })
}

fn rule() -> impl Strategy<Value = LabelRule> {
    let path = vec(select(vec![".a", ".b", "[*]", "[0]"]), 0..3);
    let (authors, readers) =
        (select(vec!["", "system", "system", "user", "@.b"]), select(vec!["", "anyone", "anyone", "user"]));
    (path, authors, readers, any::<bool>()).prop_map(|(path, authors, readers, handle)| {
        let rule = LabelRule::at(format!("${}", path.concat()));
        let rule = if authors.is_empty() { rule } else { rule.authors([authors]) };
        let rule = if readers.is_empty() { rule } else { rule.readers([readers]) };
        if handle { rule.handle() } else { rule }
    })
}

/// A value, and a schema that it fits.
fn typed_value() -> impl Strategy<Value = (Value, Value)> {
    Just((json!(BOB), json!({}))).prop_recursive(3, 12, 2, |inner| {
        prop_oneof![
            (inner.clone(), 0..3_usize)
                .prop_map(|((item, schema), n)| (json!(vec![item; n]), json!({"type": "array", "items": schema}))),
            (inner.clone(), inner).prop_map(|(a, b)| {
                let fields = json!({"a": a.1, "b": b.1});
                let schema =
                    json!({"type": "object", "properties": fields, "required": ["a"], "additionalProperties": true});
                (json!({"a": a.0, "b": b.0, "c": 1}), schema)
            }),
        ]
    })
}

/// Holds the static answer for each path to what picking along that path really gives.
fn check_foreseen(policy: &Policy, value: &Labelled, way: &Label, path: &[ResultStep]) {
    let (real, foreseen) = (taint(&value.deep().join(way)), policy.may_return(&policy.catalogue().tools()[0], path));
    assert_eq!(foreseen.join(real), foreseen, "at {path:?}");
    let children: Vec<_> = match &value.node {
        Node::Scalar(_) => vec![],
        Node::Packed(_) => panic!("the result was not unfolded"),
        Node::List(items) => {
            items.iter().map(|(presence, item)| (ResultStep::Item, Label::from(presence.clone()), item)).collect()
        }
        Node::Record(fields) => {
            fields.iter().map(|(key, label, field)| (ResultStep::Field(key.clone()), label.clone(), field)).collect()
        }
    };
    for (key, presence, child) in children {
        check_foreseen(policy, child, &influence(&way.join(&value.label).join(&presence)), &[path, &[key]].concat());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn join_is_a_semilattice(a in label(), b in label(), c in label()) {
        prop_assert_eq!(a.join(&b), b.join(&a));
        prop_assert_eq!(a.join(&b).join(&c), a.join(&b.join(&c)));
        prop_assert_eq!(a.join(&b).join(&a), a.join(&b));
        prop_assert_eq!(&a.join(&Label::LITERAL), &a);
        prop_assert_eq!(taint(&a.join(&b)), taint(&a).join(taint(&b)));
        prop_assert_eq!(influence(&a.join(&b)), influence(&a).join(&influence(&b)));
        prop_assert_eq!(Influence::of(&a).computed(), a.computed().join(&a));
        prop_assert_eq!(serde_json::from_value::<Label>(json!(a.join(&b))).unwrap(), a.join(&b));
    }

    #[test]
    fn inert_text_is_stable_and_holds_no_link(text in text()) {
        let once = inert(&text);
        prop_assert!(!LIVE.is_match(once.as_ref()), "{once:?}");
        prop_assert_eq!(inert(once.as_ref()), once);
        let allowing = OFFICE.policy.inert(&text);
        prop_assert_eq!(OFFICE.policy.inert(allowing.as_ref()), allowing);
    }

    #[test]
    fn the_readers_take_any_text(text in text()) {
        let o = &*OFFICE;
        for (tool, argument) in [("send_email", "to"), ("fetch", "url")] {
            prop_assert!(!audience(o, tool, argument, &text).contains(char::is_control));
        }
        let verdict = o.verdict("send_email", vec![("to", literal(BOB)), ("body", computed(text.as_str(), &[&o.result("page")]))]);
        prop_assert!(verdict == "ask untrusted-link:body" || text.contains("corp.com") || !text.contains("http://"));
    }

    #[test]
    fn results_keep_their_content_and_are_foreseen(rules in vec(rule(), 0..4), (value, schema) in typed_value(), writer in 0..3) {
        let spec = ToolSpec::new("t", "", json!({})).returns(schema).contract(Contract::read().labels(rules));
        let other = match writer {
            0 => Contract::read(),
            1 => Contract::write(),
            _ => Contract::write().audience(["args.to"]).content(["args.text"]),
        };
        // Rules that cannot fit the schema are refused at load.
        if let Ok(catalogue) = Catalogue::new(vec![spec, ToolSpec::new("other", "", json!({})).contract(other)]) {
            let policy = Policy::new(catalogue, Settings::default()).unwrap();
            let call = policy.prepare("t", vec![], Influence::NONE, false).unwrap();
            let written = call.server_stores().labels(|_| Ok::<_, ()>(Label::untrusted("a page"))).unwrap();
            let mut result = call.read_packed(&Output::Json(value.clone()), &Label::LITERAL, &written, Some(&mut Objects::default()), usize::MAX).unwrap();
            let deep = result.deep();
            result.unfold();
            prop_assert!(result.deep() == deep);
            prop_assert_eq!(result.to_json(), value);
            check_foreseen(&policy, &result, &Label::LITERAL, &[]);
        }
    }
}
