//! From a file to an answer, as a program other than the command goes about it.

use bactrian::{Agent, Journal};
use bactrian_config::{Config, Error, Models, Project};
use serde_json::json;
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

#[tokio::test]
async fn a_config_becomes_an_agent_once_it_has_consent() {
    let (planner, folder) = (MockServer::start().await, tempfile::tempdir().unwrap());
    let message = json!({ "role": "assistant", "content": "```python\nprint(6 * 7)\n```" });
    let reply = json!({ "choices": [{ "index": 0, "message": message, "finish_reason": "stop" }] });
    let reply = ResponseTemplate::new(200).set_body_json(reply);
    Mock::given(path("/v1/chat/completions")).respond_with(reply).expect(1).mount(&planner).await;
    let (file, home) = (folder.path().join("bactrian.toml"), folder.path().join("home"));
    let text = format!("instructions = 'Be brief.'\n[planner]\nmodel = 'large'\nbase_url = '{}/v1'", planner.uri());
    std::fs::write(&file, text).unwrap();
    let read = || Project::new(Config::read(&file).unwrap(), &home).unwrap();

    let unasked = read().offline(|_| {}).unwrap().plan("Multiply 6 by 7").await.err().unwrap();
    assert!(unasked.to_string().contains("the config has no consent"), "{unasked}");
    let refusal = read().consent(|review| Err(Error::invalid(review.summary()))).err().unwrap();
    assert!(refusal.message.ends_with("your consent: instructions, planner.base_url, planner.model"), "{refusal}");
    read().consent(|_| Ok(())).unwrap();

    let project = read().consent(|review| panic!("asked again: {review}")).unwrap();
    let (builder, mut host) = (Agent::builder().journal(Journal::in_memory()), project.host().unwrap());
    let agent = project.connect(builder, host.connect()).await.unwrap().agent;
    assert_eq!(agent.run("Multiply 6 by 7").await.unwrap().answer().to_string(), "42");
    assert!(String::from_utf8_lossy(&planner.received_requests().await.unwrap()[0].body).contains("Be brief."));
}

#[test]
fn a_planner_is_suggested_from_the_keys_that_are_set_or_made_from_a_name() {
    let suggested = Models::suggestions(|variable| ["GROQ_API_KEY", "OPENAI_API_KEY"].contains(&variable));
    assert_eq!(suggested, ["openai:gpt-5", "groq:openai/gpt-oss-120b"]);
    let table = Models::planner_table("ollama:qwen3:8b", Some("http://desk.test:11434")).unwrap();
    assert_eq!(table, "[planner]\nmodel = \"ollama:qwen3:8b\"\nbase_url = \"http://desk.test:11434\"\n");
    assert!(Models::planner_table("qwen3:8b", None).is_err_and(|error| error.message.contains("no provider")));
}
