//! A server on loopback that lists the given tools, and replies with fixed texts.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use serde_json::{Map, Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

pub struct Server {
    http: MockServer,
    replies: Arc<Mutex<BTreeMap<String, String>>>,
}

impl Server {
    pub async fn start(tools: &BTreeMap<String, Vec<String>>) -> Self {
        let tool = |(name, arguments): (&String, &Vec<String>)| {
            let properties: Map<_, _> = arguments.iter().map(|name| (name.clone(), json!({}))).collect();
            json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
        };
        let tools: Vec<_> = tools.iter().map(tool).collect();
        let server = Self { http: MockServer::builder().start().await, replies: Arc::default() };
        let replies = Arc::clone(&server.replies);
        let respond = move |request: &Request| {
            let message: Value = request.body_json().unwrap();
            let (key, value) = match message["method"].as_str().unwrap() {
                _ if message["id"].is_null() => return ResponseTemplate::new(202),
                "initialize" => {
                    let info = json!({"name": "mock", "version": "1"});
                    (
                        "result",
                        json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}),
                    )
                }
                "tools/list" => ("result", json!({"tools": tools})),
                "tools/call" => {
                    let text = replies.lock().unwrap().get(message["params"]["name"].as_str().unwrap()).cloned();
                    ("result", json!({"content": [{"type": "text", "text": text.unwrap_or("{}".into())}]}))
                }
                _ => ("error", json!({"code": -32601, "message": "Method not found"})),
            };
            ResponseTemplate::new(200).set_body_json(json!({"jsonrpc": "2.0", "id": message["id"], key: value}))
        };
        Mock::given(matchers::method("POST")).respond_with(respond).mount(&server.http).await;
        Mock::given(matchers::any()).respond_with(ResponseTemplate::new(405)).mount(&server.http).await;
        server
    }

    pub fn table(&self) -> toml::Table {
        toml::Table::from_iter([("url".into(), self.http.uri().into())])
    }

    pub fn reply(&self, replies: &BTreeMap<String, String>) {
        self.replies.lock().unwrap().clone_from(replies);
    }
}
