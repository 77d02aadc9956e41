use serde_json::json;

use crate::{Schema, nearest};

#[test]
fn a_reference_leads_only_within_the_document() {
    let json = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#/$defs/gone"}, {"$ref": "https://example.com/#"}]});
    let root = Schema::new(&json);
    let targets = root.list("anyOf").map(|part| part.target().map(|target| (target == root, target.depth())));
    assert_eq!(Vec::from_iter(targets), [Some((true, 2)), None, None]);
}

#[test]
fn a_type_is_one_name_or_several() {
    let types = |ty| Schema::new(&json!({"type": ty})).types().map(|names| names.join(" "));
    assert_eq!(types(json!("string")).unwrap(), "string");
    assert_eq!(types(json!(["string", 1, "null"])).unwrap(), "string null");
    assert_eq!(types(json!(1)), None);
}

#[test]
fn the_nearest_name_is_found() {
    assert_eq!(nearest("SNED", ["seed", "send", "read"]), Some("seed"));
    assert_eq!(nearest("raed", ["road_map", "read"]), Some("read"));
    assert_eq!(nearest(&"a".repeat(1_000_000), ["b", "a"]), Some("a"));
    assert_eq!(nearest("a", []), None);
}
