//! `bactrian doctor`.

use serde_json::Value;

use super::mock::{KEY, Provider};
use super::{table, with_key};
use crate::project::{Project, SERVER, assert_has, error};

/// Each check as `subject: check: result`.
fn checks(object: &Value) -> Vec<String> {
    let line = |check: &Value| ["subject", "check", "result"].map(|key| check[key].as_str().unwrap()).join(": ");
    object["checks"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn it_tries_each_model_and_server_and_a_wrong_answer_is_only_a_warning() {
    let (project, provider) = (Project::empty(), Provider::start("anthropic", "print(6 * 7)"));
    project.write_config(&format!("{}{SERVER}", table("planner", "anthropic", &provider)));
    project.json(&["pin", "--yes"], "done");
    let object = with_key(&project, "anthropic", KEY, &["doctor", "--json"]).object("done");
    let expected = [
        "[planner]: a tiny plan: ok",
        "[planner]: an extraction: warning",
        "[planner]: a long prompt: warning",
        "[servers.office]: its start: ok",
        "the config: its contracts and policies: ok",
    ];
    assert_eq!(checks(&object), expected);
    assert!(project.office.state().paid.is_empty());
    assert_eq!(project.json(&["runs"], "done")["runs"], serde_json::json!([]));
}

#[test]
fn it_goes_on_after_a_failure_and_says_what_to_change() {
    let (project, ollama, groq) = (Project::empty(), Provider::start("ollama", ""), Provider::start("groq", ""));
    ollama.state().context = 4096;
    let models = table("planner", "groq", &groq) + &table("quarantine", "ollama", &ollama);
    project.write_config(&format!("{models}{SERVER}"));
    let object = project.json(&["doctor"], "failed");
    let expected = [
        "[planner]: a tiny plan: failed",
        "[quarantine]: an extraction: warning",
        "[quarantine]: a long prompt: failed",
        "[servers.office]: its start: failed",
    ];
    assert_eq!(checks(&object), expected);
    assert_eq!(error(&object), "3 of 4 checks failed");
    let printed = project.plain(&["doctor"], 1);
    assert_has(&printed.out, &["GROQ_API_KEY is not set", "OLLAMA_CONTEXT_LENGTH=", "bactrian pin"]);
    assert_eq!(project.office.state().mcp_requests, 0, "a server that is not pinned is not started");
}

#[test]
fn it_reaches_nothing_without_consent() {
    let project = Project::unpinned();
    assert_has(error(&project.json(&["doctor"], "invalid")), &["need your consent"]);
    assert!(project.office.state().model_requests.is_empty());
}

#[test]
fn it_has_the_explorer_explore() {
    let (project, provider) = (Project::empty(), Provider::start("vllm", ""));
    project.write_config(&table("explorer", "vllm", &provider));
    for (result, verdict) in [(17, "ok"), (3, "warning")] {
        provider.state().text = format!(r#"{{"value": {{"calls": [], "result": {result}}}}}"#);
        let found = checks(&project.json(&["doctor"], "done"));
        assert_eq!(found[..2], ["[planner]: its table: warning", &format!("[explorer]: a tiny explore: {verdict}")]);
    }
}
