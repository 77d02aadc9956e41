//! `bactrian stdio`, over plain pipes. The tests of the Python and TypeScript packages cover the methods.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::project::Project;

const MANUAL: &str = include_str!("../../../docs/reference/protocol.md");

struct Client {
    child: Child,
    lines: BufReader<ChildStdout>,
}

impl Client {
    fn start(project: &Project) -> Self {
        let mut child = project.command(&["stdio"]).stdin(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// One with the effect `pay`.
    fn ready(project: &Project) -> Self {
        let mut client = Self::start(project);
        let pay = json!({ "name": "pay", "arguments": { "type": "object" }, "contract": { "audience": [] } });
        assert_eq!(client.ask(0, "initialize", json!({ "version": 1, "tools": [pay] }))["result"]["version"], 1);
        client
    }

    fn send(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    fn next(&mut self) -> Value {
        let mut line = String::new();
        self.lines.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, id: u64, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string());
        self.next()
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

fn has_all(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, part)| has_all(&whole[key], part)),
        _ => whole == part,
    }
}

fn refuses(reply: &Value, code: i64, words: &str) {
    let error = &reply["error"];
    assert!(error["code"] == code && error["message"].as_str().unwrap().contains(words), "{reply}");
}

#[test]
fn the_manuals_exchange_is_true() {
    let project = Project::empty();
    let (mut client, mut checked) = (Client::start(&project), 0);
    for line in MANUAL.lines() {
        if let Some(message) = line.strip_prefix("> ") {
            client.send(message);
        } else if let Some(expected) = line.strip_prefix("< ") {
            let message = client.next();
            assert!(has_all(&message, &serde_json::from_str(&expected.replace(", …", "")).unwrap()), "{message}");
            checked += 1;
        }
    }
    assert_eq!((checked, client.exit_code()), (3, Some(0)));
}

#[test]
fn another_version_is_refused_and_so_is_all_that_follows() {
    let project = Project::empty();
    let mut client = Client::start(&project);
    refuses(&client.ask(0, "runs", json!({})), -32600, "must be `initialize`");
    refuses(&client.ask(1, "initialize", json!({ "version": 2, "novelty": 1 })), -32602, "version 2");
    refuses(&client.ask(2, "runs", json!({})), -32602, "version 2");
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn a_bad_message_gets_an_error_and_the_rest_goes_on() {
    let project = Project::empty();
    let mut client = Client::ready(&project);
    let call = client.ask(1, "run", json!({ "run": "a", "job": { "saved": "pay()" } }));
    for line in [&b"{"[..], b"\xff", b"[1]", br#"{"id": "x", "method": "runs"}"#] {
        client.send(line);
        refuses(&client.next(), -32700, "no message of this protocol");
    }
    refuses(&client.ask(1, "runs", json!({})), -32600, "in use");
    refuses(&client.ask(2, "initialize", json!({ "version": 1 })), -32600, "already");
    refuses(&client.ask(3, "rn", json!({})), -32601, "`rn`");
    let misspelt = json!({ "run": "b", "job": { "saved": "1" }, "options": { "usr": "ann" } });
    refuses(&client.ask(4, "run", misspelt), -32602, "`usr`");

    client.send(r#"{"id": 999, "result": {"value": null}}"#);
    client.send(json!({ "id": call["id"], "result": { "value": null } }).to_string());
    assert_eq!(client.next()["result"]["status"], "done");
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn an_effect_with_no_clear_reply_has_an_unknown_outcome() {
    let project = Project::empty();
    let mut client = Client::ready(&project);
    let replies = [json!({}), json!({ "result": 1 }), json!({ "error": 1 }), json!({ "error": { "message": "?" } })];
    for (mut reply, id) in replies.into_iter().zip(1..) {
        reply["id"] =
            client.ask(id, "run", json!({ "run": format!("r{id}"), "job": { "saved": "pay()" } }))["id"].take();
        client.send(reply.to_string());
        assert_eq!(client.next()["result"]["approvals"][0]["rules"], json!(["unknown-outcome"]), "{reply}");
    }
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn the_end_of_the_input_ends_every_run_with_its_outcome() {
    let project = Project::empty();
    let mut client = Client::ready(&project);
    assert_eq!(client.ask(1, "run", json!({ "run": "a", "job": { "saved": "pay()\npay()" } }))["method"], "call_tool");
    drop(client.child.stdin.take());
    let actions = client.next()["result"]["actions"].take();
    assert!(actions[0]["status"] == "unknown" && actions[1].is_null(), "{actions}");
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn a_line_over_the_limit_ends_the_process() {
    let project = Project::empty();
    let mut client = Client::ready(&project);
    client.child.stdin.as_mut().unwrap().write_all(&vec![b' '; (256 << 20) + 1]).unwrap();
    refuses(&client.next(), -32600, "longer than the limit");
    assert_eq!(client.exit_code(), Some(2));
}
