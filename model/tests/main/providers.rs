//! Names of providers, Anthropic's API, and what the client learns from a refusal.

use bactrian_model::{Address, Error, Format, Message, Model, Provider, RemoteModel, Request, Usage};
use serde_json::{Value, json};

use crate::mock::{Endpoint, answer, ask, choice, says};

fn extraction(schema: Value) -> Request {
    Request::new(vec![Message::system("Read"), Message::user("Data")], Format::Json(schema))
}

fn bounded() -> Request {
    extraction(json!({ "type": "object", "properties": { "minimum": { "type": "integer", "minimum": 0 } } }))
}

fn refusal(status: u16, message: &str) -> wiremock::ResponseTemplate {
    answer(status, json!({ "error": { "message": message } })).insert_header("retry-after", "0")
}

async fn bodies(endpoint: &Endpoint) -> Vec<Value> {
    endpoint.received().await.iter().map(|request| request.body_json().unwrap()).collect()
}

#[test]
fn a_name_is_split_at_its_first_colon_and_only_after_a_provider() {
    let own = Some("http://gateway.test/v1");
    for (name, base_url, provider, model) in [
        ("ollama:llama3:8b", None, Some(Provider::Ollama), "llama3:8b"),
        ("openrouter:01-ai/yi:free", None, Some(Provider::OpenRouter), "01-ai/yi:free"),
        ("azure:team/gpt-5", None, Some(Provider::Azure), "gpt-5"),
        ("azure:gpt-5", own, Some(Provider::Azure), "gpt-5"),
        ("mistral:mistral-large-latest", own, Some(Provider::Mistral), "mistral-large-latest"),
        ("mistral:v0.3", own, None, "mistral:v0.3"),
        ("ft:gpt-5:team", own, None, "ft:gpt-5:team"),
    ] {
        let address = Address::new(name, base_url).unwrap();
        assert_eq!((address.provider, address.model.as_str()), (provider, model));
    }
    for (name, expected) in [
        ("mistral:7b", "no provider"),
        ("antropic:claude", "openai, anthropic"),
        ("anthropic:", "empty"),
        ("azure:gpt-5", "RESOURCE/DEPLOYMENT"),
        ("azure:evil.example#/gpt-5", "RESOURCE/DEPLOYMENT"),
    ] {
        assert!(Address::new(name, None).is_err_and(|error| error.to_string().contains(expected)), "{name}");
    }
}

#[tokio::test]
async fn anthropic_caches_the_system_message_and_a_conversation_but_not_an_extractions_data() {
    let usage = json!({ "input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 4 });
    let message = json!({ "content": [{ "type": "text", "text": "Hi" }], "stop_reason": "end_turn", "usage": usage });
    let endpoint = Endpoint::answering([answer(200, message)]).await;
    let model = RemoteModel::at("anthropic:claude", Some(&endpoint.url())).unwrap();
    let model = model.body(json!({ "output_config": { "effort": "low" } })).unwrap();
    let turns = vec![Message::system("a"), Message::user("b"), Message::assistant("c"), Message::user("d")];
    assert_eq!(model.complete(&Request::new(turns, Format::Text)).await.unwrap().usage, Usage::new(321, 4));
    model.complete(&bounded()).await.unwrap();

    let plain = |text| json!([{ "type": "text", "text": text }]);
    let cached = |text| json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }]);
    let sent = bodies(&endpoint).await;
    assert_eq!(endpoint.received().await[0].url.path(), "/v1/messages");
    assert_eq!((&sent[0]["system"], &sent[1]["system"]), (&cached("a"), &cached("Read")));
    let turns = json!([
        { "role": "user", "content": plain("b") },
        { "role": "assistant", "content": plain("c") },
        { "role": "user", "content": cached("d") },
    ]);
    assert_eq!(sent[0]["messages"], turns);
    assert_eq!(sent[1]["messages"], json!([{ "role": "user", "content": plain("Data") }]));
    let schema = json!({ "type": "object", "properties": { "minimum": { "type": "integer" } } });
    assert_eq!(
        sent[1]["output_config"],
        json!({ "effort": "low", "format": { "type": "json_schema", "schema": schema } })
    );
}

#[tokio::test]
async fn a_refused_schema_is_cut_down_step_by_step_and_the_step_is_remembered() {
    let endpoint =
        Endpoint::answering([refusal(400, "No"), refusal(500, "bad grammar"), refusal(422, "No"), says("{}")]).await;
    let model = endpoint.model();
    for model in [model.clone(), model] {
        model.complete(&bounded()).await.unwrap();
    }
    let sent = bodies(&endpoint).await;
    let kinds: Vec<_> = sent.iter().map(|body| body["response_format"]["type"].as_str()).collect();
    assert_eq!(kinds, [Some("json_schema"), Some("json_schema"), Some("json_object"), None, None]);
    let has = |body: &Value, place: &str| body[place].to_string().replace('\\', "").contains("\"minimum\":0");
    let places: Vec<_> = sent.iter().map(|body| (has(body, "response_format"), has(body, "messages"))).collect();
    assert_eq!(places, [(true, false), (false, false), (false, true), (false, true), (false, true)]);
}

#[tokio::test]
async fn neither_one_hard_schema_nor_a_failed_request_costs_the_others_their_schema() {
    let no = || refusal(400, "No");
    let endpoint = Endpoint::answering([no(), no(), no(), no(), no(), says("{}")]).await;
    let (model, recursive) = (endpoint.model(), extraction(json!({ "$ref": "#" })));
    let error = model.complete(&bounded()).await.unwrap_err().to_string();
    assert!(!error.contains("schema") && !error.contains("`body`"), "{error}");
    for request in [&recursive, &recursive, &bounded()] {
        model.complete(request).await.unwrap();
    }
    let sent = bodies(&endpoint).await;
    let kinds: Vec<_> = sent[4..].iter().map(|body| body["response_format"]["type"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["json_schema", "json_object", "json_object", "json_schema"]);
    assert_eq!(sent[7], sent[0]);
}

#[tokio::test]
async fn the_token_limits_name_and_a_missing_system_role_are_learnt() {
    let renamed =
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    let endpoint =
        Endpoint::answering([refusal(400, renamed), refusal(400, "System role not supported"), says("{}")]).await;
    let model = endpoint.model().max_tokens(50);
    let request = Request::new(vec![Message::system("a"), Message::user("b")], Format::Text);
    for _ in 0..2 {
        model.complete(&request).await.unwrap();
    }
    let expected =
        json!({ "model": "tiny", "max_completion_tokens": 50, "messages": [{ "role": "user", "content": "a\n\nb" }] });
    assert_eq!(bodies(&endpoint).await[2..], [expected.clone(), expected]);
}

#[tokio::test]
async fn what_cannot_pass_is_sent_once_and_blames_the_right_setting() {
    let per_day =
        json!([{ "error": { "code": 429, "details": [{ "violations": [{ "quotaId": "RequestsPerDay" }] }] } }]);
    let upstream = json!({ "error": { "code": 400, "message": "Provider returned error", "metadata": { "raw": "prompt is too long" } } });
    for (answer, expected) in [
        (refusal(400, "Your credit balance is too low"), "check its billing"),
        (answer(429, per_day), "quota for the day"),
        (refusal(429, "Request too large for gpt-5 on tokens per min"), "give it less data"),
        (answer(200, upstream), "give it less data"),
        (answer(200, json!({ "error": { "code": 402 } })), "check its billing"),
        (refusal(400, "input length and `max_tokens` exceed context limit"), "or lower `max_tokens`"),
        (refusal(400, "max_tokens: 16000 > 8192, which is the maximum"), "set a lower `max_tokens`"),
        (refusal(400, "Unsupported value: 'temperature' does not support 0"), "change `temperature` in `body`"),
        (refusal(500, "model requires more system memory"), "use a smaller model"),
        (answer(200, json!({ "error": "Unexpected endpoint or method." })), "check `base_url`"),
        (refusal(401, "Who are you?"), "no key was set"),
    ] {
        let endpoint = Endpoint::answering([answer]).await;
        let model = endpoint.model().body(json!({ "temperature": 0 })).unwrap();
        let error = model.complete(&bounded()).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{expected}: {error}");
        assert_eq!(endpoint.received().await.len(), 1, "{expected}");
    }
}

#[tokio::test]
async fn a_passing_error_inside_a_success_is_retried() {
    for first in [
        answer(200, json!({ "error": { "code": "503" } })),
        answer(200, json!({ "error": { "type": "overloaded_error" } })),
        answer(200, json!({ "error": { "code": 429 } })),
        wiremock::ResponseTemplate::new(200).set_body_string("\n\n"),
    ] {
        let endpoint = Endpoint::answering([first.insert_header("retry-after-ms", "1"), says("Hello")]).await;
        assert_eq!(endpoint.model().complete(&ask("Hi")).await.unwrap().text, "Hello");
    }
}

#[tokio::test]
async fn an_error_has_the_cost_of_every_attempt() {
    let ends = |reason: &str| choice(json!({ "finish_reason": reason, "message": { "content": "Hel" } }));
    let endpoint =
        Endpoint::answering([ends("length"), ends("content_filter"), ends("length"), refusal(403, "")]).await;
    let filtered = endpoint.model().complete(&ask("Hi")).await.unwrap_err();
    assert!(matches!(filtered.reason(), Error::Refused) && filtered.usage() == Usage::new(18, 6), "{filtered:?}");
    let forbidden = endpoint.model().complete(&ask("Hi")).await.unwrap_err();
    assert!(
        matches!(forbidden.reason(), Error::Rejected { .. }) && forbidden.usage() == Usage::new(9, 3),
        "{forbidden:?}"
    );
}
