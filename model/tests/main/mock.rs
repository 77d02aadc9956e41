//! An endpoint that gives the answers of a test.

use std::sync::atomic::{AtomicUsize, Ordering};

use bactrian_model::{Format, Message, OpenAi, Request};
use serde_json::{Value, json};
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, ResponseTemplate};

pub struct Endpoint(MockServer);

impl Endpoint {
    /// Gives `answers` in order, and the last one ever after.
    pub async fn answering(answers: impl Into<Vec<ResponseTemplate>>) -> Self {
        let (answers, turn) = (answers.into(), AtomicUsize::new(0));
        let next =
            move |_: &wiremock::Request| answers[turn.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone();
        let server = MockServer::builder().start().await;
        Mock::given(method("POST")).respond_with(next).mount(&server).await;
        Self(server)
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.0.uri())
    }

    pub fn model(&self) -> OpenAi {
        OpenAi::new("tiny", self.url()).unwrap()
    }

    pub async fn received(&self) -> Vec<wiremock::Request> {
        self.0.received_requests().await.unwrap()
    }
}

pub fn ask(text: &str) -> Request {
    Request::new(vec![Message::user(text)], Format::Text)
}

pub fn answer(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

pub fn choice(choice: Value) -> ResponseTemplate {
    answer(200, json!({ "choices": [choice], "usage": { "prompt_tokens": 9, "completion_tokens": 3 } }))
}

pub fn says(text: &str) -> ResponseTemplate {
    choice(json!({ "finish_reason": "stop", "message": { "content": text } }))
}

pub fn busy(status: u16, seconds: &str) -> ResponseTemplate {
    answer(status, json!({ "error": { "message": "Slow down", "code": status } })).insert_header("retry-after", seconds)
}
