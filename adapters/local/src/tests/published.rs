//! A real model, from the real hub, into the usual cache folder.

use std::sync::LazyLock;

use bactrian_model::{Error, Format};
use serde_json::json;

use super::{ask, lark};
use crate::Embedded;

static MODEL: LazyLock<Embedded> = LazyLock::new(|| Embedded::named("HuggingFaceTB/SmolLM2-135M-Instruct"));

#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn it_answers_and_ends_by_itself() {
    let reply = ask(&MODEL, "What is the capital of France?", Format::Text).await.unwrap();
    assert!(reply.contains("Paris") && !reply.contains("<|"), "{reply}");
}

/// Wrongly encoded positions show only in a long prompt.
#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn it_finds_a_name_at_the_start_of_a_long_prompt() {
    let log: String = (1..=30).map(|day| format!("On day {day}, {} boats left the harbour.\n", day * 7 % 23)).collect();
    let question =
        format!("The lighthouse keeper is called Ottoline Marsh.\n{log}What is the lighthouse keeper called?");
    let schema = json!({
        "type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"], "additionalProperties": false,
    });
    assert_eq!(ask(&MODEL, &question, Format::Json(schema)).await.unwrap(), r#"{"name": "Ottoline Marsh"}"#);
}

#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn it_chooses_within_a_grammar() {
    for (country, city) in [("Italy", "Rome"), ("Japan", "Tokyo")] {
        let grammar = lark(r#"start: "The capital is " ("Rome" | "Tokyo" | "Oslo")"#);
        let reply = ask(&MODEL, &format!("What is the capital of {country}?"), grammar).await.unwrap();
        assert_eq!(reply, format!("The capital is {city}"));
    }
}

#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn it_is_cut_off_at_the_token_limit() {
    let reply = ask(&MODEL.clone().max_tokens(4), "Tell me a long story.", Format::Text).await;
    assert!(matches!(reply, Err(Error::CutOff)), "{reply:?}");
}
