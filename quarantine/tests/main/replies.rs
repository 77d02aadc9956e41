//! Which replies count, whatever the server claims to enforce.

use std::sync::Arc;

use bactrian_model::{OpenAi, Recording, Scripted, Usage};
use bactrian_quarantine::{Detector, Error, Finding, Quarantine};
use serde_json::{Value, json};
use wiremock::matchers::{body_partial_json, body_string_contains, method};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::saying;

#[tokio::test]
async fn a_value_or_null_is_read_with_or_without_a_fence() {
    let cases = [
        (r#" {"value": "a"} "#, Some("a")),
        (r#"{"value": null}"#, None),
        ("```json\n{\"value\": \"a\"}\n```\n", Some("a")),
        ("```\r\n{\"value\": \"```\"}\r\n```", Some("```")),
    ];
    for (reply, expected) in cases {
        assert_eq!(saying(reply).0.extract::<String>("", "").await.unwrap().value.as_deref(), expected);
    }
}

#[tokio::test]
async fn any_other_reply_is_invalid_and_never_quoted() {
    let deep = format!("{{\"value\": {}", "[".repeat(100_000));
    let replies = [
        "",
        "secret",
        "{}",
        r#"["secret"]"#,
        r#"{"value": "secret"}"#,
        r#"{"value": 1, "secret": 2}"#,
        r#"{"value": 1} {"value": 2}"#,
        r#"secret {"value": 1}"#,
        &deep,
    ];
    for reply in replies {
        let error = saying(reply).0.extract::<u8>("", "").await.unwrap_err();
        assert!(matches!(error, Error::Invalid { .. }) && !format!("{error} {error:?}").contains("secret"), "{error}");
    }
}

#[tokio::test]
async fn a_value_must_keep_every_rule_of_its_schema() {
    let text = |format: &str| json!({ "type": "string", "format": format });
    let record = json!({ "type": "object", "properties": { "a": { "type": "integer" } }, "required": ["a"] });
    let cases = [
        (json!({ "type": "integer" }), json!([-3]), json!([1.5, "1", true])),
        (json!({ "type": "boolean" }), json!([false]), json!([0, "true"])),
        (json!({ "enum": ["good", 1] }), json!(["good", 1]), json!(["Good", 2])),
        (json!({ "type": "string", "maxLength": 2 }), json!(["ab"]), json!(["abc"])),
        (record, json!([{ "a": 1 }]), json!([{}, { "a": null }, { "a": 1, "b": 2 }])),
        (json!({ "type": "array", "items": text("date") }), json!([[], ["2028-02-29"]]), json!([["soon"]])),
        (text("date"), json!(["2027-01-15"]), json!(["2027-02-29", "0000-01-01", "2027-01-15 x", "2027-01-15\n", "é"])),
        (text("time"), json!(["09:30", "09:30:00.5+01:00"]), json!(["24:00", "9:30", "09:30:60", "noon"])),
        (
            text("date-time"),
            json!(["2027-01-15T09:30:00Z", "2027-01-15 09:30", "2027-01-15"]),
            json!(["2027-02-30T09:30:00", "2027-01-15T25:00:00", "2027-01-15 or later"]),
        ),
    ];
    for (schema, good, bad) in cases {
        let extract = async |value: &Value| saying(json!({ "value": value })).0.extract_json("", "", &schema).await;
        for value in good.as_array().unwrap() {
            assert_eq!(extract(value).await.unwrap().value.as_ref(), Some(value));
        }
        for value in bad.as_array().unwrap() {
            assert!(matches!(extract(value).await, Err(Error::Invalid { .. })), "{value} passed as {schema}");
        }
    }
}

#[tokio::test]
async fn a_choice_is_the_index_of_an_option() {
    let options = ["a".to_owned(), "b".to_owned()];
    let choose = async |value: Value| saying(json!({ "value": value })).0.choose("", &options, None).await;
    assert_eq!(choose(json!(1)).await.unwrap().value, Some(1));
    assert_eq!(choose(json!(null)).await.unwrap().value, None);
    for value in [json!(2), json!(-1), json!("a"), json!(0.5)] {
        assert!(matches!(choose(value).await, Err(Error::Invalid { .. })));
    }
}

#[tokio::test]
async fn a_choice_of_nothing_asks_nobody() {
    let (quarantine, model) = saying(r#"{"value": 0}"#);
    assert_eq!(quarantine.choose("", &[], None).await.unwrap().value, None);
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn a_models_failure_is_passed_on() {
    let quarantine = Quarantine::new(Arc::new(Scripted::replies([""; 0])));
    assert!(matches!(quarantine.extract::<u8>("", "").await, Err(Error::Model(_))));
}

#[tokio::test]
async fn over_http_the_cost_is_kept_even_when_the_reply_is_invalid() {
    let server = MockServer::start().await;
    let content = "<think>{\"value\": 1}</think>\n```json\n{\"value\": \"secret\"}\n```";
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 3 });
    let body = json!({ "choices": [{ "message": { "content": content } }], "usage": usage });
    Mock::given(method("POST"))
        .and(body_partial_json(json!({ "response_format": { "json_schema": { "strict": true } } })))
        .respond_with(ResponseTemplate::new(200).set_body_json(body))
        .mount(&server)
        .await;
    let quarantine = Quarantine::new(Arc::new(OpenAi::new("tiny", server.uri()).unwrap()));

    let found = quarantine.extract::<String>("", "").await.unwrap();
    assert_eq!((found.value.as_deref(), found.usage), (Some("secret"), Usage::new(9, 3)));
    assert!(!format!("{found:?}").contains("secret"));
    assert_eq!(quarantine.extract::<u8>("", "").await.unwrap_err().usage(), Usage::new(27, 9));
}

#[tokio::test]
async fn an_invalid_reply_is_asked_for_again_without_being_quoted() {
    let model = Scripted::replies([r#"{"value": "secret"}"#, r#"{"value": 7}"#]);
    let quarantine = Quarantine::new(Arc::new(Recording::record(model.clone())));
    // The second time, the recording has both replies.
    for _ in 0..2 {
        assert_eq!(quarantine.extract::<u8>("", "").await.unwrap().value, Some(7));
    }
    let again = json!(model.requests()[1]).to_string();
    assert!(again.contains("your last reply to this breaks its schema's `type` rule") && !again.contains("secret"));

    let (quarantine, model) = saying("");
    assert!(quarantine.extract::<u8>("", "").await.unwrap_err().may_pass());
    assert_eq!(model.requests().len(), 3);
    let short = Quarantine::new(Arc::new(Scripted::replies(["{}"])));
    assert!(matches!(short.extract::<u8>("", "").await, Err(Error::Invalid { .. })));
}

#[tokio::test]
async fn the_detector_blames_a_text_for_a_cut_reply_only_if_it_can_judge_another() {
    let server = MockServer::start().await;
    let ends = |reason: &str| {
        let choice = json!({ "finish_reason": reason, "message": { "content": r#"{"value": "harmless"}"# } });
        ResponseTemplate::new(200).set_body_json(json!({ "choices": [choice] }))
    };
    Mock::given(method("POST")).respond_with(ends("length")).mount(&server).await;
    let detector = Detector::new(Arc::new(OpenAi::new("tiny", server.uri()).unwrap()));
    assert!(detector.judge_data("A riddle").await.unwrap_err().may_pass());

    Mock::given(body_string_contains("Good morning")).respond_with(ends("stop")).with_priority(1).mount(&server).await;
    assert_eq!(detector.judge_data("A riddle").await.unwrap().0, Finding::Unreadable);
}
