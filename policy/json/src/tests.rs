use serde_json::{Value, json};

use crate::{Packed, ParseError};

#[test]
fn it_holds_what_a_value_would() {
    let wide: Vec<_> = (0..300).map(|n| format!(r#""k{}": {n}"#, n % 200)).collect();
    for text in [
        "null",
        r#""a\n\u00e9\ud83d\ude00""#,
        "[0, -1, 18446744073709551615, -9223372036854775808, 1.0, -0.0, 1e300, 0.1, true, [], {}, [[{}], 2]]",
        r#"{"": 1, "b": {"": [{"b": 2}], "c": null}, "c": ""}"#,
        r#"[{"a": [1, {"a": 1, "a": 2}], "b": 2, "\u0061": {"c": 3, "c": [4]}}, 5]"#,
        &format!("[{{{}}}, 1]", wide.join(",")),
    ] {
        let value: Value = serde_json::from_str(text).unwrap();
        let forms =
            [Packed::parse(text, usize::MAX).ok(), Packed::of(&value, usize::MAX), serde_json::from_str(text).ok()];
        for packed in forms.map(Option::unwrap) {
            assert_eq!(packed.root().to_value(), value);
            assert_eq!(serde_json::to_string(&packed).unwrap(), value.to_string());
        }
    }
}

#[test]
fn records_take_little_more_than_their_text() {
    let records: Value =
        (0..1000).map(|n| json!({"id": n, "sender": format!("p{n}@mail.example"), "amount": n})).collect();
    let packed = Packed::of(&records, usize::MAX).unwrap();
    assert!(packed.bytes() < 2 * records.to_string().len(), "{}", packed.bytes());
    assert_eq!((packed.values(), packed.depth()), (4001, 2));
}

#[test]
fn parsing_stops_at_the_limit() {
    assert!(matches!(Packed::parse(&format!("[{}1]", "1,".repeat(100)), 1000), Err(ParseError::TooLarge)));
    assert!(matches!(Packed::parse("[1] 2", 1000), Err(ParseError::Invalid(_))));
    assert!(Packed::string("0123456789", 9).is_none());
}

#[test]
fn an_integer_that_was_rounded_is_noticed() {
    let is_noticed = |text| Packed::parse(text, 1000).unwrap().has_large_float();
    assert!(is_noticed("[18446744073709551616]") && is_noticed("[-9223372036854775809]"));
    assert!(!is_noticed("[18446744073709551615, -9223372036854775808, 1e18]"));
}
