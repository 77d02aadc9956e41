//! Endpoints that are busy, slow, absent or unwilling.

use std::fs;
use std::time::Duration;

use bactrian_model::{Error, Model, OpenAi};
use serde_json::json;
use tokio::net::TcpSocket;
use wiremock::ResponseTemplate;

use crate::mock::{Endpoint, answer, ask, busy, says};

#[tokio::test]
async fn a_passing_failure_is_retried_with_the_same_request() {
    let endpoint = Endpoint::answering([busy(429, "0"), busy(503, "0"), busy(408, "0"), says("Hello")]).await;
    assert_eq!(endpoint.model().complete(&ask("Hi")).await.unwrap().text, "Hello");
    let received = endpoint.received().await;
    assert_eq!(received.len(), 4);
    assert_eq!(received[0].body, received[3].body);
}

#[tokio::test]
async fn retries_are_capped() {
    for (status, expected) in [(429, "rate limit"), (500, "server failed")] {
        let endpoint = Endpoint::answering([busy(status, "0")]).await;
        let error = endpoint.model().complete(&ask("Hi")).await.unwrap_err();
        assert!(matches!(&error, Error::Unavailable(message) if message.contains(expected)), "{error}");
        assert_eq!(endpoint.received().await.len(), 5);
    }
}

#[tokio::test]
async fn a_lasting_failure_is_explained_and_not_retried() {
    let coded = |status, code| answer(status, json!({ "error": { "code": code } }));
    let cases = [
        (coded(401, json!("invalid_api_key")), "key is missing or wrong"),
        (ResponseTemplate::new(403).set_body_string("<html>Forbidden</html>"), "answered 403"),
        (coded(404, json!(404)), "check `model`, and `base_url`"),
        (coded(429, json!("insufficient_quota")), "no credit"),
        (coded(400, json!("context_length_exceeded")), "too long for the model"),
        (answer(400, json!({ "error": { "param": "temperature" } })), "field `temperature`"),
        (ResponseTemplate::new(307).insert_header("location", "/elsewhere"), "no redirect is followed"),
    ];
    for (answer, expected) in cases {
        let endpoint = Endpoint::answering([answer]).await;
        let error = endpoint.model().complete(&ask("Hi")).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{expected}: {error}");
        assert_eq!(endpoint.received().await.len(), 1, "{expected}");
    }
}

#[tokio::test]
async fn a_slow_reply_times_out() {
    let endpoint = Endpoint::answering([says("Late").set_delay(Duration::from_secs(60))]).await;
    let error = endpoint.model().timeout(Duration::from_millis(300)).complete(&ask("Hi")).await.unwrap_err();
    assert!(error.to_string().contains("gave no reply in 300ms; raise `timeout`"), "{error}");
    assert!(endpoint.received().await.len() <= 1);
}

#[tokio::test]
async fn an_unreachable_endpoint_is_named() {
    // Bound but not listening, so that no other program can own the port.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let model = OpenAi::new("tiny", format!("{url}?key=secret")).unwrap().retries(0);
    let error = model.complete(&ask("Hi")).await.unwrap_err().to_string();
    assert!(error.starts_with(&format!("cannot reach {url}: ")) && !error.contains("secret"), "{error}");
}

#[tokio::test]
async fn no_key_or_text_reaches_a_log_an_error_or_debug() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(log.reopen().unwrap());
    tracing::subscriber::set_global_default(subscriber.finish()).unwrap();

    let echo = json!({ "error": { "message": "CANARY", "code": "CANARY", "param": "CANARY" } });
    let answers = [
        says("CANARY"),
        answer(200, json!({ "choices": "CANARY" })),
        answer(200, json!({ "choices": [{ "message": { "refusal": "CANARY" } }] })),
        answer(400, echo.clone()),
        answer(500, echo).insert_header("retry-after", "0"),
    ];
    let mut shown = String::new();
    for answer in answers {
        let endpoint = Endpoint::answering([answer]).await;
        let model = OpenAi::new("tiny", format!("{}?key=CANARY", endpoint.url())).unwrap();
        let model = model.api_key("CANARY").unwrap().header("x-key", "CANARY").unwrap();
        let request = ask("CANARY");
        shown += &format!("{model:?} {request:?} {:?}\n", model.complete(&request).await);
    }
    shown += &fs::read_to_string(log.path()).unwrap();
    assert!(shown.contains("retrying a request") && !shown.contains("CANARY"), "{shown}");
}
