//! A server that the test has started, and requests to it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use jsonschema::Validator;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::project::{Printed, Project, signal};

pub static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../../frontends/web/openapi.json")).unwrap());

pub struct Server {
    child: Option<Child>,
    /// `127.0.0.1:PORT`.
    pub host: String,
    /// The code of the link that it printed.
    pub code: String,
    pub token: String,
    http: reqwest::Client,
}

impl Server {
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        Self::of(project, project.command(&[&["serve", "--link"], flags].concat()))
    }

    pub fn of(project: &Project, mut command: Command) -> Self {
        let token = project.plain(&["serve", "--new-token"], 0).out.trim().to_owned();
        let (mut child, mut link) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut link).unwrap();
        let Some((url, code)) = link.trim().split_once("/#code=") else {
            panic!("{}", Printed::from(child.wait_with_output().unwrap()).err)
        };
        let http = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(300)).build().unwrap();
        Self { child: Some(child), host: url.replace("http://", ""), code: code.into(), token, http }
    }

    /// Stops it as a user would, and gives what it has printed.
    pub fn stop(mut self) -> Printed {
        let child = self.child.take().unwrap();
        signal(&child, "INT");
        Printed::from(child.wait_with_output().unwrap()).exits(0)
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.host))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Value {
        expect(self.request(Method::GET, path), 200).await
    }

    pub async fn post(&self, path: &str, body: Value, status: u16) -> Value {
        expect(self.request(Method::POST, path).json(&body), status).await
    }

    /// Starts a run, and gives its outcome.
    pub async fn run(&self, name: &str, request: &str) -> Value {
        self.post("/api/runs?wait=true", json!({ "name": name, "request": request }), 200).await
    }

    pub async fn answer(&self, run: &str, decisions: Value, status: u16) -> Value {
        self.post(&format!("/api/runs/{run}/answers?wait=true"), json!({ "decisions": decisions }), status).await
    }

    pub async fn events(&self, query: &str) -> Events {
        let response = self.request(Method::GET, &format!("/api/events{query}")).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Events { response, unread: Vec::new() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }
}

pub struct Events {
    response: Response,
    unread: Vec<u8>,
}

impl Events {
    /// `None` once the stream has ended.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix(b"data:") {
                    let event = serde_json::from_slice(data).unwrap();
                    assert_fits(&json!({ "$ref": "#/components/schemas/Event" }), &event);
                    return Some(event);
                }
            }
            self.unread.extend(self.response.chunk().await.ok()??);
        }
    }

    pub async fn until(&mut self, kind: &str) -> Value {
        loop {
            let event = self.next().await.unwrap();
            if event["type"] == kind {
                return event;
            }
        }
    }
}

/// Sends a request, and gives the JSON of its reply. That must have this status, and be as described.
pub async fn expect(request: RequestBuilder, status: u16) -> Value {
    let (http, request) = request.build_split();
    let request = request.unwrap();
    let (method, path) = (request.method().as_str().to_lowercase(), request.url().path().to_owned());
    let sent = request.body().and_then(|body| serde_json::from_slice::<Value>(body.as_bytes()?).ok());
    let response = http.execute(request).await.unwrap();
    let (got, body) = (response.status(), response.json::<Value>().await.unwrap());
    assert_eq!(got, status, "{method} {path}: {body}");
    if !got.is_success() {
        assert_fits(&json!({ "$ref": "#/components/schemas/Error" }), &body);
        return body;
    }
    let fits = |template: &str| {
        let (wanted, given): (Vec<_>, Vec<_>) = (template.split('/').collect(), path.split('/').collect());
        wanted.len() == given.len() && wanted.iter().zip(given).all(|(a, b)| *a == b || a.starts_with('{'))
    };
    let operation = &DESCRIPTION["paths"].as_object().unwrap().iter().find(|(it, _)| fits(it)).unwrap().1[&method];
    assert_fits(&operation["responses"][status.to_string()]["content"]["application/json"]["schema"], &body);
    if let Some(sent) = sent {
        assert_fits(&operation["requestBody"]["content"]["application/json"]["schema"], &sent);
    }
    body
}

fn assert_fits(schema: &Value, value: &Value) {
    static VALIDATORS: LazyLock<Mutex<HashMap<String, Arc<Validator>>>> = LazyLock::new(Mutex::default);
    assert!(schema.is_object(), "this is not described: {value}");
    let compile = || {
        let whole = json!({ "allOf": [schema], "components": DESCRIPTION["components"] });
        Arc::new(jsonschema::draft202012::new(&whole).unwrap())
    };
    let validator = VALIDATORS.lock().unwrap().entry(schema.to_string()).or_insert_with(compile).clone();
    if let Err(error) = validator.validate(value) {
        panic!("{} is not as described: {error}", error.instance_path());
    }
}

/// The questions of a pause, in the form of the inbox.
pub fn questions(pause: &Value) -> Vec<&Value> {
    pause["groups"].as_array().unwrap().iter().flat_map(|group| group["questions"].as_array().unwrap()).collect()
}
