//! What is sent, and which settings are refused.

use std::env;
use std::process::Command;

use bactrian_model::{Error, Format, Message, Model, OpenAi, Request};
use serde_json::{Value, json};

use crate::mock::{Endpoint, ask, says};

#[tokio::test]
async fn a_request_holds_the_conversation_the_schema_and_the_settings() {
    let endpoint = Endpoint::answering([says("{}")]).await;
    let model = OpenAi::new("tiny", format!("{}/?api-version=1", endpoint.url())).unwrap().max_tokens(50);
    let model = model.api_key(" sk-1\r\n").unwrap().header("X-Team", "blue").unwrap();
    let model = model.body(json!({ "temperature": 0 })).unwrap();
    let messages = vec![Message::system("a"), Message::user("b"), Message::assistant("c")];
    model.complete(&Request::new(messages, Format::Json(json!({ "type": "object" })))).await.unwrap();

    let sent = &endpoint.received().await[0];
    assert_eq!((sent.url.path(), sent.url.query()), ("/v1/chat/completions", Some("api-version=1")));
    assert_eq!(sent.headers["authorization"], "Bearer sk-1");
    assert_eq!(sent.headers["x-team"], "blue");
    let expected = json!({
        "model": "tiny",
        "max_tokens": 50,
        "temperature": 0,
        "messages": [
            { "role": "system", "content": "a" },
            { "role": "user", "content": "b" },
            { "role": "assistant", "content": "c" },
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": { "name": "reply", "strict": true, "schema": { "type": "object" } },
        },
    });
    assert_eq!(sent.body_json::<Value>().unwrap(), expected);
}

#[tokio::test]
async fn text_and_grammars_send_no_format() {
    let endpoint = Endpoint::answering([says("x")]).await;
    for format in [Format::Text, Format::Grammar("start: \"x\"".into())] {
        endpoint.model().complete(&Request::new(vec![], format)).await.unwrap();
        let sent: Value = endpoint.received().await.last().unwrap().body_json().unwrap();
        assert_eq!(sent, json!({ "model": "tiny", "messages": [] }));
    }
}

/// A process cannot safely change its own environment, so the test runs itself again as a child.
#[tokio::test]
async fn keys_come_from_the_environment_only_when_asked_for() {
    if let Ok(url) = env::var("BACTRIAN_TEST_ENDPOINT") {
        assert!(OpenAi::from_env("tiny").is_ok_and(|model| format!("{model:?}").contains(&url)));
        for model in [OpenAi::from_env("tiny"), OpenAi::new("tiny", &url)] {
            model.unwrap().complete(&ask("Hi")).await.unwrap();
        }
        return;
    }
    let endpoint = Endpoint::answering([says("x")]).await;
    let child = Command::new(env::current_exe().unwrap())
        .arg("keys_come_from_the_environment_only_when_asked_for")
        .envs([("BACTRIAN_TEST_ENDPOINT", endpoint.url()), ("OPENAI_BASE_URL", endpoint.url())])
        .envs([("OPENAI_API_KEY", "sk-user"), ("OPENAI_ADMIN_KEY", "sk-admin")])
        .output()
        .unwrap();
    assert!(child.status.success(), "{child:?}");
    let received = endpoint.received().await;
    assert_eq!(received[0].headers["authorization"], "Bearer sk-user");
    assert!(!received[1].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_bad_setting_is_named_and_never_quoted() {
    let endpoint = Endpoint::answering([says("x")]).await;
    let model = endpoint.model();
    let cases = [
        (OpenAi::new("tiny", "secret"), "not an HTTP address"),
        (OpenAi::new("tiny", endpoint.url().replace("http://", "ftp://secret@")), "not an HTTP address"),
        (OpenAi::new("tiny", endpoint.url().replace("://", "://me:secret@")), "holds a login"),
        (model.clone().api_key(" "), "key is empty"),
        (model.clone().api_key("secret\nsecret"), "one word"),
        (model.clone().api_key_env("BACTRIAN_TEST_UNSET"), "variable BACTRIAN_TEST_UNSET is not set"),
        (model.clone().api_key_env("sk-secret"), "no API key"),
        (model.clone().header("x: secret", "x"), "name is not valid"),
        (model.clone().header("x-key", "secret\r\nx: y"), "`x-key` holds a control character"),
        (model.clone().body(["secret"]), "must be an object"),
        (model.clone().body(json!({ "tools": "secret" })), "may not set \"tools\""),
        (model.clone().body(json!({ "Messages": [] })), "may not set \"Messages\""),
        (model.clone().body(json!({ "web_search_options": {} })), "may not set"),
        (model.clone().body(json!({ "stream": true })), "may not set"),
    ];
    for (result, expected) in cases {
        let Err(Error::Setup(message)) = result else { panic!("{expected}: {result:?}") };
        assert!(message.contains(expected) && !message.contains("secret"), "{message}");
    }
}

#[tokio::test]
async fn an_oversized_request_is_not_sent() {
    let endpoint = Endpoint::answering([says("x")]).await;
    let error = endpoint.model().complete(&ask(&"x".repeat(16 << 20))).await.unwrap_err();
    assert!(matches!(&error, Error::TooLarge(message) if message.contains("16 MiB")), "{error}");
    assert!(endpoint.received().await.is_empty());
}
