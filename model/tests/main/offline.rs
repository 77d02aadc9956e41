//! Scripts and recordings.

use std::fs;
use std::sync::Arc;

use bactrian_model::{Error, Format, Model, Recording, Reply, Request, Scripted, Usage};
use serde_json::json;

use crate::mock::{Endpoint, ask, says};

#[tokio::test]
async fn a_script_answers_in_order_and_then_fails() {
    let script = Scripted::replies(["one", "two"]);
    let model: Arc<dyn Model> = Arc::new(Arc::new(script.clone()));
    assert_eq!(model.name(), "scripted");
    assert_eq!(model.complete(&ask("a")).await.unwrap().text, "one");
    assert_eq!(model.complete(&ask("b")).await.unwrap().text, "two");
    assert!(matches!(model.complete(&ask("c")).await, Err(Error::Unscripted(_))));
    assert_eq!(script.requests(), [ask("a"), ask("b"), ask("c")]);
}

#[tokio::test]
async fn a_script_can_compute_its_answer() {
    let model = Scripted::new(|request| request.messages[0].content.to_uppercase());
    assert_eq!(model.complete(&ask("hi")).await.unwrap().text, "HI");
}

#[tokio::test]
async fn a_recording_replays_by_content_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/model.json");
    let endpoint = Endpoint::answering([says("one\r\nline\n"), says("two")]).await;
    let text = ask("a\nb");
    let typed = |schema| Request::new(text.messages.clone(), Format::Json(schema));
    let recording = Recording::record(endpoint.model());
    for request in [&text, &typed(json!({ "a": 1, "b": 2 })), &text] {
        recording.clone().complete(request).await.unwrap();
    }
    recording.save(&path).unwrap();
    // As an editor on Windows would save it.
    fs::write(&path, format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"))).unwrap();

    let replay = Recording::replay(&path).unwrap();
    assert_eq!(replay.name(), "tiny");
    assert_eq!(replay.complete(&typed(json!({ "b": 2, "a": 1 }))).await.unwrap().text, "two");
    assert_eq!(replay.complete(&text).await.unwrap(), Reply::new("one\r\nline\n", Usage::new(9, 3)));
    assert!(matches!(replay.complete(&ask("other")).await, Err(Error::Unscripted(_))));
    assert_eq!(endpoint.received().await.len(), 2);
}

#[tokio::test]
async fn a_small_model_stays_small_when_wrapped_and_replayed() {
    struct Small;

    #[bactrian_model::async_trait]
    impl Model for Small {
        fn name(&self) -> &str {
            "small"
        }

        async fn complete(&self, _: &Request) -> Result<Reply, Error> {
            Err(Error::Refused)
        }

        fn is_small(&self) -> bool {
            true
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    let recording = Recording::record(Arc::new(Small));
    assert!(matches!(recording.complete(&ask("a")).await, Err(Error::Refused)));
    recording.save(&path).unwrap();
    assert!(Recording::replay(&path).unwrap().is_small());
}

#[test]
fn a_bad_recording_is_named_and_never_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    assert!(Recording::replay(&path).unwrap_err().to_string().contains("model.json"));
    let cases = [
        ("", "line 1"),
        (r#"{"version": 2}"#, "it has version 2"),
        ("{\"version\": 1,\n\"exchanges\": \"secret\"}", "line 2"),
    ];
    for (content, expected) in cases {
        fs::write(&path, content).unwrap();
        let error = Recording::replay(&path).unwrap_err().to_string();
        assert!(error.contains(expected) && !error.contains("secret"), "{error}");
    }
}
