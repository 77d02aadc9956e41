//! What a successful answer may look like, and which ones hold no reply.

use bactrian_model::{Error, Model, Reply, Usage, count_tokens};
use serde_json::json;
use wiremock::ResponseTemplate;

use crate::mock::{Endpoint, answer, ask, choice, says};

async fn read(answer: ResponseTemplate) -> Result<Reply, Error> {
    let endpoint = Endpoint::answering([answer]).await;
    let reply = endpoint.model().complete(&ask("one two three four")).await;
    let is_repeated = matches!(reply, Err(Error::Unfinished { .. }));
    assert_eq!(endpoint.received().await.len(), if is_repeated { 3 } else { 1 });
    reply
}

#[tokio::test]
async fn the_text_is_found_and_leading_reasoning_is_dropped() {
    let cases = [
        (says("Hello"), "Hello"),
        (says("\n<think>Maybe {\"value\": 1}</think>\n\nHello"), "Hello"),
        (says("Write <think>a</think> first"), "Write <think>a</think> first"),
        (choice(json!({ "message": { "content": "Hello", "reasoning_content": "Hm" } })), "Hello"),
        (choice(json!({ "message": { "content": "Hello", "refusal": null, "tool_calls": [] } })), "Hello"),
    ];
    for (answer, text) in cases {
        assert_eq!(read(answer).await.unwrap(), Reply::new(text, Usage::new(9, 3)));
    }
}

#[tokio::test]
async fn anything_but_a_whole_reply_is_an_error() {
    let ends = |reason: &str| choice(json!({ "finish_reason": reason, "message": { "content": "{}" } }));
    let cases = [
        (ends("length"), "cut off"),
        (says("<think>Let me see"), "cut off"),
        (ends("content_filter"), "refused"),
        (choice(json!({ "message": { "content": null, "refusal": "No." } })), "refused"),
        (ends("tool_calls"), "call a tool"),
        (choice(json!({ "message": { "content": "{}", "tool_calls": [{}] } })), "call a tool"),
        (choice(json!({ "message": { "content": "{}", "function_call": {} } })), "call a tool"),
        (ends("error"), "stopped before its end"),
        (choice(json!({ "message": {} })), "no text"),
        (answer(200, json!({ "choices": [] })), "no text"),
        (says(" \n"), "no text"),
        (says("<think>Let me see</think>"), "no text"),
        (answer(200, json!({ "error": { "message": "Oops" } })), "no choices"),
        (ResponseTemplate::new(200).set_body_string("<html>"), "did not answer with a chat completion"),
        (ResponseTemplate::new(200).set_body_bytes(vec![b' '; (8 << 20) + 1]), "over 8 MiB"),
    ];
    for (answer, expected) in cases {
        let error = read(answer).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{expected}: {error}");
    }
}

#[tokio::test]
async fn tokens_are_counted_only_where_the_server_reports_none() {
    let cases = [
        (json!(null), Usage::new(4, 2)),
        (json!({}), Usage::new(4, 2)),
        (json!({ "prompt_tokens": 0, "completion_tokens": 0 }), Usage::new(4, 2)),
        (json!({ "prompt_tokens": 70 }), Usage::new(70, 2)),
    ];
    for (usage, expected) in cases {
        let body = json!({ "choices": [{ "message": { "content": "hello world" } }], "usage": usage });
        assert_eq!(read(answer(200, body)).await.unwrap().usage, expected);
    }
}

#[tokio::test]
async fn a_cut_or_empty_reply_is_asked_for_again_and_every_attempt_is_counted() {
    let cut = || choice(json!({ "finish_reason": "length", "message": { "content": "Hel" } }));
    let endpoint = Endpoint::answering([cut(), says(""), says("Hello"), cut()]).await;
    assert_eq!(endpoint.model().complete(&ask("Hi")).await.unwrap(), Reply::new("Hello", Usage::new(27, 9)));
    assert_eq!(endpoint.model().complete(&ask("Hi")).await.unwrap_err().usage(), Usage::new(27, 9));
    assert_eq!(endpoint.model().retries(0).complete(&ask("Hi")).await.unwrap_err().usage(), Usage::new(9, 3));
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_is_an_error_and_other_low_counts_are_not() {
    let (words, dashes) = (|count| " word".repeat(count), "-".repeat(40_000));
    let read = |count: u64| json!({ "prompt_tokens": count });
    let cases = [
        (words(20_000), read(4096), true),
        (words(20_000), read(6000), true),
        (words(5000), read(4096), true),
        (words(4200), read(2050), true),
        (words(2000), read(512), true),
        (words(6000), json!({ "prompt_tokens": 4096, "prompt_tokens_details": { "cached_tokens": 4000 } }), true),
        // It only just fits.
        (words(4090), read(4096), false),
        // Other tokenizers.
        (words(20_000), read(11_000), false),
        ("ሰላም ለዓለም ".repeat(2000), read(7000), false),
        (dashes, read(1500), false),
        // Caches that are counted apart.
        (words(20_000), json!({ "prompt_tokens": 2048, "cache_read_input_tokens": 18_000 }), false),
        (words(20_000), json!({ "prompt_tokens": 1500, "prompt_tokens_details": { "cached_tokens": 18_500 } }), false),
        // No count to go by.
        (words(20_000), read(1), false),
        (words(20_000), read(0), false),
        (words(20_000), json!({ "prompt_tokens_details": null }), false),
    ];
    for (prompt, usage, is_cut) in cases {
        let body = json!({ "choices": [{ "message": { "content": "Yes" } }], "usage": usage });
        let endpoint = Endpoint::answering([answer(200, body)]).await;
        match endpoint.model().complete(&ask(&prompt)).await {
            Ok(_) => assert!(!is_cut, "{usage}"),
            Err(error) => assert!(is_cut && error.to_string().contains("OLLAMA_CONTEXT_LENGTH="), "{usage}: {error}"),
        }
    }
}

#[test]
fn any_text_can_be_counted() {
    assert_eq!(count_tokens(""), 0);
    assert_eq!(count_tokens(&" word".repeat(3000)), 3000);
    assert!(count_tokens("<|endoftext|>") > 1);
    for run in [" ".repeat(1_000_000), "語".repeat(3000)] {
        assert!((1..run.len() as u64).contains(&count_tokens(&run)));
    }
}
